// Package exact has rational numbers that are values, and cost no allocation
// while they are small.
package exact

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strconv"
	"sync"

	"github.com/ivbounds/ivbounds/lp"
)

// A Q is a rational number. The zero value is 0.
type Q struct {
	num, denLessOne int64
	large           *big.Rat // set if the number does not fit the fields above; never modified
}

// smallBits is the length of the longest numerator or denominator that is kept inline.
const smallBits = 62

// One is the number 1.
var One = Int(1)

// Int returns an integer.
func Int(n int) Q { return Fraction(int64(n), 1) }

// Fraction returns num/den, for a positive den.
func Fraction(num, den int64) Q {
	if length(num) > smallBits || length(den) > smallBits {
		return FromRat(big.NewRat(num, den))
	}
	if den == 1 {
		return Q{num: num}
	}
	a, b := max(num, -num), den
	for b != 0 {
		a, b = b, a%b
	}
	return Q{num: num / a, denLessOne: den/a - 1}
}

func length(n int64) int { return bits.Len64(uint64(max(n, -n))) }

// FromRat returns r, which must not be modified afterwards.
func FromRat(r *big.Rat) Q {
	if r.Num().BitLen() > smallBits || r.Denom().BitLen() > smallBits {
		return Q{large: r}
	}
	return Q{num: r.Num().Int64(), denLessOne: r.Denom().Int64() - 1}
}

// FromFloat returns the exact value of a finite f.
func FromFloat(f float64) Q { return FromRat(new(big.Rat).SetFloat64(f)) }

// Near returns a fraction with a small denominator within tolerance of f: the
// first such convergent of its continued fraction.
func Near(f, tolerance float64) Q {
	num, den, lastNum, lastDen := 1.0, 0.0, 0.0, 1.0
	for rest := f; ; {
		whole := math.Floor(rest)
		num, den, lastNum, lastDen = whole*num+lastNum, whole*den+lastDen, num, den
		if !(math.Abs(num)+den < 1<<52) {
			return FromFloat(f)
		}
		if math.Abs(num/den-f) <= tolerance {
			return Fraction(int64(num), int64(den))
		}
		rest = 1 / (rest - whole)
	}
}

// Rat returns q as a number that must not be modified.
func (q Q) Rat() *big.Rat {
	if q.large != nil {
		return q.large
	}
	// The fraction is in lowest terms already, which SetFrac64 would work out again.
	r := new(big.Rat).SetInt64(q.num)
	r.Denom().SetInt64(q.den())
	return r
}

func (q Q) den() int64 { return q.denLessOne + 1 }

// fits reports whether cross products of q and r fit an int64, with room for a sum.
func (q Q) fits(r Q) bool {
	return q.large == nil && r.large == nil && max(length(q.num), length(q.den()))+max(length(r.num), length(r.den())) <= smallBits
}

// Add returns q + r.
func (q Q) Add(r Q) Q {
	switch {
	case q.IsZero():
		return r
	case r.IsZero():
		return q
	case q.fits(r):
		return Fraction(q.num*r.den()+r.num*q.den(), q.den()*r.den())
	}
	return FromRat(new(big.Rat).Add(q.Rat(), r.Rat()))
}

// Sub returns q − r.
func (q Q) Sub(r Q) Q { return q.Add(r.Neg()) }

// Neg returns −q.
func (q Q) Neg() Q {
	if q.large != nil {
		return Q{large: new(big.Rat).Neg(q.large)}
	}
	return Q{num: -q.num, denLessOne: q.denLessOne}
}

// Mul returns q·r.
func (q Q) Mul(r Q) Q {
	switch {
	case q == One || r.IsZero():
		return r
	case r == One || q.IsZero():
		return q
	case q.fits(r):
		return Fraction(q.num*r.num, q.den()*r.den())
	}
	return FromRat(new(big.Rat).Mul(q.Rat(), r.Rat()))
}

