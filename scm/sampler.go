package scm

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// blockSize is the number of units computed together. Working a column at a
// time spreads the cost of interpreting a formula over the block.
const blockSize = 256

type column = [blockSize]float64

// rounding is the relative difference below which two numbers are the same.
// It keeps 0.1 + 0.2 = 0.3 true, as it is in exact evaluation.
const rounding = 1e-13

func difference(a, b float64) float64 {
	d := a - b
	return d * indicator(math.Abs(d) >= rounding*math.Abs(a))
}

// indicator compiles without a branch, which random data would mispredict.
func indicator(holds bool) float64 {
	var i int
	if holds {
		i = 1
	}
	return float64(i)
}

// A sampler computes a network's nodes for a block of units, in floating point.
type sampler struct {
	net     *network
	order   []int
	columns []*column
	// terms holds each node's terms, with tables in place of formulas where that is quicker.
	terms   [][]*formula
	scratch []*column
	noise   []noise
	// noiseOf holds the noise of each node that has some.
	noiseOf []*column
	// size is the number of units in the current block.
	size int

	// solved holds the draws that are fixed by evidence, and weights what that makes each unit count for.
	solved  map[int]observation
	weights column
}

// A noise holds one variable's noise terms: uniform, or standard normal for a normal variable.
type noise struct {
	variable int
	stream   uint64
	normal   bool
	values   *column
}

func newSampler(net *network, goals []int) *sampler {
	m := &sampler{net: net, columns: make([]*column, len(net.nodes)), noiseOf: make([]*column, len(net.nodes))}
	m.terms = make([][]*formula, len(net.nodes))
	byVariable := map[int]*column{}
	for id, needed := range net.ancestors(goals) {
		if !needed {
			continue
		}
		m.order, m.columns[id] = append(m.order, id), new(column)
		n := net.nodes[id]
		for _, term := range n.terms {
			m.terms[id] = append(m.terms[id], m.tabulate(term))
		}
		if n.family == deterministic {
			continue
		}
		if byVariable[n.variable] == nil {
			// Naming the stream after the variable makes its draws independent
			// of the order of statements and of what else is computed.
			name := fnv.New64a()
			name.Write([]byte(net.model.variables[n.variable].Name))
			byVariable[n.variable] = new(column)
			m.noise = append(m.noise, noise{n.variable, name.Sum64(), n.family == normal, byVariable[n.variable]})
		}
		m.noiseOf[id] = byVariable[n.variable]
	}
	return m
}

// splitMix is the SplitMix64 finaliser. It keeps nearby seeds apart.
func splitMix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// draw computes the block of units that starts at first, out of total.
func (m *sampler) draw(seed uint64, first, total int64) error {
	m.size = int(min(blockSize, total-first))
	source := new(rand.PCG)
	random := rand.New(source)
	for _, n := range m.noise {
		stream := splitMix(splitMix(seed) ^ n.stream)
		source.Seed(stream, splitMix(stream^splitMix(uint64(first))))
		values := n.values[:m.size]
		if n.normal {
			for i := range values {
				values[i] = random.NormFloat64()
			}
			continue
		}
		for i := range values {
			values[i] = float64(int64(source.Uint64()>>11)) / (1 << 53)
		}
	}
	return m.compute()
}

// compute fills the columns from the noise.
func (m *sampler) compute() error {
	if m.solved != nil {
		fill(m.weights[:m.size], 1)
	}
	for _, id := range m.order {
		if !m.node(id) {
			if err := m.diagnose(m.net.nodes[id]); err != nil {
				return err
			}
		}
		for _, o := range m.solved {
			if o.node == id {
				fill(m.columns[id][:m.size], o.value) // without the rounding
			}
		}
	}
	return nil
}

func fill(values []float64, x float64) {
	values[0] = x
	for n := 1; n < len(values); n *= 2 {
		copy(values[n:], values[:n])
	}
}

// node fills one column, and reports whether its terms are plainly valid.
func (m *sampler) node(id int) bool {
	n, out, valid := m.net.nodes[id], m.columns[id][:m.size], true
	terms := m.terms[id]
	if n.family == deterministic {
		copy(out, m.eval(terms[0], 0))
		if n.variable == anonymous {
			return true
		}
		levels := float64(m.net.model.variables[n.variable].Levels)
		for _, x := range out {
			if !isFinite(x) || levels > 0 && (x < 0 || x >= levels || x != math.Trunc(x)) {
				return false
			}
		}
		return true
	}
	u := m.noiseOf[id][:len(out)]
	switch n.family {
	case bernoulli:
		for i, p := range m.eval(terms[0], 0)[:len(out)] {
			out[i] = indicator(u[i] < p)
			valid = valid && isProbability(p)
		}
	case categorical:
		total := m.buffer(0)[:len(out)]
		clear(total)
		fill(out, -1)
		for _, term := range terms {
			for i, p := range m.eval(term, 1)[:len(out)] {
				out[i] += indicator(total[i] <= u[i])
				total[i] += p
				valid = valid && isProbability(p)
			}
		}
		for _, sum := range total {
			valid = valid && math.Abs(sum-1) <= slack
		}
	default:
		location, scale := m.eval(terms[0], 0)[:len(out)], m.eval(terms[1], 1)[:len(out)]
		if n.family == uniform {
			width := m.buffer(1)[:len(out)]
			arithmetic(opSub, width, scale, location)
			scale = width
		}
		for i := range out {
			// The conversion forbids a fused multiply-add, which would vary by processor.
			out[i] = location[i] + float64(scale[i]*u[i])
			valid = valid && scale[i] >= 0 && isFinite(out[i])
		}
		if o, ok := m.solved[id]; ok {
			m.abduce(id, o, location, scale)
		}
	}
	return valid
}

