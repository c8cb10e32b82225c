package trials

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// The number of random models in a self-test.
const (
	DefaultModels = 2000
	FullModels    = 20_000
	maxModels     = 1_000_000
)

// ValidateOptions set the size of a validation. The zero value gives the quick one.
type ValidateOptions struct {
	// Full makes [Validate] run the whole coverage study, and more models. It takes minutes.
	Full bool
	// Models is the number of valid random models in [Validate]; zero means DefaultModels, or FullModels.
	Models int

	// Ask, Assume and Interval say how [ValidateModel] analyses its model. By
	// default it asks for every named target. Simulated trials follow the first.
	iv.Ask
	Assume   []string
	Interval infer.Method
	// Sizes are the total sizes of its simulated trials; by default 25, 100 and 1000 an arm.
	Sizes []int64
	// Clustering, if set, randomises them by cluster.
	Clustering Clustering

	// Replicates is the number of trials in each setting; zero suits the setting.
	Replicates int
	// Level is that of the intervals, and 1 minus that of the tests; zero means 0.95.
	Level float64
	Seed  uint64
	// Analyze is the analysis whose bounds and checks are on trial; nil means [iv.Analyze].
	Analyze func(context.Context, *table.Table, iv.Options) (*iv.Result, error)
	// Progress, if set, is called from several goroutines.
	Progress func(done, total int)
}

// A Validation is the record of a self-test, or of the study of one model. It
// depends on the options alone, not on the number of cores.
type Validation struct {
	Schema int `json:"schema"`
	// Passed is set if no guarantee failed.
	Passed bool    `json:"passed"`
	Seed   uint64  `json:"seed"`
	Level  float64 `json:"level"`
	// Guarantees lists those that had any cases.
	Guarantees []Guarantee `json:"guarantees"`
	// Models has the built-in scenarios, or the one model studied.
	Models []ModelStudy `json:"models"`

	// The rest belongs to a self-test.
	Families  []Family         `json:"random_models,omitempty"`
	Detection []Detection      `json:"detection,omitempty"`
	Checks    []CheckRecord    `json:"checks,omitempty"`
	Estimates []EstimateRecord `json:"estimates,omitempty"`
	Coverage  *CoverageStudy   `json:"coverage,omitempty"`
}

// Validate is the self-test. It analyses the built-in scenarios and thousands of
// random structural models, whose truth is known, and tries to break each
// guarantee. A guarantee that fails is a finding of the result, not an error.
func Validate(ctx context.Context, options ValidateOptions) (*Validation, error) {
	if options.Models == 0 {
		if options.Models = DefaultModels; options.Full {
			options.Models = FullModels
		}
	}
	if options.Models < len(families) || options.Models > maxModels {
		return nil, option.Errorf("the number of models must be from %d to %d", len(families), maxModels)
	}
	v, err := newValidator(options)
	if err != nil {
		return nil, err
	}
	// The coverage study counts as this many steps of the meter, for about its share of the time.
	coverageSteps := 3000
	if options.Full {
		coverageSteps = 600_000
	}
	v.meter.total.Store(int64(options.Models + len(spoilers)*v.spoiledModels() + len(ScenarioNames())*scenarioReplicates + v.checkSteps() + coverageSteps))
	for _, step := range []func(context.Context) error{v.addRandomModels, v.addDetection, v.addChecks, v.addScenarios} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	v.result.Coverage, err = Coverage(ctx, CoverageOptions{Full: options.Full, Replicates: options.Replicates, Seed: options.Seed, Level: v.Level,
		Progress: func(_, total int) { v.meter.advance(coverageSteps / total) }})
	if err != nil {
		return nil, err
	}
	v.judgeCoverage(v.result.Coverage)
	return v.finish(), nil
}

// ValidateModel studies one trial's model: its bounds and the usual estimates
// against its truth, and its intervals and checks in simulated trials. If the
// model breaks what the analysis assumes, no guarantee applies, and the result
// shows what goes wrong.
func ValidateModel(ctx context.Context, name string, trial Trial, options ValidateOptions) (*Validation, error) {
	v, err := newValidator(options)
	if err != nil {
		return nil, err
	}
	study, err := v.studyModel(ctx, name, trial, options)
	if err != nil {
		return nil, err
	}
	v.result.Models = []ModelStudy{study}
	return v.finish(), nil
}

type validator struct {
	ValidateOptions
	meter  *meter
	ledger ledger
	// rates are judged together at the end, when it is known how many there are.
	rates  []errorRate
	result *Validation
}

// An errorRate is how often an interval missed, or a test rejected a true model.
type errorRate struct {
	guarantee, setting string
	rate               float64
	trials             int
}

func newValidator(options ValidateOptions) (*validator, error) {
	if options.Level = cmp.Or(options.Level, effect.DefaultLevel); !(options.Level >= 0.5 && options.Level < 1) {
		return nil, option.Errorf("the level must be at least 0.5 and below 1, not %v", options.Level)
	}
	if _, err := settleReplicates(options.Replicates, table.Binary); err != nil {
		return nil, &option.Error{Err: err}
	}
	if options.Analyze == nil {
		options.Analyze = iv.Analyze
	}
	return &validator{
		ValidateOptions: options, meter: &meter{report: options.Progress}, ledger: newLedger(),
		result: &Validation{Schema: effect.Schema, Seed: options.Seed, Level: options.Level},
	}, nil
}

func (v *validator) judgeCoverage(study *CoverageStudy) {
	name := func(s CoverageSetting, what any) string {
		return fmt.Sprintf("%s (%s), %d an arm, %v", s.Population, s.Group, s.PerArm, what)
	}
	for _, row := range study.Intervals {
		if row.Default || row.Method == infer.Exact {
			v.rates = append(v.rates, errorRate{IntervalCoverage, name(row.CoverageSetting, string(row.Method)+" interval for "+string(row.Target)), 1 - row.Worst().Value, row.Replicates})
		}
	}
	for _, row := range study.Tests {
		v.rates = append(v.rates, errorRate{TestSize, name(row.CoverageSetting, row.Check), row.Rejected.Value, row.Replicates})
	}
}

// FalseAlarm is the most often that simulation alone fails a sound validation.
const FalseAlarm = 0.001

// AllowedErrorRate is the highest rate of misses or false rejections that passes: 6.5% at a level of 95%.
func (v *Validation) AllowedErrorRate() float64 { return allowedErrorRate(v.Level) }

// finish fails an error rate if an exact binomial test puts it above the allowed
// one. FalseAlarm is shared among the rates, and between the two ends of an interval.
func (v *validator) finish() *Validation {
	for _, r := range v.rates {
		errors := math.Round(r.rate * float64(r.trials))
		chance := distuv.Binomial{N: float64(r.trials), P: v.result.AllowedErrorRate()}.Survival(errors - 1)
		v.ledger.record(r.guarantee, chance > FalseAlarm/float64(2*len(v.rates)), "%s: wrong in %.0f of %d trials", r.setting, errors, r.trials)
	}
	v.result.Guarantees = slices.DeleteFunc(v.ledger, func(g Guarantee) bool { return g.Cases == 0 })
	v.result.Passed = !slices.ContainsFunc(v.result.Guarantees, func(g Guarantee) bool { return g.Failed > 0 })
	return v.result
}
