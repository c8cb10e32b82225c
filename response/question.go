package response

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// A Quantity is a function of a type. It is safe for concurrent use.
type Quantity struct {
	term     *term
	unwanted bool
}

// Exact returns the quantity's value for a type. It must not be modified.
func (q Quantity) Exact(t Type) *big.Rat { return q.term.exact(t) }

// Float returns the quantity's value for a type, rounded.
func (q Quantity) Float(t Type) float64 { return q.term.approximate(t) }

// A Linear is a number that is linear in a population: the sum, over strata, of
// the mean of that stratum's quantity, in which the stratum's share is included.
type Linear []Quantity

// A Ratio is a question's value in a population. Denominator is nil if the
// question is linear.
type Ratio struct {
	Numerator, Denominator Linear
	// conditional is set if the numerator is zero wherever the denominator is.
	conditional bool
}

// NonNegative reports whether l is plainly never below zero.
func (l Linear) NonNegative() bool {
	return !slices.ContainsFunc(l, func(q Quantity) bool { return !q.term.nonNegative() })
}

// constant returns l's value if it is the same in every population.
func (l Linear) constant() (*big.Rat, bool) {
	counts := map[*term]int64{} // many strata have the same share
	for _, q := range l {
		if !q.term.isConstant() {
			return nil, false
		}
		counts[q.term]++
	}
	sum := zeroRat
	for t, count := range counts {
		sum = addRats(sum, mulRats(t.value, big.NewRat(count, 1)))
	}
	return sum, true
}

func (r Ratio) constant() (*big.Rat, bool) {
	if r.Denominator != nil {
		return nil, false
	}
	return r.Numerator.constant()
}

func (r Ratio) isConditional() bool { return r.conditional || r.Denominator == nil }

func (s *Space) scale(factor *big.Rat, l Linear) Linear {
	scaled, by := make(Linear, len(l)), s.constant(factor)
	for i, q := range l {
		scaled[i].term = s.mul(by, q.term)
	}
	return scaled
}

// mean averages a term for each arm, or one for all arms, over the design.
func (s *Space) mean(byArm []*term) Linear {
	mean := make(Linear, len(s.shares))
	for stratum, shares := range s.shares {
		if len(byArm) == 1 {
			mean[stratum].term = s.mul(s.whole[stratum].term, byArm[0])
			continue
		}
		terms := make([]*term, len(byArm))
		for arm, t := range byArm {
			terms[arm] = s.mul(s.constant(shares.At(arm)), t)
		}
		mean[stratum].term = fold(terms, s.zero, s.add)
	}
	return mean
}

// Zero returns the quantity that is 0 for everyone.
func (s *Space) Zero() Quantity { return Quantity{term: s.zero} }

var errNotLinear = errors.New("it is neither linear in the population nor a ratio of two linear terms, so no linear program gives its sharp bounds")

// To cancel a denominator would give the question a value where it has none.
var errTwoDenominators = fmt.Errorf("%w; if its denominators cancel, write it without them", errNotLinear)

// Question reads a question about the population. It refuses one that is not
// linear or a ratio of linear terms.
func (s *Space) Question(e query.Expr) (Ratio, error) {
	switch e := e.(type) {
	case query.Number:
		return Ratio{Numerator: s.scale(e.Value, s.whole)}, nil
	case query.Expect:
		return s.expectation(e)
	case query.Unary:
		if e.Op == query.Sub {
			return s.Question(query.Binary{Op: query.Mul, Left: query.Number{Value: big.NewRat(-1, 1)}, Right: e.Operand})
		}
	case query.Binary:
		if !isEvent(e) {
			return s.arithmetic(e)
		}
	}
	if !aboutPopulation(e) {
		return Ratio{}, fmt.Errorf("%s is about one person; ask for P(…) or E[…] of it", e)
	}
	return Ratio{}, fmt.Errorf("%s: %w", e, errNotLinear)
}

func aboutPopulation(e query.Expr) bool {
	switch e := e.(type) {
	case query.Expect:
		return true
	case query.Unary:
		return aboutPopulation(e.Operand)
	case query.Binary:
		return aboutPopulation(e.Left) || aboutPopulation(e.Right)
	case query.Call:
		return slices.ContainsFunc(e.Args, aboutPopulation)
	}
	return false
}

