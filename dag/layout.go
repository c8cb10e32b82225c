package dag

import (
	"cmp"
	"slices"
)

// A layout places a diagram in columns, causes to the left of their effects.
// An arrow that spans several columns passes through a waypoint in each, so
// that it never crosses a variable.
type layout struct {
	// vertices holds the nodes, then the waypoints.
	vertices []vertex
	columns  [][]int
	// routes has the vertices along each arrow.
	routes [][]int
}

type vertex struct {
	column      int
	row         float64
	left, right []int
}

func (g *Graph) layout() *layout {
	l := &layout{vertices: make([]vertex, len(g.nodes))}
	for _, v := range g.order {
		for _, parent := range g.parents[v] {
			l.vertices[v].column = max(l.vertices[v].column, l.vertices[parent].column+1)
		}
	}
	// A variable with no causes stands just before its first effect.
	for v := range g.nodes {
		if len(g.parents[v]) == 0 && len(g.children[v]) > 0 {
			first := slices.MinFunc(g.children[v], func(a, b int) int { return l.vertices[a].column - l.vertices[b].column })
			l.vertices[v].column = l.vertices[first].column - 1
		}
	}
	for v := range g.nodes {
		for _, child := range g.children[v] {
			l.route(v, child)
		}
	}
	for i, s := range l.vertices {
		for len(l.columns) <= s.column {
			l.columns = append(l.columns, nil)
		}
		l.columns[s.column] = append(l.columns[s.column], i)
	}
	l.untangle()
	return l
}

func (l *layout) route(from, to int) {
	route := []int{from}
	for column := l.vertices[from].column + 1; column < l.vertices[to].column; column++ {
		route = append(route, len(l.vertices))
		l.vertices = append(l.vertices, vertex{column: column})
	}
	route = append(route, to)
	for i, s := range route[1:] {
		l.vertices[route[i]].right = append(l.vertices[route[i]].right, s)
		l.vertices[s].left = append(l.vertices[s].left, route[i])
	}
	l.routes = append(l.routes, route)
}

// untangle sweeps back and forth, ordering each column by the mean row of its neighbours.
func (l *layout) untangle() {
	const sweeps = 7
	for sweep := range sweeps {
		for i := range l.columns {
			column, neighbours := l.columns[i], func(s vertex) []int { return s.left }
			if sweep%2 == 1 {
				column, neighbours = l.columns[len(l.columns)-1-i], func(s vertex) []int { return s.right }
			}
			for _, s := range column {
				if others := neighbours(l.vertices[s]); len(others) > 0 {
					l.vertices[s].row = 0
					for _, other := range others {
						l.vertices[s].row += l.vertices[other].row / float64(len(others))
					}
				}
			}
			slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(l.vertices[a].row, l.vertices[b].row) })
			for k, s := range column {
				l.vertices[s].row = float64(k) - float64(len(column)-1)/2
			}
		}
	}
}
