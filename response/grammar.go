package response

import (
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// A Grammar makes up some of a space's types from parts, for a linear program with a
// column for each rule and a row for each junction. A person follows one rule from
// [Terminal], and then one from each junction to which a rule of theirs leads.
// It is safe for concurrent use.
type Grammar struct {
	// Junctions is their number.
	Junctions int
	// Payouts has, for each quantity, its amount in each payout.
	Payouts []lp.Vector

	network *Network // for the labels, and the edges of choices
	links   []link
	rules   []rule
}

// Terminal is where every person starts, and where a rule leads that leads nowhere.
const Terminal = -1

type rule struct {
	from   int32
	to     [2]int32
	chains [2]int32 // the last link of each, or none
	payout int32
}

// A link is the last part of a chain, with which many rules may begin. It is a
// label, or a choice among some consecutive edges.
type link struct {
	before  int32
	first   int32 // the label, or the first edge
	options int32 // 0 for a label
}

// A Rule is a part of a type. Its slices are reused.
type Rule struct {
	From int
	To   [2]int
	// Cells are those that the rule names, numbered as in [Model.Cells].
	Cells  []int32
	Payout int32
	// Choices has the arms in which the treatment is left open. Those who follow the
	// rule take one option from each, as they please.
	Choices [][]Option

	options []Option
}

// An Option is a treatment in some arm.
type Option struct{ Cell, Payout int32 }

// Len is the number of rules.
func (g *Grammar) Len() int { return len(g.rules) }

// Size returns how many choices the rules have in all, and about how many cells and options.
func (g *Grammar) Size() (choices, cells int) {
	for _, r := range g.rules {
		for l := range g.linksOf(r) {
			choices, cells = choices+int(min(1, l.options)), cells+int(max(1, l.options))
		}
	}
	return choices, cells
}

// Rule overwrites into with a rule.
func (g *Grammar) Rule(i int, into *Rule) {
	r, n := g.rules[i], g.network
	*into = Rule{int(r.from), [2]int{int(r.to[0]), int(r.to[1])}, into.Cells[:0], r.payout, into.Choices[:0], into.options[:0]}
	for l := range g.linksOf(r) {
		first := len(into.options)
		if l.options == 0 {
			if cell := n.labels[l.first].cell; cell != none {
				into.Cells = append(into.Cells, cell)
			}
			continue
		}
		for _, e := range n.edges[l.first:][:l.options] {
			into.options = append(into.options, Option{n.labels[e.label].cell, n.labels[e.label].payout})
		}
		into.Choices = append(into.Choices, into.options[first:])
	}
}

// Grammars returns grammars and reserves that between them make up the space's types, but for some that
// the evidence rules out. It returns neither if they would be too large. Only the first few
// quantities, those that are costed, depend on a choice.
func (s *Space) Grammars(e Evidence, costed int, quantities ...Quantity) (grammars []*Grammar, reserves []*Reserve) {
	for _, part := range s.subspaces(quantities) {
		g, r := part.smallestGrammar(e, costed)
		switch {
		case r != nil:
			reserves = append(reserves, r)
		case g != nil:
			part.widen(g.network)
			grammars = append(grammars, g.sumPayouts())
		default:
			return nil, nil
		}
	}
	return grammars, reserves
}

// Rules that would run through many arms are cut at shortRule entries, which makes the normal
// equations banded. Those of profiles are quicker whole.
const shortRule = 12

// maxRules limits the rules and options of a grammar.
const maxRules = 1 << 20

// smallestGrammar takes the order whose program is the least work to factorise. It returns a grammar, a reserve or neither.
func (s subspace) smallestGrammar(e Evidence, costed int) (*Grammar, *Reserve) {
	others, monotone := s.besideMonotone()
	if monotone && s.model.shape.Arms > 4 {
		if b := s.buildByTreatments(e, s.quantities, others, true, maxRules); !b.exhausted() {
			return b.finish().grammar(0, costed, shortRule), nil
		}
	}
	if s.model.IsInstrument() {
		work, tooMany := s.workByArms(e)
		if g := s.grammarBySets(e, work); g != nil {
			return g, nil
		}
		if tooMany {
			if r := s.newReserve(e, costed); r != nil {
				return nil, r
			}
		}
	}
	return s.grammarByArms(e, costed), nil
}

func (s subspace) grammarByArms(e Evidence, costed int) *Grammar {
	if !s.fitsByArms(e) {
		return nil
	}
	b := s.buildByArms(e, s.quantities)
	if b.exhausted() {
		return nil
	}
	arms := 0
	if s.model.IsInstrument() {
		arms = s.model.shape.Arms
	}
	longest := math.MaxInt
	if s.model.hasDirectEffect() {
		longest = shortRule
	}
	return b.finish().grammar(arms, costed, longest)
}

// workByArms is about what a search takes with a column for each profile, and whether most should wait.
// Work is in nanoseconds, as fitted to timings on random shapes. Only its ratios matter.
func (s *Space) workByArms(e Evidence) (work float64, tooMany bool) {
	const inUse = 3 // profiles for each row
	const edgeWork, entryWork, productWork = 900, 700, 0.7
	shape, open := s.model.shape, e.open(s.model.shape.Cells())
	rows, routes := open*float64(shape.Cells()), float64(shape.Arms*shape.Treatments)
	profiles, length := s.sizeByArms()*s.profileShare(e)/routes, max(open*routes, float64(shape.Arms))
	used, edges := min(profiles, inUse*rows), min(profiles*length, open*s.sizeByTreatments(false))
	// Few arms on a long scale leave few optima, whose profiles take many steps to find.
	entries := used * length * float64(shape.Outcomes) / float64(shape.Arms)
	return edges*edgeWork + entries*entryWork + rows*min(rows*rows/6, profiles*profiles/2)*productWork, profiles > used
}

func (g *Grammar) link(before, first, options int32) int32 {
	g.links = append(g.links, link{before, first, options})
	return int32(len(g.links) - 1)
}

func (g *Grammar) linksOf(r rule) iter.Seq[link] {
	return func(yield func(link) bool) {
		for _, at := range r.chains {
			for ; at != none; at = g.links[at].before {
				if !yield(g.links[at]) {
					return
				}
			}
		}
	}
}

// sumPayouts gives each rule one payout for all its labels.
func (g *Grammar) sumPayouts() *Grammar {
	n := g.network
	g.Payouts = make([]lp.Vector, n.quantities)
	for k := range g.Payouts {
		g.Payouts[k].Den = n.payouts.Den
	}
	for i := range n.payouts.Num {
		amounts := &g.Payouts[i%n.quantities].Num
		*amounts = append(*amounts, n.payouts.Num[i])
	}
	sums := map[[2]int32]int32{}
	add := func(a, b int32) int32 {
		if a == 0 || b == 0 {
			return a + b
		}
		if sums[[2]int32{a, b}] == 0 {
			sums[[2]int32{a, b}] = int32(len(g.Payouts[0].Num))
			for k := range g.Payouts {
				v := &g.Payouts[k]
				v.Num = append(v.Num, *new(big.Int).Add(&v.Num[a], &v.Num[b]))
			}
		}
		return sums[[2]int32{a, b}]
	}
	chains := make([]int32, 1+len(g.links)) // from that of no link
	for i, l := range g.links {
		if chains[1+i] = chains[1+l.before]; l.options == 0 {
			chains[1+i] = add(chains[1+i], n.labels[l.first].payout)
		}
	}
	for i, r := range g.rules {
		g.rules[i].payout = add(chains[1+r.chains[0]], chains[1+r.chains[1]])
	}
	return g
}

// Population calls visit with groups of people who between them follow each rule as
// often as amounts says. That has the rules' shares, which it uses up. options has those of
// their options, in order. The shares into each junction must equal those out of it.
func (g *Grammar) Population(amounts lp.Vector, options []big.Int, visit func(share *big.Rat, group Mixture)) {
	waiting, splits := make([][]int32, g.Junctions+1), make([]map[int32][]*big.Rat, len(g.rules)) // from Terminal first
	for i, r := range g.rules {
		if splits[i], options = g.splits(r, &amounts.Num[i], options); amounts.Num[i].Sign() > 0 {
			waiting[r.from+1] = append(waiting[r.from+1], int32(i))
		}
	}
	next := func(junction int32) int32 {
		for rules := &waiting[junction+1]; len(*rules) > 0; *rules = (*rules)[1:] {
			if amounts.Num[(*rules)[0]].Sign() > 0 {
				return (*rules)[0]
			}
		}
		return none
	}
	for first := next(Terminal); first != none; first = next(Terminal) {
		followed, share := []int32{first}, new(big.Int).Set(&amounts.Num[first])
		for k := 0; k < len(followed); k++ {
			if amount := &amounts.Num[followed[k]]; amount.Cmp(share) < 0 {
				share.Set(amount)
			}
			for _, junction := range g.rules[followed[k]].to {
				if junction != Terminal {
					followed = append(followed, next(junction))
				}
			}
		}
		for _, i := range followed {
			amounts.Num[i].Sub(&amounts.Num[i], share)
		}
		visit(new(big.Rat).SetFrac(share, amounts.Den), g.mixture(followed, splits))
	}
}

// splits returns each treatment's share in the open arms of a rule, and the options of the later rules.
func (g *Grammar) splits(r rule, amount *big.Int, options []big.Int) (byArm map[int32][]*big.Rat, rest []big.Int) {
	n := g.network
	for l := range g.linksOf(r) {
		for k := int32(0); k < l.options && amount.Sign() > 0; k++ {
			if byArm == nil {
				byArm = map[int32][]*big.Rat{}
			}
			option := n.labels[n.edges[l.first+k].label]
			if k == 0 {
				byArm[option.slot] = slices.Repeat([]*big.Rat{zeroRat}, n.treatments)
			}
			byArm[option.slot][option.level] = new(big.Rat).SetFrac(&options[k], amount)
		}
		options = options[l.options:]
	}
	return byArm, options
}

func (g *Grammar) mixture(followed []int32, splits []map[int32][]*big.Rat) Mixture {
	m, bySlot := Mixture{Type: make(Type, g.network.slots)}, make([][]*big.Rat, g.network.slots)
	for _, i := range followed {
		for l := range g.linksOf(g.rules[i]) {
			if l.options == 0 {
				g.network.write(m.Type, g.network.labels[l.first])
			}
		}
		for slot, split := range splits[i] {
			bySlot[slot] = split
		}
	}
	for slot, split := range bySlot {
		if split == nil {
			continue
		}
		m.Type[slot] = int32(slices.IndexFunc(split, func(share *big.Rat) bool { return share.Cmp(oneRat) == 0 }))
		if m.Type[slot] == Free {
			m.Splits = append(m.Splits, split)
		}
	}
	return m
}
