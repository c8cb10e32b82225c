package table

import (
	"cmp"
	"math/big"
	"slices"
)

// Shares are the totals that turn a table's cells into probabilities.
type Shares struct {
	// Samples are those of [Table.Samples].
	Samples []Sample

	table *Table
	whole *big.Rat
}

// Shares adds up the table's samples.
func (t *Table) Shares() *Shares {
	s := &Shares{Samples: t.Samples(), table: t}
	s.whole = s.total(s.Samples)
	return s
}

func (s *Shares) total(samples []Sample) *big.Rat {
	total, people := new(big.Rat), int64(0)
	for _, sample := range samples {
		people += sample.Size
		if s.table.weights != nil {
			total.Add(total, sample.Total)
		}
	}
	if s.table.weights == nil {
		total.SetInt64(people)
	}
	return total
}

// from returns the samples from one arm of one stratum onwards.
func (s *Shares) from(stratum, z int) []Sample {
	first, _ := slices.BinarySearchFunc(s.Samples, z, func(sample Sample, z int) int {
		return cmp.Or(sample.Stratum-stratum, sample.Z-z)
	})
	return s.Samples[first:]
}

// SamplesOf returns the samples of one stratum.
func (s *Shares) SamplesOf(stratum int) []Sample {
	samples, end := s.from(stratum, 0), 0
	for end < len(samples) && samples[end].Stratum == stratum {
		end++
	}
	return samples[:end]
}

// Stratum returns a new number: a stratum's share of the whole.
func (s *Shares) Stratum(stratum int) *big.Rat {
	if s.table.weights == nil {
		return s.table.countedShare(stratum)
	}
	total := s.total(s.SamplesOf(stratum))
	if total.Sign() == 0 {
		return total
	}
	return total.Quo(total, s.whole)
}

// StratumShares returns [Shares.Stratum]. For a table of counts it holds no samples.
func (t *Table) StratumShares() func(stratum int) *big.Rat {
	if t.weights == nil {
		return t.countedShare
	}
	return t.Shares().Stratum
}

func (t *Table) countedShare(stratum int) *big.Rat {
	return big.NewRat(t.StratumParticipants(stratum), max(1, t.participants))
}

// Probability returns a new number: a cell's share of its sample, or 0 if that is empty.
func (s *Shares) Probability(c Cell) *big.Rat {
	weight := s.table.Weight(c)
	if weight.Sign() == 0 {
		return weight
	}
	samples := s.from(c.Stratum, c.Z)
	if c.X == Unmeasured && samples[0].Cells[0].X != Unmeasured { // the second of two samples
		samples = samples[1:]
	}
	return weight.Quo(weight, samples[0].Total)
}
