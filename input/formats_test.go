package input_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/input/internal/records/recordstest"
	"github.com/ivbounds/ivbounds/table"
)

type person struct {
	Arm  string   `parquet:"arm,dict"`
	Dose float64  `parquet:"dose"`
	Y    *float64 `parquet:"y,optional"`
}

var (
	personColumns = []string{"arm", "dose", "y"}
	byDose        = input.Options{X: input.Variable{Column: "dose>=80.5"}, YRange: &input.Range{Lowest: 0, Highest: 2}}
)

// drawTrial returns participants and their table, counted without the package.
func drawTrial(t testing.TB, size int) ([]person, *table.Table) {
	random := rand.New(rand.NewPCG(7, 8))
	want, err := table.New(table.Variable{Name: "arm", Levels: []string{"Placebo", "Active drug"}},
		table.Numbered("dose>=80.5", 2), table.Numbered("y", 3), table.Variable{})
	must(t, err)
	people := make([]person, size)
	for i := range people {
		c := table.Cell{Z: random.IntN(2), X: random.IntN(2), Y: random.IntN(4) - 1}
		people[i] = person{Arm: want.Z.Levels[c.Z], Dose: [2][3]float64{{0, -0.125, 80.25}, {80.5, 1234, 100.1}}[c.X][random.IntN(3)]}
		if c.Y != table.Missing {
			people[i].Y = new(float64(c.Y))
		}
		must(t, want.Add(c, 1))
	}
	return people, want
}

func cells(people []person) [][]any {
	rows := make([][]any, len(people))
	for i, p := range people {
		if rows[i] = []any{p.Arm, p.Dose, nil}; p.Y != nil {
			rows[i][2] = *p.Y
		}
	}
	return rows
}

// asText formats each row from its number, arm, dose and outcome.
func asText(people []person, header, format, missing string) string {
	var text strings.Builder
	text.WriteString(header)
	for i, row := range cells(people) {
		if row[2] == nil {
			row[2] = missing
		}
		fmt.Fprintf(&text, format, append([]any{i + 1}, row...)...)
	}
	return text.String()
}

func gzipped(t testing.TB, content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(content)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func workbook(t testing.TB, fill func(*excelize.File)) []byte {
	book := excelize.NewFile()
	defer book.Close()
	fill(book)
	out, err := book.WriteToBuffer()
	must(t, err)
	return out.Bytes()
}

func setRows(t testing.TB, book *excelize.File, sheet, column string, top int, rows ...[]any) {
	_, err := book.NewSheet(sheet)
	must(t, err)
	for i, row := range rows {
		must(t, book.SetSheetRow(sheet, fmt.Sprint(column, top+i), &row))
	}
}

func parquetFile[T any](t testing.TB, rows []T) []byte {
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(700), parquet.PageBufferSize(512), parquet.Compression(&parquet.Zstd)))
	return out.Bytes()
}

func transportFile(names []string, rows [][]any) []byte {
	return recordstest.Transport(recordstest.Columns(names, rows))
}

