package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A Contrast says, by the positions of their levels, which two arms and which two
// treatments an estimate compares.
type Contrast struct {
	HighArm, LowArm int
	High, Low       int
}

// An Estimate is one of the usual single-number summaries of a trial. It uses the
// participants who have the values that it needs. With strata, it is standardised
// over those that have both of the groups compared, by their shares of the table.
type Estimate struct {
	Value float64
	// Participants is how many were used, or 0 for probabilities.
	Participants int64
	// Interval is nil for probabilities and case-control data, and if the level
	// asked for is not between 0 and 1.
	Interval *Interval
}

// ITT is the intention-to-treat estimate: the difference in mean outcome between
// two arms. It returns false if either has nobody with an outcome.
func ITT(t *table.Table, c Contrast, level float64) (Estimate, bool) {
	return compareMeans(t, level,
		func(cell table.Cell) bool { return cell.Z == c.HighArm },
		func(cell table.Cell) bool { return cell.Z == c.LowArm })
}

// AsTreated is the difference in mean outcome between those who took two
// treatments, in any arm. It returns false if either group is empty.
func AsTreated(t *table.Table, c Contrast, level float64) (Estimate, bool) {
	return compareMeans(t, level,
		func(cell table.Cell) bool { return cell.X == c.High },
		func(cell table.Cell) bool { return cell.X == c.Low })
}

// PerProtocol is the difference in mean outcome between those who took the high
// treatment in the high arm and those who took the low one in the low arm. It
// returns false if either group is empty.
func PerProtocol(t *table.Table, c Contrast, level float64) (Estimate, bool) {
	return compareMeans(t, level,
		func(cell table.Cell) bool { return cell.Z == c.HighArm && cell.X == c.High },
		func(cell table.Cell) bool { return cell.Z == c.LowArm && cell.X == c.Low })
}

// A group is some people of one stratum, as a weight in each of some categories.
type group struct {
	weights []float64
	total   float64
	people  int64
	// share is the stratum's weight in the standardised result.
	share float64
}

// gather sorts a table into groups, by stratum. place gives a cell's group and its
// category there, or a negative group to leave it out. Strata with an empty group
// are dropped, and gather returns false if none is left.
func gather(t *table.Table, groups, categories int, place func(table.Cell) (group, category int)) ([][]group, bool) {
	all := make([][]group, groups)
	kept := 0.0
	for stratum := range t.NumStrata() {
		here := make([]group, groups)
		for i := range here {
			here[i].weights = make([]float64, categories)
		}
		part, size := t.Stratum(stratum), 0.0
		for cell := range part.Cells() {
			weight := float64(part.Count(cell))
			if !isSampled(t) {
				weight = lp.Float(part.Weight(cell))
			}
			size += weight
			if i, category := place(cell); i >= 0 {
				here[i].weights[category] += weight
				here[i].total += weight
				here[i].people += part.Count(cell)
			}
		}
		if slices.ContainsFunc(here, func(g group) bool { return g.total == 0 }) {
			continue
		}
		kept += size
		for i, g := range here {
			g.share = size
			all[i] = append(all[i], g)
		}
	}
	for _, strata := range all {
		for i := range strata {
			strata[i].share /= kept
		}
	}
	return all, kept > 0
}

func isSampled(t *table.Table) bool { return t.HasCounts() && t.Prevalence() == nil }

func countPeople(groups [][]group) (people int64) {
	for _, strata := range groups {
		for _, g := range strata {
			people += g.people
		}
	}
	return people
}

// standardise returns each category's share in a group over all its strata.
func standardise(strata []group) []float64 {
	shares := make([]float64, len(strata[0].weights))
	for _, g := range strata {
		floats.AddScaled(shares, g.share/g.total, g.weights)
	}
	return shares
}

// meanCovariance estimates the covariance of the standardised means of two scores.
// Among several strata, each borrows one person's worth of the overall covariance,
// which makes up for the one that its own mean uses, however small it is.
func meanCovariance(strata []group, u, v []float64) float64 {
	covariance := func(weights []float64) float64 {
		meanU, meanV, sum := stat.Mean(u, weights), stat.Mean(v, weights), 0.0
		for i, weight := range weights {
			sum += weight * (u[i] - meanU) * (v[i] - meanV)
		}
		return sum / floats.Sum(weights)
	}
	borrowed, sum := 0.0, 0.0
	if len(strata) > 1 {
		borrowed = covariance(standardise(strata))
	}
	for _, g := range strata {
		sum += g.share * g.share * (covariance(g.weights) + borrowed/g.total) / g.total
	}
	return sum
}

// effectiveSize is the size of the simple sample whose mean is as precise as the
// standardised one (Kish).
func effectiveSize(strata []group, scores []float64) float64 {
	if variance := meanCovariance(strata, scores, scores); len(strata) > 1 && variance > 0 {
		return stat.PopVariance(scores, standardise(strata)) / variance
	}
	sum := 0.0
	for _, g := range strata {
		sum += g.share * g.share / g.total
	}
	return 1 / sum
}

// compareMeans combines the score intervals of two means as Newcombe (1998) does.
func compareMeans(t *table.Table, level float64, inHigh, inLow func(table.Cell) bool) (Estimate, bool) {
	scores := scoresOf(t.Y)
	groups, ok := gather(t, 2, len(scores), func(c table.Cell) (int, int) {
		switch {
		case c.Y >= 0 && inHigh(c):
			return 0, c.Y
		case c.Y >= 0 && inLow(c):
			return 1, c.Y
		}
		return -1, 0
	})
	if !ok {
		return Estimate{}, false
	}
	high, low := standardise(groups[0]), standardise(groups[1])
	e := Estimate{Value: stat.Mean(scores, high) - stat.Mean(scores, low), Participants: countPeople(groups)}
	if isSampled(t) && CheckLevel(level) == nil {
		z := normalQuantile(level)
		highBelow, highAbove := scoreMargins(scores, high, effectiveSize(groups[0], scores), z)
		lowBelow, lowAbove := scoreMargins(scores, low, effectiveSize(groups[1], scores), z)
		e.Interval = &Interval{Newcombe, level, e.Value - math.Hypot(highBelow, lowAbove), e.Value + math.Hypot(highAbove, lowBelow)}
	}
	return e, true
}
