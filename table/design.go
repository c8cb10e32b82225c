package table

import (
	"errors"
	"fmt"
	"math/big"
)

// A Sample is one multinomial draw: an arm within a stratum, and in two-sample
// data within one of the two samples.
type Sample struct {
	Stratum, Z int
	// Cells are the sample's cells in the order of [Table.Cells].
	Cells []Cell
	// Size is the number of participants, or 0 for probabilities.
	Size int64
	// Total is the sum of the cells' weights. It is positive.
	Total *big.Rat
}

// measured says which of X and Y a sample records.
type measured struct{ x, y bool }

var (
	oneSample  = []measured{{true, true}}
	twoSamples = []measured{{x: true}, {y: true}}
)

func (t *Table) parts() []measured {
	if t.twoSample {
		return twoSamples
	}
	return oneSample
}

func (t *Table) appendCells(cells []Cell, stratum, z int, part measured) []Cell {
	// Position len(levels) stands for Missing, so that it comes last.
	level := func(i int, v Variable, measured bool) (int, bool) {
		switch {
		case !measured:
			return Unmeasured, i == 0
		case i == len(v.Levels):
			return Missing, true
		}
		return i, true
	}
	for i := range len(t.X.Levels) + 1 {
		x, hasX := level(i, t.X, part.x)
		for j := range len(t.Y.Levels) + 1 {
			y, hasY := level(j, t.Y, part.y)
			c := Cell{stratum, z, x, y}
			if hasX && hasY && ((x != Missing && y != Missing) || !t.Empty(c)) {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// Samples returns the table's multinomial samples by stratum and arm, leaving
// out those with nobody in them.
func (t *Table) Samples() []Sample {
	var samples []Sample
	for stratum := range t.NumStrata() {
		for z := range t.Z.Levels {
			for _, part := range t.parts() {
				s := Sample{Stratum: stratum, Z: z, Total: new(big.Rat)}
				s.Cells = t.appendCells(make([]Cell, 0, len(t.X.Levels)*len(t.Y.Levels)), stratum, z, part)
				for _, c := range s.Cells {
					s.Size += t.Count(c)
					if t.weights != nil {
						s.Total.Add(s.Total, t.Weight(c))
					}
				}
				if t.weights == nil {
					s.Total.SetInt64(s.Size)
				}
				if s.Total.Sign() > 0 {
					samples = append(samples, s)
				}
			}
		}
	}
	return samples
}

// Prevalence is the population's share at the highest outcome level for
// case-control data, and otherwise nil.
func (t *Table) Prevalence() *big.Rat { return t.prevalence }

// WithPrevalence reads t as case-control data: it returns a table whose
// weights give the cases, those at the highest outcome level, this share of
// the population. The counts stay as they were.
func (t *Table) WithPrevalence(prevalence *big.Rat) (*Table, error) {
	one := big.NewRat(1, 1)
	if prevalence.Sign() <= 0 || prevalence.Cmp(one) >= 0 {
		return nil, fmt.Errorf("the prevalence %s must lie strictly between 0 and 1", prevalence.RatString())
	}
	sampled := *t
	if t.counts != nil {
		sampled.weights = nil
	}
	isCase := func(c Cell) int {
		if c.Y == len(t.Y.Levels)-1 {
			return 1
		}
		return 0
	}
	var totals [2]big.Rat
	for c := range t.Cells() {
		if c.Y < 0 {
			return nil, errors.New("case-control data need every participant's outcome, since it decided who was sampled")
		}
		totals[isCase(c)].Add(&totals[isCase(c)], sampled.Weight(c))
	}
	if totals[0].Sign() == 0 || totals[1].Sign() == 0 {
		return nil, errors.New("case-control data need both cases and controls")
	}
	shares := [2]*big.Rat{new(big.Rat).Sub(one, prevalence), prevalence}
	weighted := *t
	weighted.prevalence, weighted.weights = prevalence, make([]*big.Rat, t.storage())
	for c := range t.Cells() {
		w := sampled.Weight(c)
		weighted.weights[t.index(c)] = w.Quo(w.Mul(w, shares[isCase(c)]), &totals[isCase(c)])
	}
	return &weighted, nil
}
