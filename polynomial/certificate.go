package polynomial

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/bilinear"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
)

// A Certificate holds the proofs and witnesses of a range. It is stored as JSON.
type Certificate struct {
	ends [2]end
	// unasked is set if the proofs are of the problem alone, without its question.
	unasked bool
	// fitted, if set, is the data that the proofs are of, with a table for each sample.
	fitted [][]share
}

// An end has a proof for each independent part of the reduced problem, up to the first that has no solution.
type end struct {
	Proofs  []bilinear.Proof `json:"proofs"`
	Witness *witness         `json:"witness,omitempty"`
}

// reductions is the version of the reductions. A proof's rows are numbered by them, so it changes when they do.
const reductions = 1

type storedCertificate struct {
	Reductions int       `json:"reductions"`
	Lower      end       `json:"lower"`
	Upper      end       `json:"upper"`
	Unasked    bool      `json:"unasked,omitempty"`
	Fitted     [][]share `json:"fitted,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (c *Certificate) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedCertificate{reductions, c.ends[0], c.ends[1], c.unasked, c.fitted})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Certificate) UnmarshalJSON(text []byte) error {
	var stored storedCertificate
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if stored.Reductions != reductions {
		return fmt.Errorf("its proofs follow version %d of the reductions, and not %d; verify it with the release that wrote it", stored.Reductions, reductions)
	}
	*c = Certificate{[2]end{stored.Lower, stored.Upper}, stored.Unasked, stored.Fitted}
	return nil
}

// keepExtremes keeps the witnesses with the least and the greatest value. Some may be nil.
func (c *Certificate) keepExtremes(witnesses []*witness) {
	witnesses = slices.DeleteFunc(witnesses, func(w *witness) bool { return w == nil })
	slices.SortStableFunc(witnesses, func(a, b *witness) int { return a.value.Cmp(b.value) })
	if len(witnesses) > 0 {
		c.ends[0].Witness, c.ends[1].Witness = witnesses[0], witnesses[len(witnesses)-1]
	}
}

// Verify returns what a certificate proves. It redoes the reductions, and checks
// every step and both witnesses in rational arithmetic, with no solver.
func Verify(p Problem, question query.Expr, c *Certificate) (*Result, error) {
	if c.fitted != nil {
		fitted, err := p.withShares(c.fitted)
		if err != nil || !p.within(fitted) {
			return nil, errors.New("the fitted data are not within the rounding of the data")
		}
		p = fitted
	}
	if c.unasked {
		question = nil
	}
	result, err := verify(p, question, c)
	if err != nil {
		return nil, err
	}
	if c.unasked && result.Status != Incompatible || c.fitted != nil && result.Status == Incompatible {
		return nil, errors.New("the proofs are not of this query and these data")
	}
	result.Rounded = c.fitted != nil
	return result, nil
}

func verify(p Problem, question query.Expr, c *Certificate) (*Result, error) {
	s, err := compile(p, question, nil)
	if err != nil {
		return nil, err
	}
	r := reduce(s)
	var objectives [2]*objective
	for i, name := range [...]string{"lower", "upper"} {
		if !r.contradicted && !r.undefined() {
			if objectives[i], err = r.objective(i == 1); err != nil {
				return nil, err
			}
			if err := objectives[i].check(c.ends[i].Proofs); err != nil {
				return nil, fmt.Errorf("at the %s end, %w", name, err)
			}
		}
		if err := checkWitness(p, question, s, c.ends[i].Witness); err != nil {
			return nil, fmt.Errorf("at the %s end, %w", name, err)
		}
	}
	result := &Result{}
	s.conclude(result, r.proved(objectives[0], objectives[1], c), c)
	return result, nil
}

func (o *objective) check(proofs []bilinear.Proof) error {
	for i, part := range o.parts {
		if i == len(proofs) {
			return errors.New("a part of the problem has no proof")
		}
		if err := part.Check(proofs[i]); err != nil {
			return err
		}
		if proofs[i].Bound == nil {
			return nil
		}
	}
	if len(proofs) > len(o.parts) {
		return errors.New("there are more proofs than parts of the problem")
	}
	return nil
}

func checkWitness(p Problem, question query.Expr, s *system, w *witness) error {
	if w == nil {
		return nil
	}
	if len(w.Dropped) > 0 {
		var err error
		if s, err = compile(p, question, w.Dropped); err != nil {
			return err
		}
	}
	if !s.faithful {
		return errors.New("the witness may need latent causes that the diagram lacks")
	}
	return s.check(w)
}

// undefined reports whether the question is known to divide by zero.
func (r *reduction) undefined() bool {
	return len(r.question.den.Poly) == 0 || slices.ContainsFunc(r.quotients, func(q quotient) bool {
		value, ok := r.known[q.condition]
		return ok && value.IsZero()
	})
}

// bound returns the end that some proofs give, which is nil if infinite, and whether the program may be feasible.
func (o *objective) bound(proofs []bilinear.Proof) (bound *big.Rat, feasible bool) {
	least := o.Objective.Constant
	for _, proof := range proofs {
		if proof.Bound == nil {
			return o.span.Hi.Mul(o.unit).Rat(), false
		}
		least = least.Add(*proof.Bound)
	}
	if !o.firm && least.Cmp(o.span.Lo) <= 0 {
		return nil, true
	}
	return exact.Min(exact.Max(least, o.span.Lo), o.span.Hi).Mul(o.unit).Rat(), true
}

// proved returns what a certificate's proofs show, without its witnesses.
func (r *reduction) proved(lower, upper *objective, c *Certificate) Range {
	// A question that divides is asked only of the populations in which it can.
	empty := Range{Status: Incompatible}
	if len(r.quotients) > 0 || r.question.den.Degree() > 0 || r.undefined() {
		empty.Status = Undefined
	}
	if r.contradicted || r.undefined() {
		return empty
	}
	low, lowFeasible := lower.bound(c.ends[0].Proofs)
	high, highFeasible := upper.bound(c.ends[1].Proofs)
	if !lowFeasible && !highFeasible || !lower.ratio && lowFeasible != highFeasible || low != nil && high != nil && low.Cmp(high) > 0 {
		return empty
	}
	return Range{Status: Outer, Lower: low, Upper: high}
}

// conclude gives a result its range, which is sharp if a certificate's checked witnesses meet it.
func (s *system) conclude(r *Result, proved Range, c *Certificate) {
	r.Range, r.Relaxed, r.question = proved, !s.faithful, s.question
	low, high := c.ends[0].Witness, c.ends[1].Witness
	if r.Status != Outer || low == nil || high == nil {
		return
	}
	r.InnerLower, r.InnerUpper, r.witnesses = low.value.Rat(), high.value.Rat(), [2]*witness{low, high}
	meets := func(bound *big.Rat, w *witness) bool {
		size := max(s.question.unit(), w.value.Abs().Float())
		return bound != nil && w.value.Sub(exact.FromRat(bound)).Abs().Float() <= Tolerance*size
	}
	if meets(r.Lower, low) && meets(r.Upper, high) {
		r.Status = Sharp
	}
}
