package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

var estimateAssumptions = map[string]string{
	iv.ITT:         "randomisation (effect of Z)",
	iv.AsTreated:   "no confounding of X",
	iv.PerProtocol: "no confounding of adherence",
	iv.Wald:        "instrument, no defiers",
}

// assumes is what a bound or an estimate rests on.
func (t trial) assumes(name string) string {
	switch {
	case name == string(iv.Natural):
		return "instrument" + t.doubt(effect.InstrumentCheck)
	case name == iv.Wald:
		return estimateAssumptions[name] + t.doubt(effect.MonotonicityCheck)
	case estimateAssumptions[name] != "":
		return estimateAssumptions[name]
	}
	basis := "instrument"
	if !t.Checks[0].Assumed {
		basis = "randomisation"
	}
	for _, assumption := range t.Assumptions {
		if assumption == effect.Monotone || assumption == effect.MonotoneResponse { // limits are shorter as typed
			assumption = assumptionWords(assumption)
		}
		basis += ", " + assumption
	}
	return basis + t.doubt(t.ModelCheck().Name)
}

// estimateAssumes adds what it takes to leave out those with missing values.
func (t trial) estimateAssumes(e iv.Estimate) string {
	assumed := t.assumes(e.Name)
	if e.Name == iv.PerProtocol && t.switching() {
		assumed = "no confounding of switching"
	}
	if e.CompleteCases {
		return assumed + ", missing completely at random"
	}
	return assumed
}

// doubt marks an assumption that a check rejects.
func (t trial) doubt(check string) string {
	for _, c := range t.Checks {
		if c.Name == check && c.Rejected {
			return " (" + checkOutcome(c) + ")"
		}
	}
	return ""
}

func (t trial) lastContrast() (last []string) {
	for _, b := range t.Bounds {
		if b.Contrast != nil {
			last = b.Contrast
		}
	}
	if levels := t.table.X.Levels; last == nil {
		return []string{levels[len(levels)-1], levels[0]}
	}
	return last
}

// estimates returns the usual estimates. Of a kind that has more than most, only the last is kept.
func (t trial) estimates(most int) []iv.Estimate {
	ofKind := map[string]int{}
	for _, e := range t.Estimates {
		ofKind[e.Name+string(e.Target)]++
	}
	var kept []iv.Estimate
	for i, e := range t.Estimates {
		if ofKind[e.Name+string(e.Target)] <= most || i+1 == len(t.Estimates) || t.Estimates[i+1].Name != e.Name || t.Estimates[i+1].Target != e.Target {
			kept = append(kept, e)
		}
	}
	return kept
}

func (t trial) allIntervals() []*infer.Interval {
	intervals := intervalsOf(t.Bounds)
	for _, e := range t.Estimates {
		intervals = append(intervals, e.Interval)
	}
	return intervals
}

func (t trial) results(mostEstimates int) page.Block {
	results := page.Table{
		Caption: t.instrumentLegend() + t.censoringLegend() + t.intervalLegend() + fittedLegend(t.Bounds),
		Columns: []string{"Quantity", "Bounds or estimate", intervalHeading(t.allIntervals()...), "Assumes"},
	}
	for _, b := range t.Bounds {
		results.Add(t.label(b), boundsCell(b), intervalCell(b.Interval), t.assumes(b.Target))
	}
	for _, b := range t.besideCensoring() {
		results.Add(t.label(b)+anyCensoringSuffix, boundsCell(b), intervalCell(b.Interval), t.assumes(b.Target))
	}
	for _, e := range t.estimates(mostEstimates) {
		label := t.estimateLabel(e)
		if e.Participants < t.Data.Participants && e.Name != iv.PerProtocol && (t.Data.Missing > 0 || t.Data.Strata != nil) {
			label += fmt.Sprintf(" (n=%d)", e.Participants)
		}
		results.Add(label, page.Estimate(float64(e.Value)), intervalCell(e.Interval), t.estimateAssumes(e))
	}
	return withoutBlankColumns(results)
}

