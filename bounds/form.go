package bounds

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// An objective weights a question's numerator and denominator. Within a
// [tiedForm] it also prices the limit's excess; elsewhere that weight is nil.
type objective [firstLimit + 1]*big.Rat

// ofAll is of, with the limit's excess if that has a price.
func (o objective) ofAll(value func(quantity int) *big.Rat) *big.Rat {
	sum := o.of(value(numerator), value(denominator))
	if o[firstLimit] == nil {
		return sum
	}
	return plus(sum, times(o[firstLimit], value(firstLimit)))
}

func (o objective) of(numerator, denominator *big.Rat) *big.Rat {
	if o[1].Sign() == 0 || denominator.Sign() == 0 {
		if o[0] == one || numerator.Sign() == 0 {
			return numerator
		}
		return new(big.Rat).Mul(o[0], numerator)
	}
	sum := new(big.Rat).Mul(o[0], numerator)
	return sum.Add(sum, new(big.Rat).Mul(o[1], denominator))
}

// scaled returns the objective over a scale that brings the networks' costs near 1.
func (o objective) scaled(networks ...*response.Network) (weights [len(objective{})]float64, scale float64) {
	for k, weight := range o {
		if weight == nil {
			continue
		}
		weights[k] = lp.Float(weight)
		for _, network := range networks {
			scale = max(scale, math.Abs(weights[k])*network.Magnitude(k))
		}
	}
	if scale == 0 {
		return weights, 1
	}
	for k := range weights {
		weights[k] /= scale
	}
	return weights, scale
}

// A form is a question written as a linear program. Its two sides keep separate
// working memory and warm starts, and may be solved at the same time.
type form interface {
	// If near is set, the objective is close to this side's last.
	minimise(ctx context.Context, side int, o objective, near bool) (solution, error)
	// concurrent reports whether solving both sides at once pays.
	concurrent() bool
	// exclusive reports whether the sides must take turns.
	exclusive() bool
}

// A ratioForm can look for an end of a ratio in one go. The end has no proof if it
// was not found, and the proof has no value if no population fits.
type ratioForm interface {
	ratioEnd(ctx context.Context, side int) (end, error)
}

// maxRowsTwice is the largest program whose inverse is held for both sides at once.
const maxRowsTwice = 2500

// A solution is a form's exact optimum. Its numbers must not be modified.
type solution interface {
	// value is nil if no population fits; then only dual may be called.
	value() *big.Rat
	// mean returns the numerator or the denominator at the optimum.
	mean(quantity int) *big.Rat
	witness() *Population
	dual() *Dual
}

func (p *Program) solve(ctx context.Context, rhs []*big.Rat, source lp.Source, start lp.Basis) (*lp.Solution, error) {
	return lp.Solve(ctx, p.problem.Solver, lp.Problem{RHS: rhs, Source: source, Progress: p.problem.Progress}, start)
}

// separateForms is the sum of programs that share nothing.
type separateForms []form

func (forms separateForms) concurrent() bool {
	return !forms.exclusive() && (len(forms) > 4 || slices.ContainsFunc(forms, form.concurrent))
}

func (forms separateForms) exclusive() bool { return slices.ContainsFunc(forms, form.exclusive) }

func (forms separateForms) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	var all separateSolutions
	for _, f := range forms {
		s, err := f.minimise(ctx, side, o, near)
		if err != nil || s.value() == nil {
			return s, err
		}
		all = append(all, s)
	}
	return all, nil
}

type separateSolutions []solution

func (all separateSolutions) sum(of func(solution) *big.Rat) *big.Rat {
	terms := make([]*big.Rat, len(all))
	for i, s := range all {
		terms[i] = of(s)
	}
	return total(terms)
}

func (all separateSolutions) value() *big.Rat { return all.sum(solution.value) }

func (all separateSolutions) mean(quantity int) *big.Rat {
	return all.sum(func(s solution) *big.Rat { return s.mean(quantity) })
}

func (all separateSolutions) witness() *Population {
	whole := new(Population)
	for _, s := range all {
		part := s.witness()
		whole.Groups, whole.Unrecorded = append(whole.Groups, part.Groups...), append(whole.Unrecorded, part.Unrecorded...)
	}
	return whole
}

func (all separateSolutions) dual() *Dual {
	whole := new(Dual)
	for _, s := range all {
		part := s.dual()
		whole.Cells, whole.Missing = append(whole.Cells, part.Cells...), append(whole.Missing, part.Missing...)
	}
	return whole
}
