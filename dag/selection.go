package dag

import "slices"

// maxSelectionCauses is the most measured ancestors of the selected variables in an identification.
const maxSelectionCauses = 300

// A sampling holds a latent projection that keeps the selected variables, and
// the diagram that the data follow.
type sampling struct {
	population *Graph
	// sample is the diagram among those selected. It has no selected variable,
	// and is the population's if there is none.
	sample *Graph
	// causes are the selected variables and their ancestors. distorted adds
	// their spouses: all whose noise has another distribution in the sample.
	causes, distorted set
}

// sampling projects the diagram on what matters to the given variables, and on the treatments.
func (g *Graph) sampling(asked, treatments set) (*sampling, error) {
	selected := g.selected()
	keep := g.ancestors(asked.union(selected)).intersect(g.observed()).union(treatments).union(selected)
	if err := needSize("identification", keep.size(), maxSearchNodes); err != nil {
		return nil, err
	}
	h := g.project(keep)
	s := &sampling{population: h, sample: h, causes: h.ancestors(h.selected())}
	s.distorted = s.causes.union(h.neighbours(s.causes, h.spouses))
	if selected.size() == 0 {
		return s, nil
	}
	if err := needSize("identification with this many causes of selection", s.causes.size(), maxSelectionCauses); err != nil {
		return nil, err
	}
	s.sample = s.sampleDiagram()
	return s, nil
}

// sampleDiagram treats the causes of selection as covariates with any joint
// distribution. The other variables keep their mechanisms. But the hidden
// causes that they share with a district of those covariates now depend on each
// other, and on that district and its parents. These are the s-components of
// Abouei, Mokhtarian, Kiyavash and Grossglauser.
func (s *sampling) sampleDiagram() *Graph {
	h := s.population
	covariates := s.causes.minus(h.selected()).list()
	others := h.all().minus(s.causes)
	sample := &Graph{index: map[string]int{}}
	for _, v := range slices.Concat(covariates, others.list()) {
		sample.declare(h.nodes[v].Name)
	}
	sample.allocate()
	for i := range covariates {
		for j := range i {
			sample.addArrow(j, i)
		}
	}
	join := func(from set, to int, add func(from, to int)) {
		for _, v := range from.minus(h.selected()).list() {
			if v != to {
				add(sample.index[h.nodes[v].Name], sample.index[h.nodes[to].Name])
			}
		}
	}
	for _, v := range others.list() {
		join(h.newSet(h.parents[v]...), v, sample.addArrow)
		join(h.newSet(h.spouses[v]...).intersect(others), v, sample.addArc)
	}
	for _, members := range h.districts(s.causes) {
		district := h.newSet(members...)
		spouses := h.neighbours(district, h.spouses).intersect(others)
		for _, v := range spouses.list() {
			join(district.union(h.parentsOf(district)), v, sample.addArrow)
			join(spouses, v, sample.addArc)
		}
	}
	sample.finishInOrder()
	return sample
}

// inSample returns the sample's nodes for the population's, less the selected ones.
func (s *sampling) inSample(nodes set) set {
	mapped := s.sample.newSet()
	for _, v := range nodes.list() {
		if w, ok := s.sample.index[s.population.nodes[v].Name]; ok {
			mapped.add(w)
		}
	}
	return mapped
}

func (s *sampling) isSelective() bool { return s.sample != s.population }

// sampleEffect returns an effect in the sample that equals one in the
// population. plain is the latter without conditions.
//
// For an effect that has no conditions this is the complete criterion of
// Bareinboim and Tian: no mechanism that it needs may be distorted. Otherwise
// the conditions may make selection irrelevant, and the treatments that cause
// selection then become conditions by rule 2 of the do-calculus.
func (s *sampling) sampleEffect(r, plain roles) (roles, bool) {
	h := s.population
	if h.outcomeAncestors(plain).meets(s.distorted) {
		cut, causes := h.withoutEffectsOf(r.x), r.x.intersect(s.causes)
		if !cut.separated(r.y, h.selected().union(causes).minus(r.given), r.given) {
			return roles{}, false
		}
		r = roles{x: r.x.minus(causes), y: r.y, given: r.given.union(causes)}
	}
	return roles{s.inSample(r.x), s.inSample(r.y), s.inSample(r.given)}, true
}

// selectionObstruction reports that selection hides an effect, with an open path from an outcome if there is one.
func (s *sampling) selectionObstruction(r roles) *Obstruction {
	h := s.population
	return &Obstruction{
		Kind:      Selection,
		Variables: h.Selected(),
		Path:      h.withoutEffectsOf(r.x).openPath(r.y, h.selected().minus(r.given), r.given),
	}
}

// withAdjusted adds to an effect's conditions the adjusted variables that have no role in it.
func (g *Graph) withAdjusted(e Effect) Effect {
	e.Given = slices.Concat(e.Given, unnamed(g.Adjusted(), e.Treatments, e.Outcomes, e.Given))
	return e
}

// unnamed returns the candidates that are in none of the lists.
func unnamed(candidates []string, lists ...[]string) []string {
	named := map[string]bool{}
	for _, name := range slices.Concat(lists...) {
		named[name] = true
	}
	return slices.DeleteFunc(candidates, func(name string) bool { return named[name] })
}

// conditioned returns the variables that the diagram itself conditions on.
func (g *Graph) conditioned() []string {
	return g.namesWhere(func(n Node) bool { return n.Adjusted || n.Selected })
}
