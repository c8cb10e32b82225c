package trials

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A ModelStudy sets the analysis of one model against its truth.
type ModelStudy struct {
	Name        string   `json:"name"`
	Shape       string   `json:"shape"`
	Assumptions []string `json:"assumptions"`
	// Sampled is set if StandInSize people stand in for a continuous model's population.
	Sampled bool `json:"sampled,omitempty"`
	// Broken lists what the analysis assumes that is false in the model: each
	// Violation, and each of Assumptions. The guarantees apply only if it is empty.
	Broken []string `json:"broken"`
	// Bounds, Estimates and Checks are those of an endless trial.
	Bounds    []TrueBound    `json:"bounds"`
	Estimates []TrueEstimate `json:"estimates"`
	Checks    []CheckOutcome `json:"checks"`
	// Clustering is that of the Trials.
	Clustering Clustering `json:"clustering,omitzero"`
	// Trials follow Bounds[Followed] in trials of each size.
	Followed int           `json:"followed"`
	Trials   []TrialRecord `json:"trials"`

	Population *table.Table `json:"-"`
}

// A TrueBound is the bounds on a question beside its true value, if it has one.
type TrueBound struct {
	effect.Entry
	Truth bounds.Number `json:"truth"`
	// Holds is set unless the bounds miss the truth, or no population fits.
	Holds bool `json:"holds"`
}

// A TrueEstimate is one of the usual estimates, with its distance from the true
// average effect of the last treatment against the first, or of the contrast asked for.
type TrueEstimate struct {
	iv.Estimate
	Error float64 `json:"error"`
}

// A CheckOutcome says whether a population passes a check.
type CheckOutcome struct {
	Name  string `json:"name"`
	Holds bool   `json:"holds"`
}

// A TrialRecord is how intervals of one size fare against the truth.
type TrialRecord struct {
	Performance
	// Truth is how often the interval held the true value, and Lower and Upper how
	// often each of the population's bounds. Each is nil if there is no such value.
	Truth *Simulated `json:"holds_truth"`
	Lower *Simulated `json:"holds_lower"`
	Upper *Simulated `json:"holds_upper"`
}

func numberOf(value *big.Rat) bounds.Number {
	if value == nil {
		return bounds.Number(math.NaN())
	}
	return bounds.Rounded(value)
}

// everyTarget lists the named targets that have a meaning for a population and some assumptions.
func everyTarget(population *table.Table, assume []string) []iv.Target {
	problem, err := iv.NewProblem(population, assume...)
	return slices.DeleteFunc(iv.Targets(), func(target iv.Target) bool {
		_, unsuited := iv.Questions(population, iv.Ask{Targets: []iv.Target{target}})
		return unsuited != nil || (target == iv.Natural && (err != nil || !problem.Model.IsInstrument()))
	})
}

// widestContrast is the last treatment against the first, unless another was asked for.
func widestContrast(population *table.Table, asked []string) []string {
	if levels := population.X.Levels; len(asked) == 0 && len(levels) > 1 {
		return []string{levels[len(levels)-1], levels[0]}
	}
	return asked
}

func (v *validator) studyModel(ctx context.Context, name string, trial Trial, options ValidateOptions) (ModelStudy, error) {
	a, err := trial.anatomy()
	if err != nil {
		return ModelStudy{}, err
	}
	if err := checkStudy(a.population, options.Sizes, options.Clustering); err != nil {
		return ModelStudy{}, err
	}
	if len(options.Targets)+len(options.Queries) == 0 {
		options.Targets = everyTarget(a.population, options.Assume)
	}
	options.Contrast = widestContrast(a.population, options.Contrast)
	e, err := v.examine(ctx, name, a, iv.Options{Targets: options.Targets, Queries: options.Queries, Contrast: options.Contrast, Assume: options.Assume})
	if err != nil {
		return ModelStudy{}, err
	}
	v.ledger.add(e.ledger)
	s := ModelStudy{Name: name, Shape: a.population.Shape().String(), Assumptions: e.result.Assumptions, Sampled: a.sampled, Broken: e.broken, Population: a.population}
	for i, b := range e.result.Bounds {
		b.Certificate = nil
		s.Bounds = append(s.Bounds, TrueBound{b, numberOf(e.values[i]), e.holds(i)})
	}
	for _, check := range e.result.Checks {
		s.Checks = append(s.Checks, CheckOutcome{check.Name, check.Holds})
	}
	ace, err := iv.Questions(a.population, iv.Ask{Targets: []iv.Target{iv.ACE}, Contrast: options.Contrast})
	if err != nil {
		return ModelStudy{}, err
	}
	truth, err := e.truth.value(ctx, ace[0].Expr)
	if err != nil {
		return ModelStudy{}, err
	}
	for _, estimate := range e.result.Estimates {
		s.Estimates = append(s.Estimates, TrueEstimate{estimate, float64(estimate.Value) - lp.Float(truth)})
	}
	return s, v.addTrials(ctx, &s, e, options)
}

