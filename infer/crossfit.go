package infer

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
)

// A crossFit estimates bounds as means of scores. Scores that are feasible in the
// dual of a question's program give a valid bound on any table, optimal or not. So
// if they are chosen on one fold, their mean over the others has an ordinary
// standard error, whatever the design.
type crossFit struct {
	*sampling
	folds []fold
	// everyone returns a fold that has learnt from all the people.
	everyone func() *fold
	// Working memory, for each row.
	scores, levels, sorted []float64
}

// drawn has what is known of how a table was drawn. Each part is made when first needed.
type drawn struct {
	// sampling uses any covariates, and plain does not.
	sampling, plain *sampling
	crossFit        *crossFit
	scan            *scan
	// inSeries is set if the table is one of many, and predictions if it borrows their working models.
	inSeries    bool
	predictions *Predictions
}

// design returns the table's participants, with how they were drawn.
func (a *Analysis) design() (s *sampling, err error) {
	if len(a.table.Covariates) == 0 {
		return a.unadjusted()
	}
	switch {
	case a.sampling != nil:
	case a.predictions != nil:
		a.sampling, err = a.predictions.design(a.table)
	default:
		a.sampling, err = newSampling(a.table, a.table.Records.Covariates)
	}
	return a.sampling, err
}

// unadjusted is design without the covariates.
func (a *Analysis) unadjusted() (s *sampling, err error) {
	if a.plain == nil {
		a.plain, err = newSampling(a.table, nil)
	}
	return a.plain, err
}

// affordable returns the folds of as many deals as suit a flow, if it must be solved for so many tables in each
// fold. A two-by-two trial's solves take few pivots, unless each class has costs of its own.
func (a *Analysis) affordable(x *crossFit, flow *bounds.Flow, tables int) *crossFit {
	// The budget is about a tenth of a second. A second deal halves the seed's part in the variance, so it may cost more.
	const budget, forSecondDeal, hardestWays, series = 3e7, 4, 256, 8
	shape := a.table.Shape()
	if shape.Arms <= 2 && shape.Treatments <= 2 && !flow.UsesArms {
		return x
	}
	work := foldsInDeal * float64(tables) * flow.Work() * math.Sqrt(min(1, ways(shape)/hardestWays))
	if a.inSeries || flow.HasLimits() { // a sensitivity analysis has dozens of limits
		work *= series
	}
	deals := max(budget/work, min(2, forSecondDeal*budget/work), 1)
	fewer := *x
	fewer.folds = x.folds[:foldsInDeal*int(min(deals, float64(len(x.folds)/foldsInDeal)))]
	return &fewer
}

// tablesSolved is about how many a fold solves for both ends of a question.
func (x *crossFit) tablesSolved(flow *bounds.Flow) int {
	const forRatio = 4 // its further angles start near their optimum
	classes := len(x.folds[0].classes)
	tables := 2
	if classes > 1 {
		tables += min(classes, x.classesTried())
	}
	if flow.UsesArms {
		tables += classes - 1
	}
	if flow.Ratio {
		tables *= forRatio
	}
	return 2 * tables
}

func (a *Analysis) dealt(ctx context.Context) (*crossFit, error) {
	if a.crossFit != nil {
		return a.crossFit, nil
	}
	s, err := a.design()
	if err != nil {
		return nil, err
	}
	model := newMarkovFit(s, a.program.Problem().Model)
	t := newTrainer(s, model)
	var folds []fold
	if a.predictions != nil {
		folds, err = a.predictions.deal(ctx, t)
	} else {
		folds, err = t.folds(ctx, s.deals(a.inSeries), a.Seed)
	}
	if err != nil {
		return nil, err
	}
	a.crossFit = &crossFit{sampling: s, folds: folds, everyone: sync.OnceValue(func() *fold { return s.whole(model) }),
		scores: make([]float64, len(s.record)), levels: make([]float64, len(s.record))}
	return a.crossFit, nil
}

