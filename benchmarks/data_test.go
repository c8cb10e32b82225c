package benchmarks

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/ivbounds/ivbounds/input"
)

func dataMust(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// dataFile writes a temporary file.
func dataFile(b *testing.B, name string, write func(w io.Writer)) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	f, err := os.Create(path)
	dataMust(b, err)
	w := bufio.NewWriter(f)
	write(w)
	dataMust(b, errors.Join(w.Flush(), f.Close()))
	return path
}

// eachParticipant draws the same binary trial on every call.
func eachParticipant(rows int, visit func(i, z, x, y int)) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		z := random.IntN(2)
		x := min(z*random.IntN(4), 1)
		visit(i, z, x, min(random.IntN(2+x), 1))
	}
}

func writeParticipants(w io.Writer, rows int) {
	fmt.Fprintln(w, "z,x,y")
	eachParticipant(rows, func(_, z, x, y int) { fmt.Fprintf(w, "%d,%d,%d\n", z, x, y) })
}

// timeBareCSV is the baseline: encoding/csv at its fastest, doing nothing with the rows.
func timeBareCSV(b *testing.B, path string) time.Duration {
	b.Helper()
	start := time.Now()
	f, err := os.Open(path)
	dataMust(b, err)
	defer f.Close()
	r := csv.NewReader(bufio.NewReaderSize(f, 1<<16))
	r.ReuseRecord = true
	for err == nil {
		_, err = r.Read()
	}
	if !errors.Is(err, io.EOF) {
		b.Fatal(err)
	}
	return time.Since(start)
}

// againstBareCSV times read in turn with the baseline, and reports their ratio
// and all the memory that one read allocates, which bounds its peak.
func againstBareCSV(b *testing.B, baseline string, read func()) {
	b.Helper()
	var ours, bare time.Duration
	var before, after runtime.MemStats
	for b.Loop() {
		b.StopTimer()
		bare += timeBareCSV(b, baseline)
		runtime.ReadMemStats(&before)
		b.StartTimer()
		start := time.Now()
		read()
		ours += time.Since(start)
		runtime.ReadMemStats(&after)
	}
	b.ReportMetric(float64(ours)/float64(bare), "x-encoding/csv")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/(1<<20), "MB-allocated")
}

func readsEveryone(b *testing.B, path string, options input.Options, rows int) func() {
	return func() {
		data, err := input.Read(b.Context(), input.Path(path), options)
		dataMust(b, err)
		if data.Participants != int64(rows) {
			b.Fatalf("read %d participants, want %d", data.Participants, rows)
		}
	}
}

func BenchmarkReadTenMillionRows(b *testing.B) {
	const rows = 10_000_000
	arms, answers := []string{"Placebo", "Active"}, []string{"no", "yes"}
	for _, c := range []struct {
		name, header string
		options      input.Options
		write        func(w io.Writer, i, z, x, y int)
	}{
		{"digits", "z,x,y", input.Options{}, func(w io.Writer, _, z, x, y int) { fmt.Fprintf(w, "%d,%d,%d\n", z, x, y) }},
		{"words", "arm,received,outcome", input.Options{}, func(w io.Writer, _, z, x, y int) {
			fmt.Fprintf(w, "%s,%s,%s\n", arms[z], arms[x], answers[y])
		}},
		{"quoted", `"","arm","received","outcome"`, input.Options{}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "\"%d\",%q,%q,%q\n", i+1, arms[z], arms[x], answers[y])
		}},
		{"measurement", "z,dose,y", input.Options{X: input.Variable{Column: "dose>=80"}}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "%d,%d.%04d,%d\n", z, 80*x+i%80, i%9973, y)
		}},
		{"subjects", "USUBJID,z,x,y", input.Options{}, func(w io.Writer, i, z, x, y int) { fmt.Fprintf(w, "01-%08d,%d,%d,%d\n", i, z, x, y) }},
		{"shuffled subjects", "USUBJID,z,x,y", input.Options{}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "01-%08d,%d,%d,%d\n", int64(i)*6_180_337%rows, z, x, y)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := dataFile(b, "rows.csv", func(w io.Writer) {
				fmt.Fprintln(w, c.header)
				eachParticipant(rows, func(i, z, x, y int) { c.write(w, i, z, x, y) })
			})
			againstBareCSV(b, path, readsEveryone(b, path, c.options, rows))
		})
	}
}

