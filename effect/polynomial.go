package effect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/polynomial"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An Experiment is further data on a diagram's population, in which some variables were set at random.
type Experiment = polynomial.Experiment

// A StoredExperiment is an [Experiment] as a report stores it.
type StoredExperiment struct {
	Set  []string   `json:"set"`
	Data table.Data `json:"data"`
}

// A Search describes the polynomial program behind an answer.
type Search struct {
	// Variables are those that bear on the query.
	Variables []string `json:"variables"`
	// Effort is as in the options.
	Effort float64 `json:"effort"`
	// Stopped is set if the work ran out before the bounds were shown to be sharp.
	Stopped bool `json:"stopped,omitempty"`
	// Relaxed is set if the bounds do not use all that the latent causes imply.
	Relaxed bool `json:"relaxed,omitempty"`
	// Rounded is set if the bounds are those of the best fit to probabilities, which is within their rounding.
	Rounded bool `json:"rounded,omitempty"`
}

// A polynomialSolver answers one question on any diagram.
type polynomialSolver struct {
	study   *Study
	problem polynomial.Problem
	result  *polynomial.Result

	// The best fit and its bounds, once they are needed.
	best    *polynomial.Fit
	bestErr error
	fitted  *polynomial.Result
}

// problem returns all that a diagram's study knows.
func (s *Study) problem() polynomial.Problem {
	p := polynomial.Problem{Diagram: s.diagram, Data: s.joint, Experiments: s.options.Experiments, Assumptions: s.assumed.exprs()}
	for _, data := range s.samples() {
		p.Rounding = max(p.Rounding, printedPrecision(data))
	}
	return p
}

func (s *Study) samples() []*table.Joint {
	samples := []*table.Joint{s.joint}
	for _, e := range s.options.Experiments {
		samples = append(samples, e.Data)
	}
	return samples
}

// printedPrecision is how far a fit may be from probabilities that were printed to some
// decimal place: two units of that place, within limits. It is 0 for counts and fractions.
// The probabilities have been scaled to a sum of 1, so their denominator is near a power of ten.
func printedPrecision(data *table.Joint) float64 {
	const mostPlaces, least, most = 17, 1e-6, 0.005
	if data.Participants > 0 {
		return 0
	}
	weights := make([]*big.Rat, len(data.Rows))
	for i, row := range data.Rows {
		weights[i] = row.Weight
	}
	denominator, slack := lp.NewVector(weights).Den, big.NewInt(int64(len(data.Rows)+1)/2)
	for places, power := 0, big.NewInt(1); places <= mostPlaces; places++ {
		excess := new(big.Int).Add(power, slack)
		if places > 0 && excess.Cmp(denominator) >= 0 && excess.Mod(excess, denominator).Cmp(new(big.Int).Lsh(slack, 1)) <= 0 {
			return max(least, min(2*math.Pow10(-places), most))
		}
		power.Mul(power, big.NewInt(10))
	}
	return 0
}

func (s *Study) newPolynomial(question query.Expr) (*polynomialSolver, error) {
	if len(s.joint.Design.Covariates) > 0 {
		return nil, option.Errorf("‹adjust› has no meaning for this diagram; draw each covariate in it instead")
	}
	problem, err := s.problem().About(question)
	return &polynomialSolver{study: s, problem: problem}, err
}

func (p *polynomialSolver) solve(ctx context.Context, problem polynomial.Problem, question query.Expr, certify bool) (*polynomial.Result, error) {
	options := polynomial.Options{Effort: p.study.options.Effort, Certificate: certify}
	if progress := p.study.options.Progress; progress != nil {
		options.Progress = func(float64) { progress(1) }
	}
	return polynomial.Solve(ctx, problem, question, options)
}

func rangeOf(r *polynomial.Result) bounds.Range {
	return bounds.Range{Status: bounds.Status(r.Status), Lower: r.Lower, Upper: r.Upper}
}

// innerOf returns the witnesses' values, unless they are the bounds themselves.
func innerOf(r *polynomial.Result) *bounds.Span {
	inner := bounds.Range{Status: bounds.Status(r.Status), Lower: r.InnerLower, Upper: r.InnerUpper}
	if r.InnerLower == nil || inner.Equal(rangeOf(r)) {
		return nil
	}
	return new(inner.Span())
}

func (p *polynomialSolver) bound(ctx context.Context, question query.Expr) (entry Entry, err error) {
	certify := p.study.options.Certificate
	if p.result, err = p.solve(ctx, p.problem, question, certify); err != nil {
		return Entry{}, err
	}
	inner := innerOf(p.result)
	entry = newEntry(question, rangeOf(p.result), certify || inner == nil && p.result.Status == polynomial.Sharp && !p.result.Rounded)
	entry.Inner = inner
	if certify {
		entry.Certificate = new(bounds.Certificate)
		entry.Certificate.Polynomial, err = json.Marshal(p.result.Certificate)
	}
	return entry, err
}

func (p *polynomialSolver) stopped() bool {
	return p.result.Status == polynomial.Outer && p.result.Stopped
}

// cannotFit reports whether a sample needs a fit that is too large to find.
func (p *polynomialSolver) cannotFit(ctx context.Context) bool {
	if p.result.Status != polynomial.Incompatible || p.study.joint.Participants == 0 {
		return false
	}
	_, err := p.bestFit(ctx)
	omitted, ok := errors.AsType[*infer.OmittedError](err)
	return ok && omitted.Reason == infer.TooLarge
}

func (p *polynomialSolver) bestFit(ctx context.Context) (*polynomial.Fit, error) {
	if p.best == nil && p.bestErr == nil {
		p.best, p.bestErr = infer.DiagramFit(ctx, p.problem)
	}
	return p.best, p.bestErr
}

