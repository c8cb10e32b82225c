package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report/page"
)

// rejectedByTest reports whether a test rejects the model, whose numbers then stay out of the answer.
func rejectedByTest(r *effect.Result) bool {
	check := r.ModelCheck()
	return check.Rejected && check.PValue.Exists()
}

// misfit says whether a failure to fit is noise or a rejection. It is nil if the bounds needed no best fit.
func misfit(r *effect.Result) page.Block {
	check := r.ModelCheck()
	if check.Holds && !check.Rejected {
		return nil
	}
	model, first := "the diagram", r.Checks[0]
	if first.Name == effect.InstrumentCheck {
		model = "the instrument"
	}
	switch {
	case len(r.Assumptions) == 0 || check.Name == effect.IndependenceCheck:
	case first.Name == effect.InstrumentCheck && (first.Holds || !first.Assumed):
		model = "the assumption of " + assumptionList(r.Assumptions)
	default:
		model += " with " + assumptionList(r.Assumptions)
	}
	p := checkPValue(check)
	switch {
	case !check.PValue.Exists():
		return page.Warningf("The data do not fit %s, so there are no sharp bounds. Without a p-value, nothing says whether that is chance.", model)
	case check.Rejected:
		return page.Warningf("The data reject %s (%v), so bounds that rest on it cannot be trusted. Any below are for reference only; see the checks.", model, p)
	case !slices.ContainsFunc(r.Bounds, func(e effect.Entry) bool { return e.Fitted != nil }):
		return nil
	}
	return page.Paragraphf("The sample departs from %s by no more than chance explains (%v), so the bounds are those of the best fit.", model, p)
}

// checkOutcome is a check's verdict in the CSV.
func checkOutcome(c effect.Check) string {
	switch {
	case c.Holds && !c.Rejected:
		return "holds"
	case c.Rejected && c.PValue.Exists():
		return "rejected"
	}
	return "violated"
}

const notContradicted = "not contradicted"

// checkFinding is a check's verdict for a reader.
func checkFinding(c effect.Check) string {
	switch {
	case c.Rejected && c.PValue.Exists():
		return "rejected"
	case c.Rejected:
		return "does not fit"
	case c.Holds:
		return notContradicted
	}
	return "within chance"
}

// checkPValue does not print a p-value of 1, which beside a departure reads as a mistake.
func checkPValue(c effect.Check) page.Text {
	if c.PValue > 0.99 {
		return page.Words("p > 0.99")
	}
	return page.PEquals(float64(c.PValue))
}

var checkTitles = map[string]string{
	effect.InstrumentCheck:   "Instrument check",
	effect.MonotonicityCheck: "No-defiers check",
	effect.DiagramCheck:      "Check of the diagram",
	effect.IndependenceCheck: "Check of the diagram's independencies",
	effect.AssumptionsCheck:  "Check of all assumptions",
}

func checkTitle(c effect.Check) string {
	if !c.Assumed {
		return checkTitles[c.Name] + " (not assumed)"
	}
	return checkTitles[c.Name]
}

// The causes of a violation are those that Pearl (2003) gives for (3.26) and (3.27).
var checkCauses = map[string]string{
	effect.InstrumentCheck:   "a direct effect of assignment on the outcome, or selection (assignment that is not random)",
	effect.MonotonicityCheck: "defiers, a direct effect of assignment, or selection",
}

// checkWords gives a check's finding and, if that is against the model, the inequality behind it.
func checkWords(r *effect.Result, c effect.Check) page.Text {
	title := checkTitle(c)
	switch {
	case !c.Rejected && !c.Holds:
		return page.Textf("%s: %s; the sample's departure from it is within chance (%v).", title, notContradicted, checkPValue(c))
	case !c.Rejected && c.Name == effect.InstrumentCheck:
		return page.Textf("%s: %s. That does not validate it: an invalid instrument can pass.", title, notContradicted)
	case !c.Rejected:
		return page.Textf("%s: %s.", title, notContradicted)
	}
	parts := []page.Text{page.Textf("%s: the data do not fit it.", title)}
	if c.PValue.Exists() {
		parts[0] = page.Textf("%s: rejected (%v).", title, checkPValue(c))
	}
	// A failed instrument fails every stricter check too, for the same reason.
	first := r.Checks[0]
	if first.Name == effect.InstrumentCheck && c.Name != effect.InstrumentCheck && first.Rejected && (first.Assumed || c.Name != effect.AssumptionsCheck) {
		return parts[0]
	}
	if len(c.Violated) > 0 {
		parts = append(parts, violationWords(slices.MinFunc(c.Violated, byMargin)))
	}
	if cause := checkCauses[c.Name]; cause != "" {
		if !c.PValue.Exists() {
			cause = "chance, " + cause
		}
		parts = append(parts, page.Textf("The cause may be %s.", cause))
	}
	return page.Join(" ", parts...)
}

func byMargin(a, b effect.Inequality) int { return cmp.Compare(a.Margin, b.Margin) }

// inequalityWords writes an inequality, or the start of a long one.
func inequalityWords(q effect.Inequality) page.Text {
	const most = 8
	if len(q.Terms) <= most {
		return page.Words(q.Text)
	}
	end := 0
	for range most / 2 {
		end += strings.Index(q.Text[end:], "P(") + len("P(")
	}
	return page.Textf("%s…) ≤ %v (%d terms; all are in the JSON)", q.Text[:end], page.Given(float64(q.AtMost)), len(q.Terms))
}

func weighted(weight bounds.Number, text page.Text, times string) page.Text {
	if size := math.Abs(float64(weight)); size != 1 {
		return page.Textf("%v%s%v", page.Given(size), times, text)
	}
	return text
}

func violationWords(q effect.Inequality) page.Text {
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
