package lp

import (
	"context"
	"math/big"
)

// An integerColumn is a column as integers over its own denominator.
type integerColumn struct {
	rows []int
	Vector
}

// An exactBasis solves systems in a basis B exactly, by Dixon's lifting: one
// factorisation modulo a prime gives the solution digit by digit, and no
// fraction is formed until the end.
type exactBasis struct {
	keys    Basis
	columns []integerColumn
	costs   []*big.Rat // nil for an artificial
	steps   []elimination
}

// newExactBasis factorises start, first completing it to a basis if it is not one.
// Here and in its methods, results mean nothing once ctx has ended.
func newExactBasis(ctx context.Context, p Problem, start Basis) *exactBasis {
	m := len(p.RHS)
	if len(start) == m {
		if b := factorised(ctx, p, start); len(b.steps) == m {
			return b
		}
	}
	var listed Basis
	for _, key := range start {
		if key != nil {
			listed = append(listed, key)
		}
	}
	completed := make(Basis, m)
	for _, step := range factorised(ctx, p, listed).steps {
		completed[step.row] = listed[step.column]
	}
	return factorised(ctx, p, completed)
}

// sharedVector is [NewVector] for reading only, so that integers need no copy.
func sharedVector(values []*big.Rat) Vector {
	v := Vector{make([]big.Int, len(values)), units.Den}
	for i, value := range values {
		if !value.IsInt() {
			return NewVector(values)
		}
		v.Num[i] = *value.Num()
	}
	return v
}

func factorised(ctx context.Context, p Problem, keys Basis) *exactBasis {
	b := &exactBasis{keys: keys, columns: make([]integerColumn, len(keys)), costs: make([]*big.Rat, len(keys))}
	unit := NewVector([]*big.Rat{big.NewRat(1, 1)})
	for i, key := range keys {
		if key == nil {
			b.columns[i] = integerColumn{[]int{i}, unit}
			continue
		}
		column := p.Source.Column(key)
		b.columns[i], b.costs[i] = integerColumn{column.Rows, sharedVector(column.Values)}, column.Cost
	}
	b.steps = factorise(ctx, len(p.RHS), b.columns)
	return b
}

// solve returns x with B x = rhs.
func (b *exactBasis) solve(ctx context.Context, rhs Vector) Vector {
	x := b.lift(ctx, rhs.Num, false)
	for i := range x.Num {
		if den := b.columns[i].Den; den.BitLen() > 1 {
			x.Num[i].Mul(&x.Num[i], den)
		}
	}
	x.Den.Mul(x.Den, rhs.Den)
	return x
}

// solveTransposed returns y with y B = costs.
func (b *exactBasis) solveTransposed(ctx context.Context, costs Vector) Vector {
	scaled := integers(len(costs.Num), 64)
	for i := range scaled {
		scaled[i].Mul(&costs.Num[i], b.columns[i].Den)
	}
	y := b.lift(ctx, scaled, true)
	y.Den.Mul(y.Den, costs.Den)
	return y
}

// subtractProduct takes the integer matrix, or its transpose, times x from residual.
func (b *exactBasis) subtractProduct(residual, x []big.Int, transposed bool) {
	var product big.Int
	for j, column := range b.columns {
		for k, i := range column.rows {
			to, from := &residual[i], &x[j]
			if transposed {
				to, from = &residual[j], &x[i]
			}
			switch value := &column.Num[k]; {
			case from.Sign() == 0:
			case value.BitLen() == 1:
				addSigned(to, from, -value.Sign())
			default:
				to.Sub(to, product.Mul(from, value))
			}
		}
	}
}

// integers returns n zeros that can grow to this many bits without allocating.
func integers(n, bits int) []big.Int {
	words := bits/32 + 2
	store, list := make([]big.Word, n*words), make([]big.Int, n)
	for i := range list {
		list[i].SetBits(store[i*words : i*words : (i+1)*words])
	}
	return list
}

// lift solves the integer system. The fractions' sizes are unknown, so it
// tries to recognise them at growing precisions and multiplies back to be sure.
func (b *exactBasis) lift(ctx context.Context, rhs []big.Int, transposed bool) Vector {
	m, rhsBits := len(rhs), 0
	for i := range rhs {
		rhsBits = max(rhsBits, rhs[i].BitLen())
	}
	residual, expansion, digits := integers(m, rhsBits+64), integers(m, rhsBits+128), integers(m, 0)
	for i := range rhs {
		residual[i].Set(&rhs[i])
	}
	reduced, solution := make([]uint64, m), make([]uint64, m)
	modulus := big.NewInt(1)
	var scratch big.Int
	for precision, spare := 0, 24; ctx.Err() == nil; {
		for i := range residual {
			reduced[i] = residue(&residual[i], &scratch)
		}
		if transposed {
			solveTransposedMod(b.steps, reduced, solution)
		} else {
			solveMod(b.steps, reduced, solution)
		}
		for i, digit := range solution {
			expansion[i].Add(&expansion[i], scratch.Mul(digits[i].SetUint64(digit), modulus))
		}
		modulus.Mul(modulus, bigPrime)
		if precision += primeBits; precision >= rhsBits+spare {
			if x, ok := recognise(expansion, modulus, (precision-rhsBits)/2-4); ok && b.solves(x, rhs, transposed) {
				return x
			}
			spare = 2 * (precision - rhsBits)
		}
		b.subtractProduct(residual, digits, transposed)
		for i := range residual {
			residual[i].QuoRem(&residual[i], bigPrime, &scratch)
		}
	}
	return Vector{Num: make([]big.Int, m), Den: big.NewInt(1)}
}

func (b *exactBasis) solves(x Vector, rhs []big.Int, transposed bool) bool {
	residual := integers(len(rhs), 128)
	for i := range rhs {
		residual[i].Mul(&rhs[i], x.Den)
	}
	b.subtractProduct(residual, x.Num, transposed)
	for i := range residual {
		if residual[i].Sign() != 0 {
			return false
		}
	}
	return true
}

// recognise finds fractions congruent to the residues whose common denominator
// has at most denominatorBits, by the extended Euclidean algorithm.
func recognise(residues []big.Int, modulus *big.Int, denominatorBits int) (Vector, bool) {
	numeratorBits := modulus.BitLen() - denominatorBits - 3
	x := Vector{Num: integers(len(residues), modulus.BitLen()), Den: big.NewInt(1)}
	var product, quotient big.Int
	for i := range residues {
		n := &x.Num[i]
		quotient.QuoRem(product.Mul(&residues[i], x.Den), modulus, n)
		if n.BitLen() <= numeratorBits {
			continue
		}
		r0, r1, t0, t1 := new(big.Int).Set(modulus), new(big.Int).Set(n), big.NewInt(0), big.NewInt(1)
		for r1.BitLen() > numeratorBits {
			quotient.QuoRem(r0, r1, r0)
			t0.Sub(t0, product.Mul(&quotient, t1))
			r0, r1, t0, t1 = r1, r0, t1, t0
		}
		if t1.Sign() < 0 {
			r1.Neg(r1)
			t1.Neg(t1)
		}
		n.Set(r1)
		if t1.BitLen() == 1 {
			continue
		}
		if x.Den.Mul(x.Den, t1).BitLen() > denominatorBits {
			return Vector{}, false
		}
		for j := range i {
			x.Num[j].Mul(&x.Num[j], t1)
		}
	}
	return x, true
}
