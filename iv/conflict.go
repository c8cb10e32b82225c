package iv

import (
	"context"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/internal/assume"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
)

// Exclusion names, in a [Conflict], the instrument's own assumption that
// assignment has no direct effect on the outcome.
const Exclusion = "exclusion"

// A Conflict is an assumption that the data contradict.
type Conflict struct {
	// Assumption is one of the result's, or Exclusion.
	Assumption string `json:"assumption"`
	// Keeping lists the other assumptions under which it was judged: all of them if
	// dropping this one is enough for the data to fit, and otherwise none.
	Keeping []string `json:"keeping"`
	// Relaxation is the nearest assumption that fits, rounded outwards to four
	// figures. Range is that of the quantity which it limits, in the populations that
	// fit without the assumption. Both are absent if there is no such quantity.
	Relaxation string        `json:"relaxation,omitempty"`
	Range      *effect.Entry `json:"range,omitempty"`
}

// maxCellsForDirectEffect is the largest shape for which a failed instrument is
// measured as a direct effect, whose types grow as M^(QK).
const maxCellsForDirectEffect = 32

func (a *analysis) exclusion() assumption {
	nobody := limitShare(a.Table, DirectShare, zero)
	nobody.text = Exclusion
	return nobody
}

// addConflicts blames the instrument if it fails alone. Otherwise it blames each
// assumption whose removal is enough or, if none is, each that fails alone.
func (a *analysis) addConflicts(ctx context.Context) error {
	if a.result.ModelCheck().Holds {
		return nil
	}
	if instrument := a.result.Checks[0]; instrument.Assumed && !instrument.Holds {
		if a.Shape().Cells() <= maxCellsForDirectEffect {
			for _, keeping := range []assumptions{a.assumed, nil} {
				if err := a.blame(ctx, a.exclusion(), keeping); err != nil || a.result.Conflicts != nil {
					return err
				}
			}
		}
		a.result.Conflicts = []Conflict{{Assumption: Exclusion, Keeping: []string{}}}
		return nil
	}
	for i, suspect := range a.assumed {
		if err := a.blame(ctx, suspect, slices.Delete(slices.Clone(a.assumed), i, i+1)); err != nil {
			return err
		}
	}
	if a.result.Conflicts != nil {
		return nil
	}
	for _, suspect := range a.assumed {
		alone, err := a.newModel(a.Table, assumptions{suspect}, a.assumed.direct())
		if err != nil {
			return err
		}
		fits, err := alone.Program.Feasible(ctx)
		if err == nil && !fits {
			err = a.blame(ctx, suspect, nil)
		}
		if err != nil && !tooLarge(err) {
			return err
		}
	}
	return nil
}

// without returns the model in which a suspect is measured.
func (a *analysis) without(suspect assumption, keeping assumptions) (*effect.Bounder, error) {
	return a.newModel(a.Table, keeping, a.assumed.direct() || suspect.name == DirectShare)
}

// blame records a conflict if the data fit without the suspect.
func (a *analysis) blame(ctx context.Context, suspect assumption, keeping assumptions) error {
	model, err := a.without(suspect, keeping)
	fits := false
	if err == nil {
		fits, err = model.Program.Feasible(ctx)
	}
	if !fits {
		if tooLarge(err) {
			return nil
		}
		return err
	}
	conflict := Conflict{Assumption: suspect.text, Keeping: keeping.texts()}
	if quantity := suspect.limited(); quantity != nil {
		r, err := boundBriefly(ctx, model.Program.Problem(), quantity)
		if tooLarge(err) {
			a.note("no-relaxation", "The least relaxation that fits is left out, since it would take long to find on a table of this size.")
		} else if err != nil {
			return err
		}
		if conflict.Relaxation = suspect.relaxedTo(r); conflict.Relaxation != "" {
			conflict.Range = new(model.Entry(quantity, r))
		}
	}
	a.result.Conflicts = append(a.result.Conflicts, conflict)
	return nil
}

// boundBriefly gives up with [lp.ErrTooLarge] after about a second's work. It counts
// pivots and not time, so that the report is the same on any machine.
func boundBriefly(ctx context.Context, problem bounds.Problem, quantity query.Expr) (bounds.Range, error) {
	const maxLinkedArms, work, fewestPivots = 50, 3e8, 2000
	shape := problem.Table.Shape()
	if shape.Arms > maxLinkedArms && mentionsArm(quantity) {
		return bounds.Range{}, lp.ErrTooLarge
	}
	allowed := int64(problem.Table.NumStrata()) * int64(max(fewestPivots, work/math.Pow(float64(shape.Cells()), 2)))
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	var pivots atomic.Int64
	problem.Progress = func(more int) {
		if pivots.Add(int64(more)) > allowed {
			cancel()
		}
	}
	program, err := bounds.New(problem)
	if err != nil {
		return bounds.Range{}, err
	}
	r, err := program.Bound(limited, quantity)
	if pivots.Load() > allowed {
		return bounds.Range{}, lp.ErrTooLarge
	}
	return r, err
}

// asLimit writes an assumption as a comparison of a quantity with a constant, if it is one.
func (a assumption) asLimit() (quantity query.Expr, constant *big.Rat) {
	if a.aboutEveryone() {
		return assume.ShareBreaking(a.expr), zero
	}
	b, _ := a.expr.(query.Binary)
	if !b.Op.IsComparison() {
		return nil, nil
	}
	if n, ok := b.Right.(query.Number); ok {
		return b.Left, n.Value
	}
	if n, ok := b.Left.(query.Number); ok {
		return b.Right, n.Value
	}
	return join(b.Left, query.Sub, b.Right), zero
}

func (a assumption) limited() query.Expr {
	quantity, _ := a.asLimit()
	return quantity
}

// relaxedTo moves an assumption's constant to the near end of its quantity's
// range. It returns "" if the constant is not outside that range.
func (a assumption) relaxedTo(r bounds.Range) string {
	quantity, constant := a.asLimit()
	switch {
	case r.Lower != nil && r.Lower.Cmp(constant) > 0:
		most := query.Number{Value: roundUp(r.Lower)}
		switch a.name {
		case Monotone, DefierShare:
			return DefierShare + "<=" + most.String()
		case DirectShare:
			return DirectShare + "<=" + most.String()
		}
		return join(quantity, query.LessEqual, most).String()
	case r.Upper != nil && r.Upper.Cmp(constant) < 0:
		least := roundUp(new(big.Rat).Neg(r.Upper))
		return join(quantity, query.GreaterEqual, query.Number{Value: least.Neg(least)}).String()
	}
	return ""
}

// roundUp rounds towards +∞, to four significant figures or to a whole number.
func roundUp(r *big.Rat) *big.Rat {
	scale, ten, enough := big.NewRat(1, 1), big.NewRat(10, 1), big.NewRat(1000, 1)
	scaled := new(big.Rat).Neg(r)
	for scaled.Sign() != 0 && new(big.Rat).Abs(scaled).Cmp(enough) < 0 {
		scaled.Mul(scaled, ten)
		scale.Mul(scale, ten)
	}
	floor := new(big.Int).Div(scaled.Num(), scaled.Denom())
	return scale.Quo(new(big.Rat).SetInt(floor.Neg(floor)), scale)
}
