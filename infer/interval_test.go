package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// The values come from separate prototypes of the two methods.
func TestKnownIntervals(t *testing.T) {
	for _, c := range []struct {
		counts                  []int64
		method                  Method
		lower, upper, tolerance float64
	}{
		{vitaminA, Exact, -0.206599723, 0.008307329, 1e-8},
		{lipid, Exact, 0.210862545, 0.867445781, 1e-8},
		{[]int64{16, 23, 157, 1, 1, 1, 94, 0}, Exact, -0.959251384, 0.035859564, 1e-8},
		{vitaminA, Likelihood, -0.20197, 0.00704, 1e-5},
		{lipid, Likelihood, 0.3039, 0.84869, 1e-5},
		{[]int64{25, 25, 25, 25, 25, 25, 25, 25}, Likelihood, -0.59788, 0.59788, 1e-5},
		{[]int64{98, 2, 0, 0, 0, 0, 100, 0}, Likelihood, -0.06048, 0.01571, 1e-5},
		{[]int64{67, 0, 17, 16, 0, 47, 26, 27}, Likelihood, -0.02776, 0.22536, 1e-5},
	} {
		got := must(analyse(binaryTable(c.counts...)).Interval(t.Context(), parse(ace), c.method, 0.95))
		checkEnds(t, got, c.lower, c.upper, c.tolerance)
	}
}

// With perfect compliance and no events, the deviance at a risk p is −2n log(1 − p),
// and the empty cell adds a degree of freedom, so the limit is 1 − α^(1/n).
func TestLikelihoodWithNoEvents(t *testing.T) {
	for _, n := range []int64{3, 100, 1e6, 1e9, 1e12} {
		got := must(analyse(binaryTable(n, 0, 0, 0, 0, 0, n, 0)).Interval(t.Context(), parse(ace), Likelihood, 0.95))
		want := -math.Expm1(math.Log(0.05) / float64(n))
		if got.Method != Likelihood {
			t.Errorf("n = %d: the method is %s", n, got.Method)
		}
		checkEnds(t, got, -want, want, want*2e-3)
	}
}

func TestRatiosWithoutBounds(t *testing.T) {
	for _, method := range []Method{Likelihood, Exact} {
		// No control has an event, so the ratio is undefined, but plainly above 1.
		got := must(analyse(binaryTable(100, 0, 0, 0, 0, 0, 60, 40)).Interval(t.Context(), parse(rr), method, 0.95))
		if got.Lower < 2 || got.Lower > 40 || !math.IsInf(got.Upper, 1) {
			t.Errorf("40 events against none: got %+v", got)
		}
		got = must(analyse(binaryTable(100, 0, 0, 0, 0, 0, 100, 0)).Interval(t.Context(), parse(rr), method, 0.95))
		checkEnds(t, got, 0, math.Inf(1), 0)
		got = must(analyse(binaryTable(60, 40, 0, 0, 60, 40, 0, 0)).Interval(t.Context(), parse(cace), method, 0.95))
		checkEnds(t, got, -1, 1, 0)
		// This denominator is positive in the data, but not near them.
		wald := "(" + ace + ") / (E[X(Z=1)] - E[X(Z=0)])"
		got = must(analyse(binaryTable(5, 5, 5, 5, 5, 4, 5, 6)).Interval(t.Context(), parse(wald), method, 0.95))
		checkEnds(t, got, math.Inf(-1), math.Inf(1), 0)
	}
}

func TestRejection(t *testing.T) {
	a := analyse(binaryTable(0, 1, 0, 188, 1, 1, 27, 96))
	if got := must(a.Interval(t.Context(), parse(ace), Exact, 0.95)); !got.Rejected() {
		t.Errorf("exact gave %+v", got)
	}
	if got := must(a.Interval(t.Context(), parse(ace), Likelihood, 0.95)); got.Rejected() {
		t.Errorf("likelihood gave %+v", got)
	}
	// An assumption that forbids a cell with someone in it leaves no likelihood.
	a = analyse(binaryTable(50, 50, 1, 0, 20, 20, 30, 30), "X(Z=0) = 0")
	if got := must(a.Interval(t.Context(), parse(ace), Likelihood, 0.95)); got.Method != Exact || !got.Rejected() {
		t.Errorf("a forbidden cell gave %+v", got)
	}
	if got := must(a.Fitted(t.Context(), parse(ace))); got.Status != bounds.Sharp {
		t.Errorf("a forbidden cell has a fit that is %s", got.Status)
	}
}

