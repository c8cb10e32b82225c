package scm

import (
	"cmp"
	"slices"
)

// A schedule orders the nodes that some goals need, so that few values are
// still awaited at any time: enumeration is exponential in their number.
type schedule struct {
	order []int
	// readers counts, for each node, the nodes yet to come that read it.
	readers []int
	// draws counts the nodes that read each variable's noise.
	draws map[int]int
}

// newSchedule works depth first, deepest input first. It turns aside to place a
// variable's copies together, since they share their noise and other causes, and
// to place any node that is the last to read a value.
func newSchedule(net *network, goals []int) schedule {
	s := schedule{readers: make([]int, len(net.nodes)), draws: map[int]int{}}
	copies := map[int][]int{}
	consumers := make([][]int, len(net.nodes))
	for id, needed := range net.ancestors(goals) {
		if !needed {
			continue
		}
		n := net.nodes[id]
		for _, input := range n.inputs {
			consumers[input] = append(consumers[input], id)
			s.readers[input]++
		}
		copies[n.variable] = append(copies[n.variable], id)
		if n.family != deterministic {
			s.draws[n.variable]++
		}
	}

	placed, begun := make([]bool, len(net.nodes)), map[int]bool{}
	waiting := slices.Clone(s.readers)
	var stack []int
	push := func(ids []int) {
		start := len(stack)
		for _, id := range slices.Backward(ids) {
			if !placed[id] {
				stack = append(stack, id)
			}
		}
		slices.SortStableFunc(stack[start:], func(a, b int) int { return cmp.Compare(net.nodes[a].depth, net.nodes[b].depth) })
	}
	release := func(id int) {
		if waiting[id] != 1 {
			return
		}
		last := consumers[id][slices.IndexFunc(consumers[id], func(c int) bool { return !placed[c] })]
		distant := func(input int) bool { return !placed[input] && net.nodes[input].depth > 0 }
		if !slices.ContainsFunc(net.nodes[last].inputs, distant) {
			stack = append(stack, last)
		}
	}
	for push(goals); len(stack) > 0; {
		top := len(stack) - 1
		id := stack[top]
		if placed[id] {
			stack = stack[:top]
			continue
		}
		n := net.nodes[id]
		push(n.inputs)
		if len(stack) > top+1 {
			continue
		}
		placed[id] = true
		s.order = append(s.order, id)
		release(id)
		for _, input := range n.inputs {
			waiting[input]--
			release(input)
		}
		if n.variable != anonymous && !begun[n.variable] {
			begun[n.variable] = true
			push(copies[n.variable])
		}
	}
	return s
}
