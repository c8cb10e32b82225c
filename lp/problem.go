package lp

import (
	"context"
	"errors"
	"iter"
	"math/big"
)

// MaxRows is the most rows that a program may have. The search keeps a dense
// inverse, which takes 8·MaxRows² bytes at the limit.
const MaxRows = 6000

var (
	// ErrIterationLimit is returned when a solve runs out of pivots.
	ErrIterationLimit = errors.New("the solver reached its iteration limit")
	// ErrTooLarge is wrapped by the error of a solver that cannot take a program's size.
	ErrTooLarge = errors.New("the program is too large")
)

// A Key identifies a column within its [Source]. It is never empty.
type Key []int32

// A Column is a sparse column of A with its cost. No row appears twice. Its
// numbers may be shared, and are never modified.
type Column struct {
	Rows   []int
	Values []*big.Rat
	Cost   *big.Rat
}

// A FloatColumn is a [Column] rounded to floating point.
type FloatColumn struct {
	Rows   []int
	Values []float64
	Cost   float64
}

// A Source supplies a program's columns. One solve uses it at a time.
type Source interface {
	// Column returns the column with this key.
	Column(key Key) Column
	// Approximate overwrites into with the column, reusing its slices. It may
	// scale all costs by one positive factor; the search works best near 1.
	Approximate(key Key, into *FloatColumn)
	// Price offers columns a whose reduced cost, costWeight·c − duals·a, is
	// negative: the more and the more varied the better. It may miss some, or
	// offer others too. A key need only be valid during the call.
	Price(duals []float64, costWeight float64, offer func(Key))
	// Improving is the exact Price, and misses nothing: it returns a column
	// with duals·a > c (with duals·a > 0 unless costed), or nil if there is none.
	Improving(duals Vector, costed bool) Key
}

// An Enumerable is a [Source] that can list its columns, as solvers without
// column generation require.
type Enumerable interface {
	Source
	// Len is the number of columns, which may be astronomical.
	Len() float64
	// Keys yields every column's key.
	Keys() iter.Seq[Key]
}

// A Problem is a linear program. Its rows may be redundant.
type Problem struct {
	// RHS is b.
	RHS    []*big.Rat
	Source Source
	// MaxPivots limits the iterations; 0 picks a generous limit from the size.
	MaxPivots int
	// Progress, if set, is told from time to time how many more pivots were made.
	Progress func(pivots int)
}

func (p Problem) pivotLimit() int {
	if p.MaxPivots > 0 {
		return p.MaxPivots
	}
	return 10_000 + 2_000*len(p.RHS)
}

// A Basis has one entry for each row: a column's key, or nil for that row's
// artificial variable, which must end at zero. Any other list of keys is
// accepted as a start, and is completed to a basis.
type Basis []Key

// A Solver looks for a program's final basis: an optimal one, or one that shows
// it to be infeasible or unbounded. It need not be right, since [Solve] has
// the last word.
type Solver interface {
	// Name is the solver's name on the command line.
	Name() string
	// Search may use start, which can be nil, as a warm start.
	Search(ctx context.Context, p Problem, start Basis) (Basis, error)
}

// A Status says how a program ended.
type Status int

// The ways in which a program can end.
const (
	Optimal Status = iota
	Infeasible
	Unbounded
)

// String returns the status as a word.
func (s Status) String() string { return [...]string{"optimal", "infeasible", "unbounded"}[s] }

// A Solution is an exact answer with its proof.
//
//   - Optimal: Point is feasible and costs Value; Duals·a ≤ c for every column,
//     and Duals·b = Value.
//   - Infeasible: Duals·a ≤ 0 for every column, yet Duals·b > 0.
//   - Unbounded: Point is feasible; Ray is non-negative, with A·Ray = 0 and c·Ray < 0.
type Solution struct {
	Status Status
	Value  *big.Rat
	Duals  Vector
	Point  Combination
	Ray    Combination
	// Basis warm-starts a program with the same columns.
	Basis Basis
}

// A Combination gives weights to some columns, and zero to the others.
type Combination struct {
	Keys    []Key
	Weights Vector
}
