package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// A Formula is an identified query: arithmetic on the conditional probabilities of
// one sample.
type Formula interface {
	// Limits is the number of one-sided limits that Enclose asks for.
	Limits() int
	// Enclose returns the formula's range when each probability lies within limits.
	Enclose(lowest, highest func(successes, trials int64) float64) (lower, upper float64)
	// Smooth is nil if the formula has no gradient.
	Smooth() Smooth
}

// A Smooth is a differentiable function of the probabilities of some cells.
type Smooth interface {
	// Counts has the participants in each cell, or their total weight.
	Counts() []float64
	// Columns are the variables that it uses, and Cell the cell of a row with these levels.
	Columns() []int
	Cell(levels []int) int
	// Favour fills the empty strata, about which the data say nothing, so that sign
	// times the value is greatest near cells. It must be called before Value.
	Favour(cells []float64, sign float64)
	// Value is the function at a distribution with no empty cell.
	Value(cells []float64) float64
	// Gradient sets slopes to sign times the gradient where Value was last called.
	Gradient(slopes []float64, sign float64)
	// SmallStrata is the factor, at least 1, by which small strata understate the
	// variance, given how many people a unit of weight is.
	SmallStrata(people float64) float64
}

// FormulaInterval returns a confidence interval for an identified query. [Likelihood]
// is the profile likelihood of the joint table, and is the default. It gives way to
// [Exact], the formula over simultaneous Clopper–Pearson limits, where the formula
// has no gradient or a denominator may vanish. With clusters or weights it is [Robust].
func FormulaInterval(ctx context.Context, f Formula, data *table.Joint, method Method, level float64) (Interval, error) {
	switch {
	case data.Participants == 0:
		return Interval{}, errProbabilities
	case data.Design.Cluster != "" || data.Design.Weighted():
		return designedInterval(ctx, f.Smooth(), data, method, level)
	}
	alpha := (1 - level) / float64(f.Limits())
	exact := Interval{Method: Exact, Level: level}
	exact.Lower, exact.Upper = f.Enclose(
		func(successes, trials int64) float64 { return LowerLimit(successes, trials, alpha) },
		func(successes, trials int64) float64 { return UpperLimit(successes, trials, alpha) })
	if width := exact.Upper - exact.Lower; method == Exact || math.IsInf(width, 0) || math.IsNaN(width) {
		return exact, nil
	}
	smooth := f.Smooth()
	if smooth == nil {
		return exact, nil
	}
	search := newSmoothSearch(smooth)
	z := normalQuantile(level)
	limit := smooth.SmallStrata(1) * z * z
	lower, upper := search.extreme(ctx, -1, limit), search.extreme(ctx, 1, limit)
	return Interval{Method: Likelihood, Level: level, Lower: lower, Upper: upper}, ctx.Err()
}

func designedInterval(ctx context.Context, smooth Smooth, data *table.Joint, method Method, level float64) (Interval, error) {
	switch {
	case method == Likelihood || method == Exact:
		return Interval{}, errNotMultinomial(method, &data.Design)
	case smooth == nil || data.Records == nil:
		return Interval{}, omitted(Design, "with %s, a formula has an interval only for complete data, denominators clear of zero, and a few thousand cells at most", departure(&data.Design))
	}
	search := newSmoothSearch(smooth)
	cutOffs, err := designedCutOffs(search, data, level)
	if err != nil {
		return Interval{}, err
	}
	return Interval{Robust, level, search.extreme(ctx, -1, cutOffs[0]), search.extreme(ctx, 1, cutOffs[1])}, ctx.Err()
}

func newSmoothSearch(smooth Smooth) *smoothSearch {
	return &smoothSearch{Smooth: smooth, counts: smooth.Counts(), total: floats.Sum(smooth.Counts())}
}

// A smoothSearch finds the least and greatest value of a function over the
// distributions whose likelihood is near enough to the greatest.
type smoothSearch struct {
	Smooth
	counts []float64
	total  float64
}

// farthest sets cells to the distribution that maximises slopes · cells among
// those whose deviance is at most limit. Each occupied cell is proportional to
// count / (λ − slope), and an empty one gets mass only if its slope is λ.
func (p *smoothSearch) farthest(cells, slopes []float64, limit float64) {
	top, steepest := math.Inf(-1), floats.MaxIdx(slopes)
	for i, n := range p.counts {
		if n > 0 {
			top = max(top, slopes[i])
		}
	}
	// place fills the occupied cells for λ = top + gap, and returns their deviance.
	place := func(gap float64) (deviance float64) {
		var sum float64
		for i, n := range p.counts {
			cells[i] = 0
			if n > 0 {
				excess := (top - slopes[i]) / gap
				cells[i], deviance = n/(1+excess), deviance+2*n*math.Log1p(excess)
				sum -= cells[i] * excess
			}
		}
		floats.Scale(1/floats.Sum(cells), cells)
		return deviance + 2*p.total*math.Log1p(sum/p.total)
	}
	if gap := slopes[steepest] - top; gap > 0 {
		if spare := limit - place(gap); spare > 0 {
			moved := -math.Expm1(-spare / (2 * p.total))
			floats.Scale(1-moved, cells)
			cells[steepest] = moved
			return
		}
	}
	// The deviance falls as the gap grows, so bisect on its logarithm.
	spread := max(top-floats.Min(slopes), math.SmallestNonzeroFloat64)
	low, high := -25.0, 25.0
	for range 32 {
		if middle := (low + high) / 2; place(spread*math.Exp(middle)) > limit {
			low = middle
		} else {
			high = middle
		}
	}
	place(spread * math.Exp(high))
}

// extreme maximises sign times the value by the Frank–Wolfe method: each step
// moves towards the distribution that would be best if the value were linear.
func (p *smoothSearch) extreme(ctx context.Context, sign, limit float64) float64 {
	const maxSteps, tolerance = 300, 1e-6
	n := len(p.counts)
	cells, slopes, target, trial := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	// A trace of everyone in every cell keeps each stratum occupied.
	trace := min(0.1, limit/(20*p.total))
	for i, count := range p.counts {
		cells[i] = (1-trace)*count/p.total + trace/float64(n)
	}
	along := func(step float64) float64 {
		for i := range trial {
			trial[i] = (1-step)*cells[i] + step*target[i]
		}
		return sign * p.Value(trial)
	}
	p.Favour(cells, sign)
	first := sign * p.Value(cells)
	best := first
	for range maxSteps {
		p.Gradient(slopes, sign)
		p.farthest(target, slopes, limit)
		// A full step would empty cells, so the longest falls just short.
		step, reached := 0.99, along(0.99)
		for ; step > 1e-6; step /= 2 {
			shorter := along(step / 2)
			if reached > best && reached >= shorter {
				break
			}
			reached = shorter
		}
		gain := along(step) - best
		if gain > 0 {
			best += gain
			copy(cells, trial)
		}
		if !(gain > tolerance*(best-first)) || ctx.Err() != nil {
			break
		}
	}
	return sign * best
}
