package table

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Vectors gives each record as a vector over the cells of its sample. The table is
// the weighted mean of the vectors, and varies from trial to trial as that mean would.
// It is not safe for concurrent use.
//
// A categorical outcome is 1 in its cell, and a measurement is shared between two
// knots. Where cells are estimated from other participants, as under independent
// censoring or imputation, the vector is a pseudo-value: the estimate plus the
// participant's influence on it. Its entries still add up to 1, but may be negative.
type Vectors struct {
	table *Table
	cells []Cell
	// The work is done on a row of slots for each treatment, starting with [Missing].
	rowLength int
	slots     []float64
	// first has the first slot that is each record's own.
	first []int32
	// Without pseudo-values, onward is each record's share two slots on. With them, own is set instead.
	onward []float64
	own    []stepValues
	// pseudo and imputations are nil, or have an entry for each group, which may be nil.
	pseudo      []*pseudoValues
	imputations []*imputation
	// passed and ahead gather, by first slot, what records have in common.
	passed, ahead []float64
}

// paddedSlots leaves room for the share, always zero, that lies beyond the last knot.
func paddedSlots(knots int) int { return slot(knots+1, false) }

// Vectors returns the vectors of a table that has Records, over a list of cells of
// which only X and Y are read. The list must have every cell that any sample has.
func (t *Table) Vectors(cells []Cell) *Vectors {
	r := t.Records
	v := &Vectors{table: t, cells: cells, rowLength: paddedSlots(len(t.Y.Levels)), first: make([]int32, r.Len())}
	v.slots = make([]float64, (len(t.X.Levels)+1)*v.rowLength)
	if t.recorded != nil {
		v.imputations = t.imputations()
	}
	if t.Scale.Timed() && t.Scale.Censoring == IndependentCensoring {
		v.setPseudoValues()
		return v
	}
	v.onward = make([]float64, r.Len())
	for i := range v.first {
		c := r.Cell(i)
		own := slot(c.LowestY(), c.Y < 0)
		if t.Scale != nil {
			if o := r.observe(i, t.Scale.Switching); !math.IsNaN(o.value) {
				knot := lastKnot(t.Scale.Knots, Knot{o.value, o.side})
				own, v.onward[i] = slot(knot, o.ending != observed), shareOnward(t.Scale.Knots, knot, o.value)
			}
		}
		v.first[i] = int32(v.row(c.X) + own)
	}
	return v
}

func (v *Vectors) row(x int) int { return (x - Missing) * v.rowLength }

func (v *Vectors) setPseudoValues() {
	t := v.table
	all := t.laws(IndependentCensoring)
	v.own, v.pseudo = make([]stepValues, len(v.first)), make([]*pseudoValues, len(all.of))
	v.passed, v.ahead = make([]float64, len(v.slots)), make([]float64, len(v.slots))
	steps := make([][]stepValues, len(all.of))
	for group, l := range all.of {
		if len(l.steps) > 0 {
			v.pseudo[group], steps[group] = l.pseudoValues(t.Scale.Knots)
		}
	}
	for i, position := range all.step {
		c := t.Records.Cell(i)
		v.first[i] = int32(v.row(c.X))
		if position < 0 {
			v.own[i].near[slot(0, true)] = 1
			continue
		}
		group := t.group(c)
		v.own[i] = steps[group][position]
		v.first[i] += int32(slot(lastKnot(t.Scale.Knots, all.of[group].steps[position].place()), false))
	}
}

// eachGroup calls visit for each treatment in a record's sample.
func (v *Vectors) eachGroup(record int32, visit func(x, group int)) {
	c := v.table.Records.Cell(int(record))
	for c.X = Missing; c.X < len(v.table.X.Levels); c.X++ {
		visit(c.X, v.table.group(c))
	}
}

