package dag

import "slices"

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
