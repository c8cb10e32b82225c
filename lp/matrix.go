package lp

import (
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/lp/internal/cholesky"
)

// A matrix is the columns of a [Composite].
type matrix struct {
	rows int
	// A column's entries are its terms and then its options. An entry's kind is
	// the position of a term's coefficient, or an option's payout.
	entryRows, kinds []int32
	// values has each term's coefficient, rounded, in rows that are scaled.
	values  []float64
	columns []cholesky.Span
	choices []cholesky.Span
	payouts []int32 // of each column
	// These have each column's first choice and first option, and then their numbers.
	firstChoice, firstOption []int32

	// Set by plan. A step passes over the entries many times, and is quickest in flat lists.
	pattern       *cholesky.Pattern
	terms         []placedTerm
	options       []placedOption
	choiceColumns []int32
}

type placedTerm struct {
	row, column int32
	value       float64
}

type placedOption struct{ row, choice, entry int32 }

func newMatrix(rows int) matrix {
	return matrix{rows: rows, firstChoice: []int32{0}, firstOption: []int32{0}}
}

func (m *matrix) variables() int { return len(m.columns) + int(m.firstOption[len(m.columns)]) }

func (m *matrix) choicesOf(column int) []cholesky.Span {
	return m.choices[m.firstChoice[column]:m.firstChoice[column+1]]
}

func (m *matrix) termsOf(column int) cholesky.Span {
	terms := m.columns[column]
	terms.End -= m.firstOption[column+1] - m.firstOption[column]
	return terms
}

// optionsOf returns the part of a list by variable that is about a column's options.
func (m *matrix) optionsOf(list []float64, column int) []float64 {
	return list[len(m.columns):][m.firstOption[column]:m.firstOption[column+1]]
}

// plan prepares the normal equations. It reports whether a step would take at most mostWork multiplications.
func (m *matrix) plan(mayBeRough bool, mostWork float64) bool {
	m.pattern = cholesky.NewPattern(m.rows, m.entryRows, slices.Concat(m.columns, m.choices), mayBeRough, mostWork-m.passWork())
	if m.pattern == nil {
		return false
	}
	m.flatten(0)
	return true
}

// replan is plan for a matrix that has had columns added from some first one on.
func (m *matrix) replan(first int, mayBeRough bool) {
	vectors := slices.Concat(m.columns, m.choices)
	// Finding an order costs about as much as half of a step's passes.
	m.pattern = m.pattern.Dense(m.entryRows, vectors, m.passWork()/2)
	if m.pattern == nil {
		m.pattern = cholesky.NewPattern(m.rows, m.entryRows, vectors, mayBeRough, math.Inf(1))
	}
	m.flatten(first)
}

func (m *matrix) flatten(first int) {
	options := m.variables() - len(m.columns)
	m.terms, m.options = slices.Grow(m.terms, len(m.entryRows)-options-len(m.terms)), slices.Grow(m.options, options-len(m.options))
	m.choiceColumns = slices.Grow(m.choiceColumns, len(m.choices)-len(m.choiceColumns))
	for j := first; j < len(m.columns); j++ {
		for terms := m.termsOf(j); terms.Start < terms.End; terms.Start++ {
			m.terms = append(m.terms, placedTerm{m.entryRows[terms.Start], int32(j), m.values[terms.Start]})
		}
		for _, choice := range m.choicesOf(j) {
			for k := choice.Start; k < choice.End; k++ {
				m.options = append(m.options, placedOption{m.entryRows[k], int32(len(m.choiceColumns)), k})
			}
			m.choiceColumns = append(m.choiceColumns, int32(j))
		}
	}
}

// passWork is what a step's passes over the variables cost, in multiplications of a dense loop.
func (m *matrix) passWork() float64 { return 150*float64(m.variables()) + 40*float64(len(m.entryRows)) }

// subtractProduct takes the matrix times some variables from a vector.
func (m *matrix) subtractProduct(from, x []float64) {
	for _, t := range m.terms {
		from[t.row] -= t.value * x[t.column]
	}
	options := x[len(m.columns):][:len(m.options)]
	for k, o := range m.options {
		from[o.row] -= options[k]
	}
}

// costKinds returns each variable's payout.
func (m *matrix) costKinds() []int32 {
	kinds := append(make([]int32, 0, m.variables()), m.payouts...)
	for _, choice := range m.choices {
		kinds = append(kinds, m.kinds[choice.Start:choice.End]...)
	}
	return kinds
}
