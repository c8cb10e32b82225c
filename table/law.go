package table

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"
)

// An ending is how the record of one participant ends. At a tie they come in this order.
type ending int8

const (
	// observed is a measurement, an event, or reaching the horizon.
	observed ending = iota
	// outlived means that the event comes later, and that nothing is assumed of when.
	outlived
	// censored means that the event comes later, as it does for those still followed.
	censored
)

// An observation is where and how one record ends.
type observation struct {
	value  float64
	record int32
	// group is the record's stratum, arm and treatment, once it is sorted.
	group  int32
	side   Side
	ending ending
}

// A step is the participants of one group whose records end alike.
type step struct {
	value float64
	// weight is theirs, and mass is that with what censored participants hand on to them.
	weight, mass float64
	people       int64
	side         Side
	ending       ending
}

func (s *step) place() Knot { return Knot{s.value, s.side} }

// A law is the distribution of the outcome in one group, by the product-limit
// estimate: Kaplan–Meier's, or with switches Aalen and Johansen's. With no
// censoring that is the sample's own distribution.
type law struct {
	steps []step
	// weight is that of the steps. The rest of the group have no outcome.
	weight, missingWeight float64
	missing               int64
}

// laws has the law of each group, and each record's step in its law, or −1 if it has none.
type laws struct {
	of   []*law
	step []int32
}

// outcomeCache holds what all the tables of one set of records share.
type outcomeCache struct {
	sync.Mutex
	sorted    map[bool][]observation // by whether a switch ends the record
	laws      map[Censoring]*laws
	quantiles []Knot
}

// weight is the total weight of the participants in record i.
func (u *Units) weight(i int) float64 {
	if u.Weight == nil {
		return float64(u.People(i))
	}
	return u.Weight[i] * float64(u.People(i))
}

// observe returns how record i ends. The value is NaN if it is missing.
func (r *Records) observe(i int, toSwitch bool) observation {
	o := observation{record: int32(i)}
	if r.Measurement != nil {
		o.value = r.Measurement.Values[i]
		return o
	}
	f := r.FollowUp
	o.value = f.Time[i]
	if !f.Event[i] {
		o.side, o.ending = JustAbove, censored
	}
	if toSwitch && (f.Switch[i] < o.value || (f.Switch[i] == o.value && !f.Event[i])) {
		o.value, o.side, o.ending = f.Switch[i], JustAbove, outlived
	}
	if o.value > f.Horizon || (o.value == f.Horizon && o.ending != observed) {
		o.value, o.side, o.ending = f.Horizon, JustAbove, observed
	}
	return o
}

// observations returns the records that have an outcome, in order of it. The caller holds the cache's lock.
func (t *Table) observations(toSwitch bool) []observation {
	r := t.Records
	toSwitch = toSwitch && r.FollowUp != nil && r.FollowUp.Switch != nil
	if sorted, ok := r.cache.sorted[toSwitch]; ok {
		return sorted
	}
	if r.cache.sorted == nil {
		r.cache.sorted = map[bool][]observation{}
	}
	r.cache.sorted[toSwitch] = t.sortObservations(toSwitch)
	return r.cache.sorted[toSwitch]
}

// sortObservations first deals the records into equal stretches of the scale, so that
// few are left to compare.
func (t *Table) sortObservations(toSwitch bool) []observation {
	r := t.Records
	ends, buckets := r.ends(), 1+r.Len()/16
	each := func(visit func(o observation, bucket int)) {
		for i := range r.Len() {
			if o := r.observe(i, toSwitch); !math.IsNaN(o.value) && r.weight(i) > 0 {
				visit(o, int((o.value-ends[0].Value)/(ends[1].Value-ends[0].Value)*float64(buckets)))
			}
		}
	}
	next := make([]int32, buckets+2)
	each(func(_ observation, bucket int) { next[bucket+1]++ })
	for bucket := range buckets + 1 {
		next[bucket+1] += next[bucket]
	}
	sorted := make([]observation, next[buckets+1])
	each(func(o observation, bucket int) {
		o.group = int32(t.group(r.Cell(int(o.record))))
		sorted[next[bucket]] = o
		next[bucket]++
	})
	from := int32(0)
	for _, to := range next[:buckets+1] {
		slices.SortFunc(sorted[from:to], r.compareObservations)
		from = to
	}
	return sorted
}

func (r *Records) compareObservations(a, b observation) int {
	switch {
	case a.value < b.value:
		return -1
	case a.value > b.value:
		return 1
	case a.side != b.side || a.ending != b.ending || a.group != b.group || r.Weight == nil && r.Count == nil:
		return cmp.Or(int(a.side-b.side), int(a.ending-b.ending), int(a.group-b.group))
	}
	// Weights are added in one order, whatever the order of the records.
	return cmp.Compare(r.weight(int(a.record)), r.weight(int(b.record)))
}