func (s *Space) expectation(e query.Expect) (Ratio, error) {
	var conditions []*term
	values, err := s.inEachArm(func(p *individual, w world) (*term, error) {
		w, err := p.intervene(w, e.Do)
		if err != nil {
			return nil, err
		}
		condition, compile := p.one, p.number
		if e.Given != nil {
			if condition, err = p.event(e.Given, w); err != nil {
				return nil, err
			}
		}
		if e.Probability {
			compile = p.event
		}
		value, err := compile(e.Of, w)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
		return p.given(condition, value), nil
	})
	if err != nil {
		return Ratio{}, err
	}
	if !slices.ContainsFunc(conditions, func(t *term) bool { return t != conditions[0] }) {
		conditions = conditions[:1]
	}
	r, err := s.product([]Linear{s.mean(values)}, []Linear{s.mean(conditions)})
	r.conditional = true
	return r, err
}

func (s *Space) arithmetic(e query.Binary) (Ratio, error) {
	left, err := s.Question(e.Left)
	if err != nil {
		return Ratio{}, err
	}
	right, err := s.Question(e.Right)
	if err != nil {
		return Ratio{}, err
	}
	var result Ratio
	switch {
	case (e.Op == query.Mul && left.Denominator != nil && right.Denominator != nil) ||
		(e.Op == query.Div && right.Denominator != nil && !right.conditional):
		err = errTwoDenominators
	case e.Op == query.Mul:
		result, err = s.product([]Linear{left.Numerator, right.Numerator}, []Linear{left.Denominator, right.Denominator})
		result.conditional = left.isConditional() && right.isConditional()
	case e.Op == query.Div:
		result, err = s.product([]Linear{left.Numerator, right.Denominator}, []Linear{left.Denominator, right.Numerator})
		_, byConstant := right.constant()
		result.conditional = byConstant && left.isConditional() && left.Denominator != nil
	case e.Op == query.Sub:
		right.Numerator = s.scale(big.NewRat(-1, 1), right.Numerator)
		fallthrough
	default:
		result, err = s.sum(left, right)
		result.conditional = left.isConditional() && right.isConditional()
	}
	if err == nil && slices.ContainsFunc(result.Numerator, func(q Quantity) bool { return q.term.bits > maxTermBits }) {
		return Ratio{}, errLongNumbers
	}
	if err != nil {
		return Ratio{}, fmt.Errorf("%s: %w", e, err)
	}
	return result, nil
}

func (s *Space) sum(left, right Ratio) (Ratio, error) {
	if _, ok := left.constant(); ok {
		left, right = right, left
	}
	if c, ok := right.constant(); ok && left.Denominator != nil {
		right = Ratio{Numerator: s.scale(c, left.Denominator), Denominator: left.Denominator}
	}
	if !slices.Equal(left.Denominator, right.Denominator) {
		return Ratio{}, errNotLinear
	}
	sum := make(Linear, len(left.Numerator))
	for i := range sum {
		sum[i].term = s.add(left.Numerator[i].term, right.Numerator[i].term)
	}
	return Ratio{Numerator: sum, Denominator: left.Denominator}, nil
}

// product multiplies the factors above and divides by those below. Nil is 1.
func (s *Space) product(above, below []Linear) (Ratio, error) {
	coefficient := oneRat
	var numerators, denominators []Linear
	for _, factor := range below {
		if c, ok := factor.constant(); ok && c.Sign() != 0 {
			coefficient = new(big.Rat).Quo(coefficient, c)
		} else if factor != nil {
			denominators = append(denominators, factor)
		}
	}
	for _, factor := range above {
		twin := slices.IndexFunc(denominators, func(d Linear) bool { return slices.Equal(d, factor) })
		switch c, ok := factor.constant(); {
		case factor == nil:
		case ok:
			coefficient = mulRats(coefficient, c)
		case twin >= 0 && len(denominators) > 1:
			// The last denominator stays, since it says where the ratio is defined.
			denominators = slices.Delete(denominators, twin, twin+1)
		default:
			numerators = append(numerators, factor)
		}
	}
	if len(numerators) > 1 || len(denominators) > 1 {
		return Ratio{}, errNotLinear
	}
	return Ratio{Numerator: s.scale(coefficient, append(numerators, s.whole)[0]), Denominator: append(denominators, nil)[0]}, nil
}
