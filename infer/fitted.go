package infer

import (
	"context"
	"errors"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// nominalSize stands in for the sample size of a table of probabilities.
const nominalSize = 1000

// Fitted returns a question's bounds at the model's best fit to the data. They are
// the sharp bounds if the data fit already, and are never crossed. The status is
// Incompatible only if the assumptions contradict one another. There is no certificate.
//
// The best fit has the greatest likelihood. If the table is past the size limit of
// [Likelihood], or every fit has a likelihood of zero, it is instead the fit whose
// worst shortfall in any cell is the fewest standard errors. Strata are fitted one
// by one, unless a limit ties them, so those that fit keep their data.
func (a *Analysis) Fitted(ctx context.Context, question query.Expr) (bounds.Range, error) {
	if a.fitted == nil {
		// Bounding the data also tells whether they fit, which spares a solve. Any error comes again below.
		_, _ = a.Bound(ctx, question)
	}
	program, err := a.fittedProgram(ctx)
	if err != nil {
		return bounds.Range{}, omitIfTooLarge(err)
	}
	r, err := a.boundIn(ctx, program, question)
	if changesSign(err) {
		return bounds.Range{Status: bounds.Sharp}, nil
	}
	// A certificate would be about the fit, and not about the data.
	return bounds.Range{Status: r.Status, Lower: r.Lower, Upper: r.Upper}, omitIfTooLarge(err)
}

// FittedTable returns the best fit that [Analysis.Fitted] uses: the data if they fit,
// and otherwise a table of probabilities with the same samples. Any share that the fit
// does not place is in the cell that lacks both X and Y. It must not be modified.
func (a *Analysis) FittedTable(ctx context.Context) (*table.Table, error) {
	program, err := a.fittedProgram(ctx)
	if err != nil {
		return nil, omitIfTooLarge(err)
	}
	return program.Problem().Table, nil
}

func (a *Analysis) fittedProgram(ctx context.Context) (*bounds.Program, error) {
	if a.fitted != nil {
		return a.fitted, nil
	}
	fits, err := a.program.Feasible(ctx)
	switch {
	case err != nil:
	case fits:
		a.fitted = a.program
	case a.table.NumStrata() > 1 && !a.hasLimits():
		a.fitted, err = a.fitStrata(ctx)
	default:
		if a.fitted, err = a.mostLikely(ctx); errors.Is(err, errNoFit) {
			a.fitted, err = a.nearest(ctx)
		}
	}
	return a.fitted, err
}

func (a *Analysis) fitStrata(ctx context.Context) (*bounds.Program, error) {
	whole, err := blank(a.table)
	if err != nil {
		return nil, err
	}
	for _, samples := range runs(a.samples, func(s table.Sample) int { return s.Stratum }) {
		stratum := samples[0].Stratum
		program, err := a.withTable(a.table.Stratum(stratum))
		if err != nil {
			return nil, err
		}
		if program, err = New(program).fittedProgram(ctx); err != nil {
			return nil, err
		}
		fit := program.Problem().Table
		for c := range fit.Cells() {
			weight := fit.Weight(c)
			c.Stratum = stratum
			if err := whole.AddProbability(c, weight); err != nil {
				return nil, err
			}
		}
	}
	return a.withTable(whole)
}

// mostLikely returns the program over the populations of greatest likelihood.
func (a *Analysis) mostLikely(ctx context.Context) (*bounds.Program, error) {
	if a.checkEnumerable() != nil {
		return nil, errNoFit
	}
	l, err := a.bestFit(ctx, nil)
	if err != nil {
		return nil, err
	}
	// Cells made from whole parts of types fit the model exactly. They can miss a
	// limit by a rounding error, and then a little of each is set free.
	const whole = 1 << 50
	parts := l.cellParts(whole)
	for _, free := range []float64{0, 1e-12, 1e-9, 1e-6} {
		t, err := blank(a.table)
		if err != nil {
			return nil, err
		}
		for _, s := range a.samples {
			if err := addShares(t, s, whole, func(c table.Cell) int64 { return parts[c] - int64(free*float64(parts[c])) }); err != nil {
				return nil, err
			}
		}
		program, err := a.withTable(t)
		if err != nil {
			return nil, err
		}
		if fits, err := program.Feasible(ctx); fits || err != nil {
			return program, err
		}
	}
	return nil, errNoFit
}

// nearest returns the program over the populations whose cells fall short of the
// data by the fewest standard errors.
func (a *Analysis) nearest(ctx context.Context) (*bounds.Program, error) {
	if a.tooTied() {
		return nil, errTooTied("the fitted bounds are")
	}
	counts, largest := map[table.Cell]float64{}, 0.0
	people := a.peoplePerWeight()
	for c := range a.table.Cells() {
		counts[c] = people * lp.Float(a.table.Weight(c))
		largest = max(largest, counts[c])
	}
	floors := func(errors float64) floor {
		return func(s table.Sample, c table.Cell) float64 {
			return max(0, counts[c]-errors*math.Sqrt(counts[c])) / (people * lp.Float(s.Total))
		}
	}
	_, program, err := a.leastRelaxation(ctx, floors, 1e-4, 2*math.Sqrt(largest), 0.01)
	if program == nil && err == nil {
		return a.program, nil
	}
	return program, err
}

// peoplePerWeight turns the table's weights into the counts of a fit.
func (a *Analysis) peoplePerWeight() float64 {
	total := 0.0
	for _, s := range a.samples {
		total += lp.Float(s.Total)
	}
	if !a.table.Multinomial() {
		return nominalSize * float64(len(a.samples)) / total
	}
	return min(1, maxFitted/total)
}