// Ends estimate the lower bound on any combination of a question's parts. A side, 0 or
// 1, tells two series of like combinations apart, so that each can build on its last.
type ends func(ctx context.Context, side int, w weights) (lowerEnd, error)

func (x *crossFit) ends(choosers ...chooser) ends {
	return func(ctx context.Context, side int, w weights) (lowerEnd, error) {
		return x.lowerEnd(ctx, choosers[side], w)
	}
}

// lowerEnd estimates the lower bound on a combination of a question's parts.
func (x *crossFit) lowerEnd(ctx context.Context, choose chooser, w weights) (lowerEnd, error) {
	estimate, choices, err := x.chooseAll(ctx, choose, w)
	if err != nil {
		return lowerEnd{}, err
	}
	return x.withError(estimate, choices), nil
}

// chooseAll returns each fold's choice, and the estimate that they give.
func (x *crossFit) chooseAll(ctx context.Context, choose chooser, w weights) (estimate float64, choices []choice, err error) {
	choices, each := make([]choice, len(x.folds)), 1/float64(len(x.folds))
	for k := range x.folds {
		if err := ctx.Err(); err != nil {
			return 0, nil, err
		}
		choices[k] = choose(&x.folds[k], w)
		for i, scores := range choices[k].scores {
			estimate += each * floats.Dot(scores, x.folds[k].heldOut(i))
		}
	}
	// Only the variance uses the slopes, so they may come from everyone, and a fold's are too smooth.
	if choices[0].slopes != nil && x.covariates == nil {
		slopes := choose(x.everyone(), w).slopes
		for k := range choices {
			choices[k].slopes = slopes
		}
	}
	return estimate, choices, nil
}

// withError gives an estimate its sampling error.
func (x *crossFit) withError(estimate float64, choices []choice) lowerEnd {
	// The variance is the mean of those that each fold's scores would have on everyone.
	// That of the mean score would be too small where duals tie. With many rows, a few folds tell it.
	const enoughRows = 600_000
	measured := min(len(x.folds), max(1, enoughRows/len(x.record)))
	mean, one := x.newSpread(), x.newSpread()
	for k := range measured {
		if k == 0 || x.covariates != nil || !slices.EqualFunc(choices[k].scores, choices[k-1].scores, x.alike) {
			x.spreadOf(&one, &x.folds[k], choices[k])
		}
		mean.add(1/float64(measured), one)
	}
	return x.end(estimate, mean)
}

// whole returns a fold that has learnt from all the people, and hardly smooths their tables.
func (s *sampling) whole(model *markovFit) *fold {
	t := newTrainer(s, model)
	f := t.train(s.people)
	for _, b := range s.blocks {
		cells, fit := s.samples[b.sample], f.fit(b.stratum)
		observed := within(t.inStratum(t.observed, b.stratum), cells)
		rescale(observed, b.effective)
		shrink(within(fit, cells), observed, 1)
	}
	if len(s.strata) == 1 { // whose scores are chosen for the pooled table
		f.pooled = f.fits
	}
	return &f
}

// alike reports whether two lists of scores are the same, but for rounding.
func (x *crossFit) alike(a, b []float64) bool {
	return &a[0] == &b[0] || floats.Distance(a, b, 1) <= 1e-12*floats.Norm(a, 1)
}

