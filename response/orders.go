package response

import (
	"math"
	"math/bits"
	"slices"
)

// This file holds the two orders in which a network can fill a type's slots.

// slotsByArm returns the slots that arms share, and those of each arm alone.
func (m *Model) slotsByArm() (shared []int32, own [][]int32) {
	own = make([][]int32, m.shape.Arms)
	for slot, arm := range m.slotArms() {
		if arm == none {
			shared = append(shared, int32(slot))
		} else {
			own[arm] = append(own[arm], int32(slot))
		}
	}
	return shared, own
}

func (m *Model) combinations(slots []int32) float64 {
	n := 1.0
	for _, slot := range slots {
		n *= float64(m.levels[slot])
	}
	return n
}

// sizeByArms is the size of buildByArms's network if nothing links arms or removes types.
func (s *Space) sizeByArms() float64 {
	if shape := s.model.shape; s.model.hasDirectEffect() {
		return float64(shape.Cells() * (shape.Treatments + 1))
	}
	shared, own := s.model.slotsByArm()
	return s.model.combinations(shared) * s.model.combinations(own[0]) * float64(len(own))
}

// buildByArms lists the shared responses, which in a trial are the outcomes,
// and for each list takes the arms one at a time. It suits any model, and is
// linear in the number of arms.
func (s *Space) buildByArms(e Evidence, quantities []Quantity) *builder {
	b, start := s.newBuilder(quantities, s.statements)
	b.Evidence = e
	cover := s.newCover(e)
	var cellLabels []int32 // in a plain trial, 1 more than the label that names each cell and pays nothing
	if s.model.IsInstrument() {
		cellLabels = make([]int32, s.model.shape.Cells())
	}
	shared, own := s.model.slotsByArm()
	if s.model.hasDirectEffect() {
		shared = s.conditions(quantities)
	}
	t := make(Type, len(s.model.levels))
	type state struct {
		arm     int
		pending *term
	}
	nodes := map[state]int32{} // for the shared responses now in t
	rests := map[directState]int32{}
	var enter func(arm int, pending *term) int32
	// fill takes the slots in turn, and then enters the next arm.
	var fill func(slots []int32, arm int, pending *term) int32
	fill = func(slots []int32, arm int, pending *term) int32 {
		height := len(b.stack)
		finish := func(l label, pending *term) {
			if arm == none {
				clear(nodes)
				clear(rests)
			} else {
				l.cell = int32(s.model.cell(t, arm))
			}
			if !b.isBanned(l.cell) && !b.shirks(t, l.cell) {
				b.link(l, enter(arm+1, pending))
			}
		}
		if len(slots) == 0 {
			finish(label{none, 0, none, 0}, pending)
			return b.close(height)
		}
		for level := int32(0); level < s.model.levels[slots[0]] && !b.exhausted(); level++ {
			t[slots[0]] = level
			if arm == none && cover != nil && !cover.extend(len(shared)-len(slots), level) {
				continue
			}
			next := b.fill(pending, slots[0], level)
			switch l := (label{slots[0], level, none, next.payout}); {
			case next.pending == nil:
			case len(slots) == 1:
				finish(l, next.pending)
			default:
				b.link(l, fill(slots[1:], arm, next.pending))
			}
		}
		return b.close(height)
	}
	enter = func(arm int, pending *term) int32 {
		if arm == len(own) {
			return sink
		}
		free := cellLabels != nil && pending.first > pending.last
		if free && arm == 0 {
			return b.freeArms(0, t, cellLabels)
		}
		node, ok := nodes[state{arm, pending}]
		switch {
		case ok:
			return node
		case free:
			node = b.freeArms(arm, t, cellLabels)
		case s.model.hasDirectEffect():
			taken := int32(Free)
			if slices.Contains(shared, int32(arm)) {
				taken = t[arm]
			}
			node = b.directArm(arm, taken, pending, rests, enter)
		default:
			node = fill(own[arm], arm, pending)
		}
		nodes[state{arm, pending}] = node
		return node
	}
	return b.root(start, func(pending *term) int32 { return fill(shared, none, pending) })
}

// shirks reports whether a type is in a cell although another in that arm is compulsory for it.
func (b *builder) shirks(t Type, cell int32) bool {
	if b.Compulsory == nil || cell == none || b.Compulsory[cell] {
		return false
	}
	shape := b.model.shape
	z := int32(shape.Cell(int(cell)).Z)
	for x, y := range t[shape.Arms:] {
		if b.Compulsory[b.model.trialCell(z, int32(x), y)] {
			return true
		}
	}
	return false
}

