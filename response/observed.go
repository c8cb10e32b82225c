package response

import (
	"math/big"
	"slices"
)

// Observed writes a quantity of a plain trial as a sum of weights on the cells in
// which a person is seen, numbered as in [Model.Cells], plus a constant. It returns
// false unless the quantity plainly is such a sum. The numbers must not be modified.
func (s *Space) Observed(q Quantity) (weights []*big.Rat, constant *big.Rat, ok bool) {
	if !s.model.IsInstrument() {
		return nil, nil, false
	}
	shape := s.model.shape
	weights = slices.Repeat([]*big.Rat{zeroRat}, shape.Cells())
	fixed, rest := s.split(q.term)
	for _, summand := range rest.parts(opAdd, nil) {
		z := summand.first
		if summand == s.zero {
			continue
		}
		if int(z) >= shape.Arms {
			return nil, nil, false
		}
		for x := range shape.Treatments {
			taking := s.restrict(summand, z, int32(x))
			for y := range shape.Outcomes {
				value := s.restrict(taking, int32(shape.Arms+x), int32(y))
				if !value.isConstant() {
					return nil, nil, false
				}
				weight := &weights[s.model.trialCell(z, int32(x), int32(y))]
				*weight = addRats(*weight, value.value)
			}
		}
	}
	return weights, fixed.value, true
}
