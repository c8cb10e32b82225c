package polynomial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"sync"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/polynomial/internal/bilinear"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Limits on a problem's size.
const (
	maxVariables  = 200     // with known levels
	maxTerms      = 1 << 18 // in all the polynomials
	maxShares     = 1 << 16 // of response types, after those that need not be joined are split
	maxRelaxation = 1 << 22 // rows times columns, where products are left
)

// ErrTooLarge is wrapped by the error for a problem past a limit.
var ErrTooLarge = errors.New("the problem is too large")

func tooLarge(what string, limit int) error {
	return fmt.Errorf("%w: it has more than %d %s", ErrTooLarge, limit, what)
}

// Tolerance is how near a witness must come to a proved bound for that to be
// sharp, as a share of the query's largest possible size. Most meet it exactly.
const Tolerance = 1e-7

// A Problem is a diagram with what is known of its population.
type Problem struct {
	Diagram *dag.Graph
	// Data are observational, and may be nil beside experiments. Nothing is assumed of a
	// missing value beyond what the diagram says of the recorded variables.
	Data        *table.Joint
	Experiments []Experiment
	// Assumptions are statements about everyone, and limits on probabilities and means.
	Assumptions []query.Expr
	// Rounding is how far each share of the data may be from the truth. Data that no
	// population fits are replaced by their best fit, if that is so near.
	Rounding float64
}

// An Experiment is further data on the same population, in which some variables were
// set at random. It need not record every variable. Selection applies to it too.
type Experiment struct {
	Set  []string
	Data *table.Joint
}

// Options control [Solve].
type Options struct {
	// Effort multiplies the work allowed for branching; zero means 1. Work is
	// counted in arithmetic, so the answer does not depend on the machine's speed.
	Effort float64
	// Certificate asks for the proofs.
	Certificate bool
	// Progress, if set, is told what further share of the allowed work was done, perhaps from two goroutines at once.
	Progress func(share float64)
}

// defaultWork is the work allowed for each end: about a second's.
const defaultWork = 4e9

// A Status says what kind of answer a [Range] is.
type Status string

// The statuses.
const (
	Sharp        Status = "sharp"        // witnesses meet both bounds
	Outer        Status = "outer"        // the bounds are valid, but perhaps wide
	Incompatible Status = "incompatible" // no population fits
	Undefined    Status = "undefined"    // the query divides by zero in every population that fits
)

// A Range is what was proved of a query.
type Range struct {
	Status Status
	// Lower and Upper hold the query in every population that fits. Nil is infinite.
	Lower, Upper *big.Rat
	// InnerLower and InnerUpper are its values in two populations that fit, or nil if none is known.
	InnerLower, InnerUpper *big.Rat
}

// A Result is a range, with how it was found.
type Result struct {
	Range
	// Certificate is set if it was asked for.
	Certificate *Certificate
	// Products counts the products of unknowns that the reductions left, and Cases the boxes that were searched.
	Products, Cases int
	// Stopped is set if the work ran out, so that more effort may narrow the gap.
	Stopped bool
	// Relaxed is set if the latent causes restrict the response types in ways that the bounds do not use.
	Relaxed bool
	// Rounded is set if the range is that of the data's best fit, which is within their rounding.
	Rounded bool

	witnesses [2]*witness
	question  fraction
}

