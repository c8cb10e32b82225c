package polynomial

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// About returns the part of a problem that bears on a question. It leaves out the districts
// that no named variable descends from, since complete data on them say nothing of the rest.
// Beside a missing value any variable can, so then nothing is left out.
func (p Problem) About(question query.Expr) (Problem, error) {
	pending := append(query.Mentioned(append([]query.Expr{question}, p.Assumptions...)...), p.Diagram.Selected()...)
	for _, e := range p.Experiments {
		pending = append(pending, e.Set...)
	}
	// A variable brings in its causes and its district. One that some sample lacks brings in its effects too.
	linked := map[string][]string{}
	for _, e := range p.Diagram.Edges() {
		linked[e.To] = append(linked[e.To], e.From)
		if e.Bidirected || !p.recordsAlways(e.From) {
			linked[e.From] = append(linked[e.From], e.To)
		}
	}
	kept := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if !kept[pending[0]] {
			kept[pending[0]], pending = true, append(pending, linked[pending[0]]...)
		}
	}
	nodes := slices.DeleteFunc(p.Diagram.Nodes(), func(n dag.Node) bool { return !kept[n.Name] })
	if len(nodes) == 0 {
		return p, errors.New("the query names no variable")
	}
	part := Problem{Assumptions: p.Assumptions, Rounding: p.Rounding}
	for _, sample := range p.samples() {
		data, complete := margin(sample.Data, kept)
		if !complete {
			return p, nil
		}
		part.Experiments = append(part.Experiments, Experiment{sample.Set, data})
		// A sum of rounded shares is further out than any one.
		part.Rounding = max(part.Rounding, p.Rounding*float64(len(sample.Data.Rows))/float64(max(1, len(data.Rows)))/2)
	}
	var err error
	part.Diagram, err = dag.New(nodes, slices.DeleteFunc(p.Diagram.Edges(), func(e dag.Edge) bool { return !kept[e.From] || !kept[e.To] }))
	return part, err
}

func (p Problem) recordsAlways(name string) bool {
	return !slices.ContainsFunc(p.samples(), func(e Experiment) bool {
		return !slices.ContainsFunc(e.Data.Variables, func(v table.Variable) bool { return v.Name == name })
	})
}

// margin sums over the variables that are not kept, and reports whether the others are complete.
func margin(data *table.Joint, kept map[string]bool) (*table.Joint, bool) {
	result := &table.Joint{Participants: data.Participants}
	var columns []int
	for column, v := range data.Variables {
		if kept[v.Name] {
			columns, result.Variables = append(columns, column), append(result.Variables, v)
		}
	}
	positions := map[string]int{}
	for _, row := range data.Rows {
		if row.Weight == nil || len(row.Levels) != len(data.Variables) {
			return nil, false
		}
		key := keyOf(row.Levels, columns)
		if _, ok := positions[key]; !ok {
			levels := make([]int, len(columns))
			for k, column := range columns {
				levels[k] = row.Levels[column]
			}
			if slices.Contains(levels, table.Missing) {
				return nil, false
			}
			positions[key], result.Rows = len(result.Rows), append(result.Rows, table.JointRow{Levels: levels, Weight: new(big.Rat)})
		}
		total := result.Rows[positions[key]].Weight
		total.Add(total, row.Weight)
	}
	return result, true
}

// A share is a row of a table over all of a problem's variables, in which a missing level is none.
type share struct {
	Levels []int   `json:"levels"`
	Share  exact.Q `json:"share"`
}

// withShares returns the problem with a table in place of each sample.
func (p Problem) withShares(tables [][]share) (Problem, error) {
	variables, err := p.Variables()
	if err != nil || len(tables) != len(p.samples()) {
		return p, errors.Join(err, errors.New("the samples and their tables differ in number"))
	}
	result := Problem{Diagram: p.Diagram, Assumptions: p.Assumptions}
	for i, sample := range p.samples() {
		data := &table.Joint{Variables: variables}
		for _, s := range tables[i] {
			levels := slices.Clone(s.Levels)
			for k := range levels {
				if levels[k] == none {
					levels[k] = table.Missing
				}
			}
			data.Rows = append(data.Rows, table.JointRow{Levels: levels, Weight: s.Share.Rat()})
		}
		result.Experiments = append(result.Experiments, Experiment{sample.Set, data})
	}
	return result, nil
}

// shares returns a table for each sample, with shares of each arm, or nil if the problem is faulty.
func (p Problem) shares() [][]share {
	m, err := newModel(p, nil)
	if err != nil {
		return nil
	}
	arms, err := m.arms(p)
	if err != nil {
		return nil
	}
	tables := make([][]share, len(p.samples()))
	for _, a := range arms {
		for _, r := range a.records {
			tables[a.sample] = append(tables[a.sample], share{r.levels, r.weight.Quo(a.total)})
		}
	}
	return tables
}

// within reports whether each share of another problem's data is within the rounding of p's.
func (p Problem) within(other Problem) bool {
	ours, theirs := p.shares(), other.shares()
	if ours == nil || theirs == nil || p.Rounding == 0 {
		return false
	}
	differences := map[string]exact.Q{}
	for i := range ours {
		for _, s := range ours[i] {
			differences[fmt.Sprint(i, s.Levels)] = s.Share
		}
		for _, s := range theirs[i] {
			differences[fmt.Sprint(i, s.Levels)] = differences[fmt.Sprint(i, s.Levels)].Sub(s.Share)
		}
	}
	for _, difference := range differences {
		if difference.Abs().Cmp(exact.FromFloat(p.Rounding)) > 0 {
			return false
		}
	}
	return true
}
