package benchmarks

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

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
		{"unused columns", "id,site,age,dose,z,x,y", input.Options{}, func(w io.Writer, i, z, x, y int) {
			fmt.Fprintf(w, "%d,%d,%d,%d,%d,%d,%d\n", i, i%47, 18+i%71, 10*x, z, x, y)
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
	b.Run("visits", func(b *testing.B) {
		const visits = 4
		path := dataFile(b, "rows.csv", func(w io.Writer) {
			fmt.Fprintln(w, "USUBJID,visit,z,x,y")
			eachParticipant(rows/visits, func(i, z, x, y int) {
				for visit := range visits - i%10/9 { // one in ten leaves early
					fmt.Fprintf(w, "01-%08d,%d,%d,%d,%d\n", i, visit+1, z, x, y)
				}
			})
		})
		options := input.Options{FileOptions: input.FileOptions{Where: []string{"visit==4"}}}
		againstBareCSV(b, path, readsEveryone(b, path, options, rows/visits))
	})
}

// BenchmarkReadDesigns reads a million participants who must be kept one by one.
func BenchmarkReadDesigns(b *testing.B) {
	const rows = 1_000_000
	const covariates = "a,b,c,d,e,f,g,h,i,j"
	for _, c := range []struct {
		name, header string
		options      input.Options
	}{
		{"clusters and weights", "cluster,w", input.Options{FileOptions: input.FileOptions{Cluster: "cluster", Weight: "w"}}},
		{"ten covariates", "cluster," + covariates, input.Options{FileOptions: input.FileOptions{Cluster: "cluster", Adjust: []string{covariates}}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(5, 6))
			path := dataFile(b, "rows.csv", func(w io.Writer) {
				fmt.Fprintln(w, "z,x,y,"+c.header)
				eachParticipant(rows, func(_, z, x, y int) {
					fmt.Fprintf(w, "%d,%d,%d,v%d", z, x, y, 2*random.IntN(500)+z)
					for range strings.Count(c.header, ",") {
						fmt.Fprintf(w, ",%.3f", random.ExpFloat64())
					}
					fmt.Fprintln(w)
				})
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
