package lp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// PriceTolerance is the reduced cost that the floating-point search treats as zero.
const PriceTolerance = 1e-9

const (
	zeroTolerance   = 1e-12 // a basic value this small is zero
	pivotTolerance  = 1e-7  // no smaller entry is a pivot
	driftTolerance  = 1e-9  // error in a basic column's reduced cost that forces a fresh inverse
	staleScore      = 0.15  // the pool is refilled when its best score has fallen to this share
	checkInterval   = 64    // pivots between looks at drift and progress
	contextInterval = 16    // and at the context
	maxRestarts     = 12    // times that a small search may find its objective or its inverse wrong
)

// Simplex is the default [Solver]: a revised primal simplex that generates
// its columns.
//
// It starts from any basis, feasible or not, by minimising the sum of
// infeasibilities. Entering columns come from a pool, by steepest edge.
// Degenerate ties are broken by a random perturbation of the variables at zero
// that never touches their values (Wolfe's method), which prevents cycling.
type Simplex struct{}

// Name implements [Solver].
func (Simplex) Name() string { return "native" }

// Search implements [Solver].
func (Simplex) Search(ctx context.Context, p Problem, start Basis) (Basis, error) {
	e, err := Estimated(ctx, p, start)
	return e.Basis, err
}

// An Estimate is where [Simplex] ends, in floating point and with no proof.
type Estimate struct {
	Basis Basis
	// Values has the value of each entry of the basis.
	Values []float64
	// Duals are for the costs of [Source.Approximate], or, if the basis is not
	// Feasible, for the sum of its infeasibilities.
	Duals    []float64
	Feasible bool
}

// Estimated searches for a program's optimum without proving it, for callers
// that only want to know where to look next.
func Estimated(ctx context.Context, p Problem, start Basis) (Estimate, error) {
	s := newSearch(p)
	s.invert(ctx, start)
	// The cost guides the first attempt at feasibility, which then ends near the optimum.
	guidance := 0.01
	// If rounding keeps undoing the work, exact arithmetic must take over.
	for restarts := maxRestarts + len(p.RHS)/4; ; restarts-- {
		feasible := s.classify(guidance)
		before := s.pivots
		stop, err := s.run(ctx, feasible)
		settled := feasible || (guidance == 0 && (s.pivots == before || stop == unbounded))
		switch {
		case err != nil:
			return Estimate{}, err
		case restarts == 0 || (settled && stop != drifted && stop != becameFeasible):
			return Estimate{s.basis(), s.x, s.duals, feasible}, nil
		case stop == drifted:
			s.invert(ctx, s.basis())
		case stop != becameFeasible:
			guidance = 0
		}
	}
}

// A role is how a basic variable takes part in the ratio test.
type role int8

const (
	ordinary role = iota // a column at or above zero
	pinned               // an artificial at zero, which leaves as soon as it would move
	tooHigh              // an artificial above zero
	tooLow               // anything below zero
)

// roleOf classifies a basic variable by the sign of its value.
func roleOf(artificial bool, sign int) role {
	switch {
	case sign < 0:
		return tooLow
	case !artificial:
		return ordinary
	case sign > 0:
		return tooHigh
	}
	return pinned
}

// penalty is the variable's cost in the sum of infeasibilities.
func (r role) penalty() int { return [...]int{tooHigh: 1, tooLow: -1}[r] }

// side is the sign that the variable keeps until it leaves.
func (r role) side() int { return [...]int{ordinary: 1, tooHigh: 1, tooLow: -1}[r] }

type search struct {
	Problem
	rhs        []float64
	inverse    inverse
	basic      []*candidate // nil for an artificial
	x          []float64
	nudge      []float64 // the perturbation of each variable that is at zero
	roles      []role
	duals      []float64
	costWeight float64
	pool       pool
	direction  direction
	row        []float64
	random     *rand.Rand
	pivots     int
}

func newSearch(p Problem) *search {
	m := len(p.RHS)
	vector := func() []float64 { return make([]float64, m) }
	s := &search{
		Problem: p, rhs: vector(), basic: make([]*candidate, m), x: vector(), nudge: vector(),
		roles: make([]role, m), duals: vector(), direction: direction{values: vector()}, row: vector(),
		random: rand.New(rand.NewPCG(1, 2)),
	}
	for i, b := range p.RHS {
		s.rhs[i] = Float(b)
	}
	return s
}

func (s *search) basis() Basis {
	basis := make(Basis, len(s.basic))
	for i, c := range s.basic {
		if c != nil {
			basis[i] = c.key
		}
	}
	return basis
}

// invert installs as many of the columns of start as are independent.
// If ctx ends it stops short, and leaves run to say so.
func (s *search) invert(ctx context.Context, start Basis) {
	s.inverse.reset(len(s.x))
	clear(s.basic)
	for j, key := range start {
		if j%contextInterval == 0 && ctx.Err() != nil {
			break
		}
		if key == nil {
			continue
		}
		c := s.pool.take()
		c.key = append(c.key[:0], key...)
		s.Source.Approximate(key, &c.FloatColumn)
		s.direction.set(s.inverse, &c.FloatColumn)
		at, largest := -1, pivotTolerance
		for _, i := range s.direction.nonzero {
			reserved := len(start) == len(s.basic) && start[i] == nil
			if size := math.Abs(s.direction.values[i]); s.basic[i] == nil && !reserved && size > largest {
				at, largest = i, size
			}
		}
		if at >= 0 {
			s.inverse.replace(at, &s.direction, s.row)
			s.basic[at] = c
		}
	}
	clear(s.x)
	for j, b := range s.rhs {
		floats.AddScaled(s.x, b, s.inverse.column(j))
	}
}

