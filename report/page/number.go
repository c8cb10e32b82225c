package page

import (
	"math"
	"strconv"
	"strings"
)

// Number is a value with the role that decides how it is rounded. NaN means
// that there is no value, and prints as a dash.
type Number struct {
	value float64
	role  role
	unit  Unit
}

// Unit says how a probability, or a difference of two, is printed. CSV keeps every number [Bare].
type Unit int

// The units. Percentage and Points move the decimal point and keep the digits.
const (
	Bare            Unit = iota // 0.3913
	Percentage                  // 39.13%
	Points                      // 39.13
	roughPercentage             // 39.1%
)

type role int

const (
	estimate role = iota
	lowerEnd
	upperEnd
	pValue
	count
	given
)

// Estimate is a value that is rounded to the nearest.
func Estimate(v float64) Number { return Number{value: v, role: estimate} }

// Lower is the lower end of a bound or interval, which is rounded down.
func Lower(v float64) Number { return Number{value: v, role: lowerEnd} }

// Upper is the upper end of a bound or interval, which is rounded up.
func Upper(v float64) Number { return Number{value: v, role: upperEnd} }

// PValue prints as "0.0312" or "<0.0001". For a sentence, see [PEquals].
func PValue(p float64) Number { return Number{value: p, role: pValue} }

// Count is a number of people or things. Whole numbers print without decimals.
func Count[N ~int | ~int64 | ~uint64 | ~float64](n N) Number {
	return Number{value: float64(n), role: count}
}

// Share is a proportion, printed as a percentage.
func Share(v float64) Number { return Estimate(v).Percent() }

// Given is a value that the user chose, such as a margin or a confidence
// level. It prints in full, without padding: 0.05, or 95% with Percent.
func Given(v float64) Number { return Number{value: v, role: given} }

// Percent returns n printed as a percentage for a glance, which is one digit coarser than a [Percentage].
func (n Number) Percent() Number { return n.In(roughPercentage) }

// In returns n printed in a unit.
func (n Number) In(unit Unit) Number {
	n.unit = unit
	return n
}

// Figures is text that a table aligns as it does a number, such as "12/80 (15.0%)".
type Figures struct{ Text }

// PEquals prints as "p = 0.0312" or "p < 0.0001".
func PEquals(p float64) Text {
	return textFunc(func(digits int) string {
		shown := PValue(p).Show(digits)
		if limit, ok := strings.CutPrefix(shown, "<"); ok {
			return "p < " + limit
		}
		return "p = " + shown
	})
}

// Span is a pair of ends, rounded outwards. CSV gives each end a column.
type Span struct{ lower, upper Number }

// Range prints as "-0.1947 to 0.0054", or as one number if both ends print alike.
// A single value is an [Estimate] at both ends.
func Range(lower, upper float64) Span {
	if lower == upper {
		return Span{Estimate(lower), Estimate(upper)}
	}
	return Span{Lower(lower), Upper(upper)}
}

// Ends returns the two ends, each rounded as s rounds it.
func (s Span) Ends() (lower, upper Number) { return s.lower, s.upper }

// In returns s printed in a unit.
func (s Span) In(unit Unit) Span { return Span{s.lower.In(unit), s.upper.In(unit)} }

// Percent returns s printed in percentages.
func (s Span) Percent() Span { return s.In(roughPercentage) }

// Show implements [Text].
func (s Span) Show(digits int) string {
	lower, upper := s.lower.Show(digits), s.upper.Show(digits)
	if lower == upper {
		return lower
	}
	return lower + " to " + upper
}

const (
	absent = "-"
	// noise is the error that a few floating-point operations leave in a value
	// of order one. A value this close to a round number is that number.
	noise = 1e-14
	// Outside these magnitudes, a row of zeros is harder to read than an exponent.
	smallestFixed, largestFixed = 1e-7, 1e15
	// A p-value needs this many decimals to be compared with the usual levels.
	leastPValueDigits = 3
)

// Show implements [Text].
func (n Number) Show(digits int) string {
	switch {
	case math.IsNaN(n.value):
		return absent
	case math.IsInf(n.value, 1):
		return "inf"
	case math.IsInf(n.value, -1):
		return "-inf"
	case n.unit == Points:
		return n.role.round(100*n.value, max(digits-2, 0), 100)
	case n.unit == Percentage:
		return n.In(Points).Show(digits) + "%"
	case n.unit == roughPercentage:
		return n.role.round(100*n.value, max(digits-3, 0), 100) + "%"
	case n.role == pValue:
		digits = max(digits, leastPValueDigits)
		if least := math.Pow10(-digits); n.value < least {
			return "<" + strconv.FormatFloat(least, 'f', digits, 64)
		}
		return strconv.FormatFloat(n.value, 'f', digits, 64)
	}
	return n.role.round(n.value, digits, 1)
}

// datum is n as a program would read it: a bare number, or nothing.
func (n Number) datum(digits int) string {
	n.unit = Bare
	switch {
	case math.IsNaN(n.value):
		return ""
	case n.role == pValue && n.value < math.Pow10(-max(digits, leastPValueDigits)):
		return strconv.FormatFloat(n.value, 'g', 2, 64)
	}
	return n.Show(digits)
}

// round prints v with at least the given decimals. It adds more where fewer
// would hide which side of zero, or of one (no effect for a ratio), v is on.
func (r role) round(v float64, decimals int, one float64) string {
	size, slack := math.Abs(v), noise*max(one, math.Abs(v))
	switch {
	case v == 0 && r == given: // not "-0"
		return "0"
	case r == given:
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 14, 64), 64)
		return strconv.FormatFloat(v, 'f', -1, 64)
	case r == count && v == math.Round(v) && size > 0:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case size <= slack && r == count:
		return "0"
	case size <= slack:
		return strconv.FormatFloat(0, 'f', decimals, 64)
	case size < smallestFixed || size >= largestFixed:
		exponent := int(math.Floor(math.Log10(size)))
		return r.fixed(v/math.Pow10(exponent), 1, 10*noise) + "e" + strconv.Itoa(exponent)
	case size < math.Pow10(-decimals)-slack:
		twoFigures := 1 - int(math.Floor(math.Log10(size)))
		return strings.TrimRight(r.fixed(v, twoFigures, slack), "0")
	}
	for {
		shown := r.fixed(v, decimals, slack)
		if math.Abs(v-one) <= slack || shown != strconv.FormatFloat(one, 'f', decimals, 64) {
			return shown
		}
		decimals++
	}
}

// fixed prints v with exactly the given decimals, in the role's direction.
func (r role) fixed(v float64, decimals int, slack float64) string {
	shown := strconv.FormatFloat(v, 'f', decimals, 64)
	nearest, _ := strconv.ParseFloat(shown, 64)
	switch step := math.Pow10(-decimals); {
	case r == lowerEnd && nearest > v+slack:
		return strconv.FormatFloat(nearest-step, 'f', decimals, 64)
	case r == upperEnd && nearest < v-slack:
		return strconv.FormatFloat(nearest+step, 'f', decimals, 64)
	}
	return shown
}
