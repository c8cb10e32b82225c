package benchmarks

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// buildProgram builds a package, or a Go file, without cgo.
func buildProgram(b *testing.B, source string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "program.exe")
	build := exec.Command("go", "build", "-o", program, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

func tempFile(b *testing.B, name string, content []byte) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

func command(program string, args ...string) func() error {
	return func() error {
		var messages strings.Builder
		cmd := exec.Command(program, args...)
		if cmd.Stderr = &messages; cmd.Run() != nil {
			return fmt.Errorf("%v failed: %s", args, &messages)
		}
		return nil
	}
}

// compare alternates two jobs, and reports the ratio of their quickest
// times, which other load on the machine disturbs least.
func compare(b *testing.B, unit string, job, baseline func() error) {
	best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
	for b.Loop() {
		for i, f := range []func() error{job, baseline} {
			start := time.Now()
			if err := f(); err != nil {
				b.Fatal(err)
			}
			best[i] = min(best[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(best[0]), "ns/op")
	b.ReportMetric(float64(best[0])/float64(best[1]), unit)
}

func errorOf[T any](_ T, err error) error { return err }

// A trialKind says how many distinct people a table is made of.
type trialKind struct {
	name                       string
	people                     int
	monotone, monotoneResponse bool
}

// feasibleTrial tabulates the same weighted people in every arm, so that some
// population fits. People mostly take what their arm suggests, and their
// frailty sways both treatment and outcome.
func feasibleTrial(b *testing.B, shape table.Shape, kind trialKind, seed uint64) *table.Table {
	b.Helper()
	random := rand.New(rand.NewPCG(seed, uint64(shape.Cells())))
	counts, sizes := make([]int64, shape.Cells()), make([]int64, shape.Arms)
	for z := range sizes {
		sizes[z] = 1 + random.Int64N(9)
	}
	takes, outcomes := make([]int, shape.Arms), make([]int, shape.Treatments)
	for range kind.people {
		frailty, weight := random.Float64(), 1+random.Int64N(99)
		for x := range outcomes {
			level := 0.3*frailty + 0.2*float64(x)/float64(shape.Treatments) + 0.8*random.Float64() - 0.1
			outcomes[x] = max(0, min(int(level*float64(shape.Outcomes)), shape.Outcomes-1))
		}
		for z := range takes {
			if takes[z] = z * shape.Treatments / shape.Arms; random.Float64() < 0.1+0.6*frailty {
				takes[z] = random.IntN(shape.Treatments)
			}
		}
		if kind.monotone {
			slices.Sort(takes)
		}
		if kind.monotoneResponse {
			slices.Sort(outcomes)
		}
		for z, x := range takes {
			counts[(z*shape.Treatments+x)*shape.Outcomes+outcomes[x]] += weight * sizes[z]
		}
	}
	t, err := table.FromCounts(shape, counts...)
	if err != nil {
		b.Fatal(err)
	}
	return t
}

func parseQuery(b *testing.B, format string, args ...any) query.Expr {
	b.Helper()
	e, err := query.Parse(fmt.Sprintf(format, args...), nil)
	if err != nil {
		b.Fatal(err)
	}
	return e
}

func parseShape(b *testing.B, text string) table.Shape {
	b.Helper()
	shape, err := table.ParseShape(text)
	if err != nil {
		b.Fatal(err)
	}
	return shape
}

func tableFile(b *testing.B, t *table.Table) string {
	text := []byte("z,x,y,n\n")
	for c := range t.Cells() {
		text = fmt.Appendf(text, "%d,%d,%d,%d\n", c.Z, c.X, c.Y, t.Count(c))
	}
	return tempFile(b, "trial.csv", text)
}

// trialFile returns a dense table of some shape, and a file of it.
func trialFile(b *testing.B, shape string) (*table.Table, string) {
	t := feasibleTrial(b, parseShape(b, shape), trialKind{people: 2000}, *trialSeed)
	return t, tableFile(b, t)
}

// coldBounds finds both exact ends, reusing nothing.
func coldBounds(ctx context.Context, problem bounds.Problem, question query.Expr) (bounds.Range, error) {
	p, err := bounds.New(problem)
	if err != nil {
		return bounds.Range{}, err
	}
	return p.Bound(ctx, question)
}

// metrics has figures by their units.
type metrics map[string]float64

// measureOnce reports a measurement as a benchmark, however many times that is run.
func measureOnce(b *testing.B, name string, measure func(b *testing.B, m metrics)) {
	b.Helper()
	var m metrics
	b.Run(name, func(b *testing.B) {
		if m == nil {
			m = metrics{}
			measure(b, m)
		}
		for unit, value := range m {
			b.ReportMetric(value, unit)
		}
	})
}
