// Package formula evaluates a query that a diagram identifies. It writes the
// query out as arithmetic on the data's conditional probabilities, and runs that
// exactly, on ranges where the data have gaps, or with its gradient.
package formula

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// maxSteps is the most arithmetic steps in an estimate, about ten for each stratum.
const maxSteps = 1 << 19

var (
	ratZero, ratOne = new(big.Rat), big.NewRat(1, 1)
	// ErrNotIdentified is the error for a query that has no formula.
	ErrNotIdentified = errors.New("not identified")
	errManyStrata    = fmt.Errorf("the query is identified, but its formula has too many strata (the limit is %d steps); merge levels", maxSteps)
)

// A Circuit is an identified query written out as arithmetic on the data's
// conditional probabilities. Each gate follows its arguments, and the last is the query.
type Circuit struct {
	diagram  *dag.Graph
	data     *table.Joint
	gates    []gate
	margins  []*margin
	formulas []*dag.Formula
}

type operation uint8

const (
	opConstant    operation = iota
	opProbability           // a level's probability in a stratum
	opAdd
	opMultiply
	opMix      // Σ weight · value over pairs of arguments, whose weights are a distribution
	opQuotient // within a formula, where a zero denominator leaves the value open
	opDivide   // within the query, where a zero denominator leaves it undefined
	opClip     // the first argument, which is known to lie between the other two
)

type gate struct {
	op       operation
	args     []int
	constant *big.Rat
	stratum  *stratum
	level    int
}

// Compile returns [ErrNotIdentified] unless every part of the query has a formula.
func Compile(g *dag.Graph, data *table.Joint, question query.Expr) (*Circuit, error) {
	c := &Circuit{diagram: g, data: data}
	root, err := c.question(question)
	if err != nil {
		return nil, err
	}
	c.add(opAdd, root)
	for _, m := range c.margins {
		m.count(data)
	}
	return c, nil
}

// Formulas returns the formula of each distribution that the query needs.
func (c *Circuit) Formulas() []*dag.Formula { return c.formulas }

func (c *Circuit) push(g gate) int {
	c.gates = append(c.gates, g)
	return len(c.gates) - 1
}

func (c *Circuit) add(op operation, args ...int) int { return c.push(gate{op: op, args: args}) }
func (c *Circuit) constant(value *big.Rat) int       { return c.push(gate{constant: value}) }

func (c *Circuit) question(e query.Expr) (int, error) {
	switch e := e.(type) {
	case query.Number:
		return c.constant(e.Value), nil
	case query.Expect:
		return c.expectation(e)
	case query.Unary:
		if e.Op == query.Sub {
			return c.question(query.Binary{Op: query.Sub, Left: query.Number{Value: ratZero}, Right: e.Operand})
		}
	case query.Binary:
		op, ok := map[query.Op]operation{query.Add: opAdd, query.Sub: opAdd, query.Mul: opMultiply, query.Div: opDivide}[e.Op]
		if !ok {
			break
		}
		left, err := c.question(e.Left)
		if err != nil {
			return 0, err
		}
		right, err := c.question(e.Right)
		if e.Op == query.Sub {
			right = c.add(opMultiply, c.constant(big.NewRat(-1, 1)), right)
		}
		return c.add(op, left, right), err
	}
	return 0, ErrNotIdentified
}

// byParts writes the mean of a sum or a multiple in the means of its parts,
// which may be identified when their joint distribution is not.
func byParts(e query.Expect) (query.Expr, bool) {
	mean := func(of query.Expr) query.Expr {
		if len(query.Variables(of)) == 0 && !query.IsEvent(of) {
			return of
		}
		return query.Expect{Of: of, Given: e.Given, Do: e.Do}
	}
	switch of := e.Of.(type) {
	case query.Unary:
		return query.Unary{Op: of.Op, Operand: mean(of.Operand)}, of.Op == query.Sub
	case query.Binary:
		_, leftFixed := of.Left.(query.Number)
		_, rightFixed := of.Right.(query.Number)
		linear := of.Op == query.Add || of.Op == query.Sub || of.Op == query.Mul && leftFixed || (of.Op == query.Mul || of.Op == query.Div) && rightFixed
		return query.Binary{Op: of.Op, Left: mean(of.Left), Right: mean(of.Right)}, linear
	}
	return nil, false
}

