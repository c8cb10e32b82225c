package benchmarks

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// reportProgram builds a package, or a Go file, without cgo.
func reportProgram(b *testing.B, source string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "program.exe")
	build := exec.Command("go", "build", "-o", program, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

func reportFile(b *testing.B, name string, content []byte) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func reportRun(b *testing.B, program string, args ...string) func() {
	return func() {
		if err := exec.Command(program, args...).Run(); err != nil {
			b.Fatal(err)
		}
	}
}

// reportRatio runs a job and its baseline in turn, and reports the ratio of their
// best times, which other work on the machine disturbs least.
func reportRatio(b *testing.B, unit string, job, baseline func()) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range []func(){job, baseline} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(slices.Min(times[0])), "ns/op")
	b.ReportMetric(slices.Min(times[0]).Seconds()/slices.Min(times[1]).Seconds(), unit)
}

// BenchmarkDefaultReport should stay within 15 times an empty Go program.
func BenchmarkDefaultReport(b *testing.B) {
	program := reportProgram(b, "../cmd/ivbounds")
	empty := reportProgram(b, reportFile(b, "empty.go", []byte("package main\n\nfunc main() {}\n")))
	for _, trial := range []string{"vitamin_a", "lipid", "flu"} {
		b.Run(trial, func(b *testing.B) {
			// A busy machine delays the longer process more, so processor time is given too.
			var cpu [2]time.Duration
			timed := func(i int, program string, args ...string) func() {
				return func() {
					cmd := exec.Command(program, args...)
					if err := cmd.Run(); err != nil {
						b.Fatal(err)
					}
					cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				}
			}
			reportRatio(b, "x-empty-program", timed(0, program, "analyze", "../testdata/"+trial+".csv"), timed(1, empty))
			b.ReportMetric(cpu[0].Seconds()/cpu[1].Seconds(), "x-empty-cpu")
		})
	}
}

func reportTable(b *testing.B, shape string) (*table.Table, string) {
	t := feasibleTrial(b, engineShape(b, shape), trialKind{people: 2000}, 1)
	text := []byte("z,x,y,n\n")
	for c := range t.Cells() {
		text = fmt.Appendf(text, "%d,%d,%d,%d\n", c.Z, c.X, c.Y, t.Count(c))
	}
	return t, reportFile(b, "trial.csv", text)
}

// BenchmarkOrdinalReport is the whole default report on a 3x3x7 trial, against the same without intervals.
func BenchmarkOrdinalReport(b *testing.B) {
	program := reportProgram(b, "../cmd/ivbounds")
	_, path := reportTable(b, "3x3x7")
	reportRatio(b, "x-bounds-alone", reportRun(b, program, "analyze", path), reportRun(b, program, "analyze", path, "--interval", "none"))
}

// BenchmarkLargeReport compares the command, from start to finish, with the library's two bounds alone.
func BenchmarkLargeReport(b *testing.B) {
	program := reportProgram(b, "../cmd/ivbounds")
	for _, shape := range []string{"5x5x5", "6x6x6", "2x2x100", "3x3x20", "200x3x3", "1000x2x2"} {
		b.Run(shape, func(b *testing.B) {
			t, path := reportTable(b, shape)
			ace := engineQuery(b, "E[Y(X=1)] - E[Y(X=0)]")
			reportRatio(b, "x-library", reportRun(b, program, "analyze", path, "--target", "ace", "--contrast", "1,0", "--interval", "none"), func() {
				p, err := bounds.New(bounds.Problem{Table: t})
				if err == nil {
					_, err = p.Bound(context.Background(), ace)
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		})
	}
}

// BenchmarkManyGroups should stay within 6 times the time that encoding/csv takes to read the file.
func BenchmarkManyGroups(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 1)), bytes.NewBufferString("variant,z,x,y,n\n")
	for i := range 8 * 100_000 {
		fmt.Fprintf(text, "rs%d,%d,%d,%d,%d\n", i/8, i/4%2, i/2%2, i%2, 1+random.IntN(500))
	}
	program, path := reportProgram(b, "../cmd/ivbounds"), reportFile(b, "variants.csv", text.Bytes())
	reportRatio(b, "x-encoding/csv", reportRun(b, program, "analyze", path, "--by", "variant", "--target", "ace", "--interval", "none", "--format", "csv"), func() {
		file, err := os.Open(path)
		if err != nil {
			b.Fatal(err)
		}
		defer file.Close()
		reader := csv.NewReader(file)
		for reader.ReuseRecord = true; err == nil; {
			_, err = reader.Read()
		}
	})
}
