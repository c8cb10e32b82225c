package scm

import (
	"encoding/binary"
	"errors"
	"math/big"
	"slices"
)

// Errors of exact evaluation. [Model.Evaluate] turns to other methods in their place.
var (
	ErrContinuous = errors.New("it depends on a normal or uniform variable, so it has no exact table")
	ErrTooLarge   = errors.New("it has too many combinations of values to enumerate")
)

// Limits on an enumeration, in steps of roughly a microsecond.
const (
	quickWork = 30_000
	fullWork  = 3_000_000
)

// An enumeration finds an exact distribution by passing through a network once,
// keeping the joint distribution of only those values that later nodes read.
//
// A noise term that later copies of its variable will read is kept as the
// interval to which the copies so far have confined it. The interval's length
// joins the probability when the last copy is done.
type enumeration struct {
	net *network
	calculator
	budget int
	// unweighted skips the probabilities, to find only what is possible.
	unweighted bool

	// palettes numbers each node's distinct values.
	palettes []valueTable
	// intervals holds the intervals that states refer to; the first is [0, 1).
	intervals     []interval
	intervalIndex map[string]uint32

	// live says what each position of a state holds: a node, or ^v for variable v's noise.
	live   []int
	states []state
	// denominator is common to all the weights, which saves reducing fractions.
	denominator *big.Int
}

// A state is one combination of the live values, as four bytes for each.
type state struct {
	key    string
	weight *big.Int
}

func (s state) field(position int) string { return s.key[4*position : 4*position+4] }

func (s state) at(position int) uint32 { return binary.LittleEndian.Uint32([]byte(s.field(position))) }

type interval struct{ low, high *big.Rat }

// A branch is one value that a node can take, given its inputs.
type branch struct {
	value uint32
	noise interval
	// next is the noise's new interval, and factor the weight's multiplier.
	next   uint32
	factor *big.Int
}

type valueTable struct {
	list  []*big.Rat
	index map[string]uint32
}

func (p *valueTable) number(value *big.Rat) uint32 {
	key := ratKey(value)
	i, ok := p.index[key]
	if !ok {
		if p.index == nil {
			p.index = map[string]uint32{}
		}
		i = uint32(len(p.list))
		p.index[key], p.list = i, append(p.list, value)
	}
	return i
}

func ratKey(r *big.Rat) string {
	switch {
	case r == nil:
		return ""
	case r.IsInt() && r.Num().IsInt64():
		return string(binary.AppendVarint([]byte{0}, r.Num().Int64()))
	}
	return r.Num().Text(16) + "/" + r.Denom().Text(16)
}

func newEnumeration(net *network, budget int) *enumeration {
	return &enumeration{
		net: net, budget: budget,
		calculator:    calculator{values: make([]*big.Rat, len(net.nodes))},
		palettes:      make([]valueTable, len(net.nodes)),
		intervals:     []interval{{zero, one}},
		intervalIndex: map[string]uint32{},
		states:        []state{{weight: big.NewInt(1)}},
		denominator:   big.NewInt(1),
	}
}

// run evaluates the goals, and returns the distribution of those among them
// that are kept. An undefined value is nil.
func (e *enumeration) run(goals, kept []int) ([]Outcome, error) {
	if slices.ContainsFunc(goals, func(id int) bool { return !e.net.nodes[id].discrete }) {
		return nil, ErrContinuous
	}
	s := newSchedule(e.net, goals)
	for _, id := range kept {
		s.readers[id]++
	}
	for _, id := range s.order {
		n := e.net.nodes[id]
		for _, input := range n.inputs {
			s.readers[input]--
		}
		noiseLives := false
		if n.family != deterministic {
			s.draws[n.variable]--
			noiseLives = s.draws[n.variable] > 0
		}
		if err := e.step(id, s.readers, noiseLives); err != nil {
			return nil, err
		}
	}
	outcomes := make([]Outcome, len(e.states))
	for i, st := range e.states {
		outcomes[i].Probability = new(big.Rat).SetFrac(st.weight, e.denominator)
		for _, id := range kept {
			outcomes[i].Values = append(outcomes[i].Values, e.palettes[id].list[st.at(slices.Index(e.live, id))])
		}
	}
	return outcomes, nil
}

func (e *enumeration) exhausted() bool { return e.overflow || e.steps > e.budget }

// step adds a node to every state, and merges states that differ only in what is no longer needed.
func (e *enumeration) step(id int, readers []int, noiseLives bool) error {
	n := e.net.nodes[id]
	noiseAt := -1
	if n.family != deterministic {
		noiseAt = slices.Index(e.live, ^n.variable)
	}
	cases, caseOf, err := e.cases(id, noiseAt)
	if err != nil {
		return err
	}
	if n.family != deterministic {
		e.integrateNoise(cases, noiseLives)
	}

	var carried, live []int
	for position, item := range e.live {
		if position != noiseAt && (item < 0 || readers[item] > 0) {
			carried, live = append(carried, position), append(live, item)
		}
	}
	if readers[id] > 0 {
		live = append(live, id)
	}
	if noiseLives {
		live = append(live, ^n.variable)
	}

	states := make([]state, 0, len(e.states))
	index := make(map[string]int, len(e.states))
	cost := 1 + len(live)/32 + len(e.denominator.Bits())/128
	var key []byte
	var product big.Int
	for i, st := range e.states {
		e.steps += cost * len(cases[caseOf[i]])
		if e.exhausted() {
			return ErrTooLarge
		}
		key = key[:0]
		for _, position := range carried {
			key = append(key, st.field(position)...)
		}
		for _, b := range cases[caseOf[i]] {
			key = key[:4*len(carried)]
			if readers[id] > 0 {
				key = binary.LittleEndian.AppendUint32(key, b.value)
			}
			if noiseLives {
				key = binary.LittleEndian.AppendUint32(key, b.next)
			}
			j, ok := index[string(key)]
			if !ok {
				j = len(states)
				states = append(states, state{string(key), new(big.Int)})
				index[states[j].key] = j
			}
			weight := st.weight
			if b.factor != nil {
				weight = product.Mul(weight, b.factor)
			}
			states[j].weight.Add(states[j].weight, weight)
		}
		if len(states) > MaxOutcomes {
			return ErrTooLarge
		}
	}
	e.live, e.states = live, states
	return nil
}

