package dag

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// An Adjustment answers which covariates S make
//
//	P(y | do(x)) = Σ_s P(y | x, s) P(s),
//
// equation 3.18 of Pearl (2003). It uses the complete criterion of Shpitser,
// VanderWeele and Robins, which covers several treatments. For one treatment,
// its minimal sets are the minimal back-door sets.
//
// Under selection, both probabilities on the right are the sample's, and the
// effect is the whole population's (Correa, Tian and Bareinboim).
type Adjustment struct {
	g *Graph
	// The roles' conditions include the adjusted and selected variables.
	roles
	// listed are the conditions that every set lists: the adjusted ones.
	listed set
	// backDoor lacks the first arrow of each causal path from a treatment to an outcome.
	backDoor *Graph
	// forbidden holds the variables on those paths, and their descendants.
	forbidden set
}

// Adjustment prepares the questions of adjustment for an effect. The effect's
// Given variables are adjusted for in any case, so sets do not list them.
// The adjusted variables are too, and every set lists them, as in dagitty.
func (g *Graph) Adjustment(e Effect) (*Adjustment, error) {
	r, err := g.roles(g.withAdjusted(e))
	if err != nil {
		return nil, err
	}
	if len(e.Treatments) == 0 {
		return nil, errors.New("the effect needs a treatment")
	}
	r.given = r.given.union(g.selected())
	a := g.adjustment(r)
	a.listed = r.given.intersect(g.setWhere(func(n Node) bool { return n.Adjusted && !n.Selected }))
	return a, nil
}

func (g *Graph) adjustment(r roles) *Adjustment {
	causal, untreated := g.causalPaths(r), g.all().minus(r.x)
	return &Adjustment{
		g: g, roles: r, listed: g.newSet(),
		backDoor:  g.withoutArrows(func(from, to int) bool { return r.x.has(from) && causal.has(to) }),
		forbidden: closure(causal, untreated, g.children),
	}
}

// causalPaths returns the variables, other than treatments, on a directed path from one to an outcome.
func (g *Graph) causalPaths(r roles) set {
	return g.descendants(r.x).intersect(closure(r.y, g.all().minus(r.x), g.parents))
}

// search returns the graph in which valid sets of allowed variables are separators, or nil if the conditions rule them out.
func (a *Adjustment) search(allowed set) *moralGraph {
	if a.given.meets(a.forbidden) || a.SelectionPath() != nil {
		return nil
	}
	return a.backDoor.moralise(a.x, a.y, a.given, allowed.minus(a.forbidden))
}

// SelectionPath returns an open path, not through the effect itself, from an
// outcome to a selected variable. If there is one, no set is sufficient.
func (a *Adjustment) SelectionPath() *Path {
	selected := a.g.selected()
	if selected.size() == 0 {
		return nil
	}
	return a.backDoor.openPath(a.y, selected, a.g.newSet())
}

// Forbidden returns the variables that are conditioned on in any case, and lie
// on a causal path or descend from one. If there is one, no set is sufficient.
func (a *Adjustment) Forbidden() []string {
	return a.g.namesOf(a.given.intersect(a.forbidden).list())
}

// names lists a separator with the adjusted variables.
func (a *Adjustment) names(separator []int) []string {
	return a.g.namesOf(merge(separator, a.listed.list()))
}

// Sets lists every minimal sufficient set of measured variables, with
// polynomial delay. There may be exponentially many, so stop when you have
// enough. One empty set means that no adjustment is needed.
func (a *Adjustment) Sets() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		m := a.search(a.g.observed())
		if m == nil {
			return
		}
		for separator := range m.separators() {
			if !yield(a.names(separator)) {
				return
			}
		}
	}
}

// List returns the first limit of [Adjustment.Sets], smallest first, and
// reports whether they are all that there are.
func (a *Adjustment) List(limit int) (sets [][]string, complete bool) {
	sets, complete = [][]string{}, true
	for names := range a.Sets() {
		if len(sets) >= limit {
			complete = false
			break
		}
		sets = append(sets, names)
	}
	slices.SortFunc(sets, bySize)
	return sets, complete
}

