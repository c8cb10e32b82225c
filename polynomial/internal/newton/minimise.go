package newton

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	linearPenalty = 1e6 // a straight equation can be held firmly at no cost
	curvedPenalty = 1e2
	maxSteps      = 400
)

// A descent is the state of one minimisation. Its vectors and matrix are over the free variables.
type descent struct {
	*Problem
	at                     Point
	barrier                float64
	multipliers, penalties []float64 // of the equations
	below, above           []float64 // the multipliers of the limits
	damping                float64
	position               []int // of each variable among the free ones, or −1

	gradient, hessian, factor []float64
	scratch                   []float64 // over all variables
}

func newDescent(p *Problem, x []float64, barrier float64) *descent {
	n := len(p.Free)
	d := &descent{
		Problem: p, at: p.At(slices.Clone(x)), barrier: barrier, multipliers: make([]float64, len(p.Equations)),
		position: slices.Repeat([]int{-1}, len(x)), gradient: make([]float64, n), hessian: make([]float64, n*n), scratch: make([]float64, len(x)),
	}
	for k, j := range p.Free {
		d.position[j] = k
		d.below, d.above = append(d.below, barrier/(x[j]-p.Lo[j])), append(d.above, barrier/(p.Hi[j]-x[j]))
	}
	for _, e := range p.Equations {
		penalty := curvedPenalty
		if e.Linear() {
			penalty = linearPenalty
		}
		d.penalties = append(d.penalties, penalty)
	}
	return d
}

// Minimise returns a local minimum near x, which must be inside the limits. The weight
// of the barrier that keeps it so falls from first to last, which bounds the error.
func (p *Problem) Minimise(ctx context.Context, x []float64, first, last float64) Point {
	d := newDescent(p, x, first)
	violation, stuck := math.Inf(1), 0
	for step := 0; step < maxSteps && len(p.Free) > 0 && ctx.Err() == nil; step++ {
		stuck++
		if d.step() > d.barrier && stuck < 25 {
			continue
		}
		stuck = 0
		previous := violation
		violation = p.Violation(d.at)
		feasible := violation < max(1e-10, 10*last)
		if feasible && d.barrier <= last {
			break
		}
		d.tighten(!feasible && violation > previous/3)
		d.barrier = max(last, d.barrier/10)
	}
	return d.at
}

// tighten updates the equations' multipliers, and their penalties too if they are slow to be met.
func (d *descent) tighten(slow bool) {
	for i, e := range d.Equations {
		d.multipliers[i] += d.penalties[i] * d.at.Value(e)
		if slow {
			d.penalties[i] = min(d.penalties[i]*5, linearPenalty)
		}
	}
}

func (d *descent) merit(at Point) float64 {
	sum := d.Loss(at)
	if d.Pull != 0 {
		if at.Value(d.Den)*d.at.Value(d.Den) <= 0 {
			return math.Inf(1)
		}
		sum += d.Pull * at.Value(d.Num) / at.Value(d.Den)
	}
	for i, e := range d.Equations {
		excess := at.Value(e)
		sum += excess * (d.multipliers[i] + d.penalties[i]*excess/2)
	}
	for _, j := range d.Free {
		sum -= d.barrier * math.Log((at.X[j]-d.Lo[j])*(d.Hi[j]-at.X[j]))
	}
	return sum
}

// slope returns a polynomial's gradient.
func (d *descent) slope(p Poly) []float64 {
	for _, j := range d.Free {
		d.scratch[j] = 0
	}
	d.at.AddGradient(d.scratch, p, 1)
	slope := make([]float64, len(d.Free))
	for k, j := range d.Free {
		slope[k] = d.scratch[j]
	}
	return slope
}

// addOuter adds weight·u·vᵀ to the upper triangle of the Hessian.
func (d *descent) addOuter(u, v []float64, weight float64) {
	n := len(u)
	for i, a := range u {
		if a != 0 {
			floats.AddScaled(d.hessian[i*n+i:(i+1)*n], weight*a, v[i:])
		}
	}
}

// include adds f(p), whose first two derivatives are given, and returns p's gradient.
func (d *descent) include(p Poly, first, second float64) []float64 {
	slope := d.slope(p)
	floats.AddScaled(d.gradient, first, slope)
	d.addOuter(slope, slope, second)
	for _, t := range p {
		for a, left := range t.Factors {
			for b, right := range t.Factors {
				if a != b {
					d.addBlock(d.Features[left], d.Features[right], first*d.at.product(t, a, b))
				}
			}
		}
	}
	return slope
}