// atBestFit returns the bounds for the data or, if no population fits them, for their best fit.
func (p *polynomialSolver) atBestFit(ctx context.Context, question query.Expr) (*polynomial.Result, error) {
	if p.result.Status != polynomial.Incompatible {
		return p.result, nil
	}
	best, err := p.bestFit(ctx)
	if err == nil && p.fitted == nil {
		p.fitted, err = p.solve(ctx, best.Problem, question, false)
	}
	return p.fitted, err
}

func (p *polynomialSolver) fit(ctx context.Context, question query.Expr) (*bounds.Span, error) {
	r, err := p.atBestFit(ctx, question)
	if err != nil || r.Status == polynomial.Undefined {
		return nil, err
	}
	if r.Status == polynomial.Outer {
		p.study.notes.Addf("fitted-outer", "The bounds at the best fit are outer ones: valid for that fit, but perhaps wide.")
	}
	if inner := innerOf(r); inner != nil && r.Status == polynomial.Sharp {
		return inner, nil
	}
	return new(rangeOf(r).Span()), nil
}

// interval is the likelihood one or, where that cannot be had, that of a wider linear program.
func (p *polynomialSolver) interval(ctx context.Context, question query.Expr, entry Entry, method infer.Method, level float64) (infer.Interval, error) {
	interval, err := p.likelihoodInterval(ctx, question, method, level)
	if omitted, ok := errors.AsType[*infer.OmittedError](err); !ok || omitted.Reason == infer.Probabilities || omitted.Reason == infer.NoFit {
		return interval, err
	}
	wider, widerEntry, widerErr := p.study.solveWider(ctx, question)
	if widerErr == nil {
		interval, widerErr = wider.interval(ctx, question, widerEntry, method, level)
	}
	if widerErr != nil {
		return infer.Interval{}, cmp.Or(ctx.Err(), err)
	}
	p.study.notes.Addf("wider-interval", "The interval is for a simpler model that holds this one, so it may be wide.")
	return interval.Holding(entry.Span), nil
}

func (p *polynomialSolver) likelihoodInterval(ctx context.Context, question query.Expr, method infer.Method, level float64) (infer.Interval, error) {
	if err := infer.Multinomial(p.study.samples()...); err != nil {
		return infer.Interval{}, err
	}
	r, err := p.atBestFit(ctx, question)
	if err != nil {
		return infer.Interval{}, err
	}
	return infer.DiagramInterval(ctx, p.problem, question, r, method, level)
}

// check is nil if the search neither found a population that fits nor showed that there is none.
func (p *polynomialSolver) check(ctx context.Context, name string) (*Check, error) {
	c := &Check{Name: name, Holds: p.result.InnerLower != nil, PValue: noValue, Violated: []Inequality{}}
	if !c.Holds && p.result.Status != polynomial.Incompatible {
		return nil, nil
	}
	if p.study.options.Interval == NoInterval {
		return c, nil
	}
	if err := infer.Multinomial(p.study.samples()...); err != nil {
		return c, p.study.Omit(err)
	}
	test := infer.Test{Method: infer.Likelihood, PValue: 1}
	if !c.Holds {
		best, err := p.bestFit(ctx)
		if err != nil {
			return c, p.study.Omit(err)
		}
		test = infer.DiagramTest(best)
	}
	c.PValue, c.Method = bounds.Number(test.PValue), test.Method
	return c, nil
}

// passes reports whether the program has the whole of a diagram, and its own test does not reject that.
func (p *polynomialSolver) passes(whole *dag.Graph) bool {
	return len(p.problem.Diagram.Observed()) == len(whole.Observed()) && p.best != nil && infer.DiagramTest(p.best).PValue > p.study.options.Alpha
}

func (p *polynomialSolver) describe(d *Derivation) {
	d.Search = &Search{Effort: cmp.Or(p.study.options.Effort, 1)}
	variables, _ := p.problem.Variables() // the solver has read them
	for _, v := range variables {
		d.Search.Variables = append(d.Search.Variables, v.Name)
	}
	if r := p.result; r != nil {
		open := r.Status == polynomial.Outer
		d.Search.Stopped, d.Search.Relaxed, d.Search.Rounded = open && r.Stopped, open && r.Relaxed, r.Rounded
	}
}

// read takes the result from an entry's certificate, in place of solving.
func (p *polynomialSolver) read(question query.Expr, entry Entry) (err error) {
	if entry.Certificate == nil || entry.Certificate.Polynomial == nil {
		return ErrNoCertificate
	}
	certificate := new(polynomial.Certificate)
	if err := json.Unmarshal(entry.Certificate.Polynomial, certificate); err != nil {
		return err
	}
	p.result, err = polynomial.Verify(p.problem, question, certificate)
	return err
}

// prove compares an entry with the result that was read.
func (p *polynomialSolver) prove(_ query.Expr, entry Entry) error {
	claim, err := entry.Range()
	if err != nil {
		return err
	}
	inner := innerOf(p.result)
	switch {
	case !claim.Equal(rangeOf(p.result)):
		return errors.New("its status and bounds are not those that its certificate proves")
	case (inner == nil) != (entry.Inner == nil), inner != nil && !(inner.Lower.Matches(entry.Inner.Lower) && inner.Upper.Matches(entry.Inner.Upper)):
		return errors.New("its inner values are not those of its witnesses")
	}
	return nil
}

// proveCheck relies on the entry's certificate, which has a witness or shows that there is none.
func (p *polynomialSolver) proveCheck(c Check) error {
	if c.Holds && p.result.InnerLower == nil || !c.Holds && p.result.Status != polynomial.Incompatible || len(c.Violated)+len(c.Inequalities) > 0 {
		return errors.New("it is not what the entry's certificate proves")
	}
	return nil
}
