package bounds

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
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

// formulate writes a question as a program.
func (p *Program) formulate(ctx context.Context, question response.Ratio) (form, error) {
	f, err := p.stratifiedForm(ctx, question)
	if f == nil && err == nil {
		f, err = p.formulateParts(ctx, question)
	}
	if _, refuted := f.(reversal); err != nil || refuted || !p.parts[0].priced {
		return f, err
	}
	return &tiedForm{f, p.space.Limits()[0].Equality, zero}, nil
}

// formulateParts writes each part in whichever form suits it.
func (p *Program) formulateParts(ctx context.Context, question response.Ratio) (form, error) {
	var forms separateForms
	held := 0
	for _, part := range p.parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if f := p.reversal(part); f != nil {
			return f, nil
		}
		f, err := p.trialForm(part, question, &held)
		if f == nil && err == nil {
			f, err = p.typeForm(ctx, part, question, &held)
		}
		if err != nil {
			return nil, err
		}
		forms = append(forms, f)
	}
	if len(forms) == 1 {
		return forms[0], nil
	}
	return forms, nil
}

// hold adds a stratum's search over types to those in memory, and refuses if all
// the strata would take more than about a gigabyte. They are much alike,
// so those to come are judged by this one.
func (p *Program) hold(held *int, steps, stratum int) error {
	const most, overhead = 4 * response.MaxEdges, 300
	i, _ := slices.BinarySearch(p.strata, stratum)
	if float64(*held)+float64(steps+overhead)*float64(len(p.strata)-i) > most {
		return fmt.Errorf("%w: %d strata of a %v table are past the limit of %d steps in all their searches over types: merge strata, or %s",
			response.ErrTooLarge, len(p.strata), p.problem.Table.Shape(), most, table.MergeAdvice)
	}
	*held += steps + overhead
	return nil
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
