package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// The EM algorithm over the 16 types is a slow, plain route to the same maximum.
func TestBestFitMatchesEM(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 1))
	for misfits := 0; misfits < 10; {
		data := layout{shape: table.Binary}.random(rng, 100)
		a := analyse(data)
		if must(a.program.Feasible(t.Context())) {
			continue
		}
		misfits++
		counts := countsOf(data)
		cellOf := func(kind, z int) int { x := kind >> z & 1; return 4*z + 2*x + kind>>(2+x)&1 }
		var shares [16]float64
		var cells [8]float64
		for kind := range shares {
			shares[kind] = 1.0 / 16
		}
		for range 20000 {
			cells = [8]float64{}
			for kind, share := range shares {
				cells[cellOf(kind, 0)] += share
				cells[cellOf(kind, 1)] += share
			}
			for kind := range shares {
				people := 0.0
				for z := range 2 {
					people += float64(counts[cellOf(kind, z)]) * shares[kind] / max(cells[cellOf(kind, z)], 1e-200)
				}
				shares[kind] = max(people/float64(data.Participants()), 1e-100)
			}
		}
		fit := must(a.FittedTable(t.Context()))
		for i, want := range cells {
			c := table.Cell{Z: i / 4, X: i / 2 % 2, Y: i % 2}
			if got := lp.Float(fit.Weight(c)) / float64(a.samples[c.Z].Size); counts[i] > 0 && !near(got, want, 1e-5) {
				t.Errorf("%v: cell %d is fitted as %v, and by EM as %v", counts, i, got, want)
			}
		}
	}
}

func stratified(strata ...[]int64) *table.Table {
	t := must(table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Numbered("S", len(strata))))
	for stratum, counts := range strata {
		for i, n := range counts {
			if err := t.Add(table.Cell{Stratum: stratum, Z: i / 4, X: i / 2 % 2, Y: i % 2}, n); err != nil {
				panic(err)
			}
		}
	}
	return t
}

func TestOneStratumThatDoesNotFit(t *testing.T) {
	odd := []int64{3, 0, 1, 0, 0, 2, 1, 1}
	strata := [][]int64{odd}
	for range 1500 { // past the limit of the likelihood method
		strata = append(strata, lipid)
	}
	lower, upper := must(analyse(stratified(strata...)).Fitted(t.Context(), parse(ace))).Floats()
	oddLower, oddUpper := must(analyse(binaryTable(odd...)).Fitted(t.Context(), parse(ace))).Floats()
	share := 8.0 / (8 + 1500*337)
	if !near(lower, share*oddLower+(1-share)*1851/4730, 1e-12) || !near(upper, share*oddUpper+(1-share)*11057/14190, 1e-12) {
		t.Errorf("got %v to %v", lower, upper)
	}
}

// Forty arms are too many to write out. The first two overstep an inequality by 0.1%,
// and between them leave the untreated risk no value but about a half.
func TestFitOfALargeShape(t *testing.T) {
	counts := []int64{50100, 0, 25000, 24900, 0, 50000, 25000, 25000}
	for range 38 {
		counts = append(counts, 25000, 25000, 25000, 25000)
	}
	a := analyse(must(table.FromCounts(table.Shape{Arms: 40, Treatments: 2, Outcomes: 2}, counts...)))
	if must(a.program.Feasible(t.Context())) {
		t.Fatal("the table fits already")
	}
	fitted := must(a.Fitted(t.Context(), parse("E[Y(X=0)]")))
	if lower, upper := fitted.Floats(); fitted.Status != bounds.Sharp || lower > upper || math.Abs(lower-0.5) > 0.001 || math.Abs(upper-0.5) > 0.001 {
		t.Errorf("got %s, %v to %v", fitted.Status, lower, upper)
	}
	if test := must(a.Test(t.Context())); test.PValue < 0.25 {
		t.Errorf("got %+v", test)
	}
}

func TestContradictoryAssumptionsHaveNoFit(t *testing.T) {
	a := analyse(binaryTable(lipid...), "E[Y(X=1)] <= 0.2", "E[Y(X=1)] >= 0.3")
	if got := must(a.Fitted(t.Context(), parse(ace))); got.Status != bounds.Incompatible {
		t.Errorf("the fit is %s", got.Status)
	}
	if got := must(a.Interval(t.Context(), parse(ace), Default, 0.95)); !got.Rejected() {
		t.Errorf("the interval is %+v", got)
	}
	if got := must(a.Test(t.Context())); got.PValue > 1e-100 {
		t.Errorf("the test is %+v", got)
	}
}
