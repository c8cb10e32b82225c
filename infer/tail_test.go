package infer

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestLowerLimitIsTheBetaQuantile(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		n := 1 + int64(math.Pow(1e4, rng.Float64()))
		k, alpha := 1+rng.Int64N(n), 0.5*math.Pow(1e-8, rng.Float64())
		p, q := lowerLimit(k, n, alpha)
		if tail := mathext.RegIncBeta(float64(k), float64(n-k+1), p); !near(tail/alpha, 1, 1e-8) || !near(p+q, 1, 1e-15) {
			t.Fatalf("%d of %d at %g: the limit %g has a tail of %g", k, n, alpha, p, tail)
		}
	}
}

func TestLowerLimitOfHugeCounts(t *testing.T) {
	const alpha = 0.003
	for _, n := range []int64{1e8, 1e12, 1 << 53} {
		size := float64(n)
		p, _ := lowerLimit(n/2, n, alpha)
		if z := (p - 0.5) * 2 * math.Sqrt(size); !near(z, distuv.UnitNormal.Quantile(alpha), 2/math.Sqrt(size)+1e-6) {
			t.Errorf("half of %d: the limit is %v standard errors away", n, z)
		}
		// Rare events are Poisson, and the chance of none is a closed form.
		if p, _ := lowerLimit(5, n, alpha); !near(p*size, mathext.GammaIncRegInv(5, alpha), 1e-6) {
			t.Errorf("5 of %d: the limit is %v people", n, p*size)
		}
		if _, q := lowerLimit(n, n, alpha); !near(q/-math.Expm1(math.Log(alpha)/size), 1, 1e-9) {
			t.Errorf("0 of %d: the limit is %v people", n, q*size)
		}
	}
}

func TestFisherMatchesEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	choose := func(n, k int64) *big.Int { return new(big.Int).Binomial(n, k) }
	for range 500 {
		n, m := 1+rng.Int64N(80), 1+rng.Int64N(80)
		first, second := rng.Int64N(n+1), rng.Int64N(m+1)
		ways := new(big.Int)
		for k := first; k <= min(n, first+second); k++ {
			ways.Add(ways, new(big.Int).Mul(choose(n, k), choose(m, first+second-k)))
		}
		want, _ := new(big.Rat).SetFrac(ways, choose(n+m, first+second)).Float64()
		if got := fisherGreater(first, n, second, m); !near(got/want, 1, 1e-10) {
			t.Fatalf("%d/%d against %d/%d: got %g, want %g", first, n, second, m, got, want)
		}
	}
}

func TestFisherOfHugeCounts(t *testing.T) {
	for _, n := range []int64{7e7, 9e7, 1e12, 1 << 52} {
		for _, z := range []float64{-30, -2, 0, 0.5, 2, 6} {
			spread := math.Sqrt(float64(n) / 8)
			shift := int64(z * spread)
			want := distuv.UnitNormal.CDF(-(float64(shift) - 0.5) / spread)
			if got := fisherGreater(n/2+shift, n, n/2-shift, n); !near(got/want, 1, 1e-5) {
				t.Errorf("%d an arm, z = %v: got %g, want %g", n, z, got, want)
			}
		}
		if got := fisherGreater(10, n, 0, n); !near(got, 1.0/1024, 1e-8) {
			t.Errorf("10 events, all in one of two arms of %d: got %g", n, got)
		}
		if got := fisherGreater(n-3, n, 3, n); got != 0 {
			t.Errorf("opposite arms of %d: got %g", n, got)
		}
	}
}
