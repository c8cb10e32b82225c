package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// Style is how a report is worded. The zero value gives the usual one. A variable is
// called by its Label, or else its Name: see [table.Variable].
type Style struct {
	// Title takes the place of the report's own.
	Title string
	// Percent shows probabilities as percentages, and their differences as percentage
	// points, in text, tables and plots. CSV keeps proportions.
	Percent bool
}

func (s Style) document(title string, blocks ...page.Block) *page.Document {
	return page.New(cmp.Or(s.Title, title), blocks...)
}

// unit is the one to show a quantity in, given the one that it has as a percentage.
func (s Style) unit(asPercent unit) unit {
	if s.Percent {
		return asPercent
	}
	return bare
}

// A unit shows the values of one quantity.
type unit page.Unit

const (
	bare       = unit(page.Bare)
	percentage = unit(page.Percentage)
	points     = unit(page.Points)
)

func (u unit) value(n bounds.Number) page.Number { return u.show(page.Estimate(float64(n))) }
func (u unit) show(n page.Number) page.Number    { return n.In(page.Unit(u)) }
func (u unit) span(s bounds.Span) page.Span      { return spanText(s).In(page.Unit(u)) }

// after is what follows a value in a sentence.
func (u unit) after() string {
	if u == points {
		return " percentage points"
	}
	return ""
}

// labelled adds the unit to the name of a row or column, if the values do not show it.
func (u unit) labelled(label string) string {
	if u == points {
		return label + ", % points"
	}
	return label
}

// axis adds the unit to the title of an axis.
func (u unit) axis(title string) string {
	return title + map[unit]string{percentage: " (%)", points: ", in percentage points"}[u]
}

// plotted is where a value goes on an axis.
func (u unit) plotted(value float64) float64 {
	if u == bare {
		return value
	}
	return 100 * value
}

func (u unit) allPlotted(values []float64) []float64 {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = u.plotted(value)
	}
	return values
}

func (u unit) chartSpan(s bounds.Span) *chart.Span {
	if !s.Lower.Exists() {
		return nil
	}
	return &chart.Span{Lower: u.plotted(float64(s.Lower)), Upper: u.plotted(float64(s.Upper))}
}

func (u unit) chartRow(label string, e effect.Entry) chart.Row {
	row := chart.Row{Label: label, Value: u.chartSpan(shownSpan(e))}
	if e.Fitted != nil {
		row.Label += " (best fit)"
	}
	if e.Interval != nil {
		row.Interval = u.chartSpan(e.Interval.Span())
	}
	return row
}

// boundsCell shows an entry's bounds, or what takes their place.
func (u unit) boundsCell(e effect.Entry) page.Text {
	switch fitted := fittedSpan(e); {
	case e.Lower.Exists():
		return u.span(e.Span)
	case fitted != nil && fitted.Lower.Exists():
		return page.Figures{Text: page.Textf("(%v)", u.span(*fitted))}
	case e.Status == bounds.Undefined:
		return page.Words("undefined")
	}
	return page.Words("no fit")
}

func (u unit) intervalCell(i *infer.Interval) page.Text {
	switch {
	case i == nil:
		return noSpan()
	case i.Rejected():
		return page.Words("rejected")
	case math.IsInf(i.Lower, -1) && math.IsInf(i.Upper, 1):
		return page.Words("unbounded")
	}
	return u.span(i.Span())
}

// spanWords gives a range as it follows "is".
func (u unit) spanWords(s bounds.Span) page.Text {
	lower, upper := u.span(s).Ends()
	switch noLower, noUpper := math.IsInf(float64(s.Lower), 0), math.IsInf(float64(s.Upper), 0); {
	case isPoint(s):
		return page.Textf("%v%s", lower, u.after())
	case noLower && noUpper:
		return page.Words("unbounded")
	case noUpper:
		return page.Textf("at least %v%s", lower, u.after())
	case noLower:
		return page.Textf("at most %v%s", upper, u.after())
	}
	return page.Textf("between %v and %v%s", lower, upper, u.after())
}

// referenceWords names what a verdict compares with.
func (u unit) referenceWords(v *effect.Verdict) page.Text {
	switch {
	case v.Margin:
		return page.Textf("the margin of %v%s", u.show(page.Given(v.Against)), u.after())
	case v.Against == 0:
		return page.Words("zero")
	}
	return u.show(page.Given(v.Against))
}

// isPoint reports whether a range's ends differ by no more than floating-point error.
func isPoint(s bounds.Span) bool {
	const noise = 1e-14
	return s.Lower == s.Upper || math.Abs(float64(s.Upper-s.Lower)) < noise*math.Abs(float64(s.Lower))
}

func spanText(s bounds.Span) page.Span {
	if isPoint(s) {
		s.Upper = s.Lower
	}
	return page.Range(float64(s.Lower), float64(s.Upper))
}

// noSpan stands in an empty cell of a column of ranges.
func noSpan() page.Span { return page.Range(math.NaN(), math.NaN()) }

// fittedSpan returns an entry's bounds at the best fit, if it has any, less the fit's rounding error.
func fittedSpan(e effect.Entry) *bounds.Span {
	if e.Fitted == nil {
		return nil
	}
	const steps = 1e8
	tidy := func(n bounds.Number) bounds.Number { return bounds.Number(math.Round(float64(n)*steps) / steps) }
	return &bounds.Span{Lower: tidy(e.Fitted.Lower), Upper: tidy(e.Fitted.Upper)}
}

// shownSpan is an entry's bounds, or those of the best fit.
func shownSpan(e effect.Entry) bounds.Span {
	if e.Fitted != nil {
		return *fittedSpan(e)
	}
	return e.Span
}

// fittedLegend explains the brackets of [unit.boundsCell], if any entry has them.
func fittedLegend(entries []effect.Entry) string {
	if slices.ContainsFunc(entries, func(e effect.Entry) bool { return e.Fitted != nil && e.Fitted.Lower.Exists() }) {
		return "Bounds in brackets are those of the best fit, since no population gives exactly this sample."
	}
	return ""
}

// intervalHeading returns "95% interval", or "" if none of these exists.
func intervalHeading(intervals ...*infer.Interval) string {
	for _, i := range intervals {
		if i != nil {
			return page.Textf("%v interval", page.Given(i.Level).Percent()).Show(0)
		}
	}
	return ""
}

func intervalsOf(entries []effect.Entry) []*infer.Interval {
	intervals := make([]*infer.Interval, len(entries))
	for i, e := range entries {
		intervals[i] = e.Interval
	}
	return intervals
}
