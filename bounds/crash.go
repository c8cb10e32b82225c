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
	prices []float64
}

const (
	crashMinRows = 16    // smaller programs gain nothing
	exhausted    = 1e-12 // a row with less than this left is used up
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
		c := &crash{pricer: pricer, rows: l.rows[stratum], left: left}
		c.prices = make([]float64, len(c.rows)+len(s.quantities[stratum]))
		for cell, banned := range l.banned[stratum] {
			if banned {
				c.prices[cell] = math.Inf(1)
			}
		}
		const urgency = 1000 // cost first and full cells second is nearly optimal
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
		for t := pricer.Best(c.prices); t != nil && ctx.Err() == nil; t = pricer.Best(c.prices) {
			s.cells = model.Cells(s.cells[:0], t)
			basis[c.place(s.cells)] = append(lp.Key{int32(stratum)}, t...)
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
	} else if !math.IsInf(c.prices[cell], 1) {
		c.prices[cell] = -math.Log(least)
	}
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
