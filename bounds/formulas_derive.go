package bounds

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ivbounds/ivbounds/internal/polytope"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The limits of [Derive]. The number of terms grows exponentially with the
// shape, unless assumptions leave few types.
const (
	// A design of up to deriveCells cells may have deriveTypes types.
	deriveCells = 30
	deriveTypes = 20_000
	// A design of up to DeriveWideCells cells may have deriveWideTypes types.
	DeriveWideCells = 128
	deriveWideTypes = 1000
	// deriveTerms is the most terms and inequalities for one end of a range.
	deriveTerms = 100_000
	// deriveWork is a few seconds' worth, counted so that every machine refuses alike.
	deriveWork = 2_000_000_000
)

var (
	// ErrNoFormula is wrapped by errors about bounds that are not the greatest and
	// least of linear formulas in the cells' probabilities.
	ErrNoFormula = errors.New("these bounds have no linear formulas")
	// ErrFormulasTooLarge is wrapped by errors about formulas past the limits of [Derive].
	ErrFormulasTooLarge = errors.New("the formulas are too large to derive")
)

// Derive returns the bounds on a question as formulas, with everything that the
// model and assumptions imply about a table. They are the vertices and rays of
// the dual program, listed exactly.
//
// The problem must have a model, and its assumptions must be about everyone. Its
// table, which may be nil, only says whether the design has two samples. The
// question must be linear, or have a denominator that the data identify, and
// must not depend on the arms' shares.
func Derive(ctx context.Context, problem Problem, question query.Expr) (*Formulas, error) {
	d, err := newDerivation(problem, question)
	if err != nil {
		return nil, err
	}
	f, err := d.formulas(ctx)
	switch {
	case errors.Is(err, polytope.ErrTooLarge):
		return nil, fmt.Errorf("%w: listing them takes more than %d terms, or more than a few seconds' work", ErrFormulasTooLarge, deriveTerms)
	case errors.Is(err, polytope.ErrOverflow):
		return nil, fmt.Errorf("%w: a coefficient has more than nine digits; round the outcome's levels and the question's numbers", ErrFormulasTooLarge)
	case errors.Is(err, ErrNoFormula):
		return nil, fmt.Errorf("%s: %w", question, err)
	}
	return f, err
}

// A derivation is a program with its right-hand side left open.
type derivation struct {
	*Matrix
	shape                  table.Shape
	numerator, denominator []*big.Rat // for each type
}

func newDerivation(problem Problem, question query.Expr) (*derivation, error) {
	if problem.Model == nil {
		return nil, errors.New("the problem has no model")
	}
	// Only a question that ignores the arms' shares is the same at two such unrelated sets of them.
	even, err := writeOut(problem, question, 1)
	if err != nil {
		return nil, err
	}
	uneven, err := writeOut(problem, question, 1_000_003)
	if err != nil {
		return nil, err
	}
	same := func(a, b *big.Rat) bool { return a.Cmp(b) == 0 }
	if !slices.EqualFunc(even.numerator, uneven.numerator, same) || !slices.EqualFunc(even.denominator, uneven.denominator, same) {
		return nil, fmt.Errorf("%s: %w, because it depends on how many people are in each arm; ask it within one arm, or with the arm set", question, ErrNoFormula)
	}
	return even, nil
}

// writeOut lists the types in a design where each arm is growth times the size of the last.
func writeOut(problem Problem, question query.Expr, growth int64) (*derivation, error) {
	d := &derivation{shape: problem.Model.Shape()}
	twoSample := problem.Table != nil && problem.Table.TwoSample()
	cells := d.shape.Cells()
	if twoSample {
		cells = d.shape.Arms * (d.shape.Treatments + d.shape.Outcomes)
	}
	tooLarge := func(size string) error {
		return fmt.Errorf("%w: there are %s, and the limit is %d cells with %d response types, or %d cells if assumptions leave %d types",
			ErrFormulasTooLarge, size, deriveCells, deriveTypes, DeriveWideCells, deriveWideTypes)
	}
	if cells > DeriveWideCells {
		return nil, tooLarge(fmt.Sprint(cells, " cells"))
	}
	var err error
	if problem.Table, err = evenTable(d.shape, twoSample, growth); err != nil {
		return nil, err
	}
	p, err := New(problem)
	if err != nil {
		return nil, err
	}
	switch types := p.NumTypes(); {
	case len(p.space.Limits()) > 0:
		return nil, fmt.Errorf("%w under a limit on a probability, only under assumptions about everyone", ErrNoFormula)
	case types == 0:
		return nil, fmt.Errorf("%w, because nobody could satisfy all the assumptions", ErrNoFormula)
	case types > deriveTypes || (cells > deriveCells && types > deriveWideTypes):
		return nil, tooLarge(fmt.Sprintf("%d cells with %.6g response types", cells, types))
	}
	if d.Matrix, err = p.Matrix(question, deriveTypes); err != nil {
		return nil, err
	}
	for _, column := range d.Columns {
		d.numerator = append(d.numerator, column.Cost)
	}
	if d.Denominator == nil {
		return d, nil
	}
	// An arm's share may be a factor of both terms of a ratio.
	largest := slices.MaxFunc(d.Denominator, (*big.Rat).Cmp)
	if largest.Sign() <= 0 || slices.MinFunc(d.Denominator, (*big.Rat).Cmp).Sign() < 0 {
		return nil, fmt.Errorf("%s: %w, because its denominator is always zero or can be negative", question, ErrNoFormula)
	}
	for j, value := range d.Denominator {
		d.numerator[j], d.denominator = new(big.Rat).Quo(d.numerator[j], largest), append(d.denominator, new(big.Rat).Quo(value, largest))
	}
	return d, nil
}

