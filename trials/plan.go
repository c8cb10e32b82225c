package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// PlanOptions say how the trial will be analysed, and what is wanted of it. The
// zero value asks for 80% power to determine the sign of the average effect.
type PlanOptions struct {
	// Ask has one target or query, by default iv.ACE. Without a contrast, the
	// last treatment is compared with the first.
	iv.Ask
	// Assume, Margin, Interval and Level are as in [iv.Options].
	Assume   []string
	Margin   *big.Rat
	Interval infer.Method
	Level    float64
	// Dropout is the share whose outcome will be missing. They are lost at random,
	// but the analysis does not assume so.
	Dropout *big.Rat
	// Clustering is for a cluster-randomised trial, whose sizes are whole numbers of clusters.
	Clustering Clustering
	// Power is the wanted power; zero means 0.8.
	Power float64
	// Sizes are total numbers of participants at which to give the power too.
	Sizes []int64
	// Replicates is the number of trials behind each main figure; zero suits the shape.
	Replicates int
	Seed       uint64
	// Progress, if set, is called from several goroutines. The total may grow.
	Progress func(done, total int)
}

// A PlanResult says what a planned trial can show, and with how many participants.
type PlanResult struct {
	Schema int `json:"schema"`
	// Bounds are those of an endless trial. Estimates has the values that the
	// usual estimates would then take.
	Bounds      effect.Entry  `json:"bounds"`
	Estimates   []iv.Estimate `json:"estimates"`
	Assumptions []string      `json:"assumptions"`
	// Broken is as in [ModelStudy]. It can be known only of a forecast from [Trial.Forecast].
	Broken     []string   `json:"broken,omitempty"`
	Sampled    bool       `json:"sampled,omitempty"`
	Dropout    float64    `json:"dropout"`
	Clustering Clustering `json:"clustering,omitzero"`
	Level      float64    `json:"level"`
	Seed       uint64     `json:"seed"`
	// Against is no effect, or the margin if Margin is set. Side is effect.Above or
	// effect.Below: where the interval must lie. It is empty if the effect itself lies on neither.
	Against float64     `json:"against"`
	Margin  bool        `json:"margin"`
	Side    effect.Side `json:"side,omitempty"`
	// Attainable is set if Bounds lie on that side, so that a large enough trial succeeds.
	Attainable  bool    `json:"attainable"`
	WantedPower float64 `json:"wanted_power"`
	// SampleSize is nil if no trial of up to LargestSize has the wanted power.
	LargestSize int64  `json:"largest_size"`
	SampleSize  *Power `json:"sample_size"`
	// Sizes has the sizes asked for, SampleSize and some others, in ascending order.
	Sizes []Power `json:"sizes"`
	// ByCompliance has the bounds as noncompliance is removed, if the forecast has a compliant table.
	ByCompliance []Compliance `json:"by_compliance,omitempty"`
	// Threshold is the compliance past which an unattainable aim becomes attainable,
	// or nil if there is none. Remedies are levels past it, with rough sample sizes.
	Threshold *Compliance  `json:"threshold,omitempty"`
	Remedies  []Compliance `json:"remedies,omitempty"`

	// Population is the expected table, dropout included.
	Population *table.Table `json:"-"`
}

// Power is the prospect of trials of one size.
type Power struct {
	Performance
	// Power is how often the interval lies wholly on the wanted side, with the model not rejected.
	Power Simulated `json:"power"`
	// Asked is set for one of [PlanOptions].Sizes.
	Asked bool `json:"asked,omitempty"`
}

// Compliance is the forecast with some of its noncompliance removed.
type Compliance struct {
	// Removed is the share that is removed, in every arm alike.
	Removed float64 `json:"removed"`
	// Adherence is the share of each arm who then take that arm's treatment.
	Adherence  []float64   `json:"adherence"`
	Bounds     bounds.Span `json:"bounds"`
	SampleSize *Power      `json:"sample_size,omitempty"`
}

// Plan finds the bounds that a trial can expect, and its power to put the
// confidence interval wholly on one side of no effect or a margin. It simulates
// trials and gives each the interval and check of [iv.Analyze]. The result
// depends on the seed and not on the cores.
func Plan(ctx context.Context, forecast Forecast, options PlanOptions) (*PlanResult, error) {
	p, err := newPlanner(ctx, forecast, options)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{p.addBroken, p.addByCompliance, p.addSizes, p.addRemedies} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p.result, nil
}

type planner struct {
	forecast Forecast
	options  PlanOptions
	expected experiment
	against  *big.Rat
	smallest int64 // the fewest participants that can be simulated
	result   *PlanResult
}

