package report

import (
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// DiagramAnswer is the result of "query --data".
type DiagramAnswer struct {
	*effect.Answer
	Files []table.File `json:"files"`
}

// Document words the result.
func (r DiagramAnswer) Document() *page.Document {
	e := r.Bounds[0]
	d := page.New("A query on a diagram", r.finding(e))
	if r.Program != nil && r.Program.PValue != nil {
		p, verdict := *r.Program.PValue, "Sampling error could explain that"
		if e.Interval != nil && p <= 1-e.Interval.Level {
			verdict = "Sampling error is unlikely to explain that"
		}
		d.Add(page.Paragraphf("%s (%v).", verdict, page.PEquals(p)))
	}
	if e.Fitted != nil && e.Fitted.Lower.Exists() {
		d.Add(page.Paragraphf("At the best fit, the bounds are %v.", spanText(*e.Fitted)))
	}
	if i := e.Interval; i != nil && i.Lower.Exists() {
		d.Add(page.Paragraphf("The %s is %v (%s).", intervalHeading(i), spanText(i.Span), i.Method))
	}
	var remarks []effect.Note
	for _, note := range r.Notes {
		if note.Code == effect.DiagramRejected || note.Code == effect.EmptyStratum {
			d.Add(page.Warningf("%s", note.Text))
		} else {
			remarks = append(remarks, note)
		}
	}
	if len(r.Assumptions) > 0 {
		d.Add(page.Paragraphf("Assumed, beside the diagram: %s.", andList(r.Assumptions)))
	}
	if r.Identified {
		d.Add(page.Paragraphf("The diagram identifies the query, by %s:", byNumber(len(r.Formulas), "this formula", "these formulas")))
		for _, formula := range r.Formulas {
			d.Add(page.Preformatted(formula.Text))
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
		// A formula's own likelihood interval does allow for error in them.
		fixed, fromFormula := "", r.Identified && len(r.Assumptions) == 0 && e.Interval != nil && e.Interval.Method == infer.Likelihood
		if shares := slices.Concat(p.Inputs, p.Strata); len(shares) > 0 && e.Interval != nil && !fromFormula {
			fixed = " The interval takes the shares of " + andList(shares) + " as known."
		}
		d.Add(page.Paragraphf("The linear program is over the response types of %s%s.%s", andList(p.Block), inputs, fixed))
	}
	d.AddFull(page.Heading("Diagram"), page.Preformatted(r.Diagram))
	notes := noteTexts(nil, remarks)
	switch data := r.Data; {
	case data.Participants == 0:
	case data.Missing == 0 && data.Excluded == 0:
		notes = append(notes, page.Textf("Participants: %v, all analysed.", page.Count(data.Participants)))
	default:
		notes = append(notes, page.Textf("Participants: %v analysed, of whom %v lack a value; %v excluded.",
			page.Count(data.Participants), page.Count(data.Missing), page.Count(data.Excluded)))
	}
	d.Add(notes, page.Data{Columns: entryColumns, Rows: [][]page.Text{appendEntryFields(nil, e)}})
	return d
}

func (r DiagramAnswer) finding(e effect.Entry) page.Block {
	lower, upper := page.Lower(float64(e.Lower)), page.Upper(float64(e.Upper))
	switch {
	case e.Status == bounds.Incompatible && len(r.Assumptions) > 0:
		return page.Warningf("No population with this diagram and these assumptions fits the data, so %s has no bounds.", e.Query)
	case e.Status == bounds.Incompatible:
		return page.Warningf("No population with this diagram fits the data, so %s has no bounds.", e.Query)
	case e.Status == bounds.Undefined:
		return page.Answerf("%s is undefined: its denominator is zero.", e.Query)
	case e.Lower == e.Upper:
		return page.Answerf("%s = %v", e.Query, page.Estimate(float64(e.Lower)))
	case e.Status == bounds.Outer:
		return page.Answerf("%s is between %v and %v. These are outer bounds: valid, but perhaps wide.", e.Query, lower, upper)
	}
	return page.Answerf("%s is between %v and %v. These bounds are sharp.", e.Query, lower, upper)
}
