package response

import (
	"math/bits"
	"slices"
)

// A menu is the outcomes that a treatment may have, given what is pending, as a tree over
// their levels. Equal branches are made once. So when outcomes are compared, as in
// Y(1) ≥ Y(0), the menus for all values of one share most of their branches.
type menu struct {
	halves     [2]*menu
	first, end int32 // its levels
	// A leaf has no halves, but the step for each level.
	steps [leafLevels]step
	// leaves is what every outcome leaves pending, or nil if they differ.
	leaves *term
}

const leafLevels = 4

// menuOf returns nil if no outcome is allowed.
func (b *setBuilder) menuOf(turn int, pending *term) *menu {
	at := setState{turn: turn, pending: pending}
	m, known := b.menus[at]
	if !known {
		leaves := (b.model.shape.Outcomes + leafLevels - 1) / leafLevels
		m = b.branch(at, 0, leafLevels<<bits.Len(uint(leaves-1)))
		b.menus[at] = m
	}
	return m
}

func (b *setBuilder) branch(at setState, first, levels int32) *menu {
	end := min(first+levels, int32(b.model.shape.Outcomes))
	m := menu{first: first, end: end}
	var left []*term
	switch {
	case first >= end:
	case levels > leafLevels:
		m.halves = [2]*menu{b.branch(at, first, levels/2), b.branch(at, first+levels/2, levels/2)}
		for _, half := range m.halves {
			if half != nil {
				left = append(left, half.leaves)
			}
		}
	default:
		for y := first; y < end; y++ {
			if m.steps[y-first] = b.fill(at.pending, int32(b.model.shape.Arms)+b.order[at.turn], y); m.steps[y-first].pending != nil {
				left = append(left, m.steps[y-first].pending)
			}
		}
	}
	if left == nil {
		return nil
	}
	m.leaves = left[0]
	for _, pending := range left {
		if pending != left[0] {
			m.leaves = nil
		}
	}
	if b.branches[m] == nil {
		made := m
		b.branches[m] = &made
	}
	return b.branches[m]
}

// An offer is a menu for those who take a treatment in some set of arms, without the
// outcomes that the table or the later treatments rule out.
type offer struct {
	halves [2]*offer
	// A leaf has the chain of each outcome, and the junction to which it leads.
	chains, leads []int32
	// ways counts the rules that would stand for the offer, and uses the rules and offers that need it.
	ways, uses int
	junction   int32
}

// An offerKey has the arms used up in all, or none if the outcomes lead nowhere themselves.
type offerKey struct {
	menu             *menu
	turn, arms, used int
}

// offerOf returns nil if no outcome is left.
func (b *setBuilder) offerOf(key offerKey) *offer {
	if key.menu == nil || !slices.ContainsFunc(b.allowed[b.order[key.turn]][key.menu.first:key.menu.end], func(sets armSets) bool { return sets.has(key.arms) }) {
		return nil
	}
	o, known := b.offers[key]
	if known {
		return o
	}
	var made offer
	for i, half := range key.menu.halves {
		if made.halves[i] = b.offerOf(offerKey{half, key.turn, key.arms, key.used}); made.halves[i] != nil {
			made.halves[i].uses++
			made.ways += made.halves[i].ways
		}
	}
	x := b.order[key.turn]
	for k, next := range key.menu.steps {
		y, lead, alive := key.menu.first+int32(k), int32(Terminal), true
		if next.pending == nil || !b.allowed[x][y].has(key.arms) {
			continue
		}
		if key.used != none {
			lead, alive = b.junction(setState{key.turn + 1, key.used, next.pending})
		}
		if alive {
			made.chains, made.leads = append(made.chains, b.chainOf(key.arms, x, y, next.payout)), append(made.leads, lead)
			made.ways++
		}
	}
	if made.ways > 0 {
		made.junction, o = none, new(offer)
		*o = made
	}
	b.offers[key], b.work = o, b.work+len(made.chains)
	return o
}

// chainOf returns the labels of having an outcome under a treatment, and taking that in some arms.
func (b *setBuilder) chainOf(arms int, x, y, payout int32) int32 {
	shape := b.model.shape
	chain := b.Grammar.link(none, b.labelID(label{int32(shape.Arms) + x, y, none, payout}), 0)
	for rest := uint(arms); rest != 0; rest &= rest - 1 {
		z := int32(bits.TrailingZeros(rest))
		cell := (z*int32(shape.Treatments)+x)*int32(shape.Outcomes) + y
		if b.cellLabels[cell] == 0 {
			b.cellLabels[cell] = 1 + b.labelID(label{z, x, cell, 0})
		}
		chain = b.Grammar.link(chain, b.cellLabels[cell]-1, 0)
	}
	return chain
}
