package dag

import "slices"

// A Criterion is a familiar reason for an effect to be identifiable. Equation
// numbers are those of Pearl (2003).
type Criterion string

// The criteria.
const (
	NoEffect               Criterion = "no-effect"               // no directed path leads from a treatment to an outcome
	BackDoor               Criterion = "back-door"               // 3.18
	FrontDoor              Criterion = "front-door"              // 3.19
	TruncatedFactorisation Criterion = "truncated-factorisation" // 3.11: nothing that matters is confounded
	GFormula               Criterion = "g-formula"               // 3.16: the same, for several treatments
	UnconfoundedChildren   Criterion = "unconfounded-children"   // Theorem 3.2
)

// A Case is a criterion that an effect meets.
type Case struct {
	Criterion Criterion `json:"criterion"`
	// Variables are the covariates of BackDoor, or the mediators of FrontDoor.
	Variables []string `json:"variables,omitempty"`
}

// familiar returns the criteria that an identifiable effect meets, and the
// formula of the first if it has one of its own.
func (a *algebra) familiar(r roles) (cases []Case, p Product, found bool) {
	g := a.g
	x, y, given := r.x.list(), r.y.list(), r.given.list()
	relevant := g.ancestors(r.y.union(r.given))
	if !r.x.meets(relevant) {
		if len(x) > 0 {
			cases = []Case{{Criterion: NoEffect}}
		}
		return cases, joint(a.conditional, y, given), true
	}
	if covariates, ok := a.covariates(r); ok {
		cases, found = append(cases, Case{BackDoor, g.namesOf(covariates)}), true
		p = times(joint(a.verbatim, covariates, given), joint(a.conditional, y, slices.Concat(x, given, covariates)))
		for _, s := range slices.Backward(covariates) {
			p = a.enclose(p, s)
		}
	}
	if mediators := g.frontDoor(r); mediators != nil && !found {
		cases, found = append(cases, Case{FrontDoor, g.namesOf(mediators)}), true
		p = a.enclose(times(a.verbatim(x[0], nil), joint(a.verbatim, y, slices.Concat(x, mediators))), x[0])
		p = times(p, joint(a.verbatim, mediators, x))
		for _, s := range slices.Backward(mediators) {
			p = a.enclose(p, s)
		}
	}
	markovian := len(g.districts(relevant)) == relevant.size()
	switch {
	case markovian && len(x) > 1:
		cases = append(cases, Case{Criterion: GFormula})
	case markovian:
		cases = append(cases, Case{Criterion: TruncatedFactorisation})
	case len(x) == 1 && !closure(r.x, relevant, g.spouses).meets(g.newSet(g.children[x[0]]...)):
		cases = append(cases, Case{Criterion: UnconfoundedChildren})
	}
	return cases, p, found
}

// covariates returns a smallest sufficient set, if the treatments affect neither it nor the conditions.
func (a *algebra) covariates(r roles) ([]int, bool) {
	affected := a.g.descendants(r.x)
	if affected.meets(r.given) {
		return nil, false
	}
	return a.g.adjustment(r).cheapest(a.g.all().minus(affected), func(int) float64 { return 1 })
}

// frontDoor returns a minimal set of mediators that meets the front-door criterion, or nil.
func (g *Graph) frontDoor(r roles) []int {
	if r.x.size() != 1 || r.given.size() > 0 {
		return nil
	}
	intercepts := func(m set) bool { return !closure(r.x, g.all().minus(m), g.children).meets(r.y) }
	confounded := func(m set) set { return m.intersect(g.withoutEffectsOf(m).connected(r.y, r.x)) }
	mediators := g.causalPaths(r).minus(r.y).minus(g.withoutEffectsOf(r.x).connected(r.x, g.newSet()))
	for bad := confounded(mediators); bad.size() > 0; bad = confounded(mediators) {
		mediators = mediators.minus(bad)
	}
	if mediators.size() == 0 || !intercepts(mediators) {
		return nil
	}
	for _, v := range slices.Backward(mediators.list()) {
		if fewer := mediators.minus(g.newSet(v)); intercepts(fewer) && confounded(fewer).size() == 0 {
			mediators = fewer
		}
	}
	return mediators.list()
}
