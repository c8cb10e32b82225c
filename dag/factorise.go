package dag

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// A response is one variable's value when its parents have given values. The
// probability of a counterfactual event is a sum of probabilities of responses,
// which factorise over districts.
type response struct {
	v       int
	value   source
	parents map[int]source
	// named is set if a term names the response, so that it is not summed over.
	named bool
}

// An event is the responses that some terms depend on.
type event struct {
	responses []response
	// asked has the variables of the terms that are not conditions, and given the copies of the conditions.
	asked []int
	given map[int]bool
	// impossible is set if two terms contradict each other.
	impossible bool
}

// A quotient is a conditional probability. Its structure is the numerator with
// only the conditions' values known, which alone decide what cancels.
type quotient struct{ numerator, denominator, structure event }

func (g *Graph) quotient(c Counterfactual, also []int) (q quotient, err error) {
	if q.denominator, err = g.event(Counterfactual{Given: c.Given}, true, also); err != nil {
		return q, err
	}
	if q.numerator, err = g.event(c, true, also); err != nil {
		return q, err
	}
	q.structure, err = g.event(c, false, also)
	return q, err
}

// acrossWorlds identifies P(of | given) as P(of, given) / P(given), less the
// factors of both that do not depend on the terms in of.
func (s *sampling) acrossWorlds(c Counterfactual) (Identification, error) {
	h := s.population
	q, err := h.quotient(c, nil)
	if err != nil {
		return Identification{}, err
	}
	a := s.sample.algebra()
	switch {
	case q.denominator.impossible:
		return Identification{}, fmt.Errorf("the condition of %v contradicts itself", c)
	case q.numerator.impossible:
		f := s.counterfactualFormula(c, a, Product{})
		f.Zero = true
		return Identification{Formula: f}, nil
	}
	kept := h.component(q.structure)
	above, below := q.numerator.within(kept), q.denominator.within(kept)
	for _, responses := range [][]response{above, below} {
		if o := h.obstructionTo(responses); o != nil {
			return Identification{Obstruction: o}, nil
		}
	}
	if err := checkArguments(h, c, kept); err != nil {
		return Identification{}, err
	}
	above, below, ok := s.sampleResponses(c, above, below, kept)
	if !ok {
		return Identification{Obstruction: &Obstruction{Kind: Selection, Variables: h.Selected()}, Undecided: true}, nil
	}
	p := a.kernel(times(a.probability(above), inverse(a.probability(below))))
	return Identification{Formula: s.counterfactualFormula(c, a, p)}, nil
}

// event resolves terms into responses, with those of the unconstrained
// variables in also. A term's value stands in for it as a parent, so copies
// merge as in Shpitser and Pearl's counterfactual graph. The values of the
// terms in c.Of count only if valued is set.
func (g *Graph) event(c Counterfactual, valued bool, also []int) (event, error) {
	terms := slices.Concat(c.Given, c.Of)
	// Causes come first, as their values decide which copies of their effects are the same.
	order := make([]int, len(terms))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return g.rank[g.index[terms[i].Name]] - g.rank[g.index[terms[j].Name]] })
	m := g.parallelWorlds()
	e := event{given: map[int]bool{}}
	named, arguments := map[int]bool{}, map[int]Term{}
	for _, i := range order {
		t, isCondition := terms[i], i < len(c.Given)
		s, err := m.read(t.Var, nil)
		if err != nil {
			return e, err
		}
		if value := m.valueOf(s).constant; value != nil && t.Value != nil {
			e.impossible = e.impossible || value.String() != t.Value.String()
			continue
		}
		if s.constant != nil || m.known[s.copy] != nil && !e.given[s.copy] {
			return e, fmt.Errorf("%v is fixed by the other terms or by its settings; %w", t, errNeedsValue)
		}
		if other, ok := arguments[s.copy]; ok && t.Value != nil {
			return e, fmt.Errorf("%v and %v are one variable; %w", other, t, errNeedsValue)
		}
		named[s.copy] = true
		if isCondition {
			e.given[s.copy] = true
		} else if !e.given[s.copy] {
			e.asked = append(e.asked, m.copies[s.copy].v)
		}
		if t.Value == nil {
			arguments[s.copy] = t
		} else if isCondition || valued {
			m.known[s.copy] = t.Value
		}
	}
	roots := slices.Collect(maps.Keys(named))
	factual := map[int]source{}
	for _, v := range also {
		roots = append(roots, m.resolve(v, nil, factual).copy)
	}
	e.responses = m.responses(roots, named)
	return e, nil
}

