package polynomial

import (
	"errors"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A witness is a population that fits the data and the assumptions.
type witness struct {
	// Dropped are the latent causes that it does without, by their positions.
	Dropped []int `json:"dropped,omitempty"`
	// Laws has one for each clique.
	Laws []law `json:"laws"`
	// Auxiliary has the other unknowns, such as the chance of selection.
	Auxiliary []exact.Q `json:"auxiliary,omitempty"`

	// Checking sets its system, and the value of the question.
	system *system
	value  exact.Q
}

// A law gives the share of each combination of some responses' levels, the last running fastest.
type law struct {
	Responses []string        `json:"responses"`
	Shares    map[int]exact.Q `json:"shares"`
}

func (s *system) namesOf(responses []int) []string {
	names := make([]string, len(responses))
	for i, r := range responses {
		names[i] = s.name(r)
	}
	return names
}

// witness reads a population of the original system from a point of the program.
// It is nil if the point is none.
func (l *lifting) witness(s *system, point []exact.Q) *witness {
	w := &witness{}
	for _, c := range s.cliques {
		shares := map[int]exact.Q{}
		for k := range c.shares() {
			if j := l.shares[c.first+k]; j != none && !point[j].IsZero() {
				shares[k] = point[j]
			}
		}
		w.Laws = append(w.Laws, law{s.namesOf(c.responses), shares})
	}
	for id, u := range s.unknowns {
		if u.event == nil {
			w.Auxiliary = append(w.Auxiliary, point[l.columns[id]])
		}
	}
	if s.check(w) != nil {
		return nil
	}
	return w
}

// valuesOf returns every unknown's value, if a witness has a law for the system.
func (s *system) valuesOf(w *witness) ([]exact.Q, error) {
	errShape := errors.New("the witness does not have this diagram's responses")
	if len(w.Laws) != len(s.cliques) {
		return nil, errShape
	}
	shares := make([]exact.Q, s.numShares())
	for i, c := range s.cliques {
		if !slices.Equal(w.Laws[i].Responses, s.namesOf(c.responses)) {
			return nil, errShape
		}
		for k, share := range w.Laws[i].Shares {
			if k < 0 || k >= c.shares() || share.Sign() < 0 {
				return nil, errors.New("the witness has a share that is negative, or of no response type")
			}
			shares[c.first+k] = share
		}
	}
	total := func(of []int) (sum exact.Q) {
		for _, share := range of {
			sum = sum.Add(shares[share])
		}
		return sum
	}
	for _, b := range s.balances() {
		if total(b.left).Cmp(total(b.right).Add(indicator(b.right == nil))) != 0 {
			return nil, errors.New("the shares of the witness do not add up")
		}
	}
	values, auxiliary := make([]exact.Q, len(s.unknowns)), w.Auxiliary
	for id, u := range s.unknowns {
		switch {
		case u.event != nil:
			values[id] = total(s.sharesOf(id))
		case len(auxiliary) == 0:
			return nil, errShape
		default:
			values[id], auxiliary = auxiliary[0], auxiliary[1:]
		}
		if !u.Holds(values[id]) || u.floor > 0 && values[id].IsZero() {
			return nil, errors.New("the witness has an auxiliary value out of its range")
		}
	}
	if len(auxiliary) > 0 {
		return nil, errShape
	}
	return values, nil
}

// check confirms a witness in the polynomials as they were before any reduction, and sets its value.
func (s *system) check(w *witness) error {
	values, err := s.valuesOf(w)
	if err != nil {
		return err
	}
	for _, f := range s.facts {
		if !f.constraint().Value(values).IsZero() {
			return errors.New("the witness does not reproduce the data")
		}
	}
	for _, c := range s.constraints {
		sign := c.Value(values).Sign()
		if sign < 0 || c.equal && sign > 0 {
			return errors.New("the witness breaks an assumption, or an independence of the diagram")
		}
	}
	den := s.question.den.Value(values)
	if den.IsZero() {
		return errors.New("the query is undefined in the witness")
	}
	w.system, w.value = s, s.question.num.Value(values).Quo(den)
	return nil
}
