package bounds

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A cholesky is the lower triangle of a symmetric matrix, or of its factor.
type cholesky struct {
	rows  [][]float64
	first []int // where each row's entries start
}

func newCholesky(n int) *cholesky {
	c, store := &cholesky{first: make([]int, n)}, make([]float64, n*(n+1)/2)
	for i := range n {
		c.rows, store = append(c.rows, store[:i+1]), store[i+1:]
	}
	return c
}

// decompose replaces the matrix by its factor, with the diagonal inverted. The
// matrix is singular, so a row that depends on earlier ones is left out.
func (c *cholesky) decompose() {
	const block, dependent = 16, 1e-13
	for i, row := range c.rows {
		for c.first[i] = 0; c.first[i] < i && row[c.first[i]] == 0; {
			c.first[i]++
		}
	}
	for top := 0; top < len(c.rows); top += block {
		end := min(top+block, len(c.rows))
		for j, above := range c.rows[:end] {
			if j >= top {
				pivot := above[j] - floats.Dot(above[c.first[j]:j], above[c.first[j]:j])
				if pivot > dependent*above[j] {
					above[j] = 1 / math.Sqrt(pivot)
				} else {
					above[j] = 0
				}
			}
			for i := max(top, j+1); i < end; i++ {
				if from, row := max(c.first[i], c.first[j]), c.rows[i]; from <= j {
					row[j] = (row[j] - floats.Dot(row[from:j], above[from:j])) * above[j]
				}
			}
		}
	}
}

func (c *cholesky) solve(rhs, into []float64) {
	for i, row := range c.rows {
		into[i] = (rhs[i] - floats.Dot(row[c.first[i]:i], into[c.first[i]:i])) * row[i]
	}
	for i := len(into) - 1; i >= 0; i-- {
		into[i] *= c.rows[i][i]
		floats.AddScaled(into[c.first[i]:i], -into[i], c.rows[i][c.first[i]:i])
	}
}
