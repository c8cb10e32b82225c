package effect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A vocabulary is what a study's questions and assumptions may name.
type vocabulary struct {
	variables []table.Variable
	scope     *query.Scope
	// diagram is nil in a trial, whose variables are Z, X and Y.
	diagram *dag.Graph
	// question tells a diagram's treatment and outcome from its other variables.
	question query.Expr
	// scale is set in a trial whose outcome is on knots.
	scale *table.Scale
}

// trialVocabulary lets the table's own names stand for Z, X and Y.
func trialVocabulary(t *table.Table) vocabulary {
	variables := []table.Variable{t.Z, t.X, t.Y}
	named := make([]query.Variable, len(variables))
	for i, name := range []string{"Z", "X", t.OutcomeName()} {
		named[i] = query.Variable{Name: name, Aliases: []string{variables[i].Name}, Levels: variables[i].Levels}
		variables[i].Name = name
	}
	if t.Scale != nil {
		named[2].Levels = nil // questions name values, and not knots
	}
	if t.Scale.Timed() {
		named = append(named, query.Variable{Name: "Y"})
	}
	return vocabulary{variables: variables, scope: query.NewScope(named...), scale: t.Scale}
}

// outcome names a trial's outcome.
func (v vocabulary) outcome() string { return v.variables[2].Name }

// diagramVocabulary reads the question that a diagram is asked.
func diagramVocabulary(g *dag.Graph, variables []table.Variable, question string) (vocabulary, error) {
	named := make([]query.Variable, len(variables))
	for i, v := range variables {
		named[i] = query.Variable{Name: v.Name, Levels: v.Levels}
	}
	v := vocabulary{variables: variables, scope: query.NewScope(named...), diagram: g}
	var err error
	if v.question, err = v.parse(question); err != nil {
		return v, fmt.Errorf("the query, %w", err)
	}
	return v, nil
}

// Parse reads a question or a statement about a trial. It may name Z, X and Y, or
// the table's own variables. With a time to an event, T is the time up to the horizon,
// and Y is 1 for those who pass it. A question that a table's knots cannot bound is refused.
func Parse(t *table.Table, text string) (query.Expr, error) {
	words := trialVocabulary(t)
	e, err := words.parse(text)
	if err != nil {
		return nil, err
	}
	return e, words.checkRounding(e, false)
}

func (v vocabulary) parse(text string) (query.Expr, error) {
	e, err := query.Parse(text, v.scope)
	if err != nil {
		return nil, v.explainLatent(text, err)
	}
	if v.scale.Timed() {
		e = inTermsOfTime(e, v.scale)
	}
	return e, v.checkOrders(e)
}

// explainLatent replaces the error for an unknown name if the name is a latent variable's.
func (v vocabulary) explainLatent(text string, unknown error) error {
	e, err := query.Parse(text, nil)
	if err != nil || v.diagram == nil {
		return unknown
	}
	for _, name := range query.Mentioned(e) {
		node, _ := v.diagram.Node(name)
		if node.Latent && node.Levels > 0 {
			return fmt.Errorf("%s: %s is latent, so the bounds have no linear formulas; give data to get them as numbers", text, name)
		}
		if node.Latent {
			return fmt.Errorf("%s: %s is latent, so it may be anything; to name it, give its levels in the diagram, as in %[2]s [latent, levels=2]", text, name)
		}
	}
	return unknown
}

func (v vocabulary) variable(name string) (table.Variable, error) {
	columns, err := table.Columns(v.variables, []string{name})
	if err != nil {
		return table.Variable{}, err
	}
	return v.variables[columns[0]], nil
}

var errNoRoles = errors.New("the query has no one treatment and outcome; write the assumption out, as in 'X(Z=1) >= X(Z=0)'")

// roles returns the variable that the question sets and the one that it reads, or
// else those that the diagram marks.
func (v vocabulary) roles() (treatment, outcome string, err error) {
	if v.diagram == nil {
		return "X", v.outcome(), nil
	}
	var set, read []string
	for node := range query.Walk(v.question) {
		settings := query.Settings(node)
		if len(settings) == 0 {
			continue
		}
		for _, setting := range settings {
			set = append(set, setting.Name)
		}
		if mean, ok := node.(query.Expect); ok {
			node = mean.Of
		}
		for _, variable := range query.Variables(node) {
			read = append(read, variable.Name)
		}
	}
	set, read = distinct(set), distinct(read)
	if len(set) != 1 || len(read) != 1 {
		set, read = v.diagram.Exposures(), v.diagram.Outcomes()
	}
	if len(set) != 1 || len(read) != 1 {
		return v.trialRoles()
	}
	return set[0], read[0], nil
}

