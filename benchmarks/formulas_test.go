package benchmarks

import (
	"fmt"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// coldSolve times both bounds on one question, from the table, under these assumptions.
func coldSolve(b *testing.B, t *table.Table, ask iv.Ask, assume ...string) time.Duration {
	b.Helper()
	start := time.Now()
	problem, err := iv.NewProblem(t, assume...)
	if err != nil {
		b.Fatal(err)
	}
	questions, err := iv.Questions(t, ask)
	if err != nil {
		b.Fatal(err)
	}
	program, err := bounds.New(problem)
	if err != nil {
		b.Fatal(err)
	}
	if r, err := program.Bound(b.Context(), questions[0].Expr); err != nil || r.Status != bounds.Sharp {
		b.Fatal(r.Status, err)
	}
	return time.Since(start)
}

func extremesOf(shape table.Shape, target iv.Target) iv.Ask {
	return iv.Ask{Targets: []iv.Target{target}, Contrast: []string{fmt.Sprint(shape.Treatments - 1), "0"}}
}

// BenchmarkSensitivity compares a curve of 101 points, with its tipping points,
// to one cold solve at the middle of its grid.
func BenchmarkSensitivity(b *testing.B) {
	for _, c := range []struct {
		shape, over string
		target      iv.Target
	}{
		{"2x2x2", effect.DefierShare, iv.ACE}, {"2x2x2", effect.DirectShare, iv.ACE},
		{"2x2x2", effect.DefierShare, iv.CACE}, {"2x2x2", effect.DirectShare, iv.RR},
		{"2x2x7", effect.DirectShare, iv.ACE}, {"2x2x7", effect.DefierShare, iv.CACE},
		{"3x3x3", effect.DefierShare, iv.ACE}, {"3x3x3", effect.DirectShare, iv.ACE}, {"3x3x3", effect.DefierShare, iv.CACE},
		{"4x4x4", effect.DefierShare, iv.ACE}, {"5x5x5", effect.DefierShare, iv.ACE}, {"20x2x2", effect.DefierShare, iv.ACE},
	} {
		b.Run(fmt.Sprintf("%s/%s/%s", c.shape, c.over, c.target), func(b *testing.B) {
			shape, _ := table.ParseShape(c.shape)
			t, ask := feasibleTrial(b, shape, trialKind{people: 500}, *trialSeed), extremesOf(shape, c.target)
			var curve, cold time.Duration
			for b.Loop() {
				start := time.Now()
				r, err := iv.Sensitivity(b.Context(), t, iv.SensitivityOptions{Over: c.over, Ask: ask, Interval: effect.NoInterval})
				if err != nil {
					b.Fatal(err)
				}
				curve += time.Since(start)
				cold += coldSolve(b, t, ask, fmt.Sprint(c.over, "<=", (float64(r.FitsFrom)+r.Points[100].At)/2))
			}
			b.ReportMetric(curve.Seconds()*1e3/float64(b.N), "ms/curve")
			b.ReportMetric(float64(curve)/float64(cold), "x-cold-solve")
		})
	}
}

// BenchmarkDerive compares the formulas for the average effect to solving one table of that shape.
func BenchmarkDerive(b *testing.B) {
	for _, text := range []string{"2x2x2", "3x2x2", "3x3x2", "2x2x5", "3x2x3", "3x3x3"} {
		b.Run(text, func(b *testing.B) {
			shape, _ := table.ParseShape(text)
			t, ask := feasibleTrial(b, shape, trialKind{people: 500}, *trialSeed), extremesOf(shape, iv.ACE)
			var derive, cold time.Duration
			terms := 0
			for b.Loop() {
				start := time.Now()
				d, err := iv.Derive(b.Context(), iv.DeriveOptions{Z: t.Z, X: t.X, Y: t.Y, Ask: ask})
				if err != nil {
					b.Fatal(err)
				}
				derive += time.Since(start)
				cold += coldSolve(b, t, ask)
				terms = len(d.Bounds[0].Lower) + len(d.Bounds[0].Upper)
			}
			b.ReportMetric(derive.Seconds()*1e3/float64(b.N), "ms/derivation")
			b.ReportMetric(float64(terms), "terms")
			b.ReportMetric(float64(derive)/float64(cold), "x-cold-solve")
		})
	}
}
