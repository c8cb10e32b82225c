package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

const (
	ace      = "E[Y(X=1)] - E[Y(X=0)]"
	rr       = "E[Y(X=1)] / E[Y(X=0)]"
	cace     = "E[Y(X=1) - Y(X=0) | X(Z=0) = 0 && X(Z=1) = 1]"
	monotone = "X(Z=0) <= X(Z=1)"
)

var (
	lipid    = []int64{158, 14, 0, 0, 52, 12, 23, 78}
	vitaminA = []int64{74, 11514, 0, 0, 34, 2385, 12, 9663}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) query.Expr { return must(query.Parse(text, nil)) }

func binaryTable(counts ...int64) *table.Table {
	return must(table.FromCounts(table.Binary, counts...))
}

func analyse(t *table.Table, assumptions ...string) *Analysis {
	problem := bounds.Problem{Table: t}
	for _, assumption := range assumptions {
		problem.Assumptions = append(problem.Assumptions, parse(assumption))
	}
	return New(must(bounds.New(problem)))
}

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance
}

func checkEnds(t *testing.T, got Interval, lower, upper, tolerance float64) {
	t.Helper()
	if !near(got.Lower, lower, tolerance) || !near(got.Upper, upper, tolerance) {
		t.Errorf("got %+v, want %v to %v", got, lower, upper)
	}
}

// A layout describes random tables.
type layout struct {
	shape              table.Shape
	strata             int
	missing, twoSample bool
}

// random fills a table with uneven counts of up to most, many of them zero.
func (l layout) random(rng *rand.Rand, most float64) *table.Table {
	t := must(table.New(table.Numbered("Z", l.shape.Arms), table.Numbered("X", l.shape.Treatments),
		table.Numbered("Y", l.shape.Outcomes), table.Numbered("S", l.strata)))
	zeros, skew := rng.Float64()/2, 1+4*rng.Float64()
	add := func(c table.Cell, n int64) {
		parts := []table.Cell{c}
		if l.twoSample {
			parts = []table.Cell{c, c}
			parts[0].X, parts[1].Y = table.Unmeasured, table.Unmeasured
		}
		for _, part := range parts {
			if err := t.Add(part, n); err != nil {
				panic(err)
			}
		}
	}
	first := 0
	if l.missing {
		first = table.Missing
	}
	for stratum := range t.NumStrata() {
		for z := range l.shape.Arms {
			add(table.Cell{Stratum: stratum, Z: z, X: rng.IntN(l.shape.Treatments), Y: rng.IntN(l.shape.Outcomes)}, 1)
			for x := first; x < l.shape.Treatments; x++ {
				for y := first; y < l.shape.Outcomes; y++ {
					n := most * math.Pow(rng.Float64(), skew)
					if min(x, y) < 0 {
						n /= 10
					}
					if rng.Float64() > zeros {
						add(table.Cell{Stratum: stratum, Z: z, X: x, Y: y}, int64(n))
					}
				}
			}
		}
	}
	return t
}

func countsOf(t *table.Table) (counts []int64) {
	for c := range t.Cells() {
		counts = append(counts, t.Count(c))
	}
	return counts
}
