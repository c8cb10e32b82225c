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
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// Analysis words the result of [iv.Analyze].
func Analysis(result *iv.Result) *page.Document {
	t := newTrial(result)
	d := page.New("Bounds on the effect of treatment X on outcome Y, with assignment Z")
	d.Add(page.Brief(t.data(false)))
	d.Add(t.answers()...)
	notes := noteTexts(result.Notes)
	d.Add(page.Brief{t.results(fewContrasts), t.forest(false), slices.Concat(t.checks(), t.compliance(), t.binding(), page.List(notes))})
	d.AddFull(t.estimands()...)
	d.AddFull(page.Heading("All results"), t.results(len(t.Estimates)), t.forest(true), listOf(t.binding()))
	d.AddFull(page.Heading("Who took what"))
	d.AddFull(t.data(true)...)
	d.AddFull(t.uptake(), listOf(t.compliance()))
	d.Add(t.curves()...)
	d.Add(t.strata()...)
	d.AddFull(page.Heading("Checks"), t.checks(), t.inequalities())
	d.Add(t.ladder()...)
	if len(notes) > 0 {
		d.AddFull(page.Heading("Notes"), page.List(notes))
	}
	d.AddFull(t.methods()...)
	d.Add(t.records())
	return d
}

// listOf is no block at all for an empty list.
func listOf(items page.List) page.Block {
	if len(items) == 0 {
		return nil
	}
	return items
}

// A trial is a result being worded.
type trial struct {
	*iv.Result
	trialWords
	account table.Account
}

func newTrial(result *iv.Result) trial {
	return trial{result, trialWords{result.Table}, result.Table.Account.OrEmpty()}
}

// trialWords names the quantities of a table's trial.
type trialWords struct{ table *table.Table }

func (w trialWords) binary() bool { return len(w.table.Y.Levels) == 2 && w.table.Scale == nil }

// measure is what an effect is an effect on. The ends of a longer scale are part of the question.
func (w trialWords) measure() string {
	y := w.table.Y
	first, last := y.Levels[0], y.Levels[len(y.Levels)-1]
	if w.binary() {
		return "P(Y=" + last + ")"
	}
	if w.timed() {
		return w.survivalMeasure()
	}
	if _, numeric := y.Values(); numeric || w.table.Scale != nil {
		return fmt.Sprintf("the mean of Y (on a scale from %s to %s)", first, last)
	}
	return fmt.Sprintf("the mean rank of Y (from 0 for %s to %d for %s)", first, len(y.Levels)-1, last)
}

// subject names an entry's quantity in a sentence.
func (w trialWords) subject(e effect.Entry) string {
	if subject := w.outcomeSubject(e); subject != "" {
		return subject
	}
	target := iv.Target(e.Target)
	if target == iv.Mean {
		return fmt.Sprintf("%s if everyone took X=%s", w.measure(), e.Treatment)
	}
	if len(e.Contrast) != 2 {
		return e.Query
	}
	hi, lo, y := "X="+e.Contrast[0], "X="+e.Contrast[1], w.table.Y.Levels
	average := fmt.Sprintf("the average effect of %s against %s on %s", hi, lo, w.measure())
	switch target {
	case iv.RR:
		return fmt.Sprintf("the ratio of %s under %s to that under %s", w.measure(), hi, lo)
	case iv.ATT:
		return fmt.Sprintf("%s among those who took %s", average, hi)
	case iv.CACE:
		return average + " among compliers"
	case iv.Increase:
		return fmt.Sprintf("the share whose Y would be higher under %s than under %s", hi, lo)
	case iv.Decrease:
		return fmt.Sprintf("the share whose Y would be lower under %s than under %s", hi, lo)
	case iv.PN:
		return fmt.Sprintf("the probability that someone with %s and Y=%s would have had Y=%s under %s", hi, y[1], y[0], lo)
	case iv.PS:
		return fmt.Sprintf("the probability that someone with %s and Y=%s would have had Y=%s under %s", lo, y[0], y[1], hi)
	}
	return average
}

var trialLabels = map[string]string{
	string(iv.ACE): "Average effect", string(iv.RR): "Risk ratio", string(iv.Natural): "Natural bounds",
	string(iv.ATT): "Effect on the treated", string(iv.CACE): "Effect on compliers",
	string(iv.Increase): "Share whose Y rises", string(iv.Decrease): "Share whose Y falls",
	string(iv.PN): "Probability of necessity", string(iv.PS): "Probability of sufficiency",
	iv.ITT: "Intention to treat", iv.AsTreated: "As treated", iv.PerProtocol: "Per protocol", iv.Wald: "Wald ratio (compliers)",
}

