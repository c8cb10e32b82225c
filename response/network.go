package response

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// MaxEdges limits the size of a [Network], as estimated from the shape.
const MaxEdges = 1 << 22

// maxWork limits its true size, which also counts the edges that name no cell.
const maxWork = MaxEdges * 3 / 2

// maxTerms limits the work of carrying an intricate question through a network.
const maxTerms = 1 << 20

// A Network is an acyclic graph whose paths are the types of a space. Along a
// path, the edges fill in the type's slots, name its cell in each arm, and pay
// out the values of some quantities. The best type for any prices of cells and
// quantities is then a shortest path. It is safe for concurrent use.
type Network struct {
	slots, cells, treatments int
	// A label whose slot is s + slots fills s and every stride-th slot after it.
	stride int32
	// Node 0 is the sink, the last is the root, and edges lead to lower nodes.
	// Node i's edges are edges[starts[i]:starts[i+1]].
	starts []int32
	edges  []edge
	labels []label
	// Payout i is payouts[i*quantities:(i+1)*quantities].
	quantities     int
	payouts        lp.Vector
	roundedPayouts []float64
}

type edge struct{ to, label int32 }

// A label is what an edge does. Its slot or cell may be none.
type label struct{ slot, level, cell, payout int32 }

const (
	none = -1
	sink = 0
)

// A builder grows a network by depth-first search. Along the way it carries
// what is still pending: a list of the assumptions, then the quantities, as
// functions of the slots not yet filled. Paths with the same future share a node.
type builder struct {
	*Space
	network *Network
	Evidence
	labelIDs     map[label]int32
	payouts      map[*term]int32
	paid         [][]*big.Rat
	steps        map[restriction]step
	stack        []edge
	work, budget int
	maxTerms     int
}

// A step is the result of filling a slot: nil if the assumptions forbid it.
type step struct {
	pending *term
	payout  int32
}

func (s *Space) newBuilder(quantities []Quantity, statements []*term) (*builder, step) {
	b := &builder{
		Space: s, labelIDs: map[label]int32{}, payouts: map[*term]int32{}, steps: map[restriction]step{},
		network: &Network{slots: len(s.model.levels), cells: s.model.shape.Cells(), treatments: s.model.shape.Treatments, starts: []int32{0, 0}, quantities: len(quantities)},
		budget:  maxWork, maxTerms: len(s.restricted) + maxTerms,
	}
	b.payout(slices.Repeat([]*term{s.zero}, len(quantities)))
	pending := []*term{fold(statements, s.one, s.mul)}
	for _, q := range quantities {
		pending = append(pending, q.term)
	}
	return b, b.settle(pending)
}

func (b *builder) payout(constants []*term) int32 {
	key := b.list(constants)
	id, ok := b.payouts[key]
	if !ok {
		id = int32(len(b.paid))
		values := make([]*big.Rat, len(constants))
		for i, c := range constants {
			values[i] = c.value
		}
		b.payouts[key], b.paid = id, append(b.paid, values)
	}
	return id
}

// settle pays out the constants in the pending quantities.
func (b *builder) settle(pending []*term) step {
	if pending[0] == b.zero {
		return step{}
	}
	constants := make([]*term, len(pending)-1)
	for i := range constants {
		constants[i], pending[i+1] = b.split(pending[i+1])
	}
	return step{b.list(pending), b.payout(constants)}
}

func (b *builder) fill(pending *term, slot, level int32) step {
	if !pending.mayRead(slot) {
		return step{pending, 0}
	}
	key := restriction{pending, slot, level}
	next, ok := b.steps[key]
	if !ok {
		rest := pending.list()
		for i, t := range rest {
			rest[i] = b.restrict(t, slot, level)
		}
		next = b.settle(rest)
		b.steps[key] = next
	}
	return next
}

func (b *builder) exhausted() bool { return b.work > b.budget || len(b.restricted) > b.maxTerms }

// link adds an edge to the node under construction, unless it leads nowhere.
func (b *builder) link(l label, to int32) {
	if b.work++; to == none {
		return
	}
	b.stack = append(b.stack, edge{to, b.labelID(l)})
}

func (b *builder) labelID(l label) int32 {
	id, ok := b.labelIDs[l]
	if !ok {
		id = int32(len(b.network.labels))
		b.labelIDs[l], b.network.labels = id, append(b.network.labels, l)
	}
	return id
}

