package scm

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// Levels returns a variable's values in ascending order, or nil if they are
// not known to be finite. They are those that its mechanism declares, as a
// distribution or a comparison does, and otherwise those that occur. A variable
// that is only ever 0, or only 1, is still binary.
func (m *Model) Levels(name string) []*big.Rat {
	v, ok := m.index[name]
	if !ok {
		return nil
	}
	if n := m.variables[v].declaredLevels(); n > 0 {
		return numberedLevels(n)
	}
	var levels []*big.Rat
	for _, value := range m.occurring[v] {
		levels = append(levels, new(big.Rat).Set(value))
	}
	if len(levels) == 1 && (levels[0].Sign() == 0 || equal(levels[0], one)) {
		return numberedLevels(2)
	}
	return distinct(levels)
}

func (v Variable) declaredLevels() int {
	mechanism := v.Mechanism
	switch {
	case mechanism.family == categorical:
		return len(mechanism.terms)
	case mechanism.family == bernoulli:
		return 2
	case mechanism.family.continuous():
		return 0
	case v.Levels == 0 && query.IsEvent(mechanism.terms[0].expr):
		return 2
	}
	return v.Levels
}

func numberedLevels(n int) []*big.Rat {
	levels := make([]*big.Rat, n)
	for i := range levels {
		levels[i] = new(big.Rat).SetInt64(int64(i))
	}
	return levels
}

func distinct(values []*big.Rat) []*big.Rat {
	slices.SortFunc(values, (*big.Rat).Cmp)
	return slices.CompactFunc(values, equal)
}

// maxLoopLevels bounds the values that are tried in the search for an equilibrium.
const maxLoopLevels = 100

// A ranges finds, from the formulas alone, a finite set that holds all of a
// variable's values. It stores nil where it can find none.
type ranges struct {
	model *Model
	known map[int][]*big.Rat
}

func (r ranges) variable(v int) []*big.Rat {
	values, ok := r.known[v]
	if !ok {
		r.known[v] = nil
		values = r.mechanism(v)
		r.known[v] = values
	}
	return values
}

func (r ranges) mechanism(v int) []*big.Rat {
	variable := r.model.variables[v]
	if n := variable.declaredLevels(); n > 0 && n <= maxLoopLevels {
		return numberedLevels(n)
	}
	if variable.Mechanism.family != deterministic {
		return nil
	}
	return r.expr(variable.Mechanism.terms[0].expr)
}

func (r ranges) expr(e query.Expr) []*big.Rat {
	if query.IsEvent(e) {
		return numberedLevels(2)
	}
	switch e := e.(type) {
	case query.Number:
		return []*big.Rat{e.Value}
	case query.Var:
		return r.variable(r.model.index[e.Name])
	case query.Unary:
		return pairs(opSub, numberedLevels(1), r.expr(e.Operand))
	case query.Binary:
		return pairs(binaryOp(e.Op), r.expr(e.Left), r.expr(e.Right))
	case query.Call:
		switch op := callOp(e); op {
		case opIf:
			return union(r.expr(e.Args[1]), r.expr(e.Args[2]))
		case opMin, opMax:
			values := r.expr(e.Args[0])
			for _, arg := range e.Args[1:] {
				values = pairs(op, values, r.expr(arg))
			}
			return values
		}
	}
	return nil
}

func pairs(op opcode, left, right []*big.Rat) []*big.Rat {
	var values []*big.Rat
	for _, a := range left {
		for _, b := range right {
			if value := exactBinary(op, a, b); value != nil {
				values = append(values, value)
			}
		}
	}
	return distinctIfFew(values)
}

func union(a, b []*big.Rat) []*big.Rat {
	if a == nil || b == nil {
		return nil
	}
	return distinctIfFew(slices.Concat(a, b))
}

func distinctIfFew(values []*big.Rat) []*big.Rat {
	if slices.ContainsFunc(values, func(r *big.Rat) bool { return bits(r) > 256 }) {
		return nil
	}
	values = distinct(values)
	if len(values) > maxLoopLevels {
		return nil
	}
	return values
}