// oneQuestion narrows ask to the single question that a study follows.
func oneQuestion(population *table.Table, ask iv.Ask) (iv.Ask, iv.Question, error) {
	if len(ask.Targets)+len(ask.Queries) == 0 {
		ask.Targets = []iv.Target{iv.ACE}
	}
	ask.Contrast = widestContrast(population, ask.Contrast)
	questions, err := iv.Questions(population, ask)
	switch {
	case err != nil:
		return ask, iv.Question{}, err
	case len(questions) > 1 || questions[0].Target == iv.Natural:
		return ask, iv.Question{}, option.Errorf("simulated trials follow one quantity with sharp bounds; " +
			"give one ‹target› other than mean and natural, or one ‹query› such as 'E[Y(X=1)]'")
	}
	return ask, questions[0], nil
}

func (o *PlanOptions) settle(expected *table.Table) (err error) {
	o.Level, o.Power, o.Dropout = cmp.Or(o.Level, effect.DefaultLevel), cmp.Or(o.Power, 0.8), cmp.Or(o.Dropout, new(big.Rat))
	switch {
	case !(o.Power >= 0.2 && o.Power <= 0.99):
		return errors.New("the wanted power must be from 0.2 to 0.99")
	case !isShare(o.Dropout):
		return errors.New("the dropout must be from 0 to 1")
	}
	if o.Replicates == 0 && o.Clustering.clustered() {
		o.Replicates = clusteredReplicates
	}
	o.Replicates, err = settleReplicates(o.Replicates, expected.Shape())
	return err
}

func newPlanner(ctx context.Context, forecast Forecast, options PlanOptions) (*planner, error) {
	if err := forecast.check(); err != nil {
		return nil, err
	}
	if err := options.settle(forecast.Expected); err != nil {
		return nil, &option.Error{Err: err}
	}
	if err := checkStudy(forecast.Expected, options.Sizes, options.Clustering); err != nil {
		return nil, err
	}
	population, err := forecast.population(new(big.Rat), options.Dropout)
	if err != nil {
		return nil, err
	}
	ask, question, err := oneQuestion(population, options.Ask)
	if err != nil {
		return nil, err
	}
	p := &planner{forecast: forecast, options: options, against: cmp.Or(options.Margin, question.Null())}
	if p.against == nil {
		return nil, option.Errorf("%v has no value that means no effect; give the value to clear with ‹margin›", question.Expr)
	}
	endless, err := iv.Analyze(ctx, population, iv.Options{Targets: ask.Targets, Queries: ask.Queries, Contrast: ask.Contrast,
		Assume: options.Assume, Margin: options.Margin, Level: options.Level})
	if err != nil {
		return nil, err
	}
	switch endless.Bounds[0].Status {
	case bounds.Incompatible:
		return nil, errors.New("the expected population contradicts the instrument or an assumption, so a large trial would reject the model; \"ivbounds validate\" shows how often")
	case bounds.Undefined:
		return nil, fmt.Errorf("%v is undefined in the expected population: its denominator is zero", question.Expr)
	}
	p.expected = experiment{question: question.Expr, method: options.Interval, level: options.Level, seed: options.Seed,
		clustering: options.Clustering, meter: &meter{report: options.Progress}}
	if p.expected.problem, err = iv.NewProblem(population, options.Assume...); err != nil {
		return nil, err
	}
	p.result = &PlanResult{
		Schema: effect.Schema, Bounds: endless.Bounds[0], Estimates: endless.Estimates, Assumptions: endless.Assumptions,
		Sampled: forecast.Sampled, Dropout: lp.Float(options.Dropout), Level: options.Level, Seed: options.Seed,
		Against: lp.Float(p.against), Margin: options.Margin != nil, WantedPower: options.Power, Population: population,
		Clustering: options.Clustering,
	}
	p.smallest, p.result.LargestSize = options.Clustering.sizeRange(population.Samples())
	return p, p.chooseSide(ctx)
}

func (p *planner) addBroken(ctx context.Context) error {
	model := p.forecast.model
	if model == nil {
		return nil
	}
	truth, err := newWorld(model.population, model.essentials())
	if err == nil {
		p.result.Broken, err = model.breaks(ctx, truth, p.expected.problem, p.result.Assumptions)
	}
	return err
}

// improved returns the experiment, and its bounds, with a share of the noncompliance removed.
func (p *planner) improved(ctx context.Context, removed, dropout *big.Rat) (e experiment, r bounds.Range, err error) {
	e = p.expected
	if e.problem.Table, err = p.forecast.population(removed, dropout); err != nil {
		return e, r, err
	}
	program, err := bounds.New(e.problem)
	if err != nil {
		return e, r, err
	}
	r, err = program.Bound(ctx, e.question)
	return e, r, err
}

