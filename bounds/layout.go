package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A layout is the rows of a program whose columns are types: one for each
// recorded cell, or for each event of a region, and then one for each limit.
type layout struct {
	rhs []*big.Rat
	// cells has the recorded cell of each of the first rows.
	cells []table.Cell
	// rows[i][cell] lists the rows to which a person adds, in the part's i-th
	// stratum, by being in a complete cell. banned[i][cell] is set if nobody can be.
	rows   [][][]int
	banned [][]bool
	// stride is set if each arm's rows have had the previous arm's taken from
	// them, and is then the number of rows in an arm. A monotone type changes cell
	// in few arms, so its column becomes sparse.
	stride     int
	firstLimit int
	// auxiliary columns follow the types: first the moves, then slacks.
	auxiliary []lp.Column
	moves     []Move
	// imputed has the groups whose moves are limited, by the rows just before firstLimit.
	imputed []table.Cell
}

// newLayout lays out a part. To be economical is to drop the rows of empty
// cells, with the types that would be in them, or else to take differences.
func (p *Program) newLayout(part *part, economical bool) *layout {
	t := p.problem.Table
	shape := t.Shape()
	l := new(layout)
	for range part.strata {
		l.rows, l.banned = append(l.rows, make([][]int, shape.Cells())), append(l.banned, make([]bool, shape.Cells()))
	}
	if p.region != nil {
		l.addRegion(shape, part.strata, p.region)
	} else {
		differenced := economical && shape.Arms > 4 && len(part.samples) == shape.Arms*len(part.strata) &&
			!t.TwoSample() && p.space.Monotone() && !t.HasMissing()
		for _, s := range part.samples {
			i, _ := slices.BinarySearch(part.strata, s.Stratum)
			l.addSample(shape, i, s, economical, economical && !differenced)
		}
		if differenced {
			l.difference(shape)
		}
	}
	p.limitMoves(l)
	l.firstLimit = len(l.rhs)
	for _, limit := range p.space.Limits() {
		if !part.priced {
			l.addRow(zero, !limit.Equality)
		}
	}
	return l
}

func (l *layout) addRow(rhs *big.Rat, slack bool) int {
	row := len(l.rhs)
	l.rhs = append(l.rhs, rhs)
	if slack {
		l.auxiliary = append(l.auxiliary, lp.Column{Rows: []int{row}, Values: []*big.Rat{one}, Cost: zero})
	}
	return row
}

func (l *layout) addSample(shape table.Shape, stratum int, s sample, ban, drop bool) {
	addRow := func(i int) int {
		l.cells = append(l.cells, s.Cells[i])
		return l.addRow(s.shares.At(i), false)
	}
	var partialRows []int
	for i, c := range s.Cells {
		if c.Partial() {
			partialRows = append(partialRows, addRow(i))
		}
	}
	for i, c := range s.Cells {
		if c.Partial() {
			continue
		}
		hiddenIn := slices.DeleteFunc(slices.Clone(partialRows), func(row int) bool { return !l.cells[row].Covers(c) })
		empty := s.shares.Num[i].Sign() == 0 && len(hiddenIn) == 0
		if empty && ban {
			admitted(shape, c, func(cell int) { l.banned[stratum][cell] = true })
		}
		if empty && drop {
			continue
		}
		row := addRow(i)
		admitted(shape, c, func(cell int) { l.rows[stratum][cell] = append(l.rows[stratum][cell], row) })
		for _, to := range hiddenIn {
			l.moves = append(l.moves, Move{From: c, To: l.cells[to]})
			l.auxiliary = append(l.auxiliary, lp.Column{Rows: []int{row, to}, Values: []*big.Rat{minusOne, one}, Cost: zero})
		}
	}
}

func (l *layout) difference(shape table.Shape) {
	l.stride = shape.Treatments * shape.Outcomes
	for row := len(l.rhs) - 1; row >= 0; row-- {
		if l.cells[row].Z > 0 {
			l.rhs[row] = new(big.Rat).Sub(l.rhs[row], l.rhs[row-l.stride])
		}
	}
}

// subtracted returns the row from which this one was subtracted, or -1.
func (l *layout) subtracted(row int) int {
	if next := row + l.stride; l.stride > 0 && next < len(l.cells) && l.cells[next].Z > 0 {
		return next
	}
	return -1
}

// appendEntries appends the entries of a person who is in these cells.
func appendEntries[T any](l *layout, stratum int, cells, rows []int, values []T, plus, minus T) ([]int, []T) {
	pending := -1 // a subtraction that the next arm's entry may cancel
	for _, cell := range cells {
		for _, row := range l.rows[stratum][cell] {
			if row != pending {
				if pending >= 0 {
					rows, values = append(rows, pending), append(values, minus)
				}
				rows, values = append(rows, row), append(values, plus)
			}
			pending = l.subtracted(row)
		}
	}
	return rows, values
}

// undifferenced returns the dual that a recorded cell's row would have had without differences.
func (l *layout) undifferenced(duals lp.Vector, row int) *big.Int {
	if next := l.subtracted(row); next >= 0 {
		return new(big.Int).Sub(&duals.Num[row], &duals.Num[next])
	}
	return &duals.Num[row]
}
