package records

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/ivbounds/ivbounds/input/internal/records/recordstest"
)

type (
	column = recordstest.Column
	tag    = recordstest.Tag
)

// everyWriter lists the forms of the statistical packages' files, by a name that ends in the extension.
func everyWriter() map[string]func([]column) []byte {
	writers := map[string]func([]column) []byte{"5.xpt": recordstest.Transport}
	for _, big := range []bool{false, true} {
		for _, release := range []int{108, 110, 111, 113, 114, 115, 117, 118, 119} {
			writers[fmt.Sprint(release, " ", big, ".dta")] = func(c []column) []byte { return recordstest.Stata(release, big, c) }
		}
		for compression, name := range []string{"plain.sav", "bytecode.sav", "zlib.zsav"} {
			writers[fmt.Sprint(big, " ", name)] = recordstest.SPSS{Compression: compression, BigEndian: big, CodePage: 65001}.Write
		}
		for _, word := range []int{4, 8} {
			for _, compression := range []string{"", "SASYZCRL", "SASYZCR2"} {
				writers[fmt.Sprint(word, " ", big, " ", compression, ".sas7bdat")] = recordstest.SAS{Word: word, BigEndian: big, Compression: compression, Encoding: 20}.Write
			}
		}
	}
	return writers
}

// drawColumns returns numbers of every size, and text with runs and repeats for compression to find.
func drawColumns(rows int) []column {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []column{{Name: "arm", Label: "Planned treatment"}, {Name: "level"}, {Name: "remark"}}
	for range rows {
		var level any = random.NormFloat64() * math.Pow10(random.IntN(24)-14)
		if random.IntN(5) == 0 {
			level = nil
		}
		var remark string
		for range random.IntN(3) {
			remark += strings.Repeat([]string{"a", "@", "b ", "cde", "fg"}[random.IntN(5)], random.IntN(14)+random.IntN(2)*7)
		}
		for i, value := range []any{float64(random.IntN(400) - 150), level, strings.TrimSpace(remark)} {
			columns[i].Values = append(columns[i].Values, value)
		}
	}
	return columns
}

// sameValues compares cells with what was written, numbers to within a tolerance.
func sameValues(t *testing.T, rows [][]string, columns []column, tolerance float64) {
	t.Helper()
	if len(rows) != len(columns[0].Values) {
		t.Fatalf("%d rows, want %d", len(rows), len(columns[0].Values))
	}
	for r, row := range rows {
		for i, c := range columns {
			same := c.Values[r] == row[i] || c.Values[r] == nil && row[i] == ""
			if want, ok := c.Values[r].(float64); ok {
				got, err := strconv.ParseFloat(row[i], 64)
				same = err == nil && math.Abs(got-want) <= tolerance
			}
			if !same {
				t.Fatalf("%s in row %d is %q, want %v", c.Name, r+1, row[i], c.Values[r])
			}
		}
	}
}

func TestEveryFormKeepsEveryDigit(t *testing.T) {
	columns := drawColumns(300)
	for name, write := range everyWriter() {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, write(columns), Options{})
			equal(t, got.header, []string{"arm", "level", "remark"})
			equal(t, got.columns, []Column{{Label: "Planned treatment"}, {}, {}})
			sameValues(t, got.rows, columns, 0)
		})
	}
}

// ReadStat is an independent reader of the tests' files, and an independent writer.
func TestAgainstReadStat(t *testing.T) {
	if _, err := exec.LookPath("readstat"); err != nil {
		t.Skip("readstat is not installed")
	}
	columns, folder := drawColumns(100), t.TempDir()
	for name, write := range everyWriter() {
		t.Run("reads "+name, func(t *testing.T) {
			if strings.Contains(name, "SASYZCR2") {
				t.Skip("releases of readstat before 1.1.9 lack this compression")
			}
			path := filepath.Join(folder, name)
			must(t, os.WriteFile(path, write(columns), 0o600))
			var messages bytes.Buffer
			command := exec.Command("readstat", path, "-")
			command.Stderr = &messages
			out, _ := command.Output() // its status is unreliable; the rows are checked
			rows, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
			if err != nil || len(rows) == 0 {
				t.Fatal(err, messages.String())
			}
			sameValues(t, rows[1:], columns, 1e-5)
		})
	}
	for _, format := range []string{"dta", "sav", "zsav", "sas7bdat", "xpt"} {
		t.Run("writes "+format, func(t *testing.T) {
			from, to := filepath.Join(folder, "from.sav"), filepath.Join(folder, "to."+format)
			must(t, os.WriteFile(from, recordstest.SPSS{CodePage: 65001}.Write(columns), 0o600))
			must(t, exec.Command("readstat", from, to).Run())
			data, err := os.ReadFile(to)
			must(t, err)
			sameValues(t, mustRead(t, data, Options{}).rows, columns, 0)
		})
	}
}

