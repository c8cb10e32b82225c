package polynomial

import (
	"context"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/polynomial/internal/newton"
)

// A Fit is the population of greatest likelihood under a diagram and its assumptions.
// With an unrecorded variable, selection or missing values it is the best of several local searches.
type Fit struct {
	// Problem has that population's exact probabilities in place of the data.
	Problem Problem
	// Deviance is twice the log-likelihood that the counts lose to the fit.
	Deviance float64
	// Freedom counts the equalities, and the inequalities, that hold the fit.
	Freedom int
	// Expected has the fitted count of each kind of record that the fit allows.
	Expected []float64
}

// BestFit finds the population that makes the data most likely.
func BestFit(ctx context.Context, p Problem) (*Fit, error) {
	l, err := newLikelihood(p, nil, true)
	if err != nil {
		return nil, err
	}
	x, err := l.maximise(ctx, l.Parts())
	if err != nil {
		return nil, err
	}
	values, err := l.exactly(ctx, l.At(x))
	if err != nil {
		return nil, err
	}
	fit, tables := &Fit{}, make([][]share, len(p.samples()))
	var allowed []outcome
	for _, o := range l.outcomes {
		a, selection := l.arms[o.arm], l.selection[o.arm].Value(values)
		chance := o.chance.Value(values)
		if chance.IsZero() && !o.weight.IsZero() {
			return nil, ErrNoFit
		}
		if chance.IsZero() {
			continue
		}
		fitted := chance.Quo(selection)
		observed, expected := o.weight.Float(), fitted.Float()*a.total.Float()
		if observed > 0 {
			fit.Deviance += 2 * observed * math.Log(observed/expected)
		}
		if observed > 0 || expected > 1e-3 {
			allowed, fit.Expected = append(allowed, o), append(fit.Expected, expected)
		}
		tables[a.sample] = append(tables[a.sample], share{o.levels, fitted})
	}
	fit.Deviance = max(0, fit.Deviance)
	fit.Freedom = max(0, len(allowed)-len(l.arms)-l.Dimension(l.At(x), l.chances(allowed), nil))
	fit.Problem, err = p.withShares(tables)
	return fit, err
}

// exactly returns the unknowns' values in a population near a point that meets every constraint exactly.
func (l *likelihood) exactly(ctx context.Context, at newton.Point) ([]exact.Q, error) {
	s := *l.system
	s.unknowns = slices.Clone(s.unknowns)
	lifted := newLifting(&s, nil)
	lifted.constrain(s.constraints...)
	near := make([]float64, len(lifted.Variables))
	copy(near, at.X[:l.numShares()])
	for id := range l.unknowns {
		if j, ok := lifted.columns[id]; ok {
			near[j] = at.Value(newton.Poly{{Coefficient: 1, Factors: []int{id}}})
		}
	}
	for _, p := range lifted.Products {
		near[p.Z] = near[p.A] * near[p.B]
	}
	point := make([]exact.Q, len(near))
	for _, part := range lifted.Parts() {
		local := make([]float64, len(part.Origins))
		for k, j := range part.Origins {
			local[k] = near[j]
		}
		var found []exact.Q
		for reach := 0x1p-30; found == nil; reach *= 0x1p6 {
			var err error
			if found, err = part.Round(ctx, local, reach); err != nil {
				return nil, err
			}
			if found == nil && reach > 1e-4 || len(local) == 0 {
				return nil, ErrNoFit
			}
		}
		for k, j := range part.Origins {
			point[j] = found[k]
		}
	}
	w := lifted.witness(l.system, point)
	if w == nil {
		return nil, ErrNoFit
	}
	return l.valuesOf(w)
}

// chances are those of some outcomes, among the selected.
func (l *likelihood) chances(outcomes []outcome) []newton.Ratio {
	chances := make([]newton.Ratio, len(outcomes))
	for i, o := range outcomes {
		chances[i] = newton.Ratio{Num: newton.Round(o.chance), Den: newton.Round(l.selection[o.arm])}
	}
	return chances
}
