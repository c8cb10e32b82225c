package page

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/report/chart"
)

// Bundle is a document in each form that an interactive session shows, for
// encoding as JSON. With it the R package words, rounds and lays out nothing itself.
type Bundle struct {
	Brief    string   `json:"brief"`
	Full     string   `json:"full"`
	Warnings []string `json:"warnings"`
	// Table is the main table by columns, unrounded.
	Table []bundleColumn `json:"table"`
	// Figures starts with the main one.
	Figures []bundleFigure `json:"figures"`
}

type bundleColumn struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric"`
	// Cells ends each cell with a line break. A missing value is empty, and an infinite one "+Inf" or "-Inf".
	Cells string `json:"cells"`
}

type bundleFigure struct {
	Caption string `json:"caption"`
	Drawing string `json:"drawing"` // in the format [chart.JSON], as a string so that it is parsed only when it is drawn
}

// NewBundle lays a document out in all the forms of a [Bundle].
func NewBundle(d *Document, o Options) (*Bundle, error) {
	b := &Bundle{Table: d.bundleTable()}
	text := newTextLayout(o)
	b.Brief, b.Full = text.document(d, false), text.document(d, true)
	for _, block := range flatten(d.Blocks, true) {
		if p, ok := block.(Paragraph); ok && p.Tone == Warning {
			b.Warnings = append(b.Warnings, Printable(p.Text.Show(o.digits())))
		}
	}
	for _, figure := range d.figures() {
		var drawing strings.Builder
		if err := chart.Write(&drawing, figure.Chart, figure.Caption, chart.JSON); err != nil {
			return nil, err
		}
		b.Figures = append(b.Figures, bundleFigure{figure.Caption, drawing.String()})
	}
	return b, nil
}

func (d *Document) bundleTable() (columns []bundleColumn) {
	table, _ := d.mainTable()
	table = table.withRangesSplit()
	worded := table.columnsWith(func(cell Text) bool { return !isNumeric(cell) && cell.Show(0) != "" })
	rows := slices.Collect(table.allRows)
	for column, name := range table.Columns {
		var cells strings.Builder
		for _, row := range rows {
			cell := cellAt(row, column)
			if number, ok := cell.(Number); !ok {
				cells.WriteString(Printable(cell.Show(DefaultDigits)))
			} else if !math.IsNaN(number.value) {
				cells.WriteString(strconv.FormatFloat(number.value, 'g', -1, 64))
			}
			cells.WriteByte('\n')
		}
		columns = append(columns, bundleColumn{name, !worded[column], cells.String()})
	}
	return columns
}
