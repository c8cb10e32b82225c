package iv

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/table"
)

// naturalEntry answers a Natural question, which rests on the instrument alone.
func (a *analysis) naturalEntry(ctx context.Context, q Question) (effect.Entry, error) {
	model, err := a.model(nil)
	if err != nil {
		return effect.Entry{}, err
	}
	c := contrastOf(a.Table, q.Contrast)
	entry := model.Entry(q.Expr, a.natural(c))
	if entry.Status == bounds.Incompatible {
		if fit, err := model.Inference.FittedTable(ctx); err == nil {
			entry.Fitted = new(effect.SpanOf(observe(fit).natural(c)))
		} else if err := model.Omit(err); err != nil {
			return effect.Entry{}, err
		}
	}
	if a.options.Interval != effect.NoInterval {
		if interval, err := model.Inference.Natural(c.hi, c.lo, a.options.Level); err == nil {
			entry.Interval = effect.IntervalOf(interval)
		} else if err := model.Omit(err); err != nil {
			return effect.Entry{}, err
		}
	}
	a.keepNotes(model.Notes()...)
	return entry, nil
}

// natural returns the bounds of Robins (1989) and Manski (1990) on the average
// effect. Each arm bounds E[Y(x)] by giving the worst and best outcome to all who
// did not take x, and the tightest arm wins. If two arms disagree, no population fits.
func (o *observed) natural(c contrast) bounds.Range {
	scores := o.Y.Scores()
	negated := make([]*big.Rat, len(scores))
	for y, score := range scores {
		negated[y] = new(big.Rat).Neg(score)
	}
	r := bounds.Range{Status: bounds.Outer, Lower: new(big.Rat), Upper: new(big.Rat)}
	for stratum, share := range o.shares {
		var least, most [2]*big.Rat
		for i, x := range [2]int{c.hi, c.lo} {
			least[i], most[i] = o.leastMean(stratum, x, scores), o.leastMean(stratum, x, negated)
			if most[i].Neg(most[i]).Cmp(least[i]) < 0 {
				return bounds.Range{Status: bounds.Incompatible}
			}
		}
		lower, upper := new(big.Rat).Sub(least[0], most[1]), new(big.Rat).Sub(most[0], least[1])
		r.Lower.Add(r.Lower, lower.Mul(lower, share))
		r.Upper.Add(r.Upper, upper.Mul(upper, share))
	}
	return r
}

// naturalOfCounts is [observed.natural] in integers, for many tables of complete
// counts. It returns no status unless Y is binary and the fractions are short.
func naturalOfCounts(shape table.Shape, counts []int64, c contrast) (effect.Span, bounds.Status) {
	inArm, scale := shape.Treatments*shape.Outcomes, int64(1)
	sizes := make([]int64, 0, 8)
	for arm := range slices.Chunk(counts, inArm) {
		var size int64
		for _, n := range arm {
			size += n
		}
		if shape.Outcomes != 2 || size == 0 || float64(scale)*float64(size) >= 1<<52 {
			return effect.Span{}, ""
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
			return effect.SpanOf(bounds.Range{Status: bounds.Incompatible}), bounds.Incompatible
		}
	}
	share := func(n int64) effect.Number { return effect.Number(float64(n) / float64(scale)) }
	return effect.Span{Lower: share(known[0][1] + known[1][0] - scale), Upper: share(scale - known[0][0] - known[1][1])}, bounds.Outer
}

// leastMean is the greatest of the arms' lower bounds on the mean score under
// treatment x. It descends the scores, adding each step for those known to pass it.
func (o *observed) leastMean(stratum, x int, scores []*big.Rat) *big.Rat {
	order := make([]int, len(scores))
	for y := range order {
		order[y] = y
	}
	slices.SortFunc(order, func(a, b int) int { return scores[a].Cmp(scores[b]) })
	best := new(big.Rat).Set(scores[order[0]])
	for z := range o.Z.Levels {
		least, passing := new(big.Rat).Set(scores[order[0]]), new(big.Rat)
		cell := table.Cell{Stratum: stratum, Z: z, X: x}
		if o.TwoSample() { // the least overlap of those who take x and those who pass
			passing.Sub(o.probability(table.Cell{Stratum: stratum, Z: z, X: x, Y: table.Unmeasured}), one)
			cell.X = table.Unmeasured
		}
		for k := len(order) - 1; k > 0; k-- {
			cell.Y = order[k]
			if passing.Add(passing, o.probability(cell)); passing.Sign() > 0 {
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
