package lp

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// A Resolver solves one written-out program for many right-hand sides, by the dual
// simplex method in floating point. Each solve starts from the last one's basis.
// Nothing is proved: it is for callers who can check a dual solution themselves.
// Costs should be near 1 in size.
type Resolver struct {
	// Column j has the entries starts[j] up to starts[j+1].
	starts, rows []int32
	values       []float64

	m       int
	inverse []float64 // by rows
	lengths []float64 // the squared length of each row of the inverse
	// basic has a column for each row, or a negative number for the row's artificial.
	basic      []int
	isBasic    []bool
	artificial []float64 // the cost of each row's artificial
	costs      []float64
	nudges     []float64 // added to the costs, so that no basis recurs
	reduced    []float64
	x, alphas  []float64
	pivots     int // since the last restart
}

// NewResolver returns a resolver for these columns, whose costs it ignores.
// [Resolver.Restart] must come before the first solve.
func NewResolver(rows int, columns []FloatColumn) *Resolver {
	n := len(columns)
	r := &Resolver{
		m: rows, inverse: make([]float64, rows*rows), lengths: make([]float64, rows), basic: make([]int, rows),
		artificial: make([]float64, rows), x: make([]float64, rows), starts: make([]int32, 1, n+1), isBasic: make([]bool, n),
		costs: make([]float64, n), nudges: make([]float64, n), reduced: make([]float64, n), alphas: make([]float64, n),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for j, c := range columns {
		for _, row := range c.Rows {
			r.rows = append(r.rows, int32(row))
		}
		r.values, r.starts = append(r.values, c.Values...), append(r.starts, int32(len(r.rows)))
		r.nudges[j] = 1e-8 * (1 + random.Float64())
	}
	return r
}

// dot is the product of a vector with column j.
func (r *Resolver) dot(vector []float64, j int) float64 {
	sum := 0.0
	for k := r.starts[j]; k < r.starts[j+1]; k++ {
		sum += vector[r.rows[k]] * r.values[k]
	}
	return sum
}

func (r *Resolver) row(i int) []float64 { return r.inverse[i*r.m : (i+1)*r.m] }

// Restart sets the costs, and begins again from duals that are feasible for them.
func (r *Resolver) Restart(costs, duals []float64) {
	copy(r.costs, costs)
	copy(r.artificial, duals)
	clear(r.inverse)
	clear(r.isBasic)
	for i := range r.m {
		r.row(i)[i], r.lengths[i], r.basic[i] = 1, 1, -1
	}
	for j, cost := range costs {
		r.reduced[j] = cost + r.nudges[j] - r.dot(duals, j)
	}
	r.pivots = 0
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
	for i := range r.x {
		r.x[i] = floats.Dot(r.row(i), rhs)
	}
	for limit := r.pivots + 2000 + 40*r.m; r.pivots < limit; r.pivots++ {
		leaving := r.mostInfeasible()
		if leaving < 0 {
			return true
		}
		entering := r.ratioTest(leaving)
		if entering < 0 {
			return false
		}
		r.pivot(entering, leaving)
	}
	return false
}

// mostInfeasible picks the leaving row by the dual steepest edge, or returns -1.
func (r *Resolver) mostInfeasible() int {
	const tolerance = 1e-10
	leaving, best := -1, 0.0
	for i, x := range r.x {
		infeasible := x < -tolerance || (x > tolerance && r.basic[i] < 0)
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
	for j := range r.alphas {
		r.alphas[j] = r.dot(row, j)
		alpha := sign * r.alphas[j]
		if alpha > pivotTolerance && !r.isBasic[j] && r.reduced[j] < least*alpha {
			entering, least = j, r.reduced[j]/alpha
		}
	}
	return entering
}

func (r *Resolver) pivot(entering, leaving int) {
	alpha, row := r.alphas[entering], r.row(leaving)
	floats.AddScaled(r.reduced, -r.reduced[entering]/alpha, r.alphas)
	floats.Scale(1/alpha, row)
	r.x[leaving] /= alpha
	r.lengths[leaving] /= alpha * alpha
	for i := range r.m {
		other := r.row(i)
		entry := r.dot(other, entering)
		if i != leaving && math.Abs(entry) > dropTolerance {
			floats.AddScaled(other, -entry, row)
			r.x[i] -= entry * r.x[leaving]
			r.lengths[i] = floats.Dot(other, other)
		}
	}
	if old := r.basic[leaving]; old >= 0 {
		r.isBasic[old] = false
	}
	r.basic[leaving], r.isBasic[entering] = entering, true
}

// Pivots counts the changes of basis since the last restart.
func (r *Resolver) Pivots() int { return r.pivots }

// Duals sets into to the dual solution of the present basis.
func (r *Resolver) Duals(into []float64) {
	clear(into)
	for i, j := range r.basic {
		cost := r.artificial[i]
		if j >= 0 {
			cost = r.costs[j]
		}
		if cost != 0 {
			floats.AddScaled(into, cost, r.row(i))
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
