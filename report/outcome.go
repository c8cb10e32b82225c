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
	"github.com/ivbounds/ivbounds/table"
)

// This file words what is particular to a measurement or a time to an event.

func (w trialWords) timed() bool { return w.table.Scale.Timed() }

func (w trialWords) switching() bool { return w.timed() && w.table.Scale.Switching }

func (w trialWords) horizon() table.Knot { return table.Knot{Value: w.table.Scale.Horizon} }

// survivalMeasure is what ace, mean and rr are about, for a time to an event.
func (w trialWords) survivalMeasure() string {
	return fmt.Sprintf("the chance of being event-free at time %v", w.horizon())
}

// ownScaleMeasure is what a target is an effect on, if that is not the mean of Y.
func (w trialWords) ownScaleMeasure(target iv.Target) string {
	switch {
	case target == iv.RMST:
		return fmt.Sprintf("the mean event-free time up to %v", w.horizon())
	case target == iv.Median && w.timed():
		return "the median time to the event"
	case target == iv.Median:
		return "the median of Y"
	}
	return ""
}

// outcomeSubject is [trialWords.subject] where the outcome changes it, and otherwise empty.
func (w trialWords) outcomeSubject(e effect.Entry) string {
	target := iv.Target(e.Target)
	if target == iv.Mean && w.switching() {
		return fmt.Sprintf("%s if everyone stayed on X=%s", w.measure(), e.Treatment)
	}
	if len(e.Contrast) != 2 {
		return ""
	}
	hi, lo := "X="+e.Contrast[0], "X="+e.Contrast[1]
	compared := hi + " against " + lo
	if w.switching() {
		compared = fmt.Sprintf("staying on %s against staying on %s", hi, lo)
	}
	switch {
	case w.ownScaleMeasure(target) != "":
		return fmt.Sprintf("the effect of %s on %s", compared, w.ownScaleMeasure(target))
	case !w.timed():
	case target == iv.ACE:
		return fmt.Sprintf("the average effect of %s on %s", compared, w.measure())
	case target == iv.Increase:
		return fmt.Sprintf("the share who would be event-free at time %v under %s but not under %s", w.horizon(), hi, lo)
	case target == iv.Decrease:
		return fmt.Sprintf("the share who would be event-free at time %v under %s but not under %s", w.horizon(), lo, hi)
	case target == iv.PN:
		return fmt.Sprintf("the probability that someone event-free with %s would have had the event by time %v under %s", hi, w.horizon(), lo)
	case target == iv.PS:
		return fmt.Sprintf("the probability that someone who had the event with %s would have been event-free at time %v under %s", lo, w.horizon(), hi)
	}
	return ""
}

// outcomeLabel is [trialWords.label] where the outcome changes it, and otherwise empty.
func (w trialWords) outcomeLabel(e effect.Entry) string {
	target := iv.Target(e.Target)
	labels := map[iv.Target]string{iv.Median: "Difference in medians"}
	if w.timed() {
		labels[iv.ACE], labels[iv.RR], labels[iv.RMST] = "Event-free, difference", "Event-free, ratio", "Restricted mean, difference"
	}
	switch {
	case target == iv.Mean && w.timed():
		return "Event-free if all took X=" + e.Treatment
	case labels[target] != "":
		return labels[target] + w.versus("X", e.Contrast)
	}
	return ""
}

// estimateMeasure is what one of the usual estimates compares.
func (w trialWords) estimateMeasure(e iv.Estimate) string {
	if e.Target != "" {
		return w.ownScaleMeasure(e.Target)
	}
	return w.measure()
}

// estimateSuffix tells apart the usual estimates of a time to an event.
func (w trialWords) estimateSuffix(e iv.Estimate) string {
	switch {
	case e.Target == iv.RMST:
		return ", restricted mean"
	case e.Name == iv.PerProtocol && w.switching():
		return " (censored at switch)"
	}
	return ""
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
		return " Censoring is taken to be independent, except in rows that say otherwise."
	case t.censored():
		return " The bounds assume nothing of censoring; the Kaplan–Meier estimates take it to be independent."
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
			return page.Textf(" That takes censoring to be independent; with nothing assumed of it, the bounds are %v.", spanText(e.Span))
		}
	}
	return page.Words("")
}

