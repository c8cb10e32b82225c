package iv

import (
	"context"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

// The names of the usual estimates.
const (
	ITT         = "itt"          // the difference between two arms
	AsTreated   = "as-treated"   // the difference between two treatments, as taken
	PerProtocol = "per-protocol" // the same among those who took what they were assigned
	Wald        = "wald"         // ITT over the difference in uptake, for two treatments
	Uptake      = "uptake"       // the difference between two arms in the share who took a treatment
)

func (a *analysis) addEstimates(ctx context.Context) error {
	contrasts, err := findContrasts(a.Table, a.options.Contrast)
	if err != nil {
		return err
	}
	level := a.options.Level
	if a.options.Interval == effect.NoInterval {
		level = 0
	}
	for _, scale := range a.estimateScales() {
		names := []string{ITT, AsTreated, PerProtocol, Wald}
		if scale == RMST {
			names = []string{ITT, Wald}
		}
		for _, name := range names {
			for _, c := range contrasts {
				estimate, err := a.estimate(ctx, name, scale, c, a.armsFor(c), level)
				if err != nil {
					return err
				}
				repeats := func(e Estimate) bool { return name == ITT && e.Target == scale && slices.Equal(e.Arms, estimate.Arms) }
				if estimate != nil && !slices.ContainsFunc(a.result.Estimates, repeats) {
					a.result.Estimates = append(a.result.Estimates, *estimate)
				}
			}
		}
	}
	for _, c := range contrasts {
		uptake, err := a.estimate(ctx, Uptake, "", c, a.armsFor(c), level)
		if err != nil {
			return err
		}
		if uptake != nil {
			a.result.Uptake = append(a.result.Uptake, *uptake)
		}
	}
	a.noteWeakInstrument()
	if slices.ContainsFunc(a.result.Estimates, func(e Estimate) bool { return e.CompleteCases }) {
		why := " and assume nothing of why"
		if a.assumed().Has(effect.MissingGap) {
			why = ""
		}
		a.note("complete-cases", "The bounds keep those with missing values%s. "+
			"The usual estimates leave them out, which assumes that they are like the rest.", why)
	}
	return nil
}

// WeakInstrument is the code of the note that the Wald ratio cannot be relied on.
const WeakInstrument = "weak-instrument"

func (a *analysis) noteWeakInstrument() {
	// The p-value of a first-stage F statistic of 10, the usual threshold (Staiger and Stock 1997).
	const weakest = 0.001565
	// A tiny trial has such a p-value even if everyone complies.
	const ample = 0.5
	wald, found := a.result.Estimate(Wald)
	if !found || len(a.result.Uptake) == 0 || a.result.Uptake[0].PValue == nil {
		return
	}
	among := ""
	if wald.CompleteCases {
		among = " among those with no missing value"
	}
	switch uptake := a.result.Uptake[0]; {
	case uptake.Interval.Contains(0) || math.IsInf(wald.Interval.Upper-wald.Interval.Lower, 0):
		a.note(WeakInstrument, "The Wald ratio is meaningless here: it divides by the difference in uptake%s, "+
			"which cannot be told from zero. The bounds and the intention-to-treat estimate remain valid.", among)
	case *uptake.PValue > weakest && math.Abs(float64(uptake.Value)) < ample:
		a.note(WeakInstrument, "The instrument is weak: the difference in uptake is small for its sampling error, "+
			"so the Wald ratio is unstable. Rely on its interval, and not on its value.")
	}
}

// armsFor returns the arms that assign two treatments: those with their labels, if
// arms and treatments have the same ones, and otherwise the last and the first.
func (a *analysis) armsFor(c contrast) contrast {
	if len(a.Z.Levels) > 2 && a.armsAreTreatments() {
		hi, _ := a.Z.Level(a.X.Levels[c.hi])
		lo, _ := a.Z.Level(a.X.Levels[c.lo])
		return contrast{hi, lo}
	}
	if c.hi < c.lo {
		return contrast{0, len(a.Z.Levels) - 1}
	}
	return contrast{len(a.Z.Levels) - 1, 0}
}

func (a *analysis) armsAreTreatments() bool {
	return len(a.Z.Levels) == len(a.X.Levels) && !slices.ContainsFunc(a.X.Levels, func(label string) bool {
		_, found := a.Z.Level(label)
		return !found
	})
}

// estimate is nil if the data cannot give the estimate, or it has no meaning for them.
// A level of 0 asks for no interval.
func (a *analysis) estimate(ctx context.Context, name string, scale Target, treatments, arms contrast, level float64) (*Estimate, error) {
	e := &Estimate{Name: name, Target: scale, Contrast: treatments.labels(a.X), Arms: arms.labels(a.Z)}
	// With more treatments than two, only matching labels say which one an arm assigns.
	assigned := a.armsAreTreatments() || max(treatments.hi-treatments.lo, treatments.lo-treatments.hi) == len(a.X.Levels)-1
	compute, meaningful := (*infer.Analysis).ITT, !a.Z.Unordered && arms.hi != arms.lo
	switch name {
	case ITT:
		e.Contrast = nil
	case AsTreated:
		compute, meaningful, e.Arms = (*infer.Analysis).AsTreated, !a.WithinArms, nil
	case PerProtocol:
		compute, meaningful = (*infer.Analysis).PerProtocol, meaningful && assigned
	case Wald:
		compute, meaningful = (*infer.Analysis).Wald, meaningful && len(a.X.Levels) == 2
	case Uptake:
		compute, meaningful = (*infer.Analysis).Uptake, meaningful && assigned && !a.Scale.HasSwitching()
	default:
		meaningful = false
	}
	t := a.Table
	if meaningful && a.Scale.Timed() && name != Uptake {
		t, meaningful = a.kaplanMeier(name, scale, treatments, arms)
	}
	if !meaningful {
		return nil, nil
	}
	plain, err := a.study.Assuming(nil)
	if t != a.Table {
		plain, err = a.study.WithTable(t, nil)
	}
	if err != nil {
		return nil, err
	}
	estimate, err := compute(plain.Inference(), ctx, infer.Contrast{HighArm: arms.hi, LowArm: arms.lo, High: treatments.hi, Low: treatments.lo}, level)
	if estimate == nil {
		return nil, err
	}
	e.Value, e.Participants = bounds.Number(estimate.Value), estimate.Participants
	e.Interval, e.CompleteCases = estimate.Interval, a.leavesOut(name, arms)
	// Pseudo-values range more widely than the chances and times that they estimate.
	if t != a.Table && name != Wald && e.Interval != nil {
		widest := 1.0
		if scale == RMST {
			widest = a.Scale.Horizon
		}
		e.Interval.Lower, e.Interval.Upper = max(e.Interval.Lower, min(estimate.Value, -widest)), min(e.Interval.Upper, max(estimate.Value, widest))
	}
	if test := estimate.Test; test != nil {
		e.PValue, e.Test = &test.PValue, test.Method
	}
	return e, nil
}

// leavesOut reports whether an estimate drops anyone for a missing value.
func (a *analysis) leavesOut(name string, arms contrast) bool {
	for c := range a.Cells() {
		compared := name == AsTreated || c.Z == arms.hi || c.Z == arms.lo
		lacksNeeded := c.Y == table.Missing && name != Uptake || c.X == table.Missing && name != ITT
		// On knots, a cell may hold a share of a censored time but nobody's missing one.
		if compared && lacksNeeded && (a.Scale == nil || a.Count(c) > 0) {
			return true
		}
	}
	return false
}
