package lp

import (
	"math/big"
	"slices"
)

// A Sum adds up many fractions, of which many have the same denominator. The zero value is 0.
type Sum struct {
	positions map[string]int
	terms     [][2]*big.Int
	key       []byte
}

// Add adds num/den, whose denominator is above zero. It keeps neither number.
func (s *Sum) Add(num, den *big.Int) {
	size := (den.BitLen() + 7) / 8
	s.key = den.FillBytes(slices.Grow(s.key[:0], size)[:size])
	if at, known := s.positions[string(s.key)]; known {
		s.terms[at][0].Add(s.terms[at][0], num)
		return
	}
	if s.positions == nil {
		s.positions = map[string]int{}
	}
	s.positions[string(s.key)] = len(s.terms)
	s.terms = append(s.terms, [2]*big.Int{new(big.Int).Set(num), new(big.Int).Set(den)})
}

// Total returns the sum as a new number.
func (s *Sum) Total() *big.Rat { return sumOf(s.terms) }

// sumOf halves the list, which keeps most of the additions on small denominators.
func sumOf(terms [][2]*big.Int) *big.Rat {
	switch len(terms) {
	case 0:
		return new(big.Rat)
	case 1:
		return new(big.Rat).SetFrac(terms[0][0], terms[0][1])
	}
	sum := sumOf(terms[:len(terms)/2])
	return sum.Add(sum, sumOf(terms[len(terms)/2:]))
}
