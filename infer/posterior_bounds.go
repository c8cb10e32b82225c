package infer

import (
	"context"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// drawScale is the denominator to which a drawn population is rounded.
const drawScale = 1 << 50

// recorded returns a drawn population's weight in each cell and then each gap.
// Rounding the types, and summing them exactly, keeps it inside the model
// however near the edge the draw lies.
func (d *density) recorded(state []float64) []int64 {
	weights := make([]int64, 0, len(d.cells)+len(d.gaps))
	lost := make(map[int]int64)
	for _, c := range d.cells {
		var total int64
		for _, j := range c.kinds {
			total += int64(math.Ceil(state[j] * drawScale))
		}
		for _, j := range c.lost {
			lost[j] = min(int64(state[j]*drawScale), total)
			total -= lost[j]
		}
		weights = append(weights, total)
	}
	for _, g := range d.gaps {
		var total int64
		for _, j := range g.from {
			total += lost[j]
		}
		weights = append(weights, total)
	}
	return weights
}

// populationTable returns the table that a drawn population would give in an
// endless trial of the same design.
func (d *density) populationTable(data *table.Table, recorded []int64) (*table.Table, error) {
	weights := make(map[table.Cell]int64)
	for i, c := range d.cells {
		weights[c.cell] = recorded[i]
	}
	for i, g := range d.gaps {
		weights[g.cell] = recorded[len(d.cells)+i]
	}
	t, err := table.New(data.Z, data.X, data.Y, data.Strata)
	if err != nil {
		return nil, err
	}
	for _, sample := range data.Samples() {
		var total int64
		for _, c := range sample.Cells {
			total += weights[c]
		}
		for _, c := range sample.Cells {
			weight := big.NewRat(weights[c], total)
			if err := t.AddProbability(c, weight.Mul(weight, sample.Total)); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// populationBounds returns each question's lower and upper bound in the table of a draw.
// Both are NaN if there are none.
func (d *density) populationBounds(ctx context.Context, problem bounds.Problem, questions []query.Expr, recorded []int64) ([][2]float64, error) {
	var err error
	if problem.Table, err = d.populationTable(problem.Table, recorded); err != nil {
		return nil, err
	}
	problem.Progress = nil
	program, err := bounds.New(problem)
	if err != nil {
		return nil, err
	}
	ends := make([][2]float64, len(questions))
	for i, question := range questions {
		r, err := program.Bound(ctx, question)
		if err != nil {
			return nil, err
		}
		ends[i][0], ends[i][1] = r.Floats()
	}
	return ends, nil
}
