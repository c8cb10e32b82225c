package report

import (
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/report/page"
)

func effectPhrase(e dag.Effect) string {
	return "effect of " + andList(e.Treatments) + " on " + andList(e.Outcomes) + givenClause(e.Given)
}

// Adjustment is the result of "graph adjust".
type Adjustment struct {
	diagramSchema
	dag.Effect
	Sets        [][]string     `json:"sets"`
	Complete    bool           `json:"complete"`
	Unblockable *dag.Path      `json:"unblockable,omitempty"`
	Proposed    *dag.Verdict   `json:"proposed,omitempty"`
	Cheapest    *dag.PricedSet `json:"cheapest,omitempty"`
}

// Document words the result.
func (r Adjustment) Document() *page.Document {
	d := page.New("Adjustment for the " + effectPhrase(r.Effect))
	if r.Proposed != nil {
		addSetVerdict(d, r.Proposed)
	}
	if r.Cheapest != nil {
		d.Add(page.Answerf("The cheapest sufficient set is %s, at a cost of %v.", variableSet(r.Cheapest.Set), page.Given(r.Cheapest.Cost)))
	}
	sets := page.Table{Columns: []string{"Minimal set", "Size"}, Main: true}
	for _, set := range r.Sets {
		sets.Add(strings.Join(set, ", "), page.Count(len(set)))
	}
	switch n := len(r.Sets); {
	case n == 0 && r.Unblockable == nil:
		d.Add(page.Answerf("No set is sufficient, because a given variable lies on a causal path or descends from one."), page.Data(sets))
	case n == 0:
		d.Add(page.Answerf("No set of measured variables is sufficient. With all that could help adjusted for, this path is open:"))
		d.Add(openPath(r.Unblockable)...)
		d.Add(page.Paragraphf(`Another formula may still give the effect; try "ivbounds graph identify".`), page.Data(sets))
	case len(r.Sets[0]) == 0:
		d.Add(page.Answerf("No %sadjustment is needed: no back-door path is open.", byNumber(min(1, len(r.Given)), "further ", "")), page.Data(sets))
	case n == 1 && r.Complete:
		d.Add(page.Answerf("There is one minimal set that blocks every back-door path."), sets)
	default:
		d.Add(page.Answerf("There are %s%d minimal sets that block every back-door path. Any one is sufficient.", moreThan(r.Complete), n), sets)
	}
	if !r.Complete {
		d.Add(page.Warningf("The list stops at %d; raise --limit for more, or find the cheapest of all with --cost.", len(r.Sets)))
	}
	return d
}

func addSetVerdict(d *page.Document, v *dag.Verdict) {
	set := variableSet(v.Set)
	switch {
	case v.Minimal:
		d.Add(page.Answerf("%s is sufficient, and minimal.", set))
	case v.Sufficient:
		d.Add(page.Answerf("%s is sufficient, though part of it would do.", set))
	case len(v.Forbidden) > 0:
		d.Add(page.Warningf("%s is not sufficient: %s must not be adjusted for, being on a causal path or descended from one.", set, andList(v.Forbidden)))
	default:
		d.Add(page.Warningf("%s is not sufficient. It leaves this path open:", set))
		d.Add(openPath(v.Path)...)
	}
	if v.Sufficient && len(v.Descendants) > 0 {
		d.Add(page.Paragraphf("The back-door criterion would exclude %s, which the treatment affects, but here that brings no bias.", andList(v.Descendants)))
	}
	if v.Sufficient && len(v.Latent) > 0 {
		d.Add(page.Warningf("The latent %s would have to be measured.", andList(v.Latent)))
	}
}

// Instruments is the result of "graph instruments".
type Instruments struct {
	diagramSchema
	dag.Effect
	List []dag.Instrument `json:"instruments"`
}

