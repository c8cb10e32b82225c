package dag

// maxListedNodes is the most variables in a diagram whose independencies or
// restrictions are listed. Both lists grow with the square of the number.
const maxListedNodes = 500

// An Independence states that A and B are independent within each stratum of Given.
type Independence struct {
	A     string   `json:"a"`
	B     string   `json:"b"`
	Given []string `json:"given"`
}

// String writes the statement as in Z ⊥ Y | X.
func (i Independence) String() string {
	s := quote(i.A) + " ⊥ " + quote(i.B)
	if len(i.Given) > 0 {
		s += " | " + joinMapped(i.Given, ", ", quote)
	}
	return s
}

// Implications returns the testable independencies: for each pair of measured
// variables, every minimal measured set that separates them among those
// selected. Adjustment does not change what the data imply. It stops at
// limit, and reports whether the list is complete.
func (g *Graph) Implications(limit int) (list []Independence, complete bool, err error) {
	if err := needSize("listing independencies", len(g.nodes), maxListedNodes); err != nil {
		return nil, false, err
	}
	list = []Independence{}
	observed, selected := g.observed(), g.selected()
	order := g.sorted(observed)
	for i, b := range order {
		adjacent := g.newSet(g.parents[b]...).union(g.newSet(g.spouses[b]...))
		for _, a := range order[:i] {
			if adjacent.has(a) {
				continue
			}
			for given := range g.moralise(g.newSet(b), g.newSet(a), selected, observed).separators() {
				if len(list) >= limit {
					return list, false, nil
				}
				list = append(list, Independence{g.nodes[a].Name, g.nodes[b].Name, g.namesOf(given)})
			}
		}
	}
	return list, true, nil
}
