package dag

import "math"

// cheapest returns a minimal separator of least total cost, by a maximum flow
// in which vertex v is split into an entrance 2v and an exit 2v+1.
func (m *moralGraph) cheapest(cost func(v int) float64) ([]int, bool) {
	if _, ok := m.nearest(); !ok {
		return nil, false
	}
	f := network{out: make([][]int, 2*len(m.adjacent)), sink: 2 * m.sink}
	for v, neighbours := range m.adjacent {
		if len(neighbours) == 0 {
			continue
		}
		capacity := math.Inf(1)
		if m.cuttable[v] {
			capacity = cost(v)
		}
		f.connect(2*v, 2*v+1, capacity)
		for _, w := range neighbours {
			f.connect(2*v+1, 2*w, math.Inf(1))
		}
	}
	for source := 2*m.source + 1; f.layer(source); {
		for pushed := 1.0; pushed > 0; {
			pushed = f.push(source, math.Inf(1))
		}
	}
	var cut []int
	for v := range m.adjacent {
		if f.depth[2*v] > 0 && f.depth[2*v+1] == 0 {
			cut = append(cut, v)
		}
	}
	return m.needed(cut), true
}

// A network carries a flow found by Dinic's method. Arc i^1 is the reverse of arc i.
type network struct {
	out         [][]int
	head        []int
	spare       []float64
	sink        int
	depth, next []int
}

func (f *network) connect(from, to int, capacity float64) {
	f.out[from] = append(f.out[from], len(f.head))
	f.out[to] = append(f.out[to], len(f.head)+1)
	f.head = append(f.head, to, from)
	f.spare = append(f.spare, capacity, 0)
}

// layer numbers the vertices that more flow can reach, from 1, and reports whether the sink is one.
func (f *network) layer(source int) bool {
	f.depth, f.next = make([]int, len(f.out)), make([]int, len(f.out))
	f.depth[source] = 1
	for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
		for _, arc := range f.out[queue[0]] {
			if w := f.head[arc]; f.spare[arc] > 0 && f.depth[w] == 0 {
				f.depth[w] = f.depth[queue[0]] + 1
				queue = append(queue, w)
			}
		}
	}
	return f.depth[f.sink] > 0
}

// push sends flow along one path down the layers, and returns how much.
func (f *network) push(v int, most float64) float64 {
	if v == f.sink {
		return most
	}
	for ; f.next[v] < len(f.out[v]); f.next[v]++ {
		arc := f.out[v][f.next[v]]
		if f.spare[arc] <= 0 || f.depth[f.head[arc]] != f.depth[v]+1 {
			continue
		}
		if sent := f.push(f.head[arc], min(most, f.spare[arc])); sent > 0 {
			f.spare[arc] -= sent
			f.spare[arc^1] += sent
			return sent
		}
	}
	return 0
}
