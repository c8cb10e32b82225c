package polynomial

import (
	"fmt"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
)

// conditionFloor is the least probability of a condition that the search for a witness tries.
const conditionFloor = 1e-5

// A quantity is a polynomial with an interval that holds its value in every population.
type quantity struct {
	algebra.Poly
	span exact.Interval
}

func fixed(c exact.Q) quantity { return quantity{algebra.Constant(c), exact.Point(c)} }

func (q quantity) scaled(c exact.Q) quantity {
	return quantity{q.Scaled(c), q.span.Mul(exact.Point(c))}
}
func (q quantity) negated() quantity        { return q.scaled(exact.Int(-1)) }
func (q quantity) plus(r quantity) quantity { return quantity{q.Plus(r.Poly), q.span.Add(r.span)} }

// A fraction is a ratio of two quantities.
type fraction struct{ num, den quantity }

func whole(q quantity) fraction { return fraction{q, fixed(exact.One)} }

// unit is the size that the fraction has when both its terms are as large as they can be.
func (f fraction) unit() float64 { return unitOf(f.num.span).Quo(unitOf(f.den.span)).Float() }

// define returns a new unknown that equals a quantity, in units of its largest value.
func (s *system) define(q quantity) (u int, unit exact.Q) {
	unit = unitOf(q.span)
	q = q.scaled(exact.One.Quo(unit))
	u = s.auxiliary(q.span)
	s.equate(algebra.Variable(u), q.Poly)
	return u, unit
}

func unitOf(span exact.Interval) exact.Q {
	if span.Magnitude().IsZero() {
		return exact.One
	}
	return span.Magnitude()
}

// times multiplies two quantities. Naming each sum keeps the product to one term.
func (s *system) times(q, r quantity) quantity {
	factors := [2]algebra.Poly{q.Poly, r.Poly}
	for i, factor := range [2]quantity{q, r} {
		if len(factor.Poly) > 1 && q.Degree() > 0 && r.Degree() > 0 {
			u, unit := s.define(factor)
			factors[i] = scaled(unit, u)
		}
	}
	return quantity{factors[0].Times(factors[1]), q.span.Mul(r.span)}
}

// state adds a question, unless it is nil, and the assumptions.
func (s *system) state(question query.Expr, assumptions []query.Expr) error {
	s.question = whole(fixed(exact.Q{}))
	if question != nil {
		var err error
		if s.question, err = s.population(question, true); err != nil {
			return err
		}
	}
	for _, r := range s.responses {
		s.asked[s.variables[r.variable].district] = true
	}
	for _, e := range assumptions {
		if err := s.assume(e); err != nil {
			return fmt.Errorf("the assumption %s: %w", e, err)
		}
	}
	return nil
}

// population reads an expression in probabilities and means. In a question, each
// condition must be possible; in an assumption, one that is not makes it hold.
func (s *system) population(e query.Expr, inQuestion bool) (fraction, error) {
	switch e := e.(type) {
	case query.Number:
		return whole(fixed(exact.FromRat(e.Value))), nil
	case query.Expect:
		return s.expectation(e, inQuestion)
	case query.Unary:
		if e.Op == query.Sub {
			f, err := s.population(e.Operand, inQuestion)
			return fraction{f.num.negated(), f.den}, err
		}
	case query.Binary:
		if !query.IsEvent(e) {
			return s.arithmetic(e, inQuestion)
		}
	case query.Var:
		return fraction{}, fmt.Errorf("%s is about one person; put it inside P(…) or E[…]", e)
	}
	return fraction{}, fmt.Errorf("%s cannot be bounded; combine probabilities and means with +, -, * and /", e)
}

func (s *system) arithmetic(e query.Binary, inQuestion bool) (fraction, error) {
	if one, ok := underOneCondition(e); ok {
		return s.expectation(one, inQuestion)
	}
	left, err := s.population(e.Left, inQuestion)
	if err != nil {
		return left, err
	}
	right, err := s.population(e.Right, inQuestion)
	if err != nil {
		return right, err
	}
	var result fraction
	switch e.Op {
	case query.Mul:
		result = fraction{s.times(left.num, right.num), s.times(left.den, right.den)}
	case query.Div:
		result = fraction{s.times(left.num, right.den), s.times(left.den, right.num)}
	default:
		if e.Op == query.Sub {
			right.num = right.num.negated()
		}
		result = fraction{s.times(left.num, right.den).plus(s.times(right.num, left.den)), s.times(left.den, right.den)}
	}
	if result.den.Degree() == 0 && len(result.den.Poly) > 0 {
		return whole(result.num.scaled(exact.One.Quo(result.den.Poly[""]))), nil
	}
	return result, nil
}

