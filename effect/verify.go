package effect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// ErrNoCertificate is the error for verifying a report that was written without proofs.
var ErrNoCertificate = errors.New("it has no certificate; write the report again with ‹certificate›")

// Verified counts what was confirmed in a report.
type Verified struct {
	// Bounds counts the ranges that were proved, and Checks the verdicts on whether a model fits.
	Bounds int `json:"bounds"`
	Checks int `json:"checks"`
	// Estimates counts the point estimates that were recomputed, and Recomputed the
	// intervals, p-values and fitted bounds.
	Estimates  int `json:"estimates"`
	Recomputed int `json:"recomputed"`
	// Unconfirmed counts the numbers that could not be: they need the participants'
	// records, or come from another [Revision] of the methods.
	Unconfirmed int `json:"unconfirmed"`
}

// Verify rechecks a result that was made with certificates, perhaps after a round trip
// through JSON. It rebuilds the study from the result's own diagram, data and
// assumptions. Bounds, and whether each model fits, are proved in rational arithmetic
// with no solver. Intervals, p-values and fitted bounds are computed again.
func Verify(ctx context.Context, r *Result) (Verified, error) {
	v, err := NewVerifier(r)
	if err != nil {
		return Verified{}, err
	}
	for i, e := range r.Bounds {
		question := v.question
		if question == nil {
			question, err = Parse(v.Table, e.Query)
		}
		if err == nil {
			err = v.Entry(ctx, v.Study, e, question)
		}
		if err != nil {
			return Verified{}, fmt.Errorf("bounds[%d]: %w", i, err)
		}
	}
	err = v.ConfirmChecks(ctx)
	return v.Verified, err
}

// A Verifier confirms the parts of one result, for callers whose reports have more.
type Verifier struct {
	Verified
	// Study is the result's, rebuilt. Table is its table, if it is a trial.
	Study *Study
	Table *table.Table

	result   *Result
	question query.Expr // a diagram's
}

// NewVerifier rebuilds a result's study, and confirms what the result says of it.
func NewVerifier(r *Result) (*Verifier, error) {
	if r.Schema < 1 || r.Schema > Schema {
		return nil, fmt.Errorf("the report's schema is %d, and this release reads up to %d", r.Schema, Schema)
	}
	if r.Revision < 0 || r.Revision > Revision {
		return nil, fmt.Errorf("the report's methods are of revision %d, and this release knows up to %d; verify it with the release that wrote it", r.Revision, Revision)
	}
	v := &Verifier{result: r}
	options := Options{Assume: r.Assumptions, Certificate: true, Seed: r.Seed}
	if len(r.Checks) > 0 {
		options.Alpha = r.Checks[0].Alpha
	}
	if i := slices.IndexFunc(r.Bounds, func(e Entry) bool { return e.Interval != nil && infer.CheckLevel(e.Interval.Level) == nil }); i >= 0 {
		options.Level = r.Bounds[i].Interval.Level
	}
	// A build that lacks the report's solver uses its own.
	if solver, err := lp.SolverNamed(r.Solver); err == nil {
		options.Solver = solver
	}
	rebuild := v.rebuildTrial
	if r.Derivation != nil {
		rebuild = v.rebuildDiagram
	}
	if err := rebuild(options); err != nil {
		// The fault is the report's, whatever options it was written with.
		return nil, option.Plain(err)
	}
	return v, v.confirmData()
}

func (v *Verifier) rebuildTrial(options Options) (err error) {
	if v.Table, err = v.result.Data.Table(); err != nil {
		return fmt.Errorf("data: %w", err)
	}
	v.Study, err = NewTrial(v.Table, options)
	return err
}

func (v *Verifier) confirmData() error {
	claimed, actual := v.result.Data, v.Study.data()
	if claimed.Participants != actual.Participants || claimed.Missing != actual.Missing || claimed.Excluded < 0 {
		return fmt.Errorf("data: the cells hold %d participants, %d with missing values, but the report says %d and %d",
			actual.Participants, actual.Missing, claimed.Participants, claimed.Missing)
	}
	for i, count := range claimed.Cells {
		p, isNumber := count.P.(float64)
		if v.Table != nil && count.P != nil && (!isNumber || count.Exact == nil || !bounds.Rounded(count.Exact).Matches(bounds.Number(p))) {
			return fmt.Errorf("data.cells[%d]: its probability is not its exact one", i)
		}
	}
	return nil
}

