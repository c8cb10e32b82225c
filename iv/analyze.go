package iv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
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
	return a.run(ctx, a.refuseUnknownSizes, a.addBounds, a.addBinding, a.addEstimates, a.addChecks, a.addConflicts,
		a.addCompliance, a.addLadder, a.addStrata)
}

// Checks is [Analyze] without the bounds and estimates.
func Checks(ctx context.Context, t *table.Table, options Options) (*Result, error) {
	a, err := newAnalysis(t, options)
	if err != nil {
		return nil, err
	}
	return a.run(ctx, a.refuseUnknownSizes, a.addChecks, a.addConflicts)
}

// An analysis is a result in the making.
type analysis struct {
	*observed
	options   Options
	assumed   assumptions
	questions []Question
	models    map[string]*effect.Bounder
	result    *Result
}

func newAnalysis(t *table.Table, options Options) (*analysis, error) {
	if t == nil {
		return nil, errors.New("there is no table")
	}
	if err := options.settle(); err != nil {
		return nil, err
	}
	assumed, err := parseAssumptions(t, options.Assume)
	if err != nil {
		return nil, err
	}
	a := &analysis{observed: observe(t), options: options, assumed: assumed, models: map[string]*effect.Bounder{}}
	a.result = &Result{Schema: effect.Schema, Table: t, Assumptions: assumed.texts(),
		Bounds: []Bound{}, Estimates: []Estimate{}, Notes: []effect.Note{}}
	if options.Margin != nil {
		a.result.Margin = new(lp.Float(options.Margin))
	}
	return a, nil
}

// settle fills in the defaults, and checks the numbers.
func (o *Options) settle() error {
	if o.Level = cmp.Or(o.Level, effect.DefaultLevel); !(o.Level > 0 && o.Level < 1) {
		return optionErrorf("--level must lie between 0 and 1, such as 0.95")
	}
	if o.Alpha == 0 { // in decimals, so that 0.95 gives 0.05
		o.Alpha, _ = strconv.ParseFloat(strconv.FormatFloat(1-o.Level, 'g', 12, 64), 64)
	}
	if !(o.Alpha > 0 && o.Alpha < 1) {
		return optionErrorf("--alpha must lie between 0 and 1, such as 0.05")
	}
	if o.Margin != nil && math.IsInf(lp.Float(o.Margin), 0) {
		return optionErrorf("--margin is too large to be a number")
	}
	return nil
}

// ask spells out the questions, and refuses any that cannot be bounded before solving the first.
func (a *analysis) ask() (err error) {
	if a.questions, err = Questions(a.Table, a.options.Ask); err != nil {
		return err
	}
	if a.assumed.direct() {
		if slices.Contains(a.options.Targets, Natural) {
			return optionErrorf("the natural bounds hold only if assignment has no direct effect; leave out --target natural, or the assumption")
		}
		a.questions = slices.DeleteFunc(a.questions, func(q Question) bool { return q.Target == Natural })
	}
	if m := a.options.Margin; m != nil && a.questions[0].Target == RR && m.Sign() <= 0 {
		return optionErrorf("--margin is on the scale of the first target, and a ratio is above zero; give one such as 0.9, or put --target ace first")
	}
	model, err := a.model(a.assumed)
	if err != nil {
		return err
	}
	for _, q := range a.questions {
		if q.Target == Query {
			if _, err := model.Program.Check(q.Expr); err != nil {
				return optionErrorf("--query: %w", err)
			}
		}
	}
	return nil
}

func (a *analysis) run(ctx context.Context, steps ...func(context.Context) error) (*Result, error) {
	a.result.Data = dataOf(a.Table)
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	a.addDesignNotes()
	return a.result, nil
}

// model returns the program for some assumptions, made once.
func (a *analysis) model(assumed assumptions) (*effect.Bounder, error) {
	key := strings.Join(assumed.texts(), "\n")
	if a.models[key] == nil {
		model, err := a.newModel(a.Table, assumed, assumed.direct())
		if err != nil {
			return nil, err
		}
		a.models[key] = model
	}
	return a.models[key], nil
}

func (a *analysis) newModel(t *table.Table, assumed assumptions, directEffect bool) (*effect.Bounder, error) {
	problem, err := assumed.problem(t, directEffect)
	if err != nil {
		return nil, err
	}
	problem.Solver, problem.Progress = a.options.Solver, a.options.Progress
	program, err := bounds.New(problem)
	if err != nil && len(assumed) > 0 && len(a.samples) > 0 && !tooLarge(err) {
		return nil, optionErrorf("--assume: %w", err)
	} else if err != nil {
		return nil, err
	}
	return effect.NewBounder(program, a.options.EntryOptions), nil
}

func tooLarge(err error) bool {
	return errors.Is(err, response.ErrTooLarge) || errors.Is(err, lp.ErrTooLarge)
}

func (a *analysis) note(code, format string, args ...any) {
	a.keepNotes(effect.Note{Code: code, Text: fmt.Sprintf(format, args...)})
}

func (a *analysis) keepNotes(notes ...effect.Note) {
	for _, note := range notes {
		if !slices.Contains(a.result.Notes, note) {
			a.result.Notes = append(a.result.Notes, note)
		}
	}
}

// answer bounds some questions in a model, with intervals.
func (a *analysis) answer(ctx context.Context, model *effect.Bounder, questions []Question) ([]effect.Entry, error) {
	entries := make([]effect.Entry, len(questions))
	for i, q := range questions {
		var err error
		if q.Target == Natural {
			entries[i], err = a.naturalEntry(ctx, q)
		} else {
			entries[i], err = model.Bound(ctx, q.Expr)
		}
		if err != nil {
			return nil, err
		}
		entries[i].Target, entries[i].Contrast, entries[i].Treatment = string(q.Target), q.Contrast, q.Treatment
	}
	return entries, nil
}

func (a *analysis) addBounds(ctx context.Context) error {
	model, err := a.model(a.assumed)
	if err != nil {
		return err
	}
	entries, err := a.answer(ctx, model, a.questions)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		verdict, err := verdictOn(entry, entries[0], a.result.Margin)
		if err != nil {
			return err
		}
		a.result.Bounds = append(a.result.Bounds, Bound{Entry: entry, Verdict: verdict})
	}
	a.keepNotes(model.Notes()...)
	return nil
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
			if q.Target == Natural {
				q.Target = ACE
			}
			questions = append(questions, q)
		}
	}
	return questions
}

// maxCellsForExtras is the largest shape that gets programs which nobody asked for.
const maxCellsForExtras = 64

func (a *analysis) addDesignNotes() {
	if a.Z.Unordered {
		a.note("unordered-arms", "The arms have no order, so what needs one is left out: ITT, per-protocol, Wald and monotonicity. Give it with --z-levels.")
	}
	if p := a.Prevalence(); p != nil {
		a.note("case-control", "Case-control data: the cells are reweighted so that P(Y=%s) is %v.", a.Y.Levels[len(a.Y.Levels)-1], query.Number{Value: p})
	}
	if a.TwoSample() {
		a.note("two-sample", "X and Y come from separate samples, which are taken to be from one population.")
	}
	if a.HasCounts() && a.Prevalence() == nil && a.options.Interval != effect.NoInterval {
		a.note("independent-participants", "Intervals and p-values treat participants as independent; they do not allow for clusters.")
	}
}
