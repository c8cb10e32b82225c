package response

import (
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
)

// A Reserve stands for a grammar of a plain trial that has a rule for each profile, when those are too
// many to list. Its network finds the few that a program needs. It is safe for concurrent use.
type Reserve struct {
	*Network
	Evidence
	model, whole *Model
	// open is set for each arm whose treatment is a choice. Then byArm has what the choice pays.
	open   []bool
	byArm  []summands
	shared summands
}

// summands are a part of each of some quantities, with the slots that they read.
type summands struct {
	terms []*term
	slots []int32
}

// newReserve returns nil if the network is too large, or too few arms can be treated one at a time.
func (s subspace) newReserve(e Evidence, costed int) *Reserve {
	arms := s.model.shape.Arms
	r := &Reserve{Evidence: e, model: s.model, whole: s.whole, open: slices.Repeat([]bool{true}, arms), byArm: make([]summands, arms)}
	tied := 0
	tie := func(tying []int32) {
		for _, z := range tying {
			if r.open[z] {
				r.open[z], tied = false, tied+1
			}
		}
	}
	tie(s.armsRead(s.allowed()))
	for k, q := range s.quantities {
		for _, summand := range q.term.parts(opAdd, nil) {
			if read := s.armsRead(summand); k >= costed || len(read) > 1 {
				tie(read)
			}
		}
	}
	if tied > arms/2 {
		return nil
	}
	for k, q := range s.quantities {
		for _, summand := range q.term.parts(opAdd, nil) {
			part := &r.shared
			if read := s.armsRead(summand); len(read) == 1 && r.open[read[0]] {
				part = &r.byArm[read[0]]
			}
			s.addSummand(part, k, summand)
		}
	}
	var err error
	if r.Network, err = s.smallestNetwork(e, s.quantities); err != nil {
		return nil
	}
	return r
}

// slotsRead returns the slots that a term reads, in order.
func slotsRead(t *term) []int32 {
	read := map[int32]bool{}
	t.addSlots(read)
	return slices.Sorted(maps.Keys(read))
}

func (s *Space) armsRead(t *term) []int32 {
	return slices.DeleteFunc(slotsRead(t), func(slot int32) bool { return int(slot) >= s.model.shape.Arms })
}

func (s subspace) addSummand(part *summands, quantity int, summand *term) {
	if part.terms == nil {
		part.terms = slices.Repeat([]*term{s.zero}, len(s.quantities))
	}
	part.terms[quantity] = s.add(part.terms[quantity], summand)
	part.slots = slices.Compact(slices.Sorted(slices.Values(append(part.slots, slotsRead(summand)...))))
}

// Whole returns a profile as a type of the space's own model, which may have a direct effect.
func (r *Reserve) Whole(profile Type) Type {
	t := slices.Clone(profile)
	for r.whole != nil && len(t) < len(r.whole.levels) {
		t = append(t, profile[r.model.shape.Arms:]...)
	}
	return t
}

// A Roster hands out each of a reserve's profiles at most once. In a profile, an arm is
// [Free] if the treatment there is a choice. It is not safe for concurrent use.
type Roster struct {
	// Payouts has the amount of each quantity in each payout that a rule has had so far. The first is nothing.
	Payouts [][]*big.Rat

	reserve *Reserve
	pricer  *Pricer
	given   map[string]bool
	payouts map[string]int32
	key     []byte
	person  Type
}

// NewRoster returns a roster that has handed out nothing.
func (r *Reserve) NewRoster() *Roster {
	nothing := slices.Repeat([]*big.Rat{zeroRat}, r.quantities)
	return &Roster{Payouts: [][]*big.Rat{nothing}, reserve: r, pricer: r.NewPricer(), given: map[string]bool{}, payouts: map[string]int32{}}
}

// Least returns the least price of any type.
func (r *Roster) Least(prices []float64) float64 { return r.pricer.Least(prices) }

// Cheaper yields up to n new profiles that have a type whose price is below a threshold.
func (r *Roster) Cheaper(prices []float64, threshold float64, n int) iter.Seq[Type] {
	const tries = 8 // many edges have one cheapest profile
	return r.profiles(r.pricer.Cheaper(prices, threshold, int32(r.reserve.model.shape.Arms), tries*n), n, math.MaxInt)
}

