package mcmc

import (
	"math"
	"math/bits"
	"slices"
)

// A prior that is shared among many strata has parameters far below 1, and puts
// each stratum near a vertex of the populations that give its cells. Slice steps leave
// a vertex at a rate as small as those parameters. A pivot goes to the next in one
// Metropolis–Hastings step.
//
// It takes the greedy basis of the largest classes, and the edge of one of the others
// at random. Its proposal on that edge has the density's own poles at the two ends.
type pivoter struct{ edge []edgeTerm }

// An edgeTerm is a class that changes by slope for each unit along an edge, with its value before the move.
type edgeTerm struct {
	variable      int
	slope, before float64
}

const pivotsInSweep = 5

// Pivot proposes a few pivots in each small block.
func (c *Chain) Pivot() {
	for _, b := range c.small {
		t := b.pivots
		if t == nil {
			continue
		}
		t.makeGreedy(c.value)
		for k := 0; k < pivotsInSweep && len(t.outside) > 0; k++ {
			c.pivot(t)
		}
	}
}

// pivot needs the greedy basis of the state, and leaves that of the next.
func (c *Chain) pivot(t *tableau) {
	k := c.random.IntN(len(t.outside))
	c.edge = append(c.edge[:0], edgeTerm{t.outside[k], 1, c.value[t.outside[k]]})
	for rows := t.supports[k]; rows != 0; rows &= rows - 1 {
		row := bits.TrailingZeros64(rows)
		c.edge = append(c.edge, edgeTerm{t.inside[row], -t.column(k)[row], c.value[t.inside[row]]})
	}
	accepted := c.proposeOnEdge() > -c.random.ExpFloat64()
	if accepted && c.edgeIsReversible(t) {
		return
	}
	for _, term := range c.edge {
		c.value[term.variable] = term.before
	}
	if accepted {
		t.makeGreedy(c.value)
	}
}

// proposeOnEdge moves the state to a point of the edge, and returns the log of the acceptance ratio.
func (c *Chain) proposeOnEdge() float64 {
	// Each end is where some class reaches zero. Measuring from both keeps the digits of tiny shares.
	side := func(term edgeTerm) int {
		if term.slope > 0 {
			return 0
		}
		return 1
	}
	var ends [2]int
	distances := [2]float64{math.Inf(1), math.Inf(1)}
	for _, term := range c.edge {
		distance := term.before / math.Abs(term.slope)
		if distance < distances[side(term)] {
			ends[side(term)], distances[side(term)] = term.variable, distance
		}
	}
	var proposed [2]float64
	for i, j := range ends {
		proposed[i] = max(c.gamma(c.factors[j].prior), tiniestShare)
	}
	scale := (distances[0] + distances[1]) / (proposed[0] + proposed[1])
	logRatio := 0.0
	for _, term := range c.edge {
		j, slope := term.variable, math.Abs(term.slope)
		c.value[j] = slope * scale * proposed[side(term)]
		if j != ends[side(term)] {
			c.value[j] += max(0, term.before-slope*distances[side(term)])
			logRatio += (c.factors[j].prior - 1) * math.Log(c.value[j]/term.before)
		}
		if c.value[j] <= tiniestShare*tiniestShare {
			return math.Inf(-1)
		}
	}
	return logRatio
}

// edgeIsReversible reports whether the new state's basis has the same edge. It then
// picks it with the same chance, since every basis leaves out as many classes.
func (c *Chain) edgeIsReversible(t *tableau) bool {
	t.makeGreedy(c.value)
	outside := 0
	for _, term := range c.edge {
		if slices.Contains(t.outside, term.variable) {
			outside++
		}
	}
	return outside == 1
}
