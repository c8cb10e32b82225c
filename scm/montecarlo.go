package scm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// Limits on the number of Monte Carlo draws.
const (
	MinDraws = 1000
	MaxDraws = 10_000_000_000
)

const (
	defaultDraws = 1_000_000
	// defaultWork caps the default draws times the size of the networks.
	defaultWork = 1_000_000_000
	// groups is the number of groups of units that the jackknife leaves out in turn.
	groups = 256
	// fewestMatches is the least effective number of units that must fit the evidence.
	fewestMatches = 100
)

// A tally is the weighted sum of a quantity, and the sum of the weights.
type tally struct{ sum, weight float64 }

// estimate fills in the sampled parts of a query, all from the same units. Its
// standard error is the delete-a-group jackknife of the whole formula, which
// allows for ratios and for the correlation between parts.
func estimate(ctx context.Context, e query.Expr, whole *formula, c *calculator, sampled map[int]*expectation, options Options) (Answer, error) {
	answer := Answer{Query: e, Method: MonteCarlo, Draws: options.Draws, Seed: options.Seed}
	if answer.Draws == 0 {
		work := 0
		for _, x := range sampled {
			work += x.net.operations
		}
		answer.Draws = int64(max(MinDraws, min(defaultDraws, defaultWork/work/1000*1000)))
	}
	if query.IsEvent(e) {
		return Answer{}, fmt.Errorf("%v can only be estimated by Monte Carlo, which cannot settle a comparison; ask for the difference", e)
	}
	tallies, totals := map[int]*[groups]tally{}, map[int]tally{}
	for _, i := range slices.Sorted(maps.Keys(sampled)) {
		var err error
		if tallies[i], totals[i], err = sampled[i].sample(ctx, answer.Draws, answer.Seed); err != nil {
			return Answer{}, err
		}
	}
	c.unlimited = true
	without := func(omitted func(part int) tally) float64 {
		for i, total := range totals {
			c.values[i] = fromFloat((total.sum - omitted(i).sum) / (total.weight - omitted(i).weight))
		}
		return toFloat(c.eval(whole))
	}
	answer.Value = without(func(int) tally { return tally{} })
	var sum, squares float64
	for g := range groups {
		d := without(func(part int) tally { return tallies[part][g] }) - answer.Value
		sum, squares = sum+d, squares+d*d
	}
	answer.StandardError = math.Sqrt(max(0, squares-sum*sum/groups) * (groups - 1) / groups)
	if !isFinite(answer.Value) || !isFinite(answer.StandardError) {
		return Answer{}, fmt.Errorf("%v overflows, or has a denominator that %d Monte Carlo draws cannot tell from zero", e, answer.Draws)
	}
	return answer, nil
}

// sample tallies the units that fit the evidence, by group and in all.
func (x *expectation) sample(ctx context.Context, draws int64, seed uint64) (*[groups]tally, tally, error) {
	m := newSampler(x.net, []int{x.of, x.given})
	m.observe(x.conditions)
	var tallies [groups]tally
	var total tally
	var squares float64
	for first := int64(0); first < draws; first += blockSize {
		if err := cmp.Or(ctx.Err(), m.draw(seed, first, draws)); err != nil {
			return nil, total, err
		}
		of := m.columns[x.of]
		for i, given := range m.columns[x.given][:m.size] {
			weight := given * m.weights[i]
			if given == 0 || weight == 0 {
				continue
			}
			if math.IsNaN(of[i] + given) {
				return nil, total, undefined(x.expr)
			}
			tallies[i%groups].sum += weight * of[i]
			tallies[i%groups].weight += weight
			squares += weight * weight
		}
	}
	for _, t := range tallies {
		total.sum, total.weight = total.sum+t.sum, total.weight+t.weight
	}
	if matches := total.weight * total.weight / squares; !(matches >= fewestMatches) {
		return nil, total, fmt.Errorf("fewer than %d of %d Monte Carlo draws fit the evidence %v: it is impossible or rare; "+
			"give a range for a continuous variable, or take more draws", fewestMatches, draws, x.expr.Given)
	}
	return &tallies, total, nil
}
