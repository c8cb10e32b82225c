package iv

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// naturalEntry answers a Natural question, which rests on the instrument alone.
func (a *analysis) naturalEntry(ctx context.Context, q Question) (effect.Entry, error) {
	plain, err := a.study.Assuming(nil)
	if err != nil {
		return effect.Entry{}, err
	}
	c := contrastOf(a.Table, q.Contrast)
	entry := plain.Entry(q.Expr, naturalBounds(a.Table, c))
	estimates, err := plain.Estimates(ctx, entry.Status)
	if err != nil {
		return effect.Entry{}, err
	}
	if estimates {
		ends, interval, err := plain.Inference().Natural(ctx, c.hi, c.lo, infer.CrossFit, plain.Options().Level)
		entry = effect.EstimatedEntry(q.Expr, ends)
		if plain.Options().Interval != effect.NoInterval {
			entry.Interval = &interval
		}
		return entry, err
	}
	if entry.Status == bounds.Incompatible {
		entry.Fitted, err = fittedNatural(ctx, plain, c)
		if err := plain.Omit(err); err != nil {
			return effect.Entry{}, err
		}
	}
	if a.options.Interval == effect.NoInterval {
		return entry, nil
	}
	interval, err := naturalInterval(ctx, plain, c, entry.Span, a.options.Interval, a.options.Level)
	if err != nil {
		return entry, plain.Omit(err)
	}
	entry.Interval = &interval
	return entry, nil
}

// naturalInterval returns an interval that holds the table's own natural bounds.
func naturalInterval(ctx context.Context, plain *effect.Study, c contrast, own bounds.Span, method infer.Method, level float64) (infer.Interval, error) {
	_, interval, err := plain.Inference().Natural(ctx, c.hi, c.lo, method, level)
	return interval.Holding(own), err
}

func fittedNatural(ctx context.Context, study *effect.Study, c contrast) (*bounds.Span, error) {
	fit, err := study.Inference().FittedTable(ctx)
	if err != nil {
		return nil, err
	}
	return new(naturalBounds(fit, c).Span()), nil
}

// naturalBounds returns the bounds of Robins (1989) and Manski (1990) on the average
// effect. Each arm bounds E[Y(x)] by giving the worst and best outcome to all who
// did not take x, and the tightest arm wins. If two arms disagree, no population fits.
func naturalBounds(t *table.Table, c contrast) bounds.Range {
	shares := t.Shares()
	var lower, upper lp.Sum
	var num, den big.Int
	sizes, everyone := make([]int64, len(t.Z.Levels)), t.Participants()
	for stratum := range t.NumStrata() {
		clear(sizes)
		for _, s := range shares.SamplesOf(stratum) {
			sizes[s.Z] = s.Size
		}
		known, status := greatestShares(t, stratum, func(z int) int64 { return sizes[z] }, c)
		if status == bounds.Outer && everyone < 1<<31 {
			// Taken arm by arm, the strata have few denominators among them.
			people := t.StratumParticipants(stratum)
			lower.AddShort(-people, everyone)
			upper.AddShort(people, everyone)
			for i, byOutcome := range known {
				lower.AddShort(people*byOutcome[1-i].count, everyone*byOutcome[1-i].size)
				upper.AddShort(-people*byOutcome[i].count, everyone*byOutcome[i].size)
			}
			continue
		}
		own := naturalInStratum(t, shares, stratum, c)
		if own.Status == bounds.Incompatible {
			return own
		}
		share := shares.Stratum(stratum)
		lower.Add(num.Mul(own.Lower.Num(), share.Num()), den.Mul(own.Lower.Denom(), share.Denom()))
		upper.Add(num.Mul(own.Upper.Num(), share.Num()), den.Mul(own.Upper.Denom(), share.Denom()))
	}
	return bounds.Range{Status: bounds.Outer, Lower: lower.Total(), Upper: upper.Total()}
}

func naturalInStratum(t *table.Table, shares *table.Shares, stratum int, c contrast) bounds.Range {
	scores := t.Y.Scores()
	negated := make([]*big.Rat, len(scores))
	for y, score := range scores {
		negated[y] = new(big.Rat).Neg(score)
	}
	var least, most [2]*big.Rat
	for i, x := range [2]int{c.hi, c.lo} {
		least[i], most[i] = leastMean(t, shares, stratum, x, scores), leastMean(t, shares, stratum, x, negated)
		most[i].Neg(most[i])
		if most[i].Cmp(least[i]) < 0 {
			return bounds.Range{Status: bounds.Incompatible}
		}
	}
	return bounds.Range{Status: bounds.Outer, Lower: new(big.Rat).Sub(least[0], most[1]), Upper: new(big.Rat).Sub(most[0], least[1])}
}

// An armShare is a count out of an arm's size.
type armShare struct{ count, size int64 }

// greatestShares returns the greatest share in any arm, by compared treatment and outcome, given the size
// of each arm. It returns no status unless one sample counts a binary Y, and the fractions are short.
func greatestShares(t *table.Table, stratum int, size func(z int) int64, c contrast) (known [2][2]armShare, status bounds.Status) {
	if !t.Tallied() || t.TwoSample() || len(t.Y.Levels) != 2 || t.Y.Points != nil {
		return known, ""
	}
	known = [2][2]armShare{{{0, 1}, {0, 1}}, {{0, 1}, {0, 1}}}
	for z := range t.Z.Levels {
		n := size(z)
		if n >= 1<<26 { // the product of two must be exact in a float64
			return known, ""
		}
		for i, x := range [2]int{c.hi, c.lo} {
			for y, best := range known[i] {
				if count := t.Count(table.Cell{Stratum: stratum, Z: z, X: x, Y: y}); count*best.size > best.count*n {
					known[i][y] = armShare{count, n}
				}
			}
		}
	}
	for _, byOutcome := range known {
		if excess, _ := excessOverOne(byOutcome[0], byOutcome[1]); excess > 0 {
			return known, bounds.Incompatible
		}
	}
	return known, bounds.Outer
}

// excessOverOne returns a + b − 1.
func excessOverOne(a, b armShare) (num, den int64) {
	return a.count*b.size - (b.size-b.count)*a.size, a.size * b.size
}

// leastMean is the greatest of the arms' lower bounds on the mean score under
// treatment x. It descends the scores, adding each step for those known to pass it.
func leastMean(t *table.Table, shares *table.Shares, stratum, x int, scores []*big.Rat) *big.Rat {
	order := make([]int, len(scores))
	for y := range order {
		order[y] = y
	}
	slices.SortFunc(order, func(a, b int) int { return scores[a].Cmp(scores[b]) })
	best := new(big.Rat).Set(scores[order[0]])
	for z := range t.Z.Levels {
		least, passing := new(big.Rat).Set(scores[order[0]]), new(big.Rat)
		cell := table.Cell{Stratum: stratum, Z: z, X: x}
		if t.TwoSample() { // the least overlap of those who take x and those who pass
			passing.Sub(shares.Probability(table.Cell{Stratum: stratum, Z: z, X: x, Y: table.Unmeasured}), one)
			cell.X = table.Unmeasured
		}
		for k := len(order) - 1; k > 0; k-- {
			cell.Y = order[k]
			passing.Add(passing, shares.Probability(cell))
			if passing.Sign() > 0 {
				step := new(big.Rat).Sub(scores[order[k]], scores[order[k-1]])
				least.Add(least, step.Mul(step, passing))
			}
		}
		if least.Cmp(best) > 0 {
			best = least
		}
	}
	return best
}
