package lp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// factorise sets up the normal equations. Without its row, a choice acts as a mean of
// its options, weighted by their scaling, and adds their covariance to the matrix.
func (p *path) factorise() {
	for v, x := range p.x {
		p.inverseX[v], p.scaling[v] = 1/x, x/p.s[v]
	}
	clear(p.diagonal)
	clear(p.sizes)
	copy(p.weights, p.scaling[:len(p.columns)])
	if len(p.choices) > 0 {
		p.weighChoices()
	}
	for _, t := range p.terms {
		p.sizes[t.row] += p.weights[t.column] * t.value * t.value
	}
	floats.Add(p.sizes, p.diagonal)
	for _, row := range p.program.implied { // whose dual may as well stay where it is
		p.diagonal[row] += p.sizes[row]
	}
	p.factor.Factorise(p.diagonal, p.sizes, p.entries, p.weights)
}

// weighChoices sets each option's share of its choice, and lowers each column's weight by what its choices resist.
func (p *path) weighChoices() {
	resistances, choiceWeights := p.weights[:len(p.columns)], p.weights[len(p.columns):]
	scaling := p.scaling[len(p.columns):]
	for j := range resistances {
		resistances[j] = p.s[j] * p.inverseX[j]
	}
	clear(choiceWeights)
	for k, o := range p.options {
		choiceWeights[o.choice] -= scaling[k]
		p.diagonal[o.row] += scaling[k]
	}
	for g, j := range p.choiceColumns {
		p.resistances[g] = -1 / choiceWeights[g]
		resistances[j] += p.resistances[g]
	}
	for k, o := range p.options {
		p.entries[o.entry] = scaling[k] * p.resistances[o.choice]
	}
	for j, resistance := range resistances {
		p.weights[j] = 1 / resistance
	}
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
	n := len(p.inverseX)
	dx, ds, s, targets := m.x[:n], m.s[:n], p.s[:n], p.targets[:n]
	for v, inverse := range p.inverseX {
		relative := dx[v] * inverse
		change := targets[v]*inverse - s[v]*relative
		ds[v] = change
		if -relative > fallsX {
			fallsX = -relative
		}
		if -change > fallsS*s[v] {
			fallsS = -change / s[v]
		}
	}
	m.primal, m.dual = 1/fallsX, 1/fallsS
}

// balanceChoices changes a move as little as it can, so that each choice's options move as much as their column.
func (p *path) balanceChoices(dx []float64) {
	if len(p.choices) == 0 {
		return
	}
	columns, options, lacking := dx[:len(p.columns)], dx[len(p.columns):][:len(p.options)], p.lacking
	clear(lacking)
	for k, o := range p.options {
		lacking[o.choice] -= options[k]
	}
	for j := range columns {
		columns[j] *= p.s[j] * p.inverseX[j]
	}
	for g, j := range p.choiceColumns {
		columns[j] -= lacking[g] * p.resistances[g]
	}
	floats.Mul(columns, p.weights[:len(columns)])
	for g, j := range p.choiceColumns {
		lacking[g] += columns[j]
	}
	for k, o := range p.options {
		options[k] += p.entries[o.entry] * lacking[o.choice]
	}
}

// addResponse adds to a move in the variables what goes with one in the duals.
func (p *path) addResponse(dx, dy []float64) {
	for _, t := range p.terms {
		dx[t.column] += p.scaling[t.column] * t.value * dy[t.row]
	}
	options, scaling := dx[len(p.columns):][:len(p.options)], p.scaling[len(p.columns):][:len(p.options)]
	for k, o := range p.options {
		options[k] += scaling[k] * dy[o.row]
	}
	p.balanceChoices(dx)
}
