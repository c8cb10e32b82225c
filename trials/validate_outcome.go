package trials

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// An outcomeScenario is a built-in trial whose outcome is a measurement or a time.
type outcomeScenario struct {
	name string
	// recorded lists the assignment, the treatment, the outcome or time, and then any event and switch.
	recorded []string
	// treated and untreated are a participant's two potential outcomes.
	treated, untreated string
	// end is the top of a measurement's scale, or the horizon.
	end float64
}

var outcomeScenarios = []outcomeScenario{
	{"measurement", []string{"Z", "X", "Y"}, "Y(X=1)", "Y(X=0)", 100},
	{"survival", []string{"Z", "X", "Time", "Event"}, "Life(X=1)", "Life(X=0)", 12},
	{"switching", []string{"Z", "Z", "Time", "Event", "Switch"}, "Life(Start=0)", "Untreated", 12},
}

// OutcomeScenarioNames lists the built-in models whose outcome is a measurement or a
// time to an event. [ValidateOutcome] studies them.
func OutcomeScenarioNames() []string {
	var names []string
	for _, s := range outcomeScenarios {
		names = append(names, s.name)
	}
	return names
}

// ValidateOutcome is [ValidateModel] for one of [OutcomeScenarioNames]. It follows the
// average effect, and for a time to an event bounds the restricted mean too.
func ValidateOutcome(ctx context.Context, name string, options ValidateOptions) (*Validation, error) {
	const maxSize, replicates = 1_000_000, 200
	i := slices.Index(OutcomeScenarioNames(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no scenario %q; choose from %v", name, OutcomeScenarioNames())
	}
	v, err := newValidator(options)
	if err != nil {
		return nil, err
	}
	sizes := slices.Compact(slices.Sorted(slices.Values(options.Sizes)))
	if len(sizes) == 0 {
		sizes = []int64{100, 400, 2000}
	}
	if sizes[0] < 100 || sizes[len(sizes)-1] > maxSize {
		return nil, option.Errorf("‹n› must be from 100 to %d for this scenario", maxSize)
	}
	if options.Replicates == 0 {
		options.Replicates = replicates
	}
	v.meter.total.Store(int64(len(sizes) * options.Replicates))
	study, err := v.studyOutcome(ctx, outcomeScenarios[i], StandInSize, sizes, options.Replicates)
	if err != nil {
		return nil, err
	}
	v.result.Models = []ModelStudy{study}
	return v.finish(), nil
}

func (s outcomeScenario) timed() bool { return len(s.recorded) > 3 }

func (s outcomeScenario) model() (*scm.Model, error) {
	example, err := ivbounds.FindExample(s.name + ".scm")
	if err != nil {
		return nil, err
	}
	return scm.Parse(s.name, []byte(example.Text))
}

// sampleColumns draws some quantities of n participants.
func sampleColumns(model *scm.Model, n int64, seed uint64, quantities ...string) ([][]float64, error) {
	exprs := make([]query.Expr, len(quantities))
	for i, text := range quantities {
		var err error
		if exprs[i], err = query.Parse(text, model.Scope()); err != nil {
			return nil, err
		}
	}
	columns := make([][]float64, len(exprs))
	for i := range columns {
		columns[i] = make([]float64, 0, n)
	}
	for block, err := range model.Sample(n, seed, exprs...) {
		if err != nil {
			return nil, err
		}
		for i := range columns {
			columns[i] = append(columns[i], block[i]...)
		}
	}
	return columns, nil
}

// draw returns a trial of n participants, as a file of them would be read.
func (s outcomeScenario) draw(model *scm.Model, n int64, seed uint64) (*table.Table, error) {
	columns, err := sampleColumns(model, n, seed, s.recorded...)
	if err != nil {
		return nil, err
	}
	r := &table.Records{Z: make([]int32, n), X: make([]int32, n)}
	for i := range n {
		r.Z[i], r.X[i] = int32(columns[0][i]), int32(columns[1][i])
	}
	if s.timed() {
		r.FollowUp = &table.FollowUp{Time: columns[2], Horizon: s.end}
		for _, event := range columns[3] {
			r.FollowUp.Event = append(r.FollowUp.Event, event == 1)
		}
	} else {
		r.Measurement = &table.Measurement{Values: columns[2], Highest: s.end}
	}
	if len(columns) > 4 {
		for _, at := range columns[4] {
			if at < 0 {
				at = math.Inf(1)
			}
			r.FollowUp.Switch = append(r.FollowUp.Switch, at)
		}
	}
	return table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: s.recorded[2]}, table.Variable{}, table.Design{}, r)
}

