package dag

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/query"
)

func ratOf(n int) *big.Rat { return big.NewRat(int64(n), 1) }

// A Term is a variable, perhaps under interventions.
type Term struct {
	query.Var
	// Value, if not nil, is the one value of the variable that is meant.
	Value query.Expr
}

// String writes the term, as in Y(X=1) or Y(X=1)=0.
func (t Term) String() string {
	if t.Value == nil {
		return t.Var.String()
	}
	return t.Var.String() + "=" + t.Value.String()
}

// ParseTerm reads a variable's name, a counterfactual such as Y(X=1), or a
// stratum such as X=1. In Y(X=x), x is any one level of X.
func (g *Graph) ParseTerm(text string) (Term, error) {
	if _, ok := g.index[text]; ok {
		return Term{Var: query.Var{Name: text}}, nil
	}
	if !strings.ContainsAny(text, "(=`\"") {
		_, err := g.find(text)
		return Term{}, err
	}
	e, err := query.Parse(text, query.Names(g.namesOf(g.order)...))
	if err != nil {
		return Term{}, err
	}
	var value query.Expr
	if b, ok := e.(query.Binary); ok && b.Op == query.Equal {
		e, value = b.Left, b.Right
		if v, ok := value.(query.Var); ok {
			value = generic(query.Setting{Name: nameOf(e), Value: v}).Value
		}
	}
	v, ok := e.(query.Var)
	if !ok || value != nil && !isConstant(value) {
		return Term{}, fmt.Errorf("%s is not a variable; write a name, a counterfactual such as Y(X=1), or a stratum such as X=1", text)
	}
	return Term{withGenerics(v), value}, nil
}

func nameOf(e query.Expr) string {
	v, _ := e.(query.Var)
	return v.Name
}

func isConstant(e query.Expr) bool {
	switch e.(type) {
	case query.Number, query.Label:
		return true
	}
	return false
}

func withGenerics(v query.Var) query.Var {
	v.Do = slices.Clone(v.Do)
	for i, setting := range v.Do {
		v.Do[i] = generic(setting)
	}
	return v
}

// generic reads X=x, which the parser takes for X=X, as an unnamed level.
func generic(s query.Setting) query.Setting {
	if v, ok := s.Value.(query.Var); ok {
		s.Value = withGenerics(v)
		if v.Name == s.Name && len(v.Do) == 0 {
			s.Value = query.Label{Text: strings.ToLower(v.Name)}
		}
	}
	return s
}

// SeparatedTerms is [Graph.Separated] for variables that may be counterfactual,
// which settles ignorability (Pearl 2003, equation 4.4). It works in the twin
// network, where every world shares the same noise. Separation proves
// independence; an open path between worlds shows only that this test does not.
func (g *Graph) SeparatedTerms(a, b, given []Term) (Separation, error) {
	all := slices.Concat(a, b, given)
	if !slices.ContainsFunc(all, func(t Term) bool { return len(t.Do) > 0 || t.Value != nil }) {
		return g.Separated(termNames(a), termNames(b), termNames(given))
	}
	factual := slices.DeleteFunc(slices.Clone(all), func(t Term) bool { return len(t.Do) > 0 })
	marked := unnamed(g.conditioned(), termNames(factual))
	given = slices.Clone(given)
	for _, name := range marked {
		given = append(given, Term{Var: query.Var{Name: name}})
	}
	if len(a) == 0 || len(b) == 0 {
		return Separation{}, errNoSide
	}
	if slices.ContainsFunc(all[:len(a)+len(b)], func(t Term) bool { return t.Value != nil }) {
		return Separation{}, errors.New("only a variable that is given may have a value, as in X=1")
	}
	if len(slices.DeleteFunc(all, func(t Term) bool { return len(t.Do) == 0 })) > maxCounterfactuals {
		return Separation{}, fmt.Errorf("a question may name at most %d counterfactual variables", maxCounterfactuals)
	}
	// What is seen of a cause bears on which copies of its effects are the same.
	given = slices.SortedStableFunc(slices.Values(given), func(s, t Term) int { return g.rank[g.index[s.Name]] - g.rank[g.index[t.Name]] })
	m := g.parallelWorlds()
	var copies [3][]int
	for i, terms := range [][]Term{given, a, b} {
		for _, t := range terms {
			s, err := m.read(t.Var, nil)
			if err != nil {
				return Separation{}, err
			}
			if s.constant != nil {
				continue
			}
			copies[i] = append(copies[i], s.copy)
			if t.Value != nil {
				m.known[s.copy] = t.Value
			}
		}
	}
	h := m.graph()
	fixed := h.newSet(copies[0]...)
	path := h.openPath(h.newSet(copies[1]...).minus(fixed), h.newSet(copies[2]...).minus(fixed), fixed)
	return Separation{path == nil, path, marked}, nil
}

func termNames(terms []Term) []string {
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = t.Name
	}
	return names
}

// A Restriction is what a diagram assumes of one variable's potential values
// (Pearl 2003, section 4.3).
type Restriction struct {
	Variable string   `json:"variable"`
	Parents  []string `json:"parents"`
	// Excluded lists the variables that do not act on it once its parents are set.
	Excluded []string `json:"excluded"`
	// Exclusion is equation 4.6, such as Y(x) = Y(x, z), or empty.
	Exclusion string `json:"exclusion,omitempty"`
	// Unconfounded lists the variables that share no hidden cause with it.
	Unconfounded []string `json:"unconfounded"`
	// Independence is equation 4.7, such as Z ⊥ {X(z), Y(x)}, or empty.
	Independence string `json:"independence,omitempty"`
}

// Restrictions translates the diagram into potential outcomes, for each
// measured or selected variable in causal order. They hold in the whole population.
func (g *Graph) Restrictions() ([]Restriction, error) {
	if err := needSize("listing restrictions", len(g.nodes), maxListedNodes); err != nil {
		return nil, err
	}
	h := g.project(g.observed().union(g.selected()))
	values := valueNames(h.namesOf(h.order))
	potential := func(v int, set []int) string {
		if len(set) == 0 {
			return quote(h.nodes[v].Name)
		}
		return quote(h.nodes[v].Name) + "(" + joinMapped(set, ", ", func(p int) string { return quote(values[p]) }) + ")"
	}
	list := make([]Restriction, len(h.nodes))
	for v, node := range h.nodes {
		others := h.all().minus(h.newSet(v))
		excluded, unconfounded := others.minus(h.newSet(h.parents[v]...)).list(), others.minus(h.newSet(h.spouses[v]...)).list()
		r := Restriction{Variable: node.Name, Parents: h.namesOf(h.parents[v]), Excluded: h.namesOf(excluded), Unconfounded: h.namesOf(unconfounded)}
		own := potential(v, h.parents[v])
		if len(excluded) > 0 {
			r.Exclusion = own + " = " + potential(v, slices.Concat(h.parents[v], excluded))
		}
		rest := joinMapped(unconfounded, ", ", func(w int) string { return potential(w, h.parents[w]) })
		switch len(unconfounded) {
		case 0:
		case 1:
			r.Independence = own + " ⊥ " + rest
		default:
			r.Independence = own + " ⊥ {" + rest + "}"
		}
		list[v] = r
	}
	return list, nil
}
