package report

import (
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// Query words the result of [effect.Query].
func Query(r *effect.Result, style Style) *page.Document {
	e := r.Bounds[0]
	u := style.queryUnit(e.Query)
	d := style.document("A query on a diagram")
	d.Add(misfit(r))
	if e.Inner != nil {
		e.Lower, e.Upper = shownEnd(e.Lower, e.Inner.Lower), shownEnd(e.Upper, e.Inner.Upper)
	}
	subject := e.Query
	if e.Fitted != nil {
		subject = "At the best fit, " + subject
	}
	if rejectedByTest(r) {
		d.Add(page.Paragraphf("For reference only: %v", u.answerWords(subject, e, "")))
	} else {
		d.Add(page.Answerf("%v", u.answerWords(subject, e, statusWords(e))))
	}
	d.Add(gapWords(r.Search, e, u)...)
	var failed page.List
	for _, c := range r.Checks {
		if !c.Holds && c.Name != effect.IndependenceCheck && r.Search == nil {
			failed = append(failed, checkWords(r, c))
		}
	}
	d.Add(listOf(failed))
	var remarks table.Notes
	for _, note := range r.Notes {
		if note.Code == effect.DiagramRejected || note.Code == effect.EmptyStratum {
			d.Add(page.Warningf("%s", note.Text))
		} else {
			remarks = append(remarks, note)
		}
	}
	if len(r.Assumptions) > 0 {
		d.Add(page.Paragraphf("Assumed, beside the diagram: %s.", assumptionList(r.Assumptions)))
	}
	d.Add(derivationWords(r.Derivation, e)...)
	d.AddFull(page.Heading("Diagram"), page.Preformatted(r.Diagram))
	notes := noteTexts(remarks)
	switch data := r.Data; {
	case data.Participants == 0:
	case data.Missing == 0 && data.Excluded == 0:
		notes = append(notes, page.Textf("Participants: %v, all analysed.", page.Count(data.Participants)))
	default:
		notes = append(notes, page.Textf("Participants: %v analysed, of whom %v lack a value; %v excluded.",
			page.Count(data.Participants), page.Count(data.Missing), page.Count(data.Excluded)))
	}
	d.Add(notes, page.Data{Columns: entryColumns, Rows: [][]page.Text{appendEntryFields(nil, r.Bounds[0])}})
	return d
}

// statusWords is a further sentence on whether some bounds can be improved.
func statusWords(e effect.Entry) string {
	switch {
	case e.Status == bounds.Outer:
		return " These are outer bounds: valid, but perhaps wide."
	case e.Status == bounds.Sharp && e.Lower != e.Upper:
		return " These bounds are sharp."
	}
	return ""
}

// shownEnd takes the witness's value for a bound a hair's breadth from it, which would be rounded outwards by a whole digit.
func shownEnd(bound, inner bounds.Number) bounds.Number {
	const steps = 1e6
	if math.Abs(float64(bound-inner)) > 1e-7*max(1, math.Abs(float64(inner))) {
		return bound
	}
	tidy := bounds.Number(math.Round(float64(inner)*steps) / steps)
	if min(bound, inner) <= tidy && tidy <= max(bound, inner) {
		return tidy
	}
	return inner
}

// gapWords says how much of some outer bounds is known to be needed, and why no more is.
func gapWords(search *effect.Search, e effect.Entry, u unit) []page.Block {
	if search == nil || e.Status != bounds.Outer {
		return nil
	}
	parts := []page.Text{page.Words("No population that fits was found.")}
	if e.Inner != nil {
		parts[0] = page.Textf("Populations that fit reach %v and %v.", u.value(e.Inner.Lower), u.value(e.Inner.Upper))
	}
	if search.Stopped {
		parts = append(parts, page.Textf("The search stopped at its limit; an effort of %v allows ten times the work.", 10*search.Effort))
	}
	if search.Relaxed {
		parts = append(parts, page.Words("The latent causes overlap in a way that the bounds use only in part."))
	}
	return []page.Block{page.Paragraphf("%v", page.Join(" ", parts...))}
}

func derivationWords(r *effect.Derivation, e effect.Entry) []page.Block {
	var blocks []page.Block
	if r.Identified {
		blocks = append(blocks, page.Paragraphf("The diagram identifies the query, by %s:", byNumber(len(r.Formulas), "this formula", "these formulas")))
		for _, formula := range r.Formulas {
			blocks = append(blocks, page.Preformatted(formula.Text))
		}
	}
	if p := r.Program; p != nil {
		inputs := ""
		if len(p.Inputs) > 0 {
			inputs = ", with " + andList(p.Inputs) + byNumber(len(p.Inputs), " as the input", " as the inputs")
		}
		if len(p.Strata) > 0 {
			inputs += ", within strata of " + andList(p.Strata)
		}
		blocks = append(blocks, page.Paragraphf("The linear program is over the response types of %s%s.", andList(p.Block), inputs))
	}
	if r.Search != nil {
		blocks = append(blocks, page.Paragraphf("The polynomial program is over the response types of %s.", andList(r.Search.Variables)))
	}
	for _, experiment := range r.Experiments {
		var size page.Text = page.Words("")
		if experiment.Data.Participants > 0 {
			size = page.Textf(", with %v participants", page.Count(experiment.Data.Participants))
		}
		blocks = append(blocks, page.Paragraphf("The data include an experiment that set %s%v.", andList(experiment.Set), size))
	}
	if e.Interval != nil {
		blocks = append(blocks, page.Paragraphf("The interval is by the %s method.", e.Interval.Method))
	}
	return blocks
}
