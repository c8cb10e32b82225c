package iv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Derivation is bounds and testable implications as formulas that hold for
// every table of one design. Its fields mean what those of [bounds.Formulas] do.
type Derivation struct {
	Schema      int      `json:"schema"`
	Assumptions []string `json:"assumptions"`
	// Status is Outer if a diagram had to be relaxed, and Relaxed then says how.
	Status  bounds.Status `json:"status"`
	Relaxed string        `json:"relaxed,omitempty"`
	// Probabilities are what a formula's weights multiply, in order.
	Probabilities []Probability    `json:"probabilities"`
	Bounds        []DerivedBounds  `json:"bounds"`
	Inequalities  []bounds.Formula `json:"inequalities"`
	Equalities    []bounds.Formula `json:"equalities"`
}

// DerivedBounds are the terms of one question's bounds.
type DerivedBounds struct {
	Target      Target           `json:"target"`
	Contrast    []string         `json:"contrast,omitempty"`
	Treatment   string           `json:"treatment,omitempty"`
	Query       string           `json:"query"`
	Lower       []bounds.Formula `json:"lower"`
	Upper       []bounds.Formula `json:"upper"`
	Denominator *bounds.Formula  `json:"denominator,omitempty"`
}

// A Probability is that of an event, given the arm.
type Probability struct {
	Event []Level `json:"event"`
	Given []Level `json:"given"`
	// Sample numbers the groups of probabilities that sum to 1, from 0.
	Sample int `json:"sample"`
}

// A Level is a variable at one of its labels.
type Level struct {
	Variable string `json:"variable"`
	Label    string `json:"label"`
}

// String writes the probability as a query.
func (p Probability) String() string {
	write := func(levels []Level) string {
		parts := make([]string, len(levels))
		for i, l := range levels {
			label := l.Label
			if _, numeric := table.ParseNumber(label); !numeric {
				label = query.Label{Text: label}.String()
			}
			parts[i] = query.QuoteName(l.Variable) + "=" + label
		}
		return strings.Join(parts, ",")
	}
	if len(p.Given) == 0 {
		return "P(" + write(p.Event) + ")"
	}
	return "P(" + write(p.Event) + "|" + write(p.Given) + ")"
}

// Names returns the probabilities as queries, for [bounds.Formula.Text].
func (d *Derivation) Names() []string {
	names := make([]string, len(d.Probabilities))
	for i, p := range d.Probabilities {
		names[i] = p.String()
	}
	return names
}

// DeriveOptions say what to derive for a trial.
type DeriveOptions struct {
	// Z, X and Y give the levels, as from [table.Numbered].
	Z, X, Y table.Variable
	// TwoSample means that X and Y are measured in separate samples.
	TwoSample bool
	// Ask is for ACE if it has no targets or queries.
	Ask
	// Assume has assumptions about everyone, as for [NewProblem].
	Assume []string
}

// Derive returns the formulas for a trial. See [bounds.Derive] for its limits.
func Derive(ctx context.Context, o DeriveOptions) (*Derivation, error) {
	t, err := table.New(o.Z, o.X, o.Y, table.Variable{})
	if err == nil && o.TwoSample {
		err = errors.Join(t.Add(table.Cell{X: table.Unmeasured}, 1), t.Add(table.Cell{Y: table.Unmeasured}, 1))
	}
	if err != nil {
		return nil, err
	}
	for _, v := range []table.Variable{o.Z, o.X, o.Y} {
		for i, label := range v.Levels[:min(len(v.Levels), bounds.DeriveWideCells)] {
			if first, _ := v.Level(label); first != i {
				return nil, option.Errorf("two levels of %s have the label %q; give each its own", v.Name, label)
			}
		}
	}
	if len(o.Targets) == 0 && len(o.Queries) == 0 {
		o.Targets = []Target{ACE}
	}
	if slices.Contains(o.Targets, Natural) {
		return nil, option.Errorf("only sharp bounds are derived, and the natural bounds are not sharp; ask for ace")
	}
	questions, err := Questions(t, o.Ask)
	if err != nil {
		return nil, err
	}
	assumed, err := effect.ParseAssumptions(t, o.Assume...)
	if err != nil {
		return nil, err
	}
	if slices.Contains(o.Targets, ACE) && len(assumed) == 0 && !o.TwoSample && aceIsPastDerive(t.Shape()) {
		return nil, fmt.Errorf("%w: with nothing assumed, the average effect's are past the limits for a %v table", bounds.ErrFormulasTooLarge, t.Shape())
	}
	problem, err := assumed.Problem(t)
	if err != nil {
		return nil, err
	}
	return derive(ctx, problem, questions, assumed.Texts())
}

// aceIsPastDerive reports whether a shape includes one of the three least for which
// [bounds.Derive] starts on the average effect and then has to give up.
func aceIsPastDerive(s table.Shape) bool {
	includes := func(arms, treatments, outcomes int) bool {
		return s.Arms >= arms && s.Treatments >= treatments && s.Outcomes >= outcomes
	}
	return includes(3, 2, 4) || includes(4, 2, 3) || includes(5, 3, 2)
}

// DeriveDiagram returns the formulas for a query about a diagram, under
// assumptions about everyone. Both are as for [effect.Query].
func DeriveDiagram(ctx context.Context, g *dag.Graph, question string, assume ...string) (*Derivation, error) {
	linear, err := effect.Linearise(g, question, assume...)
	if err != nil {
		return nil, err
	}
	d, err := derive(ctx, linear.Problem, []Question{{Target: Query, Expr: linear.Question}}, linear.Assumed.Texts())
	if err == nil && linear.Relaxed != "" {
		d.Status, d.Relaxed = bounds.Outer, linear.Relaxed
	}
	return d, err
}

func derive(ctx context.Context, problem bounds.Problem, questions []Question, assumed []string) (*Derivation, error) {
	d := &Derivation{Schema: effect.Schema, Assumptions: assumed, Status: bounds.Sharp}
	for _, q := range questions {
		f, err := bounds.Derive(ctx, problem, q.Expr)
		if err != nil {
			return nil, err
		}
		d.Probabilities, d.Inequalities, d.Equalities = probabilities(problem.Model, f.Cells), f.Inequalities, f.Equalities
		d.Bounds = append(d.Bounds, DerivedBounds{q.Target, q.Contrast, q.Treatment, q.Expr.String(), f.Lower, f.Upper, f.Denominator})
	}
	return d, nil
}

// probabilities names each cell by the model's variables.
func probabilities(model *response.Model, cells []table.Cell) []Probability {
	var block []table.Variable
	for _, v := range model.Block() {
		block = append(block, v.Variable)
	}
	inputs, last := model.Inputs(), len(block)-1
	list := make([]Probability, len(cells))
	sample := 0
	for i, c := range cells {
		if i > 0 && (c.Z != cells[i-1].Z || (c.X == table.Unmeasured) != (cells[i-1].X == table.Unmeasured)) {
			sample++
		}
		list[i] = Probability{append(splitLevel(block[:last], c.X), splitLevel(block[last:], c.Y)...), splitLevel(inputs, c.Z), sample}
	}
	return list
}

// splitLevel spells out a joint level, in which the last variable runs fastest.
func splitLevel(variables []table.Variable, joint int) []Level {
	if joint == table.Unmeasured {
		return nil
	}
	levels := make([]Level, len(variables))
	for i, v := range slices.Backward(variables) {
		levels[i], joint = Level{v.Name, v.Levels[joint%len(v.Levels)]}, joint/len(v.Levels)
	}
	return levels
}
