package lp

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// A Family solves small programs that differ only in their right-hand sides,
// exactly and mostly in machine integers.
//
// It runs the dual simplex method, whose pivots depend on the right-hand side
// only through which row is infeasible. So it remembers each basis and where
// each row leads, and a solve soon costs a few small products. It is not safe
// for concurrent use.
type Family struct {
	rows    int
	columns [][]entry
	costs   Vector
	known   map[string]*Vertex
	current *Vertex

	sum, scratch big.Int
}

type entry struct {
	row   int
	value int64
}

// A Vertex is a basis of a [Family] whose duals are feasible. Its numbers are over
// the denominator det, the size of its determinant.
type Vertex struct {
	det   int64
	basic []basicRow // by ascending column, so that Bland's rule takes the first
	duals Vector     // over the costs' denominator as well
	// small has the duals too, and dualSize the sum of their sizes, which is infinite if they are long.
	small    []int64
	dualSize float64
	rowSize  float64 // the greatest sum of sizes in a row of the inverse
}

type basicRow struct {
	column  int // for an artificial, its row less the number of rows
	inverse []entry
	// next is where the row leads when it is too low, and when it is too high.
	next [2]*Vertex
}

// deadEnd is where a row leads when it proves the program infeasible.
var deadEnd = new(Vertex)

const (
	familyBits    = 20      // no number in a family's matrices is longer
	familyEntries = 1 << 21 // the most entries of inverses that it remembers
)

// NewFamily returns the family with these columns, or false unless their entries
// are small integers and their costs are not negative.
func NewFamily(rows int, columns []Column) (*Family, bool) {
	f := &Family{rows: rows}
	costs := make([]*big.Rat, len(columns))
	for j, column := range columns {
		if column.Cost.Sign() < 0 {
			return nil, false
		}
		var entries []entry
		for k, value := range column.Values {
			if !value.IsInt() || value.Num().BitLen() > familyBits/2 {
				return nil, false
			}
			entries = append(entries, entry{column.Rows[k], value.Num().Int64()})
		}
		f.columns, costs[j] = append(f.columns, entries), column.Cost
	}
	return f.WithCosts(NewVector(costs)), rows < 1<<(familyBits/2)
}

// WithCosts returns a new family with the same columns and other costs, none of them negative.
func (f *Family) WithCosts(costs Vector) *Family {
	start := &Vertex{det: 1, rowSize: 1, basic: make([]basicRow, f.rows), duals: Vector{make([]big.Int, f.rows), costs.Den}}
	for row := range f.rows {
		start.basic[row] = basicRow{column: row - f.rows, inverse: []entry{{row, 1}}}
	}
	start.shorten()
	return &Family{rows: f.rows, columns: f.columns, costs: costs, known: map[string]*Vertex{}, current: start}
}

// Len is the number of columns.
func (f *Family) Len() int { return len(f.columns) }

// shorten sets small and dualSize.
func (v *Vertex) shorten() {
	v.small, v.dualSize = make([]int64, len(v.basic)), math.Inf(1)
	if v.duals.Den.BitLen() > familyBits {
		return
	}
	var size int64
	for row := range v.small {
		if v.duals.Num[row].BitLen() > 2*familyBits {
			return
		}
		v.small[row] = v.duals.Num[row].Int64()
		size += max(v.small[row], -v.small[row])
	}
	v.dualSize = float64(size)
}

// longDot sets sum to the product of small entries and long integers.
func longDot(sum, scratch *big.Int, entries []entry, dense []big.Int) *big.Int {
	sum.SetInt64(0)
	for _, e := range entries {
		switch e.value {
		case 1:
			sum.Add(sum, &dense[e.row])
		case -1:
			sum.Sub(sum, &dense[e.row])
		default:
			sum.Add(sum, scratch.Mul(scratch.SetInt64(e.value), &dense[e.row]))
		}
	}
	return sum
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
	v, size := f.findShort(rhs)
	if v == nil || v == deadEnd || size*v.dualSize >= 1<<62 {
		return 0, 1, Infeasible, v == deadEnd
	}
	for row, dual := range v.small {
		num += dual * rhs[row]
	}
	return num, v.det * f.costs.Den.Int64(), Optimal, true
}

// FindShort is a quicker [Family.Find] that returns nil unless there is an optimal basis in machine integers.
func (f *Family) FindShort(rhs []int64) *Vertex {
	if v, _ := f.findShort(rhs); v != deadEnd {
		return v
	}
	return nil
}

// findShort returns the optimal basis, or deadEnd, or nil if the numbers are too large.
// The size is above that of every entry of the right-hand side.
func (f *Family) findShort(rhs []int64) (v *Vertex, size float64) {
	var sizes uint64
	for _, b := range rhs {
		sizes |= uint64(max(b, -b))
	}
	size = float64(sizes) + 1
	for v = f.current; size*v.rowSize < 1<<62; {
		f.current = v
		position, side := v.infeasibleRow(rhs)
		if position < 0 {
			return v, size
		}
		if v = f.next(v, position, side); v == nil || v == deadEnd {
			return v, size
		}
	}
	return nil, size
}

// next returns where a row leads, which is nil if the numbers there are too large.
func (f *Family) next(v *Vertex, position, side int) *Vertex {
	next := &v.basic[position].next[side]
	if *next == nil {
		*next = f.pivot(v, position, side)
	}
	return *next
}