// Extent returns the values that the query could have with no data at all, or wider ones.
func (r *Result) Extent() (least, greatest float64) {
	num, den := r.question.num.span, r.question.den.span
	switch {
	case den.Lo.Sign() > 0:
		span := num.Mul(exact.Interval{Lo: exact.One.Quo(den.Hi), Hi: exact.One.Quo(den.Lo)})
		return span.Lo.Float(), span.Hi.Float()
	case den.Lo.IsZero() && num.Lo.Sign() >= 0:
		return 0, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}

// Solve bounds a question. With a nil one it only looks for a population that fits.
func Solve(ctx context.Context, p Problem, question query.Expr, options Options) (*Result, error) {
	result, err := solve(ctx, p, question, options)
	if err != nil || p.Rounding == 0 || result.Status == Undefined || result.InnerLower != nil {
		return result, err
	}
	fit, err := BestFit(ctx, p)
	if err != nil || !p.within(fit.Problem) {
		return result, ctx.Err()
	}
	rounded, err := solve(ctx, fit.Problem, question, options)
	if err != nil || result.Status == Outer && rounded.InnerLower == nil {
		return result, ctx.Err()
	}
	rounded.Rounded = true
	if options.Certificate {
		rounded.Certificate.fitted = fit.Problem.shares()
	}
	return rounded, nil
}

func solve(ctx context.Context, p Problem, question query.Expr, options Options) (*Result, error) {
	s, err := compile(p, question, nil)
	if err != nil {
		return nil, err
	}
	options.Effort = cmp.Or(options.Effort, 1)
	r := reduce(s)
	result := &Result{}
	ends, err := r.searchEnds(ctx, s, options, result)
	if err != nil {
		return nil, err
	}
	certificate := &Certificate{}
	for i, e := range ends {
		certificate.ends[i].Proofs = e.proofs
	}
	outer := r.proved(ends[0].objective, ends[1].objective, certificate)
	var witnesses []*witness
	switch {
	case outer.Status == Undefined:
		alone, err := solve(ctx, p, nil, options)
		if err != nil {
			return nil, err
		}
		if alone.Status == Incompatible && options.Certificate {
			alone.Certificate.unasked = true
		}
		if alone.Status == Incompatible {
			return alone, nil
		}
	case outer.Status != Outer:
	case s.faithful:
		witnesses = []*witness{ends[0].witness, ends[1].witness}
	default:
		if witnesses, err = restrictedWitnesses(ctx, p, question, options); err != nil {
			return nil, err
		}
	}
	certificate.keepExtremes(witnesses)
	s.conclude(result, outer, certificate)
	if options.Certificate {
		result.Certificate = certificate
	}
	return result, nil
}

// A search is what was found at one end.
type search struct {
	objective *objective
	proofs    []bilinear.Proof
	witness   *witness
	cases     int
	stopped   bool
}

// searchEnds works on both ends at once, and adds its effort to the result. The system is the one that was reduced.
func (r *reduction) searchEnds(ctx context.Context, s *system, options Options, result *Result) (ends [2]search, err error) {
	if r.contradicted || r.undefined() {
		return ends, nil
	}
	for i := range ends {
		if ends[i].objective, err = r.objective(i == 1); err != nil {
			return ends, err
		}
	}
	var errs [2]error
	var both sync.WaitGroup
	both.Go(func() { errs[1] = ends[1].run(ctx, s, options) })
	errs[0] = ends[0].run(ctx, s, options)
	both.Wait()
	result.Products, result.Cases, result.Stopped = len(ends[0].objective.Products), ends[0].cases+ends[1].cases, ends[0].stopped || ends[1].stopped
	return ends, cmp.Or(errs[:]...)
}

// run minimises each part of the objective. They share the work and the tolerance.
func (e *search) run(ctx context.Context, s *system, options Options) error {
	hard := 0
	for _, part := range e.objective.parts {
		hard += min(1, len(part.Products))
	}
	allowed := min(defaultWork*options.Effort, 1e18)
	settings := bilinear.Options{Gap: Tolerance / 2 / float64(max(hard, 1)), Prove: options.Certificate}
	if !e.objective.firm {
		settings.Abandon = -1000 // such a ratio is most likely unbounded, which no search shows
	}
	if options.Progress != nil {
		settings.Progress = func(work int64) { options.Progress(float64(work) / allowed / 2) }
	}
	left, found := int64(allowed), true
	point := make([]exact.Q, len(e.objective.Variables))
	for _, part := range e.objective.parts {
		settings.Work = left / int64(max(hard, 1))
		best, err := part.Minimise(ctx, settings)
		if err != nil {
			return err
		}
		if len(part.Products) > 0 {
			e.cases, left, hard = e.cases+best.Cases, max(0, left-best.Work), hard-1
		}
		e.stopped = e.stopped || best.Stopped
		e.proofs, found = append(e.proofs, best.Proof), found && best.Point != nil
		if best.Proof.Bound == nil {
			break
		}
		for k, value := range best.Point {
			point[part.Origins[k]] = value
		}
	}
	if found {
		e.witness = e.objective.witness(s, point)
	}
	return nil
}

// restrictedWitnesses searches smaller diagrams, whose solutions are all populations.
func restrictedWitnesses(ctx context.Context, p Problem, question query.Expr, options Options) ([]*witness, error) {
	var witnesses []*witness
	options = Options{Effort: options.Effort / 8}
	for _, dropped := range restrictions(p) {
		s, err := compile(p, question, dropped)
		if err != nil || !s.faithful {
			continue
		}
		ends, err := reduce(s).searchEnds(ctx, s, options, &Result{})
		if ctx.Err() != nil {
			return nil, err
		}
		for _, e := range ends {
			if e.witness != nil {
				e.witness.Dropped, witnesses = dropped, append(witnesses, e.witness)
			}
		}
	}
	return witnesses, nil
}
