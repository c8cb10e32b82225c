package iv

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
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
	shares, scores := t.Shares(), t.Y.Scores()
	negated := make([]*big.Rat, len(scores))
	for y, score := range scores {
		negated[y] = new(big.Rat).Neg(score)
	}
	r := bounds.Range{Status: bounds.Outer, Lower: new(big.Rat), Upper: new(big.Rat)}
	for stratum, share := range shares.Strata {
		var least, most [2]*big.Rat
		for i, x := range [2]int{c.hi, c.lo} {
			least[i], most[i] = leastMean(t, shares, stratum, x, scores), leastMean(t, shares, stratum, x, negated)
			most[i].Neg(most[i])
			if most[i].Cmp(least[i]) < 0 {
				return bounds.Range{Status: bounds.Incompatible}
			}
		}
		lower, upper := new(big.Rat).Sub(least[0], most[1]), new(big.Rat).Sub(most[0], least[1])
		r.Lower.Add(r.Lower, lower.Mul(lower, share))
		r.Upper.Add(r.Upper, upper.Mul(upper, share))
	}
	return r
}

// naturalOfCounts is [naturalBounds] in integers, for many tables of complete
// counts. It returns no status unless Y is binary and the fractions are short.
func naturalOfCounts(shape table.Shape, counts []int64, c contrast) (bounds.Span, bounds.Status) {
	inArm, scale := shape.Treatments*shape.Outcomes, int64(1)
	sizes := make([]int64, 0, 8)
	for arm := range slices.Chunk(counts, inArm) {
		var size int64
		for _, n := range arm {
			size += n
		}
		if shape.Outcomes != 2 || size == 0 || float64(scale)*float64(size) >= 1<<52 {
			return bounds.Span{}, ""
		}
		sizes, scale = append(sizes, size), scale*size
	}
	var known [2][2]int64 // the greatest share in any arm, over scale, by treatment and outcome
	for i, x := range [2]int{c.hi, c.lo} {
		for z, size := range sizes {
			for y := range 2 {
				known[i][y] = max(known[i][y], counts[z*inArm+2*x+y]*(scale/size))
			}
		}
		if known[i][0]+known[i][1] > scale {
			return bounds.Range{Status: bounds.Incompatible}.Span(), bounds.Incompatible
		}
	}
	share := func(n int64) bounds.Number { return bounds.Number(float64(n) / float64(scale)) }
	return bounds.Span{Lower: share(known[0][1] + known[1][0] - scale), Upper: share(scale - known[0][0] - known[1][1])}, bounds.Outer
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
