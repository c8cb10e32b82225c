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
	table = table.withRangesSplit()
	record := make([]string, len(table.Columns))
	for column, name := range table.Columns {
		record[column] = spreadsheetText(name)
	}
	out := csv.NewWriter(w)
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range table.allRows {
		for column := range record {
			cell := cellAt(row, column)
			if number, ok := cell.(Number); ok {
				record[column] = number.datum(o.digits())
			} else {
				record[column] = spreadsheetText(cell.Show(o.digits()))
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// withRangesSplit returns the table with a column for each end in place of each column of ranges.
func (t Table) withRangesSplit() Table {
	var split Table
	ranged := t.columnsWith(func(cell Text) bool {
		_, isSpan := cell.(Span)
		return isSpan
	})
	for column, name := range t.Columns {
		if ranged[column] {
			split.Columns = append(split.Columns, name+" lower", name+" upper")
		} else {
			split.Columns = append(split.Columns, name)
		}
	}
	if !slices.Contains(ranged, true) {
		return t
	}
	for row := range t.allRows {
		var cells []Text
		for column := range t.Columns {
			cell := cellAt(row, column)
			switch span, isSpan := cell.(Span); {
			case !ranged[column]:
				cells = append(cells, cell)
			case isSpan:
				cells = append(cells, span.lower, span.upper)
			case isNumeric(cell):
				cells = append(cells, cell, cell)
			default:
				cells = append(cells, cell, nil)
			}
		}
		split.Rows = append(split.Rows, cells)
	}
	return split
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
		case table.Main && slices.Equal(table.Columns, main.Columns):
			main.Rows, main.More = slices.AppendSeq(slices.Collect(main.allRows), table.allRows), nil
		}
	}
	return main, found
}
