package table

import "slices"

// pseudoValues are the infinitesimal jackknife of a law on knots, in the form of
// Robins and Rotnitzky (1992). A participant's pseudo-value is their own shares,
// inflated for the chance of being censored first; if they were censored, the mean
// shares of those followed longer, likewise; less that mean for each censoring that
// they were at risk of, times its hazard.
//
// So an entry is the same for all who have passed its knot, and is in proportion to
// its total for all who have yet to reach it. That keeps the storage linear.
type pseudoValues struct {
	total, passed []float64 // by slot
}

const nearSlots = 4

type stepValues struct {
	// near has the slots of the knots on either side of the step.
	near [nearSlots]float64
	// ahead multiplies the total of any later slot.
	ahead float64
}

// pseudoValues returns what the law's participants have in common, and what each step has of its own.
func (l *law) pseudoValues(knots []Knot) (*pseudoValues, []stepValues) {
	slots := paddedSlots(len(knots))
	p := &pseudoValues{total: make([]float64, slots), passed: make([]float64, slots)}
	steps := make([]stepValues, 0, len(l.steps))
	for s := range l.sharing(knots) {
		s.addTo(p.total, s.mass)
	}
	later, followed := slices.Clone(p.total), l.laterWeights()
	own := make([]float64, slots)
	ahead := 0.0
	for s := range l.sharing(knots) {
		first := slot(s.knot, false)
		var values stepValues
		if s.ending == censored {
			remaining := followed[len(steps)]
			hazard := s.weight / (s.weight + remaining)
			for k := first; k < slots; k++ {
				p.passed[k] -= hazard * later[k] / remaining
			}
			ahead -= hazard / remaining
			for k := range values.near {
				values.near[k] = p.passed[first+k] + later[first+k]/remaining
			}
			values.ahead = ahead + 1/remaining
		} else {
			s.addTo(later, -s.mass)
			s.addTo(own, s.mass/s.weight)
			for k := range values.near {
				values.near[k], own[first+k] = p.passed[first+k]+own[first+k], 0
			}
			values.ahead = ahead
		}
		steps = append(steps, values)
	}
	return p, steps
}

// laterWeights returns the weight of the steps after each one.
func (l *law) laterWeights() []float64 {
	weights := make([]float64, len(l.steps))
	for i := len(weights) - 2; i >= 0; i-- {
		weights[i] = weights[i+1] + l.steps[i+1].weight
	}
	return weights
}
