package table

import (
	"math"
	"slices"
)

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

// A Comparison says what [Table.Values] estimates, and in which groups.
type Comparison struct {
	// Group returns 0 or 1 for the arms and treatments in the two groups, and otherwise a negative number.
	Group func(Cell) int
	// Score gives what a value or a time counts for.
	Score func(Knot) float64
	// CensorAtSwitch ends a participant's follow-up when they switch. Otherwise switches are ignored.
	CensorAtSwitch bool
}

// Values returns a number for each record of a table with a [Scale], whose weighted
// mean in each stratum and group is the usual estimate of the mean score. That is the
// score of a measurement, or the Kaplan–Meier pseudo-value of the score of a time.
// As is usual, a curve that ends before the horizon is carried on level.
// The number is NaN for a record in neither group, or with no outcome.
func (t *Table) Values(c Comparison) []float64 {
	r := t.Records
	values, groupOf := make([]float64, r.Len()), make([]int32, r.Len())
	for i := range values {
		cell := r.Cell(i)
		values[i], groupOf[i] = math.NaN(), -1
		if group := c.Group(cell); group >= 0 {
			groupOf[i] = int32(2*cell.Stratum + group)
		}
	}
	if m := r.Measurement; m != nil {
		for i, value := range m.Values {
			if groupOf[i] >= 0 && !math.IsNaN(value) {
				values[i] = c.Score(Knot{value, At})
			}
		}
		return values
	}
	r.cache.Lock()
	sorted := r.observations(c.CensorAtSwitch)
	r.cache.Unlock()
	all := r.fitLaws(sorted, 2*t.NumStrata(), groupOf, func(ending) ending { return censored })
	byStep := make([][]float64, len(all.of))
	for group, l := range all.of {
		byStep[group] = l.pseudoScores(func(s *step) float64 {
			if s.ending == outlived {
				return c.Score(Knot{r.FollowUp.Horizon, JustAbove})
			}
			return c.Score(s.place())
		})
	}
	for i, position := range all.step {
		if position >= 0 {
			values[i] = byStep[groupOf[i]][position]
		}
	}
	return values
}

// pseudoScores is [law.pseudoValues] for a single score.
func (l *law) pseudoScores(score func(*step) float64) []float64 {
	later := 0.0
	for i := range l.steps {
		later += l.steps[i].mass * score(&l.steps[i])
	}
	values, passed := l.laterWeights(), 0.0
	for i := range l.steps {
		s, remaining := &l.steps[i], values[i]
		if s.ending == censored {
			passed -= s.weight / (s.weight + remaining) * later / remaining
			values[i] = passed + later/remaining
		} else {
			later -= s.mass * score(s)
			values[i] = passed + s.mass/s.weight*score(s)
		}
	}
	return values
}

// WithValues returns a table of the same participants whose outcome is one number
// for each record, such as those of [Table.Values]. Its only knots are their extremes,
// so it serves for means and their sampling error.
func (t *Table) WithValues(values []float64) (*Table, error) {
	m := &Measurement{Values: values, Lowest: math.Inf(1), Highest: math.Inf(-1)}
	for _, value := range values {
		if !math.IsNaN(value) {
			m.Lowest, m.Highest = min(m.Lowest, value), max(m.Highest, value)
		}
	}
	if m.Lowest > m.Highest {
		m.Lowest = 0
	}
	if m.Lowest >= m.Highest {
		m.Highest = m.Lowest + max(1, math.Abs(m.Lowest))
	}
	measured := *t
	r := &Records{Stratum: t.Records.Stratum, Z: t.Records.Z, X: t.Records.X, Units: t.Records.Units, Measurement: m}
	measured.Records = r
	// Between two knots, a group's values are shared just as their mean is.
	all := make([]*law, t.groups())
	for group := range all {
		all[group] = &law{steps: make([]step, 1)}
	}
	for i, value := range values {
		l := all[t.group(r.Cell(i))]
		if math.IsNaN(value) {
			l.missingWeight += r.weight(i)
			l.missing += r.People(i)
		} else {
			l.weight += r.weight(i)
			l.steps[0].value += r.weight(i) * value
			l.steps[0].people += r.People(i)
		}
	}
	for _, l := range all {
		if l.weight == 0 {
			l.steps = nil
		} else {
			l.steps[0].value, l.steps[0].mass = max(m.Lowest, min(l.steps[0].value/l.weight, m.Highest)), l.weight
		}
	}
	return measured.fill(&Scale{Knots: r.ends()}, all)
}
