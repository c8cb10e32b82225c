package iv

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An OptionError is a mistake in what was asked, as opposed to one in the data.
type OptionError struct{ error }

func (e OptionError) Unwrap() error { return e.error }

func optionErrorf(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }

// Scope returns the names that a query about t may use: Z, X and Y, and the
// table's own names for them.
func Scope(t *table.Table) *query.Scope {
	named := func(name string, v table.Variable) query.Variable {
		return query.Variable{Name: name, Aliases: []string{v.Name}, Levels: v.Levels}
	}
	return query.NewScope(named("Z", t.Z), named("X", t.X), named("Y", t.Y))
}

// terms builds the queries behind named targets and assumptions. It holds the
// constant that names each level.
type terms struct{ z, x, y []query.Expr }

func newTerms(t *table.Table) terms { return terms{constants(t.Z), constants(t.X), constants(t.Y)} }

func constants(v table.Variable) []query.Expr {
	values, numeric := v.Values()
	names := make([]query.Expr, len(v.Levels))
	for i, label := range v.Levels {
		if names[i] = (query.Label{Text: label}); numeric {
			names[i] = query.Number{Value: values[i]}
		}
	}
	return names
}

// takes is X(Z=z).
func (t terms) takes(z int) query.Expr {
	return query.Var{Name: "X", Do: []query.Setting{{Name: "Z", Value: t.z[z]}}}
}

// outcome is Y(X=x).
func (t terms) outcome(x int) query.Expr {
	return query.Var{Name: "Y", Do: []query.Setting{{Name: "X", Value: t.x[x]}}}
}

// outcomeInArm is Y(Z=z, X=x).
func (t terms) outcomeInArm(z, x int) query.Expr {
	return query.Var{Name: "Y", Do: []query.Setting{{Name: "Z", Value: t.z[z]}, {Name: "X", Value: t.x[x]}}}
}

func (t terms) took(x int) query.Expr { return join(query.Var{Name: "X"}, query.Equal, t.x[x]) }
func (t terms) had(y int) query.Expr  { return join(query.Var{Name: "Y"}, query.Equal, t.y[y]) }

// follows says that a person takes first in the first arm and last in the last.
func (t terms) follows(first, last int) query.Expr {
	return all(join(t.takes(0), query.Equal, t.x[first]), join(t.takes(len(t.z)-1), query.Equal, t.x[last]))
}

// neverFalls says that value(i) does not fall as i runs from 0 to n−1.
func neverFalls(n int, value func(int) query.Expr) query.Expr {
	var steps []query.Expr
	for i := 1; i < n; i++ {
		steps = append(steps, join(value(i), query.GreaterEqual, value(i-1)))
	}
	return all(steps...)
}

// excluded says that a person's outcomes are the same in every arm.
func (t terms) excluded() query.Expr {
	var same []query.Expr
	for x := range t.x {
		for z := 1; z < len(t.z); z++ {
			same = append(same, join(t.outcomeInArm(z, x), query.Equal, t.outcomeInArm(z-1, x)))
		}
	}
	return all(same...)
}

func join(left query.Expr, op query.Op, right query.Expr) query.Expr {
	return query.Binary{Op: op, Left: left, Right: right}
}

// all joins statements as a balanced tree, which stays shallow with a thousand arms.
func all(statements ...query.Expr) query.Expr {
	switch len(statements) {
	case 0:
		return join(number(0), query.Equal, number(0))
	case 1:
		return statements[0]
	}
	half := (len(statements) + 1) / 2
	return join(all(statements[:half]...), query.And, all(statements[half:]...))
}

func number(n int64) query.Expr            { return query.Number{Value: big.NewRat(n, 1)} }
func mean(of, given query.Expr) query.Expr { return query.Expect{Of: of, Given: given} }
func chance(of, given query.Expr) query.Expr {
	return query.Expect{Probability: true, Of: of, Given: given}
}

// shareBreaking is the share of people of whom a statement is false.
func shareBreaking(statement query.Expr) query.Expr {
	opposites := map[query.Op]query.Op{
		query.Equal: query.NotEqual, query.NotEqual: query.Equal,
		query.Less: query.GreaterEqual, query.GreaterEqual: query.Less,
		query.Greater: query.LessEqual, query.LessEqual: query.Greater,
	}
	if b, _ := statement.(query.Binary); b.Op.IsComparison() {
		return chance(join(b.Left, opposites[b.Op], b.Right), nil)
	}
	return chance(query.Unary{Op: query.Not, Operand: statement}, nil)
}

// listed writes some labels for a message.
func listed(labels []string) string {
	const most = 12
	if len(labels) > most {
		return strings.Join(labels[:most], ", ") + ", …"
	}
	return strings.Join(labels, ", ")
}
