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
	"github.com/ivbounds/ivbounds/query"
)

// Verified counts what [Verify] confirmed.
type Verified struct {
	// Bounds counts ranges, Checks the verdicts of checks, and Estimates point estimates.
	Bounds    int `json:"bounds"`
	Checks    int `json:"checks"`
	Estimates int `json:"estimates"`
}

// Verify rechecks a result that was made with certificates, perhaps after a round
// trip through JSON. It rebuilds each problem from the result's own table,
// assumptions and targets, and checks every bound and verdict in rational
// arithmetic, with no solver. Intervals, fitted bounds and p-values have no
// certificates, and are checked only for consistency with the rest.
// The wording of notes and of binding terms is not checked.
func Verify(ctx context.Context, r *Result) (Verified, error) {
	if r.Schema < 1 || r.Schema > effect.Schema {
		return Verified{}, fmt.Errorf("the report's schema is %d, and this release reads up to %d", r.Schema, effect.Schema)
	}
	t, err := r.Data.Table()
	if err != nil {
		return Verified{}, fmt.Errorf("data: %w", err)
	}
	a, err := newAnalysis(t, Options{Assume: r.Assumptions, EntryOptions: effect.EntryOptions{Interval: effect.NoInterval}})
	if err != nil {
		return Verified{}, fmt.Errorf("assumptions: %w", err)
	}
	v := &verifier{analysis: a, claimed: r}
	if v.locator, err = newLocator(t); err != nil {
		return Verified{}, err
	}
	err = cmp.Or(v.data(), v.checksPresent())
	err = each(ctx, err, "bounds", r.Bounds, v.bound)
	err = each(ctx, err, "checks", r.Checks, v.check)
	err = each(ctx, err, "estimates", r.Estimates, v.pointEstimate)
	err = each(ctx, err, "conflicts", r.Conflicts, v.conflict)
	err = each(ctx, err, "compliance", r.Compliance, v.compliance)
	err = each(ctx, err, "ladder", r.Ladder, v.ladderRung)
	err = each(ctx, err, "strata", r.Strata, v.oneStratum)
	return v.verified, err
}

// each checks a list's items, unless there has been an error, and says which one fails.
func each[T any](ctx context.Context, err error, key string, items []T, check func(T) error) error {
	for i := 0; err == nil && i < len(items); i++ {
		if err = check(items[i]); err != nil {
			return fmt.Errorf("%s[%d]: %w", key, i, err)
		}
		err = ctx.Err()
	}
	return err
}

type verifier struct {
	*analysis
	locator  locator
	claimed  *Result
	verified Verified
}

func (v *verifier) data() error {
	claimed, actual := v.claimed.Data, dataOf(v.Table)
	if claimed.Participants != actual.Participants || claimed.Missing != actual.Missing {
		return fmt.Errorf("data: the cells hold %d participants, %d with missing values, but the report says %d and %d",
			actual.Participants, actual.Missing, claimed.Participants, claimed.Missing)
	}
	for i, count := range claimed.Cells {
		if count.P != nil && (count.Exact == nil || !rounded(count.Exact).Matches(effect.Number(*count.P))) {
			return fmt.Errorf("data.cells[%d]: its probability is not its exact one", i)
		}
	}
	return nil
}

// question rebuilds what an entry claims to answer, from its target and not from its query.
func (v *verifier) question(e effect.Entry) (query.Expr, error) {
	ask := Ask{Targets: []Target{Target(e.Target)}, Contrast: e.Contrast}
	if Target(e.Target) == Query {
		ask = Ask{Queries: []string{e.Query}}
	}
	questions, err := Questions(v.Table, ask)
	if err != nil {
		return nil, err
	}
	for _, q := range questions {
		if q.Treatment == e.Treatment && slices.Equal(q.Contrast, e.Contrast) {
			return q.Expr, v.asks(e, q.Expr)
		}
	}
	return nil, fmt.Errorf("its treatments do not suit the target %s", e.Target)
}

