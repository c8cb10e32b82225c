package report

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// diagramSchema gives a report on a diagram its "schema" key.
type diagramSchema struct {
	Schema currentSchema `json:"schema"`
}

type currentSchema struct{}

func (currentSchema) MarshalJSON() ([]byte, error) { return json.Marshal(effect.Schema) }

func variableSet(names []string) string { return "{" + strings.Join(names, ", ") + "}" }

func givenClause(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " given " + andList(names)
}

// byNumber picks the wording for one thing or for several.
func byNumber(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

// moreThan qualifies the length of a list that was cut short.
func moreThan(complete bool) string {
	if complete {
		return ""
	}
	return "more than "
}

// openPath shows a path, and why its colliders do not block it.
func openPath(p *dag.Path) []page.Block {
	blocks := []page.Block{page.Preformatted(p.String())}
	if colliders := p.Colliders(); len(colliders) > 0 {
		blocks = append(blocks, page.Paragraphf("Conditioning on %s %s, or on a descendant, opens it.",
			byNumber(len(colliders), "the collider", "each of the colliders"), andList(colliders)))
	}
	return blocks
}

// Separation is the result of "graph separated".
type Separation struct {
	diagramSchema
	A     []string `json:"a"`
	B     []string `json:"b"`
	Given []string `json:"given"`
	dag.Separation
}

// Document words the result.
func (r Separation) Document() *page.Document {
	d := page.New("Separation")
	subject := andList(r.A) + byNumber(len(r.A), " is", " are")
	claim := "d-separated from " + andList(r.B) + givenClause(slices.Concat(r.Given, r.Marked))
	switch {
	case r.Separated:
		d.Add(page.Answerf("%s %s, so they are independent in every model with this diagram.", subject, claim))
	case len(r.Path.Links) == 0:
		d.Add(page.Answerf("%s not %s: both sides hold the same variable, %s.", subject, claim, r.Path))
	default:
		d.Add(page.Answerf("%s not %s. This path is open:", subject, claim))
		d.Add(openPath(r.Path)...)
	}
	if len(r.Marked) > 0 {
		d.Add(page.Notes{page.Textf("%s %s given because the diagram says adjusted or selected.", andList(r.Marked), byNumber(len(r.Marked), "is", "are"))})
	}
	return d
}

// Implications is the result of "graph implications".
type Implications struct {
	diagramSchema
	List     []Implication `json:"implications"`
	Complete bool          `json:"complete"`
	Marks
	// Alpha and Data are set if the implications were tested.
	Alpha float64        `json:"alpha,omitempty"`
	Data  *table.Account `json:"data,omitempty"`
	Notes []table.Note   `json:"notes,omitempty"`
}

// Implication is an independence, with its test if there are data.
type Implication struct {
	dag.Independence
	Test *dag.Test `json:"test,omitempty"`
}

// AddTests records a test for each implication.
func (r *Implications) AddTests(tests []dag.Test, alpha float64, data table.Account, notes []table.Note) {
	for i := range tests {
		r.List[i].Test = &tests[i]
	}
	r.Alpha, r.Data, r.Notes = alpha, &data, notes
	if data.Missing > 0 {
		r.Notes = append(r.Notes, table.Note{Code: "complete-cases",
			Text: "Each test uses those who have all of its variables, so it also assumes that values are missing completely at random."})
	}
}

// Document words the result.
func (r Implications) Document() *page.Document {
	d := page.New("Testable implications")
	n := len(r.List)
	list := page.Table{Columns: []string{"Independence"}, Main: true}
	switch {
	case n == 0:
		d.Add(page.Answerf("The diagram implies no independence among its measured variables."),
			page.Paragraphf("It may still limit their distribution in other ways, as the instrumental inequality does."), page.Data(list), r.notes())
		return d
	case r.List[0].Test != nil:
		r.wordTests(d)
	default:
		for _, claim := range r.List {
			list.Add(claim.Independence)
		}
		d.Add(page.Answerf("The diagram implies %s%d %s among its measured variables.",
			moreThan(r.Complete), n, byNumber(n, "independence", "independencies")), list)
	}
	if !r.Complete {
		d.Add(page.Warningf("The list stops at %d; raise the limit for more.", n))
	}
	d.Add(r.notes(), noteTexts(r.Notes))
	return d
}

func (r Implications) notes() page.Notes {
	notes := r.selectionNote("The independencies are those that hold among them.")
	if len(r.Adjusted) > 0 {
		notes = append(notes, page.Textf("Adjusting for %s does not change what the data should show.", andList(r.Adjusted)))
	}
	return notes
}

func (r Implications) wordTests(d *page.Document) {
	counts := r.List[0].Test.PValue != nil
	tests := page.Table{Columns: []string{"Independence", "Largest gap", "Verdict"}, Main: true}
	if counts {
		tests.Columns = []string{"Independence", "Participants", "Chi-square", "df", "p", "Holm p", "Verdict"}
	}
	rejected := 0
	for _, claim := range r.List {
		t, verdict := claim.Test, "holds"
		switch {
		case t.Rejected:
			rejected, verdict = rejected+1, "rejected"
		case t.DF == 0:
			verdict = "no data"
		case counts:
			verdict = "not rejected"
		}
		if counts {
			tests.Add(claim.Independence, page.Count(t.Participants), page.Estimate(t.Statistic), page.Count(t.DF), page.PValue(*t.PValue), page.PValue(*t.Adjusted), verdict)
		} else {
			tests.Add(claim.Independence, page.Estimate(t.Gap), verdict)
		}
	}
	how := page.Text(page.Words(""))
	if counts {
		how = page.Textf(" at the %v level, after Holm's correction", page.Given(r.Alpha).Percent())
	}
	if rejected > 0 {
		d.Add(page.Warningf("The data contradict the diagram: %d of %d %s rejected%v.", rejected, len(r.List),
			byNumber(len(r.List), "independence is", "independencies "+byNumber(rejected, "is", "are")), how), tests)
	} else {
		d.Add(page.Answerf("The data reject none of the diagram's independencies%v.", how), tests)
	}
}

// Restrictions is the result of "graph counterfactuals".
type Restrictions struct {
	diagramSchema
	List []dag.Restriction `json:"restrictions"`
	Marks
}

// Document words the result.
func (r Restrictions) Document() *page.Document {
	var exclusions, independencies []string
	for _, restriction := range r.List {
		if restriction.Exclusion != "" {
			exclusions = append(exclusions, restriction.Exclusion)
		}
		if restriction.Independence != "" {
			independencies = append(independencies, restriction.Independence)
		}
	}
	d := page.New("The diagram in potential outcomes")
	section := func(heading, none string, lines []string) {
		d.Add(page.Heading(heading))
		if len(lines) == 0 {
			d.Add(page.Paragraphf("None: %s.", none))
		} else {
			d.Add(page.Preformatted(strings.Join(lines, "\n")))
		}
	}
	section("Exclusion restrictions, from the missing arrows", "there is only one measured variable", exclusions)
	section("Independence restrictions, from the missing hidden causes", "every pair of variables is confounded", independencies)
	d.Add(page.Notes{page.Words("Y(x) is the value that Y would take if X were set to x. Each line holds for all values at once. " +
		"These are equations 4.6 and 4.7 of Pearl (2003).")})
	d.Add(r.selectionNote("The restrictions hold in the whole population, and the independencies need not hold among them."))
	return d
}

// Drawing is the JSON of "graph draw".
type Drawing struct {
	diagramSchema
	Nodes []dag.Node `json:"nodes"`
	Edges []dag.Edge `json:"edges"`
}
