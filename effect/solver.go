package effect

import (
	"cmp"
	"context"
	"errors"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect/internal/formula"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/polynomial"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
)

// A solver is one way to answer a study's questions.
type solver interface {
	// bound returns an entry with its status, its ends and any certificate.
	bound(ctx context.Context, question query.Expr) (Entry, error)
	// fit returns the bounds at the best fit, for data that no population fits.
	fit(ctx context.Context, question query.Expr) (*bounds.Span, error)
	// interval allows for sampling error in an entry that bound gave.
	interval(ctx context.Context, question query.Expr, entry Entry, method infer.Method, level float64) (infer.Interval, error)
	// check asks whether the solver's model fits the data. It is nil if that cannot be said.
	check(ctx context.Context, name string) (*Check, error)
	// describe adds how the solver works to a diagram's report.
	describe(d *Derivation)

	// prove confirms an entry's status and ends in rational arithmetic, with no search.
	prove(question query.Expr, entry Entry) error
	// proveCheck does the same for whether a check holds.
	proveCheck(c Check) error
}

// IsTooLarge reports whether err says that a program is past a size limit.
func IsTooLarge(err error) bool {
	return errors.Is(err, response.ErrTooLarge) || errors.Is(err, lp.ErrTooLarge) || errors.Is(err, polynomial.ErrTooLarge)
}

// solve is the one route from a question to its bounds. A trial's linear program
// comes first, since it also tests the instrument. Then comes the formula of an
// identified query, and last a program for the diagram.
func (s *Study) solve(ctx context.Context, question query.Expr) (solver, Entry, error) {
	var refusal error
	if s.trial != nil {
		entry, err := s.trial.bound(ctx, question)
		if err == nil || ctx.Err() != nil {
			return s.trial, entry, err
		}
		refusal = err
	}
	err := s.identify(question)
	switch {
	case err != nil && s.table != nil:
		return nil, Entry{}, refusal
	case errors.Is(err, formula.ErrNotIdentified):
		return s.solveDiagram(ctx, question)
	case err != nil:
		return nil, Entry{}, err
	}
	estimate, err := s.estimand.bound(ctx, question)
	settled := estimate.Status != bounds.Outer && !s.saysMore()
	if err != nil || settled || s.trial != nil {
		return s.estimand, estimate, err
	}
	return s.sharpen(ctx, question, estimate)
}

// saysMore reports whether the study has assumptions or experiments, which no formula uses.
func (s *Study) saysMore() bool { return len(s.assumed)+len(s.options.Experiments) > 0 }

// Accepts reports why a trial would refuse a question as it is written, without solving it.
func (s *Study) Accepts(question query.Expr) error {
	_, refusal := s.trial.program.Check(question)
	if refusal != nil && s.identify(question) == nil {
		return nil
	}
	return refusal
}

// solveDiagram takes the linear program if that loses nothing, and otherwise the
// polynomial one. If that is too large, a wider linear program answers.
func (s *Study) solveDiagram(ctx context.Context, question query.Expr) (solver, Entry, error) {
	// Whatever the linear program refuses, the polynomial one takes or explains.
	if r, err := s.reduce(question, nil, nil); err == nil && !r.relaxed() {
		entry, err := r.bound(ctx, question)
		roundedOff := entry.Status == bounds.Incompatible && printedPrecision(s.joint) > 0
		if err == nil && !roundedOff {
			return r.linearSolver, entry, nil
		}
	}
	p, err := s.newPolynomial(question)
	if err != nil {
		return nil, Entry{}, err
	}
	entry, err := p.bound(ctx, question)
	unfinished := IsTooLarge(err) || err == nil && (p.stopped() || p.cannotFit(ctx))
	if !unfinished {
		return p, entry, err
	}
	wider, widerEntry, widerErr := s.solveWider(ctx, question)
	if widerErr == nil && (err != nil || entry.Status == bounds.Incompatible || narrower(widerEntry, entry)) {
		return wider, widerEntry, nil
	}
	return p, entry, cmp.Or(ctx.Err(), err)
}

func narrower(a, b Entry) bool { return a.Upper-a.Lower < (b.Upper-b.Lower)*(1-polynomial.Tolerance) }

// maxSharpenedCells is the largest joint table on which a program is tried, just for empty strata.
const maxSharpenedCells = 1024

// sharpen tries a program on an identified query. It can use assumptions and
// experiments, test them, and make the most of what gaps in the data leave.
func (s *Study) sharpen(ctx context.Context, question query.Expr, estimate Entry) (solver, Entry, error) {
	cells := 1.0
	for _, v := range s.joint.Variables {
		cells *= float64(len(v.Levels))
	}
	// A diagram may explain why values are missing, and a sample of it is then worth fitting.
	worthFitting := s.saysMore() || s.estimand.estimate.Missing
	if !worthFitting && cells > maxSharpenedCells {
		return s.estimand, estimate, nil
	}
	answered, entry, err := s.solveDiagram(ctx, question)
	switch {
	case err != nil && !IsTooLarge(err):
		return nil, Entry{}, err
	case err != nil:
	case entry.Status == bounds.Incompatible && worthFitting,
		entry.Status == bounds.Sharp && (estimate.Status == bounds.Outer || len(s.options.Experiments) > 0),
		narrower(entry, estimate):
		return answered, entry, nil
	case entry.Status == bounds.Sharp:
		return s.estimand, estimate, nil // the assumptions fit, and change nothing
	}
	if s.saysMore() {
		s.notes.Addf("assumptions-unused", "The answer comes from the formula alone. It does not use the assumptions or any experiments, and does not test them.")
	}
	return s.estimand, estimate, nil
}
