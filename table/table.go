// Package table holds a trial's data: labelled counts or exact probabilities
// of assignment (Z), treatment received (X) and outcome (Y), with their strata
// and sampling design.
package table

import (
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
)

// MaxParticipants is the most participants that a table may hold. Up to it,
// every count is exact as a float64 and as a JSON number.
const MaxParticipants = 1 << 53

// A Table holds either counts or probabilities. Make one with [New],
// [FromCounts], [FromProbabilities] or [FromRecords]. Once filled, it is safe for
// concurrent reading.
type Table struct {
	// Z, X and Y may be relabelled, but their numbers of levels are fixed.
	Z, X, Y Variable
	// Strata has no levels in an unstratified table.
	Strata Variable
	Design
	// Records has the participants behind the table, where its cells alone do not
	// say enough. It is nil unless the table comes from [FromRecords].
	Records *Records
	// Account says how the table was read. It is nil for one that was built by hand.
	Account *Account

	counts []int64
	// compact is set while counts has room only for the complete cells.
	compact      bool
	weights      []*big.Rat // probabilities, or reweighted counts; nil entries are zero
	participants int64
	// recorded is the table as it was before [Table.Imputing].
	recorded *Table
	// known keeps the samples of a stratified table of counts, which are many.
	known *knownSamples
}

// New returns an empty table. Pass the zero Variable for no strata.
func New(z, x, y, strata Variable) (*Table, error) {
	t := &Table{Z: z, X: x, Y: y, Strata: strata}
	if err := t.Shape().check(t.NumStrata()); err != nil {
		return nil, err
	}
	return t, nil
}

// FromCounts returns a table with numbered levels from counts in z, x, y
// order, y fastest.
func FromCounts(shape Shape, counts ...int64) (*Table, error) {
	return fill(shape, counts, (*Table).Add)
}

// FromProbabilities is [FromCounts] for probabilities, which are joint
// unless each arm's add up to about 1. Only their proportions matter.
func FromProbabilities(shape Shape, probabilities ...*big.Rat) (*Table, error) {
	t, err := fill(shape, probabilities, (*Table).AddProbability)
	if err != nil {
		return nil, err
	}
	samples := t.Samples()
	t.WithinArms = len(samples) > 1 && !slices.ContainsFunc(samples, func(s Sample) bool {
		total, _ := s.Total.Float64()
		return total < 0.9 || total > 1.1
	})
	return t, nil
}

func fill[T any](shape Shape, values []T, add func(*Table, Cell, T) error) (*Table, error) {
	if err := shape.check(1); err != nil {
		return nil, err
	}
	if len(values) != shape.Cells() {
		return nil, fmt.Errorf("a %v table needs %d numbers, not %d", shape, shape.Cells(), len(values))
	}
	t := &Table{Z: Numbered("Z", shape.Arms), X: Numbered("X", shape.Treatments), Y: Numbered("Y", shape.Outcomes)}
	for i, value := range values {
		if err := add(t, shape.Cell(i), value); err != nil {
			return nil, fmt.Errorf("number %d: %w", i+1, err)
		}
	}
	return t, nil
}

// Shape returns the numbers of levels.
func (t *Table) Shape() Shape { return Shape{len(t.Z.Levels), len(t.X.Levels), len(t.Y.Levels)} }

// NumStrata is the number of strata; an unstratified table has one.
func (t *Table) NumStrata() int { return max(1, len(t.Strata.Levels)) }

// Participants is the sum of all counts, or 0 for probabilities.
func (t *Table) Participants() int64 { return t.participants }

// StratumParticipants is [Table.Participants] for one stratum.
func (t *Table) StratumParticipants(stratum int) (people int64) {
	for _, n := range t.countsIn(stratum) {
		people += n
	}
	return people
}

func (t *Table) countsIn(stratum int) []int64 {
	size := len(t.counts) / t.NumStrata()
	return t.counts[stratum*size : (stratum+1)*size]
}

// lowestY is the least value that a cell's Y can have.
func (t *Table) lowestY() int { return Imputed(len(t.Y.Levels) - 1) }

func (t *Table) index(c Cell) int {
	row := (c.Stratum*len(t.Z.Levels)+c.Z)*(len(t.X.Levels)-Unmeasured) + c.X - Unmeasured
	return row*(len(t.Y.Levels)-t.lowestY()) + c.Y - t.lowestY()
}

func (t *Table) storage() int { return t.index(Cell{t.NumStrata(), 0, Unmeasured, t.lowestY()}) }

// countIndex is a cell's position in counts, or -1 if it has none.
func (t *Table) countIndex(c Cell) int {
	switch {
	case !t.compact:
		return t.index(c)
	case !c.Complete():
		return -1
	}
	return ((c.Stratum*len(t.Z.Levels)+c.Z)*len(t.X.Levels)+c.X)*len(t.Y.Levels) + c.Y
}

// makeRoom lets the counts have cells that are not complete.
func (t *Table) makeRoom() {
	counts := make([]int64, t.storage())
	for c := range t.Cells() {
		counts[t.index(c)] = t.Count(c)
	}
	t.counts, t.compact = counts, false
}

