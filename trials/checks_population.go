package trials

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/table"
)

// A checkDesign is a way to draw and record a trial for the study of the checks.
// Its zero values are two arms, two treatments and two outcomes, with nothing else.
type checkDesign struct {
	arms, treatments, outcomes int
	perArm, strata             int
	// extra is how many more arms' worth of people, or of clusters, the first arm has.
	extra int
	// clusters is the number in each arm. They differ in size. With paired, each pair is a
	// stratum. With spanning, each has people in every arm.
	clusters         int
	correlation      float64
	paired, spanning bool
	// rarity moves a binary outcome's threshold up, in standard deviations.
	rarity                  float64
	measured, timed         bool
	missing                 float64
	weighted, confounded    bool
	caseControl, twoSamples bool
}

// A checkPopulation has a latent taste for treatment, and a latent outcome that goes with it.
type checkPopulation struct {
	// uptake is the share treated in the first arm, and compliers what the last arm adds to it.
	uptake, compliers float64
	// effect is that of the highest treatment, and direct that of the last arm, in standard deviations.
	effect, direct float64
}

// A subject is a participant before anything is recorded.
type subject struct {
	stratum, arm, cluster int
	// taste and luck are standard normal.
	taste, luck float64
}

// A checkDraw collects one trial's records.
type checkDraw struct {
	checkDesign
	checkPopulation
	random          *rand.Rand
	records         *table.Records
	values, age     []float64
	events          []bool
	cases, controls int
}

func (d checkDesign) draw(random *rand.Rand, p checkPopulation) (*table.Table, error) {
	d.arms, d.treatments, d.outcomes, d.strata = cmp.Or(d.arms, 2), cmp.Or(d.treatments, 2), cmp.Or(d.outcomes, 2), max(1, d.strata)
	c := &checkDraw{checkDesign: d, checkPopulation: p, random: random, records: new(table.Records)}
	if d.clusters > 0 {
		c.drawClusters()
	}
	for i := 0; d.clusters == 0 && c.records.Len() < (d.arms+d.extra)*d.perArm; i++ {
		c.record(subject{stratum: random.IntN(d.strata), arm: d.armOf(i), taste: random.NormFloat64(), luck: random.NormFloat64()})
	}
	return c.table()
}

// armOf assigns units in turn.
func (d checkDesign) armOf(unit int) int { return max(0, unit%(d.arms+d.extra)-d.extra) }

func (c *checkDraw) drawClusters() {
	mix := func(shared float64) float64 {
		return math.Sqrt(c.correlation)*shared + math.Sqrt(1-c.correlation)*c.random.NormFloat64()
	}
	if c.paired {
		c.strata = c.clusters
	}
	for cluster := range (c.arms + c.extra) * c.clusters {
		taste, luck := c.random.NormFloat64(), c.random.NormFloat64()
		for range 1 + int(float64(c.perArm/c.clusters)*(0.25+1.5*c.random.Float64())) {
			s := subject{cluster / (c.arms + c.extra) % c.strata, c.armOf(cluster), cluster, mix(taste), mix(luck)}
			if c.spanning {
				s.arm = c.random.IntN(c.arms)
			}
			c.record(s)
		}
	}
}

// respond returns someone's treatment, and their latent outcome.
func (c *checkDraw) respond(s subject) (x int, latent float64) {
	uptake := c.uptake + c.compliers*float64(s.arm)/float64(c.arms-1)
	if rank := distuv.UnitNormal.CDF(s.taste); rank < uptake {
		x = c.treatments - 1 - int(rank/uptake*float64(c.treatments-1))
	}
	latent = 0.3*s.taste + 0.95*s.luck + c.effect*float64(x)/float64(c.treatments-1)
	if c.strata > 1 {
		latent += float64(s.stratum)/float64(c.strata-1) - 0.5
	}
	if s.arm == c.arms-1 {
		latent += c.direct
	}
	return x, latent
}

func (c *checkDraw) record(s subject) {
	r, age := c.records, 0.0
	if c.confounded {
		// Age decides the arm, and raises the outcome.
		age = c.random.NormFloat64()
		s.arm, s.luck = oneIf(c.random.Float64()*(1+math.Exp(-0.8*age)) < 1), 0.6*age+0.8*s.luck
	}
	x, latent := c.respond(s)
	y := min(c.outcomes-1, int(distuv.UnitNormal.CDF(latent-c.rarity)*float64(c.outcomes)))
	if c.caseControl && !c.admits(y) {
		return
	}
	if c.weighted {
		// The chance of being sampled depends on the outcome, and differently in each arm.
		chance := 0.15 + 0.85*distuv.UnitNormal.CDF(latent*float64(2*(s.arm%2)-1))
		if c.random.Float64() > chance {
			return
		}
		r.Weight = append(r.Weight, 1/chance)
	}
	switch {
	case c.twoSamples && c.random.IntN(2) == 0:
		x = table.Unmeasured
	case c.twoSamples:
		y = table.Unmeasured
	case c.random.Float64() < c.missing:
		y = table.Missing
	}
	r.Stratum, r.Z, r.X, r.Y = append(r.Stratum, int32(s.stratum)), append(r.Z, int32(s.arm)), append(r.X, int32(x)), append(r.Y, int32(y))
	if c.clusters > 0 {
		r.Cluster = append(r.Cluster, int32(s.cluster))
	}
	// A measurement is skewed, and piles up at zero. A time is censored much more in the later arm.
	value, censoring := max(0, min(100, math.Exp(latent)-0.3)), math.Inf(1)
	if c.timed {
		value, censoring = math.Exp(latent), c.random.ExpFloat64()/(0.15+0.6*float64(s.arm))
	}
	c.values, c.events, c.age = append(c.values, min(value, censoring)), append(c.events, value <= censoring), append(c.age, age)
}

// admits samples as many cases as controls, and counts everyone.
func (c *checkDraw) admits(y int) bool {
	seen := &c.controls
	if y == 1 {
		seen = &c.cases
	}
	*seen++
	return 2**seen <= (c.arms+c.extra)*c.perArm+1
}

// horizon is 2, unless some arm's follow-up ends sooner.
func (c *checkDraw) horizon() float64 {
	longest := make([]float64, c.arms)
	for i, z := range c.records.Z {
		longest[z] = max(longest[z], c.values[i])
	}
	return min(2, slices.Min(longest))
}

func (c *checkDraw) table() (*table.Table, error) {
	r, design, strata := c.records, table.Design{}, table.Numbered("S", c.strata)
	if c.strata == 1 {
		r.Stratum, strata = nil, table.Variable{}
	}
	switch {
	case c.timed:
		r.Y, r.FollowUp = nil, &table.FollowUp{Time: c.values, Event: c.events, Horizon: c.horizon()}
	case c.measured:
		r.Y, r.Measurement = nil, &table.Measurement{Values: c.values, Highest: 100}
	}
	if c.clusters > 0 {
		design.Cluster = "cluster"
	}
	if c.weighted {
		design.Weight = "weight"
	}
	if c.confounded {
		r.Covariates = []table.Covariate{{Name: "age", Values: c.age}}
	}
	t, err := table.FromRecords(table.Numbered("Z", c.arms), table.Numbered("X", c.treatments), table.Numbered("Y", c.outcomes), strata, design, r)
	if err != nil || !c.caseControl {
		return t, err
	}
	return t.WithPrevalence(big.NewRat(int64(c.cases), int64(c.cases+c.controls)))
}
