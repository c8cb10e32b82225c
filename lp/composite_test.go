package lp_test

import (
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
)

// A chosen program has groups of rows that each add up to 1, and a limit. It is
// written twice: with choices, and as every ordinary column that they stand for.
type chosen struct {
	composite *lp.Composite
	rhs       []*big.Rat
	plain     []lp.Column
	// kinds has the costs that each ordinary column adds up.
	kinds [][]int32
}

const costKinds = 12

func drawChosen(random *rand.Rand) *chosen {
	groups, size := 1+random.IntN(4), 2+random.IntN(3)
	limit := groups * size
	c := &chosen{composite: lp.NewComposite(limit+1, 2)}
	for range 1 + random.IntN(1+random.IntN(90)) {
		kind, excess := random.Int32N(costKinds), big.NewRat(random.Int64N(7)-4, 3)
		c.composite.AddColumn(kind)
		c.composite.AddTerm(limit, excess)
		columns, kinds := make([]lp.Column, 1), [][]int32{{kind}}
		columns[0].Append(limit, excess)
		for group := range groups {
			c.composite.AddChoice()
			var longer []lp.Column
			var longerKinds [][]int32
			for _, row := range random.Perm(size)[:1+random.IntN(2)] {
				kind := random.Int32N(costKinds)
				c.composite.AddOption(group*size+row, kind)
				for k, column := range columns {
					column = lp.Column{Rows: slices.Clone(column.Rows), Values: slices.Clone(column.Values)}
					column.Append(group*size+row, big.NewRat(1, 1))
					longer, longerKinds = append(longer, column), append(longerKinds, append(slices.Clone(kinds[k]), kind))
				}
			}
			columns, kinds = longer, longerKinds
		}
		c.plain, c.kinds = append(c.plain, columns...), append(c.kinds, kinds...)
	}
	c.composite.AddColumn(0)
	c.composite.AddTo(limit)
	c.plain, c.kinds = append(c.plain, lp.Column{Rows: []int{limit}, Values: rats("1")}), append(c.kinds, []int32{0})
	for range groups {
		counts := make([]int64, size)
		for range 9 {
			counts[random.IntN(size)]++
		}
		for _, count := range counts {
			c.rhs = append(c.rhs, big.NewRat(count, 9))
		}
	}
	c.rhs = append(c.rhs, new(big.Rat))
	return c
}

func (c *chosen) problem(costs lp.Vector) lp.Problem {
	for j := range c.plain {
		c.plain[j].Cost = new(big.Rat)
		for _, kind := range c.kinds[j] {
			c.plain[j].Cost.Add(c.plain[j].Cost, costs.At(int(kind)))
		}
	}
	return lp.Problem{RHS: c.rhs, Source: lp.NewColumns(c.plain)}
}

// drawCosts leaves the first at zero, for the slack.
func drawCosts(random *rand.Rand, least int64) lp.Vector {
	costs := make([]*big.Rat, costKinds)
	for kind := 1; kind < costKinds; kind++ {
		costs[kind] = big.NewRat(least+random.Int64N(9), 1+random.Int64N(3))
	}
	return lp.NewVector(costs)
}

// pay gives the program a numerator and a denominator, and returns them.
func (c *chosen) pay(random *rand.Rand) (numerator, denominator lp.Vector) {
	n, d := drawCosts(random, -4), drawCosts(random, 1)
	c.composite.AddPayouts(lp.Vector{Num: n.Num[1:], Den: n.Den}, lp.Vector{Num: d.Num[1:], Den: d.Den})
	return n, d
}

// A least ratio t is one at which the least of N − tD is zero.
func TestCompositeEqualsTheSimplex(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	statuses := map[lp.Status]int{}
	for trial := range 300 {
		c, o := drawChosen(random), lp.Objective{Numerator: rats("1 0")}
		costs, denominator := c.pay(random)
		if trial%3 == 0 {
			o.Denominator = rats("0 1")
		}
		if !c.composite.Ready(c.rhs, 1e9) {
			t.Fatal("a small program was refused")
		}
		got, err := c.composite.Minimise(t.Context(), o, nil)
		if got == nil {
			t.Fatalf("trial %d has no solution (%v)", trial, err)
		}
		value := got.Value
		if o.Denominator != nil && got.Status == lp.Optimal {
			costs, value = lp.Combine([]*big.Rat{big.NewRat(1, 1), new(big.Rat).Neg(value)}, []lp.Vector{costs, denominator}), new(big.Rat)
		}
		problem := c.problem(costs)
		want, err := lp.Solve(t.Context(), nil, problem, nil)
		if err != nil || got.Status != want.Status || (want.Status == lp.Optimal && value.Cmp(want.Value) != 0) {
			t.Fatalf("trial %d: got %v %v, want %v %v (%v)", trial, got.Status, value, want.Status, want.Value, err)
		}
		statuses[got.Status]++
		want.Duals = got.Duals
		if err := lp.Check(problem, want); err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
	}
	if statuses[lp.Optimal] < 100 || statuses[lp.Infeasible] < 20 {
		t.Errorf("the results were %v", statuses)
	}
}

func TestCompositeStopsAndRefuses(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	if c := drawChosen(random); c.composite.Ready(c.rhs, 1) {
		t.Error("a step of one multiplication was thought enough")
	}
	c := drawChosen(random)
	c.pay(random)
	c.composite.Ready(c.rhs, 1e9)
	ctx, cancel := context.WithCancel(t.Context())
	got, err := c.composite.Minimise(ctx, lp.Objective{Numerator: rats("1 0")}, func(int) { cancel() })
	if got != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v and %v after a cancellation", got, err)
	}
}

// Rows 0 and 1 are the same, and so are rows 2 and 3 if they have one right-hand side. Row 4 limits the first column.
func TestCompositeWithRepeatedRows(t *testing.T) {
	for _, c := range []struct{ rhs, limit, want string }{
		{"1 1 1/2 1/2 1", "1", "-1/2"}, {"1 1 1/2 1/2 1", "1/5", "-1/5"}, {"1 1 1/2 1/3 1", "1", ""},
	} {
		program, rhs := lp.NewComposite(5, 1), rats(c.rhs)
		program.AddPayouts(lp.NewVector(rats("-1")))
		var plain []lp.Column
		for j, rows := range [][]int{{0, 1, 2, 3, 4}, {0, 1, 2, 3}, {0, 1}, {4}} {
			payout := int32(1 - min(j, 1))
			program.AddColumn(payout)
			for _, row := range rows {
				program.AddTo(row)
			}
			plain = append(plain, lp.Column{Rows: rows, Values: slices.Repeat(rats("1"), len(rows)), Cost: big.NewRat(-int64(payout), 1)})
		}
		program.Ready(rhs, 1e9)
		rhs[4] = rats(c.limit)[0]
		program.SetRHS(4, rhs[4])
		got, err := program.Minimise(t.Context(), lp.Objective{Numerator: rats("1")}, nil)
		if got == nil || (got.Status == lp.Optimal) != (c.want != "") || c.want != "" && got.Value.RatString() != c.want {
			t.Fatalf("%+v: got %+v (%v)", c, got, err)
		}
		problem := lp.Problem{RHS: rhs, Source: lp.NewColumns(plain)}
		want, _ := lp.Solve(t.Context(), nil, problem, nil)
		want.Duals = got.Duals
		if err := lp.Check(problem, want); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
