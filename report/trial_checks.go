package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// Checks words the result of [iv.Checks].
func Checks(result *iv.Result, account table.Account) *page.Document {
	t := trial{result, trialWords{result.Table}, account}
	d := page.New("Checks of assignment Z as an instrument for treatment X and outcome Y")
	d.Add(page.Brief(t.data(false)), page.Full(t.data(true)))
	if alpha := page.Given(t.Checks[0].Alpha); !t.Rejected() {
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
	d.Add(noteTexts(nil, result.Notes), page.Data(records))
	return d
}

var checkColumns = []string{"check", "assumed", "holds", "p_value", "method", "rejected", "violated"}

func checkFields(c iv.Check) []any {
	var violated []string
	for _, q := range c.Violated {
		violated = append(violated, q.Text)
	}
	return []any{c.Name, c.Assumed, c.Holds, page.PValue(float64(c.PValue)), c.Method, c.Rejected, strings.Join(violated, "; ")}
}

// checkOutcome is a check's verdict in a word.
func checkOutcome(c iv.Check) string {
	switch {
	case c.Holds && !c.Rejected:
		return "holds"
	case c.Rejected && c.PValue.Exists():
		return "rejected"
	}
	return "violated"
}

var checkTitles = map[string]string{
	iv.InstrumentCheck:   "Instrument check",
	iv.MonotonicityCheck: "No-defiers check",
	iv.AssumptionsCheck:  "Check of all assumptions",
}

func checkTitle(c iv.Check) string {
	if !c.Assumed {
		return checkTitles[c.Name] + " (not assumed)"
	}
	return checkTitles[c.Name]
}

// The causes of a violation are those that Pearl (2003) gives for (3.26) and (3.27).
var checkCauses = map[string]string{
	iv.InstrumentCheck:   "a direct effect of assignment on the outcome, or selection (assignment that is not random)",
	iv.MonotonicityCheck: "defiers, a direct effect of assignment, or selection",
}

// checks words each check and conflict.
func (t trial) checks() page.List {
	var list page.List
	for _, c := range t.Checks {
		list = append(list, t.checkWords(c))
	}
	for _, c := range t.Conflicts {
		list = append(list, conflictWords(c, t.ModelCheck().Rejected))
	}
	if !t.ModelCheck().Holds && len(t.Conflicts) == 0 && len(t.Assumptions) > 1 {
		list = append(list, page.Words("No single assumption was found to be at fault: try them one or two at a time."))
	}
	return list
}

func (t trial) checkWords(c iv.Check) page.Text {
	title := checkTitle(c)
	var details []page.Text
	if c.Holds && len(c.Inequalities) > 0 {
		nearest := slices.MinFunc(c.Inequalities, byMargin)
		details = append(details, page.Textf("least margin %v", page.Estimate(float64(nearest.Margin))))
	}
	if c.PValue.Exists() {
		details = append(details, page.PEquals(float64(c.PValue)))
	}
	outcome := checkOutcome(c)
	if outcome == "violated" && c.PValue.Exists() {
		outcome = "violated in the sample, but within sampling error"
	}
	words := page.Textf("%s: %s.", title, outcome)
	if details != nil {
		words = page.Textf("%s: %s (%v).", title, outcome, page.Join(", ", details...))
	}
	parts := []page.Text{words}
	// A failed instrument fails every stricter check too, for the same reason.
	if c.Name != iv.InstrumentCheck && !t.Checks[0].Holds && (t.Checks[0].Assumed || c.Name != iv.AssumptionsCheck) {
		return words
	}
	if len(c.Violated) > 0 {
		parts = append(parts, violationWords(slices.MinFunc(c.Violated, byMargin)))
	}
	if cause := checkCauses[c.Name]; cause != "" && !c.Holds {
		if !c.Rejected || !c.PValue.Exists() {
			cause = "chance, " + cause
		}
		parts = append(parts, page.Textf("The cause may be %s.", cause))
	}
	return page.Join(" ", parts...)
}

func byMargin(a, b iv.Inequality) int { return cmp.Compare(a.Margin, b.Margin) }

// inequalityWords writes an inequality, or the start of a long one.
func inequalityWords(q iv.Inequality) page.Text {
	const most = 8
	if len(q.Terms) <= most {
		return page.Words(q.Text)
	}
	var terms []page.Text
	for _, term := range q.Terms[:most/2] {
		terms = append(terms, weighted(term.Weight, page.Words(term.String()), " "))
	}
	return page.Textf("%v + … <= %v (%d terms; all are in --format json)", page.Join(" + ", terms...), page.Given(float64(q.AtMost)), len(q.Terms))
}

func weighted(weight effect.Number, text page.Text, times string) page.Text {
	if size := math.Abs(float64(weight)); size != 1 {
		return page.Textf("%v%s%v", page.Given(size), times, text)
	}
	return text
}

func violationWords(q iv.Inequality) page.Text {
	const most = 6
	sum := []page.Text{page.Words("")}
	if len(q.Terms) > 1 && len(q.Terms) <= most {
		for i, term := range q.Terms {
			if term.Weight < 0 {
				sum = append(sum, page.Words(" - "))
			} else if i > 0 {
				sum = append(sum, page.Words(" + "))
			}
			sum = append(sum, weighted(term.Weight, page.Estimate(float64(term.Probability)), " × "))
		}
		sum = append(sum, page.Words(" = "))
	}
	return page.Textf("It requires %v, but the data give %v%v.", inequalityWords(q), page.Join("", sum...), page.Estimate(float64(q.Observed)))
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
		shown := c.Inequalities
		if !slices.ContainsFunc(shown, func(q iv.Inequality) bool { return q.Margin < 0 }) {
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
