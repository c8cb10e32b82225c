package infer

import "math"

// A sparse matrix is stored by columns, each with its rows ascending.
type sparse struct {
	rows   int
	starts []int32 // column j is entries starts[j] to starts[j+1]
	index  []int32
	value  []float64
}

func (m *sparse) columns() int { return len(m.starts) - 1 }

func (m *sparse) column(j int) (rows []int32, values []float64) {
	from, to := m.starts[j], m.starts[j+1]
	return m.index[from:to], m.value[from:to]
}

func (m *sparse) add(row int, value float64) {
	m.index, m.value = append(m.index, int32(row)), append(m.value, value)
}

func (m *sparse) endColumn() { m.starts = append(m.starts, int32(len(m.index))) }

// A skyline holds the Cholesky factor of M D Mᵀ for a diagonal D. Each row is stored
// from its first entry that can be nonzero. Strata share only the last few rows, so
// time and memory grow in proportion to their number.
type skyline struct {
	first   []int
	origin  []int // entry (i, j) is entries[origin[i]+j]
	entries []float64
	// inverse has 1 over each pivot, or 0 for a row that depends on those above it.
	inverse []float64
}

func newSkyline(m *sparse) *skyline {
	s := &skyline{first: make([]int, m.rows), origin: make([]int, m.rows), inverse: make([]float64, m.rows)}
	for i := range s.first {
		s.first[i] = i
	}
	for j := range m.columns() {
		rows, _ := m.column(j)
		for _, i := range rows {
			s.first[i] = min(s.first[i], int(rows[0]))
		}
	}
	size := 0
	for i, first := range s.first {
		s.origin[i] = size - first
		size += i - first + 1
	}
	s.entries = make([]float64, size)
	return s
}

// factor factors M D Mᵀ and returns its rank. A row counts as dependent once its
// pivot has shrunk to a share tolerance of its diagonal.
func (s *skyline) factor(m *sparse, d []float64, tolerance float64) (rank int) {
	entries := s.entries
	clear(entries)
	for j, scale := range d {
		if scale == 0 {
			continue
		}
		rows, values := m.column(j)
		for a, i := range rows {
			origin, scaled := s.origin[i], scale*values[a]
			for b, k := range rows[:a+1] {
				entries[origin+int(k)] += scaled * values[b]
			}
		}
	}
	for i, first := range s.first {
		row := entries[s.origin[i]+first : s.origin[i]+i+1]
		diagonal := row[i-first]
		pivot := diagonal
		for k := first; k < i; k++ {
			from := max(first, s.first[k])
			entry := (row[k-first] - dot(row[from-first:k-first], entries[s.origin[k]+from:])) * s.inverse[k]
			row[k-first] = entry
			pivot -= entry * entry
		}
		s.inverse[i] = 0
		if pivot > tolerance*diagonal {
			s.inverse[i] = 1 / math.Sqrt(pivot)
			rank++
		}
	}
	return rank
}

// solve overwrites b with a solution y of M D Mᵀ y = b.
func (s *skyline) solve(b []float64) {
	for i, first := range s.first {
		b[i] = (b[i] - dot(b[first:i], s.entries[s.origin[i]+first:])) * s.inverse[i]
	}
	for i := len(b) - 1; i >= 0; i-- {
		y := b[i] * s.inverse[i]
		b[i] = y
		above := b[s.first[i]:i]
		row := s.entries[s.origin[i]+s.first[i]:][:len(above)]
		for k := range above {
			above[k] -= y * row[k]
		}
	}
}

// dot multiplies u by the start of v. Unlike gonum's it is inlined, which matters
// for rows of ten entries.
func dot(u, v []float64) (sum float64) {
	v = v[:len(u)]
	for i, x := range u {
		sum += x * v[i]
	}
	return sum
}
