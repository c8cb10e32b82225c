package benchmarks

import (
	"fmt"
	"math/big"
	"runtime"
	"testing"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

// posteriorOf returns a job that fails unless the chains mix, so that its time is that of a usable answer.
func posteriorOf(b *testing.B, shape table.Shape, scale int64, counts ...int64) func() error {
	for i := range counts {
		counts[i] *= scale
	}
	t, err := table.FromCounts(shape, counts...)
	if err != nil {
		b.Fatal(err)
	}
	return func() error {
		result, err := iv.Posterior(b.Context(), t, iv.PosteriorOptions{Ask: iv.Ask{Contrast: []string{"1", "0"}}})
		if err == nil && !result.Sampler.Converged {
			b.Fatalf("the chains have not mixed: %+v", result.Sampler)
		}
		return err
	}
}

// BenchmarkPosterior compares large trials with the Lipid trial's 337 participants.
// With data augmentation alone, the ratio would grow in step with their size.
func BenchmarkPosterior(b *testing.B) {
	lipid := posteriorOf(b, table.Binary, 1, 158, 14, 0, 0, 52, 12, 23, 78)
	for _, scale := range []int64{1, 1000, 1_000_000} {
		b.Run(fmt.Sprintf("vitamin A times %d", scale), func(b *testing.B) {
			compare(b, "x-lipid", posteriorOf(b, table.Binary, scale, 74, 11514, 0, 0, 34, 2385, 12, 9663), lipid)
		})
	}
	b.Run("3x3x2", func(b *testing.B) {
		shape := table.Shape{Arms: 3, Treatments: 3, Outcomes: 2}
		compare(b, "x-lipid", posteriorOf(b, shape, 1, 81, 10, 6, 2, 1, 0, 15, 3, 69, 15, 3, 3, 21, 5, 4, 1, 62, 20), lipid)
	})
}

// BenchmarkValidate compares the default self-test on all cores with the same on one.
func BenchmarkValidate(b *testing.B) {
	on := func(cores int) func() error {
		return func() error {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			v, err := trials.Validate(b.Context(), trials.ValidateOptions{Seed: 1})
			if err == nil && !v.Passed {
				b.Fatal("the self-test failed")
			}
			return err
		}
	}
	compare(b, "x-one-core", on(runtime.NumCPU()), on(1))
}

// BenchmarkPlan compares a whole plan, search included, with 2000 analyses of its effect in a row.
func BenchmarkPlan(b *testing.B) {
	for name, treated := range map[string]int64{"hundreds": 500, "millions": 335, "unattainable": 320} {
		forecast, err := trials.Rates{Compliance: big.NewRat(9, 10), RiskUntreated: big.NewRat(3, 10), RiskTreated: big.NewRat(treated, 1000)}.Forecast()
		if err != nil {
			b.Fatal(err)
		}
		sample, err := table.FromCounts(table.Binary, 115, 49, 0, 0, 12, 5, 73, 74)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			compare(b, "x-2000-analyses", func() error {
				return errorOf(trials.Plan(b.Context(), forecast, trials.PlanOptions{}))
			}, func() error {
				for range 2000 {
					if _, err := iv.Analyze(b.Context(), sample, iv.Options{Targets: []iv.Target{iv.ACE}}); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
}
