package infer

import (
	"context"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// maxTiedCells is the most cells in a stratum of many arms for which sampling error is
// worked out in full under an assumption that ties the arms together, such as no
// defiers. The solver then has no quick form. Past it, the [Exact] interval leaves
// such assumptions out, and so is wider; the test takes the arms in groups; and there
// are no fitted bounds.
const maxTiedCells = 600

// fewArms is the most arms for which tying them costs nothing.
const fewArms = 4

// isLimit reports whether an assumption is about the population as a whole.
func isLimit(assumption query.Expr) bool {
	for e := range query.Walk(assumption) {
		if _, ok := e.(query.Expect); ok {
			return true
		}
	}
	return false
}

// hasLimits reports whether any assumption ties the strata together.
func (a *Analysis) hasLimits() bool {
	return slices.ContainsFunc(a.program.Problem().Assumptions, isLimit)
}

// tiesArms reports whether an assumption is a limit, or sets the arm.
func (a *Analysis) tiesArms(assumption query.Expr) bool {
	setsArm := func(setting query.Setting) bool {
		return slices.ContainsFunc(a.program.Problem().Model.Inputs(), func(v table.Variable) bool { return v.Name == setting.Name })
	}
	for e := range query.Walk(assumption) {
		if v, ok := e.(query.Var); ok && slices.ContainsFunc(v.Do, setsArm) {
			return true
		}
	}
	return isLimit(assumption)
}

// armsInGroup is the most arms that may be tied together.
func (a *Analysis) armsInGroup() int {
	shape := a.table.Shape()
	return max(fewArms, maxTiedCells/(shape.Treatments*shape.Outcomes))
}

// tooTied reports whether the program is past maxTiedCells.
func (a *Analysis) tooTied() bool {
	arms := map[int]bool{}
	for _, s := range a.samples {
		arms[s.Z] = true
	}
	return len(arms) > a.armsInGroup() && slices.ContainsFunc(a.program.Problem().Assumptions, a.tiesArms)
}

func errTooTied(what string) error {
	return omitted(TooLarge, "%s left out, because an assumption ties together the arms of a table with more than %d cells; merging arms would bring it under that limit", what, maxTiedCells)
}

// untied returns the analysis without the assumptions that tie the arms.
func (a *Analysis) untied() (*Analysis, error) {
	if a.loose == nil {
		problem := a.program.Problem()
		problem.Assumptions = slices.DeleteFunc(slices.Clone(problem.Assumptions), a.tiesArms)
		program, err := bounds.New(problem)
		if err != nil {
			return nil, err
		}
		a.loose = New(program)
	}
	return a.loose, nil
}

// testInGroups deals the arms into groups, so that each spans their whole range, and
// tests each group, with Bonferroni's correction.
func (a *Analysis) testInGroups(ctx context.Context) (float64, error) {
	if a.hasLimits() {
		return 0, errTooTied("the p-value is") // a limit may depend on every arm's share
	}
	groups := 1 + (a.table.Shape().Arms-1)/a.armsInGroup()
	least := 1.0
	for group := range groups {
		t, err := blank(a.table)
		if err != nil {
			return 0, err
		}
		for c := range a.table.Cells() {
			if c.Z%groups == group {
				if err := t.Add(c, a.table.Count(c)); err != nil {
					return 0, err
				}
			}
		}
		if t.Participants() == 0 {
			continue
		}
		program, err := a.withTable(t)
		if err != nil {
			return 0, err
		}
		p, err := New(program).exactPValue(ctx)
		if err != nil {
			return 0, err
		}
		least = min(least, float64(groups)*p)
	}
	return least, nil
}