// Document words the result.
func (r Instruments) Document() *page.Document {
	d := page.New("Instruments for the " + effectPhrase(r.Effect))
	list := page.Table{Columns: []string{"Instrument", "Given"}, Main: true}
	for _, instrument := range r.List {
		list.Add(instrument.Name, strings.Join(instrument.Given, ", "))
	}
	if n := len(r.List); n == 0 {
		d.Add(page.Answerf("No measured variable is an instrument, alone or given others."), page.Data(list))
	} else {
		d.Add(page.Answerf("The diagram has %d %s.", n, byNumber(n, "instrument", "instruments")), list)
	}
	return d
}

// Identification is the result of "graph identify".
type Identification struct {
	diagramSchema
	dag.Effect
	Identifiable bool    `json:"identifiable"`
	Formula      *string `json:"formula"`
	LaTeX        *string `json:"latex"`
	// Long is set if the formula is too long to write out.
	Long        bool             `json:"long,omitempty"`
	Cases       []dag.Case       `json:"cases,omitempty"`
	Obstruction *dag.Obstruction `json:"obstruction,omitempty"`
	Remedies    *dag.Remedies    `json:"remedies,omitempty"`
}

// NewIdentification gathers the result. The remedies count only if there is no formula.
func NewIdentification(e dag.Effect, found dag.Identification, remedies dag.Remedies) Identification {
	f := found.Formula
	if f == nil {
		return Identification{Effect: e, Obstruction: found.Obstruction, Remedies: &remedies}
	}
	return Identification{Effect: e, Identifiable: true, Formula: new(f.String()), LaTeX: new(f.LaTeX()), Long: f.Long(), Cases: found.Cases}
}

// LaTeXSource returns the formula as a displayed equation, or a sentence if there is none.
func (r Identification) LaTeXSource() string {
	if !r.Identifiable {
		return plain.LaTeX("The " + effectPhrase(r.Effect) + " is not identifiable.")
	}
	return "\\[\n" + *r.LaTeX + "\n\\]"
}

// Document words the result.
func (r Identification) Document() *page.Document {
	d := page.New("Identification")
	if !r.Identifiable {
		r.addObstruction(d)
		return d
	}
	d.Add(page.Answerf("The %s is identifiable.", effectPhrase(r.Effect)), page.Preformatted(*r.Formula))
	if r.Long {
		d.Add(page.Warningf("The formula is left out, because it has more than %d terms.", dag.MaxFormulaTerms))
	}
	var cases page.List
	for _, c := range r.Cases {
		cases = append(cases, page.Words(caseSentence(c)))
	}
	if cases == nil {
		d.Add(page.Paragraphf("None of the familiar criteria applies; the formula is that of the complete algorithm."))
	} else {
		d.Add(cases, page.Notes{page.Words("Equation and theorem numbers are those of Pearl (2003).")})
	}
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

func (r Identification) addObstruction(d *page.Document) {
	o := r.Obstruction
	var edges []string
	for _, e := range o.Edges {
		edges = append(edges, e.String())
	}
	d.Add(page.Answerf("The %s is not identifiable.", effectPhrase(r.Effect)),
		page.Paragraphf("The obstruction is a hedge on %s: hidden causes (<->) tie %s to %s, which %s also %s, and nothing measured tells the two apart.",
			variableSet(o.Variables), andList(o.Treatments), andList(o.Core),
			byNumber(len(o.Treatments), "it", "they"), byNumber(len(o.Treatments), "affects", "affect")),
		page.Preformatted(strings.Join(edges, "\n")))
	var remedies page.List
	for _, causes := range r.Remedies.Measure {
		names := make([]string, len(causes))
		for i, cause := range causes {
			if names[i] = cause; strings.Contains(cause, " <-> ") {
				names[i] = "the hidden cause of " + cause
			}
		}
		remedies = append(remedies, page.Textf("Measure %s.", andList(names)))
	}
	for _, assigned := range r.Remedies.Randomise {
		remedies = append(remedies, page.Textf("Run an experiment that sets %s at random.", andList(assigned)))
	}
	d.Add(page.Paragraphf("Any one of these would remove it:"), remedies,
		page.Paragraphf(`With the present variables, "ivbounds query" with --data gives bounds.`))
}
