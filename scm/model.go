package scm

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
)

// Limits on the size of a model.
const (
	maxVariables = 20_000
	maxLevels    = dag.MaxLevels
)

// A Variable is a variable of a model, with its mechanism.
type Variable struct {
	Name string
	// Latent is set for a variable that is not measured.
	Latent    bool
	Mechanism Mechanism
	// Levels, if not 0, declares that an [Equals] mechanism gives only the values
	// 0 to Levels-1, whether or not each occurs. Feedback through a [Func] needs it.
	Levels int

	line int
}

// An Error is a fault in one variable's statement, or on one line of a file.
type Error struct {
	// File and Line are zero for a model built in Go.
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s, line %d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A Model is a structural causal model. It never changes, so it is safe for concurrent use.
type Model struct {
	file      string
	variables []Variable
	index     map[string]int
	parents   [][]int
	// loops holds the feedback loops, under each of their two variables.
	loops map[int]*loop
	// occurring holds the values of each variable that check could enumerate.
	occurring [][]*big.Rat
	sound     bool
}

// New builds a model from variables in any order. Two variables may feed back
// on each other if every unit has exactly one equilibrium over their finite
// levels; any other cycle is an error.
func New(variables ...Variable) (*Model, error) { return build("", slices.Clone(variables)) }

func build(file string, variables []Variable) (*Model, error) {
	if len(variables) == 0 {
		return nil, errors.New("a model needs at least one variable")
	}
	m := &Model{file: file, variables: variables, index: make(map[string]int, len(variables))}
	for v, variable := range variables {
		first, repeated := m.index[variable.Name]
		switch {
		case v == maxVariables:
			return nil, m.fault(v, "the model is past the limit of %d variables", maxVariables)
		case variable.Name == "":
			return nil, m.fault(v, "a variable has no name")
		case repeated && variable.line > 0:
			return nil, m.fault(v, "%s is already defined on line %d; keep one statement", variable.Name, variables[first].line)
		case repeated:
			return nil, m.fault(v, "%s is defined twice", variable.Name)
		case len(variable.Mechanism.terms) == 0:
			return nil, m.fault(v, "%s has no mechanism", variable.Name)
		case variable.Levels < 0 || max(variable.Levels, len(variable.Mechanism.terms)) > maxLevels:
			return nil, m.fault(v, "%s must have from 1 to %d levels", variable.Name, maxLevels)
		}
		m.index[variable.Name] = v
	}
	for _, step := range []func() error{m.link, m.findLoops, m.check} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Model) fault(v int, format string, args ...any) error {
	return &Error{m.file, m.variables[v].line, fmt.Errorf(format, args...)}
}

func (m *Model) find(name string) (int, error) {
	v, ok := m.index[name]
	if !ok {
		return 0, fmt.Errorf("unknown name %q; the variables are %v", name, m.Scope())
	}
	return v, nil
}

func (m *Model) link() error {
	m.parents = make([][]int, len(m.variables))
	for v, variable := range m.variables {
		for _, term := range variable.Mechanism.terms {
			names, err := term.causes()
			if err != nil {
				return m.fault(v, "%s: %w", variable.Name, err)
			}
			for _, name := range names {
				parent, err := m.find(name)
				if err != nil {
					return m.fault(v, "%s: %w", variable.Name, err)
				}
				m.parents[v] = append(m.parents[v], parent)
			}
		}
		slices.Sort(m.parents[v])
		m.parents[v] = slices.Compact(m.parents[v])
	}
	return nil
}

// check runs the discrete part of the model over every kind of unit, if that is
// quick, so that a bad probability or equilibrium is found whatever is asked later.
func (m *Model) check() error {
	net := newNetwork(m)
	nodes := make([]int, len(m.variables))
	for v := range nodes {
		nodes[v] = net.value(v, net.factual)
	}
	if net.err != nil {
		return net.err
	}
	var goals []int
	for _, id := range nodes {
		if net.nodes[id].discrete {
			goals = append(goals, id)
		} else if err := net.checkConstants(id); err != nil {
			return err
		}
	}
	e := newEnumeration(net, quickWork+20*len(net.nodes))
	e.unweighted = true
	m.occurring = make([][]*big.Rat, len(nodes))
	switch _, err := e.run(goals, nil); {
	case errors.Is(err, ErrTooLarge):
		return nil
	case err != nil:
		return err
	}
	for v, id := range nodes {
		m.occurring[v] = e.palettes[id].list
	}
	m.sound = len(goals) == len(nodes)
	return nil
}

// Sound reports whether every kind of unit is known to have valid values, so
// that [Model.Sample] cannot fail part way. It is false for continuous or very
// large models, whose units are checked as they are drawn.
func (m *Model) Sound() bool { return m.sound }

// Observed returns the names of the variables that are not latent.
func (m *Model) Observed() []string {
	var names []string
	for _, v := range m.variables {
		if !v.Latent {
			names = append(names, v.Name)
		}
	}
	return names
}

// Scope returns the model's names, for [query.Parse].
func (m *Model) Scope() *query.Scope { return scopeOf(m.variables) }

func scopeOf(variables []Variable) *query.Scope {
	names := make([]string, len(variables))
	for v, variable := range variables {
		names[v] = variable.Name
	}
	return query.Names(names...)
}

// Do returns the submodel in which each setting replaces a variable's mechanism.
// A value may be a policy: a formula in the submodel's other variables. With the
// same seed, a model and its submodels draw the same units.
func (m *Model) Do(settings ...query.Setting) (*Model, error) {
	variables := slices.Clone(m.variables)
	for _, s := range settings {
		v, err := m.find(s.Name)
		if err != nil {
			return nil, err
		}
		variables[v] = Variable{Name: s.Name, Latent: variables[v].Latent, Mechanism: Equals(Formula(s.Value))}
	}
	return build(m.file, variables)
}

// Diagram returns the model's causal diagram. A measured variable whose values are 0, 1,
// 2… has its number of levels, and a latent one may be anything. A model with feedback has no acyclic diagram,
// and gives an error that wraps a [*dag.CycleError].
func (m *Model) Diagram() (*dag.Graph, error) {
	nodes := make([]dag.Node, len(m.variables))
	var edges []dag.Edge
	for v, variable := range m.variables {
		nodes[v] = dag.Node{Name: variable.Name, Latent: variable.Latent}
		if levels := m.Levels(variable.Name); !variable.Latent && len(levels) <= maxLevels && slices.EqualFunc(levels, numberedLevels(len(levels)), equal) {
			nodes[v].Levels = len(levels)
		}
		for _, parent := range m.parents[v] {
			edges = append(edges, dag.Edge{From: m.variables[parent].Name, To: variable.Name})
		}
	}
	g, err := dag.New(nodes, edges)
	if cycle, ok := errors.AsType[*dag.CycleError](err); ok {
		return nil, m.fault(m.index[cycle.Cycle[0]], "a model with feedback has no diagram: %w", err)
	}
	return g, err
}