func (d *descent) addBlock(rows, columns []int, value float64) {
	for _, row := range rows {
		i := d.position[row]
		for _, column := range columns {
			if k := d.position[column]; i >= 0 && k >= i {
				d.hessian[i*len(d.Free)+k] += value
			}
		}
	}
}

func (d *descent) differentiate() {
	clear(d.gradient)
	clear(d.hessian)
	for _, l := range d.Logs {
		value := d.at.Value(l.Poly)
		d.include(l.Poly, -l.Weight/value, l.Weight/(value*value))
	}
	for i, e := range d.Equations {
		d.include(e, d.multipliers[i]+d.penalties[i]*d.at.Value(e), d.penalties[i])
	}
	if d.Pull != 0 {
		num, den := d.at.Value(d.Num), d.at.Value(d.Den)
		up, down := d.include(d.Num, d.Pull/den, 0), d.include(d.Den, -d.Pull*num/(den*den), 2*d.Pull*num/(den*den*den))
		d.addOuter(up, down, -d.Pull/(den*den))
		d.addOuter(down, up, -d.Pull/(den*den))
	}
	for k, j := range d.Free {
		below, above := d.at.X[j]-d.Lo[j], d.Hi[j]-d.at.X[j]
		d.gradient[k] += d.barrier/above - d.barrier/below
		d.hessian[k*len(d.Free)+k] += d.below[k]/below + d.above[k]/above
	}
}

// direction solves for Newton's step, with the least damping that makes the Hessian positive.
func (d *descent) direction() []float64 {
	n := len(d.Free)
	step := floats.ScaleTo(make([]float64, n), -1, d.gradient)
	for d.damping /= 8; d.damping < 1e20; d.damping = max(4*d.damping, 1e-9) {
		d.factor = append(d.factor[:0], d.hessian...)
		for k := range n {
			d.factor[k*n+k] += d.damping
		}
		if root, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: d.factor}); ok {
			vector := blas64.Vector{N: n, Inc: 1, Data: step}
			blas64.Trsv(blas.Trans, root, vector)
			blas64.Trsv(blas.NoTrans, root, vector)
			return step
		}
	}
	return make([]float64, n)
}

// step moves once, and returns how much lower the full step expected to get.
func (d *descent) step() float64 {
	const reach, enough = 0.99, 1e-4
	d.differentiate()
	direction := d.direction()
	expected, length := -floats.Dot(direction, d.gradient), 1.0
	for k, j := range d.Free {
		if direction[k] < 0 {
			length = min(length, reach*(d.Lo[j]-d.at.X[j])/direction[k])
		} else if direction[k] > 0 {
			length = min(length, reach*(d.Hi[j]-d.at.X[j])/direction[k])
		}
	}
	merit := d.merit(d.at)
	for ; length > 1e-10; length /= 3 {
		x := slices.Clone(d.at.X)
		for k, j := range d.Free {
			x[j] += length * direction[k]
		}
		next := d.At(x)
		if d.merit(next) <= merit-enough*length*expected+1e-15*math.Abs(merit) {
			for k, j := range d.Free {
				d.below[k] = d.follow(d.below[k], d.at.X[j]-d.Lo[j], x[j]-d.Lo[j])
				d.above[k] = d.follow(d.above[k], d.Hi[j]-d.at.X[j], d.Hi[j]-x[j])
			}
			d.at = next
			return expected
		}
	}
	return 0
}

// follow updates a limit's multiplier as the distance from it changes, keeping it near the central path.
func (d *descent) follow(multiplier, before, after float64) float64 {
	central := d.barrier / after
	return max(central/100, min((d.barrier-multiplier*(after-before))/before, central*100))
}

// Approach returns a rough minimum, as a start. It does not insist on equations that cannot be met.
func (p *Problem) Approach(ctx context.Context, x []float64) []float64 {
	const barrier, steps = 1e-4, 15
	d := newDescent(p, x, barrier)
	for range steps {
		if len(p.Free) == 0 || ctx.Err() != nil || d.step() <= barrier {
			break
		}
	}
	return d.at.X
}
