package iv

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An OutcomeCurve has the bounds on the outcome's distribution if everyone took one
// treatment. For a time to an event they are on the chance of being free of it after
// each time, and otherwise on the chance of an outcome up to each value.
type OutcomeCurve struct {
	Treatment string         `json:"treatment"`
	Points    []OutcomePoint `json:"points"`
}

// An OutcomePoint is the bounds at one value or time. They are those of the best
// fit if no population fits, and the interval holds for this point alone.
type OutcomePoint struct {
	At float64 `json:"at"`
	bounds.Span
	Interval *infer.Interval `json:"interval,omitempty"`
}

// A distribution bounds P(Y(x) ≤ t) in one study, at each step t of the outcome.
// On knots, each step has a table of its own with a cut there.
type distribution struct {
	study *effect.Study
	table *table.Table
	terms terms
	steps []float64
	// cut has the studies of the steps still in play, and known the bounds so far, by treatment and step.
	cut   map[int]*effect.Study
	known map[[2]int]effect.Entry
	// byChance is set if a step whose strata contradict the model gets an estimate.
	byChance bool
	// estimated is set once any of those is estimated by cross-fitting.
	estimated bool
}

func newDistribution(ctx context.Context, study *effect.Study) (*distribution, error) {
	t := study.Table()
	d := &distribution{study: study, table: t, terms: newTerms(t), cut: map[int]*effect.Study{}, known: map[[2]int]effect.Entry{}}
	if t.Scale != nil {
		var err error
		d.steps = t.Steps()
		d.byChance, err = study.Estimates(ctx, bounds.Incompatible)
		return d, err
	}
	for _, score := range t.Y.Scores() {
		d.steps = append(d.steps, lp.Float(score))
	}
	return d, nil
}

// value is the outcome at a step.
func (d *distribution) value(step int) *big.Rat {
	if d.table.Scale == nil {
		return d.table.Y.Scores()[step]
	}
	return table.Knot{Value: d.steps[step]}.Point()
}

// question returns P(Y(x) ≤ t) at a step, with the study that can bound it.
func (d *distribution) question(x, step int) (*effect.Study, query.Expr, error) {
	if d.table.Scale == nil {
		return d.study, chance(join(d.terms.value(x), query.LessEqual, d.terms.y[step]), nil), nil
	}
	if d.cut[step] == nil {
		cut, err := d.study.CutAt(d.steps[step], d.byChance)
		if err != nil {
			return nil, nil, err
		}
		d.cut[step] = cut
	}
	return d.cut[step], chance(join(d.terms.value(x), query.LessEqual, query.Number{Value: d.value(step)}), nil), nil
}

// answer returns the bounds at a step with their interval, or the best fit's if no population fits.
func (d *distribution) answer(ctx context.Context, x, step int) (effect.Entry, error) {
	study, question, err := d.question(x, step)
	if err != nil {
		return effect.Entry{}, err
	}
	entry, err := study.Answer(ctx, question)
	if entry.Fitted != nil {
		entry.Span = *entry.Fitted
	}
	return entry, err
}

// bound is answer, but without the interval.
func (d *distribution) bound(ctx context.Context, x, step int) (effect.Entry, error) {
	if entry, ok := d.known[[2]int{x, step}]; ok {
		return entry, nil
	}
	study, question, err := d.question(x, step)
	if err != nil {
		return effect.Entry{}, err
	}
	entry, err := study.Bound(ctx, question)
	if err == nil && entry.Status == bounds.Incompatible {
		var fitted bounds.Range
		fitted, err = study.Inference().Fitted(ctx, question)
		entry.Span, err = fitted.Span(), study.Omit(err)
	}
	d.known[[2]int{x, step}], d.estimated = entry, d.estimated || entry.Status == bounds.Estimate
	return entry, err
}

// The two ends of a range.
const (
	lowerEnd = iota
	upperEnd
)

// heightFor returns the bound on a distribution function that gives one end of a quantile's.
func heightFor(end int, s bounds.Span) float64 {
	if end == lowerEnd {
		return float64(s.Upper)
	}
	return float64(s.Lower)
}

