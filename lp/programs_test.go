package lp_test

import (
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/ivbounds/ivbounds/lp"
)

func rat(text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		panic("not a number: " + text)
	}
	return r
}

func rats(text string) []*big.Rat {
	var list []*big.Rat
	for _, field := range strings.Fields(text) {
		list = append(list, rat(field))
	}
	return list
}

// program reads costs, then rows that each end in their right-hand side.
func program(costs string, rows ...string) lp.Problem {
	var p lp.Problem
	var columns []lp.Column
	for _, cost := range rats(costs) {
		columns = append(columns, lp.Column{Cost: cost})
	}
	for i, text := range rows {
		row := rats(text)
		for j := range columns {
			columns[j].Append(i, row[j])
		}
		p.RHS = append(p.RHS, row[len(columns)])
	}
	p.Source = lp.NewColumns(columns)
	return p
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

// primalAndDual draws min c·x with Ax ≥ b, and its dual as min −b·y with Aᵀy ≤ c.
// Small entries and many zeros make ties and every status common.
func primalAndDual(random *rand.Rand) (primal, dual lp.Problem) {
	m, n := 1+random.IntN(7), 1+random.IntN(7)
	draw := func(shift int) *big.Rat { return whole((random.IntN(7) - shift) * min(1, random.IntN(4))) }
	x, y := make([]lp.Column, n), make([]lp.Column, m)
	for j := range x {
		x[j].Cost = draw(1)
		dual.RHS = append(dual.RHS, x[j].Cost)
		y = append(y, lp.Column{Rows: []int{j}, Values: []*big.Rat{whole(1)}, Cost: whole(0)})
	}
	for i := range m {
		primal.RHS = append(primal.RHS, draw(3))
		y[i].Cost = new(big.Rat).Neg(primal.RHS[i])
		for j := range n {
			a := draw(3)
			x[j].Append(i, a)
			y[i].Append(j, a)
		}
		x = append(x, lp.Column{Rows: []int{i}, Values: []*big.Rat{whole(-1)}, Cost: whole(0)})
	}
	primal.Source, dual.Source = lp.NewColumns(x), lp.NewColumns(y)
	return primal, dual
}

// transport has n sources and n sinks, and so one redundant row. With equal
// amounts it is an assignment problem, all of whose vertices are degenerate.
func transport(random *rand.Rand, n int, equal bool) lp.Problem {
	var p lp.Problem
	amounts := make([]int, 2*n)
	var columns []lp.Column
	for i := range n {
		for j := range n {
			flow := random.IntN(20)
			if equal {
				flow = 1
			}
			amounts[i], amounts[n+j] = amounts[i]+flow, amounts[n+j]+flow
			columns = append(columns, lp.Column{Rows: []int{i, n + j}, Values: []*big.Rat{whole(1), whole(1)}, Cost: big.NewRat(random.Int64N(100), 100)})
		}
	}
	for _, amount := range amounts {
		p.RHS = append(p.RHS, big.NewRat(int64(amount), int64(10*n*n)))
	}
	p.Source = lp.NewColumns(columns)
	return p
}
