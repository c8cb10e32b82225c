package lp

import (
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"testing"
)

// randomFamily returns columns of small integers with costs that are not negative.
func randomFamily(random *rand.Rand, rows int) []Column {
	columns := make([]Column, 3*rows)
	for j := range columns {
		columns[j].Cost = big.NewRat(random.Int64N(7), 3)
		for row := range rows {
			columns[j].Append(row, big.NewRat(random.Int64N(2)*(random.Int64N(4)-1), 1))
		}
	}
	return columns
}

// The exact method alone, the search and the family share no pivoting rule.
func TestExactPivotsAndFamiliesAgreeWithTheSearch(t *testing.T) {
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 2))
	seen := map[Status]int{}
	for range 40 {
		rows := 2 + random.IntN(5)
		columns := randomFamily(random, rows)
		family, ok := NewFamily(rows, columns)
		if !ok {
			t.Fatal("small integers were refused")
		}
		for range 10 {
			p, rhs := Problem{Source: NewColumns(columns)}, make([]int64, rows)
			for i := range rhs {
				rhs[i] = random.Int64N(2) * (random.Int64N(9) - 2) // half are zero, for degeneracy
				p.RHS = append(p.RHS, big.NewRat(rhs[i], 1))
			}
			want, err := Solve(ctx, nil, p, nil)
			if err != nil {
				t.Fatal(err)
			}
			seen[want.Status]++
			got, err := finish(ctx, p, nil)
			if err != nil || Check(p, got) != nil || got.Status != want.Status || (got.Status == Optimal && got.Value.Cmp(want.Value) != 0) {
				t.Fatalf("exact pivots gave %+v, %v; want %+v", got, err, want)
			}
			num, den, status, ok := family.Solve(rhs)
			if !ok || status != want.Status || (status == Optimal && big.NewRat(num, den).Cmp(want.Value) != 0) {
				t.Fatalf("the family gave %d/%d, %v, %v; want %+v", num, den, status, ok, want)
			}
		}
	}
	if seen[Optimal] < 50 || seen[Infeasible] < 50 {
		t.Errorf("the programs were not varied: %v", seen)
	}
}

// A countdown is a context that ends after it has been asked some number of times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestSolveStoppedAtAnyPointGivesNoAnswer(t *testing.T) {
	const rows = 40
	var columns []Column
	rhs := make([]*big.Rat, rows)
	for i := range rows {
		rhs[i] = big.NewRat(1, 1)
		columns = append(columns, Column{[]int{i, (i + 1) % rows}, []*big.Rat{big.NewRat(2, 1), big.NewRat(1, 1)}, big.NewRat(1, 1)})
	}
	for looks := 0; ; looks++ {
		ctx := &countdown{t.Context(), looks}
		s, err := Solve(ctx, nil, Problem{RHS: rhs, Source: NewColumns(columns)}, nil)
		if ctx.left >= 0 {
			if err != nil || s.Value.Cmp(big.NewRat(rows, 3)) != 0 {
				t.Fatalf("got %v, %v", s, err)
			}
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at look %d: got %v, %v", looks, s, err)
		}
	}
}
