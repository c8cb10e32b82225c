package effect

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// WithKnots returns the table of a measurement or a time to an event with a cut at
// each threshold that some questions or assumptions name, as [Parse] and [NewTrial]
// require. Censoring may be empty to keep it as it is. Any other table is returned as it is.
func WithKnots(t *table.Table, censoring table.Censoring, texts ...string) (*table.Table, error) {
	switch {
	case t == nil:
		return nil, errors.New("there is no table")
	case censoring != "" && !t.Scale.Timed():
		return nil, option.Errorf("‹censoring› is about a time to an event; give ‹time›, or leave it out")
	case censoring != "" && censoring != table.IndependentCensoring && censoring != table.AnyCensoring:
		return nil, option.Errorf("‹censoring› must be %s or %s", table.IndependentCensoring, table.AnyCensoring)
	case t.Scale == nil:
		return t, nil
	}
	words := trialVocabulary(t)
	r := words.rounding()
	for _, text := range texts {
		// A mistake is reported when the text is read in earnest.
		if e, err := words.parse(text); err == nil {
			_ = r.statement(e)
		}
	}
	if r.checkKnots() == nil && cmp.Or(censoring, t.Scale.Censoring) == t.Scale.Censoring {
		return t, nil
	}
	return t.Rescaled(censoring, r.needs...)
}

// EventFree says that a time, which is the variable T under any interventions, passes the horizon.
func EventFree(time query.Var, scale *table.Scale) query.Binary {
	horizon := table.Knot{Value: scale.Horizon}
	return query.Binary{Op: query.Greater, Left: time, Right: query.Number{Value: horizon.Point()}}
}

// inTermsOfTime replaces Y, which is 1 for those free of the event at the horizon, with what that says of T.
func inTermsOfTime(e query.Expr, scale *table.Scale) query.Expr {
	rewrite := func(e query.Expr) query.Expr { return inTermsOfTime(e, scale) }
	rewriteSettings := func(settings []query.Setting) (rewritten []query.Setting) {
		for _, s := range settings {
			rewritten = append(rewritten, query.Setting{Name: s.Name, Value: rewrite(s.Value)})
		}
		return rewritten
	}
	switch e := e.(type) {
	case query.Var:
		if e.Do = rewriteSettings(e.Do); e.Name == "Y" {
			return EventFree(query.Var{Name: "T", Do: e.Do}, scale)
		}
		return e
	case query.Unary:
		return query.Unary{Op: e.Op, Operand: rewrite(e.Operand)}
	case query.Binary:
		v, isVar := e.Left.(query.Var)
		level, isNumber := query.Literal(e.Right)
		if !isVar || v.Name != "Y" || e.Op != query.Equal || !isNumber || level.Sign() != 0 && level.Cmp(one) != 0 {
			return query.Binary{Op: e.Op, Left: rewrite(e.Left), Right: rewrite(e.Right)}
		}
		free := EventFree(query.Var{Name: "T", Do: rewriteSettings(v.Do)}, scale)
		if level.Sign() == 0 {
			free.Op = opposites[free.Op]
		}
		return free
	case query.Call:
		args := make([]query.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = rewrite(arg)
		}
		return query.Call{Func: e.Func, Args: args}
	case query.Expect:
		return query.Expect{Probability: e.Probability, Of: rewrite(e.Of), Given: rewrite(e.Given), Do: rewriteSettings(e.Do)}
	}
	return e
}

// A rounding judges whether an expression survives the sharing of an outcome between knots.
//
// Sharing rounds all of a person's potential outcomes with one uniform draw. That keeps
// their means, their sides of every cut, and their order, except that it makes new ties.
type rounding struct {
	outcome string
	scale   *table.Scale
	// needs gathers the knots that the expressions so far need.
	needs []table.Knot
}

// rounding is nil unless the outcome is on knots.
func (v vocabulary) rounding() *rounding {
	if v.scale == nil {
		return nil
	}
	return &rounding{outcome: v.outcome(), scale: v.scale}
}

