package report

import (
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/report/page"
)

// Derived is a formula, or the obstruction to one.
type Derived struct {
	Identifiable bool    `json:"identifiable"`
	Formula      *string `json:"formula"`
	LaTeX        *string `json:"latex"`
	// Long is set if the formula is too long to write out.
	Long        bool             `json:"long,omitempty"`
	Obstruction *dag.Obstruction `json:"obstruction,omitempty"`
	// Undecided is set if no formula was found, though it is not proved that there is none.
	Undecided bool `json:"undecided,omitempty"`
}

func derived(found dag.Identification) Derived {
	f := found.Formula
	if f == nil {
		return Derived{Obstruction: found.Obstruction, Undecided: found.Undecided}
	}
	return Derived{Identifiable: true, Formula: new(f.String()), LaTeX: new(f.LaTeX()), Long: f.Long()}
}

func (r Derived) verdict() string {
	switch {
	case r.Identifiable:
		return "is identifiable"
	case r.Undecided:
		return "is not identified by the criteria for selected data, which can miss a formula"
	}
	return "is not identifiable"
}

func (r Derived) latexSource(subject string) string {
	if !r.Identifiable {
		return plain.LaTeX(subject + " " + r.verdict() + ".")
	}
	return "\\[\n" + *r.LaTeX + "\n\\]"
}

func (r Derived) addObstruction(d *page.Document) {
	o := r.Obstruction
	switch o.Kind {
	case dag.Selection:
		if o.Path == nil {
			d.Add(page.Paragraphf("Selection on %s distorts a distribution that the formula would need.", andList(o.Variables)))
			return
		}
		d.Add(page.Paragraphf("Selection on %s is related to the outcome, even with the treatment set, by this path:", andList(o.Variables)))
		d.Add(openPath(o.Path)...)
	case dag.Conflict:
		subject := andList(o.Variables)
		if len(o.Variables) > 1 {
			subject += ", which hidden causes tie together,"
		}
		d.Add(page.Paragraphf("It involves %s at two values of %s at once, and nobody is seen at both.", subject, o.Treatments[0]))
	case dag.Hedge:
		var edges []string
		for _, e := range o.Edges {
			edges = append(edges, e.String())
		}
		d.Add(page.Paragraphf("The obstruction is a hedge on %s: hidden causes (<->) tie %s to %s, which %s also %s, and nothing measured tells the two apart.",
			variableSet(o.Variables), andList(o.Treatments), andList(o.Core),
			byNumber(len(o.Treatments), "it", "they"), byNumber(len(o.Treatments), "affects", "affect")),
			page.Preformatted(strings.Join(edges, "\n")))
	}
}

func longFormula() page.Block {
	return page.Warningf("The formula is left out, because it has more than %d terms.", dag.MaxFormulaTerms)
}

func boundsAdvice() page.Block {
	return page.Paragraphf("With the present variables, a query on data gives bounds.")
}

// Identification is the result of "graph identify" for an effect.
type Identification struct {
	diagramSchema
	dag.Effect
	Derived
	Cases    []dag.Case    `json:"cases,omitempty"`
	Remedies *dag.Remedies `json:"remedies,omitempty"`
	Marks
}

// IdentifyEffect identifies an effect, or finds what would make it identifiable.
func IdentifyEffect(g *dag.Graph, e dag.Effect) (Identification, error) {
	found, err := g.Identify(e)
	if err != nil {
		return Identification{}, err
	}
	r := Identification{Effect: found.Effect, Derived: derived(found), Cases: found.Cases, Marks: MarksOf(g)}
	if r.Identifiable {
		return r, nil
	}
	remedies, err := g.Remedies(e)
	r.Remedies = &remedies
	return r, err
}

// LaTeXSource returns the formula as a displayed equation, or a sentence if there is none.
func (r Identification) LaTeXSource() string { return r.latexSource("The " + effectPhrase(r.Effect)) }

// Document words the result.
func (r Identification) Document() *page.Document {
	d := page.New("Identification")
	d.Add(page.Answerf("The %s %s.", effectPhrase(r.Effect), r.verdict()))
	notes := r.identificationNotes(r.Identifiable)
	if len(r.Adjusted) > 0 {
		notes = append(notes, page.Words("Variables marked adjusted are conditions of the effect. For the effect on average, remove the marks."))
	}
	if !r.Identifiable {
		r.addObstruction(d)
		r.addRemedies(d)
		d.Add(boundsAdvice(), notes)
		return d
	}
	d.Add(page.Preformatted(*r.Formula))
	if r.Long {
		d.Add(longFormula())
	}
	var cases page.List
	for _, c := range r.Cases {
		cases = append(cases, page.Words(caseSentence(c)))
	}
	switch {
	case cases != nil:
		d.Add(cases)
		notes = append(notes, page.Words("Equation and theorem numbers are those of Pearl (2003)."))
	case len(r.Selected) == 0:
		d.Add(page.Paragraphf("None of the familiar criteria applies; the formula is that of the complete algorithm."))
	}
	d.Add(notes)
	d.AddFull(page.Heading("LaTeX"), page.Preformatted(*r.LaTeX))
	return d
}

func caseSentence(c dag.Case) string {
	switch c.Criterion {
	case dag.NoEffect:
		return "No effect: no directed path leads from a treatment to an outcome."
	case dag.BackDoor:
		if len(c.Variables) == 0 {
			return "Back door (3.18): no further variable needs adjusting for."
		}
		return "Back door (3.18): adjust for " + andList(c.Variables) + "."
	case dag.FrontDoor:
		return "Front door (3.19): the whole effect passes through " + andList(c.Variables) + "."
	case dag.TruncatedFactorisation:
		return "Truncated factorisation (3.11): no hidden cause joins any two variables that matter."
	case dag.GFormula:
		return "G-formula (3.16), the truncated factorisation for several treatments: no hidden cause joins any two variables that matter."
	}
	return "Theorem 3.2: no chain of hidden causes joins the treatment to one of its children."
}

func (r Identification) addRemedies(d *page.Document) {
	if len(r.Remedies.Stratify) > 0 {
		d.Add(page.Paragraphf("It is identifiable within strata of %s.", andList(r.Remedies.Stratify)))
	}
	var remedies page.List
	for _, causes := range r.Remedies.Measure {
		names := make([]string, len(causes))
		for i, cause := range causes {
			names[i] = cause
			if strings.Contains(cause, " <-> ") {
				names[i] = "the hidden cause of " + cause
			}
		}
		remedies = append(remedies, page.Textf("Measure %s.", andList(names)))
	}
	for _, assigned := range r.Remedies.Randomise {
		remedies = append(remedies, page.Textf("Run an experiment that sets %s at random.", andList(assigned)))
	}
	if remedies != nil {
		d.Add(page.Paragraphf("Any one of these would remove it:"), remedies)
	}
}