// diagnose finds the first unit for which a node is invalid, if there is one.
func (m *sampler) diagnose(n *node) error {
	columns := make([][]float64, len(n.terms))
	for j, term := range n.terms {
		columns[j] = m.eval(term, j)
	}
	terms := make([]float64, len(n.terms))
	for i := range m.size {
		for j := range terms {
			terms[j] = columns[j][i]
		}
		if err := m.net.validate(n, terms, func(input int) float64 { return m.columns[input][i] }); err != nil {
			return err
		}
	}
	return nil
}

func (m *sampler) buffer(depth int) []float64 {
	for len(m.scratch) <= depth {
		m.scratch = append(m.scratch, new(column))
	}
	return m.scratch[depth][:m.size]
}

// eval computes a formula, using the spare columns from depth on.
func (m *sampler) eval(f *formula, depth int) []float64 {
	if f.op == opNode {
		return m.columns[f.node][:m.size]
	}
	out := m.buffer(depth)
	switch f.op {
	case opConstant:
		fill(out, f.float)
	case opLookup:
		m.read(f, out)
	case opLogistic:
		for i, x := range m.eval(f.args[0], depth) {
			out[i] = logistic(x)
		}
	case opIf:
		condition, yes, no := m.eval(f.args[0], depth), m.eval(f.args[1], depth+1), m.eval(f.args[2], depth+2)
		for i, c := range condition {
			chosen, other := math.Float64bits(no[i]), math.Float64bits(yes[i])
			if math.Float64bits(c)<<1 != 0 {
				chosen = other
			}
			out[i] = math.Float64frombits(chosen)
			if math.IsNaN(c) {
				out[i] = c
			}
		}
	case opFunc:
		args := make([]float64, len(f.args))
		for i := range out {
			for j, arg := range f.args {
				args[j] = m.columns[arg.node][i]
			}
			out[i] = f.fn(args...)
		}
	case opEquilibrium:
		for i := range out {
			count, sum := 0.0, 0.0
			for j := 0; j < len(f.args); j += 2 {
				level := f.args[j].float
				stable := indicator(difference(level, m.columns[f.args[j+1].node][i]) == 0)
				count, sum = count+stable, sum+stable*level
			}
			out[i] = sum
			if count != 1 {
				out[i] = math.NaN()
			}
		}
	default:
		arithmetic(f.op, out, m.eval(f.args[0], depth), m.eval(f.args[1], depth+1))
	}
	return out
}

// arithmetic applies a binary operator to columns. out may be a or b.
func arithmetic(op opcode, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	switch op {
	case opAdd:
		for i := range out {
			out[i] = difference(a[i], -b[i])
		}
	case opSub:
		for i := range out {
			out[i] = difference(a[i], b[i])
		}
	case opMul:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case opDiv:
		for i := range out {
			divisor := b[i]
			if divisor == 0 {
				divisor = math.NaN()
			}
			out[i] = a[i] / divisor
		}
	case opMin:
		for i := range out {
			out[i] = min(a[i], b[i])
		}
	case opMax:
		for i := range out {
			out[i] = max(a[i], b[i])
		}
	case opAnd:
		for i := range out {
			x, y := a[i], b[i]
			out[i] = indicator(x != 0) * indicator(y != 0)
			if math.IsNaN(x+y) && out[i] == 1 {
				out[i] = math.NaN()
			}
		}
	case opOr:
		for i := range out {
			x, y := a[i], b[i]
			out[i] = indicator(indicator(math.Abs(x) > 0)+indicator(math.Abs(y) > 0) > 0)
			if math.IsNaN(x+y) && out[i] == 0 {
				out[i] = math.NaN()
			}
		}
	default:
		when := op.outcomes()
		for i := range out {
			d := difference(a[i], b[i])
			out[i] = when[1] + (when[0]-when[1])*indicator(d < 0) + (when[2]-when[1])*indicator(d > 0)
			if math.IsNaN(d) {
				out[i] = d
			}
		}
	}
}
