package scm

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/query"
)

// A Term is a quantity computed from a variable's causes.
type Term struct {
	expr    query.Expr
	fn      func(...float64) float64
	parents []string
}

// Const is the term that always has this value.
func Const(value *big.Rat) Term { return Formula(query.Number{Value: value}) }

// Formula is a term in the syntax of model files; see [query.ParseFormulas].
func Formula(e query.Expr) Term { return Term{expr: e} }

// Func is a term computed by any Go function, which gets its parents' values in
// order. It must be pure and must not keep its arguments; for randomness, give
// it a latent parent. Exact evaluation takes each result for the shortest
// decimal that rounds to it, so 0.1 is one tenth.
func Func(f func(parents ...float64) float64, parents ...string) Term {
	return Term{fn: f, parents: parents}
}

// causes lists the names that t reads, perhaps with repeats.
func (t Term) causes() ([]string, error) {
	if t.fn != nil {
		return t.parents, nil
	}
	if t.expr == nil {
		return nil, errors.New("a term is empty")
	}
	var names []string
	for e := range query.Walk(t.expr) {
		switch e := e.(type) {
		case query.Var:
			if len(e.Do) > 0 {
				return nil, fmt.Errorf("a mechanism cannot read the counterfactual %v", e)
			}
			names = append(names, e.Name)
		case query.Expect, query.Label:
			return nil, fmt.Errorf("a mechanism cannot use %v", e)
		}
	}
	return names, nil
}

type family int

const (
	deterministic family = iota
	bernoulli
	categorical
	normal
	uniform
)

func (f family) continuous() bool { return f == normal || f == uniform }

// A Mechanism gives a variable its value. Each distribution has a uniform noise
// term u of its own.
type Mechanism struct {
	family family
	terms  []Term
}

// Equals sets a variable to a term, with no noise.
func Equals(value Term) Mechanism { return Mechanism{deterministic, []Term{value}} }

// Bernoulli gives 1 when u < p, and otherwise 0.
func Bernoulli(p Term) Mechanism { return Mechanism{bernoulli, []Term{p}} }

// Categorical gives 0, 1, 2… with these probabilities, by its quantile function at u.
func Categorical(p ...Term) Mechanism { return Mechanism{categorical, p} }

// Normal gives the normal distribution's quantile at u.
func Normal(mean, sd Term) Mechanism { return Mechanism{normal, []Term{mean, sd}} }

// Uniform gives a + u(b − a).
func Uniform(a, b Term) Mechanism { return Mechanism{uniform, []Term{a, b}} }
