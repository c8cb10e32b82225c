package trials

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/response"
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
	// Target may also be one of the usual estimates, "itt" or "wald".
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
		r := coverageRun{coverageCase: plan[i], options: options, threshold: study.Threshold}
		// A case has the same trials whatever others are run.
		name := crc32.ChecksumIEEE(fmt.Append(nil, r.setting()))
		r.rng = rand.New(rand.NewPCG(options.Seed, uint64(name)))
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
	sampler   *coverageSampler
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
	if r.population.design.input {
		if r.problem.Model, err = response.Instrument(truth, true); err != nil {
			return err
		}
	}
	r.sampler = newCoverageSampler(truth, r.population.design, r.rng)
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
	var subjects []coverageSubject
	for _, target := range r.targets {
		subject, err := r.subject(ctx, program, target)
		if err != nil {
			return err
		}
		if !math.IsNaN(subject.lower) {
			subjects = append(subjects, subject)
		}
	}
	return r.measureCoverage(ctx, subjects)
}

// The usual estimates, as targets of the study.
const (
	coverageITT  iv.Target = iv.ITT
	coverageWald iv.Target = iv.Wald
)

// A coverageSubject is a target with its true bounds, which are NaN if it has none.
type coverageSubject struct {
	target       iv.Target
	lower, upper float64
	// interval is nil if a trial gives none.
	interval func(*infer.Analysis, infer.Method) (*infer.Interval, error)
}

func (r *coverageRun) subject(ctx context.Context, program *bounds.Program, target iv.Target) (coverageSubject, error) {
	s, level, truth := coverageSubject{target: target}, r.options.Level, r.problem.Table
	switch target {
	case coverageITT, coverageWald:
		estimate, contrast := (*infer.Analysis).ITT, infer.Contrast{HighArm: truth.Shape().Arms - 1, High: 1}
		if target == coverageWald {
			estimate = (*infer.Analysis).Wald
		}
		s.interval = func(a *infer.Analysis, _ infer.Method) (*infer.Interval, error) {
			e, err := estimate(a, ctx, contrast, level)
			if e == nil {
				return nil, err
			}
			return e.Interval, nil
		}
		s.lower = math.NaN()
		e, err := estimate(infer.New(program), ctx, contrast, level)
		if e != nil {
			s.lower, s.upper = e.Value, e.Value
		}
		return s, err
	case iv.Natural:
		s.interval = func(a *infer.Analysis, method infer.Method) (*infer.Interval, error) {
			_, interval, err := a.Natural(ctx, 1, 0, method, level)
			return &interval, err
		}
		natural, err := iv.Analyze(ctx, truth, iv.Options{Targets: []iv.Target{iv.Natural}})
		if err == nil {
			s.lower, s.upper = float64(natural.Bounds[0].Lower), float64(natural.Bounds[0].Upper)
		}
		return s, err
	}
	questions, err := iv.Questions(truth, iv.Ask{Targets: []iv.Target{target}})
	if err != nil {
		return s, err
	}
	question := questions[len(questions)-1].Expr
	s.interval = func(a *infer.Analysis, method infer.Method) (*infer.Interval, error) {
		interval, err := a.Interval(ctx, question, method, level)
		return &interval, err
	}
	sharp, err := program.Bound(ctx, question)
	s.lower, s.upper = sharp.Floats()
	return s, err
}

func (r *coverageRun) setting() CoverageSetting {
	return CoverageSetting{r.group, r.population.name, r.population.shape.String(), r.assume, r.perArm}
}

// trial draws a table and prepares its analysis.
func (r *coverageRun) trial() (*infer.Analysis, error) {
	problem := r.problem
	var err error
	if problem.Table, err = r.sampler.draw(); err != nil {
		return nil, err
	}
	program, err := bounds.New(problem)
	if err != nil {
		return nil, err
	}
	analysis := infer.New(program)
	analysis.Seed = r.rng.Uint64()
	return analysis, nil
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

// A coverageTally counts how often one method's intervals hold a subject's true bounds.
type coverageTally struct {
	coverageSubject
	// asked is the method asked for, and method the one that answered.
	asked, method infer.Method

	trials, holdsLower, holdsUpper int
	widths                         []float64
}

func (t *coverageTally) add(analysis *infer.Analysis) error {
	interval, err := t.interval(analysis, t.asked)
	if interval == nil || err != nil {
		return err
	}
	t.trials++
	t.method = cmp.Or(t.method, t.asked, interval.Method)
	t.holdsLower += oneIf(interval.Contains(t.lower))
	t.holdsUpper += oneIf(interval.Contains(t.upper))
	if width := interval.Upper - interval.Lower; width < math.Inf(1) {
		t.widths = append(t.widths, width)
	}
	return nil
}

// tallies lists each subject's default, and for the first any other methods that the case compares.
func (r *coverageRun) tallies(subjects []coverageSubject, byDefault infer.Method) (all []*coverageTally) {
	for i, subject := range subjects {
		all = append(all, &coverageTally{coverageSubject: subject})
		for _, method := range r.compared {
			if i == 0 && method != byDefault {
				all = append(all, &coverageTally{coverageSubject: subject, asked: method})
			}
		}
	}
	return all
}

// measureCoverage gives every subject the same trials. Only defaults get further batches.
func (r *coverageRun) measureCoverage(ctx context.Context, subjects []coverageSubject) error {
	var all, open []*coverageTally
	for drawn := 0; drawn == 0 || len(open) > 0; drawn++ {
		analysis, err := r.trial()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if drawn == 0 {
			all = r.tallies(subjects, analysis.DefaultMethod())
			open = slices.Clone(all)
		}
		for _, t := range open {
			if err := t.add(analysis); err != nil {
				return err
			}
		}
		open = slices.DeleteFunc(open, func(t *coverageTally) bool {
			good := min(t.holdsLower, t.holdsUpper) + drawn + 1 - t.trials
			return !r.wantsMore(good, drawn+1) || t.asked != infer.Default && drawn+1 == r.options.Replicates
		})
	}
	for _, t := range all {
		r.intervals = append(r.intervals, CoverageRow{
			CoverageSetting: r.setting(), Target: t.target, Method: t.method, Default: t.asked == infer.Default, Replicates: t.trials,
			Lower: simulatedShare(t.holdsLower, t.trials), Upper: simulatedShare(t.holdsUpper, t.trials), Width: meanOf(t.widths),
		})
	}
	return nil
}

func (r *coverageRun) measureSize(ctx context.Context) error {
	row := SizeRow{CoverageSetting: r.setting(), Check: "instrument"}
	if r.assume != nil {
		row.Check = "monotonicity"
	}
	rejected := 0
	for ; r.wantsMore(row.Replicates-rejected, row.Replicates); row.Replicates++ {
		analysis, err := r.trial()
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
