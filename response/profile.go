package response

import (
	"maps"
	"math/big"
	"slices"
)

// A Profile is all of a plain trial's type that arms have in common: the
// outcome under each treatment, and the treatment in those arms that the
// question or the assumptions tie together. The other arms are [Free], and can
// be treated one at a time.
type Profile struct {
	Type Type
	// Values has each quantity's value, apart from Extras.
	Values []*big.Rat
	// Extras[z*Treatments+x] is what taking x in the free arm z adds to each
	// quantity. Extras or any entry may be nil, for nothing.
	Extras [][]*big.Rat
}

// Profiles returns the profiles for some quantities of one stratum. It returns
// false if there would be more than most, or if the model is not a plain trial.
func (s *Space) Profiles(most int, quantities ...Quantity) ([]Profile, bool) {
	if !s.model.IsInstrument() {
		return nil, false
	}
	shape := s.model.shape
	common := s.commonSlots(quantities)
	if n := s.model.combinations(common); n > float64(most) || n*float64(shape.Arms*shape.Treatments) > MaxEdges/2 {
		return nil, false
	}
	b, start := s.newBuilder(quantities, s.statements)
	var profiles []Profile
	t := slices.Repeat(Type{Free}, len(s.model.levels))
	s.assignments(t, common, s.allowed(), func() bool {
		profile, pending := Profile{Type: slices.Clone(t), Values: slices.Clone(b.paid[start.payout])}, start.pending
		for _, slot := range common {
			next := b.fill(pending, slot, t[slot])
			for k, value := range b.paid[next.payout] {
				profile.Values[k] = addRats(profile.Values[k], value)
			}
			pending = next.pending
		}
		for z := max(0, pending.first); z <= pending.last; z++ {
			if profile.Extras == nil {
				profile.Extras = make([][]*big.Rat, shape.Arms*shape.Treatments)
			}
			var next step
			for x := range int32(shape.Treatments) {
				if next = b.fill(pending, z, x); next.payout != 0 {
					profile.Extras[int(z)*shape.Treatments+int(x)] = b.paid[next.payout]
				}
			}
			pending = next.pending
		}
		profiles = append(profiles, profile)
		return !b.exhausted()
	})
	return profiles, !b.exhausted()
}

// commonSlots returns the slots of a profile: the outcomes, then the tied arms.
func (s *Space) commonSlots(quantities []Quantity) []int32 {
	arms := int32(s.model.shape.Arms)
	isOutcome := func(slot int32, _ bool) bool { return slot >= arms }
	tied := map[int32]bool{}
	s.allowed().addSlots(tied)
	for _, q := range quantities {
		for _, summand := range q.term.parts(opAdd, nil) {
			read := map[int32]bool{}
			summand.addSlots(read)
			if maps.DeleteFunc(read, isOutcome); len(read) > 1 {
				maps.Copy(tied, read)
			}
		}
	}
	maps.DeleteFunc(tied, isOutcome)
	var slots []int32
	for slot := int(arms); slot < len(s.model.levels); slot++ {
		slots = append(slots, int32(slot))
	}
	return append(slots, slices.Sorted(maps.Keys(tied))...)
}
