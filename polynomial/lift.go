package polynomial

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/bilinear"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A lifting is a system as a bilinear program, with a variable for each product.
type lifting struct {
	bilinear.Program
	*system
	// shares and columns give the variable of each share and unknown that has one, or none.
	shares  []int
	columns map[int]int
	// monomials are the products, each with the unknown that stands for it.
	monomials []algebra.Monomial
	named     map[algebra.Monomial]int
}

// newLifting starts with the cliques' shares, less those of impossible events, and the auxiliary unknowns.
// It adds unknowns to the system.
func newLifting(s *system, impossible []int) *lifting {
	l := &lifting{system: s, shares: make([]int, s.numShares()), columns: map[int]int{}, named: map[algebra.Monomial]int{}}
	for _, u := range impossible {
		for _, share := range s.sharesOf(u) {
			l.shares[share] = none
		}
	}
	for share := range l.shares {
		if l.shares[share] != none {
			l.shares[share] = len(l.Variables)
			l.Variables = append(l.Variables, bilinear.Variable{Interval: exact.Unit, Capped: true})
		}
	}
	for _, b := range s.balances() {
		sum := map[int]exact.Q{}
		l.addShares(sum, b.left, exact.One)
		l.addShares(sum, b.right, exact.Int(-1))
		l.addRow(formOf(sum, indicator(b.right == nil).Neg()), true)
	}
	for id, u := range s.unknowns {
		if u.event == nil {
			l.column(id)
		}
	}
	return l
}

func (l *lifting) addShares(sum map[int]exact.Q, shares []int, c exact.Q) {
	for _, share := range shares {
		if j := l.shares[share]; j != none {
			sum[j] = sum[j].Add(c)
		}
	}
}

func formOf(sum map[int]exact.Q, constant exact.Q) bilinear.Form {
	form := bilinear.Form{Constant: constant}
	for _, j := range slices.Sorted(maps.Keys(sum)) {
		if !sum[j].IsZero() {
			form.Terms = append(form.Terms, bilinear.Term{Variable: j, Coefficient: sum[j]})
		}
	}
	return form
}

func (l *lifting) addRow(form bilinear.Form, equal bool) {
	if len(form.Terms) > 0 || !form.Constant.IsZero() {
		l.Rows = append(l.Rows, bilinear.Row{Form: form, Equal: equal})
	}
}

// column returns an unknown's own variable. An event has one only if it is a factor.
func (l *lifting) column(id int) int {
	if j, ok := l.columns[id]; ok {
		return j
	}
	j, u := len(l.Variables), l.unknowns[id]
	l.columns[id] = j
	l.Variables = append(l.Variables, bilinear.Variable{Interval: u.Interval, Capped: u.event != nil, Floor: u.floor, Group: u.group})
	if u.event != nil {
		sum := map[int]exact.Q{j: exact.Int(-1)}
		l.addShares(sum, l.sharesOf(id), exact.One)
		l.addRow(formOf(sum, exact.Q{}), true)
	}
	return j
}

// unknownFor returns the unknown that equals a monomial. Factors are multiplied in
// causal order, so that the partial products are probabilities that others share.
func (l *lifting) unknownFor(m algebra.Monomial) int {
	if m.Degree() == 1 {
		return m.At(0)
	}
	if id, ok := l.named[m]; ok {
		return id
	}
	rank := func(u int) int {
		if group := l.unknowns[u].group; group < len(l.variables) {
			return slices.Index(l.order, group)
		}
		return len(l.variables) + u
	}
	factors := m.Factors()
	last := slices.MaxFunc(factors, func(a, b int) int { return cmp.Or(rank(a)-rank(b), a-b) })
	rest := l.unknownFor(m.Without(slices.Index(factors, last)))
	id := l.add(unknown{Interval: l.interval(rest).Mul(l.interval(last)), group: none})
	l.Products = append(l.Products, bilinear.Product{A: l.column(rest), B: l.column(last), Z: l.column(id)})
	l.named[m], l.monomials = id, append(l.monomials, m)
	return id
}

func (l *lifting) form(p algebra.Poly) bilinear.Form {
	sum := map[int]exact.Q{}
	for _, m := range p.Monomials() {
		if m == "" {
			continue
		}
		id := l.unknownFor(m)
		if l.unknowns[id].event != nil {
			l.addShares(sum, l.sharesOf(id), p[m])
		} else {
			sum[l.column(id)] = sum[l.column(id)].Add(p[m])
		}
	}
	return formOf(sum, p[""])
}

