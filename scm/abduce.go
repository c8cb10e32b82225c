package scm

import (
	"math"
	"slices"
)

// An observation is evidence that a continuous node equals a number. No random
// unit would fit it, so one normal or uniform draw is solved for instead, and
// each unit is weighted by the density of the solution.
type observation struct {
	node  int
	value float64
	// slope is the node's change for a unit change in the draw, which may be the node itself.
	slope float64
}

// observe takes up each condition for which a draw can be solved. The rest are left to rejection.
func (m *sampler) observe(conditions []*formula) {
	m.solved = map[int]observation{}
	for _, condition := range conditions {
		if condition.op != opEqual {
			continue
		}
		variable, value := condition.args[0], condition.args[1]
		if variable.op == opConstant {
			variable, value = value, variable
		}
		if variable.op != opNode || value.op != opConstant {
			continue
		}
		n := m.net.nodes[variable.node]
		candidates, f := []int{variable.node}, variable
		if n.family == deterministic {
			candidates, f = n.inputs, n.terms[0]
		}
		for _, draw := range candidates {
			if _, taken := m.solved[draw]; taken || !m.net.nodes[draw].family.continuous() {
				continue
			}
			if s := slope(f, draw); s != 0 && isFinite(s) {
				m.solved[draw] = observation{variable.node, value.float, s}
				if m.reorder() {
					break
				}
				delete(m.solved, draw)
			}
		}
	}
}

// slope is the derivative of f by a node if that is plainly a constant, and otherwise NaN.
func slope(f *formula, node int) float64 {
	if f.op == opNode {
		return indicator(f.node == node)
	}
	slopes := make([]float64, len(f.args))
	for i, arg := range f.args {
		slopes[i] = slope(arg, node)
	}
	switch {
	case !slices.ContainsFunc(slopes, func(s float64) bool { return s != 0 }):
		return 0
	case f.op == opAdd:
		return difference(slopes[0], -slopes[1])
	case f.op == opSub:
		return difference(slopes[0], slopes[1])
	case f.op == opMul && f.args[0].op == opConstant:
		return f.args[0].float * slopes[1]
	case f.op == opMul && f.args[1].op == opConstant:
		return slopes[0] * f.args[1].float
	case f.op == opDiv && f.args[1].op == opConstant:
		return slopes[0] / f.args[1].float
	}
	return math.NaN()
}

// reorder puts each solved draw after all else that its observation reads, and
// before the other readers of its noise. It reports false if that is circular.
func (m *sampler) reorder() bool {
	solver := map[*column]int{}
	for draw := range m.solved {
		if _, twice := solver[m.noiseOf[draw]]; twice {
			return false
		}
		solver[m.noiseOf[draw]] = draw
	}
	var order []int
	begun, done := make([]bool, len(m.columns)), make([]bool, len(m.columns))
	var place func(id int) bool
	place = func(id int) bool {
		if begun[id] {
			return done[id]
		}
		begun[id] = true
		needs := m.net.nodes[id].inputs
		if o, ok := m.solved[id]; ok {
			needs = slices.Concat(needs, m.net.nodes[o.node].inputs)
		} else if draw, ok := solver[m.noiseOf[id]]; ok {
			needs = slices.Concat(needs, []int{draw})
		}
		for _, need := range needs {
			if need != id && !place(need) {
				return false
			}
		}
		order, done[id] = append(order, id), true
		return true
	}
	for _, id := range m.order {
		if !place(id) {
			return false
		}
	}
	m.order = order
	return true
}

// abduce sets a draw and its noise to fit an observation. A draw with no spread
// has no density, and makes the weight NaN.
func (m *sampler) abduce(draw int, o observation, location, scale []float64) {
	out, u := m.columns[draw][:m.size], m.noiseOf[draw]
	clear(out)
	rest := out
	if o.node != draw {
		rest = m.eval(m.net.nodes[o.node].terms[0], 2)
	}
	for i := range out {
		out[i] = difference(o.value, rest[i]) / o.slope
		u[i] = (out[i] - location[i]) / scale[i]
		density := math.Exp(-u[i] * u[i] / 2)
		if m.net.nodes[draw].family == uniform {
			density = indicator(0 <= u[i] && u[i] <= 1)
			if density == 0 {
				// The unit has no weight, but its effects must still be valid.
				u[i], out[i] = 0.5, location[i]+scale[i]/2
			}
		}
		m.weights[i] *= density / scale[i]
	}
}
