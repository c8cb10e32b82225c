package polytope

import (
	"context"
	"math/bits"
	"slices"
)

// A cone is spanned by the points added so far, and described by the double
// description method: x is in it exactly when e·x = 0 for each of equalities
// and f·x ≥ 0 for each of facets.
type cone struct {
	*meter
	equalities, facets []Vector
	own                []int // the coordinate whose unit vector each equality began as
	rank               int
	// touching has a bitset of words for each facet: the points that lie on it.
	touching []uint64
	words    int

	// Working memory of ridges.
	bySize     [][]int
	neighbours []int
	shared     []uint64
}

// newCone returns the origin, in the space of the first dimension coordinates
// of vectors with this length.
func newCone(m *meter, dimension, length, points int) *cone {
	c := &cone{meter: m, words: (points + 63) / 64, bySize: make([][]int, points+1)}
	for i := range dimension {
		unit := make(Vector, length)
		unit[i] = 1
		c.equalities, c.own = append(c.equalities, unit), append(c.own, i)
	}
	return c
}

func (c *cone) on(facet int) []uint64 { return c.touching[facet*c.words : (facet+1)*c.words] }

func set(bitset []uint64, i int) { bitset[i/64] |= 1 << (i % 64) }

// raise adds the index-th point if it is outside the span of the others. The old
// cone becomes the base of a pyramid, whose sides are the old facets, tilted to meet p.
func (c *cone) raise(index int, p point) bool {
	broken := slices.IndexFunc(c.equalities, func(e Vector) bool { return c.value(e, p) != 0 })
	if broken < 0 {
		return false
	}
	base := c.equalities[broken]
	c.equalities, c.own = slices.Delete(c.equalities, broken, broken+1), slices.Delete(c.own, broken, broken+1)
	if c.value(base, p) < 0 {
		base.negate()
	}
	height := c.value(base, p)
	for _, list := range [...][]Vector{c.equalities, c.facets} {
		for i, f := range list {
			if value := c.value(f, p); value != 0 {
				list[i] = c.blend(base, f, height, value)
			}
		}
	}
	for f := range c.facets {
		set(c.on(f), index)
	}
	c.facets, c.touching = append(c.facets, base), append(c.touching, make([]uint64, c.words)...)
	for earlier := range index {
		set(c.on(len(c.facets)-1), earlier)
	}
	c.rank++
	return true
}

// add adds the index-th point. The facets that it is outside go, and each ridge
// between one of those and one that it is inside makes a new facet with it.
func (c *cone) add(ctx context.Context, index int, p point) error {
	if c.raise(index, p) {
		return c.err()
	}
	old := len(c.facets)
	values := make([]int64, old)
	for f, facet := range c.facets {
		values[f] = c.value(facet, p)
	}
	for out, value := range values {
		if value >= 0 {
			continue
		}
		if err := c.proceed(ctx); err != nil {
			return err
		}
		for _, in := range c.ridges(out, old, index/64+1) {
			if values[in] > 0 {
				c.facets = append(c.facets, c.blend(c.facets[in], c.facets[out], values[in], value))
				for w := range c.words {
					c.touching = append(c.touching, c.on(out)[w]&c.on(in)[w])
				}
			}
		}
	}
	kept := 0
	for f, facet := range c.facets {
		if f >= old || values[f] == 0 {
			set(c.on(f), index)
		} else if values[f] < 0 {
			continue
		}
		c.facets[kept] = facet
		copy(c.on(kept), c.on(f))
		kept++
	}
	c.facets, c.touching = c.facets[:kept], c.touching[:kept*c.words]
	return c.err()
}

// ridges finds which of the first facets meet this one in a ridge. What they
// share with it is a face, and the ridges are the faces that no other contains.
func (c *cone) ridges(facet, among, words int) []int {
	own := c.on(facet)[:words]
	least, most := max(c.rank-2, 0), 0 // a ridge needs rank − 2 points to span it
	for f, at := 0, 0; f < among; f, at = f+1, at+c.words {
		other, size := c.touching[at:][:len(own)], 0
		for w, word := range own {
			size += bits.OnesCount64(word & other[w])
		}
		if size >= least && f != facet {
			c.bySize[size], most = append(c.bySize[size], f), max(most, size)
		}
	}
	c.workLeft -= int64(among * words)
	c.neighbours, c.shared = c.neighbours[:0], c.shared[:0]
	for size := most; size >= least; size-- {
		for _, f := range c.bySize[size] {
			known := len(c.shared)
			for w, word := range own {
				c.shared = append(c.shared, word&c.on(f)[w])
			}
			if within(c.shared[known:], c.shared[:known]) {
				c.shared = c.shared[:known]
			} else {
				c.neighbours = append(c.neighbours, f)
			}
		}
		c.workLeft -= int64(len(c.bySize[size]) * (32 + len(c.neighbours)))
		c.bySize[size] = c.bySize[size][:0]
	}
	return c.neighbours
}

// within reports whether a bitset is a subset of any in a list.
func within(bitset, list []uint64) bool {
next:
	for ; len(list) > 0; list = list[len(bitset):] {
		for w, word := range bitset {
			if word&^list[w] != 0 {
				continue next
			}
		}
		return true
	}
	return false
}

// Independent returns the positions of the vectors, of which there must be at
// least one, that are not linear combinations of earlier ones.
func Independent(vectors []Vector) ([]int, error) {
	length := len(vectors[0])
	c := newCone(new(meter), length, length, length)
	var positions []int
	for i, v := range vectors {
		if c.raise(c.rank, c.sparse(v)) {
			positions = append(positions, i)
		}
	}
	return positions, c.err()
}