// conditions returns a few later arms of a trial with a direct effect whose treatments decide
// whether many terms count, as a complier's do. Filled first, they spare remembering those terms.
func (s *Space) conditions(quantities []Quantity) (arms []int32) {
	const most = 2
	readers := make([]int, s.model.shape.Arms)
	for _, q := range quantities {
		for _, summand := range q.term.parts(opAdd, nil) {
			read := map[int32]bool{}
			summand.addSlots(read)
			for slot := range read {
				if int(slot) < len(readers) && int(summand.last) >= len(readers) {
					readers[slot]++
				}
			}
		}
	}
	for z := len(readers) - 1; z > 0 && len(arms) < most; z-- {
		if readers[z] >= len(readers) {
			arms = append(arms, int32(z))
		}
	}
	return arms
}

// A directState is a point within an arm of a trial with a direct effect.
type directState struct {
	arm     int
	next    int32 // the treatment whose outcome is to be filled
	taken   int32 // or none once its outcome has been
	pending *term
}

// directArm adds the nodes of such an arm: the treatment taken, and then each
// treatment's outcome. The cell is named as soon as it is known, and then forgotten.
// The treatment is Free unless it has been filled already.
func (b *builder) directArm(arm int, treatment int32, pending *term, nodes map[directState]int32, enter func(arm int, pending *term) int32) int32 {
	shape := b.model.shape
	var outcomes func(at directState) int32
	outcomes = func(at directState) int32 {
		if int(at.next) == shape.Treatments {
			return enter(arm+1, at.pending)
		}
		if node, ok := nodes[at]; ok {
			return node
		}
		height, slot := len(b.stack), int32(shape.Arms+arm*shape.Treatments)+at.next
		for y := int32(0); int(y) < shape.Outcomes && !b.exhausted(); y++ {
			cell, taken := int32(none), at.taken
			if at.next == taken {
				cell, taken = (int32(arm*shape.Treatments)+taken)*int32(shape.Outcomes)+y, none
			}
			if next := b.fill(at.pending, slot, y); next.pending != nil && !b.isBanned(cell) {
				b.link(label{slot, y, cell, next.payout}, outcomes(directState{arm, at.next + 1, taken, next.pending}))
			}
		}
		nodes[at] = b.close(height)
		return nodes[at]
	}
	height := len(b.stack)
	for x := range int32(shape.Treatments) {
		if next := b.fill(pending, int32(arm), x); next.pending != nil && (treatment == Free || treatment == x) {
			b.link(label{int32(arm), x, none, next.payout}, outcomes(directState{arm, 0, x, next.pending}))
		}
	}
	return b.close(height)
}

// freeArms adds a node for each arm of a plain trial from first on, once nothing
// pending depends on them, and returns the first's. Most of a network is such nodes.
func (b *builder) freeArms(first int, t Type, cellLabels []int32) int32 {
	shape, node := b.model.shape, int32(sink)
	for z := shape.Arms - 1; z >= first && node != none; z-- {
		height := len(b.stack)
		for x, y := range t[shape.Arms:] {
			cell := b.model.trialCell(int32(z), int32(x), y)
			if b.isBanned(cell) {
				continue
			}
			if cellLabels[cell] == 0 {
				cellLabels[cell] = 1 + b.labelID(label{int32(z), int32(x), cell, 0})
			}
			b.stack = append(b.stack, edge{node, cellLabels[cell] - 1})
			if b.Compulsory != nil && b.Compulsory[cell] {
				b.stack = append(b.stack[:height], b.stack[len(b.stack)-1])
				break
			}
		}
		b.work += shape.Treatments
		node = b.close(height)
	}
	return node
}

// sizeByTreatments is the size of buildByTreatments's network for a sum of single outcomes.
func (s *Space) sizeByTreatments(monotone bool) float64 {
	cells := float64(s.model.shape.Cells())
	if monotone {
		return 3 * cells
	}
	return cells * math.Exp2(float64(s.model.shape.Arms-1))
}