// underOneCondition writes E[A | C] ± E[B | C] as E[A ± B | C], which needs one quotient and not two.
func underOneCondition(e query.Binary) (query.Expect, bool) {
	left, leftOK := e.Left.(query.Expect)
	right, rightOK := e.Right.(query.Expect)
	if !leftOK || !rightOK || left.Given == nil || e.Op != query.Add && e.Op != query.Sub {
		return left, false
	}
	one := query.Expect{Of: query.Binary{Op: e.Op, Left: left.Of, Right: right.Of}, Given: left.Given, Do: left.Do}
	return one, one.String() == query.Expect{Of: one.Of, Given: right.Given, Do: right.Do}.String()
}

func (s *system) expectation(e query.Expect, inQuestion bool) (fraction, error) {
	num, err := s.partialMean(e, e.Of)
	if err != nil || e.Given == nil {
		return whole(num), err
	}
	den, err := s.partialMean(e, query.Number{Value: exact.One.Rat()})
	if err != nil || !inQuestion {
		return fraction{num, den}, err
	}
	den.span = exact.Unit
	condition, _ := s.define(den)
	s.unknowns[condition].floor = conditionFloor
	unit := unitOf(num.span)
	inUnits := num.scaled(exact.One.Quo(unit))
	value := s.auxiliary(inUnits.span)
	if cancelled, ok := inUnits.Over(den.Poly); ok {
		s.equate(algebra.Variable(value), cancelled)
	} else {
		s.equate(algebra.Poly{algebra.Product(condition, value): exact.One}, inUnits.Poly)
	}
	s.quotients = append(s.quotients, quotient{value, condition, inUnits.Poly})
	return whole(quantity{scaled(unit, value), num.span}), nil
}

// partialMean returns the mean of a part of e, counting 0 for those outside e's condition.
// It takes a sum term by term, so that no event joins worlds needlessly.
func (s *system) partialMean(e query.Expect, of query.Expr) (quantity, error) {
	if sum, ok := of.(query.Binary); ok && (sum.Op == query.Add || sum.Op == query.Sub) {
		left, err := s.partialMean(e, sum.Left)
		if err != nil {
			return left, err
		}
		right, err := s.partialMean(e, sum.Right)
		if sum.Op == query.Sub {
			right = right.negated()
		}
		return left.plus(right), err
	}
	return s.mean(func(p *person, w world) exact.Q {
		w = p.intervene(w, e.Do)
		if e.Given != nil && !p.holds(e.Given, w) {
			return exact.Q{}
		}
		return p.number(of, w)
	})
}

// assume adds a statement about everyone, or a limit. A strict limit is read as the weak one.
func (s *system) assume(e query.Expr) error {
	both, isBinary := e.(query.Binary)
	if isBinary && both.Op == query.And {
		if err := s.assume(both.Left); err != nil {
			return err
		}
		return s.assume(both.Right)
	}
	if query.IsEvent(e) && !query.AboutPopulation(e) {
		exceptions, err := s.mean(func(p *person, w world) exact.Q { return indicator(!p.holds(e, w)) })
		s.equate(exceptions.Poly, nil)
		return err
	}
	if !isBinary || !both.Op.IsComparison() || both.Op == query.NotEqual {
		return fmt.Errorf("it must be a statement about everyone, or compare probabilities and means by <=, >= or =")
	}
	excess := query.Binary{Op: query.Sub, Left: both.Left, Right: both.Right}
	if both.Op == query.Less || both.Op == query.LessEqual {
		excess.Left, excess.Right = both.Right, both.Left
	}
	f, err := s.population(excess, false)
	if err != nil {
		return err
	}
	if both.Op != query.Equal {
		f = s.withPositiveDenominator(f)
	}
	s.constraints = append(s.constraints, constraint{Poly: f.num.Poly, equal: both.Op == query.Equal})
	return nil
}

// withPositiveDenominator returns an equal fraction whose denominator is never negative.
func (s *system) withPositiveDenominator(f fraction) fraction {
	switch {
	case f.den.span.Lo.Sign() >= 0:
		return f
	case f.den.span.Hi.Sign() <= 0:
		return fraction{f.num.negated(), f.den.negated()}
	}
	u, unit := s.define(f.den)
	den := quantity{scaled(unit, u), f.den.span}
	square := s.times(den, den)
	square.span.Lo = exact.Q{}
	return fraction{s.times(f.num, den), square}
}