// Current reports whether the result comes from this [Revision] of the methods.
func (v *Verifier) Current() bool { return v.result.Revision == Revision }

// Recompute calls confirm if the result holds all that its intervals and p-values came
// from, and otherwise counts one more number that is unconfirmed.
func (v *Verifier) Recompute(confirm func() error) error {
	if !v.Current() || v.result.Data.Records > 0 {
		v.Unconfirmed++
		return nil
	}
	v.Recomputed++
	return confirm()
}

// Entry confirms an entry of the result's study, or of one made from it.
func (v *Verifier) Entry(ctx context.Context, s *Study, e Entry, question query.Expr) error {
	if e.Status == bounds.Estimate {
		return v.Estimated(e, func() (Entry, error) { return s.Answer(ctx, question) })
	}
	solver := s.answered
	if s.table != nil {
		solver = s.trial
		if e.Certificate == nil && s.identify(question) == nil {
			// The program's answers have certificates, so this is a formula's, if the program refuses it.
			if _, err := s.trial.bound(ctx, question); err != nil {
				solver = s.estimand
			}
		}
	}
	if err := solver.prove(question, e); err != nil {
		return err
	}
	v.Bounds++
	err := v.Fitted(e, func() (*bounds.Span, error) { return solver.fit(ctx, question) })
	if err != nil {
		return err
	}
	return v.Interval(e.Span, e.Interval, func(method infer.Method, level float64) (infer.Interval, error) {
		return solver.interval(ctx, question, e, method, level)
	})
}

// Fitted confirms an entry's fitted bounds, if it has any.
func (v *Verifier) Fitted(e Entry, fit func() (*bounds.Span, error)) error {
	switch {
	case e.Fitted == nil:
		return nil
	case e.Status != bounds.Incompatible:
		return errors.New("it has fitted bounds, though the data fit")
	case e.Fitted.Lower > e.Fitted.Upper:
		return errors.New("its fitted bounds are crossed")
	}
	confirm := func() error {
		// Where no fit has a likelihood, the search stops within 1%, and just where depends on the revision.
		tolerance := recomputedTolerance
		if !v.Current() {
			tolerance = 0.01
		}
		want, err := fit()
		if err == nil && (want == nil || !nearSpan(*e.Fitted, *want, tolerance)) {
			err = errors.New("its fitted bounds are not those of the best fit")
		}
		return err
	}
	if !v.Current() && v.result.Data.Records == 0 {
		v.Recomputed++
		return confirm()
	}
	return v.Recompute(confirm)
}

// Interval confirms an interval, which may be nil, around some bounds or an estimate.
func (v *Verifier) Interval(around bounds.Span, i *infer.Interval, compute func(infer.Method, float64) (infer.Interval, error)) error {
	if i == nil {
		return nil
	}
	ends := i.Span()
	switch {
	case infer.CheckLevel(i.Level) != nil:
		return errors.New("its interval's level is not between 0 and 1")
	case ends.Lower > ends.Upper:
		return errors.New("its interval is crossed")
	case ends.Lower > around.Lower && !ends.Lower.Matches(around.Lower), ends.Upper < around.Upper && !ends.Upper.Matches(around.Upper):
		return errors.New("its interval does not hold its bounds")
	}
	return v.Recompute(func() error {
		want, err := compute(i.Method, i.Level)
		if err == nil && (want.Method != i.Method || !nearSpan(ends, want.Span(), recomputedTolerance)) {
			err = fmt.Errorf("its interval should be %v to %v, by the %s method", want.Lower, want.Upper, want.Method)
		}
		return err
	})
}

