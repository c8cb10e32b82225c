package bounds

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// A newton takes steps of Newton's method for the logarithms of the factors that
// scale a fit to the table. Scaling one arm at a time is very slow to finish,
// because the arms' cells of one treatment and outcome hold mostly the same people.
//
// The Hessian is the mean of a·aᵀ, where a marks a person's cells. Each step solves
// for it by conjugate gradients, with those groups of cells as the preconditioner.
type newton struct {
	*fit
	shape table.Shape
	first []int // the position of each arm's cells in the vectors below

	totals, gradient, diagonal []float64
	solution, residual         []float64
	scaled, direction, curved  []float64
	// groups has each cell's treatment and outcome, as a position in the next
	// three. Partial cells have the last, which has no mass.
	groups                  []int32
	masses, couplings, sums []float64
	byProfile               []float64
	// damping keeps the step finite where no factors fit.
	damping float64
}

func newNewton(f *fit, shape table.Shape) *newton {
	n := &newton{fit: f, shape: shape, byProfile: make([]float64, len(f.shares))}
	inArm := shape.Treatments * shape.Outcomes
	for _, a := range f.arms {
		n.first = append(n.first, len(n.groups))
		for _, c := range a.Cells {
			group := inArm
			if !c.Partial() {
				group = c.X*shape.Outcomes + c.Y
			}
			n.groups = append(n.groups, int32(group))
		}
	}
	for _, v := range []*[]float64{&n.totals, &n.gradient, &n.diagonal, &n.solution, &n.residual, &n.scaled, &n.direction, &n.curved} {
		*v = make([]float64, len(n.groups))
	}
	for _, v := range []*[]float64{&n.masses, &n.couplings, &n.sums} {
		*v = make([]float64, inArm+1)
	}
	return n
}

// step moves a measured fit closer to the table, and returns how far off it was.
func (n *newton) step() (size float64) {
	for i, a := range n.arms {
		copy(n.totals[n.first[i]:], a.totals)
		gradient := floats.SubTo(n.gradient[n.first[i]:][:a.cells], a.targets, a.totals)
		for cell, total := range a.totals {
			if total > 0 {
				size += gradient[cell] * gradient[cell] / total
			}
		}
	}
	size = math.Sqrt(size / float64(len(n.arms)))
	n.damping = size / 50
	n.prepare()
	n.iterate()
	for length := 1.0; length > 0.01; length /= 2 {
		if n.try(length) {
			break
		}
	}
	return size
}

// prepare approximates each group's block of the Hessian by a diagonal plus t·tᵀ/mass.
func (n *newton) prepare() {
	const least = 1e-3 // of a cell's total, on the diagonal
	clear(n.masses)
	clear(n.couplings)
	for profile, t := range n.profiles {
		for x, y := range t[n.shape.Arms:] {
			n.masses[x*n.shape.Outcomes+int(y)] += n.shares[profile]
		}
	}
	for cell, group := range n.groups {
		total, mass := n.totals[cell], n.masses[group]
		switch {
		case total == 0:
			n.diagonal[cell] = 0
		case mass == 0:
			n.diagonal[cell] = 1 / total
		default:
			n.diagonal[cell] = 1 / (total * (max(0, 1-total/mass) + n.damping + least))
			n.couplings[group] += total * total * n.diagonal[cell]
		}
	}
	for group, mass := range n.masses {
		if mass > 0 {
			n.couplings[group] = 1 / (mass + n.couplings[group])
		}
	}
}

// precondition multiplies by the inverse of that, by the Sherman–Morrison formula.
func (n *newton) precondition(v, into []float64) {
	clear(n.sums)
	for cell, group := range n.groups {
		into[cell] = v[cell] * n.diagonal[cell]
		n.sums[group] += into[cell] * n.totals[cell]
	}
	for cell, group := range n.groups {
		into[cell] -= n.totals[cell] * n.diagonal[cell] * n.sums[group] * n.couplings[group]
	}
}

// times multiplies by the Hessian. Given the profile, the arms are independent.
func (n *newton) times(v, into []float64) {
	sums := n.byProfile
	clear(sums)
	for i := range n.arms {
		n.arms[i].average(v[n.first[i]:])
		floats.Add(sums, n.arms[i].means)
	}
	for cell, total := range n.totals {
		into[cell] = (1 + n.damping) * total * v[cell]
	}
	for i := range n.arms {
		others, shares, sums := n.arms[i].means, n.shares[:len(n.arms[i].means)], sums[:len(n.arms[i].means)]
		for profile, own := range others {
			others[profile] = shares[profile] * (sums[profile] - own)
		}
		n.arms[i].spread(into[n.first[i]:], others)
	}
}

// iterate finds the Newton step roughly, by conjugate gradients.
func (n *newton) iterate() {
	const most = 30 // a fit that needs more is left to another form
	clear(n.solution)
	copy(n.residual, n.gradient)
	n.precondition(n.residual, n.scaled)
	copy(n.direction, n.scaled)
	norm := floats.Dot(n.residual, n.direction)
	enough := norm * 0.03
	for k := most; k > 0 && norm > enough; k-- {
		n.times(n.direction, n.curved)
		length := norm / floats.Dot(n.direction, n.curved)
		floats.AddScaled(n.solution, length, n.direction)
		floats.AddScaled(n.residual, -length, n.curved)
		n.precondition(n.residual, n.scaled)
		next := floats.Dot(n.residual, n.scaled)
		floats.AddScaledTo(n.direction, n.scaled, next/norm, n.direction)
		norm = next
	}
}

// try takes a part of the step if that lowers the convex function whose gradient
// is the misfit: the number of people, less the table's sum of the logarithms.
func (n *newton) try(length float64) bool {
	const longest = 30
	factors, gain, promised := n.scaled, 0.0, 0.0
	for cell, step := range n.solution {
		step = max(-longest, min(step*length, longest))
		factors[cell] = math.Exp(step)
		promised += step * n.gradient[cell]
		gain += step * (n.gradient[cell] + n.totals[cell])
	}
	shares := n.byProfile
	copy(shares, n.shares)
	for i := range n.arms {
		n.arms[i].average(factors[n.first[i]:])
		floats.Mul(shares, n.arms[i].means)
	}
	const rounding = 1e-13
	if !(floats.Sum(shares)-gain < floats.Sum(n.shares)-promised/3+rounding) {
		return false
	}
	for i := range n.arms {
		n.arms[i].resplit(factors[n.first[i]:])
	}
	copy(n.shares, shares)
	return true
}