// Sample yields about n profiles at random, given each cell's share, and then one with each outcome under each treatment.
func (r *Roster) Sample(shares []float64, n int) iter.Seq[Type] {
	shape, random := r.reserve.model.shape, rand.New(rand.NewPCG(1, 2))
	weights := slices.Repeat([][]float64{slices.Repeat([]float64{1}, shape.Treatments)}, shape.Arms)
	fullest := slices.Repeat([]float64{1e-9}, shape.Treatments*shape.Outcomes)
	for cell, share := range shares {
		fullest[cell%len(fullest)] = max(fullest[cell%len(fullest)], share)
	}
	weights = slices.AppendSeq(weights, slices.Chunk(fullest, shape.Outcomes))
	prices := make([]float64, len(shares)+r.reserve.quantities)
	return func(yield func(Type) bool) {
		const tries = 3
		for profile := range r.profiles(r.pricer.Draw(prices, weights, random), n, tries*n) {
			if !yield(profile) {
				return
			}
		}
		for cell := range shares {
			prices[cell] = random.Float64()
		}
		r.profiles(r.pricer.Cheaper(prices, math.MaxFloat64, int32(shape.Arms), 0), math.MaxInt, math.MaxInt)(yield)
	}
}

// profiles yields up to n new profiles of the first few types.
func (r *Roster) profiles(types iter.Seq[Type], n, tries int) iter.Seq[Type] {
	return func(yield func(Type) bool) {
		for t := range types {
			if n == 0 || tries == 0 {
				return
			}
			tries--
			r.person, r.key = append(r.person[:0], t...), r.key[:0]
			for z, open := range r.reserve.open {
				if compulsory := r.reserve.Compulsory; open && (compulsory == nil || !compulsory[r.cell(z)]) {
					r.person[z] = Free
				}
			}
			for _, level := range r.person {
				r.key = binary.AppendVarint(r.key, int64(level))
			}
			if r.given[string(r.key)] {
				continue
			}
			r.given[string(r.key)], n = true, n-1
			if !yield(slices.Clone(r.person)) {
				return
			}
		}
	}
}

// cell is the person's in an arm.
func (r *Roster) cell(z int) int32 {
	model, x := r.reserve.model, r.person[z]
	return model.trialCell(int32(z), x, r.person[model.shape.Arms+int(x)])
}

// Rule overwrites into with a profile's rule, and fills each arm of the profile that leaves no choice.
func (r *Roster) Rule(profile Type, into *Rule) {
	r.person = append(r.person[:0], profile...)
	*into = Rule{Terminal, [2]int{Terminal, Terminal}, into.Cells[:0], r.payout(none, r.reserve.shared), into.Choices[:0], into.options[:0]}
	for z, part := range r.reserve.byArm {
		first, only := len(into.options), int32(0)
		for x := range int32(r.reserve.treatments) {
			r.person[z] = x
			if cell := r.cell(z); profile[z] == x || profile[z] == Free && !r.reserve.isBanned(cell) {
				into.options, only = append(into.options, Option{cell, r.payout(z, part)}), x
			}
		}
		if options := into.options[first:]; len(options) > 1 || options[0].Payout != 0 {
			into.Choices = append(into.Choices, options)
		} else {
			into.Cells, profile[z] = append(into.Cells, options[0].Cell), only
		}
	}
}

// payout returns that of the person in some summands, which are those of an arm or of none.
func (r *Roster) payout(z int, part summands) int32 {
	if part.terms == nil {
		return 0
	}
	r.key = binary.AppendVarint(r.key[:0], int64(z))
	for _, slot := range part.slots {
		r.key = binary.AppendVarint(r.key, int64(r.person[slot]))
	}
	id, known := r.payouts[string(r.key)]
	if known {
		return id
	}
	amounts := make([]*big.Rat, len(part.terms))
	for k, t := range part.terms {
		amounts[k] = t.exact(r.person)
	}
	if slices.ContainsFunc(amounts, func(amount *big.Rat) bool { return amount.Sign() != 0 }) {
		id, r.Payouts = int32(len(r.Payouts)), append(r.Payouts, amounts)
	}
	r.payouts[string(r.key)] = id
	return id
}
