package report

import (
	"fmt"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// fewContrasts is the most that a brief report discusses one by one. Past it, the last speaks for all.
const fewContrasts = 2

// headline returns the bounds that get a sentence: those of the first target.
func (t trial) headline() []iv.Bound {
	n := 1
	for n < len(t.Bounds) && t.Bounds[n].Target == t.Bounds[0].Target && iv.Target(t.Bounds[0].Target) != iv.Query {
		n++
	}
	if n > fewContrasts {
		return t.Bounds[n-1 : n]
	}
	return t.Bounds[:n]
}

func (t trial) answers() []page.Block {
	var blocks []page.Block
	check := t.ModelCheck()
	if !check.Holds {
		blocks = append(blocks, t.misfit(check))
	}
	for _, b := range t.headline() {
		// Numbers from a rejected model stay in the table, and out of the answer.
		if !check.Rejected || !check.PValue.Exists() {
			blocks = append(blocks, t.answer(b))
		}
	}
	return blocks
}

// misfit says whether a failure to fit is noise or a rejection.
func (t trial) misfit(check iv.Check) page.Block {
	model := "the instrument"
	if len(t.Assumptions) > 0 && (t.Checks[0].Holds || !t.Checks[0].Assumed) {
		model = "the assumption of " + assumptionList(t.Assumptions)
	} else if len(t.Assumptions) > 0 {
		model += " with " + assumptionList(t.Assumptions)
	}
	switch p := page.PEquals(float64(check.PValue)); {
	case !check.PValue.Exists():
		return page.Warningf("The data contradict %s, so there are no sharp bounds. Without a p-value, nothing says whether that is chance.", model)
	case check.Rejected:
		return page.Warningf("The data reject %s (%v), so bounds that rest on it cannot be trusted. Any below are for reference only; see the checks.", model, p)
	default:
		return page.Paragraphf("The sample does not quite fit %s, but is within sampling error of it (%v).", model, p)
	}
}

func (t trial) answer(b iv.Bound) page.Block {
	opening, span := "", b.Span
	if len(t.Assumptions) > 0 && iv.Target(b.Target) != iv.Natural {
		opening = "assuming " + assumptionList(t.Assumptions) + ", "
	}
	if b.Fitted != nil {
		opening, span = "at the best fit, ", *fittedSpan(b.Entry)
	}
	if t.Data.Strata != nil {
		opening += "over all strata, "
	}
	subject := sentenceCase(opening + t.subject(b.Entry))
	var parts []page.Text
	switch {
	case span.Lower.Exists():
		parts = append(parts, page.Textf("%s is %v%v.", subject, spanWords(span), boundsVerdict(b.Verdict)))
	case b.Status == bounds.Undefined:
		parts = append(parts, page.Textf("%s is undefined: its denominator is zero in every population that fits.", subject))
	default:
		parts = append(parts, page.Textf("%s has no sharp bounds on this sample.", subject))
	}
	if i := b.Interval; i != nil && i.Lower.Exists() {
		parts = append(parts, page.Textf("The %s is %v%v.", intervalHeading(i), spanText(i.Span), intervalVerdict(b.Verdict)))
	}
	return page.Answerf("%v%s", page.Join(" ", parts...), cutWords(t.account))
}

// cutWords is a further sentence on what cutting a dose assumes, if X was made that way.
func cutWords(account table.Account) string {
	x, ok := account.Column(table.RoleX)
	if !ok || x.Definition() == x.Name {
		return ""
	}
	cut := "that cut"
	if len(x.Cuts) > 1 {
		cut = "those cuts"
	}
	return fmt.Sprintf(" X is %s, which assumes that %s matters only through %s.", x.Definition(), x.Name, cut)
}

func spanWords(s effect.Span) page.Text {
	lower, upper := float64(s.Lower), float64(s.Upper)
	switch {
	case lower == upper:
		return page.Estimate(lower)
	case math.IsInf(lower, 0) && math.IsInf(upper, 0):
		return page.Words("unbounded")
	case math.IsInf(upper, 0):
		return page.Textf("at least %v", page.Lower(lower))
	case math.IsInf(lower, 0):
		return page.Textf("at most %v", page.Upper(upper))
	}
	return page.Textf("between %v and %v", page.Lower(lower), page.Upper(upper))
}

// referenceWords names what a verdict compares with.
func referenceWords(v *iv.Verdict) page.Text {
	switch {
	case v.Margin:
		return page.Textf("the margin of %v", page.Given(v.Against))
	case v.Against == 0:
		return page.Words("zero")
	}
	return page.Given(v.Against)
}

func boundsVerdict(v *iv.Verdict) page.Text {
	if v == nil || v.Bounds == "" {
		return page.Words("")
	}
	if !v.Margin && v.Against == 0 {
		return page.Words(map[iv.Side]string{
			iv.Above: ", so it is positive", iv.AtLeast: ", so it is not negative",
			iv.Below: ", so it is negative", iv.AtMost: ", so it is not positive",
			iv.Spans: ", so its sign is not determined",
		}[v.Bounds])
	}
	return page.Textf(", so it %s %v", map[iv.Side]string{
		iv.Above: "is above", iv.AtLeast: "is not below", iv.Equal: "equals",
		iv.Below: "is below", iv.AtMost: "is not above", iv.Spans: "may lie on either side of",
	}[v.Bounds], referenceWords(v))
}

func intervalVerdict(v *iv.Verdict) page.Text {
	switch {
	case v == nil || v.Bounds == iv.Spans:
		return page.Words("")
	case v.Interval == iv.Above || v.Interval == iv.Below:
		return page.Textf(", wholly %s %v", v.Interval, referenceWords(v))
	case v.Bounds == iv.Above || v.Bounds == iv.Below:
		return page.Textf(", which includes %v, so that finding may be chance", referenceWords(v))
	}
	return page.Textf(", which includes %v", referenceWords(v))
}

// binding gives the terms of the first question's formula that attain its two ends.
func (t trial) binding() page.List {
	if b := t.Bounds[0].Binding; b != nil {
		return page.List{page.Textf("Binding: lower %s; upper %s.", b.Lower, b.Upper)}
	}
	return nil
}
