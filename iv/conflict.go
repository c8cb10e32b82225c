package iv

import (
	"context"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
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

// exclusion is the instrument's own assumption, as a limit that can be relaxed.
func (a *analysis) exclusion() (effect.Assumption, error) {
	exclusion, err := nobody(a.Table, effect.DirectShare)
	exclusion.Text = Exclusion
	return exclusion, err
}

// fits reports whether some population has the table and all that is assumed.
func (r *Result) fits() bool {
	return !slices.ContainsFunc(r.Checks, func(c effect.Check) bool { return c.Assumed && !c.Holds })
}

// addConflicts blames the instrument if it fails alone. Otherwise it blames each
// assumption whose removal is enough or, if none is, each that fails alone.
func (a *analysis) addConflicts(ctx context.Context) error {
	if a.result.fits() {
		return nil
	}
	if instrument, _ := a.result.Check(effect.InstrumentCheck); instrument.Assumed && !instrument.Holds {
		return a.blameInstrument(ctx)
	}
	assumed := a.assumed()
	for i, suspect := range assumed {
		if err := a.blame(ctx, suspect, slices.Delete(slices.Clone(assumed), i, i+1)); err != nil {
			return err
		}
	}
	if a.result.Conflicts != nil {
		return nil
	}
	for _, suspect := range assumed {
		alone, err := a.without(effect.Assumption{}, effect.Assumptions{suspect})
		if err != nil {
			return err
		}
		fits, err := alone.Program().Feasible(ctx)
		if err == nil && !fits {
			err = a.blame(ctx, suspect, nil)
		}
		if err != nil && !effect.IsTooLarge(err) {
			return err
		}
	}
	return nil
}

func (a *analysis) blameInstrument(ctx context.Context) error {
	if a.Shape().Cells() <= maxCellsForDirectEffect {
		exclusion, err := a.exclusion()
		if err != nil {
			return err
		}
		for _, keeping := range []effect.Assumptions{a.assumed(), nil} {
			if err := a.blame(ctx, exclusion, keeping); err != nil || a.result.Conflicts != nil {
				return err
			}
		}
	}
	a.result.Conflicts = []Conflict{{Assumption: Exclusion, Keeping: []string{}}}
	return nil
}

// without returns the study in which a suspect is measured.
func (a *analysis) without(suspect effect.Assumption, keeping effect.Assumptions) (*effect.Study, error) {
	if a.assumed().AllowDirectEffect() || suspect.Name == effect.DirectShare {
		keeping = keeping.WithDirectEffect()
	}
	return a.study.Assuming(keeping)
}

// blame records a conflict if the data fit without the suspect.
func (a *analysis) blame(ctx context.Context, suspect effect.Assumption, keeping effect.Assumptions) error {
	study, err := a.without(suspect, keeping)
	fits := false
	if err == nil {
		fits, err = study.Program().Feasible(ctx)
	}
	if effect.IsTooLarge(err) {
		return nil
	}
	if !fits {
		return err
	}
	conflict := Conflict{Assumption: suspect.Text, Keeping: keeping.Texts()}
	if quantity, _ := suspect.Quantity(); quantity != nil {
		r, err := boundBriefly(ctx, study.Program().Problem(), quantity)
		if effect.IsTooLarge(err) {
			a.note("no-relaxation", "The least relaxation that fits is left out, since it would take long to find on a table of this size.")
		} else if err != nil {
			return err
		}
		conflict.Relaxation = relaxation(suspect, r)
		if conflict.Relaxation != "" {
			conflict.Range = new(study.Entry(quantity, r))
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

// relaxation moves an assumption's constant to the near end of its quantity's
// range. It returns "" if the constant is not outside that range.
func relaxation(a effect.Assumption, r bounds.Range) string {
	quantity, constant := a.Quantity()
	switch {
	case r.Lower != nil && r.Lower.Cmp(constant) > 0:
		most := query.Number{Value: roundUp(r.Lower)}
		switch a.Name {
		case effect.Monotone, effect.DefierShare:
			return effect.DefierShare + "<=" + most.String()
		case effect.DirectShare:
			return effect.DirectShare + "<=" + most.String()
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
