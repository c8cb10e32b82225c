package response

import (
	"math/rand/v2"
	"slices"
)

// A cover tells quickly whether a plain trial's outcomes, picked one treatment
// after another, leave a person some cell that is not banned in every arm.
type cover struct {
	treatments, outcomes int
	// Sets of arms are words of bits. open[x*outcomes+y] has the arms where that
	// cell is not banned, and later[x] those where some cell of a later treatment is not.
	open, later [][]uint64
	// lacking[x] has the arms in which the outcomes picked before x leave no cell.
	lacking [][]uint64
}

// newCover returns nil unless the model is a plain trial and some cell is banned.
func (s *Space) newCover(banned []bool) *cover {
	if !s.model.IsInstrument() || !slices.Contains(banned, true) {
		return nil
	}
	shape := s.model.shape
	sets := func(n int) [][]uint64 {
		words := (shape.Arms + 63) / 64
		return slices.Collect(slices.Chunk(make([]uint64, n*words), words))
	}
	c := &cover{shape.Treatments, shape.Outcomes, sets(shape.Treatments * shape.Outcomes), sets(shape.Treatments), sets(shape.Treatments + 1)}
	for cell, isBanned := range banned {
		z, inArm := cell/len(c.open), cell%len(c.open)
		word, bit := z/64, uint64(1)<<(z%64)
		c.lacking[0][word] |= bit
		if isBanned {
			continue
		}
		c.open[inArm][word] |= bit
		for _, later := range c.later[:inArm/c.outcomes] {
			later[word] |= bit
		}
	}
	return c
}

// extend picks the outcome of treatment x, and reports whether every arm may yet have a cell.
func (c *cover) extend(x int, y int32) bool {
	for word, open := range c.open[x*c.outcomes+int(y)] {
		c.lacking[x+1][word] = c.lacking[x][word] &^ open
		if c.lacking[x+1][word]&^c.later[x][word] != 0 {
			return false
		}
	}
	return true
}

// share estimates the share of all lists of outcomes that have a cell in every arm.
func (c *cover) share() float64 {
	const draws = 256
	random, covered := rand.New(rand.NewPCG(1, 2)), 1
	for range draws {
		x := 0
		for x < c.treatments && c.extend(x, random.Int32N(int32(c.outcomes))) {
			x++
		}
		if x == c.treatments {
			covered++
		}
	}
	return float64(covered) / (draws + 1)
}