// fitLaws estimates the law in each stratum, arm and treatment. The caller holds the cache's lock.
func (t *Table) fitLaws(censoring Censoring) *laws {
	r, sorted := t.Records, t.observations(true)
	all := &laws{of: make([]*law, t.groups()), step: slices.Repeat([]int32{-1}, r.Len())}
	sizes := make([]int, t.groups())
	for i, o := range sorted {
		if i == 0 || o.value != sorted[i-1].value || o.ending != sorted[i-1].ending || o.side != sorted[i-1].side || o.group != sorted[i-1].group {
			sizes[o.group]++
		}
	}
	for group, size := range sizes {
		all.of[group] = &law{steps: make([]step, 0, size)}
	}
	for _, o := range sorted {
		if o.ending == censored && censoring == AnyCensoring {
			o.ending = outlived
		}
		i, l := int(o.record), all.of[o.group]
		last := len(l.steps) - 1
		if last < 0 || l.steps[last].value != o.value || l.steps[last].side != o.side || l.steps[last].ending != o.ending {
			l.steps = append(l.steps, step{value: o.value, side: o.side, ending: o.ending})
			last++
		}
		l.steps[last].weight += r.weight(i)
		l.steps[last].people += r.People(i)
		all.step[i] = int32(last)
	}
	for i, position := range all.step {
		if position < 0 && r.weight(i) > 0 {
			l := all.of[t.group(r.Cell(i))]
			l.missingWeight += r.weight(i)
			l.missing += r.People(i)
		}
	}
	for _, l := range all.of {
		l.redistribute()
	}
	return all
}

// redistribute hands each censored step's mass on to the later ones (Efron 1967).
// If the last step is censored there are none, and nothing is assumed of it.
func (l *law) redistribute() {
	if len(l.steps) == 0 {
		return
	}
	if last := &l.steps[len(l.steps)-1]; last.ending == censored {
		last.ending = outlived
	}
	// For now, mass is the weight of the later steps.
	for i := len(l.steps) - 1; i >= 0; i-- {
		l.steps[i].mass = l.weight
		l.weight += l.steps[i].weight
	}
	inflation := 1.0
	for i := range l.steps {
		s := &l.steps[i]
		if s.ending == censored {
			inflation *= 1 + s.weight/s.mass
			s.mass = 0
		} else {
			s.mass = inflation * s.weight
		}
	}
}

// laws returns the law in each stratum, arm and treatment.
func (t *Table) laws(censoring Censoring) *laws {
	r := t.Records
	r.cache.Lock()
	defer r.cache.Unlock()
	if r.cache.laws[censoring] == nil {
		if r.cache.laws == nil {
			r.cache.laws = map[Censoring]*laws{}
		}
		r.cache.laws[censoring] = t.fitLaws(censoring)
	}
	return r.cache.laws[censoring]
}

// group numbers a cell's stratum, arm and treatment, which may be [Missing].
func (t *Table) group(c Cell) int {
	return (c.Stratum*len(t.Z.Levels)+c.Z)*(len(t.X.Levels)+1) + c.X - Missing
}

func (t *Table) groups() int { return t.group(Cell{Stratum: t.NumStrata(), X: Missing}) }

func (t *Table) groupCell(group int) Cell {
	arm, x := group/(len(t.X.Levels)+1), group%(len(t.X.Levels)+1)
	return Cell{Stratum: arm / len(t.Z.Levels), Z: arm % len(t.Z.Levels), X: x + Missing}
}

// A sharedStep is a step with its place among some knots.
type sharedStep struct {
	*step
	knot int
	// onward is the share that goes to the next knot.
	onward float64
	// slots are those of the two shares.
	slots [2]int
}

func share(s *step, knots []Knot, knot int) sharedStep {
	next := min(knot+1, len(knots)-1)
	orLater := func(knot int) bool { return s.ending != observed && knot < len(knots)-1 }
	return sharedStep{s, knot, shareOnward(knots, knot, s.value), [2]int{slot(knot, orLater(knot)), slot(next, orLater(next))}}
}

func (s sharedStep) addTo(masses []float64, mass float64) {
	masses[s.slots[0]] += mass * (1 - s.onward)
	masses[s.slots[1]] += mass * s.onward
}

// sharing yields the law's steps in order, each with its place among the knots.
func (l *law) sharing(knots []Knot) iter.Seq[sharedStep] {
	return func(yield func(sharedStep) bool) {
		knot := 0
		for i := range l.steps {
			s := &l.steps[i]
			for knot+1 < len(knots) && knots[knot+1].Value <= s.value && knots[knot+1].Compare(s.place()) <= 0 {
				knot++
			}
			if !yield(share(s, knots, knot)) {
				return
			}
		}
	}
}
