package dag

import "slices"

// hiddenCauses returns, for each latent variable and bidirected edge, the
// members of keep that it reaches through variables outside keep. Causes that
// reach fewer than two are left out.
func (g *Graph) hiddenCauses(keep set) [][]int {
	hidden := g.ancestors(keep).minus(keep)
	reach := g.reach(keep, hidden)
	var causes [][]int
	for v := range g.nodes {
		// A latent variable with a latent parent reaches no more than the parent does.
		if hidden.has(v) && len(reach[v]) > 1 && !slices.ContainsFunc(g.parents[v], hidden.has) {
			causes = append(causes, reach[v])
		}
		for _, spouse := range g.spouses[v] {
			if v < spouse {
				if both := merge(reach[v], reach[spouse]); len(both) > 1 {
					causes = append(causes, both)
				}
			}
		}
	}
	return causes
}

// reach returns the members of keep that each node is, or reaches through hidden ones.
func (g *Graph) reach(keep, hidden set) [][]int {
	reach := make([][]int, len(g.nodes))
	for _, v := range slices.Backward(g.order) {
		switch {
		case keep.has(v):
			reach[v] = []int{v}
		case hidden.has(v):
			reach[v] = mergeAll(reach, g.children[v])
		}
	}
	return reach
}

func mergeAll(lists [][]int, which []int) []int {
	picked := make([][]int, len(which))
	for i, v := range which {
		picked[i] = lists[v]
	}
	return merge(picked...)
}

func merge(lists ...[]int) []int {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// project returns the latent projection on keep, with its nodes in causal
// order: an arrow for each directed path through other variables, and a
// bidirected edge for each hidden common cause.
func (g *Graph) project(keep set) *Graph {
	h := &Graph{index: map[string]int{}}
	position := make([]int, len(g.nodes))
	for _, v := range g.sorted(keep) {
		position[v] = h.declare(g.nodes[v].Name)
		h.nodes[position[v]] = g.nodes[v]
	}
	h.allocate()
	reach := g.reach(keep, g.ancestors(keep).minus(keep))
	for _, v := range keep.list() {
		for _, child := range mergeAll(reach, g.children[v]) {
			h.addArrow(position[v], position[child])
		}
	}
	spouses := make([]set, len(h.nodes))
	for v := range spouses {
		spouses[v] = h.newSet()
	}
	for _, cause := range g.hiddenCauses(keep) {
		members := h.newSet()
		for _, v := range cause {
			members.add(position[v])
		}
		for _, v := range cause {
			spouses[position[v]] = spouses[position[v]].union(members)
		}
	}
	for v, others := range spouses {
		others.remove(v)
		h.spouses[v] = others.list()
	}
	h.finishInOrder()
	return h
}

// finishInOrder finishes a graph whose nodes are numbered in causal order.
func (g *Graph) finishInOrder() {
	g.finish()
	for v := range g.nodes {
		g.order[v], g.rank[v] = v, v
	}
}