func (t trial) instrumentLegend() string {
	if t.Data.Strata != nil {
		return "Instrument: Z is random within strata, and acts on Y only through X."
	}
	return "Instrument: Z is random and acts on Y only through X."
}

// intervalLegend names the method of each bound's interval.
func (t trial) intervalLegend() string {
	var methods []string
	targets := map[string][]string{}
	for _, b := range t.Bounds {
		if b.Interval == nil {
			continue
		}
		method := string(b.Interval.Method)
		if targets[method] == nil {
			methods = append(methods, method)
		}
		if !slices.Contains(targets[method], b.Target) {
			targets[method] = append(targets[method], b.Target)
		}
	}
	if len(methods) == 0 {
		return ""
	}
	legend := " Intervals: " + methods[0] + " method"
	for _, method := range methods[1:] {
		legend += fmt.Sprintf(" (%s: %s)", strings.Join(targets[method], ", "), method)
	}
	return legend + "."
}

func chartSpan(s bounds.Span) *chart.Span {
	if !s.Lower.Exists() {
		return nil
	}
	return &chart.Span{Lower: float64(s.Lower), Upper: float64(s.Upper)}
}

func entryRow(label string, e effect.Entry) chart.Row {
	row := chart.Row{Label: label, Value: chartSpan(e.Span)}
	if e.Fitted != nil {
		row.Label, row.Value = label+" (best fit)", chartSpan(*fittedSpan(e))
	}
	if e.Interval != nil {
		row.Interval = chartSpan(e.Interval.Span())
	}
	return row
}

func isDifference(e effect.Entry) bool { return iv.Target(e.Target).ComparesMeans() }

// forestOf starts a forest plot on an entry's scale, marked with no effect and with the margin.
func (w trialWords) forestOf(e effect.Entry, margin *float64) chart.Forest {
	forest := chart.Forest{Axis: w.label(e), IntervalName: intervalHeading(e.Interval)}
	if isDifference(e) {
		scores := make([]float64, len(w.table.Y.Levels))
		for y, score := range w.table.Y.Scores() {
			scores[y], _ = score.Float64()
		}
		widest := slices.Max(scores) - slices.Min(scores)
		if w.timed() {
			widest = 1
		}
		forest.Axis, forest.Limits = "Effect on "+w.measure(), &chart.Span{Lower: -widest, Upper: widest}
	}
	if null := iv.Target(e.Target).Null(); null != nil {
		at, _ := null.Float64()
		forest.Marks = append(forest.Marks, chart.Mark{At: at, Label: "no effect"})
	}
	if margin != nil {
		forest.Marks = append(forest.Marks, chart.Mark{At: *margin, Label: "margin"})
	}
	return forest
}

// forest draws what is on the scale of the first target. The brief one leaves out
// the natural bounds and the estimates that ignore randomisation.
func (t trial) forest(full bool) page.Block {
	first := t.Bounds[0]
	forest := t.forestOf(first, t.Margin)
	if iv.Target(first.Target) == iv.Mean {
		forest.Axis = sentenceCase(t.measure())
	}
	for i, e := range t.Bounds {
		sameScale := i == 0 || (e.Target == first.Target && iv.Target(e.Target) != iv.Query) || (isDifference(e) && isDifference(first))
		if sameScale && (e.Target == first.Target || (slices.Equal(e.Contrast, t.lastContrast()) && (full || iv.Target(e.Target) != iv.Natural))) {
			forest.Rows = append(forest.Rows, entryRow(t.label(e), e))
		}
	}
	for _, e := range t.besideCensoring() {
		if e.Target == first.Target && (iv.Target(e.Target) != iv.Query || e.Query == first.Query) {
			forest.Rows = append(forest.Rows, entryRow(t.label(e)+anyCensoringSuffix, e))
		}
	}
	for _, e := range t.estimates(0) {
		sameScale := e.Target == "" && isDifference(first) || string(e.Target) == first.Target
		if sameScale && (full || e.Name == iv.ITT || e.Name == iv.Wald) {
			point := effect.Entry{Span: bounds.Span{Lower: e.Value, Upper: e.Value}, Interval: e.Interval}
			forest.Rows = append(forest.Rows, entryRow(t.estimateLabel(e), point))
		}
	}
	if !slices.ContainsFunc(forest.Rows, func(row chart.Row) bool { return row.Value != nil || row.Interval != nil }) {
		return nil
	}
	if len(forest.Rows) == 1 && !full { // in characters, one bar says nothing that the table does not
		return nil
	}
	return page.Figure{Chart: forest, Main: t.Strata == nil && t.Curves == nil}
}

