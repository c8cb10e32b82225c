package lp_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
)

// narrowProducts relaxes some products w = u·v by McCormick's four inequalities
// on boxes about 1e-8 wide. Those are all but parallel, so that most bases are
// too near to singular for floating point.
func narrowProducts(random *rand.Rand, products int) lp.Problem {
	var p lp.Problem
	columns := make([]lp.Column, 3*products)
	for j := range columns {
		columns[j].Cost = whole(random.IntN(3) - 1)
	}
	box := func() [2]*big.Rat {
		low := math.Ldexp(float64(random.IntN(1<<30)), -30)
		high := low + math.Ldexp(float64(2+random.IntN(30)), -30)
		return [2]*big.Rat{new(big.Rat).SetFloat64(low), new(big.Rat).SetFloat64(high)}
	}
	// atMost adds a row that limits a sum over the columns from first on.
	atMost := func(sign int, limit *big.Rat, first int, values ...*big.Rat) {
		row := len(p.RHS)
		p.RHS = append(p.RHS, new(big.Rat).Mul(whole(sign), limit))
		for k, value := range values {
			columns[first+k].Append(row, new(big.Rat).Mul(whole(sign), value))
		}
		columns = append(columns, lp.Column{Rows: []int{row}, Values: []*big.Rat{whole(1)}, Cost: whole(0)})
	}
	for first := 0; first < 3*products; first += 3 {
		u, v := box(), box()
		for i, sign := range []int{-1, 1} {
			atMost(sign, u[i], first, whole(1))
			atMost(sign, v[i], first+1, whole(1))
			atMost(1, new(big.Rat).Mul(u[i], v[i]), first, v[i], u[i], whole(-1))
			atMost(-1, new(big.Rat).Mul(u[i], v[1-i]), first, v[1-i], u[i], whole(-1))
		}
	}
	p.Source = lp.NewColumns(columns)
	return p
}

func TestNoStartStopsASolve(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for trial := range 30 {
		const products = 3
		p := narrowProducts(random, products)
		want := outcome(solve(t, idle{}, p, nil))
		for range 4 {
			var start lp.Basis
			for _, j := range random.Perm(11 * products)[:len(p.RHS)] {
				start = append(start, lp.Key{int32(j)})
			}
			if got := outcome(solve(t, lp.Simplex{}, p, start)); got != want {
				t.Fatalf("trial %d: got %s, want %s", trial, got, want)
			}
		}
	}
}
