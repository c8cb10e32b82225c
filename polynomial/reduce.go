package polynomial

import (
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// Limits on the algebra. Past them a reduction is skipped, which costs only speed or tightness.
const (
	maxExpansion   = 512       // terms that one monomial may expand to
	maxElimination = 1_000_000 // terms handled in one elimination
)

// A reduction is a system with the same solutions as another, and as few products as could be managed.
type reduction struct {
	system // whose constraints and facts are those not yet linear
	// linear are the constraints of degree 1.
	linear []constraint
	// span has the linear equations, with the identities among events.
	span  algebra.Echelon
	known map[int]exact.Q
	// impossible are the events known to have no probability.
	impossible []int
	// contradicted is set if the algebra alone shows that there is no solution.
	contradicted bool
	normal       map[int]algebra.Poly // the unknowns' normal forms, while the span stays as it is
}

func reduce(s *system) *reduction {
	r := &reduction{system: *s, known: map[int]exact.Q{}}
	r.unknowns, r.constraints, r.facts = slices.Clone(s.unknowns), slices.Clone(s.constraints), slices.Clone(s.facts)
	r.addIdentities()
	r.simplify()
	if r.invert() {
		r.simplify()
	}
	for _, f := range r.facts {
		if !f.implied {
			r.constraints = append(r.constraints, f.constraint())
		}
	}
	r.facts = nil
	return r
}

// addIdentities puts in the span what holds under every law. Writing "level 0" as
// "no other level" gives each event in a basis, which elimination then removes.
func (r *reduction) addIdentities() {
	basis := map[string]int{}
	for id, u := range r.unknowns {
		sizes := slices.Repeat([]int{1}, len(u.event))
		for i, l := range u.event {
			if l.level == 0 {
				sizes[i] = r.levelsOf(l.response)
			}
		}
		if u.event == nil || count(sizes) > maxExpansion || r.span.Work > maxElimination {
			continue
		}
		identity := algebra.Variable(id)
		for choice := range combinations(sizes) {
			var event []literal
			sign := exact.Int(-1)
			for i, l := range u.event {
				if choice[i] > 0 {
					l.level, sign = choice[i], sign.Neg()
				}
				if l.level > 0 {
					event = append(event, l)
				}
			}
			if event == nil {
				identity.AddTerm("", sign)
				continue
			}
			key := string(eventKey(nil, event))
			if _, ok := basis[key]; !ok {
				basis[key] = algebra.MaxVariables/2 + len(basis)
			}
			identity.AddTerm(algebra.Product(basis[key]), sign)
		}
		r.span.Add(identity)
	}
}

func (r *reduction) simplify() {
	const maxRounds = 6
	r.propagate()
	for round := 0; round < maxRounds && !r.contradicted && r.eliminate(); round++ {
		r.propagate()
	}
}

// propagate substitutes the unknowns that the linear equations determine, until no more are.
func (r *reduction) propagate() {
	for more := true; more && !r.contradicted; {
		size := len(r.linear)
		facts, constraints := r.facts, r.constraints
		r.facts, r.constraints = nil, nil
		for _, f := range facts {
			f.Poly = f.Given(r.known)
			if value, ok := r.known[f.scale]; ok {
				f.share, f.scale = f.share.Mul(value), none
			}
			if !r.absorb(f.constraint()) {
				r.facts = append(r.facts, f)
			}
		}
		for _, c := range constraints {
			c.Poly = c.Given(r.known)
			if !r.absorb(c) {
				r.constraints = append(r.constraints, c)
			}
		}
		more = r.learn() || len(r.linear) > size
	}
	r.question.num.Poly, r.question.den.Poly = r.question.num.Given(r.known), r.question.den.Given(r.known)
}

// absorb draws what is linear from a constraint, and reports whether that was all of it.
func (r *reduction) absorb(c constraint) bool {
	if r.vanishes(c) {
		for _, m := range c.Monomials() {
			if m.Degree() == 1 {
				r.ruleOut(m.At(0))
			}
		}
	}
	switch {
	case c.Degree() > 1:
		return false
	case c.equal:
		r.addEquation(c.Poly)
	case c.Degree() == 1:
		r.linear = append(r.linear, c)
	case c.Poly[""].Sign() < 0:
		r.contradicted = true
	}
	return true
}

// vanishes reports whether a constraint makes a sum of terms zero, none of which can be negative.
func (r *reduction) vanishes(c constraint) bool {
	sign := 0
	for m, coefficient := range c.Poly {
		if m == "" || sign == -coefficient.Sign() || slices.ContainsFunc(m.Factors(), func(u int) bool { return r.unknowns[u].Lo.Sign() < 0 }) {
			return false
		}
		sign = coefficient.Sign()
	}
	return c.equal || sign < 0
}

// addEquation reports whether a linear equation was news.
func (r *reduction) addEquation(p algebra.Poly) bool {
	rest := r.span.Add(p)
	if rest.Degree() == 0 {
		r.contradicted = r.contradicted || len(rest) > 0
		return false
	}
	r.linear, r.normal = append(r.linear, constraint{Poly: p, equal: true}), nil
	return true
}

// ruleOut sets an unknown to zero, and every event that implies it.
func (r *reduction) ruleOut(zero int) {
	r.addEquation(algebra.Variable(zero))
	event := r.unknowns[zero].event
	if event == nil || slices.Contains(r.impossible, zero) {
		return
	}
	r.impossible = append(r.impossible, zero)
	if len(r.impossible)*len(r.unknowns) > 20*maxElimination {
		return
	}
	for id, u := range r.unknowns {
		if len(u.event) > len(event) && !slices.ContainsFunc(event, func(l literal) bool { return !slices.Contains(u.event, l) }) {
			r.addEquation(algebra.Variable(id))
		}
	}
}

// learn finds the unknowns that have become determined, and reports whether there were any.
func (r *reduction) learn() bool {
	size := len(r.known)
	for id := range r.unknowns {
		if _, ok := r.known[id]; ok || r.normalForm(id).Degree() > 0 {
			continue
		}
		value := r.normalForm(id)[""]
		r.known[id], r.contradicted = value, r.contradicted || !r.unknowns[id].Holds(value)
		if value.IsZero() {
			r.ruleOut(id)
		}
	}
	return len(r.known) > size
}

func (r *reduction) normalForm(u int) algebra.Poly {
	if r.normal == nil {
		r.normal = map[int]algebra.Poly{}
	}
	if r.normal[u] == nil {
		r.normal[u] = r.span.Reduce(algebra.Variable(u))
	}
	return r.normal[u]
}

// expand writes a polynomial in the unknowns that the linear equations leave free,
// or returns nil if that is too long. It adds the number of terms to work.
func (r *reduction) expand(p algebra.Poly, work *int) algebra.Poly {
	sum := algebra.Poly{}
	for _, m := range p.Monomials() {
		term := algebra.Constant(p[m])
		for _, u := range m.Factors() {
			if len(term)*len(r.normalForm(u)) > maxExpansion || *work > maxElimination {
				return nil
			}
			term = term.Times(r.normalForm(u))
			*work += len(term)
		}
		sum.AddScaled(term, exact.One)
	}
	return sum
}

// eliminate treats each product as an unknown of its own. It finds the equations
// that others imply or make linear, and reports whether it found a new linear one.
func (r *reduction) eliminate() bool {
	var span algebra.Echelon
	var found []algebra.Poly
	// settled reports whether an equation is linear, or nothing, given those before.
	settled := func(p algebra.Poly) bool {
		expanded := r.expand(p, &span.Work)
		if expanded == nil {
			return false
		}
		rest := span.Add(expanded)
		if rest.Degree() <= 1 {
			found = append(found, rest)
		}
		return rest.Degree() <= 1
	}
	// Short equations come first, so that the long ones are those dropped.
	slices.SortStableFunc(r.facts, func(f, g fact) int { return len(f.Poly) - len(g.Poly) })
	for i, f := range r.facts {
		if !f.implied {
			r.facts[i].implied = settled(f.constraint().Poly)
		}
	}
	r.constraints = slices.DeleteFunc(r.constraints, func(c constraint) bool { return c.equal && settled(c.Poly) && !c.tightens })
	reduced := func(p algebra.Poly) algebra.Poly {
		expanded := r.expand(p, &span.Work)
		if expanded == nil {
			return p
		}
		return span.Reduce(expanded)
	}
	linearised := func(p algebra.Poly) algebra.Poly {
		rest := reduced(p)
		if rest.Degree() < min(2, p.Degree()) {
			return rest
		}
		return p
	}
	// A conditional mean can be known although the chance of its condition is not.
	for _, q := range r.quotients {
		if value, ok := reduced(q.num).Over(reduced(algebra.Variable(q.condition))); ok && value.Degree() <= 1 {
			found = append(found, algebra.Variable(q.value).Minus(value))
		}
	}
	r.question.num.Poly, r.question.den.Poly = linearised(r.question.num.Poly), linearised(r.question.den.Poly)
	news := false
	for i, c := range r.constraints {
		if !c.equal {
			r.constraints[i].Poly = linearised(c.Poly)
			news = news || r.constraints[i].Degree() <= 1
		}
	}
	for _, p := range found {
		news = r.addEquation(p) || news
	}
	return news
}
