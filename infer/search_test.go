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

// Two people beside billions leave a cliff in the deviance, on which rounding hides the crossing.
func TestSearchEndsWhenRoundingBlursTheDeviance(t *testing.T) {
	data := must(table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Numbered("S", 3)))
	for i, n := range []int64{
		1, 1, 0, 0, 204731957, 1, 0, 1813800840,
		1, 3693350333, 673918051, 658051108, 59409286, 605780203, 1923917852, 0,
		1425080341, 1018632733, 0, 526062762, 1, 1, 0, 3299968864,
	} {
		if err := data.Add(table.Cell{Stratum: i / 8, Z: i / 4 % 2, X: i / 2 % 2, Y: i % 2}, n); err != nil {
			t.Fatal(err)
		}
	}
	a := analyse(data)
	exact := must(a.Interval(t.Context(), parse(ace), Exact, 0.95))
	checkEnds(t, must(a.Interval(t.Context(), parse(ace), Likelihood, 0.95)), exact.Lower, exact.Upper, 0.01)
}
