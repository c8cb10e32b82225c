package response

import "slices"

// A Separation takes a plain trial's types apart. A profile is all that arms have
// in common: the outcome under each treatment, and the treatment in those arms
// that a question or the assumptions are about. The other arms are [Free] in
// it, and can be treated one at a time. It is safe for concurrent use.
type Separation struct {
	// Free is set for each arm that is not part of a profile.
	Free []bool
	// Slots are those that a profile fills: the outcomes, then the other arms.
	Slots []int32

	space   *Space
	allowed *term
}

// Separate returns the separation for some quantities of one stratum of a plain trial.
func (s *Space) Separate(quantities ...Quantity) *Separation {
	arms := int32(s.model.shape.Arms)
	p := &Separation{space: s, allowed: s.allowed()}
	read := map[int32]bool{}
	p.allowed.addSlots(read)
	for _, q := range quantities {
		q.term.addSlots(read)
	}
	for x := range int32(s.model.shape.Treatments) {
		p.Slots = append(p.Slots, arms+x)
	}
	for z := range arms {
		if p.Free = append(p.Free, !read[z]); read[z] {
			p.Slots = append(p.Slots, z)
		}
	}
	return p
}

// Profiles lists the profiles that the assumptions and some evidence allow. It returns nil if there are more than most.
func (p *Separation) Profiles(most int, e Evidence) []Type {
	model, cover := p.space.model, p.space.newCover(e)
	if combinations := model.combinations(p.Slots); combinations > MaxEdges ||
		(cover == nil && p.allowed.isConstant() && combinations > float64(most)) {
		return nil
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
		return nil
	}
	return slices.Collect(slices.Chunk(all, len(t)))
}
