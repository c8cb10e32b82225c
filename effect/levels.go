package effect

import (
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// jointLevels is the number of combinations of some columns' levels.
func jointLevels(variables []table.Variable, columns []int) float64 {
	n := 1.0
	for _, column := range columns {
		n *= float64(len(variables[column].Levels))
	}
	return n
}

// combinations yields each of them in one reused slice, the last running fastest.
func combinations(variables []table.Variable, columns []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for levels := make([]int, len(columns)); yield(levels); {
			i := len(columns) - 1
			for ; i >= 0 && levels[i]+1 == len(variables[columns[i]].Levels); i-- {
				levels[i] = 0
			}
			if i < 0 {
				return
			}
			levels[i]++
		}
	}
}

// rewrite returns a statement about one person with each variable replaced.
func rewrite(e query.Expr, replace func(query.Var) query.Expr) query.Expr {
	switch e := e.(type) {
	case query.Var:
		return replace(e)
	case query.Unary:
		return query.Unary{Op: e.Op, Operand: rewrite(e.Operand, replace)}
	case query.Binary:
		return query.Binary{Op: e.Op, Left: rewrite(e.Left, replace), Right: rewrite(e.Right, replace)}
	case query.Call:
		args := make([]query.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = rewrite(arg, replace)
		}
		return query.Call{Func: e.Func, Args: args}
	}
	return e
}

// variablesIn lists the variables that a statement reads, leaving out those inside settings.
func variablesIn(e query.Expr) (found []query.Var) {
	rewrite(e, func(v query.Var) query.Expr {
		found = append(found, v)
		return v
	})
	return found
}

// tabulate returns a statement's value at each combination of some columns'
// levels, reading each counterfactual as its variable. It goes through package
// response, so that an estimate and a bound read a query alike.
func tabulate(variables []table.Variable, columns []int, e query.Expr, isEvent bool) ([]*big.Rat, error) {
	block := make([]response.Variable, len(columns))
	for i, column := range columns {
		block[i].Variable = variables[column]
	}
	model, err := response.NewModel(nil, block)
	if err != nil {
		return nil, err
	}
	plain := rewrite(e, func(v query.Var) query.Expr { return query.Var{Name: v.Name} })
	mean, err := response.NewSpace(model, []lp.Vector{lp.NewVector([]*big.Rat{ratOne})}).Question(query.Expect{Probability: isEvent, Of: plain})
	if err != nil {
		return nil, err
	}
	var values []*big.Rat
	person := make(response.Type, len(columns))
	for levels := range combinations(variables, columns) {
		for i, level := range levels {
			person[i] = int32(level)
		}
		values = append(values, mean.Numerator[0].Exact(person))
	}
	return values, nil
}

// levelOf finds the level that a constant names.
func levelOf(variables []table.Variable, column int, constant query.Expr) (int, error) {
	equal := query.Binary{Op: query.Equal, Left: query.Var{Name: variables[column].Name}, Right: constant}
	matches, err := tabulate(variables, []int{column}, equal, true)
	return slices.IndexFunc(matches, func(match *big.Rat) bool { return match.Sign() != 0 }), err
}

func needsOrder(v table.Variable) error {
	labels := strings.Join(v.Levels[:min(len(v.Levels), 8)], ",")
	return fmt.Errorf("the levels of %s (%s) have no plain order; name a level in the query, or list them, lowest first, as in --levels %[1]s=%[2]s", v.Name, labels)
}

// checkOrders refuses an expression whose value depends on an order that the data do not give.
func checkOrders(e query.Expr, variables []table.Variable) (err error) {
	// use checks a variable that is equated with a value, or is a number if that is nil.
	use := func(name string, value query.Expr) {
		v := variables[slices.IndexFunc(variables, func(v table.Variable) bool { return v.Name == name })]
		_, isRank := value.(query.Number)
		if _, numeric := v.Values(); v.Unordered && (value == nil || isRank && !numeric) && err == nil {
			err = needsOrder(v)
		}
	}
	var visit func(e, equated query.Expr)
	visitAll := func(settings []query.Setting, parts ...query.Expr) {
		for _, setting := range settings {
			use(setting.Name, setting.Value)
			visit(setting.Value, query.Var{})
		}
		for _, part := range parts {
			visit(part, nil)
		}
	}
	visit = func(e, equated query.Expr) {
		switch e := e.(type) {
		case query.Var:
			use(e.Name, equated)
			visitAll(e.Do)
		case query.Expect:
			visitAll(e.Do, e.Of, e.Given)
		case query.Unary:
			visitAll(nil, e.Operand)
		case query.Call:
			visitAll(nil, e.Args...)
		case query.Binary:
			if e.Op == query.Equal || e.Op == query.NotEqual {
				visit(e.Left, e.Right)
				visit(e.Right, e.Left)
			} else {
				visitAll(nil, e.Left, e.Right)
			}
		}
	}
	visit(e, nil)
	return err
}
