package iv

import (
	"math/big"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// terms builds the queries behind named targets. It holds the constant that names each level.
type terms struct{ z, x, y []query.Expr }

func newTerms(t *table.Table) terms {
	return terms{effect.Constants(t.Z), effect.Constants(t.X), effect.Constants(t.Y)}
}

// takes is X(Z=z).
func (t terms) takes(z int) query.Expr {
	return query.Var{Name: "X", Do: []query.Setting{{Name: "Z", Value: t.z[z]}}}
}

// outcome is Y(X=x).
func (t terms) outcome(x int) query.Expr {
	return query.Var{Name: "Y", Do: []query.Setting{{Name: "X", Value: t.x[x]}}}
}

func (t terms) took(x int) query.Expr { return join(query.Var{Name: "X"}, query.Equal, t.x[x]) }
func (t terms) had(y int) query.Expr  { return join(query.Var{Name: "Y"}, query.Equal, t.y[y]) }

// follows says that a person takes first in the first arm and last in the last.
func (t terms) follows(first, last int) query.Expr {
	return query.All(join(t.takes(0), query.Equal, t.x[first]), join(t.takes(len(t.z)-1), query.Equal, t.x[last]))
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
