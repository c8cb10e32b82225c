package dag

import (
	"errors"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// ParseCounterfactuals reads a query, such as E[Y(X=1) - Y(X=0) | X=1], and
// returns the probabilities that it is computed from. The mean of a sum needs
// only each part's distribution, which may be identifiable when the joint one is not.
// A value that is no variable's name is a level, as in P(Y(X=x)=y).
func (g *Graph) ParseCounterfactuals(text string) ([]Counterfactual, error) {
	e, err := query.Parse(text, nil)
	if err != nil {
		return nil, err
	}
	var needed []Counterfactual
	for node := range query.Walk(e) {
		expect, ok := node.(query.Expect)
		if !ok {
			continue
		}
		do := g.withLevels(query.Var{Do: expect.Do}).Do
		// A condition that is not an equality is summed over, so its variables are asked about.
		given, ranged := g.termsOf(expect.Given, do)
		for _, part := range addends(expect.Of) {
			valued, free := g.termsOf(part, do)
			c := Counterfactual{Of: distinctTerms(slices.Concat(valued, free, ranged)), Given: given}
			if len(c.Of) > 0 && !slices.ContainsFunc(needed, func(d Counterfactual) bool { return d.String() == c.String() }) {
				needed = append(needed, c)
			}
		}
	}
	if needed == nil {
		return nil, errors.New("the query has no probability or mean; write one, as in P(Y(X=1)=1 | X=0)")
	}
	return needed, nil
}

// addends splits a sum of multiples into its parts.
func addends(e query.Expr) []query.Expr {
	switch e := e.(type) {
	case query.Unary:
		if e.Op == query.Sub {
			return addends(e.Operand)
		}
	case query.Binary:
		scaled := e.Op == query.Mul && isConstant(e.Left) || (e.Op == query.Mul || e.Op == query.Div) && isConstant(e.Right)
		if scaled || e.Op == query.Add || e.Op == query.Sub {
			return append(addends(e.Left), addends(e.Right)...)
		}
	}
	return []query.Expr{e}
}

// termsOf returns the equalities that an expression is a conjunction of, and its other variables.
func (g *Graph) termsOf(e query.Expr, do []query.Setting) (valued, free []Term) {
	var operands []query.Expr
	switch e := e.(type) {
	case query.Var:
		return nil, []Term{{Var: g.withLevels(e).Under(do)}}
	case query.Unary:
		operands = []query.Expr{e.Operand}
	case query.Call:
		operands = e.Args
	case query.Binary:
		if e.Op == query.And {
			leftValued, leftFree := g.termsOf(e.Left, do)
			rightValued, rightFree := g.termsOf(e.Right, do)
			return append(leftValued, rightValued...), append(leftFree, rightFree...)
		}
		if t, ok := g.equality(e); ok {
			t.Var = g.withLevels(t.Var).Under(do)
			return []Term{t}, nil
		}
		operands = []query.Expr{e.Left, e.Right}
	}
	for _, operand := range operands {
		equalities, others := g.termsOf(operand, do)
		for _, t := range append(equalities, others...) {
			free = append(free, Term{Var: t.Var})
		}
	}
	return nil, free
}

// equality reads a variable at one level, either way round.
func (g *Graph) equality(e query.Binary) (Term, bool) {
	if e.Op != query.Equal {
		return Term{}, false
	}
	for _, sides := range [][2]query.Expr{{e.Left, e.Right}, {e.Right, e.Left}} {
		v, isVar := sides[0].(query.Var)
		value := g.asLevel(sides[1])
		if isVar && isConstant(value) && !isConstant(g.asLevel(v)) {
			return Term{v, value}, true
		}
	}
	return Term{}, false
}

// asLevel reads a plain name that the diagram lacks as a label.
func (g *Graph) asLevel(e query.Expr) query.Expr {
	v, ok := e.(query.Var)
	if !ok {
		return e
	}
	if _, known := g.index[v.Name]; !known && len(v.Do) == 0 {
		return query.Label{Text: v.Name}
	}
	return g.withLevels(v)
}

func (g *Graph) withLevels(v query.Var) query.Var {
	v.Do = slices.Clone(v.Do)
	for i, setting := range v.Do {
		v.Do[i].Value = g.asLevel(setting.Value)
	}
	return v
}

// distinctTerms keeps the first term of each counterfactual variable, and any that gives it another value.
func distinctTerms(terms []Term) []Term {
	var distinct []Term
	for _, t := range terms {
		repeats := func(u Term) bool { return u.String() == t.String() || t.Value == nil && u.Var.String() == t.String() }
		if !slices.ContainsFunc(distinct, repeats) {
			distinct = append(distinct, t)
		}
	}
	return distinct
}
