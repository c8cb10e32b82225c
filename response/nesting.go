package response

import "slices"

// A nesting says that a state's menu is that of a narrower state, and a few outcomes more. Under
// Y(1) ≥ Y(0), the menu for each Y(0) is that for the next, and one outcome. So a person either has
// that outcome or passes on to the next state. Such states form a ladder, whose normal equations are banded.
type nesting struct {
	narrower *term // nil if there is none
	outcomes []int32
}

// introduce notes the states to which a menu's consecutive outcomes lead. They are the ones that may nest.
func (b *setBuilder) introduce(m *menu) {
	var last setState
	m.eachOutcome(func(_ int32, next step) {
		at := setState{turn: m.turn + 1, pending: next.pending}
		if last.pending != nil && last != at {
			b.meet(last, at.pending)
			b.meet(at, last.pending)
		}
		last = at
	})
}

func (b *setBuilder) meet(at setState, other *term) {
	if known := b.neighbours[at]; len(known) < 2 && !slices.Contains(known, other) {
		b.neighbours[at] = append(known, other)
	}
}

func (b *setBuilder) nestingOf(turn int, pending *term) nesting {
	at := setState{turn: turn, pending: pending}
	return intern(b.nestings, at, func() nesting {
		for _, other := range b.neighbours[at] {
			outcomes, holds := b.menuOf(turn, pending).beyond(b.menuOf(turn, other), nil)
			if holds && len(outcomes) > 0 && len(outcomes) <= leafLevels {
				return nesting{other, outcomes}
			}
		}
		return nesting{}
	})
}

// beyond appends the outcomes that a menu has and another lacks. It reports whether it holds all the other's steps.
func (m *menu) beyond(other *menu, outcomes []int32) ([]int32, bool) {
	switch {
	case m == other || m == nil:
		return outcomes, m == other
	case other == nil:
		m.eachOutcome(func(y int32, _ step) { outcomes = append(outcomes, y) })
		return outcomes, true
	}
	for k, next := range m.steps {
		if other.steps[k].pending != nil && other.steps[k] != next {
			return nil, false
		}
		if other.steps[k].pending == nil && next.pending != nil {
			outcomes = append(outcomes, m.first+int32(k))
		}
	}
	outcomes, holds := m.halves[0].beyond(other.halves[0], outcomes)
	if !holds {
		return nil, false
	}
	return m.halves[1].beyond(other.halves[1], outcomes)
}

// addRung adds the rules from a state that nests. It returns their junction, or none.
func (b *setBuilder) addRung(at setState, n nesting) int32 {
	x, from := b.order[at.turn], int32(none)
	add := func(to setState, chains [2]int32) {
		junction, alive := b.junction(to)
		if !alive {
			return
		}
		if from == none {
			from = b.newJunction()
		}
		b.rules = append(b.rules, rule{from: from, to: [2]int32{junction, Terminal}, chains: chains})
	}
	add(setState{at.turn, at.arms, n.narrower}, [2]int32{none, none})
	for _, y := range n.outcomes {
		b.eachSet(at, none, b.allowed[x][y:y+1], func(arms int, pending *term, chain int32) {
			if next := b.fill(pending, int32(b.model.shape.Arms)+x, y); next.pending != nil {
				add(setState{at.turn + 1, at.arms | arms, next.pending}, [2]int32{chain, b.chainOf(arms, x, y, next.payout)})
			}
		})
	}
	return from
}
