package dag

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// A Counterfactual is the probability that the terms in Of have their values,
// given that those in Given have theirs. A term with no Value takes each of its
// levels in turn, and is an argument of the formula. Values that are written
// differently are different levels.
type Counterfactual struct{ Of, Given []Term }

// String writes the probability, as in P(Y(X=1)=1 | X=0).
func (c Counterfactual) String() string {
	text := joinMapped(c.Of, ", ", Term.String)
	if len(c.Given) > 0 {
		text += " | " + joinMapped(c.Given, ", ", Term.String)
	}
	return "P(" + text + ")"
}

// errNeedsValue reports terms that one argument for each variable cannot describe.
var errNeedsValue = errors.New("give each a value, as in Y(X=1)=1")

// IdentifyCounterfactual decides whether a counterfactual probability can be
// found from the measured variables, whatever their numbers of levels. It
// answers what Shpitser and Pearl's ID* and IDC* do, by the counterfactual
// factorisation of Correa, Lee and Bareinboim, which is complete and also
// covers nested terms such as Y(X=1, M(X=0)).
//
// The probability is the whole population's, unless a selected variable is
// given. Adjusted variables are conditions only if they are given.
func (g *Graph) IdentifyCounterfactual(c Counterfactual) (Identification, error) {
	c, mentioned, err := g.checkCounterfactual(c)
	if err != nil {
		return Identification{}, err
	}
	s, err := g.sampling(mentioned, mentioned)
	if err != nil {
		return Identification{}, err
	}
	return s.counterfactual(c)
}

// IdentifyTerms returns the formula for P(of | given) at every value of those
// variables, in the world with the settings do. It is nil if there is none.
// Its arguments are the values of the variables, and of [Formula.Do].
//
// [Graph.IdentifyCounterfactual] may still find one for particular values.
func (g *Graph) IdentifyTerms(of, given []query.Var, do []query.Setting) (*Formula, error) {
	terms := func(variables []query.Var) []Term {
		list := make([]Term, len(variables))
		for i, v := range variables {
			list[i].Var = v.Under(do)
		}
		return list
	}
	c, mentioned, err := g.checkCounterfactual(Counterfactual{terms(of), terms(given)})
	if errors.Is(err, errMixedValues) {
		err = nil // no term has a value to contradict, so taking two spellings for two levels is safe
	}
	if errors.Is(err, errUnrecorded) || errors.Is(err, errForeignSetting) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s, err := g.sampling(mentioned, mentioned)
	if err != nil {
		return nil, err
	}
	if r, settings, ok := s.population.oneWorld(c); ok {
		found, _ := s.effect(r)
		if found.Formula != nil {
			found.Formula.Do = settings
			return found.Formula, nil
		}
	}
	found, err := s.acrossWorlds(c)
	if errors.Is(err, errNeedsValue) {
		return nil, nil
	}
	return found.Formula, err
}

var (
	errForeignSetting = errors.New("set a variable to a level, or to its own value in another world, as in Y(X=1, M(X=0))")
	errMixedValues    = errors.New("has both numbers and labels for values; write them one way")
)

// checkCounterfactual gives each selected term its value, and returns the variables mentioned.
func (g *Graph) checkCounterfactual(c Counterfactual) (Counterfactual, set, error) {
	if len(c.Of) == 0 {
		return c, nil, errors.New("the probability names no variable")
	}
	c.Given = slices.Clone(c.Given)
	var exprs []query.Expr
	var values []query.Setting
	for i, t := range slices.Concat(c.Of, c.Given) {
		exprs = append(exprs, t.Var)
		if t.Value != nil {
			values = append(values, query.Setting{Name: t.Name, Value: t.Value})
		}
		if node, _ := g.Node(t.Name); node.Selected && i >= len(c.Of) {
			if t.Value != nil && t.Value.String() != "1" {
				return c, nil, fmt.Errorf("%v: the data hold only those with %s = 1", t, quote(t.Name))
			}
			c.Given[i-len(c.Of)].Value = levelOne
		}
	}
	for _, e := range exprs {
		for node := range query.Walk(e) {
			values = append(values, query.Settings(node)...)
		}
	}
	mentioned, err := g.named(exprs)
	if err != nil {
		return c, nil, err
	}
	conditions := g.newSet()
	for _, t := range c.Given {
		conditions.add(g.index[t.Name])
	}
	if err := g.needObserved(mentioned.minus(conditions.intersect(g.selected()))); err != nil {
		return c, nil, err
	}
	return c, mentioned, g.checkValues(values)
}

