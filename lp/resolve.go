package lp

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// feasibilityTolerance is how far a resolver lets a variable pass its limit.
const feasibilityTolerance = 1e-10

// A Resolver solves one written-out program for many right-hand sides, by the dual
// simplex method in floating point. Each solve starts from the last one's basis.
// Nothing is proved: it is for callers who can check a dual solution themselves.
// Costs should be near 1 in size.
type Resolver struct {
	*Sparse

	m       int
	inverse []float64 // by rows
	filled  [][]int32 // where each row of the inverse is not zero
	lengths []float64 // the squared length of each row of the inverse
	// basic has a column for each row, or a negative number for the row's artificial.
	basic                []int
	isBasic              []bool
	artificial           []float64 // the cost of each row's artificial
	costs                []float64
	reduced              []float64
	x, alphas, direction []float64
	pivots               int // since the last restart
	// blocked is the row that showed the last solve to be infeasible, or -1, and blockedSign its sign then.
	blocked     int
	blockedSign float64
	signature   uint64
}

// A Sparse is a matrix by columns and by rows, which resolvers may share.
type Sparse struct {
	columns, rows [][]nonzero
	nudges        []float64 // added to the costs, so that no basis recurs
}

type nonzero struct {
	at    int
	value float64
}

// Columns is the number of columns.
func (s *Sparse) Columns() int { return len(s.columns) }

// Rows is the number of rows.
func (s *Sparse) Rows() int { return len(s.rows) }

// NewSparse returns the matrix of some columns, whose costs it ignores.
func NewSparse(rows int, columns []FloatColumn) *Sparse {
	s := &Sparse{columns: make([][]nonzero, len(columns)), rows: make([][]nonzero, rows), nudges: make([]float64, len(columns))}
	lengths, total := make([]int, rows), 0
	for _, c := range columns {
		for _, row := range c.Rows {
			lengths[row]++
		}
		total += len(c.Rows)
	}
	entries := make([]nonzero, 2*total)
	for i, length := range lengths {
		s.rows[i], entries = entries[:0:length], entries[length:]
	}
	random := rand.New(rand.NewPCG(1, 2))
	for j, c := range columns {
		s.columns[j], entries = entries[:len(c.Rows)], entries[len(c.Rows):]
		for k, row := range c.Rows {
			s.columns[j][k], s.rows[row] = nonzero{row, c.Values[k]}, append(s.rows[row], nonzero{j, c.Values[k]})
		}
		s.nudges[j] = 1e-8 * (1 + random.Float64())
	}
	return s
}

// dot is the product of a vector with column j.
func (s *Sparse) dot(vector []float64, j int) float64 {
	sum := 0.0
	for _, e := range s.columns[j] {
		sum += vector[e.at] * e.value
	}
	return sum
}

// NewResolver returns a resolver. [Resolver.Restart] must come before the first solve.
func NewResolver(matrix *Sparse) *Resolver {
	m, n := matrix.Rows(), matrix.Columns()
	r := &Resolver{
		Sparse: matrix, m: m, inverse: make([]float64, m*m), filled: make([][]int32, m), lengths: make([]float64, m), basic: make([]int, m),
		artificial: make([]float64, m), x: make([]float64, m), direction: make([]float64, m), isBasic: make([]bool, n),
		costs: make([]float64, n), reduced: make([]float64, n), alphas: make([]float64, n),
	}
	const usualLength = 8
	places := make([]int32, m*usualLength)
	for i := range r.filled {
		r.filled[i] = places[i*usualLength:][:0:usualLength]
	}
	return r
}

func (r *Resolver) row(i int) []float64 { return r.inverse[i*r.m : (i+1)*r.m] }

// rowTimes is the product of a row of the inverse with a vector.
func (r *Resolver) rowTimes(i int, vector []float64) float64 {
	row, sum := r.row(i), 0.0
	for _, k := range r.filled[i] {
		sum += row[k] * vector[k]
	}
	return sum
}

// subtractRow takes a multiple of one row of the inverse from another.
func (r *Resolver) subtractRow(from, taken int, multiple float64) {
	row, other, filled := r.row(from), r.row(taken), r.filled[from]
	for _, k := range r.filled[taken] {
		if row[k] == 0 {
			filled = append(filled, k)
		}
		row[k] -= multiple * other[k]
	}
	kept, length := filled[:0], 0.0
	for _, k := range filled {
		if square := row[k] * row[k]; square > dropTolerance*dropTolerance {
			kept, length = append(kept, k), length+square
		} else {
			row[k] = 0
		}
	}
	r.filled[from], r.lengths[from] = kept, length
}

// Restart sets the costs, and begins again from duals that are feasible for them.
func (r *Resolver) Restart(costs, duals []float64) {
	copy(r.costs, costs)
	copy(r.artificial, duals)
	clear(r.isBasic)
	for i := range r.m {
		row := r.row(i)
		for _, k := range r.filled[i] {
			row[k] = 0
		}
		row[i], r.filled[i], r.lengths[i], r.basic[i] = 1, append(r.filled[i][:0], int32(i)), 1, -1
	}
	for j, cost := range costs {
		r.reduced[j] = cost + r.nudges[j] - r.dot(duals, j)
	}
	r.pivots, r.blocked, r.signature = 0, -1, 0
}

