package effect

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/table"
)

// Verify rechecks an answer that was made with a certificate, perhaps after a
// round trip through JSON. From the answer's own diagram and data it recomputes
// an estimate, or checks the proof of bounds, in exact arithmetic and with no solver.
func (a *Answer) Verify() error {
	if len(a.Bounds) != 1 {
		return fmt.Errorf("it has %d entries, and a query has one", len(a.Bounds))
	}
	entry := a.Bounds[0]
	g, err := dag.Parse("its diagram", []byte(a.Diagram))
	if err != nil {
		return err
	}
	data, err := a.Data.joint()
	if err != nil {
		return err
	}
	q, err := newInquiry(g, data, entry.Query, Options{Assume: a.Assumptions})
	if err != nil {
		return err
	}
	if a.Program == nil {
		return q.verifyEstimate(entry, a.Formulas)
	}
	p, err := q.program(a.Program.SetAside, a.Program.Strata)
	if err != nil {
		return err
	}
	if entry.Status == bounds.Sharp && p.description.Relaxed != "" {
		return errors.New("it claims sharp bounds, but " + p.description.Relaxed)
	}
	return entry.Verify(p.Program, q.question)
}

func (q *inquiry) verifyEstimate(entry Entry, formulas []Equation) error {
	if entry.Exact == nil && entry.Status != bounds.Undefined {
		return ErrNoCertificate
	}
	claim, err := entry.Range()
	if err != nil {
		return err
	}
	c, err := compile(q.diagram, q.data, q.question)
	if err != nil {
		return fmt.Errorf("it has no certificate, and its query gives no estimate: %w", err)
	}
	if !slices.Equal(formulas, c.equations()) {
		return errors.New("its formulas are not those of its diagram")
	}
	values, _ := c.enclose(observedShare, math.MaxInt)
	if want := values[len(values)-1].asRange(); claim.Status != want.Status || *fractionsOf(claim) != *fractionsOf(want) {
		span := SpanOf(want)
		return fmt.Errorf("its formula gives %v to %v, with the status %s", span.Lower, span.Upper, want.Status)
	}
	return nil
}

func (d JointData) joint() (*table.Joint, error) {
	if len(d.Cells) == 0 {
		return nil, ErrNoCertificate
	}
	data := &table.Joint{Variables: d.Variables}
	for i, cell := range d.Cells {
		if len(cell.Levels) != len(d.Variables) || cell.N < 0 || cell.N > table.MaxParticipants-data.Participants || (cell.P == nil) != (d.Cells[0].P == nil) {
			return nil, fmt.Errorf("its cell %d needs a level for each variable, and a count or probability like the others", i+1)
		}
		row := table.JointRow{Weight: cell.P}
		if cell.P == nil {
			row.Weight = new(big.Rat).SetInt64(cell.N)
			data.Participants += cell.N
		}
		for k, label := range cell.Levels {
			level, ok := table.Missing, true
			if label != nil {
				level, ok = d.Variables[k].Level(*label)
			}
			if !ok {
				return nil, fmt.Errorf("its cell %d has %q, which is not a level of %s", i+1, *label, d.Variables[k].Name)
			}
			row.Levels = append(row.Levels, level)
		}
		data.Rows = append(data.Rows, row)
	}
	if data.Participants < d.Participants || data.Participants > d.Participants+d.Excluded {
		return nil, fmt.Errorf("its cells hold %d participants, not %d", data.Participants, d.Participants)
	}
	return data, nil
}
