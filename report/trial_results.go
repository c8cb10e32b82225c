package report

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

var estimateAssumptions = map[string]string{
	iv.ITT:         "randomisation",
	iv.Uptake:      "randomisation",
	iv.AsTreated:   "no confounding",
	iv.PerProtocol: "no confounding",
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
	if e.CompleteCases {
		return t.assumes(e.Name) + ", missing completely at random"
	}
	return t.assumes(e.Name)
}

// doubt marks an assumption that a check rejects.
func (t trial) doubt(check string) string {
	for _, c := range t.Checks {
		if c.Name == check && c.Rejected {
			return " (" + checkFinding(c) + ")"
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

// estimates returns the usual estimates, and then the differences in uptake. Of a kind that
// has more than most, only the last is kept.
func (t trial) estimates(most int) []iv.Estimate {
	all, ofKind := slices.Concat(t.Estimates, t.Uptake), map[string]int{}
	kind := func(e iv.Estimate) string { return e.Name + string(e.Target) }
	for _, e := range all {
		ofKind[kind(e)]++
	}
	var kept []iv.Estimate
	for i, e := range all {
		if ofKind[kind(e)] <= most || i+1 == len(all) || kind(all[i+1]) != kind(e) {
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

// addsNothing reports whether an entry has natural bounds that only repeat the average effect's,
// in the default set of targets.
func (t trial) addsNothing(natural effect.Entry) bool {
	const unnoticed = 0.0005
	_, isDefault := t.Bound(iv.RR)
	return isDefault && iv.Target(natural.Target) == iv.Natural && slices.ContainsFunc(t.Bounds, func(e effect.Entry) bool {
		a, b := shownSpan(e), shownSpan(natural)
		return iv.Target(e.Target) == iv.ACE && slices.Equal(e.Contrast, natural.Contrast) &&
			math.Abs(float64(a.Lower-b.Lower)) < unnoticed && math.Abs(float64(a.Upper-b.Upper)) < unnoticed
	})
}

func (t trial) results(full bool) page.Block {
	results := page.Table{Caption: t.caption(), Columns: []string{"Quantity", "", "Bounds or value", intervalHeading(t.allIntervals()...), "", "Assumes"}}
	if t.table.HasCounts() {
		results.Columns[1] = "n"
	}
	shown, most := t.Bounds, math.MaxInt
	if !full {
		shown, most = slices.DeleteFunc(slices.Clone(shown), t.addsNothing), fewContrasts
	}
	addBounds := func(entries []effect.Entry, suffix string) {
		for _, b := range entries {
			u := t.unit(b)
			results.Add(t.label(b)+suffix, t.Data.Participants, u.boundsCell(b), u.intervalCell(b.Interval), nil, t.assumes(b.Target))
		}
	}
	addBounds(shown, "")
	addBounds(t.besideCensoring(), anyCensoringSuffix)
	for _, e := range t.estimates(most) {
		var p page.Text
		if e.Name == iv.ITT && e.PValue != nil {
			p, results.Columns[4] = page.PValue(*e.PValue), "p"
		}
		u := t.estimateUnit(e)
		results.Add(t.estimateLabel(e), e.Participants, u.value(e.Value), u.intervalCell(e.Interval), p, t.estimateAssumes(e))
	}
	inPoints := ""
	if t.style.Percent {
		inPoints = "Differences in probability are in percentage points."
	}
	legends := []string{sentences(inPoints, t.armsLegend()), sentences(t.instrumentLegend(), t.censoringLegend()), sentences(t.designLegend(shown), fittedLegend(shown))}
	if !full {
		legends = []string{sentences(legends...)}
	}
	results.Footnotes = footnotes(legends...)
	return withoutBlankColumns(results)
}

// armsLegend says which arms the intention-to-treat estimates compare.
func (t trial) armsLegend() string {
	itt, found := t.Estimate(iv.ITT)
	switch {
	case !found:
		return ""
	case len(t.z.Levels) > 2:
		return fmt.Sprintf("Intention to treat and uptake compare arms of %s.", t.z.name())
	}
	return fmt.Sprintf("Intention to treat compares %s with %s.", t.z.short(itt.Arms[0]), t.z.short(itt.Arms[1]))
}

// randomWords says in what sense assignment is random.
func (w trialWords) randomWords() string {
	words := "random"
	if w.table.NumStrata() > 1 {
		words += " within strata of " + w.strataName()
	}
	if len(w.table.Covariates) > 0 {
		words += " given " + andList(w.table.Covariates)
	}
	return words
}

func (t trial) instrumentLegend() string {
	return fmt.Sprintf("Instrument: %s is %s, and acts on the outcome only through %s.", t.z.name(), t.randomWords(), t.treatment())
}

// designLegend says how the bounds and their intervals allow for the design.
func (t trial) designLegend(entries []effect.Entry) string {
	var legends []string
	if t.table.Weighted() {
		legends = append(legends, "Results are weighted by "+t.table.Design.Weight+".")
	}
	if slices.ContainsFunc(entries, func(e effect.Entry) bool { return e.Status == bounds.Estimate }) {
		legends = append(legends, "The bounds are cross-fitted estimates.")
	}
	return sentences(append(legends, t.intervalLegend(entries))...)
}

// intervalLegend names the method of each bound's interval, and the units that it takes to be independent.
func (t trial) intervalLegend(entries []effect.Entry) string {
	var methods []infer.Method
	labels := map[infer.Method][]string{}
	for _, b := range entries {
		if b.Interval == nil {
			continue
		}
		method, label := b.Interval.Method, strings.ToLower(cmp.Or(trialLabels[b.Target], b.Target))
		if labels[method] == nil {
			methods = append(methods, method)
		}
		if !slices.Contains(labels[method], label) {
			labels[method] = append(labels[method], label)
		}
	}
	if len(methods) == 0 {
		return ""
	}
	legend := fmt.Sprintf("Intervals for bounds: %s method", methods[0])
	for _, method := range methods[1:] {
		legend += fmt.Sprintf(" (%s: %s)", strings.Join(labels[method], ", "), method)
	}
	if t.table.Cluster != "" {
		return legend + ". All allow for clusters."
	}
	return legend + ". All assume independent participants."
}

func isDifference(e effect.Entry) bool { return iv.Target(e.Target).ComparesMeans() }

// forestOf starts a forest plot on an entry's scale, marked with no effect and with the margin.
func (w trialWords) forestOf(e effect.Entry, margin *float64) chart.Forest {
	u := w.unit(e)
	forest := chart.Forest{Axis: w.axis(e), IntervalName: intervalHeading(e.Interval)}
	if isDifference(e) {
		scores := w.y.Scores()
		widest := lp.Float(slices.MaxFunc(scores, (*big.Rat).Cmp)) - lp.Float(slices.MinFunc(scores, (*big.Rat).Cmp))
		if w.timed() {
			widest = 1
		}
		forest.Limits = &chart.Span{Lower: u.plotted(-widest), Upper: u.plotted(widest)}
	}
	if null := iv.Target(e.Target).Null(); null != nil {
		forest.Marks = append(forest.Marks, chart.Mark{At: u.plotted(lp.Float(null)), Label: "no effect"})
	}
	if margin != nil {
		forest.Marks = append(forest.Marks, chart.Mark{At: u.plotted(*margin), Label: "margin"})
	}
	return forest
}

// sharedAxis names the scale of an entry and of those plotted beside it.
func (w trialWords) sharedAxis(e effect.Entry) string {
	switch target := iv.Target(e.Target); {
	case target == iv.Mean:
		return w.unit(e).axis(sentenceCase(strings.TrimPrefix(w.measure(), "the ")))
	case isDifference(e), target == iv.RMST, target == iv.Median:
		return w.unit(e).axis("Effect on " + w.measureOf(target))
	case target == iv.Query || len(w.x.Levels) == 2:
		return w.axis(e)
	}
	e.Contrast = nil
	return w.unit(e).axis(w.label(e) + " (" + w.y.name() + ")")
}

// forest draws what is on the scale of the first target. The brief one leaves out
// the natural bounds and the estimates that ignore randomisation.
func (t trial) forest(full bool) page.Block {
	first := t.Bounds[0]
	forest, u := t.forestOf(first, t.Margin), t.unit(first)
	forest.Axis = t.sharedAxis(first)
	for i, e := range t.Bounds {
		sameScale := i == 0 || (e.Target == first.Target && iv.Target(e.Target) != iv.Query) || (isDifference(e) && isDifference(first))
		if sameScale && (e.Target == first.Target || (slices.Equal(e.Contrast, t.lastContrast()) && (full || iv.Target(e.Target) != iv.Natural))) {
			forest.Rows = append(forest.Rows, u.chartRow(t.label(e), e))
		}
	}
	for _, e := range t.besideCensoring() {
		if e.Target == first.Target && (iv.Target(e.Target) != iv.Query || e.Query == first.Query) {
			forest.Rows = append(forest.Rows, u.chartRow(t.label(e)+anyCensoringSuffix, e))
		}
	}
	for _, e := range t.estimates(0) {
		sameScale := e.Target == "" && isDifference(first) && e.Name != iv.Uptake || string(e.Target) == first.Target
		if sameScale && (full || e.Name == iv.ITT || e.Name == iv.Wald) {
			point := effect.Entry{Span: bounds.Span{Lower: e.Value, Upper: e.Value}, Interval: e.Interval}
			forest.Rows = append(forest.Rows, u.chartRow(t.estimateLabel(e), point))
		}
	}
	if !slices.ContainsFunc(forest.Rows, func(row chart.Row) bool { return row.Value != nil || row.Interval != nil }) {
		return nil
	}
	if len(forest.Rows) == 1 && !full { // in characters, one bar says nothing that the table does not
		return nil
	}
	figure := page.Figure{Chart: forest, Main: t.Strata == nil && t.Curves == nil}
	if full {
		figure.Caption = sentenceCase(t.topic())
	}
	return figure
}

func (t trial) compliance() page.List {
	if len(t.Compliance) == 0 {
		return nil
	}
	var shares []page.Text
	for _, e := range t.Compliance {
		shares = append(shares, page.Textf("%ss %v", e.Target, spanText(e.Span).Percent()))
	}
	return page.List{page.Textf("Compliance types: %v.", page.Join(", ", shares...))}
}
