package bilinear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// linearise loads the program with each product replaced by its tangent at x,
// and each factor kept within a share of its width from x.
func (s *search) linearise(x []float64, share float64) bool {
	b := s.whole.clone()
	for j, v := range s.Variables {
		b.lo[j] = max(b.lo[j], min(v.Floor, b.hi[j]))
		if v.Floor == 0 {
			b.lo[j] = s.whole.lo[j]
		}
	}
	for _, j := range s.factors {
		at, reach := b.clamp(j, x[j]), share*max(s.start.width(j), 1e-3)
		b.lo[j], b.hi[j] = b.clamp(j, at-reach), b.clamp(j, at+reach)
	}
	s.load(b)
	for _, p := range s.Products {
		tangent := s.tangent(p, x[p.A], x[p.B], 1)
		tangent.equal = true
		s.current.add(0, tangent)
	}
	return s.current.minimise(s.objective.terms)
}

// descend looks for a local minimum near x by successive linear programs, and
// lowers the cutoff if it finds a better one than is known.
func (s *search) descend(x []float64, within floatBox) {
	const maxSteps, converged = 40, 1e-11
	share := 1e-3
	for _, j := range s.factors {
		share = max(share, within.width(j)/max(s.start.width(j), 1e-3))
	}
	last, failures := math.Inf(1), 0
	for range maxSteps {
		if !s.linearise(x, share) {
			// The step was too short to mend the products' errors.
			failures++
			if failures > 2 || share >= 1 {
				return
			}
			share *= 4
			continue
		}
		x = slices.Clone(s.point())
		residual, value := s.residual(x), s.objective.value(x)
		if residual < converged {
			if !s.accept(x, value) {
				return
			}
			continue
		}
		if residual < 1e-4 && value > s.cutoff+1e-2*math.Sqrt(residual) {
			return
		}
		if residual > last/2 {
			share /= 3
		}
		last = residual
	}
}

// accept keeps a point if it is better than any so far.
func (s *search) accept(x []float64, value float64) bool {
	const slack = 1e-11 // so that the exact value is not above the cutoff
	value += slack * (1 + math.Abs(value))
	if value >= s.cutoff-s.Gap/100 {
		return false
	}
	for _, row := range s.rows {
		excess := row.value(x)
		if excess < -1e-8 || row.equal && excess > 1e-8 {
			return false
		}
	}
	s.candidates, s.cutoff = append(s.candidates, x), value
	return true
}

// inwards returns a direction from x that leaves as many of its tight limits as
// can be left, so that a point a little way along it stays feasible when rounded.
func (s *search) inwards(x []float64) []float64 {
	const share, tight, maxRounds = 1e-3, 1e-9, 12
	direction := make([]float64, len(x))
	if !s.linearise(x, share) {
		return direction
	}
	var limits []floatRow
	for j := range x {
		limits = append(limits,
			floatRow{terms: []floatTerm{{j, 1}}, constant: -s.whole.lo[j]},
			floatRow{terms: []floatTerm{{j, -1}}, constant: s.whole.hi[j]})
	}
	limits = slices.DeleteFunc(append(limits, s.rows...), func(r floatRow) bool { return r.equal || r.value(x) > tight })
	for round, count := 0, -1; round < maxRounds && len(limits) != count; round++ {
		count = len(limits)
		var cost []floatTerm
		for _, limit := range limits {
			for _, t := range limit.terms {
				cost = append(cost, floatTerm{t.variable, -t.coefficient})
			}
		}
		s.current.minimise(cost)
		floats.Add(direction, s.point())
		floats.Sub(direction, x)
		limits = slices.DeleteFunc(limits, func(r floatRow) bool { return r.value(s.point()) > 100*tight })
	}
	return direction
}
