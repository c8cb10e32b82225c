package scm

import "slices"

// levels is k if a node is plainly limited to the values 0 to k-1, and otherwise 0.
func (n *node) levels() int {
	op := n.terms[0].op
	switch {
	case n.family == categorical:
		return len(n.terms)
	case n.family == bernoulli, n.family == deterministic && n.variable != anonymous && (op.isComparison() || op == opAnd || op == opOr):
		return 2
	}
	return 0
}

// tabulate replaces each largest part of f that reads only a few discrete nodes
// by a table of its values, computed as one block of every combination. It
// overwrites those nodes' columns. Go functions are left alone, since they may
// not expect combinations that never occur.
func (m *sampler) tabulate(f *formula) *formula {
	table, _ := m.planTables(f)
	return table()
}

// planTables returns a function that tabulates f, and the nodes that f reads, or
// nil if f cannot be one table.
func (m *sampler) planTables(f *formula) (func() *formula, []int) {
	keep := func() *formula { return f }
	switch {
	case f.op == opConstant:
		return keep, []int{}
	case f.op == opNode && m.net.nodes[f.node].levels() > 0:
		return keep, []int{f.node}
	case f.op == opNode || f.op == opFunc || f.op == opEquilibrium:
		return keep, nil
	}
	parts, inputs, whole := make([]func() *formula, len(f.args)), []int{}, true
	for i, arg := range f.args {
		var read []int
		parts[i], read = m.planTables(arg)
		inputs, whole = append(inputs, read...), whole && read != nil
	}
	slices.Sort(inputs)
	inputs = slices.Compact(inputs)
	size := 1
	for _, input := range inputs {
		size = min(size*m.net.nodes[input].levels(), blockSize+1)
	}
	if whole && size <= blockSize {
		return func() *formula { return m.lookup(f, inputs, size) }, inputs
	}
	return func() *formula {
		split := operation(f.op)
		for _, part := range parts {
			split.args = append(split.args, part())
		}
		return split
	}, nil
}

func (m *sampler) lookup(f *formula, inputs []int, size int) *formula {
	table, stride := operation(opLookup), 1
	for _, input := range inputs {
		levels := m.net.nodes[input].levels()
		for i := range size {
			m.columns[input][i] = float64(i / stride % levels)
		}
		table.args = append(table.args, &formula{op: opNode, node: input, float: float64(stride)})
		stride *= levels
	}
	m.size = size
	table.table = slices.Clone(m.eval(f, 0))
	return table
}

// read looks up a block of units in a table.
func (m *sampler) read(f *formula, out []float64) {
	clear(out)
	for _, arg := range f.args {
		stride := arg.float
		for i, x := range m.columns[arg.node][:len(out)] {
			out[i] += stride * x
		}
	}
	table := f.table
	for i, position := range out {
		out[i] = table[int(position)]
	}
}
