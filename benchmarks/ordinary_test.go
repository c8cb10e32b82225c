package benchmarks

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

var trialCount = flag.Int("trials", 100, "how many trials BenchmarkOrdinaryTrials draws")

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawOrdinary draws each feature of a trial on its own, so most trials have several.
func drawOrdinary(random *rand.Rand) cohortSetting {
	arms := oneOf(random, 2, 2, 2, 3, 3, 4)
	s := cohortSetting{
		shape:  table.Shape{Arms: arms, Treatments: min(arms, oneOf(random, 2, 2, 3, 4)), Outcomes: oneOf(random, 0, 0, 0, 0, 2, 2, 3, 5, 7, 11)},
		perArm: oneOf(random, 60, 200, 600, 2000), strata: oneOf(random, 0, 0, 0, 2, 4, 12), defiers: oneOf(random, 0, 0, 0.15),
		clusters: oneOf(random, 0, 0, 0, 0, 0, 20), weighted: random.IntN(10) == 0, adjusted: random.IntN(5) == 0,
		target: oneOf(random, iv.ACE, iv.ACE, iv.ACE, iv.RR, iv.ATT, iv.CACE, iv.Increase),
		assume: oneOf(random, "", "", "", "", effect.Monotone, effect.MonotoneResponse, "defiers<=0.1", "direct-effect<=0.05"),
	}
	if s.shape.Outcomes == 0 && s.target == iv.Increase {
		s.target = iv.Median
	}
	if s.shape.Outcomes == 0 && random.IntN(2) == 0 {
		s.censoring = 0.003
	} else {
		s.missing = oneOf(random, 0, 0, 0.1)
	}
	return s
}

// An ordinaryJob is a library call with its default intervals.
type ordinaryJob struct {
	name string
	run  func(context.Context) error
}

// jobs returns the analysis, that of a full report, and a sensitivity curve.
func (s cohortSetting) jobs(random *rand.Rand, t *table.Table) []ordinaryJob {
	options := iv.Options{Targets: []iv.Target{s.target}}
	if s.assume != "" {
		options.Assume = []string{s.assume}
	}
	full := options
	full.Ladder, full.Curves = true, true
	curve := iv.SensitivityOptions{Over: oneOf(random, effect.DefierShare, effect.DirectShare)}
	if s.missing > 0 {
		curve.Over = oneOf(random, curve.Over, effect.MissingGap)
	}
	if s.target != iv.Median {
		curve.Targets = options.Targets
	}
	return []ordinaryJob{
		{"analyze", func(ctx context.Context) error { return errorOf(iv.Analyze(ctx, t, options)) }},
		{"report", func(ctx context.Context) error { return errorOf(iv.Analyze(ctx, t, full)) }},
		{"sensitivity/" + curve.Over, func(ctx context.Context) error { return errorOf(iv.Sensitivity(ctx, t, curve)) }},
	}
}

// BenchmarkOrdinaryTrials times three jobs on each of some trials drawn from -trial-seed, and sums up their elapsed times.
func BenchmarkOrdinaryTrials(b *testing.B) {
	var seconds [3][]float64
	for i := range *trialCount {
		random := rand.New(rand.NewPCG(*trialSeed, uint64(i)))
		s := drawOrdinary(random)
		for k, job := range s.jobs(random, s.trial(b, random, s.cohort(random))) {
			measureOnce(b, fmt.Sprint(i, "/", s, "/", job.name), func(b *testing.B, m metrics) {
				start := time.Now()
				dataMust(b, job.run(b.Context()))
				m["ns/op"] = float64(time.Since(start))
				seconds[k] = append(seconds[k], m["ns/op"]/1e9)
			})
		}
	}
	for k, name := range []string{"analyze", "report", "sensitivity"} {
		measureOnce(b, "summary/"+name, func(b *testing.B, m metrics) {
			times := slices.Sorted(slices.Values(seconds[k]))
			if times == nil {
				b.Skip("no job of this kind was picked")
			}
			m["median-ms"], m["90th-percentile-ms"], m["slowest-ms"] = 1e3*times[len(times)/2], 1e3*times[len(times)*9/10], 1e3*times[len(times)-1]
			m["peak-MB"] = peakMegabytes()
		})
	}
}
