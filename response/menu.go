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
	turn       int
	first, end int32 // its levels
	// A leaf has no halves, but the step for each level.
	steps [leafLevels]step
	// leaves is what every outcome leaves pending, or nil if they differ.
	leaves *term
	number int32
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
		if m != nil && m.leaves == nil {
			b.introduce(m)
		}
	}
	return m
}

func (m *menu) eachOutcome(visit func(y int32, next step)) {
	if m == nil {
		return
	}
	for k, next := range m.steps {
		if next.pending != nil {
			visit(m.first+int32(k), next)
		}
	}
	m.halves[0].eachOutcome(visit)
	m.halves[1].eachOutcome(visit)
}

func (b *setBuilder) branch(at setState, first, levels int32) *menu {
	end := min(first+levels, int32(b.model.shape.Outcomes))
	m := menu{turn: at.turn, first: first, end: end}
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
		made.number = int32(len(b.branches))
		b.branches[m] = &made
	}
	return b.branches[m]
}

// An offer is a menu for those who take a treatment in some set of arms, without the
// outcomes that the table or the later treatments rule out.
type offer struct {
	halves [2]*offer
	// A leaf has the chain of each of its own ways, and the junction to which it leads.
	chains, leads [leafLevels]int32
	own           int
	// ways counts the rules that would stand for the offer, and uses the rules and offers that need it.
	ways, uses int
	junction   int32
}

// An offerKey is a menu's number and two sets of arms, in one word.
type offerKey struct {
	menu       int32
	arms, used int16
}

// offerOf returns nil if no outcome is left. It takes the arms used up in all, or none if the outcomes lead nowhere themselves.
func (b *setBuilder) offerOf(m *menu, arms, used int) *offer {
	if m == nil {
		return nil
	}
	x := b.order[m.turn]
	if !slices.ContainsFunc(b.allowed[x][m.first:m.end], func(sets armSets) bool { return sets.has(arms) }) {
		return nil
	}
	key := offerKey{m.number, int16(arms), int16(used)}
	o, known := b.offers[key]
	if known {
		return o
	}
	var made offer
	for i, half := range m.halves {
		if made.halves[i] = b.offerOf(half, arms, used); made.halves[i] != nil {
			made.halves[i].uses++
			made.ways += made.halves[i].ways
		}
	}
	for k, next := range m.steps {
		y, lead, alive := m.first+int32(k), int32(Terminal), true
		if next.pending == nil || !b.allowed[x][y].has(arms) {
			continue
		}
		if used != none {
			lead, alive = b.junction(setState{m.turn + 1, used, next.pending})
		}
		if alive {
			made.chains[made.own], made.leads[made.own] = b.chainOf(arms, x, y, next.payout), lead
			made.own, made.ways = made.own+1, made.ways+1
		}
	}
	if made.ways > 0 {
		made.junction, o = none, new(offer)
		*o = made
	}
	b.offers[key], b.work = o, b.work+made.own
	return o
}

// chainOf returns the labels of having an outcome under a treatment, and taking that in some arms.
func (b *setBuilder) chainOf(arms int, x, y, payout int32) int32 {
	shape := b.model.shape
	chain := b.Grammar.link(none, b.labelID(label{int32(shape.Arms) + x, y, none, payout}), 0)
	for rest := uint(arms); rest != 0; rest &= rest - 1 {
		z := int32(bits.TrailingZeros(rest))
		cell := b.model.trialCell(z, x, y)
		if b.cellLabels[cell] == 0 {
			b.cellLabels[cell] = 1 + b.labelID(label{z, x, cell, 0})
		}
		chain = b.Grammar.link(chain, b.cellLabels[cell]-1, 0)
	}
	return chain
}
