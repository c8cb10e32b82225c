package response

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A setBuilder writes a plain trial's grammar by treatments. Each rule picks the set of
// arms in which a person takes one treatment, and their outcome under it. So the cells of
// different outcomes meet only at the junctions, and a long scale costs little.
type setBuilder struct {
	*builder
	*Grammar
	order      []int32
	narrowings []narrowing
	// allowed has the sets for each treatment and outcome, and distinct the same for each treatment, without repeats.
	allowed, distinct [][]armSets
	cellLabels        []int32 // 1 more than the label that names each cell and pays nothing

	junctions map[setState]int32
	menus     map[setState]*menu
	branches  map[menu]*menu
	offers    map[offerKey]*offer
	picks     []pick
	// neighbours has up to two pending terms that may nest with each. Like menus and nestings, it ignores the arms.
	neighbours map[setState][]*term
	nestings   map[setState]nesting
	// fitting has, for each depth of the search for sets, the allowed sets that agree with it so far.
	fitting       []armSets
	mostJunctions int
}

// A setState is a turn in the order of treatments, with the set of arms used up and what is pending.
type setState struct {
	turn, arms int
	pending    *term
}

// A pick is a set of arms for one treatment. It becomes a rule, or one for each outcome.
type pick struct {
	from, to, chain int32
	offer           *offer
}

// grammarBySets returns nil unless its program seems less work than some other.
func (s subspace) grammarBySets(e Evidence, otherWork float64) *Grammar {
	const mostArms, mostJunctions = 12, 16_000
	const ruleWork, pairWork, productWork, junctionWork = 3500, 15, 0.018, 40
	shape := s.model.shape
	if shape.Arms > mostArms {
		return nil
	}
	allowed, open := e.armSets(shape), e.open(shape.Cells())
	treatments, sets, ways := float64(shape.Treatments), math.Exp2(float64(shape.Arms)), 0.0
	for _, a := range allowed {
		ways += math.Exp2(float64(bits.OnesCount(uint(a.open &^ a.compulsory))))
	}
	// The rules are passed over, and most junctions meet one another.
	work := func(rules, junctions float64) float64 {
		met := min(junctions, (2*treatments-3)*sets)
		return rules*ruleWork + met*met*(pairWork+met*productWork)
	}
	rules := ways + (treatments-2)*math.Pow(3, float64(shape.Arms))*open*open
	if rules > maxRules || work(rules, ways) > otherWork {
		return nil
	}
	b, start := s.newSetBuilder(allowed)
	// What is pending can multiply the junctions, each of which meets about all the sets.
	b.budget = int(min(maxRules, max(4*rules, 4*otherWork/ruleWork)))
	b.mostJunctions = int(min(mostJunctions, max(2*treatments*sets, otherWork/(junctionWork*sets*sets))))
	if start.pending != nil {
		for _, c := range b.cases(start.pending, mostConditions) {
			b.addPicks(setState{pending: c.pending}, b.pay(b.pay(none, start.payout), c.payout))
		}
	}
	for _, p := range b.picks {
		b.addRules(p.from, p.to, p.chain, p.offer)
	}
	if b.exhausted() || work(float64(len(b.rules)), float64(b.Junctions)) > otherWork {
		return nil
	}
	b.finish()
	return b.Grammar
}

func (s subspace) newSetBuilder(allowed []armSets) (*setBuilder, step) {
	shape := s.model.shape
	base, start := s.newBuilder(s.quantities, s.statements)
	b := &setBuilder{
		builder: base, Grammar: &Grammar{network: base.network}, order: s.treatmentOrder(s.quantities),
		cellLabels: make([]int32, shape.Cells()),
		junctions:  map[setState]int32{}, menus: map[setState]*menu{}, branches: map[menu]*menu{}, offers: map[offerKey]*offer{},
		neighbours: map[setState][]*term{}, nestings: map[setState]nesting{},
	}
	for sets := range slices.Chunk(allowed, shape.Outcomes) {
		sorted := slices.SortedFunc(slices.Values(sets), func(a, b armSets) int { return cmp.Or(a.open-b.open, a.compulsory-b.compulsory) })
		b.allowed, b.distinct = append(b.allowed, sets), append(b.distinct, slices.Compact(sorted))
	}
	for turn := range b.order {
		b.narrowings = append(b.narrowings, narrowing{base, b.order[turn+1:], map[*term]*term{}, map[*term]step{}})
	}
	return b, start
}

func (b *setBuilder) exhausted() bool { return b.builder.exhausted() || b.Junctions > b.mostJunctions }