func (t trial) compliance() page.List {
	if len(t.Compliance) == 0 {
		return nil
	}
	var shares []page.Text
	for _, e := range t.Compliance {
		share := page.Text(spanText(e.Span).Percent())
		if e.Lower == e.Upper {
			share = page.Share(float64(e.Lower))
		}
		shares = append(shares, page.Textf("%ss %v", e.Target, share))
	}
	return page.List{page.Textf("Compliance types: %v.", page.Join(", ", shares...))}
}

// comparison lays out the same questions under several headings, as a table and a forest plot.
func (t trial) comparison(heading string, labels []string, entries [][]effect.Entry, extra string, extras []page.Text) (page.Table, chart.Forest) {
	flat := slices.Concat(entries...)
	caption, quantity := sentenceCase(t.subject(flat[0]))+".", ""
	if len(entries[0]) > 1 {
		caption, quantity = "", "Quantity"
	}
	compared := page.Table{
		Caption: strings.TrimSpace(caption + fittedLegend(flat)),
		Columns: []string{heading, extra, quantity, "Bounds", intervalHeading(intervalsOf(flat)...)},
	}
	forest := t.forestOf(flat[len(flat)-1], t.Margin)
	for i, label := range labels {
		for _, e := range entries[i] {
			compared.Add(label, extras[i], t.label(e), boundsCell(e), intervalCell(e.Interval))
		}
		forest.Rows = append(forest.Rows, entryRow(label, entries[i][len(entries[i])-1]))
	}
	if quantity != "" {
		forest.Axis = t.label(flat[len(flat)-1])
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
		if fits[i] = page.Words("holds"); rung.Bounds[0].Status == bounds.Incompatible {
			check := effect.Check{PValue: bounds.Number(math.NaN())}
			if rung.PValue != nil {
				check = effect.Check{PValue: bounds.Number(*rung.PValue), Rejected: *rung.PValue <= t.Checks[0].Alpha}
			}
			heading, fits[i] = "Check", groupCheckWords(check)
		}
	}
	rungs, forest := t.comparison("Assuming", labels, entries, heading, fits)
	return []page.Block{page.Heading("What each assumption buys"), rungs, page.Full{
		page.Paragraphf("No defiers means that X never falls as Z rises. Monotone response means that Y never falls as X rises, " +
			"which settles the direction of the effect by assumption."),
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
	return page.Brief{t, page.Paragraphf("%v more rows of %s are in the other formats, such as --format csv.", page.Count(left), what)}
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
	strata, forest := t.comparison(t.Data.Strata.Name, labels, entries, "Weight", weights)
	forest.Rows = forest.Rows[:min(len(forest.Rows), plottedRows)]
	figure := page.Figure{Caption: "Each stratum, and the result standardised over them", Main: true}
	if len(forest.Rows) < len(labels) {
		figure.Caption = fmt.Sprintf("The first %d strata, and the result standardised over all %d", plottedRows, len(labels))
	}
	if overall := t.Bounds[len(entries[0])-1]; overall.Target == entries[0][0].Target {
		forest.Rows = append(forest.Rows, entryRow("All strata", overall))
	}
	figure.Chart = forest
	return []page.Block{page.Heading("Strata"), page.Brief{shortened(strata, "strata")}, page.Full{strata, figure}}
}