// Quo returns q/r, for an r that is not zero.
func (q Q) Quo(r Q) Q {
	if r.large != nil {
		return FromRat(new(big.Rat).Quo(q.Rat(), r.large))
	}
	sign := int64(r.Sign())
	return q.Mul(Q{num: sign * r.den(), denLessOne: sign*r.num - 1})
}

// IsZero reports whether q is 0.
func (q Q) IsZero() bool { return q.large == nil && q.num == 0 }

// Sign returns −1, 0 or 1.
func (q Q) Sign() int {
	if q.large != nil {
		return q.large.Sign()
	}
	return int(max(-1, min(q.num, 1)))
}

// Cmp returns the sign of q − r.
func (q Q) Cmp(r Q) int {
	if q.fits(r) {
		return Q{num: q.num*r.den() - r.num*q.den()}.Sign()
	}
	return q.Rat().Cmp(r.Rat())
}

// Abs returns |q|.
func (q Q) Abs() Q { return Max(q, q.Neg()) }

// Min returns the lesser of two numbers.
func Min(q, r Q) Q {
	if r.Cmp(q) < 0 {
		return r
	}
	return q
}

// Max returns the greater of two numbers.
func Max(q, r Q) Q {
	if r.Cmp(q) > 0 {
		return r
	}
	return q
}

// Float returns q to within two units in the last place.
func (q Q) Float() float64 {
	if q.large != nil {
		return lp.Float(q.large)
	}
	return float64(q.num) / float64(q.den())
}

// String writes q as 3/4 or 2.
func (q Q) String() string {
	switch {
	case q.large != nil:
		return q.large.RatString()
	case q.denLessOne == 0:
		return strconv.FormatInt(q.num, 10)
	}
	return strconv.FormatInt(q.num, 10) + "/" + strconv.FormatInt(q.den(), 10)
}

// MarshalText implements [encoding.TextMarshaler].
func (q Q) MarshalText() ([]byte, error) { return []byte(q.String()), nil }

// An exponent is refused, since a short one can stand for a number that fills the memory.
var fraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?\d+(/\d+)?$`) })

// UnmarshalText implements [encoding.TextUnmarshaler].
func (q *Q) UnmarshalText(text []byte) error {
	if fraction().Match(text) {
		if r, ok := new(big.Rat).SetString(string(text)); ok {
			*q = FromRat(r)
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a fraction", text)
}

// An Interval is the numbers from Lo to Hi.
type Interval struct{ Lo, Hi Q }

// Unit is the interval from 0 to 1.
var Unit = Interval{Hi: One}

// Point returns the interval that holds only q.
func Point(q Q) Interval { return Interval{q, q} }

// Add returns the sums of a number in i and one in j.
func (i Interval) Add(j Interval) Interval { return Interval{i.Lo.Add(j.Lo), i.Hi.Add(j.Hi)} }

// Mul returns their products.
func (i Interval) Mul(j Interval) Interval {
	a, b, c, d := i.Lo.Mul(j.Lo), i.Lo.Mul(j.Hi), i.Hi.Mul(j.Lo), i.Hi.Mul(j.Hi)
	return Interval{Min(Min(a, b), Min(c, d)), Max(Max(a, b), Max(c, d))}
}

// Meet returns the numbers in both intervals.
func (i Interval) Meet(j Interval) Interval { return Interval{Max(i.Lo, j.Lo), Min(i.Hi, j.Hi)} }

// Holds reports whether q is in the interval.
func (i Interval) Holds(q Q) bool { return i.Lo.Cmp(q) <= 0 && q.Cmp(i.Hi) <= 0 }

// IsEmpty reports whether the ends have crossed.
func (i Interval) IsEmpty() bool { return i.Lo.Cmp(i.Hi) > 0 }

// IsPoint reports whether the ends are equal.
func (i Interval) IsPoint() bool { return i.Lo.Cmp(i.Hi) == 0 }

// Magnitude is the largest absolute value in the interval.
func (i Interval) Magnitude() Q { return Max(i.Lo.Abs(), i.Hi.Abs()) }
