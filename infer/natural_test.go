package infer

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

func natural(t *testing.T, a *Analysis, method Method) Interval {
	t.Helper()
	_, interval, err := a.Natural(t.Context(), 1, 0, method, 0.95)
	return must(interval, err)
}

func TestNaturalShrinksToTheNaturalBounds(t *testing.T) {
	var counts []int64
	for _, n := range lipid {
		counts = append(counts, n*1e10)
	}
	itt := 90.0/165 - 14.0/172
	checkEnds(t, natural(t, analyse(binaryTable(counts...)), Exact), itt-12.0/165, itt+52.0/165, 1e-5)
	rng := rand.New(rand.NewPCG(9, 2))
	for _, l := range []layout{{shape: table.Binary, strata: 3}, {shape: table.Shape{Arms: 3, Treatments: 2, Outcomes: 4}, twoSample: true}} {
		a := analyse(l.population(rng, true))
		want := natural(t, a, Exact)
		checkEnds(t, natural(t, a, CrossFit), want.Lower, want.Upper, 1e-4)
	}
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
			exact, got := must(a.Interval(t.Context(), parse(ace), Exact, 0.95)), natural(t, a, Exact)
			if !exact.Rejected() && !(got.Lower <= exact.Lower+1e-6 && got.Upper >= exact.Upper-1e-6) {
				t.Errorf("%+v %v: %+v does not hold %+v", l, countsOf(a.table), got, exact)
			}
		}
	}
}

// In 200 strata of 4 an arm, limits on the cells say nothing, but the default stays near the bounds.
func TestManyThinStrata(t *testing.T) {
	a := analyse(stratified(slices.Repeat([][]int64{{3, 1, 0, 0, 1, 0, 1, 2}}, 200)...))
	lower, upper := must(a.Bound(t.Context(), parse(ace))).Floats()
	checkEnds(t, must(a.Interval(t.Context(), parse(ace), Default, 0.95)), lower-0.045, upper+0.045, 0.015)
}
