package bounds

import (
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A support is some profiles, with their routes and rounded costs.
type support struct {
	profiles []response.Type
	costs    []float64
	roads    []*roadMap // one for each sample
}

func (s *pooledSearch) newSupport(profiles []response.Type) *support {
	u := &support{profiles, make([]float64, len(profiles)), s.roadMaps(profiles)}
	for j, t := range profiles {
		u.costs[j] = s.roundedCost(t)
	}
	return u
}

// levelWeights returns, for each slot of a profile, how common each level is in
// an estimate, with something for the levels that it lacks.
func (s *pooledSearch) levelWeights(e lp.Estimate) [][]float64 {
	weights := make([][]float64, s.slots())
	for _, slot := range s.separation.Slots {
		levels := s.shape.Outcomes
		weights[slot] = slices.Repeat([]float64{0.3 / float64(levels)}, levels)
		for i, key := range e.Basis {
			if key != nil {
				weights[slot][key[slot]] += max(0, e.Values[i])
			}
		}
	}
	return weights
}

// A tally counts profiles in the order in which they are first added.
type tally struct {
	slots    []int32
	profiles []response.Type
	counts   []float64
	known    map[string]int
	key      []byte
}

// add counts a type's profile, and reports whether it is new.
func (c *tally) add(t response.Type) bool {
	c.key = c.key[:0]
	for _, slot := range c.slots {
		c.key = append(c.key, byte(t[slot]), byte(t[slot]>>8), byte(t[slot]>>16))
	}
	if j, ok := c.known[string(c.key)]; ok {
		c.counts[j]++
		return false
	}
	c.known[string(c.key)] = len(c.profiles)
	c.profiles, c.counts = append(c.profiles, profileOf(t, c.slots)), append(c.counts, 1)
	return true
}

func profileOf(t response.Type, slots []int32) response.Type {
	profile := slices.Repeat(response.Type{response.Free}, len(t))
	for _, slot := range slots {
		profile[slot] = t[slot]
	}
	return profile
}

// drawn returns a fit whose profiles are those of an estimate, and about as many
// as asked for from among the cheapest at some prices.
func (s *pooledSearch) drawn(e lp.Estimate, n int, prices []float64) *fit {
	c := tally{slots: s.separation.Slots, known: make(map[string]int, n)}
	for _, key := range e.Basis {
		if key != nil {
			c.add(response.Type(key[:s.slots()]))
		}
	}
	weights := s.levelWeights(e)
	draws, repeats, end := 0, 0, len(c.profiles)+n
	for t := range s.pricer.Draw(prices, weights, s.random) {
		draws, repeats = draws+1, repeats+1
		if c.add(t) {
			repeats = 0
		}
		if len(c.profiles) >= end || draws > 3*n || repeats > 30+3*len(c.profiles) {
			break
		}
	}
	return s.newFit(s.newSupport(c.profiles), c.counts)
}

// listed returns a fit over some profiles, whose levels are independent and as common as in an estimate.
func (s *pooledSearch) listed(e lp.Estimate, profiles []response.Type) *fit {
	weights, shares := s.levelWeights(e), make([]float64, len(profiles))
	for j, t := range profiles {
		shares[j] = 1
		for _, slot := range s.separation.Slots {
			shares[j] *= weights[slot][t[slot]]
		}
	}
	return s.newFit(s.newSupport(profiles), shares)
}
