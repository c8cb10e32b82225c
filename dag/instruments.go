package dag

// MaxSearchNodes is the most variables in a search for instruments, and the
// most that the outcomes of an effect to identify may descend from.
const MaxSearchNodes = 2000

// An Instrument is associated with the treatment, and independent of the
// outcome's potential values, within each stratum of Given.
type Instrument struct {
	Name  string   `json:"name"`
	Given []string `json:"given"`
}

// Instruments lists the measured instruments for the effect of treatment on
// outcome, the unconditional ones first. Neither an instrument nor what it is
// conditioned on may descend from the treatment or the outcome.
//
// Conditioning is on ancestors of the instrument or the outcome, which finds an
// instrument whenever the diagram has one (van der Zander, Textor and Liśkiewicz).
func (g *Graph) Instruments(treatment, outcome string) ([]Instrument, error) {
	r, err := g.roles(Effect{Treatments: []string{treatment}, Outcomes: []string{outcome}})
	if err != nil {
		return nil, err
	}
	if err := needSize("the search for instruments", len(g.nodes), MaxSearchNodes); err != nil {
		return nil, err
	}
	allowed := g.observed().minus(g.descendants(r.x.union(r.y)))
	cut, nothing := g.withoutEffectsOf(r.x), g.newSet()
	plain, conditional := []Instrument{}, []Instrument{}
	for _, v := range allowed.list() {
		z := g.newSet(v)
		// The separator nearest to the outcome blocks the least between z and the treatment.
		given, ok := cut.moralise(r.y, z, nothing, allowed).nearest()
		switch {
		case !ok || cut.separated(z, r.x, g.newSet(given...)):
		case len(given) == 0:
			plain = append(plain, Instrument{g.nodes[v].Name, []string{}})
		default:
			conditional = append(conditional, Instrument{g.nodes[v].Name, g.namesOf(given)})
		}
	}
	return append(plain, conditional...), nil
}
