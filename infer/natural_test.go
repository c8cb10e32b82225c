package infer

import (
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

func TestNaturalShrinksToTheNaturalBounds(t *testing.T) {
	var counts []int64
	for _, n := range lipid {
		counts = append(counts, n*1e10)
	}
	itt := 90.0/165 - 14.0/172
	checkEnds(t, must(analyse(binaryTable(counts...)).Natural(1, 0, 0.95)), itt-12.0/165, itt+52.0/165, 1e-5)
}

// The natural bounds use less than the model does, over the same events.
func TestNaturalHoldsTheExactInterval(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 1))
	for _, l := range []layout{
		{shape: table.Binary}, {shape: table.Binary, missing: true}, {shape: table.Binary, twoSample: true}, {shape: table.Binary, strata: 4},
		{shape: table.Shape{Arms: 3, Treatments: 3, Outcomes: 4}}, {shape: table.Shape{Arms: 2, Treatments: 2, Outcomes: 4}, twoSample: true},
	} {
		for range 20 {
			a := analyse(l.random(rng, 200))
			exact, natural := must(a.Interval(t.Context(), parse(ace), Exact, 0.95)), must(a.Natural(1, 0, 0.95))
			if !exact.Rejected() && !(natural.Lower <= exact.Lower+1e-6 && natural.Upper >= exact.Upper-1e-6) {
				t.Errorf("%+v %v: %+v does not hold %+v", l, countsOf(a.table), natural, exact)
			}
		}
	}
}

// In 200 strata of 4 an arm, limits on the cells say nothing, but those on the means
// stay near the bounds.
func TestPoolingAcrossStrata(t *testing.T) {
	var strata [][]int64
	for range 200 {
		strata = append(strata, []int64{3, 1, 0, 0, 1, 0, 1, 2})
	}
	a := analyse(stratified(strata...))
	lower, upper := must(a.Bound(t.Context(), parse(ace))).Floats()
	got := must(a.Interval(t.Context(), parse(ace), Default, 0.95))
	if !got.Contains(lower-0.03) || !got.Contains(upper+0.03) || got.Contains(lower-0.15) || got.Contains(upper+0.15) {
		t.Errorf("got %+v around %v to %v", got, lower, upper)
	}
	for _, other := range []string{"E[Y(X=1) | X = 0]", "E[Y(Z=1)]", "E[X(Z=1)]", "E[Y(X=1)] + E[Y(X=0)]", "E[Y]", "E[Y(X=X(Z=0))]"} {
		if _, ok := a.pooled(parse(other), 0.05); ok {
			t.Errorf("%s was taken for a mean under a treatment", other)
		}
	}
}
