// Package bilinear minimises a linear function subject to linear rows and to
// products z = a·b, over a box.
//
// The method is branch and bound on McCormick's (1976) relaxation, in floating
// point. Any multipliers of the rows give a valid bound over a box (Neumaier and
// Shcherbina, 2004), so rounding can weaken a bound but never falsify it. A
// feasible point is found in floating point too, and then made exact by [lp.Solve].
// [Program.Check] confirms a proof in rational arithmetic, with no solver.
package bilinear

import (
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A Program is a problem to minimise.
type Program struct {
	Variables []Variable
	Rows      []Row
	// Products come after those that define their factors.
	Products  []Product
	Objective Form
}

// A Variable is an unknown in its interval.
type Variable struct {
	exact.Interval
	// Capped is set if the rows imply the upper limit.
	Capped bool
	// Floor, if not zero, says that the variable must be positive. It is the
	// least value tried in the search for a feasible point.
	Floor float64
	// Group is shared by variables that are best fixed together. It is negative for a product.
	Group int
}

// A Term is a multiple of a variable.
type Term struct {
	Variable    int
	Coefficient exact.Q
}

// A Form is an affine function. No variable appears twice.
type Form struct {
	Terms    []Term
	Constant exact.Q
}

// Value evaluates the form.
func (f Form) Value(x []exact.Q) exact.Q {
	sum := f.Constant
	for _, t := range f.Terms {
		sum = sum.Add(t.Coefficient.Mul(x[t.Variable]))
	}
	return sum
}

// A Row says that a form is at least zero or, if Equal, exactly zero.
type Row struct {
	Form
	Equal bool
}

// A Product says that variable Z is A times B.
type Product struct{ Z, A, B int }

// A box has an interval for each variable.
type box []exact.Interval

func (p *Program) box() box {
	b := make(box, len(p.Variables))
	for j, v := range p.Variables {
		b[j] = v.Interval
	}
	return b
}

// The rows of a relaxation are numbered: first the program's, then four for each
// product, and last the cutoff, which says that the objective is at most some value.
func (p *Program) envelopeRow(product, corner int) int { return len(p.Rows) + 4*product + corner }
func (p *Program) cutoffRow() int                      { return p.envelopeRow(len(p.Products), 0) }

// corner says at which ends of A and B one of McCormick's four rows is tight.
// The row is sign·(A − a)(B − b) ≥ 0, with Z for A·B.
func corner(k int) (highA, highB bool, sign int) {
	highA, highB = k&1 != 0, k&2 != 0
	if highA == highB {
		return highA, highB, 1
	}
	return highA, highB, -1
}

func end(i exact.Interval, high bool) exact.Q {
	if high {
		return i.Hi
	}
	return i.Lo
}

// row returns a row of the relaxation over a box.
func (p *Program) row(i int, b box, cutoff exact.Q) Row {
	if i < len(p.Rows) {
		return p.Rows[i]
	}
	if i == p.cutoffRow() {
		form := Form{Constant: cutoff.Sub(p.Objective.Constant)}
		for _, t := range p.Objective.Terms {
			form.Terms = append(form.Terms, Term{t.Variable, t.Coefficient.Neg()})
		}
		return Row{Form: form}
	}
	product := p.Products[(i-len(p.Rows))/4]
	highA, highB, side := corner((i - len(p.Rows)) % 4)
	atA, atB, sign := end(b[product.A], highA), end(b[product.B], highB), exact.Int(side)
	terms := []Term{{product.Z, sign}, {product.A, sign.Mul(atB).Neg()}, {product.B, sign.Mul(atA).Neg()}}
	if product.A == product.B {
		terms = []Term{terms[0], {product.A, terms[1].Coefficient.Add(terms[2].Coefficient)}}
	}
	return Row{Form: Form{terms, sign.Mul(atA).Mul(atB)}}
}

// propagate narrows each product to what its factors allow, and reports whether the box has a point.
func (p *Program) propagate(b box) bool {
	for _, product := range p.Products {
		b[product.Z] = b[product.Z].Meet(b[product.A].Mul(b[product.B]))
	}
	for j, v := range p.Variables {
		if b[j].IsEmpty() || v.Floor > 0 && b[j].Hi.Sign() <= 0 {
			return false
		}
	}
	return true
}

// feasible reports whether x meets every constraint exactly.
func (p *Program) feasible(x []exact.Q) bool {
	for j, v := range p.Variables {
		if !v.Holds(x[j]) || v.Floor > 0 && x[j].Sign() <= 0 {
			return false
		}
	}
	for _, row := range p.Rows {
		sign := row.Value(x).Sign()
		if sign < 0 || row.Equal && sign > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(p.Products, func(product Product) bool {
		return x[product.Z].Cmp(x[product.A].Mul(x[product.B])) != 0
	})
}

// A Part is a program that shares no variable with the other parts of a larger one.
type Part struct {
	Program
	// Origins has each variable's number in the larger program.
	Origins []int
}

// Parts splits a program. Its minimum is its objective's constant plus the parts' minima.
func (p *Program) Parts() []*Part {
	groups := algebra.NewGroups(len(p.Variables))
	for _, row := range p.Rows {
		for _, t := range row.Terms {
			groups.Join(row.Terms[0].Variable, t.Variable)
		}
	}
	for _, product := range p.Products {
		groups.Join(product.Z, product.A, product.B)
	}
	parts := []*Part{{}} // the first has the rows that name no variable
	home, position := make([]*Part, len(p.Variables)), make([]int, len(p.Variables))
	for j, v := range p.Variables {
		if groups.Find(j) == j {
			home[j] = &Part{}
			parts = append(parts, home[j])
		}
		part := home[groups.Find(j)]
		home[j], position[j] = part, len(part.Variables)
		part.Variables, part.Origins = append(part.Variables, v), append(part.Origins, j)
	}
	for _, row := range p.Rows {
		part, terms := parts[0], make([]Term, len(row.Terms))
		for k, t := range row.Terms {
			part, terms[k] = home[t.Variable], Term{position[t.Variable], t.Coefficient}
		}
		part.Rows = append(part.Rows, Row{Form{terms, row.Constant}, row.Equal})
	}
	for _, product := range p.Products {
		part := home[product.Z]
		part.Products = append(part.Products, Product{position[product.Z], position[product.A], position[product.B]})
	}
	for _, t := range p.Objective.Terms {
		objective := &home[t.Variable].Objective
		objective.Terms = append(objective.Terms, Term{position[t.Variable], t.Coefficient})
	}
	if len(parts[0].Rows) == 0 {
		return parts[1:]
	}
	return parts
}
