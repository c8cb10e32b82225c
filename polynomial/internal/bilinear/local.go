package bilinear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// linearise solves the program with each product replaced by its tangent at x, whose
// error costs penalty. Each factor stays within a share of its width from x, and each
// positive variable above floor, or its own if that is higher.
func (s *search) linearise(x []float64, share, floor, penalty float64) bool {
	n := len(s.Variables)
	if s.elastic == nil {
		s.elastic = s.base.widened(2 * len(s.Products))
	}
	s.current.set(s.elastic)
	for j, v := range s.Variables {
		if v.Floor > 0 {
			s.current.limit(j, s.whole.clamp(j, max(floor, v.Floor)), s.whole.hi[j])
		}
	}
	for _, j := range s.factors {
		lo, hi := s.current.lo[j], s.current.hi[j]
		at, reach := max(lo, min(x[j], hi)), share*max(s.start.width(j), 1e-3)
		s.current.limit(j, max(lo, at-reach), min(hi, at+reach))
	}
	cost := slices.Clone(s.objective.terms)
	for k, p := range s.Products {
		tangent := s.tangent(p, x[p.A], x[p.B], 1)
		tangent.terms, tangent.equal = append(tangent.terms, floatTerm{n + 2*k, 1}, floatTerm{n + 2*k + 1, -1}), true
		s.current.add(0, tangent)
		cost = append(cost, floatTerm{n + 2*k, penalty}, floatTerm{n + 2*k + 1, penalty})
	}
	return s.current.minimise(cost) && !s.spent()
}

// descend looks for a local minimum near x, and lowers the cutoff if it finds a better one than is known.
// Rounding swamps a positive variable that is near zero, so it lets them fall only while that helps.
func (s *search) descend(x []float64, within floatBox) {
	share := 1e-3
	for _, j := range s.factors {
		share = max(share, within.width(j)/max(s.start.width(j), 1e-3))
	}
	for _, floor := range [...]float64{1e-3, 1e-5, 1e-7, 1e-8, 1e-9} {
		found := s.converge(x, min(share, 1), floor)
		if found == nil && floor < 1e-3 {
			return
		}
		if found != nil {
			fromBest := len(s.candidates) > 0 && slices.Equal(x, s.candidates[len(s.candidates)-1])
			if !s.accept(found) && floor < 1e-3 && fromBest {
				return
			}
			x, share = found, 1000*floor
		}
		held := false
		for j, v := range s.Variables {
			held = held || v.Floor > 0 && v.Floor < floor && x[j] < 2*floor
		}
		if !held {
			return
		}
	}
}

// converge returns a local minimum by successive linear programs, or nil.
func (s *search) converge(x []float64, share, floor float64) (found []float64) {
	const maxSteps, converged, nearly = 50, 1e-13, 1e-10
	penalty, merit, best := 20*(1+math.Abs(s.objective.value(x))), math.Inf(1), math.Inf(1)
	for step := 0; step < maxSteps && share > 1e-12; step++ {
		if !s.linearise(x, share, floor, penalty) {
			break
		}
		moved := floats.Distance(x, s.point(), math.Inf(1))
		x = slices.Clone(s.point())
		residual, value := s.residual(x), s.objective.value(x)
		strain := floats.Norm(s.current.value[len(x):s.current.n], math.Inf(1))
		if residual < nearly && math.IsInf(best, 1) {
			found = x // the linear programs' own tolerance may allow no better
		}
		switch {
		case residual < converged*(1+math.Abs(value)):
			if value >= best-s.Gap/100 {
				return found
			}
			found, best = x, value
		case strain > residual/2 && (moved < 1e-9 || value+penalty*residual > merit-1e-3*penalty*residual):
			// The tangents themselves cannot be met here.
			if penalty > 1e4 {
				return found
			}
			penalty, merit, share = penalty*30, math.Inf(1), min(1, share*4)
			continue
		case residual < 1e-4 && value > s.cutoff+math.Sqrt(residual):
			return found
		}
		if value+penalty*residual > merit-1e-3*penalty*residual {
			share /= 4
		}
		merit = min(merit, value+penalty*residual)
	}
	return found
}

// accept keeps a point if it is better than any so far.
func (s *search) accept(x []float64) bool {
	const slack = 1e-11 // so that the exact value is not above the cutoff
	value := s.objective.value(x)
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

// inwards returns a direction from x that leaves as many of its tight limits as can
// be left, so that a point a little way along it stays feasible when rounded. It also returns the others.
func (s *search) inwards(x []float64, limits []Form) (direction []float64, held []Form) {
	const share, left, maxRounds = 1e-3, 1e-9, 12
	direction = make([]float64, len(x))
	if !s.linearise(x, share, 0, 1e4) {
		return direction, limits
	}
	for j := len(x); j < s.current.n; j++ {
		s.current.limit(j, 0, 0)
	}
	for j, v := range s.Variables {
		if v.Floor > 0 {
			s.current.limit(j, max(s.current.lo[j], x[j]/2), s.current.hi[j])
		}
	}
	for round, count := 0, -1; round < maxRounds && len(limits) != count; round++ {
		count = len(limits)
		var cost []floatTerm
		for _, limit := range limits {
			for _, t := range limit.Terms {
				cost = append(cost, floatTerm{t.Variable, -t.Coefficient.Float()})
			}
		}
		if !s.current.minimise(cost) {
			break
		}
		floats.Add(direction, s.point())
		floats.Sub(direction, x)
		limits = slices.DeleteFunc(limits, func(f Form) bool { return rounded(Row{Form: f}).value(s.point()) > left })
	}
	return direction, limits
}
