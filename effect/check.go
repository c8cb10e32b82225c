package effect

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The names of the checks, in the order in which a result has them.
const (
	// InstrumentCheck is of the instrument alone.
	InstrumentCheck = "instrument"
	// MonotonicityCheck is of the instrument with no defiers. It runs for ordered
	// arms in a trial of up to 64 cells, and in any trial if that is assumed.
	MonotonicityCheck = "monotonicity"
	// DiagramCheck is of a diagram that is not the instrument's, with nothing assumed.
	DiagramCheck = "diagram"
	// AssumptionsCheck is of all that is assumed, if no check above covers that.
	AssumptionsCheck = "assumptions"
	// IndependenceCheck is there only if the data reject an independence that a diagram implies.
	IndependenceCheck = "independence"
)

// MaxCellsForExtras is the largest shape that gets programs which nobody asked for.
const MaxCellsForExtras = 64

// A Check asks whether any population fits the data under one model.
type Check struct {
	Name string `json:"name"`
	// Assumed is set if the bounds rest on this model.
	Assumed bool `json:"assumed"`
	// Holds is set if some population reproduces the table exactly. The test may
	// still reject, if it has covariates or a measured outcome to go on.
	Holds bool `json:"holds"`
	// PValue allows for sampling error, by the test that Method names. It may have no value.
	PValue bounds.Number `json:"p_value"`
	Method infer.Method  `json:"method,omitempty"`
	// Rejected is set if PValue is at most Alpha, or has no value and Holds is not set.
	Alpha    float64 `json:"alpha"`
	Rejected bool    `json:"rejected"`
	// Inequalities are the classic implications of the model, met or not.
	Inequalities []Inequality `json:"inequalities,omitempty"`
	// Violated has at least one inequality if a linear program does not hold.
	Violated []Inequality `json:"violated"`
	// Certificate proves Holds, as the lower bound on the constant 0, or its opposite.
	Certificate *bounds.Certificate `json:"certificate,omitempty"`
}

var noValue = bounds.Number(math.NaN())

func (c Check) rejects() bool {
	if c.PValue.Exists() {
		return float64(c.PValue) <= c.Alpha
	}
	return !c.Holds
}

// A plannedCheck is a check before it is run.
type plannedCheck struct {
	name    string
	model   Assumptions
	assumed bool
}

// plannedChecks lists the checks of a study, the strictest last.
func (s *Study) plannedChecks() []plannedCheck {
	if s.trial == nil {
		if len(s.assumed) == 0 {
			return []plannedCheck{{DiagramCheck, nil, true}}
		}
		return []plannedCheck{{AssumptionsCheck, s.assumed, true}}
	}
	direct, monotone := s.assumed.AllowDirectEffect(), s.assumed.Has(Monotone)
	checks := []plannedCheck{{InstrumentCheck, nil, !direct}}
	// With several instruments, the arms have no one order to test along.
	ordered := !s.trial.table().Z.Unordered
	switch {
	case monotone && ordered:
		others := func(a Assumption) bool { return a.Name != Monotone }
		checks = append(checks, plannedCheck{MonotonicityCheck, slices.DeleteFunc(slices.Clone(s.assumed), others), !direct})
	case s.table != nil && ordered && hasExtraCheck(s.table):
		model, _ := ParseAssumptions(s.table, Monotone) // it needs only ordered arms
		checks = append(checks, plannedCheck{MonotonicityCheck, model, false})
	}
	if len(s.assumed) > 1 || len(s.assumed) == 1 && (!monotone || !ordered) {
		checks = append(checks, plannedCheck{AssumptionsCheck, s.assumed, true})
	}
	return checks
}

// hasExtraCheck reports whether a table is small enough for a check that nobody asked for.
// The knots of a scale do not count, since their number follows the size of the trial.
func hasExtraCheck(t *table.Table) bool {
	const usualKnots = 16
	shape := t.Shape()
	if t.Scale != nil {
		shape.Outcomes = min(shape.Outcomes, usualKnots)
	}
	return shape.Cells() <= MaxCellsForExtras
}

// solverFor returns what runs a check.
func (s *Study) solverFor(planned plannedCheck) (solver, error) {
	switch {
	case s.trial == nil:
		return s.answered, nil
	case slices.Equal(planned.model.Texts(), s.assumed.Texts()) && planned.model.AllowDirectEffect() == s.assumed.AllowDirectEffect():
		return s.trial, nil
	case s.table != nil:
		other, err := s.Assuming(planned.model)
		if err != nil {
			return nil, err
		}
		return other.trial, nil
	}
	problem := s.trial.program.Problem()
	problem.Assumptions = planned.model.exprs()
	return s.newLinear(problem, s.trial.names)
}

