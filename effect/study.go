package effect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/internal/parallel"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A Study is a diagram, a sample and what is assumed of them. It reuses its work
// from one question to the next, and is not safe for concurrent use.
type Study struct {
	options Options
	assumed Assumptions

	// A trial has a table, and any other study a diagram with a joint distribution.
	table   *table.Table
	diagram *dag.Graph
	joint   *table.Joint

	// trial is the instrument's linear program, if the study has that diagram.
	trial *linearSolver
	// answered is what solved the last question.
	answered solver
	// estimand is the last question's formula, if it was needed and there is one.
	estimand *formulaSolver

	// first is the first analysis of the study's table, whose folds the others share.
	first *infer.Analysis
	// predictions are the working models that the tables of [Study.CutAt] share. They may be nil.
	predictions *infer.Predictions
	// part is set if the table is one stratum of another study's.
	part bool

	// related has this study and those made from it by [Study.Assuming], which share their notes.
	related map[string]*Study
	notes   *table.Notes
}

// NewTrial returns the study of a table under the instrument diagram: assignment Z is
// random, and acts on the outcome Y only through the treatment X.
func NewTrial(t *table.Table, options Options) (*Study, error) {
	if t == nil {
		return nil, errors.New("there is no table")
	}
	if len(options.Experiments) > 0 {
		return nil, option.Errorf("‹experiment› is for a diagram; in a trial, enter the experiment as further arms")
	}
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	assumed, err := ParseAssumptions(t, options.Assume...)
	if err != nil {
		return nil, err
	}
	first := &Study{options: options, notes: new(table.Notes)}
	return first.WithTable(t, assumed)
}

// WithTable returns the study of another trial, with the same options. If the table is the
// study's own, the two share their folds, but unlike [Study.Assuming] it keeps no hold on the result.
func (s *Study) WithTable(t *table.Table, assumed Assumptions) (*Study, error) {
	other := &Study{options: s.options, table: t, part: s.part, related: map[string]*Study{}, notes: s.notes}
	if t == s.table {
		other.first, other.predictions = s.first, s.predictions
	} else {
		other.predictions = infer.NewPredictions(t, s.options.Seed)
	}
	return other.Assuming(assumed)
}

// CutAt is [Study.WithTable] for the study's measurement or time to an event, with a cut just above
// a value. All such studies share one set of [infer.Predictions], since there are often dozens. Nor does
// each test the model: byChance is what [Study.Estimates] says of the study's own table, were it incompatible.
func (s *Study) CutAt(value float64, byChance bool) (*Study, error) {
	t, err := s.table.Rescaled("", table.Knot{Value: value}, table.Knot{Value: value, Side: table.JustAbove})
	if err != nil {
		return nil, err
	}
	cut, err := s.WithTable(t, s.assumed)
	if err != nil {
		return nil, err
	}
	cut.Inference().JoinSeries(s.predictions)
	cut.trial.byChance = &byChance
	return cut, nil
}

// Stratum is [Study.WithTable] for one stratum of the study's trial. Where that alone is
// too small for an interval, it gets a note in place of an [infer.DesignError].
func (s *Study) Stratum(stratum int, assumed Assumptions) (*Study, error) {
	whole := &Study{options: s.options, part: true, notes: s.notes}
	part, err := whole.WithTable(s.table.Stratum(stratum), assumed)
	if err != nil {
		return nil, err
	}
	part.Inference().JoinSeries(nil)
	return part, nil
}

// Outline returns a trial's study without its programs, so that their memory can be
// freed. It answers nothing itself, but has the notes and makes other studies.
func (s *Study) Outline() *Study {
	return &Study{options: s.options, assumed: s.assumed, table: s.table, predictions: s.predictions, part: s.part, related: map[string]*Study{}, notes: s.notes}
}

// Each does n pieces of work on all cores. Each piece gets an outline of the study, from which
// to make those of other tables. Their notes join the study's in the order of the pieces.
func (s *Study) Each(ctx context.Context, n int, work func(ctx context.Context, i int, outline *Study) error) error {
	notes := make([]table.Notes, n)
	err := parallel.Each(ctx, n, func(ctx context.Context, i int) error {
		outline := s.Outline()
		outline.notes = &notes[i]
		return work(ctx, i, outline)
	})
	s.notes.Add(slices.Concat(notes...)...)
	return err
}

// Assuming returns the study of the same trial under other assumptions.
func (s *Study) Assuming(assumed Assumptions) (*Study, error) {
	key := fmt.Sprint(assumed.AllowDirectEffect(), strings.Join(assumed.Texts(), "\n"))
	if known := s.related[key]; known != nil {
		return known, nil
	}
	problem, err := assumed.Problem(s.table)
	if err != nil {
		return nil, err
	}
	other := &Study{options: s.options, assumed: assumed, table: s.table, first: s.first, predictions: s.predictions, part: s.part, related: s.related, notes: s.notes}
	if other.trial, err = other.newLinear(problem, [3]string{"Z", "X", s.table.OutcomeName()}); err != nil {
		return nil, err
	}
	other.answered = other.trial
	s.related[key] = other
	return other, nil
}