// spreadOf measures the sampling error of a choice's scores on everyone.
func (x *crossFit) spreadOf(into *spread, f *fold, chosen choice) {
	records, scores, arms := x.record, x.scores, x.table.Shape().Arms
	if f.order != nil {
		x.sorted = slices.Grow(x.sorted[:0], len(scores))[:len(scores)]
		records, scores = f.records, x.sorted
	}
	// These are common to a class's people in one sample.
	type common struct{ centre, lowest, level float64 }
	commons := make([]common, len(f.classes)*len(x.samples))
	for i, c := range f.classes {
		dual := chosen.scores[i]
		value := floats.Dot(dual, c.centre)
		for _, part := range c.parts {
			cells, level := x.samples[part.sample], value
			if chosen.slopes != nil {
				level += chosen.slopes[i*arms+part.arm]
			}
			commons[i*len(x.samples)+part.sample] = common{floats.Dot(within(dual, cells), within(c.centre, cells)), x.lowest(dual, part.sample), level}
			x.vectors.Score(within(records, part.rows), x.inArm(dual, part.arm), within(scores, part.rows))
		}
	}
	for k, row := range f.order {
		x.scores[row] = scores[k]
	}
	clear(into.gaps)
	for _, b := range x.blocks {
		class, gap := b.stratum, 0.0
		for row := b.rows.from; row < b.rows.to; row++ {
			if f.classOf != nil {
				class = int(f.classOf[row])
			}
			c := &commons[class*len(x.samples)+b.sample]
			gap += x.people[row] * x.standardised[row] * (x.scores[row] - c.lowest)
			x.scores[row], x.levels[row] = x.scores[row]-c.centre, c.level
		}
		into.gaps[b.sample] += gap
	}
	x.measure(into, x.scores, x.levels)
}

// lowest is the least score that someone in a sample can have.
func (s *sampling) lowest(scores []float64, sample int) float64 {
	return slices.Min(within(scores, s.samples[sample]))
}

// A crossFitAnswer has the estimates of a question's bounds, and their confidence limits.
// Those may be worked out only when wanted, since a search among estimates has no use for them.
type crossFitAnswer struct {
	estimate span
	limits   func() span
}

func knownAnswer(estimate, limits span) crossFitAnswer {
	return crossFitAnswer{estimate, func() span { return limits }}
}

// linear answers a question that has no denominator.
func (x *crossFit) linear(ctx context.Context, below, above chooser, level float64) (crossFitAnswer, error) {
	lower, lowerChoices, err := x.chooseAll(ctx, below, weights{1, 0})
	if err != nil {
		return noAnswer, err
	}
	upper, upperChoices, err := x.chooseAll(ctx, above, weights{-1, 0})
	if err != nil {
		return noAnswer, err
	}
	return crossFitAnswer{span{lower, 0 - upper}, sync.OnceValue(func() span {
		lower, upper := x.withError(lower, lowerChoices), x.withError(upper, upperChoices)
		apart := separation(lower, upper)
		return span{lower.limit(apart, level), 0 - upper.limit(apart, level)}
	})}, nil
}

var noAnswer = knownAnswer(nowhere, nowhere)

// An estimatedQuestion is one that [Analysis.Estimate] has answered.
type estimatedQuestion struct {
	text  string
	level float64
}

// crossFitted answers a question. It estimates a ratio's bounds only if asked to.
func (a *Analysis) crossFitted(ctx context.Context, question query.Expr, level float64, withEstimate bool) (crossFitAnswer, error) {
	s, err := a.design()
	if err != nil {
		return noAnswer, err
	}
	flow, newChooser, err := a.flow(s, question)
	if err != nil || flow.Empty() {
		return noAnswer, err
	}
	x, err := a.dealt(ctx)
	if err != nil {
		return noAnswer, err
	}
	whole, err := a.possible(ctx, question, flow)
	if err != nil || math.IsNaN(whole.lower) {
		return noAnswer, err
	}
	x = a.affordable(x, flow, x.tablesSolved(flow))
	below, above := newChooser(), newChooser()
	if !flow.Ratio {
		answer, err := x.linear(ctx, below, above, level)
		return answer.settled(whole), err
	}
	if flow.ObservesDenominator() {
		denominator := remembered(newChooser(), weights{0, 1})
		below, above = combining(remembered(below, weights{1, 0}), denominator), combining(remembered(above, weights{-1, 0}), denominator)
	}
	r := ratio{ends: x.ends(below, above), whole: whole, signed: flow.Signed, magnitudes: flow.Magnitudes}
	estimate, limits, err := r.answer(ctx, level, withEstimate)
	return knownAnswer(estimate, limits).settled(whole), err
}

