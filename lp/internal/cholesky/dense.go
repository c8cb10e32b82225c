package cholesky

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// A triangle is the upper half of a symmetric matrix of n rows, or its first few rows.
// Each row has room for all n entries.
type triangle struct {
	n       int
	entries []float64
}

// row returns row i from the diagonal on.
func (t triangle) row(i int) []float64 { return t.entries[i*t.n+i:][:t.n-i] }

// eliminate takes a pivot for each ridge. Those rows become the factor's, with the
// diagonal inverted, and the others are what is left to eliminate. It overwrites column.
func (t triangle) eliminate(ridges, column []float64) {
	for i := range t.n {
		row, above := t.row(i), column[:min(i, len(ridges))]
		for k := range above {
			above[k] = t.entries[k*t.n+i]
		}
		gonum.Implementation{}.Dgemv(blas.Trans, len(above), len(row), -1, t.entries[i:], t.n, above, 1, 1, row, 1)
		if i < len(ridges) {
			inverse := 1 / math.Sqrt(math.Abs(row[0])+ridges[i])
			floats.Scale(inverse, row)
			row[0] = inverse
		}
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
