package lp

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestMulModEqualsLongDivision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	factors := []uint64{0, 1, 2, 57, 1 << 61, prime / 2, prime - 2, prime - 1}
	for range 100 {
		factors = append(factors, random.Uint64N(prime))
	}
	for _, a := range factors {
		for _, b := range factors {
			want := new(big.Int).SetUint64(a)
			want.Mod(want.Mul(want, new(big.Int).SetUint64(b)), bigPrime)
			if got := mulMod(a, b); got != want.Uint64() {
				t.Fatalf("%d times %d is %d, want %v", a, b, got, want)
			}
		}
	}
}