// Find is [Family.Solve] for integers of any length. It returns the optimal basis,
// or duals that prove the program infeasible, or neither if the basis is too large.
func (f *Family) Find(rhs []big.Int) (optimal *Vertex, infeasible *Vector) {
	for v := f.current; v != nil; {
		f.current = v
		side := 0
		position := slices.IndexFunc(v.basic, func(row basicRow) bool {
			sign := longDot(&f.sum, &f.scratch, row.inverse, rhs).Sign()
			side = max(0, sign)
			return sign < 0 || (sign > 0 && row.column < 0)
		})
		if position < 0 {
			return v, nil
		}
		if v = f.next(v, position, side); v == deadEnd {
			duals := &Vector{make([]big.Int, f.rows), big.NewInt(1)}
			for _, e := range f.current.basic[position].inverse {
				duals.Num[e.row].SetInt64(e.value * int64(2*side-1))
			}
			return nil, duals
		}
	}
	return nil, nil
}

// Duals returns a copy of the duals. Their denominator is the costs' times det.
func (v *Vertex) Duals() (duals Vector, det int64) {
	duals = Vector{make([]big.Int, len(v.basic)), new(big.Int).Mul(v.duals.Den, big.NewInt(v.det))}
	for row := range duals.Num {
		duals.Num[row].Set(&v.duals.Num[row])
	}
	return duals, v.det
}

// Point returns the basic solution for a right-hand side. Column j has the key {j}.
func (v *Vertex) Point(rhs Vector) Combination {
	keys, weights := make([]Key, len(v.basic)), Vector{make([]big.Int, len(v.basic)), new(big.Int).Mul(rhs.Den, big.NewInt(v.det))}
	var scratch big.Int
	for i, row := range v.basic {
		keys[i] = Key{int32(row.column)}
		longDot(&weights.Num[i], &scratch, row.inverse, rhs.Num)
	}
	return combine(keys, weights)
}

// Slopes returns the vector whose product with any right-hand side is that of its point with some values of the columns.
func (v *Vertex) Slopes(values Vector) Vector {
	slopes := Vector{make([]big.Int, len(v.basic)), new(big.Int).Mul(values.Den, big.NewInt(v.det))}
	var product big.Int
	for _, row := range v.basic {
		for _, e := range row.inverse {
			if row.column >= 0 {
				slopes.Num[e.row].Add(&slopes.Num[e.row], product.Mul(product.SetInt64(e.value), &values.Num[row.column]))
			}
		}
	}
	return slopes
}

func (v *Vertex) infeasibleRow(rhs []int64) (position, side int) {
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

// perturbation is an infinitesimal added to a column's cost, from 1 to 4,096. Costs mostly
// tie, and without it the family would wander among very many bases that have the same duals.
func perturbation(column int) int64 {
	hash := uint64(column+1) * 0x9e3779b97f4a7c15
	return int64((hash^hash>>31)*0xbf58476d1ce4e5b9>>52) + 1
}

// perturbedDuals returns the duals of the perturbation alone, over det.
func (v *Vertex) perturbedDuals() []int64 {
	duals := make([]int64, len(v.basic))
	for _, row := range v.basic {
		if row.column < 0 {
			continue
		}
		for _, e := range row.inverse {
			duals[e.row] += e.value * perturbation(row.column)
		}
	}
	return duals
}

// pivot returns the vertex after a row leaves, or nil if its numbers grow too large.
func (f *Family) pivot(v *Vertex, position, side int) *Vertex {
	row := f.spread(v.basic[position].inverse, int64(2*side-1))
	entering := -1
	var pivot, tieBreak, size, largest int64
	var reduced, other, left, right big.Int
	perturbed := v.perturbedDuals()
	for j, column := range f.columns {
		alpha := dot(column, row)
		if alpha >= 1<<familyBits {
			return nil
		}
		if alpha <= 0 {
			continue
		}
		other.Sub(scale(&left, &f.costs.Num[j], v.det), longDot(&f.sum, &f.scratch, column, v.duals.Num))
		order, perturbedCost := -1, v.det*perturbation(j)-dot(column, perturbed)
		if entering >= 0 {
			order = scale(&left, &other, pivot).Cmp(scale(&right, &reduced, alpha))
		}
		if order == 0 {
			order = scale(&left, f.sum.SetInt64(perturbedCost), pivot).Cmp(scale(&right, f.scratch.SetInt64(tieBreak), alpha))
		}
		if order < 0 {
			entering, pivot, tieBreak = j, alpha, perturbedCost
			reduced.Set(&other)
		}
	}
	if entering < 0 {
		return deadEnd
	}
	// Fraction-free elimination: each division by the old determinant is exact.
	next := &Vertex{det: pivot, basic: make([]basicRow, f.rows), duals: Vector{make([]big.Int, f.rows), v.duals.Den}}
	for j := range next.duals.Num {
		other.Add(scale(&left, &v.duals.Num[j], pivot), scale(&right, &reduced, row[j]))
		next.duals.Num[j].Quo(&other, left.SetInt64(v.det))
	}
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
		largest = max(largest, size)
	}
	if largest >= 1<<familyBits {
		return nil
	}
	next.rowSize = float64(largest)
	next.shorten()
	return f.remember(next)
}

// scale returns n times a factor, for which it may overwrite scratch.
func scale(scratch, n *big.Int, factor int64) *big.Int {
	if factor == 1 {
		return n
	}
	return scratch.Mul(scratch.SetInt64(factor), n)
}

// remember returns the known vertex with the same basis, if there is one.
func (f *Family) remember(v *Vertex) *Vertex {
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
