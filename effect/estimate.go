package effect

import (
	"context"
	"errors"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
)

// Estimates reports whether a trial's bounds are estimated by cross-fitting, when the
// table's own have this status. They are if there are covariates. They are too if some
// stratum contradicts the model by no more than chance, as one of many thin ones will.
func (s *Study) Estimates(ctx context.Context, own bounds.Status) (bool, error) {
	return s.trial.estimates(ctx, own)
}

func (l *linearSolver) adjusted() bool { return len(l.table().Covariates) > 0 }

func (l *linearSolver) estimates(ctx context.Context, own bounds.Status) (bool, error) {
	method := l.study.options.Interval
	if method == infer.Default && l.table().HasCounts() {
		method = l.inference.DefaultMethod()
	}
	if l.adjusted() || own != bounds.Incompatible || l.table().NumStrata() == 1 || method != infer.CrossFit {
		return l.adjusted(), nil
	}
	if l.byChance == nil {
		test, err := l.inference.Test(ctx)
		if l.study.Omit(err) != nil {
			return false, err
		}
		l.byChance = new(err == nil && test.PValue > l.study.options.Alpha)
	}
	return *l.byChance, nil
}

// estimate returns an entry of estimated bounds, or the table's own if the assumptions allow no population.
func (l *linearSolver) estimate(ctx context.Context, question query.Expr) (Entry, error) {
	ends, err := l.inference.Estimate(ctx, question, l.study.options.Level)
	if err != nil || ends.Lower.Exists() {
		return EstimatedEntry(question, ends), err
	}
	r, err := l.inference.Bound(ctx, question)
	return l.entry(question, r), err
}

// EstimatedEntry writes up bounds that were estimated by cross-fitting.
func EstimatedEntry(question query.Expr, ends bounds.Span) Entry {
	return Entry{Target: "query", Query: question.String(), Status: bounds.Estimate, Span: ends}
}

// estimatedRange is [Entry.Range] for an estimate, whose rounded ends are all there is.
func (e Entry) estimatedRange() (bounds.Range, error) {
	if !(e.Lower <= e.Upper) || e.Exact != nil || e.Certificate != nil || e.Fitted != nil {
		return bounds.Range{}, errors.New("an estimate has two ends in order, and no exact bounds, fitted bounds or certificate")
	}
	exactly := func(end bounds.Number) *big.Rat {
		if math.IsInf(float64(end), 0) {
			return nil
		}
		return new(big.Rat).SetFloat64(float64(end))
	}
	return bounds.Range{Status: bounds.Estimate, Lower: exactly(e.Lower), Upper: exactly(e.Upper)}, nil
}

// Estimated confirms an entry whose status is [bounds.Estimate], by answering its question again.
func (v *Verifier) Estimated(e Entry, answer func() (Entry, error)) error {
	if _, err := e.Range(); err != nil {
		return err
	}
	var again Entry
	err := v.Recompute(func() (err error) {
		again, err = answer()
		if err == nil && (again.Status != e.Status || !nearSpan(e.Span, again.Span, recomputedTolerance)) {
			err = errors.New("its bounds are not those that cross-fitting estimates")
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.Interval(e.Span, e.Interval, func(infer.Method, float64) (infer.Interval, error) {
		if again.Interval == nil {
			return infer.Interval{}, errors.New("it has an interval, though the data give none")
		}
		return *again.Interval, nil
	})
}
