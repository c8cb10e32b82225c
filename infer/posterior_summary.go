package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Draws holds one quantity's draws: a series for each chain, all of one length.
type Draws [][]float64

// Sorted returns all the draws in ascending order.
func (d Draws) Sorted() []float64 {
	all := slices.Concat(d...)
	slices.Sort(all)
	return all
}

// Mixing says how far draws can be trusted to stand for their distribution.
type Mixing struct {
	// RHat compares chains, and their halves, with one another. It is near 1 when they agree.
	RHat float64 `json:"r_hat"`
	// Bulk and Tail are effective sample sizes: the number of independent draws that
	// would fix the centre, or the 5% and 95% points, as well.
	Bulk float64 `json:"ess_bulk"`
	Tail float64 `json:"ess_tail"`
}

// The customary limits for trusting four chains.
const (
	maxRHat          = 1.01
	minEffectiveSize = 400
)

// Good reports whether R-hat is at most 1.01 and both effective sizes at least 400.
func (m Mixing) Good() bool { return m.RHat <= maxRHat && min(m.Bulk, m.Tail) >= minEffectiveSize }

// worse combines two diagnoses into the less favourable of each part.
func (m Mixing) worse(other Mixing) Mixing {
	return Mixing{max(m.RHat, other.RHat), min(m.Bulk, other.Bulk), min(m.Tail, other.Tail)}
}

// Mixing returns the rank-normalised split R-hat and the effective sample sizes
// of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). They need no
// moments, so they hold for a ratio with heavy tails.
func (d Draws) Mixing() Mixing {
	var halves Draws
	for _, series := range d {
		half := len(series) / 2
		halves = append(halves, series[:half], series[len(series)-half:])
	}
	sorted := halves.Sorted()
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	var m Mixing
	m.RHat, m.Bulk = halves.normalScores().compare()
	median := quantile(0.5)
	spread, _ := halves.apply(func(v float64) float64 {
		if v == median { // both may be infinite
			return 0
		}
		return math.Abs(v - median)
	}).normalScores().compare()
	m.RHat, m.Tail = max(m.RHat, spread), math.Inf(1)
	for _, cut := range []float64{quantile(0.05), quantile(0.95)} {
		_, size := halves.apply(func(v float64) float64 {
			if v <= cut {
				return 1
			}
			return 0
		}).compare()
		m.Tail = min(m.Tail, size)
	}
	return m
}

func (d Draws) apply(f func(float64) float64) Draws {
	result := make(Draws, len(d))
	for i, series := range d {
		result[i] = make([]float64, len(series))
		for k, v := range series {
			result[i][k] = f(v)
		}
	}
	return result
}

// normalScores replaces each draw by the normal quantile of its rank. Ties share their mean rank.
func (d Draws) normalScores() Draws {
	all := slices.Concat(d...)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(all[a], all[b]) })
	for first := 0; first < len(order); {
		end := first + 1
		for end < len(order) && all[order[end]] == all[order[first]] {
			end++
		}
		rank := float64(first+1+end) / 2
		score := distuv.UnitNormal.Quantile((rank - 0.375) / (float64(len(all)) + 0.25))
		for ; first < end; first++ {
			all[order[first]] = score
		}
	}
	return slices.Collect(slices.Chunk(all, len(d[0])))
}

// compare returns R-hat and the effective size, summing autocorrelations in
// pairs while these stay positive and falling (Geyer 1992). It centres d in place.
func (d Draws) compare() (rHat, size float64) {
	n, total := len(d[0]), float64(len(d)*len(d[0]))
	means := make([]float64, len(d))
	for i, series := range d {
		means[i] = stat.Mean(series, nil)
		floats.AddConst(-means[i], series)
	}
	covariance := func(lag int) float64 {
		sum := 0.0
		for _, series := range d {
			sum += floats.Dot(series[lag:], series[:n-lag])
		}
		return sum / total
	}
	const flat = 1e-20
	within := max(covariance(0)*float64(n)/float64(n-1), flat)
	pooled := covariance(0) + stat.Variance(means, nil)
	if pooled < flat {
		return 1, total
	}
	correlation := func(lag int) float64 { return 1 - (within-covariance(lag))/pooled }
	time, pair := -1.0, 1+correlation(1)
	for lag := 2; pair > 0 && lag+1 < n; lag += 2 {
		time += 2 * pair
		pair = min(pair, correlation(lag)+correlation(lag+1))
	}
	return math.Sqrt(pooled / within), total / max(time, 1)
}
