package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/table"
)

// Wald is the effect of assignment on the mean outcome, divided by its effect on
// the share who take the high treatment. It returns false if an arm is empty or
// the divisor is zero.
//
// Its interval is Fieller's, and is the whole line if assignment may have no effect
// on treatment. If events are few, it is widened to hold the interval that one more
// person at each end of the scale in each arm would give (Agresti and Caffo 2000).
func Wald(t *table.Table, c Contrast, level float64) (Estimate, bool) {
	w := waldData{twoSample: t.TwoSample()}
	scores := scoresOf(t.Y)
	// A category is an outcome, and whether the high treatment was taken.
	w.outcome = slices.Concat(scores, scores)
	w.treated = slices.Concat(make([]float64, len(scores)), slices.Repeat([]float64{1}, len(scores)))
	groups := 2
	if w.twoSample {
		groups = 4
	}
	var ok bool
	w.groups, ok = gather(t, groups, len(w.outcome), func(cell table.Cell) (group, category int) {
		group = slices.Index([]int{c.HighArm, c.LowArm}, cell.Z)
		if group < 0 || cell.X == table.Missing || cell.Y == table.Missing {
			return -1, 0
		}
		if cell.Y == table.Unmeasured {
			group += 2
		}
		if cell.X == c.High {
			category = len(scores)
		}
		return group, category + max(0, cell.Y)
	})
	if !ok {
		return Estimate{}, false
	}
	effect, uptake := w.effects()
	if math.Abs(uptake) < 1e-15 {
		return Estimate{}, false
	}
	e := Estimate{Value: effect / uptake, Participants: countPeople(w.groups)}
	if isSampled(t) && CheckLevel(level) == nil {
		z := normalQuantile(level)
		lower, upper := w.fieller(z)
		if w.fewEvents() {
			w.addExtremes()
			wideLower, wideUpper := w.fieller(z)
			lower, upper = min(lower, wideLower), max(upper, wideUpper)
		}
		e.Interval = &Interval{Fieller, level, min(lower, e.Value), max(upper, e.Value)}
	}
	return e, true
}

type waldData struct {
	// groups has the high arm and the low, and then the same for the sample that
	// has the treatments, if that is another.
	groups           [][]group
	twoSample        bool
	outcome, treated []float64 // for each category
}

func (w waldData) outcomeArms() [][]group   { return w.groups[:2] }
func (w waldData) treatmentArms() [][]group { return w.groups[len(w.groups)-2:] }

// effects returns the effects of assignment on outcome and on treatment.
func (w waldData) effects() (effect, uptake float64) {
	difference := func(arms [][]group, scores []float64) float64 {
		return stat.Mean(scores, standardise(arms[0])) - stat.Mean(scores, standardise(arms[1]))
	}
	return difference(w.outcomeArms(), w.outcome), difference(w.treatmentArms(), w.treated)
}

// fieller solves (effect − β·uptake)² ≤ z² Var(effect − β·uptake) for β.
func (w waldData) fieller(z float64) (lower, upper float64) {
	covariance := func(arms [][]group, u, v []float64) float64 {
		return z * z * (meanCovariance(arms[0], u, v) + meanCovariance(arms[1], u, v))
	}
	effect, uptake := w.effects()
	yy, xx, xy := covariance(w.outcomeArms(), w.outcome, w.outcome), covariance(w.treatmentArms(), w.treated, w.treated), 0.0
	if !w.twoSample {
		xy = covariance(w.groups, w.outcome, w.treated)
	}
	a := uptake*uptake - xx
	if a <= 0 {
		return math.Inf(-1), math.Inf(1)
	}
	// Solving for the distance from the estimate avoids cancellation in large trials.
	beta := effect / uptake
	b, c := beta*xx-xy, max(0, yy-2*beta*xy+beta*beta*xx)
	root := math.Sqrt(b*b + a*c)
	return beta + (b-root)/a, beta + (b+root)/a
}

// fewEvents reports whether nearly everyone in an arm has the same outcome.
func (w waldData) fewEvents() bool {
	const enough = 10
	levels := len(w.outcome) / 2
	return slices.ContainsFunc(w.outcomeArms(), func(strata []group) bool {
		counts := make([]float64, levels)
		for _, g := range strata {
			floats.Add(counts, g.weights[:levels])
			floats.Add(counts, g.weights[levels:])
		}
		return floats.Sum(counts)-floats.Max(counts) < enough
	})
}

// addExtremes adds to each arm one person at each end of the outcome scale, spread
// over strata and treatments as the arm is.
func (w waldData) addExtremes() {
	levels := len(w.outcome) / 2
	for _, strata := range w.outcomeArms() {
		for i := range strata {
			g := &strata[i]
			for weights := range slices.Chunk(g.weights, levels) {
				extra := g.share * floats.Sum(weights) / g.total
				weights[floats.MinIdx(w.outcome[:levels])] += extra
				weights[floats.MaxIdx(w.outcome[:levels])] += extra
			}
			g.total += 2 * g.share
		}
	}
}
