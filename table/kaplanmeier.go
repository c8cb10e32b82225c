package table

import (
	"math"
	"slices"
)

// A Comparison says which Kaplan–Meier curves [Table.PseudoValues] is about, and what of them.
type Comparison struct {
	// Group returns 0 or 1 for the arms and treatments in the two groups, and otherwise a negative number.
	Group func(Cell) int
	// RestrictedMean asks for the area under each curve, and not its height at the horizon.
	RestrictedMean bool
	// CensorAtSwitch ends a participant's follow-up when they switch. Otherwise switches are ignored.
	CensorAtSwitch bool
}

// A curve is Kaplan–Meier's estimate in one group, on its way through the observations.
// It is [law.pseudoValues] for a single score. Ties may be taken one at a time.
type curve struct {
	records      int
	total, after float64 // weights: of everyone, and of those not yet passed
	inflation    float64
	// later is the weighted score that is yet to come, and passed what the censoring so far takes off.
	later, passed float64
}

// next passes one observation, and returns its pseudo-value. That is right only
// if later began as the curve's whole weighted score.
func (c *curve) next(weight, score float64, isCensored bool) float64 {
	c.records, c.after = c.records-1, c.after-weight
	if !isCensored || c.records == 0 {
		c.later -= c.inflation * weight * score
		return c.passed + c.inflation*score
	}
	after := max(c.after, 1e-15*c.total)
	c.inflation *= 1 + weight/after
	c.passed -= weight / (weight + after) * c.later / after
	return c.passed + c.later/after
}

// eachPseudoValue calls visit, in order of time, for each record that is in a comparison.
func (t *Table) eachPseudoValue(c Comparison, visit func(o *observation, value float64, on *curve)) {
	r := t.Records
	r.cache.Lock()
	sorted := t.observations(c.CensorAtSwitch)
	r.cache.Unlock()
	curveOf := make([]int, t.groups())
	for group := range curveOf {
		cell := t.groupCell(group)
		if curveOf[group] = c.Group(cell); curveOf[group] >= 0 {
			curveOf[group] += 2 * cell.Stratum
		}
	}
	start := slices.Repeat([]curve{{inflation: 1}}, 2*t.NumStrata())
	for i := range sorted {
		if k := curveOf[sorted[i].group]; k >= 0 {
			start[k].records++
			start[k].total += r.weight(int(sorted[i].record))
			start[k].after = start[k].total
		}
	}
	pass := func(visit func(*observation, float64, *curve)) []curve {
		curves := slices.Clone(start)
		for i := range sorted {
			o := &sorted[i]
			k := curveOf[o.group]
			if k < 0 {
				continue
			}
			value := curves[k].next(r.weight(int(o.record)), c.score(o, t.Scale.Horizon), o.ending != observed)
			if visit != nil {
				visit(o, value, &curves[k])
			}
		}
		return curves
	}
	for k, end := range pass(nil) {
		start[k].later = -end.later
	}
	pass(visit)
}

// score counts someone who is not seen to have the event as reaching the horizon. So
// a curve that ends before the horizon is carried on level, as is usual.
func (c Comparison) score(o *observation, horizon float64) float64 {
	switch {
	case c.RestrictedMean && o.side == At:
		return o.value
	case c.RestrictedMean:
		return horizon
	case o.side == At:
		return 0
	}
	return 1
}

// PseudoValues returns, for a table with the records of a time to an event, one whose
// outcome is a measurement: each participant's Kaplan–Meier pseudo-value in their stratum
// and group. A group's mean is its estimate, and varies as that does. The outcome is
// missing for anyone in neither group, and its only knots are its extremes.
func (t *Table) PseudoValues(c Comparison) (*Table, error) {
	source, m := t.Records, new(Measurement)
	r := &Records{Stratum: source.Stratum, Z: source.Z, X: source.X, Units: source.Units, Measurement: m}
	if source.mergeable() {
		r = t.mergedPseudoValues(c)
	} else {
		m.Values = slices.Repeat([]float64{math.NaN()}, source.Len())
		t.eachPseudoValue(c, func(o *observation, value float64, _ *curve) { m.Values[o.record] = value })
	}
	measured := *t
	measured.Records = r
	// The scale holds all that the estimate could be, even if nobody had the event.
	r.Measurement.Highest = c.score(&observation{side: JustAbove}, t.Scale.Horizon)
	return measured.betweenExtremes()
}

// mergedPseudoValues merges runs of neighbours, as [Table.Condensed] does.
func (t *Table) mergedPseudoValues(c Comparison) *Records {
	m := new(Measurement)
	r := &Records{Measurement: m}
	// A group has a run of events, one of censored times, and one at the horizon.
	const kinds = 3
	runs, left := make([]run, kinds*t.groups()), make([]int64, t.groups())
	for group, l := range t.laws(t.Scale.Censoring).of {
		left[group] = int64(l.weight) + l.missing
	}
	emit := func(i int) {
		if runs[i].people > 0 {
			r.add(t.groupCell(i/kinds), runs[i].people)
			m.Values, left[i/kinds] = append(m.Values, runs[i].mean()), left[i/kinds]-runs[i].people
			runs[i] = run{}
		}
	}
	t.eachPseudoValue(c, func(o *observation, value float64, on *curve) {
		i := kinds*int(o.group) + int(o.side)
		if o.ending != observed {
			i++
		}
		runs[i].add(value, t.Records.People(int(o.record)))
		// Everyone at the horizon has the same value.
		if i%kinds != int(JustAbove) && runs[i].full(on.total-on.after, on.after) {
			emit(i)
		}
	})
	for i := range runs {
		emit(i)
	}
	for group, people := range left {
		if people > 0 {
			r.add(t.groupCell(group), people)
			m.Values = append(m.Values, math.NaN())
		}
	}
	return r
}

// betweenExtremes makes the table of t's measurements with two knots, after widening
// their scale to hold them all. A group's values are then shared just as their mean is.
func (t *Table) betweenExtremes() (*Table, error) {
	r, m := t.Records, t.Records.Measurement
	all := make([]*law, t.groups())
	for group := range all {
		all[group] = &law{steps: make([]step, 1)}
	}
	for i, value := range m.Values {
		l := all[t.group(r.Cell(i))]
		if math.IsNaN(value) {
			l.missingWeight += r.weight(i)
			l.missing += r.People(i)
			continue
		}
		m.Lowest, m.Highest = min(m.Lowest, value), max(m.Highest, value)
		l.weight += r.weight(i)
		l.steps[0].value += r.weight(i) * value
		l.steps[0].people += r.People(i)
	}
	for _, l := range all {
		if l.weight == 0 {
			l.steps = nil
		} else {
			l.steps[0].value, l.steps[0].mass = max(m.Lowest, min(l.steps[0].value/l.weight, m.Highest)), l.weight
		}
	}
	return t.fill(&Scale{Knots: r.ends()}, all)
}