func TestCutFilesAreRefusedOrWhole(t *testing.T) {
	columns := drawColumns(12)
	for name, write := range everyWriter() {
		data := write(columns)
		for size := 33; size < len(data); size += 1 + len(data)/150 {
			got, err := readAll(data[:size], Options{})
			switch {
			case err == nil && !strings.HasSuffix(name, ".xpt"): // which does not count its rows
				sameValues(t, got.rows, columns, 0)
			case err != nil && !strings.Contains(err.Error(), "truncated"):
				t.Fatalf("%s cut to %d bytes: %v", name, size, err)
			}
		}
	}
}

func TestShortDecimals(t *testing.T) {
	for n := -30000; n <= 30000; n += 7 {
		for _, value := range []float64{float64(n) / 1e4, float64(n) / 10, 1e5 + float64(n)/1e3, 1 + float64(n)/3e5} {
			equal(t, string(appendDouble(nil, value)), strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
}

func TestStataTypesAndMissingValues(t *testing.T) {
	var columns []column
	for _, values := range [][]any{
		{int8(-127), int8(100)}, {int16(-32767), int16(32740)}, {int32(-2147483647), int32(2147483620)},
		{float32(0.8), float32(1e-9)}, {-1e300, 8.9e307},
	} {
		columns = append(columns, column{Name: fmt.Sprint("v", len(columns)), Values: append(values, nil, tag('a'), tag('z'))})
	}
	for _, release := range []int{113, 118} {
		got := mustRead(t, recordstest.Stata(release, release == 113, columns), Options{})
		for i, want := range []string{"-127|100", "-32767|32740", "-2147483647|2147483620", "0.8|1e-09", "-1e+300|8.9e+307"} {
			equal(t, got.column(i), want+"||NA|NA")
		}
	}
	old := recordstest.Stata(110, false, []column{{Name: "v", Values: []any{int8(126), nil}}})
	equal(t, mustRead(t, old, Options{}).column(0), "126|")
	old[0] = 105
	refused(t, old, "saveold")
}

func TestStataValueLabels(t *testing.T) {
	columns := []column{{Name: "arm", Values: []any{int8(0), int8(1)}, Levels: []any{1.0, "Placebo", -1.0, "Withdrew", 0.0, "Active", tag('z'), "Refused"}}}
	for _, release := range []int{108, 114, 117, 118, 119} {
		got := mustRead(t, recordstest.Stata(release, release%2 == 1, columns), Options{})
		equal(t, got.columns[0].Levels, []Level{{"-1", "Withdrew"}, {"0", "Active"}, {"1", "Placebo"}})
	}
}

func TestSPSSLabelsAndDeclaredMissingValues(t *testing.T) {
	columns := []column{
		{Name: "Outcome", Values: []any{1.0, 9.0, 98.0, nil, 0.5}, Missing: []any{9.0}, MissingRange: []any{97.0, 99.0}, Levels: []any{9.0, "Unknown", 1.0, "Yes", 0.5, "Partly"}},
		{Name: "low", Values: []any{-1.0, -9.0, 0.0, nil, 1.0}, MissingRange: []any{-math.MaxFloat64, -1.0}},
		{Name: "short", Values: []any{"A", "NK", "", "P", "A"}, Missing: []any{"NK"}, Levels: []any{"P", "Placebo", "A", "Active", "NK", "Not known"}},
		{Name: "long", Values: []any{"active drug", "NK", "ND", "", "N"}, Missing: []any{"NK", "ND"}, Levels: []any{"active drug", "Active"}},
	}
	for compression := range 3 {
		got := mustRead(t, recordstest.SPSS{Compression: compression, BigEndian: compression == 1, Uncounted: true}.Write(columns), Options{})
		equal(t, got.columns, []Column{
			{Levels: []Level{{"0.5", "Partly"}, {"1", "Yes"}}},
			{},
			{Levels: []Level{{"A", "Active"}, {"P", "Placebo"}}},
			{Levels: []Level{{"active drug", "Active"}}},
		})
		for i, want := range []string{"1|NA|NA||0.5", "NA|NA|0||1", "A|NA||P|A", "active drug|NA|NA||N"} {
			equal(t, got.column(i), want)
		}
	}
}

func TestLongStrings(t *testing.T) {
	for _, size := range []int{255, 256, 504, 505, 510, 511, 3000} {
		columns := []column{{Name: "text", Values: []any{strings.Repeat("abcdefg", size)[:size], "", "b"}}, {Name: "after", Values: []any{1.0, 2.0, 3.0}}}
		for _, data := range [][]byte{
			recordstest.SPSS{Compression: 1}.Write(columns),
			recordstest.Stata(117, false, columns), recordstest.Stata(118, true, columns), recordstest.Stata(119, false, columns),
		} {
			sameValues(t, mustRead(t, data, Options{}).rows, columns, 0)
		}
	}
	// As haven writes release 119.
	data := recordstest.Stata(119, false, []column{{Name: "text", Values: []any{strings.Repeat("a", 300)}}})
	data = bytes.Replace(data, []byte("<data>\x01\x00\x00\x01"), []byte("<data>\x01\x00\x01\x00"), 1)
	equal(t, mustRead(t, data, Options{}).column(0), strings.Repeat("a", 300))
}

func TestEncodings(t *testing.T) {
	stata := func(release int) func([]column) []byte {
		return func(c []column) []byte { return recordstest.Stata(release, false, c) }
	}
	cyrillic := Options{Encoding: charmap.Windows1251}
	for _, c := range []struct {
		write        func([]column) []byte
		options      Options
		stored, want string
	}{
		{stata(114), Options{}, "Z\xfcrich", "Zürich"},
		{stata(114), Options{}, "Zürich", "Zürich"},
		{stata(114), cyrillic, "\xc4\xe0", "Да"},
		{stata(118), cyrillic, "Zürich", "Zürich"},
		{stata(118), cyrillic, "\xc4\xe0", "Да"},
		{stata(118), Options{}, "caf\xe9", "caf\xe9"},
		{recordstest.SPSS{CodePage: 1251}.Write, Options{}, "\xc4\xe0", "Да"},
		{recordstest.SPSS{CodePage: 1252}.Write, cyrillic, "\xc4\xe0", "Да"},
		{recordstest.SPSS{CodePage: 932}.Write, Options{}, "\x93\x8c\x8b\x9e", "東京"},
		{recordstest.SPSS{CodePage: 2, Encoding: "windows-1253"}.Write, Options{}, "\xed\xe1\xe9", "ναι"},
		{recordstest.SPSS{Encoding: "UTF-8"}.Write, Options{}, "東京"[:5], "東"},
		{recordstest.SAS{Word: 8, Encoding: 61}.Write, Options{}, "\xc4\xe0", "Да"},
		{recordstest.Transport, cyrillic, "\xc4\xe0", "Да"},
	} {
		got := mustRead(t, c.write([]column{{Name: "site", Label: c.stored, Values: []any{c.stored}}}), c.options)
		equal(t, got.column(0), c.want)
		equal(t, got.columns[0].Label, strings.ToValidUTF8(c.want, "\ufffd"))
	}
}

func TestDates(t *testing.T) {
	const days, seconds = 23406.0, 13*3600 + 5*60.0 // to 2024-01-31 from 1960, and to 13:05
	dated := func(format string, values ...any) []column {
		return []column{{Name: "visit", Format: format, Values: values}}
	}
	for _, data := range [][]byte{
		recordstest.Stata(118, false, dated("%tc", 86400e3*days, 1e3*(86400*days+seconds))),
		recordstest.SPSS{}.Write(dated("date", 13926038400.0, 13926038400+seconds)),
		recordstest.SAS{Word: 8}.Write(dated("E8601DT", 86400*days, 86400*days+seconds)),
		recordstest.Transport(dated("DATETIME", 86400*days, 86400*days+seconds)),
	} {
		equal(t, mustRead(t, data, Options{}).column(0), "2024-01-31|2024-01-31 13:05:00")
	}
	for _, data := range [][]byte{
		recordstest.Stata(114, false, dated("%tdD_m_Y", days, -1.0, nil)),
		recordstest.SAS{Word: 4}.Write(dated("YYMMDD", days, -1.0, nil)),
		recordstest.Transport(dated("DATE", days, -1.0, nil)),
	} {
		equal(t, mustRead(t, data, Options{}).column(0), "2024-01-31|1959-12-31|")
	}
}

func TestDeletedRowsAreLeftOut(t *testing.T) {
	columns := []column{{Name: "n", Values: []any{0.0, 1.0, 2.0, tag('b'), nil, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0}}}
	for _, compression := range []string{"", "SASYZCRL"} {
		for _, word := range []int{4, 8} {
			file := recordstest.SAS{Word: word, Compression: compression, Deleted: []int{0, 6, 9, 11}}
			equal(t, mustRead(t, file.Write(columns), Options{}).column(0), "1|2|NA||5|7|8|10")
			file.Deleted = append(file.Deleted, 99) // counted, and marked nowhere
			refused(t, file.Write(columns), "5 are deleted")
		}
	}
}

func TestTransportPadding(t *testing.T) {
	const libraryHeader = 3 * 80
	for _, values := range [][]any{{0.0, nil, tag('a')}, {"a", "", "b"}, {strings.Repeat("a", 100), "", "b"}} {
		file := recordstest.Transport([]column{{Name: "v", Values: values}})
		for cards := range 4 {
			padded := slices.Concat(file, bytes.Repeat([]byte(" "), 80*cards))
			equal(t, len(mustRead(t, padded, Options{}).rows), 3)
			refused(t, slices.Concat(padded, file[libraryHeader:]), "more than one dataset")
		}
	}
}

func TestTransportLongLabels(t *testing.T) {
	label := strings.Repeat("Label ", 20) + "end"
	file := recordstest.Transport([]column{{Name: "v", Values: []any{1.0}}, {Name: "a_long_name", Label: label, Values: []any{2.0}}})
	equal(t, mustRead(t, file, Options{}), content{[]string{"v", "a_long_name"}, []Column{{}, {Label: label}}, [][]string{{"1", "2"}}})
}

// fuzz requires an error, or rows as wide as the header, from any change to files of one kind.
func fuzz(f *testing.F, extension string, more ...[]byte) {
	columns := drawColumns(6)
	columns[0].Levels, columns[0].Missing = []any{0.0, "Active", 1.0, "Placebo"}, []any{9.0}
	writers := everyWriter()
	for _, name := range slices.Sorted(maps.Keys(writers)) {
		if strings.HasSuffix(name, extension) {
			f.Add(writers[name](columns))
		}
	}
	for _, seed := range more {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if format, _ := recognise(data[:min(len(data), 32)]); string(format) != extension {
			return
		}
		got, _ := readAll(data, Options{})
		for _, row := range got.rows {
			equal(t, len(row), len(got.header))
		}
	})
}

var longText = []column{{Name: "text", Values: []any{strings.Repeat("a", 300), "b"}}}

func FuzzStata(f *testing.F) { fuzz(f, "dta", recordstest.Stata(119, false, longText)) }

func FuzzSPSS(f *testing.F) {
	labelled := column{Name: "s", Values: []any{"active drug", "NK"}, Missing: []any{"NK"}, Levels: []any{"active drug", "Active"}}
	fuzz(f, "sav", recordstest.SPSS{Compression: 1}.Write(append(longText, labelled)))
}

func FuzzSAS(f *testing.F) {
	fuzz(f, "sas7bdat", recordstest.SAS{Word: 4, Deleted: []int{1}}.Write(longText))
}

func FuzzTransport(f *testing.F) {
	fuzz(f, "xpt", recordstest.Transport([]column{{Name: "v", Label: strings.Repeat("a", 41), Values: []any{1.0}}}))
}