func writeFile(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	people, want := drawTrial(t, 1500)
	plain := asText(people, "arm,dose,y\n", "%[2]v,%v,%v\n", "")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(plain))
	must(t, err)
	header, columns := []any{"arm", "dose", "y"}, recordstest.Columns(personColumns, cells(people))
	for name, content := range map[string]string{
		"csv":            plain,
		"old Mac":        strings.ReplaceAll(plain, "\n", "\r"),
		"European":       "\ufeffsep=;\nTable 1: arm, dose and y;;\n;;\n" + strings.NewReplacer(",", ";", ".", ",", "1234", "1.234").Replace(plain) + "Total;1500;3\nSource: the trial\n",
		"Unicode text":   utf16,
		"write.table":    asText(people, `"arm" "dose" "y"`+"\n", `"%d" %q %v %v`+"\n", "NA"),
		"write.csv":      asText(people, `"","arm","dose","y"`+"\n", `"%d",%q,%v,%v`+"\n", "NA"),
		"aligned":        asText(people, "  Obs   ARM   DOSE   Y\n\n", "%5d  %-14q %8.3f %v \n", "."),
		"Markdown":       asText(people, "| arm | dose | y |\n|:---|---:|---|\n", "| %[2]v | %v | %v |\n", ""),
		"concatenated":   asText(people[:9], "arm,dose,y\n", "%[2]v,%v,%v\n", "") + asText(people[9:], "arm,dose,y\n", "%[2]v,%v,%v\n", ""),
		"Latin-1 unused": asText(people, "caf\xe9,arm,dose,y\n", "\"Z\xfcrich, \"\"%d\"\"\nCH\",%v,%v,%v\n", "N/A"),
		"wide":           asText(people, "id,arm,dose,y,text\n", "%d,%v,%v,%v,"+strings.Repeat("long", 300)+"\r\n", "NaN"),
		"gzip":           string(gzipped(t, []byte(plain))),
		"parquet":        string(parquetFile(t, people)),
		"xpt":            string(transportFile(personColumns, cells(people))),
		"xpt.gz":         string(gzipped(t, transportFile(personColumns, cells(people)))),
		"dta":            string(recordstest.Stata(118, false, columns)),
		"dta.gz":         string(gzipped(t, recordstest.Stata(114, true, columns))),
		"sav":            string(recordstest.SPSS{Compression: 1}.Write(columns)),
		"zsav":           string(recordstest.SPSS{Compression: 2}.Write(columns)),
		"sas7bdat":       string(recordstest.SAS{Word: 8}.Write(columns)),
		"xlsx": string(workbook(t, func(book *excelize.File) {
			setRows(t, book, "Sheet1", "A", 1, []any{"Read me"})
			setRows(t, book, "Data", "B", 2, append([][]any{{"Trial <1> & more"}, {}, header}, cells(people)...)...)
			rounded, err := book.NewStyle(&excelize.Style{NumFmt: 1})
			must(t, err)
			must(t, book.SetColStyle("Data", "C", rounded))
		})),
		"xlsx with inline text": string(workbook(t, func(book *excelize.File) {
			sheet, err := book.NewStreamWriter("Sheet1")
			must(t, err)
			for i, row := range append([][]any{header}, cells(people)...) {
				must(t, sheet.SetRow(fmt.Sprint("A", i+1), row))
			}
			must(t, sheet.Flush())
		})),
	} {
		t.Run(name, func(t *testing.T) { checkFile(t, writeFile(t, "trial", []byte(content)), want) })
	}
}

// checkFile reads a file from disk and as a stream.
func checkFile(t *testing.T, path string, want *table.Table) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	options := byDose
	options.Checksum = true
	for _, source := range []input.Source{input.Path(path), input.Stream("stream", bytes.NewReader(content))} {
		data, err := input.Read(t.Context(), source, options)
		must(t, err)
		got := data.Table
		got.Z.Name, got.X.Name, got.Y.Name = strings.ToLower(got.Z.Name), strings.ToLower(got.X.Name), strings.ToLower(got.Y.Name)
		got.Account = nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v %v\nwant %v %v", got.Z, weights(got), want.Z, weights(want))
		}
		if rows := data.Files[0].Rows; rows.Read != want.Participants() || rows.Analysed != rows.Read {
			t.Errorf("rows: %+v", rows)
		}
		if sum := fmt.Sprintf("%x", sha256.Sum256(content)); data.Files[0].SHA256 != sum {
			t.Errorf("SHA-256 %s, want %s", data.Files[0].SHA256, sum)
		}
	}
}

func TestTruncatedFiles(t *testing.T) {
	people, _ := drawTrial(t, 40)
	for name, content := range map[string][]byte{
		"gzip":    gzipped(t, []byte(asText(people, "arm,dose,y\n", "%[2]v,%v,%v\n", ""))),
		"parquet": parquetFile(t, people),
		"xlsx":    workbook(t, func(book *excelize.File) { setRows(t, book, "Sheet1", "A", 1, cells(people)...) }),
	} {
		for size := 30; size < len(content); size += 5 {
			if _, err := read(t, string(content[:size]), byDose); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s cut to %d of %d bytes: %v", name, size, len(content), err)
			}
		}
	}
}

