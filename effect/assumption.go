package effect

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// The named assumptions. The last three take a limit, as in "defiers<=0.05". In a
// diagram, the treatment and outcome are those that the query sets and reads, or
// else those that are marked.
const (
	Monotone         = "monotone"          // the treatment never falls as an instrument rises
	MonotoneResponse = "monotone-response" // the outcome never falls as the treatment rises
	DefierShare      = "defiers"           // the share of people who are exceptions to Monotone
	DirectShare      = "direct-effect"     // the share on whose outcome a trial's assignment acts directly
	// MissingGap is the total variation between the missing outcomes and the recorded ones, in
	// each stratum, arm and treatment of a trial. A limit of 0 is "missing at random".
	MissingGap = "missing"
)

// An Assumption is a statement about everyone, or a limit on the population.
type Assumption struct {
	// Text is how reports write it. It parses back to the same assumption.
	Text string
	// Name is set for a named assumption, and Limit if that takes one.
	Name  string
	Limit *big.Rat
	// Expr is nil for [MissingGap], which is not about response types.
	Expr query.Expr
}

// Assumptions are all that a study assumes beyond its diagram.
type Assumptions []Assumption

// ParseAssumptions reads assumptions about a trial, as in [Options].
func ParseAssumptions(t *table.Table, texts ...string) (Assumptions, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	return trialVocabulary(t).assumptions(texts)
}

func (v vocabulary) assumptions(texts []string) (Assumptions, error) {
	var parsed Assumptions
	for _, text := range texts {
		a, err := v.assumption(text)
		if err != nil {
			return nil, option.Errorf("‹assume› %s: %w", text, err)
		}
		if !slices.Contains(parsed.Texts(), a.Text) {
			parsed = append(parsed, a)
		}
	}
	return parsed, nil
}

func (v vocabulary) assumption(text string) (Assumption, error) {
	name, limit, limited := strings.Cut(strings.ToLower(strings.Join(strings.Fields(text), "")), "<=")
	switch {
	case (name == Monotone || name == MonotoneResponse) && !limited:
		statement, err := v.statement(name)
		return Assumption{Text: name, Name: name, Expr: statement}, err
	case name == DefierShare || name == DirectShare:
		statement, err := v.statement(name)
		if err != nil {
			return Assumption{}, err
		}
		share, ok := ParseShare(limit)
		if !ok {
			return Assumption{}, fmt.Errorf("give a share from 0 to 1, as in '%s<=0.05', in quotes", name)
		}
		return limitOn(name, exceptions(statement), share), nil
	case name == MissingGap:
		return v.missingGap(limit)
	}
	e, err := v.parse(text)
	switch {
	case err != nil && !strings.Contains(text, "("):
		return Assumption{}, fmt.Errorf("%w\nThe named assumptions are %s, %s, %s<=SHARE, %s<=SHARE and %s<=SHARE",
			err, Monotone, MonotoneResponse, DefierShare, DirectShare, MissingGap)
	case err != nil:
		return Assumption{}, err
	}
	return Assumption{Text: e.String(), Expr: e}, v.checkRounding(e, true)
}

func (v vocabulary) missingGap(limit string) (Assumption, error) {
	share, ok := ParseShare(limit)
	switch {
	case v.diagram != nil:
		return Assumption{}, errors.New("it is about a trial's outcome; in a diagram, draw what causes a value to be missing")
	case v.scale.Timed():
		return Assumption{}, errors.New("it is about a categorical or measured outcome; for a time to an event, choose what is assumed with ‹censoring›")
	case !ok:
		return Assumption{}, fmt.Errorf("give a share from 0 to 1, as in '%s<=0.1', in quotes", MissingGap)
	}
	return Assumption{Name: MissingGap}.WithLimit(share), nil
}

func limitOn(name string, quantity query.Expr, share *big.Rat) Assumption {
	most := query.Number{Value: share}
	return Assumption{Text: name + "<=" + most.String(), Name: name, Limit: share, Expr: query.Binary{Op: query.LessEqual, Left: quantity, Right: most}}
}

// statement returns what a named assumption says of each person, but for the exceptions that it allows.
func (v vocabulary) statement(name string) (query.Expr, error) {
	if name == DirectShare {
		return v.exclusion()
	}
	treatment, outcome, err := v.roles()
	if err != nil {
		return nil, err
	}
	if name == MonotoneResponse {
		return v.neverFalls(outcome, []string{treatment})
	}
	instruments, err := v.instruments(treatment, outcome)
	if err == nil {
		return v.neverFalls(treatment, instruments)
	}
	// A question may set a trial's assignment, which is then not the treatment meant.
	treatment, outcome, notTrial := v.trialRoles()
	if notTrial != nil {
		return nil, err
	}
	if instruments, err = v.instruments(treatment, outcome); err != nil {
		return nil, err
	}
	return v.neverFalls(treatment, instruments)
}

