package bounds

import (
	"cmp"
	"slices"

	"github.com/ivbounds/ivbounds/internal/polytope"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A simplifier writes an envelope's functions as briefly as it can. Each is only
// defined up to what is true of every table: a sample's probabilities sum to 1,
// and the assumptions may empty cells or tie them together.
//
// Its vectors hold a formula's constant, then its weights, then its divisor.
type simplifier struct {
	*polytope.Envelope
	columns []lp.Column
	samples [][]int // the positions of each sample's cells that someone can be in
	empty   []int   // and those of the other cells
	ties    []polytope.Vector
	length  int
}

func newSimplifier(m *Matrix, envelope *polytope.Envelope) (*simplifier, error) {
	s := &simplifier{Envelope: envelope, columns: m.Columns, length: len(m.Cells) + 2}
	occupied := make([]bool, len(m.Cells))
	for _, column := range m.Columns {
		for _, row := range column.Rows {
			occupied[row] = true
		}
	}
	var known []polytope.Vector
	for i, c := range m.Cells {
		if i == 0 || c.Z != m.Cells[i-1].Z || (c.X == table.Unmeasured) != (m.Cells[i-1].X == table.Unmeasured) {
			s.samples = append(s.samples, nil)
		}
		if last := &s.samples[len(s.samples)-1]; occupied[i] {
			*last = append(*last, 1+i)
		} else {
			s.empty, known = append(s.empty, 1+i), append(known, s.sum(0, 1+i))
		}
	}
	for _, sample := range s.samples {
		known = append(known, s.sum(-1, sample...))
	}
	independent, err := polytope.Independent(append(known, envelope.Equalities...))
	for _, i := range independent {
		if i >= len(known) {
			s.ties = append(s.ties, s.simplify(envelope.Equalities[i-len(known)]))
		}
	}
	return s, err
}

func (s *simplifier) sum(constant int64, positions ...int) polytope.Vector {
	v := make(polytope.Vector, s.length)
	v[0] = constant
	for _, i := range positions {
		v[i] = 1
	}
	return v
}

// size is the sum of the weights' sizes.
func size(weights []int64) (sum int64) {
	for _, w := range weights {
		sum += max(w, -w)
	}
	return sum
}

// centre takes from each sample's weights their median, which makes the sum of
// their sizes least, and moves it to the constant. Between two medians it takes
// the one with smaller weights, or failing that the smaller constant.
func (s *simplifier) centre(v polytope.Vector) {
	for _, i := range s.empty {
		v[i] = 0
	}
	shift := func(sample []int, by int64) {
		for _, i := range sample {
			v[i] -= by
		}
		v[0] += by
	}
	sorted, gaps := make([]int64, 0, 32), make([]int64, len(s.samples))
	for k, sample := range s.samples {
		sorted = sorted[:0]
		for _, i := range sample {
			sorted = append(sorted, v[i])
		}
		slices.Sort(sorted)
		n := len(sorted)
		low, high := sorted[(n-1)/2], sorted[n/2]
		switch cmp.Compare(max(sorted[n-1]-low, low-sorted[0]), max(sorted[n-1]-high, high-sorted[0])) {
		case 0:
			gaps[k] = high - low
		case 1:
			low = high
		}
		shift(sample, low)
	}
	// In such a tie, the last cell, which is the highest level, is the one to keep.
	for _, keepLast := range []bool{true, false} {
		for k, sample := range s.samples {
			if gaps[k] > 0 && (v[sample[len(sample)-1]] <= 0) == keepLast && 2*v[0] < -gaps[k] {
				shift(sample, gaps[k])
				gaps[k] = 0
			}
		}
	}
}

// simplify centres a vector, and then adds ties to it for as long as that shortens it.
func (s *simplifier) simplify(v polytope.Vector) polytope.Vector {
	s.centre(v)
	for improved := true; improved; {
		improved = false
		for _, tie := range s.ties {
			for i := 1; i < s.length-1; i++ {
				if tie[i] == 0 || v[i] == 0 || v[i]%tie[i] != 0 {
					continue
				}
				other := slices.Clone(v)
				for j := range other {
					other[j] -= v[i] / tie[i] * tie[j]
				}
				if s.centre(other); size(other[1:]) < size(v[1:]) {
					v, improved = other, true
				}
			}
		}
	}
	v.Reduce()
	return v
}

func (s *simplifier) formula(v polytope.Vector) Formula {
	return Formula{Constant: v[0], Weights: v[1 : s.length-1 : s.length-1], Divisor: max(v[s.length-1], 1)}
}

func sortFormulas(list []Formula) []Formula {
	slices.SortFunc(list, func(a, b Formula) int {
		if c := cmp.Compare(size(a.Weights), size(b.Weights)); c != 0 {
			return c
		}
		for i, x := range a.Weights {
			if y := b.Weights[i]; x != y {
				return cmp.Or(cmp.Compare(max(y, -y), max(x, -x)), cmp.Compare(y, x))
			}
		}
		return cmp.Compare(a.Divisor, b.Divisor)
	})
	return list
}

// terms solves each piece for the height, which was the value times −sign · scale.
func (s *simplifier) terms(sign, scale int64) []Formula {
	var terms []Formula
	for _, v := range s.Pieces {
		for i := range s.length - 1 {
			v[i] *= sign
		}
		v[s.length-1] *= scale
		terms = append(terms, s.formula(s.simplify(v)))
	}
	return sortFormulas(terms)
}

func (s *simplifier) inequalities() []Formula {
	list := []Formula{}
	for _, v := range s.Facets {
		if !s.isTrivial(v) {
			list = append(list, s.formula(s.simplify(v)))
		}
	}
	return sortFormulas(list)
}

// isTrivial reports whether a facet only says that a probability is not negative:
// the types that are off it are then exactly those in one cell.
func (s *simplifier) isTrivial(facet polytope.Vector) bool {
	off, agreement := 0, make([]int, s.length)
	for _, column := range s.columns {
		value := facet[0]
		for _, row := range column.Rows {
			value += facet[1+row]
		}
		vote := -1
		if value > 0 {
			off, vote = off+1, 1
		}
		for _, row := range column.Rows {
			agreement[row] += vote
		}
	}
	return slices.Contains(agreement, off)
}

func (s *simplifier) equalities() []Formula {
	list := []Formula{}
	for _, i := range s.empty {
		list = append(list, s.formula(s.sum(0, i)))
	}
	for _, tie := range s.ties {
		list = append(list, s.formula(tie))
	}
	return sortFormulas(list)
}