// Options returns the study's options, with their defaults filled in.
func (s *Study) Options() Options { return s.options }

// Assumed returns what the study assumes beyond its diagram.
func (s *Study) Assumed() Assumptions { return s.assumed }

// Table returns a trial's table.
func (s *Study) Table() *table.Table { return s.table }

// Program returns a trial's linear program.
func (s *Study) Program() *bounds.Program { return s.trial.program }

// Inference returns the sampling error of a trial's linear program.
func (s *Study) Inference() *infer.Analysis { return s.trial.inference }

// Notes returns the remarks so far on this study and those made from it. Callers may add theirs.
func (s *Study) Notes() *table.Notes { return s.notes }

// Analyze answers some questions, and checks what the answers rest on. Data that
// contradict the model are a finding of the result, not an error.
func (s *Study) Analyze(ctx context.Context, questions ...query.Expr) (*Result, error) {
	r := &Result{Schema: Schema, Revision: Revision, Data: s.data(), Assumptions: s.assumed.Texts(), Bounds: []Entry{}}
	if solver := s.options.Solver; solver != nil && solver.Name() != lp.SolverNames()[0] {
		r.Solver = solver.Name()
	}
	if s.options.Seed != infer.DefaultSeed {
		r.Seed = s.options.Seed
	}
	for _, question := range questions {
		entry, err := s.Answer(ctx, question)
		if err != nil {
			return nil, err
		}
		r.Bounds = append(r.Bounds, entry)
	}
	var err error
	if r.Checks, err = s.checks(ctx); err != nil {
		return nil, err
	}
	if s.diagram != nil {
		r.Derivation = s.derivation(r.Checks)
		s.noteDerivation(r.Derivation)
	}
	r.Notes = s.AllNotes()
	return r, nil
}

// AllNotes returns the notes on the reading of the data, and then [Study.Notes].
func (s *Study) AllNotes() table.Notes {
	notes := table.Notes{}
	if s.table != nil {
		notes.Add(s.table.Account.OrEmpty().Notes...)
	} else {
		notes.Add(s.joint.Account.OrEmpty().Notes...)
	}
	notes.Add(*s.notes...)
	return notes
}

// maxListedCells is the most cells of a joint distribution that a result lists without a certificate.
const maxListedCells = 4096

func (s *Study) data() table.Data {
	if s.table != nil {
		return s.table.Data()
	}
	return s.joint.Data(s.options.Certificate || len(s.joint.Rows) <= maxListedCells)
}

// Answer returns a question's bounds, its fitted bounds if no population fits, and its interval.
func (s *Study) Answer(ctx context.Context, question query.Expr) (Entry, error) {
	entry, err := s.Bound(ctx, question)
	if err != nil {
		return Entry{}, err
	}
	if entry.Status == bounds.Incompatible {
		entry.Fitted, err = s.answered.fit(ctx, question)
		if err := s.Omit(err); err != nil {
			return Entry{}, err
		}
	}
	entry.Interval, err = s.Interval(ctx, question, entry)
	return entry, err
}

// Interval returns the interval of the entry that [Study.Bound] has just given, or nil if it has none.
func (s *Study) Interval(ctx context.Context, question query.Expr, entry Entry) (*infer.Interval, error) {
	if s.options.Interval == NoInterval {
		return nil, nil
	}
	interval, err := s.answered.interval(ctx, question, entry, s.options.Interval, s.options.Level)
	if err != nil {
		return nil, s.Omit(err)
	}
	if interval.Rejected() {
		s.notes.Addf("interval-empty", "The %s method rejects the model at the %.4g%% level, so its interval is empty.", interval.Method, 100*(1-interval.Level))
	}
	return &interval, nil
}

// Bound is [Study.Answer] without the fitted bounds and the interval.
func (s *Study) Bound(ctx context.Context, question query.Expr) (Entry, error) {
	answered, entry, err := s.solve(ctx, question)
	if err != nil {
		return Entry{}, err
	}
	if slices.Contains([]float64{math.Abs(float64(entry.Lower)), math.Abs(float64(entry.Upper))}, math.MaxFloat64) {
		return Entry{}, fmt.Errorf("the bounds on %.200s are past the largest number that a report holds, about 1e308; use a larger unit", question)
	}
	s.answered = answered
	return entry, nil
}

// Entry writes up a range of a trial that is already known.
func (s *Study) Entry(question query.Expr, r bounds.Range) Entry { return s.trial.entry(question, r) }

// Omit turns an [infer.OmittedError] into a note whose code is "omitted-" and its
// reason, and returns any other error.
func (s *Study) Omit(err error) error {
	if _, ok := errors.AsType[*infer.DesignError](err); ok && s.part {
		s.notes.Addf("thin-stratum", "Some strata have too few clusters, or too little overlap in their covariates, for an answer or an interval of their own.")
		return nil
	}
	omitted, ok := errors.AsType[*infer.OmittedError](err)
	if !ok {
		return err
	}
	text := omitted.Error()
	s.notes.Addf("omitted-"+string(omitted.Reason), "%s%s.", strings.ToUpper(text[:1]), text[1:])
	return nil
}
