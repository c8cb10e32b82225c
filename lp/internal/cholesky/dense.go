package cholesky

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// A panel is the first few rows of the upper half of a symmetric matrix. Each has room for all n entries.
type panel struct {
	n, rows int
	entries []float64
}

// row returns row i from the diagonal on.
func (p panel) row(i int) []float64 { return p.entries[i*p.n+i:][:p.n-i] }

// subtractProducts takes from a vector what the first few rows of a factor add to row i of its matrix, from the diagonal on.
func (p panel) subtractProducts(from []float64, rows, i int) {
	gonum.Implementation{}.Dgemv(blas.Trans, rows, p.n-i, -1, p.entries[i:], p.n, p.entries[i:], p.n, 1, from, 1)
}

// eliminate turns the rows into those of the factor, with the diagonal inverted. Each pivot has a ridge added.
func (p panel) eliminate(ridges []float64) {
	for i := range p.rows {
		row := p.row(i)
		p.subtractProducts(row, i, i)
		inverse := 1 / math.Sqrt(math.Abs(row[0])+ridges[i])
		floats.Scale(inverse, row)
		row[0] = inverse
	}
}

// scatterProducts is subtractProducts for all the rows, and a vector in which the entries have some places. It overwrites scratch.
func (p panel) scatterProducts(from []float64, places []int32, i int, scratch []float64) {
	switch p.rows {
	case 1:
		addScattered(from, places, -p.entries[i], p.entries[i:])
	case 2:
		a, b := p.entries[i:][:len(places)], p.entries[p.n+i:][:len(places)]
		a0, b0 := a[0], b[0]
		for l, place := range places {
			from[place] -= a0*a[l] + b0*b[l]
		}
	default:
		scratch = scratch[:len(places)]
		clear(scratch)
		p.subtractProducts(scratch, p.rows, i)
		for l, place := range places {
			from[place] += scratch[l]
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
