package response

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// A type's price is the sum of the prices of its cells, plus each of the
// network's quantities times that quantity's price. A list of prices has the
// cells, numbered as in Model.Cells, and then the quantities.

// Cheapest returns the type with the least price, and that price, exactly. It
// passes over types with a banned cell, and returns nil if no type is left.
func (n *Network) Cheapest(prices lp.Vector, banned []bool) (Type, *big.Rat) {
	var product big.Int
	payouts := make([]big.Int, len(n.payouts.Num)/max(1, n.quantities)+1)
	for i := range n.payouts.Num {
		payout := &payouts[i/n.quantities]
		payout.Add(payout, product.Mul(&n.payouts.Num[i], &prices.Num[n.cells+i%n.quantities]))
	}
	weights := make([]*big.Int, len(n.labels))
	for i, l := range n.labels {
		switch {
		case l.cell == none:
			weights[i] = &payouts[l.payout]
		case banned == nil || !banned[l.cell]:
			weights[i] = new(big.Int).Mul(&prices.Num[l.cell], n.payouts.Den)
			weights[i].Add(weights[i], &payouts[l.payout])
		}
	}
	best, least := n.shortestExactly(weights)
	root := len(best) - 1
	if least == nil {
		return nil, nil
	}
	t := make(Type, n.slots)
	n.descend(t, best[root], best)
	return t, new(big.Rat).SetFrac(least, product.Mul(prices.Den, n.payouts.Den))
}

// shortestExactly returns each node's best edge and the root's distance, or nil
// if it has no path. A label of nil weight is banned.
func (n *Network) shortestExactly(weights []*big.Int) ([]int32, *big.Int) {
	nodes := len(n.starts) - 1
	// A path has fewer than 2·slots + 2 edges, and floating point adds short integers exactly.
	room := 53 - bits.Len(uint(2*n.slots+2))
	if !slices.ContainsFunc(weights, func(w *big.Int) bool { return w != nil && w.BitLen() > room }) {
		p := Pricer{Network: n, weights: make([]float64, len(weights)), below: make([]float64, nodes), down: make([]int32, nodes)}
		for i, w := range weights {
			if p.weights[i] = math.Inf(1); w != nil {
				p.weights[i] = float64(w.Int64())
			}
		}
		if p.searchDown(); math.IsInf(p.below[nodes-1], 1) {
			return p.down, nil
		}
		return p.down, big.NewInt(int64(p.below[nodes-1]))
	}
	var sum big.Int
	distance, best := make([]big.Int, nodes), slices.Repeat([]int32{none}, nodes)
	for node := 1; node < nodes; node++ {
		for i := n.starts[node]; i < n.starts[node+1]; i++ {
			e := n.edges[i]
			if weights[e.label] == nil || (e.to != sink && best[e.to] == none) {
				continue
			}
			if sum.Add(&distance[e.to], weights[e.label]); best[node] == none || sum.Cmp(&distance[node]) < 0 {
				distance[node].Set(&sum)
				best[node] = i
			}
		}
	}
	if best[nodes-1] == none {
		return best, nil
	}
	return best, &distance[nodes-1]
}

func (n *Network) apply(t Type, edge int32) { n.write(t, n.labels[n.edges[edge].label]) }

func (n *Network) write(t Type, l label) {
	switch {
	case l.slot == none:
	case int(l.slot) < len(t):
		t[l.slot] = l.level
	default:
		for slot := int(l.slot) - len(t); slot < len(t); slot += int(n.stride) {
			t[slot] = l.level
		}
	}
}

// descend fills t along an edge, and from there along the best edges to the sink.
func (n *Network) descend(t Type, edge int32, best []int32) {
	for {
		n.apply(t, edge)
		if n.edges[edge].to == sink {
			return
		}
		edge = best[n.edges[edge].to]
	}
}

// A Pricer searches a network in floating point. It is not safe for concurrent use.
type Pricer struct {
	*Network
	weights, payoutPrices []float64
	below, above          []float64 // each node's distance to the sink, and from the root
	down                  []int32   // each node's best edge towards the sink
	up                    []arrival // and the best way to it from the root
	through               []arrival // each label's best edge
	throughPrice          []float64
	ranked                []int32
	seen                  map[uint64]bool
	cumulative            []float32 // of each edge, for Draw
	person                Type
}

type arrival struct{ from, edge int32 }