// settled keeps an answer within the values that are possible. Estimates that cross
// meet half way. Limits that cross reject the model.
func (c crossFitAnswer) settled(whole span) crossFitAnswer {
	estimate := c.estimate
	if estimate.lower > estimate.upper {
		middle := (estimate.lower + estimate.upper) / 2
		estimate = span{middle, middle}
	}
	estimate = estimate.clamped(whole)
	return crossFitAnswer{estimate, func() span {
		limits := c.limits()
		if limits.lower > limits.upper+1e-9*math.Abs(limits.upper) {
			limits = nowhere
		}
		return span{min(limits.lower, limits.upper), limits.upper}.clamped(whole).widened(estimate)
	}}
}

// possible returns the values that a question can take whatever the data.
func (a *Analysis) possible(ctx context.Context, question query.Expr, flow *bounds.Flow) (span, error) {
	if flow.Ratio || flow.HasLimits() && !flow.UsesArms {
		lower, upper, err := a.wholeRange(ctx, question)
		if changesSign(err) {
			return everywhere, nil
		}
		return span{lower, upper}, err
	}
	var whole span
	objective := bounds.Objective{Weights: weights{1, 0}}
	whole.lower, whole.upper = flow.Range(objective)
	if flow.Rescales && whole.lower == whole.upper {
		return everywhere, nil // the question is about the shares alone
	}
	// The arms' shares are estimates too, so any one arm might be everyone.
	for z := 0; flow.UsesArms && !flow.Rescales && z < a.table.Shape().Arms; z++ {
		objective.Arms = make([]float64, a.table.Shape().Arms)
		objective.Arms[z] = 1
		least, greatest := flow.Range(objective)
		whole = whole.widened(span{least, greatest})
	}
	return whole, nil
}

// crossFitInterval widens the confidence limits to hold the table's own bounds, or
// those of its best fit, unless the covariates make those beside the point.
func (a *Analysis) crossFitInterval(ctx context.Context, question query.Expr, level float64) (span, error) {
	adjusted := len(a.table.Covariates) > 0
	if adjusted || a.table.NumStrata() > 1 && !a.fits(ctx) {
		answer, err := a.estimate(ctx, question, level)
		return answer.limits(), err
	}
	answer, err := a.crossFitted(ctx, question, level, false)
	limits := answer.limits()
	if err != nil || math.IsNaN(limits.lower) {
		return limits, err
	}
	own, err := a.Bound(ctx, question)
	if err == nil && own.Status == bounds.Incompatible {
		own, err = a.Fitted(ctx, question)
	}
	if changesSign(err) {
		return everywhere, nil
	}
	if isOmitted(err) {
		return limits, nil
	}
	lower, upper := own.Floats()
	return limits.widened(span{lower, upper}), err
}

// Estimate returns cross-fitted estimates of a question's bounds, and readies their
// [CrossFit] interval at a level. They use any covariates. Unlike the bounds of the table itself,
// they are not drawn inwards by the noise in many thin strata, and exist when some
// strata contradict the model. They are NaN if the assumptions allow no population.
func (a *Analysis) Estimate(ctx context.Context, question query.Expr, level float64) (bounds.Span, error) {
	if err := a.checkInterval(level); err != nil {
		return bounds.Span{}, err
	}
	answer, err := a.estimate(ctx, question, level)
	return answer.estimate.rounded(), err
}

func (a *Analysis) estimate(ctx context.Context, question query.Expr, level float64) (crossFitAnswer, error) {
	asked := estimatedQuestion{question.String(), level}
	if answer, ok := a.estimated[asked]; ok {
		return answer, nil
	}
	answer, err := a.crossFitted(ctx, question, level, true)
	if err == nil {
		a.estimated[asked] = answer
	}
	return answer, err
}

// fits reports whether some population is known to reproduce the table.
func (a *Analysis) fits(ctx context.Context) bool {
	fits, err := a.program.Feasible(ctx)
	return fits && err == nil
}
