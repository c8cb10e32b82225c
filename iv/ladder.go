package iv

import (
	"context"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
)

// A Rung has the bounds under one standard set of assumptions, whatever the
// analysis itself assumes.
type Rung struct {
	Name string `json:"name"`
	// PValue is that of the rung's assumptions, if the table does not fit them exactly.
	PValue *float64       `json:"p_value,omitempty"`
	Bounds []effect.Entry `json:"bounds"`
}

// The rungs that are not named for their one assumption.
const (
	NoInstrument    = "no-instrument" // nothing is assumed of assignment
	InstrumentAlone = "instrument"
	BothMonotone    = "both" // Monotone and MonotoneResponse
)

func (a *analysis) addLadder(ctx context.Context) error {
	if !a.options.Ladder {
		return nil
	}
	questions := a.headline()
	for _, name := range []string{NoInstrument, InstrumentAlone, effect.Monotone, effect.MonotoneResponse, BothMonotone} {
		if (name == effect.Monotone || name == BothMonotone) && (a.Z.Unordered || a.Scale.HasSwitching()) {
			continue
		}
		if name == NoInstrument && a.WithinArms {
			a.note("no-rung", "The ladder starts at the instrument: pooling the arms would need their sizes.")
			continue
		}
		var entries []effect.Entry
		study, err := a.rung(name, questions[0].Expr)
		if err == nil {
			entries, err = a.answer(ctx, study, questions)
		}
		if effect.IsTooLarge(err) {
			a.note("no-rung", "The ladder's rung %q is left out: %v.", name, err)
			continue
		} else if err != nil {
			return err
		}
		rung := Rung{Name: name, Bounds: entries}
		if entries[0].Status == bounds.Incompatible {
			if rung.PValue, err = study.PValue(ctx); err != nil {
				return err
			}
		}
		a.result.Ladder = append(a.result.Ladder, rung)
	}
	return nil
}

func (a *analysis) rung(name string, question query.Expr) (*effect.Study, error) {
	var texts []string
	switch name {
	case NoInstrument:
		return a.withoutInstrument(question)
	case effect.Monotone, effect.MonotoneResponse:
		texts = []string{name}
	case BothMonotone:
		texts = []string{effect.Monotone, effect.MonotoneResponse}
	case InstrumentAlone:
	default:
		return nil, fmt.Errorf("there is no rung %q", name)
	}
	assumed, err := effect.ParseAssumptions(a.Table, texts...)
	if err != nil {
		return nil, err
	}
	return a.study.Assuming(assumed)
}

// withoutInstrument pools the arms. A question that names Z needs them apart, and
// gets a model in which assignment may act on everyone's outcome.
func (a *analysis) withoutInstrument(question query.Expr) (*effect.Study, error) {
	// Each of two samples has its own mix of arms, so pooling would set two populations side by side.
	// Censoring is independent only within each arm.
	if mentionsArm(question) || a.TwoSample() || a.Scale.Timed() {
		return a.study.Assuming(effect.Assumptions{}.WithDirectEffect())
	}
	pooled, err := a.Pooled()
	if err != nil {
		return nil, err
	}
	return a.study.WithTable(pooled, nil)
}

func mentionsArm(question query.Expr) bool { return slices.Contains(query.Mentioned(question), "Z") }
