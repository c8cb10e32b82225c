package bounds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A Batch answers one question on many tables with the same variables, exactly
// as [Program.Bound] does but without certificates.
//
// For a small shape and a linear question that does not depend on the arms'
// sizes, only the right-hand side changes from table to table, and it reuses the
// bases that it has met, as it mostly can for a ratio of two such questions.
// Anything else gets a program of its own. A Batch is not safe for concurrent use.
type Batch struct {
	problem  Problem
	question query.Expr
	shape    table.Shape
	// Families need costs that are not negative, so the lower side measures the
	// question up from least, and the upper side down from greatest.
	families        [2]*lp.Family
	least, greatest int64 // over den
	den             int64
	counts, sizes   []int64
	rhs             []int64
	quotient        *quotient // in place of families, for a ratio
}

// Past these sizes, bases seldom recur.
const (
	maxBatchCells = 36
	maxBatchTypes = 1024
)

// NewBatch prepares a question. The problem's table only lends its variables.
func NewBatch(problem Problem, question query.Expr) (*Batch, error) {
	if problem.Table == nil {
		return nil, errors.New("the problem has no table")
	}
	b := &Batch{problem: problem, question: question, shape: problem.Table.Shape()}
	var err error
	if problem.Table, err = b.table(slices.Repeat([]int64{1}, b.shape.Cells())); err != nil {
		return nil, err
	}
	p, err := New(problem)
	if err != nil {
		return nil, err
	}
	linear, err := p.Check(question)
	if err != nil {
		return nil, err
	}
	if linear && !p.space.UsesArms() && p.generatesColumns() && b.shape.Cells() <= maxBatchCells {
		if m, err := p.Matrix(question, maxBatchTypes); err == nil && len(m.Types) > 0 {
			b.prepare(m)
		}
	} else if !linear {
		b.quotient = newQuotient(b.problem, question)
	}
	return b, nil
}

func (b *Batch) prepare(m *Matrix) {
	costs := make([]*big.Rat, len(m.Types))
	for j := range costs {
		costs[j] = m.Columns[j].Cost
	}
	extremes := []*big.Rat{slices.MinFunc(costs, (*big.Rat).Cmp), slices.MaxFunc(costs, (*big.Rat).Cmp)}
	ends := lp.NewVector(extremes)
	if max(ends.Num[0].BitLen(), ends.Num[1].BitLen(), ends.Den.BitLen()) > 20 {
		return
	}
	var families [2]*lp.Family
	for side, extreme := range extremes {
		columns := withIntegerLimits(m)
		for j, cost := range costs {
			distance := new(big.Rat).Sub(cost, extreme)
			columns[j].Cost = distance.Abs(distance)
		}
		var ok bool
		if families[side], ok = lp.NewFamily(len(m.RHS), columns); !ok {
			return
		}
	}
	b.families, b.least, b.greatest, b.den = families, ends.Num[0].Int64(), ends.Num[1].Int64(), ends.Den.Int64()
	b.sizes, b.rhs = make([]int64, b.shape.Arms), make([]int64, len(m.RHS))
}

// withIntegerLimits copies the columns, clearing fractions from the limits' rows.
// Their right-hand sides are zero, so that changes nothing.
func withIntegerLimits(m *Matrix) []lp.Column {
	var values []*big.Rat
	for _, column := range m.Columns {
		values = append(values, column.Values...)
	}
	factor, columns := new(big.Rat).SetInt(lp.NewVector(values).Den), slices.Clone(m.Columns)
	for j := range columns {
		columns[j].Values = slices.Clone(columns[j].Values)
		for k, row := range columns[j].Rows {
			if row >= len(m.Cells) {
				columns[j].Values[k] = new(big.Rat).Mul(columns[j].Values[k], factor)
			}
		}
	}
	return columns
}

func (b *Batch) table(counts []int64) (*table.Table, error) {
	t, err := table.FromCounts(b.shape, counts...)
	if err == nil {
		t.Z, t.X, t.Y = b.problem.Table.Z, b.problem.Table.X, b.problem.Table.Y
	}
	return t, err
}

// A fraction's parts are short enough to be exact in a float64.
type fraction struct{ num, den int64 }

