package benchmarks

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

func cohortSettings() []cohortSetting {
	shape := func(arms, treatments, outcomes int) table.Shape {
		return table.Shape{Arms: arms, Treatments: treatments, Outcomes: outcomes}
	}
	return []cohortSetting{
		{shape: shape(4, 4, 2), perArm: 300, weighted: true},
		{shape: shape(4, 4, 2), perArm: 300, weighted: true, target: iv.RR},
		{shape: shape(5, 4, 5), perArm: 300, weighted: true, defiers: 0.6},
		{shape: shape(4, 3, 5), perArm: 2000, weighted: true, defiers: 0.6},
		{shape: shape(4, 3, 3), perArm: 300, strata: 4, target: iv.ATT},
		{shape: shape(4, 3, 3), perArm: 300, weighted: true, assume: effect.MonotoneResponse},
		{shape: shape(5, 2, 10), perArm: 300, weighted: true, defiers: 0.15, assume: "defiers<=0.1"},
		{shape: shape(3, 3, 5), perArm: 300, weighted: true, assume: "direct-effect<=0.05"},
		{shape: shape(3, 3, 3), perArm: 600, strata: 8, adjusted: true, defiers: 0.6},
		{shape: shape(2, 2, 2), perArm: 600, strata: 4, adjusted: true, target: iv.ATT},
		{shape: shape(2, 2, 0), perArm: 100, adjusted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 500, adjusted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 300, censoring: 0.003, adjusted: true, weighted: true, target: iv.Median},
		{shape: shape(2, 2, 0), perArm: 200, adjusted: true, curves: true},
		{shape: shape(4, 3, 0), perArm: 200, censoring: 0.003, weighted: true, curves: true},
	}
}

// BenchmarkCohortCoverage reports how often the default 95% interval holds the worse end of a population's
// bounds, and its mean width, with many arms and treatments or with covariates. The contrast is of the
// highest treatment with the lowest. Of curves, it takes the middle point of the highest treatment's.
//
//	go test ./benchmarks -run '^$' -bench CohortCoverage -benchtime 1x -outcome-trials 300
func BenchmarkCohortCoverage(b *testing.B) {
	if *outcomeTrials == 0 {
		b.Skip("give -outcome-trials")
	}
	for i, s := range cohortSettings() {
		b.Run(s.String(), func(b *testing.B) { s.reportCoverage(b, rand.New(rand.NewPCG(*trialSeed, uint64(i)))) })
	}
}

func (s cohortSetting) reportCoverage(b *testing.B, random *rand.Rand) {
	members, highest := s.cohort(random), s.shape.Treatments-1
	options := iv.Options{Targets: []iv.Target{cmp.Or(s.target, iv.ACE)}, Contrast: []string{fmt.Sprint(highest), "0"}, Curves: s.curves}
	if s.assume != "" {
		options.Assume = []string{s.assume}
	}
	whole := s.whole(b, members)
	truthOf := func(o iv.Options) bounds.Span {
		o.Interval, o.Curves = effect.NoInterval, false
		result, err := iv.Analyze(b.Context(), whole, o)
		dataMust(b, err)
		return result.Bounds[0].Span
	}
	truth := truthOf(options)
	var held [2]float64
	var widths []float64
	for range *outcomeTrials {
		result, err := iv.Analyze(b.Context(), s.trial(b, random, members), options)
		dataMust(b, err)
		interval := result.Bounds[0].Interval
		if s.curves {
			points, question := result.Curves[highest].Points, "P(Y(X=%d) <= %.9f)"
			if s.censoring > 0 {
				question = "P(T(X=%d) > %.9f)"
			}
			middle := points[len(points)/2]
			interval, truth = middle.Interval, truthOf(iv.Options{Queries: []string{fmt.Sprintf(question, highest, middle.At)}})
		}
		if interval == nil || interval.Rejected() {
			continue
		}
		widths = append(widths, interval.Upper-interval.Lower)
		for end, value := range []bounds.Number{truth.Lower, truth.Upper} {
			if interval.Contains(float64(value)) {
				held[end]++
			}
		}
	}
	b.ReportMetric(100*min(held[0], held[1])/float64(*outcomeTrials), "%held")
	b.ReportMetric(stat.Mean(widths, nil), "width")
	b.ReportMetric(float64(truth.Upper-truth.Lower), "true-width")
}
