package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// Natural returns an [Exact] interval for the natural bounds of Robins and Manski
// on E[Y(high)] − E[Y(low)], where high and low are positions among the treatments.
// Those bounds take the best that any one arm says of each mean, and use none of
// the program's assumptions.
func (a *Analysis) Natural(high, low int, level float64) (Interval, error) {
	if err := CheckLevel(level); err != nil {
		return Interval{}, err
	}
	if err := a.checkSampled(); err != nil {
		return Interval{}, err
	}
	if treatments := a.table.Shape().Treatments; min(high, low) < 0 || max(high, low) >= treatments {
		return Interval{}, fmt.Errorf("treatments %d and %d are not both among the table's %d", high, low, treatments)
	}
	alpha, scores := 1-level, scoresOf(a.table.Y)
	limits := span{math.Inf(-1), math.Inf(1)}
	if a.pools() {
		alpha /= 2
		limits = a.pooledMean(high, scores, alpha/2).minus(a.pooledMean(low, scores, alpha/2))
	}
	atLeast := a.cellLimits(a.family(), alpha)
	limits = limits.intersect(a.naturalMean(high, scores, atLeast).minus(a.naturalMean(low, scores, atLeast)))
	return Interval{Exact, level, limits.lower, limits.upper}, nil
}

// naturalMean returns the natural bounds on E[Y(x)] over the populations that keep above
// a floor. They are NaN if they cross in any stratum.
func (a *Analysis) naturalMean(x int, scores []float64, atLeast floor) span {
	negated := floats.ScaleTo(make([]float64, len(scores)), -1, scores)
	var sum span
	for _, stratum := range runs(a.samples, func(s table.Sample) int { return s.Stratum }) {
		lower, upper := leastMean(stratum, x, scores, atLeast), -leastMean(stratum, x, negated, atLeast)
		if lower > upper {
			return span{math.NaN(), math.NaN()}
		}
		people := peopleIn(stratum)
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