// admit checks that c belongs in the table, and lets the first cell set the design.
func (t *Table) admit(c Cell) error {
	s := t.Shape()
	if c.Stratum < 0 || c.Stratum >= t.NumStrata() || c.Z < 0 || c.Z >= s.Arms || c.X < Unmeasured || c.X >= s.Treatments ||
		c.Y < t.lowestY() || c.Y >= s.Outcomes || (c.Censored() && c.LowestY() == s.Outcomes-1) || (c.X == Unmeasured && c.Y == Unmeasured) {
		return fmt.Errorf("cell %+v is outside a %v table", c, s)
	}
	if _, imputed := c.ImputedY(); imputed {
		return errors.New("imputed cells cannot be filled by hand")
	}
	margin := c.X == Unmeasured || c.Y == Unmeasured
	if t.counts == nil && t.weights == nil {
		t.twoSample = margin
	}
	if margin != t.twoSample {
		return errors.New("a table cannot mix one-sample and two-sample cells")
	}
	return nil
}

// Add puts n more participants in a cell.
func (t *Table) Add(c Cell, n int64) error {
	switch {
	case t.weights != nil:
		return errors.New("a table of probabilities cannot take counts")
	case n < 0:
		return fmt.Errorf("the count %d is negative", n)
	case n > MaxParticipants-t.participants:
		return fmt.Errorf("the counts add up to more than the limit of %d", int64(MaxParticipants))
	}
	if err := t.admit(c); err != nil {
		return err
	}
	if t.counts == nil {
		t.counts, t.counted, t.compact = make([]int64, t.NumStrata()*t.Shape().Cells()), true, true
	}
	if t.countIndex(c) < 0 {
		t.makeRoom()
	}
	t.forgetSamples()
	t.counts[t.countIndex(c)] += n
	t.participants += n
	return nil
}

// AddProbability puts more probability in a cell.
func (t *Table) AddProbability(c Cell, p *big.Rat) error {
	switch {
	case t.counts != nil:
		return errors.New("a table of counts cannot take probabilities")
	case p == nil || p.Sign() < 0:
		return fmt.Errorf("the probability %v is not zero or more", p)
	}
	if err := t.admit(c); err != nil {
		return err
	}
	if t.weights == nil {
		t.weights = make([]*big.Rat, t.storage())
	}
	sum := t.Weight(c)
	t.weights[t.index(c)] = sum.Add(sum, p)
	return nil
}

// Count returns the participants in a cell, or 0 for probabilities.
func (t *Table) Count(c Cell) int64 {
	i := t.countIndex(c)
	if t.counts == nil || i < 0 {
		return 0
	}
	return t.counts[i]
}

// AppendCounts appends the counts of a stratum's complete cells, in z, x, y order with y
// fastest. It reports whether they are all its data: nobody is missing, weighted or in a second sample.
func (t *Table) AppendCounts(counts []int64, stratum int) (_ []int64, complete bool) {
	if t.compact {
		return append(counts, t.countsIn(stratum)...), t.Tallied()
	}
	others := t.StratumParticipants(stratum)
	for i := range t.Shape().Cells() {
		c := t.Shape().Cell(i)
		c.Stratum = stratum
		counts, others = append(counts, t.Count(c)), others-t.Count(c)
	}
	return counts, others == 0 && t.Tallied() && !t.twoSample
}

// Weight returns a new number proportional to the cell's share of the
// population: its count, its probability, or its participants' total weight.
func (t *Table) Weight(c Cell) *big.Rat {
	if t.weights == nil {
		return new(big.Rat).SetInt64(t.Count(c))
	}
	if w := t.weights[t.index(c)]; w != nil {
		return new(big.Rat).Set(w)
	}
	return new(big.Rat)
}

// Empty reports whether a cell has no weight.
func (t *Table) Empty(c Cell) bool {
	if t.weights == nil {
		return t.Count(c) == 0
	}
	w := t.weights[t.index(c)]
	return w == nil || w.Sign() == 0
}

// Cells yields the table's cells by stratum and arm: every cell that the
// design measures in full, and the partial ones that are not empty.
func (t *Table) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		var cells []Cell
		for stratum := range t.NumStrata() {
			for z := range t.Z.Levels {
				for _, part := range t.parts() {
					cells = t.appendCells(cells[:0], stratum, z, part)
					for _, c := range cells {
						if !yield(c) {
							return
						}
					}
				}
			}
		}
	}
}

// HasMissing reports whether anyone lacks a value that the design measures, or has it censored.
func (t *Table) HasMissing() bool {
	if t.compact && t.weights == nil {
		return false
	}
	for c := range t.Cells() {
		if c.Partial() {
			return true
		}
	}
	return false
}

// Stratum returns one stratum as an unstratified table that shares t's storage.
func (t *Table) Stratum(stratum int) *Table {
	part := *t
	part.Strata = Variable{}
	if t.Records != nil {
		part.Records = t.Records.inStratum(stratum)
		part.Clusters = part.Records.describe(t.Design).Clusters
	}
	if t.recorded != nil {
		part.recorded = t.recorded.Stratum(stratum)
	}
	if t.weights != nil {
		size := part.storage()
		part.weights = t.weights[stratum*size : (stratum+1)*size]
	}
	part.counts, part.participants = t.countsIn(stratum), t.StratumParticipants(stratum)
	return &part
}
