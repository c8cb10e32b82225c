package benchmarks

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/bounds"
)

// BenchmarkDefaultReport should stay within 15 times an empty Go program.
func BenchmarkDefaultReport(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	empty := buildProgram(b, tempFile(b, "empty.go", []byte("package main\n\nfunc main() {}\n")))
	for _, trial := range []string{"vitamin_a", "lipid", "flu"} {
		b.Run(trial, func(b *testing.B) {
			// A busy machine delays the longer process more, so processor time is given too.
			var cpu [2]time.Duration
			timed := func(i int, program string, args ...string) func() error {
				return func() error {
					cmd := exec.Command(program, args...)
					if err := cmd.Run(); err != nil {
						return err
					}
					cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
					return nil
				}
			}
			compare(b, "x-empty-program", timed(0, program, "analyze", "../testdata/"+trial+".csv"), timed(1, empty))
			b.ReportMetric(cpu[0].Seconds()/cpu[1].Seconds(), "x-empty-cpu")
		})
	}
}

// BenchmarkOrdinalReport is the whole default report on a 3x3x7 trial, against the same without intervals.
func BenchmarkOrdinalReport(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	_, path := trialFile(b, "3x3x7")
	compare(b, "x-bounds-alone", command(program, "analyze", path), command(program, "analyze", path, "--interval", "none"))
}

// BenchmarkLargeReport compares the command, from start to finish, with the library's two bounds alone.
func BenchmarkLargeReport(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	for _, shape := range []string{"5x5x5", "6x6x6", "2x2x100", "3x3x20", "200x3x3", "1000x2x2"} {
		b.Run(shape, func(b *testing.B) {
			t, path := trialFile(b, shape)
			ace := parseQuery(b, "E[Y(X=1)] - E[Y(X=0)]")
			compare(b, "x-library", command(program, "analyze", path, "--target", "ace", "--contrast", "1,0", "--interval", "none"), func() error {
				return errorOf(coldBounds(b.Context(), bounds.Problem{Table: t}, ace))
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
	program, path := buildProgram(b, "../cmd/ivbounds"), tempFile(b, "variants.csv", text.Bytes())
	compare(b, "x-encoding/csv", command(program, "analyze", path, "--by", "variant", "--target", "ace", "--interval", "none", "--format", "csv"), func() error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		reader := csv.NewReader(file)
		for reader.ReuseRecord = true; err == nil; {
			_, err = reader.Read()
		}
		return nil
	})
}
