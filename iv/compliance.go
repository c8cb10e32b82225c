package iv

import (
	"context"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// complianceShares has the question behind each entry of [Result.Compliance].
func complianceShares(t *table.Table) []Question {
	if shape := t.Shape(); shape.Arms != 2 || shape.Treatments != 2 || t.Z.Unordered {
		return nil
	}
	var questions []Question
	terms := newTerms(t)
	for _, c := range []response.Compliance{response.Complier, response.NeverTaker, response.AlwaysTaker, response.Defier} {
		questions = append(questions, Question{Target: Target(c.String()), Expr: chance(terms.follows(c.Takes(0), c.Takes(1)), nil)})
	}
	return questions
}

func (a *analysis) addCompliance(ctx context.Context) error {
	if !a.result.fits() || a.Scale.HasSwitching() || a.Scale == nil && a.Shape().Cells() > effect.MaxCellsForExtras {
		return nil
	}
	for _, q := range complianceShares(a.Table) {
		entry, err := a.study.Bound(ctx, q.Expr)
		if err != nil {
			return err
		}
		entry.Target = string(q.Target)
		a.result.Compliance = append(a.result.Compliance, entry)
	}
	return nil
}
