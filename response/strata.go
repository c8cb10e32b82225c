package response

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// Share returns a stratum's share of everyone. It must not be modified.
func (s *Space) Share(stratum int) *big.Rat { return s.whole[stratum].term.value }

// PerPerson divides a stratum's quantities by its share, in place, and returns them.
// Unless they depend on the arms' sizes, they are then the same in every stratum.
func (s *Space) PerPerson(stratum int, quantities []Quantity) []Quantity {
	whole := s.whole[stratum].term
	if whole == s.zero {
		return quantities
	}
	inverse := intern(s.inverses, whole, func() *term { return s.constant(new(big.Rat).Inv(whole.value)) })
	for k, q := range quantities {
		quantities[k].term = s.mul(inverse, q.term)
	}
	return quantities
}

// A builtNetwork is a network with the quantities, and the number of statements, that it was built for.
type builtNetwork struct {
	*Network
	quantities []Quantity
	statements int
}

// NetworkIn is [Space.Network] for one of several strata, which shares its edges
// with the last stratum's if it can. It reports whether it does.
func (s *Space) NetworkIn(stratum int, quantities ...Quantity) (n *Network, shared bool, err error) {
	if len(s.whole) == 1 || s.whole[stratum].term == s.zero {
		n, err = s.Network(quantities...)
		return n, false, err
	}
	quantities = s.PerPerson(stratum, slices.Clone(quantities))
	if shared = len(s.statements) == s.last.statements && slices.Equal(quantities, s.last.quantities); !shared {
		if n, err = s.Network(quantities...); err != nil {
			return nil, false, err
		}
		s.last = builtNetwork{n, quantities, len(s.statements)}
	}
	return s.last.times(s.Share(stratum)), shared, nil
}

// times returns the network with its quantities multiplied by a factor.
func (n *Network) times(factor *big.Rat) *Network {
	scaled := *n
	scaled.payouts = lp.Vector{Num: make([]big.Int, len(n.payouts.Num)), Den: new(big.Int).Mul(n.payouts.Den, factor.Denom())}
	scaled.roundedPayouts = make([]float64, len(n.roundedPayouts))
	for i, rounded := range n.roundedPayouts {
		scaled.payouts.Num[i].Mul(&n.payouts.Num[i], factor.Num())
		scaled.roundedPayouts[i] = rounded * lp.Float(factor)
	}
	return &scaled
}
