package iv

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Analyze bounds what the options ask about a table, and sets the bounds beside
// the usual estimates and the checks. Data that contradict the model are a
// finding of the result, not an error.
func Analyze(ctx context.Context, t *table.Table, options Options) (*Result, error) {
	a, err := newAnalysis(t, options)
	if err != nil {
		return nil, err
	}
	if err := a.ask(); err != nil {
		return nil, err
	}
	return a.run(ctx, a.addBinding, a.addEstimates, a.addConflicts, a.addCompliance, a.addLadder,
		a.addAnyCensoring, a.addCurves, a.addStrata)
}

// Checks is [Analyze] without the bounds and estimates.
func Checks(ctx context.Context, t *table.Table, options Options) (*Result, error) {
	a, err := newAnalysis(t, options)
	if err != nil {
		return nil, err
	}
	return a.run(ctx, a.addConflicts)
}

// An analysis is a result in the making.
type analysis struct {
	*table.Table
	study     *effect.Study
	options   Options
	questions []Question
	// answered has the study's own entries for those, before any verdict. The ladder asks for some again.
	answered []effect.Entry
	result   *Result
}

func newAnalysis(t *table.Table, options Options) (*analysis, error) {
	if options.Margin != nil && math.IsInf(lp.Float(options.Margin), 0) {
		return nil, option.Errorf("‹margin› is too large to be a number")
	}
	t, err := effect.WithKnots(t, options.Censoring, slices.Concat(options.Queries, options.Assume)...)
	if err != nil {
		return nil, err
	}
	study, err := effect.NewTrial(t, options.ofStudy())
	if err != nil {
		return nil, err
	}
	for _, assumed := range study.Assumed() {
		if err := suitsSwitching(t, assumed.Expr); err != nil {
			return nil, option.Errorf("‹assume› %s: %w", assumed.Text, err)
		}
	}
	options.Level = study.Options().Level
	a := &analysis{Table: t, study: study, options: options, result: &Result{Table: t, Estimates: []Estimate{}, Outcomes: t.OutcomeSummaries()}}
	if options.Margin != nil {
		a.result.Margin = new(lp.Float(options.Margin))
	}
	return a, nil
}

func (a *analysis) assumed() effect.Assumptions { return a.study.Assumed() }

func (a *analysis) note(code, format string, args ...any) {
	a.study.Notes().Addf(code, format, args...)
}

// ask spells out the questions, and refuses any that cannot be bounded before solving the first.
func (a *analysis) ask() (err error) {
	if a.questions, err = spellOut(a.Table, a.options.ask()); err != nil {
		return err
	}
	if a.assumed().AllowDirectEffect() {
		if slices.Contains(a.options.Targets, Natural) {
			return option.Errorf("the natural bounds hold only if assignment has no direct effect; leave out ‹target› natural, or the assumption")
		}
		a.questions = slices.DeleteFunc(a.questions, isNatural)
	}
	if err := a.checkMargin(); err != nil {
		return err
	}
	for _, q := range a.questions {
		if q.Target != Query {
			continue
		}
		if err := a.study.Accepts(q.Expr); err != nil {
			return option.Errorf("‹query›: %w", err)
		}
	}
	return nil
}

// checkMargin refuses a margin that the first target could never cross, since any
// data would clear it. So it is with -10 for ten percentage points.
func (a *analysis) checkMargin() error {
	if a.options.Margin == nil {
		return nil
	}
	margin, target := lp.Float(a.options.Margin), a.questions[0].Target
	scores := a.Y.Scores()
	lowest, highest := lp.Float(slices.MinFunc(scores, (*big.Rat).Cmp)), lp.Float(slices.MaxFunc(scores, (*big.Rat).Cmp))
	if a.Scale.Timed() && target != RMST && target != Median {
		lowest, highest = 0, 1
	}
	switch {
	case target == RR && margin <= 0:
		return option.Errorf("‹margin› is on the scale of the first target, and a ratio is above zero; give one such as 0.9, or put ‹target› ace first")
	case target.ComparesMeans(), target == RMST, target == Median && !a.Scale.Timed():
		lowest, highest = lowest-highest, highest-lowest
	case target != Mean:
		return nil
	}
	if margin < lowest || margin > highest {
		return option.Errorf("‹margin› is on the scale of the first target, %s, which lies from %g to %g; write 10 percentage points as 0.1, or put another ‹target› first", target, lowest, highest)
	}
	return nil
}

