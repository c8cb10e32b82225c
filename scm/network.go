package scm

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// Limits on a network. A question copies part of the model for each of its worlds.
const (
	maxNodes      = 200_000
	maxOperations = 5_000_000
)

// anonymous is the variable of a node that holds an intermediate result.
const anonymous = -1

// A node is a variable in some world, or an intermediate result.
type node struct {
	// variable also identifies the noise term, if family is a distribution.
	variable int
	family   family
	terms    []*formula
	inputs   []int
	// depth is the length of the longest path to the node.
	depth int
	// discrete is set if no continuous noise reaches the node.
	discrete bool
}

// A network is an acyclic graph of nodes, each after its inputs. It grows as
// questions need more of the model. Once err is set, its nodes mean nothing.
type network struct {
	model   *Model
	nodes   []*node
	factual *world
	// shared finds the node that applies a mechanism to the same inputs.
	shared map[string]int
	// path lists the variables being built, each needed by the one before.
	path       []int
	operations int
	err        error
}

// A world is the model under some settings.
type world struct {
	settings map[int]setting
	nodes    map[int]int
	// within holds the worlds that add further settings to this one.
	within map[string]*world
}

// A setting remembers the world that a counterfactual in its value starts from.
type setting struct {
	value query.Expr
	base  *world
}

func newWorld() *world { return &world{nodes: map[int]int{}} }

func newNetwork(m *Model) *network {
	// Node 0 stands in for any node that could not be built.
	return &network{
		model: m, factual: newWorld(), shared: map[string]int{},
		nodes: []*node{{variable: anonymous, terms: []*formula{constant(zero)}, discrete: true}},
	}
}

func (net *network) fail(err error) {
	if net.err == nil {
		net.err = err
	}
}

// withinLimit counts an operation, and reports whether building may go on.
func (net *network) withinLimit() bool {
	net.operations++
	if net.err == nil && (net.operations > maxOperations || len(net.nodes) > maxNodes) {
		net.err = fmt.Errorf("the model, copied for each counterfactual world, is past the limit of %d variables or %d operations; ask a smaller question",
			maxNodes, maxOperations)
	}
	return net.err == nil
}

func (net *network) add(n *node) int {
	for _, term := range n.terms {
		term.visit(func(f *formula) {
			if f.op == opNode {
				n.inputs = append(n.inputs, f.node)
			}
		})
	}
	slices.Sort(n.inputs)
	n.inputs = slices.Compact(n.inputs)
	n.discrete = !n.family.continuous()
	for _, input := range n.inputs {
		n.depth = max(n.depth, net.nodes[input].depth+1)
		n.discrete = n.discrete && net.nodes[input].discrete
	}
	net.nodes = append(net.nodes, n)
	return len(net.nodes) - 1
}

// nodeFor returns a node whose value is f.
func (net *network) nodeFor(f *formula) int {
	if f.op == opNode {
		return f.node
	}
	return net.add(&node{variable: anonymous, terms: []*formula{f}})
}

func (net *network) memoise(key []int, add func() int) int {
	var text []byte
	for _, k := range key {
		text = binary.AppendUvarint(text, uint64(k))
	}
	id, ok := net.shared[string(text)]
	if !ok {
		id = add()
		net.shared[string(text)] = id
	}
	return id
}

// under returns the world that adds settings to base.
func (net *network) under(base *world, settings []query.Setting) *world {
	if len(settings) == 0 {
		return base
	}
	key := query.Var{Do: settings}.String()
	if w, ok := base.within[key]; ok {
		return w
	}
	w := newWorld()
	w.settings = make(map[int]setting, len(base.settings)+len(settings))
	maps.Copy(w.settings, base.settings)
	for _, s := range settings {
		w.settings[net.variable(s.Name)] = setting{s.Value, base}
	}
	if base.within == nil {
		base.within = map[string]*world{}
	}
	base.within[key] = w
	return w
}

func (net *network) variable(name string) int {
	v, err := net.model.find(name)
	net.fail(err)
	return v
}

// value returns the node of a variable in a world.
func (net *network) value(v int, w *world) int {
	const building = -1
	id, ok := w.nodes[v]
	switch {
	case !net.withinLimit():
		return 0
	case ok && id == building:
		net.fail(net.cycleThrough(v, w))
		return 0
	case ok:
		return id
	}
	w.nodes[v] = building
	net.path = append(net.path, v)
	natural := func() int { return net.instance(v, func(parent int) int { return net.value(parent, w) }) }
	s, set := w.settings[v]
	l := net.model.loops[v]
	switch {
	case set:
		f := net.compile(s.value, net.reader(s.base, func(other int) int {
			if other == v {
				return natural()
			}
			return net.value(other, w)
		}))
		id = f.node
		if f.op != opNode {
			id = net.add(&node{variable: v, terms: []*formula{f}})
		}
	case l != nil && l.first == v && w.settings[l.second].value == nil:
		id = net.equilibrium(l, w)
	default:
		id = natural()
	}
	net.path = net.path[:len(net.path)-1]
	w.nodes[v] = id
	return id
}

func (net *network) cycleThrough(v int, w *world) error {
	cycle := []int{v}
	for _, effect := range slices.Backward(net.path) {
		cycle = append(cycle, effect)
		if effect == v {
			break
		}
	}
	if w != net.factual {
		return net.model.cycleFault(cycle, "arises from the settings; a policy cannot read its own effects")
	}
	return net.model.cycleFault(cycle, "is not allowed; only two variables, such as treatment and outcome, may feed back on each other")
}

// instance returns the node that applies a variable's mechanism to the given inputs.
func (net *network) instance(v int, input func(parent int) int) int {
	parents := net.model.parents[v]
	key := append(make([]int, 0, 1+len(parents)), v)
	for _, parent := range parents {
		key = append(key, input(parent))
	}
	return net.memoise(key, func() int {
		read := func(name query.Var) int {
			i, _ := slices.BinarySearch(parents, net.model.index[name.Name])
			return key[1+i]
		}
		mechanism := net.model.variables[v].Mechanism
		n := &node{variable: v, family: mechanism.family}
		for _, term := range mechanism.terms {
			if term.fn == nil {
				n.terms = append(n.terms, net.compile(term.expr, read))
				continue
			}
			call := &formula{op: opFunc, fn: term.fn}
			for _, name := range term.parents {
				call.args = append(call.args, reference(read(query.Var{Name: name})))
			}
			n.terms = append(n.terms, call)
		}
		return net.add(n)
	})
}

// reader finds a counterfactual by adding its settings to base, and any other variable by plain.
func (net *network) reader(base *world, plain func(v int) int) func(query.Var) int {
	return func(name query.Var) int {
		v := net.variable(name.Name)
		if len(name.Do) == 0 {
			return plain(v)
		}
		return net.value(v, net.under(base, name.Do))
	}
}

// in compiles a quantity of one unit in a world.
func (net *network) in(w *world, e query.Expr) *formula {
	return net.compile(e, net.reader(w, func(v int) int { return net.value(v, w) }))
}

// ancestors marks the goals and every node that they depend on.
func (net *network) ancestors(goals []int) []bool {
	needed := make([]bool, len(net.nodes))
	for _, id := range goals {
		needed[id] = true
	}
	for id, n := range slices.Backward(net.nodes) {
		if needed[id] {
			for _, input := range n.inputs {
				needed[input] = true
			}
		}
	}
	return needed
}
