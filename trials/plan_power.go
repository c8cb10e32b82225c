package trials

import (
	"context"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
)

// clearance is how far a range lies beyond Against, on the wanted side.
func (p *planner) clearance(lower, upper float64) float64 {
	above, below := lower-p.result.Against, p.result.Against-upper
	switch p.result.Side {
	case effect.Above:
		return above
	case effect.Below:
		return below
	}
	return max(above, below)
}

// try simulates trials of one size. It also returns the clearance that the wanted share of them reach.
func (p *planner) try(ctx context.Context, e experiment, n int64, replicates int) (Power, float64, error) {
	e.meter.total.Store(max(e.meter.total.Load(), e.meter.done.Load()+int64(replicates), 4*int64(p.options.Replicates)))
	runs, err := e.repeat(ctx, n, replicates)
	if err != nil {
		return Power{}, 0, err
	}
	clearances, successes := make([]float64, len(runs)), 0
	for i, r := range runs {
		clearances[i] = math.Inf(-1)
		if !r.rejected {
			clearances[i] = p.clearance(r.Lower, r.Upper)
		}
		if clearances[i] > 0 {
			successes++
		}
	}
	return Power{Performance: e.performance(n, runs), Power: simulatedShare(successes, len(runs))}, quantileOf(clearances, 1-p.options.Power), nil
}

// roundSize rounds a total up to about as many digits as simulation can fix, and to whole arms if they are equal.
func (p *planner) roundSize(n float64) int64 {
	unit := float64(len(p.result.Population.Samples())) * float64(max(p.result.Clustering.Size, 1))
	step := unit * max(1, math.Pow(10, math.Floor(math.Log10(n/unit/30))))
	return int64(min(max(math.Ceil(n/step)*step, float64(p.smallest)), float64(p.result.LargestSize)))
}

// search returns a size whose simulated power is just at least the wanted one, or nil.
//
// The interval's end nears the bound as 1/√n. So the shortfall at one size
// points to the right one, and a few rounds do the work of a long bisection.
func (p *planner) search(ctx context.Context, e experiment, limit bounds.Span, replicates int) (*Power, error) {
	const rounds = 12
	gap := p.clearance(float64(limit.Lower), float64(limit.Upper))
	correction := func(reached float64) float64 { return min(max(math.Pow(max(1-reached/gap, 0), 2), 0.05), 20) }
	n := p.roundSize(500)
	for range rounds {
		_, reached, err := p.try(ctx, e, n, roughly(replicates))
		if err != nil {
			return nil, err
		}
		factor, before := correction(reached), n
		n = p.roundSize(factor * float64(n))
		if n == before || math.Abs(math.Log(factor)) < 0.3 {
			break
		}
	}
	return p.refine(ctx, e, n, replicates, correction)
}

// refine settles the size with the full number of replicates. Small trials and rare events
// follow the law loosely, so it falls back on bisection between sizes that it has tried.
func (p *planner) refine(ctx context.Context, e experiment, n int64, replicates int, correction func(float64) float64) (enough *Power, err error) {
	const rounds = 30
	wanted := p.options.Power
	noise := math.Sqrt(wanted * (1 - wanted) / float64(replicates))
	resolution := 1 + 1.5/math.Sqrt(float64(replicates)) // about the relative error of the size itself
	var short int64
	for round := range rounds {
		power, reached, err := p.try(ctx, e, n, replicates)
		if err != nil {
			return nil, err
		}
		factor := correction(reached)
		switch excess := power.Power.Value - wanted; {
		case excess < 0:
			short, factor = n, max(factor, 1.02+0.01*float64(round))
		case excess <= 2*noise:
			return &power, nil
		default:
			enough, factor = &power, min(factor, 1/resolution-0.02*float64(round))
		}
		next := p.roundSize(factor * float64(n))
		if enough != nil && short > 0 && (next <= short || next >= enough.Participants) {
			next = p.roundSize(float64(short+enough.Participants) / 2)
		}
		if next <= short || (enough != nil && (next >= enough.Participants || float64(enough.Participants) <= resolution*float64(short))) {
			break
		}
		n = next
	}
	return enough, nil
}
