package page

import (
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/internal/plain"
)

// grid is a table with its numbers rounded and its words made printable.
type grid struct {
	header  []string
	rows    [][]string
	numeric []bool // by column
}

func (t Table) grid(digits int) grid {
	g := grid{rows: make([][]string, len(t.Rows))}
	for column, name := range t.Columns {
		g.header = append(g.header, Printable(name))
		g.numeric = append(g.numeric, t.columnHas(column, alignsRight))
		for row := range t.Rows {
			g.rows[row] = append(g.rows[row], Printable(t.cell(row, column).Show(digits)))
		}
	}
	return g
}

func (t Table) cell(row, column int) Text {
	if cells := t.Rows[row]; column < len(cells) && cells[column] != nil {
		return cells[column]
	}
	return Words("")
}

func (t Table) columnHas(column int, match func(Text) bool) bool {
	return slices.ContainsFunc(t.Rows, func(row []Text) bool { return column < len(row) && match(row[column]) })
}

func isNumeric(cell Text) bool {
	switch cell.(type) {
	case Number, Span:
		return true
	}
	return false
}

func alignsRight(cell Text) bool {
	_, figures := cell.(Figures)
	return figures || isNumeric(cell)
}

const columnGap = "  "

// fit breaks the headers and the cells of words into lines, narrowing the
// widest columns first, until the table fits the width or nothing can give.
func (g grid) fit(width int) {
	const narrowestWords = 11
	widths, floors := make([]int, len(g.header)), make([]int, len(g.header))
	excess := len(columnGap)*(len(widths)-1) - width
	for column, name := range g.header {
		longestWord := 0
		for _, row := range g.rows {
			widths[column] = max(widths[column], plain.Columns(row[column]))
			longestWord = max(longestWord, widestWord(row[column]))
		}
		floors[column] = widths[column]
		if !g.numeric[column] {
			floors[column] = min(widths[column], max(longestWord, narrowestWords))
		}
		floors[column] = max(floors[column], widestWord(name))
		widths[column] = max(widths[column], plain.Columns(name))
		excess += widths[column]
	}
	for ; excess > 0; excess-- {
		widest := -1
		for column := range widths {
			if widths[column] > floors[column] && (widest < 0 || widths[column] > widths[widest]) {
				widest = column
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	for _, row := range append([][]string{g.header}, g.rows...) {
		for column, cell := range row {
			row[column] = strings.Join(wrap(cell, widths[column]), "\n")
		}
	}
}
