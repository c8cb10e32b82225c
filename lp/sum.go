package lp

import (
	"math/big"
	"slices"
)

// A Sum adds up many fractions, of which many have the same denominator. The zero value is 0.
type Sum struct {
	terms   [][2]*big.Int
	earlier []*big.Rat // the totals of terms that are no longer held
	// The positions in terms of short and long denominators.
	short   map[int64]int
	long    map[string]int
	key     []byte
	scratch big.Int
}

// Add adds num/den, whose denominator is above zero. It keeps neither number.
func (s *Sum) Add(num, den *big.Int) {
	if den.IsInt64() {
		s.addOver(num, den.Int64())
		return
	}
	size := (den.BitLen() + 7) / 8
	s.key = den.FillBytes(slices.Grow(s.key[:0], size)[:size])
	at, known := s.long[string(s.key)]
	if !known {
		at = newTerm(s, &s.long, string(s.key), new(big.Int).Set(den))
	}
	s.terms[at][0].Add(s.terms[at][0], num)
}

// AddShort is [Sum.Add] for machine integers.
func (s *Sum) AddShort(num, den int64) { s.addOver(s.scratch.SetInt64(num), den) }

func (s *Sum) addOver(num *big.Int, den int64) {
	at, known := s.short[den]
	if !known {
		at = newTerm(s, &s.short, den, big.NewInt(den))
	}
	s.terms[at][0].Add(s.terms[at][0], num)
}

// newTerm appends the term 0/den, and returns its position.
func newTerm[K comparable](s *Sum, positions *map[K]int, key K, den *big.Int) int {
	const mostHeld = 1 << 14
	if len(s.terms) == mostHeld {
		s.earlier, s.terms = append(s.earlier, sumOf(s.terms)), s.terms[:0]
		clear(s.short)
		clear(s.long)
	}
	if *positions == nil {
		*positions = map[K]int{}
	}
	(*positions)[key] = len(s.terms)
	s.terms = append(s.terms, [2]*big.Int{new(big.Int), den})
	return len(s.terms) - 1
}

// Total returns the sum as a new number.
func (s *Sum) Total() *big.Rat {
	total := sumOf(s.terms)
	for _, part := range s.earlier {
		total.Add(total, part)
	}
	return total
}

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
