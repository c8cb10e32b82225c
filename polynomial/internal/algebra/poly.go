// Package algebra has sparse polynomials with rational coefficients, and
// Gaussian elimination on them.
package algebra

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A Monomial is a product of variables: their numbers in ascending order, three bytes each.
type Monomial string

// MaxVariables is one more than the highest number of a variable.
const MaxVariables = 1 << 24

// Product returns the product of some variables, whose list it sorts.
func Product(variables ...int) Monomial {
	slices.Sort(variables)
	bytes := make([]byte, 0, 48)
	for _, v := range variables {
		bytes = append(bytes, byte(v>>16), byte(v>>8), byte(v))
	}
	return Monomial(bytes)
}

// Degree is the number of factors.
func (m Monomial) Degree() int { return len(m) / 3 }

// At returns factor i.
func (m Monomial) At(i int) int { return int(m[3*i])<<16 | int(m[3*i+1])<<8 | int(m[3*i+2]) }

// Without returns m less factor i.
func (m Monomial) Without(i int) Monomial { return m[:3*i] + m[3*i+3:] }

// Factors lists the variables.
func (m Monomial) Factors() []int {
	factors := make([]int, m.Degree())
	for i := range factors {
		factors[i] = m.At(i)
	}
	return factors
}

// Times returns m·n.
func (m Monomial) Times(n Monomial) Monomial {
	if m == "" || n == "" {
		return m + n
	}
	return Product((m + n).Factors()...)
}

// compare orders monomials by degree, and then by their variables.
func compare(m, n Monomial) int { return cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)) }

// A Poly is a polynomial. It holds no zero coefficient.
type Poly map[Monomial]exact.Q

// Constant returns a polynomial without variables.
func Constant(c exact.Q) Poly {
	p := Poly{}
	p.AddTerm("", c)
	return p
}

// Variable returns the polynomial that is one variable.
func Variable(v int) Poly { return Poly{Product(v): exact.One} }

// AddTerm adds c·m to p.
func (p Poly) AddTerm(m Monomial, c exact.Q) {
	sum := p[m].Add(c)
	if sum.IsZero() {
		delete(p, m)
	} else {
		p[m] = sum
	}
}

// AddScaled adds c·q to p.
func (p Poly) AddScaled(q Poly, c exact.Q) {
	for m, coefficient := range q {
		p.AddTerm(m, coefficient.Mul(c))
	}
}

// Scaled returns c·p.
func (p Poly) Scaled(c exact.Q) Poly {
	scaled := make(Poly, len(p))
	scaled.AddScaled(p, c)
	return scaled
}

// Plus returns p + q.
func (p Poly) Plus(q Poly) Poly {
	sum := p.Scaled(exact.One)
	sum.AddScaled(q, exact.One)
	return sum
}

// Minus returns p − q.
func (p Poly) Minus(q Poly) Poly { return p.Plus(q.Scaled(exact.Int(-1))) }

// Times returns p·q.
func (p Poly) Times(q Poly) Poly {
	product := Poly{}
	for m, a := range p {
		for n, b := range q {
			product.AddTerm(m.Times(n), a.Mul(b))
		}
	}
	return product
}

// lead is the highest term.
func (p Poly) lead() (lead Monomial) {
	for m := range p {
		if compare(m, lead) > 0 {
			lead = m
		}
	}
	return lead
}

// Over returns p/q if that is a polynomial of a few hundred terms at most.
func (p Poly) Over(q Poly) (Poly, bool) {
	const mostTerms = 512
	quotient, rest, divisor := Poly{}, p.Scaled(exact.One), q.lead()
	for len(rest) > 0 && len(q) > 0 && len(quotient) < mostTerms {
		m := rest.lead()
		c := rest[m].Quo(q[divisor])
		for _, v := range divisor.Factors() {
			i := slices.Index(m.Factors(), v)
			if i < 0 {
				return nil, false
			}
			m = m.Without(i)
		}
		quotient.AddTerm(m, c)
		rest.AddScaled(q.Times(Poly{m: c}), exact.Int(-1))
	}
	return quotient, len(rest) == 0 && len(q) > 0
}

// Degree is the highest degree of a term.
func (p Poly) Degree() int {
	degree := 0
	for m := range p {
		degree = max(degree, m.Degree())
	}
	return degree
}

// Monomials lists the terms in ascending order.
func (p Poly) Monomials() []Monomial { return slices.SortedFunc(maps.Keys(p), compare) }

// Key returns a text that two polynomials share only if they are equal.
func (p Poly) Key() string {
	var key strings.Builder
	for _, m := range p.Monomials() {
		key.WriteString(string(rune(m.Degree())) + string(m) + p[m].String() + ";")
	}
	return key.String()
}

// Given returns p with some variables replaced by their values.
func (p Poly) Given(values map[int]exact.Q) Poly {
	result := make(Poly, len(p))
	for m, c := range p {
		for i := m.Degree() - 1; i >= 0; i-- {
			if value, ok := values[m.At(i)]; ok {
				m, c = m.Without(i), c.Mul(value)
			}
		}
		result.AddTerm(m, c)
	}
	return result
}

// Value evaluates p.
func (p Poly) Value(values []exact.Q) exact.Q {
	var sum exact.Q
	for m, c := range p {
		for i := range m.Degree() {
			c = c.Mul(values[m.At(i)])
		}
		sum = sum.Add(c)
	}
	return sum
}

// Range encloses the values of p while each variable stays in its interval.
func (p Poly) Range(interval func(v int) exact.Interval) exact.Interval {
	var sum exact.Interval
	for m, c := range p {
		term := exact.Point(c)
		for i := range m.Degree() {
			term = term.Mul(interval(m.At(i)))
		}
		sum = sum.Add(term)
	}
	return sum
}
