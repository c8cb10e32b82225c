package infer

import (
	"context"
	"fmt"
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
	// roundingError is the share below which a sum of many weights may be nobody at all.
	roundingError = 1e-11
)

// A scan tests a trial's inequalities one by one. Each says that the share of some
// cells in one arm, and that of some others in another, add up to at most 1, because
// nobody could be in both. So each is a comparison of two proportions.
type scan struct {
	*sampling
	scopes []scope
	// weights has each row's standardised weight, and squares the sum of its people's squared.
	weights, squares []float64
}

// A scope is some strata, standardised together.
type scope struct {
	strata []int
	// weight is its share of the error rate.
	weight float64
}

// An armTally is the mean table of some arms in a scope.
type armTally struct {
	// arms has each one's part in the mean.
	arms map[int]float64
	// shares adds up people's weights, and squares the squares of those.
	shares, squares runningTotals
	// size is the effective number of people (Kish), and heaviest the greatest weight.
	size, heaviest float64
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
	fine, err := s.table.AtQuantiles(int(max(fewest, min(most, math.Sqrt(perArm)))))
	if err != nil {
		return nil, err
	}
	return s.onKnots(fine), nil
}

// newScan gives half the error rate to the strata together, and shares half among them.
func newScan(s *sampling) *scan {
	c, present := &scan{sampling: s}, map[int]bool{}
	c.weights = floats.MulTo(make([]float64, len(s.record)), s.people, s.standardised)
	c.squares = floats.MulTo(make([]float64, len(s.record)), c.weights, s.standardised)
	for _, b := range s.blocks {
		present[b.arm] = true
	}
	var complete []int
	total := 0.0
	for i, here := range s.strata {
		if len(s.strata) == 1 || s.standsAlone(here) {
			c.scopes, total = append(c.scopes, scope{[]int{i}, here.share}), total+here.share
		}
		if here.blocks.to-here.blocks.from == len(present) {
			complete = append(complete, i)
		}
	}
	if len(complete) > 1 {
		c.scopes, total = append(c.scopes, scope{complete, 1}), total+1
	}
	for i := range c.scopes {
		c.scopes[i].weight /= total
	}
	return c
}

// standsAlone is false if a stratum has too few clusters for a variance of its own, as a matched pair has.
func (s *sampling) standsAlone(here stratum) bool {
	const fewest = 3
	arms := 0
	for _, b := range within(s.blocks, here.blocks) {
		clusters := 0
		s.eachCluster(b, func(stretch, float64) { clusters++ })
		if clusters >= fewest || s.records.Cluster == nil {
			arms++
		}
	}
	return arms > 1
}

func (c *scan) tally(b block) armTally {
	totalsOf := func(each []float64) runningTotals {
		totals := make([]float64, len(c.cells))
		c.vectors.Tally(within(c.record, b.rows), within(each, b.rows), totals)
		return newRunningTotals(c.table.Shape(), c.cells, totals)
	}
	return armTally{shares: totalsOf(c.weights), squares: totalsOf(c.squares), heaviest: slices.Max(within(c.standardised, b.rows))}
}