func (b *setBuilder) pay(chain, payout int32) int32 {
	if payout == 0 {
		return chain
	}
	return b.Grammar.link(chain, b.labelID(label{none, 0, none, payout}), 0)
}

func (b *setBuilder) newJunction() int32 {
	b.Junctions++
	return int32(b.Junctions - 1)
}

// junction returns that of a state, or false if nobody can go on from it.
func (b *setBuilder) junction(at setState) (int32, bool) {
	if at.turn == len(b.order) {
		return Terminal, true
	}
	junction := intern(b.junctions, at, func() int32 {
		if n := b.nestingOf(at.turn, at.pending); n.narrower != nil {
			return b.addRung(at, n)
		}
		return b.addPicks(at, none)
	})
	return junction, junction != none
}

// addPicks adds the picks from a state, each of which begins with a chain. It returns their junction, or none.
func (b *setBuilder) addPicks(at setState, chain int32) int32 {
	from := int32(none) // which is Terminal too
	b.eachSet(at, chain, b.distinct[b.order[at.turn]], func(arms int, pending *term, chain int32) {
		m, used, to, alive := b.menuOf(at.turn, pending), at.arms|arms, int32(Terminal), true
		if m != nil && m.leaves != nil { // then the offer serves whatever arms were used before
			to, alive = b.junction(setState{at.turn + 1, used, m.leaves})
			used = none
		}
		if !alive {
			return
		}
		if o := b.offerOf(m, arms, used); o != nil {
			if from == none && at.turn > 0 {
				from = b.newJunction()
			}
			b.picks = append(b.picks, pick{from, to, chain, o})
			o.uses++
		}
	})
	return from
}

// eachSet visits those of some allowed sets of unused arms in which a person can take this turn's treatment,
// with what is then pending. The last treatment takes all that are left.
func (b *setBuilder) eachSet(at setState, chain int32, allowed []armSets, visit func(arms int, pending *term, chain int32)) {
	shape, x, last := b.model.shape, b.order[at.turn], at.turn == len(b.order)-1
	var grow func(z, arms int, pending *term, chain int32, fitting []armSets)
	grow = func(z, arms int, pending *term, chain int32, fitting []armSets) {
		if b.exhausted() || len(fitting) == 0 {
			return
		}
		if z == shape.Arms {
			b.work++
			next := step{pending, 0}
			if !last {
				next = b.narrowings[at.turn].step(pending)
			}
			if next.pending != nil {
				visit(arms, next.pending, b.pay(chain, next.payout))
			}
			return
		}
		arm, height := 1<<z, len(b.fitting)
		if !last || at.arms&arm != 0 {
			grow(z+1, arms, pending, chain, b.narrowed(fitting, armSets{compulsory: arm}))
		}
		if at.arms&arm == 0 {
			if next := b.fill(pending, int32(z), x); next.pending != nil {
				grow(z+1, arms|arm, next.pending, b.pay(chain, next.payout), b.narrowed(fitting, armSets{open: arm}))
			}
		}
		b.fitting = b.fitting[:height]
	}
	grow(0, 0, at.pending, chain, allowed)
}

// narrowed returns the sets that can do without some compulsory arms, and with some open ones.
func (b *setBuilder) narrowed(fitting []armSets, by armSets) []armSets {
	height := len(b.fitting)
	for _, sets := range fitting {
		if sets.compulsory&by.compulsory == 0 && by.open&^sets.open == 0 {
			b.fitting = append(b.fitting, sets)
		}
	}
	return b.fitting[height:]
}

// addRules adds rules that go on from a chain with an offer's outcomes. An offer that many
// need gets a junction, and is otherwise written out for each.
func (b *setBuilder) addRules(from, to, chain int32, o *offer) {
	const worthARow = 6 // rules
	if o.junction == none && (o.uses-1)*(o.ways-1) > worthARow {
		o.junction = b.newJunction()
		b.spell(o.junction, Terminal, none, o)
	}
	if o.junction == none {
		b.spell(from, to, chain, o)
		return
	}
	b.rules = append(b.rules, rule{from: from, to: [2]int32{to, o.junction}, chains: [2]int32{chain, none}})
}

func (b *setBuilder) spell(from, to, chain int32, o *offer) {
	for k := range o.own {
		b.rules = append(b.rules, rule{from: from, to: [2]int32{to, o.leads[k]}, chains: [2]int32{chain, o.chains[k]}})
	}
	for _, half := range o.halves {
		if half != nil {
			b.addRules(from, to, chain, half)
		}
	}
}
