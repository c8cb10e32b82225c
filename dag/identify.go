package dag

import (
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// An Identification says whether an effect can be estimated from the measured variables.
type Identification struct {
	// Formula is nil if the effect is not identifiable.
	Formula *Formula
	// Cases are the familiar criteria that the effect meets. The formula is
	// that of the first, or the general algorithm's.
	Cases []Case
	// Obstruction is set if the effect is not identifiable.
	Obstruction *Obstruction
}

// An Obstruction is a hedge, which proves that two models agree on all that is
// measured and differ on the effect.
type Obstruction struct {
	// Variables are connected by hidden causes, and each is an ancestor of Core among them.
	Variables []string `json:"variables"`
	// Core are those that carry the effect to the outcome, and are connected by themselves.
	Core []string `json:"core"`
	// Treatments are the treatments among Variables.
	Treatments []string `json:"treatments"`
	// Edges are those of the latent projection among Variables.
	Edges []Edge `json:"edges"`
}

// Identify decides whether an effect is identifiable, by the complete algorithm
// of Tian and Pearl, and of Shpitser and Pearl for conditional effects.
func (g *Graph) Identify(e Effect) (Identification, error) {
	h, r, err := g.prepare(e)
	if err != nil {
		return Identification{}, err
	}
	plain := h.unconditional(r)
	if hedge, core := h.hedge(plain, h.all()); hedge != nil {
		return Identification{Obstruction: h.obstruction(hedge, core, plain.x)}, nil
	}
	a := h.algebra()
	cases, p, found := a.familiar(r)
	if !found {
		p = a.general(r, plain)
	}
	return Identification{Cases: cases, Formula: &Formula{Symbols: a.symbols, Product: p, of: r.y.list(), do: r.x.list(), given: r.given.list()}}, nil
}

// prepare projects the diagram on the measured variables that matter to an effect.
func (g *Graph) prepare(e Effect) (*Graph, roles, error) {
	r, err := g.roles(e)
	if err != nil {
		return nil, roles{}, err
	}
	keep := g.ancestors(r.y.union(r.given)).intersect(g.observed()).union(r.x)
	if err := needSize("identification", keep.size(), MaxSearchNodes); err != nil {
		return nil, roles{}, err
	}
	h := g.project(keep)
	r, err = h.roles(e)
	return h, r, err
}

// unconditional returns the effect P(y, given | do(x)) that a conditional one
// needs, once rule 2 of the do-calculus has made a treatment of each condition that it can.
func (g *Graph) unconditional(r roles) roles {
	x, given := slices.Clone(r.x), slices.Clone(r.given)
	for _, z := range r.given.list() {
		cut := g.withoutArrows(func(from, _ int) bool { return from == z || x.has(from) })
		given.remove(z)
		if cut.separated(r.y, g.newSet(z), given) {
			x.add(z)
		} else {
			given.add(z)
		}
	}
	return roles{x: x, y: r.y.union(given), given: g.newSet()}
}

// carriers returns the outcomes and what they descend from, other than through a treatment.
func (g *Graph) carriers(r roles) set { return closure(r.y, g.all().minus(r.x), g.parents) }

// hedge returns a hedge and its core, or nil if an unconditional effect can be
// found from the distribution of the variables in within.
func (g *Graph) hedge(r roles, within set) (hedge, core set) {
	for _, district := range g.districts(g.carriers(r)) {
		core = g.newSet(district...)
		if hedge = g.hedgeOf(core, within); hedge != nil {
			return hedge, core
		}
	}
	return nil, nil
}

func (g *Graph) hedgeOf(core, within set) set {
	for size := core.size(); ; {
		district := closure(core, within, g.spouses)
		within = closure(core, district, g.parents)
		switch within.size() {
		case size:
			return nil
		case district.size():
			return within
		}
	}
}

func (g *Graph) obstruction(hedge, core, x set) *Obstruction {
	return &Obstruction{
		Variables: g.namesOf(hedge.list()), Core: g.namesOf(core.list()), Treatments: g.namesOf(hedge.intersect(x).list()),
		Edges: slices.DeleteFunc(g.Edges(), func(e Edge) bool { return !hedge.has(g.index[e.From]) || !hedge.has(g.index[e.To]) }),
	}
}

// general is the formula of the complete algorithm for an identifiable effect.
func (a *algebra) general(r, plain roles) Product {
	g := a.g
	carriers := g.carriers(plain)
	var kernels []Product
	for _, district := range g.districts(carriers) {
		core := g.newSet(district...)
		kernels = append(kernels, a.settle(a.intervened(core), core, carriers.union(plain.x)))
	}
	p := a.sum(times(kernels...), carriers.minus(plain.y).list())
	if plain.y.size() > r.y.size() {
		p = a.kernel(times(p, inverse(a.sum(p, r.y.list()))))
	}
	return p
}

// intervened returns Tian's Q[core], the distribution of a district when all
// else is set. It must have no hedge.
func (a *algebra) intervened(core set) Product {
	g := a.g
	within := g.ancestors(core)
	district, order := closure(core, within, g.spouses), within.list()
	var links []Product
	for i, v := range order {
		if district.has(v) {
			links = append(links, a.conditional(v, order[:i]))
		}
	}
	q := times(links...)
	for {
		within = closure(core, district, g.parents)
		q = a.sum(q, district.minus(within).list())
		if within.size() == core.size() {
			return q
		}
		// Q[district] is the product of its members' conditionals in Q[within].
		district, links = closure(core, within, g.spouses), nil
		for _, v := range slices.Backward(within.list()) {
			earlier := a.sum(q, []int{v})
			if district.has(v) {
				links = append(links, q, inverse(earlier))
			}
			q = earlier
		}
		q = times(links...)
	}
}

// settle removes from Q[core] the symbols that are not in scope. Its value does
// not depend on them, so any average will do; this one weighs only the strata that occur.
func (a *algebra) settle(q Product, core, scope set) Product {
	q = a.kernel(q)
	free := a.nodes(q.Free())
	idle := free.minus(scope).list()
	q = times(q, joint(a.conditional, idle, free.intersect(a.g.parentsOf(core)).minus(core).list()))
	for _, symbol := range slices.Backward(idle) {
		q = a.enclose(q, symbol)
	}
	return q
}

// IdentifyJoint returns the formula for the joint distribution of some
// counterfactual variables, such as Y(X=0) with X, or Y(X=1, M(X=0)), in a world
// with the settings do. The formula's arguments are the values of those
// variables. It is nil if the counterfactual factorisation of Correa, Lee and
// Bareinboim does not identify that distribution as a whole.
func (g *Graph) IdentifyJoint(terms []query.Var, do []query.Setting) (*Formula, error) {
	exprs := []query.Expr{query.Var{Name: terms[0].Name, Do: do}}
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
	copies, of := m.single(terms, do)
	if copies == nil {
		return nil, nil
	}
	a := h.algebra()
	p, ok := a.factorise(copies)
	if !ok {
		return nil, nil
	}
	summed := h.newSet()
	for v := range copies {
		summed.add(v)
	}
	p = a.sum(p, summed.minus(h.newSet(of...)).list())
	f := &Formula{Symbols: a.symbols, Product: p, of: of}
	for _, term := range terms {
		f.terms = append(f.terms, query.Var{Name: term.Name, Do: slices.Concat(do, term.Do)})
	}
	return f, nil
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
func (a *algebra) factorise(copies map[int]counterpart) (Product, bool) {
	g := a.g
	present := g.newSet()
	for v := range copies {
		present.add(v)
	}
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
