package iv

import (
	"context"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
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
	for _, name := range []string{NoInstrument, InstrumentAlone, Monotone, MonotoneResponse, BothMonotone} {
		if (name == Monotone || name == BothMonotone) && a.Z.Unordered {
			continue
		}
		if name == NoInstrument && a.sizesUnknown() {
			a.note("no-rung", "The ladder starts at the instrument: pooling the arms would need their sizes.")
			continue
		}
		var entries []effect.Entry
		model, err := a.rung(name, questions[0].Expr)
		if err == nil {
			entries, err = a.answer(ctx, model, questions)
		}
		if tooLarge(err) {
			a.note("no-rung", "The ladder's rung %q is left out: %v.", name, err)
			continue
		} else if err != nil {
			return err
		}
		rung := Rung{Name: name, Bounds: entries}
		if entries[0].Status == bounds.Incompatible {
			var check Check
			if err := a.test(ctx, model, &check); err != nil {
				return err
			}
			if check.PValue.Exists() {
				rung.PValue = new(float64(check.PValue))
			}
		}
		a.result.Ladder = append(a.result.Ladder, rung)
		a.keepNotes(model.Notes()...)
	}
	return nil
}

func (a *analysis) rung(name string, question query.Expr) (*effect.Bounder, error) {
	var texts []string
	switch name {
	case NoInstrument:
		return a.withoutInstrument(question)
	case Monotone, MonotoneResponse:
		texts = []string{name}
	case BothMonotone:
		texts = []string{Monotone, MonotoneResponse}
	case InstrumentAlone:
	default:
		return nil, fmt.Errorf("there is no rung %q", name)
	}
	assumed, err := parseAssumptions(a.Table, texts)
	if err != nil {
		return nil, err
	}
	return a.model(assumed)
}

// withoutInstrument pools the arms. A question that names Z needs them apart, and
// gets a model in which assignment may act on everyone's outcome.
func (a *analysis) withoutInstrument(question query.Expr) (*effect.Bounder, error) {
	// Each of two samples has its own mix of arms, so pooling would set two populations side by side.
	if mentionsArm(question) || a.TwoSample() {
		return a.newModel(a.Table, nil, true)
	}
	pooled, err := a.rebuilt(table.Variable{Name: a.Z.Name, Levels: []string{"all"}}, func(c table.Cell) (table.Cell, int64) {
		c.Z = 0
		return c, 1
	})
	if err != nil {
		return nil, err
	}
	return a.newModel(pooled, nil, false)
}

func mentionsArm(question query.Expr) bool {
	setsArm := func(s query.Setting) bool { return s.Name == "Z" }
	for node := range query.Walk(question) {
		v, _ := node.(query.Var)
		e, _ := node.(query.Expect)
		if v.Name == "Z" || slices.ContainsFunc(v.Do, setsArm) || slices.ContainsFunc(e.Do, setsArm) {
			return true
		}
	}
	return false
}
