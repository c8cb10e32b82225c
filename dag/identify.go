package dag

import "slices"

// An Identification says whether an effect or a counterfactual can be estimated from the data.
type Identification struct {
	// Effect is what [Graph.Identify] answered for, with the adjusted variables among its conditions.
	Effect Effect
	// Formula is nil if there is an obstruction.
	Formula *Formula
	// Cases are the familiar criteria that the effect meets. The formula is
	// that of the first, or the general algorithm's.
	Cases       []Case
	Obstruction *Obstruction
	// Undecided is set if the obstruction does not prove that no formula exists.
	// That happens only under selection, to conditional effects and counterfactuals.
	Undecided bool
}

// An ObstructionKind is a reason that there is no formula.
type ObstructionKind string

// The kinds of obstruction.
const (
	// Hedge proves that two models agree on all that is measured and differ on the effect.
	Hedge ObstructionKind = "hedge"
	// Conflict is a district that would have to be seen at two values of one variable at once.
	Conflict ObstructionKind = "conflict"
	// Selection distorts a distribution that the formula would need.
	Selection ObstructionKind = "selection"
)

// An Obstruction says why there is no formula.
type Obstruction struct {
	Kind ObstructionKind `json:"kind"`
	// Variables are the hedge, the district in conflict, or the selected variables.
	// A hedge is connected by hidden causes, and each member is an ancestor of Core within it.
	Variables []string `json:"variables"`
	// Core are those of a hedge that carry the effect to the outcome, and are connected by themselves.
	Core []string `json:"core,omitempty"`
	// Treatments are those in a hedge, or the variable that has two values in a conflict.
	Treatments []string `json:"treatments,omitempty"`
	// Edges are those of the latent projection within a hedge.
	Edges []Edge `json:"edges,omitempty"`
	// Path, if set, is open from an outcome to a selected variable when the treatments are set.
	Path *Path `json:"path,omitempty"`
}

// Identify decides whether an effect is identifiable, by the complete algorithm
// of Tian and Pearl, and of Shpitser and Pearl for conditional effects. The
// effect is within strata of the adjusted variables. It is the whole
// population's, unless a selected variable is given.
func (g *Graph) Identify(e Effect) (Identification, error) {
	e = g.withAdjusted(e)
	s, r, err := g.prepare(e)
	if err != nil {
		return Identification{}, err
	}
	found, _ := s.effect(r)
	found.Effect = e
	return found, nil
}

// prepare projects the diagram on the variables that matter to an effect.
func (g *Graph) prepare(e Effect) (*sampling, roles, error) {
	r, err := g.roles(e)
	if err != nil {
		return nil, roles{}, err
	}
	s, err := g.sampling(r.y.union(r.given), r.x)
	if err != nil {
		return nil, roles{}, err
	}
	r, err = s.population.roles(e)
	return s, r, err
}

// effect identifies an effect, and returns the algebra that its formula belongs to.
func (s *sampling) effect(r roles) (Identification, *algebra) {
	h := s.population
	plain := h.unconditional(r)
	if hedge, core := h.hedge(plain, h.all()); hedge != nil {
		return Identification{Obstruction: h.obstruction(hedge, core, plain.x)}, nil
	}
	inSample, plainInSample := r, plain
	if s.isSelective() {
		var ok bool
		if inSample, ok = s.sampleEffect(r, plain); ok {
			plainInSample = s.sample.unconditional(inSample)
			hedge, _ := s.sample.hedge(plainInSample, s.sample.all())
			ok = hedge == nil
		}
		if !ok {
			return Identification{Obstruction: s.selectionObstruction(r), Undecided: plain.y.size() > r.y.size()}, nil
		}
	}
	a := s.sample.algebra()
	cases, p, found := a.familiar(inSample)
	if !found {
		p = a.general(inSample, plainInSample)
	}
	if s.isSelective() {
		cases = nil // they describe the sample's diagram, which the user has not seen
	}
	return Identification{Cases: cases, Formula: &Formula{
		Symbols: a.symbols, Product: p,
		of: s.inSample(r.y).list(), do: s.inSample(r.x).list(), given: s.inSample(r.given).list(),
		selected: h.Selected(), givenSelected: h.namesOf(r.given.intersect(h.selected()).list()),
	}}, a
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

// outcomeAncestors returns the outcomes and what they descend from, other than through a treatment.
func (g *Graph) outcomeAncestors(r roles) set { return closure(r.y, g.all().minus(r.x), g.parents) }

// hedge returns a hedge and its core, or nil if an unconditional effect can be
// found from the distribution of the variables in within.
func (g *Graph) hedge(r roles, within set) (hedge, core set) {
	for _, district := range g.districts(g.outcomeAncestors(r)) {
		core = g.newSet(district...)
		hedge = g.hedgeOf(core, within)
		if hedge != nil {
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
		Kind:      Hedge,
		Variables: g.namesOf(hedge.list()), Core: g.namesOf(core.list()), Treatments: g.namesOf(hedge.intersect(x).list()),
		Edges: slices.DeleteFunc(g.Edges(), func(e Edge) bool { return !hedge.has(g.index[e.From]) || !hedge.has(g.index[e.To]) }),
	}
}

// general is the formula of the complete algorithm for an identifiable effect.
func (a *algebra) general(r, plain roles) Product {
	g := a.g
	ancestors := g.outcomeAncestors(plain)
	var kernels []Product
	for _, district := range g.districts(ancestors) {
		core := g.newSet(district...)
		kernels = append(kernels, a.averageOut(a.cFactor(core), core, ancestors.union(plain.x)))
	}
	p := a.sum(times(kernels...), ancestors.minus(plain.y).list())
	if plain.y.size() > r.y.size() {
		p = a.kernel(times(p, inverse(a.sum(p, r.y.list()))))
	}
	return p
}

// cFactor returns Tian's Q[core], the distribution of a district when all
// else is set. It must have no hedge.
func (a *algebra) cFactor(core set) Product {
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

// averageOut removes from Q[core] the symbols that are not in scope. Its value does
// not depend on them, so any average will do; this one weighs only the strata that occur.
func (a *algebra) averageOut(q Product, core, scope set) Product {
	q = a.kernel(q)
	free := a.nodes(q.Free())
	irrelevant := free.minus(scope).list()
	q = times(q, joint(a.conditional, irrelevant, free.intersect(a.g.parentsOf(core)).minus(core).list()))
	for _, symbol := range slices.Backward(irrelevant) {
		q = a.enclose(q, symbol)
	}
	return q
}
