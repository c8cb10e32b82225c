package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// A cohortSetting is a finite population, whose bounds are known exactly, and a trial of people drawn from it.
type cohortSetting struct {
	// shape has no outcomes if the outcome is a measurement, or a time if censoring has a hazard.
	shape          table.Shape
	censoring      float64
	perArm, strata int
	// defiers is their share in the first risk group. There are none in the others.
	defiers float64
	// adjusted gives the trial the risk group and a useless covariate.
	adjusted, weighted bool
	target             iv.Target
	assume             string
	curves             bool
}

func cohortSettings() []cohortSetting {
	shape := func(arms, treatments, outcomes int) table.Shape {
		return table.Shape{Arms: arms, Treatments: treatments, Outcomes: outcomes}
	}
	return []cohortSetting{
		{shape: shape(4, 4, 2), perArm: 300, weighted: true},
		{shape: shape(4, 4, 2), perArm: 300, weighted: true, target: iv.RR},
		{shape: shape(5, 4, 5), perArm: 300, weighted: true, defiers: 0.6},
		{shape: shape(4, 3, 5), perArm: 2000, weighted: true, defiers: 0.6},
		{shape: shape(4, 3, 3), perArm: 300, strata: 4, target: iv.ATT},
		{shape: shape(4, 3, 3), perArm: 300, weighted: true, assume: effect.MonotoneResponse},
		{shape: shape(5, 2, 10), perArm: 300, weighted: true, defiers: 0.15, assume: "defiers<=0.1"},
		{shape: shape(3, 3, 5), perArm: 300, weighted: true, assume: "direct-effect<=0.05"},
		{shape: shape(3, 3, 3), perArm: 600, strata: 8, adjusted: true, defiers: 0.6},
		{shape: shape(2, 2, 2), perArm: 600, strata: 4, adjusted: true, target: iv.ATT},
		{shape: shape(2, 2, 0), perArm: 100, adjusted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 500, adjusted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 300, censoring: 0.003, adjusted: true, weighted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 200, adjusted: true, curves: true},
		{shape: shape(4, 3, 0), perArm: 200, censoring: 0.003, weighted: true, curves: true},
	}
}

func (s cohortSetting) String() string {
	name := fmt.Sprintf("%v/%d/%s", s.shape, s.perArm, cmp.Or(s.target, iv.ACE))
	for _, part := range []struct {
		has  bool
		name string
	}{{s.censoring > 0, "censored"}, {s.strata > 0, "strata"}, {s.defiers > 0, "defiers"}, {s.adjusted, "adjusted"},
		{s.weighted, "weighted"}, {s.assume != "", s.assume}, {s.curves, "curves"}} {
		if part.has {
			name += "," + part.name
		}
	}
	return name
}

const riskGroups, cohortHorizon = 3, 70

// A member has a treatment in each arm, and a value from 0 to 100 under each treatment.
type member struct {
	stratum, group int
	takes          []int
	values         []float64
}

func (s cohortSetting) cohort(random *rand.Rand) []member {
	members, highest := make([]member, 6000), s.shape.Treatments-1
	for i := range members {
		m := &members[i]
		m.stratum, m.group = random.IntN(max(1, s.strata)), random.IntN(riskGroups)
		score := 0.6*float64(m.group-1) + 0.2*float64(m.stratum%3-1) + 0.8*random.NormFloat64()
		defies, complies, habit := m.group == 0 && random.Float64() < s.defiers, random.Float64() < 0.75, random.IntN(highest+1)
		for z := range s.shape.Arms {
			x := (z*highest + (s.shape.Arms-1)/2) / (s.shape.Arms - 1)
			switch {
			case defies:
				x = highest - x
			case !complies:
				x = habit
			}
			m.takes = append(m.takes, x)
		}
		gain := 0.5
		if defies {
			score, gain = score+3, -5
		}
		for x := range highest + 1 {
			m.values = append(m.values, 50+50*math.Erf((score+gain*float64(x)/float64(highest))/2))
		}
	}
	return members
}

// record adds what is seen of a member in an arm, who is followed up to some time.
func (s cohortSetting) record(r *table.Records, m member, z int, followed float64) {
	value := m.values[m.takes[z]]
	r.Z, r.X = append(r.Z, int32(z)), append(r.X, int32(m.takes[z]))
	switch {
	case s.censoring > 0:
		r.FollowUp = cmp.Or(r.FollowUp, &table.FollowUp{Horizon: cohortHorizon})
		r.FollowUp.Time, r.FollowUp.Event = append(r.FollowUp.Time, min(value, followed)), append(r.FollowUp.Event, value <= followed)
	case s.shape.Outcomes == 0:
		r.Measurement = cmp.Or(r.Measurement, &table.Measurement{Highest: 100})
		r.Measurement.Values = append(r.Measurement.Values, value)
	default:
		r.Y = append(r.Y, int32(value/100*float64(s.shape.Outcomes)))
	}
}