// outcomeTable describes the outcome in each arm and treatment.
func (t trial) outcomeTable() page.Table {
	shown := page.Table{Columns: []string{"Z", "X", "Participants", "", "Mean", "SD"}}
	if t.timed() {
		shown.Columns = append(shown.Columns[:4], "Events", "", "Censored", fmt.Sprintf("Event-free at %v", t.horizon()))
	}
	if t.switching() {
		shown.Columns[1], shown.Columns[4], shown.Columns[5] = "", "Events before a switch", "Switched"
	}
	orNone := func(value *float64) page.Number {
		if value == nil {
			return page.Estimate(math.NaN())
		}
		return page.Estimate(*value)
	}
	for _, s := range t.Outcomes {
		x := "missing"
		if s.X != nil {
			x = *s.X
		}
		if s.Missing > 0 {
			shown.Columns[3] = "Outcome missing"
		}
		row := []any{s.Z, x, page.Count(s.Participants), page.Count(s.Missing)}
		if f := s.FollowUp; f != nil {
			shown.Add(append(row, page.Count(f.Events), page.Count(f.Switched), page.Count(f.Censored), page.Count(f.EventFree))...)
		} else {
			shown.Add(append(row, orNone(s.Mean), orNone(s.SD))...)
		}
	}
	return withoutBlankColumns(shown)
}

// curves plots the bounds on the survival curves, or on the distribution functions.
func (t trial) curves() []page.Block {
	if len(t.Curves) == 0 {
		return nil
	}
	lines := chart.Lines{XAxis: t.table.Y.Name, YAxis: "Share with an outcome up to this value", Steps: true, YRange: &chart.Span{Upper: 1}}
	heading, took := "Distribution of the outcome", "If all took X="
	if t.switching() {
		took = "If all stayed on X="
	}
	for _, curve := range t.Curves {
		ribbon := chart.Ribbon{Label: took + curve.Treatment}
		for _, p := range curve.Points {
			ribbon.X, ribbon.Lower, ribbon.Upper = append(ribbon.X, p.At), append(ribbon.Lower, float64(p.Lower)), append(ribbon.Upper, float64(p.Upper))
			if p.Interval != nil {
				ribbon.IntervalLower, ribbon.IntervalUpper = append(ribbon.IntervalLower, p.Interval.Lower), append(ribbon.IntervalUpper, p.Interval.Upper)
				lines.IntervalName = intervalHeading(p.Interval)
			}
		}
		lines.Ribbons = append(lines.Ribbons, ribbon)
	}
	caption := fmt.Sprintf("Bounds at %d values, each with an interval of its own", len(t.Curves[0].Points))
	if lines.IntervalName == "" {
		caption = fmt.Sprintf("Bounds at %d values", len(t.Curves[0].Points))
	}
	if t.timed() {
		heading, lines.YAxis, lines.AtRisk = "Survival curves", "Share free of the event", t.atRisk()
	}
	if t.assumesIndependentCensoring() {
		caption += ", under independent censoring"
	}
	return []page.Block{page.Full{page.Heading(heading), page.Figure{Caption: caption, Chart: lines, Main: true}}, page.Brief{t.curveTable(lines)}}
}

func (t trial) atRisk() chart.AtRisk {
	const mostArms = 8
	if t.table.Records == nil || len(t.table.Z.Levels) > mostArms {
		return chart.AtRisk{}
	}
	atRisk := chart.AtRisk{Times: chart.Ticks(0, t.table.Scale.Horizon)}
	for z, counts := range t.table.AtRisk(atRisk.Times) {
		row := chart.AtRiskRow{Label: "Z=" + t.table.Z.Levels[z]}
		for _, count := range counts {
			row.Counts = append(row.Counts, int(count))
		}
		atRisk.Rows = append(atRisk.Rows, row)
	}
	return atRisk
}

// curveTable stands in for the plot where there is only text.
func (t trial) curveTable(lines chart.Lines) page.Table {
	const rows = 5
	shown := page.Table{Caption: lines.YAxis + ".", Columns: []string{lines.XAxis}}
	for _, ribbon := range lines.Ribbons {
		shown.Columns = append(shown.Columns, ribbon.Label)
	}
	last := len(lines.Ribbons[0].X) - 1
	for row := range min(rows, last) {
		i := (row + 1) * last / min(rows, last)
		cells := []any{page.Given(lines.Ribbons[0].X[i])}
		for _, ribbon := range lines.Ribbons {
			cells = append(cells, boundsCell(effect.Entry{Span: bounds.Span{Lower: bounds.Number(ribbon.Lower[i]), Upper: bounds.Number(ribbon.Upper[i])}}))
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
		add(t.timed(), "The outcome was the time to the event, up to a horizon of %v.", t.horizon())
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
