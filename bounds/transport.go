package bounds

import (
	"math/big"
	"slices"
)

// An amount is a number in which a transport can be worked: rounded during the
// search, and exact for the proof. Its zero value is zero.
type amount[T any] interface {
	plus(T) T
	minus(T) T
	less(T) bool
}

type rounded float64

const transportTolerance = 1e-12

func (a rounded) plus(b rounded) rounded  { return a + b }
func (a rounded) minus(b rounded) rounded { return a - b }
func (a rounded) less(b rounded) bool     { return a < b-transportTolerance }

// A whole is an immutable integer.
type whole struct{ n *big.Int }

var zeroInt big.Int

func (a whole) value() *big.Int {
	if a.n == nil {
		return &zeroInt
	}
	return a.n
}

func (a whole) plus(b whole) whole {
	if a.n == nil {
		return b
	}
	return whole{new(big.Int).Add(a.n, b.value())}
}

func (a whole) minus(b whole) whole {
	if a.n == b.n {
		return whole{}
	}
	return whole{new(big.Int).Sub(a.value(), b.value())}
}

func (a whole) less(b whole) bool { return a.value().Cmp(b.value()) < 0 }

const noRoute = -1

// A transport sends profiles to an arm's cells at the least cost, by
// successive shortest paths. It keeps its memory from one arm to the next.
type transport[T amount[T]] struct {
	*roadMap
	room  []T // what each cell still lacks
	costs []T // of each route, or nil if all are free
	flows []T
	// full marks cells that some profiles overfill, with nowhere else to go.
	// Their total is then a violated inequality (Hall's theorem).
	full []bool

	carriers [][]int32 // the routes that have had flow into each cell
	via      []hop
	distance []T
	reached  []bool
	queue    []int32
}

// reset starts on an arm. The caller then fills in room.
func (t *transport[T]) reset(roads *roadMap, costs []T) {
	n := roads.cells
	t.roadMap, t.costs, t.flows = roads, costs, resize(t.flows, len(roads.routes))
	t.room, t.full, t.via, t.distance, t.reached = resize(t.room, n), resize(t.full, n), resize(t.via, n), resize(t.distance, n), resize(t.reached, n)
	for len(t.carriers) < n {
		t.carriers = append(t.carriers, nil)
	}
	for cell := range n {
		t.carriers[cell] = t.carriers[cell][:0]
	}
}

// send places each profile's supply, and reports whether all of it fitted.
func (t *transport[T]) send(supplies []T) bool {
	var nothing T
	fitted := true
	for profile, supply := range supplies {
		for nothing.less(supply) {
			cell := t.search(int32(profile))
			if cell < 0 {
				for _, cell := range t.queue {
					t.full[cell] = true
				}
				fitted = false
				break
			}
			supply = supply.minus(t.augment(cell, supply))
		}
	}
	return fitted
}

// search returns a cell with room that a profile can reach, having found the
// cheapest way to it, or -1.
func (t *transport[T]) search(profile int32) int32 {
	var nothing T
	t.queue = t.queue[:0]
	clear(t.reached)
	if cell := t.offer(profile, noRoute, nothing); cell >= 0 {
		return cell
	}
	if cell := t.relax(); cell >= 0 || t.costs == nil {
		return cell
	}
	nearest := int32(-1)
	for _, cell := range t.queue {
		if nothing.less(t.room[cell]) && (nearest < 0 || t.distance[cell].less(t.distance[nearest])) {
			nearest = cell
		}
	}
	return nearest
}

// offer tries each of a profile's routes in place of the route from. If routes
// are free, it returns the first cell with room; otherwise -1.
func (t *transport[T]) offer(profile, from int32, base T) int32 {
	var nothing T
	for to := t.first[profile]; to < t.first[profile+1]; to++ {
		cell, distance := t.routes[to].cell, base
		if t.costs != nil {
			distance = base.plus(t.costs[to])
		}
		if t.full[cell] || (t.reached[cell] && (t.costs == nil || !distance.less(t.distance[cell]))) {
			continue
		}
		t.reached[cell], t.distance[cell], t.via[cell], t.queue = true, distance, hop{from, to}, append(t.queue, cell)
		if t.costs == nil && nothing.less(t.room[cell]) {
			return cell
		}
	}
	return -1
}

// relax is the Bellman–Ford method, from the cells in the queue. Exact costs
// have no negative cycle; the cap on the queue guards against rounded ones.
func (t *transport[T]) relax() int32 {
	var nothing T
	for i := 0; i < len(t.queue) && (i < 4*t.cells*t.cells || !t.isRounded()); i++ {
		cell := t.queue[i]
		for _, from := range t.carriers[cell] {
			if !nothing.less(t.flows[from]) {
				continue
			}
			base := nothing
			if t.costs != nil {
				base = t.distance[cell].minus(t.costs[from])
			}
			if found := t.offer(t.routes[from].profile, from, base); found >= 0 {
				return found
			}
		}
	}
	return -1
}

func (t *transport[T]) isRounded() bool {
	_, ok := any(t).(*transport[rounded])
	return ok
}

// augment moves as much as it can along the path to a cell, and returns the amount.
func (t *transport[T]) augment(target int32, most T) T {
	path := t.queue[:0]
	if t.room[target].less(most) {
		most = t.room[target]
	}
	for cell := target; len(path) < t.cells; cell = t.routes[t.via[cell].from].cell {
		path = append(path, cell)
		from := t.via[cell].from
		if from == noRoute {
			break
		}
		if t.flows[from].less(most) {
			most = t.flows[from]
		}
	}
	for _, cell := range path {
		h := t.via[cell]
		if !slices.Contains(t.carriers[cell], h.to) {
			t.carriers[cell] = append(t.carriers[cell], h.to)
		}
		if t.flows[h.to] = t.flows[h.to].plus(most); h.from != noRoute {
			t.flows[h.from] = t.flows[h.from].minus(most)
		}
	}
	t.room[target] = t.room[target].minus(most)
	return most
}

// tree returns, once everything is placed, the hops that define each cell's
// potential: the dual solution of the transport.
func (t *transport[T]) tree() []hop {
	t.queue = t.queue[:0]
	clear(t.distance)
	for cell := range t.cells {
		t.reached[cell], t.via[cell], t.queue = true, hop{noRoute, noRoute}, append(t.queue, int32(cell))
	}
	t.relax()
	return t.via
}

// potentials follows a tree, given as each cell's from and to in turn.
func potentials[T amount[T]](roads *roadMap, costs []T, tree []int32) []T {
	values, known := make([]T, roads.cells), make([]bool, roads.cells)
	var at func(cell int32) T
	at = func(cell int32) T {
		if from, to := tree[2*cell], tree[2*cell+1]; !known[cell] && from != noRoute {
			known[cell] = true
			values[cell] = at(roads.routes[from].cell).minus(costs[from]).plus(costs[to])
		}
		return values[cell]
	}
	for cell := range values {
		at(int32(cell))
	}
	return values
}

// margin returns the least that a profile's route costs beyond its cell's potential.
func margin[T amount[T]](roads *roadMap, costs, potentials []T, profile int) T {
	var least T
	for r := roads.first[profile]; r < roads.first[profile+1]; r++ {
		if value := costs[r].minus(potentials[roads.routes[r].cell]); r == roads.first[profile] || value.less(least) {
			least = value
		}
	}
	return least
}