// valueOf returns the value that a source is known to have, or else the source.
func (m *parallelWorlds) valueOf(s source) source {
	if value, ok := m.known[s.copy]; ok && s.constant == nil {
		return source{constant: value}
	}
	return s
}

// responses lists some copies and their ancestors, causes first.
func (m *parallelWorlds) responses(roots []int, named map[int]bool) []response {
	needed := make([]bool, len(m.copies))
	for _, i := range roots {
		needed[i] = true
	}
	var list []response
	for i, c := range slices.Backward(m.copies) {
		if !needed[i] {
			continue
		}
		r := response{v: c.v, value: m.valueOf(source{copy: i}), parents: map[int]source{}, named: named[i]}
		for k, s := range c.sources {
			r.parents[m.g.parents[c.v][k]] = s
			if s.constant == nil {
				needed[s.copy] = true
			}
		}
		list = append(list, r)
	}
	slices.Reverse(list)
	return list
}

func (e event) within(variables set) []response {
	return slices.DeleteFunc(slices.Clone(e.responses), func(r response) bool { return !variables.has(r.v) })
}

func (g *Graph) variablesOf(responses []response) set {
	variables := g.newSet()
	for _, r := range responses {
		variables.add(r.v)
	}
	return variables
}

// component returns the variables whose responses are joined to the asked ones
// by hidden causes, or by arrows that do not leave a condition.
func (g *Graph) component(e event) set {
	links := make([][]int, len(g.nodes))
	for _, r := range e.responses {
		for parent, s := range r.parents {
			if s.constant == nil && !e.given[s.copy] {
				links[parent] = append(links[parent], r.v)
				links[r.v] = append(links[r.v], parent)
			}
		}
	}
	return closure(g.newSet(e.asked...), g.variablesOf(e.responses), links, g.spouses)
}

// checkArguments refuses two different terms of one variable that both lack a
// value, as a formula has one argument for each variable. Among the kept
// variables, they would have been an obstruction.
func checkArguments(g *Graph, c Counterfactual, kept set) error {
	first := map[string]Term{}
	for _, t := range slices.Concat(c.Of, c.Given) {
		if t.Value != nil || kept.has(g.index[t.Name]) {
			continue
		}
		if other, ok := first[t.Name]; ok && other.String() != t.String() {
			return fmt.Errorf("%v and %v are both conditions; %w", other, t, errNeedsValue)
		}
		first[t.Name] = t
	}
	return nil
}

// byDistrict groups responses by the districts of their variables.
func (g *Graph) byDistrict(responses []response) [][]response {
	districts := g.districts(g.variablesOf(responses))
	position := make([]int, len(g.nodes))
	for i, district := range districts {
		for _, v := range district {
			position[v] = i
		}
	}
	groups := make([][]response, len(districts))
	for _, r := range responses {
		groups[position[r.v]] = append(groups[position[r.v]], r)
	}
	return groups
}

// obstructionTo returns nil if the probability of some responses is
// identifiable: each district sees one value of each variable, and has no hedge.
func (g *Graph) obstructionTo(responses []response) *Obstruction {
	for _, district := range g.byDistrict(responses) {
		core := g.variablesOf(district)
		if _, o := g.agreedValues(district); o != nil {
			return o
		}
		if hedge := g.hedgeOf(core, g.all()); hedge != nil {
			return g.obstruction(hedge, core, g.parentsOf(core).minus(core))
		}
	}
	return nil
}

// agreedValues returns the value of each member and parent of a district, or the first that has two.
func (g *Graph) agreedValues(district []response) (map[int]source, *Obstruction) {
	values := map[int]source{}
	for _, r := range district {
		own := maps.Clone(r.parents)
		own[r.v] = r.value
		for _, v := range slices.Sorted(maps.Keys(own)) {
			if other, ok := values[v]; ok && other.key() != own[v].key() {
				return nil, &Obstruction{Kind: Conflict, Variables: g.namesOf(g.variablesOf(district).list()), Treatments: g.namesOf([]int{v})}
			}
			values[v] = own[v]
		}
	}
	return values, nil
}

