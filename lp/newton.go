package lp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// factorise sets up the normal equations. Without its row, a choice acts as a mean of
// its options, weighted by their scaling, and adds their covariance to the matrix.
func (p *path) factorise() {
	floats.DivTo(p.scaling, p.x, p.s)
	clear(p.diagonal)
	clear(p.sizes)
	options, choiceWeights := p.scaling[len(p.columns):], p.weights[len(p.columns):]
	for j := range p.columns {
		resistance := 1 / p.scaling[j]
		for _, choice := range p.choicesOf(j) {
			shares, total := p.entries[choice.Start:choice.End], 0.0
			for k, row := range p.entryRows[choice.Start:choice.End] {
				total += options[k]
				p.diagonal[row] += options[k]
			}
			inverse := 1 / total
			for k := range shares {
				shares[k] = options[k] * inverse
			}
			resistance += inverse
			choiceWeights[0], choiceWeights, options = -total, choiceWeights[1:], options[len(shares):]
		}
		p.weights[j] = 1 / resistance
		for terms := p.termsOf(j); terms.Start < terms.End; terms.Start++ {
			value := p.values[terms.Start]
			p.sizes[p.entryRows[terms.Start]] += p.weights[j] * value * value
		}
	}
	floats.Add(p.sizes, p.diagonal)
	for _, row := range p.whole.implied { // whose dual may as well stay where it is
		p.diagonal[row] += p.sizes[row]
	}
	p.factor.Factorise(p.diagonal, p.sizes, p.entries, p.weights)
}

// direct completes a Newton move, given one that changes each x·s by its target and
// closes the dual gap, so that it closes the primal gap too.
func (p *path) direct(m *move) {
	p.balanceChoices(m.x)
	dy := p.shortfall(m)
	p.factor.Solve(dy)
	floats.Add(m.y, dy)
	p.addResponse(m.x, dy)
	if p.pattern.IsRough() {
		p.refine(m)
	}
	p.finish(m)
}

// shortfall returns what a move leaves of the primal gap. The slice is reused.
func (p *path) shortfall(m *move) []float64 {
	copy(p.residual, p.primalGap)
	p.subtractProduct(p.residual, m.x)
	return p.residual
}

// refine closes what a rough solution has left of the primal gap, by conjugate gradients.
func (p *path) refine(m *move) {
	const mostRounds, rounding = 12, 1e-12
	left, tolerance := p.shortfall(m), rounding+p.gap/float64(len(p.x))
	if floats.Norm(left, math.Inf(1)) <= tolerance {
		return
	}
	// A direction in the duals, the variables' response to it, and what that takes from the rows.
	dy, dx, taken := make([]float64, p.rows), make([]float64, len(p.x)), make([]float64, p.rows)
	solved, curvature := make([]float64, p.rows), 1.0
	for round := 0; round < mostRounds && floats.Norm(left, math.Inf(1)) > tolerance; round++ {
		copy(solved, left)
		p.factor.Solve(solved)
		floats.AddScaledTo(dy, solved, floats.Dot(solved, taken)/curvature, dy)
		clear(dx)
		clear(taken)
		p.addResponse(dx, dy)
		p.subtractProduct(taken, dx)
		if curvature = -floats.Dot(dy, taken); !(curvature > 0) {
			return
		}
		length := floats.Dot(dy, left) / curvature
		floats.AddScaled(m.y, length, dy)
		floats.AddScaled(m.x, length, dx)
		floats.AddScaled(left, length, taken)
	}
}

// finish sets the move in s, and the lengths.
func (p *path) finish(m *move) {
	fallsX, fallsS := 0.0, 0.0
	for v, x := range p.x {
		relative := m.x[v] / x
		m.s[v] = p.targets[v]/x - p.s[v]*relative
		if -relative > fallsX {
			fallsX = -relative
		}
		if -m.s[v] > fallsS*p.s[v] {
			fallsS = -m.s[v] / p.s[v]
		}
	}
	m.primal, m.dual = 1/fallsX, 1/fallsS
}

// balanceChoices changes a move as little as it can, so that each choice's options move as much as their column.
func (p *path) balanceChoices(dx []float64) {
	options, choiceWeights := dx[len(p.columns):], p.weights[len(p.columns):]
	for j := range p.columns {
		choices := p.choicesOf(j)
		if len(choices) == 0 {
			continue
		}
		pull, rest := dx[j]/p.scaling[j], options
		for g, choice := range choices {
			shares, total := p.entries[choice.Start:choice.End], 0.0
			for _, change := range rest[:len(shares)] {
				total += change
			}
			for k, share := range shares {
				rest[k] -= share * total
			}
			pull, rest = pull-total/choiceWeights[g], rest[len(shares):]
		}
		dx[j] = p.weights[j] * pull
		shares := p.entries[choices[0].Start:p.columns[j].End]
		for k, share := range shares {
			options[k] += share * dx[j]
		}
		options, choiceWeights = options[len(shares):], choiceWeights[len(choices):]
	}
}

// addResponse adds to a move in the variables what goes with one in the duals.
func (p *path) addResponse(dx, dy []float64) {
	options, scaling := dx[len(p.columns):], p.scaling[len(p.columns):]
	for j, column := range p.columns {
		entries, change := p.entries[column.Start:column.End], 0.0
		for k, row := range p.entryRows[column.Start:column.End] {
			change += entries[k] * dy[row]
		}
		change *= p.weights[j]
		dx[j] += change
		for _, choice := range p.choicesOf(j) {
			rows, shares, mean := p.entryRows[choice.Start:choice.End], p.entries[choice.Start:choice.End], 0.0
			for k, row := range rows {
				mean += shares[k] * dy[row]
			}
			for k, row := range rows {
				options[k] += scaling[k]*(dy[row]-mean) + shares[k]*change
			}
			options, scaling = options[len(rows):], scaling[len(rows):]
		}
	}
}
