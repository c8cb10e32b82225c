package lp_test

import (
	"math/big"
	"testing"

	"github.com/ivbounds/ivbounds/lp"
)

// Σ 1/(k(k+1)) telescopes to n/(n+1). A third of each term is over a long denominator.
func TestSumOfVeryManyDenominators(t *testing.T) {
	const n = 9000
	var sum lp.Sum
	long := new(big.Int).Lsh(big.NewInt(1), 70)
	for k := int64(1); k <= n; k++ {
		den := big.NewInt(3 * k * (k + 1))
		sum.AddShort(1, den.Int64())
		sum.Add(big.NewInt(1), den)
		sum.Add(long, den.Mul(den, long))
	}
	if got := sum.Total(); got.Cmp(big.NewRat(n, n+1)) != 0 {
		t.Errorf("the total is %v", got)
	}
}
