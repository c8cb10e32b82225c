package report

import (
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/report/page"
)

func effectPhrase(e dag.Effect) string {
	return "effect of " + andList(e.Treatments) + " on " + andList(e.Outcomes) + givenClause(e.Given)
}

// Adjustment is the result of "graph adjust".
type Adjustment struct {
	diagramSchema
	dag.Effect
	Sets        [][]string `json:"sets"`
	Complete    bool       `json:"complete"`
	Unblockable *dag.Path  `json:"unblockable,omitempty"`
	// SelectionPath and Forbidden are the other reasons that no set may be sufficient.
	SelectionPath *dag.Path      `json:"selection_path,omitempty"`
	Forbidden     []string       `json:"forbidden,omitempty"`
	Proposed      *dag.Verdict   `json:"proposed,omitempty"`
	Cheapest      *dag.PricedSet `json:"cheapest,omitempty"`
	Marks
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
	n := len(r.Sets)
	switch {
	case len(r.Forbidden) > 0:
		d.Add(page.Answerf("No set is sufficient: %s %s conditioned on in any case, and on a causal path or descended from one.",
			andList(r.Forbidden), byNumber(len(r.Forbidden), "is", "are")), page.Data(sets))
	case r.SelectionPath != nil:
		d.Add(page.Answerf("No set is sufficient, because selection is related to the outcome by this path:"), page.Preformatted(r.SelectionPath.String()),
			page.Paragraphf(`The effect within strata may still be identifiable; try "ivbounds graph identify".`), page.Data(sets))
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
		d.Add(page.Warningf("The list stops at %d; raise the limit for more, or give costs to find the cheapest of all.", len(r.Sets)))
	}
	notes := r.selectionNote("The effect is that in the whole population.")
	if len(r.Adjusted) > 0 && n > 0 {
		notes = append(notes, page.Words("Every set includes the variables marked adjusted."))
	}
	d.Add(notes)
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
	case v.Path == nil:
		d.Add(page.Warningf("%s is not sufficient, because of selection.", set))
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
	dag.InstrumentSets
	Marks
}

// Document words the result.
func (r Instruments) Document() *page.Document {
	d := page.New("Instruments for the " + effectPhrase(r.Effect))
	list := page.Table{Columns: []string{"Instrument", "Given"}, Main: true}
	var names []string
	for _, instrument := range r.List {
		list.Add(instrument.Name, strings.Join(instrument.Given, ", "))
		names = append(names, instrument.Name)
	}
	n := len(slices.Compact(names))
	switch {
	case len(r.Affected) > 0:
		d.Add(page.Answerf("No variable is an instrument: %s %s conditioned on in any case, and affected by the treatment or the outcome.",
			andList(r.Affected), byNumber(len(r.Affected), "is", "are")), page.Data(list))
	case n == 0:
		d.Add(page.Answerf("No measured variable is an instrument, alone or given others."), page.Data(list))
	case n < len(r.List):
		d.Add(page.Answerf("The diagram has %d %s. Any one row is sufficient.", n, byNumber(n, "instrument", "instruments")), list)
	default:
		d.Add(page.Answerf("The diagram has %d %s.", n, byNumber(n, "instrument", "instruments")), list)
	}
	if !r.Complete {
		d.Add(page.Warningf("Every instrument is listed, but not every set; raise the limit for more."))
	}
	d.Add(r.selectionNote("An instrument is for the effect among them."))
	return d
}
