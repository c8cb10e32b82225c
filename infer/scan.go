package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// slackChance is the share of an inequality's null distribution in which it counts
	// towards the multiplicity. One that the data meet by a wider margin costs the others
	// nothing (Ellis, Pecanka and Goeman 2020).
	slackChance = 0.85
	// examined is how many of the worst inequalities get a p-value. The rest can only add to the multiplicity.
	examined = 4
	// continuity is the part of a person by which two counts are drawn together. With it, the
	// signed root of the deviance is near Fisher's mid-p, even for 5 people against none.
	continuity = 0.3
)

// A scan tests a trial's inequalities one by one. Each says that the share of some
// cells in one arm, and that of some others in another, add up to at most 1, because
// nobody could be in both. So each is a comparison of two proportions.
type scan struct {
	*sampling
	scopes []scope
}

// A scope is some strata, standardised together.
type scope struct {
	strata []int
	// weight is its share of the error rate.
	weight float64
	// tiers has the arms one by one and, if they are many, in runs of 4, 16 and so on.
	tiers [][]armTally
}

// An armTally is the mean table of some arms in a scope.
type armTally struct {
	// arms has each one's part in the mean.
	arms map[int]float64
	// shares adds up people's weights, and squares the squares of those.
	shares, squares runningTotals
	// size is the effective number of people (Kish).
	size float64
}

// A candidate is one inequality: first's share of the one event is at most second's outside the other.
type candidate struct {
	*scope
	*inequality
	first, second *armTally
	// weight is its share of the error rate, and rank roughly −log of its p-value over that.
	weight, rank float64
}

func (a *Analysis) scanned() (*scan, error) {
	if a.scan != nil {
		return a.scan, nil
	}
	s, err := a.design()
	if err == nil && s.table.Scale != nil {
		s, err = s.atQuantiles()
	}
	if err != nil {
		return nil, err
	}
	a.scan = newScan(s)
	return a.scan, nil
}

// atQuantiles returns the same participants on evenly filled knots. The table's own
// will not do, since they were chosen to show no reversal.
func (s *sampling) atQuantiles() (*sampling, error) {
	const fewest, most = 6, 22
	perArm := float64(s.table.Participants()) / float64(s.table.Shape().Arms)
	fine := *s
	var err error
	if fine.table, err = s.table.AtQuantiles(int(max(fewest, min(most, math.Sqrt(perArm))))); err != nil {
		return nil, err
	}
	fine.cells, fine.samples = nil, nil
	fine.listCells()
	fine.vectors, err = newVectors(fine.table, s.records, fine.cells)
	return &fine, err
}

// newScan gives half the error rate to the strata together, and half to each alone.
func newScan(s *sampling) *scan {
	weights, squares := floats.MulTo(make([]float64, len(s.record)), s.people, s.standardised), make([]float64, len(s.record))
	floats.MulTo(squares, weights, s.standardised)
	byBlock, present := make([][2]runningTotals, len(s.blocks)), map[int]bool{}
	for i, b := range s.blocks {
		for k, each := range [2][]float64{weights, squares} {
			totals := make([]float64, len(s.cells))
			s.vectors.Tally(within(s.record, b.rows), within(each, b.rows), totals)
			byBlock[i][k] = newRunningTotals(s.table.Shape(), s.cells, totals)
		}
		present[b.arm] = true
	}
	c := &scan{sampling: s}
	var complete []int
	for i, here := range s.strata {
		c.scopes = append(c.scopes, c.newScope([]int{i}, here.share, byBlock))
		if here.blocks.to-here.blocks.from == len(present) {
			complete = append(complete, i)
		}
	}
	if len(complete) > 1 {
		for i := range c.scopes {
			c.scopes[i].weight /= 2
		}
		c.scopes = append(c.scopes, c.newScope(complete, 0.5, byBlock))
	}
	return c
}

// newScope takes strata that have the same arms.
func (c *scan) newScope(strata []int, weight float64, byBlock [][2]runningTotals) scope {
	const run = 4
	share, blocks := c.share(strata), c.strata[strata[0]].blocks
	arms := make([]armTally, blocks.to-blocks.from)
	for k := range arms {
		t := &arms[k]
		t.arms = map[int]float64{c.blocks[blocks.from+k].arm: 1}
		for _, i := range strata {
			t.add(1/share, byBlock[c.strata[i].blocks.from+k])
		}
	}
	tiers := [][]armTally{arms}
	for len(arms) > run {
		var merged []armTally
		for some := range slices.Chunk(arms, (len(arms)-1)/((len(arms)-1)/run+1)+1) {
			merged = append(merged, mergeArms(some))
		}
		arms, tiers = merged, append(tiers, merged)
	}
	return scope{strata, weight, tiers}
}

func (c *scan) share(strata []int) (share float64) {
	for _, i := range strata {
		share += c.strata[i].share
	}
	return share
}

func (t *armTally) add(part float64, totals [2]runningTotals) {
	t.shares.add(part, totals[0])
	t.squares.add(part*part, totals[1])
	t.size = 1 / t.squares.everyone
}

func mergeArms(some []armTally) armTally {
	merged, size := armTally{arms: map[int]float64{}}, 0.0
	for _, t := range some {
		size += t.size
	}
	for _, t := range some {
		merged.add(t.size/size, [2]runningTotals{t.shares, t.squares})
		for arm, part := range t.arms {
			merged.arms[arm] = part * t.size / size
		}
	}
	return merged
}

// A proportion is an event's share of an [armTally], with its variance if people were independent.
type proportion struct{ share, variance, size float64 }

func (t *armTally) proportion(e event) proportion {
	p, inside := max(0, min(1, t.shares.of(e))), max(0, min(t.squares.everyone, t.squares.of(e)))
	return proportion{p, (1-p)*(1-p)*inside + p*p*(t.squares.everyone-inside), t.size}
}

