package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mathext"
)

// A search finds the least value of a question that a profile accepts.
//
// The deviance only grows away from the fitted bounds, but its degrees of freedom
// jump, so the accepted values can have gaps. The search steps inwards from where no
// degrees of freedom could suffice. Its grid does not depend on the level, so that
// every level sees the same jumps and the intervals nest.
type search struct {
	ctx context.Context
	at  func(t float64) (verdict, error)
	// from is the fitted bound, and to, below it, is the end of the question's range.
	from, to   float64
	level      float64
	maxFreedom int

	quantiles map[int]float64
	grid      map[int]probe
	probes    int
	err       error // the first failure; later probes return at once
}

// A probe is a fit at a distance from the fitted bound.
type probe struct {
	distance float64
	verdict
}

// The grid's distances are gridRatio to the powers nearest to farthest. The last is
// within a share e⁻¹¹ of the range's end, and stands for it.
const (
	gridRatio         = 1.25
	nearest, farthest = -170, 11
	// halvings is how often a step of the grid is split where the face changes.
	halvings = 3
	// maxProbes is far more than a search takes, unless rounding makes the deviance
	// waver about its limit. The search then settles for an end that is too far out.
	maxProbes = 500
)

// value maps distances from 0 to ∞ onto the values between from and to. It is
// linear at first and logarithmic in the end, as the deviance is.
func (s *search) value(distance float64) float64 {
	switch fromInfinity, toInfinity := math.IsInf(s.from, 0), math.IsInf(s.to, 0); {
	case fromInfinity && toInfinity:
		return 1/distance - math.Expm1(distance)
	case fromInfinity:
		return s.to + 1/math.Expm1(distance)
	case toInfinity:
		return s.from - max(1, math.Abs(s.from))*math.Expm1(distance)
	}
	return s.from + (s.from-s.to)*math.Expm1(-distance)
}

func (s *search) quantile(freedom int) float64 {
	q, ok := s.quantiles[freedom]
	if !ok {
		q = 2 * mathext.GammaIncRegCompInv(float64(freedom)/2, 1-s.level)
		s.quantiles[freedom] = q
	}
	return q
}

// closeEnough is the relative error in the deviance at which an end is found.
const closeEnough = 1e-5

func (s *search) accepts(p probe) bool { return p.excess <= s.quantile(p.freedom)*(1+closeEnough) }

func (s *search) probe(distance float64) probe {
	p := probe{distance, verdict{freedom: 1}}
	if s.probes++; s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err == nil {
		p.verdict, s.err = s.at(s.value(distance))
	}
	return p
}

func (s *search) gridProbe(k int) probe {
	p, ok := s.grid[k]
	if !ok {
		p = s.probe(math.Pow(gridRatio, float64(k)))
		s.grid[k] = p
	}
	return p
}

func (s *search) run(people float64) (float64, error) {
	s.quantiles, s.grid = map[int]float64{}, map[int]probe{}
	k := s.outerLimit(int(math.Log(2/math.Sqrt(people)) / math.Log(gridRatio)))
	if s.accepts(s.gridProbe(k)) {
		return s.to, s.err
	}
	for ; k > nearest && s.err == nil; k-- {
		if distance, ok := s.refine(s.gridProbe(k-1), s.gridProbe(k), halvings); ok {
			return s.value(distance), s.err
		}
	}
	return s.from, s.err
}

// outerLimit returns the first point of the grid past which nothing is accepted.
func (s *search) outerLimit(k int) int {
	limit := s.quantile(max(1, s.maxFreedom)) * (1 + closeEnough)
	within, beyond := nearest-1, farthest+1
	for beyond-within > 1 && s.err == nil {
		k = max(within+1, min(beyond-1, k))
		excess := s.gridProbe(k).excess
		if excess > limit {
			beyond = k
		} else {
			within = k
		}
		// Guess that the deviance grows as the square of the distance.
		const longestJump = 12
		k += int(math.Round(max(-longestJump, min(longestJump, math.Log(limit/excess)/math.Log(gridRatio*gridRatio)))))
	}
	return min(beyond, farthest)
}

// refine is outermost for a step of the grid. Between two faces of the model the fit
// may cross the edge that they share, which has one more degree of freedom.
func (s *search) refine(inner, outer probe, halvings int) (float64, bool) {
	if halvings == 0 || inner.face == outer.face || inner.excess > s.quantile(max(inner.freedom, outer.freedom)+1) {
		return s.outermost(inner, outer)
	}
	middle := s.probe((inner.distance + outer.distance) / 2)
	if distance, ok := s.refine(middle, outer, halvings-1); ok {
		return distance, true
	}
	return s.refine(inner, middle, halvings-1)
}

// outermost returns the greatest accepted distance between two probes, of which
// the outer is not accepted. It takes it that no point between them has more degrees
// of freedom than both, until a probe shows otherwise.
func (s *search) outermost(inner, outer probe) (float64, bool) {
	freedom := max(inner.freedom, outer.freedom)
	limit := s.quantile(freedom)
	if inner.excess > limit*(1+closeEnough) || s.err != nil {
		return 0, false
	}
	if s.probes > maxProbes {
		return outer.distance, true
	}
	if outer.distance-inner.distance < closeEnough*outer.distance ||
		(inner.freedom == freedom && inner.excess >= limit*(1-closeEnough)) {
		return inner.distance, s.accepts(inner)
	}
	var middle probe
	if outer.excess > limit*(1+closeEnough) {
		middle = s.crossing(inner, outer, limit)
	}
	if middle.distance <= inner.distance || middle.distance >= outer.distance {
		// The degrees of freedom jump somewhere between.
		middle = s.probe((inner.distance + outer.distance) / 2)
	}
	if s.accepts(middle) || middle.excess < limit*(1-closeEnough) || middle.freedom > freedom {
		if distance, ok := s.outermost(middle, outer); ok {
			return distance, true
		}
	}
	return s.outermost(inner, middle)
}

// crossing finds where the deviance meets a limit, by the Anderson–Björck method on
// its square root, which is nearly straight.
func (s *search) crossing(inner, outer probe, limit float64) probe {
	miss := func(p probe) float64 { return math.Sqrt(p.excess/limit) - 1 }
	kept, keptMiss, last := inner, miss(inner), outer
	for range 30 {
		lastMiss := miss(last)
		next := s.probe(last.distance + (kept.distance-last.distance)*lastMiss/(lastMiss-keptMiss))
		if math.Abs(miss(next)) < closeEnough/3 || math.Abs(kept.distance-last.distance) < closeEnough*last.distance || s.err != nil {
			return next
		}
		switch shrink := 1 - miss(next)/lastMiss; {
		case shrink > 1:
			kept, keptMiss = last, lastMiss
		case shrink > 0:
			keptMiss *= shrink
		default:
			keptMiss /= 2
		}
		last = next
	}
	return last
}
