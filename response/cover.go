package response

import (
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// Evidence is what a table shows of every type in a population that fits it. Its lists are by
// cell, as numbered in [Model.Cells], and may be nil. They only ever spare work.
type Evidence struct {
	// Banned cells have nobody in them.
	Banned []bool
	// Compulsory cells hold everyone who has their outcome under their treatment. A
	// search need not leave out the types that break this.
	Compulsory []bool
}

func (e Evidence) isBanned(cell int32) bool { return e.Banned != nil && cell != none && e.Banned[cell] }

// open returns the share of some number of cells that are not banned.
func (e Evidence) open(cells int) float64 {
	banned := 0
	for _, isBanned := range e.Banned {
		if isBanned {
			banned++
		}
	}
	return 1 - float64(banned)/float64(cells)
}

// armSets are the sets of arms in which someone with an outcome under a treatment may take
// it: all those whose cell is compulsory, and any others whose cell is not banned.
type armSets struct{ compulsory, open int }

func (a armSets) has(arms int) bool { return arms&^a.open == 0 && a.compulsory&^arms == 0 }

// armSets returns those of each treatment and outcome, in a trial of few arms.
func (e Evidence) armSets(shape table.Shape) []armSets {
	all := make([]armSets, shape.Treatments*shape.Outcomes)
	for cell := range shape.Cells() {
		sets, arm := &all[cell%len(all)], 1<<(cell/len(all))
		if !e.isBanned(int32(cell)) {
			sets.open |= arm
		}
		if e.Compulsory != nil && e.Compulsory[cell] {
			sets.compulsory |= arm
		}
	}
	return all
}

// A cover tells quickly whether a plain trial's outcomes, picked one treatment
// after another, leave a person a cell in every arm, and one compulsory cell at most.
type cover struct {
	treatments, outcomes int
	// Sets of arms are words of bits. open[x*outcomes+y] has the arms where that
	// cell is not banned, and later[x] those where some cell of a later treatment is not.
	open, compulsory, later [][]uint64
	// Given the outcomes picked before x, lacking[x] has the arms with no cell, and bound[x] those with a compulsory one.
	lacking, bound [][]uint64
}

// newCover returns nil unless the model is a plain trial and there is some evidence.
func (s *Space) newCover(e Evidence) *cover {
	if !s.model.IsInstrument() || (!slices.Contains(e.Banned, true) && e.Compulsory == nil) {
		return nil
	}
	shape := s.model.shape
	sets := func(n int) [][]uint64 {
		words := (shape.Arms + 63) / 64
		return slices.Collect(slices.Chunk(make([]uint64, n*words), words))
	}
	inArm, turns := shape.Treatments*shape.Outcomes, shape.Treatments+1
	c := &cover{shape.Treatments, shape.Outcomes, sets(inArm), sets(inArm), sets(turns), sets(turns), sets(turns)}
	for cell, isBanned := range e.Banned {
		z, at := cell/inArm, cell%inArm
		word, bit := z/64, uint64(1)<<(z%64)
		c.lacking[0][word] |= bit
		if e.Compulsory != nil && e.Compulsory[cell] {
			c.compulsory[at][word] |= bit
		}
		if isBanned {
			continue
		}
		c.open[at][word] |= bit
		for _, later := range c.later[:at/c.outcomes] {
			later[word] |= bit
		}
	}
	return c
}

// extend picks the outcome of treatment x, and reports whether every arm may yet have a cell.
func (c *cover) extend(x int, y int32) bool {
	for word, open := range c.open[x*c.outcomes+int(y)] {
		compulsory := c.compulsory[x*c.outcomes+int(y)][word]
		c.lacking[x+1][word], c.bound[x+1][word] = c.lacking[x][word]&^open, c.bound[x][word]|compulsory
		if c.lacking[x+1][word]&^c.later[x][word] != 0 || compulsory&(c.bound[x][word]|^open) != 0 {
			return false
		}
	}
	return true
}

// profileShare estimates the share of a plain trial's lists of outcomes that some evidence
// allows, and with it the assumptions, if they are about the outcomes alone.
func (s *Space) profileShare(e Evidence) float64 {
	const draws = 1024
	shape, c, allowed := s.model.shape, s.newCover(e), s.allowed()
	if !s.model.IsInstrument() || int(allowed.first) < shape.Arms {
		allowed = s.one
	}
	if (c == nil && allowed == s.one) || s.sizeByArms() < draws {
		return 1
	}
	random, kept, t := rand.New(rand.NewPCG(1, 2)), 1, make(Type, len(s.model.levels))
	for range draws {
		covered := true
		for x := 0; covered && x < shape.Treatments; x++ {
			t[shape.Arms+x] = random.Int32N(int32(shape.Outcomes))
			covered = c == nil || c.extend(x, t[shape.Arms+x])
		}
		if covered && allowed.approximate(t) != 0 {
			kept++
		}
	}
	return float64(kept) / (draws + 1)
}
