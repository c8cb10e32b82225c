package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// trialWords names the quantities of a table's trial.
type trialWords struct {
	table   *table.Table
	z, x, y variable
	account table.Account
	style   Style
}

func newTrialWords(t *table.Table, style Style) trialWords {
	return wordsWithAccount(t, t.Account.OrEmpty(), style)
}

func wordsWithAccount(t *table.Table, account table.Account, style Style) trialWords {
	return trialWords{table: t, account: account, style: style,
		z: newVariable(t.Z, account, table.RoleZ), x: newVariable(t.X, account, table.RoleX), y: newVariable(t.Y, account, table.RoleY)}
}

// topic is what a report is about, for its title.
func (w trialWords) topic() string {
	outcome := w.y.name()
	if w.timed() && w.y.Label == "" {
		outcome = "the time to the event (" + outcome + ")"
	}
	return fmt.Sprintf("effect of %s on %s", w.treatment(), outcome)
}

// treatment names X, which with switching has no column of its own.
func (w trialWords) treatment() string {
	if w.switching() && w.x.Label == "" {
		return "the treatment"
	}
	return w.x.name()
}

func (w trialWords) binary() bool { return len(w.y.Levels) == 2 && w.table.Scale == nil }

// measure is what an effect is an effect on. The ends of a longer scale are part of the question.
func (w trialWords) measure() string {
	first, last := w.y.Levels[0], w.y.last()
	_, numeric := w.y.Values()
	switch {
	case w.binary():
		return "the probability that " + w.y.is(last)
	case w.timed():
		return "the probability of being event-free at " + w.horizon()
	case len(w.y.column.Cuts) > 0:
		return fmt.Sprintf("the mean category of %s (from 0 for %s to %d for %s)", w.y.name(), w.y.level(first), len(w.y.Levels)-1, w.y.level(last))
	case numeric || w.table.Scale != nil:
		return fmt.Sprintf("the mean of %s (on a scale from %s to %s)", w.y.name(), first, last)
	case w.y.Points != nil:
		scores := w.y.Scores()
		return fmt.Sprintf("the mean of %s (from %v for %s to %v for %s)",
			w.y.name(), query.Number{Value: scores[0]}, first, query.Number{Value: scores[len(scores)-1]}, last)
	}
	return fmt.Sprintf("the mean rank of %s (from 0 for %s to %d for %s)", w.y.name(), first, len(w.y.Levels)-1, last)
}

// measureOf is what a target compares. The empty one is that of the usual estimates.
func (w trialWords) measureOf(target iv.Target) string {
	switch {
	case target == iv.RMST:
		return "the mean event-free time up to " + w.horizon()
	case target == iv.Median && w.timed():
		return fmt.Sprintf("the median time to the event (%s)", w.y.name())
	case target == iv.Median:
		return "the median of " + w.y.name()
	}
	return w.measure()
}

// took is the verb for having a treatment.
func (w trialWords) took() string {
	if w.switching() {
		return "stayed on"
	}
	return "took"
}

// compared names two treatments in a sentence.
func (w trialWords) compared(pair []string) string {
	if w.switching() {
		return fmt.Sprintf("staying on %s against staying on %s", w.x.short(pair[0]), w.x.short(pair[1]))
	}
	return w.x.compared(pair)
}

// subject names an entry's quantity in a sentence.
func (w trialWords) subject(e effect.Entry) string {
	target := iv.Target(e.Target)
	if target == iv.Mean {
		return fmt.Sprintf("%s if everyone %s %s", w.measure(), w.took(), w.x.short(e.Treatment))
	}
	if len(e.Contrast) != 2 {
		return e.Query
	}
	hi, lo := w.x.is(e.Contrast[0]), w.x.is(e.Contrast[1])
	effectOn := fmt.Sprintf("effect of %s on %s", w.compared(e.Contrast), w.measureOf(target))
	absent, present := w.y.is(w.y.Levels[0]), w.y.is(w.y.last())
	if w.timed() {
		absent, present = "the event by "+w.horizon(), "no event by "+w.horizon()
	}
	switch target {
	case iv.RMST, iv.Median:
		return "the " + effectOn
	case iv.RR:
		return fmt.Sprintf("the ratio of %s under %s to that under %s", w.measure(), w.x.short(e.Contrast[0]), w.x.short(e.Contrast[1]))
	case iv.ATT:
		return fmt.Sprintf("the average %s among those who took %s", effectOn, w.x.short(e.Contrast[0]))
	case iv.CACE:
		return "the average " + effectOn + " among compliers"
	case iv.Increase, iv.Decrease:
		if target == iv.Decrease {
			hi, lo = lo, hi
		}
		if w.binary() || w.timed() {
			return fmt.Sprintf("the share who would have %s under %s but not under %s", present, hi, lo)
		}
		return fmt.Sprintf("the share whose %s would be higher under %s than under %s", w.y.name(), hi, lo)
	case iv.PN:
		return fmt.Sprintf("the probability that someone with %s and %s would have had %s under %s", hi, present, absent, lo)
	case iv.PS:
		return fmt.Sprintf("the probability that someone with %s and %s would have had %s under %s", lo, absent, present, hi)
	}
	return "the average " + effectOn
}

