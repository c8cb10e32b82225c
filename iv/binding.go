package iv

import (
	"context"
	"errors"
	"fmt"

	"github.com/ivbounds/ivbounds/bounds"
)

// maxBindingCells is the largest table whose formulas cost less than its report.
const maxBindingCells = 12

// addBinding names the terms that give the first question's bounds.
func (a *analysis) addBinding(ctx context.Context) error {
	first := &a.result.Bounds[0]
	if first.Status != bounds.Sharp || a.Shape().Cells() > maxBindingCells || a.NumStrata() > 1 || a.HasMissing() {
		return nil
	}
	model, err := a.model(a.assumed)
	if err != nil {
		return err
	}
	problem := model.Program.Problem()
	f, err := bounds.Derive(ctx, problem, a.questions[0].Expr)
	if errors.Is(err, bounds.ErrNoFormula) || errors.Is(err, bounds.ErrFormulasTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	names := (&Derivation{Probabilities: probabilities(problem.Model, f.Cells)}).Names()
	text := func(term bounds.Formula) string {
		if f.Denominator == nil {
			return term.Text(names)
		}
		return fmt.Sprintf("(%s) / (%s)", term.Text(names), f.Denominator.Text(names))
	}
	if e, err := f.Evaluate(a.Table); err == nil { // it fails only if an arm is empty
		first.Binding = &Binding{text(f.Lower[e.LowerTerm]), text(f.Upper[e.UpperTerm])}
	}
	return nil
}
