package bounds

import (
	"math/big"
	"slices"
)

// A hop reaches a cell by switching some of a profile from one route to another.
type hop struct{ from, to int32 }

// A balance moves people between the routes of one arm until no cell is too
// full. It is an exact maximum flow, from a start that is nearly right, and keeps
// its memory from one arm to the next.
type balance struct {
	*roadMap
	flows  []big.Int // along each route
	excess []big.Int // of each cell over its share
	// full marks cells that some profiles overfill, with nowhere else to go.
	// Their total is then a violated inequality (Hall's theorem).
	full []bool

	into    [][]int32 // each cell's routes
	via     []hop
	reached []int // the last search to reach each cell
	search  int
	queue   []int32
	amount  big.Int
}

// resize returns n zero values, in the memory of list if it is long enough.
func resize[T any](list []T, n int) []T {
	list = slices.Grow(list[:0], n)[:n]
	clear(list)
	return list
}

// zeros returns n zeros that can grow to this many bits, in the memory of list if it is long enough.
func zeros(list []big.Int, n, bits int) []big.Int {
	if cap(list) >= n {
		list = list[:n]
		for i := range list {
			list[i].SetInt64(0)
		}
		return list
	}
	words, spare := bits/64+3, n+n/4
	list, store := make([]big.Int, spare), make([]big.Word, spare*words)
	for i := range list {
		list[i].SetBits(store[i*words : i*words : (i+1)*words])
	}
	return list[:n]
}

// reset starts on an arm. The caller then fills in flows and excess.
func (b *balance) reset(roads *roadMap, bits int) {
	if n := roads.cells; b.roadMap != roads {
		b.roadMap, b.into, b.via, b.reached = roads, make([][]int32, n), resize(b.via, n), resize(b.reached, n)
		counts, store := make([]int, n), make([]int32, len(roads.routes))
		for _, r := range roads.routes {
			counts[r.cell]++
		}
		for cell, count := range counts {
			b.into[cell], store = store[:0:count], store[count:]
		}
		for i, r := range roads.routes {
			b.into[r.cell] = append(b.into[r.cell], int32(i))
		}
	}
	b.flows, b.excess = zeros(b.flows, len(roads.routes), bits), zeros(b.excess, roads.cells, bits)
	b.full = resize(b.full, roads.cells)
}

// settle reports whether everyone fits. It sends nobody down a route that is not open.
func (b *balance) settle(open []bool) bool {
	fits := true
	for cell := range int32(b.cells) {
		for b.excess[cell].Sign() > 0 && !b.full[cell] {
			if room := b.findRoom(cell, open); room >= 0 {
				b.shift(cell, room, open)
				continue
			}
			for _, cell := range b.queue {
				b.full[cell] = true
			}
			fits = false
		}
	}
	return fits
}

// findRoom returns the nearest cell that is not yet full, or -1.
func (b *balance) findRoom(start int32, open []bool) int32 {
	b.search++
	b.queue, b.reached[start] = append(b.queue[:0], start), b.search
	for i := 0; i < len(b.queue); i++ {
		for _, from := range b.into[b.queue[i]] {
			if b.flows[from].Sign() == 0 {
				continue
			}
			profile := b.routes[from].profile
			for to := b.first[profile]; to < b.first[profile+1]; to++ {
				cell := b.routes[to].cell
				if b.reached[cell] == b.search || b.full[cell] || !open[to] {
					continue
				}
				b.reached[cell], b.via[cell], b.queue = b.search, hop{from, to}, append(b.queue, cell)
				if b.excess[cell].Sign() < 0 {
					return cell
				}
			}
		}
	}
	return -1
}

// shift moves as many people as it can through the cells of the path that findRoom found.
func (b *balance) shift(start, end int32, open []bool) {
	for b.excess[start].Sign() > 0 && b.excess[end].Sign() < 0 {
		most := &b.excess[start]
		if b.excess[end].CmpAbs(most) < 0 {
			most = &b.excess[end]
		}
		for cell := end; cell != start; cell = b.routes[b.via[cell].from].cell {
			if !b.renew(cell, open) {
				return
			}
			if flow := &b.flows[b.via[cell].from]; flow.CmpAbs(most) < 0 {
				most = flow
			}
		}
		amount := b.amount.Abs(most)
		b.excess[start].Sub(&b.excess[start], amount)
		b.excess[end].Add(&b.excess[end], amount)
		for cell := end; cell != start; cell = b.routes[b.via[cell].from].cell {
			from, to := &b.flows[b.via[cell].from], &b.flows[b.via[cell].to]
			from.Sub(from, amount)
			to.Add(to, amount)
		}
	}
}

// renew replaces the hop into a cell, if it is used up, by a later one from the
// same cell. It reports whether there is a hop that can be used.
func (b *balance) renew(cell int32, open []bool) bool {
	last := b.via[cell].from
	if b.flows[last].Sign() > 0 {
		return true
	}
	routes := b.into[b.routes[last].cell]
	at, _ := slices.BinarySearch(routes, last)
	for _, from := range routes[at:] {
		profile := b.routes[from].profile
		for to := b.first[profile]; to < b.first[profile+1]; to++ {
			if b.routes[to].cell == cell && open[to] && b.flows[from].Sign() > 0 {
				b.via[cell] = hop{from, to}
				return true
			}
		}
	}
	return false
}