func evenTable(shape table.Shape, twoSample bool, growth int64) (*table.Table, error) {
	t, err := table.New(table.Numbered("Z", shape.Arms), table.Numbered("X", shape.Treatments), table.Numbered("Y", shape.Outcomes), table.Variable{})
	size := one
	for z := 0; z < shape.Arms && err == nil; z++ {
		if twoSample {
			err = errors.Join(t.AddProbability(table.Cell{Z: z, Y: table.Unmeasured}, size), t.AddProbability(table.Cell{Z: z, X: table.Unmeasured}, size))
		} else {
			err = t.AddProbability(table.Cell{Z: z}, size)
		}
		size = new(big.Rat).Mul(size, big.NewRat(growth, 1))
	}
	return t, err
}

// points writes each type as (1, its cells, sign · scale · its value), in integers.
func (d *derivation) points(values []*big.Rat, sign int64) (points []polytope.Vector, scale int64, err error) {
	heights := lp.NewVector(values)
	fits := func(n *big.Int) bool { return n.CmpAbs(big.NewInt(polytope.MaxEntry)) <= 0 }
	for j, column := range d.Columns {
		if !fits(&heights.Num[j]) || !fits(heights.Den) {
			return nil, 0, polytope.ErrOverflow
		}
		p := make(polytope.Vector, len(d.Cells)+2)
		p[0], p[len(p)-1] = 1, sign*heights.Num[j].Int64()
		for _, row := range column.Rows {
			p[1+row] = 1
		}
		points = append(points, p)
	}
	return points, heights.Den.Int64(), nil
}

func (d *derivation) formulas(ctx context.Context) (*Formulas, error) {
	f := &Formulas{Cells: d.Cells}
	symmetries := d.symmetries()
	// end derives the lower end of these values, or for sign −1 the upper.
	end := func(ctx context.Context, values []*big.Rat, sign int64) (*simplifier, []Formula, error) {
		points, scale, err := d.points(values, sign)
		if err != nil {
			return nil, nil, err
		}
		envelope, err := polytope.Lower(ctx, points, symmetries, polytope.Limits{Functions: deriveTerms, Work: deriveWork})
		if err != nil {
			return nil, nil, err
		}
		s, err := newSimplifier(d.Matrix, envelope)
		if err != nil {
			return nil, nil, err
		}
		return s, s.terms(-sign, scale), nil
	}
	if d.denominator != nil {
		if err := d.checkIdentified(d.denominator); err != nil {
			return nil, err
		}
		_, terms, err := end(ctx, d.denominator, 1)
		if err != nil {
			return nil, err
		}
		f.Denominator = &terms[0]
	}
	group, ctx := errgroup.WithContext(ctx)
	if len(d.Types) < 100 {
		group.SetLimit(1)
	}
	group.Go(func() (err error) {
		_, f.Upper, err = end(ctx, d.numerator, -1)
		return err
	})
	group.Go(func() error {
		s, terms, err := end(ctx, d.numerator, 1)
		if err == nil {
			f.Lower, f.Inequalities, f.Equalities = terms, s.inequalities(), s.equalities()
		}
		return err
	})
	return f, group.Wait()
}

// checkIdentified confirms that the types' values are a linear function of their cells.
func (d *derivation) checkIdentified(values []*big.Rat) error {
	points, _, err := d.points(values, 1)
	if err != nil {
		return err
	}
	with, errWith := polytope.Independent(points)
	for _, p := range points {
		p[len(p)-1] = 0
	}
	without, errWithout := polytope.Independent(points)
	if err = errors.Join(errWith, errWithout); err == nil && len(with) > len(without) {
		return fmt.Errorf("%w, because it is a ratio whose denominator the data do not identify", ErrNoFormula)
	}
	return err
}

// symmetries lists relabellings of the cells that may leave the program as it
// is: swaps of arms, of treatments and of one treatment's outcomes, and reversals.
func (d *derivation) symmetries() [][]int {
	position := map[table.Cell]int{}
	for i, c := range d.Cells {
		position[c] = 1 + i
	}
	var all [][]int
	relabel := func(move func(c *table.Cell)) {
		permutation := []int{0}
		for _, c := range d.Cells {
			move(&c)
			permutation = append(permutation, position[c])
		}
		all = append(all, append(permutation, len(permutation)))
	}
	swap := func(level *int, a, b int) {
		if *level == a || *level == b {
			*level = a + b - *level
		}
	}
	reverse := func(level *int, levels int) {
		if *level >= 0 {
			*level = levels - 1 - *level
		}
	}
	for z := 1; z < d.shape.Arms; z++ {
		relabel(func(c *table.Cell) { swap(&c.Z, z-1, z) })
	}
	for x := range d.shape.Treatments {
		for y := 1; y < d.shape.Outcomes; y++ {
			relabel(func(c *table.Cell) {
				if c.X == x {
					swap(&c.Y, y-1, y)
				}
			})
		}
		for other := range x {
			relabel(func(c *table.Cell) { swap(&c.X, other, x) })
			relabel(func(c *table.Cell) { swap(&c.X, other, x); reverse(&c.Y, d.shape.Outcomes) })
		}
	}
	return all
}
