package effect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/internal/assume"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// ParseQuestion reads a query and its assumptions about a diagram's variables.
//
// An assumption is a statement about everyone, a limit on a probability, or
// one of these, where the treatment and outcome are those that the query sets
// and reads, or else those marked in the diagram:
//
//   - monotone: the treatment never falls as any instrument that acts on it rises;
//   - defiers<=SHARE: at most that share of people are exceptions to monotone;
//   - monotone-response: the outcome never falls as the treatment rises.
func ParseQuestion(g *dag.Graph, variables []table.Variable, text string, assumptions []string) (query.Expr, []query.Expr, error) {
	scope := scopeOf(variables)
	question, err := query.Parse(text, scope)
	if err != nil {
		return nil, nil, fmt.Errorf("the query, %w", explainLatent(g, text, err))
	}
	if err := checkOrders(question, variables); err != nil {
		return nil, nil, err
	}
	var assumed []query.Expr
	for _, text := range assumptions {
		e, err := namedAssumption(g, variables, question, text)
		if e == nil && err == nil {
			e, err = query.Parse(text, scope)
		}
		if err == nil {
			err = checkOrders(e, variables)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the assumption %s: %w", text, explainLatent(g, text, err))
		}
		assumed = append(assumed, e)
	}
	return question, assumed, nil
}

// explainLatent replaces the error for an unknown name if the name is a latent variable's.
func explainLatent(g *dag.Graph, text string, err error) error {
	if e, unreadable := query.Parse(text, nil); unreadable == nil {
		for node := range query.Walk(e) {
			if v, ok := node.(query.Var); ok {
				if n, _ := g.Node(v.Name); n.Latent {
					return fmt.Errorf("%s: %s is latent, so no data describe it; ask about measured variables", text, v.Name)
				}
			}
		}
	}
	return err
}

// namedAssumption returns nil for an assumption that is not a named one.
func namedAssumption(g *dag.Graph, variables []table.Variable, question query.Expr, text string) (query.Expr, error) {
	name, limit, limited := assume.Cut(text)
	switch {
	case name == assume.DirectShare:
		return nil, errors.New("a diagram states its own direct effects; draw the arrow, and limit it as in 'P(Y(Z=1, X=0) != Y(Z=0, X=0)) <= 0.05'")
	case name != assume.DefierShare && (limited || name != assume.Monotone && name != assume.MonotoneResponse):
		return nil, nil
	}
	treatment, outcome, err := treatmentAndOutcome(g, question)
	if err != nil {
		return nil, err
	}
	if name == assume.MonotoneResponse {
		return rising(variables, outcome, []string{treatment})
	}
	instruments, err := g.Instruments(treatment, outcome)
	if err != nil {
		return nil, err
	}
	split, err := g.Split([]query.Expr{query.Var{Name: treatment}}, nil)
	if err != nil {
		return nil, err
	}
	assigners := slices.DeleteFunc(split.Graph.Parents(treatment), func(parent string) bool {
		return !slices.ContainsFunc(instruments, func(i dag.Instrument) bool { return i.Name == parent })
	})
	if len(assigners) == 0 {
		return nil, fmt.Errorf("no instrument acts on %s; write the assumption out, as in 'X(Z=1) >= X(Z=0)'", treatment)
	}
	statement, err := rising(variables, treatment, assigners)
	if err != nil || name == assume.Monotone {
		return statement, err
	}
	share, ok := assume.ParseShare(limit)
	if !ok {
		return nil, errors.New("give a share from 0 to 1, as in 'defiers<=0.05', in quotes")
	}
	return query.Binary{Op: query.LessEqual, Left: assume.ShareBreaking(statement), Right: query.Number{Value: share}}, nil
}

func treatmentAndOutcome(g *dag.Graph, question query.Expr) (treatment, outcome string, err error) {
	var set, read []string
	for node := range query.Walk(question) {
		switch node := node.(type) {
		case query.Var:
			if set = appendSet(set, node.Do); len(node.Do) > 0 {
				read = append(read, node.Name)
			}
		case query.Expect:
			if set = appendSet(set, node.Do); len(node.Do) > 0 {
				for _, v := range variablesIn(node.Of) {
					read = append(read, v.Name)
				}
			}
		}
	}
	set, read = distinct(set), distinct(read)
	if len(set) != 1 || len(read) != 1 {
		set, read = g.Exposures(), g.Outcomes()
	}
	if len(set) != 1 || len(read) != 1 {
		return "", "", errors.New("the query has no one treatment and outcome; write the assumption out, as in 'X(Z=1) >= X(Z=0)'")
	}
	return set[0], read[0], nil
}

func appendSet(names []string, settings []query.Setting) []string {
	for _, setting := range settings {
		names = append(names, setting.Name)
	}
	return names
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// rising says that a variable never falls as any one of some causes rises.
func rising(variables []table.Variable, name string, causes []string) (query.Expr, error) {
	named, err := variablesNamed(variables, causes)
	if err != nil {
		return nil, err
	}
	statements := make([]query.Expr, len(named))
	for i, cause := range named {
		if cause.Unordered {
			return nil, needsOrder(cause)
		}
		levels := assume.Constants(cause)
		statements[i] = assume.NeverFalls(len(levels), func(level int) query.Expr {
			return query.Var{Name: name, Do: []query.Setting{{Name: cause.Name, Value: levels[level]}}}
		})
	}
	return assume.All(statements...), nil
}