// tiers returns the arms of some strata that have the same ones: one by one and, if
// they are many, in runs of 4, 16 and so on.
func (c *scan) tiers(strata []int) [][]armTally {
	const run = 4
	share, blocks := c.share(strata), c.strata[strata[0]].blocks
	arms := make([]armTally, blocks.to-blocks.from)
	for k := range arms {
		t := &arms[k]
		t.arms = map[int]float64{c.blocks[blocks.from+k].arm: 1}
		for _, i := range strata {
			t.add(1/share, c.tally(c.blocks[c.strata[i].blocks.from+k]))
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
	return tiers
}

func (c *scan) share(strata []int) (share float64) {
	for _, i := range strata {
		share += c.strata[i].share
	}
	return share
}

func (t *armTally) add(part float64, other armTally) {
	t.shares.add(part, other.shares)
	t.squares.add(part*part, other.squares)
	t.size, t.heaviest = 1/t.squares.everyone, max(t.heaviest, part*other.heaviest)
}

func mergeArms(some []armTally) armTally {
	merged, size := armTally{arms: map[int]float64{}}, 0.0
	for _, t := range some {
		size += t.size
	}
	for _, t := range some {
		merged.add(t.size/size, t)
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
	if simple <= roundingError*(1/p.size+1/q.size) || variance <= roundingError*simple {
		return 1
	}
	return variance / simple
}

// test is Bonferroni's, over the inequalities of the instrument or of no defiers.
func (c *scan) test(ctx context.Context, monotone bool) (Test, error) {
	found, err := c.screen(ctx, newFamily(c.table.Shape(), monotone))
	test := Test{Method: Inequalities, PValue: 1}
	for _, one := range found.worst {
		deviate := c.examine(one)
		// One more counts, since a violation makes its opposite look slack.
		multiplicity := min(found.possible, (found.near+one.weight)/slackChance) / one.weight
		multiplicity = 1 + (multiplicity-1)*unshared(c.table.Shape().Outcomes, deviate)
		if p := multiplicity * distuv.UnitNormal.CDF(-deviate); deviate > 0 && p < test.PValue {
			test.PValue, test.Worst = p, c.describe(one)
		}
	}
	return test, err
}

func (c *scan) describe(one candidate) string {
	t := c.table
	lowest, highest := t.Y.Levels[one.one[0].from%len(t.Y.Levels)], t.Y.Levels[one.last.Y]
	words := fmt.Sprintf("%s=%s and %s", t.X.Name, t.X.Levels[one.last.X], t.Y.Name)
	switch {
	case lowest != highest:
		words += fmt.Sprintf(" from %s to %s", lowest, highest)
	case t.Scale != nil:
		words += " near " + lowest
	default:
		words += "=" + lowest
	}
	if len(one.strata) == 1 && len(c.strata) > 1 {
		words += fmt.Sprintf(", in the stratum %s", t.Strata.Levels[c.stratumLevel(one.strata[0])])
	}
	return words
}

// stratumLevel is the table's number for a stratum that has anyone.
func (s *sampling) stratumLevel(i int) int {
	first := s.blocks[s.strata[i].blocks.from].rows.from
	return s.records.Cell(int(s.record[first])).Stratum
}

// A screening has the candidates that look worst by Pearson's test, with the weight
// of all that the data could have violated, and of those that are not plainly slack.
type screening struct {
	worst          []candidate
	possible, near float64
}

func (c *scan) screen(ctx context.Context, family []inequality) (found screening, err error) {
	slack := distuv.UnitNormal.Quantile(1-slackChance) * c.widening()
	var firsts, seconds []proportion
	for i := range c.scopes {
		here := &c.scopes[i]
		tiers := c.tiers(here.strata)
		for _, arms := range tiers {
			pairs := float64(len(arms)*(len(arms)-1)/2) * float64(len(tiers))
			for k := range family {
				if err := ctx.Err(); err != nil {
					return found, err
				}
				one := candidate{scope: here, inequality: &family[k], weight: here.weight * family[k].weight / pairs}
				firsts, seconds = firsts[:0], seconds[:0]
				for z := range arms {
					firsts, seconds = append(firsts, arms[z].proportion(one.one)), append(seconds, arms[z].proportion(one.other).complement())
				}
				found.addPairs(one, arms, firsts, seconds, slack)
			}
		}
	}
	return found, nil
}

// addPairs screens one inequality in each pair of arms, given their shares on either side of it.
func (found *screening) addPairs(one candidate, arms []armTally, firsts, seconds []proportion, slack float64) {
	logWeight := math.Log(one.weight)
	for z, p := range firsts {
		others := stretch{z + 1, len(arms)}
		if one.descending {
			others = stretch{0, z}
		}
		for other := others.from; other < others.to; other++ {
			score, possible := pearson(p, seconds[other])
			if !possible {
				continue
			}
			found.possible += one.weight
			if score > slack {
				found.near += one.weight
			}
			if score > 0 {
				one.first, one.second, one.rank = &arms[z], &arms[other], score*score/2+logWeight
				found.keep(one)
			}
		}
	}
}

func (found *screening) keep(one candidate) {
	place := len(found.worst)
	for place > 0 && found.worst[place-1].rank < one.rank {
		place--
	}
	if place < examined {
		found.worst = slices.Insert(found.worst, place, one)
		found.worst = found.worst[:min(examined, len(found.worst))]
	}
}

// widening is about the most by which clusters multiply a standard error.
func (c *scan) widening() float64 {
	const correlation = 0.25
	return math.Sqrt(1 - correlation + correlation*floats.Sum(c.clusters2)/floats.Sum(c.people2))
}

// pearson is the excess of one proportion over another in standard errors. None is
// possible if nobody in either sample is in the event, or nobody is outside it.
func pearson(p, q proportion) (score float64, possible bool) {
	pooled := (p.share*p.size + q.share*q.size) / (p.size + q.size)
	if pooled < roundingError || pooled > 1-roundingError {
		return 0, false
	}
	return (p.share - q.share) / math.Sqrt(designEffect(p, q, p.variance+q.variance)*pooled*(1-pooled)*(1/p.size+1/q.size)), true
}
