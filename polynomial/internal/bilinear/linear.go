package bilinear

import (
	"context"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

const leastExactWork = 1e9

// An optimum is the exact solution of a linear program. If it is infeasible,
// the point is nil and the duals prove that.
type optimum struct {
	point []exact.Q
	value exact.Q
	duals map[int]exact.Q
}

// A labelledRow is a row with its number in the relaxation.
type labelledRow struct {
	Row
	label int
}

func (p *Program) linearRows() []labelledRow {
	rows := make([]labelledRow, len(p.Rows))
	for i, row := range p.Rows {
		rows[i] = labelledRow{row, i}
	}
	return rows
}

// solveExactly minimises a form subject to some rows over a box that is not
// empty, starting from near unless that is nil. It fails with [lp.ErrIterationLimit] after
// about as much work as the budget allows in all, or leastExactWork if that is more.
func (p *Program) solveExactly(ctx context.Context, goal Form, rows []labelledRow, b box, near []float64, allowed *budget) (optimum, error) {
	// Each variable is counted from its lower limit, and has no column if it is fixed.
	var columns []lp.Column
	var problem lp.Problem
	zero, one, minusOne := exact.Q{}.Rat(), exact.One.Rat(), exact.Int(-1).Rat()
	// start has the columns that are positive at near.
	var start lp.Basis
	addColumn := func(value func() float64) *lp.Column {
		if near != nil && value() > 1e-12 {
			start = append(start, lp.Key{int32(len(columns))})
		}
		columns = append(columns, lp.Column{Cost: zero})
		return &columns[len(columns)-1]
	}
	var moving []int
	column, point := make([]int, len(b)), make([]exact.Q, len(b))
	for j, interval := range b {
		column[j], point[j] = -1, interval.Lo
		if !interval.IsPoint() {
			column[j], moving = len(columns), append(moving, j)
			addColumn(func() float64 { return near[j] - interval.Lo.Float() })
		}
	}
	for _, t := range goal.Terms {
		if column[t.Variable] >= 0 {
			columns[column[t.Variable]].Cost = t.Coefficient.Rat()
		}
	}
	var labels []int
	for _, row := range rows {
		i, atLower, moves := len(labels), row.Value(point), false
		for _, t := range row.Terms {
			if column[t.Variable] >= 0 && !t.Coefficient.IsZero() {
				columns[column[t.Variable]].Append(i, t.Coefficient.Rat())
				moves = true
			}
		}
		if !moves {
			if atLower.Sign() < 0 || row.Equal && atLower.Sign() > 0 {
				return optimum{duals: map[int]exact.Q{row.label: exact.Int(-atLower.Sign())}}, nil
			}
			continue
		}
		labels, problem.RHS = append(labels, row.label), append(problem.RHS, atLower.Neg().Rat())
		if !row.Equal {
			addColumn(func() float64 { return rounded(row.Row).value(near) }).Append(i, minusOne)
		}
	}
	for k, j := range moving {
		if !p.Variables[j].Capped || b[j].Hi.Cmp(p.Variables[j].Hi) < 0 {
			columns[k].Append(len(problem.RHS), one)
			addColumn(func() float64 { return b[j].Hi.Float() - near[j] }).Append(len(problem.RHS), one)
			problem.RHS = append(problem.RHS, b[j].Hi.Sub(b[j].Lo).Rat())
		}
	}
	result := optimum{duals: map[int]exact.Q{}}
	if len(problem.RHS) > 0 {
		size := int64(len(problem.RHS))
		problem.MaxPivots = int(1 + min(max(allowed.limit, leastExactWork)/(1000+size*size/8), 10_000+2_000*size))
		allowed.work += size * (20_000 + 100*int64(len(columns)) + size*size)
		problem.Source = lp.NewColumns(columns)
		solution, err := lp.Solve(ctx, nil, problem, start)
		if err != nil {
			return optimum{}, err
		}
		for i, label := range labels {
			if solution.Duals.Num[i].Sign() != 0 {
				result.duals[label] = exact.FromRat(solution.Duals.At(i))
			}
		}
		if solution.Status == lp.Infeasible {
			return result, nil
		}
		for k, key := range solution.Point.Keys {
			if int(key[0]) < len(moving) {
				j := moving[key[0]]
				point[j] = point[j].Add(exact.FromRat(solution.Point.Weights.At(k)))
			}
		}
	}
	result.point, result.value = point, goal.Value(point)
	return result, nil
}
