package page

import "slices"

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
		g.numeric = append(g.numeric, t.columnHas(column, isNumeric))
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
