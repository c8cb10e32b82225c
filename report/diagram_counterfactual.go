package report

import (
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/report/page"
)

// CounterfactualIdentification is the result of "graph identify" for a query.
type CounterfactualIdentification struct {
	diagramSchema
	Query string `json:"query"`
	// Identifiable is set if every part is.
	Identifiable bool                 `json:"identifiable"`
	Parts        []CounterfactualPart `json:"parts"`
	Marks
}

// A CounterfactualPart is a probability that a query is computed from.
type CounterfactualPart struct {
	Probability string `json:"probability"`
	Derived
}

// IdentifyCounterfactuals identifies each probability that a query needs.
func IdentifyCounterfactuals(g *dag.Graph, text string, needed []dag.Counterfactual) (CounterfactualIdentification, error) {
	r := CounterfactualIdentification{Query: text, Identifiable: true, Marks: MarksOf(g)}
	for _, c := range needed {
		found, err := g.IdentifyCounterfactual(c)
		if err != nil {
			return r, err
		}
		r.Parts = append(r.Parts, CounterfactualPart{c.String(), derived(found)})
		r.Identifiable = r.Identifiable && found.Formula != nil
	}
	return r, nil
}

// LaTeXSource returns each formula as a displayed equation, and a sentence for each part that has none.
func (r CounterfactualIdentification) LaTeXSource() string {
	parts := make([]string, len(r.Parts))
	for i, part := range r.Parts {
		parts[i] = part.latexSource(part.Probability)
	}
	return strings.Join(parts, "\n")
}

// Document words the result.
func (r CounterfactualIdentification) Document() *page.Document {
	d := page.New("Identification")
	var formulas, latex []string
	long := false
	for _, part := range r.Parts {
		if part.Identifiable {
			formulas, latex = append(formulas, *part.Formula), append(latex, *part.LaTeX)
			long = long || part.Long
		}
	}
	if r.Identifiable {
		d.Add(page.Answerf("%s is identifiable.", r.Query))
	}
	conflict := false
	for _, part := range r.Parts {
		if part.Identifiable {
			continue
		}
		if part.Probability == r.Query {
			d.Add(page.Answerf("%s %s.", r.Query, part.verdict()))
		} else {
			d.Add(page.Answerf("The query needs %s, which %s.", part.Probability, part.verdict()))
		}
		part.addObstruction(d)
		conflict = conflict || part.Obstruction.Kind == dag.Conflict
	}
	if formulas != nil {
		if !r.Identifiable {
			d.Add(page.Paragraphf("The rest is identifiable:"))
		}
		d.Add(page.Preformatted(strings.Join(formulas, "\n")))
		d.AddFull(page.Heading("LaTeX"), page.Preformatted(strings.Join(latex, "\n")))
	}
	if long {
		d.Add(longFormula())
	}
	if !r.Identifiable {
		d.Add(boundsAdvice())
	}
	notes := r.identificationNotes(r.Identifiable)
	if conflict {
		notes = append(notes, page.Words("The verdict is for variables with any number of levels. With two, the bounds can still meet."))
	}
	if len(r.Adjusted) > 0 {
		notes = append(notes, page.Textf("A query states its own conditions, so the adjusted mark on %s adds none.", andList(r.Adjusted)))
	}
	d.Add(notes)
	return d
}
