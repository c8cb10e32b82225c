package dag

import (
	"math/bits"
	"slices"
)

// A set holds nodes of one graph, a bit for each.
type set []uint64

func (g *Graph) newSet(members ...int) set {
	s := make(set, (len(g.nodes)+63)/64)
	for _, v := range members {
		s.add(v)
	}
	return s
}

func (g *Graph) setWhere(keep func(Node) bool) set {
	s := g.newSet()
	for v, node := range g.nodes {
		if keep(node) {
			s.add(v)
		}
	}
	return s
}

func (g *Graph) all() set      { return g.setWhere(func(Node) bool { return true }) }
func (g *Graph) observed() set { return g.setWhere(Node.Measured) }
func (g *Graph) selected() set { return g.setWhere(func(n Node) bool { return n.Selected }) }

func (s set) has(v int) bool { return s[v>>6]&(1<<(v&63)) != 0 }
func (s set) add(v int)      { s[v>>6] |= 1 << (v & 63) }
func (s set) remove(v int)   { s[v>>6] &^= 1 << (v & 63) }

func (s set) union(t set) set {
	u := slices.Clone(s)
	for i := range u {
		u[i] |= t[i]
	}
	return u
}

func (s set) intersect(t set) set {
	u := slices.Clone(s)
	for i := range u {
		u[i] &= t[i]
	}
	return u
}

func (s set) minus(t set) set {
	u := slices.Clone(s)
	for i := range u {
		u[i] &^= t[i]
	}
	return u
}

func (s set) meets(t set) bool {
	for i := range s {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) size() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// list returns the members in ascending order.
func (s set) list() []int {
	members := make([]int, 0, s.size())
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			members = append(members, i<<6+bits.TrailingZeros64(word))
		}
	}
	return members
}

// closure returns start and all that it reaches along the given kinds of edge,
// entering only members of within. A nil within allows every node.
func closure(start, within set, edges ...[][]int) set {
	reached := slices.Clone(start)
	for stack := start.list(); len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, kind := range edges {
			for _, w := range kind[v] {
				if !reached.has(w) && (within == nil || within.has(w)) {
					reached.add(w)
					stack = append(stack, w)
				}
			}
		}
	}
	return reached
}

// ancestors and descendants include the nodes themselves.
func (g *Graph) ancestors(of set) set   { return closure(of, nil, g.parents) }
func (g *Graph) descendants(of set) set { return closure(of, nil, g.children) }

// neighbours returns the nodes that one edge of a kind joins to a member of s.
func (g *Graph) neighbours(s set, edges [][]int) set {
	found := g.newSet()
	for _, v := range s.list() {
		for _, w := range edges[v] {
			found.add(w)
		}
	}
	return found
}

func (g *Graph) parentsOf(s set) set { return g.neighbours(s, g.parents) }

// sorted lists a set with causes before their effects.
func (g *Graph) sorted(s set) []int {
	members := s.list()
	slices.SortFunc(members, func(a, b int) int { return g.rank[a] - g.rank[b] })
	return members
}

// withoutArrows returns the graph less the arrows that drop selects.
func (g *Graph) withoutArrows(drop func(from, to int) bool) *Graph {
	h := *g
	h.parents, h.children = slices.Clone(g.parents), slices.Clone(g.children)
	prune := func(list []int, drop func(int) bool) []int {
		if !slices.ContainsFunc(list, drop) {
			return list
		}
		return slices.DeleteFunc(slices.Clone(list), drop)
	}
	for v := range g.nodes {
		h.parents[v] = prune(g.parents[v], func(p int) bool { return drop(p, v) })
		h.children[v] = prune(g.children[v], func(c int) bool { return drop(v, c) })
	}
	return &h
}

// withoutEffectsOf returns the graph less the arrows that leave s.
func (g *Graph) withoutEffectsOf(s set) *Graph {
	return g.withoutArrows(func(from, _ int) bool { return s.has(from) })
}
