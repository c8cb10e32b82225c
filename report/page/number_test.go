package page

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestNumbersAsPrinted(t *testing.T) {
	tenth := 0.1 // a variable, so that sums carry floating-point error
	for _, c := range []struct {
		text   Text
		digits int
		want   string
	}{
		{Range(-0.194623, 0.005394), 4, "-0.1947 to 0.0054"},
		{Range(-0.194623, 0.005394), 2, "-0.20 to 0.0054"},
		{Range(0.55, 0.55), 4, "0.5500"},
		{Range(-0.23, -0.15), 2, "-0.23 to -0.15"},
		{Upper(tenth + 0.2), 4, "0.3000"},
		{Lower(tenth + 0.7), 4, "0.8000"},
		{Lower(tenth + 0.2 - 0.3), 4, "0.0000"},
		{Lower(math.Copysign(0, -1)), 4, "0.0000"},
		{Range(1.0/3, 1.0/3), 4, "0.3333"},
		{Lower(0.0000318), 4, "0.000031"},
		{Upper(-0.0000318), 4, "-0.000031"},
		{Estimate(-0.0000318), 4, "-0.000032"},
		{Lower(1.26e-12), 4, "1.2e-12"},
		{Lower(1.00002), 4, "1.00002"},
		{Upper(0.99996), 4, "0.99996"},
		{Range(math.Inf(-1), math.Inf(1)), 4, "-inf to inf"},
		{Range(math.NaN(), math.NaN()), 4, "-"},
		{PValue(0.03121), 4, "0.0312"},
		{PValue(0.03121), 1, "0.031"},
		{PEquals(2e-6), 4, "p < 0.0001"},
		{PEquals(1), 4, "p = 1.0000"},
		{Count(int64(1e15)), 4, "1000000000000000"},
		{Count(0), 4, "0"},
		{Count(0.275), 4, "0.2750"},
		{Share(0.61212), 4, "61.2%"},
		{Share(0.99996), 4, "99.996%"},
		{Range(0.07, 0.5812).Percent(), 4, "7.0% to 58.2%"},
		{Given(0.07).Percent(), 4, "7%"},
		{Given(math.Copysign(0, -1)), 4, "0"},
		{Given(-0.12345), 2, "-0.12345"},
		{Textf("%s: %v", "100%", Join(" or ", Lower(0.129), Upper(0.121))), 2, "100%: 0.12 or 0.13"},
	} {
		if got := c.text.Show(c.digits); got != c.want {
			t.Errorf("got %q at %d digits, want %q", got, c.digits, c.want)
		}
	}
}

// The printed decimals are compared with the value in exact arithmetic.
func TestRoundingNeverNarrowsOrHidesASign(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		v := (0.1 + random.Float64()) * math.Pow10(random.IntN(30)-12) * float64(1-2*random.IntN(2))
		digits := random.IntN(13)
		exact := new(big.Rat).SetFloat64(v)
		for direction, n := range map[float64]Number{-1: Lower(v), 0: Estimate(v), 1: Upper(v)} {
			shown, ok := new(big.Rat).SetString(n.Show(digits))
			if !ok || shown.Sign() != exact.Sign() {
				t.Fatalf("%v at %d digits prints as %s", v, digits, n.Show(digits))
			}
			moved, _ := shown.Sub(shown, exact).Float64()
			slack := 2 * noise * max(1, math.Abs(v))
			step := math.Pow10(-digits)
			if size := math.Abs(v); size < smallestFixed || size >= largestFixed {
				step = size / 10
			}
			if moved*direction < -slack || math.Abs(moved) > step+slack {
				t.Fatalf("%v at %d digits, rounded in direction %v, prints as %s", v, digits, direction, n.Show(digits))
			}
		}
	}
}
