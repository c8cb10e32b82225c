package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

const weightedCounts = "weighted counts do not say how many people there were, so divide them by their sum for ‹p›, or give the participants' rows with ‹weight›"

// count reads a number of participants.
func (c *column) count(text []byte) (int64, error) {
	const safeDigits = 15
	if digits := leadingDigits(text); digits == len(text) && digits > 0 && digits <= safeDigits {
		var n int64
		for _, digit := range text {
			n = 10*n + int64(digit-'0')
		}
		return n, nil
	}
	if err := records.Unreadable(text); err != nil {
		return 0, c.errorf("%w", err)
	}
	n, err := c.numbers.exact(withoutPercentage(text))
	switch {
	case len(text) == 0:
		return 0, c.errorf("has no count: write 0 for an empty cell, or give ‹blank› %s=0", c.name)
	case errors.Is(err, errNotNumber):
		return 0, c.errorf("has %s, which is not a count: write one whole number, and 0 for nobody", quote(text))
	case err != nil:
		return 0, c.errorf("%w", err)
	case n.Sign() < 0:
		return 0, c.errorf("has the negative count %s: a count must be 0 or more", text)
	case !n.IsInt():
		return 0, c.errorf("has %s, which is not a whole number: name a column of probabilities or percentages with ‹p›; %s", quote(text), weightedCounts)
	case n.Cmp(new(big.Rat).SetInt64(table.MaxParticipants)) > 0:
		return 0, c.errorf("has %s, which is past the limit of %d", text, int64(table.MaxParticipants))
	}
	return n.Num().Int64(), nil
}

// withoutPercentage returns the count in a paper's "14 (8.1)" or "14 (8%)". It
// leaves "8 (14)" alone, since that could as well be a percentage and its count.
func withoutPercentage(text []byte) []byte {
	count, rest, _ := bytes.Cut(text, []byte("("))
	share, closed := bytes.CutSuffix(rest, []byte(")"))
	if value, err := parseTyped(string(bytes.TrimSpace(share))); closed && err == nil && value <= 100 && (value == 0 || bytes.ContainsAny(share, "%.,")) {
		return bytes.TrimSpace(count)
	}
	return text
}

// probability reads a decimal, a percentage or a fraction, and says how many
// decimal places it was written to. One above 1 is a percentage without its sign.
func (c *column) probability(text []byte) (p *big.Rat, places int, err error) {
	top, bottom, isFraction := bytes.Cut(text, []byte("/"))
	if number, isPercentage := bytes.CutSuffix(text, []byte("%")); isPercentage {
		top, bottom = number, []byte("100")
	}
	p, err = c.numbers.exact(bytes.TrimSpace(top))
	if err == nil && bottom != nil {
		var divisor *big.Rat
		if divisor, err = c.numbers.exact(bytes.TrimSpace(bottom)); err == nil && divisor.IsInt() && divisor.Sign() > 0 && divisor.Num().IsInt64() {
			p.Quo(p, divisor)
		} else {
			err = errNotNumber
		}
	}
	switch {
	case len(text) == 0:
		return nil, 0, c.errorf("has no probability: write 0 for an empty cell, or give ‹blank› %s=0", c.name)
	case errors.Is(err, errNotNumber):
		return nil, 0, c.errorf("has %s, which is not a probability: write a number from 0 to 1", quote(text))
	case err != nil:
		return nil, 0, c.errorf("%w", err)
	case p.Sign() < 0, bottom != nil && p.Cmp(big.NewRat(1, 1)) > 0:
		return nil, 0, c.errorf("has %s, but a probability lies from 0 to 1: correct it", quote(text))
	case p.Cmp(big.NewRat(100, 1)) > 0 && p.IsInt():
		return nil, 0, c.errorf("has %s, which is neither a probability nor a percentage: name a column of counts with ‹n›", quote(text))
	case p.Cmp(big.NewRat(100, 1)) > 0:
		return nil, 0, c.errorf("has %s, which is neither a probability, a percentage nor a count: %s", quote(text), weightedCounts)
	case isFraction:
		return p, math.MaxInt16, nil
	}
	places, _ = p.FloatPrec()
	return p, places, nil
}

// A mass is a sum of probabilities.
type mass struct {
	sum   big.Rat
	terms int
}

func (m *mass) add(p *big.Rat) {
	m.sum.Add(&m.sum, p)
	m.terms++
}

func (m *mass) gap() float64 {
	sum, _ := m.sum.Float64()
	return math.Abs(sum - 1)
}

// Gaps between a sum of probabilities and 1.
const (
	negligibleGap = 1e-6  // single-precision arithmetic
	widestGap     = 0.025 // however coarse the rounding
)

// isOne reports whether rounding each term to some decimal places could explain the gap.
func (m *mass) isOne(places int) bool {
	return m.gap() <= min(float64(m.terms)*math.Pow10(-places)/2, widestGap)+negligibleGap
}

func (m *mass) String() string {
	sum, _ := m.sum.Float64()
	return fmt.Sprintf("%.6g", sum)
}

var noteRounded = table.Note{Code: "rounded-probabilities", Text: "The probabilities miss a sum of 1 by no more than rounding explains, and were rescaled."}
