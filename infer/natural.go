package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// Natural returns an interval for the natural bounds of Robins and Manski on
// E[Y(high)] − E[Y(low)], where high and low are positions among the treatments.
// Those bounds take the best that any one arm says of each mean, and use none of
// the program's assumptions. [Likelihood] gives way to [Exact]. With [CrossFit] the
// bounds are estimated too, as by [Analysis.Estimate], and the interval holds those.
func (a *Analysis) Natural(ctx context.Context, high, low int, method Method, level float64) (bounds.Span, Interval, error) {
	method, err := a.resolve(method, level)
	if err != nil {
		return bounds.Span{}, Interval{}, err
	}
	if treatments := a.table.Shape().Treatments; min(high, low) < 0 || max(high, low) >= treatments {
		return bounds.Span{}, Interval{}, fmt.Errorf("treatments %d and %d are not both among the table's %d", high, low, treatments)
	}
	if method == CrossFit {
		answer, err := a.crossFittedNatural(ctx, high, low, level)
		limits := answer.limits()
		return answer.estimate.rounded(), Interval{CrossFit, level, limits.lower, limits.upper}, err
	}
	atLeast, scores := a.cellLimits(a.family(), 1-level), scoresOf(a.table.Y)
	limits := a.naturalMean(high, scores, atLeast).minus(a.naturalMean(low, scores, atLeast))
	return nowhere.rounded(), Interval{Exact, level, limits.lower, limits.upper}, nil
}

// naturalMean returns the natural bounds on E[Y(x)] over the populations that keep above
// a floor. They are NaN if they cross in any stratum.
func (a *Analysis) naturalMean(x int, scores []float64, atLeast floor) span {
	negated := floats.ScaleTo(make([]float64, len(scores)), -1, scores)
	var sum span
	for _, stratum := range runs(a.samples, func(s table.Sample) int { return s.Stratum }) {
		lower, upper := leastMean(stratum, x, scores, atLeast), -leastMean(stratum, x, negated, atLeast)
		if lower > upper {
			return nowhere
		}
		people := 0.0
		for _, s := range stratum {
			people += float64(s.Size)
		}
		sum = span{sum.lower + people*lower, sum.upper + people*upper}
	}
	total := float64(a.table.Participants())
	return span{sum.lower / total, sum.upper / total}
}

// leastMean is the greatest lower limit that any arm of a stratum puts on the mean
// score under treatment x. It sums P(X = x, score ≥ s) over the steps of the scale.
func leastMean(stratum []table.Sample, x int, scores []float64, atLeast floor) float64 {
	descending := make([]int, len(scores))
	for y := range descending {
		descending[y] = y
	}
	slices.SortFunc(descending, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	best := 0.0
	for _, arm := range runs(stratum, func(s table.Sample) int { return s.Z }) {
		// With two samples, P(X = x and Y in V) is at least P(Y in V) − P(X ≠ x).
		outcomes, above := make([]float64, len(scores)), 0.0
		if !arm[0].Cells[0].Complete() {
			above = -1
		}
		for _, s := range arm {
			for _, c := range s.Cells {
				switch {
				case c.X == x && c.Y == table.Unmeasured:
					above += atLeast(s, c)
				case c.Y >= 0 && (c.X == x || c.X == table.Unmeasured):
					outcomes[c.Y] = atLeast(s, c)
				}
			}
		}
		sum := 0.0
		for i, y := range descending[:len(scores)-1] {
			above += outcomes[y]
			sum += max(0, above) * (scores[y] - scores[descending[i+1]])
		}
		best = max(best, sum)
	}
	return slices.Min(scores) + best
}

// runs splits samples wherever a key changes.
func runs(samples []table.Sample, key func(table.Sample) int) [][]table.Sample {
	var all [][]table.Sample
	for from, to := 0, 1; to <= len(samples); to++ {
		if to == len(samples) || key(samples[to]) != key(samples[from]) {
			all, from = append(all, samples[from:to]), to
		}
	}
	return all
}

func scoresOf(v table.Variable) []float64 {
	var scores []float64
	for _, score := range v.Scores() {
		scores = append(scores, lp.Float(score))
	}
	return scores
}
