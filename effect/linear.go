package effect

import (
	"fmt"
	"math/big"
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

	inputs, block []string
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

// Scope returns the names and labels with which to parse queries about some variables.
func Scope(variables []table.Variable) *query.Scope {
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
	return linearise(g, variables, exprs, nil)
}

func linearise(g *dag.Graph, variables []table.Variable, exprs []query.Expr, hide []string) (Linear, error) {
	split, err := g.Split(exprs, hide)
	if err != nil {
		return Linear{}, err
	}
	columns, err := columnsOf(variables, slices.Concat(split.Inputs, split.Block))
	if err != nil {
		return Linear{}, err
	}
	var inputs []table.Variable
	var block []response.Variable
	for i, column := range columns {
		if v := variables[column]; i < len(split.Inputs) {
			inputs = append(inputs, v)
		} else {
			block = append(block, response.Variable{Variable: v, Parents: split.Graph.Parents(v.Name)})
		}
	}
	model, err := response.NewModel(inputs, block)
	return Linear{model, relaxation(split, hide), append([]string{}, split.Inputs...), split.Block}, err
}

func relaxation(split dag.Split, hide []string) string {
	var parts []string
	if len(hide) > 0 {
		parts = append(parts, "the data on "+strings.Join(hide, ", ")+" were set aside to keep the program small")
	}
	if !split.Shared {
		added := "which the diagram confounds only in smaller groups"
		if len(split.Added) > 0 {
			edges := make([]string, len(split.Added))
			for i, e := range split.Added {
				edges[i] = e.String()
			}
			added = "which adds " + strings.Join(edges, ", ")
		}
		parts = append(parts, fmt.Sprintf("one latent cause was allowed for all of %s, %s", strings.Join(split.Block, ", "), added))
	}
	return joinClauses(parts...)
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

// A flattening is a diagram's data as the table of a [response.Model].
type flattening struct {
	table *table.Table
	// excluded is the weight of the rows that lack an input.
	excluded *big.Rat
	// coarsened is set if a row lacks only some of the variables that make up X.
	coarsened bool
}

func flatten(model *response.Model, data *table.Joint) (flattening, error) {
	var block []table.Variable
	for _, v := range model.Block() {
		block = append(block, v.Variable)
	}
	var axes [3]axis
	for i, group := range [][]table.Variable{model.Inputs(), block[:len(block)-1], block[len(block)-1:]} {
		var err error
		if axes[i], err = newAxis(group, data); err != nil {
			return flattening{}, err
		}
	}
	t, err := table.New(axes[0].Variable, axes[1].Variable, axes[2].Variable, table.Variable{})
	if err != nil {
		return flattening{}, err
	}
	f := flattening{table: t, excluded: new(big.Rat)}
	for _, row := range data.Rows {
		cell := table.Cell{Z: axes[0].level(row), X: axes[1].level(row), Y: axes[2].level(row)}
		switch {
		case row.Weight.Sign() == 0:
			continue
		case cell.Z == table.Missing:
			f.excluded.Add(f.excluded, row.Weight)
			continue
		case data.Participants > 0:
			err = t.Add(cell, row.Weight.Num().Int64())
		default:
			err = t.AddProbability(cell, row.Weight)
		}
		if err != nil {
			return flattening{}, err
		}
		if cell.X == table.Missing && slices.ContainsFunc(axes[1].columns, func(c int) bool { return row.Levels[c] != table.Missing }) {
			f.coarsened = true
		}
	}
	return f, nil
}

// An axis is the joint level of some columns, the last running fastest.
type axis struct {
	table.Variable
	columns, sizes []int
}

func newAxis(group []table.Variable, data *table.Joint) (axis, error) {
	a := axis{Variable: table.Variable{Levels: []string{"all"}, Unordered: true}}
	var names []string
	for i, v := range group {
		names, a.sizes = append(names, v.Name), append(a.sizes, len(v.Levels))
		if i == 0 {
			a.Variable = v
			continue
		}
		var labels []string
		for _, earlier := range a.Levels {
			for _, label := range v.Levels {
				labels = append(labels, earlier+","+label)
			}
		}
		a.Variable = table.Variable{Name: strings.Join(names, ","), Levels: labels, Unordered: true}
	}
	var err error
	a.columns, err = columnsOf(data.Variables, names)
	return a, err
}

func (a axis) level(row table.JointRow) int {
	level := 0
	for i, column := range a.columns {
		if row.Levels[column] == table.Missing {
			return table.Missing
		}
		level = level*a.sizes[i] + row.Levels[column]
	}
	return level
}
