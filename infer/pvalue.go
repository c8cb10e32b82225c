package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Test is a test of the hypothesis that a model and its assumptions hold.
type Test struct {
	// Method is Fisher, Likelihood or Exact.
	Method Method
	PValue float64
	// Inequalities are the four parts of a Fisher test, in x, y order.
	Inequalities []CellTest
}

// A CellTest is Fisher's one-sided test of one inequality of a binary trial. For
// the instrument, that is P(X, Y | arm 1) + P(X, 1−Y | arm 0) ≤ 1. For monotonicity,
// it is that P(X, Y | arm) is no smaller in arm X than in the other.
type CellTest struct {
	X, Y int
	// PValue is not adjusted for the other three.
	PValue float64
}

// Test tests whether the program's model and assumptions could have given the data.
//
// A complete binary trial, with nothing assumed or only no defiers, gets Fisher's
// tests of its four inequalities (Wang, Robins and Richardson 2017). Other tables
// get a likelihood-ratio test, unless they are too sparse or too large for it. Then
// the p-value is the least error rate at which [Exact] rejects the model. The error
// is an [*OmittedError] if the table has no test.
func (a *Analysis) Test(ctx context.Context) (Test, error) {
	if err := a.checkSampled(); err != nil {
		return Test{}, err
	}
	if test, ok := a.binaryTest(); ok {
		return test, nil
	}
	fits, err := a.program.Feasible(ctx)
	if err != nil || fits {
		return Test{Method: Exact, PValue: 1}, omitIfTooLarge(err)
	}
	if a.checkEnumerable() == nil {
		l, err := a.bestFit(ctx, nil)
		if err != nil && !errors.Is(err, errNoFit) {
			return Test{}, err
		}
		if err == nil && !l.sparse() {
			chiSquare := distuv.ChiSquared{K: float64(max(1, l.best.constraints))}
			return Test{Method: Likelihood, PValue: chiSquare.Survival(l.best.deviance)}, nil
		}
	}
	p, err := a.exactPValue(ctx)
	return Test{Method: Exact, PValue: p}, omitIfTooLarge(err)
}

func (a *Analysis) binaryTest() (Test, bool) {
	t := a.table
	if t.Shape() != table.Binary || t.NumStrata() > 1 || len(a.samples) != 2 || t.TwoSample() || t.HasMissing() ||
		!a.program.Problem().Model.IsInstrument() || a.hasLimits() {
		return Test{}, false
	}
	const types, monotoneTypes = 16, 12
	monotone := a.program.NumTypes() != types
	if monotone {
		m, err := a.program.Matrix(nil, monotoneTypes)
		if err != nil || len(m.Types) != monotoneTypes || slices.ContainsFunc(m.Types, defies) {
			return Test{}, false
		}
	}
	n := func(z, x, y int) int64 { return t.Count(table.Cell{Z: z, X: x, Y: y}) }
	size := [2]int64{a.samples[0].Size, a.samples[1].Size}
	test := Test{Method: Fisher, PValue: 1}
	for x := range 2 {
		for y := range 2 {
			// At most two of the instrument's inequalities can be tight at once.
			p, tight := 0.0, 2.0
			if monotone {
				p, tight = fisherGreater(n(1-x, x, y), size[1-x], n(x, x, y), size[x]), 4
			} else {
				p = fisherGreater(n(1, x, y), size[1], size[0]-n(0, x, 1-y), size[0])
			}
			test.Inequalities = append(test.Inequalities, CellTest{x, y, p})
			test.PValue = min(test.PValue, tight*p)
		}
	}
	return test, true
}

func defies(t response.Type) bool {
	compliance, _, _ := t.Binary()
	return compliance == response.Defier
}

// exactPValue finds the least error rate at which the exact region is empty. It
// searches on 1 − log p, and errs towards the larger p.
func (a *Analysis) exactPValue(ctx context.Context) (float64, error) {
	if a.tooTied() {
		return a.testInGroups(ctx)
	}
	const most, tolerance = 600, 0.002
	alpha := func(surprise float64) float64 { return min(1, math.Exp(1-surprise)) }
	f := a.family()
	if f.sets == nil {
		floors := func(surprise float64) floor { return a.cellLimits(f, alpha(surprise)) }
		surprise, _, err := a.leastRelaxation(ctx, floors, 1, most, tolerance)
		return alpha(surprise / (1 + tolerance)), err
	}
	rejected, accepted := 1.0, float64(most)
	for surprise := rejected; accepted > rejected*(1+tolerance); surprise = math.Sqrt(rejected * accepted) {
		region, err := a.region(f, alpha(surprise))
		if err != nil {
			return 0, err
		}
		fits, err := region.Feasible(ctx)
		if err != nil {
			return 0, err
		}
		if fits {
			accepted = surprise
		} else {
			rejected = surprise
		}
	}
	return alpha(rejected), nil
}