func (s *Study) checks(ctx context.Context) ([]Check, error) {
	checks := []Check{}
	for _, planned := range s.plannedChecks() {
		c, err := s.run(ctx, planned)
		switch {
		case IsTooLarge(err) && !planned.assumed:
			s.notes.Addf("no-check", "The %s check is left out: %v.", planned.name, err)
		case err != nil:
			return nil, err
		case c != nil:
			checks = append(checks, *c)
		}
	}
	if s.diagram == nil {
		return checks, nil
	}
	if c := s.checkIndependencies(); c != nil {
		checks = append(checks, *c)
	}
	return checks, nil
}

// ModelCheck runs only the check of all that a trial assumes.
func (s *Study) ModelCheck(ctx context.Context) (Check, error) {
	assumed := slices.DeleteFunc(s.plannedChecks(), func(c plannedCheck) bool { return !c.assumed })
	c, err := s.run(ctx, assumed[len(assumed)-1])
	if err != nil {
		return Check{}, err
	}
	return *c, nil
}

func (s *Study) run(ctx context.Context, planned plannedCheck) (*Check, error) {
	solver, err := s.solverFor(planned)
	if err != nil {
		return nil, err
	}
	c, err := solver.check(ctx, planned.name)
	if c == nil || err != nil {
		return nil, err
	}
	c.Assumed, c.Alpha = planned.assumed, s.options.Alpha
	c.Rejected = c.rejects()
	return c, nil
}

func (l *linearSolver) check(ctx context.Context, name string) (*Check, error) {
	holds, err := l.program.Feasible(ctx)
	// That a relaxed program fits says nothing of the diagram.
	if err != nil || holds && l.relaxed() {
		return nil, err
	}
	o := l.observed()
	c := &Check{Name: name, Holds: holds, Inequalities: o.classic(name), Violated: []Inequality{}}
	if err := l.test(ctx, c); err != nil {
		return nil, err
	}
	for _, q := range c.Inequalities {
		if q.Margin < 0 {
			c.Violated = append(c.Violated, q)
		}
	}
	if !holds && len(c.Violated) == 0 {
		violation, err := l.program.Violation(ctx)
		if err != nil {
			return nil, err
		}
		c.Violated = append(c.Violated, o.inequality(violation.Terms, violation.AtMost))
	}
	if l.study.options.Certificate {
		// To bound the constant 0 is to find a population that fits, or to prove that none does.
		r, err := l.program.Bound(ctx, query.Number{Value: zero})
		if err != nil {
			return nil, err
		}
		c.Certificate = r.Certificate()
		c.Certificate.Upper = nil
	}
	return c, nil
}

// test gives a check its p-value, if it can have one.
func (l *linearSolver) test(ctx context.Context, c *Check) error {
	c.PValue = noValue
	if l.study.options.Interval == NoInterval {
		return nil
	}
	test, err := l.inference.Test(ctx)
	if err != nil {
		return l.study.Omit(err)
	}
	c.PValue, c.Method = bounds.Number(test.PValue), test.Method
	if c.Holds && test.PValue <= l.study.options.Alpha && test.Worst != "" {
		l.study.notes.Addf("check-departure", "The %s check finds the arms most at odds among those with %s. "+
			"The table behind the bounds does not show this, because it is coarser or unadjusted.", c.Name, test.Worst)
	}
	for _, part := range test.Inequalities {
		if c.Inequalities != nil {
			c.Inequalities[2*part.X+part.Y].PValue = &part.PValue
		}
	}
	return nil
}

// PValue tests all that a trial assumes. It is nil if there is no test.
func (s *Study) PValue(ctx context.Context) (*float64, error) {
	var c Check
	if err := s.trial.test(ctx, &c); err != nil || !c.PValue.Exists() {
		return nil, err
	}
	return new(float64(c.PValue)), nil
}

func (l *linearSolver) proveCheck(c Check) error {
	switch {
	case c.Certificate == nil:
		return ErrNoCertificate
	case c.Holds != (len(c.Violated) == 0):
		return errors.New("its verdicts contradict one another")
	}
	claim, proof := bounds.Range{Status: bounds.Incompatible}, *c.Certificate
	if c.Holds { // one proof serves for both ends of the constant 0
		claim = bounds.Range{Status: bounds.Sharp, Lower: zero, Upper: zero}
		proof.Upper = proof.Lower
	}
	if err := l.program.Verify(query.Number{Value: zero}, claim, &proof); err != nil {
		return err
	}
	return l.observed().confirm(c, l.program)
}
