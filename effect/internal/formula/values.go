package formula

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// maxEvents is the most combinations of values that are identified one at a time.
const maxEvents = 1024

// byValues compiles a mean event by event, for a counterfactual whose whole
// distribution has no formula. In P(Y(X=1)=1 | X=1), only the stratum X=1 has one.
func (c *Circuit) byValues(e query.Expect) (int, error) {
	// Each distinct term becomes a variable of its own, with the conditions first.
	var terms []query.Var
	var variables []table.Variable
	var failure error
	separate := func(v query.Var) query.Expr {
		term, err := c.canonical(v.Under(e.Do))
		columns, unknown := table.Columns(c.data.Variables, []string{v.Name})
		if err != nil || unknown != nil {
			failure = ErrNotIdentified
			return v
		}
		i := slices.IndexFunc(terms, func(t query.Var) bool { return t.String() == term.String() })
		if i < 0 {
			i = len(terms)
			variable := c.data.Variables[columns[0]]
			variable.Name = "T" + strconv.Itoa(i)
			terms, variables = append(terms, term), append(variables, variable)
		}
		return query.Var{Name: variables[i].Name}
	}
	given := query.Rewrite(e.Given, separate)
	conditions := len(terms)
	of := query.Rewrite(e.Of, separate)
	columns := make([]int, len(terms))
	for i := range columns {
		columns[i] = i
	}
	if failure != nil || len(terms) == 0 || jointLevels(variables, columns) > maxEvents {
		return 0, ErrNotIdentified
	}
	values, err := tabulate(variables, columns, of, e.Probability)
	if err != nil {
		return 0, ErrNotIdentified
	}
	holds := slices.Repeat([]*big.Rat{ratOne}, len(values))
	if given != nil {
		if holds, err = tabulate(variables, columns, given, true); err != nil {
			return 0, ErrNotIdentified
		}
	}

	var strata, events [][]dag.Term
	var weights []*big.Rat
	cell := -1
	for levels := range combinations(variables, columns) {
		cell++
		if holds[cell].Sign() == 0 {
			continue
		}
		event := make([]dag.Term, len(terms))
		for i, term := range terms {
			event[i] = dag.Term{Var: term, Value: constants(variables[i])[levels[i]]}
		}
		if !slices.ContainsFunc(levels[conditions:], func(level int) bool { return level > 0 }) {
			strata = append(strata, event[:conditions])
		}
		if values[cell].Sign() != 0 {
			events, weights = append(events, event), append(weights, values[cell])
		}
	}
	mean, err := c.conditionalSum(strata, events, weights)
	if err != nil {
		return 0, err
	}
	return c.add(opClip, mean, c.constant(slices.MinFunc(values, (*big.Rat).Cmp)), c.constant(slices.MaxFunc(values, (*big.Rat).Cmp))), nil
}

// conditionalSum adds weighted probabilities of events, given that one of the strata holds. Each event starts with its stratum.
func (c *Circuit) conditionalSum(strata, events [][]dag.Term, weights []*big.Rat) (int, error) {
	if len(strata) == 0 || len(events) == 0 {
		return 0, ErrNotIdentified
	}
	// One stratum may be identified when its probability is not.
	if conditions := len(strata[0]); len(strata) == 1 && conditions < len(events[0]) {
		return c.weightedSum(events, weights, conditions)
	}
	above, err := c.weightedSum(events, weights, 0)
	if err != nil {
		return 0, err
	}
	below, err := c.weightedSum(strata, slices.Repeat([]*big.Rat{ratOne}, len(strata)), 0)
	return c.add(opDivide, above, below), err
}

// weightedSum adds up probabilities of events, each given its first few terms.
func (c *Circuit) weightedSum(events [][]dag.Term, weights []*big.Rat, conditions int) (int, error) {
	parts := []int{c.constant(ratZero)}
	for i, event := range events {
		// An error here is the query's, and the solver that bounds it will explain it.
		found, err := c.diagram.IdentifyCounterfactual(dag.Counterfactual{Of: event[conditions:], Given: event[:conditions]})
		if err != nil || found.Formula == nil {
			return 0, ErrNotIdentified
		}
		c.formulas = append(c.formulas, found.Formula)
		if found.Formula.Zero {
			continue
		}
		u, err := c.unroller(found.Formula)
		if err != nil {
			return 0, err
		}
		probability := u.product(found.Formula.Product)
		if u.err != nil {
			return 0, u.err
		}
		parts = append(parts, c.add(opMultiply, c.constant(weights[i]), probability))
	}
	return c.add(opAdd, parts...), nil
}

// canonical writes each level in a term's settings in one way, as identification compares them by their text.
func (c *Circuit) canonical(term query.Var) (query.Var, error) {
	term.Do = slices.Clone(term.Do)
	for i, setting := range term.Do {
		columns, err := table.Columns(c.data.Variables, []string{setting.Name})
		if err != nil {
			return term, err
		}
		switch value := setting.Value.(type) {
		case query.Var:
			if term.Do[i].Value, err = c.canonical(value); err != nil {
				return term, err
			}
		case query.Number, query.Label:
			level, err := levelOf(c.data.Variables, columns[0], value)
			if err != nil || level < 0 {
				return term, ErrNotIdentified
			}
			term.Do[i].Value = constants(c.data.Variables[columns[0]])[level]
		}
	}
	return term, nil
}

// constants names a variable's levels: by number if they are 0, 1, 2…, and otherwise by label.
func constants(v table.Variable) []query.Expr {
	numbers, labels := make([]query.Expr, len(v.Levels)), make([]query.Expr, len(v.Levels))
	numbered := true
	for i, label := range v.Levels {
		numbers[i], labels[i] = query.Number{Value: big.NewRat(int64(i), 1)}, query.Label{Text: label}
		numbered = numbered && label == strconv.Itoa(i)
	}
	if numbered {
		return numbers
	}
	return labels
}