func BenchmarkReadGroups(b *testing.B) {
	const tables = 100_000
	path := dataFile(b, "groups.csv", func(w io.Writer) {
		random := rand.New(rand.NewPCG(3, 4))
		fmt.Fprintln(w, "variant,z,x,y,n")
		for i := range 8 * tables {
			fmt.Fprintf(w, "rs%d,%d,%d,%d,%d\n", i/8, i>>2&1, i>>1&1, i&1, 1+random.IntN(500))
		}
	})
	read := func(b *testing.B) *input.Groups {
		groups, err := input.ReadGroups(b.Context(), input.Path(path), "variant", input.Options{})
		dataMust(b, err)
		return groups
	}
	b.Run("read", func(b *testing.B) { againstBareCSV(b, path, func() { read(b) }) })
	b.Run("read and build tables", func(b *testing.B) {
		againstBareCSV(b, path, func() {
			groups := read(b)
			for i := range tables {
				if _, err := groups.Data(i); err != nil {
					b.Fatal(err)
				}
			}
		})
	})
}

// BenchmarkReadFormats compares each format with the same million rows as CSV.
func BenchmarkReadFormats(b *testing.B) {
	const rows = 1_000_000
	plain := dataFile(b, "rows.csv", func(w io.Writer) { writeParticipants(w, rows) })
	run := func(name string, write func(b *testing.B) string) {
		b.Run(name, func(b *testing.B) { againstBareCSV(b, plain, readsEveryone(b, write(b), input.Options{}, rows)) })
	}
	run("gzip", func(b *testing.B) string {
		return dataFile(b, "rows.csv.gz", func(w io.Writer) {
			zipped := gzip.NewWriter(w)
			writeParticipants(zipped, rows)
			dataMust(b, zipped.Close())
		})
	})
	run("parquet", func(b *testing.B) string {
		type participant struct{ Z, X, Y float64 }
		var all []participant
		eachParticipant(rows, func(_, z, x, y int) { all = append(all, participant{float64(z), float64(x), float64(y)}) })
		return dataFile(b, "rows.parquet", func(w io.Writer) { dataMust(b, parquet.Write(w, all, parquet.Compression(&parquet.Snappy))) })
	})
	run("xlsx", func(b *testing.B) string {
		book := excelize.NewFile()
		defer book.Close()
		sheet, err := book.NewStreamWriter("Sheet1")
		dataMust(b, err)
		dataMust(b, sheet.SetRow("A1", []any{"z", "x", "y"}))
		eachParticipant(rows, func(i, z, x, y int) { dataMust(b, sheet.SetRow(fmt.Sprint("A", i+2), []any{z, x, y})) })
		dataMust(b, sheet.Flush())
		return dataFile(b, "rows.xlsx", func(w io.Writer) { dataMust(b, book.Write(w)) })
	})
	for _, format := range []string{"xpt", "dta", "sav", "sas7bdat"} {
		run(format, func(b *testing.B) string {
			if _, err := exec.LookPath("readstat"); err != nil {
				b.Skip("readstat is needed to write the file")
			}
			metadata := dataFile(b, "rows.json", func(w io.Writer) {
				fmt.Fprint(w, `{"type":"SPSS","variables":[{"type":"NUMERIC","name":"z"},{"type":"NUMERIC","name":"x"},{"type":"NUMERIC","name":"y"}]}`)
			})
			spss, path := filepath.Join(b.TempDir(), "rows.sav"), filepath.Join(b.TempDir(), "rows."+format)
			dataMust(b, exec.Command("readstat", plain, metadata, spss).Run())
			dataMust(b, exec.Command("readstat", spss, path).Run())
			return path
		})
	}
}