var trialLabels = map[string]string{
	string(iv.ACE): "Average effect", string(iv.RR): "Risk ratio", string(iv.Natural): "Natural bounds",
	string(iv.ATT): "Effect on the treated", string(iv.CACE): "Effect on compliers",
	string(iv.Increase): "Share whose outcome rises", string(iv.Decrease): "Share whose outcome falls",
	string(iv.PN): "Probability of necessity", string(iv.PS): "Probability of sufficiency",
	string(iv.Median): "Difference in medians", string(iv.RMST): "Restricted mean, difference",
	iv.ITT: "Intention to treat", iv.AsTreated: "As treated", iv.PerProtocol: "Per protocol", iv.Wald: "Wald ratio, compliers",
	iv.Uptake: "Difference in uptake",
}

// label names an entry's quantity in a table whose caption names the variables.
func (w trialWords) label(e effect.Entry) string {
	label, mean := trialLabels[e.Target], "Mean"
	if w.binary() {
		mean = "Probability"
	} else if w.timed() {
		mean = "Event-free"
	}
	switch target := iv.Target(e.Target); {
	case target == iv.Query:
		return e.Query
	case target == iv.Mean:
		return mean + " under " + w.x.short(e.Treatment)
	case target == iv.ACE && w.timed():
		label = "Event-free, difference"
	case target == iv.RR && w.timed():
		label = "Event-free, ratio"
	case target == iv.RR && !w.binary():
		label = "Ratio of means"
	}
	return label + w.x.unlessOnly(e.Contrast)
}

// caption names the variables of a table of labelled quantities.
func (w trialWords) caption() string {
	if len(w.x.Levels) == 2 {
		return fmt.Sprintf("Effect of %s on %s", w.compared([]string{w.x.last(), w.x.Levels[0]}), w.measure())
	}
	return fmt.Sprintf("Effect of %s on %s", w.treatment(), w.measure())
}

// axis names an entry's quantity in a plot, which may be shown on its own.
func (w trialWords) axis(e effect.Entry) string {
	return w.unit(e).axis(sentenceCase(strings.TrimPrefix(w.subject(e), "the ")))
}

func (w trialWords) estimateLabel(e iv.Estimate) string {
	label := trialLabels[e.Name]
	switch {
	case e.Target == iv.RMST:
		label += ", restricted mean"
	case e.Name == iv.PerProtocol && w.switching():
		label += " (censored at switch)"
	}
	if e.Name == iv.ITT || e.Name == iv.Uptake || (e.Name != iv.AsTreated && len(w.x.Levels) == 2) {
		return label + w.z.unlessOnly(e.Arms)
	}
	return label + w.x.unlessOnly(e.Contrast)
}

// unit is that of an entry's values.
func (w trialWords) unit(e effect.Entry) unit {
	switch target := iv.Target(e.Target); {
	case target == iv.Query:
		return w.style.queryUnit(e.Query)
	case slices.Contains([]iv.Target{iv.Increase, iv.Decrease, iv.PN, iv.PS}, target):
		return w.style.unit(percentage)
	case !w.binary() && !w.timed():
		return bare
	case target == iv.Mean:
		return w.style.unit(percentage)
	case target.ComparesMeans():
		return w.style.unit(points)
	}
	return bare
}

func (w trialWords) estimateUnit(e iv.Estimate) unit {
	switch {
	case e.Name == iv.Uptake:
		return w.style.unit(points)
	case e.Target != "":
		return bare
	}
	return w.unit(effect.Entry{Target: string(iv.ACE)})
}

// queryUnit knows a written question for a probability if it is P(…), or the difference of two.
func (s Style) queryUnit(text string) unit {
	if !s.Percent {
		return bare
	}
	isProbability := func(e query.Expr) bool {
		expect, ok := e.(query.Expect)
		return ok && expect.Probability
	}
	expr, _ := query.Parse(text, nil) // what does not parse is no probability
	if b, ok := expr.(query.Binary); ok && b.Op == query.Sub && isProbability(b.Left) && isProbability(b.Right) {
		return points
	}
	if isProbability(expr) {
		return percentage
	}
	return bare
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

// assuming opens a sentence with any assumptions.
func assuming(assumptions []string) string {
	if len(assumptions) == 0 {
		return ""
	}
	return "assuming " + assumptionList(assumptions) + ", "
}

// cutWords is a further sentence on what cutting a dose assumes, if X was made that way.
func (w trialWords) cutWords() string {
	x := w.x.column
	if x.Definition() == x.Name {
		return ""
	}
	cut := "that cut"
	if len(x.Cuts) > 1 {
		cut = "those cuts"
	}
	return fmt.Sprintf(" The treatment is %s, which assumes that %s matters only through %s.", x.Definition(), x.Name, cut)
}
