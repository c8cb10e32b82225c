package dag

import "slices"

// maxRemedyCauses is the most latent variables and bidirected edges that are tried as remedies.
const maxRemedyCauses = 1000

// Remedies are the ways to make an effect identifiable. Each entry is enough by
// itself, and has no spare member. Every entry of one member is listed; if there
// is none, one longer entry is.
type Remedies struct {
	// Measure names latent variables. "A <-> B" is the hidden cause of that edge.
	// It is empty past maxRemedyCauses.
	Measure [][]string `json:"measure"`
	// Randomise names the variables to assign in an experiment that measures the
	// rest, to be analysed with the observational data (Lee, Correa and Bareinboim).
	Randomise [][]string `json:"randomise"`
	// Stratify, under selection, names covariates within whose strata the effect
	// is identifiable. The other lists are then empty.
	Stratify []string `json:"stratify,omitempty"`
}

// Remedies says what to measure, or which experiment to run, for an effect
// that is not identifiable. Both lists are empty for one that is.
func (g *Graph) Remedies(e Effect) (Remedies, error) {
	remedies := Remedies{Measure: [][]string{}, Randomise: [][]string{}}
	e = g.withAdjusted(e)
	s, r, err := g.prepare(e)
	if err != nil {
		return remedies, err
	}
	if s.isSelective() {
		remedies.Stratify = s.strata(r)
		return remedies, nil
	}
	h := s.population
	plain := h.unconditional(r)
	var blocked []set
	for _, district := range h.districts(h.outcomeAncestors(plain)) {
		if core := h.newSet(district...); h.hedgeOf(core, h.all()) != nil {
			blocked = append(blocked, core)
		}
	}
	if blocked == nil {
		return remedies, nil
	}
	experiments := leastEnough(h.all().list(), plain.x.list(), func(assigned []int) bool {
		fixed := h.newSet(assigned...)
		return !slices.ContainsFunc(blocked, func(core set) bool { return core.meets(fixed) || h.hedgeOf(core, h.all().minus(fixed)) != nil })
	})
	for _, assigned := range experiments {
		remedies.Randomise = append(remedies.Randomise, h.namesOf(assigned))
	}
	r, _ = g.roles(e)
	remedies.Measure = g.measurements(r)
	return remedies, nil
}

// strata returns covariates that make selection irrelevant to an effect and
// leave it identifiable, or nil if the nearest to the outcome and to selection both fail.
func (s *sampling) strata(r roles) []string {
	h := s.population
	cut, selected := h.withoutEffectsOf(r.x), h.selected().minus(r.given)
	covariates := h.observed().minus(h.descendants(r.x.union(r.y)))
	ends := selected.union(r.x.intersect(s.causes))
	for _, sides := range [][2]set{{ends, r.y}, {r.y, ends}} {
		separator, ok := cut.moralise(sides[0], sides[1], r.given, covariates).nearest()
		if !ok || len(separator) == 0 {
			continue
		}
		found, _ := s.effect(roles{r.x, r.y, r.given.union(h.newSet(separator...))})
		if found.Formula != nil {
			return h.namesOf(separator)
		}
	}
	return nil
}

// A cause is the latent variable a if b is the same, and otherwise the bidirected edge between them.
type cause struct{ a, b int }

func (g *Graph) measurements(r roles) [][]string {
	relevant := g.ancestors(r.y.union(r.given))
	var causes []cause
	for _, v := range relevant.list() {
		if g.nodes[v].Latent {
			causes = append(causes, cause{v, v})
		}
		for _, spouse := range g.spouses[v] {
			if v < spouse && relevant.has(spouse) {
				causes = append(causes, cause{v, spouse})
			}
		}
	}
	measurements := [][]string{}
	if len(causes) > maxRemedyCauses {
		return measurements
	}
	observed := relevant.intersect(g.observed()).union(r.x)
	for _, measured := range leastEnough(causes, causes, func(measured []cause) bool { return g.identifiableWith(r, observed, measured) }) {
		names := make([]string, len(measured))
		for i, c := range measured {
			names[i] = g.nodes[c.a].Name
			if c.a != c.b {
				names[i] = Edge{names[i], g.nodes[c.b].Name, true}.String()
			}
		}
		measurements = append(measurements, names)
	}
	return measurements
}

// identifiableWith reports whether measuring some causes would identify an
// effect. A measured cause of two variables is as good as no edge between them.
func (g *Graph) identifiableWith(r roles, observed set, measured []cause) bool {
	changed, keep := *g, slices.Clone(observed)
	changed.spouses = slices.Clone(g.spouses)
	for _, c := range measured {
		if c.a == c.b {
			keep.add(c.a)
		} else {
			changed.spouses[c.a], changed.spouses[c.b] = without(changed.spouses[c.a], c.b), without(changed.spouses[c.b], c.a)
		}
	}
	h := &changed
	if g.ancestors(keep).minus(keep).size() > 0 {
		h = changed.project(keep)
		r, _ = h.roles(Effect{g.namesOf(r.x.list()), g.namesOf(r.y.list()), g.namesOf(r.given.list())})
	}
	hedge, _ := h.hedge(h.unconditional(r), h.all())
	return hedge == nil
}

// leastEnough returns each candidate that is enough alone. If none is, it
// returns a minimal part of ample, which must be enough.
func leastEnough[T any](candidates, ample []T, enough func([]T) bool) [][]T {
	var found [][]T
	for _, candidate := range candidates {
		if one := []T{candidate}; enough(one) {
			found = append(found, one)
		}
	}
	if found != nil {
		return found
	}
	for i := len(ample) - 1; i >= 0; i-- {
		if fewer := slices.Concat(ample[:i], ample[i+1:]); enough(fewer) {
			ample = fewer
		}
	}
	return [][]T{ample}
}
