package mcmc

import (
	"math"
	"slices"
)

// A prior that is shared among many strata has parameters far below 1, and puts
// each stratum near a vertex of the populations that give its cells. Slice steps leave
// a vertex at a rate as small as those parameters. A pivot goes to the next in one
// Metropolis–Hastings step.
//
// It takes the greedy basis of the largest classes, and the edge of one of the others
// at random. Its proposal on that edge has the density's own poles at the two ends.
type pivoter struct {
	outside []int // the classes outside the basis
	edge    []edgeTerm
}

// An edgeTerm is a class that changes by slope for each unit along an edge, with its value before the move.
type edgeTerm struct {
	variable      int
	slope, before float64
}

const (
	// maxPivotClasses is the largest block in which pivots are worth their cost.
	maxPivotClasses = 64
	pivotsInSweep   = 5
)

// Pivot proposes a few pivots in each block.
func (c *Chain) Pivot() {
	for _, b := range c.blocks {
		if len(b.classes) > maxPivotClasses {
			continue
		}
		c.greedyBasis(b)
		for k := 0; k < pivotsInSweep && len(c.outside) > 0; k++ {
			c.pivot(b)
		}
	}
}

// pivot needs the greedy basis of the state, and leaves that of the next.
func (c *Chain) pivot(b *equationBlock) {
	entering := c.outside[c.random.IntN(len(c.outside))]
	c.express(entering)
	c.edge = append(c.edge[:0], edgeTerm{entering, 1, c.value[entering]})
	for row, entry := range c.column {
		if entry != 0 {
			c.edge = append(c.edge, edgeTerm{c.basis[row], -entry, c.value[c.basis[row]]})
		}
	}
	accepted := c.proposeOnEdge() > -c.random.ExpFloat64()
	if accepted && c.edgeIsReversible(b) {
		return
	}
	for _, term := range c.edge {
		c.value[term.variable] = term.before
	}
	if accepted {
		c.greedyBasis(b)
	}
}

// greedyBasis makes a basis of a block's classes, largest first, and lists the rest.
func (c *Chain) greedyBasis(b *equationBlock) {
	c.order, c.outside = c.order[:0], c.outside[:0]
	for _, j := range b.classes {
		c.order = append(c.order, scaled{j, c.value[j]})
	}
	c.startBasis(b)
	for _, next := range c.order {
		row := c.express(next.variable)
		if row >= 0 {
			c.enterBasis(row, next.variable)
		} else {
			c.outside = append(c.outside, next.variable)
		}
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
func (c *Chain) edgeIsReversible(b *equationBlock) bool {
	c.greedyBasis(b)
	outside := 0
	for _, term := range c.edge {
		if slices.Contains(c.outside, term.variable) {
			outside++
		}
	}
	return outside == 1
}
