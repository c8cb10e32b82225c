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
	// rhs is read at each solve, since a relaxation changes its last limit.
	rhs []*big.Rat
	// cells has the recorded cell of each of the first rows.
	cells []table.Cell
	// rows[i][cell] lists the rows to which a person adds, in the part's i-th
	// stratum, by being in a complete cell. banned[i][cell] is set if nobody can be.
	rows       [][][]int
	banned     [][]bool
	firstLimit int
	// later has the rows of each sample that is not the first of its stratum.
	later []rowSpan
	// auxiliary columns follow the types: first the moves, then slacks.
	auxiliary []lp.Column
	moves     []Move
	// imputed has the groups whose moves are limited, by the rows just before firstLimit.
	imputed []table.Cell
}

func (p *Program) layoutOf(part *part) *layout {
	if part.layout == nil {
		part.layout = p.newLayout(part, true)
	}
	return part.layout
}

type rowSpan struct{ first, end int }

// newLayout lays out a part. To be economical is to drop the rows of empty
// cells, with the types that would be in them.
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
		for k, s := range part.samples {
			first := len(l.rhs)
			i, _ := slices.BinarySearch(part.strata, s.Stratum)
			if l.addSample(shape, i, s, economical); k > 0 && part.samples[k-1].Stratum == s.Stratum {
				l.later = append(l.later, rowSpan{first, len(l.rhs)})
			}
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

func (l *layout) addSample(shape table.Shape, stratum int, s sample, economical bool) {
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
		if economical && s.shares.Num[i].Sign() == 0 && len(hiddenIn) == 0 {
			admitted(shape, c, func(cell int) { l.banned[stratum][cell] = true })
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

// appendRows appends the rows of a person who is in these cells.
func (l *layout) appendRows(rows []int, stratum int, cells []int) []int {
	for _, cell := range cells {
		rows = append(rows, l.rows[stratum][cell]...)
	}
	return rows
}

// implied returns rows that follow from the others. A stratum's samples all add up
// to everyone, so after the first, each can do without the row of its fullest cell.
func (l *layout) implied() (rows []int) {
	for _, sample := range l.later {
		fullest := sample.first
		for row := sample.first; row < sample.end; row++ {
			if lp.Float(l.rhs[row]) > lp.Float(l.rhs[fullest]) {
				fullest = row
			}
		}
		rows = append(rows, fullest)
	}
	return rows
}

// dual reads an inequality from the duals of the rows.
func (l *layout) dual(t *table.Table, duals lp.Vector) *Dual {
	d := new(Dual)
	for row, c := range l.cells {
		if weight := &duals.Num[row]; weight.Sign() != 0 && !t.Empty(c) {
			d.Cells = append(d.Cells, WeightedCell{c, new(big.Rat).SetFrac(weight, duals.Den)})
		}
	}
	for i, group := range l.imputed {
		if multiplier := duals.At(len(l.cells) + i); multiplier.Sign() != 0 {
			d.Missing = append(d.Missing, WeightedCell{group, multiplier.Neg(multiplier)})
		}
	}
	for row := l.firstLimit; row < len(l.rhs); row++ {
		d.Limits = append(d.Limits, new(big.Rat).Neg(duals.At(row)))
	}
	return d
}
