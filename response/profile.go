package response

import (
	"maps"
	"slices"
)

// A Separation takes a plain trial's types apart. A profile is all that arms have
// in common: the outcome under each treatment, and the treatment in those arms
// that a question or the assumptions tie together. The other arms are [Free] in
// it, and can be treated one at a time. It is safe for concurrent use.
type Separation struct {
	// Free is set for each arm that is not part of a profile.
	Free []bool
	// Slots are those that a profile fills: the outcomes, then the tied arms.
	Slots []int32
	// Common has the part of each quantity that depends on the profile alone.
	Common []Quantity
	// Extras[z] has the part of each that depends on the treatment in the free
	// arm z as well, or is nil if none does.
	Extras [][]Quantity

	space   *Space
	allowed *term
}

// Separate returns the separation for some quantities of one stratum of a plain trial.
func (s *Space) Separate(quantities ...Quantity) *Separation {
	arms := int32(s.model.shape.Arms)
	armsRead := func(t *term) []int32 {
		read := map[int32]bool{}
		t.addSlots(read)
		return slices.DeleteFunc(slices.Collect(maps.Keys(read)), func(slot int32) bool { return slot >= arms })
	}
	p := &Separation{Free: slices.Repeat([]bool{true}, int(arms)), Extras: make([][]Quantity, arms), space: s, allowed: s.allowed()}
	tied := armsRead(p.allowed)
	for _, q := range quantities {
		for _, summand := range q.term.parts(opAdd, nil) {
			if read := armsRead(summand); len(read) > 1 {
				tied = append(tied, read...)
			}
		}
	}
	slices.Sort(tied)
	for x := range int32(s.model.shape.Treatments) {
		p.Slots = append(p.Slots, arms+x)
	}
	for _, z := range slices.Compact(tied) {
		p.Free[z], p.Slots = false, append(p.Slots, z)
	}
	for k, q := range quantities {
		var common []*term
		for _, summand := range q.term.parts(opAdd, nil) {
			read := armsRead(summand)
			if len(read) != 1 || !p.Free[read[0]] {
				common = append(common, summand)
				continue
			}
			extras := &p.Extras[read[0]]
			if *extras == nil {
				*extras = slices.Repeat([]Quantity{s.Zero()}, len(quantities))
			}
			(*extras)[k].term = s.add((*extras)[k].term, summand)
		}
		p.Common = append(p.Common, Quantity{term: fold(common, s.zero, s.add)})
	}
	return p
}

// Profiles lists the profiles that are allowed and have a cell that is not
// banned in every arm. It returns false if there are more than most.
func (p *Separation) Profiles(most int, banned []bool) ([]Type, bool) {
	model, cover := p.space.model, p.space.newCover(banned)
	if combinations := model.combinations(p.Slots); combinations > MaxEdges ||
		(cover == nil && p.allowed.isConstant() && combinations > float64(most)) {
		return nil, false
	}
	t := slices.Repeat(Type{Free}, len(model.levels))
	var all Type
	var fill func(depth int) bool
	fill = func(depth int) bool {
		if depth == len(p.Slots) {
			if p.allowed.exact(t).Sign() != 0 {
				all = append(all, t...)
			}
			return len(all) <= most*len(t)
		}
		slot := p.Slots[depth]
		for t[slot] = 0; t[slot] < model.levels[slot]; t[slot]++ {
			if cover != nil && depth < model.shape.Treatments && !cover.extend(depth, t[slot]) {
				continue
			}
			if !fill(depth + 1) {
				return false
			}
		}
		return true
	}
	if !fill(0) {
		return nil, false
	}
	return slices.Collect(slices.Chunk(all, len(t))), true
}