// firstReaching returns the first step at which the bound that gives one end of a
// quantile reaches a height, or the number of steps if it never does. Even where the
// bound is not monotone, it falls short at the step before, and that is all the proof needs.
// The step may lie further out by the bound's [distribution.tolerance], and never further in.
func (d *distribution) firstReaching(ctx context.Context, x, end int, height float64) (int, error) {
	// The bound falls short of the height at one step, and reaches it at the other.
	short, reaches := -1, len(d.steps)
	shortBy, reachesBy := height, 1-height
	// The search may end once the outer of the two is near enough, so it aims half way there.
	near, lean := false, 0.0
	narrow := func(step int, entry effect.Entry) (reached bool) {
		const roundingError = 1e-9
		excess := heightFor(end, entry.Span) - height
		reached = excess >= -roundingError || math.IsNaN(excess) && end == lowerEnd
		if reached {
			reaches, reachesBy = step, max(0, excess)
		} else {
			short, shortBy = step, -excess
		}
		tolerance := d.tolerance(entry)
		if reached == (end == upperEnd) {
			near = math.Abs(excess) < tolerance
		}
		lean = (float64(end) - 0.5) * tolerance
		return reached
	}
	for step := 0; step < reaches; step++ {
		if entry, ok := d.known[[2]int{x, step}]; ok {
			narrow(step, entry)
		}
	}
	for round, reached := 0, false; reaches-short > 1 && !near; round++ {
		// A bound is often nearly straight in the rank of the step, so first aim for the
		// height, by the Illinois form of false position. If that is slow, bisect.
		const aimedRounds = 8
		width, fraction := reaches-short, 0.5
		if aim := (shortBy + lean) / (shortBy + reachesBy); round < aimedRounds && aim >= 0 && aim <= 1 {
			fraction = aim
		}
		step := short + min(max(1, int(math.Round(fraction*float64(width)))), width-1)
		if reaches == len(d.steps) && d.table.Scale.Timed() {
			step = reaches - 1 // a curve may end at any height, so there is nothing yet to aim by
		}
		entry, err := d.bound(ctx, x, step)
		if err != nil {
			return 0, err
		}
		before := reached
		reached = narrow(step, entry)
		switch {
		case round == 0 || reached != before:
		case reached:
			shortBy /= 2
		default:
			reachesBy /= 2
		}
		maps.DeleteFunc(d.cut, func(step int, _ *effect.Study) bool { return step != short && step != reaches })
	}
	if end == lowerEnd {
		reaches = short + 1
	}
	if !d.table.Scale.Timed() {
		return min(reaches, len(d.steps)-1), nil
	}
	return reaches, nil
}

// tolerance is zero for a proved bound. For an estimated or fitted one on knots, it is
// about a fifteenth of the standard error at one half, or less.
func (d *distribution) tolerance(entry effect.Entry) float64 {
	if d.table.Scale == nil || entry.Status != bounds.Estimate && entry.Status != bounds.Incompatible {
		return 0
	}
	return 0.05 / math.Sqrt(float64(d.table.Participants()))
}

// grid returns steps evenly spaced in rank, with both ends. Each costs a pass over the records
// and some programs, so there are fewer with many records, arms, treatments or strata.
func (d *distribution) grid() []int {
	const large = 100_000
	shape, points := d.table.Shape(), 60
	switch groups := shape.Arms * shape.Treatments; {
	case groups > 9 || groups*d.table.NumStrata() > 80 || d.table.Records.Len() > large:
		points = 20
	case groups > 6:
		points = 30
	}
	points = min(points, len(d.steps))
	grid := make([]int, points)
	for i := range grid {
		grid[i] = i * (len(d.steps) - 1) / (points - 1)
	}
	return grid
}

func (a *analysis) addCurves(ctx context.Context) error {
	if !a.options.Curves || a.Scale == nil {
		return nil
	}
	whole, err := newDistribution(ctx, a.study)
	if err != nil {
		return err
	}
	grid := whole.grid()
	for _, label := range a.X.Levels {
		a.result.Curves = append(a.result.Curves, OutcomeCurve{label, make([]OutcomePoint, len(grid))})
	}
	return a.study.Each(ctx, len(grid), func(ctx context.Context, i int, outline *effect.Study) error {
		d := *whole
		d.study, d.cut = outline, map[int]*effect.Study{}
		for x, curve := range a.result.Curves {
			entry, err := d.answer(ctx, x, grid[i])
			if err != nil {
				return err
			}
			point := OutcomePoint{At: d.steps[grid[i]], Span: entry.Span, Interval: entry.Interval}
			if a.Scale.Timed() {
				point.Lower, point.Upper = 1-point.Upper, 1-point.Lower
				if i := point.Interval; i != nil {
					i.Lower, i.Upper = 1-i.Upper, 1-i.Lower
				}
			}
			curve.Points[i] = point
		}
		return nil
	})
}

// median finds an entry's bounds again if its table is categorical. On knots they need the records.
func (v *verifier) median(ctx context.Context, study *effect.Study, e effect.Entry, question query.Expr) error {
	if e.Status == bounds.Sharp || e.Status == bounds.Undefined || e.Lower > e.Upper {
		return errors.New("these cannot be the bounds on a difference in medians")
	}
	if v.Table.Scale != nil || e.Status == bounds.Estimate {
		v.Unconfirmed++
	} else {
		again, err := medianEntry(ctx, study, Question{Contrast: e.Contrast, Expr: question})
		if err != nil {
			return err
		}
		if again.Status != e.Status || !again.Lower.Matches(e.Lower) || !again.Upper.Matches(e.Upper) {
			return errors.New("these are not the table's bounds on the difference in medians")
		}
		v.Recomputed++
	}
	if e.Interval == nil {
		return nil
	}
	if ends := e.Interval.Span(); ends.Lower > e.Lower || ends.Upper < e.Upper {
		return errors.New("its interval does not hold its bounds")
	}
	v.Unconfirmed++
	return nil
}
