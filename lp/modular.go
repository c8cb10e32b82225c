package lp

import (
	"cmp"
	"context"
	"math/big"
	"math/bits"
	"slices"
)

// prime is the modulus of exact factorisations. A matrix that is regular modulo
// a prime is regular, so an unlucky prime could only make us drop a column.
const (
	prime     = 1<<62 - 57
	primeBits = 61 // each digit holds at least this many bits
)

var bigPrime = new(big.Int).SetUint64(prime)

// mulMod needs no division, since 2^62 is only a little above the prime.
func mulMod(a, b uint64) uint64 {
	const low, excess = 1<<62 - 1, 1<<62 - prime
	hi, lo := bits.Mul64(a<<2, b)
	top, middle := bits.Mul64(hi, excess<<2)
	sum := lo>>2 + middle>>2 + top*excess
	return subMod(sum&low+(sum>>62)*excess, prime)
}

func subMod(a, b uint64) uint64 {
	difference := a - b
	return difference + prime&uint64(int64(difference)>>63)
}

func invMod(a uint64) uint64 {
	r0, r1, t0, t1 := int64(prime), int64(a), int64(0), int64(1)
	for r1 != 0 {
		q := r0 / r1
		r0, r1, t0, t1 = r1, r0-q*r1, t1, t0-q*t1
	}
	return smallResidue(t0)
}

func smallResidue(n int64) uint64 {
	if n %= prime; n < 0 {
		n += prime
	}
	return uint64(n)
}

func residue(n, scratch *big.Int) uint64 {
	if n.IsInt64() {
		return smallResidue(n.Int64())
	}
	return scratch.Mod(n, bigPrime).Uint64()
}

type modEntry struct {
	at    int
	value uint64
}

// An elimination is one step of Gaussian elimination.
type elimination struct {
	row, column int
	inverse     uint64     // of the pivot
	upper       []modEntry // the rest of the pivot row, by column
	lower       []modEntry // the multiple of it taken from each other row
}

// factorise eliminates a sparse integer matrix modulo the prime, always at the
// shortest row of the shortest column. There are as many steps as its rank,
// unless ctx ends.
func factorise(ctx context.Context, m int, columns []integerColumn) []elimination {
	rows := make([][]modEntry, m)
	users := make([][]int, len(columns)) // rows that have, or once had, each column
	lengths := make([]int, len(columns))
	waiting := make([]int, len(columns))
	var scratch big.Int
	for j, column := range columns {
		for k, i := range column.rows {
			if value := residue(&column.Num[k], &scratch); value != 0 {
				rows[i], users[j] = append(rows[i], modEntry{j, value}), append(users[j], i)
			}
		}
		lengths[j], waiting[j] = len(users[j]), j
	}
	find := func(i, j int) (int, bool) {
		return slices.BinarySearchFunc(rows[i], j, func(e modEntry, j int) int { return cmp.Compare(e.at, j) })
	}
	steps := make([]elimination, 0, m)
	var merged []modEntry
	for len(waiting) > 0 && (len(waiting)%contextInterval != 0 || ctx.Err() == nil) {
		shortest := 0
		for k, j := range waiting {
			if lengths[j] < lengths[waiting[shortest]] {
				shortest = k
			}
			if lengths[j] <= 1 {
				break
			}
		}
		step := elimination{row: -1, column: waiting[shortest]}
		waiting[shortest], waiting = waiting[0], waiting[1:]
		for _, i := range users[step.column] {
			if _, has := find(i, step.column); has && (step.row < 0 || len(rows[i]) < len(rows[step.row])) {
				step.row = i
			}
		}
		if step.row < 0 {
			continue
		}
		k, _ := find(step.row, step.column)
		step.inverse = invMod(rows[step.row][k].value)
		step.upper, rows[step.row] = slices.Delete(rows[step.row], k, k+1), nil
		for _, e := range step.upper {
			lengths[e.at]--
		}
		for _, i := range users[step.column] {
			k, has := find(i, step.column)
			if !has {
				continue
			}
			factor := mulMod(rows[i][k].value, step.inverse)
			step.lower = append(step.lower, modEntry{i, factor})
			rest := slices.Delete(rows[i], k, k+1)
			merged = merged[:0]
			for _, e := range step.upper {
				for len(rest) > 0 && rest[0].at < e.at {
					merged, rest = append(merged, rest[0]), rest[1:]
				}
				var value uint64
				if len(rest) > 0 && rest[0].at == e.at {
					value, rest = rest[0].value, rest[1:]
					lengths[e.at]--
				} else {
					users[e.at] = append(users[e.at], i)
				}
				if value = subMod(value, mulMod(factor, e.value)); value != 0 {
					merged = append(merged, modEntry{e.at, value})
					lengths[e.at]++
				}
			}
			merged = append(merged, rest...)
			rows[i] = append(rows[i][:0], merged...)
		}
		steps = append(steps, step)
	}
	return steps
}

// solveMod sets x to the solution of B x = b, and overwrites b.
func solveMod(steps []elimination, b, x []uint64) {
	for _, step := range steps {
		scatter(b, step.lower, b[step.row])
	}
	for _, step := range slices.Backward(steps) {
		x[step.column] = mulMod(gather(b[step.row], step.upper, x), step.inverse)
	}
}

// solveTransposedMod sets y to the solution of y B = c, and overwrites c.
func solveTransposedMod(steps []elimination, c, y []uint64) {
	for _, step := range steps {
		y[step.row] = mulMod(c[step.column], step.inverse)
		scatter(c, step.upper, y[step.row])
	}
	for _, step := range slices.Backward(steps) {
		y[step.row] = gather(y[step.row], step.lower, y)
	}
}

// scatter takes factor times a sparse vector from a dense one.
func scatter(dense []uint64, sparse []modEntry, factor uint64) {
	if factor != 0 {
		for _, e := range sparse {
			dense[e.at] = subMod(dense[e.at], mulMod(factor, e.value))
		}
	}
}

// gather takes the product of a sparse and a dense vector from a number.
func gather(from uint64, sparse []modEntry, dense []uint64) uint64 {
	for _, e := range sparse {
		from = subMod(from, mulMod(e.value, dense[e.at]))
	}
	return from
}
