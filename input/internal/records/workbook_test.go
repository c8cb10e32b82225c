package records

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

// sheetFile makes a workbook from the XML of its rows under the header arm, x, y,
// of what follows them, and of its calculation settings.
func sheetFile(t *testing.T, rows, after, settings string) []byte {
	const main, links = "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	link := func(kind, target string) string {
		return fmt.Sprintf(`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" Type="%s/%s" Target="%s"/></Relationships>`, links, kind, target)
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, xml := range map[string]string{
		"[Content_Types].xml":        `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`,
		"_rels/.rels":                link("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            fmt.Sprintf(`<workbook xmlns=%q xmlns:r=%q><sheets><sheet name="Data" sheetId="1" r:id="rId1"/></sheets>%s</workbook>`, main, links, settings),
		"xl/worksheets/sheet1.xml":   fmt.Sprintf(`<worksheet xmlns=%q><sheetData>%s%s</sheetData>%s</worksheet>`, main, xmlRow(word("arm"), word("x"), word("y")), rows, after),
	} {
		part, err := archive.Create(name)
		must(t, err)
		_, err = io.WriteString(part, xml)
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func xmlRow(cells ...string) string { return "<row>" + strings.Join(cells, "") + "</row>" }
func word(text string) string       { return `<c t="inlineStr"><is><t>` + text + "</t></is></c>" }
func number(text string) string     { return "<c><v>" + text + "</v></c>" }

func TestSheetCells(t *testing.T) {
	for cell, want := range map[string]string{
		number("1.125"):               "1125e-3",
		number("-0.05"):               "-5e-2",
		number("0.79999999999999993"): "8e-1",
		number("1200.0"):              "1200",
		number("0.0"):                 "0",
		word("1.125"):                 "1.125",
		word("1,5"):                   "1,5",
		word("Died_x000D_"):           "Died",
		word("a &amp; b"):             "a & b",
		`<c t="b"><v>1</v></c>`:       "true",
		`<c t="e"><v>#REF!</v></c>`:   "#REF!",
		`<c t="inlineStr"><v>158</v><is><t>158</t></is></c>`: "158",
		`<c><f>1-1</f><v>0</v></c>`:                          "0",
		`<c t="str"><f>""</f><v></v></c>`:                    "",
		`<c t="str"><f>"1.125"</f><v>1.125</v></c>`:          "1.125",
		`<c><f>1+1</f><v></v></c>`:                           uncalculated,
		`<c t="str"><f>1+1</f></c>`:                          uncalculated,
	} {
		got := mustRead(t, sheetFile(t, xmlRow(number("1"), cell, number("1.125")), "", ""), Options{})
		equal(t, got.rows, [][]string{{"1", want, "1125e-3"}})
	}
	equal(t, Display("1125e-3"), "1.125")
}

func TestPlaceholderForAFormula(t *testing.T) {
	row := xmlRow(number("0"), `<c><f>1+0</f><v>0</v></c>`, `<c><f>1+1</f><v>2</v></c>`)
	got := mustRead(t, sheetFile(t, row, "", `<calcPr fullCalcOnLoad="1"/>`), Options{})
	equal(t, got.rows, [][]string{{"0", uncalculated, "2"}})
}

func TestMergedCells(t *testing.T) {
	one, none := number("1"), "<c/>"
	for _, c := range []struct{ rows, area, want string }{
		{xmlRow(word("Active"), one, one) + xmlRow(none, one, one), "A2:A3", "Active 1 1, Active 1 1"},
		{xmlRow(word("Total"), none, one), "A2:B2", "Total  1"},
		{xmlRow(word("Note: none")) + xmlRow(), "A2:C3", "Note: none  ,   "},
		{xmlRow(none, one, one) + xmlRow(none, one, one), "A2:A3", " 1 1,  1 1"},
		{xmlRow(one, one, one) + xmlRow(one, one), "C2:C3", "1 1 1, 1 1 ?"},
		{xmlRow(one, one), "B2:C2", "1 1 ?"},
		{xmlRow(word("No"), none, one) + xmlRow(none, none, one), "A2:B3", "No ? 1, ? ? 1"},
	} {
		file := sheetFile(t, c.rows, `<mergeCells><mergeCell ref="`+c.area+`"/></mergeCells>`, "")
		var rows []string
		for _, row := range mustRead(t, file, Options{}).rows {
			for i, cell := range row {
				if err := Unreadable([]byte(cell)); err != nil && strings.Contains(err.Error(), c.area) {
					row[i] = "?"
				}
			}
			rows = append(rows, strings.Join(row, " "))
		}
		equal(t, strings.Join(rows, ", "), c.want)
	}
}

func TestFaultInASheetLosesNoRows(t *testing.T) {
	row := xmlRow(number("1"), number("1"), number("1"))
	for _, after := range []string{"", row} {
		refused(t, sheetFile(t, strings.Repeat(row, 3)+xmlRow(word("\x0b"))+after, "", ""), "breaks off")
	}
}
