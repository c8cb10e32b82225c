package formula

import (
	"iter"
	"math/big"
	"slices"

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
	plain := query.Rewrite(e, func(v query.Var) query.Expr { return query.Var{Name: v.Name} })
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