// neverFalls says that a variable never falls as any one of some causes rises.
func (v vocabulary) neverFalls(name string, causes []string) (query.Expr, error) {
	statements := make([]query.Expr, len(causes))
	for i, causeName := range causes {
		cause, err := v.variable(causeName)
		if err != nil {
			return nil, err
		}
		if cause.Unordered {
			return nil, v.needsOrder(cause)
		}
		var values []query.Expr
		for _, level := range Constants(cause) {
			values = append(values, query.Var{Name: name, Do: []query.Setting{{Name: cause.Name, Value: level}}})
		}
		statements[i] = query.All(comparedWithPrevious(values, query.GreaterEqual)...)
	}
	return query.All(statements...), nil
}

// exclusion says that a person's outcomes are the same in every arm of a trial.
func (v vocabulary) exclusion() (query.Expr, error) {
	if v.diagram != nil {
		return nil, errors.New("a diagram states its own direct effects; draw the arrow, and limit it as in 'P(Y(Z=1, X=0) != Y(Z=0, X=0)) <= 0.05'")
	}
	arms, treatments := Constants(v.variables[0]), Constants(v.variables[1])
	var same []query.Expr
	for _, x := range treatments {
		var outcomes []query.Expr
		for _, z := range arms {
			outcomes = append(outcomes, query.Var{Name: v.outcome(), Do: []query.Setting{{Name: "Z", Value: z}, {Name: "X", Value: x}}})
		}
		same = append(same, comparedWithPrevious(outcomes, query.Equal)...)
	}
	return query.All(same...), nil
}

func comparedWithPrevious(values []query.Expr, op query.Op) []query.Expr {
	var comparisons []query.Expr
	for i := 1; i < len(values); i++ {
		comparisons = append(comparisons, query.Binary{Op: op, Left: values[i], Right: values[i-1]})
	}
	return comparisons
}

var opposites = map[query.Op]query.Op{
	query.Equal: query.NotEqual, query.NotEqual: query.Equal,
	query.Less: query.GreaterEqual, query.GreaterEqual: query.Less,
	query.Greater: query.LessEqual, query.LessEqual: query.Greater,
}

// exceptions is the share of people of whom a statement is false.
func exceptions(statement query.Expr) query.Expr {
	comparison, _ := statement.(query.Binary)
	if !comparison.Op.IsComparison() {
		return query.Expect{Probability: true, Of: query.Unary{Op: query.Not, Operand: statement}}
	}
	comparison.Op = opposites[comparison.Op]
	return query.Expect{Probability: true, Of: comparison}
}

// ParseShare reads a share from 0 to 1, written as 0.05, 5% or 1/20.
func ParseShare(text string) (*big.Rat, bool) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		text = percent + "/100"
	}
	above, below, isFraction := strings.Cut(text, "/")
	share, ok := table.ParseNumber(above)
	if !ok {
		return nil, false
	}
	if isFraction {
		divisor, ok := table.ParseNumber(below)
		if !ok || divisor.Sign() <= 0 {
			return nil, false
		}
		share.Quo(share, divisor)
	}
	return share, share.Sign() >= 0 && share.Cmp(one) <= 0
}

// Quantity writes an assumption as a comparison of a quantity with a constant. For a
// statement about everyone, they are its exceptions and 0. Both are nil if it is no comparison.
func (a Assumption) Quantity() (quantity query.Expr, constant *big.Rat) {
	if a.Expr == nil {
		return nil, nil
	}
	if !query.AboutPopulation(a.Expr) {
		return exceptions(a.Expr), zero
	}
	comparison, _ := a.Expr.(query.Binary)
	if !comparison.Op.IsComparison() {
		return nil, nil
	}
	if n, ok := comparison.Right.(query.Number); ok {
		return comparison.Left, n.Value
	}
	if n, ok := comparison.Left.(query.Number); ok {
		return comparison.Right, n.Value
	}
	return query.Binary{Op: query.Sub, Left: comparison.Left, Right: comparison.Right}, zero
}

// WithLimit returns a named assumption that has a limit, with another.
func (a Assumption) WithLimit(share *big.Rat) Assumption {
	quantity, _ := a.Quantity()
	limited := limitOn(a.Name, quantity, share)
	if quantity == nil {
		limited.Expr = nil
	}
	return limited
}

// Texts returns the assumptions as reports write them.
func (as Assumptions) Texts() []string {
	texts := []string{}
	for _, a := range as {
		if a.Text != "" {
			texts = append(texts, a.Text)
		}
	}
	return texts
}

func (as Assumptions) exprs() []query.Expr {
	var exprs []query.Expr
	for _, a := range as {
		if a.Expr != nil {
			exprs = append(exprs, a.Expr)
		}
	}
	return exprs
}

// Has reports whether a named assumption is among them.
func (as Assumptions) Has(name string) bool {
	return slices.ContainsFunc(as, func(a Assumption) bool { return a.Name == name })
}

// AllowDirectEffect reports whether a trial's assignment may act on the outcome.
func (as Assumptions) AllowDirectEffect() bool { return as.Has(DirectShare) }

// WithDirectEffect returns the assumptions of a trial in which assignment may act on
// the outcome. Unless they limit that already, it may do so in everyone.
func (as Assumptions) WithDirectEffect() Assumptions {
	if as.AllowDirectEffect() {
		return as
	}
	return append(slices.Clip(as), Assumption{Name: DirectShare})
}

// Shared constants, never modified.
var zero, one = new(big.Rat), big.NewRat(1, 1)
