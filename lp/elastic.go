package lp

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// missPenalty is the cost of missing a row by 1, where no column costs over 1.
// Should it be too low for some program, the exact simplex makes up for it.
const missPenalty = 1e4

// An elastic is a program written out in floating point for another library's
// solver, with two more columns for each row that pay a penalty to miss it.
// Its rows are then independent and always feasible, so the solver always ends
// on a basis; and if the program is infeasible, that basis misses by the least,
// which is what proves it so.
type elastic struct {
	rhs []float64
	// Column j has the entries from starts[j] up to starts[j+1]. After those
	// with keys come +1 and −1 in each row.
	keys         []Key
	starts, rows []int32
	values       []float64
	costs        []float64
}

// A capacity is the largest program that a solver takes.
type capacity struct {
	rows, columns int
}

func newElastic(ctx context.Context, solver Solver, p Problem, most capacity) (*elastic, error) {
	source, ok := p.Source.(Enumerable)
	if !ok {
		return nil, fmt.Errorf("the %s solver needs a source that lists its columns: use the native solver", solver.Name())
	}
	if rows := len(p.RHS); rows > most.rows {
		return nil, fmt.Errorf("%w for the %s solver: it has %d rows and the limit is %d; use the native solver",
			ErrTooLarge, solver.Name(), rows, most.rows)
	}
	if source.Len() > float64(most.columns) {
		return nil, fmt.Errorf("%w for the %s solver, which writes out every column: with %d rows it takes at most %d; use the native solver",
			ErrTooLarge, solver.Name(), len(p.RHS), most.columns)
	}
	e := &elastic{starts: []int32{0}}
	var column FloatColumn
	largest := 0.0
	for key := range source.Keys() {
		if len(e.keys)%1024 == 0 && ctx.Err() != nil {
			break
		}
		source.Approximate(key, &column)
		e.keys, largest = append(e.keys, slices.Clone(key)), max(largest, math.Abs(tame(column.Cost)))
		e.add(column)
	}
	for j := 0; largest > 0 && j < len(e.costs); j++ {
		e.costs[j] /= largest
	}
	for i, b := range p.RHS {
		e.rhs = append(e.rhs, tame(Float(b)))
		e.add(FloatColumn{[]int{i}, []float64{1}, missPenalty})
		e.add(FloatColumn{[]int{i}, []float64{-1}, missPenalty})
	}
	return e, ctx.Err()
}

func (e *elastic) add(c FloatColumn) {
	for k, row := range c.Rows {
		e.rows, e.values = append(e.rows, int32(row)), append(e.values, tame(c.Values[k]))
	}
	e.costs, e.starts = append(e.costs, tame(c.Cost)), append(e.starts, int32(len(e.rows)))
}

// tame keeps from a solver the numbers that it might take for infinite, or abort on.
func tame(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return max(-1e12, min(x, 1e12))
}

// missColumn returns the column that is +1 in a row. The next is −1.
func (e *elastic) missColumn(row int) int { return len(e.keys) + 2*row }

// basis turns basic columns into a [Basis], with an artificial for each miss.
func (e *elastic) basis(columns []int) Basis {
	missed := make([]bool, len(e.rhs))
	var keys Basis
	for _, j := range columns {
		if j < len(e.keys) {
			keys = append(keys, e.keys[j])
		} else {
			missed[(j-len(e.keys))/2] = true
		}
	}
	basis := make(Basis, len(missed))
	for i := range basis {
		if !missed[i] && len(keys) > 0 {
			basis[i], keys = keys[0], keys[1:]
		}
	}
	return basis
}
