package page

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
)

// WriteCSV writes the document's main table, with one header row. Numbers are
// bare, and a column of ranges becomes a column for each end.
func WriteCSV(w io.Writer, d *Document, o Options) error {
	table, found := d.mainTable()
	if !found {
		return errors.New("this result has no table to write as CSV; use another format")
	}
	records := make([][]string, 1+len(table.Rows))
	for column, name := range table.Columns {
		name = SpreadsheetText(name)
		split := table.columnHas(column, func(cell Text) bool { _, ok := cell.(Span); return ok })
		if split {
			records[0] = append(records[0], name+" lower", name+" upper")
		} else {
			records[0] = append(records[0], name)
		}
		for row := range table.Rows {
			first, second := csvFields(table.cell(row, column), o.Digits)
			records[row+1] = append(records[row+1], first)
			if split {
				records[row+1] = append(records[row+1], second)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// csvFields returns a cell's field, and the one after it in a column of ranges.
func csvFields(cell Text, digits int) (first, second string) {
	switch c := cell.(type) {
	case Span:
		return c.lower.datum(digits), c.upper.datum(digits)
	case Number:
		return c.datum(digits), c.datum(digits)
	}
	return SpreadsheetText(cell.Show(digits)), ""
}

func (d *Document) mainTable() (main Table, found bool) {
	for _, block := range flatten(d.Blocks, true) {
		if data, ok := block.(Data); ok {
			data.Main = true
			block = Table(data)
		}
		table, ok := block.(Table)
		switch {
		case !ok:
		case !found || table.Main && !main.Main:
			main, found = table, true
			main.Rows = slices.Clip(main.Rows)
		case table.Main && slices.Equal(table.Columns, main.Columns):
			main.Rows = append(main.Rows, table.Rows...)
		}
	}
	return main, found
}
