package lp

import (
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp/internal/cholesky"
)

// A Composite is a matrix, written out, whose columns may hold choices. Each unit
// of a column takes one option from each of its choices, and the option adds 1 to a
// row. So a column with Q choices of K options stands for K^Q ordinary ones.
//
// The variables are the columns, and then the options in the order in which they were
// added. Each names its payout, which has an amount of every quantity that an [Objective] may
// weigh. No variable, and no term in a row with options, should be much above 1. No row may
// appear twice in a column. Once it is [Composite.Ready], it is safe for concurrent use.
type Composite struct {
	matrix
	coefficients []*big.Rat
	// amounts has each quantity's amount in every payout.
	amounts []Vector
	implied []int
	open    func(*Composite) Reserve

	// Set by Ready:
	rhs      []*big.Rat
	mostWork float64
	// kept has the rows' numbers among those that were written, or is nil if none was dropped.
	kept        []int
	writtenRows int

	// Set by prepare:
	exact, exactRHS Vector // the coefficients, and the right-hand side
	// rowShifts has the power of two by which each row is divided, to bring its entries near 1.
	rowShifts []int
	scaledRHS []float64
	// near has variables that come near the right-hand side.
	near []float64
}

// The first two coefficients.
const plusOne, minusOne = 0, 1

// NewComposite returns a matrix with some rows and no columns. Its payout 0 has nothing of any quantity.
func NewComposite(rows, quantities int) *Composite {
	return &Composite{
		matrix: newMatrix(rows), coefficients: []*big.Rat{big.NewRat(1, 1), big.NewRat(-1, 1)},
		amounts: slices.Repeat([]Vector{zeros(1)}, quantities),
	}
}

func zeros(n int) Vector { return Vector{make([]big.Int, n), big.NewInt(1)} }

// Payouts is the number of payouts so far.
func (c *Composite) Payouts() int32 { return int32(len(c.amounts[0].Num)) }

// AddPayouts adds some payouts, given the amounts in them of the first few quantities.
func (c *Composite) AddPayouts(amounts ...Vector) {
	for k, old := range c.amounts {
		if k < len(amounts) {
			c.amounts[k] = old.extended(amounts[k])
		} else {
			c.amounts[k] = old.extended(zeros(len(amounts[0].Num)))
		}
	}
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

// Options is the number of options so far.
func (c *Composite) Options() int { return c.variables() - len(c.columns) }

// Grow makes room for some more columns, with so many choices and entries in all.
func (c *Composite) Grow(columns, choices, entries int) {
	c.columns, c.payouts = slices.Grow(c.columns, columns), slices.Grow(c.payouts, columns)
	c.firstChoice, c.firstOption = slices.Grow(c.firstChoice, columns), slices.Grow(c.firstOption, columns)
	c.choices, c.entryRows, c.kinds = slices.Grow(c.choices, choices), slices.Grow(c.entryRows, entries), slices.Grow(c.kinds, entries)
}

// AddColumn starts a column. Its terms must follow, and then its choices.
func (c *Composite) AddColumn(payout int32) {
	at := int32(len(c.entryRows))
	c.columns, c.payouts = append(c.columns, cholesky.Span{Start: at, End: at}), append(c.payouts, payout)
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
func (c *Composite) AddOption(row int, payout int32) {
	c.addEntry(row, payout)
	c.choices[len(c.choices)-1].End++
	c.firstOption[len(c.columns)]++
}

// maxCompositeRows is the most rows that a [Composite] may have. Planning takes a bit for each pair.
const maxCompositeRows = 20_000

// Ready ends the building. Rows past those in rhs have a right-hand side of zero. It reports whether a step
// of the search would take at most mostWork multiplications. With a reserve, only a search can tell.
func (c *Composite) Ready(rhs []*big.Rat, mostWork float64) bool {
	if c.rows > maxCompositeRows {
		return false
	}
	c.rhs, c.mostWork = slices.Concat(rhs, make([]*big.Rat, c.rows-len(rhs))), mostWork
	if c.open != nil {
		return true
	}
	c.dropRepeats()
	return c.prepare(true)
}

// SetRHS changes a row's right-hand side, between searches. It does nothing if that is the same. Otherwise
// the row must have a slack column of its own, so that it is no repeat of another.
func (c *Composite) SetRHS(row int, b *big.Rat) {
	if c.kept != nil {
		row = slices.Index(c.kept, row)
	}
	if row < 0 || isEqual(c.rhs[row], b) {
		return
	}
	c.rhs[row] = b
	if c.near != nil {
		c.aim()
	}
}

// fork returns a copy that may be added to.
func (c *Composite) fork() *Composite {
	f := &Composite{
		coefficients: slices.Clip(c.coefficients), amounts: slices.Clone(c.amounts),
		implied: c.implied, open: c.open, rhs: c.rhs, mostWork: c.mostWork,
	}
	for k := range f.amounts {
		f.amounts[k].Num = slices.Clip(f.amounts[k].Num)
	}
	f.matrix = matrix{
		rows: c.rows, entryRows: slices.Clip(c.entryRows), kinds: slices.Clip(c.kinds), columns: slices.Clip(c.columns), choices: slices.Clip(c.choices),
		payouts: slices.Clip(c.payouts), firstChoice: slices.Clip(c.firstChoice), firstOption: slices.Clip(c.firstOption),
	}
	return f
}

// prepare does what every search on these columns needs. It reports whether a step would be little enough work.
func (c *Composite) prepare(mayBeRough bool) bool {
	if len(c.columns) == 0 {
		return false
	}
	c.rowShifts = make([]int, c.rows)
	c.round()
	largest := make([]float64, c.rows)
	for k, row := range c.entryRows {
		largest[row] = max(largest[row], math.Abs(c.values[k]))
	}
	for row, size := range largest {
		if size > 0 {
			c.rowShifts[row] = math.Ilogb(size)
		}
	}
	c.scaleFrom(0)
	if !c.plan(mayBeRough, c.mostWork) {
		return false
	}
	c.aim()
	return true
}

// aim sets what depends on the right-hand side.
func (c *Composite) aim() {
	c.exactRHS, c.scaledRHS = NewVector(c.rhs), make([]float64, c.rows)
	for row, b := range c.rhs {
		if b != nil {
			c.scaledRHS[row] = math.Ldexp(Float(b), -c.rowShifts[row])
		}
	}
	c.near = c.spread(c.scaledRHS)
}

// round sets the values of the terms that have none yet.
func (c *Composite) round() {
	first := len(c.values)
	c.exact, c.values = NewVector(c.coefficients), append(c.values, make([]float64, len(c.entryRows)-first)...)
	rounded := c.exact.floats()
	for j := len(c.columns) - 1; j >= 0 && int(c.columns[j].Start) >= first; j-- {
		for terms := c.termsOf(j); terms.Start < terms.End; terms.Start++ {
			c.values[terms.Start] = rounded[c.kinds[terms.Start]]
		}
	}
	c.scaleFrom(first)
}

func (c *Composite) scaleFrom(first int) {
	for k := first; k < len(c.values); k++ {
		if shift := c.rowShifts[c.entryRows[k]]; shift != 0 {
			c.values[k] = math.Ldexp(c.values[k], -shift)
		}
	}
}
