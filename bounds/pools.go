package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// A pooling has the pool, a number from 0 up, of each of a sample's cells. A program that
// matches only each pool's total is a relaxation, whose duals are the same throughout a pool.
type pooling []int

// addNaturalRows adds the rows on which the natural bounds rest: for each treatment
// and outcome, one for its cell in the arm where it is most common.
// If several arms tie, the row is their sum, so that its dual is shared among them.
func (f *pooledForm) addNaturalRows() {
	f.rhs = []*big.Rat{everyoneRow: one}
	for _, a := range f.arms {
		f.naturalRows = append(f.naturalRows, make([]int, len(a.Cells)))
	}
	rows := make([]int, len(f.fullest))
	for i, a := range f.arms {
		for cell, c := range a.Cells {
			if !a.isOccupied(cell) || c.Partial() {
				continue
			}
			complete := c.X*f.shape.Outcomes + c.Y
			if a.targets[cell] < f.fullest[complete].share {
				continue
			}
			if rows[complete] == everyoneRow {
				rows[complete], f.rhs = len(f.rhs), append(f.rhs, zero)
			}
			f.rhs[rows[complete]], f.naturalRows[i][cell] = plus(f.rhs[rows[complete]], a.shares.At(cell)), rows[complete]
		}
	}
}

// split divides the pools that a set of an arm's cells cuts across.
func (p pooling) split(a *arm, set []bool) {
	pools := slices.Max(p) + 1
	outside, moved, next := make([]bool, pools), make([]int, pools), pools
	for cell, inSet := range set {
		if !inSet && a.isOccupied(cell) {
			outside[p[cell]] = true
		}
	}
	for cell, inSet := range set {
		if from := p[cell]; inSet && outside[from] {
			if moved[from] == 0 {
				moved[from] = next
				next++
			}
			p[cell] = moved[from]
		}
	}
}

// everyoneRow is the row in which all types add up to 1.
const everyoneRow = 0

// addRows adds a row for each pool but the largest, which the others imply, and
// returns each cell's row, or everyoneRow if it has none.
func (p pooling) addRows(a *arm, rhs *[]*big.Rat) []int {
	rowOf, sizes := make([]int, len(p)), make([]int, slices.Max(p)+1)
	if len(sizes) == 1 {
		return rowOf
	}
	totals, rows := lp.Vector{Num: make([]big.Int, len(sizes)), Den: a.shares.Den}, make([]int, len(sizes))
	for cell, pool := range p {
		sizes[pool] += a.shares.Num[cell].Sign()
		totals.Num[pool].Add(&totals.Num[pool], &a.shares.Num[cell])
	}
	largest := slices.Index(sizes, slices.Max(sizes))
	for pool, size := range sizes {
		if size > 0 && pool != largest {
			rows[pool], *rhs = len(*rhs), append(*rhs, totals.At(pool))
		}
	}
	for cell, pool := range p {
		rowOf[cell] = rows[pool]
	}
	return rowOf
}
