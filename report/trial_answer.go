package report

import (
	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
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

// answers lead the report, unless the model that they rest on is in doubt.
func (t trial) answers() (blocks []page.Block) {
	r := &t.Result.Result
	if rejectedByTest(r) {
		return []page.Block{misfit(r)}
	}
	for _, b := range t.headline() {
		blocks = append(blocks, t.answer(b))
	}
	if r.Rejected() {
		return append([]page.Block{misfit(r)}, blocks...)
	}
	return append(blocks, misfit(r))
}

func (t trial) answer(b effect.Entry) page.Block {
	opening := ""
	if iv.Target(b.Target) != iv.Natural {
		opening = assuming(t.Assumptions)
	}
	if t.Data.Strata != nil {
		opening += "over all strata, "
	}
	var answer page.Text
	if u := t.unit(b); b.Verdict != nil && b.Verdict.Interval != "" && shownSpan(b).Lower.Exists() {
		answer = u.conclusion(opening, t.subject(b), b)
	} else {
		if b.Fitted != nil {
			opening += "at the best fit, "
		} else if b.Interval == nil && t.table.HasCounts() {
			opening += "with no allowance for sampling error, "
		}
		answer = u.answerWords(sentenceCase(opening+t.subject(b)), b, "")
	}
	return page.Answerf("%v%v%s%s", answer, t.censoringAnswer(b), t.horizonWords(b), t.cutWords())
}

// conclusion says what an entry's interval shows, and only then what its bounds are.
func (u unit) conclusion(opening, subject string, e effect.Entry) page.Text {
	v := e.Verdict
	interval := page.Textf("%s %v%s", intervalHeading(e.Interval), u.intervalCell(e.Interval), u.after())
	finding := page.Textf("%s %v (%v).", sentenceCase(opening+subject), u.sideWords(v.Interval, v), interval)
	if v.Interval == effect.Spans {
		sides := page.Textf("above or below %v", u.referenceWords(v))
		if isSign(v) {
			sides = page.Words("positive or negative")
		}
		finding = page.Textf("%s whether %s is %v (%v).", sentenceCase(opening+"the data do not show"), subject, sides, interval)
	}
	span := shownSpan(e)
	if isPoint(span) {
		return page.Textf("%v Its estimate is %v.", finding, u.spanWords(span))
	}
	var source string
	switch {
	case e.Fitted != nil:
		source = "The bounds at the best fit put it"
	case e.Status == bounds.Estimate:
		source = "The estimated bounds put it"
	default:
		source = "The sample's bounds put it"
	}
	remark := page.Text(page.Words(""))
	switch {
	case v.Interval != effect.Spans:
	case v.Bounds == effect.Spans:
		remark = page.Words(", so the doubt is not only sampling error")
	case v.Bounds == effect.Above || v.Bounds == effect.Below:
		remark = page.Textf(", %s %v, but that may be chance", v.Bounds, u.referenceWords(v))
	}
	return page.Textf("%v %s %v%v.", finding, source, u.spanWords(span), remark)
}

// answerWords gives an entry's bounds, or those of the best fit, and then its interval.
func (u unit) answerWords(subject string, e effect.Entry, afterBounds string) page.Text {
	verdict := page.Text(page.Words(""))
	if v := e.Verdict; v != nil && v.Bounds != "" && e.Interval == nil {
		verdict = page.Textf(", so it %v", u.sideWords(v.Bounds, v))
	}
	var answer page.Text
	switch span := shownSpan(e); {
	case e.Status == bounds.Estimate:
		answer = page.Textf("%s is estimated to be %v%v.%s", subject, u.spanWords(span), verdict, afterBounds)
	case span.Lower.Exists():
		answer = page.Textf("%s is %v%v.%s", subject, u.spanWords(span), verdict, afterBounds)
	case e.Status == bounds.Undefined:
		answer = page.Textf("%s is undefined: its denominator is zero in every population that fits.", subject)
	default:
		answer = page.Textf("%s has no sharp bounds on this sample.", subject)
	}
	if i := e.Interval; i != nil && !i.Rejected() {
		return page.Textf("%v The %s is %v.", answer, intervalHeading(i), u.intervalCell(i))
	}
	return answer
}

// isSign reports whether a verdict is on the sign of an effect.
func isSign(v *effect.Verdict) bool { return !v.Margin && v.Against == 0 }

// sideWords is the predicate of a sentence that says where a quantity lies.
func (u unit) sideWords(side effect.Side, v *effect.Verdict) page.Text {
	if isSign(v) {
		return page.Words(map[effect.Side]string{
			effect.Above: "is positive", effect.AtLeast: "is not negative, but may be zero", effect.Equal: "is zero",
			effect.Below: "is negative", effect.AtMost: "is not positive, but may be zero", effect.Spans: "may be positive or negative",
		}[side])
	}
	return page.Textf("%s %v", map[effect.Side]string{
		effect.Above: "is above", effect.AtLeast: "is not below", effect.Equal: "equals",
		effect.Below: "is below", effect.AtMost: "is not above", effect.Spans: "may lie on either side of",
	}[side], u.referenceWords(v))
}
