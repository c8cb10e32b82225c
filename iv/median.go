package iv

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
)

// A medianEnd is one end of the bounds on a median.
type medianEnd struct {
	x, end, step int
	// value is nil for an upper end that lies past the horizon.
	value *big.Rat
	// interval is nil, or that of the distribution function there. It goes past the bound by margin.
	interval *infer.Interval
	margin   float64
}

// hasMargin reports whether the end is finite, with an interval that does not reject the model.
func (m medianEnd) hasMargin() bool {
	return m.value != nil && m.interval != nil && !m.interval.Rejected()
}

// median inverts the bounds on a distribution function at one half.
func (d *distribution) median(ctx context.Context, x, end int) (medianEnd, error) {
	step, err := d.firstReaching(ctx, x, end, 0.5)
	if err != nil {
		return medianEnd{}, err
	}
	last := len(d.steps) - 1
	m := medianEnd{x: x, end: end, step: step}
	if step <= last || end == lowerEnd {
		m.value = d.value(min(step, last))
	}
	if d.study.Options().Interval == effect.NoInterval {
		return m, nil
	}
	// This is the step that the interval must pass first.
	tested := min(step, last)
	if end == lowerEnd {
		tested = max(step-1, 0)
	}
	entry, err := d.answer(ctx, x, tested)
	if m.interval = entry.Interval; err != nil || !m.hasMargin() {
		return m, err
	}
	m.margin = heightFor(end, m.interval.Span()) - heightFor(end, entry.Span)
	return m, nil
}

// reach is how far a median's interval goes past an end of its bounds, and whether that is to the end of
// the scale. It moves the height from one half by some multiple of the margin of error (Woodruff 1952).
func (d *distribution) reach(ctx context.Context, m medianEnd, multiple float64) (reach float64, exhausted bool, err error) {
	if !m.hasMargin() {
		return 0, false, nil
	}
	if math.IsNaN(m.margin) {
		return math.Inf(1), true, nil
	}
	last := len(d.steps) - 1
	further, err := d.firstReaching(ctx, m.x, m.end, 0.5-multiple*m.margin)
	switch {
	case m.end == lowerEnd:
		return max(0, d.steps[min(m.step, last)]-d.steps[min(further, last)]), further == 0, err
	case further > last:
		return math.Inf(1), true, err
	}
	return max(0, d.steps[further]-d.steps[m.step]), further == last, err
}

// jointReach is that of a difference in two medians. Squaring and adding (Zou and Donner 2008) counts on each
// lying well short of its limit. At the end of the scale it may lie just there, as when half take each
// treatment in every arm. Then each gets half the error rate, and they are simply added.
func (d *distribution) jointReach(ctx context.Context, medians [2]medianEnd) (float64, error) {
	var reaches [2]float64
	var exhausted [2]bool
	var err error
	for i, m := range medians {
		if reaches[i], exhausted[i], err = d.reach(ctx, m, 1); err != nil {
			return 0, err
		}
	}
	if !exhausted[0] && !exhausted[1] {
		return math.Hypot(reaches[0], reaches[1]), nil
	}
	level := d.study.Options().Level
	multiple := max(1, distuv.UnitNormal.Quantile((1+level)/2)/max(1, distuv.UnitNormal.Quantile(level)))
	for i, m := range medians {
		if !exhausted[i] && err == nil {
			reaches[i], _, err = d.reach(ctx, m, multiple)
		}
	}
	return reaches[0] + reaches[1], err
}

// medianEntry bounds a difference in medians by those of the two medians.
func medianEntry(ctx context.Context, study *effect.Study, q Question) (effect.Entry, error) {
	fits, err := study.Program().Feasible(ctx)
	if err != nil {
		return effect.Entry{}, err
	}
	d, err := newDistribution(ctx, study)
	if err != nil {
		return effect.Entry{}, err
	}
	c := contrastOf(d.table, q.Contrast)
	var ends [2]*big.Rat
	var reaches [2]float64
	var intervals []*infer.Interval
	for end := range ends {
		hi, err := d.median(ctx, c.hi, end)
		if err != nil {
			return effect.Entry{}, err
		}
		lo, err := d.median(ctx, c.lo, 1-end)
		if err != nil {
			return effect.Entry{}, err
		}
		if hi.value != nil && lo.value != nil {
			ends[end] = new(big.Rat).Sub(hi.value, lo.value)
		}
		if reaches[end], err = d.jointReach(ctx, [2]medianEnd{hi, lo}); err != nil {
			return effect.Entry{}, err
		}
		intervals = append(intervals, hi.interval, lo.interval)
	}
	r := bounds.Range{Status: bounds.Outer, Lower: ends[lowerEnd], Upper: ends[upperEnd]}
	entry := study.Entry(q.Expr, r)
	if d.estimated {
		entry = effect.EstimatedEntry(q.Expr, r.Span())
	} else if !fits {
		entry = study.Entry(q.Expr, bounds.Range{Status: bounds.Incompatible})
		entry.Fitted = new(r.Span())
	}
	if slices.Contains(intervals, nil) {
		return entry, nil
	}
	lower, upper := r.Floats()
	interval := *intervals[0]
	interval.Lower, interval.Upper = lower-reaches[lowerEnd], upper+reaches[upperEnd]
	if !d.table.Scale.Timed() {
		widest := d.steps[len(d.steps)-1] - d.steps[0]
		interval.Lower, interval.Upper = max(interval.Lower, min(lower, -widest)), min(interval.Upper, max(upper, widest))
	}
	if slices.ContainsFunc(intervals, (*infer.Interval).Rejected) {
		interval.Lower, interval.Upper = math.NaN(), math.NaN()
	}
	entry.Interval = &interval
	return entry, nil
}
