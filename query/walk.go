package query

import (
	"iter"
	"math/big"
	"slices"
)

// IsComparison reports whether op is one of = != < <= > >=.
func (op Op) IsComparison() bool { return op.precedence() == comparisonLevel }

// IsEvent reports whether e is a comparison or a logical operation, and so true or false.
func IsEvent(e Expr) bool {
	switch e := e.(type) {
	case Unary:
		return e.Op == Not
	case Binary:
		return e.Op.precedence() <= comparisonLevel
	}
	return false
}

// Literal returns the value of a number, which may have a sign.
func Literal(e Expr) (*big.Rat, bool) {
	switch e := e.(type) {
	case Number:
		return e.Value, true
	case Unary:
		if value, ok := Literal(e.Operand); ok && e.Op == Sub {
			return new(big.Rat).Neg(value), true
		}
	}
	return nil, false
}

// Walk yields e and every node below it, parents first, including the values of settings.
func Walk(e Expr) iter.Seq[Expr] {
	return func(yield func(Expr) bool) { walk(e, yield) }
}

func walk(e Expr, yield func(Expr) bool) bool {
	if e == nil {
		return true
	}
	if !yield(e) {
		return false
	}
	var settings []Setting
	switch e := e.(type) {
	case Var:
		settings = e.Do
	case Unary:
		return walk(e.Operand, yield)
	case Binary:
		return walk(e.Left, yield) && walk(e.Right, yield)
	case Call:
		for _, arg := range e.Args {
			if !walk(arg, yield) {
				return false
			}
		}
	case Expect:
		if !walk(e.Of, yield) || !walk(e.Given, yield) {
			return false
		}
		settings = e.Do
	}
	for _, s := range settings {
		if !walk(s.Value, yield) {
			return false
		}
	}
	return true
}

// Rewrite returns a statement about one person with each variable replaced.
func Rewrite(e Expr, replace func(Var) Expr) Expr {
	switch e := e.(type) {
	case Var:
		return replace(e)
	case Unary:
		return Unary{Op: e.Op, Operand: Rewrite(e.Operand, replace)}
	case Binary:
		return Binary{Op: e.Op, Left: Rewrite(e.Left, replace), Right: Rewrite(e.Right, replace)}
	case Call:
		args := make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = Rewrite(arg, replace)
		}
		return Call{Func: e.Func, Args: args}
	}
	return e
}

// Variables lists the variables that a statement reads, leaving out those inside settings.
func Variables(e Expr) (found []Var) {
	Rewrite(e, func(v Var) Expr {
		found = append(found, v)
		return v
	})
	return found
}

// AboutPopulation reports whether e has a probability or an expectation in it, and
// so is not a statement about one person.
func AboutPopulation(e Expr) bool {
	for node := range Walk(e) {
		if _, ok := node.(Expect); ok {
			return true
		}
	}
	return false
}

// Mentioned lists the variables that some expressions read or set, in sorted order.
func Mentioned(exprs ...Expr) []string {
	var names []string
	for _, e := range exprs {
		for node := range Walk(e) {
			if v, ok := node.(Var); ok {
				names = append(names, v.Name)
			}
			for _, setting := range Settings(node) {
				names = append(names, setting.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Operands returns the nodes directly below e, but for the values of its [Settings].
// An [Expect] without a condition has nil as its second.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case Unary:
		return []Expr{e.Operand}
	case Binary:
		return []Expr{e.Left, e.Right}
	case Call:
		return e.Args
	case Expect:
		return []Expr{e.Of, e.Given}
	}
	return nil
}

// Settings returns the interventions of a [Var] or an [Expect], and otherwise nil.
func Settings(e Expr) []Setting {
	switch e := e.(type) {
	case Var:
		return e.Do
	case Expect:
		return e.Do
	}
	return nil
}

// All joins statements as a balanced tree, which stays shallow with a thousand of them.
func All(statements ...Expr) Expr {
	switch len(statements) {
	case 0:
		zero := Number{Value: new(big.Rat)}
		return Binary{Op: Equal, Left: zero, Right: zero}
	case 1:
		return statements[0]
	}
	half := (len(statements) + 1) / 2
	return Binary{Op: And, Left: All(statements[:half]...), Right: All(statements[half:]...)}
}
