package iv

import (
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/internal/assume"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// The named assumptions. The last two take a limit, as in "defiers<=0.05".
const (
	Monotone         = assume.Monotone         // X never falls as Z rises
	MonotoneResponse = assume.MonotoneResponse // Y never falls as X rises
	DefierShare      = assume.DefierShare      // the share of people whose X falls somewhere as Z rises
	DirectShare      = assume.DirectShare      // the share of people on whose Y assignment acts directly
)

// NewProblem returns the problem of a trial under some assumptions. Each is a
// named assumption, a statement about everyone such as "Y(X=1) <= Y(X=0)", or a
// limit such as "P(Y(X=1) < Y(X=0)) <= 0.01". A limit on DirectShare relaxes the
// model, so that Y responds to Z too. Mistakes in them are [OptionError]s.
func NewProblem(t *table.Table, assumptions ...string) (bounds.Problem, error) {
	assumed, err := parseAssumptions(t, assumptions)
	if err != nil {
		return bounds.Problem{}, err
	}
	return assumed.problem(t, assumed.direct())
}

// Defiers returns the share that DefierShare limits.
func Defiers(t *table.Table) query.Expr { return assume.ShareBreaking(monotone(t)) }

// DirectEffect returns the share that DirectShare limits. It is zero unless the
// model lets Y respond to Z.
func DirectEffect(t *table.Table) query.Expr { return assume.ShareBreaking(newTerms(t).excluded()) }

func monotone(t *table.Table) query.Expr {
	return assume.NeverFalls(len(t.Z.Levels), newTerms(t).takes)
}

type assumption struct {
	text  string // as reports write it; it parses back to the same assumption
	name  string // of a named assumption
	limit *big.Rat
	expr  query.Expr
}

type assumptions []assumption

func parseAssumptions(t *table.Table, texts []string) (assumptions, error) {
	var parsed assumptions
	for _, text := range texts {
		a, err := parseAssumption(t, text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(parsed.texts(), a.text) {
			parsed = append(parsed, a)
		}
	}
	return parsed, nil
}

func parseAssumption(t *table.Table, text string) (assumption, error) {
	name, limit, limited := assume.Cut(text)
	switch {
	case (name == Monotone || name == DefierShare) && t.Z.Unordered:
		return assumption{}, needsArmOrder(t, "--assume "+name)
	case name == Monotone && !limited:
		return assumption{text: name, name: name, expr: monotone(t)}, nil
	case name == MonotoneResponse && !limited:
		return assumption{text: name, name: name, expr: assume.NeverFalls(len(t.X.Levels), newTerms(t).outcome)}, nil
	case name == DefierShare || name == DirectShare:
		share, ok := assume.ParseShare(limit)
		if !ok {
			return assumption{}, optionErrorf("--assume %s: give a share from 0 to 1, as in '%s<=0.05', in quotes", text, name)
		}
		return limitShare(t, name, share), nil
	}
	expr, err := query.Parse(text, Scope(t))
	if err != nil && !strings.Contains(text, "(") {
		return assumption{}, optionErrorf("--assume: %w\nThe named assumptions are %s, %s, %s<=SHARE and %s<=SHARE",
			err, Monotone, MonotoneResponse, DefierShare, DirectShare)
	} else if err != nil {
		return assumption{}, optionErrorf("--assume: %w", err)
	}
	return assumption{text: expr.String(), expr: expr}, nil
}

func limitShare(t *table.Table, name string, share *big.Rat) assumption {
	limited, most := Defiers, query.Number{Value: share}
	if name == DirectShare {
		limited = DirectEffect
	}
	return assumption{text: name + "<=" + most.String(), name: name, limit: share, expr: join(limited(t), query.LessEqual, most)}
}

// aboutEveryone reports whether a is a statement about each person, not a limit on the population.
func (a assumption) aboutEveryone() bool {
	for node := range query.Walk(a.expr) {
		if _, ok := node.(query.Expect); ok {
			return false
		}
	}
	return true
}

func (as assumptions) texts() []string {
	texts := make([]string, len(as))
	for i, a := range as {
		texts[i] = a.text
	}
	return texts
}

func (as assumptions) has(name string) bool {
	return slices.ContainsFunc(as, func(a assumption) bool { return a.name == name })
}

// direct reports whether the assumptions let assignment act on the outcome.
func (as assumptions) direct() bool { return as.has(DirectShare) }

func (as assumptions) problem(t *table.Table, directEffect bool) (bounds.Problem, error) {
	model, err := response.Instrument(t, directEffect)
	problem := bounds.Problem{Table: t, Model: model}
	for _, a := range as {
		problem.Assumptions = append(problem.Assumptions, a.expr)
	}
	return problem, err
}

// Shared constants, never modified.
var zero, one = new(big.Rat), big.NewRat(1, 1)
