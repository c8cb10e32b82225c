package lp

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
)

// Solve solves a program exactly. A nil solver means [Simplex], and a nil
// start a cold one. A poor start costs time, and changes no status or value.
func Solve(ctx context.Context, solver Solver, p Problem, start Basis) (*Solution, error) {
	if len(p.RHS) > MaxRows {
		return nil, fmt.Errorf("%w: it has %d rows and the limit is %d", ErrTooLarge, len(p.RHS), MaxRows)
	}
	if solver == nil {
		solver = Simplex{}
	}
	basis, err := solver.Search(ctx, p, start)
	if errors.Is(err, ErrIterationLimit) && p.MaxPivots == 0 {
		basis, err = nil, nil // rounding made the search cycle, which exact pivots cannot
	}
	if err != nil {
		return nil, err
	}
	return finish(ctx, p, basis)
}

// finish is the simplex method in rational arithmetic. After a good search it
// makes no pivot, and only proves the basis right.
func finish(ctx context.Context, p Problem, start Basis) (*Solution, error) {
	rhs := NewVector(p.RHS)
	var ties tieBreaker
	for range p.pivotLimit() {
		basis := newExactBasis(ctx, p, start)
		x := basis.solve(ctx, rhs)
		roles := make([]role, len(p.RHS))
		costs := Vector{Num: make([]big.Int, len(roles)), Den: big.NewInt(1)}
		feasible := true
		for i := range roles {
			roles[i] = roleOf(basis.keys[i] == nil, x.Num[i].Sign())
			if penalty := roles[i].penalty(); penalty != 0 {
				costs.Num[i].SetInt64(int64(penalty))
				feasible = false
			}
		}
		if feasible {
			costs = NewVector(basis.costs)
		}
		solution := &Solution{Duals: basis.solveTransposed(ctx, costs), Basis: basis.keys}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entering := p.Source.Improving(solution.Duals, feasible)
		if entering == nil && !feasible {
			solution.Status = Infeasible
			return solution, nil
		}
		solution.Point = combine(basis.keys, x)
		if entering == nil {
			solution.Value = costs.Dot(x)
			return solution, nil
		}
		direction := basis.solve(ctx, dense(p.Source.Column(entering), len(roles)))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		leaving := ties.ratioTest(roles, x, direction)
		if leaving < 0 {
			for i := range direction.Num {
				direction.Num[i].Neg(&direction.Num[i])
			}
			direction.Num = append(direction.Num, *new(big.Int).Set(direction.Den))
			solution.Status, solution.Ray = Unbounded, combine(append(slices.Clone(basis.keys), entering), direction)
			return solution, nil
		}
		start = slices.Clone(basis.keys)
		start[leaving] = entering
		if p.Progress != nil {
			p.Progress(1)
		}
	}
	return nil, ErrIterationLimit
}

func dense(column Column, rows int) Vector {
	values := make([]*big.Rat, rows)
	for k, row := range column.Rows {
		values[row] = column.Values[k]
	}
	return NewVector(values)
}

// combine keeps the columns whose weight is not zero.
func combine(keys []Key, weights Vector) Combination {
	c := Combination{Weights: Vector{Den: weights.Den}}
	for i, key := range keys {
		if weights.Num[i].Sign() != 0 {
			c.Keys, c.Weights.Num = append(c.Keys, key), append(c.Weights.Num, weights.Num[i])
		}
	}
	return c
}

// A tieBreaker holds a random perturbation of the basic variables through a run
// of degenerate pivots. The perturbed objective falls at each, so no basis recurs.
type tieBreaker struct {
	nudge []*big.Rat
}

// ratioTest returns the position that leaves along d, or -1.
func (t *tieBreaker) ratioTest(roles []role, x, d Vector) int {
	var blocked []int
	leaving := -1
	var least, step big.Rat
	for i, role := range roles {
		switch sign := d.Num[i].Sign(); {
		case sign != 0 && role == pinned:
			t.nudge = nil
			return i
		case sign == 0 || sign != role.side():
		case x.Num[i].Sign() == 0:
			blocked = append(blocked, i)
		default:
			if step.SetFrac(&x.Num[i], &d.Num[i]); leaving < 0 || step.Cmp(&least) < 0 {
				leaving = i
				least.Set(&step)
			}
		}
	}
	if blocked == nil {
		t.nudge = nil
		return leaving
	}
	if t.nudge == nil {
		random := rand.New(rand.NewPCG(1, 2))
		for range roles {
			t.nudge = append(t.nudge, big.NewRat(1<<40+random.Int64N(1<<40), 1))
		}
	}
	for k, i := range blocked {
		if step.Quo(t.nudge[i], d.At(i)); k == 0 || step.Cmp(&least) < 0 {
			leaving = i
			least.Set(&step)
		}
	}
	for i, nudge := range t.nudge {
		if x.Num[i].Sign() == 0 {
			nudge.Sub(nudge, step.Mul(&least, d.At(i)))
		}
	}
	t.nudge[leaving].Set(&least)
	return leaving
}