func TestOmissions(t *testing.T) {
	quarter := big.NewRat(1, 4)
	rng := rand.New(rand.NewPCG(1, 3))
	for reason, data := range map[Reason]*table.Table{
		Probabilities: must(table.FromProbabilities(table.Binary, quarter, quarter, quarter, quarter, quarter, quarter, quarter, quarter)),
		TooLarge:      layout{shape: table.Shape{Arms: 20, Treatments: 2, Outcomes: 2}}.random(rng, 50),
	} {
		_, err := analyse(data).Interval(t.Context(), parse(ace), Likelihood, 0.95)
		if omission := new(OmittedError); !errors.As(err, &omission) || omission.Reason != reason {
			t.Errorf("got %v, want the reason %s", err, reason)
		}
	}
	a := analyse(binaryTable(lipid...))
	for _, level := range []float64{0, 1, 95, math.NaN()} {
		if _, err := a.Interval(t.Context(), parse(ace), Default, level); err == nil {
			t.Errorf("the level %v was accepted", level)
		}
	}
	if _, err := a.Interval(t.Context(), parse(ace), Fieller, 0.95); err == nil {
		t.Error("Fieller's method was accepted for bounds")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := a.Interval(cancelled, parse(ace), Likelihood, 0.95); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, got %v", err)
	}
}

const propertyRounds = 4

func TestIntervalsHoldTheirBoundsAndNest(t *testing.T) {
	questions := []string{ace, rr, cace, "E[Y(X=1)]", "E[Y(X=1) - Y(X=0) | X = 1]", "P(Y(X=1) > Y(X=0))", "P(Y(X=0) = 0 | X = 1, Y = 1)"}
	assumptions := [][]string{nil, nil, {monotone}, {"Y(X=0) <= Y(X=1)"}, {"P(X(Z=0) > X(Z=1)) <= 0.05"}, {"P(X(Z=0) > X(Z=1)) <= 0"}}
	for i, l := range []layout{
		{shape: table.Binary}, {shape: table.Binary, missing: true}, {shape: table.Binary, twoSample: true}, {shape: table.Binary, strata: 3},
		{shape: table.Shape{Arms: 3, Treatments: 2, Outcomes: 2}}, {shape: table.Shape{Arms: 2, Treatments: 3, Outcomes: 3}},
	} {
		rng := rand.New(rand.NewPCG(4, uint64(i)))
		for _, most := range []float64{4, 40, 1e3, 1e6, 1e11, 1e14} {
			for range propertyRounds {
				data, assumed, question := l.random(rng, most), assumptions[rng.IntN(len(assumptions))], questions[rng.IntN(len(questions))]
				if fault := propertyFault(t.Context(), analyse(data, assumed...), question); fault != "" {
					t.Errorf("%+v %v, %s given %q: %s", l, countsOf(data), question, assumed, fault)
				}
			}
		}
	}
}

func propertyFault(ctx context.Context, a *Analysis, question string) string {
	sharp, fitted := must(a.program.Bound(ctx, parse(question))), must(a.Fitted(ctx, parse(question)))
	if lower, upper := fitted.Floats(); fitted.Status == bounds.Incompatible || lower > upper {
		return fmt.Sprintf("the fit is %s, from %v to %v", fitted.Status, lower, upper)
	}
	for method, inner := range map[Method]bounds.Range{Exact: sharp, Likelihood: fitted} {
		lower, upper := inner.Floats()
		for _, level := range []float64{0.5, 0.9, 0.95, 0.999} {
			got := must(a.Interval(ctx, parse(question), method, level))
			if got.Method != method {
				if a.table.Participants() > 1e10 {
					break // rounding can defeat a fit to so many people
				}
				return fmt.Sprintf("%s gave way to %s at %v", method, got.Method, level)
			}
			if got.Lower > got.Upper || (method == Likelihood && got.Rejected()) {
				return fmt.Sprintf("got %+v", got)
			}
			// Two levels can end at one jump in the degrees of freedom, found to a tolerance.
			slack := 0.0
			if width := upper - lower; level > 0.5 && !math.IsInf(width, 0) {
				slack = 1e-4 * width
			}
			if !math.IsNaN(lower) && !(got.Lower <= lower+slack && got.Upper >= upper-slack) {
				return fmt.Sprintf("%+v does not hold %v to %v", got, lower, upper)
			}
			lower, upper = got.Lower, got.Upper
		}
	}
	return ""
}