// cases finds a node's branches once for each distinct input, and each state's case.
func (e *enumeration) cases(id, noiseAt int) (cases [][]branch, caseOf []int, err error) {
	n := e.net.nodes[id]
	var positions []int
	for _, input := range n.inputs {
		positions = append(positions, slices.Index(e.live, input))
	}
	if noiseAt >= 0 {
		positions = append(positions, noiseAt)
	}
	caseOf = make([]int, len(e.states))
	index := map[string]int{}
	var key []byte
	for i, st := range e.states {
		key = key[:0]
		for _, position := range positions {
			key = append(key, st.field(position)...)
		}
		c, ok := index[string(key)]
		if !ok {
			for j, input := range n.inputs {
				e.values[input] = e.palettes[input].list[st.at(positions[j])]
			}
			noise := e.intervals[0]
			if noiseAt >= 0 {
				noise = e.intervals[st.at(noiseAt)]
			}
			branches, err := e.branches(id, noise)
			if err != nil {
				return nil, nil, err
			}
			c = len(cases)
			index[string(key)], cases = c, append(cases, branches)
		}
		caseOf[i] = c
	}
	return cases, caseOf, nil
}

// branches evaluates a node at the calculator's values, with its noise in an interval.
func (e *enumeration) branches(id int, noise interval) ([]branch, error) {
	n := e.net.nodes[id]
	terms, floats := make([]*big.Rat, len(n.terms)), make([]float64, len(n.terms))
	for i, term := range n.terms {
		terms[i] = e.eval(term)
		floats[i] = toFloat(terms[i])
	}
	e.steps += 2 * len(terms)
	if e.exhausted() {
		return nil, ErrTooLarge
	}
	if err := e.net.validate(n, floats, func(input int) float64 { return toFloat(e.values[input]) }); err != nil {
		return nil, err
	}
	if n.family == deterministic {
		return []branch{{value: e.palettes[id].number(terms[0])}}, nil
	}

	var branches []branch
	// cut gives a level the noise up to high that no earlier level has.
	cut := func(level int, high *big.Rat) {
		high = exactBinary(opMin, high, noise.high)
		if high.Cmp(noise.low) > 0 {
			value := e.palettes[id].number(new(big.Rat).SetInt64(int64(level)))
			branches = append(branches, branch{value: value, noise: interval{noise.low, high}})
			noise.low = high
		}
	}
	if n.family == bernoulli {
		cut(1, terms[0])
		cut(0, one)
		return branches, nil
	}
	// The last possible level takes up any slack in the total.
	last := len(terms) - 1
	for terms[last].Sign() <= 0 {
		last--
	}
	total := zero
	for level, p := range terms[:last] {
		total = new(big.Rat).Add(total, p)
		e.steps += bits(total) / 64
		cut(level, total)
	}
	cut(last, one)
	return branches, nil
}

// integrateNoise numbers each branch's interval if the noise lives on, and otherwise
// turns its length into a whole factor over a new common denominator.
func (e *enumeration) integrateNoise(cases [][]branch, noiseLives bool) {
	if noiseLives {
		for _, branches := range cases {
			for i, b := range branches {
				key := b.noise.low.RatString() + " " + b.noise.high.RatString()
				if _, ok := e.intervalIndex[key]; !ok {
					e.intervalIndex[key], e.intervals = uint32(len(e.intervals)), append(e.intervals, b.noise)
				}
				branches[i].next = e.intervalIndex[key]
			}
		}
		return
	}
	if e.unweighted {
		return
	}
	common := big.NewInt(1)
	var scratch big.Int
	for _, branches := range cases {
		for _, b := range branches {
			for _, d := range []*big.Int{b.noise.high.Denom(), b.noise.low.Denom()} {
				if scratch.Rem(common, d).Sign() != 0 {
					common.Mul(common, scratch.Quo(d, scratch.GCD(nil, nil, common, d)))
				}
			}
			e.steps += len(common.Bits())
			if e.exhausted() {
				return
			}
		}
	}
	scaled := func(r *big.Rat) *big.Int {
		n := new(big.Int).Quo(common, r.Denom())
		return n.Mul(n, r.Num())
	}
	for _, branches := range cases {
		for i, b := range branches {
			high := scaled(b.noise.high)
			branches[i].factor = high.Sub(high, scaled(b.noise.low))
		}
	}
	e.denominator.Mul(e.denominator, common)
}
