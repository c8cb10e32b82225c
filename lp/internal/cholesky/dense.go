package cholesky

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A triangle is the lower half of a symmetric matrix, row after row.
type triangle []float64

func (t triangle) row(i int) []float64 { return t[i*(i+1)/2:][:i+1] }

// eliminate takes a pivot for each ridge from a matrix of n rows. Those columns become
// the factor's, with the diagonal inverted, and the others are what is left to eliminate.
func (t triangle) eliminate(n int, ridges []float64) {
	pivots, i := len(ridges), 0
	for ; i+3 <= n; i += 3 {
		r0, r1, r2 := t.row(i), t.row(i+1), t.row(i+2)
		for j := 0; j < i; j += 2 {
			if j+1 == pivots || j+1 == i {
				t.settle(i, i+3, j, ridges)
				j--
				continue
			}
			a, b := t.row(j), t.row(j+1)
			a0, a1, a2, b0, b1, b2 := sixDots(a[:min(j, pivots)], b, r0, r1, r2)
			a0, a1, a2, b0, b1, b2 = r0[j]-a0, r1[j]-a1, r2[j]-a2, r0[j+1]-b0, r1[j+1]-b1, r2[j+1]-b2
			if j < pivots {
				a0, a1, a2 = a0*a[j], a1*a[j], a2*a[j]
				b0, b1, b2 = (b0-a0*b[j])*b[j+1], (b1-a1*b[j])*b[j+1], (b2-a2*b[j])*b[j+1]
			}
			r0[j], r1[j], r2[j], r0[j+1], r1[j+1], r2[j+1] = a0, a1, a2, b0, b1, b2
		}
		for j := i; j < i+3; j++ {
			t.settle(j, i+3, j, ridges)
		}
	}
	for j := 0; i < n && j < n; j++ {
		t.settle(max(i, j), n, j, ridges)
	}
}

// settle works out column j in some rows whose earlier columns are done.
func (t triangle) settle(from, to, j int, ridges []float64) {
	above := t.row(j)
	for i := from; i < to; i++ {
		row := t.row(i)
		switch row[j] -= dot(above[:min(j, len(ridges))], row); {
		case j >= len(ridges):
		case i == j:
			row[j] = 1 / math.Sqrt(math.Abs(row[j])+ridges[j])
		default:
			row[j] *= above[j]
		}
	}
}

// sixDots multiplies two vectors by three, as far as the first goes. It is the most that fits in the registers.
func sixDots(a, b, r0, r1, r2 []float64) (a0, a1, a2, b0, b1, b2 float64) {
	b, r0, r1, r2 = b[:len(a)], r0[:len(a)], r1[:len(a)], r2[:len(a)]
	for k, u := range a {
		v := b[k]
		a0 += r0[k] * u
		b0 += r0[k] * v
		a1 += r1[k] * u
		b1 += r1[k] * v
		a2 += r2[k] * u
		b2 += r2[k] * v
	}
	return a0, a1, a2, b0, b1, b2
}

// fewEntries is the length below which a plain loop beats a call.
const fewEntries = 16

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
