package lp

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/ivbounds/ivbounds/lp/internal/cholesky"
)

// A Composite is a matrix, written out, whose columns may hold choices. Each unit
// of a column takes one option from each of its choices, and the option adds 1 to a
// row. So a column with Q choices of K options stands for K^Q ordinary ones.
//
// The variables are the columns, and then the options in the order in which they were
// added. Each names its cost by a position in a list, which a solve supplies. No
// variable, and no term in a row with options, should be much above 1. No row may appear twice in a column.
// Once it is [Composite.Ready], it is safe for concurrent use.
type Composite struct {
	matrix
	coefficients []*big.Rat
	optional     []bool // by column
	implied      []int

	// Set by Ready:
	exact Vector // the coefficients
	// rowShifts has the power of two by which each row is divided, to bring its entries near 1.
	rowShifts []int
	first     workingSet
	// steady returns the whole matrix with no short cuts, or nil if that is first or too large.
	steady func() *workingSet
}

// The first two coefficients.
const plusOne, minusOne = 0, 1

// NewComposite returns a matrix with some rows and no columns.
func NewComposite(rows int) *Composite {
	return &Composite{matrix: newMatrix(rows), coefficients: []*big.Rat{big.NewRat(1, 1), big.NewRat(-1, 1)}}
}

// AddRows adds some rows, and returns the first. Their right-hand side is zero.
func (c *Composite) AddRows(n int) int {
	c.rows += n
	return c.rows - n
}

// Implied says that a row follows from the others that are not so marked, which spares the search some rounding.
func (c *Composite) Implied(row int) { c.implied = append(c.implied, row) }

// Columns is the number of columns so far.
func (c *Composite) Columns() int { return len(c.columns) }

// Variables is the number of columns and options so far.
func (c *Composite) Variables() int { return c.variables() }

// Grow makes room for some more columns, with so many choices and entries in all.
func (c *Composite) Grow(columns, choices, entries int) {
	c.columns, c.costs, c.optional = slices.Grow(c.columns, columns), slices.Grow(c.costs, columns), slices.Grow(c.optional, columns)
	c.firstChoice, c.firstOption = slices.Grow(c.firstChoice, columns), slices.Grow(c.firstOption, columns)
	c.choices, c.entryRows, c.kinds = slices.Grow(c.choices, choices), slices.Grow(c.entryRows, entries), slices.Grow(c.kinds, entries)
}

// AddColumn starts a column. Its terms must follow, and then its choices. It is optional
// if it is one of many that can stand in for one another, so that a search may start without it.
func (c *Composite) AddColumn(cost int32, optional bool) {
	c.optional = append(c.optional, optional)
	at := int32(len(c.entryRows))
	c.columns, c.costs = append(c.columns, cholesky.Span{Start: at, End: at}), append(c.costs, cost)
	c.firstChoice, c.firstOption = append(c.firstChoice, int32(len(c.choices))), append(c.firstOption, c.firstOption[len(c.columns)-1])
}

func (c *Composite) addEntry(row int, kind int32) {
	c.entryRows, c.kinds = append(c.entryRows, int32(row)), append(c.kinds, kind)
	c.columns[len(c.columns)-1].End++
}

// AddTo gives the last column 1 in a row.
func (c *Composite) AddTo(row int) { c.addEntry(row, plusOne) }

// TakeFrom gives the last column −1 in a row.
func (c *Composite) TakeFrom(row int) { c.addEntry(row, minusOne) }

// AddTerm gives the last column any coefficient in a row.
func (c *Composite) AddTerm(row int, value *big.Rat) {
	if value.Sign() == 0 {
		return
	}
	const recent = 4 // a row's coefficients tend to repeat
	from := max(0, len(c.coefficients)-recent)
	kind := slices.Index(c.coefficients[from:], value) + from
	switch {
	case value.IsInt() && value.Num().BitLen() == 1:
		kind = (1 - value.Sign()) / 2
	case kind < from:
		kind, c.coefficients = len(c.coefficients), append(c.coefficients, value)
	}
	c.addEntry(row, int32(kind))
}

// AddChoice starts a choice in the last column. Its options must follow.
func (c *Composite) AddChoice() {
	at := int32(len(c.entryRows))
	c.choices = append(c.choices, cholesky.Span{Start: at, End: at})
	c.firstChoice[len(c.columns)]++
}

// AddOption adds an option to the last choice.
func (c *Composite) AddOption(row int, cost int32) {
	c.addEntry(row, cost)
	c.choices[len(c.choices)-1].End++
	c.firstOption[len(c.columns)]++
}

// maxCompositeRows is the most rows that a [Composite] may have. Planning takes a bit for each pair.
const maxCompositeRows = 20_000

// mostSteadyVariables keeps a search on the whole matrix within about 100 MB.
const mostSteadyVariables = 1 << 19

// Ready ends the building. It reports whether a step of the search would take at most mostWork multiplications.
func (c *Composite) Ready(rhs []*big.Rat, mostWork float64) bool {
	if c.rows > maxCompositeRows || len(c.columns) == 0 {
		return false
	}
	c.exact, c.values = NewVector(c.coefficients), make([]float64, len(c.entryRows))
	rounded, largest := make([]float64, len(c.coefficients)), make([]float64, c.rows)
	for kind := range rounded {
		rounded[kind] = Float(c.coefficients[kind])
	}
	for j := range c.columns {
		for terms := c.termsOf(j); terms.Start < terms.End; terms.Start++ {
			row, value := c.entryRows[terms.Start], rounded[c.kinds[terms.Start]]
			c.values[terms.Start], largest[row] = value, max(largest[row], math.Abs(value))
		}
	}
	c.rowShifts = make([]int, c.rows)
	for row, size := range largest {
		if size > 0 {
			c.rowShifts[row] = math.Ilogb(size)
		}
	}
	for k, row := range c.entryRows {
		if shift := c.rowShifts[row]; shift != 0 {
			c.values[k] = math.Ldexp(c.values[k], -shift)
		}
	}
	c.first = c.sample(c.spread(c.scaled(rhs)))
	c.steady = sync.OnceValue(func() *workingSet {
		if c.first.members == nil && !c.first.pattern.IsRough() {
			return nil
		}
		whole := c.matrix
		if whole.variables() > mostSteadyVariables || !whole.plan(false, mostWork) {
			return nil
		}
		return &workingSet{&whole, nil, whole.spread(c.scaled(rhs))}
	})
	return c.first.plan(true, mostWork)
}

// scaled returns a right-hand side, rounded, in the scaled rows.
func (c *Composite) scaled(rhs []*big.Rat) []float64 {
	rounded := make([]float64, c.rows)
	for row, b := range rhs {
		if b != nil {
			rounded[row] = math.Ldexp(Float(b), -c.rowShifts[row])
		}
	}
	return rounded
}
