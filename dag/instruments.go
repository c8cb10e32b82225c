package dag

import (
	"errors"
	"iter"
	"slices"
)

// maxSearchNodes is the most variables in a search for instruments, and the
// most that the outcomes of an effect to identify may descend from.
const maxSearchNodes = 2000

// An Instrument is associated with the treatment, and independent of the
// outcome's potential values, within each stratum of Given.
type Instrument struct {
	Name  string   `json:"name"`
	Given []string `json:"given"`
}

// Instruments lists the measured instruments for the effect of treatment on
// outcome, the unconditional ones first, each with one conditioning set. They
// are those of the whole population, whatever is selected or adjusted for.
func (g *Graph) Instruments(treatment, outcome string) ([]Instrument, error) {
	r, err := g.roles(Effect{Treatments: []string{treatment}, Outcomes: []string{outcome}})
	if err != nil {
		return nil, err
	}
	found, err := g.instruments(r, 0)
	return found.List, err
}

// InstrumentSets are the instruments that the data offer.
type InstrumentSets struct {
	// List has an entry for each instrument and minimal conditioning set. Each set includes
	// the effect's conditions and the adjusted variables.
	List []Instrument `json:"instruments"`
	// Complete is false if the list was cut short. Every instrument is in it even so.
	Complete bool `json:"complete"`
	// Affected lists the variables that are selected or conditioned on, and
	// descend from the treatment or the outcome. Any rules out every instrument.
	Affected []string `json:"affected,omitempty"`
}

// InstrumentSets lists the measured instruments for the effect of one
// treatment on one outcome among those selected, with their minimal
// conditioning sets. Past limit entries, it gives one set for each.
//
// Neither an instrument nor what it is conditioned on may descend from the
// treatment or the outcome. Conditioning is on ancestors of the instrument, the
// outcome or the conditions, which finds an instrument whenever the diagram has
// one (van der Zander, Textor and Liśkiewicz).
func (g *Graph) InstrumentSets(e Effect, limit int) (InstrumentSets, error) {
	e = g.withAdjusted(e)
	r, err := g.roles(e)
	if err != nil {
		return InstrumentSets{}, err
	}
	if r.x.size() != 1 || r.y.size() != 1 {
		return InstrumentSets{}, errors.New("an instrument is for one treatment and one outcome")
	}
	r.given = r.given.union(g.selected())
	return g.instruments(r, limit)
}

func (g *Graph) instruments(r roles, limit int) (InstrumentSets, error) {
	found := InstrumentSets{List: []Instrument{}, Complete: true}
	if err := needSize("the search for instruments", len(g.nodes), maxSearchNodes); err != nil {
		return found, err
	}
	affected := g.descendants(r.x.union(r.y))
	if affected.meets(r.given) {
		found.Affected = g.namesOf(affected.intersect(r.given).list())
		return found, nil
	}
	allowed := g.observed().minus(affected).minus(r.given)
	cut, always := g.withoutEffectsOf(r.x), r.given.minus(g.selected())
	var plain, conditional []Instrument
	for _, v := range allowed.list() {
		var sets [][]string
		isPlain := false
		for given := range cut.conditioningSets(v, r, allowed) {
			if len(sets) > 0 && len(plain)+len(conditional)+len(sets) >= limit {
				found.Complete = false
				break
			}
			isPlain = len(given) == 0
			sets = append(sets, g.namesOf(g.newSet(given...).union(always).list()))
			if !found.Complete {
				break
			}
		}
		slices.SortFunc(sets, bySize)
		for _, given := range sets {
			if isPlain {
				plain = append(plain, Instrument{g.nodes[v].Name, given})
			} else {
				conditional = append(conditional, Instrument{g.nodes[v].Name, given})
			}
		}
	}
	found.List = append(append(found.List, plain...), conditional...)
	return found, nil
}

// conditioningSets lists the minimal sets that separate a candidate from the
// outcome and leave it connected to the treatment, whose effects g must lack.
// The search moves away from the outcome, and a set nearer to the candidate
// blocks more, so it need not look past one that cuts off the treatment.
func (g *Graph) conditioningSets(candidate int, r roles, allowed set) iter.Seq[[]int] {
	z := g.newSet(candidate)
	return g.moralise(r.y, z, r.given, allowed).separatorsWhile(func(given []int) bool {
		return !g.separated(z, r.x, g.newSet(given...).union(r.given))
	})
}
