package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// An observed quantity is the same in every population that fits, as the share
// who were treated is: each type's value is the sum of the weights of its cells.
type observed struct {
	weights []WeightedCell
	value   *big.Rat
}

// observe returns nil unless the table plainly gives a quantity's value.
func (p *Program) observe(quantity response.Linear) *observed {
	if p.region != nil || p.problem.Table.TwoSample() {
		return nil
	}
	shape, o := p.problem.Table.Shape(), new(observed)
	var sum lp.Sum
	for first := 0; first < len(p.samples); first = p.stratumEnd(first) {
		weights, constant, ok := p.space.Observed(quantity[p.samples[first].Stratum])
		if !ok || constant.Sign() != 0 {
			return nil
		}
		for _, s := range p.withShares(first, p.stratumEnd(first)) {
			for i, c := range s.Cells {
				weight, ok := commonWeight(shape, c, weights)
				if s.shares.Num[i].Sign() == 0 || (ok && weight.Sign() == 0) {
					continue
				}
				if !ok {
					return nil
				}
				o.weights = append(o.weights, WeightedCell{c, weight})
				sum.Add(new(big.Int).Mul(weight.Num(), &s.shares.Num[i]), new(big.Int).Mul(weight.Denom(), s.shares.Den))
			}
			inArm := shape.Treatments * shape.Outcomes
			clear(weights[s.Z*inArm : (s.Z+1)*inArm])
		}
		if slices.ContainsFunc(weights, func(weight *big.Rat) bool { return weight != nil && weight.Sign() != 0 }) {
			return nil // it is about an arm with nobody in it
		}
	}
	o.value = sum.Total()
	return o
}

// commonWeight returns the weight of the complete cells for which c stands, if they all have the same.
func commonWeight(shape table.Shape, c table.Cell, weights []*big.Rat) (weight *big.Rat, same bool) {
	same = true
	admitted(shape, c, func(cell int) {
		same = same && (weight == nil || weight.Cmp(weights[cell]) == 0)
		weight = weights[cell]
	})
	return weight, same
}

// divide turns the range of a numerator into that of its ratio to the quantity, which must be above zero.
func (o *observed) divide(r Range) Range {
	lower, upper := over(r.Lower, o.value), over(r.Upper, o.value)
	return Range{Status: Sharp, Lower: lower, Upper: upper, certify: func() *Certificate {
		c := r.certify()
		c.Lower.Dual.add(o.weights, new(big.Rat).Neg(lower))
		c.Upper.Dual.add(o.weights, upper)
		return c
	}}
}
