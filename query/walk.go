package query

import "iter"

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
