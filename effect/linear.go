package effect

import (
	"cmp"
	"context"
	"errors"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A linearSolver answers by linear programming over response types.
type linearSolver struct {
	study     *Study
	program   *bounds.Program
	inference *infer.Analysis
	// names are what the table's Z, X and Y are called in queries.
	names [3]string
	// description is set for a diagram's program.
	description Program
	// byChance, once known, says whether a test allows that the table misfits by chance.
	byChance *bool
}

// Problem returns the linear program of a trial under the assumptions.
func (as Assumptions) Problem(t *table.Table) (bounds.Problem, error) {
	model, err := response.Instrument(t, as.AllowDirectEffect())
	if err != nil {
		return bounds.Problem{}, err
	}
	problem := bounds.Problem{Table: t, Model: model, Assumptions: as.exprs()}
	for _, a := range as {
		if a.Name == MissingGap && (problem.MissingWithin == nil || a.Limit.Cmp(problem.MissingWithin) < 0) {
			problem.MissingWithin = a.Limit
		}
	}
	if problem.MissingWithin == nil {
		return problem, nil
	}
	if problem.Table, err = t.Imputing(); err != nil {
		return bounds.Problem{}, option.Errorf("‹assume› %s: %w", MissingGap, err)
	}
	if problem.Table == t {
		problem.MissingWithin = nil
	}
	return problem, nil
}

func (s *Study) newLinear(problem bounds.Problem, names [3]string) (*linearSolver, error) {
	problem.Solver, problem.Progress = s.options.Solver, s.options.Progress
	newProgram := bounds.New
	if s.first != nil {
		newProgram = s.first.Program().Sibling
	}
	program, err := newProgram(problem)
	if err == nil {
		inference := infer.New(program)
		if s.first != nil {
			inference = s.first.Sibling(program)
		}
		s.first, inference.Seed = cmp.Or(s.first, inference), s.options.Seed
		return &linearSolver{study: s, program: program, inference: inference, names: names}, nil
	}
	if len(problem.Assumptions) > 0 && len(problem.Table.Samples()) > 0 && !IsTooLarge(err) {
		err = option.Errorf("‹assume›: %w", err)
	}
	return nil, err
}

func (l *linearSolver) table() *table.Table { return l.program.Problem().Table }

func (l *linearSolver) cells() int { return l.table().NumStrata() * l.table().Shape().Cells() }

// relaxed reports whether the program allows more than the diagram and the data do.
func (l *linearSolver) relaxed() bool { return l.description.Relaxed != "" }

// outer reports whether the program's bounds may be wider than the sharp ones.
func (l *linearSolver) outer() bool { return l.relaxed() || l.table().Scale != nil }

func (l *linearSolver) bound(ctx context.Context, question query.Expr) (Entry, error) {
	if l.adjusted() {
		return l.estimate(ctx, question)
	}
	r, err := l.inference.Bound(ctx, question)
	if err != nil {
		return Entry{}, err
	}
	estimates, err := l.estimates(ctx, r.Status)
	if estimates {
		return l.estimate(ctx, question)
	}
	return l.entry(question, r), err
}

func (l *linearSolver) entry(question query.Expr, r bounds.Range) Entry {
	const maxExactCells = 64
	if r.Status == bounds.Sharp && l.outer() {
		r.Status = bounds.Outer
	}
	certify := l.study.options.Certificate
	entry := newEntry(question, r, certify || l.table().Shape().Cells() <= maxExactCells)
	if certify {
		entry.Certificate = r.Certificate()
	}
	return entry
}

func (l *linearSolver) fit(ctx context.Context, question query.Expr) (*bounds.Span, error) {
	r, err := l.inference.Fitted(ctx, question)
	if err != nil {
		return nil, err
	}
	return new(r.Span()), nil
}

func (l *linearSolver) interval(ctx context.Context, question query.Expr, entry Entry, method infer.Method, level float64) (infer.Interval, error) {
	s := l.study
	if l != s.trial && s.estimand != nil && len(s.assumed) == 0 && entry.Status != bounds.Estimate {
		// The formula's interval is the shorter, if it is smooth.
		interval, err := s.estimand.interval(ctx, question, entry, method, level)
		if err == nil && interval.Method != infer.Exact {
			return interval, nil
		}
	}
	interval, err := l.inference.Interval(ctx, question, method, level)
	if err == nil && interval.Method == infer.Likelihood && l.inference.DefaultMethod() != infer.Likelihood {
		s.notes.Addf("likelihood-unsupported", "The coverage study does not back the likelihood interval for a table this thin, or of this kind, "+
			"so it may be too short. The default interval is backed.")
	}
	if err == nil && interval.Method != infer.CrossFit && l.table().NumStrata() > 1 {
		s.notes.Addf("fixed-shares", "The %s interval takes the strata's shares as known, and allows nothing for error in them.", interval.Method)
	}
	return interval, err
}

func (l *linearSolver) describe(d *Derivation) { d.Program = new(l.description) }

func (l *linearSolver) prove(question query.Expr, entry Entry) error {
	switch {
	case entry.Certificate == nil:
		return ErrNoCertificate
	case entry.Status == bounds.Sharp && l.outer():
		return errors.New("it claims sharp bounds, but they are outer: " + cmp.Or(l.description.Relaxed, "the outcome is on knots"))
	case entry.Status == bounds.Outer && !l.outer():
		return errors.New(`its status cannot be "outer"`)
	}
	r, err := entry.Range()
	if err != nil {
		return err
	}
	return l.program.Verify(question, r, entry.Certificate)
}
