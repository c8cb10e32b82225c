package lp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// dropTolerance is the size below which an entry is taken for rounding error.
// Dropping these keeps a sparse inverse sparse.
const dropTolerance = 1e-11

// An inverse is a basis's explicit inverse, by columns. Against a factorisation
// it makes a sparse column's direction very cheap, which is what lets the
// search afford steepest-edge weights for columns that it has never seen.
type inverse struct {
	m       int
	entries []float64
	// only[j] is the position of column j's one entry, while row j's slack or
	// artificial is basic, and otherwise -1.
	only []int
}

// reset makes v the identity, in the same memory if it has any.
func (v *inverse) reset(m int) {
	if clear(v.entries); v.entries == nil {
		*v = inverse{m, make([]float64, m*m), make([]int, m)}
	}
	for i := range m {
		v.entries[i*m+i], v.only[i] = 1, i
	}
}

func (v inverse) column(j int) []float64 { return v.entries[j*v.m : (j+1)*v.m] }

// times sets into to the inverse times a column.
func (v inverse) times(a *FloatColumn, into []float64) {
	clear(into)
	for k, row := range a.Rows {
		if i := v.only[row]; i >= 0 {
			into[i] += a.Values[k] * v.column(row)[i]
		} else {
			floats.AddScaled(into, a.Values[k], v.column(row))
		}
	}
}

// A direction is the inverse times an entering column, with its non-zero positions.
type direction struct {
	values  []float64
	nonzero []int
	of      *FloatColumn
}

func (d *direction) set(v inverse, a *FloatColumn) {
	v.times(a, d.values)
	d.of, d.nonzero = a, d.nonzero[:0]
	for i, value := range d.values {
		if math.Abs(value) > dropTolerance {
			d.nonzero = append(d.nonzero, i)
		} else {
			d.values[i] = 0
		}
	}
}

// replace updates the inverse for the column with direction d entering at
// position p, and sets row to the new inverse's row p.
func (v inverse) replace(p int, d *direction, row []float64) {
	scale := 1 / d.values[p]
	dense := 3*len(d.nonzero) > v.m
	for j := range v.m {
		column := v.column(j)
		if v.only[j] == p {
			v.only[j] = -1
		}
		if v.only[j] >= 0 || math.Abs(column[p]) <= dropTolerance {
			row[j] = 0
			continue
		}
		r := column[p] * scale
		if dense {
			floats.AddScaled(column, -r, d.values)
		} else {
			for _, i := range d.nonzero {
				column[i] -= r * d.values[i]
			}
		}
		column[p], row[j] = r, r
	}
	if len(d.of.Rows) == 1 {
		j := d.of.Rows[0]
		for _, i := range d.nonzero {
			v.column(j)[i] = 0 // exactly, where rounding left a trace
		}
		v.column(j)[p], v.only[j] = 1/d.of.Values[0], p
	}
}