const maxExact = 1 << 53

// reuse answers from the families, or returns no status.
func (b *Batch) reuse(counts []int64) (ends [2]fraction, status Status) {
	if b.quotient != nil {
		return b.quotient.reuse(counts)
	}
	if b.families[lowerSide] == nil || len(counts) != b.shape.Cells() {
		return ends, ""
	}
	inArm, scale := len(counts)/len(b.sizes), int64(1)
	for z := range b.sizes {
		var size int64
		for _, n := range counts[z*inArm : (z+1)*inArm] {
			if size += n; n < 0 || n > maxExact {
				return ends, ""
			}
		}
		if b.sizes[z] = size; size == 0 {
			return ends, ""
		}
		if size == scale {
			continue
		}
		if float64(scale)*float64(size) >= maxExact {
			return ends, ""
		}
		scale *= size
	}
	for z, size := range b.sizes {
		factor := scale / size
		for i := z * inArm; i < (z+1)*inArm; i++ {
			b.rhs[i] = counts[i] * factor
		}
	}
	for side, extreme := range [2]int64{b.least, b.greatest} {
		num, den, status, ok := b.families[side].Solve(b.rhs)
		if ok && status == lp.Infeasible {
			return ends, Incompatible
		}
		if !ok || float64(den)*float64(scale)*float64(max(b.den, b.greatest, -b.least)) >= maxExact {
			return ends, ""
		}
		ends[side] = fraction{extreme*den*scale + int64(1-2*side)*num*b.den, b.den * den * scale}
	}
	return ends, Sharp
}

// Bound returns the bounds on a table of any design.
func (b *Batch) Bound(ctx context.Context, t *table.Table) (Range, error) {
	if t.Shape() != b.shape {
		return Range{}, fmt.Errorf("the batch is for %v tables, not %v ones", b.shape, t.Shape())
	}
	if t.NumStrata() == 1 {
		if r := b.Recall(t, 0); r.Status != "" {
			return r, nil
		}
	}
	problem := b.problem
	problem.Table = t
	p, err := New(problem)
	if err != nil {
		return Range{}, err
	}
	r, err := p.Bound(ctx, b.question)
	r.certify = nil
	return r, err
}

// Recall returns the bounds in one stratum of a table of the batch's shape, if it can
// reuse bases for them. Otherwise the range has no status.
func (b *Batch) Recall(t *table.Table, stratum int) Range {
	var complete bool
	if b.counts, complete = t.AppendCounts(b.counts[:0], stratum); !complete {
		return Range{}
	}
	ends, status := b.reuse(b.counts)
	if status != Sharp {
		return Range{Status: status}
	}
	return Range{Status: Sharp, Lower: big.NewRat(ends[0].num, ends[0].den), Upper: big.NewRat(ends[1].num, ends[1].den)}
}

// Program returns a table's own program, and the range that [Batch.Recall] gives the
// table. If that is sharp, the program need not find out again that the data fit.
func (b *Batch) Program(t *table.Table) (*Program, Range, error) {
	problem := b.problem
	problem.Table = t
	p, err := New(problem)
	if err != nil || t.NumStrata() > 1 || t.Shape() != b.shape {
		return p, Range{}, err
	}
	r := b.Recall(t, 0)
	p.feasible = r.Status == Sharp
	return p, r, nil
}

// Floats is [Batch.Bound] and [Range.Floats] for counts in z, x, y order, with
// y fastest. Where it can reuse bases, it allocates nothing.
func (b *Batch) Floats(ctx context.Context, counts []int64) (lower, upper float64, status Status, err error) {
	switch ends, status := b.reuse(counts); status {
	case Sharp:
		return float64(ends[0].num) / float64(ends[0].den), float64(ends[1].num) / float64(ends[1].den), Sharp, nil
	case Incompatible:
		return math.NaN(), math.NaN(), Incompatible, nil
	}
	t, err := b.table(counts)
	if err != nil {
		return math.NaN(), math.NaN(), "", err
	}
	r, err := b.Bound(ctx, t)
	lower, upper = r.Floats()
	return lower, upper, r.Status, err
}