// probability writes the probability of responses that have no obstruction, summed over those that no term names.
func (a *algebra) probability(responses []response) Product {
	g := a.g
	present := g.variablesOf(responses)
	var factors []Product
	for _, district := range g.byDistrict(responses) {
		core := g.variablesOf(district)
		values, _ := g.agreedValues(district)
		q := a.averageOut(a.cFactor(core), core, present.union(g.parentsOf(core)))
		for _, parent := range g.parentsOf(core).list() {
			q = a.fix(q, parent, values[parent].constant)
		}
		factors = append(factors, q)
	}
	p, summed := times(factors...), g.newSet()
	for _, r := range responses {
		p = a.fix(p, r.v, r.value.constant)
		if !r.named {
			summed.add(r.v)
		}
	}
	return a.sum(p, summed.list())
}

// fix gives a variable a value, unless that is nil.
func (a *algebra) fix(p Product, v int, value query.Expr) Product {
	if value == nil {
		return p
	}
	return a.substitute(p, v, a.constant(v, value))
}

// sampleResponses restates the numerator and denominator of a counterfactual in
// the sample's diagram, and reports whether they are identifiable there.
func (s *sampling) sampleResponses(c Counterfactual, above, below []response, kept set) ([]response, []response, bool) {
	if !s.isSelective() {
		return above, below, true
	}
	if kept.meets(s.distorted) {
		var ok bool
		if above, below, ok = s.givenSelection(c); !ok {
			return nil, nil, false
		}
	} else {
		above, below = s.renumber(above), s.renumber(below)
	}
	return above, below, s.sample.obstructionTo(above) == nil && s.sample.obstructionTo(below) == nil
}

// givenSelection writes a counterfactual as one among those selected, if its conditions make that the same.
func (s *sampling) givenSelection(c Counterfactual) (above, below []response, ok bool) {
	h := s.population
	structure, err := h.event(c, false, s.causes.list())
	if err != nil {
		return nil, nil, false
	}
	dependent := h.component(structure)
	c.Given = slices.Clone(c.Given)
	for _, v := range h.selected().list() {
		term := Term{query.Var{Name: h.nodes[v].Name}, levelOne}
		if slices.ContainsFunc(c.Given, func(t Term) bool { return t.String() == term.String() }) {
			continue
		}
		if dependent.has(v) {
			return nil, nil, false
		}
		c.Given = append(c.Given, term)
	}
	q, err := h.quotient(c, s.causes.list())
	if err != nil {
		return nil, nil, false
	}
	for _, e := range []*event{&q.numerator, &q.denominator, &q.structure} {
		if e.impossible || !s.moveToSample(e) {
			return nil, nil, false
		}
	}
	kept := s.sample.component(q.structure)
	return q.numerator.within(kept), q.denominator.within(kept), true
}

// moveToSample gives responses the further parents that they have in the sample,
// at their actual values. It fails if a cause of selection is needed in another world too.
func (s *sampling) moveToSample(e *event) bool {
	seen := s.population.newSet()
	for _, r := range e.responses {
		if s.causes.has(r.v) && seen.has(r.v) {
			return false
		}
		seen.add(r.v)
	}
	e.responses = s.renumber(e.responses)
	e.asked = s.inSample(s.population.newSet(e.asked...)).list()
	actual := map[int]source{}
	for _, r := range e.responses {
		actual[r.v] = r.value
	}
	causes, distorted := s.inSample(s.causes), s.inSample(s.distorted)
	for _, r := range e.responses {
		if !distorted.has(r.v) {
			continue
		}
		for _, parent := range s.sample.parents[r.v] {
			if !causes.has(parent) {
				continue
			}
			if set, ok := r.parents[parent]; ok && set.key() != actual[parent].key() {
				return false
			}
			r.parents[parent] = actual[parent]
		}
	}
	return true
}

// renumber moves responses to the sample's diagram, which has no selected variable.
func (s *sampling) renumber(responses []response) []response {
	index := func(v int) (int, bool) {
		w, ok := s.sample.index[s.population.nodes[v].Name]
		return w, ok
	}
	var moved []response
	for _, r := range responses {
		v, ok := index(r.v)
		if !ok {
			continue
		}
		parents := map[int]source{}
		for parent, value := range r.parents {
			if w, ok := index(parent); ok {
				parents[w] = value
			}
		}
		moved = append(moved, response{v, r.value, parents, r.named})
	}
	return moved
}
