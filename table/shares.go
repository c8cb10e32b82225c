package table

import "math/big"

// Shares are the totals that turn a table's cells into probabilities.
type Shares struct {
	// Samples are those of [Table.Samples].
	Samples []Sample
	// Strata has each stratum's share of the whole.
	Strata []*big.Rat

	table  *Table
	totals map[Cell]*big.Rat // by sampleOf
}

// Shares adds up the table's samples and strata.
func (t *Table) Shares() *Shares {
	s := &Shares{Samples: t.Samples(), table: t, totals: map[Cell]*big.Rat{}}
	for range t.NumStrata() {
		s.Strata = append(s.Strata, new(big.Rat))
	}
	whole := new(big.Rat)
	for _, sample := range s.Samples {
		s.totals[sampleOf(sample.Cells[0])] = sample.Total
		s.Strata[sample.Stratum].Add(s.Strata[sample.Stratum], sample.Total)
		whole.Add(whole, sample.Total)
	}
	for _, share := range s.Strata {
		if share.Sign() > 0 {
			share.Quo(share, whole)
		}
	}
	return s
}

// sampleOf is the same for all cells of one sample.
func sampleOf(c Cell) Cell {
	if c.X != Unmeasured {
		c.X = 0
	}
	if c.Y != Unmeasured {
		c.Y = 0
	}
	return c
}

// Probability returns a new number: a cell's share of its sample, or 0 if that is empty.
func (s *Shares) Probability(c Cell) *big.Rat {
	weight := s.table.Weight(c)
	if weight.Sign() == 0 {
		return weight
	}
	return weight.Quo(weight, s.totals[sampleOf(c)])
}
