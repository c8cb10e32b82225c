package infer

import (
	"cmp"
	"math"
	"slices"
)

// A slide moves one variable and, to keep the equations true, a few others:
// an edge direction of the simplex method. The basis is picked greedily from
// the variables with most room to move, so each variable is balanced only by
// looser ones. With many participants the cells are tightest, and the types
// then slide along the directions that the data cannot see.
//
// A basis chosen from the state itself would bias the chain. So each variable v
// gets an auxiliary rate g ~ Exponential(v), and the basis depends on the rates
// alone. Given them, the density gains a factor v·exp(−gv), which also removes
// the poles of a prior below 1.
type slider struct {
	rate   []float64
	order  []roomy
	basis  []int     // the variable of each row, or -1
	invert []float64 // the basis's inverse, column by column
	column []float64
	line   []lineTerm
}

// roomy is a variable with its standard deviation, roughly, given its rate.
type roomy struct {
	variable int
	room     float64
}

// A lineTerm is a variable's part in a slide: it changes by slope for each unit moved.
type lineTerm struct {
	variable               int
	slope, relative, power float64
}

const (
	// roundingResidue is what elimination may leave in place of a zero.
	roundingResidue = 1e-10
	// sliceWindow is the width of a slide's window, in units of room.
	sliceWindow = 6
	// maxShrinks ends a slice search by staying put, which keeps it valid.
	maxShrinks = 40
)

// slideBlock slides every variable outside the basis, except those with negligible room.
func (c *chain) slideBlock(b *equationBlock, negligible float64) {
	if c.rate == nil {
		c.rate = make([]float64, len(c.value))
	}
	c.order = c.order[:0]
	for _, j := range b.variables {
		c.rate[j] = c.random.ExpFloat64() / c.value[j]
		if room := 1 / (c.rate[j] * math.Sqrt(max(c.power(j), 1))); room > negligible || c.count[j] > 0 {
			c.order = append(c.order, roomy{j, room})
		}
	}
	slices.SortFunc(c.order, func(a, b roomy) int { return cmp.Compare(b.room, a.room) })

	c.basis, c.column = slices.Grow(c.basis[:0], b.rows)[:b.rows], slices.Grow(c.column[:0], b.rows)[:b.rows]
	c.invert = slices.Grow(c.invert[:0], b.rows*b.rows)[:b.rows*b.rows]
	clear(c.invert)
	for row := range b.rows {
		c.basis[row], c.invert[row*b.rows+row] = -1, 1
	}
	for _, next := range c.order {
		if row := c.express(next.variable); row >= 0 {
			c.pivot(row, next.variable)
		} else {
			c.slide(next.variable, sliceWindow*next.room)
		}
	}
}

// power is a variable's exponent in the density, given its rate.
func (c *chain) power(j int) float64 { return c.factors[j].prior + c.count[j] }

// express writes a variable's column in terms of the basis so far. It returns a
// row that the variable could take, or -1 if the basis already spans it.
func (c *chain) express(j int) int {
	column, f := c.column, &c.factors[j]
	clear(column)
	for k, row := range f.rows {
		value := f.values[k]
		for i, entry := range c.invert[row*len(column):][:len(column)] {
			column[i] += value * entry
		}
	}
	free, largest := -1, 0.0
	for i, entry := range column {
		if size := math.Abs(entry); size < roundingResidue {
			column[i] = 0
		} else if c.basis[i] < 0 && size > largest {
			free, largest = i, size
		}
	}
	return free
}

func (c *chain) pivot(row, j int) {
	c.basis[row] = j
	for other := range slices.Chunk(c.invert, len(c.column)) {
		if other[row] == 0 {
			continue
		}
		multiple := other[row] / c.column[row]
		for i, entry := range c.column {
			other[i] -= multiple * entry
		}
		other[row] = multiple
	}
}

// slide moves variable j along its expressed column by slice sampling (Neal 2003).
func (c *chain) slide(j int, window float64) {
	low := -window * c.random.Float64()
	high, tilt := low+window, 0.0
	c.line = c.line[:0]
	include := func(j int, slope float64) {
		if wall := -c.value[j] / slope; slope > 0 {
			low = max(low, wall)
		} else {
			high = min(high, wall)
		}
		tilt += slope * c.rate[j]
		c.line = append(c.line, lineTerm{j, slope, slope / c.value[j], c.power(j)})
	}
	include(j, 1)
	for i, entry := range c.column {
		if entry != 0 {
			include(c.basis[i], -entry)
		}
	}
	height := -c.random.ExpFloat64()
	for range maxShrinks {
		step := low + (high-low)*c.random.Float64()
		switch {
		case c.logRatio(step)-tilt*step > height:
			for _, term := range c.line {
				c.value[term.variable] += step * term.slope
			}
			return
		case step < 0:
			low = step
		default:
			high = step
		}
	}
}

// logRatio is the change in the log of the product of powers after a step.
func (c *chain) logRatio(step float64) float64 {
	sum := 0.0
	for _, term := range c.line {
		if c.value[term.variable]+step*term.slope <= tiniestShare*tiniestShare {
			return math.Inf(-1)
		}
		sum += term.power * math.Log1p(step*term.relative)
	}
	return sum
}
