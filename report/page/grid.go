package page

import (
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
	g := grid{numeric: t.columnsWith(alignsRight)}
	for _, name := range t.Columns {
		g.header = append(g.header, Printable(name))
	}
	for row := range t.allRows {
		shown := make([]string, len(t.Columns))
		for column := range shown {
			shown[column] = Printable(cellAt(row, column).Show(digits))
		}
		g.rows = append(g.rows, shown)
	}
	return g
}

func cellAt(row []Text, column int) Text {
	if column < len(row) && row[column] != nil {
		return row[column]
	}
	return Words("")
}

// columnsWith reports, for each column, whether any of its cells matches.
func (t Table) columnsWith(match func(Text) bool) []bool {
	found := make([]bool, len(t.Columns))
	for row := range t.allRows {
		for column := range found {
			found[column] = found[column] || match(cellAt(row, column))
		}
	}
	return found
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
