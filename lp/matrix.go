package lp

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp/internal/cholesky"
)

// A matrix is the columns of a [Composite], or some of them.
type matrix struct {
	rows int
	// A column's entries are its terms and then its options. An entry's kind is
	// the position of a term's coefficient, or of an option's cost.
	entryRows, kinds []int32
	// values has each term's coefficient, rounded, in rows that are scaled.
	values  []float64
	columns []cholesky.Span
	choices []cholesky.Span
	costs   []int32 // of each column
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

func (m *matrix) rowsOf(column int) []int32 {
	return m.entryRows[m.columns[column].Start:m.columns[column].End]
}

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

func (m *matrix) scaleColumn(x []float64, column int, factor float64) {
	x[column] *= factor
	floats.Scale(factor, m.optionsOf(x, column))
}

// copyColumn copies what is about one column and its options, from a list by the variables of another matrix.
func (m *matrix) copyColumn(list []float64, column int, other *matrix, from []float64, its int) {
	list[column] = from[its]
	copy(m.optionsOf(list, column), other.optionsOf(from, its))
}

func (m *matrix) subset(columns []int32) *matrix {
	part, entries, choices := newMatrix(m.rows), 0, 0
	for _, j := range columns {
		entries, choices = entries+len(m.rowsOf(int(j))), choices+len(m.choicesOf(int(j)))
	}
	part.entryRows, part.kinds, part.values = make([]int32, 0, entries), make([]int32, 0, entries), make([]float64, 0, entries)
	part.choices = make([]cholesky.Span, 0, choices)
	for k, j := range columns {
		from := m.columns[j]
		shift := int32(len(part.entryRows)) - from.Start
		part.entryRows, part.kinds = append(part.entryRows, m.entryRows[from.Start:from.End]...), append(part.kinds, m.kinds[from.Start:from.End]...)
		part.values = append(part.values, m.values[from.Start:from.End]...)
		part.columns, part.costs = append(part.columns, cholesky.Span{Start: from.Start + shift, End: from.End + shift}), append(part.costs, m.costs[j])
		for _, choice := range m.choicesOf(int(j)) {
			part.choices = append(part.choices, cholesky.Span{Start: choice.Start + shift, End: choice.End + shift})
		}
		part.firstChoice = append(part.firstChoice, int32(len(part.choices)))
		part.firstOption = append(part.firstOption, part.firstOption[k]+m.firstOption[j+1]-m.firstOption[j])
	}
	return &part
}

// plan prepares the normal equations. It reports whether a step would take at most mostWork multiplications.
func (m *matrix) plan(mayBeRough bool, mostWork float64) bool {
	m.pattern = cholesky.NewPattern(m.rows, m.entryRows, slices.Concat(m.columns, m.choices), mayBeRough, mostWork-m.passWork())
	if m.pattern == nil {
		return false
	}
	options := m.variables() - len(m.columns)
	m.terms, m.options = make([]placedTerm, 0, len(m.entryRows)-options), make([]placedOption, 0, options)
	m.choiceColumns = make([]int32, 0, len(m.choices))
	for j := range m.columns {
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
	return true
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

// costKinds returns the position of each variable's cost.
func (m *matrix) costKinds() []int32 {
	kinds := append(make([]int32, 0, m.variables()), m.costs...)
	for _, choice := range m.choices {
		kinds = append(kinds, m.kinds[choice.Start:choice.End]...)
	}
	return kinds
}