// Reprice changes the costs and keeps the basis. It returns false if the basis is
// not dual feasible for them, or is due for renewal; a restart must then follow.
func (r *Resolver) Reprice(costs []float64) bool {
	if r.Worn() {
		return false
	}
	floats.AddTo(r.costs, costs, r.nudges)
	duals := r.x
	r.Duals(duals)
	for j, cost := range r.costs {
		r.reduced[j] = cost - r.dot(duals, j)
		if r.reduced[j] < -PriceTolerance {
			return false
		}
	}
	copy(r.costs, costs)
	return true
}

// Worn reports whether rounding errors have had so long to grow that a restart is due.
func (r *Resolver) Worn() bool { return r.pivots > 2000+40*r.m }

// Solve reports whether it found an optimal basis for a right-hand side. If it did
// not, the program is infeasible or the resolver is worn.
func (r *Resolver) Solve(rhs []float64) bool {
	if r.blocked >= 0 && r.blockedSign*r.rowTimes(r.blocked, rhs) > feasibilityTolerance {
		return false
	}
	r.blocked = -1
	for i := range r.x {
		r.x[i] = r.rowTimes(i, rhs)
	}
	for limit := r.pivots + 2000 + 40*r.m; r.pivots < limit; r.pivots++ {
		leaving := r.mostInfeasible()
		if leaving < 0 {
			return true
		}
		entering := r.ratioTest(leaving)
		if entering < 0 {
			r.blocked, r.blockedSign = leaving, math.Copysign(1, r.x[leaving])
			return false
		}
		r.pivot(entering, leaving)
	}
	return false
}

// mostInfeasible picks the leaving row by the dual steepest edge, or returns -1.
func (r *Resolver) mostInfeasible() int {
	leaving, best := -1, 0.0
	for i, x := range r.x {
		infeasible := x < -feasibilityTolerance || (x > feasibilityTolerance && r.basic[i] < 0)
		if infeasible && x*x > best*r.lengths[i] {
			leaving, best = i, x*x/r.lengths[i]
		}
	}
	return leaving
}

// ratioTest returns the column whose reduced cost first reaches zero as a row
// leaves, or -1. It keeps that row of the tableau in alphas.
func (r *Resolver) ratioTest(leaving int) int {
	row, sign := r.row(leaving), math.Copysign(1, r.x[leaving])
	entering, least := -1, math.Inf(1)
	clear(r.alphas)
	for _, k := range r.filled[leaving] {
		for _, e := range r.rows[k] {
			r.alphas[e.at] += row[k] * e.value
		}
	}
	for j, alpha := range r.alphas {
		alpha *= sign
		if alpha > pivotTolerance && !r.isBasic[j] && r.reduced[j] < least*alpha {
			entering, least = j, r.reduced[j]/alpha
		}
	}
	return entering
}

func (r *Resolver) pivot(entering, leaving int) {
	alpha, row := r.alphas[entering], r.row(leaving)
	floats.AddScaled(r.reduced, -r.reduced[entering]/alpha, r.alphas)
	for _, k := range r.filled[leaving] {
		row[k] /= alpha
	}
	r.x[leaving] /= alpha
	r.lengths[leaving] /= alpha * alpha
	clear(r.direction)
	for _, e := range r.columns[entering] {
		for i := range r.direction {
			r.direction[i] += r.inverse[i*r.m+e.at] * e.value
		}
	}
	for i, step := range r.direction {
		if i != leaving && math.Abs(step) > dropTolerance {
			r.subtractRow(i, leaving, step)
			r.x[i] -= step * r.x[leaving]
		}
	}
	if old := r.basic[leaving]; old >= 0 {
		r.isBasic[old] = false
		r.signature ^= r.mark(old)
	}
	r.signature ^= r.mark(entering)
	r.basic[leaving], r.isBasic[entering] = entering, true
}

// mark is a random number for a column.
func (r *Resolver) mark(j int) uint64 { return math.Float64bits(r.nudges[j]) * 0x9e3779b97f4a7c15 }

// Signature is a hash of the basic columns, by which callers can recognise a basis.
func (r *Resolver) Signature() uint64 { return r.signature }

// Duals sets into to the dual solution of the present basis.
func (r *Resolver) Duals(into []float64) {
	clear(into)
	for i, j := range r.basic {
		cost := r.artificial[i]
		if j >= 0 {
			cost = r.costs[j]
		}
		row := r.row(i)
		for _, k := range r.filled[i] {
			into[k] += cost * row[k]
		}
	}
}

// Point calls visit with each basic column of the last solve, and its value.
func (r *Resolver) Point(visit func(column int, value float64)) {
	for i, j := range r.basic {
		if j >= 0 {
			visit(j, r.x[i])
		}
	}
}
