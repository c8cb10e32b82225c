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
	if own.Lower.Exists() {
		interval.Lower, interval.Upper = min(interval.Lower, float64(own.Lower)), max(interval.Upper, float64(own.Upper))
	}
	return interval, err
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
	for stratum := range t.NumStrata() {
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
	samples := shares.SamplesOf(stratum)
	if len(samples) == len(t.Z.Levels) {
		switch lower, upper, scale, status := naturalOfCounts(t, stratum, func(z int) int64 { return samples[z].Size }, c); status {
		case bounds.Outer:
			return bounds.Range{Status: status, Lower: big.NewRat(lower, scale), Upper: big.NewRat(upper, scale)}
		case bounds.Incompatible:
			return bounds.Range{Status: status}
		}
	}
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

// naturalOfCounts is [naturalInStratum] in integers over a scale, given the size of each arm.
// It returns no status unless one sample counts a binary Y, and the fractions are short.
func naturalOfCounts(t *table.Table, stratum int, size func(z int) int64, c contrast) (lower, upper, scale int64, status bounds.Status) {
	if !t.Tallied() || t.TwoSample() || len(t.Y.Levels) != 2 || t.Y.Points != nil {
		return 0, 0, 0, ""
	}
	scale = 1
	for z := range t.Z.Levels {
		if size(z) == 0 || float64(scale)*float64(size(z)) >= 1<<52 {
			return 0, 0, 0, ""
		}
		scale *= size(z)
	}
	var known [2][2]int64 // the greatest share in any arm, by treatment and outcome
	for i, x := range [2]int{c.hi, c.lo} {
		for z := range t.Z.Levels {
			for y := range 2 {
				known[i][y] = max(known[i][y], t.Count(table.Cell{Stratum: stratum, Z: z, X: x, Y: y})*(scale/size(z)))
			}
		}
		if known[i][0]+known[i][1] > scale {
			return 0, 0, 0, bounds.Incompatible
		}
	}
	return known[0][1] + known[1][0] - scale, scale - known[0][0] - known[1][1], scale, bounds.Outer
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
