package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// Differences are the results of one comparison or two, with the sampling error of
// any combination of them.
type differences struct {
	values weights
	people [2]int64
	ends   ends
}

// differences is nil if a comparison lacks a group.
func (a *Analysis) differences(ctx context.Context, comparisons ...comparison) (*differences, error) {
	all, results := new(differences), make([]*difference, len(comparisons))
	for i, c := range comparisons {
		if results[i] = c.in(weighedCells(a.table), a.table.NumStrata()); results[i] == nil {
			return nil, nil
		}
		all.values[i], all.people[i] = results[i].value, results[i].people
	}
	if comparisons[0].ofArms && len(a.table.Covariates) > 0 {
		return a.adjust(ctx, all, results)
	}
	all.ends = func(_ context.Context, _ int, w weights) (lowerEnd, error) {
		s, err := a.unadjusted()
		if err != nil {
			return lowerEnd{}, err
		}
		return s.linearised(floats.Dot(w[:], all.values[:]), combinedSlope(results, w)), nil
	}
	return all, nil
}

func combinedSlope(results []*difference, w weights) func(table.Cell) float64 {
	return func(c table.Cell) (slope float64) {
		for i, d := range results {
			slope += w[i] * d.slope(c)
		}
		return slope
	}
}

// cellAt returns the cell at a position in a table, in the first stratum.
func (s *sampling) cellAt(position int) table.Cell {
	c := s.cells[position%len(s.cells)]
	c.Z = position / len(s.cells)
	return c
}

// linearised finds the sampling error of a smooth function of the cells' shares of the
// whole table, by the delta method. The sampling must have no covariates.
func (s *sampling) linearised(value float64, slope func(table.Cell) float64) lowerEnd {
	p, slopes := s.newSpread(), make([]float64, s.size())
	scores, levels := make([]float64, len(s.record)), make([]float64, len(s.record))
	for _, here := range s.strata {
		blocks := within(s.blocks, here.blocks)
		rows, inStratum := stretch{blocks[0].rows.from, blocks[len(blocks)-1].rows.to}, 0.0
		stratum := s.records.Cell(int(s.record[rows.from])).Stratum
		for position := range slopes {
			c := s.cellAt(position)
			c.Stratum = stratum
			slopes[position] = slope(c)
		}
		for _, b := range blocks {
			s.vectors.Score(within(s.record, b.rows), s.inArm(slopes, b.arm), within(scores, b.rows))
			total := 0.0
			for row := b.rows.from; row < b.rows.to; row++ {
				total += s.people[row] * s.weight[row] * scores[row]
			}
			floats.Scale(b.share/here.share, within(scores, b.rows))
			floats.AddConst(total/b.share, within(levels, b.rows))
			p.gaps[b.sample] += total - b.share*s.lowest(slopes, b.sample)
			inStratum += total / here.share
		}
		floats.AddConst(-inStratum, within(levels, rows))
	}
	s.measure(&p, scores, levels)
	return s.end(value, p)
}

// adjust makes comparisons of arms again, in the table that the folds estimate with
// the covariates' help. It keeps to the strata that the unadjusted ones used.
func (a *Analysis) adjust(ctx context.Context, all *differences, unadjusted []*difference) (*differences, error) {
	x, err := a.dealt(ctx)
	if err != nil {
		return nil, err
	}
	used := func(c class) bool {
		first := x.record[x.blocks[c.stratum.blocks.from].rows.from]
		return unadjusted[0].strata[x.records.Cell(int(first)).Stratum].share > 0
	}
	estimated := make([]float64, x.size())
	for _, f := range x.folds {
		for i, c := range f.classes {
			if used(c) {
				floats.AddScaled(estimated, 1/float64(len(x.folds)), f.heldOut(i))
			}
		}
	}
	cells := make([]weighedCell, len(estimated))
	for position, share := range estimated {
		cells[position] = weighedCell{Cell: x.cellAt(position), weight: share}
	}
	results := make([]*difference, len(unadjusted))
	for i, d := range unadjusted {
		if results[i] = d.in(slices.Values(cells), 1); results[i] == nil {
			return nil, nil
		}
		all.values[i] = results[i].value
	}
	all.ends = func(ctx context.Context, _ int, w weights) (lowerEnd, error) {
		slope, total := combinedSlope(results, w), floats.Sum(estimated)
		scores, nothing := make([]float64, x.size()), make([]float64, x.size())
		for position, c := range cells {
			scores[position] = slope(c.Cell) / total
		}
		end, err := x.lowerEnd(ctx, func(f *fold, _ weights) (chosen choice) {
			for _, c := range f.classes {
				if used(c) {
					chosen.scores = append(chosen.scores, scores)
				} else {
					chosen.scores = append(chosen.scores, nothing)
				}
			}
			return chosen
		}, w)
		end.estimate = floats.Dot(w[:], all.values[:])
		return end, err
	}
	return all, nil
}
