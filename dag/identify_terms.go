package dag

import (
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// IdentifyTerms returns the formula for P(of | given) in the world with the
// settings do, where the variables may be counterfactuals such as Y(X=0) or
// Y(X=1, M(X=0)). Its arguments are the values of those variables, and of [Formula.Do].
//
// If they all belong to one world, this is [Graph.Identify]. Otherwise given must
// be empty, and the counterfactual factorisation of Correa, Lee and Bareinboim
// must identify the whole distribution. The formula is nil if neither succeeds.
func (g *Graph) IdentifyTerms(of, given []query.Var, do []query.Setting) (*Formula, error) {
	terms := slices.Concat(of, given)
	exprs := []query.Expr{query.Expect{Of: query.Number{Value: ratOf(1)}, Do: do}}
	for _, term := range terms {
		exprs = append(exprs, term)
	}
	mentioned, err := g.mentioned(exprs)
	if err != nil {
		return nil, err
	}
	h, _, err := g.prepare(Effect{Outcomes: g.namesOf(mentioned.list())})
	if err != nil {
		return nil, err
	}
	m := h.multiverse()
	if settings, ok := m.oneWorld(terms, do); ok {
		e := Effect{Given: varNames(given)}
		e.Outcomes = slices.DeleteFunc(varNames(of), func(name string) bool { return slices.Contains(e.Given, name) })
		for _, setting := range settings {
			e.Treatments = append(e.Treatments, setting.Name)
		}
		found, err := h.Identify(e)
		if found.Formula != nil {
			found.Formula.Do = settings
		}
		return found.Formula, err
	}
	copies, variables := m.single(terms, do)
	if copies == nil || len(given) > 0 {
		return nil, nil
	}
	a, present := h.algebra(), h.newSet(slices.Collect(maps.Keys(copies))...)
	p, ok := a.factorise(copies, present)
	if !ok {
		return nil, nil
	}
	p = a.sum(p, present.minus(h.newSet(variables...)).list())
	f := &Formula{Symbols: a.symbols, Product: p}
	for i, term := range terms {
		if !slices.Contains(f.of, variables[i]) {
			f.of, f.terms = append(f.of, variables[i]), append(f.terms, query.Var{Name: term.Name, Do: slices.Concat(do, term.Do)})
		}
	}
	return f, nil
}

// oneWorld returns constant settings under which each term is just its variable, if there are any.
func (m *multiverse) oneWorld(terms []query.Var, do []query.Setting) ([]query.Setting, bool) {
	all := slices.Clone(do)
	for _, term := range terms {
		all = append(all, term.Do...)
	}
	var settings []query.Setting
	for _, setting := range all {
		if !isConstant(setting.Value) {
			return nil, false
		}
		if !slices.ContainsFunc(settings, func(s query.Setting) bool { return s.Name == setting.Name }) {
			settings = append(settings, setting)
		}
	}
	for _, term := range terms {
		own, err1 := m.read(query.Var{Name: term.Name, Do: slices.Concat(do, term.Do)}, nil)
		common, err2 := m.read(query.Var{Name: term.Name, Do: settings}, nil)
		if err1 != nil || err2 != nil || own.constant != nil || own.key() != common.key() {
			return nil, false
		}
	}
	return settings, true
}

// single returns the copy of each variable that the terms depend on, and the
// terms' variables. It is nil if they need two copies of one, or if a term is
// set to anything but a constant or a value of its own.
func (m *multiverse) single(terms []query.Var, do []query.Setting) (copies map[int]counterpart, of []int) {
	w, err := m.intervene(nil, do)
	if err != nil {
		return nil, nil
	}
	chosen := map[int]int{}
	copies = map[int]counterpart{}
	var visit func(s source, v int) bool
	visit = func(s source, v int) bool {
		if earlier, seen := chosen[v]; seen || m.copies[s.copy].v != v {
			return seen && earlier == s.copy
		}
		chosen[v], copies[v] = s.copy, m.copies[s.copy]
		for k, parent := range m.g.parents[v] {
			if from := copies[v].sources[k]; from.constant == nil && !visit(from, parent) {
				return false
			}
		}
		return true
	}
	for _, term := range terms {
		v := m.g.index[term.Name]
		if s, err := m.read(term, w); err != nil || s.constant != nil || !visit(s, v) {
			return nil, nil
		}
		of = append(of, v)
	}
	return copies, of
}

// factorise writes the copies' joint distribution as a product over districts.
// That needs each district to agree on the value of each of its parents.
func (a *algebra) factorise(copies map[int]counterpart, present set) (Product, bool) {
	g := a.g
	var kernels []Product
	for _, district := range g.districts(present) {
		core := g.newSet(district...)
		values := map[int]source{}
		for _, v := range district {
			for k, parent := range g.parents[v] {
				s := copies[v].sources[k]
				if other, seen := values[parent]; seen && other.key() != s.key() || core.has(parent) && s.constant != nil {
					return Product{}, false
				}
				values[parent] = s
			}
		}
		if g.hedgeOf(core, g.all()) != nil {
			return Product{}, false
		}
		parents := g.parentsOf(core)
		q := a.settle(a.intervened(core), core, present.union(parents))
		for _, parent := range parents.list() {
			if value := values[parent].constant; value != nil {
				q = a.substitute(q, parent, a.constant(parent, value))
			}
		}
		kernels = append(kernels, q)
	}
	return times(kernels...), true
}

func (a *algebra) constant(v int, value query.Expr) int {
	for s := len(a.g.nodes); s < len(a.symbols); s++ {
		if a.node[s] == v && a.symbols[s].Constant.String() == value.String() {
			return s
		}
	}
	a.symbols, a.node = append(a.symbols, Symbol{a.g.nodes[v].Name, value}), append(a.node, v)
	return len(a.symbols) - 1
}

func varNames(variables []query.Var) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}
