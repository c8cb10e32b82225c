package effect

import (
	"context"
	"errors"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect/internal/formula"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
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
	return errors.Is(err, response.ErrTooLarge) || errors.Is(err, lp.ErrTooLarge)
}

// solve is the one route from a question to its bounds. A trial's linear program
// comes first, since it also tests the instrument. Then comes the formula of an
// identified query, and last the nearest linear program to the diagram.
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
		return s.solveNearest(ctx, question)
	case err != nil:
		return nil, Entry{}, err
	}
	estimate, err := s.estimand.bound(ctx, question)
	settled := estimate.Status != bounds.Outer && len(s.assumed) == 0
	if err != nil || settled || s.trial != nil {
		return s.estimand, estimate, err
	}
	return s.sharpen(ctx, question, estimate)
}

// Accepts reports why a trial would refuse a question as it is written, without solving it.
func (s *Study) Accepts(question query.Expr) error {
	_, refusal := s.trial.program.Check(question)
	if refusal != nil && s.identify(question) == nil {
		return nil
	}
	return refusal
}

// maxSharpenedCells is the largest program that is tried for a query that has formulas.
const maxSharpenedCells = 1024

// sharpen tries linear programming on an identified query. It can use
// assumptions, test them, and make the most of what gaps in the data leave.
func (s *Study) sharpen(ctx context.Context, question query.Expr, estimate Entry) (solver, Entry, error) {
	r, err := s.reduce(question, nil, nil)
	if err != nil && !IsTooLarge(err) {
		return nil, Entry{}, err
	}
	if err == nil && !r.unwieldy && r.cells() <= maxSharpenedCells {
		entry, err := r.bound(ctx, question)
		if ctx.Err() != nil {
			return nil, Entry{}, ctx.Err()
		}
		// The engine refuses some queries that a formula answers, such as an odds ratio.
		if err == nil && improves(entry, estimate, len(s.assumed) > 0) {
			return r.linearSolver, entry, nil
		}
	}
	if len(s.assumed) > 0 {
		s.notes.Addf("assumptions-unused", "The answer comes from the formula alone. It does not use the assumptions, and does not test them.")
	}
	return s.estimand, estimate, nil
}

func improves(bound, estimate Entry, assumed bool) bool {
	switch bound.Status {
	case bounds.Incompatible:
		return assumed
	case bounds.Sharp:
		return estimate.Status == bounds.Outer
	}
	return bound.Upper-bound.Lower < estimate.Upper-estimate.Lower
}
