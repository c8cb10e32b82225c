package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Linear is a diagram's query as a linear program without data.
type Linear struct {
	Problem  bounds.Problem
	Question query.Expr
	Assumed  Assumptions
	// Relaxed says what the model allows that the diagram rules out. If it is
	// empty the model's bounds are sharp for the diagram, and otherwise outer.
	Relaxed string
}

// Variables returns a diagram's measured variables with the levels that they
// have without data: 0 and 1, or as many as the levels attribute says.
func Variables(g *dag.Graph) []table.Variable {
	var variables []table.Variable
	for _, name := range g.Observed() {
		levels := 2
		if node, _ := g.Node(name); node.Levels > 0 {
			levels = node.Levels
		}
		variables = append(variables, table.Numbered(name, levels))
	}
	return variables
}

// Linearise reads a query and its assumptions, and returns the nearest model to a
// diagram in which they make a linear program. The variables have the levels of [Variables].
func Linearise(g *dag.Graph, text string, assume ...string) (Linear, error) {
	if selected := g.Selected(); len(selected) > 0 {
		return Linear{}, fmt.Errorf("%s is selected, so the bounds have no linear formulas; give data to get them as numbers", selected[0])
	}
	variables := Variables(g)
	words, err := diagramVocabulary(g, variables, text)
	if err != nil {
		return Linear{}, &option.Error{Err: err}
	}
	assumed, err := words.assumptions(assume)
	if err != nil {
		return Linear{}, err
	}
	split, err := g.Split(append([]query.Expr{words.question}, assumed.exprs()...), nil)
	if err != nil {
		return Linear{}, err
	}
	model, err := modelOf(split, variables, Program{Inputs: split.Inputs, Block: split.Block})
	problem := bounds.Problem{Model: model, Assumptions: assumed.exprs()}
	relaxed := strings.Join(except([]string{addedConfounding(split), unusedLevels(g)}, []string{""}), "; ")
	return Linear{Problem: problem, Question: words.question, Assumed: assumed, Relaxed: relaxed}, err
}

// modelOf returns the model of a program. An input of the split that is in the
// program's block responds to nothing but the latent cause.
func modelOf(split dag.Split, variables []table.Variable, p Program) (*response.Model, error) {
	inputs, err := variablesNamed(variables, p.Inputs)
	if err != nil {
		return nil, err
	}
	responders, err := variablesNamed(variables, p.Block)
	if err != nil {
		return nil, err
	}
	block := make([]response.Variable, len(responders))
	for i, v := range responders {
		block[i].Variable = v
		if slices.Contains(split.Block, v.Name) {
			block[i].Parents = except(split.Graph.Parents(v.Name), p.Strata)
		}
	}
	return response.NewModel(inputs, block)
}

func except(names, unwanted []string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return slices.Contains(unwanted, name) })
}

func unusedLevels(g *dag.Graph) string {
	if len(g.Unrecorded()) == 0 {
		return ""
	}
	return "any number of levels was allowed for " + strings.Join(g.Unrecorded(), ", ")
}

func addedConfounding(split dag.Split) string {
	if split.Shared {
		return ""
	}
	added := "which the diagram confounds only in smaller groups"
	if len(split.Added) > 0 {
		added = "which adds " + listEdges(split.Added)
	}
	return fmt.Sprintf("one latent cause was allowed for all of %s, %s", strings.Join(split.Block, ", "), added)
}

func listEdges(edges []dag.Edge) string {
	const shown = 8
	var parts []string
	for _, e := range edges[:min(len(edges), shown)] {
		parts = append(parts, e.String())
	}
	if len(edges) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(edges)-shown))
	}
	return strings.Join(parts, ", ")
}

func variablesNamed(variables []table.Variable, names []string) ([]table.Variable, error) {
	columns, err := table.Columns(variables, names)
	named := make([]table.Variable, len(columns))
	for i, column := range columns {
		named[i] = variables[column]
	}
	return named, err
}