// Tally adds weights[k] times the vector of records[k] to totals, for every k. The
// records share a stratum and an arm.
func (v *Vectors) Tally(records []int32, weights, totals []float64) {
	if len(records) == 0 {
		return
	}
	clear(v.slots)
	if v.own != nil {
		v.tallyPseudoValues(records, weights)
	} else {
		for k, record := range records {
			first, onward := v.first[record], weights[k]*v.onward[record]
			v.slots[first] += weights[k] - onward
			v.slots[first+2] += onward
		}
	}
	sample := v.table.Records.Cell(int(records[0]))
	for i, c := range v.cells {
		row, m := v.slots[v.row(c.X):][:v.rowLength], v.imputation(sample, c.X)
		switch y, imputed := c.ImputedY(); {
		case imputed && m != nil:
			totals[i] += m.tally(row, y)
		case imputed, c.Y == Missing && m != nil:
		case c.Y == len(v.table.Y.Levels)-1:
			totals[i] += row[slot(c.Y, false)] + row[slot(c.Y, true)]
		default:
			totals[i] += row[slot(c.LowestY(), c.Y < 0)]
		}
	}
}

func (v *Vectors) imputation(sample Cell, x int) *imputation {
	if v.imputations == nil {
		return nil
	}
	sample.X = x
	return v.imputations[v.table.group(sample)]
}

func (v *Vectors) tallyPseudoValues(records []int32, weights []float64) {
	clear(v.passed)
	clear(v.ahead)
	for k, record := range records {
		first, own := v.first[record], &v.own[record]
		for j, share := range &own.near {
			v.slots[int(first)+j] += weights[k] * share
		}
		v.passed[first] += weights[k]
		v.ahead[first] += weights[k] * own.ahead
	}
	v.eachGroup(records[0], func(x, group int) {
		p, row := v.pseudo[group], v.row(x)
		if p == nil {
			return
		}
		passed, ahead := floats.Sum(v.passed[row:][:v.rowLength]), 0.0
		for k := range v.rowLength {
			if passed -= v.passed[row+k]; k >= nearSlots {
				ahead += v.ahead[row+k-nearSlots]
			}
			v.slots[row+k] += passed*p.passed[k] + ahead*p.total[k]
		}
	})
}

// Score sets scores[k] to the product of dual with the vector of records[k], for
// every k. The records share a stratum and an arm.
func (v *Vectors) Score(records []int32, dual, scores []float64) {
	if len(records) == 0 {
		return
	}
	clear(v.slots)
	sample := v.table.Records.Cell(int(records[0]))
	for i, c := range v.cells {
		row, m := v.slots[v.row(c.X):][:v.rowLength], v.imputation(sample, c.X)
		switch y, imputed := c.ImputedY(); {
		case imputed && m != nil:
			m.score(row, y, dual[i])
		case imputed, c.Y == Missing && m != nil:
		case c.Y == len(v.table.Y.Levels)-1:
			row[slot(c.Y, false)] += dual[i]
			row[slot(c.Y, true)] += dual[i]
		default:
			row[slot(c.LowestY(), c.Y < 0)] += dual[i]
		}
	}
	if v.own != nil {
		v.scorePseudoValues(records, scores)
		return
	}
	for k, record := range records {
		first := v.first[record]
		scores[k] = v.slots[first] + v.onward[record]*(v.slots[first+2]-v.slots[first])
	}
}

func (v *Vectors) scorePseudoValues(records []int32, scores []float64) {
	clear(v.passed)
	clear(v.ahead)
	v.eachGroup(records[0], func(x, group int) {
		p, row := v.pseudo[group], v.row(x)
		if p == nil {
			return
		}
		for k := 1; k < v.rowLength; k++ {
			v.passed[row+k] = v.passed[row+k-1] + v.slots[row+k-1]*p.passed[k-1]
		}
		for k := v.rowLength - nearSlots - 1; k >= 0; k-- {
			v.ahead[row+k] = v.ahead[row+k+1] + v.slots[row+k+nearSlots]*p.total[k+nearSlots]
		}
	})
	for k, record := range records {
		first, own := v.first[record], &v.own[record]
		near := (*[nearSlots]float64)(v.slots[first:])
		scores[k] = v.passed[first] + own.ahead*v.ahead[first] +
			own.near[0]*near[0] + own.near[1]*near[1] + own.near[2]*near[2] + own.near[3]*near[3]
	}
}