// NewPricer returns a pricer with its own working memory.
func (n *Network) NewPricer() *Pricer {
	nodes, labels := len(n.starts)-1, len(n.labels)
	return &Pricer{
		Network: n, weights: make([]float64, labels), payoutPrices: make([]float64, len(n.roundedPayouts)/max(1, n.quantities)+1),
		below: make([]float64, nodes), above: make([]float64, nodes), down: make([]int32, nodes), up: make([]arrival, nodes),
		through: make([]arrival, labels), throughPrice: make([]float64, labels), seen: map[uint64]bool{}, person: make(Type, n.slots),
	}
}

// Best returns the cheapest type, or nil if all are banned. An infinite price
// bans a cell. The slice is reused.
func (p *Pricer) Best(prices []float64) Type {
	if math.IsInf(p.Least(prices), 1) {
		return nil
	}
	p.descend(p.person, p.down[len(p.down)-1], p.down)
	return p.person
}

// Least returns the least price of any type.
func (p *Pricer) Least(prices []float64) float64 {
	p.weigh(prices)
	p.searchDown()
	return p.below[len(p.below)-1]
}

// Below offers types whose price is below a threshold: the cheapest, and the
// cheapest in each of many cells. The slice is reused.
func (p *Pricer) Below(prices []float64, threshold float64, offer func(Type)) {
	if p.Least(prices) >= threshold {
		return
	}
	p.searchUp(threshold)
	p.ranked = p.ranked[:0]
	for l, price := range p.throughPrice {
		if price < threshold && p.labels[l].cell != none {
			p.ranked = append(p.ranked, int32(l))
		}
	}
	// Writing the types out should not cost much more than finding them. The
	// very cheapest are much alike, so the choice is spread over the ranks.
	if most := 16 + min(len(p.edges)/p.slots, p.cells/3); len(p.ranked) > most {
		slices.SortFunc(p.ranked, func(a, b int32) int { return cmp.Compare(p.throughPrice[a], p.throughPrice[b]) })
		for i := range most {
			p.ranked[i] = p.ranked[i*len(p.ranked)/most]
		}
		p.ranked = p.ranked[:most]
	}
	clear(p.seen)
	for _, l := range p.ranked {
		p.typeThrough(p.through[l])
		p.offerOnce(offer)
	}
}

// typeThrough makes the person the cheapest through an edge.
func (p *Pricer) typeThrough(way arrival) Type {
	p.descend(p.person, way.edge, p.down)
	for node, root := way.from, int32(len(p.below)-1); node != root; node = p.up[node].from {
		p.apply(p.person, p.up[node].edge)
	}
	return p.person
}

// offerOnce offers the person, unless they have been seen.
func (p *Pricer) offerOnce(offer func(Type)) {
	var hash uint64
	for _, level := range p.person {
		hash = (hash + uint64(level)) * 0x9e3779b97f4a7c15
	}
	if !p.seen[hash] {
		p.seen[hash] = true
		offer(p.person)
	}
}

func (p *Pricer) weigh(prices []float64) {
	clear(p.payoutPrices)
	for k, price := range prices[p.cells:] {
		for i := range len(p.roundedPayouts) / p.quantities {
			p.payoutPrices[i] += price * p.roundedPayouts[i*p.quantities+k]
		}
	}
	for i, l := range p.labels {
		p.weights[i] = p.payoutPrices[l.payout]
		if l.cell != none {
			p.weights[i] += prices[l.cell]
		}
	}
}

func (p *Pricer) searchDown() {
	p.below[sink] = 0
	for node := 1; node < len(p.below); node++ {
		least, best, start := math.Inf(1), 0, p.starts[node]
		for i, e := range p.edges[start:p.starts[node+1]] {
			// Written like this, it compiles to no branch.
			price := p.below[e.to] + p.weights[e.label]
			if price < least {
				best = i
			}
			least = min(least, price)
		}
		p.below[node], p.down[node] = least, start+int32(best)
	}
}

// searchUp finds the best path through each label, among those below the threshold.
func (p *Pricer) searchUp(threshold float64) {
	for _, list := range [][]float64{p.above, p.throughPrice} {
		for i := range list {
			list[i] = math.Inf(1)
		}
	}
	root := len(p.above) - 1
	p.above[root] = 0
	for node := root; node > sink; node-- {
		if p.above[node]+p.below[node] >= threshold {
			continue
		}
		for i := p.starts[node]; i < p.starts[node+1]; i++ {
			e := p.edges[i]
			price := p.above[node] + p.weights[e.label]
			if price < p.above[e.to] {
				p.above[e.to], p.up[e.to] = price, arrival{int32(node), i}
			}
			if price += p.below[e.to]; price < p.throughPrice[e.label] {
				p.throughPrice[e.label], p.through[e.label] = price, arrival{int32(node), i}
			}
		}
	}
}
