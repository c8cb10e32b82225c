package lp_test

import (
	"testing"

	"github.com/ivbounds/ivbounds/lp"
)

func TestCheckRejectsWrongSolutions(t *testing.T) {
	vector := func(text string) lp.Vector { return lp.NewVector(rats(text)) }
	// point weights the first columns in order.
	point := func(text string) lp.Combination {
		c := lp.Combination{Weights: vector(text)}
		for j := range c.Weights.Num {
			c.Keys = append(c.Keys, lp.Key{int32(j)})
		}
		return c
	}
	optimum := func(value, duals, weights string) *lp.Solution {
		return &lp.Solution{Status: lp.Optimal, Value: rat(value), Duals: vector(duals), Point: point(weights)}
	}
	conflict := func(duals string) *lp.Solution { return &lp.Solution{Status: lp.Infeasible, Duals: vector(duals)} }
	ray := func(from, along string) *lp.Solution {
		return &lp.Solution{Status: lp.Unbounded, Point: point(from), Ray: point(along)}
	}
	bounded := program("1 1 2", "1 1 1 1")
	infeasible := program("0 0", "1 1 1", "1 0 2")
	unbounded := program("-1 0 1", "1 -1 1 1")
	for _, c := range []struct {
		name     string
		problem  lp.Problem
		solution *lp.Solution
		right    bool
	}{
		{"optimum", bounded, optimum("1", "1", "1/2 1/2"), true},
		{"value too low", bounded, optimum("1/2", "1/2", "1"), false},
		{"value too high", bounded, optimum("2", "2", "0 0 1"), false},
		{"duals too weak", bounded, optimum("2", "1", "0 0 1"), false},
		{"duals too many", bounded, optimum("1", "1 0", "1"), false},
		{"negative weight", bounded, optimum("1", "1", "2 -1"), false},
		{"point off a row", bounded, optimum("1", "1", "0 0 1/2"), false},
		{"conflict", infeasible, conflict("-1 1"), true},
		{"conflict that a column breaks", infeasible, conflict("0 1"), false},
		{"conflict that the data meet", infeasible, conflict("-2 1"), false},
		{"conflict in a feasible program", bounded, conflict("1"), false},
		{"ray", unbounded, ray("1", "1 1"), true},
		{"ray from outside", unbounded, ray("2", "1 1"), false},
		{"ray off a row", unbounded, ray("1", "1"), false},
		{"ray uphill", unbounded, ray("1", "0 1 1"), false},
		{"ray backwards", unbounded, ray("1", "0 -1 -1"), false},
		{"ray of no length", unbounded, ray("1", "0"), false},
	} {
		if err := lp.Check(c.problem, c.solution); (err == nil) != c.right {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
