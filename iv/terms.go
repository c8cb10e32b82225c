package iv

import (
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// terms builds the queries behind named targets. It holds the constant that names each level.
type terms struct {
	z, x, y []query.Expr
	design  *table.Design
}

func newTerms(t *table.Table) terms {
	return terms{effect.Constants(t.Z), effect.Constants(t.X), effect.Constants(t.Y), &t.Design}
}

// takes is X(Z=z).
func (t terms) takes(z int) query.Expr {
	return query.Var{Name: "X", Do: []query.Setting{{Name: "Z", Value: t.z[z]}}}
}

// value is Y(X=x), or T(X=x) for a time to an event.
func (t terms) value(x int) query.Var {
	return query.Var{Name: t.design.OutcomeName(), Do: []query.Setting{{Name: "X", Value: t.x[x]}}}
}

// outcome is Y(X=x), which for a time to an event is whether it passes the horizon.
func (t terms) outcome(x int) query.Expr {
	if t.design.Scale.Timed() {
		return effect.EventFree(t.value(x), t.design.Scale)
	}
	return t.value(x)
}

// is says that a binary outcome, under any interventions, is at a level.
func (t terms) is(outcome query.Var, y int) query.Expr {
	if !t.design.Scale.Timed() {
		return join(outcome, query.Equal, t.y[y])
	}
	free := effect.EventFree(outcome, t.design.Scale)
	if y == 0 {
		free.Op = query.LessEqual
	}
	return free
}

func (t terms) took(x int) query.Expr { return join(query.Var{Name: "X"}, query.Equal, t.x[x]) }
func (t terms) had(y int) query.Expr  { return t.is(query.Var{Name: t.design.OutcomeName()}, y) }

// follows says that a person takes first in the first arm and last in the last.
func (t terms) follows(first, last int) query.Expr {
	return query.All(join(t.takes(0), query.Equal, t.x[first]), join(t.takes(len(t.z)-1), query.Equal, t.x[last]))
}

func join(left query.Expr, op query.Op, right query.Expr) query.Expr {
	return query.Binary{Op: op, Left: left, Right: right}
}

func number(n int64) query.Expr            { return query.Number{Value: big.NewRat(n, 1)} }
func mean(of, given query.Expr) query.Expr { return query.Expect{Of: of, Given: given} }
func median(of query.Expr) query.Expr      { return query.Call{Func: "median", Args: []query.Expr{of}} }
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
