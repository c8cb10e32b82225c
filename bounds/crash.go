package bounds

import (
	"context"
	"math"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A crash builds a starting basis greedily: it picks a type, gives it as many
// people as its emptiest cell has left, and repeats. Left to itself the simplex
// uses the small cells up on one another, and spends most of its pivots undoing that.
type crash struct {
	pricer *response.Pricer
	rows   [][]int   // of each cell
	left   []float64 // the share still unplaced in each row
	mass   float64   // and in all
	prices []float64
	// occupancy is nil unless the crash looks ahead.
	occupancy []float64
}

const (
	lookAheadArms = 16    // with more, the look-ahead's products underflow
	crashMinRows  = 16    // smaller programs gain nothing
	exhausted     = 1e-12 // a row with less than this left is used up
)

// crash returns a basis that is often feasible and close to optimal.
func (s *typeSource) crash(ctx context.Context) lp.Basis {
	l, model := s.layout, s.program.problem.Model
	left := make([]float64, len(l.cells))
	for row := range left {
		left[row] = lp.Float(l.rhs[row])
	}
	basis := make(lp.Basis, len(l.rhs))
	for stratum, pricer := range s.pricers {
		c := &crash{pricer: pricer, rows: l.rows[stratum], left: left, mass: 1}
		c.prices = make([]float64, len(c.rows)+len(s.quantities[stratum]))
		for cell, banned := range l.banned[stratum] {
			if banned {
				c.prices[cell] = math.Inf(1)
			}
		}
		// With two arms, cost first and full cells second is nearly optimal. With
		// more, that strands people, and looking ahead repays its price.
		urgency := 1000.0
		if arms := model.Shape().Arms; arms >= 3 && arms <= lookAheadArms {
			urgency, c.occupancy = 50, make([]float64, len(c.rows))
		}
		for k, weight := range s.weights[:s.costed()] {
			c.prices[len(c.rows)+k] = urgency * weight
		}
		// Left free, the cheapest types would break any limit far past mending.
		for k := s.costed(); k < len(s.quantities[stratum]); k++ {
			if size := s.networks[stratum].Magnitude(k); size > 0 {
				c.prices[len(c.rows)+k] = urgency * 3 / size
			}
		}
		for cell := range c.rows {
			c.reprice(cell)
		}
		// The first rounds only let the look-ahead settle.
		for round := -min(len(c.occupancy)/6, 50); ctx.Err() == nil; round++ {
			t := c.next()
			if t == nil {
				break
			}
			if round >= 0 {
				s.cells = model.Cells(s.cells[:0], t)
				basis[c.place(s.cells)] = append(lp.Key{int32(stratum)}, t...)
			}
			if progress := s.program.problem.Progress; progress != nil {
				progress(0) // no pivot yet, but the work goes on
			}
		}
	}
	return basis
}

// reprice bans a cell that is used up, and otherwise favours it for being full.
func (c *crash) reprice(cell int) {
	least := 1.0
	for _, row := range c.rows[cell] {
		least = min(least, c.left[row])
	}
	if least < exhausted {
		c.prices[cell] = math.Inf(1)
	} else if c.occupancy == nil && !math.IsInf(c.prices[cell], 1) {
		c.prices[cell] = -math.Log(least)
	}
}

// next picks a type. To look ahead, it takes two steps of iterative scaling
// towards the most spread-out cheap population that fits what is left, and picks
// a type that is likely in that.
func (c *crash) next() (t response.Type) {
	if c.occupancy == nil {
		return c.pricer.Best(c.prices)
	}
	// All arms move at once, so a full step would overshoot.
	const steps, damping, longestStep = 2, 0.4, 2
	for range steps {
		if t = c.pricer.Occupancy(c.prices, c.occupancy); t == nil {
			break
		}
		for cell, share := range c.occupancy {
			if share > 0 && len(c.rows[cell]) > 0 {
				excess := math.Log(share * c.mass / c.left[c.rows[cell][0]])
				c.prices[cell] += damping * max(-longestStep, min(excess, longestStep))
			}
		}
	}
	return t
}

// place puts as many people as will fit in these cells, and returns the row that they use up.
func (c *crash) place(cells []int) int {
	emptiest := -1
	for _, cell := range cells {
		for _, row := range c.rows[cell] {
			if emptiest < 0 || c.left[row] < c.left[emptiest] {
				emptiest = row
			}
		}
	}
	share := c.left[emptiest]
	c.mass = max(c.mass-share, exhausted)
	for _, cell := range cells {
		for _, row := range c.rows[cell] {
			c.left[row] -= share
		}
	}
	for cell, rows := range c.rows {
		if len(rows) > 1 { // two-sample cells share rows, so others may be affected
			c.reprice(cell)
		}
	}
	for _, cell := range cells {
		c.reprice(cell)
	}
	return emptiest
}
