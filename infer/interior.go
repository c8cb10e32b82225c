package infer

import (
	"errors"
	"math"
)

// errNoFit means that no population gives the data a likelihood above zero, or
// that floating point cannot find the best one.
var errNoFit = errors.New("the likelihood has no maximum")

// An interior solves
//
//	maximise Σ w_j log x_j  subject to  M x = b,  x ≥ 0,
//
// by Mehrotra's primal-dual method. At the solution Mᵀy + s = 0 and x_j s_j = w_j,
// so it is a linear program in all but the target of each product. The path ends
// inside the set of solutions, and so shows which x_j can be positive.
type interior struct {
	m      *sparse
	b, w   []float64
	people float64 // Σ w, the scale of y and s
	normal *skyline

	x, y, s []float64
	// support marks the x_j that are positive in some solution.
	support []bool

	primal, dual []float64 // residuals
	d, want      []float64 // the scaling, and the change wanted in each x_j s_j, over x_j
	dx, dy, ds   []float64
	overX, overS []float64
}

const (
	maxSteps = 120
	// gapTolerance is the log-likelihood that a fit may fall short by.
	gapTolerance = 1e-7
	// proximity damps each step. Without it, the normal equations lose the
	// likelihood's curvature to rounding as the gap closes.
	proximity = 1e-11
)

func newInterior(m *sparse, b, w []float64) *interior {
	p := &interior{m: m, b: b, w: w, normal: newSkyline(m), support: make([]bool, len(w))}
	for _, v := range []*[]float64{&p.x, &p.s, &p.dual, &p.d, &p.want, &p.dx, &p.ds, &p.overX, &p.overS} {
		*v = make([]float64, len(w))
	}
	for _, v := range []*[]float64{&p.y, &p.primal, &p.dy} {
		*v = make([]float64, len(b))
	}
	for _, weight := range w {
		p.people += weight
	}
	return p
}

// solve starts from any positive x.
func (p *interior) solve(start []float64) error {
	x, s, w, dx, ds := p.x, p.s, p.w, p.dx, p.ds
	columns := float64(len(x))
	copy(x, start)
	clear(p.y)
	for j := range x {
		s[j] = (w[j] + p.people/columns) / x[j]
	}
	for range maxSteps {
		feasible := p.residuals()
		gap := p.gap(0)
		if math.IsNaN(gap) {
			break
		}
		for j := range x {
			p.overX[j], p.overS[j] = 1/x[j], 1/s[j]
			p.d[j] = x[j] / (s[j] + proximity*p.people)
			p.want[j] = w[j]*p.overX[j] - s[j]
		}
		p.normal.factor(p.m, p.d, 1e-15)
		reach := p.direction()
		if feasible && gap < gapTolerance {
			// Tapia's indicator: a full step leaves alone what stays positive, halves what
			// vanishes along with its dual, and removes the rest.
			for j := range x {
				p.support[j] = w[j] > 0 || dx[j] > -x[j]/4
			}
			return nil
		}
		step := min(1, reach)
		shrink := min(1, p.gap(step)/gap)
		target := max(shrink*shrink*shrink*gap, gapTolerance/100) / columns
		for j := range x {
			p.want[j] += (target - step*dx[j]*ds[j]) * p.overX[j]
		}
		step = min(1, max(0.9, 1-shrink/10-1e-4)*p.direction())
		for j := range x {
			x[j] += step * dx[j]
			s[j] += step * ds[j]
		}
		for i := range p.y {
			p.y[i] += step * p.dy[i]
		}
	}
	return errNoFit
}

// gap measures the distance from x_j s_j = w_j after a step, in log-likelihood.
func (p *interior) gap(step float64) (sum float64) {
	for j, w := range p.w {
		product := p.x[j] * p.s[j]
		if step > 0 {
			product = (p.x[j] + step*p.dx[j]) * (p.s[j] + step*p.ds[j])
		}
		if w > 0 {
			product = (product - w) * (product - w) / (product + w)
		}
		sum += product
	}
	return sum
}

// residuals finds b − Mx and Mᵀy + s, and reports whether they are too small to matter.
func (p *interior) residuals() bool {
	copy(p.primal, p.b)
	worstDual := 0.0
	for j, x := range p.x {
		rows, values := p.m.column(j)
		sum := p.s[j]
		for k, i := range rows {
			p.primal[i] -= values[k] * x
			sum += values[k] * p.y[i]
		}
		p.dual[j] = sum
		if excess := math.Abs(sum) - 1e-3*p.s[j]; excess > worstDual {
			worstDual = excess
		}
	}
	cost, size, scale := 0.0, 0.0, p.people
	for i, r := range p.primal {
		cost += math.Abs(r * p.y[i])
		size += math.Abs(r)
		scale += math.Abs(p.y[i])
	}
	tolerance := 10*gapTolerance + 1e-14*scale
	return size < 1e-8 && cost < tolerance && worstDual < 10*tolerance
}

// direction takes Newton's step towards want, and returns the multiple of it at
// which x or s would reach zero.
func (p *interior) direction() float64 {
	dy := p.dy
	copy(dy, p.primal)
	for j, d := range p.d {
		partial := d * (p.want[j] + p.dual[j])
		p.dx[j] = partial
		rows, values := p.m.column(j)
		for k, i := range rows {
			dy[i] -= values[k] * partial
		}
	}
	p.normal.solve(dy)
	steepest := 0.0
	for j, d := range p.d {
		rows, values := p.m.column(j)
		sum := 0.0
		for k, i := range rows {
			sum += values[k] * dy[i]
		}
		p.dx[j] += d * sum
		relative := p.dx[j] * p.overX[j]
		p.ds[j] = p.want[j] - p.s[j]*relative
		if relative < steepest {
			steepest = relative
		}
		if relative = p.ds[j] * p.overS[j]; relative < steepest {
			steepest = relative
		}
	}
	return 1 / math.Abs(steepest)
}
