package scm

import (
	"math/big"
	"slices"
	"strings"
)

// A loop is feedback between two variables (Pearl 2003, equation 3.28). It is
// solved by trying each level of first, passing it through both mechanisms,
// and keeping the one level that comes back unchanged.
type loop struct {
	first, second int
	levels        []*big.Rat
}

// findLoops records the pairs of variables that read each other. Building the
// network finds any other cycle.
func (m *Model) findLoops() error {
	m.loops = map[int]*loop{}
	r := ranges{m, map[int][]*big.Rat{}}
	for a, parents := range m.parents {
		for _, b := range parents {
			if _, mutual := slices.BinarySearch(m.parents[b], a); b <= a || !mutual {
				continue
			}
			if m.loops[a] != nil || m.loops[b] != nil {
				return m.cycleFault([]int{a, b, a}, "joins another; only two variables may feed back on each other")
			}
			l := r.loop(a, b)
			if l == nil {
				return m.cycleFault([]int{a, b, a}, "is not over finite levels; feedback needs a variable with at most 100 levels")
			}
			m.loops[a], m.loops[b] = l, l
		}
	}
	return nil
}

func (r ranges) loop(a, b int) *loop {
	for _, l := range []*loop{{first: a, second: b}, {first: b, second: a}} {
		r.known[l.first] = nil
		delete(r.known, l.second)
		l.levels = r.mechanism(l.first)
		if l.levels != nil {
			r.known[l.first] = l.levels
			delete(r.known, l.second)
			return l
		}
	}
	// Neither formula limits its values by itself, so start from 0 and 1 and
	// add what the loop makes of them until nothing is new.
	for levels := numberedLevels(2); levels != nil; {
		r.known[a] = levels
		r.known[b] = r.mechanism(b)
		more := union(levels, r.mechanism(a))
		if len(more) == len(levels) {
			return &loop{a, b, levels}
		}
		levels = more
	}
	return nil
}

func (m *Model) cycleFault(cycle []int, problem string) error {
	names := make([]string, len(cycle))
	for i, v := range cycle {
		names[i] = m.variables[v].Name
	}
	if len(names) > 20 {
		names = slices.Replace(names, 10, len(names)-9, "…")
	}
	return m.fault(cycle[0], "the cycle %s %s", strings.Join(names, " -> "), problem)
}

// equilibrium adds the node for the first variable of a loop that w leaves intact.
func (net *network) equilibrium(l *loop, w *world) int {
	key := []int{len(net.model.variables) + l.first}
	outside := map[int]int{}
	for _, v := range []int{l.first, l.second} {
		for _, parent := range net.model.parents[v] {
			if parent != l.first && parent != l.second {
				outside[parent] = net.value(parent, w)
				key = append(key, outside[parent])
			}
		}
	}
	return net.memoise(key, func() int {
		given := func(v, id int) func(int) int {
			return func(parent int) int {
				if parent == v {
					return id
				}
				return outside[parent]
			}
		}
		stable := &formula{op: opEquilibrium}
		for _, level := range l.levels {
			tried := net.add(&node{variable: l.first, terms: []*formula{constant(level)}})
			second := net.instance(l.second, given(l.first, tried))
			returned := net.instance(l.first, given(l.second, second))
			stable.args = append(stable.args, constant(level), reference(returned))
		}
		return net.add(&node{variable: l.first, terms: []*formula{stable}})
	})
}
