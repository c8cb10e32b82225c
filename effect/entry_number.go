package effect

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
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

// Exists reports whether n has a value.
func (n Number) Exists() bool { return !math.IsNaN(float64(n)) }

// Matches reports whether two numbers agree to 14 significant digits, which is
// what survives a program that rewrites JSON with 15.
func (n Number) Matches(other Number) bool {
	a, b := float64(n), float64(other)
	return a == b || (!n.Exists() && !other.Exists()) || math.Abs(a/b-1) <= 1e-14
}

// A Span is a pair of ends.
type Span struct {
	Lower Number `json:"lower"`
	Upper Number `json:"upper"`
}

// SpanOf rounds a range's ends, which have no value if its status gives none.
func SpanOf(r bounds.Range) Span {
	lower, upper := r.Floats()
	return Span{Number(lower), Number(upper)}
}

// Fractions are the exact ends of a range, each written as "3/4", "2", "inf" or "-inf".
type Fractions struct {
	Lower string `json:"lower"`
	Upper string `json:"upper"`
}

func fractionsOf(r bounds.Range) *Fractions {
	f := &Fractions{"-inf", "inf"}
	if r.Lower != nil {
		f.Lower = r.Lower.RatString()
	}
	if r.Upper != nil {
		f.Upper = r.Upper.RatString()
	}
	return f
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
