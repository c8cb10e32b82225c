package dag

import (
	"iter"
	"slices"
)

// A moralGraph turns d-separation of a from b into plain separation of its
// source from its sink. Each clique of the usual moral graph is one extra
// vertex joined to its members, which keeps the size linear.
type moralGraph struct {
	// The first vertices are the diagram's nodes.
	adjacent     [][]int
	cuttable     []bool
	source, sink int
}

// moralise prepares to separate a from b by given and any of allowed. Every
// minimal separator lies among the ancestors of a, b and given.
func (g *Graph) moralise(a, b, given, allowed set) *moralGraph {
	n := len(g.nodes)
	m := &moralGraph{adjacent: make([][]int, n+2), source: n, sink: n + 1}
	join := func(hub, v int) {
		if !given.has(v) {
			m.adjacent[hub] = append(m.adjacent[hub], v)
			m.adjacent[v] = append(m.adjacent[v], hub)
		}
	}
	for _, v := range a.list() {
		join(m.source, v)
	}
	for _, v := range b.list() {
		join(m.sink, v)
	}
	relevant := g.ancestors(a.union(b).union(given))
	for _, district := range g.districts(relevant) {
		hub := len(m.adjacent)
		m.adjacent = append(m.adjacent, nil)
		for _, v := range district {
			join(hub, v)
			for _, parent := range g.parents[v] {
				join(hub, parent)
			}
		}
	}
	m.cuttable = make([]bool, len(m.adjacent))
	for _, v := range allowed.minus(a).minus(b).list() {
		m.cuttable[v] = true
	}
	return m
}

// districts splits a set into the parts that bidirected edges connect.
func (g *Graph) districts(within set) [][]int {
	var districts [][]int
	left := slices.Clone(within)
	members := make([]int, 0, within.size())
	for _, v := range within.list() {
		if !left.has(v) {
			continue
		}
		start := len(members)
		left.remove(v)
		members = append(members, v)
		for i := start; i < len(members); i++ {
			for _, spouse := range g.spouses[members[i]] {
				if left.has(spouse) {
					left.remove(spouse)
					members = append(members, spouse)
				}
			}
		}
		districts = append(districts, slices.Clip(members[start:]))
	}
	return districts
}

// explore marks what start reaches without entering a barrier, and returns the barriers that it met.
func (m *moralGraph) explore(start int, seen, barrier []bool) (met []int) {
	seen[start] = true
	for stack := []int{start}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, w := range m.adjacent[v] {
			switch {
			case seen[w]:
				continue
			case barrier[w]:
				met = append(met, w)
			default:
				stack = append(stack, w)
			}
			seen[w] = true
		}
	}
	return met
}

func (m *moralGraph) marks(vertices []int) []bool {
	marked := make([]bool, len(m.adjacent))
	for _, v := range vertices {
		marked[v] = true
	}
	return marked
}

// needed returns the part of a separator that the sink's side touches. It is
// minimal if the source's side touches all of the separator.
func (m *moralGraph) needed(separator []int) []int {
	met := m.explore(m.sink, m.marks(nil), m.marks(separator))
	slices.Sort(met)
	return met
}

// nearest returns the minimal separator that lies nearest to the source.
func (m *moralGraph) nearest() ([]int, bool) {
	seen := m.marks(nil)
	border := m.explore(m.source, seen, m.cuttable)
	if seen[m.sink] {
		return nil, false
	}
	return m.needed(border), true
}

// beyond returns the nearest minimal separator that leaves separator[i] on the source's side.
func (m *moralGraph) beyond(separator []int, i int) ([]int, bool) {
	seen := m.marks(nil)
	m.explore(m.source, seen, m.marks(separator))
	border := m.explore(separator[i], seen, m.cuttable)
	if seen[m.sink] {
		return nil, false
	}
	return m.needed(slices.Concat(border, separator[:i], separator[i+1:])), true
}

// separators lists each minimal separator once, with polynomial delay, by
// Takata's branching: a member of the nearest separator is either passed or
// kept for good.
func (m *moralGraph) separators() iter.Seq[[]int] {
	return m.separatorsWhile(func([]int) bool { return true })
}

// separatorsWhile leaves out each separator that fails a test, and those beyond it.
func (m *moralGraph) separatorsWhile(passes func([]int) bool) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		var visit func(separator, kept []int) bool
		visit = func(separator, kept []int) bool {
			if !passes(separator) {
				return true
			}
			if !yield(separator) {
				return false
			}
			isKept := m.marks(kept)
			for i, v := range separator {
				if isKept[v] {
					continue
				}
				next, ok := m.beyond(separator, i)
				if ok && includes(next, kept) && !visit(next, slices.Clip(kept)) {
					return false
				}
				kept = append(kept, v)
			}
			return true
		}
		if first, ok := m.nearest(); ok {
			visit(first, nil)
		}
	}
}

// includes reports whether an ascending list holds every one of wanted.
func includes(ascending, wanted []int) bool {
	for _, v := range wanted {
		if _, ok := slices.BinarySearch(ascending, v); !ok {
			return false
		}
	}
	return true
}
