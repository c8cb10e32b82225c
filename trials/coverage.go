package trials

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// CoverageOptions set the size of a coverage study.
type CoverageOptions struct {
	// Full runs every setting, which takes minutes. Otherwise a selection takes seconds.
	Full bool
	// Replicates is the number of trials in each setting; 0 means 100, or 200 if Full.
	// A full study adds up to 19 times as many where a default is in doubt.
	Replicates int
	Seed       uint64
	// Level is the intervals' level, and 1 minus the tests'; 0 means 0.95.
	Level float64
	// Progress, if set, is told how many settings are done, from several goroutines.
	Progress func(done, total int)
}

// A CoverageStudy reports how intervals and tests behave on trials drawn from
// known populations. It depends on the options alone, not on the number of cores.
type CoverageStudy struct {
	Level float64 `json:"level"`
	// Threshold is the least coverage that backs a method as a default: 0.935 at 0.95.
	Threshold float64       `json:"threshold"`
	Intervals []CoverageRow `json:"intervals"`
	Tests     []SizeRow     `json:"tests"`
}

// A CoverageSetting says how trials were drawn.
type CoverageSetting struct {
	// Group is the part of the study, such as "binary" or "missing data".
	Group      string   `json:"group"`
	Population string   `json:"population"`
	Shape      string   `json:"shape"`
	Assume     []string `json:"assume,omitempty"`
	// PerArm is the size of the smallest arm, over all its strata.
	PerArm int `json:"per_arm"`
}

// A CoverageRow is one method's record for one target in one setting.
type CoverageRow struct {
	CoverageSetting
	Target iv.Target    `json:"target"`
	Method infer.Method `json:"method"`
	// Default is set if this is the method that an analysis would choose.
	Default    bool `json:"default"`
	Replicates int  `json:"replicates"`
	// Lower and Upper are how often the interval held that end of the true bounds.
	Lower Simulated `json:"lower"`
	Upper Simulated `json:"upper"`
	// Width is the mean width of the intervals that had a finite one, or nil if none did.
	Width *Simulated `json:"width"`
}

// Worst is the coverage of the end that is covered less often.
func (r CoverageRow) Worst() Simulated {
	if r.Lower.Value < r.Upper.Value {
		return r.Lower
	}
	return r.Upper
}

// A SizeRow is how often a check rejects in a population that only just satisfies it.
type SizeRow struct {
	CoverageSetting
	// Check is "instrument" or "monotonicity".
	Check      string    `json:"check"`
	Replicates int       `json:"replicates"`
	Rejected   Simulated `json:"rejected"`
}

// Coverage measures the coverage and width of the intervals, and the size of the
// tests, on all cores.
func Coverage(ctx context.Context, options CoverageOptions) (*CoverageStudy, error) {
	return runCoverage(ctx, options, coveragePlan(options.Full))
}

func runCoverage(ctx context.Context, options CoverageOptions, plan []coverageCase) (*CoverageStudy, error) {
	options.Level = cmp.Or(options.Level, effect.DefaultLevel)
	if err := infer.CheckLevel(options.Level); err != nil {
		return nil, err
	}
	if options.Replicates < 0 {
		return nil, fmt.Errorf("a coverage study needs a positive number of trials, not %d", options.Replicates)
	}
	if options.Replicates == 0 {
		if options.Replicates = 100; options.Full {
			options.Replicates = 200
		}
	}
	study := &CoverageStudy{Level: options.Level, Threshold: math.Round(1e9*(1-allowedErrorRate(options.Level))) / 1e9}
	progress := &meter{report: options.Progress}
	progress.total.Store(int64(len(plan)))
	runs, err := gather(ctx, progress, len(plan), func(ctx context.Context, i int) (coverageRun, error) {
		r := coverageRun{coverageCase: plan[i], options: options, threshold: study.Threshold, rng: rand.New(rand.NewPCG(options.Seed, uint64(i)))}
		if err := r.run(ctx); err != nil {
			return r, fmt.Errorf("%s, %d an arm: %w", r.population.name, r.perArm, err)
		}
		return r, nil
	})
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		study.Intervals, study.Tests = append(study.Intervals, r.intervals...), append(study.Tests, r.tests...)
	}
	return study, nil
}

// allowedErrorRate is three tenths above the nominal one.
func allowedErrorRate(level float64) float64 { return math.Round(1.3e9*(1-level)) / 1e9 }

// A coverageRun simulates one case.
type coverageRun struct {
	coverageCase
	options   CoverageOptions
	threshold float64
	rng       *rand.Rand

	problem   bounds.Problem // with the population as its table
	intervals []CoverageRow
	tests     []SizeRow
}

func (r *coverageRun) run(ctx context.Context) error {
	truth, err := r.population.table(r.perArm)
	if err != nil {
		return err
	}
	if r.problem, err = iv.NewProblem(truth, r.assume...); err != nil {
		return err
	}
	program, err := bounds.New(r.problem)
	if err != nil {
		return err
	}
	if fits, err := program.Feasible(ctx); err != nil {
		return err
	} else if !fits {
		return fmt.Errorf("the population does not satisfy %q", r.assume)
	}
	if r.targets == nil {
		return r.measureSize(ctx)
	}
	if r.targets[0] == iv.Natural {
		return r.measureNatural(ctx)
	}
	for _, target := range r.targets {
		questions, err := iv.Questions(truth, iv.Ask{Targets: []iv.Target{target}})
		if err != nil {
			return err
		}
		question := questions[len(questions)-1].Expr
		sharp, err := program.Bound(ctx, question)
		if err != nil {
			return err
		}
		if sharp.Status == bounds.Undefined {
			continue
		}
		if err := r.measureCoverage(ctx, target, question, sharp); err != nil {
			return err
		}
	}
	return nil
}

