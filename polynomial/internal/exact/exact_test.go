package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestArithmeticAgreesWithBigRat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() *big.Rat {
		// Lengths on both sides of where products stop fitting.
		return big.NewRat(random.Int64()>>random.IntN(64)*int64(1-2*random.IntN(2)), 1+random.Int64()>>(1+random.IntN(63)))
	}
	for range 20_000 {
		a, b := draw(), draw()
		q, r := FromRat(a), FromRat(b)
		same := func(name string, got Q, want *big.Rat) {
			if got.String() != want.RatString() || got.Rat().Cmp(want) != 0 || got.Sign() != want.Sign() {
				t.Fatalf("%s of %v and %v is %v, not %v", name, a, b, got, want)
			}
		}
		same("the sum", q.Add(r), new(big.Rat).Add(a, b))
		same("the difference", q.Sub(r), new(big.Rat).Sub(a, b))
		same("the product", q.Mul(r), new(big.Rat).Mul(a, b))
		if b.Sign() != 0 {
			same("the quotient", q.Quo(r), new(big.Rat).Quo(a, b))
		}
		if q.Cmp(r) != a.Cmp(b) {
			t.Fatalf("%v and %v compare as %d", a, b, q.Cmp(r))
		}
	}
}

func TestNearFindsShortFractions(t *testing.T) {
	for _, c := range []struct {
		f, tolerance float64
		want         string
	}{{math.Pi, 1e-6, "355/113"}, {-2.0 / 7, 1e-13, "-2/7"}, {0, 0, "0"}, {1e-17, 1e-15, "0"}} {
		if got := Near(c.f, c.tolerance).String(); got != c.want {
			t.Errorf("near %v: got %s, want %s", c.f, got, c.want)
		}
	}
}

func TestOnlyPlainFractionsAreRead(t *testing.T) {
	for _, text := range []string{"1e999999999", "1/0", "", "0x10", "1/-2"} {
		if new(Q).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was read", text)
		}
	}
}
