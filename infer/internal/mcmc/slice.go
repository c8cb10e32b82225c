package mcmc

import (
	"math"
	"slices"
)

// A slice step moves one variable and, to keep the equations true, a few others:
// an edge direction of the simplex method. The basis is picked greedily from
// the variables with the largest conditional spread, so each variable is balanced only by
// wider ones. With many participants the cells are narrowest, and the types
// then move along the directions that the data cannot see.
//
// A basis chosen from the state itself would bias the chain. So each variable v
// gets an auxiliary rate g ~ Exponential(v), and the basis depends on the rates
// alone. Given them, the density gains a factor v·exp(−gv), which also removes
// the poles of a prior below 1.
type slicer struct {
	rate   []float64
	scale  []float64 // as in [scaled], or 0 if negligible
	order  []scaled
	basis  []int     // the variable of each row, or -1
	invert []float64 // the basis's inverse, column by column
	column []float64
	line   []lineTerm
}

// scaled is a variable with its standard deviation, roughly, given its rate.
type scaled struct {
	variable int
	scale    float64
}

// A lineTerm is a variable's part in a step: it changes by slope for each unit moved.
type lineTerm struct {
	variable               int
	slope, relative, power float64
}

const (
	// roundingResidue is what elimination may leave in place of a zero.
	roundingResidue = 1e-10
	// sliceWindow is the width of a step's window, in units of its variable's scale.
	sliceWindow = 6
	// maxShrinks ends a slice search by staying put, which keeps it valid.
	maxShrinks = 40
)

// Slice takes a step for every variable outside the basis, except those whose scale is negligible.
func (c *Chain) Slice(negligible float64) {
	for i, b := range c.blocks {
		for _, j := range b.variables {
			c.rate[j] = c.random.ExpFloat64() / c.value[j]
			c.scale[j] = 1 / (c.rate[j] * math.Sqrt(max(c.power(j), 1)))
			if c.scale[j] <= negligible && c.count[j] == 0 {
				c.scale[j] = 0
			}
		}
		if t := c.small[i].slices; t != nil {
			c.sliceSmallBlock(t)
		} else {
			c.sliceBlock(b)
		}
	}
}

func (c *Chain) sliceSmallBlock(t *tableau) {
	t.makeGreedy(c.scale)
	for k, j := range t.outside {
		if c.scale[j] > 0 {
			c.sliceStep(j, t.inside, t.column(k))
		}
	}
}

func (c *Chain) sliceBlock(b *equationBlock) {
	c.order = c.order[:0]
	for _, j := range b.variables {
		if c.scale[j] > 0 {
			c.order = append(c.order, scaled{j, c.scale[j]})
		}
	}
	slices.SortFunc(c.order, func(a, b scaled) int {
		if a.scale > b.scale || a.scale == b.scale && a.variable < b.variable {
			return -1
		}
		return 1
	})
	c.emptyBasis(b)
	for _, next := range c.order {
		row := c.express(next.variable)
		if row >= 0 {
			c.enterBasis(row, next.variable)
		} else {
			c.sliceStep(next.variable, c.basis, c.column)
		}
	}
}

func (c *Chain) emptyBasis(b *equationBlock) {
	c.basis, c.column = slices.Grow(c.basis[:0], b.rows)[:b.rows], slices.Grow(c.column[:0], b.rows)[:b.rows]
	c.invert = slices.Grow(c.invert[:0], b.rows*b.rows)[:b.rows*b.rows]
	clear(c.invert)
	for row := range b.rows {
		c.basis[row], c.invert[row*b.rows+row] = -1, 1
	}
}

// power is a variable's exponent in the density, given its rate.
func (c *Chain) power(j int) float64 { return c.factors[j].prior + c.count[j] }

// express writes a variable's column in terms of the basis so far. It returns a
// row that the variable could take, or -1 if the basis already spans it.
func (c *Chain) express(j int) int {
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

func (c *Chain) enterBasis(row, j int) {
	c.basis[row] = j
	for at := 0; at < len(c.invert); at += len(c.column) {
		other := c.invert[at:][:len(c.column)]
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

// sliceStep moves variable j along its column in some basis, by slice sampling (Neal 2003).
func (c *Chain) sliceStep(j int, basis []int, column []float64) {
	window := sliceWindow * c.scale[j]
	low := -window * c.random.Float64()
	high, decay := low+window, 0.0
	c.line = c.line[:0]
	include := func(j int, slope float64) {
		if end := -c.value[j] / slope; slope > 0 {
			low = max(low, end)
		} else {
			high = min(high, end)
		}
		decay += slope * c.rate[j]
		c.line = append(c.line, lineTerm{j, slope, slope / c.value[j], c.power(j)})
	}
	include(j, 1)
	for i, entry := range column {
		if entry != 0 {
			include(basis[i], -entry)
		}
	}
	height := -c.random.ExpFloat64()
	for range maxShrinks {
		step := low + (high-low)*c.random.Float64()
		switch {
		case c.logRatioExceeds(step, height+decay*step):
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

// logRatioExceeds reports whether a step raises the log of the product of powers by more than some
// amount. It seldom needs a logarithm, since log(1+x) lies between 2x/(2+x) and x(2+x)/(2+2x).
func (c *Chain) logRatioExceeds(step, amount float64) bool {
	var middle, margin float64
	for _, term := range c.line {
		if c.value[term.variable]+step*term.slope <= tiniestShare*tiniestShare {
			return false
		}
		x := step * term.relative
		one, other := term.power*2*x/(2+x), term.power*x*(2+x)/(2+2*x)
		middle, margin = middle+(one+other)/2, margin+math.Abs(one-other)/2
	}
	if math.Abs(middle-amount) > margin {
		return middle > amount
	}
	sum := 0.0
	for _, term := range c.line {
		sum += term.power * math.Log1p(step*term.relative)
	}
	return sum > amount
}