// asks checks an entry's query, which another release may have spaced otherwise.
func (v *verifier) asks(e effect.Entry, question query.Expr) error {
	if want := question.String(); e.Query != want {
		if written, err := query.Parse(e.Query, Scope(v.Table)); err != nil || written.String() != want {
			return fmt.Errorf("its target is %s, but its query is %s", e.Target, e.Query)
		}
	}
	return nil
}

// entries verifies some entries of one model, which gives sharp bounds unless outer is set.
func (v *verifier) entries(model *effect.Bounder, outer bool, entries ...effect.Entry) error {
	for _, e := range entries {
		question, err := v.question(e)
		if err == nil {
			err = v.prove(model, outer, e, question)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) prove(model *effect.Bounder, outer bool, e effect.Entry, question query.Expr) error {
	if (e.Status == bounds.Sharp && outer) || (e.Status == bounds.Outer && !outer) {
		return fmt.Errorf("its status cannot be %q", e.Status)
	}
	v.verified.Bounds++
	return cmp.Or(v.asks(e, question), e.Verify(model.Program, question))
}

func (v *verifier) bound(b Bound) error {
	model, err := v.model(v.assumed)
	if err != nil {
		return err
	}
	if Target(b.Target) == Natural {
		err = v.naturalBound(b.Entry)
	} else {
		err = v.entries(model, false, b.Entry)
	}
	if err != nil {
		return err
	}
	verdict, err := verdictOn(b.Entry, v.claimed.Bounds[0].Entry, v.claimed.Margin)
	if err == nil && !reflect.DeepEqual(verdict, b.Verdict) {
		err = errors.New("its verdict does not follow from its bounds and interval")
	}
	return err
}

func (v *verifier) naturalBound(e effect.Entry) error {
	if _, err := v.question(e); err != nil {
		return err
	}
	r, err := e.Range()
	if err == nil && (v.assumed.direct() || !sameRange(r, v.natural(contrastOf(v.Table, e.Contrast)))) {
		err = errors.New("these are not the table's natural bounds")
	}
	v.verified.Bounds++
	return err
}

func (v *verifier) checksPresent() error {
	for _, planned := range v.plannedChecks() {
		if planned.assumed && !slices.ContainsFunc(v.claimed.Checks, func(c Check) bool { return c.Name == planned.name }) {
			return fmt.Errorf("checks: the %s check is missing", planned.name)
		}
	}
	return nil
}

func (v *verifier) check(c Check) error {
	planned := v.plannedChecks()
	i := slices.IndexFunc(planned, func(p plannedCheck) bool { return p.name == c.Name })
	switch {
	case i < 0 || planned[i].assumed != c.Assumed:
		return fmt.Errorf("the %s check does not match the report's assumptions", c.Name)
	case c.Certificate == nil:
		return effect.ErrNoCertificate
	case c.Rejected != c.rejects() || c.Holds != (len(c.Violated) == 0):
		return errors.New("its verdicts contradict one another")
	}
	model, err := v.model(planned[i].model)
	if err != nil {
		return err
	}
	claim, proof := bounds.Range{Status: bounds.Incompatible}, *c.Certificate
	if c.Holds { // one proof serves for both ends of the constant 0
		claim, proof.Upper = bounds.Range{Status: bounds.Sharp, Lower: zero, Upper: zero}, proof.Lower
	}
	if err := model.Program.Verify(number(0), claim, &proof); err != nil {
		return err
	}
	// Other tables choose among near ties by rounding, so only their arithmetic is checked.
	if v.plainBinary() && !slices.EqualFunc(c.Inequalities, v.classic(c.Name), sameInequality) {
		return errors.New("its inequalities are not those of the model")
	}
	for i, q := range slices.Concat(c.Violated, c.Inequalities) {
		if err := v.sums(q); err != nil {
			return err
		}
		if i < len(c.Violated) && !(q.Margin < 0) {
			return fmt.Errorf("the data do not violate %s", q.Text)
		}
	}
	v.verified.Checks++
	return nil
}

func sameInequality(a, b Inequality) bool {
	return a.AtMost == b.AtMost && slices.EqualFunc(a.Terms, b.Terms, func(a, b Term) bool { return a.Weight == b.Weight && a.String() == b.String() })
}

// sums checks an inequality's arithmetic, to the rounding of its terms.
func (v *verifier) sums(q Inequality) error {
	var sum, size float64
	for _, term := range q.Terms {
		cell, err := v.locator.cell(term.Place)
		if err != nil || cell.Stratum < 0 || !rounded(v.probability(cell)).Matches(term.Probability) {
			return fmt.Errorf("%v is not %v in the table", term.Place, term.Probability)
		}
		sum += float64(term.Weight * term.Probability)
		size += math.Abs(float64(term.Weight))
	}
	if tolerance := 1e-12 * (1 + size); !(math.Abs(sum-float64(q.Observed)) <= tolerance && math.Abs(float64(q.AtMost-q.Observed-q.Margin)) <= tolerance) {
		return fmt.Errorf("the numbers of %s do not add up", q.Text)
	}
	return nil
}

func (v *verifier) pointEstimate(e Estimate) error {
	treatments, okX := locate(v.locator.x, e.Contrast)
	arms, okZ := locate(v.locator.z, e.Arms)
	if okX && okZ {
		actual, ok := v.estimate(e.Name, treatments, arms)
		near := math.Abs(float64(actual.Value-e.Value)) <= 1e-9*max(1, math.Abs(float64(actual.Value))) || actual.Value.Matches(e.Value)
		if ok && near && actual.Participants == e.Participants {
			v.verified.Estimates++
			return nil
		}
	}
	return fmt.Errorf("the table does not give this %s estimate", e.Name)
}

// locate finds a pair of labels. No labels stand for the last and first levels.
func locate(positions map[string]int, labels []string) (contrast, bool) {
	if len(labels) != 2 {
		return contrast{len(positions) - 1, 0}, len(labels) == 0
	}
	hi, okHi := positions[labels[0]]
	lo, okLo := positions[labels[1]]
	return contrast{hi, lo}, okHi && okLo
}

func (v *verifier) conflict(c Conflict) error {
	suspects := append(slices.Clone(v.assumed), v.exclusion())
	i := slices.Index(suspects.texts(), c.Assumption)
	keeping := slices.DeleteFunc(slices.Clone(v.assumed), func(a assumption) bool { return !slices.Contains(c.Keeping, a.text) })
	if i < 0 || len(keeping) != len(c.Keeping) || v.claimed.ModelCheck().Holds {
		return errors.New("it does not match the report's assumptions and checks")
	}
	if c.Range == nil && c.Relaxation == "" {
		return nil
	}
	quantity := suspects[i].limited()
	if c.Range == nil || Target(c.Range.Target) != Query || quantity == nil {
		return errors.New("nothing proves its relaxation")
	}
	model, err := v.without(suspects[i], keeping)
	if err == nil {
		err = v.prove(model, false, *c.Range, quantity)
	}
	if r, _ := c.Range.Range(); err == nil && suspects[i].relaxedTo(r) != c.Relaxation {
		err = fmt.Errorf("%s is not the least relaxation", c.Relaxation)
	}
	return err
}

func (v *verifier) compliance(e effect.Entry) error {
	for _, q := range complianceShares(v.Table) {
		if string(q.Target) == e.Target {
			model, err := v.model(v.assumed)
			if err != nil {
				return err
			}
			return v.prove(model, false, e, q.Expr)
		}
	}
	return fmt.Errorf("this table has no compliance type %q", e.Target)
}

func (v *verifier) ladderRung(r Rung) error {
	for _, e := range r.Bounds {
		question, err := v.question(e)
		if err != nil {
			return err
		}
		model, err := v.rung(r.Name, question)
		if err != nil {
			return err
		}
		if err := v.prove(model, false, e, question); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) oneStratum(s Stratum) error {
	i, found := v.locator.strata[s.Label]
	if !found || v.shares[i].Sign() == 0 || s.Participants != v.Stratum(i).Participants() || !rounded(v.shares[i]).Matches(s.Share) {
		return fmt.Errorf("the table has no stratum %q of this size", s.Label)
	}
	model, outer, err := v.stratum(i)
	if err != nil {
		return err
	}
	return v.entries(model, outer, s.Bounds...)
}
