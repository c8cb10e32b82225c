package response

import "slices"

// A beginning is a rule so far, on its way to some node.
type beginning struct {
	from, last int32
	entries    int // in the program
}

// grammar makes a junction of a node only where rules that ran through it would be
// many, or have more than some entries. The treatments in the first few slots may be left open as choices.
func (n *Network) grammar(arms, costed, longest int) *Grammar {
	const spare = 24 // entries that cost about as much as a row
	g, root := &Grammar{network: n}, len(n.starts)-2
	arriving := make([][]beginning, root+1)
	arriving[root] = []beginning{{Terminal, none, 0}}
	var out []link
	var unused [][]beginning
	for node := root; node > sink; node-- {
		in, entries, tooLong := arriving[node], 0, false
		out = n.appendWays(out[:0], node, arms, costed)
		for _, b := range in {
			entries, tooLong = entries+b.entries+2, tooLong || b.entries >= longest
		}
		if through := (len(out)-1)*entries + (len(in)-1)*3*len(out); tooLong || (through > spare+len(in)+len(out) && entries > 2) {
			g.end(in, int32(g.Junctions))
			in = append(in[:0], beginning{int32(g.Junctions), none, 0})
			g.Junctions++
		}
		for _, way := range out {
			e := n.edges[way.first]
			entries := int(way.options)
			if way.options == 0 {
				way.first = e.label
				entries = int(min(n.labels[e.label].cell+1, 1))
			}
			if last := len(unused) - 1; arriving[e.to] == nil && last >= 0 {
				arriving[e.to], unused = unused[last], unused[:last]
			}
			for _, b := range in {
				arriving[e.to] = append(arriving[e.to], beginning{b.from, g.link(b.last, way.first, way.options), b.entries + entries})
			}
		}
		unused = append(unused, in[:0])
	}
	if root > sink {
		g.end(arriving[sink], Terminal)
	}
	return g
}

func (g *Grammar) end(beginnings []beginning, to int32) {
	for _, b := range beginnings {
		g.rules = append(g.rules, rule{from: b.from, to: [2]int32{to, Terminal}, chains: [2]int32{b.last, none}})
	}
}

// appendWays appends the ways out of a node, each as a link whose first is an edge.
// Edges that lead to the same node become a choice, or are thinned out, if they can be.
func (n *Network) appendWays(ways []link, node, arms, costed int) []link {
	const mostOptions = 8 // each pair of them is an entry in the normal equations
	for first, end := n.starts[node], n.starts[node+1]; first < end; {
		l, count := n.labels[n.edges[first].label], int32(1)
		for ; first+count < end && n.edges[first+count].to == n.edges[first].to; count++ {
			if other := n.labels[n.edges[first+count].label]; other.slot != l.slot || (other.cell == none) != (l.cell == none) {
				break
			}
		}
		run := n.edges[first:][:count]
		switch {
		case count > 1 && count <= mostOptions && l.cell != none && int(l.slot) < arms && n.paysOnly(run, costed):
			ways = append(ways, link{first: first, options: count})
		case l.cell == none:
			for _, k := range n.extremes(run) {
				ways = append(ways, link{first: first + int32(k)})
			}
		default:
			for k := range count {
				ways = append(ways, link{first: first + k})
			}
		}
		first += count
	}
	return ways
}

func (n *Network) payoutOf(e edge) int { return int(n.labels[e.label].payout) * n.quantities }

// paysOnly reports whether some edges pay nothing but the first few quantities.
func (n *Network) paysOnly(edges []edge, quantities int) bool {
	for k := quantities; k < n.quantities; k++ {
		if slices.ContainsFunc(edges, func(e edge) bool { return n.payouts.Num[n.payoutOf(e)+k].Sign() != 0 }) {
			return false
		}
	}
	return true
}

// extremes returns the positions of enough edges that their mixtures pay whatever any of the edges does.
func (n *Network) extremes(edges []edge) []int {
	if len(edges) == 1 {
		return []int{0}
	}
	kept, varied := []int{0}, 0
	for k := range n.quantities {
		least, greatest := 0, 0
		for i, e := range edges {
			amount := &n.payouts.Num[n.payoutOf(e)+k]
			if amount.Cmp(&n.payouts.Num[n.payoutOf(edges[least])+k]) < 0 {
				least = i
			}
			if amount.Cmp(&n.payouts.Num[n.payoutOf(edges[greatest])+k]) > 0 {
				greatest = i
			}
		}
		if least != greatest {
			kept, varied = []int{least, greatest}, varied+1
		}
	}
	if varied > 1 {
		kept = kept[:0]
		for i := range edges {
			kept = append(kept, i)
		}
	}
	return kept
}
