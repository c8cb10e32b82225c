package effect

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/query"
)

// ErrNoCertificate is the error for verifying a report that was written without proofs.
var ErrNoCertificate = errors.New("it has no certificate; write the report again with --certificate")

// Range returns the entry's exact bounds. It fails if they are absent, or
// disagree with the rounded ones.
func (e Entry) Range() (bounds.Range, error) {
	r := bounds.Range{Status: e.Status}
	exact := cmp.Or(e.Exact, e.exact)
	switch bounded := e.Status == bounds.Sharp || e.Status == bounds.Outer; {
	case bounded && exact == nil:
		return r, errors.New("it has no exact bounds")
	case bounded:
		var errLower, errUpper error
		r.Lower, errLower = parseEnd(exact.Lower, "-inf")
		r.Upper, errUpper = parseEnd(exact.Upper, "inf")
		if err := cmp.Or(errLower, errUpper); err != nil {
			return r, err
		}
	case exact != nil:
		return r, fmt.Errorf("it has exact bounds, though its status is %q", e.Status)
	}
	if want := SpanOf(r); !e.Lower.Matches(want.Lower) || !e.Upper.Matches(want.Upper) {
		return r, fmt.Errorf("its bounds %v to %v are not its exact bounds, %v to %v", e.Lower, e.Upper, want.Lower, want.Upper)
	}
	return r, nil
}

// Verify checks that the entry's certificate proves its status and bounds for a
// question, in rational arithmetic and with no solver. Of the interval, which has
// no certificate, it checks only that it holds the bounds.
func (e Entry) Verify(program *bounds.Program, question query.Expr) error {
	if e.Certificate == nil {
		return ErrNoCertificate
	}
	r, err := e.Range()
	if err != nil {
		return err
	}
	if err := program.Verify(question, r, e.Certificate); err != nil {
		return err
	}
	if i := e.Interval; i != nil && (i.Lower > e.Lower && !i.Lower.Matches(e.Lower) || i.Upper < e.Upper && !i.Upper.Matches(e.Upper)) {
		return errors.New("its interval does not hold its bounds")
	}
	return nil
}
