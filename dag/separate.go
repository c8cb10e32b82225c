package dag

import (
	"errors"
	"slices"
	"strings"
)

// A Link is an edge as a path meets it.
type Link string

// The three ways to cross an edge.
const (
	Forward    Link = "->"
	Backward   Link = "<-"
	Bidirected Link = "<->"
)

// A Path runs through distinct variables. Links[i] joins Variables[i] to the next.
type Path struct {
	Variables []string `json:"variables"`
	Links     []Link   `json:"links"`
}

// String writes the path as in X <- U -> Y.
func (p Path) String() string {
	var b strings.Builder
	for i, name := range p.Variables {
		if i > 0 {
			b.WriteString(" " + string(p.Links[i-1]) + " ")
		}
		b.WriteString(name)
	}
	return b.String()
}

// Colliders returns the variables at which two of the path's arrowheads meet.
func (p Path) Colliders() []string {
	var colliders []string
	for i := 1; i < len(p.Links); i++ {
		if p.Links[i-1] != Backward && p.Links[i] != Forward {
			colliders = append(colliders, p.Variables[i])
		}
	}
	return colliders
}

// A Separation is a verdict on d-separation.
type Separation struct {
	Separated bool `json:"separated"`
	// Path is a shortest open path, if there is one.
	Path *Path `json:"path,omitempty"`
	// Marked lists the adjusted and selected variables that were conditioned on as well.
	Marked []string `json:"marked,omitempty"`
}

// Separated reports whether given blocks every path between a and b, so that
// they are conditionally independent in every model with this diagram. It takes
// time linear in the size of the diagram. The adjusted and selected variables
// are given too, unless they are in a or b.
func (g *Graph) Separated(a, b, given []string) (Separation, error) {
	marked := unnamed(g.conditioned(), a, b, given)
	sets, err := g.findAll(a, b, slices.Concat(given, marked))
	if err != nil {
		return Separation{}, err
	}
	if len(a) == 0 || len(b) == 0 {
		return Separation{}, errNoSide
	}
	path := g.openPath(sets[0], sets[1], sets[2])
	return Separation{path == nil, path, marked}, nil
}

var errNoSide = errors.New("separation needs a variable on each side")

// A walk is a breadth-first search along open paths. Its states are 2v for
// reaching v at a tail, and 2v+1 for reaching it at an arrowhead.
type walk struct {
	reached set
	// before holds the previous state plus one: 0 if unvisited, -1 at the start.
	before []int32
	// arc marks the states reached along a bidirected edge.
	arc []bool
	// end is the first state found in the goal, or -1.
	end int
}

// walk searches from a until it meets the goal, which may be nil.
func (g *Graph) walk(a, goal, given set) walk {
	w := walk{reached: g.newSet(), before: make([]int32, 2*len(g.nodes)), arc: make([]bool, 2*len(g.nodes)), end: -1}
	opens := g.ancestors(given)
	var queue []int32
	for _, v := range a.list() {
		w.before[2*v] = -1
		queue = append(queue, int32(2*v))
	}
	cross := func(from int32, to []int, head int, arc bool) {
		for _, v := range to {
			if state := 2*v + head; w.before[state] == 0 {
				w.before[state], w.arc[state] = from+1, arc
				queue = append(queue, int32(state))
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		state := queue[i]
		v, atHead := int(state/2), state%2 == 1
		w.reached.add(v)
		if goal != nil && goal.has(v) {
			w.end = int(state)
			break
		}
		if atHead && opens.has(v) || !atHead && !given.has(v) {
			cross(state, g.parents[v], 0, false)
			cross(state, g.spouses[v], 1, true)
		}
		if !given.has(v) {
			cross(state, g.children[v], 1, false)
		}
	}
	return w
}

func (g *Graph) separated(a, b, given set) bool { return g.walk(a, b, given).end < 0 }

// connected returns all that an open path reaches from a, including the
// members of given at which one ends. The rest of given tells nothing more of a.
func (g *Graph) connected(a, given set) set { return g.walk(a, nil, given).reached }

// openPath returns a shortest open path from a to b, or nil. A shortest walk
// never repeats a node, since cutting out the loop would leave it open.
func (g *Graph) openPath(a, b, given set) *Path {
	w := g.walk(a, b, given)
	if w.end < 0 {
		return nil
	}
	path := &Path{Links: []Link{}}
	for state := w.end; ; state = int(w.before[state] - 1) {
		path.Variables = append(path.Variables, g.nodes[state/2].Name)
		switch {
		case w.before[state] < 0:
			slices.Reverse(path.Variables)
			slices.Reverse(path.Links)
			return path
		case w.arc[state]:
			path.Links = append(path.Links, Bidirected)
		case state%2 == 1:
			path.Links = append(path.Links, Forward)
		default:
			path.Links = append(path.Links, Backward)
		}
	}
}