// checkRounding refuses a question, or else an assumption, that a table's knots cannot bound.
func (v vocabulary) checkRounding(e query.Expr, assumed bool) error {
	r := v.rounding()
	if r == nil {
		return nil
	}
	check := r.population
	if assumed {
		check = r.statement
	}
	if err := check(e); err != nil {
		return err
	}
	return r.checkKnots()
}

func (r *rounding) checkKnots() error {
	knots := r.scale.Knots
	for _, knot := range r.needs {
		if knot.Compare(knots[0]) > 0 && knot.Compare(knots[len(knots)-1]) < 0 && !slices.Contains(knots, knot) {
			return fmt.Errorf("the table's knots have no cut at %v", table.Knot{Value: knot.Value})
		}
	}
	return nil
}

// A survival says how an event must fare in the rounding.
type survival int

const (
	unchanged  survival = 0
	staysTrue  survival = 1
	staysFalse survival = -1
)

// statement judges an assumption, which the rounded outcomes must satisfy too.
func (r *rounding) statement(e query.Expr) error {
	if !query.AboutPopulation(e) {
		return r.event(e, staysTrue)
	}
	limit, _ := e.(query.Binary)
	chance, _ := limit.Left.(query.Expect)
	_, isNumber := query.Literal(limit.Right)
	switch {
	case chance.Probability && isNumber && limit.Op == query.LessEqual:
		return r.expectation(chance, staysFalse)
	case chance.Probability && isNumber && limit.Op == query.GreaterEqual:
		return r.expectation(chance, staysTrue)
	}
	return r.population(e)
}

