package trials

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

// A world is a model whose Z, X and Y are the positions of a table's levels, as from [FromTypes].
type world struct {
	model  *scm.Model
	labels *table.Table
}

func newWorld(labels *table.Table, types []Type) (world, error) {
	trial, err := FromTypes(labels.Shape(), armShares(labels), types)
	return world{trial.Model, labels}, err
}

// value evaluates a query about the table, exactly.
func (w world) value(ctx context.Context, e query.Expr) (*big.Rat, error) {
	answer, err := w.model.Evaluate(ctx, w.translate(e), scm.Options{})
	if err == nil && answer.Exact == nil {
		err = fmt.Errorf("%v has no exact value in the model", e)
	}
	return answer.Exact, err
}

// keeps reports whether an assumption, about everyone or about the population, is true.
func (w world) keeps(ctx context.Context, assumption query.Expr) (bool, error) {
	if b, ok := assumption.(query.Binary); ok && b.Op == query.And {
		if left, err := w.keeps(ctx, b.Left); !left || err != nil {
			return false, err
		}
		return w.keeps(ctx, b.Right)
	}
	truth := query.Expr(query.Expect{Probability: true, Of: assumption})
	for e := range query.Walk(assumption) {
		if _, isLimit := e.(query.Expect); isLimit {
			truth = assumption
		}
	}
	value, err := w.value(ctx, truth)
	return err == nil && complement(value).Sign() == 0, err
}

// reproduces reports whether the model's own table is exactly that of the labels.
func (w world) reproduces() (bool, error) {
	outcomes, err := w.model.Distribution(scm.Names("Z", "X", "Y")...)
	if err != nil {
		return false, err
	}
	// Both tables sum to 1, so the cells that the model fills are enough.
	return !slices.ContainsFunc(outcomes, func(o scm.Outcome) bool {
		at := func(i int) int { return int(o.Values[i].Num().Int64()) }
		return w.labels.Weight(table.Cell{Z: at(0), X: at(1), Y: at(2)}).Cmp(o.Probability) != 0
	}), nil
}

// translate rewrites a query about the table's labels as one about their positions.
func (w world) translate(e query.Expr) query.Expr {
	switch e := e.(type) {
	case query.Var:
		e.Do = w.translateSettings(e.Do)
		values, positions := w.coding(e.Name)
		return recode(e, positions, values)
	case query.Unary:
		return query.Unary{Op: e.Op, Operand: w.translate(e.Operand)}
	case query.Binary:
		return query.Binary{Op: e.Op, Left: w.translate(e.Left), Right: w.translate(e.Right)}
	case query.Call:
		args := make([]query.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = w.translate(arg)
		}
		return query.Call{Func: e.Func, Args: args}
	case query.Expect:
		return query.Expect{Probability: e.Probability, Of: w.translate(e.Of), Given: w.translate(e.Given), Do: w.translateSettings(e.Do)}
	}
	return e
}

func (w world) translateSettings(settings []query.Setting) []query.Setting {
	settings = slices.Clone(settings)
	for i, s := range settings {
		values, positions := w.coding(s.Name)
		settings[i].Value = recode(w.translate(s.Value), values, positions)
	}
	return settings
}

func (w world) coding(name string) (values, positions []*big.Rat) {
	values, _ = map[string]table.Variable{"Z": w.labels.Z, "X": w.labels.X, "Y": w.labels.Y}[name].Values()
	for i := range values {
		positions = append(positions, big.NewRat(int64(i), 1))
	}
	return values, positions
}

func sameNumber(a, b *big.Rat) bool { return a.Cmp(b) == 0 }

// recode returns an expression that is to[i] where e is from[i].
func recode(e query.Expr, from, to []*big.Rat) query.Expr {
	if slices.EqualFunc(from, to, sameNumber) {
		return e
	}
	result := query.Expr(query.Number{Value: to[0]})
	for i := 1; i < len(from); i++ {
		matches := query.Binary{Op: query.Equal, Left: e, Right: query.Number{Value: from[i]}}
		result = query.Call{Func: "ifelse", Args: []query.Expr{matches, query.Number{Value: to[i]}, result}}
	}
	return result
}
