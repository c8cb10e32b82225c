package response

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"sort"
)

// tieTolerance is how far apart two rounded prices may be and count as equal.
const tieTolerance = 1e-9

// Draw yields types at random from among the cheapest, without end. Only the
// slots that have weights are filled, each level as often as its weight says
// where there is a choice. The others are [Free]. The slice is reused.
func (p *Pricer) Draw(prices []float64, weights [][]float64, random *rand.Rand) iter.Seq[Type] {
	return func(yield func(Type) bool) {
		if p.Best(prices) == nil {
			return
		}
		wanted := 0
		for _, levels := range weights {
			wanted += min(1, len(levels))
		}
		p.cumulative = slices.Grow(p.cumulative[:0], len(p.edges))[:len(p.edges)]
		summed, t := make([]bool, len(p.below)), slices.Repeat(Type{Free}, p.slots)
		for {
			for node, left := len(p.below)-1, wanted; left > 0; {
				first, end := p.starts[node], p.starts[node+1]
				sums := p.cumulative[first:end]
				if !summed[node] {
					p.sumWeights(node, weights)
					summed[node] = true
				}
				at := (1 - random.Float32()) * sums[len(sums)-1]
				e := p.edges[int(first)+sort.Search(len(sums)-1, func(i int) bool { return sums[i] >= at })]
				if l := p.labels[e.label]; l.slot != none && weights[l.slot] != nil {
					t[l.slot] = l.level
					left--
				}
				node = int(e.to)
			}
			if !yield(t) {
				return
			}
		}
	}
}

// Scatter offers up to n types whose price is below a threshold: one of the
// cheapest, and others at random. In every arm each takes a cheapest
// treatment. Where many types tie, they are far more varied than those of
// [Pricer.Below]. The slice is reused.
func (p *Pricer) Scatter(prices []float64, threshold float64, n, arms int, random *rand.Rand, offer func(Type)) {
	root := int32(len(p.below) - 1)
	if p.Least(prices) >= threshold {
		return
	}
	clear(p.seen)
	for walk := range n {
		share := float64(walk) / float64(n)
		spare := (threshold - p.below[root]) * share * share
		for node := root; node != sink; {
			edge, excess := p.down[node], 0.0
			p.ranked = p.ranked[:0]
			limit := p.below[node] + tieTolerance/1000
			if slot := p.labels[p.edges[edge].label].slot; slot != none && int(slot) >= arms {
				limit += spare
			}
			for i := p.starts[node]; i < p.starts[node+1]; i++ {
				if e := p.edges[i]; p.below[e.to]+p.weights[e.label] <= limit {
					p.ranked = append(p.ranked, i)
				}
			}
			if len(p.ranked) > 1 {
				edge = p.ranked[random.IntN(len(p.ranked))]
				excess = p.below[p.edges[edge].to] + p.weights[p.edges[edge].label] - p.below[node]
			}
			p.apply(p.person, edge)
			node, spare = p.edges[edge].to, max(0, spare-excess)
		}
		p.offerOnce(offer)
	}
}

// Cheaper yields types whose price is below a threshold, each the cheapest through an edge that fills a slot
// from first on. It yields about n: the best with each level of those slots, and then others by price. The slice is reused.
func (p *Pricer) Cheaper(prices []float64, threshold float64, first int32, n int) iter.Seq[Type] {
	return func(yield func(Type) bool) {
		if p.Least(prices) >= threshold {
			return
		}
		p.searchUp(threshold)
		for l, price := range p.throughPrice {
			if price < threshold && p.labels[l].slot >= first && !yield(p.typeThrough(p.through[l])) {
				return
			}
		}
		for _, way := range p.cheapestWays(threshold, first, n) {
			if !yield(p.typeThrough(way.arrival)) {
				return
			}
		}
	}
}

type pricedArrival struct {
	arrival
	price float64
}

// cheapestWays returns up to n edges for [Pricer.Cheaper], once the search has gone both ways.
func (p *Pricer) cheapestWays(threshold float64, first int32, n int) []pricedArrival {
	ways := make([]pricedArrival, 0, 2*n+1)
	keepBest := func() {
		slices.SortFunc(ways, func(a, b pricedArrival) int { return cmp.Or(cmp.Compare(a.price, b.price), int(a.edge-b.edge)) })
		ways = ways[:min(len(ways), n)]
	}
	for node := 1; node < len(p.below) && n > 0; node++ {
		start, end := p.starts[node], p.starts[node+1]
		if p.above[node]+p.below[node] >= threshold || p.labels[p.edges[start].label].slot < first {
			continue
		}
		for i := start; i < end; i++ {
			e := p.edges[i]
			if price := p.above[node] + p.weights[e.label] + p.below[e.to]; price < threshold {
				ways = append(ways, pricedArrival{arrival{int32(node), i}, price})
			}
			if len(ways) > 2*n {
				keepBest()
				threshold = ways[n-1].price
			}
		}
	}
	keepBest()
	return ways
}

// sumWeights accumulates the weights of a node's edges that are on a cheapest path.
func (p *Pricer) sumWeights(node int, weights [][]float64) {
	var sum float32
	for i := p.starts[node]; i < p.starts[node+1]; i++ {
		e := p.edges[i]
		l := p.labels[e.label]
		switch {
		case p.below[e.to]+p.weights[e.label] > p.below[node]+tieTolerance:
		case l.slot == none || weights[l.slot] == nil:
			sum++
		default:
			sum += float32(weights[l.slot][l.level])
		}
		p.cumulative[i] = sum
	}
}
