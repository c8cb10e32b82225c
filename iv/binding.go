package iv

import (
	"context"
	"errors"
	"fmt"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
)

// maxBindingCells is the largest table whose formulas cost less than its report.
const maxBindingCells = 12

func (a *analysis) addBinding(ctx context.Context) (err error) {
	first := &a.result.Bounds[0]
	first.Binding, err = a.binding(ctx, *first, a.questions[0])
	return err
}

// binding names the terms that give an entry's bounds, if the table is small and complete.
func (a *analysis) binding(ctx context.Context, e effect.Entry, q Question) (*effect.Binding, error) {
	if e.Status != bounds.Sharp || a.Shape().Cells() > maxBindingCells || a.NumStrata() > 1 || a.HasMissing() {
		return nil, nil
	}
	if _, refusal := a.study.Program().Check(q.Expr); refusal != nil {
		return nil, nil // the answer is a formula's own
	}
	problem := a.study.Program().Problem()
	f, err := bounds.Derive(ctx, problem, q.Expr)
	if errors.Is(err, bounds.ErrNoFormula) || errors.Is(err, bounds.ErrFormulasTooLarge) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names := (&Derivation{Probabilities: probabilities(problem.Model, f.Cells)}).Names()
	text := func(term bounds.Formula) string {
		if f.Denominator == nil {
			return term.Text(names)
		}
		return fmt.Sprintf("(%s) / (%s)", term.Text(names), f.Denominator.Text(names))
	}
	at, emptyArm := f.Evaluate(a.Table)
	if emptyArm != nil {
		return nil, nil
	}
	return &effect.Binding{Lower: text(f.Lower[at.LowerTerm]), Upper: text(f.Upper[at.UpperTerm])}, nil
}
