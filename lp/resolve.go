package lp

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp/internal/lu"
)

// resolverTolerance is how far a resolver lets a value or a reduced cost fall below zero.
const resolverTolerance = 1e-11

// A Resolver solves one written-out program for many right-hand sides and costs, in floating
// point. Each solve starts from the last one's basis: by the dual simplex method for a new
// right-hand side, and the primal one for new costs.
// Nothing is proved: it is for callers who can check a dual solution themselves.
// Costs should be near 1 in size.
type Resolver struct {
	*Sparse

	factors    lu.Factors
	basic      []basicColumn
	artificial []float64 // the cost of each row's artificial
	costs      []float64
	nudged     []float64 // the costs, with ties broken for the solve in hand
	reduced    []float64
	x          []float64
	edges      []float64 // about the squared length of each column of the tableau, while repricing
	// row is a row of the inverse, alphas that of the tableau, and direction a column of the tableau.
	row, alphas, direction []float64
	spare                  []basicColumn
	pivots                 int
	// broken is set if rounding has made the basis singular, or there is none yet.
	broken bool
	// tied is set if the costs are yet to be nudged.
	tied bool
	// blocked is nil, or shows a right-hand side to be infeasible if their product is above zero.
	blocked   []float64
	signature uint64
}

type basicColumn struct {
	// column is the complement of a row for that row's artificial.
	column int32
	// length is about the squared length of the position's row of the inverse.
	length float64
}

// A Sparse is a matrix by columns and by rows. Resolvers may share it, but not concurrently.
type Sparse struct {
	columns [][]nonzero
	// Most entries are 1, and a row lists those apart from the others.
	ones   [][]int32
	others [][]nonzero
	// nudges are added to the costs, so that no basis recurs. lifts are added to every right-hand
	// side, as if each column had a little more, so that the optimal duals do not depend on the start.
	nudges, lifts []float64
	eliminator    *lu.Eliminator
}

type nonzero struct {
	at    int
	value float64
}

// Columns is the number of columns.
func (s *Sparse) Columns() int { return len(s.columns) }

// Rows is the number of rows.
func (s *Sparse) Rows() int { return len(s.ones) }

