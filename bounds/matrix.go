package bounds

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Matrix is a program written out in full, A v = RHS with v ≥ 0, for methods
// that need every column. Its numbers may be shared, and must not be modified.
type Matrix struct {
	// Cells has the recorded cell of each of the first rows, sample by sample,
	// empty ones included; RHS is its probability in its sample. The rows after
	// them are those of MissingWithin, then the assumed limits, in order: excess + slack = 0.
	Cells []table.Cell
	RHS   []*big.Rat
	// Columns cost the question's numerator. The first are Types, which sum to 1
	// in each of Strata. Then come those that move people from a cell to one with
	// missing values (−1 and +1), and last the limits' slacks.
	Columns []lp.Column
	Types   []response.Type
	Strata  []int
	// Denominator has an entry for each column, or is nil if the question is linear.
	Denominator []*big.Rat
}

// NumTypes returns the number of types in each stratum that the assumptions
// allow, or +Inf if they are too many to count.
func (p *Program) NumTypes() float64 { return p.space.Len() }

// Check reports why [Program.Bound] would refuse a question as it is written,
// and otherwise whether it is linear rather than a ratio.
func (p *Program) Check(question query.Expr) (linear bool, err error) {
	ratio, err := p.space.Question(question)
	return ratio.Denominator == nil, err
}

// Matrix writes the program out for a question, or with no costs if that is
// nil. It fails with [response.ErrTooLarge] if there are more than maxTypes
// types over all strata.
func (p *Program) Matrix(question query.Expr, maxTypes int) (*Matrix, error) {
	if p.region != nil {
		return nil, errors.New("a region has no matrix of cells")
	}
	var ratio response.Ratio
	if question != nil {
		var err error
		if ratio, err = p.space.Question(question); err != nil {
			return nil, err
		}
	}
	whole := p.divide(false)[0]
	if types := p.NumTypes() * float64(len(whole.strata)); types > float64(maxTypes) {
		return nil, fmt.Errorf("%w: %.3g is past the limit of %d for writing them out", response.ErrTooLarge, types, maxTypes)
	}
	l := p.newLayout(whole, false)
	m := &Matrix{Cells: l.cells, RHS: l.rhs}
	for i, stratum := range whole.strata {
		quantities := p.quantities(ratio, stratum)
		for t := range p.space.Types() {
			column := l.column(p.problem.Model, i, t, quantities[firstLimit:])
			column.Cost = quantities[numerator].Exact(t)
			m.Columns, m.Types, m.Strata = append(m.Columns, column), append(m.Types, slices.Clone(t)), append(m.Strata, stratum)
			if ratio.Denominator != nil {
				m.Denominator = append(m.Denominator, quantities[denominator].Exact(t))
			}
		}
	}
	m.Columns = append(m.Columns, l.auxiliary...)
	if ratio.Denominator != nil {
		m.Denominator = append(m.Denominator, slices.Repeat([]*big.Rat{zero}, len(l.auxiliary))...)
	}
	return m, nil
}
