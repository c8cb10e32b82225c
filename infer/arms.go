package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// The tests of a difference between two plain arms.
const (
	// ChiSquare is Pearson's test without continuity correction, or on a longer scale the test for trend.
	ChiSquare Method = "chi-square"
	// FisherExact is two-sided. It takes over if a 2×2 table has an expected count under 5.
	FisherExact Method = "fisher-exact"
)

// testArms tests whether two arms, with these counts at each score, have the same mean.
func testArms(scores []float64, counts [2][]float64) Test {
	pooled := floats.AddTo(make([]float64, len(scores)), counts[0], counts[1])
	high, low := floats.Sum(counts[0]), floats.Sum(counts[1])
	const leastExpected = 5
	if len(scores) == 2 && min(high, low)*floats.Min(pooled) < leastExpected*(high+low) {
		return Test{Method: FisherExact, PValue: fisherTwoSided(counts[0][1], high, pooled[1], high+low)}
	}
	difference := stat.Mean(scores, counts[0]) - stat.Mean(scores, counts[1])
	variance := stat.PopVariance(scores, pooled) * (1/high + 1/low)
	if floats.Max(pooled) == high+low {
		return Test{Method: ChiSquare, PValue: 1}
	}
	return Test{Method: ChiSquare, PValue: math.Erfc(math.Abs(difference) / math.Sqrt(2*variance))}
}

// fisherTwoSided is the chance, given the margins of a 2×2 table, of a count of events
// in one arm that is no likelier than the one observed.
func fisherTwoSided(observed, arm, events, total float64) float64 {
	fewest, most := max(0, arm+events-total), min(arm, events)
	logs := []float64{0}
	for k := fewest; k < most; k++ {
		step := (arm - k) * (events - k) / ((k + 1) * (total - arm - events + k + 1))
		logs = append(logs, logs[len(logs)-1]+math.Log(step))
	}
	const tie = 1e-7
	threshold, whole, p := logs[int(observed-fewest)]+tie, floats.LogSumExp(logs), 0.0
	for _, l := range logs {
		if l <= threshold {
			p += math.Exp(l - whole)
		}
	}
	return min(p, 1)
}

// twoSidedPValue is the error rate at which an ordinary two-sided limit below the end reaches zero.
func (e lowerEnd) twoSidedPValue() float64 {
	if e.estimate <= e.shift {
		return 1
	}
	return 2 * distuv.StudentsT{Sigma: 1, Nu: min(e.freedom, 1e5)}.CDF((e.shift-e.estimate)/e.standardError)
}
