package mcmc

import (
	"math"
	"math/bits"
	"slices"
)

// A tableau writes each of some variables outside a basis in terms of those inside. It takes up to 64
// equations in whole numbers. From one sweep to the next, a few exchanges are cheaper than a new basis.
type tableau struct {
	inside, outside []int
	entries         []float64 // column by column
	supports        []uint64  // each column's rows that are not zero
	determinant     float64   // the size of the basis's
}

// newTableau starts from any basis of some of a block's variables.
func (c *Chain) newTableau(b *equationBlock, variables []int) *tableau {
	t := &tableau{determinant: 1}
	c.emptyBasis(b)
	for _, j := range variables {
		if row := c.express(j); row >= 0 {
			t.determinant = math.Round(t.determinant * math.Abs(c.column[row]))
			c.enterBasis(row, j)
		} else {
			t.outside = append(t.outside, j)
		}
	}
	t.inside = slices.DeleteFunc(slices.Clone(c.basis), func(j int) bool { return j < 0 })
	t.entries, t.supports = make([]float64, len(t.outside)*len(t.inside)), make([]uint64, len(t.outside))
	for k, j := range t.outside {
		c.express(j)
		for row, entry := range c.column {
			if c.basis[row] >= 0 {
				t.set(k, slices.Index(t.inside, c.basis[row]), entry)
			}
		}
	}
	return t
}

func (t *tableau) column(k int) []float64 { return t.entries[k*len(t.inside):][:len(t.inside)] }

// set rounds an entry to a whole number over the determinant, which it is by Cramer's
// rule. Errors would otherwise grow from one exchange to the next.
func (t *tableau) set(k, row int, entry float64) {
	if entry = math.RoundToEven(entry * t.determinant); t.determinant != 1 {
		entry /= t.determinant
	}
	t.entries[k*len(t.inside)+row] = entry
	t.supports[k] &^= 1 << row
	if entry != 0 {
		t.supports[k] |= 1 << row
	}
}

// makeGreedy lets each variable outside the basis replace the smallest on its edge. As with
// a spanning tree, one pass gives the basis that taking the largest first would give.
func (t *tableau) makeGreedy(size []float64) {
	for k, smallest := range t.outside {
		leaving, least := -1, size[smallest]
		for rows := t.supports[k]; rows != 0; rows &= rows - 1 {
			row := bits.TrailingZeros64(rows)
			if j := t.inside[row]; size[j] < least || size[j] == least && j > smallest {
				leaving, smallest, least = row, j, size[j]
			}
		}
		if leaving >= 0 {
			t.exchange(k, leaving)
		}
	}
}

// exchange swaps the k-th variable outside the basis with the one in a row.
func (t *tableau) exchange(k, row int) {
	t.outside[k], t.inside[row] = t.inside[row], t.outside[k]
	pivotal := t.column(k)
	inverse := 1 / pivotal[row]
	t.determinant = math.Round(t.determinant * math.Abs(pivotal[row]))
	pivotal[row] = -1
	for rows := t.supports[k]; rows != 0; rows &= rows - 1 {
		i := bits.TrailingZeros64(rows)
		t.set(k, i, -inverse*pivotal[i])
	}
	for other, support := range t.supports {
		if other == k || support&(1<<row) == 0 {
			continue
		}
		column := t.column(other)
		multiple := column[row]
		column[row] = 0
		for rows := t.supports[k]; rows != 0; rows &= rows - 1 {
			i := bits.TrailingZeros64(rows)
			t.set(other, i, column[i]+multiple*pivotal[i])
		}
	}
}

// A smallBlock has a tableau for each kind of move.
type smallBlock struct{ slices, pivots *tableau }

// maxSmallBlock is the most classes, and the most equations, for which tableaus and pivots are worth their cost.
const maxSmallBlock = 64

// findSmallBlocks gives tableaus to those of several strata that are small.
func (c *Chain) findSmallBlocks() {
	c.small = make([]smallBlock, len(c.blocks))
	for i, b := range c.blocks {
		if len(c.blocks) > 1 && max(len(b.classes), b.rows) <= maxSmallBlock {
			c.small[i] = smallBlock{c.newTableau(b, b.variables), c.newTableau(b, b.classes)}
		}
	}
}
