package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/table"
)

func TestBinaryTests(t *testing.T) {
	data := binaryTable(0, 1, 0, 188, 1, 1, 27, 96)
	for _, c := range []struct {
		assume []string
		want   float64
	}{{nil, 9.073547316926931e-11}, {[]string{monotone}, 2.26401809547155e-11}} {
		got := must(analyse(data, c.assume...).Test(t.Context()))
		if got.Method != Fisher || len(got.Inequalities) != 4 || !near(got.PValue/c.want, 1, 1e-9) {
			t.Errorf("given %q: got %+v, want %g", c.assume, got, c.want)
		}
	}
	// Both leave 12 types, as no defiers does, but have other inequalities.
	for _, assumption := range []string{"Y(X=0) <= Y(X=1)", "X(Z=0) >= X(Z=1)"} {
		if got := must(analyse(data, assumption).Test(t.Context())); got.Method == Fisher {
			t.Errorf("%s got %+v", assumption, got)
		}
	}
}

// With one inequality violated, the likelihood-ratio test is the G-test of a 2×2 table.
func TestLikelihoodRatioIsTheGTest(t *testing.T) {
	data := must(table.FromCounts(table.Shape{Arms: 3, Treatments: 2, Outcomes: 2}, 600, 50, 175, 175, 50, 450, 250, 250, 250, 250, 250, 250))
	g := 0.0
	for observed, expected := range map[float64]float64{600: 575, 400: 425, 550: 575, 450: 425} {
		g += 2 * observed * math.Log(observed/expected)
	}
	got := must(analyse(data).Test(t.Context()))
	if want := (distuv.ChiSquared{K: 1}).Survival(g); got.Method != Likelihood || !near(got.PValue, want, 1e-7) {
		t.Errorf("got %+v, want %v", got, want)
	}
}

func TestExactPValueIsWhereTheRegionEmpties(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 1))
	for _, l := range []layout{
		{shape: table.Shape{Arms: 3, Treatments: 2, Outcomes: 4}},
		{shape: table.Shape{Arms: 2, Treatments: 2, Outcomes: 4}, missing: true, strata: 2}, {shape: table.Binary, twoSample: true},
	} {
		for checked := 0; checked < 4; {
			a := analyse(l.random(rng, 60), monotone)
			p := must(a.exactPValue(t.Context()))
			if p > 0.5 || p < 1e-12 {
				continue
			}
			checked++
			for alpha, want := range map[float64]bool{p * 1.001: false, p * 0.9: true} {
				if got := must(must(a.region(a.family(), alpha)).Feasible(t.Context())); got != want {
					t.Errorf("%+v %v: p = %g, but at %g it is %v that the region holds a population", l, countsOf(a.table), p, alpha, got)
				}
			}
		}
	}
}
