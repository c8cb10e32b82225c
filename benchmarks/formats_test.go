package benchmarks

import (
	"compress/gzip"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/ivbounds/ivbounds/input"
)

// againstOurCSV reports the time to read a file as a multiple of that for the
// same rows as CSV. Each is the best of its runs, which other work disturbs least.
func againstOurCSV(b *testing.B, path, csv string, options input.Options, rows int) {
	b.Helper()
	best := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, file := range []string{path, csv} {
			start := time.Now()
			readsEveryone(b, file, options, rows)()
			best[i] = min(best[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(best[0])/float64(best[1]), "x-csv")
}

// convertedByReadStat writes a CSV file in a statistical package's format. A column is text if its name is in capitals.
func convertedByReadStat(b *testing.B, csv, header, format string) string {
	b.Helper()
	if _, err := exec.LookPath("readstat"); err != nil {
		b.Skip("readstat is needed to write the file")
	}
	var variables []string
	for name := range strings.SplitSeq(header, ",") {
		kind := "NUMERIC"
		if name == strings.ToUpper(name) {
			kind = "STRING"
		}
		variables = append(variables, fmt.Sprintf(`{"type":%q,"name":%q}`, kind, name))
	}
	metadata := dataFile(b, "rows.json", func(w io.Writer) {
		fmt.Fprintf(w, `{"type":"SPSS","variables":[%s]}`, strings.Join(variables, ","))
	})
	spss, path := filepath.Join(b.TempDir(), "rows.sav"), filepath.Join(b.TempDir(), "rows."+format)
	dataMust(b, exec.Command("readstat", csv, metadata, spss).Run())
	dataMust(b, exec.Command("readstat", spss, path).Run())
	return path
}

// BenchmarkReadPackages reads a million rows from Stata, SPSS and SAS.
func BenchmarkReadPackages(b *testing.B) {
	const rows = 1_000_000
	arms := []string{"Placebo", "Active"}
	for _, c := range []struct {
		name, header string
		options      input.Options
		write        func(w io.Writer, i, z, x, y int)
	}{
		{"digits", "z,x,y", input.Options{}, func(w io.Writer, _, z, x, y int) { fmt.Fprintf(w, "%d,%d,%d\n", z, x, y) }},
		{"words", "ARM,RECEIVED,y", input.Options{}, func(w io.Writer, _, z, x, y int) { fmt.Fprintf(w, "%s,%s,%d\n", arms[z], arms[x], y) }},
		{"measurement", "z,dose,y", input.Options{X: input.Variable{Column: "dose>=80"}}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "%d,%d.%04d,%d\n", z, 80*x+i%80, i%9973, y)
		}},
		{"unused columns", "age,SEX,weight,height,z,x,y", input.Options{}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "%d,%c,%d.%d,1.%d,%d,%d,%d\n", 20+i%61, "FM"[i%7%2], 50+i%47, i%10, 50+i%43, z, x, y)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			csv := dataFile(b, "rows.csv", func(w io.Writer) {
				fmt.Fprintln(w, c.header)
				eachParticipant(rows, func(i, z, x, y int) { c.write(w, i, z, x, y) })
			})
			for _, format := range []string{"dta", "sav", "zsav", "xpt", "sas7bdat"} {
				b.Run(format, func(b *testing.B) {
					againstOurCSV(b, convertedByReadStat(b, csv, c.header, format), csv, c.options, rows)
				})
			}
		})
	}
}

// BenchmarkReadFormats reads a million rows of digits from the other formats.
func BenchmarkReadFormats(b *testing.B) {
	const rows = 1_000_000
	csv := dataFile(b, "rows.csv", func(w io.Writer) { writeParticipants(w, rows) })
	run := func(name string, write func(b *testing.B, w io.Writer)) {
		b.Run(name, func(b *testing.B) {
			againstOurCSV(b, dataFile(b, "rows."+name, func(w io.Writer) { write(b, w) }), csv, input.Options{}, rows)
		})
	}
	run("gzip", func(b *testing.B, w io.Writer) {
		zipped := gzip.NewWriter(w)
		writeParticipants(zipped, rows)
		dataMust(b, zipped.Close())
	})
	run("parquet", func(b *testing.B, w io.Writer) {
		type participant struct{ Z, X, Y float64 }
		var all []participant
		eachParticipant(rows, func(_, z, x, y int) { all = append(all, participant{float64(z), float64(x), float64(y)}) })
		dataMust(b, parquet.Write(w, all, parquet.Compression(&parquet.Snappy)))
	})
	run("xlsx", func(b *testing.B, w io.Writer) {
		book := excelize.NewFile()
		defer book.Close()
		sheet, err := book.NewStreamWriter("Sheet1")
		dataMust(b, err)
		dataMust(b, sheet.SetRow("A1", []any{"z", "x", "y"}))
		eachParticipant(rows, func(i, z, x, y int) { dataMust(b, sheet.SetRow(fmt.Sprint("A", i+2), []any{z, x, y})) })
		dataMust(b, sheet.Flush())
		dataMust(b, book.Write(w))
	})
}
