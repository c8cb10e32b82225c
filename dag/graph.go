// Package dag says what a causal diagram implies: which variables are
// independent, what to adjust for, which instruments are valid, and whether an
// effect can be estimated, and by what formula.
//
// A diagram is acyclic. An arrow A -> B allows A to act directly on B, and
// A <-> B stands for a latent common cause of A and B alone. Read one from
// dagitty text with [Parse], or build one with [New].
package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on the size of a diagram.
const (
	maxNodes  = 200_000
	maxEdges  = 2_000_000
	MaxLevels = 10_000
)

// A Node is a variable of a diagram.
type Node struct {
	Name string `json:"name"`
	// Latent is set for a variable that is not measured.
	Latent bool `json:"latent,omitempty"`
	// Exposure and Outcome mark the effect that the diagram was drawn for.
	Exposure bool `json:"exposure,omitempty"`
	Outcome  bool `json:"outcome,omitempty"`
	// Adjusted is set for a covariate that is adjusted for in any case.
	Adjusted bool `json:"adjusted,omitempty"`
	// Selected is set if the data hold only those in whom the variable is 1.
	Selected bool `json:"selected,omitempty"`
	// Levels is the number of values that the variable takes, or 0 if unstated.
	// A latent variable without levels may be anything.
	Levels int `json:"levels,omitempty"`
}

// Measured reports whether data have a column for the variable: it is neither latent nor selected.
func (n Node) Measured() bool { return !n.Latent && !n.Selected }

// An Edge is From -> To or, if Bidirected, From <-> To.
type Edge struct {
	From       string `json:"from"`
	To         string `json:"to"`
	Bidirected bool   `json:"bidirected,omitempty"`
}

// String writes the edge as dagitty text.
func (e Edge) String() string {
	if e.Bidirected {
		return quote(e.From) + " <-> " + quote(e.To)
	}
	return quote(e.From) + " -> " + quote(e.To)
}

// A Graph is a causal diagram. It never changes, so it is safe for concurrent use.
type Graph struct {
	nodes []Node
	index map[string]int
	// Each adjacency list ascends. Spouses are joined by a bidirected edge.
	parents, children, spouses [][]int
	// order lists the nodes with every parent before its children, and rank is its inverse.
	order, rank []int
}

// A CycleError reports arrows that lead from a variable back to itself.
type CycleError struct {
	// Cycle starts and ends with the same variable.
	Cycle []string
}

func (e *CycleError) Error() string {
	return "the arrows form a cycle, " + abridge(e.Cycle, " -> ") + "; remove one, or draw a variable once for each time point"
}

// New builds a diagram. A name that is only in edges is an observed variable,
// and a repeated edge counts once.
func New(nodes []Node, edges []Edge) (*Graph, error) {
	if len(edges) > maxEdges {
		return nil, fmt.Errorf("the diagram has more than %d edges, the limit", maxEdges)
	}
	g := &Graph{nodes: slices.Clone(nodes), index: make(map[string]int, len(nodes))}
	for v, node := range nodes {
		if _, ok := g.index[node.Name]; ok {
			return nil, fmt.Errorf("variable %s is listed twice", quote(node.Name))
		}
		if node.Levels < 0 || node.Levels > MaxLevels {
			return nil, fmt.Errorf("variable %s cannot have %d levels; the limit is %d", quote(node.Name), node.Levels, MaxLevels)
		}
		g.index[node.Name] = v
	}
	ends := make([][2]int, len(edges))
	for i, e := range edges {
		ends[i] = [2]int{g.declare(e.From), g.declare(e.To)}
	}
	if _, ok := g.index[""]; ok {
		return nil, errors.New("a variable has no name")
	}
	if len(g.nodes) > maxNodes {
		return nil, fmt.Errorf("the diagram has more than %d variables, the limit", maxNodes)
	}
	g.allocate()
	for i, e := range edges {
		from, to := ends[i][0], ends[i][1]
		switch {
		case !e.Bidirected:
			g.addArrow(from, to)
		case from == to:
			return nil, fmt.Errorf("%v joins a variable to itself; remove it", e)
		default:
			g.addArc(from, to)
		}
	}
	if !g.finish() {
		return nil, &CycleError{g.namesOf(g.cycle())}
	}
	return g, nil
}

func (g *Graph) declare(name string) int {
	v, ok := g.index[name]
	if !ok {
		v = len(g.nodes)
		g.index[name] = v
		g.nodes = append(g.nodes, Node{Name: name})
	}
	return v
}

func (g *Graph) allocate() {
	n := len(g.nodes)
	g.parents, g.children, g.spouses = make([][]int, n), make([][]int, n), make([][]int, n)
}

func (g *Graph) addArrow(from, to int) {
	g.children[from] = append(g.children[from], to)
	g.parents[to] = append(g.parents[to], from)
}

func (g *Graph) addArc(a, b int) {
	g.spouses[a] = append(g.spouses[a], b)
	g.spouses[b] = append(g.spouses[b], a)
}

