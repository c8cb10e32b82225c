package iv

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
)

// A Distribution sums up the draws of one quantity.
type Distribution struct {
	// Mean and SD have no value for a ratio, which may lack them.
	Mean   bounds.Number `json:"mean"`
	SD     bounds.Number `json:"sd"`
	Median bounds.Number `json:"median"`
	// Span is the credible interval, with equal tails.
	bounds.Span
	// Above and Below are the chances of lying strictly on each side of
	// [QuestionPosterior].Against. Without that, they have no value.
	Above bounds.Number `json:"above"`
	Below bounds.Number `json:"below"`
	infer.Mixing
	Draws infer.Draws `json:"-"`
}

func distributionOf(draws infer.Draws, level float64, against *float64, hasMoments bool) *Distribution {
	if draws == nil {
		return nil
	}
	sorted, none := draws.Sorted(), bounds.Number(math.NaN())
	quantile := func(p float64) bounds.Number { return bounds.Number(stat.Quantile(p, stat.Empirical, sorted, nil)) }
	d := &Distribution{
		Mean: none, SD: none, Median: quantile(0.5), Span: bounds.Span{Lower: quantile((1 - level) / 2), Upper: quantile((1 + level) / 2)},
		Above: none, Below: none, Mixing: draws.Mixing(), Draws: draws,
	}
	if hasMoments {
		mean, sd := stat.MeanStdDev(sorted, nil)
		d.Mean, d.SD = bounds.Number(mean), bounds.Number(sd)
	}
	if against != nil {
		n := len(sorted)
		d.Below = bounds.Number(sort.SearchFloat64s(sorted, *against)) / bounds.Number(n)
		d.Above = bounds.Number(n-sort.Search(n, func(i int) bool { return sorted[i] > *against })) / bounds.Number(n)
	}
	return d
}

// Density returns points on a lightly smoothed histogram of the draws, for a plot.
// It leaves out far tails, and is empty if the draws are all alike.
func (d *Distribution) Density() (x, y []float64) {
	const bins, kernel = 40, 3
	sorted := d.Draws.Sorted()
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	reach := 2 * (quantile(0.75) - quantile(0.25))
	from, to := max(quantile(0), quantile(0.25)-reach), min(quantile(1), quantile(0.75)+reach)
	width := (to - from) / bins
	if !(width > 1e-12*math.Abs(from)) || math.IsInf(width, 0) {
		return nil, nil
	}
	// The triangular kernel is narrow, so that an edge at a bound stays steep.
	y = make([]float64, bins+2*kernel+1)
	for _, v := range sorted {
		at := (v-from)/width + kernel
		for i := max(math.Ceil(at-kernel), 0); i <= min(at+kernel, bins+2*kernel); i++ {
			y[int(i)] += (kernel - math.Abs(at-i)) / (kernel * kernel * width * float64(len(sorted)))
		}
	}
	for i := range y {
		x = append(x, from+float64(i-kernel)*width)
	}
	return x, y
}
