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

// A transport sends profiles to an arm's cells by augmenting paths.
// It keeps its memory from one arm to the next.
type transport[T amount[T]] struct {
	*roadMap
	room  []T // what each cell still lacks
	flows []T
	// full marks cells that some profiles overfill, with nowhere else to go.
	// Their total is then a violated inequality (Hall's theorem).
	full []bool

	carriers [][]int32 // the routes that have had flow into each cell
	via      []hop
	reached  []bool
	queue    []int32
}

// reset starts on an arm. The caller then fills in room.
func (t *transport[T]) reset(roads *roadMap) {
	n := roads.cells
	t.roadMap, t.flows = roads, resize(t.flows, len(roads.routes))
	t.room, t.full, t.via, t.reached = resize(t.room, n), resize(t.full, n), resize(t.via, n), resize(t.reached, n)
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

// search returns the nearest cell with room that a profile can reach, or -1.
func (t *transport[T]) search(profile int32) int32 {
	var nothing T
	t.queue = t.queue[:0]
	clear(t.reached)
	found := t.offer(profile, noRoute)
	for i := 0; found < 0 && i < len(t.queue); i++ {
		for _, from := range t.carriers[t.queue[i]] {
			if found < 0 && nothing.less(t.flows[from]) {
				found = t.offer(t.routes[from].profile, from)
			}
		}
	}
	return found
}

// offer tries each of a profile's routes in place of the route from, and returns the first cell with room, or -1.
func (t *transport[T]) offer(profile, from int32) int32 {
	var nothing T
	for to := t.first[profile]; to < t.first[profile+1]; to++ {
		cell := t.routes[to].cell
		if t.full[cell] || t.reached[cell] {
			continue
		}
		t.reached[cell], t.via[cell], t.queue = true, hop{from, to}, append(t.queue, cell)
		if nothing.less(t.room[cell]) {
			return cell
		}
	}
	return -1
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