// finish sorts the edges and orders the nodes. It reports false if there is a cycle.
func (g *Graph) finish() bool {
	for _, lists := range [][][]int{g.parents, g.children, g.spouses} {
		for v := range lists {
			slices.Sort(lists[v])
			lists[v] = slices.Compact(lists[v])
		}
	}
	waiting := make([]int, len(g.nodes))
	g.order, g.rank = make([]int, 0, len(g.nodes)), make([]int, len(g.nodes))
	for v := range g.nodes {
		g.rank[v] = -1
		waiting[v] = len(g.parents[v])
		if waiting[v] == 0 {
			g.order = append(g.order, v)
		}
	}
	for i := 0; i < len(g.order); i++ {
		g.rank[g.order[i]] = i
		for _, child := range g.children[g.order[i]] {
			waiting[child]--
			if waiting[child] == 0 {
				g.order = append(g.order, child)
			}
		}
	}
	return len(g.order) == len(g.nodes)
}

// cycle finds a cycle among the nodes that finish could not order. Each of
// them has such a parent, so walking up from one must come round.
func (g *Graph) cycle() []int {
	var walk []int
	position := map[int]int{}
	for v := slices.Index(g.rank, -1); ; {
		walk = append(walk, v)
		if start, seen := position[v]; seen {
			walk = walk[start:]
			slices.Reverse(walk)
			return walk
		}
		position[v] = len(walk) - 1
		v = g.parents[v][slices.IndexFunc(g.parents[v], func(p int) bool { return g.rank[p] < 0 })]
	}
}

// Nodes returns the variables in the order of their first mention.
func (g *Graph) Nodes() []Node { return slices.Clone(g.nodes) }

// Node finds a variable by its exact name.
func (g *Graph) Node(name string) (Node, bool) {
	v, ok := g.index[name]
	if !ok {
		return Node{}, false
	}
	return g.nodes[v], true
}

// Edges returns the arrows, then the bidirected edges.
func (g *Graph) Edges() []Edge {
	var edges []Edge
	for v, node := range g.nodes {
		for _, child := range g.children[v] {
			edges = append(edges, Edge{From: node.Name, To: g.nodes[child].Name})
		}
	}
	for v, node := range g.nodes {
		for _, spouse := range g.spouses[v] {
			if v < spouse {
				edges = append(edges, Edge{From: node.Name, To: g.nodes[spouse].Name, Bidirected: true})
			}
		}
	}
	return edges
}

// Parents returns the variables with an arrow into the named one.
func (g *Graph) Parents(name string) []string {
	v, ok := g.index[name]
	if !ok {
		return nil
	}
	return g.namesOf(g.parents[v])
}

// Observed returns the measured variables, causes before their effects.
func (g *Graph) Observed() []string { return g.namesWhere(Node.Measured) }

// Unrecorded returns the latent variables whose levels are known, causes before their effects.
func (g *Graph) Unrecorded() []string {
	return g.namesWhere(func(n Node) bool { return n.Latent && !n.Selected && n.Levels > 0 })
}

// Selected returns the variables that are 1 in everyone who is in the data.
func (g *Graph) Selected() []string { return g.namesWhere(func(n Node) bool { return n.Selected }) }

// Adjusted returns the covariates that are adjusted for in any case.
func (g *Graph) Adjusted() []string { return g.namesWhere(func(n Node) bool { return n.Adjusted }) }

// Exposures returns the variables marked as exposures.
func (g *Graph) Exposures() []string { return g.namesWhere(func(n Node) bool { return n.Exposure }) }

// Outcomes returns the variables marked as outcomes.
func (g *Graph) Outcomes() []string { return g.namesWhere(func(n Node) bool { return n.Outcome }) }

func (g *Graph) namesWhere(keep func(Node) bool) []string {
	var names []string
	for _, v := range g.order {
		if keep(g.nodes[v]) {
			names = append(names, g.nodes[v].Name)
		}
	}
	return names
}

// String writes the diagram as dagitty text that [Parse] reads back.
func (g *Graph) String() string {
	var b strings.Builder
	b.WriteString("dag {\n")
	for _, node := range g.nodes {
		b.WriteString("  " + quote(node.Name))
		if marks := node.marks(); len(marks) > 0 {
			b.WriteString(" [" + strings.Join(marks, ",") + "]")
		}
		b.WriteByte('\n')
	}
	for _, e := range g.Edges() {
		b.WriteString("  " + e.String() + "\n")
	}
	return b.String() + "}\n"
}

func (n Node) marks() []string {
	var marks []string
	if n.Latent {
		marks = append(marks, "latent")
	}
	if n.Exposure {
		marks = append(marks, "exposure")
	}
	if n.Outcome {
		marks = append(marks, "outcome")
	}
	if n.Adjusted {
		marks = append(marks, "adjusted")
	}
	if n.Selected {
		marks = append(marks, "selected")
	}
	if n.Levels > 0 {
		marks = append(marks, fmt.Sprint("levels=", n.Levels))
	}
	return marks
}
