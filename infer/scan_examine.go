package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// continuity is the part of a person by which two counts are drawn together. With it, the
// signed root of the deviance is near Fisher's mid-p, even for 5 people against none.
const continuity = 0.3

// examine returns one candidate's departure as a normal deviate. It is the signed root of the deviance
// of two proportions, with the counts divided by their design effect (Rao and Scott 1981).
func (c *scan) examine(one candidate) float64 {
	p, q := one.first.proportion(one.one), one.second.proportion(one.other).complement()
	v := differenceVariance{sides: [2]float64{p.variance, q.variance}, whole: p.variance + q.variance, freedom: math.Inf(1)}
	if !c.table.Multinomial() {
		v = c.designVariance(one)
	}
	effect := designEffect(p, q, v.whole)
	n, m := p.size/effect, q.size/effect
	// In case-control data a cell fixes its people's weights. Otherwise a few say little of those like them.
	if c.table.Prevalence() == nil {
		p.variance, q.variance = v.sides[0], v.sides[1]
		effect /= designEffect(p, q, p.variance+q.variance)
		n = p.cautiousSize(one.first.heaviest*c.censoringWeight(one.strata, one.first.arms, one.last)) / effect
		m = q.cautiousSize(one.second.heaviest*c.censoringWeight(one.strata, one.second.arms, one.last)) / effect
	}
	first, second := p.share*n-continuity, q.share*m+continuity
	if first/n <= second/m {
		return 0
	}
	pooled := (first + second) / (n + m)
	root := math.Sqrt(2 * (deviance(first, n*pooled) + deviance(n-first, n*(1-pooled)) + deviance(second, m*pooled) + deviance(m-second, m*(1-pooled))))
	if v.freedom > 1e4 {
		return root
	}
	return -distuv.UnitNormal.Quantile(distuv.StudentsT{Sigma: 1, Nu: v.freedom}.CDF(-root))
}

// cautiousSize is the size of a simple sample that would tell as much of a proportion, if the
// people in the event, or outside it if they are fewer, were joined by some of the heaviest.
func (p proportion) cautiousSize(heaviest float64) float64 {
	const joined = 3
	rarer := min(p.share, 1-p.share)
	if rarer < roundingError || p.variance == 0 {
		return 1 / heaviest
	}
	weight := p.variance / (p.share * (1 - p.share))
	people := rarer / weight
	return (people + joined) / (rarer + joined*heaviest)
}

// censoringWeight is how many people someone stands for if they are still followed at a cell's knot, among
// those with its treatment in some strata and arms. It is 1 unless Kaplan–Meier has handed on others' weight.
func (s *sampling) censoringWeight(strata []int, arms map[int]float64, at table.Cell) float64 {
	if !s.table.Scale.Timed() {
		return 1
	}
	masses, followed := make([]float64, s.table.Shape().Outcomes), make([]float64, s.table.Shape().Outcomes)
	for _, i := range strata {
		for _, b := range within(s.blocks, s.strata[i].blocks) {
			for _, c := range s.cells {
				if c.X == at.X && arms[b.arm] > 0 {
					c.Stratum, c.Z = s.stratumLevel(i), b.arm
					masses[c.LowestY()] += lp.Float(s.table.Weight(c))
					followed[c.LowestY()] += float64(s.table.Count(c))
				}
			}
		}
	}
	for y := at.Y; y > 0; y-- {
		if people := floats.Sum(followed[y:]); people > 0 && floats.Sum(masses) > 0 {
			return max(1, floats.Sum(masses[y:])/floats.Sum(masses)*floats.Sum(followed)/people)
		}
	}
	return 1
}

// A differenceVariance is the variance of the difference between a candidate's two sides.
type differenceVariance struct {
	// sides has each one's part if people were independent, and whole allows for clusters too.
	sides          [2]float64
	whole, freedom float64
}

func (c *scan) designVariance(one candidate) differenceVariance {
	scores, dual := make([]float64, len(c.record)), make([]float64, len(c.cells))
	share, shape := c.share(one.strata), c.table.Shape()
	var clusters [2]float64
	for _, i := range one.strata {
		for _, b := range within(c.blocks, c.strata[i].blocks) {
			side, part, e, outside := 0, one.first.arms[b.arm], one.one, 0.0
			if part == 0 {
				side, part, e, outside = 1, one.second.arms[b.arm], one.other, -1
			}
			if part == 0 {
				continue
			}
			for k, cell := range c.cells {
				dual[k] = outside
				if e.holds(shape, cell) {
					dual[k]++
				}
			}
			floats.Scale(part/share, dual)
			c.vectors.Score(within(c.record, b.rows), dual, within(scores, b.rows))
			c.eachCluster(b, func(stretch, float64) { clusters[side]++ })
		}
	}
	measured := c.newSpread()
	c.measure(&measured, scores, make([]float64, len(scores)))
	v := differenceVariance{whole: floats.Sum(measured.independent), freedom: math.Inf(1)}
	for arm, part := range measured.independent {
		if one.first.arms[arm] > 0 {
			v.sides[0] += part
		} else if one.second.arms[arm] > 0 {
			v.sides[1] += part
		}
	}
	if c.records.Cluster != nil {
		v.whole, v.freedom = max(v.whole, floats.Sum(measured.byKind)), c.end(0, measured).freedom
		if len(one.strata) < len(c.strata) {
			v.freedom = max(1, min(v.freedom, clusters[0]-1, clusters[1]-1))
		}
	}
	return v
}
