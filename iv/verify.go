package iv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// Verify is [effect.Verify] for a report of any kind, with what a trial's adds: it
// rebuilds each question from its target, and rechecks the verdicts, the usual
// estimates, the conflicts, the compliance types, the ladder and the strata.
// Only the notes and the account of files are not checked.
func Verify(ctx context.Context, r *Result) (effect.Verified, error) {
	if r.Derivation != nil {
		if len(r.Estimates)+len(r.Uptake)+len(r.Conflicts)+len(r.Compliance)+len(r.Ladder)+len(r.Strata) > 0 {
			return effect.Verified{}, errors.New("it has parts that a query's report does not")
		}
		return effect.Verify(ctx, &r.Result)
	}
	shared, err := effect.NewVerifier(&r.Result)
	if err != nil {
		return effect.Verified{}, err
	}
	v := &verifier{Verifier: shared, analysis: &analysis{Table: shared.Table, study: shared.Study}, claimed: r}
	for _, part := range []func(context.Context) error{
		each("bounds", r.Bounds, v.bound),
		v.ConfirmChecks,
		each("estimates", r.Estimates, v.pointEstimate),
		each("uptake", r.Uptake, v.pointEstimate),
		each("conflicts", r.Conflicts, v.conflict),
		each("compliance", r.Compliance, v.compliance),
		each("ladder", r.Ladder, v.ladderRung),
		each("strata", r.Strata, v.stratum),
		v.anyCensoring,
	} {
		if err := part(ctx); err != nil {
			return effect.Verified{}, err
		}
	}
	v.Unconfirmed += len(r.Outcomes) + len(r.Curves)
	return v.Verified, nil
}

// each returns the check of a list's items, which says which one fails.
func each[T any](key string, items []T, check func(context.Context, T) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for i, item := range items {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := check(ctx, item); err != nil {
				// The fault is the report's, even if it reads like one in the options.
				return fmt.Errorf("%s[%d]: %w", key, i, option.Plain(err))
			}
		}
		return nil
	}
}

type verifier struct {
	*effect.Verifier
	analysis *analysis
	claimed  *Result
	// shares and stratumOf are made for the first stratum.
	shares    *table.Shares
	stratumOf map[string]int
}

// question rebuilds what an entry claims to answer, from its target and not from its query.
func (v *verifier) question(e effect.Entry) (Question, error) {
	ask := Ask{Targets: []Target{Target(e.Target)}, Contrast: e.Contrast}
	if Target(e.Target) == Query {
		ask = Ask{Queries: []string{e.Query}}
	}
	questions, err := spellOut(v.Table, ask)
	if err != nil {
		return Question{}, err
	}
	for _, q := range questions {
		if q.Treatment == e.Treatment && slices.Equal(q.Contrast, e.Contrast) {
			return q, v.asks(e, q.Expr)
		}
	}
	return Question{}, fmt.Errorf("its treatments do not suit the target %s", e.Target)
}

// asks checks an entry's query, which another release may have spaced otherwise.
func (v *verifier) asks(e effect.Entry, question query.Expr) error {
	want := question.String()
	if e.Query == want {
		return nil
	}
	written, err := effect.Parse(v.Table, e.Query)
	if err != nil || written.String() != want {
		return fmt.Errorf("its target is %s, but its query is %s", e.Target, e.Query)
	}
	return nil
}

// extra confirms an entry that is not among the report's own bounds.
func (v *verifier) extra(ctx context.Context, study *effect.Study, e effect.Entry, question query.Expr) error {
	if e.Verdict != nil || e.Binding != nil {
		return errors.New("only the report's own bounds have verdicts and binding terms")
	}
	if err := v.asks(e, question); err != nil {
		return err
	}
	if Target(e.Target) == Median {
		return v.median(ctx, study, e, question)
	}
	return v.Entry(ctx, study, e, question)
}