// truth returns the targets, with their values among n participants.
func (s outcomeScenario) truth(model *scm.Model, n int64) ([]iv.Target, []float64, error) {
	targets, effects := []iv.Target{iv.ACE}, []string{s.treated + " - " + s.untreated}
	if s.timed() {
		targets = append(targets, iv.RMST)
		effects = []string{
			fmt.Sprintf("(%s > %v) - (%s > %[2]v)", s.treated, s.end, s.untreated),
			fmt.Sprintf("min(%s, %v) - min(%s, %[2]v)", s.treated, s.end, s.untreated),
		}
	}
	columns, err := sampleColumns(model, n, standInSeed, effects...)
	values := make([]float64, len(columns))
	for i, column := range columns {
		values[i] = floats.Sum(column) / float64(n)
	}
	return targets, values, err
}

// studyOutcome lets one large trial stand in for the population, and sets smaller ones against it and the truth.
func (v *validator) studyOutcome(ctx context.Context, s outcomeScenario, standIn int64, sizes []int64, replicates int) (ModelStudy, error) {
	model, err := s.model()
	if err != nil {
		return ModelStudy{}, err
	}
	study, err := v.studyEndless(ctx, s, model, standIn)
	if err != nil {
		return study, err
	}
	for _, n := range sizes {
		runs, err := gather(ctx, v.meter, replicates, func(ctx context.Context, k int) (replicate, error) {
			t, err := s.draw(model, n, stream(v.Seed, uint64(n), uint64(k)).Uint64())
			if err != nil {
				return replicate{}, err
			}
			r, err := v.Analyze(ctx, t, iv.Options{Targets: []iv.Target{iv.ACE}, Level: v.Level})
			if err != nil {
				return replicate{}, err
			}
			return replicate{Interval: *r.Bounds[0].Interval, rejected: r.Rejected()}, nil
		})
		if err != nil {
			return study, err
		}
		v.addTrialRecord(&study, summarise([]int64{n / 2, n - n/2}, runs), runs, true)
	}
	return study, nil
}

func (v *validator) studyEndless(ctx context.Context, s outcomeScenario, model *scm.Model, standIn int64) (ModelStudy, error) {
	targets, truth, err := s.truth(model, standIn)
	if err != nil {
		return ModelStudy{}, err
	}
	population, err := s.draw(model, standIn, standInSeed)
	if err != nil {
		return ModelStudy{}, err
	}
	r, err := v.Analyze(ctx, population, iv.Options{Targets: targets, Interval: effect.NoInterval})
	if err != nil {
		return ModelStudy{}, err
	}
	study := ModelStudy{Name: s.name, Shape: r.Table.Shape().String(), Assumptions: r.Assumptions, Sampled: true, Broken: []string{}, Population: r.Table}
	for i, b := range r.Bounds {
		value := bounds.Number(truth[i])
		holds := b.Lower <= value && value <= b.Upper
		v.ledger.record(Containment, holds, "%s: %s is truly %v, but its bounds are %v to %v", s.name, b.Target, value, b.Lower, b.Upper)
		study.Bounds = append(study.Bounds, TrueBound{b, value, holds})
	}
	for _, e := range r.Estimates {
		if e.Target == "" {
			study.Estimates = append(study.Estimates, TrueEstimate{e, float64(e.Value) - truth[0]})
		}
	}
	for _, check := range r.Checks {
		study.Checks = append(study.Checks, CheckOutcome{check.Name, check.Holds})
	}
	return study, nil
}