func (c *Circuit) expectation(e query.Expect) (int, error) {
	if parts, ok := byParts(e); ok && !e.Probability {
		return c.question(parts)
	}
	of, given := query.Variables(e.Of), query.Variables(e.Given)
	conditions := distinctNames(given)
	names := slices.Concat(conditions, slices.DeleteFunc(distinctNames(of), func(name string) bool { return slices.Contains(conditions, name) }))
	columns, err := table.Columns(c.data.Variables, names)
	if err != nil || len(names) == 0 {
		return 0, ErrNotIdentified
	}
	if jointLevels(c.data.Variables, columns) > maxSteps {
		return 0, errManyStrata
	}
	values, err := tabulate(c.data.Variables, columns, e.Of, e.Probability)
	if err != nil {
		return 0, err
	}
	holds := slices.Repeat([]*big.Rat{ratOne}, len(values))
	if e.Given != nil {
		if holds, err = tabulate(c.data.Variables, columns, e.Given, true); err != nil {
			return 0, err
		}
	}
	// One stratum may be identified when the distribution of strata is not.
	holding := len(slices.DeleteFunc(slices.Clone(holds), func(h *big.Rat) bool { return h.Sign() == 0 }))
	if len(names) > len(conditions) && float64(holding) == jointLevels(c.data.Variables, columns[len(conditions):]) {
		if weights, err := c.distribution(of, given, e.Do, columns, holds); !errors.Is(err, ErrNotIdentified) {
			return c.mean(weights, values), err
		}
	}
	weights, err := c.distribution(slices.Concat(of, given), nil, e.Do, columns, nil)
	if errors.Is(err, ErrNotIdentified) {
		return c.byValues(e)
	}
	if err != nil {
		return 0, err
	}
	products := make([]*big.Rat, len(values))
	for i, value := range values {
		products[i] = new(big.Rat).Mul(value, holds[i])
	}
	ratio := c.add(opDivide, c.mean(weights, products), c.mean(weights, holds))
	return c.add(opClip, ratio, c.constant(slices.MinFunc(values, (*big.Rat).Cmp)), c.constant(slices.MaxFunc(values, (*big.Rat).Cmp))), nil
}

func distinctNames(variables []query.Var) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mean mixes values by the gates in weights, skipping those that are -1.
func (c *Circuit) mean(weights []int, values []*big.Rat) int {
	var pairs []int
	for i, weight := range weights {
		if weight >= 0 {
			pairs = append(pairs, weight, c.constant(values[i]))
		}
	}
	return c.add(opMix, pairs...)
}

// distribution returns a gate for the probability of each combination of the
// columns' levels, or -1 where wanted is zero.
func (c *Circuit) distribution(of, given []query.Var, do []query.Setting, columns []int, wanted []*big.Rat) ([]int, error) {
	formula, err := c.diagram.IdentifyTerms(of, given, do)
	if err != nil {
		return nil, err
	}
	if formula == nil {
		return nil, ErrNotIdentified
	}
	c.formulas = append(c.formulas, formula)
	u, err := c.unroller(formula)
	if err != nil {
		return nil, err
	}
	// The settings that act on nothing are not in the formula, but must still name levels.
	for _, term := range append(slices.Concat(of, given), query.Var{Do: do}) {
		for node := range query.Walk(term) {
			if v, ok := node.(query.Var); ok {
				if _, err := u.levelsOf(v.Do); err != nil {
					return nil, err
				}
			}
		}
	}
	// Conditions come first among the columns, and only the rest take every level.
	ranging := make([]bool, len(formula.Symbols))
	for _, column := range columns[len(distinctNames(given)):] {
		ranging[slices.Index(u.columns, column)] = true
	}
	if float64(len(c.gates))+u.leastGates(formula.Product, ranging, map[*dag.Factor]bool{}) > maxSteps {
		return nil, errManyStrata
	}
	var weights []int
	for levels := range combinations(c.data.Variables, columns) {
		if wanted != nil && wanted[len(weights)].Sign() == 0 {
			weights = append(weights, -1)
			continue
		}
		for i, column := range columns {
			u.levels[slices.Index(u.columns, column)] = levels[i]
		}
		weights = append(weights, u.product(formula.Product))
	}
	return weights, u.err
}