func (v *verifier) bound(ctx context.Context, e effect.Entry) error {
	q, err := v.question(e)
	switch {
	case err != nil:
		return err
	case isNatural(q):
		err = v.natural(ctx, e, q)
	case q.Target == Median:
		err = v.median(ctx, v.Study, e, q.Expr)
	default:
		err = v.Entry(ctx, v.Study, e, q.Expr)
	}
	if err != nil {
		return err
	}
	judge := v.claimed.verdictOn
	if v.claimed.Revision == 0 { // those reports judged a rejected model's bounds too
		judge = v.claimed.judge
	}
	verdict, err := judge(e)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(verdict, e.Verdict) {
		return errors.New("its verdict does not follow from its bounds, its interval and the checks")
	}
	if e.Binding == nil || !v.Current() {
		return nil
	}
	binding, err := v.analysis.binding(ctx, e, q)
	if err == nil && (binding == nil || *binding != *e.Binding) {
		err = errors.New("its binding terms are not those that give its ends")
	}
	return err
}

func (v *verifier) natural(ctx context.Context, e effect.Entry, q Question) error {
	if e.Status == bounds.Estimate {
		return v.Estimated(e, func() (effect.Entry, error) { return v.analysis.naturalEntry(ctx, q) })
	}
	c := contrastOf(v.Table, q.Contrast)
	r, err := e.Range()
	if err != nil {
		return err
	}
	if v.Study.Assumed().AllowDirectEffect() || !r.Equal(naturalBounds(v.Table, c)) {
		return errors.New("these are not the table's natural bounds")
	}
	v.Bounds++
	plain, err := v.Study.Assuming(nil)
	if err != nil {
		return err
	}
	if err := v.Fitted(e, func() (*bounds.Span, error) { return fittedNatural(ctx, plain, c) }); err != nil {
		return err
	}
	return v.Interval(e.Span, e.Interval, func(method infer.Method, level float64) (infer.Interval, error) {
		return naturalInterval(ctx, plain, c, e.Span, method, level)
	})
}

func (v *verifier) pointEstimate(ctx context.Context, e Estimate) error {
	treatments, okX := locate(v.Table.X, e.Contrast)
	arms, okZ := locate(v.Table.Z, e.Arms)
	if !okX || !okZ {
		return fmt.Errorf("the table does not give this %s estimate", e.Name)
	}
	// Raw values and covariates are not in the report.
	if v.Table.Scale != nil || len(v.Table.Covariates) > 0 {
		v.Unconfirmed++
		return nil
	}
	actual, err := v.analysis.estimate(ctx, e.Name, e.Target, treatments, arms, 0)
	if actual == nil {
		return cmp.Or(err, fmt.Errorf("the table does not give this %s estimate", e.Name))
	}
	gap := math.Abs(float64(actual.Value - e.Value))
	near := gap <= 1e-9*max(1, math.Abs(float64(actual.Value))) || actual.Value.Matches(e.Value)
	if !near || actual.Participants != e.Participants || v.Current() && actual.CompleteCases != e.CompleteCases {
		return fmt.Errorf("the table does not give this %s estimate", e.Name)
	}
	v.Estimates++
	err = v.Interval(bounds.Span{Lower: e.Value, Upper: e.Value}, e.Interval, func(_ infer.Method, level float64) (infer.Interval, error) {
		actual, err = v.analysis.estimate(ctx, e.Name, e.Target, treatments, arms, level)
		if actual == nil || actual.Interval == nil {
			return infer.Interval{}, cmp.Or(err, errors.New("it has an interval, though the data give none"))
		}
		return *actual.Interval, nil
	})
	if err != nil {
		return err
	}
	return v.PValue(e.PValue, func() (*float64, error) {
		if actual.PValue != nil && actual.Test != e.Test {
			return nil, fmt.Errorf("its test should be %s", actual.Test)
		}
		return actual.PValue, nil
	})
}

