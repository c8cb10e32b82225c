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
func (t trial) headline() []effect.Entry {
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
	blocks := []page.Block{misfit(&t.Result.Result)}
	if rejectedByTest(&t.Result.Result) {
		return blocks
	}
	for _, b := range t.headline() {
		blocks = append(blocks, t.answer(b))
	}
	return blocks
}

func (t trial) answer(b effect.Entry) page.Block {
	opening := ""
	if len(t.Assumptions) > 0 && iv.Target(b.Target) != iv.Natural {
		opening = "assuming " + assumptionList(t.Assumptions) + ", "
	}
	if b.Fitted != nil {
		opening = "at the best fit, "
	}
	if t.Data.Strata != nil {
		opening += "over all strata, "
	}
	return page.Answerf("%v%v%s", answerWords(sentenceCase(opening+t.subject(b)), b, ""), t.censoringAnswer(b), cutWords(t.account))
}

// answerWords gives an entry's bounds, or those of the best fit, and then its interval.
func answerWords(subject string, e effect.Entry, afterBounds string) page.Text {
	span := e.Span
	if e.Fitted != nil {
		span = *fittedSpan(e)
	}
	var parts []page.Text
	switch {
	case e.Status == bounds.Estimate:
		parts = append(parts, page.Textf("%s is estimated to be %v%v.%s", subject, spanWords(span), boundsVerdict(e.Verdict), afterBounds))
	case span.Lower.Exists():
		parts = append(parts, page.Textf("%s is %v%v.%s", subject, spanWords(span), boundsVerdict(e.Verdict), afterBounds))
	case e.Status == bounds.Undefined:
		parts = append(parts, page.Textf("%s is undefined: its denominator is zero in every population that fits.", subject))
	default:
		parts = append(parts, page.Textf("%s has no sharp bounds on this sample.", subject))
	}
	if i := e.Interval; i != nil && !i.Rejected() {
		parts = append(parts, page.Textf("The %s is %v%v.", intervalHeading(i), spanText(i.Span()), intervalVerdict(e.Verdict)))
	}
	return page.Join(" ", parts...)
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

func spanWords(s bounds.Span) page.Text {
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
func referenceWords(v *effect.Verdict) page.Text {
	switch {
	case v.Margin:
		return page.Textf("the margin of %v", page.Given(v.Against))
	case v.Against == 0:
		return page.Words("zero")
	}
	return page.Given(v.Against)
}

func boundsVerdict(v *effect.Verdict) page.Text {
	if v == nil || v.Bounds == "" {
		return page.Words("")
	}
	if !v.Margin && v.Against == 0 {
		return page.Words(map[effect.Side]string{
			effect.Above: ", so it is positive", effect.AtLeast: ", so it is not negative",
			effect.Below: ", so it is negative", effect.AtMost: ", so it is not positive",
			effect.Spans: ", so its sign is not determined",
		}[v.Bounds])
	}
	return page.Textf(", so it %s %v", map[effect.Side]string{
		effect.Above: "is above", effect.AtLeast: "is not below", effect.Equal: "equals",
		effect.Below: "is below", effect.AtMost: "is not above", effect.Spans: "may lie on either side of",
	}[v.Bounds], referenceWords(v))
}

func intervalVerdict(v *effect.Verdict) page.Text {
	switch {
	case v == nil || v.Bounds == effect.Spans:
		return page.Words("")
	case v.Interval == effect.Above || v.Interval == effect.Below:
		return page.Textf(", wholly %s %v", v.Interval, referenceWords(v))
	case v.Bounds == effect.Above || v.Bounds == effect.Below:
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
