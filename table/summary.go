package table

import (
	"math"
	"slices"
)

// An OutcomeSummary describes the measurements or times of one arm and treatment, over all strata.
type OutcomeSummary struct {
	Z string `json:"z"`
	// X is nil for those whose treatment is missing.
	X            *string `json:"x"`
	Participants int64   `json:"participants"`
	// Missing counts those with no outcome.
	Missing int64 `json:"missing"`
	// Mean and SD are those of a measurement, weighted if the participants are.
	// SD needs two values.
	Mean *float64 `json:"mean,omitempty"`
	SD   *float64 `json:"sd,omitempty"`
	// FollowUp is set for a time to an event.
	FollowUp *FollowUpCounts `json:"follow_up,omitempty"`
}

// FollowUpCounts count participants by what came first, up to the horizon.
type FollowUpCounts struct {
	Events    int64 `json:"events"`
	Switched  int64 `json:"switched"`
	Censored  int64 `json:"censored"`
	EventFree int64 `json:"event_free"`
}

// OutcomeSummaries describes each arm and treatment that has participants. It is nil
// unless the table has the records of a measurement or a time to an event.
func (t *Table) OutcomeSummaries() []OutcomeSummary {
	if t.Scale == nil || t.Records == nil {
		return nil
	}
	all := t.laws(t.Scale.Censoring)
	var summaries []OutcomeSummary
	for z, arm := range t.Z.Levels {
		for _, x := range append(indices(len(t.X.Levels)), Missing) {
			laws, people := t.lawsOverStrata(all, z, x)
			s := OutcomeSummary{Z: arm, X: t.X.label(x), Participants: people}
			for _, l := range laws {
				s.Missing += l.missing
			}
			if !t.Scale.Timed() {
				s.Mean, s.SD = meanAndSD(laws, s.Participants)
			}
			if s.Participants += s.Missing; s.Participants > 0 {
				summaries = append(summaries, s)
			}
		}
	}
	if t.Scale.Timed() {
		t.countFollowUp(summaries)
	}
	return summaries
}

func indices(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// ArmMeanAndSD is like an [OutcomeSummary]'s, for the measurements of a whole arm.
func (t *Table) ArmMeanAndSD(z int) (mean, sd *float64) {
	if t.Scale == nil || t.Records == nil {
		return nil, nil
	}
	all := t.laws(t.Scale.Censoring)
	var laws []*law
	var people int64
	for _, x := range append(indices(len(t.X.Levels)), Missing) {
		some, measured := t.lawsOverStrata(all, z, x)
		laws, people = append(laws, some...), people+measured
	}
	return meanAndSD(laws, people)
}

// lawsOverStrata returns the laws of an arm and treatment, and the number of people in them who have an outcome.
func (t *Table) lawsOverStrata(all *laws, z, x int) (some []*law, people int64) {
	for stratum := range t.NumStrata() {
		l := all.of[t.group(Cell{stratum, z, x, 0})]
		some = append(some, l)
		for i := range l.steps {
			people += l.steps[i].people
		}
	}
	return some, people
}

func meanAndSD(laws []*law, people int64) (mean, sd *float64) {
	if people == 0 {
		return nil, nil
	}
	average := func(of func(value float64) float64) float64 {
		sum, weight := 0.0, 0.0
		for _, l := range laws {
			for i := range l.steps {
				sum += l.steps[i].weight * of(l.steps[i].value)
			}
			weight += l.weight
		}
		return sum / weight
	}
	mean = new(average(func(value float64) float64 { return value }))
	if people > 1 {
		variance := average(func(value float64) float64 { return (value - *mean) * (value - *mean) })
		sd = new(math.Sqrt(variance * float64(people) / float64(people-1)))
	}
	return mean, sd
}

func (t *Table) countFollowUp(summaries []OutcomeSummary) {
	r := t.Records
	counts := make([]FollowUpCounts, t.groups()/t.NumStrata())
	for i := range r.Len() {
		o, cell := r.observe(i, t.Scale.Switching), r.Cell(i)
		cell.Stratum = 0
		switch c := &counts[t.group(cell)]; {
		case math.IsNaN(o.value) || r.weight(i) == 0:
		case o.ending == outlived:
			c.Switched += r.People(i)
		case o.ending == censored:
			c.Censored += r.People(i)
		case o.side == JustAbove:
			c.EventFree += r.People(i)
		default:
			c.Events += r.People(i)
		}
	}
	for i, s := range summaries {
		cell := Cell{Z: slices.Index(t.Z.Levels, s.Z), X: Missing}
		if s.X != nil {
			cell.X = slices.Index(t.X.Levels, *s.X)
		}
		summaries[i].FollowUp = &counts[t.group(cell)]
	}
}

// AtRisk counts, for each arm and time, the participants who were followed at least
// that long with no event and no switch. The table must have the records of a time to an event.
func (t *Table) AtRisk(times []float64) [][]int64 {
	r := t.Records
	counts := make([][]int64, len(t.Z.Levels))
	for z := range counts {
		counts[z] = make([]int64, len(times))
	}
	for i, z := range r.Z {
		o := r.observe(i, t.Scale.Switching)
		for k, time := range times {
			if o.value >= time && r.weight(i) > 0 {
				counts[z][k] += r.People(i)
			}
		}
	}
	return counts
}

// Steps returns the values at which a bound on the outcome's distribution function can
// change, in order: the ends of the scale, and every value, event, switch and
// censoring. The table must have the records of a measurement or a time to an event.
func (t *Table) Steps() []float64 {
	r := t.Records
	r.cache.Lock()
	defer r.cache.Unlock()
	ends := r.ends()
	steps := []float64{ends[0].Value}
	for _, o := range t.observations(true) {
		if o.value != steps[len(steps)-1] {
			steps = append(steps, o.value)
		}
	}
	if steps[len(steps)-1] != ends[1].Value {
		steps = append(steps, ends[1].Value)
	}
	return steps
}
