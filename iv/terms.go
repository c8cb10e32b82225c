package iv

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/internal/assume"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An OptionError is a mistake in what was asked, as opposed to one in the data.
type OptionError struct{ error }

// NewOptionError marks err as a mistake in what was asked, for packages that add options of their own.
func NewOptionError(err error) error { return OptionError{err} }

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

func newTerms(t *table.Table) terms {
	return terms{assume.Constants(t.Z), assume.Constants(t.X), assume.Constants(t.Y)}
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
	return assume.All(join(t.takes(0), query.Equal, t.x[first]), join(t.takes(len(t.z)-1), query.Equal, t.x[last]))
}

// excluded says that a person's outcomes are the same in every arm.
func (t terms) excluded() query.Expr {
	var same []query.Expr
	for x := range t.x {
		for z := 1; z < len(t.z); z++ {
			same = append(same, join(t.outcomeInArm(z, x), query.Equal, t.outcomeInArm(z-1, x)))
		}
	}
	return assume.All(same...)
}

func join(left query.Expr, op query.Op, right query.Expr) query.Expr {
	return query.Binary{Op: op, Left: left, Right: right}
}

func number(n int64) query.Expr            { return query.Number{Value: big.NewRat(n, 1)} }
func mean(of, given query.Expr) query.Expr { return query.Expect{Of: of, Given: given} }
func chance(of, given query.Expr) query.Expr {
	return query.Expect{Probability: true, Of: of, Given: given}
}

// listed writes some labels for a message.
func listed(labels []string) string {
	const most = 12
	if len(labels) > most {
		return strings.Join(labels[:most], ", ") + ", …"
	}
	return strings.Join(labels, ", ")
}
