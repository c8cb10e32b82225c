package lu

import (
	"iter"
	"math"
	"math/bits"
)

// An Eliminator is the working memory of Gaussian elimination. Its matrix is written
// out, by columns, and is zero between uses. Sets of bits tell where it is not.
type Eliminator struct {
	m, words int
	values   []float64
	// inColumn has each column's rows, and inRow each row's columns that are yet to have a pivot.
	inColumn, inRow []uint64
	// The counts are of the entries in the rows and columns that are yet to have a pivot.
	columnCounts, rowCounts []int
	rowsLeft                []uint64
	// Columns and rows are listed as they come to have a single entry.
	columnsLeft, singleColumns, singleRows []int
	// Positions has the row that each column pivots on, or -1.
	Positions []int
}

// NewEliminator returns one for m rows and columns.
func NewEliminator(m int) *Eliminator {
	words := (m + 63) / 64
	return &Eliminator{
		m: m, words: words, values: make([]float64, m*m), inColumn: make([]uint64, m*words), inRow: make([]uint64, m*words),
		columnCounts: make([]int, m), rowCounts: make([]int, m), rowsLeft: make([]uint64, words), Positions: make([]int, m),
	}
}

func (e *Eliminator) rowsOf(j int) []uint64    { return e.inColumn[j*e.words:][:e.words] }
func (e *Eliminator) columnsOf(i int) []uint64 { return e.inRow[i*e.words:][:e.words] }

// members yields the places of the bits that are set.
func members(set []uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range set {
			for ; word != 0; word &= word - 1 {
				if !yield(w<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (e *Eliminator) isLeft(i int) bool { return e.rowsLeft[i>>6]>>(i&63)&1 != 0 }

// Add adds to the entry in row i and column j. One that cancels is dropped.
func (e *Eliminator) Add(i, j int, value float64) {
	entry := &e.values[j*e.m+i]
	change := 1
	if *entry != 0 {
		change = -1
		if value += *entry; math.Abs(value) > dropTolerance {
			*entry = value
			return
		}
		value = 0
	} else if value == 0 {
		return
	}
	*entry = value
	e.inColumn[j*e.words+i>>6] ^= 1 << (i & 63)
	e.inRow[i*e.words+j>>6] ^= 1 << (j & 63)
	e.columnCounts[j] += change
	e.rowCounts[i] += change
}

// Factorise takes the columns that were added, and reports whether they are independent.
func (e *Eliminator) Factorise(f *Factors) bool {
	f.Reset()
	e.columnsLeft, e.singleColumns, e.singleRows = e.columnsLeft[:0], e.singleColumns[:0], e.singleRows[:0]
	for k := range e.m {
		e.rowsLeft[k>>6] |= 1 << (k & 63)
		e.columnsLeft, e.Positions[k] = append(e.columnsLeft, k), -1
		if e.columnCounts[k] == 1 {
			e.singleColumns = append(e.singleColumns, k)
		}
		if e.rowCounts[k] == 1 {
			e.singleRows = append(e.singleRows, k)
		}
	}
	for range e.m {
		i, j := e.choosePivot()
		if i < 0 {
			*e = *NewEliminator(e.m)
			return false
		}
		e.eliminate(f, i, j)
	}
	return true
}

// choosePivot takes a single entry if there is one, since that fills nothing in. Otherwise it
// takes the shortest column, and its shortest row with a large entry. The row is -1 if there is none.
func (e *Eliminator) choosePivot() (row, column int) {
	column = -1
	for n := len(e.singleColumns) - 1; n >= 0 && column < 0; n-- {
		if j := e.singleColumns[n]; e.Positions[j] < 0 {
			column = j
		}
		e.singleColumns = e.singleColumns[:n]
	}
	for n := len(e.singleRows) - 1; n >= 0 && column < 0; n-- {
		for j := range members(e.columnsOf(e.singleRows[n])) {
			column = j
		}
		e.singleRows = e.singleRows[:n]
	}
	if column < 0 {
		column = e.shortestColumn()
	}
	const threshold = 0.1
	values, largest := e.values[column*e.m:][:e.m], 0.0
	for i := range members(e.rowsOf(column)) {
		if e.isLeft(i) && math.Abs(values[i]) > largest {
			largest = math.Abs(values[i])
		}
	}
	row = -1
	for i := range members(e.rowsOf(column)) {
		if e.isLeft(i) && math.Abs(values[i]) >= threshold*largest && (row < 0 || e.rowCounts[i] < e.rowCounts[row]) {
			row = i
		}
	}
	return row, column
}

func (e *Eliminator) shortestColumn() int {
	column, least := -1, math.MaxInt
	for k := len(e.columnsLeft) - 1; k >= 0 && least > 2; k-- {
		j, last := e.columnsLeft[k], len(e.columnsLeft)-1
		if e.Positions[j] >= 0 {
			e.columnsLeft[k], e.columnsLeft = e.columnsLeft[last], e.columnsLeft[:last]
		} else if e.columnCounts[j] < least {
			column, least = j, e.columnCounts[j]
		}
	}
	return column
}

// eliminate moves a pivot's column into the factors, and clears its row from the rows that are left.
func (e *Eliminator) eliminate(f *Factors, row, column int) {
	values := e.values[column*e.m:][:e.m]
	scale, first := 1/values[row], len(f.entries)
	for i := range members(e.rowsOf(column)) {
		if !e.isLeft(i) {
			f.entries, values[i] = append(f.entries, nonzero{i, values[i]}), 0
		}
	}
	if above := f.entries[first:]; len(above) > 0 || scale != 1 {
		f.upper = append(f.upper, elimination{row, scale, above})
	}
	first = len(f.entries)
	for i := range members(e.rowsOf(column)) {
		if !e.isLeft(i) {
			continue
		}
		if i != row {
			f.entries = append(f.entries, nonzero{i, scale * values[i]})
		}
		values[i] = 0
		e.inRow[i*e.words+column>>6] ^= 1 << (column & 63)
		e.rowCounts[i]--
	}
	below := f.entries[first:]
	if len(below) > 0 {
		f.lower = append(f.lower, elimination{row, 1, below})
	}
	for j := range members(e.columnsOf(row)) {
		value := e.values[j*e.m+row]
		for _, entry := range below {
			e.Add(entry.at, j, -value*entry.value)
		}
		if e.columnCounts[j]--; e.columnCounts[j] == 1 {
			e.singleColumns = append(e.singleColumns, j)
		}
	}
	for _, entry := range below {
		if e.rowCounts[entry.at] == 1 {
			e.singleRows = append(e.singleRows, entry.at)
		}
	}
	clear(e.rowsOf(column))
	clear(e.columnsOf(row))
	e.rowsLeft[row>>6] ^= 1 << (row & 63)
	e.Positions[column], e.columnCounts[column], e.rowCounts[row] = row, 0, 0
}
