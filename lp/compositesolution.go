package lp

import "math/big"

// A CompositeSolution is a [Composite]'s exact optimum, or the proof that it has none.
// Its Status, Value and Duals are those of a [Solution]. For a ratio N/D, the duals
// are for the costs N − Value · D.
type CompositeSolution struct {
	Status Status
	Value  *big.Rat
	Duals  Vector
	// Reserve is the one that this search opened, or nil.
	Reserve Reserve

	// A variable is its units, plus any correction over the denominator, times 2^−unitBits.
	program     *Composite
	kinds       []int32
	units       []int64
	corrections map[int32]*big.Int
	denominator *big.Int
}

func (s *CompositeSolution) correct(variable int32, by *big.Int, sign int) {
	if s.corrections[variable] == nil {
		s.corrections[variable] = new(big.Int)
	}
	addSigned(s.corrections[variable], by, sign)
}

func (s *CompositeSolution) amount(variable int32, into *big.Int) *big.Int {
	into.Mul(into.SetInt64(s.units[variable]), s.denominator)
	if correction := s.corrections[variable]; correction != nil {
		into.Add(into, correction)
	}
	return into
}

// Point returns every column and option, over one denominator.
func (s *CompositeSolution) Point() (columns, options Vector) {
	point, denominator := make([]big.Int, len(s.units)), new(big.Int).Lsh(s.denominator, unitBits)
	for v := range point {
		s.amount(int32(v), &point[v])
	}
	return Vector{point[:s.program.Columns()], denominator}, Vector{point[s.program.Columns():], denominator}
}

// Total returns what the optimum would cost with some other weights.
func (s *CompositeSolution) Total(weights []*big.Rat) *big.Rat {
	costs := Combine(weights, s.program.amounts)
	amounts := Vector{make([]big.Int, len(costs.Num)), new(big.Int).Lsh(s.denominator, unitBits)}
	var scratch big.Int
	for v, kind := range s.kinds {
		if s.units[v] != 0 && costs.Num[kind].Sign() != 0 {
			amounts.Num[kind].Add(&amounts.Num[kind], scratch.SetInt64(s.units[v]))
		}
	}
	for kind := range amounts.Num {
		amounts.Num[kind].Mul(&amounts.Num[kind], s.denominator)
	}
	for v, correction := range s.corrections {
		amounts.Num[s.kinds[v]].Add(&amounts.Num[s.kinds[v]], correction)
	}
	return amounts.Dot(costs)
}

// isDualFeasible reports whether no column, with any options, is worth more than it costs.
// The duals' denominator is a multiple of the costs'.
func (c *Composite) isDualFeasible(duals, costs Vector) bool {
	factor, scaled := new(big.Int).Quo(duals.Den, costs.Den), make([]big.Int, len(costs.Num))
	for kind := range scaled {
		scaled[kind].Mul(&costs.Num[kind], factor)
	}
	var reduced, others, option, least, product big.Int
	for j, kind := range c.payouts {
		reduced.Set(&scaled[kind])
		others.SetInt64(0)
		for terms := c.termsOf(j); terms.Start < terms.End; terms.Start++ {
			if dual, kind := &duals.Num[c.entryRows[terms.Start]], c.kinds[terms.Start]; kind <= minusOne {
				addSigned(&reduced, dual, int(2*kind-1))
			} else {
				others.Add(&others, product.Mul(dual, &c.exact.Num[kind]))
			}
		}
		for _, choice := range c.choicesOf(j) {
			for k := choice.Start; k < choice.End; k++ {
				if option.Sub(&scaled[c.kinds[k]], &duals.Num[c.entryRows[k]]); k == choice.Start || option.Cmp(&least) < 0 {
					option, least = least, option
				}
			}
			reduced.Add(&reduced, &least)
		}
		if product.Mul(&reduced, c.exact.Den).Cmp(&others) < 0 {
			return false
		}
	}
	return true
}
