package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Test is a test of the hypothesis that a model and its assumptions hold.
type Test struct {
	// Method is Fisher, Likelihood or Inequalities.
	Method Method
	PValue float64
	// Inequalities are the four parts of a Fisher test, in x, y order.
	Inequalities []CellTest
	// Worst may name the treatment and outcomes at which the data depart most, such as "X=1 and Y from 3 to 8".
	Worst string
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
// tests of its four inequalities (Wang, Robins and Richardson 2017). Other plain counts get
// a likelihood-ratio test, unless they are too sparse or too large for it. Everything
// else gets [Inequalities], which follows the design. The error is an [*OmittedError] if
// the table has no test, and a [*DesignError] if its design allows none.
func (a *Analysis) Test(ctx context.Context) (Test, error) {
	if a.tested == nil {
		test, err := a.test(ctx)
		if err != nil {
			return Test{}, omitIfTooLarge(err)
		}
		a.tested = &test
	}
	return *a.tested, nil
}

func (a *Analysis) test(ctx context.Context) (Test, error) {
	if !a.table.HasCounts() {
		return Test{}, errProbabilities
	}
	if test, ok := a.binaryTest(); ok {
		return test, nil
	}
	fits, err := a.program.Feasible(ctx)
	if err != nil {
		return Test{}, err
	}
	// The table says nothing of covariates, and its knots were chosen so that it would fit.
	fits = fits && len(a.table.Covariates) == 0
	if fits && a.table.Scale == nil {
		return Test{Method: Inequalities, PValue: 1}, nil
	}
	// In a large table, the likelihood ratio would drown one violation in the noise of the rest.
	small := a.table.NumStrata()*a.table.Shape().Cells() <= studiedCells || a.scanShare() == 0
	if a.table.Multinomial() && small && a.checkEnumerable() == nil {
		l, err := a.bestFit(ctx, nil)
		if err != nil && !errors.Is(err, errNoFit) {
			return Test{}, err
		}
		if err == nil && !l.sparse() {
			chiSquare := distuv.ChiSquared{K: float64(max(1, l.best.constraints))}
			return Test{Method: Likelihood, PValue: chiSquare.Survival(l.best.deviance)}, nil
		}
	}
	return a.testInequalities(ctx, fits)
}

// testInequalities shares the error rate between a scan of the trial's simple
// inequalities and a search for any other, which is needless if the table fits.
func (a *Analysis) testInequalities(ctx context.Context, fits bool) (Test, error) {
	share, test := a.scanShare(), Test{Method: Inequalities, PValue: 1}
	if share > 0 {
		s, err := a.scanned()
		if err != nil {
			return Test{}, err
		}
		if test, err = s.test(ctx, a.program.Monotone()); err != nil {
			return Test{}, err
		}
		test.PValue = min(1, test.PValue/share)
	}
	if fits || share == 1 {
		return test, nil
	}
	searched, err := a.searchedPValue(ctx)
	// The scan can stand alone only if it has the model's main inequalities.
	if isOmitted(omitIfTooLarge(err)) && (!a.program.AssumesMore() && share > 0 || test.PValue < surelyRejected) {
		return test, nil
	}
	if p := searched / (1 - share); p < test.PValue {
		test.PValue, test.Worst = p, ""
	}
	return test, err
}

// surelyRejected is a p-value below any level in use.
const surelyRejected = 1e-4

// scanShare is the scan's share of the error rate: the more of the model's inequalities it has, the greater.
func (a *Analysis) scanShare() float64 {
	t := a.table
	switch {
	case !a.program.Problem().Model.IsInstrument() || t.TwoSample():
		return 0
	case a.program.AssumesMore():
		return 0.3
	case t.Shape() == table.Binary && t.NumStrata() == 1 && t.Scale == nil && len(t.Covariates) == 0 && !t.HasMissing():
		return 1
	case t.Shape().Arms == 2 && t.Shape().Treatments == 2 && t.Scale != nil:
		return 0.9
	}
	return 0.8
}

// mostHeldOutCells is the most cells in a stratum of plain counts for which the held-out test is the quicker.
const mostHeldOutCells = 600

// searchedPValue is that of a test that can find any violation.
func (a *Analysis) searchedPValue(ctx context.Context) (float64, error) {
	if possible, err := a.possibleData(ctx); !possible {
		return 0, err
	}
	// With many arms, the held-out test's programs take a great many pivots unless each arm is binary.
	shape := a.table.Shape()
	slow := shape.Cells() > mostHeldOutCells || shape.Arms > fewArms && shape.Treatments*shape.Outcomes > 4
	if a.table.Multinomial() && slow {
		return a.exactPValue(ctx)
	}
	p, err := a.heldOutPValue(ctx)
	if a.table.Multinomial() && errors.Is(err, lp.ErrTooLarge) {
		return a.exactPValue(ctx)
	}
	return p, err
}

// possibleData is false if the assumptions forbid a cell that someone is in, or contradict one another.
func (a *Analysis) possibleData(ctx context.Context) (bool, error) {
	if !a.program.AssumesMore() || a.tooTied() {
		return true, nil
	}
	trace, err := a.relaxed(func(s table.Sample, c table.Cell) float64 {
		const aLittle = 1e-4
		return aLittle * lp.Float(a.table.Weight(c)) / lp.Float(s.Total)
	})
	if err != nil {
		return false, err
	}
	return trace.Feasible(ctx)
}

func (a *Analysis) binaryTest() (Test, bool) {
	t := a.table
	if !t.Multinomial() || t.Shape() != table.Binary || t.NumStrata() > 1 || len(a.samples) != 2 || t.TwoSample() || t.HasMissing() ||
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

// exactPValue finds the least error rate at which no population keeps above simultaneous
// Clopper–Pearson limits on the cells. It searches on 1 − log p, and errs towards the larger p.
func (a *Analysis) exactPValue(ctx context.Context) (float64, error) {
	if a.tooTied() {
		return a.testInGroups(ctx)
	}
	const most, tolerance = 600, 0.002
	alpha := func(surprise float64) float64 { return min(1, math.Exp(1-surprise)) }
	f := a.family()
	floors := func(surprise float64) floor { return a.cellLimits(f, alpha(surprise)) }
	surprise, _, err := a.leastRelaxation(ctx, floors, 1, most, tolerance)
	return alpha(surprise / (1 + tolerance)), err
}
