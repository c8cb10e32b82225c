package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// comparison lays out the same questions under several headings, as a table and a forest plot.
func (t trial) comparison(heading string, labels []string, entries [][]effect.Entry, extra string, extras []page.Text) (page.Table, chart.Forest) {
	flat := slices.Concat(entries...)
	last := flat[len(flat)-1]
	caption, quantity, u := t.axis(last), "", t.unit(last)
	if len(entries[0]) > 1 {
		caption, quantity = t.sharedAxis(last), "Quantity"
	}
	compared := page.Table{
		Caption:   caption,
		Columns:   []string{heading, extra, quantity, "Bounds", intervalHeading(intervalsOf(flat)...)},
		Footnotes: footnotes(fittedLegend(flat)),
	}
	forest := t.forestOf(last, t.Margin)
	for i, label := range labels {
		for _, e := range entries[i] {
			compared.Add(label, extras[i], t.label(e), u.boundsCell(e), u.intervalCell(e.Interval))
		}
		forest.Rows = append(forest.Rows, u.chartRow(label, entries[i][len(entries[i])-1]))
	}
	return withoutBlankColumns(compared), forest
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
	var labels []string
	var entries [][]effect.Entry
	heading, fits := "", make([]page.Text, len(t.Ladder))
	for i, rung := range t.Ladder {
		labels, entries = append(labels, rungWords[rung.Name]), append(entries, rung.Bounds)
		if fits[i] = page.Words(notContradicted); rung.Bounds[0].Status == bounds.Incompatible {
			check := effect.Check{PValue: bounds.Number(math.NaN())}
			if rung.PValue != nil {
				check = effect.Check{PValue: bounds.Number(*rung.PValue), Rejected: *rung.PValue <= t.Checks[0].Alpha}
			}
			heading, fits[i] = "Check", groupCheckWords(check)
		}
	}
	rungs, forest := t.comparison("Assuming", labels, entries, heading, fits)
	return []page.Block{page.Heading("What each assumption buys"), rungs, page.Full{
		page.Paragraphf("No defiers means that nobody would take a lower treatment in a higher arm. Monotone response means that a higher treatment " +
			"lowers nobody's outcome, which settles the direction of the effect by assumption."),
		page.Figure{Chart: forest},
	}}
}

// The most rows of a long list that a brief report prints, and that a plot draws.
const briefRows, plottedRows = 20, 60

// shortened keeps a table to the rows that a brief report has room for.
func shortened(t page.Table, what string) page.Block {
	if len(t.Rows) <= briefRows {
		return t
	}
	left := len(t.Rows) - briefRows
	t.Rows = t.Rows[:briefRows]
	return page.Brief{t, page.Paragraphf("%v more rows of %s are in the full report and the CSV.", page.Count(left), what)}
}

func (t trial) strata() []page.Block {
	if len(t.Strata) == 0 {
		return nil
	}
	var labels []string
	var entries [][]effect.Entry
	var weights []page.Text
	for _, s := range t.Strata {
		labels, entries = append(labels, s.Label), append(entries, s.Bounds)
		weights = append(weights, page.Share(float64(s.Share)))
	}
	strata, forest := t.comparison(t.strataName(), labels, entries, "Weight", weights)
	forest.Rows = forest.Rows[:min(len(forest.Rows), plottedRows)]
	figure := page.Figure{Caption: "Each stratum, and the result standardised over them", Main: true}
	if len(forest.Rows) < len(labels) {
		figure.Caption = fmt.Sprintf("The first %d strata, and the result standardised over all %d", plottedRows, len(labels))
	}
	if overall := t.Bounds[len(entries[0])-1]; overall.Target == entries[0][0].Target {
		forest.Rows = append(forest.Rows, t.unit(overall).chartRow("All strata", overall))
	}
	figure.Chart = forest
	return []page.Block{page.Heading("Strata"), page.Brief{shortened(strata, "strata")}, page.Full{strata, figure}}
}
