package polynomial

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/polynomial/internal/newton"
	"github.com/ivbounds/ivbounds/query"
)

// Profile returns the least and greatest values of a question over the populations whose
// deviance is within a limit of the best fit's. The limit depends on how many constraints
// hold the end: more than one where the bound is the tightest of several that nearly tie.
// It searches locally, from that fit and from the witnesses of from, which is the
// result for the same counts or for their fit.
func Profile(ctx context.Context, p Problem, question query.Expr, from *Result, limit func(constraints int) float64) (lower, upper float64, err error) {
	l, err := newLikelihood(p, question, false)
	if err != nil {
		return 0, 0, err
	}
	part := l.Parts()[0]
	best, err := l.maximise(ctx, []*newton.Problem{part})
	if err != nil {
		return 0, 0, err
	}
	var ends [2]float64
	var both sync.WaitGroup
	for i, sign := range [...]float64{-1, 1} {
		both.Go(func() { ends[i] = sign * l.newProfile(ctx, *part, best, from.witnesses[i], sign).end(ctx, limit) })
	}
	both.Wait()
	if math.IsNaN(ends[0]) || math.IsNaN(ends[1]) {
		return 0, 0, cmp.Or(ctx.Err(), ErrNoFit)
	}
	return ends[0], ends[1], ctx.Err()
}

// A profile is the search for the greatest value of a question, or of its negative.
type profile struct {
	*likelihood
	// part has that question q as its ratio or, if it has no limit, q/(q + squeeze), which has one.
	part          newton.Problem
	squeeze, unit float64
	best          newton.Point
	starts        [][]float64
	// known are the populations so far. They guard against a search that misses them.
	known []tradeoff
}

// A tradeoff is a population's value of a profile's ratio, with how far its deviance is above the least.
type tradeoff struct{ value, deviance float64 }

// reach is how great the ratio could be for a deviance of limit, if t were the best trade at this price.
func (t tradeoff) reach(limit, price float64) float64 { return t.value + (limit-t.deviance)/(2*price) }

func (l *likelihood) newProfile(ctx context.Context, part newton.Problem, best []float64, w *witness, sign float64) *profile {
	p := &profile{likelihood: l, unit: l.question.unit(), best: part.At(best), starts: [][]float64{best}}
	values := []float64{sign * p.best.Value(part.Num) / p.best.Value(part.Den)}
	if w != nil {
		p.starts, values = append(p.starts, settle(ctx, part, l.resembling(w), l.isShare)), append(values, sign*w.value.Float())
	}
	num, den := l.question.num.Scaled(exact.FromFloat(sign)), l.question.den.Poly
	if den.Degree() > 0 {
		p.squeeze, p.unit = max(p.unit, slices.Max(values), -2*slices.Min(values)), 0.25
		den = num.Plus(den.Scaled(exact.FromFloat(p.squeeze)))
	}
	for _, value := range values {
		if p.squeeze > 0 {
			value /= value + p.squeeze
		}
		p.known = append(p.known, tradeoff{value: value})
	}
	part.Num, part.Den = newton.Round(num), newton.Round(den)
	p.part = part
	return p
}

// end returns the question's greatest value, or NaN if every search fails.
func (p *profile) end(ctx context.Context, limit func(constraints int) float64) float64 {
	chances := p.chances(p.outcomes)
	value, at := p.follow(ctx, limit(1))
	if at != nil {
		held := []newton.Ratio{{Num: p.part.Num, Den: p.part.Den}}
		constraints := p.part.Dimension(p.best, chances, nil) - p.part.Dimension(*at, chances, held)
		if constraints > 1 {
			further, _ := p.follow(ctx, limit(constraints))
			value = max(value, further)
		}
	}
	switch {
	case p.squeeze == 0:
		return value
	case value >= 1-1e-4:
		return math.Inf(1)
	}
	return p.squeeze * value / (1 - value)
}