// trialRoles finds the treatment and outcome of a diagram that is drawn as a trial,
// in which they are the last variable and the only one that is confounded with it.
func (v vocabulary) trialRoles() (treatment, outcome string, err error) {
	measured := v.diagram.Observed()
	if len(measured) == 0 {
		return "", "", errNoRoles
	}
	split, err := v.diagram.Split([]query.Expr{query.Var{Name: measured[len(measured)-1]}}, nil)
	if err != nil || len(split.Block) != 2 {
		return "", "", errNoRoles
	}
	return split.Block[0], split.Block[1], nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// instruments lists the instruments that act on a treatment directly.
func (v vocabulary) instruments(treatment, outcome string) ([]string, error) {
	if v.diagram == nil {
		return []string{"Z"}, nil
	}
	instruments, err := v.diagram.Instruments(treatment, outcome)
	if err != nil {
		return nil, err
	}
	split, err := v.diagram.Split([]query.Expr{query.Var{Name: treatment}}, nil)
	if err != nil {
		return nil, err
	}
	direct := slices.DeleteFunc(split.Graph.Parents(treatment), func(parent string) bool {
		return !slices.ContainsFunc(instruments, func(i dag.Instrument) bool { return i.Name == parent })
	})
	if len(direct) == 0 {
		return nil, fmt.Errorf("no instrument acts on %s; write the assumption out, as in 'X(Z=1) >= X(Z=0)'", treatment)
	}
	return direct, nil
}

// Constants returns the constant that names each level of a variable in a query.
func Constants(v table.Variable) []query.Expr {
	values, numeric := v.Values()
	constants := make([]query.Expr, len(v.Levels))
	for i, label := range v.Levels {
		constants[i] = query.Label{Text: label}
		if numeric {
			constants[i] = query.Number{Value: values[i]}
		}
	}
	return constants
}

func (v vocabulary) needsOrder(unordered table.Variable) error {
	labels := strings.Join(unordered.Levels[:min(len(unordered.Levels), 8)], ",")
	if v.diagram == nil {
		levels := option.Name(strings.ToLower(unordered.Name) + "-levels")
		return fmt.Errorf("it needs an order of the levels of %s (%s); give it with %s, lowest first", unordered.Name, labels, levels)
	}
	return fmt.Errorf("the levels of %s (%s) have no plain order; name a level in the query, or list them, lowest first, as in ‹levels› %[1]s=%[2]s", unordered.Name, labels)
}

// checkOrders refuses an expression whose value depends on an order that the data do not give.
func (v vocabulary) checkOrders(e query.Expr) (err error) {
	// use checks a variable that is equated with a value, or is a number if that is nil.
	use := func(name string, value query.Expr) {
		variable, _ := v.variable(name)
		_, isRank := value.(query.Number)
		_, numeric := variable.Values()
		if variable.Unordered && (value == nil || isRank && !numeric) && err == nil {
			err = v.needsOrder(variable)
		}
	}
	var visit func(e, equated query.Expr)
	visitAll := func(settings []query.Setting, parts ...query.Expr) {
		for _, setting := range settings {
			use(setting.Name, setting.Value)
			visit(setting.Value, query.Var{})
		}
		for _, part := range parts {
			visit(part, nil)
		}
	}
	visit = func(e, equated query.Expr) {
		switch e := e.(type) {
		case query.Var:
			use(e.Name, equated)
			visitAll(e.Do)
		case query.Expect:
			visitAll(e.Do, e.Of, e.Given)
		case query.Unary:
			visitAll(nil, e.Operand)
		case query.Call:
			visitAll(nil, e.Args...)
		case query.Binary:
			if e.Op == query.Equal || e.Op == query.NotEqual {
				visit(e.Left, e.Right)
				visit(e.Right, e.Left)
			} else {
				visitAll(nil, e.Left, e.Right)
			}
		}
	}
	visit(e, nil)
	return err
}