// buildByTreatments takes a plain trial's treatments one at a time: it picks
// the outcome, and then the arms in which the person takes that treatment. It
// remembers only which arms are used up, so it is linear in the numbers of
// treatments and outcomes. Under monotonicity the arms go in order, and it is
// linear in those too.
func (s *Space) buildByTreatments(e Evidence, quantities []Quantity, statements []*term, monotone bool, budget int) *builder {
	b, start := s.newBuilder(quantities, statements)
	b.Evidence, b.budget = e, budget
	shape := s.model.shape
	order := s.treatmentOrder(quantities)
	type state struct {
		turn, outcome int32 // outcome is none until it is picked
		used          int   // a set of arms, or under monotonicity their number
		owed          int   // the set of compulsory arms that are still to be taken
		pending       *term
	}
	everyArm := shape.Arms
	if !monotone {
		everyArm = 1<<shape.Arms - 1
	}
	narrowings := make([]narrowing, len(order))
	for turn := range order {
		narrowings[turn] = narrowing{b, order[turn+1:], map[*term]*term{}, map[*term]step{}}
	}
	nodes := map[state]int32{}
	var visit func(at state) int32
	follow := func(to state, slot, level, cell int32) {
		if b.isBanned(cell) {
			return
		}
		if next := b.fill(to.pending, slot, level); next.pending != nil {
			to.pending = next.pending
			b.link(label{slot, level, cell, next.payout}, visit(to))
		}
	}
	compulsory := make([]armSets, shape.Treatments*shape.Outcomes)
	if !monotone {
		compulsory = e.armSets(shape)
	}
	takeArms := func(at state, x int32, last bool) {
		if at.owed != 0 {
			z := bits.TrailingZeros(uint(at.owed))
			at.used, at.owed = at.used|1<<z, at.owed&^(1<<z)
			follow(at, int32(z), x, s.model.trialCell(int32(z), x, at.outcome))
			return
		}
		for z := range shape.Arms {
			to := at
			if monotone {
				z, to.used = at.used, at.used+1
			} else if to.used |= 1 << z; to.used == at.used {
				continue
			}
			follow(to, int32(z), x, s.model.trialCell(int32(z), x, at.outcome))
			if monotone || last { // the last treatment takes every arm that is left, so one order will do
				return
			}
		}
	}
	visit = func(at state) int32 {
		x, last := order[at.turn], int(at.turn) == len(order)-1
		if last && at.outcome != none && at.used == everyArm {
			return sink
		}
		if node, ok := nodes[at]; ok {
			return node
		}
		if b.exhausted() {
			return none
		}
		height := len(b.stack)
		if at.outcome == none {
			for y := range int32(shape.Outcomes) {
				if owed := compulsory[int(x)*shape.Outcomes+int(y)].compulsory; owed&at.used == 0 {
					follow(state{at.turn, y, at.used, owed, at.pending}, int32(shape.Arms)+x, y, none)
				}
			}
		} else {
			if at.used != everyArm {
				takeArms(at, x, last)
			}
			if !last && at.owed == 0 {
				if next := narrowings[at.turn].step(at.pending); next.pending != nil {
					b.link(label{none, 0, none, next.payout}, visit(state{at.turn + 1, none, at.used, 0, next.pending}))
				}
			}
		}
		node := b.close(height)
		nodes[at] = node
		return node
	}
	return b.root(start, func(pending *term) int32 { return visit(state{outcome: none, pending: pending}) })
}

// treatmentOrder puts first the treatments that the quantities ask about, so that their outcomes are
// soon forgotten. Before those goes one whose takers alone count, as in the effect on the treated.
// Assumptions tend to link neighbours, so with any the order is the natural one.
func (s *Space) treatmentOrder(quantities []Quantity) []int32 {
	shape, asked := s.model.shape, map[int32]bool{}
	for _, q := range quantities {
		q.term.addSlots(asked)
	}
	var taken, first, rest []int32
	for x := range int32(shape.Treatments) {
		switch {
		case len(s.statements) > 0 || !asked[int32(shape.Arms)+x]:
			rest = append(rest, x)
		case !s.isConstantUnder(quantities[0].term, x) && s.isConstantUnder(quantities[0].term, (x+1)%int32(shape.Treatments)):
			taken = append(taken, x)
		default:
			first = append(first, x)
		}
	}
	return slices.Concat(taken, first, rest)
}

// isConstantUnder reports whether a term is constant among those who take one treatment in every arm.
func (s *Space) isConstantUnder(t *term, x int32) bool {
	for z := range int32(s.model.shape.Arms) {
		t = s.restrict(t, z, x)
	}
	return t.isConstant()
}
