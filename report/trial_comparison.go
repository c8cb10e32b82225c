package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// A comparedRow is the answers under one heading of a comparison, with one more cell about it.
type comparedRow struct {
	label   string
	extra   page.Text
	entries []effect.Entry
}

// comparison lays out the same questions under several headings, as a table and a forest plot of the first few.
func (t trial) comparison(heading, extra string, rows []comparedRow) (page.Table, chart.Forest) {
	var last effect.Entry
	var interval, legend string
	for _, row := range rows {
		last = row.entries[len(row.entries)-1]
		interval, legend = cmp.Or(interval, intervalHeading(intervalsOf(row.entries)...)), cmp.Or(legend, fittedLegend(row.entries))
	}
	caption, quantity, u := t.axis(last), "", t.unit(last)
	if len(rows[0].entries) > 1 {
		caption, quantity = t.sharedAxis(last), "Quantity"
	}
	columns := []string{heading, extra, quantity, "Bounds", interval}
	compared := page.Table{Caption: caption, Columns: withoutBlanks(columns, slices.Clone(columns)), Footnotes: footnotes(legend)}
	compared.More = func(yield func([]page.Text) bool) {
		for _, row := range rows {
			for _, e := range row.entries {
				if !yield(withoutBlanks(columns, page.Row(row.label, row.extra, t.label(e), u.boundsCell(e), u.intervalCell(e.Interval)))) {
					return
				}
			}
		}
	}
	forest := t.forestOf(last, t.Margin)
	for _, row := range rows[:min(len(rows), plottedRows)] {
		forest.Rows = append(forest.Rows, u.chartRow(row.label, row.entries[len(row.entries)-1]))
	}
	return compared, forest
}

var rungWords = map[string]string{
	iv.NoInstrument:         "No instrument",
	iv.InstrumentAlone:      "Instrument alone",
	effect.Monotone:         "Instrument, no defiers",
	effect.MonotoneResponse: "Instrument, monotone response",
	iv.BothMonotone:         "Instrument and both",
}

func (t trial) ladder() []page.Block {
	if len(t.Ladder) == 0 {
		return nil
	}
	heading, rows := "", make([]comparedRow, len(t.Ladder))
	for i, rung := range t.Ladder {
		rows[i] = comparedRow{rungWords[rung.Name], page.Words(notContradicted), rung.Bounds}
		if rung.Bounds[0].Status == bounds.Incompatible {
			check := effect.Check{PValue: bounds.Number(math.NaN())}
			if rung.PValue != nil {
				check = effect.Check{PValue: bounds.Number(*rung.PValue), Rejected: *rung.PValue <= t.Checks[0].Alpha}
			}
			heading, rows[i].extra = "Check", groupCheckWords(check)
		}
	}
	rungs, forest := t.comparison("Assuming", heading, rows)
	return []page.Block{page.Heading("What each assumption buys"), rungs, page.Full{
		page.Paragraphf("No defiers means that nobody would take a lower treatment in a higher arm. Monotone response means that a higher treatment " +
			"lowers nobody's outcome, which settles the direction of the effect by assumption."),
		page.Figure{Chart: forest},
	}}
}

// The most rows of a long list that a brief report prints, and that a plot draws.
const briefRows, plottedRows = 20, 60

// shortened keeps a table from [trial.comparison] to the rows that a brief report has room for.
func shortened(t page.Table, length int, what string) page.Block {
	if length <= briefRows {
		return t
	}
	for row := range t.More {
		t.Rows = append(t.Rows, row)
		if len(t.Rows) == briefRows {
			break
		}
	}
	t.More = nil
	return page.Brief{t, page.Paragraphf("%v more rows of %s are in the full report and the CSV.", page.Count(length-briefRows), what)}
}

func (t trial) strata() []page.Block {
	if len(t.Strata) == 0 {
		return nil
	}
	rows, length := make([]comparedRow, len(t.Strata)), 0
	for i, s := range t.Strata {
		rows[i] = comparedRow{s.Label, page.Share(float64(s.Share)), s.Bounds}
		length += len(s.Bounds)
	}
	strata, forest := t.comparison(t.strataName(), "Weight", rows)
	figure := page.Figure{Caption: "Each stratum, and the result standardised over them", Main: true}
	if len(forest.Rows) < len(rows) {
		figure.Caption = fmt.Sprintf("The first %d strata, and the result standardised over all %d", plottedRows, len(rows))
	}
	if overall := t.Bounds[len(rows[0].entries)-1]; overall.Target == rows[0].entries[0].Target {
		forest.Rows = append(forest.Rows, t.unit(overall).chartRow("All strata", overall))
	}
	figure.Chart = forest
	return []page.Block{page.Heading("Strata"), page.Brief{shortened(strata, length, "strata")}, page.Full{strata, figure}}
}
