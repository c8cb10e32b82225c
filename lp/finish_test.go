package lp

import (
	"context"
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