// classify gives each basic variable its role, sets the duals of the objective
// that follows from them, and reports whether the basis is feasible.
func (s *search) classify(guidance float64) bool {
	feasible := true
	for i, x := range s.x {
		sign := 0
		if math.Abs(x) > 10*zeroTolerance {
			sign = int(math.Copysign(1, x))
		} else {
			s.x[i] = 0
		}
		s.roles[i] = roleOf(s.basic[i] == nil, sign)
		s.perturb(i)
		feasible = feasible && s.roles[i].penalty() == 0
	}
	s.costWeight = guidance
	if feasible {
		s.costWeight = 1
	}
	for i := range s.row {
		s.row[i] = s.basicCost(i)
	}
	for j := range s.duals {
		s.duals[j] = floats.Dot(s.row, s.inverse.column(j))
	}
	s.pool.keep(0)
	return feasible
}

func (s *search) basicCost(i int) float64 {
	cost := float64(s.roles[i].penalty())
	if s.basic[i] != nil {
		cost += s.costWeight * s.basic[i].Cost
	}
	return cost
}

func (s *search) perturb(i int) { s.nudge[i] = float64(s.roles[i].side()) * (1 + s.random.Float64()) }

type stop int

const (
	noImprovement stop = iota
	becameFeasible
	unbounded
	drifted
)

// run pivots on the objective that classify set.
func (s *search) run(ctx context.Context, feasible bool) (stop, error) {
	threshold, since := 0.0, 0
	for {
		at, score := s.pool.steepest()
		stale := score <= threshold || since > 4+len(s.x)/4
		if (stale || s.pivots%contextInterval == 0) && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if stale {
			s.refill()
			if at, score = s.pool.steepest(); at < 0 {
				return noImprovement, nil
			}
			threshold, since = score*staleScore, 0
		}
		if s.pivots >= s.pivotLimit() {
			return 0, ErrIterationLimit
		}
		s.direction.set(s.inverse, &s.pool.live[at].FloatColumn)
		leaving := s.ratioTest()
		if leaving < 0 {
			return unbounded, nil
		}
		s.pivot(at, leaving)
		since++
		if !feasible && !s.infeasible() {
			return becameFeasible, nil
		}
		if s.pivots%checkInterval == 0 {
			if s.Progress != nil {
				s.Progress(checkInterval)
			}
			if s.hasDrifted() {
				return drifted, nil
			}
		}
	}
}

func (s *search) infeasible() bool {
	for i, role := range s.roles {
		if role.penalty() != 0 && s.x[i] != 0 {
			return true
		}
	}
	return false
}

func (s *search) hasDrifted() bool {
	scale := 1 + floats.Norm(s.duals, math.Inf(1))
	for i, c := range s.basic {
		if c != nil && math.Abs(s.basicCost(i)-c.Dot(s.duals)) > driftTolerance*scale {
			return true
		}
	}
	return false
}

// ratioTest returns the position that leaves along the direction, or -1.
func (s *search) ratioTest() int {
	d := s.direction.values
	stuck, degenerate, moving := -1, -1, -1
	var leastNudge, leastStep float64
	for _, i := range s.direction.nonzero {
		size := math.Abs(d[i])
		switch {
		case size < pivotTolerance:
		case s.roles[i] == pinned:
			if stuck < 0 || size > math.Abs(d[stuck]) {
				stuck = i
			}
		case float64(s.roles[i].side())*d[i] < 0:
		case s.x[i] == 0:
			if step := s.nudge[i] / d[i]; degenerate < 0 || step < leastNudge {
				degenerate, leastNudge = i, step
			}
		default:
			step := s.x[i] / d[i]
			tied := moving >= 0 && math.Abs(step-leastStep)*size < zeroTolerance/2
			if moving < 0 || (tied && size > math.Abs(d[moving])) || (!tied && step < leastStep) {
				moving, leastStep = i, step
			}
		}
	}
	for _, i := range [...]int{stuck, degenerate} {
		if i >= 0 {
			return i
		}
	}
	return moving
}

// pivot brings in the pool's column at, whose direction is set, at position p.
func (s *search) pivot(at, p int) {
	d := &s.direction
	step, nudge := s.x[p]/d.values[p], s.nudge[p]/d.values[p]
	weight := 1.0
	for _, i := range d.nonzero {
		weight += d.values[i] * d.values[i]
		side := float64(s.roles[i].side())
		if step == 0 {
			s.nudge[i] -= nudge * d.values[i]
		} else if s.x[i] -= step * d.values[i]; side*s.x[i] < zeroTolerance {
			s.x[i], s.nudge[i] = 0, 0
		}
		if s.x[i] == 0 && side*s.nudge[i] <= 0 {
			s.perturb(i)
		}
	}
	entering, leaving := s.pool.live[at], s.basic[p]
	s.pool.live = slices.Delete(s.pool.live, at, at+1)
	s.inverse.replace(p, d, s.row)
	floats.AddScaled(s.duals, entering.reduced, s.row)
	s.pool.update(s.row, entering.reduced, weight)
	s.basic[p], s.x[p], s.nudge[p], s.roles[p] = entering, step, nudge, ordinary
	if nudge <= 0 {
		s.perturb(p)
	}
	if leaving != nil {
		s.pool.spare = append(s.pool.spare, leaving)
	}
	s.pivots++
}
