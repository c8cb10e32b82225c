package cholesky

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// A set of rows has a bit for each.
type set []uint64

func (s set) add(row int32)      { s[row>>6] |= 1 << (row & 63) }
func (s set) remove(row int32)   { s[row>>6] &^= 1 << (row & 63) }
func (s set) has(row int32) bool { return s[row>>6]>>(row&63)&1 != 0 }

func (s set) include(other set) {
	for i, word := range other[:len(s)] {
		s[i] |= word
	}
}

// keep drops the rows that are not in another set, and returns how many are left.
func (s set) keep(other set) (size int) {
	for i, word := range other[:len(s)] {
		s[i] &= word
		size += bits.OnesCount64(s[i])
	}
	return size
}

func (s set) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// A graph has, for each row, the rows with which it shares an entry, itself among them.
type graph struct {
	neighbours []set
	clique     set // empty between uses
}

func newGraph(n int) *graph {
	words := (n + 63) / 64
	g, store := &graph{make([]set, n), make(set, words)}, make(set, n*words)
	for row := range g.neighbours {
		g.neighbours[row] = store[row*words:][:words]
		g.neighbours[row].add(int32(row))
	}
	return g
}

func (g *graph) clone() *graph {
	other := newGraph(len(g.neighbours))
	for row, neighbours := range g.neighbours {
		copy(other.neighbours[row], neighbours)
	}
	return other
}

func (g *graph) join(rows []int32) {
	if len(rows) < len(g.clique) {
		for _, row := range rows {
			neighbours := g.neighbours[row]
			for _, other := range rows {
				neighbours.add(other)
			}
		}
		return
	}
	for _, row := range rows {
		g.clique.add(row)
	}
	for _, row := range rows {
		g.neighbours[row].include(g.clique)
	}
	clear(g.clique)
}

// A supernode is some rows that are eliminated together, and the later rows that they touch.
type supernode struct{ pivots, border []int32 }

// eliminate returns supernodes for n rows in an order of nearly minimum degree, and then one
// for some last rows. Each pass takes as many as do not touch one another (Liu 1985).
func (g *graph) eliminate(n, last int) (nodes []*supernode) {
	degrees, left, stale := make([]int, len(g.neighbours)), make(set, len(g.clique)), make(set, len(g.clique))
	for row := range n + last {
		left.add(int32(row))
	}
	for copy(stale, left); ; {
		for row := range stale.all() {
			degrees[row] = g.neighbours[row].keep(left)
		}
		clear(stale)
		rows, least := slices.Collect(left.all()), math.MaxInt
		if len(rows) == last {
			if last > 0 {
				nodes = append(nodes, &supernode{pivots: rows})
			}
			return nodes
		}
		rows = rows[:len(rows)-last]
		for _, row := range rows {
			least = min(least, degrees[row])
		}
		rows = slices.DeleteFunc(rows, func(row int32) bool { return degrees[row] > least+least/4+2 })
		slices.SortStableFunc(rows, func(a, b int32) int { return degrees[a] - degrees[b] })
		for _, row := range rows {
			if !left.has(row) || stale.has(row) {
				continue
			}
			s := g.take(row, left, n)
			for _, other := range s.border {
				stale.add(other)
			}
			nodes = append(nodes, s)
		}
		stale.keep(left)
	}
}

// take eliminates a row, and with it those of its neighbours below n that have no others.
func (g *graph) take(row int32, left set, n int) *supernode {
	s, clique := new(supernode), g.neighbours[row]
	for other := range clique.all() {
		neighbours, beyond := g.neighbours[other][:len(clique)], uint64(0)
		for i, word := range clique {
			beyond |= neighbours[i] &^ word & left[i]
			neighbours[i] |= word
		}
		if beyond == 0 && int(other) < n {
			s.pivots = append(s.pivots, other)
		} else {
			s.border = append(s.border, other)
		}
	}
	for _, pivot := range s.pivots {
		left.remove(pivot)
	}
	return s
}

// amalgamate merges a supernode into the first that it touches, where the zeros that this adds cost
// less than a front of its own. It returns those that are left. Rows from n on stay apart from the others.
func amalgamate(nodes []*supernode, n int) (kept []*supernode) {
	rows := 0
	for _, s := range nodes {
		rows += len(s.pivots)
	}
	nodeOf := make([]int, rows)
	for i, s := range nodes {
		for _, row := range s.pivots {
			nodeOf[row] = i
		}
	}
	for _, s := range nodes {
		parent := len(nodes)
		for _, row := range s.border {
			parent = min(parent, nodeOf[row])
		}
		if parent == len(nodes) {
			kept = append(kept, s)
			continue
		}
		const perEntry, perFront = 6, 200
		into, own := nodes[parent], len(s.border)
		size := len(into.pivots) + len(into.border)
		if int(into.pivots[0]) >= n || len(s.pivots)*(size*size-own*own) > perEntry*own*own+perFront {
			kept = append(kept, s)
			continue
		}
		into.pivots = append(s.pivots, into.pivots...)
	}
	return kept
}
