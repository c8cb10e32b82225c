package bounds

import (
	"context"
	"math/big"
	"slices"
)

// A refutation is a part that no population fits, by an inequality that needs no
// search. It is both a form and that form's solution under any objective.
type refutation struct {
	solution // only value and dual are ever called
	proof    *Dual
}

func (r refutation) minimise(context.Context, int, objective, bool) (solution, error) { return r, nil }
func (refutation) concurrent() bool                                                   { return false }
func (refutation) exclusive() bool                                                    { return false }
func (refutation) value() *big.Rat                                                    { return nil }
func (r refutation) dual() *Dual                                                      { return r.proof }

// reversal returns the refutation of monotonicity by the two neighbouring arms that
// contradict it most, or nil. If treatment never falls, nobody enters the event
// "X < x, or X = x and Y is in V" from one arm to the next, so its probability
// cannot rise. With many arms almost every sample has such a rise.
func (p *Program) reversal(part *part) form {
	if p.region != nil || p.problem.Table.TwoSample() || !p.space.Monotone() {
		return nil
	}
	shape := p.problem.Table.Shape()
	var proof *Dual
	greatest := zero
	for i, to := range part.samples[1:] {
		from := part.samples[i]
		if from.Stratum != to.Stratum || len(from.Cells)+len(to.Cells) != 2*shape.Treatments*shape.Outcomes {
			continue // another stratum, or missing values
		}
		if rise, event := greatestRise(from, to, shape.Outcomes); rise.Cmp(greatest) > 0 {
			greatest, proof = rise, &Dual{Limits: slices.Repeat([]*big.Rat{zero}, len(p.space.Limits()))}
			proof.addCells(to, event, one)
			proof.addCells(from, event, minusOne)
		}
	}
	if proof == nil {
		return nil
	}
	return refutation{proof: proof}
}

// greatestRise returns the event whose probability rises most, as positions of cells.
func greatestRise(from, to sample, outcomes int) (*big.Rat, []int) {
	var greatest, below, rise, change, product big.Int
	var lower, event []int
	for first := 0; first < len(to.Cells); first += outcomes {
		rise.Set(&below)
		rising := slices.Clone(lower)
		for i := first; i < first+outcomes; i++ {
			change.Sub(change.Mul(&to.shares.Num[i], from.shares.Den), product.Mul(&from.shares.Num[i], to.shares.Den))
			if below.Add(&below, &change); change.Sign() > 0 {
				rise.Add(&rise, &change)
				rising = append(rising, i)
			}
			lower = append(lower, i)
		}
		if rise.Cmp(&greatest) > 0 {
			greatest.Set(&rise)
			event = rising
		}
	}
	return new(big.Rat).SetFrac(&greatest, product.Mul(from.shares.Den, to.shares.Den)), event
}

func (d *Dual) addCells(s sample, positions []int, weight *big.Rat) {
	for _, i := range positions {
		if s.shares.Num[i].Sign() != 0 {
			d.Cells = append(d.Cells, WeightedCell{s.Cells[i], new(big.Rat).Set(weight)})
		}
	}
}