// NewSparse returns the matrix of some columns, whose costs it ignores.
func NewSparse(rows int, columns []FloatColumn) *Sparse {
	s := &Sparse{
		columns: make([][]nonzero, len(columns)), ones: make([][]int32, rows), others: make([][]nonzero, rows),
		nudges: make([]float64, len(columns)), lifts: make([]float64, rows), eliminator: lu.NewEliminator(rows),
	}
	total := 0
	for _, c := range columns {
		total += len(c.Rows)
	}
	entries, random := make([]nonzero, total), rand.New(rand.NewPCG(1, 2))
	for j, c := range columns {
		s.columns[j], entries = entries[:len(c.Rows)], entries[len(c.Rows):]
		lift := 3e-8 * (1 + random.Float64()) / math.Sqrt(float64(len(columns)))
		for k, row := range c.Rows {
			s.lifts[row] += lift * c.Values[k]
			s.columns[j][k] = nonzero{row, c.Values[k]}
			if c.Values[k] == 1 {
				s.ones[row] = append(s.ones[row], int32(j))
			} else if c.Values[k] != 0 {
				s.others[row] = append(s.others[row], nonzero{j, c.Values[k]})
			}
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
	return &Resolver{
		Sparse: matrix, broken: true, basic: make([]basicColumn, m), spare: make([]basicColumn, m),
		artificial: make([]float64, m), x: make([]float64, m), row: make([]float64, m), direction: make([]float64, m),
		costs: make([]float64, n), nudged: make([]float64, n), reduced: make([]float64, n), alphas: make([]float64, n), edges: make([]float64, n),
	}
}

// Restart sets the costs, and begins again from duals that are feasible for them.
func (r *Resolver) Restart(costs, duals []float64) {
	r.setCosts(costs)
	copy(r.artificial, duals)
	for i := range r.basic {
		r.basic[i] = basicColumn{^int32(i), 1}
	}
	r.factors.Reset()
	r.broken, r.blocked, r.signature = false, r.blocked[:0], 0
}

func (r *Resolver) setCosts(costs []float64) {
	copy(r.costs, costs)
	copy(r.nudged, costs)
	r.tied = true
}

// Broken reports whether only a restart can follow.
func (r *Resolver) Broken() bool { return r.broken }

// Pivots is the number of pivots so far.
func (r *Resolver) Pivots() int { return r.pivots }

// mostPivots is far more than one solve should take.
func (r *Resolver) mostPivots() int { return 2000 + 40*r.Rows() }

// price works out the reduced costs. Those of the basic columns are infinite, so that none enters.
func (r *Resolver) price() {
	duals := r.row
	for i, b := range r.basic {
		duals[i] = r.cost(b, r.nudged)
	}
	r.factors.SolveRow(duals)
	for j, cost := range r.nudged {
		r.reduced[j] = cost - r.dot(duals, j)
	}
	for _, b := range r.basic {
		if b.column >= 0 {
			r.reduced[b.column] = math.Inf(1)
		}
	}
}

// nudge breaks the ties among the costs, so that no basis recurs. It keeps the present basis
// optimal, since pivots that only followed the nudges would leave the duals as they are.
func (r *Resolver) nudge() {
	floats.AddTo(r.nudged, r.costs, r.nudges)
	r.price()
	for j, reduced := range r.reduced {
		if reduced < 0 {
			r.nudged[j] -= 2 * reduced
			r.reduced[j] = -reduced
		}
	}
	r.tied = false
}

func (r *Resolver) cost(b basicColumn, costs []float64) float64 {
	if b.column < 0 {
		return r.artificial[^b.column]
	}
	return costs[b.column]
}

// factorise renews the factors, which moves the basic columns to other positions.
func (r *Resolver) factorise() {
	for position, b := range r.basic {
		if b.column < 0 {
			r.eliminator.Add(int(^b.column), position, 1)
			continue
		}
		for _, e := range r.columns[b.column] {
			r.eliminator.Add(e.at, position, e.value)
		}
	}
	if r.broken = !r.eliminator.Factorise(&r.factors); r.broken {
		return
	}
	for old, position := range r.eliminator.Positions {
		r.spare[position], r.direction[position] = r.basic[old], r.x[old]
	}
	r.basic, r.spare, r.x, r.direction = r.spare, r.basic, r.direction, r.x
}

// A Bookmark is a solution to come back to.
type Bookmark []struct {
	column int32
	value  float32
}

// Save returns the last solution, in the memory of an older one if that is not nil.
func (r *Resolver) Save(into Bookmark) Bookmark {
	if into == nil {
		into = make(Bookmark, len(r.basic))
	}
	for i, b := range r.basic {
		into[i].column, into[i].value = b.column, float32(r.x[i])
	}
	return into
}

// Resume goes back to a solution. [Resolver.Reprice] must follow.
func (r *Resolver) Resume(saved Bookmark) {
	r.signature = 0
	for i, s := range saved {
		r.basic[i], r.x[i] = basicColumn{s.column, 1}, float64(s.value)
		r.signature ^= r.mark(s.column)
	}
	r.factorise()
}

// Reprice changes the costs, and finds the optimal basis for about the last right-hand
// side. If it returns false, a restart must follow.
func (r *Resolver) Reprice(costs []float64) bool {
	if r.broken {
		return false
	}
	r.setCosts(costs)
	r.price()
	for j := range r.edges {
		r.edges[j] = 1
	}
	// Any right-hand side will do, so take one at which no value is zero and no basis recurs.
	for i, b := range r.basic {
		if b.column >= 0 {
			r.x[i] = math.Abs(r.x[i]) + r.nudges[b.column]
		} else {
			r.x[i] = 0
		}
	}
	for limit := r.pivots + 2*r.Rows(); r.pivots < limit && !r.broken; {
		entering := r.mostImproving()
		if entering < 0 {
			return true
		}
		r.setDirection(entering)
		leaving := r.firstToVanish()
		if leaving < 0 {
			break
		}
		r.setRow(leaving)
		r.updateEdges(leaving)
		r.pivot(entering, leaving)
	}
	return false
}

// mostImproving picks the entering column by Devex (Harris 1973), or returns -1.
func (r *Resolver) mostImproving() int {
	entering, best := -1, 0.0
	for j, reduced := range r.reduced {
		if reduced < -resolverTolerance && reduced*reduced > best*r.edges[j] {
			entering, best = j, reduced*reduced/r.edges[j]
		}
	}
	return entering
}

func (r *Resolver) updateEdges(leaving int) {
	edges, alpha := r.edges[:len(r.alphas)], r.direction[leaving]
	length := (1 + floats.Dot(r.direction, r.direction)) / (alpha * alpha)
	for j, alpha := range r.alphas {
		if through := alpha * alpha * length; through > edges[j] {
			edges[j] = through
		}
	}
	if old := r.basic[leaving].column; old >= 0 {
		edges[old] = max(1, length)
	}
}

// firstToVanish returns the position whose value first reaches zero along the direction, or -1.
func (r *Resolver) firstToVanish() int {
	leaving, least := -1, math.Inf(1)
	for i, step := range r.direction {
		if r.basic[i].column < 0 {
			step = math.Abs(step)
		}
		if step > pivotTolerance && r.x[i] < least*step {
			leaving, least = i, r.x[i]/step
		}
	}
	return leaving
}

// Solve reports whether it found an optimal basis for a right-hand side. If it did
// not, the program is infeasible or the resolver is broken.
func (r *Resolver) Solve(rhs []float64) bool {
	floats.AddTo(r.row, rhs, r.lifts)
	if r.broken || len(r.blocked) > 0 && floats.Dot(r.blocked, r.row) > resolverTolerance {
		return false
	}
	r.blocked = r.blocked[:0]
	copy(r.x, r.row)
	r.factors.Solve(r.x)
	if r.tied && r.mostInfeasible() >= 0 {
		r.nudge()
	}
	for limit := r.pivots + r.mostPivots(); r.pivots < limit && !r.broken; {
		leaving := r.mostInfeasible()
		if leaving < 0 {
			return true
		}
		r.setRow(leaving)
		sign := math.Copysign(1, r.x[leaving])
		entering := r.ratioTest(sign)
		if entering < 0 {
			r.blocked = append(r.blocked, r.row...)
			floats.Scale(sign, r.blocked)
			return false
		}
		r.setDirection(entering)
		r.pivot(entering, leaving)
	}
	r.broken = true
	return false
}

// mostInfeasible picks the leaving position by the dual steepest edge, or returns -1.
func (r *Resolver) mostInfeasible() int {
	leaving, best := -1, 0.0
	for i, x := range r.x {
		b := &r.basic[i]
		if x*x > best*b.length && (x < -resolverTolerance || x > resolverTolerance && b.column < 0) {
			leaving, best = i, x*x/b.length
		}
	}
	return leaving
}

// setRow works out one position's row of the inverse, and of the tableau.
func (r *Resolver) setRow(position int) {
	clear(r.row)
	r.row[position] = 1
	r.factors.SolveRow(r.row)
	alphas := r.alphas
	clear(alphas)
	for i, multiple := range r.row {
		if math.Abs(multiple) > dropTolerance {
			for _, j := range r.ones[i] {
				alphas[j] += multiple
			}
			for _, e := range r.others[i] {
				alphas[e.at] += multiple * e.value
			}
		}
	}
}

func (r *Resolver) setDirection(entering int) {
	clear(r.direction)
	for _, e := range r.columns[entering] {
		r.direction[e.at] = e.value
	}
	r.factors.Solve(r.direction)
}

// ratioTest returns the column whose reduced cost first reaches zero as a value of some sign leaves, or -1.
func (r *Resolver) ratioTest(sign float64) int {
	entering, least, reduced := -1, math.MaxFloat64, r.reduced[:len(r.alphas)]
	for j, alpha := range r.alphas {
		// The first test seldom passes, so the processor guesses it right.
		if alpha *= sign; reduced[j] < least*alpha && alpha > pivotTolerance {
			entering, least = j, reduced[j]/alpha
		}
	}
	return entering
}

// pivot needs the leaving position's row and the entering column's direction.
func (r *Resolver) pivot(entering, leaving int) {
	alpha, old := r.direction[leaving], r.basic[leaving].column
	// The row and the direction each give the pivot, and agree unless the factors have lost their accuracy.
	if math.Abs(alpha-r.alphas[entering]) > 1e-6*math.Abs(alpha) {
		r.pivots++
		r.broken = r.factors.Replacements() == 0
		if !r.broken {
			r.renew()
		}
		return
	}
	dualStep, step := r.reduced[entering]/alpha, r.x[leaving]/alpha
	floats.AddScaled(r.reduced, -dualStep, r.alphas)
	r.reduced[entering] = math.Inf(1)
	if old >= 0 {
		r.reduced[old] = -dualStep
	}
	floats.AddScaled(r.x, -step, r.direction)
	r.x[leaving] = step

	// The lengths follow Forrest and Goldfarb (1992).
	const leastLength = 1e-4
	length := floats.Dot(r.row, r.row) / (alpha * alpha)
	r.factors.Solve(r.row)
	for i, d := range r.direction {
		b := &r.basic[i]
		if b.length += d * (d*length - r.row[i]*(2/alpha)); b.length < leastLength {
			b.length = leastLength
		}
	}
	r.basic[leaving] = basicColumn{int32(entering), length}
	r.signature ^= r.mark(old) ^ r.mark(int32(entering))
	r.factors.Replace(leaving, r.direction)
	r.pivots++
	if r.factors.Replacements() >= min(4+r.Rows()/2, 40+r.Columns()/r.Rows()) {
		r.renew()
	}
}

func (r *Resolver) renew() {
	r.factorise()
	if !r.broken {
		r.price()
	}
}

// mark is a random number for a column, and 0 for an artificial.
func (r *Resolver) mark(column int32) uint64 {
	if column < 0 {
		return 0
	}
	return math.Float64bits(r.nudges[column]) * 0x9e3779b97f4a7c15
}

// Signature is a hash of the basic columns, by which callers can recognise a basis.
func (r *Resolver) Signature() uint64 { return r.signature }

// Duals sets into to the dual solution of the present basis, or to zero if the resolver is broken.
func (r *Resolver) Duals(into []float64) {
	if r.broken {
		clear(into)
		return
	}
	for i, b := range r.basic {
		into[i] = r.cost(b, r.costs)
	}
	r.factors.SolveRow(into)
}

// Point calls visit with each basic column, and its value for a right-hand side. It may be negative.
func (r *Resolver) Point(rhs []float64, visit func(column int, value float64)) {
	if r.broken {
		return
	}
	copy(r.direction, rhs)
	r.factors.Solve(r.direction)
	for i, b := range r.basic {
		if b.column >= 0 {
			visit(int(b.column), r.direction[i])
		}
	}
}
