package table

import "math"

const (
	// fewRecords is the most that are left as they are.
	fewRecords = 20_000
	// runsInTail is how many runs of merged records would fit between one and the nearer end of
	// its group's distribution. The tails, which sway a variance most, thus stay as they are.
	runsInTail = 512
)

// mergeable reports whether the records are many, and differ only in their cells and outcomes.
func (r *Records) mergeable() bool {
	return r.Len() > fewRecords && r.Cluster == nil && r.Weight == nil && r.Covariates == nil
}

// A run is some participants of one group whose values are neighbours.
type run struct {
	people           int64
	sum, least, most float64
}

func (r *run) add(value float64, people int64) {
	if r.people == 0 {
		r.least, r.most = value, value
	}
	r.people, r.sum = r.people+people, r.sum+value*float64(people)
	r.least, r.most = min(r.least, value), max(r.most, value)
}

func (r *run) mean() float64 { return max(r.least, min(r.sum/float64(r.people), r.most)) }

// full reports whether the run is long enough, given the weights before and after it.
func (r *run) full(before, after float64) bool {
	return float64(r.people)*runsInTail >= min(before, after)
}

// add appends a record of some like participants, but not its outcome.
func (r *Records) add(c Cell, people int64) {
	r.Stratum, r.Z, r.X = append(r.Stratum, int32(c.Stratum)), append(r.Z, int32(c.Z)), append(r.X, int32(c.X))
	r.Count = append(r.Count, people)
}

// Condensed returns the table with fewer records, for working out the sampling error of a
// large trial. Between each pair of knots, runs of neighbouring values or times give way
// to their mean. That changes a standard error by about a part in a thousand, or less.
// If there is nothing to gain, the result is t itself.
func (t *Table) Condensed() *Table {
	if t.Scale == nil || t.Records == nil || !t.Records.mergeable() {
		return t
	}
	r := new(Records)
	if m := t.Records.Measurement; m != nil {
		r.Measurement = &Measurement{Lowest: m.Lowest, Highest: m.Highest}
	} else {
		r.FollowUp = &FollowUp{Horizon: t.Scale.Horizon}
	}
	for group, l := range t.laws(t.Scale.Censoring).of {
		l.condense(t.Scale.Knots, func(value float64, end ending, people int64) {
			r.add(t.groupCell(group), people)
			if m := r.Measurement; m != nil {
				m.Values = append(m.Values, value)
				return
			}
			f := r.FollowUp
			f.Time, f.Event = append(f.Time, value), append(f.Event, end == observed)
			if t.Scale.Switching && end == outlived {
				f.Switch = append(f.Switch, value)
			} else if t.Scale.Switching {
				f.Switch = append(f.Switch, math.Inf(1))
			}
		})
	}
	condensed := *t
	condensed.Records = r
	return &condensed
}

// condense calls emit with each run of the law's participants. Those who reach the horizon are censored there.
func (l *law) condense(knots []Knot, emit func(value float64, end ending, people int64)) {
	var runs [censored + 1]run
	flush := func() {
		for end := range runs {
			if runs[end].people > 0 {
				emit(runs[end].mean(), ending(end), runs[end].people)
			}
		}
		clear(runs[:])
	}
	knot, before := 0, 0.0
	for s := range l.sharing(knots) {
		if s.knot != knot {
			flush()
		}
		end := s.ending
		if s.side == JustAbove && end == observed {
			end = censored
		}
		runs[end].add(s.value, s.people)
		knot, before = s.knot, before+s.weight
		if runs[end].full(before, l.weight-before) {
			flush()
		}
	}
	flush()
	if l.missing > 0 {
		emit(math.NaN(), observed, l.missing)
	}
}