// locate finds a pair of labels. No labels stand for the last and first levels.
func locate(v table.Variable, labels []string) (contrast, bool) {
	if len(labels) != 2 {
		return contrast{len(v.Levels) - 1, 0}, len(labels) == 0
	}
	c := contrast{slices.Index(v.Levels, labels[0]), slices.Index(v.Levels, labels[1])}
	return c, c.hi >= 0 && c.lo >= 0
}

func (v *verifier) conflict(ctx context.Context, c Conflict) error {
	exclusion, err := v.analysis.exclusion()
	if err != nil {
		return err
	}
	assumed := v.Study.Assumed()
	suspect, found := first(append(slices.Clone(assumed), exclusion), func(a effect.Assumption) bool { return a.Text == c.Assumption })
	keeping := slices.DeleteFunc(slices.Clone(assumed), func(a effect.Assumption) bool { return !slices.Contains(c.Keeping, a.Text) })
	if !found || len(keeping) != len(c.Keeping) || v.claimed.fits() {
		return errors.New("it does not match the report's assumptions and checks")
	}
	if c.Range == nil && c.Relaxation == "" {
		return nil
	}
	quantity, _ := suspect.Quantity()
	if c.Range == nil || Target(c.Range.Target) != Query || quantity == nil {
		return errors.New("nothing proves its relaxation")
	}
	study, err := v.analysis.without(suspect, keeping)
	if err != nil {
		return err
	}
	if err := v.extra(ctx, study, *c.Range, quantity); err != nil {
		return err
	}
	r, _ := c.Range.Range() // proved above
	if relaxation(suspect, r) != c.Relaxation {
		return fmt.Errorf("%s is not the least relaxation", c.Relaxation)
	}
	return nil
}

func (v *verifier) compliance(ctx context.Context, e effect.Entry) error {
	q, found := first(complianceShares(v.Table), func(q Question) bool { return string(q.Target) == e.Target })
	if !found {
		return fmt.Errorf("this table has no compliance type %q", e.Target)
	}
	return v.extra(ctx, v.Study, e, q.Expr)
}

func (v *verifier) ladderRung(ctx context.Context, r Rung) error {
	var study *effect.Study
	for _, e := range r.Bounds {
		q, err := v.question(e)
		if err != nil {
			return err
		}
		if study, err = v.analysis.rung(r.Name, q.Expr); err != nil {
			return err
		}
		if err := v.extra(ctx, study, e, q.Expr); err != nil {
			return err
		}
	}
	if study == nil {
		return errors.New("it has no bounds")
	}
	return v.PValue(r.PValue, func() (*float64, error) { return study.PValue(ctx) })
}

func (v *verifier) stratum(ctx context.Context, s Stratum) error {
	if v.shares == nil {
		v.shares, v.stratumOf = v.Table.Shares(), map[string]int{}
		for i, label := range v.Table.Strata.Levels {
			v.stratumOf[label] = i
		}
	}
	i, found := v.stratumOf[s.Label]
	if !found || len(v.shares.SamplesOf(i)) == 0 || s.Participants != v.Table.StratumParticipants(i) || !bounds.Rounded(v.shares.Stratum(i)).Matches(s.Share) {
		return fmt.Errorf("the table has no stratum %q of this size", s.Label)
	}
	study, err := v.analysis.study.Stratum(i, v.analysis.assumedOfStratum(v.shares.Stratum(i)))
	if err != nil {
		return err
	}
	outer := v.analysis.hasLimits()
	for _, e := range s.Bounds {
		q, err := v.question(e)
		switch {
		case err != nil:
			return err
		case outer && e.Status == bounds.Sharp:
			return fmt.Errorf("its status cannot be %q", e.Status)
		case outer && e.Status == bounds.Outer && v.Table.Scale == nil && q.Target != Median:
			e.Status = bounds.Sharp // for the stratum's own program
		}
		if err := v.extra(ctx, study, e, q.Expr); err != nil {
			return err
		}
	}
	return nil
}
