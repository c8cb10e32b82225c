package bounds

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
)

// A Number is a float64 whose JSON is null for NaN, which stands for no value,
// and "inf" or "-inf" for an infinite one.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	switch v := float64(n); {
	case math.IsNaN(v):
		return []byte("null"), nil
	case math.IsInf(v, 1):
		return []byte(`"inf"`), nil
	case math.IsInf(v, -1):
		return []byte(`"-inf"`), nil
	case v == 0:
		return []byte("0"), nil // never -0
	default:
		return json.Marshal(v)
	}
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "null":
		*n = Number(math.NaN())
	case `"inf"`:
		*n = Number(math.Inf(1))
	case `"-inf"`:
		*n = Number(math.Inf(-1))
	default:
		return json.Unmarshal(text, (*float64)(n))
	}
	return nil
}

// Rounded returns the nearest Number to a fraction.
func Rounded(r *big.Rat) Number { return Number(lp.Float(r)) }

// Exists reports whether n has a value.
func (n Number) Exists() bool { return !math.IsNaN(float64(n)) }

// Matches reports whether two numbers agree to 14 significant digits, which is
// what survives a program that rewrites JSON with 15.
func (n Number) Matches(other Number) bool {
	a, b := float64(n), float64(other)
	return a == b || (!n.Exists() && !other.Exists()) || math.Abs(a/b-1) <= 1e-14
}

// A Span is the two ends of a range, rounded.
type Span struct {
	Lower Number `json:"lower"`
	Upper Number `json:"upper"`
}

// Span rounds the range's ends, which have no value if its status gives none.
func (r Range) Span() Span {
	lower, upper := r.Floats()
	return Span{Number(lower), Number(upper)}
}

// Fractions are the exact ends of a range, each written as "3/4", "2", "inf" or "-inf".
type Fractions struct {
	Lower string `json:"lower"`
	Upper string `json:"upper"`
}

// Fractions writes the range's ends. It is nil if the status gives none.
func (r Range) Fractions() *Fractions {
	if r.Status != Sharp && r.Status != Outer {
		return nil
	}
	f := &Fractions{"-inf", "inf"}
	if r.Lower != nil {
		f.Lower = r.Lower.RatString()
	}
	if r.Upper != nil {
		f.Upper = r.Upper.RatString()
	}
	return f
}

// Range reads the fractions back, as a range with this status.
func (f Fractions) Range(status Status) (Range, error) {
	lower, err := parseEnd(f.Lower, "-inf")
	if err != nil {
		return Range{}, err
	}
	upper, err := parseEnd(f.Upper, "inf")
	return Range{Status: status, Lower: lower, Upper: upper}, err
}

// Equal reports whether two ranges have the same status and ends.
func (r Range) Equal(other Range) bool {
	same := func(a, b *big.Rat) bool { return a == b || (a != nil && b != nil && a.Cmp(b) == 0) }
	return r.Status == other.Status && same(r.Lower, other.Lower) && same(r.Upper, other.Upper)
}

// parseEnd returns nil for the infinite end.
func parseEnd(text, infinite string) (*big.Rat, error) {
	if text == infinite {
		return nil, nil
	}
	if end, ok := new(big.Rat).SetString(text); ok {
		return end, nil
	}
	return nil, fmt.Errorf("the exact end %q is not a fraction", text)
}
