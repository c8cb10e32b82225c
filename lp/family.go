package lp

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// A Family solves small programs that differ only in their right-hand sides,
// exactly and in machine integers.
//
// It runs the dual simplex method, whose pivots depend on the right-hand side
// only through which row is infeasible. So it remembers each basis and where
// each row leads, and a solve soon costs a few small products. It is not safe
// for concurrent use.
type Family struct {
	rows    int
	columns [][]entry
	costs   []int64
	costDen int64
	known   map[string]*vertex
	current *vertex
}

type entry struct {
	row   int
	value int64
}

// A vertex is a basis whose duals are feasible. Its numbers are over the
// denominator det, the size of its determinant.
type vertex struct {
	det     int64
	basic   []basicRow // by ascending column, so that Bland's rule takes the first
	duals   []int64
	largest int64 // the greatest sum of sizes in a row of the inverse or in the duals
}

type basicRow struct {
	column  int // for an artificial, its row less the number of rows
	inverse []entry
	// next is where the row leads when it is too low, and when it is too high.
	next [2]*vertex
}

// deadEnd is where a row leads when it proves the program infeasible.
var deadEnd = new(vertex)

const (
	familyBits    = 20      // no number in a family's matrices is longer
	familyEntries = 1 << 21 // the most entries of inverses that it remembers
)

// NewFamily returns the family with these columns, or false unless their entries
// are small integers and their costs small fractions that are not negative.
func NewFamily(rows int, columns []Column) (*Family, bool) {
	f := &Family{rows: rows, known: map[string]*vertex{}}
	costs := make([]*big.Rat, len(columns))
	for j, column := range columns {
		var entries []entry
		for k, value := range column.Values {
			if !value.IsInt() || value.Num().BitLen() > familyBits/2 {
				return nil, false
			}
			entries = append(entries, entry{column.Rows[k], value.Num().Int64()})
		}
		f.columns, costs[j] = append(f.columns, entries), column.Cost
	}
	scaled := NewVector(costs)
	for j := range scaled.Num {
		if cost := &scaled.Num[j]; cost.Sign() < 0 || max(cost.BitLen(), scaled.Den.BitLen()) > familyBits {
			return nil, false
		}
		f.costs = append(f.costs, scaled.Num[j].Int64())
	}
	f.costDen, f.current = scaled.Den.Int64(), &vertex{det: 1, duals: make([]int64, rows), largest: 1}
	for row := range rows {
		f.current.basic = append(f.current.basic, basicRow{column: row - rows, inverse: []entry{{row, 1}}})
	}
	return f, rows < 1<<(familyBits/2)
}

func dot(entries []entry, dense []int64) int64 {
	var sum int64
	for _, e := range entries {
		sum += e.value * dense[e.row]
	}
	return sum
}

// Solve returns the least cost as num/den, with the status Optimal or
// Infeasible. It returns false if the numbers are too large for it.
func (f *Family) Solve(rhs []int64) (num, den int64, status Status, ok bool) {
	var sizes int64
	for _, b := range rhs {
		sizes |= max(b, -b)
	}
	for v := f.current; sizes >= 0 && float64(sizes)*float64(v.largest) < 1<<62; {
		f.current = v
		position, side := v.infeasibleRow(rhs)
		if position < 0 {
			for row, dual := range v.duals {
				num += dual * rhs[row]
			}
			return num, v.det * f.costDen, Optimal, true
		}
		next := &v.basic[position].next[side]
		if *next == nil {
			*next = f.pivot(v, position, side)
		}
		if v = *next; v == nil || v == deadEnd {
			return 0, 1, Infeasible, v != nil
		}
	}
	return 0, 1, Infeasible, false
}

func (v *vertex) infeasibleRow(rhs []int64) (position, side int) {
	for i := range v.basic {
		if x := dot(v.basic[i].inverse, rhs); x < 0 {
			return i, 0
		} else if x > 0 && v.basic[i].column < 0 {
			return i, 1
		}
	}
	return -1, 0
}

func (f *Family) spread(entries []entry, factor int64) []int64 {
	dense := make([]int64, f.rows)
	for _, e := range entries {
		dense[e.row] = e.value * factor
	}
	return dense
}

// pivot returns the vertex after a row leaves, or nil if its numbers grow too large.
func (f *Family) pivot(v *vertex, position, side int) *vertex {
	row := f.spread(v.basic[position].inverse, int64(2*side-1))
	entering := -1
	var pivot, reduced int64
	for j, column := range f.columns {
		if alpha := dot(column, row); alpha >= 1<<familyBits {
			return nil
		} else if alpha > 0 {
			if r := f.costs[j]*v.det - dot(column, v.duals); entering < 0 || r*pivot < reduced*alpha {
				entering, pivot, reduced = j, alpha, r
			}
		}
	}
	if entering < 0 {
		return deadEnd
	}
	// Fraction-free elimination: each division by the old determinant is exact.
	next := &vertex{det: pivot, basic: make([]basicRow, f.rows), duals: make([]int64, f.rows)}
	var size int64
	for j := range next.duals {
		next.duals[j] = (v.duals[j]*pivot + reduced*row[j]) / v.det
		size += max(next.duals[j], -next.duals[j])
	}
	next.largest = size
	column := f.spread(f.columns[entering], 1)
	for i, old := range v.basic {
		dense, d := f.spread(old.inverse, pivot), dot(old.inverse, column)
		next.basic[i].column, size = old.column, 0
		for j := range dense {
			value := (dense[j] - d*row[j]) / v.det
			if i == position {
				next.basic[i].column, value = entering, row[j]
			}
			if value != 0 {
				next.basic[i].inverse, size = append(next.basic[i].inverse, entry{j, value}), size+max(value, -value)
			}
		}
		next.largest = max(next.largest, size)
	}
	if next.largest >= 1<<familyBits {
		return nil
	}
	return f.remember(next)
}

// remember returns the known vertex with the same basis, if there is one.
func (f *Family) remember(v *vertex) *vertex {
	slices.SortFunc(v.basic, func(a, b basicRow) int { return a.column - b.column })
	var key []byte
	for _, row := range v.basic {
		key = binary.AppendVarint(key, int64(row.column))
	}
	if known, ok := f.known[string(key)]; ok {
		return known
	}
	if len(f.known)*f.rows*f.rows > familyEntries {
		clear(f.known) // nothing leads from the new vertex to the old ones, so they are freed
	}
	f.known[string(key)] = v
	return v
}
