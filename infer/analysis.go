package infer

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// An Analysis draws inferences from one program. It reuses its work from one
// question to the next. Neither it nor its program is safe for concurrent use.
type Analysis struct {
	program *bounds.Program
	table   *table.Table
	samples []table.Sample

	// Each of these is made when first needed.
	regions    map[float64]*bounds.Program // by error rate
	anything   *bounds.Program             // every population of the model
	fitted     *bounds.Program
	likelihood *likelihood
	loose      *Analysis // without the assumptions that tie the arms
	last       answer
}

// An answer is the bounds on a question in some program.
type answer struct {
	program  *bounds.Program
	question string
	bounds   bounds.Range
}

// New returns the analysis of a program.
func New(program *bounds.Program) *Analysis {
	t := program.Problem().Table
	return &Analysis{program: program, table: t, samples: t.Samples(), regions: map[float64]*bounds.Program{}}
}

// Bound returns the program's sharp bounds on a question. Asking here, and not the
// program, spares the question's interval from finding them again.
func (a *Analysis) Bound(ctx context.Context, question query.Expr) (bounds.Range, error) {
	return a.boundIn(ctx, a.program, question)
}

func (a *Analysis) boundIn(ctx context.Context, program *bounds.Program, question query.Expr) (bounds.Range, error) {
	if text := question.String(); a.last.program != program || a.last.question != text {
		r, err := program.Bound(ctx, question)
		if err != nil {
			return bounds.Range{}, err
		}
		a.last = answer{program, text, r}
	}
	return a.last.bounds, nil
}

// Interval returns a confidence interval for a question, at a level such as 0.95.
// It contains the sharp bounds, and exists when the data only just contradict the
// model. Where no fit has a likelihood, as when the assumptions forbid a cell that
// someone is in, [Likelihood] gives way to [Exact]. The error is an [*OmittedError]
// if the table is of a kind or a size that has no interval.
func (a *Analysis) Interval(ctx context.Context, question query.Expr, method Method, level float64) (Interval, error) {
	if err := CheckLevel(level); err != nil {
		return Interval{}, err
	}
	if err := a.checkSampled(); err != nil {
		return Interval{}, err
	}
	if method == Default {
		method = a.DefaultMethod()
	}
	var err error
	interval := Interval{Method: method, Level: level}
	switch method {
	case Likelihood:
		interval.Lower, interval.Upper, err = a.profileInterval(ctx, question, level)
		if !errors.Is(err, errNoFit) && !changesSign(err) {
			break
		}
		interval.Method = Exact
		fallthrough
	case Exact:
		interval.Lower, interval.Upper, err = a.exactInterval(ctx, question, 1-level)
		if changesSign(err) {
			interval.Lower, interval.Upper, err = math.Inf(-1), math.Inf(1), nil
		}
	default:
		return Interval{}, fmt.Errorf("%q is not an interval for bounds: use %s or %s", method, Likelihood, Exact)
	}
	if err != nil {
		return Interval{}, omitIfTooLarge(err)
	}
	return interval, nil
}

// checkSampled reports why the table's arms are not multinomials of known size.
func (a *Analysis) checkSampled() error {
	switch {
	case !a.table.HasCounts():
		return omitted(Probabilities, "probabilities carry no sample size, so there are no intervals or p-values; give counts to get them")
	case a.table.Prevalence() != nil:
		return omitted(Design, "case-control data get no intervals or p-values, because the methods need each arm to be a random sample")
	}
	return nil
}

func omitIfTooLarge(err error) error {
	if errors.Is(err, lp.ErrTooLarge) || errors.Is(err, response.ErrTooLarge) {
		return omitted(TooLarge, "allowing for sampling error is past a size limit: %v", err)
	}
	return err
}

// changesSign reports whether a ratio was refused because its denominator can be
// negative. That can happen near data on which it cannot.
func changesSign(err error) bool { return errors.Is(err, bounds.ErrNegativeDenominator) }

// wholeRange returns the values that a question can take whatever the data, or
// NaN if the assumptions allow no population at all.
func (a *Analysis) wholeRange(ctx context.Context, question query.Expr) (lower, upper float64, err error) {
	if a.anything == nil {
		if a.anything, err = a.program.Within(nil); err != nil {
			return 0, 0, err
		}
	}
	r, err := a.anything.Bound(ctx, question)
	if r.Status == bounds.Undefined {
		return math.Inf(-1), math.Inf(1), nil
	}
	lower, upper = r.Floats()
	return lower, upper, err
}

// withTable returns the program with other data.
func (a *Analysis) withTable(t *table.Table) (*bounds.Program, error) {
	problem := a.program.Problem()
	problem.Table = t
	return bounds.New(problem)
}
