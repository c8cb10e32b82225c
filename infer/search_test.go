package infer

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/table"
)

// The search must end at a value that is accepted, with none beyond it on a fine grid.
func TestSearchFindsTheOutermostAcceptedValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 1))
	gaps := 0
	for i := range 10 * propertyRounds {
		data := layout{shape: table.Shape{Arms: 2 + i%2, Treatments: 2, Outcomes: 2}}.random(rng, 60)
		a := analyse(data)
		lower := must(a.Interval(t.Context(), parse(ace), Likelihood, 0.95)).Lower
		fitted, _ := must(a.Fitted(t.Context(), parse(ace))).Floats()
		profile := a.likelihood.newProfile(a.likelihood.values(must(a.program.Matrix(parse(ace), 64))), 1)
		accepted := func(value float64) bool {
			v, err := profile.atMost(value)
			return err == nil && distuv.ChiSquared{K: float64(v.freedom)}.CDF(v.excess) <= 0.95
		}
		margin, gap := fitted-lower, false
		if margin > 0 && lower > -1 && !accepted(lower+1e-4*margin) {
			t.Errorf("%v: the end %v is not accepted", countsOf(data), lower)
		}
		for step := 1.0; step < 100 && margin > 0; step++ {
			gap = gap || !accepted(lower+margin*step/100)
			if beyond := lower - margin*step/100; beyond > -1 && accepted(beyond) {
				t.Errorf("%v: %v is accepted, but the interval ends at %v", countsOf(data), beyond, lower)
				break
			}
		}
		if gap {
			gaps++
		}
	}
	if gaps == 0 {
		t.Error("no table had a gap among its accepted values")
	}
}