func (p proportion) complement() proportion { return proportion{1 - p.share, p.variance, p.size} }

// designEffect is the ratio of a difference's variance to that for simple samples of the effective sizes.
func designEffect(p, q proportion, variance float64) float64 {
	simple := p.share*(1-p.share)/p.size + q.share*(1-q.share)/q.size
	if rounding := 1e-15 * (1/p.size + 1/q.size); simple <= rounding || variance <= 1e-9*simple {
		return 1
	}
	return variance / simple
}

// pValue is Bonferroni's, over the inequalities of the instrument or of no defiers.
func (c *scan) pValue(ctx context.Context, monotone bool) (float64, error) {
	worst, counted, err := c.screen(ctx, newFamily(c.table.Shape(), monotone))
	least := 1.0
	for _, one := range worst {
		least = min(least, c.examine(one)*counted/slackChance/one.weight)
	}
	return least, err
}

// screen returns the candidates that look worst by Pearson's test, and the weight of all that are not plainly slack.
func (c *scan) screen(ctx context.Context, family []inequality) (worst []candidate, counted float64, err error) {
	slack := distuv.UnitNormal.Quantile(1-slackChance) * c.widening()
	var firsts, seconds []proportion
	for i := range c.scopes {
		here := &c.scopes[i]
		for _, arms := range here.tiers {
			pairs := float64(len(arms)*(len(arms)-1)/2) * float64(len(here.tiers))
			for k := range family {
				if err := ctx.Err(); err != nil {
					return nil, 0, err
				}
				one := candidate{scope: here, inequality: &family[k], weight: here.weight * family[k].weight / pairs}
				firsts, seconds = firsts[:0], seconds[:0]
				for z := range arms {
					firsts, seconds = append(firsts, arms[z].proportion(one.one)), append(seconds, arms[z].proportion(one.other).complement())
				}
				logWeight := math.Log(one.weight)
				for z, p := range firsts {
					others := stretch{z + 1, len(arms)}
					if one.descending {
						others = stretch{0, z}
					}
					for other := others.from; other < others.to; other++ {
						score := pearson(p, seconds[other])
						if score > slack {
							counted += one.weight
						}
						if one.rank = score*score/2 + logWeight; score > 0 && (len(worst) < examined || one.rank > worst[examined-1].rank) {
							one.first, one.second = &arms[z], &arms[other]
							worst = insertByRank(worst, one)
						}
					}
				}
			}
		}
	}
	return worst, counted, nil
}

// widening is about the most by which clusters multiply a standard error.
func (c *scan) widening() float64 {
	const correlation = 0.25
	return math.Sqrt(1 - correlation + correlation*floats.Sum(c.clusters2)/floats.Sum(c.people2))
}

func insertByRank(worst []candidate, one candidate) []candidate {
	place := len(worst)
	for place > 0 && worst[place-1].rank < one.rank {
		place--
	}
	worst = slices.Insert(worst, place, one)
	return worst[:min(examined, len(worst))]
}

// pearson is the excess of one proportion over another in standard errors, or −∞ if it could have none.
func pearson(p, q proportion) float64 {
	const rounding = 1e-15
	if p.share < rounding || q.share > 1-rounding {
		return math.Inf(-1)
	}
	pooled := (p.share*p.size + q.share*q.size) / (p.size + q.size)
	return (p.share - q.share) / math.Sqrt(designEffect(p, q, p.variance+q.variance)*pooled*(1-pooled)*(1/p.size+1/q.size))
}

// examine returns the p-value of one candidate alone. It is that of the likelihood-ratio test
// of two proportions, with the counts divided by their design effect (Rao and Scott 1981).
func (c *scan) examine(one candidate) float64 {
	p, q := one.first.proportion(one.one), one.second.proportion(one.other).complement()
	variance, freedom := p.variance+q.variance, math.Inf(1)
	if !c.table.Multinomial() {
		variance, freedom = c.designVariance(one)
	}
	effect := designEffect(p, q, variance)
	// A few people say little of the weights of those like them, unless their cell fixes that.
	const few = 5
	if c.unevenWeights() && min(p.rarer(), q.rarer()) < few {
		effect = max(1, effect)
	}
	n, m := p.size/effect, q.size/effect
	first, second := p.share*n-continuity, q.share*m+continuity
	if first/n <= second/m {
		return 1
	}
	pooled := (first + second) / (n + m)
	root := math.Sqrt(2 * (deviance(first, n*pooled) + deviance(n-first, n*(1-pooled)) + deviance(second, m*pooled) + deviance(m-second, m*(1-pooled))))
	if freedom > 1e4 {
		return distuv.UnitNormal.CDF(-root)
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-root)
}

// rarer is the effective number of people in an event or outside it, whichever is less.
func (p proportion) rarer() float64 {
	share := min(p.share, 1-p.share)
	return share * share / max(p.variance, math.SmallestNonzeroFloat64)
}

func (c *scan) unevenWeights() bool {
	return c.table.Prevalence() == nil && (c.table.Weighted() || c.covariates != nil || len(c.strata) > 1 || c.table.Scale.Timed())
}

// designVariance is that of a candidate's difference, with its degrees of freedom.
func (c *scan) designVariance(one candidate) (variance, freedom float64) {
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
				if dual[k] = outside; e.holds(shape, cell) {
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
	if c.records.Cluster == nil {
		return floats.Sum(measured.independent), math.Inf(1)
	}
	freedom = c.end(0, measured).freedom
	if len(one.strata) < len(c.strata) {
		freedom = max(1, min(freedom, clusters[0]-1, clusters[1]-1))
	}
	return max(floats.Sum(measured.independent), floats.Sum(measured.byKind)), freedom
}
