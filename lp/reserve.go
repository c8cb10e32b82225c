package lp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Reserve has columns of a [Composite] that are too many to write out. An optimum needs few
// columns for each row, so the others wait until the duals ask for them. It serves one search.
//
// A column's cost is its quantities times some weights, of which there may be more than it knows of.
type Reserve interface {
	// Admit adds to its matrix up to n new columns whose reduced costs are below a threshold.
	Admit(duals, weights []float64, threshold float64, n int)
	// Least returns the least reduced cost.
	Least(duals, weights []float64) float64
	// Overvalues reports whether any reduced cost is below zero, exactly.
	Overvalues(duals, weights Vector) bool
}

// SetReserve says that more columns wait. Each search calls open with a copy of
// the matrix, to which that adds a sample of them that about reaches every row.
func (c *Composite) SetReserve(open func(*Composite) Reserve) { c.open = open }

// sift admits the columns that the duals ask for.
func (p *path) sift() {
	const shareOfGap, rounding = 0.1, 1e-10 // a column that could gain less may wait
	if p.reserve == nil {
		return
	}
	p.widen(p.y, p.weightsNow(), -shareOfGap*floats.Dot(p.x, p.s)-rounding)
}

// mend is sift for a predicted move that runs away, as it does if no sum of the
// columns so far meets the rows. Its duals then show which are lacking. It reports whether it admitted any.
func (p *path) mend() bool {
	const runaway, rounding = 1e3, 1e-6
	if p.reserve == nil {
		return false
	}
	size := floats.Norm(p.step.y, math.Inf(1))
	if size < runaway*(1+floats.Norm(p.y, math.Inf(1))) {
		return false
	}
	return p.widen(p.step.y, make([]float64, len(p.program.amounts)), -rounding*size)
}

// weightsNow returns each quantity's weight in the search's costs.
func (t *task) weightsNow() []float64 {
	weights := make([]float64, len(t.program.amounts))
	for k, weight := range t.objective.Numerator {
		if weight != nil {
			weights[k] = math.Ldexp(Float(weight), -t.costShift)
		}
	}
	for k, weight := range t.objective.Denominator {
		if weight != nil {
			weights[k] -= t.ratio * Float(weight)
		}
	}
	return weights
}

// unscaled returns duals for the rows as they were written.
func (c *Composite) unscaled(duals []float64) []float64 {
	written := make([]float64, len(duals))
	for row, dual := range duals {
		written[row] = math.Ldexp(dual, -c.rowShifts[row])
	}
	return written
}

func (p *path) widen(duals, weights []float64, threshold float64) bool {
	c := p.program
	p.reserve.Admit(c.unscaled(duals), weights, threshold, p.rows/2)
	if len(c.columns) == len(p.columns) {
		return false
	}
	first := len(p.columns)
	product, typical := floats.Dot(p.x, p.s)/float64(len(p.x)), floats.Sum(p.x[:first])/float64(first)
	c.round()
	c.replan(first, p.mayBeRough)
	p.price()
	p.catchUp()
	for j := first; j < len(p.columns); j++ {
		p.admit(j, product, typical)
	}
	return true
}

// reducedCost is that of a column with its cheapest options.
func (m *matrix) reducedCost(j int, costs, duals []float64) float64 {
	reduced, terms := costs[m.payouts[j]], m.termsOf(j)
	for k := terms.Start; k < terms.End; k++ {
		reduced -= m.values[k] * duals[m.entryRows[k]]
	}
	for _, choice := range m.choicesOf(j) {
		least, kinds := math.Inf(1), m.kinds[choice.Start:choice.End]
		for k, row := range m.entryRows[choice.Start:choice.End] {
			if option := costs[kinds[k]] - duals[row]; option < least {
				least = option
			}
		}
		reduced += least
	}
	return reduced
}

// admit puts a new column near the central path, where each x·s is some product. It gets
// as much as would make its reduced cost right but for the sign, up to a typical amount.
func (p *path) admit(j int, product, typical float64) {
	choices, reduced := p.choicesOf(j), p.reducedCost(j, p.costs, p.y)
	p.x[j] = min(typical, product*float64(1+len(choices))/math.Abs(reduced))
	p.s[j] = product / p.x[j]
	p.dualGap[j] = reduced - p.s[j]*float64(1+len(choices))
	x, s := p.optionsOf(p.x, j), p.optionsOf(p.s, j)
	for _, choice := range choices {
		own, total := s[:choice.End-choice.Start], 0.0
		for k := range own {
			at := choice.Start + int32(k)
			own[k] = p.costs[p.kinds[at]] - p.y[p.entryRows[at]]
		}
		least := slices.Min(own)
		for k := range own {
			own[k] += p.s[j] - least
			total += 1 / own[k]
		}
		for k := range own {
			x[k] = p.x[j] / (own[k] * total)
		}
		x, s = x[len(own):], s[len(own):]
	}
}