func (l *lifting) constrain(constraints ...constraint) {
	for _, c := range constraints {
		l.addRow(l.form(c.Poly), c.equal)
	}
}

// An objective is one end of a question as a program to minimise.
type objective struct {
	*lifting
	parts []*bilinear.Part
	// unit is what 1 in the program is worth in the question. It is negative at the upper end.
	unit exact.Q
	// span holds the minimum. Past its ends a ratio is not followed, unless the lower one is firm.
	span        exact.Interval
	firm, ratio bool
}

// maxRatio is the largest ratio that is told from infinity, in units of its terms' ranges.
const maxRatio = 1 << 16

// objective lifts the reduction for the lower or the upper end. Its denominator must not be zero.
func (r *reduction) objective(upper bool) (*objective, error) {
	s := r.system
	s.unknowns, s.constraints = slices.Clone(s.unknowns), slices.Clone(s.constraints)
	o, f := &objective{firm: true, unit: exact.One}, s.question
	if upper {
		f.num, o.unit = f.num.negated(), exact.Int(-1)
	}
	goal := f.num
	if f.den.Degree() == 0 {
		goal = goal.scaled(exact.One.Quo(f.den.Poly[""]))
		o.unit, goal = o.unit.Mul(unitOf(goal.span)), goal.scaled(exact.One.Quo(unitOf(goal.span)))
	} else {
		// The least t with t·den ≥ num is the ratio, wherever that is defined.
		f = s.withPositiveDenominator(f)
		den, denUnit := s.define(f.den)
		s.unknowns[den].floor = conditionFloor
		numUnit := unitOf(f.num.span)
		o.unit, o.ratio, o.firm = o.unit.Mul(numUnit).Quo(denUnit), true, f.num.span.Lo.Sign() >= 0
		goal.span = exact.Interval{Lo: exact.Int(-maxRatio).Mul(indicator(!o.firm)), Hi: exact.Int(maxRatio).Mul(indicator(f.num.span.Hi.Sign() > 0))}
		t := s.auxiliary(goal.span)
		goal.Poly = algebra.Variable(t)
		s.constraints = append(s.constraints, constraint{Poly: algebra.Poly{algebra.Product(t, den): numUnit}.Minus(f.num.Poly)})
	}
	o.lifting, o.span = newLifting(&s, r.impossible), goal.span
	o.constrain(r.linear...)
	o.constrain(s.constraints...)
	o.Objective = o.form(goal.Poly)
	r.relateProducts(o.lifting)
	o.parts = o.Parts()
	for _, part := range o.parts {
		size := float64(len(part.Rows)+2*len(part.Products)) * float64(len(part.Variables))
		if len(part.Products) > 0 && size > maxRelaxation {
			return nil, tooLarge("entries in a relaxation", maxRelaxation)
		}
	}
	return o, nil
}

// relateProducts adds the linear equations among products that follow from those among
// their factors, such as a·b + a·(1 − b) = a, which McCormick's rows alone would miss.
func (r *reduction) relateProducts(l *lifting) {
	var span algebra.Echelon
	for _, m := range l.monomials {
		expanded := r.expand(algebra.Poly{m: exact.One}, &span.Work)
		if expanded == nil {
			continue
		}
		expanded.AddTerm(algebra.Product(l.named[m]), exact.Int(-1))
		rest := span.Add(expanded)
		if rest.Degree() == 1 {
			l.constrain(constraint{Poly: rest, equal: true})
		}
	}
	r.multiplyLimits(l, &span)
}

// multiplyLimits adds each limit times an event's probability, and times its complement, where
// that needs no new product (Sherali and Adams, 1990). Cornfield's inequality is such a row.
// The span has the products that there are.
func (r *reduction) multiplyLimits(l *lifting, span *algebra.Echelon) {
	var factors []int
	for _, m := range l.monomials {
		factors = append(factors, m.Factors()...)
	}
	factors = slices.DeleteFunc(union(factors), func(u int) bool { return l.unknowns[u].event == nil })
	for _, c := range slices.Concat(r.linear, r.constraints) {
		// McCormick's rows have the limits on one unknown already.
		if c.equal || c.Degree() == 1 && len(c.Poly) == 1+c.Poly[""].Abs().Sign() {
			continue
		}
		for _, u := range factors {
			expanded := r.expand(c.Times(algebra.Variable(u)), &span.Work)
			if expanded == nil {
				continue
			}
			product := span.Reduce(expanded)
			if product.Degree() <= 1 {
				l.constrain(constraint{Poly: product}, constraint{Poly: c.Minus(product)})
			}
		}
	}
}
