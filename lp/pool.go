package lp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A candidate is a column that may enter the basis.
type candidate struct {
	FloatColumn
	key     Key
	reduced float64
	// weight estimates the squared length of the column's edge: exact when the
	// column joins the pool, then kept up by the devex rule.
	weight float64
}

// slope is the objective's rate of change along the edge, squared but keeping its sign.
func (c *candidate) slope() float64 { return c.reduced * math.Abs(c.reduced) / c.weight }

// A pool holds the columns of recent pricings, so that many pivots share the
// cost of one.
type pool struct {
	live, spare []*candidate
}

func (p *pool) take() *candidate {
	if n := len(p.spare); n > 0 {
		c := p.spare[n-1]
		p.spare = p.spare[:n-1]
		return c
	}
	return new(candidate)
}

// keep drops all but the first n columns.
func (p *pool) keep(n int) {
	if n < len(p.live) {
		p.spare, p.live = append(p.spare, p.live[n:]...), p.live[:n]
	}
}

// refill prices the source, and keeps the most promising columns, old and new.
func (s *search) refill() {
	size := 32 + min(len(s.x), 256)
	if len(s.pool.live) > 4*size {
		slices.SortFunc(s.pool.live, func(a, b *candidate) int {
			return cmp.Compare(a.slope(), b.slope())
		})
		s.pool.keep(2 * size)
	}
	old := len(s.pool.live)
	s.Source.Price(s.duals, s.costWeight, func(key Key) {
		c := s.pool.take()
		s.Source.Approximate(key, &c.FloatColumn)
		if c.reduced = s.costWeight*c.Cost - c.Dot(s.duals); c.reduced > -PriceTolerance {
			s.pool.spare = append(s.pool.spare, c)
			return
		}
		c.key = append(c.key[:0], key...)
		s.pool.live = append(s.pool.live, c)
	})
	if len(s.pool.live)-old > size {
		slices.SortFunc(s.pool.live[old:], func(a, b *candidate) int { return cmp.Compare(a.reduced, b.reduced) })
		s.pool.keep(old + size)
	}
	for _, c := range s.pool.live[old:] {
		s.inverse.times(&c.FloatColumn, s.row)
		c.weight = 1 + floats.Dot(s.row, s.row)
	}
}

// steepest returns the position of the column that descends fastest, or -1, and its score.
func (p *pool) steepest() (int, float64) {
	at, best := -1, 0.0
	for i, c := range p.live {
		if c.reduced < -PriceTolerance && -c.slope() > best {
			at, best = i, -c.slope()
		}
	}
	return at, best
}

// update follows a pivot whose entering column had this reduced cost and
// weight, given the pivot row of the new inverse.
func (p *pool) update(row []float64, reduced, weight float64) {
	for _, c := range p.live {
		if alpha := c.Dot(row); alpha != 0 {
			c.reduced -= alpha * reduced
			c.weight = max(c.weight, alpha*alpha*weight)
		}
	}
}
