package report

import (
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// This file words what is particular to a measurement or a time to an event.

func (w trialWords) timed() bool { return w.table.Scale.Timed() }

func (w trialWords) switching() bool { return w.table.Scale.HasSwitching() }

// horizon is the end of follow-up, with the column or label that gives its unit.
func (w trialWords) horizon() string {
	return fmt.Sprintf("time %v (%s)", table.Knot{Value: w.table.Scale.Horizon}, w.y.name())
}

// censored reports whether anyone's follow-up ended before the horizon, with no event or switch.
func (t trial) censored() bool {
	return slices.ContainsFunc(t.Outcomes, func(s table.OutcomeSummary) bool { return s.FollowUp != nil && s.FollowUp.Censored > 0 })
}

func (t trial) assumesIndependentCensoring() bool {
	return t.censored() && t.table.Scale.Censoring == table.IndependentCensoring
}

// censoringLegend is a further sentence on what a table of results assumes.
func (t trial) censoringLegend() string {
	switch {
	case t.assumesIndependentCensoring():
		return "Censoring is taken to be independent, except in rows that say otherwise."
	case t.censored():
		return "The bounds assume nothing of censoring; the Kaplan–Meier estimates take it to be independent."
	}
	return ""
}

// besideCensoring returns the bounds that assume nothing of censoring, if they are not the report's own.
func (t trial) besideCensoring() []effect.Entry {
	if t.AnyCensoring == nil {
		return nil
	}
	return t.AnyCensoring.Bounds
}

const anyCensoringSuffix = ", any censoring"

// censoringAnswer follows an answer with what remains of it if nothing is assumed of censoring.
func (t trial) censoringAnswer(answered effect.Entry) page.Text {
	for _, e := range t.besideCensoring() {
		if e.Query == answered.Query && e.Lower.Exists() {
			return page.Textf(" That takes censoring to be independent; with nothing assumed of it, it is %v.", t.unit(e).spanWords(e.Span))
		}
	}
	return page.Words("")
}

// horizonWords follows the answer to a query on a time, whose mean could be taken for that of the whole time.
func (t trial) horizonWords(answered effect.Entry) string {
	if iv.Target(answered.Target) != iv.Query || !t.table.Scale.Timed() {
		return ""
	}
	return fmt.Sprintf(" T stops at the horizon, %v, so any mean of it is a restricted mean.", table.Knot{Value: t.table.Scale.Horizon})
}

// followUpColumns count participants by what came first.
func (t trial) followUpColumns() []tallyColumn {
	events := tallyColumn{"Events", func(s tally) page.Text { return t.fraction(float64(s.followUp.Events), s.people-s.missing) }}
	rest := []tallyColumn{
		{"Censored", func(s tally) page.Text { return page.Count(s.followUp.Censored) }},
		{fmt.Sprintf("Event-free at %v", table.Knot{Value: t.table.Scale.Horizon}), func(s tally) page.Text { return page.Count(s.followUp.EventFree) }},
	}
	if !t.switching() {
		return append([]tallyColumn{events}, rest...)
	}
	events.heading = "Events before a switch"
	switched := tallyColumn{"Switched", func(s tally) page.Text { return t.fraction(float64(s.followUp.Switched), s.people-s.missing) }}
	return append([]tallyColumn{events, switched}, rest...)
}

// curves plots the bounds on the survival curves, or on the distribution functions.
func (t trial) curves() []page.Block {
	if len(t.Curves) == 0 {
		return nil
	}
	u, heading := t.style.unit(percentage), "Distribution of the outcome"
	lines := chart.Lines{XAxis: t.y.name(), YAxis: u.axis(t.curveMeasure()), Steps: true, YRange: &chart.Span{Upper: u.plotted(1)}}
	for _, curve := range t.Curves {
		ribbon := chart.Ribbon{Label: t.curveLabel(curve)}
		for _, p := range curve.Points {
			ribbon.X = append(ribbon.X, p.At)
			ribbon.Lower, ribbon.Upper = append(ribbon.Lower, u.plotted(float64(p.Lower))), append(ribbon.Upper, u.plotted(float64(p.Upper)))
			if i := p.Interval; i != nil {
				ribbon.IntervalLower, ribbon.IntervalUpper = append(ribbon.IntervalLower, u.plotted(i.Lower)), append(ribbon.IntervalUpper, u.plotted(i.Upper))
				lines.IntervalName = intervalHeading(i)
			}
		}
		lines.Ribbons = append(lines.Ribbons, ribbon)
	}
	caption := fmt.Sprintf("Bounds at %d values, each with an interval of its own", len(t.Curves[0].Points))
	if lines.IntervalName == "" {
		caption = fmt.Sprintf("Bounds at %d values", len(t.Curves[0].Points))
	}
	if t.timed() {
		heading, lines.AtRisk = "Survival curves", t.atRisk()
	}
	if t.assumesIndependentCensoring() {
		caption += ", under independent censoring"
	}
	return []page.Block{page.Full{page.Heading(heading), page.Figure{Caption: caption, Chart: lines, Main: true}}, page.Brief{t.curveTable()}}
}

func (t trial) curveMeasure() string {
	if t.timed() {
		return "Share free of the event"
	}
	return "Share with an outcome up to this value"
}

func (t trial) curveLabel(curve iv.OutcomeCurve) string {
	return fmt.Sprintf("If all %s %s", t.took(), t.x.short(curve.Treatment))
}

func (t trial) atRisk() chart.AtRisk {
	const mostArms = 8
	if t.table.Records == nil || len(t.table.Z.Levels) > mostArms {
		return chart.AtRisk{}
	}
	atRisk := chart.AtRisk{Times: chart.Ticks(0, t.table.Scale.Horizon)}
	for z, counts := range t.table.AtRisk(atRisk.Times) {
		row := chart.AtRiskRow{Label: t.z.short(t.z.Levels[z])}
		for _, count := range counts {
			row.Counts = append(row.Counts, int(count))
		}
		atRisk.Rows = append(atRisk.Rows, row)
	}
	return atRisk
}

// curveTable stands in for the plot where there is only text.
func (t trial) curveTable() page.Table {
	const rows = 5
	shown := page.Table{Caption: t.curveMeasure(), Columns: []string{t.y.name()}}
	for _, curve := range t.Curves {
		shown.Columns = append(shown.Columns, t.curveLabel(curve))
	}
	last := len(t.Curves[0].Points) - 1
	for row := range min(rows, last) {
		i := (row + 1) * last / min(rows, last)
		cells := []any{page.Given(t.Curves[0].Points[i].At)}
		for _, curve := range t.Curves {
			cells = append(cells, t.style.unit(percentage).boundsCell(effect.Entry{Span: curve.Points[i].Span}))
		}
		shown.Add(cells...)
	}
	return shown
}

// curveEntries calls add with each point of the curves, labelled by its place.
func (t trial) curveEntries(add func(section, label string, e effect.Entry, more ...page.Text)) {
	target := "distribution"
	if t.timed() {
		target = "survival"
	}
	for _, curve := range t.Curves {
		for _, p := range curve.Points {
			add("curves", table.Knot{Value: p.At}.String(), effect.Entry{Target: target, Treatment: curve.Treatment, Status: bounds.Outer, Span: p.Span, Interval: p.Interval})
		}
	}
}

var outcomeReferences = map[string]string{
	"Aalen and Johansen": "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov chains based on censored observations. Scandinavian Journal of Statistics 5, 141–150.",
	"Kaplan and Meier":   "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. Journal of the American Statistical Association 53, 457–481.",
	"Woodruff":           "Woodruff RS (1952). Confidence intervals for medians and other position measures. Journal of the American Statistical Association 47, 635–646.",
}

// outcomeMethods says how a measurement or a time became a table, and how a median was bounded.
func (t trial) outcomeMethods() []string {
	var sentences []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	if scale := t.table.Scale; scale != nil {
		knots := scale.Knots
		add(t.timed(), "The outcome was the time to the event, followed up to %s.", t.horizon())
		add(true, "Each value was shared between the two nearest of %d knots from %v to %v, so as to keep its mean; "+
			"the bounds then hold for the outcome in its own units, but may be slightly wider than the sharp ones.",
			len(knots), knots[0], table.Knot{Value: knots[len(knots)-1].Value})
		add(t.switching(), "A participant who switched treatment was taken to be known only to have outlived the switch, "+
			"so the bounds compare staying on each treatment throughout, with no model of why people switch.")
		independent := t.assumesIndependentCensoring()
		estimator := "Kaplan and Meier (1958)"
		if t.switching() {
			estimator = "Aalen and Johansen (1978)"
		}
		add(independent, "Censoring was taken to be independent of the event within each arm, treatment and stratum, "+
			"whose distributions were estimated as by %s; bounds that assume nothing of censoring are given too.", estimator)
		add(t.censored() && !independent, "The bounds assume nothing of censoring.")
		add(t.timed() && len(t.Estimates) > 0, "The point estimates compare the curves of Kaplan and Meier (1958).")
	}
	_, median := t.Bound(iv.Median)
	add(median, "Medians were bounded by inverting the bounds on each distribution function, with any intervals as by Woodruff (1952).")
	return sentences
}