func isNatural(q Question) bool { return q.Target == Natural }

// run answers the questions and runs the checks, and then takes some further steps.
func (a *analysis) run(ctx context.Context, steps ...func(context.Context) error) (*Result, error) {
	for _, step := range slices.Insert(steps, 0, a.refuseUnknownSizes, a.addBoundsAndChecks) {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	a.addDesignNotes()
	a.result.Notes = a.study.AllNotes()
	return a.result, nil
}

func (a *analysis) addBoundsAndChecks(ctx context.Context) error {
	apart := func(q Question) bool { return isNatural(q) || q.Target == Median }
	var sharp []query.Expr
	for _, q := range a.questions {
		if !apart(q) {
			sharp = append(sharp, q.Expr)
		}
	}
	r, err := a.study.Analyze(ctx, sharp...)
	if err != nil {
		return err
	}
	for i, q := range a.questions {
		if apart(q) {
			entries, err := a.answer(ctx, a.study, []Question{q})
			if err != nil {
				return err
			}
			r.Bounds = slices.Insert(r.Bounds, i, entries...)
		}
		q.name(&r.Bounds[i])
	}
	a.result.Result, a.answered = *r, slices.Clone(r.Bounds)
	for i := range r.Bounds {
		if r.Bounds[i].Verdict, err = a.result.verdictOn(r.Bounds[i]); err != nil {
			return err
		}
	}
	return nil
}

// answer bounds some questions in a study, with intervals.
func (a *analysis) answer(ctx context.Context, study *effect.Study, questions []Question) ([]effect.Entry, error) {
	entries := make([]effect.Entry, len(questions))
	for i, q := range questions {
		var err error
		switch known := a.answeredIn(study, q); {
		case known >= 0:
			entries[i] = a.answered[known]
		case q.Target == Natural:
			entries[i], err = a.naturalEntry(ctx, q)
		case q.Target == Median:
			entries[i], err = medianEntry(ctx, study, q)
		default:
			entries[i], err = study.Answer(ctx, q.Expr)
		}
		if err != nil {
			return nil, err
		}
		q.name(&entries[i])
	}
	return entries, nil
}

// answeredIn returns a question's place among those already answered in a study, or -1.
func (a *analysis) answeredIn(study *effect.Study, q Question) int {
	if study != a.study {
		return -1
	}
	text := q.Expr.String()
	return slices.IndexFunc(a.answered, func(e effect.Entry) bool { return e.Target == string(q.Target) && e.Query == text })
}

// headline returns the questions of the first target, for the ladder and the strata.
func (a *analysis) headline() []Question {
	first := a.questions[0]
	if first.Target == Query {
		return a.questions[:1]
	}
	var questions []Question
	for _, q := range a.questions {
		if q.Target == first.Target {
			if isNatural(q) {
				q.Target = ACE
			}
			questions = append(questions, q)
		}
	}
	return questions
}

func (a *analysis) addDesignNotes() {
	if a.Z.Unordered {
		a.note("unordered-arms", "The arms have no order, so what needs one is left out: ITT, per-protocol, Wald and monotonicity. List the arms, lowest first, to get them.")
	}
	if p := a.Prevalence(); p != nil {
		a.note("case-control", "Case-control data: the cells are reweighted so that the share with %s = %s is %v.",
			cmp.Or(a.Y.Label, a.Y.Name), a.Y.Levels[len(a.Y.Levels)-1], query.Number{Value: p})
	}
	if len(a.Covariates) > 0 {
		a.note("adjusted", "The bounds, ITT and Wald ratio are adjusted for %s. If assignment was not randomised, they also assume that "+
			"a logistic model in these covariates gives its chances. As-treated and per-protocol are not adjusted.", strings.Join(a.Covariates, ", "))
	}
	account := a.Account.OrEmpty()
	if y, _ := account.Column(table.RoleY); len(y.Cuts) > 0 {
		a.note("categories", "The outcome is the number of the category that %s falls in, from 0 to %d, so effects are in categories and not in its own units. "+
			"For those, give the ends of its scale in place of cuts.", y.Name, len(y.Cuts))
	}
	if a.TwoSample() {
		a.note("two-sample", "The treatment and the outcome come from separate samples, which are taken to be from one population.")
	}
	if a.HasCounts() && a.Cluster == "" && a.options.Interval != effect.NoInterval {
		a.note("independent-participants", "Intervals and p-values treat participants as independent; they do not allow for clusters.")
	}
}
