package lp

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Objective has a weight for each of a [Composite]'s quantities, or nil for zero. With a
// Denominator it is the ratio of two totals, the second of which is never negative.
type Objective struct {
	Numerator, Denominator []*big.Rat
}

func (o Objective) isRatio() bool { return o.Denominator != nil }

// less returns the weights of the numerator less a multiple of the denominator.
func (o Objective) less(multiple *big.Rat) []*big.Rat {
	weights := slices.Clone(o.Numerator)
	for k, weight := range o.Denominator {
		if weight != nil {
			weights[k] = new(big.Rat).Sub(cmp.Or(weights[k], new(big.Rat)), new(big.Rat).Mul(multiple, weight))
		}
	}
	return weights
}

// Minimise solves a program exactly, by an interior-point method. It returns no solution, and no error,
// if rounding hid the optimum, if a step is too much work, or if no point with a positive denominator has
// the least ratio. If it is set, progress is told of each step.
func (c *Composite) Minimise(ctx context.Context, o Objective, progress func(steps int)) (*CompositeSolution, error) {
	t := c.newTask(o, true)
	if t == nil {
		return nil, nil
	}
	solution, metRows := t.solve(ctx, progress)
	if solution == nil && !metRows && ctx.Err() == nil {
		solution = c.refute(ctx, progress)
	}
	if solution == nil && t.program.pattern.IsRough() && ctx.Err() == nil {
		solution, _ = c.fork().newTask(o, false).solve(ctx, progress)
	}
	if solution == nil {
		return nil, ctx.Err()
	}
	solution.Duals = c.withRepeats(solution.Duals)
	return solution, nil
}

// refute looks for duals that prove the program infeasible. They are those of the
// least shortfall in the rows, when the columns need only come as near as they can.
func (c *Composite) refute(ctx context.Context, progress func(steps int)) *CompositeSolution {
	elastic, one := c.fork(), big.NewRat(1, 1)
	shortfall := len(elastic.amounts) // a quantity of its own
	elastic.amounts, elastic.mostWork = append(elastic.amounts, zeros(int(c.Payouts()))), math.Inf(1)
	elastic.implied = nil
	elastic.AddPayouts(append(slices.Repeat([]Vector{zeros(1)}, shortfall), NewVector([]*big.Rat{one}))...)
	for row, b := range c.rhs {
		if b != nil && b.Sign() != 0 {
			elastic.AddColumn(c.Payouts())
			elastic.AddTerm(row, big.NewRat(int64(b.Sign()), 1))
		}
	}
	solution, _ := elastic.newTask(Objective{Numerator: append(make([]*big.Rat, shortfall), one)}, true).solve(ctx, progress)
	if solution == nil || solution.Value.Sign() == 0 {
		return nil
	}
	return &CompositeSolution{Status: Infeasible, Duals: solution.Duals}
}

// A task is one search on a program.
type task struct {
	program    *Composite
	reserve    Reserve // or nil
	mayBeRough bool
	objective  Objective
	// The search's costs are numerators − ratio · denominators, by payout. The numerators are divided by 2^costShift.
	numerators, denominators, costs []float64
	ratio                           float64
	costShift                       int
}

// newTask returns nil if a step would be too much work.
func (c *Composite) newTask(o Objective, mayBeRough bool) *task {
	t := &task{program: c, mayBeRough: mayBeRough, objective: o}
	if c.open != nil {
		t.program = c.fork()
		t.reserve = c.open(t.program)
	}
	if t.program.near == nil && !t.program.prepare(mayBeRough) {
		return nil
	}
	t.price()
	if largest := floats.Norm(t.numerators, math.Inf(1)); largest > 0 {
		t.costShift = math.Ilogb(largest)
	}
	floats.Scale(math.Ldexp(1, -t.costShift), t.numerators)
	copy(t.costs, t.numerators)
	return t
}

// price sets the costs of the payouts that have none yet.
func (t *task) price() {
	first := len(t.costs)
	combined := func(weights []*big.Rat) []float64 {
		amounts := slices.Clone(t.program.amounts)
		for k := range amounts {
			amounts[k].Num = amounts[k].Num[first:]
		}
		return Combine(weights, amounts).floats()
	}
	numerators := combined(t.objective.Numerator)
	floats.Scale(math.Ldexp(1, -t.costShift), numerators)
	t.numerators, t.costs = append(t.numerators, numerators...), append(t.costs, numerators...)
	if t.objective.isRatio() {
		t.denominators = append(t.denominators, combined(t.objective.Denominator)...)
		floats.AddScaled(t.costs[first:], -t.ratio, t.denominators[first:])
	}
}

// solve returns the solution or, without one, whether the search came close to meeting the rows. The task may be nil.
func (t *task) solve(ctx context.Context, progress func(steps int)) (solution *CompositeSolution, metRows bool) {
	const mostSteps, mostGuesses, vanished, diverged, met = 200, 4, 1e-18, 100, 1e-11
	if t == nil {
		return nil, false
	}
	p := newPath(t)
	p.start()
	for steps, guesses := 0, 0; steps < mostSteps && guesses < mostGuesses && ctx.Err() == nil; steps++ {
		if progress != nil {
			progress(1)
		}
		p.followRatio()
		if steps > 0 {
			p.sift()
		}
		p.measure()
		if !(p.gap > vanished) || floats.Dot(p.rhs, p.y) > diverged*(1+p.gap) {
			break
		}
		p.factorise()
		p.predict()
		if p.mend() {
			continue
		}
		if f := p.face(); f != nil {
			if solution := f.solve(ctx); solution != nil && ctx.Err() == nil {
				return solution, true
			}
			guesses++
		}
		p.correct()
		p.advance()
	}
	return nil, floats.Norm(p.primalGap, math.Inf(1)) < met
}
