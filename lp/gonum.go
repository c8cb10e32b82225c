package lp

import (
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
	gonumlp "gonum.org/v1/gonum/optimize/convex/lp"
)

// Gonum is a [Solver] that runs gonum's dense simplex method, as a second
// opinion on small programs. It needs an [Enumerable] source of at most 256
// rows and 2²³ entries, zeros included, and always starts cold.
type Gonum struct{}

const (
	gonumRows    = 256
	gonumEntries = 1 << 23
	// The right-hand side moves by about inwardNudge into the cone of the
	// columns, and by about rowNudge in any direction.
	inwardNudge, rowNudge = 1e-8, 1e-11
)

// Name implements [Solver].
func (Gonum) Name() string { return "gonum" }

// Search implements [Solver].
//
// Gonum returns a point and not a basis, and can cycle at a degenerate vertex.
// Nudging the right-hand side settles both: no basic variable is then zero.
func (g Gonum) Search(ctx context.Context, p Problem, _ Basis) (Basis, error) {
	m := len(p.RHS)
	e, err := newElastic(ctx, g, p, capacity{gonumRows, gonumEntries / max(m, 1)})
	if err != nil || m == 0 {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	a := mat.NewDense(m, len(e.costs), nil)
	for j := range e.costs {
		weight := rowNudge * random.Float64()
		if j < len(e.keys) {
			weight = inwardNudge * (1 + random.Float64()) * min(1, float64(m)/float64(len(e.keys)))
		}
		empty := true
		for k := e.starts[j]; k < e.starts[j+1]; k++ {
			a.Set(int(e.rows[k]), j, e.values[k])
			e.rhs[e.rows[k]] += weight * e.values[k]
			empty = empty && e.values[k] == 0
		}
		if empty { // gonum refuses a column of zeros, so make it one that never pays
			a.Set(0, j, 1)
			e.costs[j] = 2 * missPenalty
		}
	}
	x, err := runGonum(ctx, p, e, a)
	if errors.Is(err, gonumlp.ErrUnbounded) {
		// It gives no point then. A feasible one leaves only the ray to find.
		for j, cost := range e.costs[:len(e.keys)] {
			e.costs[j] = max(cost, 0)
		}
		x, err = runGonum(ctx, p, e, a)
	}
	if stopped := (interruption{}); errors.As(err, &stopped) {
		return nil, stopped.error
	}
	// After numerical trouble x is the last point reached, from which Solve goes on.
	var support []int
	for j, value := range x {
		if value != 0 {
			support = append(support, j)
		}
	}
	return e.basis(support), nil
}

// runGonum starts from the basis that misses every row.
func runGonum(ctx context.Context, p Problem, e *elastic, a *mat.Dense) (x []float64, err error) {
	start := make([]int, len(e.rhs))
	for i, b := range e.rhs {
		if start[i] = e.missColumn(i); b < 0 {
			start[i]++
		}
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case interruption:
			err = r
		default:
			panic(r)
		}
	}()
	pivots := -len(e.costs) // it first copies each column
	watched := watchedMatrix{a, func() {
		if pivots++; pivots <= 0 {
			return
		}
		if err := ctx.Err(); err != nil {
			panic(interruption{err})
		}
		if pivots > p.pivotLimit() {
			panic(interruption{ErrIterationLimit})
		}
		if p.Progress != nil {
			p.Progress(1)
		}
	}}
	_, x, err = gonumlp.Simplex(e.costs, watched, e.rhs, PriceTolerance, start)
	return x, err
}

// A watchedMatrix reports each time that a column is read. Gonum's simplex has
// no iteration limit or context, but reads the entering column at every pivot,
// and an interruption raised then is the one way to stop it.
type watchedMatrix struct {
	*mat.Dense
	read func()
}

func (w watchedMatrix) RawMatrix() blas64.General {
	w.read()
	return w.Dense.RawMatrix()
}

type interruption struct{ error }
