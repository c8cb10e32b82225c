package iv

import (
	"cmp"
	"math/big"
	"strconv"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
)

// A Verdict says where a question's bounds and interval lie against no effect, or against a margin.
type Verdict struct {
	Against float64 `json:"against"`
	// Margin is set if Against is the margin.
	Margin bool `json:"margin,omitempty"`
	// Bounds and Interval are empty if there are none.
	Bounds   Side `json:"bounds,omitempty"`
	Interval Side `json:"interval,omitempty"`
}

// A Side is where a range lies against a value.
type Side string

// The sides.
const (
	Above   Side = "above"
	AtLeast Side = "at-least" // the lower end is the value
	Equal   Side = "equal"    // both ends are
	AtMost  Side = "at-most"  // the upper end is
	Below   Side = "below"
	Spans   Side = "spans"
)

// sideOf takes the signs of the two ends less the value.
func sideOf(lower, upper int) Side {
	switch {
	case lower > 0:
		return Above
	case upper < 0:
		return Below
	case lower == 0 && upper == 0:
		return Equal
	case lower == 0:
		return AtLeast
	case upper == 0:
		return AtMost
	}
	return Spans
}

// verdictOn judges an entry. The margin is on the scale of the first entry.
func verdictOn(entry, first effect.Entry, margin *float64) (*Verdict, error) {
	against := Target(entry.Target).Null()
	sameScale := entry.Query == first.Query || onOneScale(Target(entry.Target), Target(first.Target))
	v := &Verdict{Margin: margin != nil && sameScale}
	if v.Margin { // as the decimal that it prints as, so that a bound of exactly 1/10 equals 0.1
		against, _ = new(big.Rat).SetString(strconv.FormatFloat(*margin, 'g', -1, 64))
	}
	if against == nil {
		return nil, nil
	}
	v.Against = lp.Float(against)
	if entry.Lower.Exists() {
		r, err := entry.Range()
		if err != nil {
			return nil, err
		}
		lower, upper := -1, 1
		if r.Lower != nil {
			lower = r.Lower.Cmp(against)
		}
		if r.Upper != nil {
			upper = r.Upper.Cmp(against)
		}
		v.Bounds = sideOf(lower, upper)
	}
	if i := entry.Interval; i != nil && i.Lower.Exists() {
		v.Interval = sideOf(cmp.Compare(float64(i.Lower), v.Against), cmp.Compare(float64(i.Upper), v.Against))
	}
	return v, nil
}
