package page

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ivbounds/ivbounds/report/chart"
)

// awkwardLabel is markup in both formats, and in scripts that the plots' font lacks.
const awkwardLabel = `</w:t>&{\b ≥80%} 高用量 𠮷`

func paperSample(plotLabel string) *Document {
	arms := Table{Caption: "Arms", Columns: []string{"Arm", "Bounds"}, Footnotes: []Text{Textf("At most %v.", Upper(0.00531))}}
	arms.Add(awkwardLabel, Range(-0.194623, 0.005394))
	forest := chart.Forest{Rows: []chart.Row{{Label: plotLabel, Value: &chart.Span{Upper: 1}}}}
	return New(awkwardLabel, arms, Figure{Caption: `"` + awkwardLabel, Chart: forest}, Brief{Paragraphf("In short.")})
}

// docxFiles unpacks a document, checking that its XML is well formed and that its links lead somewhere.
func docxFiles(t *testing.T, d *Document) func(name string) []byte {
	t.Helper()
	file := laidOut(t, WriteDOCX, d, Options{})
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) []byte {
		content, err := fs.ReadFile(archive, name)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	for _, entry := range archive.File {
		if strings.Contains(entry.Name, "media") {
			continue
		}
		var links struct {
			Relationship []struct {
				Target string `xml:",attr"`
			}
		}
		if err := xml.Unmarshal(read(entry.Name), &links); err != nil {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		folder, _, _ := strings.Cut(entry.Name, "_rels")
		for _, link := range links.Relationship {
			read(folder + link.Target)
		}
	}
	return read
}

func TestDOCXHasRealTablesAndPictures(t *testing.T) {
	read := docxFiles(t, paperSample("Dose ≥ 80 µg"))
	var document struct {
		Paragraphs []string `xml:"body>p>r>t"`
		Rows       []struct {
			Repeats *struct{} `xml:"trPr>tblHeader"`
			Cells   []string  `xml:"tc>p>r>t"`
		} `xml:"body>tbl>tr"`
	}
	if err := xml.Unmarshal(read("word/document.xml"), &document); err != nil {
		t.Fatal(err)
	}
	if document.Paragraphs[0] != awkwardLabel || slices.Contains(document.Paragraphs, "In short.") {
		t.Errorf("the paragraphs are %q", document.Paragraphs)
	}
	for i, want := range [][]string{{"Arm", "Bounds"}, {awkwardLabel, "-0.1947 to 0.0054"}, {"At most 0.0054."}} {
		if row := document.Rows[i]; !slices.Equal(row.Cells, want) || (row.Repeats != nil) != (i == 0) {
			t.Errorf("row %d is %+v, want %q", i, row, want)
		}
	}
	if !bytes.HasPrefix(read("word/media/image1.png"), []byte("\x89PNG")) {
		t.Error("the plot is not a PNG")
	}
}

func TestPlotsKeepLabelsInAnyScript(t *testing.T) {
	picture := docxFiles(t, paperSample(awkwardLabel))("word/media/image1.emf")
	label, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(awkwardLabel)))
	if !bytes.Contains(picture, label) {
		t.Error("the picture lacks its label")
	}
	field := func(at int) int { return int(binary.LittleEndian.Uint32(picture[at:])) }
	records := 0
	for at := 0; at < len(picture); at += field(at + 4) {
		records++
	}
	if field(48) != len(picture) || field(52) != records {
		t.Errorf("the header promises %d bytes in %d records, of %d in %d", field(48), field(52), len(picture), records)
	}
}

func TestRTFKeepsLabelsAsText(t *testing.T) {
	file := laidOut(t, WriteRTF, paperSample("plain"), Options{})
	var text []uint16
	depth := 0
	for _, token := range regexp.MustCompile(`\\u(-?\d+)\?|\\([\\{}])|\\[a-z]+-?\d* ?|(.)`).FindAllStringSubmatch(file, -1) {
		switch literal := token[2] + token[3]; {
		case token[0] == "{":
			depth++
		case token[0] == "}":
			depth--
		case token[1] != "":
			unit, _ := strconv.Atoi(token[1])
			text = append(text, uint16(unit))
		case literal != "":
			text = append(text, uint16(literal[0]))
		}
	}
	want := awkwardLabel + "ArmsArmBounds" + awkwardLabel + "-0.1947 to 0.0054At most 0.0054."
	if got := string(utf16.Decode(text)); depth != 0 || !strings.Contains(got, want) {
		t.Errorf("%d groups are left open, and the text is %.500q", depth, got)
	}
	if strings.Count(file, `\trhdr`) != 1 || !strings.Contains(file, "\n89504e47") {
		t.Error("the repeating header or the PNG is missing")
	}
}

func TestPaperIsTheSameEachTime(t *testing.T) {
	for _, write := range []layout{WriteDOCX, WriteRTF} {
		first, second := laidOut(t, write, paperSample("a"), Options{}), laidOut(t, write, paperSample("a"), Options{})
		if first != second {
			t.Error("two files of one report differ")
		}
		if err := write(io.Discard, New("", Table{}, Table{Columns: []string{""}}), Options{}); err != nil {
			t.Error(err)
		}
	}
}

func TestWideTablesContinueWithinTheMargins(t *testing.T) {
	for _, columns := range []int{1, 2, 9, 200} {
		wide := Table{Rows: make([][]Text, 1), Footnotes: []Text{Words("note")}}
		for i := range columns {
			wide.Columns = append(wide.Columns, fmt.Sprint("column ", i))
			wide.Rows[0] = append(wide.Rows[0], Range(-float64(i), 1))
		}
		shown, notes := []string{"column 0"}, 0
		for _, part := range wide.onPaper(4) {
			if sum(part.widths) > textWidth || part.rows[0][0].text != "column 0" {
				t.Errorf("a part starts with %q and has widths %v", part.rows[0][0].text, part.widths)
			}
			for _, header := range part.rows[0][1:] {
				shown = append(shown, header.text)
			}
			notes += len(part.footnotes)
		}
		if !slices.Equal(shown, wide.Columns) || notes != 1 {
			t.Errorf("%d columns became %q, with %d footnotes", columns, shown, notes)
		}
	}
}

func TestEveryLayoutShowsFootnotes(t *testing.T) {
	for _, write := range []layout{WriteText, WriteMarkdown, WriteHTML} {
		if got := laidOut(t, write, paperSample("a"), Options{}); !strings.Contains(got, "At most 0.0054.") {
			t.Errorf("no footnote in %s", got)
		}
	}
}