// sideOf says on which side of Against a range lies wholly, if on either.
func (p *planner) sideOf(r bounds.Range) effect.Side {
	switch {
	case r.Lower != nil && r.Lower.Cmp(p.against) > 0:
		return effect.Above
	case r.Upper != nil && r.Upper.Cmp(p.against) < 0:
		return effect.Below
	}
	return ""
}

// chooseSide aims where the bounds lie or, failing that, where they would in a flawless trial.
func (p *planner) chooseSide(ctx context.Context) error {
	_, r, err := p.improved(ctx, new(big.Rat), p.options.Dropout)
	if err != nil {
		return err
	}
	p.result.Attainable = p.sideOf(r) != ""
	if !p.result.Attainable {
		removed := new(big.Rat)
		if p.forecast.Compliant != nil {
			removed.SetInt64(1)
		}
		_, r, err = p.improved(ctx, removed, new(big.Rat))
	}
	p.result.Side = p.sideOf(r)
	return err
}

func (p *planner) compliance(ctx context.Context, removed *big.Rat) (c Compliance, e experiment, clears bool, err error) {
	e, r, err := p.improved(ctx, removed, p.options.Dropout)
	if err != nil {
		return c, e, false, err
	}
	c = Compliance{Removed: lp.Float(removed), Adherence: adherence(e.problem.Table), Bounds: r.Span()}
	return c, e, p.result.Side != "" && p.sideOf(r) == p.result.Side, nil
}

func (p *planner) addByCompliance(ctx context.Context) error {
	if p.forecast.Compliant == nil || slices.Min(adherence(p.result.Population)) == 1 {
		return nil
	}
	const steps = 20
	for step := range int64(steps + 1) {
		c, _, _, err := p.compliance(ctx, big.NewRat(step, steps))
		if err != nil {
			return err
		}
		p.result.ByCompliance = append(p.result.ByCompliance, c)
	}
	return nil
}

func (p *planner) addSizes(ctx context.Context) (err error) {
	r, replicates := p.result, p.options.Replicates
	if r.Attainable {
		if r.SampleSize, err = p.search(ctx, p.expected, r.Bounds.Span, replicates); err != nil {
			return err
		}
	}
	others := []int64{100, 1000, 10_000}
	if r.Clustering.clustered() {
		others = []int64{p.smallest, 4 * p.smallest, min(16*p.smallest, r.LargestSize)}
	}
	if r.SampleSize != nil {
		r.Sizes, others = append(r.Sizes, *r.SampleSize), nil
		for _, factor := range []float64{0.25, 0.5, 0.75, 1.5, 2} {
			others = append(others, p.roundSize(factor*float64(r.SampleSize.Participants)))
		}
	}
	for i, n := range slices.Concat(p.options.Sizes, others) {
		asked := i < len(p.options.Sizes)
		at, found := slices.BinarySearchFunc(r.Sizes, n, func(s Power, n int64) int { return cmp.Compare(s.Participants, n) })
		if !found {
			count := replicates
			if !asked {
				count = roughly(replicates)
			}
			power, _, err := p.try(ctx, p.expected, n, count)
			if err != nil {
				return err
			}
			r.Sizes = slices.Insert(r.Sizes, at, power)
		}
		r.Sizes[at].Asked = r.Sizes[at].Asked || asked
	}
	return nil
}

// roughly is the number of replicates for a figure that only gives the picture.
func roughly(replicates int) int { return max(replicates/5, minReplicates) }

// addRemedies finds the compliance that an unattainable aim needs. A lower bound is
// convex in the table and an upper one concave, so each clears at most once on the way.
func (p *planner) addRemedies(ctx context.Context) error {
	if p.result.Attainable || p.result.ByCompliance == nil {
		return nil
	}
	const scale = 1_000_000
	short, enough := int64(0), int64(scale+1)
	for enough-short > 1 {
		middle := (short + enough) / 2
		c, _, clears, err := p.compliance(ctx, big.NewRat(middle, scale))
		if err != nil {
			return err
		}
		if clears {
			enough, p.result.Threshold = middle, &c
		} else {
			short = middle
		}
	}
	for third := int64(1); third <= 3 && p.result.Threshold != nil; third++ {
		c, e, clears, err := p.compliance(ctx, big.NewRat(3*enough+third*(scale-enough), 3*scale))
		if err == nil && clears {
			c.SampleSize, err = p.search(ctx, e, c.Bounds, roughly(p.options.Replicates))
		}
		if err != nil {
			return err
		}
		p.result.Remedies = append(p.result.Remedies, c)
	}
	return nil
}