func (r *coverageRun) setting() CoverageSetting {
	return CoverageSetting{r.group, r.population.name, r.population.shape.String(), r.assume, r.perArm}
}

// trial draws a table and prepares its analysis.
func (r *coverageRun) trial(samples []table.Sample) (*infer.Analysis, error) {
	problem := r.problem
	var err error
	if problem.Table, err = coverageDraw(r.rng, r.problem.Table, samples); err != nil {
		return nil, err
	}
	program, err := bounds.New(problem)
	if err != nil {
		return nil, err
	}
	return infer.New(program), nil
}

// wantsMore reports whether to draw another trial, given how many have gone well.
// A full study goes on, a batch at a time, while that share is less than two standard
// errors above the threshold, and less than five below it.
func (r *coverageRun) wantsMore(good, trials int) bool {
	const mostBatches = 20
	batch := r.options.Replicates
	if trials == 0 || trials%batch != 0 {
		return true
	}
	errors := (float64(good)/float64(trials) - r.threshold) / math.Sqrt(r.threshold*(1-r.threshold)/float64(trials))
	return r.options.Full && trials < mostBatches*batch && errors > -5 && errors < 2
}

// A coverageTally counts how often one method's intervals hold the true bounds.
type coverageTally struct {
	method       infer.Method
	lower, upper float64

	trials, holdsLower, holdsUpper, asDefault int
	widths                                    []float64
}

func (t *coverageTally) add(interval infer.Interval, isDefault bool) {
	t.trials++
	t.holdsLower += oneIf(interval.Contains(t.lower))
	t.holdsUpper += oneIf(interval.Contains(t.upper))
	t.asDefault += oneIf(isDefault)
	if width := interval.Upper - interval.Lower; width < math.Inf(1) {
		t.widths = append(t.widths, width)
	}
}

func (r *coverageRun) record(target iv.Target, t *coverageTally) {
	r.intervals = append(r.intervals, CoverageRow{
		CoverageSetting: r.setting(), Target: target, Method: t.method, Default: 2*t.asDefault > t.trials, Replicates: t.trials,
		Lower: simulatedShare(t.holdsLower, t.trials), Upper: simulatedShare(t.holdsUpper, t.trials), Width: meanOf(t.widths),
	})
}

func (r *coverageRun) measureCoverage(ctx context.Context, target iv.Target, question query.Expr, sharp bounds.Range) error {
	lower, upper := sharp.Floats()
	likelihood := &coverageTally{method: infer.Likelihood, lower: lower, upper: upper}
	exact := &coverageTally{method: infer.Exact, lower: lower, upper: upper}
	samples := r.problem.Table.Samples()
	for r.wantsMore(min(likelihood.holdsLower, likelihood.holdsUpper), likelihood.trials) {
		tallies := []*coverageTally{likelihood, exact}
		if likelihood.trials >= r.options.Replicates {
			if likelihood.asDefault == 0 {
				break // nothing rests on it
			}
			tallies = tallies[:1] // the exact method's coverage is a theorem
		}
		analysis, err := r.trial(samples)
		if err != nil {
			return err
		}
		for _, tally := range tallies {
			interval, err := analysis.Interval(ctx, question, tally.method, r.options.Level)
			if err != nil {
				return err
			}
			tally.add(interval, analysis.DefaultMethod() == tally.method)
		}
	}
	r.record(target, likelihood)
	r.record(target, exact)
	return nil
}

// measureNatural is measureCoverage for the natural bounds, which have one method.
func (r *coverageRun) measureNatural(ctx context.Context) error {
	truth, err := iv.Analyze(ctx, r.problem.Table, iv.Options{Targets: []iv.Target{iv.Natural}})
	if err != nil {
		return err
	}
	tally := &coverageTally{method: infer.Exact, lower: float64(truth.Bounds[0].Lower), upper: float64(truth.Bounds[0].Upper)}
	samples := r.problem.Table.Samples()
	for range r.options.Replicates {
		analysis, err := r.trial(samples)
		if err != nil {
			return err
		}
		_, interval, err := analysis.Natural(ctx, 1, 0, infer.Exact, r.options.Level)
		if err != nil {
			return err
		}
		tally.add(interval, true)
	}
	r.record(iv.Natural, tally)
	return nil
}

func (r *coverageRun) measureSize(ctx context.Context) error {
	row := SizeRow{CoverageSetting: r.setting(), Check: "instrument"}
	if r.assume != nil {
		row.Check = "monotonicity"
	}
	samples, rejected := r.problem.Table.Samples(), 0
	for ; r.wantsMore(row.Replicates-rejected, row.Replicates); row.Replicates++ {
		analysis, err := r.trial(samples)
		if err != nil {
			return err
		}
		test, err := analysis.Test(ctx)
		if err != nil {
			return err
		}
		rejected += oneIf(test.PValue <= 1-r.options.Level)
	}
	row.Rejected = simulatedShare(rejected, row.Replicates)
	r.tests = append(r.tests, row)
	return nil
}
