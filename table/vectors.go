package table

import (
	"math"
	"slices"
)

// A Share is one entry of a participant's vector over the cells.
type Share struct {
	Cell  Cell
	Share float64
}

// Vectors gives each record's vector over the cells of its sample. A sample's table
// is the weighted mean of its records' vectors, and varies as that mean would.
// It is safe for concurrent use.
//
// A categorical outcome is 1 in its cell, and a measurement is shared between two
// knots. Where cells are estimated from other participants, as under independent
// censoring, the vector is a pseudo-value: the estimate plus the participant's
// influence on it. Its entries still add up to 1, but may be negative.
type Vectors struct {
	table *Table
	laws  *laws
	// pseudo has an entry for each group. It is nil for those with no censoring.
	pseudo []*pseudoValues
}

// Vectors returns the vectors of a table that has Records.
func (t *Table) Vectors() *Vectors {
	v := &Vectors{table: t}
	if t.Scale != nil {
		v.laws = t.laws(t.Scale.Censoring)
		v.pseudo = make([]*pseudoValues, len(v.laws.of))
		for group, l := range v.laws.of {
			if l.redistributed {
				v.pseudo[group] = l.pseudoValues(t.Scale.Knots)
			}
		}
	}
	return v
}

// Of appends the entries of a record's vector that are not zero. It takes no account
// of the record's weight or count, but a record with no weight may have no entries.
func (v *Vectors) Of(record int, shares []Share) []Share {
	t := v.table
	c := t.Records.Cell(record)
	if t.Scale == nil {
		return append(shares, Share{c, 1})
	}
	if t.Records.weight(record) == 0 {
		return shares
	}
	group, position := t.group(c), v.laws.step[record]
	if position < 0 {
		return append(shares, Share{c, 1})
	}
	add := func(slot int, share float64) {
		if share != 0 {
			c.Y = slotY(slot)
			shares = append(shares, Share{c, share})
		}
	}
	s := &v.laws.of[group].steps[position]
	knot := lastKnot(t.Scale.Knots, s.place())
	if p := v.pseudo[group]; p != nil {
		for slot := range p.total {
			add(slot, p.at(int(position), knot, slot))
		}
		return shares
	}
	shared := share(s, t.Scale.Knots, knot)
	add(shared.slots[0], 1-shared.onward)
	add(shared.slots[1], shared.onward)
	return shares
}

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
	steps         []stepValues
}

type stepValues struct {
	// near has the slots of the knots on either side of the step.
	near [4]float64
	// ahead multiplies the total of any later slot.
	ahead float64
}

func (p *pseudoValues) at(position, knot, slotNumber int) float64 {
	switch offset := slotNumber - slot(knot, false); {
	case p.total[slotNumber] == 0:
		return 0
	case offset < 0:
		return p.passed[slotNumber]
	case offset < len(p.steps[position].near):
		return p.steps[position].near[offset]
	}
	return p.steps[position].ahead * p.total[slotNumber]
}

func (l *law) pseudoValues(knots []Knot) *pseudoValues {
	slots := 2 * (len(knots) + 1)
	p := &pseudoValues{total: make([]float64, slots), passed: make([]float64, slots), steps: make([]stepValues, 0, len(l.steps))}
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
			remaining := followed[len(p.steps)]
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
		p.steps = append(p.steps, values)
	}
	return p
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
