package lp

import (
	"math"
	"math/big"
)

// exactBits is the length of the longest integers that a float64 holds exactly.
const exactBits = 53

// A Vector is a list of rationals over one positive denominator, which spares
// exact arithmetic a greatest common divisor at every step.
type Vector struct {
	Num []big.Int
	Den *big.Int
}

// NewVector puts values over their least common denominator. Nil is zero.
func NewVector(values []*big.Rat) Vector {
	v := Vector{Num: make([]big.Int, len(values)), Den: big.NewInt(1)}
	var scratch big.Int
	for _, value := range values {
		if value != nil && !value.IsInt() && scratch.Rem(v.Den, value.Denom()).Sign() != 0 {
			scratch.GCD(nil, nil, &scratch, value.Denom())
			v.Den.Mul(v.Den, scratch.Quo(value.Denom(), &scratch))
		}
	}
	for i, value := range values {
		switch {
		case value == nil || value.Sign() == 0:
		case value.IsInt():
			v.Num[i].Mul(v.Den, value.Num())
		default:
			v.Num[i].Mul(scratch.Quo(v.Den, value.Denom()), value.Num())
		}
	}
	return v
}

// At returns entry i as a new number.
func (v Vector) At(i int) *big.Rat { return new(big.Rat).SetFrac(&v.Num[i], v.Den) }

// Float returns entry i, rounded.
func (v Vector) Float(i int) float64 {
	if v.Num[i].BitLen() <= exactBits && v.Den.BitLen() <= exactBits {
		return float64(v.Num[i].Int64()) / float64(v.Den.Int64())
	}
	return Float(v.At(i))
}

// Dot returns the inner product of two vectors of one length.
func (v Vector) Dot(w Vector) *big.Rat {
	var sum, product big.Int
	for i := range v.Num {
		sum.Add(&sum, product.Mul(&v.Num[i], &w.Num[i]))
	}
	return new(big.Rat).SetFrac(&sum, product.Mul(v.Den, w.Den))
}

// Exceeds reports whether v·column is more than the column's cost, or more
// than zero unless costed.
func (v Vector) Exceeds(column Column, costed bool) bool {
	values := NewVector(column.Values)
	var sum, product big.Int
	for k, row := range column.Rows {
		sum.Add(&sum, product.Mul(&v.Num[row], &values.Num[k]))
	}
	if !costed || column.Cost.Sign() == 0 {
		return sum.Sign() > 0
	}
	product.Mul(product.Mul(v.Den, values.Den), column.Cost.Num())
	return sum.Mul(&sum, column.Cost.Denom()).Cmp(&product) > 0
}

// Float returns the float64 nearest to r. It is r.Float64, but quick for the
// small fractions that fill most programs.
func Float(r *big.Rat) float64 {
	if r.Num().BitLen() <= exactBits {
		if r.IsInt() {
			return float64(r.Num().Int64())
		}
		if r.Denom().BitLen() <= exactBits {
			return float64(r.Num().Int64()) / float64(r.Denom().Int64())
		}
	}
	f, _ := r.Float64()
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

func (v Vector) floats() []float64 {
	rounded := make([]float64, len(v.Num))
	for i := range rounded {
		rounded[i] = v.Float(i)
	}
	return rounded
}

// Combine returns the sum of some vectors of one length, each times its weight. A nil weight is zero.
func Combine(weights []*big.Rat, vectors []Vector) Vector {
	scaled := make([]*big.Rat, len(vectors))
	for k, v := range vectors {
		if weights[k] != nil {
			scaled[k] = new(big.Rat).SetFrac(weights[k].Num(), new(big.Int).Mul(weights[k].Denom(), v.Den))
		}
	}
	factors := NewVector(scaled)
	sum := Vector{make([]big.Int, len(vectors[0].Num)), factors.Den}
	var product big.Int
	for k, v := range vectors {
		for i := range v.Num {
			sum.Num[i].Add(&sum.Num[i], product.Mul(&factors.Num[k], &v.Num[i]))
		}
	}
	return sum
}

// extended is [Concat] for two, and may use v's spare room.
func (v Vector) extended(more Vector) Vector {
	factor, rest := new(big.Int).QuoRem(v.Den, more.Den, new(big.Int))
	if rest.Sign() != 0 {
		return Concat([]Vector{v, more})
	}
	for i := range more.Num {
		v.Num = append(v.Num, *new(big.Int).Mul(&more.Num[i], factor))
	}
	return v
}

// Concat returns some vectors one after another.
func Concat(vectors []Vector) Vector {
	inverses := make([]*big.Rat, len(vectors))
	for k, v := range vectors {
		inverses[k] = new(big.Rat).SetFrac(big.NewInt(1), v.Den)
	}
	factors := NewVector(inverses)
	all := Vector{Den: factors.Den}
	for k, v := range vectors {
		for i := range v.Num {
			all.Num = append(all.Num, *new(big.Int).Mul(&v.Num[i], &factors.Num[k]))
		}
	}
	return all
}