func bySize(s, t []string) int {
	if len(s) != len(t) {
		return len(s) - len(t)
	}
	return slices.Compare(s, t)
}

// Unblockable returns a non-causal path that stays open when every measured
// variable that could help is adjusted for. It is nil if some set suffices,
// and may be if the fault lies with the conditions or with selection.
func (a *Adjustment) Unblockable() *Path {
	helpful := a.backDoor.ancestors(a.x.union(a.y).union(a.given)).intersect(a.g.observed())
	return a.backDoor.openPath(a.x, a.y, helpful.minus(a.forbidden).minus(a.x).minus(a.y).union(a.given))
}

// A Verdict judges a proposed set of covariates.
type Verdict struct {
	Set        []string `json:"set"`
	Sufficient bool     `json:"sufficient"`
	// Minimal is set if no member can be spared.
	Minimal bool `json:"minimal"`
	// Forbidden lists the members that lie on a causal path or descend from one.
	Forbidden []string `json:"forbidden,omitempty"`
	// Descendants lists the other members that a treatment affects. The
	// back-door criterion excludes them, though a sufficient set may hold them.
	Descendants []string `json:"descendants,omitempty"`
	// Latent lists the members that would have to be measured first.
	Latent []string `json:"latent,omitempty"`
	// Path is a non-causal path that the set leaves open.
	Path *Path `json:"path,omitempty"`
}

// Check judges a proposed set, which may hold latent variables.
func (a *Adjustment) Check(covariates []string) (Verdict, error) {
	g := a.g
	sets, err := g.findAll(g.namesOf(a.x.union(a.y).list()), covariates)
	if err != nil {
		return Verdict{}, err
	}
	proposed := sets[1].minus(a.given)
	adjusted := proposed.union(a.given)
	v := Verdict{
		Set:         a.names(sets[1].list()),
		Forbidden:   g.namesOf(adjusted.intersect(a.forbidden).list()),
		Descendants: g.namesOf(adjusted.intersect(g.descendants(a.x)).minus(a.forbidden).minus(g.selected()).list()),
		Latent:      g.namesOf(adjusted.minus(g.observed()).minus(g.selected()).list()),
		Path:        a.backDoor.openPath(a.x, a.y, adjusted),
	}
	v.Sufficient = len(v.Forbidden) == 0 && v.Path == nil && a.SelectionPath() == nil
	if v.Sufficient {
		needed, _ := a.search(proposed).nearest()
		v.Minimal = len(needed) == proposed.size()
	}
	return v, nil
}

// A PricedSet is a sufficient set with the cost of measuring it.
type PricedSet struct {
	Set  []string `json:"set"`
	Cost float64  `json:"cost"`
}

// maxCost is the most that measuring one variable may cost.
const maxCost = 1e15

// Cheapest returns a minimal sufficient set of least total cost, or nil if
// there is none. A measured variable that costs leaves out costs 1. A latent
// variable is a candidate only if costs gives it a price.
func (a *Adjustment) Cheapest(costs map[string]float64) (*PricedSet, error) {
	allowed := a.g.observed()
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		v, err := a.g.find(name)
		if err != nil {
			return nil, err
		}
		if cost := costs[name]; !(cost >= 0 && cost <= maxCost) {
			return nil, fmt.Errorf("the cost of %s must be from 0 to %g, not %g", quote(name), maxCost, cost)
		}
		allowed.add(v)
	}
	cost := func(v int) float64 {
		if cost, ok := costs[a.g.nodes[v].Name]; ok {
			return cost
		}
		return 1
	}
	members, ok := a.cheapest(allowed, cost)
	if !ok {
		return nil, nil
	}
	best := &PricedSet{Set: a.names(members)}
	for _, v := range merge(members, a.listed.list()) {
		best.Cost += cost(v)
	}
	return best, nil
}

func (a *Adjustment) cheapest(allowed set, cost func(int) float64) ([]int, bool) {
	m := a.search(allowed)
	if m == nil {
		return nil, false
	}
	return m.cheapest(cost)
}