func (v *validator) addTrials(ctx context.Context, s *ModelStudy, e *examination, options ValidateOptions) error {
	// With only the natural bounds, the first will do, since its question is the average effect.
	s.Followed = max(0, slices.IndexFunc(e.questions, func(q iv.Question) bool { return q.Target != iv.Natural }))
	if options.Replicates == 0 && options.Clustering.clustered() {
		options.Replicates = clusteredReplicates
	}
	replicates, err := settleReplicates(options.Replicates, s.Population.Shape())
	if err != nil {
		return err
	}
	sizes := slices.Compact(slices.Sorted(slices.Values(options.Sizes)))
	least, _ := options.Clustering.sizeRange(s.Population.Samples())
	switch {
	case len(sizes) > 0:
	case options.Clustering.clustered():
		sizes = []int64{least, 2 * least, 5 * least}
	default:
		sizes = []int64{25 * least, 100 * least, 1000 * least}
	}
	v.meter.total.CompareAndSwap(0, int64(len(sizes)*replicates))
	s.Clustering = options.Clustering
	// An approximate method that was asked for by name comes with no promise.
	promised := s.Bounds[s.Followed].Target != string(iv.Natural) && options.Interval != infer.Likelihood
	trials := experiment{problem: e.problem, question: e.questions[s.Followed].Expr, method: options.Interval, level: v.Level, seed: v.Seed,
		clustering: options.Clustering, meter: v.meter}
	for _, n := range sizes {
		runs, err := trials.repeat(ctx, n, replicates)
		if err != nil {
			return err
		}
		v.addTrialRecord(s, trials.performance(n, runs), runs, promised)
	}
	return nil
}

// addTrialRecord sets trials of one size against the followed bounds, and counts their
// errors against the guarantees that apply.
func (v *validator) addTrialRecord(s *ModelStudy, performance Performance, runs []replicate, coveragePromised bool) {
	holding := func(value bounds.Number) *Simulated {
		if !value.Exists() {
			return nil
		}
		return new(shareOf(runs, func(r replicate) bool { return r.Contains(float64(value)) }))
	}
	followed := s.Bounds[s.Followed]
	record := TrialRecord{performance, holding(followed.Truth), holding(followed.Lower), holding(followed.Upper)}
	s.Trials = append(s.Trials, record)
	if len(s.Broken) > 0 {
		return
	}
	setting := fmt.Sprintf("%s, %d participants", s.Name, record.Participants)
	v.rates = append(v.rates, errorRate{TestSize, setting, record.Rejected.Value, len(runs)})
	if record.Lower != nil && coveragePromised {
		v.rates = append(v.rates, errorRate{IntervalCoverage, setting, 1 - min(record.Lower.Value, record.Upper.Value), len(runs)})
	}
}

// A self-test's trials of scenarios and of spoiled models have this size.
const (
	SelfTestPerArm     = 500
	scenarioReplicates = 100
)

func (v *validator) addScenarios(ctx context.Context) error {
	scenarios, err := Scenarios()
	if err != nil {
		return err
	}
	for _, scenario := range scenarios {
		arms := int64(len(scenario.Model.Levels(scenario.Z)))
		study, err := v.studyModel(ctx, scenario.Name, scenario.Trial, ValidateOptions{Sizes: []int64{SelfTestPerArm * arms}, Replicates: scenarioReplicates})
		if err != nil {
			return fmt.Errorf("scenario %s: %w", scenario.Name, err)
		}
		v.result.Models = append(v.result.Models, study)
	}
	const standIn = 100_000
	v.meter.total.Add(int64(len(outcomeScenarios) * scenarioReplicates))
	for _, scenario := range outcomeScenarios {
		study, err := v.studyOutcome(ctx, scenario, standIn, []int64{2 * SelfTestPerArm}, scenarioReplicates)
		if err != nil {
			return fmt.Errorf("scenario %s: %w", scenario.name, err)
		}
		v.result.Models = append(v.result.Models, study)
	}
	return nil
}
