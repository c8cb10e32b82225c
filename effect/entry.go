package effect

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
)

// An Entry is the answer to one question, as reports store it.
type Entry struct {
	// Target is the question's name, or "query".
	Target string `json:"target"`
	// Contrast has the labels of the two treatments compared, and Treatment that
	// of the one whose mean outcome this is.
	Contrast  []string `json:"contrast,omitempty"`
	Treatment string   `json:"treatment,omitempty"`
	// Query is the question, written out.
	Query  string        `json:"query"`
	Status bounds.Status `json:"status"`
	// Span has the bounds. Its ends have no value if the status gives none.
	bounds.Span
	// Exact is there for a table of up to 64 cells, and with a certificate.
	Exact *bounds.Fractions `json:"exact,omitempty"`
	// Inner has the question's values in two populations that fit, if those are known
	// and are not the bounds themselves.
	Inner *bounds.Span `json:"inner,omitempty"`
	// Fitted has, for an incompatible entry, the bounds at the model's best fit.
	Fitted *bounds.Span `json:"fitted,omitempty"`
	// Interval has no ends if it is empty, which rejects the model.
	Interval    *infer.Interval     `json:"interval,omitempty"`
	Certificate *bounds.Certificate `json:"certificate,omitempty"`
	// Verdict is there if the question has a value for no effect, or a margin, and no
	// check rejects the model that it rests on.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Binding has the terms of the bounds' formulas that give the two ends. It is
	// there for the first question about a small trial.
	Binding *Binding `json:"binding,omitempty"`

	unrounded *bounds.Range // kept where the JSON leaves Exact out
}

// A Binding names the term of a formula that attains each end.
type Binding struct {
	Lower string `json:"lower"`
	Upper string `json:"upper"`
}

func newEntry(question query.Expr, r bounds.Range, withFractions bool) Entry {
	entry := Entry{Target: "query", Query: question.String(), Status: r.Status, Span: r.Span()}
	if withFractions {
		entry.Exact = r.Fractions()
	} else {
		entry.unrounded = &bounds.Range{Lower: r.Lower, Upper: r.Upper}
	}
	return entry
}

// Range returns the entry's exact bounds. It fails if they are absent, or
// disagree with the rounded ones.
func (e Entry) Range() (bounds.Range, error) {
	if e.Status == bounds.Estimate {
		return e.estimatedRange()
	}
	r := bounds.Range{Status: e.Status}
	bounded := e.Status == bounds.Sharp || e.Status == bounds.Outer
	switch {
	case bounded && e.Exact != nil:
		var err error
		if r, err = e.Exact.Range(e.Status); err != nil {
			return r, err
		}
	case bounded && e.unrounded != nil:
		r.Lower, r.Upper = e.unrounded.Lower, e.unrounded.Upper
	case bounded:
		return r, errors.New("it has no exact bounds")
	case e.Exact != nil:
		return r, fmt.Errorf("it has exact bounds, though its status is %q", e.Status)
	}
	if want := r.Span(); !e.Lower.Matches(want.Lower) || !e.Upper.Matches(want.Upper) {
		return r, fmt.Errorf("its bounds %v to %v are not its exact bounds, %v to %v", e.Lower, e.Upper, want.Lower, want.Upper)
	}
	return r, nil
}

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

// Judge compares the entry's exact bounds, and its interval, with a value.
func (e Entry) Judge(against *big.Rat) (*Verdict, error) {
	v := &Verdict{Against: lp.Float(against)}
	if e.Lower.Exists() {
		r, err := e.Range()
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
	if i := e.Interval; i != nil && !i.Rejected() {
		v.Interval = sideOf(cmp.Compare(i.Lower, v.Against), cmp.Compare(i.Upper, v.Against))
	}
	return v, nil
}