func (s cohortSetting) table(b *testing.B, r *table.Records, strata int, design table.Design) *table.Table {
	y := table.Variable{Name: "Y"}
	if s.shape.Outcomes > 0 {
		y = table.Numbered("Y", s.shape.Outcomes)
	}
	var levels table.Variable
	if strata > 1 {
		levels = table.Numbered("S", strata)
	} else {
		r.Stratum = nil
	}
	t, err := table.FromRecords(table.Numbered("Z", s.shape.Arms), table.Numbered("X", s.shape.Treatments), y, levels, design, r)
	dataMust(b, err)
	return t
}

// whole puts everyone in every arm. The risk groups are strata if the trial adjusts for them.
func (s cohortSetting) whole(b *testing.B, members []member) *table.Table {
	r, groups := new(table.Records), 1
	if s.adjusted {
		groups = riskGroups
	}
	for _, m := range members {
		for z := range s.shape.Arms {
			s.record(r, m, z, math.Inf(1))
			r.Stratum = append(r.Stratum, int32(m.stratum*groups+m.group%groups))
		}
	}
	return s.table(b, r, max(1, s.strata)*groups, table.Design{})
}

func (s cohortSetting) trial(b *testing.B, random *rand.Rand, members []member) *table.Table {
	r, design := new(table.Records), table.Design{}
	var groups, useless []float64
	for range s.perArm * s.shape.Arms {
		m := members[random.IntN(len(members))]
		s.record(r, m, random.IntN(s.shape.Arms), random.ExpFloat64()/s.censoring)
		r.Stratum, groups, useless = append(r.Stratum, int32(m.stratum)), append(groups, float64(m.group)), append(useless, random.NormFloat64())
		if s.weighted {
			design.Weight, r.Weight = "weight", append(r.Weight, 1+random.Float64())
		}
	}
	if s.adjusted {
		r.Covariates = []table.Covariate{{Name: "group", Values: groups}, {Name: "useless", Values: useless}}
	}
	return s.table(b, r, s.strata, design)
}

// BenchmarkCohortCoverage reports how often the default 95% interval holds the worse end of a population's
// bounds, and its mean width, with many arms and treatments or with covariates. The contrast is of the
// highest treatment with the lowest. Of curves, it takes the middle point of the highest treatment's.
//
//	go test ./benchmarks -run '^$' -bench CohortCoverage -benchtime 1x -outcome-trials 300
func BenchmarkCohortCoverage(b *testing.B) {
	if *outcomeTrials == 0 {
		b.Skip("give -outcome-trials")
	}
	for i, s := range cohortSettings() {
		b.Run(s.String(), func(b *testing.B) { s.reportCoverage(b, rand.New(rand.NewPCG(*trialSeed, uint64(i)))) })
	}
}

func (s cohortSetting) reportCoverage(b *testing.B, random *rand.Rand) {
	members, highest := s.cohort(random), s.shape.Treatments-1
	options := iv.Options{Targets: []iv.Target{cmp.Or(s.target, iv.ACE)}, Contrast: []string{fmt.Sprint(highest), "0"}, Curves: s.curves}
	if s.assume != "" {
		options.Assume = []string{s.assume}
	}
	whole := s.whole(b, members)
	truthOf := func(o iv.Options) bounds.Span {
		o.Interval, o.Curves = effect.NoInterval, false
		result, err := iv.Analyze(b.Context(), whole, o)
		dataMust(b, err)
		return result.Bounds[0].Span
	}
	truth := truthOf(options)
	var held [2]float64
	var widths []float64
	for range *outcomeTrials {
		result, err := iv.Analyze(b.Context(), s.trial(b, random, members), options)
		dataMust(b, err)
		interval := result.Bounds[0].Interval
		if s.curves {
			points, question := result.Curves[highest].Points, "P(Y(X=%d) <= %.9f)"
			if s.censoring > 0 {
				question = "P(T(X=%d) > %.9f)"
			}
			middle := points[len(points)/2]
			interval, truth = middle.Interval, truthOf(iv.Options{Queries: []string{fmt.Sprintf(question, highest, middle.At)}})
		}
		if interval == nil || interval.Rejected() {
			continue
		}
		widths = append(widths, interval.Upper-interval.Lower)
		for end, value := range []bounds.Number{truth.Lower, truth.Upper} {
			if interval.Contains(float64(value)) {
				held[end]++
			}
		}
	}
	b.ReportMetric(100*min(held[0], held[1])/float64(*outcomeTrials), "%held")
	b.ReportMetric(stat.Mean(widths, nil), "width")
	b.ReportMetric(float64(truth.Upper-truth.Lower), "true-width")
}
