package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// Checks words the result of [iv.Checks].
func Checks(result *iv.Result, style Style) *page.Document {
	t := newTrial(result, style)
	d := style.document(fmt.Sprintf("Checks of %s as an instrument for the %s", t.z.name(), t.topic()))
	alpha := page.Given(t.Checks[0].Alpha)
	switch {
	case !t.Rejected():
		d.Add(page.Answerf("No check rejects what is assumed."))
	case t.ModelCheck().PValue.Exists():
		d.Add(page.Warningf("The data reject what is assumed, at the level %v.", alpha))
	default:
		d.Add(page.Warningf("The data do not fit what is assumed. With no p-value, that counts as a rejection."))
	}
	d.Add(t.checks(), page.Brief{t.participants(false)}, page.Full{t.participants(true)}, t.inequalities())
	records := page.Table{Columns: checkColumns}
	for _, c := range t.Checks {
		records.Add(checkFields(c)...)
	}
	d.Add(noteTexts(result.Notes), page.Data(records))
	return d
}

var checkColumns = []string{"check", "assumed", "holds", "p_value", "method", "rejected", "violated"}

func checkFields(c effect.Check) []any {
	var violated []string
	for _, q := range c.Violated {
		violated = append(violated, q.Text)
	}
	return []any{c.Name, c.Assumed, c.Holds, page.PValue(float64(c.PValue)), c.Method, c.Rejected, strings.Join(violated, "; ")}
}

// checks words each check and conflict.
func (t trial) checks() page.List {
	var list page.List
	if t.switching() && t.ModelCheck().Holds && !t.Rejected() {
		return page.List{page.Words("Each arm shows only its own treatment, so the data cannot test what is assumed.")}
	}
	for _, c := range t.Checks {
		c.Violated = t.inOwnWords(c.Violated)
		list = append(list, checkWords(&t.Result.Result, c))
	}
	for _, c := range t.Conflicts {
		list = append(list, conflictWords(c, t.ModelCheck().Rejected))
	}
	if t.ModelCheck().Rejected && len(t.Conflicts) == 0 && len(t.Assumptions) > 1 {
		list = append(list, page.Words("No single assumption was found to be at fault: try them one or two at a time."))
	}
	return list
}

// conflictWords lays no blame on an assumption if the misfit is put down to chance.
func conflictWords(c iv.Conflict, rejected bool) page.Text {
	assumption := assumptionWords(c.Assumption)
	if len(c.Keeping) > 0 {
		assumption += ", given " + assumptionList(c.Keeping) + ","
	}
	if c.Relaxation != "" {
		return page.Textf("The sample would fit exactly if the assumption of %s were relaxed to %s.", assumption, c.Relaxation)
	}
	if rejected {
		return page.Textf("The assumption of %s is what the data do not fit.", assumption)
	}
	return page.Textf("The assumption of %s is what keeps the sample from an exact fit.", assumption)
}

// inOwnWords rewrites some inequalities with the data's names and labels.
func (w trialWords) inOwnWords(inequalities []effect.Inequality) []effect.Inequality {
	inequalities = slices.Clone(inequalities)
	for i, q := range inequalities {
		inequalities[i].Text = w.inequalityText(q)
	}
	return inequalities
}

func (w trialWords) inequalityText(q effect.Inequality) string {
	var text strings.Builder
	rest := q.Text
	for _, term := range q.Terms {
		before, after, found := strings.Cut(rest, term.Text("Z", "X", w.table.OutcomeName()))
		if !found {
			return q.Text
		}
		text.WriteString(before + w.termText(term))
		rest = after
	}
	return text.String() + strings.Replace(rest, "<=", "≤", 1)
}

func (w trialWords) termText(term effect.Term) string {
	var event []string
	if term.X != nil {
		event = append(event, w.x.is(*term.X))
	} else if term.Unmeasured != "x" {
		event = append(event, w.x.name()+" missing")
	}
	switch {
	case term.Unmeasured == "y":
	case term.Y == nil:
		event = append(event, w.y.name()+" missing")
	case term.OrLater:
		event = append(event, w.y.is(*term.Y)+" or later")
	case term.Imputed:
		event = append(event, w.y.is(*term.Y)+" imputed")
	default:
		event = append(event, w.y.is(*term.Y))
	}
	given := w.z.short(term.Z)
	if given == term.Z {
		given = "arm " + given
	}
	if term.Stratum != nil {
		given += ", " + variable{Variable: w.table.Strata}.is(*term.Stratum)
	}
	return fmt.Sprintf("P(%s | %s)", strings.Join(event, ", "), given)
}

func (t trial) inequalities() page.Block {
	list := page.Table{Columns: []string{"Check", "Inequality", "Left side", "Met", ""}}
	for _, c := range t.Checks {
		if t.switching() && c.Holds {
			continue
		}
		shown := c.Inequalities
		if !slices.ContainsFunc(shown, func(q effect.Inequality) bool { return q.Margin < 0 }) {
			shown = slices.Concat(shown, c.Violated)
		}
		for _, q := range t.inOwnWords(shown) {
			p, met := math.NaN(), "yes"
			if q.PValue != nil {
				p, list.Columns[4] = *q.PValue, "p"
				list.Footnotes = footnotes("Each p-value is that of one inequality alone; a check's own allows for their number.")
			}
			if q.Margin < 0 {
				met = "no"
			}
			name := strings.Replace(c.Name, effect.MonotonicityCheck, assumptionWords(effect.Monotone), 1)
			list.Add(sentenceCase(name), inequalityWords(q), page.Estimate(float64(q.Observed)), met, page.PValue(p))
		}
	}
	if len(list.Rows) == 0 {
		return nil
	}
	return withoutBlankColumns(list)
}
