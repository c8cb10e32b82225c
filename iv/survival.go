package iv

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// AnyCensoring has bounds that assume nothing of censoring, to set beside those that
// take it to be independent. They come from a table of their own.
type AnyCensoring struct {
	Data   table.Data     `json:"data"`
	Bounds []effect.Entry `json:"bounds"`
}

// addAnyCensoring answers the first target, and ACE and RMST if they are asked for.
func (a *analysis) addAnyCensoring(ctx context.Context) error {
	censored := slices.ContainsFunc(a.result.Outcomes, func(s table.OutcomeSummary) bool { return s.FollowUp != nil && s.FollowUp.Censored > 0 })
	if !censored || a.Scale.Censoring != table.IndependentCensoring {
		return nil
	}
	t, err := a.Rescaled(table.AnyCensoring)
	if err != nil {
		return err
	}
	study, err := a.study.WithTable(t, a.assumed())
	if err != nil {
		return err
	}
	questions := slices.DeleteFunc(slices.Clone(a.questions), func(q Question) bool {
		return !slices.Contains([]Target{a.questions[0].Target, ACE, RMST}, q.Target)
	})
	entries, err := a.answer(ctx, study, questions)
	data := t.Data()
	data.Files = nil
	a.result.AnyCensoring = &AnyCensoring{Data: data, Bounds: entries}
	return err
}

func (v *verifier) anyCensoring(ctx context.Context) error {
	beside := v.claimed.AnyCensoring
	if beside == nil {
		return nil
	}
	r := &Result{Result: v.claimed.Result}
	r.Data, r.Bounds = beside.Data, beside.Bounds
	shared, err := effect.NewVerifier(&r.Result)
	if err != nil {
		return fmt.Errorf("any_censoring: %w", err)
	}
	own, other := v.Table.Scale, shared.Table.Scale
	if !own.Timed() || !other.Timed() || other.Censoring != table.AnyCensoring || other.Horizon != own.Horizon || r.Data.Participants != v.claimed.Data.Participants {
		return errors.New("any_censoring: its table is not of the same follow-up")
	}
	shared.Verified = v.Verified
	inner := &verifier{Verifier: shared, analysis: &analysis{Table: shared.Table, study: shared.Study}, claimed: r}
	err = each("any_censoring.bounds", r.Bounds, func(ctx context.Context, e effect.Entry) error {
		q, err := inner.question(e)
		if err != nil {
			return err
		}
		return inner.extra(ctx, inner.Study, e, q.Expr)
	})(ctx)
	v.Verified = shared.Verified
	return err
}

// suitsKnots reports why a target cannot be bounded for a measurement or a time to an event.
func (t Target) suitsKnots(data *table.Table) error {
	scale := data.Scale
	switch {
	case t == RMST && !scale.Timed():
		return option.Errorf("the target rmst is about a time to an event; give ‹time› and ‹horizon›, or ask for ace")
	case scale == nil:
	case t == Natural:
		return option.Errorf("the target natural is for a categorical outcome; ask for ace, whose bounds are the natural ones unless the data show defiers")
	case scale.Switching && (t == ATT || t == CACE || t == PN || t == PS):
		return option.Errorf("the target %s is about those who took a treatment, which someone who switches neither did nor did not; ask for ace or rmst", t)
	case !scale.Timed() && (t == Increase || t == Decrease || t == PN || t == PS):
		return option.Errorf("the target %s compares one person's two outcomes, which the knots of a measurement do not keep; "+
			"ask for ace or median, or cut %s into categories with ‹y-cuts›", t, data.Y.Name)
	}
	return nil
}

// suitsSwitching refuses a statement about the treatment that people take, if they switch.
// The table's X is then only the arm's own treatment, on which everyone starts.
func suitsSwitching(t *table.Table, statement query.Expr) error {
	if !t.Scale.HasSwitching() || statement == nil {
		return nil
	}
	for node := range query.Walk(statement) {
		if v, ok := node.(query.Var); ok && v.Name == "X" {
			return option.Errorf("this is about the treatment that people take, which changes over time with ‹switch-time›; leave it out, or only set X, as in T(X=1)")
		}
	}
	return nil
}

// estimateScales returns the targets on whose scales the usual estimates are given,
// the first target's first. The empty one is that of ACE.
func (a *analysis) estimateScales() []Target {
	isRMST := func(q Question) bool { return q.Target == RMST }
	switch {
	case !slices.ContainsFunc(a.questions, isRMST):
		return []Target{""}
	case !slices.ContainsFunc(a.questions, func(q Question) bool { return !isRMST(q) }):
		return []Target{RMST}
	case isRMST(a.questions[0]):
		return []Target{RMST, ""}
	}
	return []Target{"", RMST}
}

// kaplanMeier returns a table whose outcome is each participant's Kaplan–Meier
// pseudo-value in the group that an estimate puts them in. The estimate of a mean on it
// compares the groups' curves. With switching, ITT ignores switches and per-protocol
// censors at them; the other estimates have no meaning, and it reports false.
func (a *analysis) kaplanMeier(name string, scale Target, treatments, arms contrast) (*table.Table, bool) {
	if a.Scale.Switching && name != ITT && name != PerProtocol {
		return nil, false
	}
	comparison := table.Comparison{RestrictedMean: scale == RMST, CensorAtSwitch: name == PerProtocol}
	comparison.Group = func(c table.Cell) int {
		arm, treatment := slices.Index([]int{arms.lo, arms.hi}, c.Z), slices.Index([]int{treatments.lo, treatments.hi}, c.X)
		switch {
		case name == AsTreated:
			return treatment
		case name == PerProtocol && arm != treatment, name == Wald && c.X == table.Missing:
			return -1
		}
		return arm
	}
	t, err := a.PseudoValues(comparison)
	return t, err == nil
}
