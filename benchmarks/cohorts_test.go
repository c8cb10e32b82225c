package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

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
	// missing is the share of outcomes that are lost at random, and clusters the number in each arm.
	missing  float64
	clusters int
	// adjusted gives the trial the risk group and a useless covariate.
	adjusted, weighted bool
	target             iv.Target
	assume             string
	curves             bool
}

func (s cohortSetting) String() string {
	name := fmt.Sprintf("%v/%d/%s", s.shape, s.perArm, cmp.Or(s.target, iv.ACE))
	for _, part := range []struct {
		has  bool
		name string
	}{{s.censoring > 0, "censored"}, {s.strata > 0, fmt.Sprint(s.strata, "-strata")}, {s.defiers > 0, "defiers"}, {s.adjusted, "adjusted"},
		{s.missing > 0, "missing"}, {s.clusters > 0, "clusters"}, {s.weighted, "weighted"}, {s.assume != "", s.assume}, {s.curves, "curves"}} {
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

func loseLastOutcome(r *table.Records) {
	if last := len(r.Z) - 1; r.Measurement != nil {
		r.Measurement.Values[last] = math.NaN()
	} else {
		r.Y[last] = table.Missing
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
	enrolled := make([]int, s.shape.Arms)
	for range s.perArm * s.shape.Arms {
		m := members[random.IntN(len(members))]
		z := random.IntN(s.shape.Arms)
		s.record(r, m, z, random.ExpFloat64()/s.censoring)
		if s.missing > 0 && random.Float64() < s.missing {
			loseLastOutcome(r)
		}
		if s.clusters > 0 {
			design.Cluster, r.Cluster = "cluster", append(r.Cluster, int32(z*s.clusters+enrolled[z]%s.clusters))
			enrolled[z]++
		}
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