// close makes a node of the edges linked since the stack had this height.
func (b *builder) close(height int) int32 {
	if len(b.stack) == height {
		return none
	}
	n := b.network
	n.edges, b.stack = append(n.edges, b.stack[height:]...), b.stack[:height]
	n.starts = append(n.starts, int32(len(n.edges)))
	return int32(len(n.starts) - 2)
}

// Network returns the space's network for some quantities of one stratum,
// built in whichever of two orders is smaller.
func (s *Space) Network(quantities ...Quantity) (*Network, error) {
	return s.NetworkAvoiding(nil, quantities...)
}

// NetworkAvoiding is [Space.Network] without the types that would be in a banned
// cell. On a sparse table those are most of them.
func (s *Space) NetworkAvoiding(banned []bool, quantities ...Quantity) (*Network, error) {
	var joined *Network
	for _, part := range s.subspaces(quantities) {
		n, err := part.smallestNetwork(Evidence{Banned: banned}, part.quantities)
		switch {
		case err != nil:
			return nil, err
		case joined == nil:
			joined = part.widen(n)
		default:
			joined = joined.join(part.widen(n))
		}
	}
	return joined, nil
}

func (s *Space) smallestNetwork(e Evidence, quantities []Quantity) (*Network, error) {
	others, monotone := s.besideMonotone()
	byArms, byTreatments := s.sizeByArms(), math.Inf(1)
	if s.model.IsInstrument() {
		byTreatments = s.sizeByTreatments(monotone)
	}
	within := s.fitsByArms(e)
	if within && (byArms < 64*byTreatments || byTreatments > MaxEdges) {
		byArms *= s.profileShare(e)
	}
	// A question can make the order by treatments far larger than its estimate,
	// which shows only in the building. So it gets the other's size to try in.
	trial := int(min(byArms+2*byTreatments, maxWork))
	for _, attempt := range []struct {
		worthwhile bool
		build      func() *builder
	}{
		{byTreatments < byArms && byTreatments <= MaxEdges, func() *builder { return s.buildByTreatments(e, quantities, others, monotone, trial) }},
		{within, func() *builder { return s.buildByArms(e, quantities) }},
		{byTreatments <= MaxEdges && trial < maxWork, func() *builder { return s.buildByTreatments(e, quantities, others, monotone, maxWork) }},
	} {
		if !attempt.worthwhile {
			continue
		}
		if b := attempt.build(); !b.exhausted() {
			return b.finish(), nil
		}
	}
	return nil, fmt.Errorf("%w: for this question and these assumptions, a %v table is past the limit of %d steps in the search over types: %s",
		ErrTooLarge, s.model.shape, MaxEdges, table.MergeAdvice)
}

// fitsByArms reports whether the network by arms seems to be within the limit.
func (s *Space) fitsByArms(e Evidence) bool {
	size := s.sizeByArms()
	return size <= MaxEdges || size*s.profileShare(e) <= MaxEdges
}

// IsSearchable reports whether the shape is within the limit of a network, whatever cells are empty.
func (s *Space) IsSearchable() bool {
	return s.sizeByArms() <= MaxEdges || (s.model.IsInstrument() && s.sizeByTreatments(s.Monotone()) <= MaxEdges)
}

// root adds the last node, whose one edge pays what no slot affects.
func (b *builder) root(start step, build func(pending *term) int32) *builder {
	if start.pending != nil {
		b.link(label{none, 0, none, start.payout}, build(start.pending))
	}
	if b.close(0) == none {
		b.network.edges, b.network.starts = nil, []int32{0, 0, 0}
	}
	return b
}

func (b *builder) finish() *Network {
	paid := slices.Concat(b.paid...)
	b.network.payouts = lp.NewVector(paid)
	for _, value := range paid {
		b.network.roundedPayouts = append(b.network.roundedPayouts, lp.Float(value))
	}
	return b.network
}

// Size is the number of edges, to which the time of a search is proportional.
func (n *Network) Size() int { return len(n.edges) }

// Magnitude is the largest amount of quantity k on any edge.
func (n *Network) Magnitude(k int) float64 {
	largest := 0.0
	for i := k; i < len(n.roundedPayouts); i += n.quantities {
		largest = max(largest, math.Abs(n.roundedPayouts[i]))
	}
	return largest
}
