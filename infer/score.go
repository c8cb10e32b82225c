package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// normalQuantile is the number of standard errors in a two-sided interval.
func normalQuantile(level float64) float64 { return -distuv.UnitNormal.Quantile((1 - level) / 2) }

// scoreMargins returns how far the score interval for a mean reaches below and
// above it, given each score's share among n people. The interval holds the mean of
// every distribution on the scale whose Pearson statistic is at most z². On two
// levels it is Wilson's, and it never shrinks to a point.
func scoreMargins(scores, shares []float64, n, z float64) (below, above float64) {
	gaps := slices.Clone(scores)
	floats.AddConst(-stat.Mean(scores, shares), gaps)
	above = scoreReach(gaps, shares, z*z/n)
	floats.Scale(-1, gaps)
	return scoreReach(gaps, shares, z*z/n), above
}

// scoreReach is the greatest mean of centred scores s with Σ share²/p ≤ 1 + κ. By
// duality it is the least of (κλ + Var √(λ − s)) / (1 + κ) over λ ≥ max s.
func scoreReach(centred, shares []float64, kappa float64) float64 {
	top, span := max(0, slices.Max(centred)), slices.Max(centred)-slices.Min(centred)
	if span == 0 {
		return 0
	}
	roots := make([]float64, len(centred))
	dual := func(logExcess float64) float64 {
		lambda := top + span*math.Exp(logExcess)
		for i, s := range centred {
			roots[i] = s / (math.Sqrt(lambda-s) + math.Sqrt(lambda)) // √λ − √(λ − s)
		}
		return (kappa*lambda + stat.PopVariance(roots, shares)) / (1 + kappa)
	}
	// The dual is convex in λ, so a golden-section search finds its minimum. Where it
	// is flat to rounding error, λ is too small to matter, so ties move it up.
	low, high := -80.0, 30.0
	for high-low > 1e-6 {
		step := (high - low) / math.Phi
		if dual(high-step) < dual(low+step)*(1-1e-13) {
			high = low + step
		} else {
			low = high - step
		}
	}
	return dual(low)
}
