package scm

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/query"
)

// Errors of a query that has no value.
var (
	ErrUndefined  = errors.New("divides by zero")
	ErrImpossible = errors.New("is impossible in this model")
)

func undefined(e query.Expr) error { return fmt.Errorf("%v %w", e, ErrUndefined) }

// A Method is a way to evaluate a query.
type Method string

// The methods, in the order in which they are tried.
const (
	// Enumeration sums over every combination of discrete values that matters.
	Enumeration Method = "enumeration"
	// ClosedForm solves a linear Gaussian model, given evidence that is
	// equalities, for a polynomial of degree two or less or for one comparison.
	ClosedForm Method = "closed-form"
	// MonteCarlo averages over random units.
	MonteCarlo Method = "monte-carlo"
)

// Options control Monte Carlo evaluation. The zero value is ready to use.
type Options struct {
	Seed uint64
	// Draws is the number of units, from [MinDraws] to [MaxDraws]. The default,
	// 0, is a million, or fewer if the query depends on hundreds of variables.
	Draws int64
}

// An Answer is the value of a query.
type Answer struct {
	Query query.Expr
	Value float64
	// Exact is the value as a fraction. It is nil after Monte Carlo, or if an
	// irrational function was used, when Value is good to about 15 digits.
	Exact *big.Rat
	// Method is the last of the methods that any part of the query needed.
	Method Method
	// StandardError, Draws and Seed are set by Monte Carlo.
	StandardError float64
	Draws         int64
	Seed          uint64
}

// Query parses a query and evaluates it.
func (m *Model) Query(ctx context.Context, text string, options Options) (Answer, error) {
	e, err := query.Parse(text, m.Scope())
	if err != nil {
		return Answer{}, err
	}
	return m.Evaluate(ctx, e, options)
}

// Evaluate returns the value of a formula in probabilities and expectations,
// each found by the first [Method] that can.
//
// A plain variable in a setting's value is read in the submodel, so
// do(X=1, W=L) is a policy that reads L after X is set; the variable being set
// reads the value that it would otherwise have had. A counterfactual there,
// such as M(X=0), is read in its own world.
//
// The error wraps [ErrUndefined] or [ErrImpossible] if the query has no value,
// and is an [*Error] if a mechanism is at fault.
func (m *Model) Evaluate(ctx context.Context, e query.Expr, options Options) (Answer, error) {
	if options.Draws != 0 && (options.Draws < MinDraws || options.Draws > MaxDraws) {
		return Answer{}, fmt.Errorf("the number of draws must be from %d to %d", MinDraws, int64(MaxDraws))
	}
	whole, parts, err := m.split(e)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Query: e, Method: Enumeration}
	c := &calculator{values: make([]*big.Rat, len(parts))}
	sampled := map[int]*expectation{}
	for i, part := range parts {
		if err := ctx.Err(); err != nil {
			return Answer{}, err
		}
		x, err := m.expectation(part)
		if err != nil {
			return Answer{}, err
		}
		value, rounded, err := x.enumerate()
		if errors.Is(err, ErrContinuous) || errors.Is(err, ErrTooLarge) {
			answer.Method = ClosedForm
			value, rounded, err = solveLinear(x)
		}
		if err != nil {
			return Answer{}, err
		}
		c.values[i], c.rounded = value, c.rounded || rounded
		if value == nil {
			sampled[i] = x
		}
	}
	if len(sampled) > 0 {
		return estimate(ctx, e, whole, c, sampled, options)
	}
	c.unlimited = true
	value := c.eval(whole)
	if value == nil {
		return Answer{}, undefined(e)
	}
	answer.Value = toFloat(value)
	if !isFinite(answer.Value) {
		return Answer{}, fmt.Errorf("the value of %v is too large to hold", e)
	}
	if !c.rounded {
		answer.Exact = new(big.Rat).Set(value)
	}
	return answer, nil
}

// maxParts bounds the distinct probabilities and expectations in a query.
const maxParts = 1000

// split returns a query's distinct expectations, and the query as a formula in their positions.
func (m *Model) split(e query.Expr) (*formula, []query.Expect, error) {
	var parts []query.Expect
	positions := map[string]int{}
	net := newNetwork(m)
	whole := net.translate(e, func(leaf query.Expr) *formula {
		part, ok := leaf.(query.Expect)
		if !ok {
			net.fail(fmt.Errorf("%v differs from unit to unit: put it inside P(…) or E[…]", leaf))
			return nil
		}
		text := part.String()
		if _, ok := positions[text]; !ok {
			positions[text], parts = len(parts), append(parts, part)
		}
		return reference(positions[text])
	}, false)
	if len(parts) > maxParts {
		net.fail(fmt.Errorf("the query is past the limit of %d probabilities and expectations", maxParts))
	}
	return whole, parts, net.err
}

// An expectation is one P(…) or E[…] with its network.
type expectation struct {
	expr      query.Expect
	net       *network
	of, given int
	// conditions are the parts of the evidence, all of which must hold.
	conditions []*formula
}

func (m *Model) expectation(e query.Expect) (*expectation, error) {
	net := newNetwork(m)
	x := &expectation{expr: e, net: net}
	w := net.under(net.factual, e.Do)
	if e.Given != nil {
		for _, condition := range operands(nil, e.Given, query.And) {
			x.conditions = append(x.conditions, net.in(w, condition))
		}
	}
	x.given = net.nodeFor(net.chain(opAnd, append([]*formula{constant(one)}, x.conditions...), true))
	of := net.in(w, e.Of)
	if e.Probability && !query.IsEvent(e.Of) {
		of = operation(opNotEqual, of, constant(zero))
	}
	x.of = net.nodeFor(of)
	return x, net.err
}

func (x *expectation) impossible() error {
	return fmt.Errorf("the evidence %v %w, so %v has no value", x.expr.Given, ErrImpossible, x.expr)
}

func (x *expectation) enumerate() (value *big.Rat, rounded bool, err error) {
	e := newEnumeration(x.net, fullWork)
	nodes := []int{x.of, x.given}
	outcomes, err := e.run(nodes, nodes)
	if err != nil {
		return nil, false, err
	}
	var sum, total, product big.Rat
	for _, o := range outcomes {
		of, given := o.Values[0], o.Values[1]
		if given != nil && given.Sign() == 0 {
			continue
		}
		if of == nil || given == nil {
			return nil, false, undefined(x.expr)
		}
		e.steps += bits(&sum) / 64
		if e.exhausted() {
			return nil, false, ErrTooLarge
		}
		sum.Add(&sum, product.Mul(of, o.Probability))
		total.Add(&total, o.Probability)
	}
	if total.Sign() == 0 {
		return nil, false, x.impossible()
	}
	return sum.Quo(&sum, &total), e.rounded, nil
}
