package report

import (
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// Checks words the result of [iv.Checks].
func Checks(result *iv.Result) *page.Document {
	t := newTrial(result)
	d := page.New("Checks of assignment Z as an instrument for treatment X and outcome Y")
	d.Add(page.Brief(t.data(false)), page.Full(t.data(true)))
	alpha := page.Given(t.Checks[0].Alpha)
	if !t.Rejected() {
		d.Add(page.Answerf("No check rejects what is assumed. That does not prove it: an invalid instrument can pass."))
	} else if t.ModelCheck().PValue.Exists() {
		d.Add(page.Warningf("The data reject what is assumed, at the level %v.", alpha))
	} else {
		d.Add(page.Warningf("The data contradict what is assumed. With no p-value, that counts as a rejection."))
	}
	d.Add(t.checks(), t.inequalities())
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
	if t.switching() && t.ModelCheck().Holds {
		return page.List{page.Words("Each arm shows only its own treatment, so the data cannot test what is assumed.")}
	}
	for _, c := range t.Checks {
		list = append(list, checkWords(&t.Result.Result, c))
	}
	for _, c := range t.Conflicts {
		list = append(list, conflictWords(c, t.ModelCheck().Rejected))
	}
	if !t.ModelCheck().Holds && len(t.Conflicts) == 0 && len(t.Assumptions) > 1 {
		list = append(list, page.Words("No single assumption was found to be at fault: try them one or two at a time."))
	}
	return list
}

// conflictWords speaks of a contradiction only if the misfit is not put down to chance.
func conflictWords(c iv.Conflict, rejected bool) page.Text {
	words := "The sample does not quite fit the assumption of "
	if rejected {
		words = "The table contradicts the assumption of "
	}
	if words += assumptionWords(c.Assumption); len(c.Keeping) > 0 {
		words += ", given " + assumptionList(c.Keeping)
	}
	if c.Relaxation == "" {
		return page.Words(words + ".")
	}
	return page.Textf("%s. The least relaxation that fits is --assume '%s'.", words, c.Relaxation)
}

func (t trial) inequalities() page.Block {
	list := page.Table{Columns: []string{"Check", "Inequality", "Observed", "Margin", ""}}
	for _, c := range t.Checks {
		if t.switching() && c.Holds {
			continue
		}
		shown := c.Inequalities
		if !slices.ContainsFunc(shown, func(q effect.Inequality) bool { return q.Margin < 0 }) {
			shown = slices.Concat(shown, c.Violated)
		}
		for _, q := range shown {
			p := math.NaN()
			if q.PValue != nil {
				p, list.Columns[4] = *q.PValue, "p, unadjusted"
			}
			list.Add(c.Name, inequalityWords(q), page.Estimate(float64(q.Observed)), page.Estimate(float64(q.Margin)), page.PValue(p))
		}
	}
	if len(list.Rows) == 0 {
		return nil
	}
	return withoutBlankColumns(list)
}
