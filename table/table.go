// Package table holds a trial's data: labelled counts or exact probabilities
// of assignment (Z), treatment received (X) and outcome (Y), with their strata
// and sampling design.
package table

import (
	"errors"
	"fmt"
	"iter"
	"math/big"
)

// Stand-ins for a level of X or Y in a [Cell].
const (
	// Missing means that the participant's value was not recorded.
	Missing = -1
	// Unmeasured marks two-sample data: one sample has Y unmeasured, the other X.
	Unmeasured = -2
)

// MaxParticipants is the most participants that a table may hold. Up to it,
// every count is exact as a float64 and as a JSON number.
const MaxParticipants = 1 << 53

// A Cell locates a count by the positions of its levels.
type Cell struct {
	Stratum int `json:"stratum,omitempty"`
	Z       int `json:"z"`
	X       int `json:"x"`
	Y       int `json:"y"`
}

// Complete reports whether both X and Y are known.
func (c Cell) Complete() bool { return c.X >= 0 && c.Y >= 0 }

// Admits reports whether a participant recorded in c may have had treatment x
// and outcome y.
func (c Cell) Admits(x, y int) bool { return (c.X < 0 || c.X == x) && (c.Y < 0 || c.Y == y) }

// A Table holds either counts or probabilities. Make one with [New],
// [FromCounts] or [FromProbabilities]. Once filled, it is safe for concurrent
// reading.
type Table struct {
	// Z, X and Y may be relabelled, but their numbers of levels are fixed.
	Z, X, Y Variable
	// Strata has no levels in an unstratified table.
	Strata Variable

	counts       []int64
	weights      []*big.Rat // probabilities, or reweighted counts; nil entries are zero
	participants int64
	twoSample    bool
	prevalence   *big.Rat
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

// FromProbabilities is [FromCounts] for probabilities, either joint or within
// each arm. Only their proportions matter.
func FromProbabilities(shape Shape, probabilities ...*big.Rat) (*Table, error) {
	return fill(shape, probabilities, (*Table).AddProbability)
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

// HasCounts reports whether the table holds counts and not probabilities.
func (t *Table) HasCounts() bool { return t.counts != nil }

// TwoSample reports whether X and Y were measured in separate samples.
func (t *Table) TwoSample() bool { return t.twoSample }

// Participants is the sum of all counts, or 0 for probabilities.
func (t *Table) Participants() int64 { return t.participants }

func (t *Table) index(c Cell) int {
	return ((c.Stratum*len(t.Z.Levels)+c.Z)*(len(t.X.Levels)-Unmeasured)+c.X-Unmeasured)*(len(t.Y.Levels)-Unmeasured) + c.Y - Unmeasured
}

func (t *Table) storage() int { return t.index(Cell{t.NumStrata(), 0, Unmeasured, Unmeasured}) }

// admit checks that c belongs in the table, and lets the first cell set the design.
func (t *Table) admit(c Cell) error {
	s := t.Shape()
	if c.Stratum < 0 || c.Stratum >= t.NumStrata() || c.Z < 0 || c.Z >= s.Arms || c.X < Unmeasured || c.X >= s.Treatments ||
		c.Y < Unmeasured || c.Y >= s.Outcomes || (c.X == Unmeasured && c.Y == Unmeasured) {
		return fmt.Errorf("cell %+v is outside a %v table", c, s)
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
		t.counts = make([]int64, t.storage())
	}
	t.counts[t.index(c)] += n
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
	if t.counts == nil {
		return 0
	}
	return t.counts[t.index(c)]
}

// Weight returns a new number proportional to the cell's share of the
// population: its count, its probability, or its count reweighted to a prevalence.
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
// design measures in full, and those with missing values that are not empty.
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

// HasMissing reports whether anyone lacks a value that the design measures.
func (t *Table) HasMissing() bool {
	for c := range t.Cells() {
		if c.X == Missing || c.Y == Missing {
			return true
		}
	}
	return false
}

// Stratum returns one stratum as an unstratified table that shares t's storage.
func (t *Table) Stratum(stratum int) *Table {
	part := *t
	part.Strata = Variable{}
	from, to := stratum*part.storage(), (stratum+1)*part.storage()
	if t.weights != nil {
		part.weights = t.weights[from:to]
	}
	if t.counts != nil {
		part.counts, part.participants = t.counts[from:to], 0
		for _, n := range part.counts {
			part.participants += n
		}
	}
	return &part
}
