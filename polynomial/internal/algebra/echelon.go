package algebra

import "github.com/ivbounds/ivbounds/polynomial/internal/exact"

// An Echelon is the linear span of some polynomials that are all zero. Terms of
// high degree are eliminated first, and then variables with high numbers. The
// zero value is empty.
type Echelon struct {
	// Work counts the terms handled so far.
	Work int

	rows map[Monomial]Poly // by the leading term, whose coefficient is 1
}

// Reduce returns the normal form of p, which is equal to p wherever the span is zero.
func (e *Echelon) Reduce(p Poly) Poly {
	p = p.Scaled(exact.One)
	for {
		var lead Monomial
		var row Poly
		for m := range p {
			if row != nil && compare(m, lead) < 0 {
				continue
			}
			if candidate, ok := e.rows[m]; ok {
				lead, row = m, candidate
			}
		}
		e.Work += len(p)/8 + len(row)
		if row == nil {
			return p
		}
		p.AddScaled(row, p[lead].Neg())
	}
}

// Add puts p in the span, and returns its normal form from before. That is empty
// if p was there already, and a constant if p contradicts the rest; neither is kept.
func (e *Echelon) Add(p Poly) Poly {
	p = e.Reduce(p)
	lead := p.lead()
	if lead != "" {
		if e.rows == nil {
			e.rows = map[Monomial]Poly{}
		}
		e.rows[lead] = p.Scaled(exact.One.Quo(p[lead]))
	}
	return p
}

// Groups is a partition of the numbers from 0, by union and find.
type Groups []int

// NewGroups returns n numbers, each in a group of its own.
func NewGroups(n int) Groups {
	g := make(Groups, n)
	for i := range g {
		g[i] = i
	}
	return g
}

// Find returns the lowest member of i's group.
func (g Groups) Find(i int) int {
	for g[i] != i {
		g[i] = g[g[i]]
		i = g[i]
	}
	return i
}

// Join merges the groups of some numbers.
func (g Groups) Join(members ...int) {
	for _, member := range members {
		a, b := g.Find(members[0]), g.Find(member)
		g[max(a, b)] = min(a, b)
	}
}