var levelOne = query.Number{Value: ratOf(1)}

// checkValues refuses values that cannot be told equal or different by how they are written.
func (g *Graph) checkValues(values []query.Setting) error {
	var mixed error
	numbered := map[string]bool{}
	for _, s := range values {
		if node, _ := g.Node(s.Name); node.Selected && s.Value.String() != "1" {
			return fmt.Errorf("%v: the data hold only those with %s = 1", s, quote(s.Name))
		}
		if nameOf(s.Value) == s.Name {
			continue
		}
		if !isConstant(s.Value) {
			return fmt.Errorf("%v: %w", s, errForeignSetting)
		}
		_, isNumber := s.Value.(query.Number)
		if earlier, ok := numbered[s.Name]; ok && earlier != isNumber {
			mixed = fmt.Errorf("%s %w", quote(s.Name), errMixedValues)
		}
		numbered[s.Name] = isNumber
	}
	return mixed
}

// counterfactual prefers the formula of an ordinary effect, which is the more familiar.
func (s *sampling) counterfactual(c Counterfactual) (Identification, error) {
	r, settings, ok := s.population.oneWorld(c)
	if !ok {
		return s.acrossWorlds(c)
	}
	found, a := s.effect(r)
	if found.Formula == nil {
		return s.acrossWorlds(c)
	}
	for _, t := range slices.Concat(c.Of, c.Given) {
		if t.Value != nil {
			settings = append(settings, query.Setting{Name: t.Name, Value: t.Value})
		}
	}
	p := found.Formula.Product
	for _, setting := range settings {
		if v, ok := s.sample.index[setting.Name]; ok {
			p = a.substitute(p, v, a.constant(v, setting.Value))
		}
	}
	found.Formula = s.counterfactualFormula(c, a, p)
	return found, nil
}

func (s *sampling) counterfactualFormula(c Counterfactual, a *algebra, p Product) *Formula {
	f := &Formula{Symbols: a.symbols, Product: p, selected: s.population.Selected(), counterfactual: &c}
	for _, t := range slices.Concat(c.Of, c.Given) {
		if t.Value == nil {
			f.of = append(f.of, s.sample.index[t.Name])
		}
	}
	return f
}

// oneWorld returns the effect that a counterfactual is, and its treatments'
// values, if the terms are distinct variables under the same constant settings.
func (g *Graph) oneWorld(c Counterfactual) (roles, []query.Setting, bool) {
	terms := slices.Concat(c.Of, c.Given)
	r := roles{g.newSet(), g.newSet(), g.newSet()}
	var settings []query.Setting
	for _, t := range terms {
		for _, setting := range t.Do {
			v := g.index[setting.Name]
			if !isConstant(setting.Value) || g.nodes[v].Selected {
				return r, nil, false
			}
			if !r.x.has(v) {
				r.x.add(v)
				settings = append(settings, setting)
			}
		}
	}
	m := g.parallelWorlds()
	values := map[int]string{}
	for i, t := range terms {
		own, err1 := m.read(t.Var, nil)
		common, err2 := m.read(query.Var{Name: t.Name, Do: settings}, nil)
		if err1 != nil || err2 != nil || own.constant != nil || own.key() != common.key() {
			return r, nil, false
		}
		v := g.index[t.Name]
		if earlier, ok := values[v]; ok && earlier != fmt.Sprint(t.Value) {
			return r, nil, false
		}
		values[v] = fmt.Sprint(t.Value)
		if i < len(c.Of) {
			r.y.add(v)
		} else {
			r.given.add(v)
		}
	}
	r.y = r.y.minus(r.given)
	return r, settings, r.y.size() > 0
}

func (a *algebra) constant(v int, value query.Expr) int {
	for s := len(a.g.nodes); s < len(a.symbols); s++ {
		if a.node[s] == v && a.symbols[s].Constant.String() == value.String() {
			return s
		}
	}
	a.symbols = append(a.symbols, Symbol{a.g.nodes[v].Name, value})
	a.node = append(a.node, v)
	return len(a.symbols) - 1
}