// population judges a quantity, which the rounding must leave as it is.
func (r *rounding) population(e query.Expr) error {
	switch e := e.(type) {
	case query.Expect:
		return r.expectation(e, unchanged)
	case query.Unary:
		return r.population(e.Operand)
	case query.Binary:
		return cmp.Or(r.population(e.Left), r.population(e.Right))
	case query.Call:
		for _, arg := range e.Args {
			if err := r.population(arg); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rounding) expectation(e query.Expect, need survival) error {
	err := cmp.Or(r.settings(e.Do), r.event(e.Given, unchanged))
	if e.Probability {
		return cmp.Or(err, r.event(e.Of, need))
	}
	_, notLinear := r.linear(e.Of)
	return cmp.Or(err, notLinear)
}

func (r *rounding) settings(settings []query.Setting) error {
	for _, s := range settings {
		if s.Name == r.outcome || s.Name == "Y" {
			return fmt.Errorf("%s cannot be set, since it is known only on knots", s.Name)
		}
		if err := r.fixed(s.Value, s.Value); err != nil {
			return err
		}
	}
	return nil
}

func (r *rounding) refuse(e query.Expr) error {
	remedy := "cut it into categories with ‹y-cuts›"
	if r.scale.Timed() {
		remedy = "ask about Y, which is 1 for those free of the event at the horizon"
	}
	return fmt.Errorf("%s cannot be bounded, since %s is analysed on knots that keep only its means and its place beside a number; "+
		"ask about those, as in 'P(%[2]s(X=1) > %[3]v)', or %[4]s", e, r.outcome, r.example(), remedy)
}

func (r *rounding) example() table.Knot {
	return table.Knot{Value: (r.scale.Knots[0].Value + r.scale.Knots[len(r.scale.Knots)-1].Value) / 2}
}

// fixed refuses the whole unless the rounding leaves each of its parts as it is.
func (r *rounding) fixed(whole query.Expr, parts ...query.Expr) error {
	for _, part := range parts {
		varies, err := r.linear(part)
		if err != nil {
			return err
		}
		if varies {
			return r.refuse(whole)
		}
	}
	return nil
}

// linear refuses a person's value unless the rounding keeps its mean, and reports
// whether the rounding changes it at all.
func (r *rounding) linear(e query.Expr) (varies bool, err error) {
	if query.IsEvent(e) {
		return false, r.event(e, unchanged)
	}
	switch e := e.(type) {
	case query.Var:
		return e.Name == r.outcome, r.settings(e.Do)
	case query.Unary:
		return r.linear(e.Operand)
	case query.Binary:
		left, leftErr := r.linear(e.Left)
		right, rightErr := r.linear(e.Right)
		if right && (e.Op == query.Div || e.Op == query.Mul && left) {
			err = r.refuse(e)
		}
		return left || right, cmp.Or(leftErr, rightErr, err)
	case query.Call:
		return r.call(e)
	}
	return false, nil
}

func (r *rounding) call(e query.Call) (varies bool, err error) {
	if e.Func == "ifelse" && len(e.Args) == 3 {
		varies, err = r.linear(query.Binary{Op: query.Add, Left: e.Args[1], Right: e.Args[2]})
		return varies, cmp.Or(r.event(e.Args[0], unchanged), err)
	}
	if (e.Func == "min" || e.Func == "max") && len(e.Args) == 2 {
		for i, arg := range e.Args {
			if limit, ok := query.Literal(e.Args[1-i]); ok && r.isOutcome(arg) {
				return true, r.need(arg, limit, table.At)
			}
		}
	}
	return false, r.fixed(e, e.Args...)
}

func (r *rounding) isOutcome(e query.Expr) bool {
	v, _ := e.(query.Var)
	return v.Name == r.outcome
}

func (r *rounding) event(e query.Expr, need survival) error {
	if !query.IsEvent(e) {
		return r.fixed(e, e)
	}
	if negation, ok := e.(query.Unary); ok {
		return r.event(negation.Operand, -need)
	}
	b, _ := e.(query.Binary)
	if !b.Op.IsComparison() {
		return cmp.Or(r.event(b.Left, need), r.event(b.Right, need))
	}
	if r.isOutcome(b.Left) && r.isOutcome(b.Right) {
		allowsTies := b.Op == query.Equal || b.Op == query.LessEqual || b.Op == query.GreaterEqual
		if need == unchanged || allowsTies != (need == staysTrue) {
			return r.refuse(e)
		}
		return cmp.Or(r.settings(query.Settings(b.Left)), r.settings(query.Settings(b.Right)))
	}
	sides := map[query.Op][]table.Side{
		query.LessEqual: {table.JustAbove}, query.Greater: {table.JustAbove},
		query.Less: {table.JustBelow}, query.GreaterEqual: {table.JustBelow},
		query.Equal: {table.JustBelow, table.JustAbove}, query.NotEqual: {table.JustBelow, table.JustAbove},
	}[b.Op]
	if threshold, ok := query.Literal(b.Right); ok && r.isOutcome(b.Left) {
		return r.need(b.Left, threshold, append(sides, table.At)...)
	}
	if threshold, ok := query.Literal(b.Left); ok && r.isOutcome(b.Right) {
		for i := range sides {
			sides[i] = -sides[i]
		}
		return r.need(b.Right, threshold, append(sides, table.At)...)
	}
	return r.fixed(e, b.Left, b.Right)
}

// need records the knots at which an outcome is compared with a threshold.
func (r *rounding) need(outcome query.Expr, threshold *big.Rat, sides ...table.Side) error {
	at := table.Knot{Value: lp.Float(threshold)}
	switch {
	case r.scale.Timed() && at.Value > r.scale.Horizon:
		return fmt.Errorf("the time %v is past the horizon, %v; give a later ‹horizon›", at, table.Knot{Value: r.scale.Horizon})
	case at.Point() == nil || at.Point().Cmp(threshold) != 0:
		return errors.New("a threshold may have at most 15 significant digits")
	}
	for _, at.Side = range sides {
		r.needs = append(r.needs, at)
	}
	return r.settings(query.Settings(outcome))
}