func TestTransport(t *testing.T) {
	// Rows this short could be mistaken for the padding, and it for them.
	for size := 4; size <= 14; size++ {
		var rows [][]any
		for i := range size {
			rows = append(rows, []any{float64(i % 2), float64(i / 2 % 2), 1.0})
		}
		file := transportFile([]string{"Z", "X", "Y"}, rows)
		if got := mustRead(t, string(file), input.Options{}).Participants; got != int64(size) {
			t.Errorf("read %d of %d rows", got, size)
		}
	}
	latin := string(transportFile([]string{"Z", "X", "Y"}, [][]any{{"Caf\xe9", 0.0, 1.0}, {"Placebo", 1.0, 0.0}}))
	_, err := read(t, latin, input.Options{})
	wantError(t, err, "row 1", "--encoding")
	if got := mustRead(t, latin, files(input.FileOptions{Encoding: "latin1"})).Table.Z.Levels[1]; got != "Café" {
		t.Errorf("decoded %q", got)
	}
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		Z    bool    `parquet:"z"`
		Dose int64   `parquet:"dose,decimal(2:10)"`
		Y    float32 `parquet:"y"`
		Day  int32   `parquet:"day,date"`
		Tags []int32 `parquet:"tags"`
	}
	file := string(parquetFile(t, []row{{false, 8049, 0.1, 1, nil}, {true, 8050, 0.2, 1, []int32{1, 2}}, {true, 0, 0.3, 2, nil}}))
	options := byDose
	options.YRange = nil
	options.Where = []string{"day==1970-01-02"}
	got := mustRead(t, file, options).Table
	if text := fmt.Sprint(got.Z.Levels, got.Y.Levels, weights(got)); text != "[false true] [0.1 0.2]1 0 0 0 0 0 0 1" {
		t.Error(text)
	}
	_, err := read(t, file, input.Options{X: input.Variable{Column: "tags"}})
	wantError(t, err, "lists")
}

func TestWorkbooks(t *testing.T) {
	rows := [][]any{{"z", "x", "y"}, {0, false, 0.8}, {0, true, 0.1}, {1, true, 0.8}}
	build := func(change func(*excelize.File) error) string {
		return string(workbook(t, func(book *excelize.File) {
			setRows(t, book, "Week 4", "A", 1, rows[:3]...)
			setRows(t, book, "Week 8", "A", 1, rows...)
			must(t, book.SetCellDefault("Week 8", "C2", "0.79999999999999993"))
			must(t, change(book))
		}))
	}
	week8 := files(input.FileOptions{Sheet: "week 8"})
	both := build(func(*excelize.File) error { return nil })
	_, err := read(t, both, input.Options{})
	wantError(t, err, "Week 4", "Week 8", "--sheet")
	_, err = read(t, both, files(input.FileOptions{Sheet: "Week 9"}))
	wantError(t, err, "no sheet", "Week 8")
	if got := mustRead(t, both, week8).Table; weights(got) != "0 1 1 0 0 0 0 1" {
		t.Errorf("%v: %s", got.Y.Levels, weights(got))
	}
	hidden := build(func(b *excelize.File) error { return b.SetSheetVisible("Week 4", false) })
	if got := mustRead(t, hidden, input.Options{}).Files[0].Sheet; got != "Week 8" {
		t.Errorf("read sheet %q", got)
	}
	remark := build(func(b *excelize.File) error { return b.SetCellStr("Week 8", "F9", "checked") })
	if got := mustRead(t, remark, week8); got.Excluded != 0 || got.Files[0].Rows.Skipped != 1 {
		t.Errorf("a remark beside the table gave %+v", got.Account)
	}
	_, err = read(t, build(func(b *excelize.File) error { return b.MergeCell("Week 8", "A2", "A3") }), week8)
	wantError(t, err, "row 3", "A2:A3")
	_, err = read(t, build(func(b *excelize.File) error { return b.SetCellFormula("Week 8", "C5", "1+1") }), week8)
	wantError(t, err, "row 5", "recalculate")
}

// endless is a row that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("a"), len(p))), nil }

func TestEndlessRowIsRefused(t *testing.T) {
	_, err := input.Read(t.Context(), input.Stream("s", io.MultiReader(strings.NewReader("z,x,y\n0,0,0\n1,\""), endless{})), input.Options{})
	wantError(t, err, "line 3", "limit")
}

