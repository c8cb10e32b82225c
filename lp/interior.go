package lp

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Objective gives the costs that a [Composite]'s variables name. With a
// Denominator it is the ratio of two totals, the second of which is never negative.
type Objective struct {
	Numerator, Denominator Vector
}

func (o Objective) isRatio() bool { return o.Denominator.Num != nil }

// Minimise solves a program exactly, by an interior-point method. Rows past those
// in rhs have a right-hand side of zero. It returns no solution, and no error, if
// rounding hid the optimum, or if no point with a positive denominator has the least ratio.
// If it is set, progress is told of each step.
func (c *Composite) Minimise(ctx context.Context, rhs []*big.Rat, o Objective, progress func(steps int)) (*CompositeSolution, error) {
	rhs = append(slices.Clip(rhs), make([]*big.Rat, c.rows-len(rhs))...)
	solution, metRows, err := c.newTask(rhs, o).solve(ctx, c.first, progress)
	if solution == nil && !metRows && err == nil {
		solution, err = c.refute(ctx, rhs, progress)
	}
	if solution == nil && err == nil && c.steady() != nil {
		solution, _, err = c.newTask(rhs, o).solve(ctx, *c.steady(), progress)
	}
	return solution, err
}

// refute looks for duals that prove the program infeasible. They are those of the
// least shortfall in the rows, when the columns need only come as near as they can.
func (c *Composite) refute(ctx context.Context, rhs []*big.Rat, progress func(steps int)) (*CompositeSolution, error) {
	const free, short = 0, 1
	every := make([]int32, len(c.columns))
	for j := range every {
		every[j] = int32(j)
	}
	elastic := &Composite{matrix: *c.subset(every), coefficients: slices.Clip(c.coefficients), optional: slices.Clip(c.optional)}
	clear(elastic.costs)
	for _, choice := range elastic.choices {
		clear(elastic.kinds[choice.Start:choice.End])
	}
	for row, b := range rhs {
		if b != nil && b.Sign() != 0 {
			elastic.AddColumn(short, false)
			elastic.AddTerm(row, big.NewRat(int64(b.Sign()), 1))
		}
	}
	if !elastic.Ready(rhs, math.Inf(1)) {
		return nil, nil
	}
	costs := NewVector([]*big.Rat{free: nil, short: big.NewRat(1, 1)})
	solution, _, err := elastic.newTask(rhs, Objective{Numerator: costs}).solve(ctx, elastic.first, progress)
	if solution == nil || solution.Value.Sign() == 0 {
		return nil, err
	}
	return &CompositeSolution{Status: Infeasible, Duals: solution.Duals}, nil
}

// A task is a program with its right-hand side and objective, exact and rounded.
type task struct {
	whole     *Composite
	objective Objective
	exactRHS  Vector
	rhs       []float64
	// The search's costs are numerators − ratio · denominators. The numerators are divided by 2^costShift.
	numerators, denominators, costs []float64
	ratio                           float64
	costShift                       int
}

func (c *Composite) newTask(rhs []*big.Rat, o Objective) *task {
	t := &task{whole: c, objective: o, exactRHS: NewVector(rhs), rhs: c.scaled(rhs), numerators: o.Numerator.floats(), denominators: o.Denominator.floats()}
	if largest := floats.Norm(t.numerators, math.Inf(1)); largest > 0 {
		t.costShift = math.Ilogb(largest)
	}
	floats.Scale(math.Ldexp(1, -t.costShift), t.numerators)
	t.costs = slices.Clone(t.numerators)
	return t
}

// solve returns the solution or, without one, whether the search came close to meeting the rows.
func (t *task) solve(ctx context.Context, set workingSet, progress func(steps int)) (solution *CompositeSolution, metRows bool, err error) {
	const mostSteps, mostGuesses, vanished, diverged, met = 200, 4, 1e-18, 100, 1e-11
	p := newPath(t, set, nil)
	p.start()
	for steps, guesses := 0, 0; steps < mostSteps && guesses < mostGuesses && ctx.Err() == nil; steps++ {
		if progress != nil {
			progress(1)
		}
		p.followRatio()
		if steps > 0 {
			p = p.sift()
		}
		p.measure()
		if !(p.gap > vanished) || floats.Dot(p.rhs, p.y) > diverged*(1+p.gap) {
			break
		}
		p.factorise()
		p.predict()
		if mended := p.mend(); mended != p {
			p = mended
			continue
		}
		if f := p.face(); f != nil {
			if solution := f.solve(ctx); solution != nil && ctx.Err() == nil {
				return solution, true, nil
			}
			guesses++
		}
		p.correct()
		p.advance()
	}
	return nil, floats.Norm(p.primalGap, math.Inf(1)) < met, ctx.Err()
}
