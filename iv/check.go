package iv

import (
	"context"
	"math"

	"github.com/ivbounds/ivbounds/effect"
)

// The names of the checks, in the order in which a result has them.
const (
	// InstrumentCheck is of the instrument alone.
	InstrumentCheck = "instrument"
	// MonotonicityCheck is of the instrument with no defiers. It runs for ordered
	// arms in a table of up to 64 cells, and in any table if that is assumed.
	MonotonicityCheck = "monotonicity"
	// AssumptionsCheck is of all that is assumed, if that is more than Monotone.
	AssumptionsCheck = "assumptions"
)

// A plannedCheck is a check before it is run.
type plannedCheck struct {
	name    string
	model   assumptions
	assumed bool
}

func (a *analysis) plannedChecks() []plannedCheck {
	checks := []plannedCheck{{InstrumentCheck, nil, !a.assumed.direct()}}
	if a.assumed.has(Monotone) || (!a.Z.Unordered && a.Shape().Cells() <= maxCellsForExtras) {
		model := assumptions{{text: Monotone, name: Monotone, expr: monotone(a.Table)}}
		checks = append(checks, plannedCheck{MonotonicityCheck, model, a.assumed.has(Monotone) && !a.assumed.direct()})
	}
	if len(a.assumed) > 1 || (len(a.assumed) == 1 && !a.assumed.has(Monotone)) {
		checks = append(checks, plannedCheck{AssumptionsCheck, a.assumed, true})
	}
	return checks
}

func (a *analysis) addChecks(ctx context.Context) error {
	for _, planned := range a.plannedChecks() {
		check, err := a.check(ctx, planned)
		if tooLarge(err) && !planned.assumed {
			a.note("no-check", "The %s check is left out: %v.", planned.name, err)
			continue
		} else if err != nil {
			return err
		}
		a.result.Checks = append(a.result.Checks, check)
	}
	return nil
}

func (a *analysis) check(ctx context.Context, planned plannedCheck) (Check, error) {
	model, err := a.model(planned.model)
	if err != nil {
		return Check{}, err
	}
	c := Check{Name: planned.name, Assumed: planned.assumed, Alpha: a.options.Alpha,
		Inequalities: a.classic(planned.name), Violated: []Inequality{}}
	if c.Holds, err = model.Program.Feasible(ctx); err != nil {
		return Check{}, err
	}
	if err := a.test(ctx, model, &c); err != nil {
		return Check{}, err
	}
	for _, q := range c.Inequalities {
		if q.Margin < 0 {
			c.Violated = append(c.Violated, q)
		}
	}
	if !c.Holds && len(c.Violated) == 0 {
		violation, err := model.Program.Violation(ctx)
		if err != nil {
			return Check{}, err
		}
		c.Violated = append(c.Violated, a.inequality(violation.Terms, violation.AtMost))
	}
	if a.options.Certificate {
		// To bound the constant 0 is to find a population that fits, or to prove that none does.
		r, err := model.Program.Bound(ctx, number(0))
		if err != nil {
			return Check{}, err
		}
		c.Certificate = r.Certificate()
		c.Certificate.Upper = nil
	}
	return c, nil
}

// test gives a check its p-value, if it can have one, and its verdict.
func (a *analysis) test(ctx context.Context, model *effect.Bounder, c *Check) error {
	c.PValue = effect.Number(math.NaN())
	if a.options.Interval != effect.NoInterval {
		if test, err := model.Inference.Test(ctx); err == nil {
			c.PValue, c.Method = effect.Number(test.PValue), test.Method
			for _, part := range test.Inequalities {
				if c.Inequalities != nil {
					c.Inequalities[2*part.X+part.Y].PValue = &part.PValue
				}
			}
		} else if err := model.Omit(err); err != nil {
			return err
		}
		a.keepNotes(model.Notes()...)
	}
	c.Rejected = c.rejects()
	return nil
}

func (c Check) rejects() bool {
	if c.PValue.Exists() {
		return float64(c.PValue) <= c.Alpha
	}
	return !c.Holds
}
