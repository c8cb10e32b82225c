// Package lu solves equations in the basis of a simplex method. It keeps a sparse LU
// factorisation (Markowitz 1957), and the columns that have since been replaced in product form.
package lu

import (
	"gonum.org/v1/gonum/floats"
)

// dropTolerance is the size below which an entry is taken for rounding error.
const dropTolerance = 1e-11

type nonzero struct {
	at    int
	value float64
}

// Factors stand for a square matrix, and their zero value for the identity. Each column
// has the position of the row that it pivots on.
type Factors struct {
	// lower has the multiples of each pivot's row that were taken from later rows, and
	// upper the rest of each pivot's column. They leave out the pivots that have nothing to do.
	lower, upper []elimination
	entries      []nonzero
	// replaced has the position of each replacement, and etas its column less the identity's.
	replaced []int
	etas     []float64
}

type elimination struct {
	position int
	scale    float64
	entries  []nonzero
}

func (e *elimination) scatter(vector []float64) {
	if value := vector[e.position] * e.scale; value != 0 {
		vector[e.position] = value
		for _, entry := range e.entries {
			vector[entry.at] -= value * entry.value
		}
	}
}

func (e *elimination) gather(vector []float64) {
	value := vector[e.position]
	for _, entry := range e.entries {
		value -= vector[entry.at] * entry.value
	}
	vector[e.position] = value * e.scale
}

// Solve multiplies a column by the inverse, in place.
func (f *Factors) Solve(column []float64) {
	for k := range f.lower {
		f.lower[k].scatter(column)
	}
	for k := len(f.upper) - 1; k >= 0; k-- {
		f.upper[k].scatter(column)
	}
	for k, position := range f.replaced {
		if value := column[position]; value != 0 {
			floats.AddScaled(column, value, f.etas[k*len(column):][:len(column)])
		}
	}
}

// SolveRow multiplies a row by the inverse, in place.
func (f *Factors) SolveRow(row []float64) {
	for k := len(f.replaced) - 1; k >= 0; k-- {
		row[f.replaced[k]] += floats.Dot(row, f.etas[k*len(row):][:len(row)])
	}
	for k := range f.upper {
		f.upper[k].gather(row)
	}
	for k := len(f.lower) - 1; k >= 0; k-- {
		f.lower[k].gather(row)
	}
}

// Replace puts a column at a position. Its direction is the inverse times it.
func (f *Factors) Replace(position int, direction []float64) {
	f.replaced, f.etas = append(f.replaced, position), append(f.etas, direction...)
	eta := f.etas[len(f.etas)-len(direction):]
	floats.Scale(-1/direction[position], eta)
	eta[position] = 1/direction[position] - 1
}

// Replacements is the number of columns replaced since the last factorisation.
func (f *Factors) Replacements() int { return len(f.replaced) }

// Reset makes the matrix the identity.
func (f *Factors) Reset() {
	f.lower, f.upper, f.entries, f.replaced, f.etas = f.lower[:0], f.upper[:0], f.entries[:0], f.replaced[:0], f.etas[:0]
}