func TestLabelsSayWhichLevelIsActive(t *testing.T) {
	activeFirst := []any{0.0, "Active", 1.0, "Placebo"}
	columns := []recordstest.Column{
		{Name: "z", Label: "Randomised arm", Values: []any{1.0, 1.0, 0.0, 0.0}, Levels: activeFirst},
		{Name: "x", Values: []any{1.0, 1.0, 1.0, 0.0}, Levels: activeFirst},
		{Name: "y", Values: []any{0.0, 0.0, 0.0, 1.0}},
	}
	for _, file := range [][]byte{recordstest.Stata(118, false, columns), recordstest.SPSS{}.Write(columns)} {
		for _, levels := range [][]string{nil, {"1", "0"}, {"Placebo", "Active"}} {
			got := mustRead(t, string(file), input.Options{X: input.Variable{Levels: levels}}).Table
			if text := fmt.Sprint(got.Z.Label, got.Z.Levels, got.X.Levels, weights(got)); text != "Randomised arm[Placebo Active] [Placebo Active]2 0 0 0 1 0 0 1" {
				t.Errorf("with levels %q: %s", levels, text)
			}
		}
	}
}

func TestStoredValuesReachTheTable(t *testing.T) {
	// In each file one participant in each arm has the outcome, and one in the first lacks it.
	trial := func(y recordstest.Column) []recordstest.Column {
		arms := []any{0.0, 0.0, 0.0, 1.0, 1.0}
		y.Name = "y"
		return []recordstest.Column{{Name: "z", Values: arms}, {Name: "x", Values: arms}, y, {Name: "note", Values: []any{"caf\xe9", "", "", "", ""}}}
	}
	sheet := func(y ...any) []byte {
		return workbook(t, func(book *excelize.File) {
			setRows(t, book, "Sheet1", "A", 1, []any{"z", "x", "y"}, []any{0, 0, y[0]}, []any{0, 0, y[1]}, []any{0, 0, y[2]}, []any{1, 1, y[3]}, []any{1, 1, y[4]})
		})
	}
	type column = recordstest.Column
	small := trial(column{Values: []any{0.0, 1e-9, recordstest.Tag('a'), 0.0, 2e-12}})
	for name, c := range map[string]struct {
		file    []byte
		outcome string
	}{
		"a declared missing code": {recordstest.SPSS{CodePage: 65001}.Write(trial(column{Values: []any{0.0, 1.0, 2.0, 0.0, 1.0}, Missing: []any{2.0}})), "y"},
		"small numbers in Stata":  {recordstest.Stata(118, false, small), "y>0"},
		"small numbers in SAS":    {recordstest.SAS{Word: 8, Encoding: 20}.Write(small), "y>0"},
		"dates":                   {recordstest.Transport(trial(column{Format: "DATE", Values: []any{23405.0, 23406.0, nil, 0.0, 23500.0}})), "y>=2024-01-31"},
		"numbers beside a comma":  {sheet("1,5", 3, nil, 1.125, "2,5"), "y>2"},
		"thousands beside them":   {sheet("1,5", "1.125", nil, 1.125, 2.5), "y>2"},
	} {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, string(c.file), input.Options{Y: input.Variable{Column: c.outcome}})
			count := func(z, y int) string { return got.Table.Weight(table.Cell{Z: z, X: z, Y: y}).RatString() }
			if text := fmt.Sprint(count(0, 0), count(0, 1), count(0, table.Missing), count(1, 0), count(1, 1)); text != "11111" {
				t.Error(weights(got.Table))
			}
		})
	}
}

func TestMergedBlockIsNoAnswerToAComparison(t *testing.T) {
	file := workbook(t, func(book *excelize.File) {
		setRows(t, book, "Sheet1", "A", 1, []any{"z", "x", "cause", "status"}, []any{0, 0, "Died"}, []any{0, 0}, []any{1, 1, nil, "Died"}, []any{1, 1, nil, "Alive"})
		must(t, book.MergeCell("Sheet1", "C2", "D3"))
	})
	_, err := read(t, string(file), input.Options{Y: input.Variable{Column: "status==Died"}})
	wantError(t, err, "row 2", "merged", "C2:D3")
}
