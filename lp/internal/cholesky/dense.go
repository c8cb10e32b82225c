package cholesky

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A triangle is the upper half of a symmetric matrix of n rows, row after row, or its first few rows.
type triangle struct {
	n       int
	entries []float64
}

// start returns where row i would begin if it had the entries left of the diagonal.
func (t triangle) start(i int) int { return i*t.n - i*(i+1)/2 }

// row returns row i from the diagonal on.
func (t triangle) row(i int) []float64 { return t.entries[t.start(i)+i:][:t.n-i] }

// eliminate takes a pivot for each ridge. Those rows become the factor's, with the
// diagonal inverted, and the others are what is left to eliminate.
func (t triangle) eliminate(ridges []float64) {
	for i := 0; i < t.n; i += 2 {
		first := t.row(i)
		if i+1 == t.n {
			for k := range min(i, len(ridges)) {
				above := t.entries[t.start(k)+i]
				first[0] -= above * above
			}
			finish(first, ridges[min(i, len(ridges)):])
			return
		}
		second := t.row(i + 1)
		t.subtractAbove(i, min(i, len(ridges)), first, second)
		if i < len(ridges) {
			finish(first, ridges[i:])
			subtract(second, first[1], first[1:])
			finish(second, ridges[i+1:])
		}
	}
}

// finish makes a row the factor's, if there is a ridge left for it.
func finish(row, ridges []float64) {
	if len(ridges) > 0 {
		inverse := 1 / math.Sqrt(math.Abs(row[0])+ridges[0])
		floats.Scale(inverse, row)
		row[0] = inverse
	}
}

// subtractAbove takes what some first rows of the factor account for from rows i and i + 1.
// It takes them four at a time, which is the most that fits in the registers.
func (t triangle) subtractAbove(i, pivots int, first, second []float64) {
	var held [4][]float64
	count := 0
	for k, at := 0, i; k < pivots; k, at = k+1, at+t.n-k-1 {
		above := t.entries[at:][:len(first)]
		if above[0] == 0 && above[1] == 0 {
			continue
		}
		first[0] -= above[0] * above[0]
		held[count] = above
		if count++; count == len(held) {
			subtractFour(first[1:], second, held[0], held[1], held[2], held[3])
			count = 0
		}
	}
	for _, above := range held[:count] {
		subtract(first[1:], above[0], above[1:])
		subtract(second, above[1], above[1:])
	}
}

func subtractFour(first, second, a, b, c, d []float64) {
	a0, b0, c0, d0, a1, b1, c1, d1 := a[0], b[0], c[0], d[0], a[1], b[1], c[1], d[1]
	n := len(first)
	second, a, b, c, d = second[:n], a[1:][:n], b[1:][:n], c[1:][:n], d[1:][:n]
	for j := range first {
		aj, bj, cj, dj := a[j], b[j], c[j], d[j]
		first[j] -= (a0*aj + b0*bj) + (c0*cj + d0*dj)
		second[j] -= (a1*aj + b1*bj) + (c1*cj + d1*dj)
	}
}

// fewEntries is the length below which a plain loop beats a call.
const fewEntries = 12

// dot multiplies two vectors, as far as the first goes.
func dot(a, b []float64) (sum float64) {
	if b = b[:len(a)]; len(a) >= fewEntries {
		return floats.Dot(a, b)
	}
	for k, u := range a {
		sum += u * b[k]
	}
	return sum
}

// subtract takes a multiple of one vector from another, as far as that goes.
func subtract(from []float64, multiple float64, taken []float64) {
	if taken = taken[:len(from)]; len(from) >= fewEntries {
		floats.AddScaled(from, -multiple, taken)
		return
	}
	for k, u := range taken {
		from[k] -= multiple * u
	}
}
