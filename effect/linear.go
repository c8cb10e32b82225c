package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Linear is the model over whose response types a diagram's query is bounded.
type Linear struct {
	Model *response.Model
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

// scopeOf returns the names and labels with which to parse queries about some variables.
func scopeOf(variables []table.Variable) *query.Scope {
	named := make([]query.Variable, len(variables))
	for i, v := range variables {
		named[i] = query.Variable{Name: v.Name, Levels: v.Levels}
	}
	return query.NewScope(named...)
}

// Linearise returns the nearest model to a diagram in which a query and its
// assumptions make a linear program. The variables give the levels: those of
// the data, or [Variables].
func Linearise(g *dag.Graph, variables []table.Variable, exprs ...query.Expr) (Linear, error) {
	split, err := g.Split(exprs, nil)
	if err != nil {
		return Linear{}, err
	}
	model, err := modelOf(split, variables, nil)
	return Linear{model, addedConfounding(split)}, err
}

// modelOf leaves out the inputs that are strata.
func modelOf(split dag.Split, variables []table.Variable, strata []string) (*response.Model, error) {
	inputs, err := variablesNamed(variables, except(split.Inputs, strata))
	if err != nil {
		return nil, err
	}
	responders, err := variablesNamed(variables, split.Block)
	if err != nil {
		return nil, err
	}
	block := make([]response.Variable, len(responders))
	for i, v := range responders {
		block[i] = response.Variable{Variable: v, Parents: except(split.Graph.Parents(v.Name), strata)}
	}
	return response.NewModel(inputs, block)
}

func except(names, unwanted []string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return slices.Contains(unwanted, name) })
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

func joinClauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(c string) bool { return c == "" }), "; ")
}

// columnsOf finds each name among the variables.
func columnsOf(variables []table.Variable, names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		columns[i] = slices.IndexFunc(variables, func(v table.Variable) bool { return v.Name == name })
		if columns[i] < 0 {
			return nil, fmt.Errorf("the data have no column for %s; add one, or mark it latent in the diagram", name)
		}
	}
	return columns, nil
}

func variablesNamed(variables []table.Variable, names []string) ([]table.Variable, error) {
	columns, err := columnsOf(variables, names)
	named := make([]table.Variable, len(columns))
	for i, column := range columns {
		named[i] = variables[column]
	}
	return named, err
}