// label names an entry's quantity in a table.
func (w trialWords) label(e effect.Entry) string {
	switch target := iv.Target(e.Target); {
	case w.outcomeLabel(e) != "":
		return w.outcomeLabel(e)
	case target == iv.Mean && w.binary():
		return fmt.Sprintf("%s if all took X=%s", w.measure(), e.Treatment)
	case target == iv.Mean:
		return "Mean Y if all took X=" + e.Treatment
	case target == iv.Query:
		return e.Query
	case target == iv.RR && !w.binary():
		return "Ratio of means" + w.versus("X", e.Contrast)
	}
	return trialLabels[e.Target] + w.versus("X", e.Contrast)
}

func (w trialWords) estimateLabel(e iv.Estimate) string {
	if e.Name == iv.ITT || (e.Name != iv.AsTreated && len(w.table.X.Levels) == 2) {
		return trialLabels[e.Name] + w.estimateSuffix(e) + w.versus("Z", e.Arms)
	}
	return trialLabels[e.Name] + w.estimateSuffix(e) + w.versus("X", e.Contrast)
}

// versus names two levels of Z or X, unless they are the only two, in their usual order.
func (w trialWords) versus(name string, pair []string) string {
	levels := w.table.X.Levels
	if name == "Z" {
		levels = w.table.Z.Levels
	}
	if len(pair) != 2 || (len(levels) == 2 && pair[0] == levels[1]) {
		return ""
	}
	return fmt.Sprintf(", %s=%s vs %s", name, pair[0], pair[1])
}

// assumptionWords puts an assumption in words.
func assumptionWords(assumption string) string {
	switch name, limit, _ := strings.Cut(assumption, "<="); name {
	case effect.Monotone:
		return "no defiers"
	case effect.MonotoneResponse:
		return "monotone response"
	case effect.DefierShare:
		return "a defier share of at most " + limit
	case effect.DirectShare:
		return "a direct effect of assignment in a share of at most " + limit
	case effect.MissingGap:
		if limit == "0" {
			return "outcomes missing at random"
		}
		return "missing outcomes within a total variation of " + limit + " of the recorded ones"
	case iv.Exclusion:
		return "no direct effect of assignment"
	}
	return assumption
}

func assumptionList(assumptions []string) string {
	words := make([]string, len(assumptions))
	for i, assumption := range assumptions {
		words[i] = assumptionWords(assumption)
	}
	return andList(words)
}

func andList(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func sentenceCase(text string) string {
	if text != "" && text[0] >= 'a' && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func spanText(s bounds.Span) page.Span { return page.Range(float64(s.Lower), float64(s.Upper)) }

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

// boundsCell shows an entry's bounds, or what takes their place.
func boundsCell(e effect.Entry) page.Text {
	switch fitted := fittedSpan(e); {
	case e.Lower == e.Upper:
		return page.Estimate(float64(e.Lower))
	case e.Lower.Exists():
		return spanText(e.Span)
	case fitted != nil && fitted.Lower == fitted.Upper:
		return page.Textf("(%v)", page.Estimate(float64(fitted.Lower)))
	case e.Status == bounds.Undefined:
		return page.Words("undefined")
	case fitted != nil && fitted.Lower.Exists():
		return page.Textf("(%v)", spanText(*fitted))
	}
	return page.Words("no fit")
}

func intervalCell(i *infer.Interval) page.Text {
	switch {
	case i == nil:
		return noSpan()
	case !i.Span().Lower.Exists():
		return page.Words("rejected")
	}
	return spanText(i.Span())
}

// fittedLegend explains the brackets of [boundsCell], if any entry has them.
func fittedLegend(entries []effect.Entry) string {
	if slices.ContainsFunc(entries, func(e effect.Entry) bool { return e.Fitted != nil && e.Fitted.Lower.Exists() }) {
		return " Bounds in brackets are those of the best fit, since no population fits exactly."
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

// withoutBlankColumns drops the columns that have no heading.
func withoutBlankColumns(t page.Table) page.Table {
	for column := len(t.Columns) - 1; column >= 0; column-- {
		if t.Columns[column] == "" {
			t.Columns = slices.Delete(t.Columns, column, column+1)
			for i, row := range t.Rows {
				t.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return t
}

// noteTexts lists some notes, each once.
func noteTexts(lists ...table.Notes) page.Notes {
	var notes table.Notes
	notes.Add(slices.Concat(lists...)...)
	var texts page.Notes
	for _, note := range notes {
		texts = append(texts, page.Words(note.Text))
	}
	return texts
}
