package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A margin is the instrumental inequality for one treatment (Pearl 1995). Everyone has one
// outcome under it, so the greatest shares that the outcomes have in any arm add up to at most 1.
//
// If they add up to more, no population fits. If to exactly 1, as they often do with few
// people on a long scale, everyone with an outcome is seen to have it in the arms where
// its share is greatest. That rules out most profiles.
type margin struct {
	treatment int
	// fullest has, for each outcome, the samples in which its share is greatest.
	fullest [][]sample
	excess  *big.Rat // of the total over 1
}

// margins returns those of a plain trial's part that come to 1 or more.
func (p *Program) margins(part *part) (full []margin) {
	t := p.problem.Table
	shape := t.Shape()
	if p.region != nil || len(part.strata) > 1 || t.TwoSample() || !p.problem.Model.IsInstrument() || !p.space.IsSearchable() ||
		slices.ContainsFunc(part.samples, func(s sample) bool { return len(s.Cells) != shape.Treatments*shape.Outcomes }) {
		return nil
	}
	for x := range shape.Treatments {
		roughly := 0.0
		for cell := x * shape.Outcomes; cell < (x+1)*shape.Outcomes; cell++ {
			greatest := 0.0
			for _, s := range part.samples {
				greatest = max(greatest, s.shares.Float(cell))
			}
			roughly += greatest
		}
		if roughly < 1-1e-9 {
			continue
		}
		if m := newMargin(part.samples, x, shape.Outcomes); m.excess.Sign() >= 0 {
			full = append(full, m)
		}
	}
	return full
}

func newMargin(samples []sample, x, outcomes int) margin {
	m := margin{treatment: x, fullest: make([][]sample, outcomes)}
	var sum lp.Sum
	var left, right big.Int
	for y := range outcomes {
		cell, best := x*outcomes+y, samples[:1:1]
		for _, s := range samples[1:] {
			switch left.Mul(&s.shares.Num[cell], best[0].shares.Den).Cmp(right.Mul(&best[0].shares.Num[cell], s.shares.Den)) {
			case 1:
				best = []sample{s}
			case 0:
				best = append(best, s)
			}
		}
		m.fullest[y] = best
		sum.Add(&best[0].shares.Num[cell], best[0].shares.Den)
	}
	m.excess = minus(sum.Total(), one)
	return m
}

// terms returns an inequality for the value 0, whose total is the excess. A type
// that misses one of its fullest cells meets it with 1/len(samples) or more to spare.
func (m margin) terms(samples []sample) (terms []WeightedCell) {
	for y, fullest := range m.fullest {
		weight, cell := big.NewRat(1, int64(len(fullest))), m.treatment*len(m.fullest)+y
		for _, s := range fullest {
			if s.shares.Num[cell].Sign() != 0 {
				terms = append(terms, WeightedCell{s.Cells[cell], weight})
			}
		}
	}
	for cell, c := range samples[0].Cells {
		if samples[0].shares.Num[cell].Sign() != 0 {
			terms = append(terms, WeightedCell{c, minusOne})
		}
	}
	return terms
}

// brokenMargin returns the refutation by the inequality that a part breaks most, or nil.
func (p *Program) brokenMargin(part *part) form {
	if len(part.margins) == 0 {
		return nil
	}
	worst := slices.MaxFunc(part.margins, func(a, b margin) int { return a.excess.Cmp(b.excess) })
	if worst.excess.Sign() == 0 {
		return nil
	}
	for y := range worst.fullest {
		worst.fullest[y] = worst.fullest[y][:1] // the shortest inequality
	}
	proof := &Dual{Limits: slices.Repeat([]*big.Rat{zero}, len(p.space.Limits()))}
	proof.add(worst.terms(part.samples), one)
	return refutation{proof: proof}
}

// compulsory returns the cells that a part's margins make so, or nil if it has none.
func (p *Program) compulsory(part *part) []bool {
	if len(part.margins) == 0 {
		return nil
	}
	shape := p.problem.Table.Shape()
	cells := make([]bool, shape.Cells())
	for _, m := range part.margins {
		for y, fullest := range m.fullest {
			for _, s := range fullest {
				cells[(s.Z*shape.Treatments+m.treatment)*shape.Outcomes+y] = true
			}
		}
	}
	return cells
}

// widen makes an inequality that holds for the types that keep to a part's margins hold for
// the others too. It adds the margins' own, whose total is zero, so many times that they
// outweigh anything that a type's value and cells could come to.
func (p *Program) widen(d *Dual, part *part, o objective, quantities []response.Quantity) *Dual {
	if len(part.margins) == 0 {
		return d
	}
	size := func(r *big.Rat) *big.Rat { return new(big.Rat).Abs(r) }
	most, greatest := zero, map[int]*big.Rat{}
	for k, weight := range slices.Concat(o[:part.costed()], d.Limits) {
		if weight != nil {
			most = plus(most, times(size(weight), p.space.Largest(quantities[k])))
		}
	}
	for _, term := range d.Cells {
		if greatest[term.Z] == nil || size(term.Weight).Cmp(greatest[term.Z]) > 0 {
			greatest[term.Z] = size(term.Weight)
		}
	}
	for _, weight := range greatest {
		most = plus(most, weight)
	}
	whole := new(big.Int).Quo(most.Num(), most.Denom())
	multiple := new(big.Rat).SetInt(whole.Mul(whole.Add(whole, one.Num()), big.NewInt(int64(len(part.samples)))))
	for _, m := range part.margins {
		d.add(m.terms(part.samples), multiple)
	}
	return d
}
