package infer

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// An Analysis draws inferences from one program. It reuses its work from one
// question to the next. Neither it nor its program is safe for concurrent use.
type Analysis struct {
	// Seed fixes how [CrossFit] deals participants into folds. Set it before the first question.
	Seed uint64

	program *bounds.Program
	table   *table.Table
	samples []table.Sample

	// Each of these is made when first needed.
	regions    map[float64]*bounds.Program // by error rate
	anything   *bounds.Program             // every population of the model
	fitted     *bounds.Program
	likelihood *likelihood
	loose      *Analysis // without the assumptions that tie the arms
	tested     *Test
	last       answer
	estimated  map[estimatedQuestion]crossFitAnswer
	trails     map[string]trails // by the treatments that are merged
	*drawn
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
	return &Analysis{
		Seed: DefaultSeed, program: program, table: t, samples: t.Samples(), drawn: new(drawn),
		regions: map[float64]*bounds.Program{}, estimated: map[estimatedQuestion]crossFitAnswer{}, trails: map[string]trails{},
	}
}

// Program returns the program that is analysed.
func (a *Analysis) Program() *bounds.Program { return a.program }

// DefaultSeed is the seed of a new [Analysis].
const DefaultSeed = 1

// Sibling returns the analysis of another program, with the same seed. If it is of the
// same trial under other assumptions, the two share their folds and working models.
func (a *Analysis) Sibling(program *bounds.Program) *Analysis {
	other := New(program)
	other.Seed = a.Seed
	if other.table == a.table {
		other.drawn = a.drawn
	}
	return other
}

// Bound returns the program's sharp bounds on a question. Asking here, and not the
// program, spares the question's interval from finding them again.
func (a *Analysis) Bound(ctx context.Context, question query.Expr) (bounds.Range, error) {
	return a.boundIn(ctx, a.program, question)
}

// Remember tells the analysis the program's sharp bounds on the next question, if they are known already.
func (a *Analysis) Remember(question query.Expr, r bounds.Range) {
	a.last = answer{a.program, question.String(), r}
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
// It contains the sharp bounds, or with covariates their [Analysis.Estimate], and exists
// when the data only just contradict the model. Where no fit has a likelihood, as when
// the assumptions forbid a cell that someone is in, [Likelihood] gives way to [Exact].
// The error is an [*OmittedError] if the table is of a kind or a size that has no
// interval, and a [*DesignError] if its design allows none.
func (a *Analysis) Interval(ctx context.Context, question query.Expr, requested Method, level float64) (Interval, error) {
	method, err := a.resolve(requested, level)
	if err != nil {
		return Interval{}, err
	}
	var limits span
	switch method {
	case CrossFit:
		limits, err = a.crossFitInterval(ctx, question, level)
		if requested == Default && a.table.Multinomial() && errors.Is(err, lp.ErrTooLarge) {
			method = Exact
		}
	case Likelihood:
		limits.lower, limits.upper, err = a.profileInterval(ctx, question, level)
		if errors.Is(err, errNoFit) || changesSign(err) {
			method = Exact
		}
	}
	if method == Exact {
		limits.lower, limits.upper, err = a.exactInterval(ctx, question, 1-level)
		if changesSign(err) {
			limits, err = everywhere, nil
		}
	}
	if err != nil {
		return Interval{}, omitIfTooLarge(err)
	}
	return Interval{method, level, limits.lower, limits.upper}, nil
}

// resolve returns the method to use, or why there is no interval by the one requested.
func (a *Analysis) resolve(method Method, level float64) (Method, error) {
	if err := a.checkInterval(level); err != nil {
		return "", err
	}
	switch {
	case method == Default:
		return a.DefaultMethod(), nil
	case method != Likelihood && method != Exact && method != CrossFit:
		return "", fmt.Errorf("%q is not an interval for bounds: use %s, %s or %s", method, Likelihood, CrossFit, Exact)
	case method != CrossFit && !a.table.Multinomial():
		return "", errNotMultinomial(method, &a.table.Design)
	}
	return method, nil
}

func errNotMultinomial(method Method, design *table.Design) error {
	return option.Errorf("‹interval› %s needs plain counts of independent participants, and cannot allow for %s; leave it out", method, departure(design))
}

// departure names a way in which samples are not multinomial.
func departure(d *table.Design) string {
	switch {
	case d.Cluster != "":
		return "clusters"
	case d.Weighted():
		return "weights"
	case len(d.Covariates) > 0:
		return "covariates"
	case d.Prevalence() != nil:
		return "case-control sampling"
	}
	return "measured, censored or imputed outcomes"
}

var errProbabilities = omitted(Probabilities, "probabilities carry no sample size, so there are no intervals or p-values; give counts to get them")

// checkInterval reports why there is no interval by any method.
func (a *Analysis) checkInterval(level float64) error {
	if err := CheckLevel(level); err != nil || a.table.HasCounts() {
		return err
	}
	return errProbabilities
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
	anything, err := a.unconstrained(question)
	if err != nil {
		return 0, 0, err
	}
	r, err := anything.Bound(ctx, question)
	if r.Status == bounds.Undefined {
		return math.Inf(-1), math.Inf(1), nil
	}
	lower, upper = r.Floats()
	return lower, upper, err
}

// unconstrained returns the program of every population of the model. Strata then
// differ only in their arms' shares, so if those do not matter, one stands for all.
func (a *Analysis) unconstrained(question query.Expr) (anything *bounds.Program, err error) {
	if a.table.NumStrata() > 1 {
		one, err := a.withTable(a.table.Stratum(a.samples[0].Stratum))
		if err == nil && !one.UsesArms(question) {
			return one.Within(nil)
		}
	}
	if a.anything != nil {
		return a.anything, nil
	}
	const manyStrata = 256
	program := a.program
	if a.table.NumStrata() > manyStrata {
		if program, err = a.armsApart(); err != nil {
			return nil, err
		}
	}
	a.anything, err = program.Within(nil)
	return a.anything, err
}

// armsApart returns the program in which each arm is a stratum of its own, with its share
// of the whole table. Its populations include those of any strata, however many there are.
func (a *Analysis) armsApart() (*bounds.Program, error) {
	apart, err := table.New(a.table.Z, a.table.X, a.table.Y, table.Numbered("Arm", a.table.Shape().Arms))
	if err != nil {
		return nil, err
	}
	for _, s := range a.samples {
		if err := apart.AddProbability(table.Cell{Stratum: s.Z, Z: s.Z}, s.Total); err != nil {
			return nil, err
		}
	}
	return a.withTable(apart)
}

// withTable returns the program with other data.
func (a *Analysis) withTable(t *table.Table) (*bounds.Program, error) {
	problem := a.program.Problem()
	problem.Table = t
	return bounds.New(problem)
}