// follow returns the ratio's greatest value while the deviance stays within limit, and a population
// near there if the limit is what stops it. It minimises half the deviance less a price times the
// ratio, and seeks the price that spends the limit. Every price gives a bound, by weak duality.
func (p *profile) follow(ctx context.Context, limit float64) (float64, *newton.Point) {
	const maxTries, closeEnough = 14, 0.03
	price, tooLow, tooHigh := math.Sqrt(limit*p.size)/p.unit, 0.0, math.Inf(1)
	var prices []float64
	var last *newton.Point
	for try := 0; try < maxTries && ctx.Err() == nil; try++ {
		spent := math.Inf(1)
		if t, at, ok := p.trade(ctx, limit, price); ok {
			spent, prices, last = t.deviance, append(prices, price), &at
		}
		if spent < limit && limit/(2*price) < 1e-6*p.unit {
			last = nil
			break
		}
		if math.Abs(spent/limit-1) < closeEnough {
			break
		}
		if spent < limit {
			tooLow = price
		} else {
			tooHigh = price
		}
		price *= max(0.1, min(math.Sqrt(limit/max(spent, 0)), 30))
		if price <= tooLow || price >= tooHigh {
			price = math.Sqrt(tooLow * tooHigh)
		}
	}
	if prices == nil {
		return math.NaN(), nil
	}
	bound := math.Inf(1)
	for _, price := range prices {
		furthest := slices.MaxFunc(p.known, func(a, b tradeoff) int { return cmp.Compare(a.reach(limit, price), b.reach(limit, price)) })
		bound = min(bound, furthest.reach(limit, price))
	}
	return bound, last
}

// trade searches from each start at one price, and returns the best population, if any meets the equations.
func (p *profile) trade(ctx context.Context, limit, price float64) (best tradeoff, where newton.Point, ok bool) {
	const feasible = 1e-5
	p.part.Pull = -price / p.size
	for i, start := range p.starts {
		at := p.part.Minimise(ctx, p.offBoundary(start), min(1e-3*price*p.unit/p.size, 1e-3), p.precision(&p.part))
		if !(p.part.Violation(at) < feasible) {
			continue
		}
		t := tradeoff{at.Value(p.part.Num) / at.Value(p.part.Den), 2 * p.size * (p.part.Loss(at) - p.part.Loss(p.best))}
		p.known = append(p.known, t)
		if t.deviance < 2*limit {
			p.starts[i] = at.X
		}
		if !ok || t.reach(limit, price) > best.reach(limit, price) {
			best, where, ok = t, at, true
		}
	}
	return best, where, ok
}

// offBoundary moves a start a little towards the centre, from where the interior-point method can turn.
func (l *likelihood) offBoundary(x []float64) []float64 {
	share := min(1e-3, 1/l.size)
	moved := l.lawOf(0, nil)
	for j := range moved {
		moved[j] = share*moved[j] + (1-share)*x[j]
	}
	return moved
}

// resembling returns a start whose shares are those of a crowd drawn from a witness, which has cliques of its own.
func (l *likelihood) resembling(w *witness) []float64 {
	const crowd = 1000
	random := rand.New(rand.NewPCG(1, 16))
	ids := map[string]int{}
	for r := range w.system.responses {
		ids[w.system.name(r)] = r
	}
	theirs := make([]int, len(l.responses))
	for r := range theirs {
		theirs[r] = none
		if id, ok := ids[l.name(r)]; ok {
			theirs[r] = id
		}
	}
	draw := w.sampler(random)
	return l.lawOf(crowd, func(levels []int) {
		person := draw()
		for r := range levels {
			levels[r] = random.IntN(l.levelsOf(r))
			if theirs[r] != none {
				levels[r] = person[theirs[r]]
			}
		}
	})
}

// sampler returns a function that draws a person's responses, clique by clique.
func (w *witness) sampler(random *rand.Rand) func() []int {
	type entry struct {
		levels []int
		share  float64
	}
	tables := make([][]entry, len(w.Laws))
	for i, c := range w.system.cliques {
		for _, k := range slices.Sorted(maps.Keys(w.Laws[i].Shares)) {
			tables[i] = append(tables[i], entry{c.levelsAt(k), w.Laws[i].Shares[k].Float()})
		}
	}
	return func() []int {
		person := slices.Repeat([]int{none}, len(w.system.responses))
		for i, c := range w.system.cliques {
			var chosen []int
			total := 0.0
			for _, e := range tables[i] {
				fits := true
				for at, r := range c.responses {
					fits = fits && (person[r] == none || person[r] == e.levels[at])
				}
				if !fits {
					continue
				}
				total += e.share
				if random.Float64()*total <= e.share {
					chosen = e.levels
				}
			}
			for at, level := range chosen {
				person[c.responses[at]] = level
			}
		}
		return person
	}
}
