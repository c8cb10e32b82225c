package page

import (
	"cmp"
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
	split := make([]bool, len(table.Columns))
	for _, row := range table.Rows {
		for column, cell := range row[:min(len(row), len(split))] {
			if _, isSpan := cell.(Span); isSpan {
				split[column] = true
			}
		}
	}
	var record []string
	for column, name := range table.Columns {
		if name = SpreadsheetText(name); split[column] {
			record = append(record, name+" lower", name+" upper")
		} else {
			record = append(record, name)
		}
	}
	out := csv.NewWriter(w)
	err := out.Write(record)
	for row := 0; err == nil && row < len(table.Rows); row++ {
		record = record[:0]
		for column := range table.Columns {
			var first, second string
			if cells := table.Rows[row]; column < len(cells) && cells[column] != nil {
				first, second = csvFields(cells[column], o.digits())
			}
			if record = append(record, first); split[column] {
				record = append(record, second)
			}
		}
		err = out.Write(record)
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

// csvFields returns a cell's field, and the one after it in a column of ranges.
func csvFields(cell Text, digits int) (first, second string) {
	switch c := cell.(type) {
	case Span:
		return c.lower.datum(digits), c.upper.datum(digits)
	case Number:
		first = c.datum(digits)
		return first, first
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