// PValue confirms a p-value, which may be nil.
func (v *Verifier) PValue(claimed *float64, compute func() (*float64, error)) error {
	if claimed == nil {
		return nil
	}
	if !(*claimed >= 0 && *claimed <= 1) {
		return fmt.Errorf("its p-value, %v, is not between 0 and 1", *claimed)
	}
	return v.Recompute(func() error {
		// Some tests search for the p-value's logarithm, to three digits.
		const tolerance = 0.005
		want, err := compute()
		switch {
		case err != nil:
			return err
		case want == nil:
			return errors.New("it has a p-value, though the data give none")
		case *want != *claimed && !near(bounds.Number(math.Log(*claimed)), bounds.Number(math.Log(*want)), tolerance):
			return fmt.Errorf("its p-value should be %v", *want)
		}
		return nil
	})
}

// recomputedTolerance allows for another machine's rounding in an iterative method.
const recomputedTolerance = 1e-5

func near(a, b bounds.Number, tolerance float64) bool {
	gap := math.Abs(float64(a - b))
	return a.Matches(b) || !math.IsInf(gap, 0) && gap <= tolerance*max(1, math.Abs(float64(b)))
}

func nearSpan(a, b bounds.Span, tolerance float64) bool {
	return near(a.Lower, b.Lower, tolerance) && near(a.Upper, b.Upper, tolerance)
}

// ConfirmChecks confirms the result's checks, and that none is missing on which the bounds rest.
func (v *Verifier) ConfirmChecks(ctx context.Context) error {
	for i, c := range v.result.Checks {
		if err := v.check(ctx, c); err != nil {
			return fmt.Errorf("checks[%d]: %w", i, err)
		}
	}
	if v.Table == nil && !v.Current() {
		return nil // a diagram's report had no checks then
	}
	for _, planned := range v.Study.plannedChecks() {
		if _, found := v.result.Check(planned.name); found || !planned.assumed {
			continue
		}
		if c, err := v.Study.run(ctx, planned); c != nil || err != nil {
			return fmt.Errorf("checks: the %s check is missing", planned.name)
		}
	}
	hasInterval := slices.ContainsFunc(v.result.Bounds, func(e Entry) bool { return e.Interval != nil })
	if _, found := v.result.Check(IndependenceCheck); v.Table == nil && hasInterval && !found && v.Study.checkIndependencies() != nil {
		return fmt.Errorf("checks: the %s check is missing", IndependenceCheck)
	}
	return nil
}

func (v *Verifier) check(ctx context.Context, c Check) error {
	if c.Rejected != c.rejects() || c.Alpha != v.result.Checks[0].Alpha {
		return errors.New("its verdicts contradict one another")
	}
	var planned plannedCheck
	independence := c.Name == IndependenceCheck && v.Table == nil && !c.Holds && c.Assumed && c.PValue.Exists()
	if !independence {
		var err error
		if planned, err = v.proveCheck(c); err != nil {
			return err
		}
	}
	rerun := func() (*Check, error) {
		if independence {
			return v.Study.checkIndependencies(), nil
		}
		return v.Study.run(ctx, planned)
	}
	if !c.PValue.Exists() {
		return nil
	}
	return v.PValue(new(float64(c.PValue)), func() (*float64, error) {
		again, err := rerun()
		if err != nil || again == nil || !again.PValue.Exists() {
			return nil, err
		}
		if c.Method != again.Method || !slices.EqualFunc(c.Inequalities, again.Inequalities, sameTest) {
			return nil, errors.New("its tests are not those of the model")
		}
		return new(float64(again.PValue)), nil
	})
}

func sameTest(a, b Inequality) bool {
	if a.PValue == nil || b.PValue == nil {
		return a.PValue == b.PValue && sameInequality(a, b)
	}
	return near(bounds.Number(*a.PValue), bounds.Number(*b.PValue), recomputedTolerance) && sameInequality(a, b)
}

func (v *Verifier) proveCheck(c Check) (plannedCheck, error) {
	planned := v.Study.plannedChecks()
	i := slices.IndexFunc(planned, func(p plannedCheck) bool { return p.name == c.Name && p.assumed == c.Assumed })
	if i < 0 {
		return plannedCheck{}, fmt.Errorf("the %s check does not match the report's assumptions", c.Name)
	}
	solver, err := v.Study.solverFor(planned[i])
	if err != nil {
		return plannedCheck{}, err
	}
	v.Checks++
	return planned[i], solver.proveCheck(c)
}
