package lp

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// An echelon picks independent columns from a long list, and factorises them modulo the
// prime as it goes. Most of the list is dependent, and is passed over at the cost of
// a product with a random vector that the columns so far are orthogonal to.
type echelon struct {
	steps  []elimination
	stepOf []int // of each row, or −1
	// uses has about how many columns reach each row. The least used makes the sparsest pivot.
	uses []int

	orthogonal []uint64
	// wasted is the work on dependent columns since that vector was drawn, and size the work of drawing it.
	wasted, size int
	random       *rand.Rand

	// The column in hand:
	values  []uint64
	waiting []uint64 // a bit for each step that it needs
	reached []int    // its rows that have no step, perhaps twice
	upper   []modEntry
}

func newEchelon(uses []int) *echelon {
	m := len(uses)
	e := &echelon{
		steps: make([]elimination, 0, m), stepOf: slices.Repeat([]int{-1}, m), uses: uses, size: m, random: rand.New(rand.NewPCG(1, 2)),
		orthogonal: make([]uint64, m), values: make([]uint64, m), waiting: make([]uint64, (m+63)/64),
	}
	e.draw()
	return e
}

func (e *echelon) draw() {
	for row := range e.orthogonal {
		e.orthogonal[row] = e.random.Uint64N(prime)
	}
	for _, step := range slices.Backward(e.steps) {
		e.orthogonal[step.row] = gather(0, step.lower, e.orthogonal)
	}
	e.wasted = 0
}

// add takes a column if it is independent of those before, and reports whether it is.
func (e *echelon) add(column []modEntry) bool {
	if gather(0, column, e.orthogonal) == 0 {
		return false
	}
	work := e.reduce(column)
	step := elimination{row: -1, column: len(e.steps)}
	rest := make([]modEntry, 0, len(e.reached))
	var pivot int
	for _, row := range e.reached {
		if e.values[row] == 0 {
			continue
		}
		if step.row < 0 || e.uses[row] < e.uses[step.row] {
			step.row, pivot = row, len(rest)
		}
		rest, e.values[row] = append(rest, modEntry{row, e.values[row]}), 0
	}
	if step.row < 0 {
		if e.wasted += work; e.wasted > e.size {
			e.draw()
		}
		return false
	}
	step.inverse = invMod(rest[pivot].value)
	step.lower = slices.Delete(rest, pivot, pivot+1)
	for k, entry := range step.lower {
		step.lower[k].value = mulMod(entry.value, step.inverse)
		e.uses[entry.at] += e.uses[step.row] / len(step.lower)
	}
	for _, entry := range e.upper {
		e.steps[entry.at].upper = append(e.steps[entry.at].upper, modEntry{step.column, entry.value})
	}
	e.stepOf[step.row], e.steps, e.size = len(e.steps), append(e.steps, step), e.size+len(step.lower)
	return true
}

// reduce takes the steps so far from a column, and returns the work that this took.
func (e *echelon) reduce(column []modEntry) (work int) {
	const overhead = 8
	e.reached, e.upper = e.reached[:0], e.upper[:0]
	e.subtract(column, prime-1)
	for i := range e.waiting {
		for e.waiting[i] != 0 {
			at := i<<6 + bits.TrailingZeros64(e.waiting[i])
			e.waiting[i] &= e.waiting[i] - 1
			step := &e.steps[at]
			if value := e.values[step.row]; value != 0 {
				e.values[step.row], e.upper = 0, append(e.upper, modEntry{at, value})
				e.subtract(step.lower, value)
				work += len(step.lower) + overhead
			}
		}
	}
	return work + overhead
}

func (e *echelon) subtract(column []modEntry, factor uint64) {
	for _, entry := range column {
		if e.values[entry.at] == 0 {
			if step := e.stepOf[entry.at]; step >= 0 {
				e.waiting[step>>6] |= 1 << (step & 63)
			} else {
				e.reached = append(e.reached, entry.at)
			}
		}
		e.values[entry.at] = subMod(e.values[entry.at], mulMod(factor, entry.value))
	}
}

// complete adds a unit column for each row that has no step, and returns those rows.
func (e *echelon) complete() (rows []int) {
	for row, step := range e.stepOf {
		if step < 0 {
			rows, e.steps = append(rows, row), append(e.steps, elimination{row: row, column: len(e.steps), inverse: 1})
		}
	}
	return rows
}
