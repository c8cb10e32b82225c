package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/table"
)

// Wald is the effect of assignment on the mean outcome, divided by its effect on
// the share who take the high treatment, both adjusted for any covariates. It is nil
// if an arm is empty or the divisor is zero.
//
// Its interval has the ratios that a test does not reject (Fieller), and is the whole
// line if assignment may have no effect on treatment.
func (a *Analysis) Wald(ctx context.Context, c Contrast, level float64) (*Estimate, error) {
	inHigh := func(cell table.Cell) bool { return !cell.Partial() && c.inHighArm(cell) }
	inLow := func(cell table.Cell) bool { return !cell.Partial() && c.inLowArm(cell) }
	outcomes, uptake := a.outcomes(inHigh, inLow, true), c.uptake(inHigh, inLow)
	d, err := a.differences(ctx, outcomes, uptake)
	if d == nil || err != nil || math.Abs(d.values[1]) < 1e-15 {
		return nil, err
	}
	e := &Estimate{Value: d.values[0] / d.values[1], Participants: d.people[0]}
	if a.table.TwoSample() {
		e.Participants += d.people[1]
	}
	if a.checkInterval(level) != nil {
		return e, nil
	}
	method := Robust
	var limits span
	if a.isPlain() {
		method, limits = Fieller, newWaldData(a.table, outcomes, uptake).limits(normalQuantile(level))
	} else if limits, err = d.ratioLimits(ctx, scoresOf(a.table.Y), level); err != nil {
		return nil, err
	}
	limits = limits.widened(span{e.Value, e.Value})
	e.Interval = &Interval{method, level, limits.lower, limits.upper}
	return e, nil
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// ratioLimits returns confidence limits for the first difference over the second.
func (d *differences) ratioLimits(ctx context.Context, scores []float64, level float64) (span, error) {
	r := ratio{ends: d.ends, whole: everywhere, signed: true, magnitudes: weights{slices.Max(scores) - slices.Min(scores), 1}}
	if d.values[1] < 0 {
		r.ends = func(ctx context.Context, side int, w weights) (lowerEnd, error) {
			return d.ends(ctx, side, w.negated())
		}
	}
	_, limits, err := r.answer(ctx, level, false)
	return limits, err
}

// waldData is a plain trial, as counts of people by whether they took the high treatment and by outcome.
type waldData struct {
	// Each has the high arm and the low. They are the same unless there are two samples.
	outcomeArms, treatmentArms [2][]float64
	twoSample                  bool
	outcome, treated           []float64 // for each count
}

func newWaldData(t *table.Table, outcomes, uptake comparison) waldData {
	scores := scoresOf(t.Y)
	w := waldData{twoSample: t.TwoSample(), outcome: slices.Concat(scores, scores)}
	w.treated = slices.Concat(make([]float64, len(scores)), slices.Repeat([]float64{1}, len(scores)))
	count := func(c comparison) [2][]float64 {
		arms := [2][]float64{make([]float64, len(w.outcome)), make([]float64, len(w.outcome))}
		for cell := range t.Cells() {
			if g := c.group(cell); g >= 0 {
				arms[g][max(0, uptake.level(cell))*len(scores)+max(0, cell.Y)] += float64(t.Count(cell))
			}
		}
		return arms
	}
	w.outcomeArms = count(outcomes)
	if w.treatmentArms = w.outcomeArms; w.twoSample {
		w.treatmentArms = count(uptake)
	}
	return w
}

// limits are Fieller's. If events are few, they are widened to hold those that one more
// person at each end of the scale in each arm would give (Agresti and Caffo 2000).
func (w waldData) limits(z float64) span {
	limits := w.fieller(z)
	if w.fewEvents() {
		w.addExtremes()
		limits = limits.widened(w.fieller(z))
	}
	return limits
}

// fieller solves (effect − β·uptake)² ≤ z² Var(effect − β·uptake) for β.
func (w waldData) fieller(z float64) span {
	difference := func(arms [2][]float64, scores []float64) float64 {
		return stat.Mean(scores, arms[0]) - stat.Mean(scores, arms[1])
	}
	covariance := func(arms [2][]float64, u, v []float64) (sum float64) {
		for _, counts := range arms {
			meanU, meanV, people := stat.Mean(u, counts), stat.Mean(v, counts), floats.Sum(counts)
			for i, count := range counts {
				sum += count * (u[i] - meanU) * (v[i] - meanV) / (people * people)
			}
		}
		return z * z * sum
	}
	effect, uptake := difference(w.outcomeArms, w.outcome), difference(w.treatmentArms, w.treated)
	yy, xx, xy := covariance(w.outcomeArms, w.outcome, w.outcome), covariance(w.treatmentArms, w.treated, w.treated), 0.0
	if !w.twoSample {
		xy = covariance(w.outcomeArms, w.outcome, w.treated)
	}
	a := uptake*uptake - xx
	if a <= 0 {
		return everywhere
	}
	// Solving for the distance from the estimate avoids cancellation in large trials.
	beta := effect / uptake
	b, c := beta*xx-xy, max(0, yy-2*beta*xy+beta*beta*xx)
	root := math.Sqrt(b*b + a*c)
	return span{beta + (b-root)/a, beta + (b+root)/a}
}

// fewEvents reports whether nearly everyone in an arm has the same outcome.
func (w waldData) fewEvents() bool {
	const enough = 10
	levels := len(w.outcome) / 2
	return slices.ContainsFunc(w.outcomeArms[:], func(arm []float64) bool {
		counts := floats.AddTo(make([]float64, levels), arm[:levels], arm[levels:])
		return floats.Sum(counts)-floats.Max(counts) < enough
	})
}

// addExtremes adds to each arm one person at each end of the outcome scale, spread
// over the treatments as the arm is.
func (w waldData) addExtremes() {
	levels := len(w.outcome) / 2
	for _, arm := range w.outcomeArms {
		people := floats.Sum(arm)
		for counts := range slices.Chunk(arm, levels) {
			extra := floats.Sum(counts) / people
			counts[floats.MinIdx(w.outcome[:levels])] += extra
			counts[floats.MaxIdx(w.outcome[:levels])] += extra
		}
	}
}
