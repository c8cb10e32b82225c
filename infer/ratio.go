package infer

import (
	"cmp"
	"context"
	"math"
)

// A ratio is a question N/D. A value t is too low for it if the lower bound on N − tD
// is above zero, so its limits are where those of N − tD reach zero.
type ratio struct {
	ends  ends
	whole span
	// signed is set if the denominator may be negative.
	signed     bool
	magnitudes [2]float64
}

func (r ratio) answer(ctx context.Context, level float64, withEstimate bool) (estimate, limits span, err error) {
	if r.signed {
		denominator, err := r.ends(ctx, 0, weights{0, 1})
		if err != nil || denominator.limit(0, level) <= 0 {
			return everywhere, everywhere, err
		}
	}
	var estimated, limited [2]float64
	for side, whole := range [2]span{r.whole, {-r.whole.upper, -r.whole.lower}} {
		s := ratioSide{ratio: r, ctx: ctx, side: side, unit: cmp.Or(r.magnitudes[0], 1) / cmp.Or(r.magnitudes[1], 1)}
		estimated[side], limited[side] = s.find(whole, level, withEstimate)
		if s.err != nil {
			return nowhere, everywhere, s.err
		}
	}
	estimate = nowhere
	if withEstimate {
		estimate = span{estimated[0], 0 - estimated[1]}
	}
	return estimate, span{limited[0], 0 - limited[1]}, nil
}

// A ratioSide finds the lower end of a ratio, or of its negation. It searches over
// the angle whose tangent is t, so that an infinite end is a point like any other.
type ratioSide struct {
	ratio
	ctx  context.Context
	side int
	unit float64 // of t
	// tried has every angle so far, with the lower end there.
	tried []triedAngle
	err   error
}

type triedAngle struct {
	angle float64
	end   lowerEnd
}

func (s *ratioSide) weights(angle float64) weights {
	sin, cos := math.Sincos(angle)
	if math.Abs(angle) == math.Pi/2 {
		cos = 0
	}
	return weights{float64(1-2*s.side) * cos, -sin * s.unit}
}

func (s *ratioSide) at(angle float64) lowerEnd {
	end, err := s.ends(s.ctx, s.side, s.weights(angle))
	s.tried, s.err = append(s.tried, triedAngle{angle, end}), cmp.Or(s.err, err)
	return end
}

func (s *ratioSide) find(whole span, level float64, withEstimate bool) (estimate, limit float64) {
	first, last := math.Atan(whole.lower/s.unit), math.Atan(whole.upper/s.unit)
	value := func(angle float64) float64 {
		switch angle {
		case first:
			return whole.lower
		case last:
			return whole.upper
		}
		return s.unit * math.Tan(angle)
	}
	if s.at(first).estimate <= 0 || first == last {
		return whole.lower, whole.lower
	}
	s.at(last)
	// The estimate need only be rough to tell how far apart the bounds are.
	tolerance := 0.3
	if withEstimate {
		tolerance = 1e-4
	}
	root := s.root(func(e lowerEnd) float64 { return e.estimate }, tolerance)
	opposite, err := s.ends(s.ctx, 1-s.side, s.weights(root.angle).negated())
	if s.err = cmp.Or(s.err, err); s.err != nil {
		return 0, 0
	}
	apart := separation(root.end, opposite)
	return value(root.angle), value(s.root(func(e lowerEnd) float64 { return e.limit(apart, level) }, 1e-4).angle)
}

// root finds where a function of the lower end first falls to zero, to within some
// standard errors. It starts from the angles tried, and uses the Anderson–Björck
// form of false position, since the function jumps where a fold changes its scores.
func (s *ratioSide) root(of func(lowerEnd) float64, tolerance float64) triedAngle {
	above, below := s.tried[0], s.tried[1]
	values := make([]float64, len(s.tried))
	for i, t := range s.tried {
		values[i] = of(t.end)
	}
	high, low := values[0], values[1]
	if high <= 0 {
		return above
	}
	for i, t := range s.tried {
		if values[i] <= 0 && t.angle < below.angle {
			below, low = t, values[i]
		}
	}
	if low > 0 {
		return below
	}
	for i, t := range s.tried {
		if values[i] > 0 && t.angle > above.angle && t.angle < below.angle {
			above, high = t, values[i]
		}
	}
	const mostSteps = 30
	previous := 0.0
	for step := 0; step < mostSteps; step++ {
		// Past a jump, the two angles close in without the value nearing zero.
		if (below.angle-above.angle)*s.unit*s.magnitudes[1] < tolerance*above.end.standardError {
			break
		}
		angle := above.angle + (below.angle-above.angle)*min(0.999, high/(high-low))
		if step%4 == 3 && step > 4 || low > -1e-12*high {
			angle = (above.angle + below.angle) / 2
		}
		t := triedAngle{angle, s.at(angle)}
		if s.err != nil {
			break
		}
		value := of(t.end)
		if math.Abs(value) < tolerance*t.end.standardError && value != 0 {
			return t
		}
		if value > 0 {
			if previous > 0 {
				low *= damping(value, high)
			}
			above, high = t, value
		} else {
			if previous < 0 {
				high *= damping(value, low)
			}
			below, low = t, value
		}
		previous = value
	}
	return above
}

func damping(value, last float64) float64 {
	if factor := 1 - value/last; factor > 0 {
		return factor
	}
	return 0.5
}
