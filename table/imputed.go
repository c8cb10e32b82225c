package table

import (
	"errors"
	"math/big"
	"slices"
)

// Imputing returns the table with each stratum, arm and treatment's missing outcomes
// spread over [Imputed] cells, in the proportions of those that were recorded. The
// outcomes stay unknown, but an assumption can now say how far they lie from these.
// A group in which no outcome was recorded is left as it is, and so is anyone whose
// treatment is missing. If that is everyone, the result is t itself.
func (t *Table) Imputing() (*Table, error) {
	if t.twoSample || t.Scale.Timed() {
		return nil, errors.New("only a categorical or measured outcome, recorded in the same sample as the treatment, can be imputed")
	}
	imputed := *t
	imputed.recorded, imputed.estimated = t, true
	imputed.weights = make([]*big.Rat, t.storage())
	imputed.counts = slices.Clone(t.counts)
	changed := false
	for c := range t.Cells() {
		if c.Y == Missing && c.X >= 0 && imputed.impute(c) {
			changed = true
		} else {
			imputed.weights[t.index(c)] = t.Weight(c)
		}
	}
	if !changed {
		return t, nil
	}
	if t.Records == nil && t.counted {
		imputed.Records = t.cellRecords()
	}
	return &imputed, nil
}

// impute spreads one cell of missing outcomes, and reports false if nobody like them has one.
// They are all counted in the last of the imputed cells.
func (t *Table) impute(missing Cell) bool {
	shares := t.recorded.recordedShares(missing)
	if shares == nil {
		return false
	}
	c, last := missing, 0
	for y, share := range shares {
		if c.Y = Imputed(y); share.Sign() > 0 {
			last = t.index(c)
			t.weights[last] = share.Mul(share, t.recorded.Weight(missing))
		}
	}
	if t.counts != nil {
		t.counts[last], t.counts[t.index(missing)] = t.Count(missing), 0
	}
	return true
}

// recordedShares returns each outcome's share of those recorded in a cell's stratum,
// arm and treatment, or nil if there are none.
func (t *Table) recordedShares(c Cell) []*big.Rat {
	shares, total := make([]*big.Rat, len(t.Y.Levels)), new(big.Rat)
	for c.Y = range shares {
		shares[c.Y] = t.Weight(c)
		total.Add(total, shares[c.Y])
	}
	if total.Sign() == 0 {
		return nil
	}
	for _, share := range shares {
		share.Quo(share, total)
	}
	return shares
}

// cellRecords returns a record for each occupied cell of a table of counts.
func (t *Table) cellRecords() *Records {
	r := new(Records)
	for c := range t.Cells() {
		if n := t.Count(c); n > 0 {
			r.Z, r.X, r.Y, r.Count = append(r.Z, int32(c.Z)), append(r.X, int32(c.X)), append(r.Y, int32(c.Y)), append(r.Count, n)
			r.Stratum = append(r.Stratum, int32(c.Stratum))
		}
	}
	return r
}

// An imputation is what the vectors of one group need to know of its missing outcomes.
type imputation struct {
	shares []float64 // of the recorded outcomes
	odds   float64   // of being missing
}

// imputations has an entry for each group, which is nil if nothing is imputed there.
func (t *Table) imputations() []*imputation {
	all := make([]*imputation, t.groups())
	for group := range all {
		c := t.groupCell(group)
		if c.Y = Missing; c.X < 0 || t.recorded.Empty(c) || !t.Empty(c) {
			continue
		}
		m, recorded := new(imputation), new(big.Rat)
		for y, share := range t.recorded.recordedShares(c) {
			rounded, _ := share.Float64()
			m.shares = append(m.shares, rounded)
			recorded.Add(recorded, t.recorded.Weight(Cell{c.Stratum, c.Z, c.X, y}))
		}
		m.odds, _ = recorded.Quo(t.recorded.Weight(c), recorded).Float64()
		all[group] = m
	}
	return all
}

// tally returns the entry of an imputed cell, given a row of slots. Someone whose
// outcome is missing takes the recorded shares. Anyone else draws those shares towards
// their own outcome, so that an interval allows for their being estimated.
func (m *imputation) tally(row []float64, y int) float64 {
	recorded := 0.0
	for level := range m.shares {
		recorded += row[slot(level, false)]
	}
	return m.shares[y]*row[slot(0, true)] + m.odds*(row[slot(y, false)]-m.shares[y]*recorded)
}

// score is the transpose of tally: it adds an imputed cell's dual to a row of slots.
func (m *imputation) score(row []float64, y int, dual float64) {
	for level := range m.shares {
		row[slot(level, false)] -= dual * m.odds * m.shares[y]
	}
	row[slot(y, false)] += dual * m.odds
	row[slot(0, true)] += dual * m.shares[y]
}
