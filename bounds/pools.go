package bounds

import (
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// A pooling divides one sample's cells among pools. A program that matches only
// each pool's total is a relaxation, whose duals are the same throughout a pool
// but for the offsets.
type pooling struct {
	// pool has a number from 0 up for each cell. An empty cell's means nothing.
	pool []int
	// offsets has what each cell's dual is above its pool's, or is nil if that is always 0.
	offsets []*big.Rat
}

// firstPools pools all the cells of each free arm, and keeps those of the others apart.
func (f *pooledForm) firstPools() []pooling {
	all := make([]pooling, len(f.arms))
	for i, a := range f.arms {
		all[i].pool = make([]int, len(a.Cells))
		if !f.separation.Free[a.Z] {
			all[i].separate()
		}
	}
	return all
}

// separate gives each cell a pool of its own.
func (p pooling) separate() {
	for cell := range p.pool {
		p.pool[cell] = cell
	}
}

// addNaturalRows adds the rows on which the natural bounds rest: for each treatment
// and outcome, one for its cell in the arm where it is most common, if that is free.
// If several arms tie, the row is their sum, so that its dual is shared among them.
func (f *pooledForm) addNaturalRows() {
	f.rhs = []*big.Rat{everyoneRow: one}
	for _, a := range f.arms {
		f.naturalRows = append(f.naturalRows, make([]int, len(a.Cells)))
	}
	rows := make([]int, len(f.fullest))
	for i, a := range f.arms {
		for cell, c := range a.Cells {
			if !a.isOccupied(cell) || c.Partial() {
				continue
			}
			complete := c.X*f.shape.Outcomes + c.Y
			if a.targets[cell] < f.fullest[complete].share || !f.separation.Free[a.Z] {
				continue
			}
			if rows[complete] == everyoneRow {
				rows[complete], f.rhs = len(f.rhs), append(f.rhs, zero)
			}
			f.rhs[rows[complete]], f.naturalRows[i][cell] = plus(f.rhs[rows[complete]], a.shares.At(cell)), rows[complete]
		}
	}
}

// split divides the pools that a set of an arm's cells cuts across, and reports whether it cut any.
func (p pooling) split(a *arm, set []bool) bool {
	pools := slices.Max(p.pool) + 1
	outside, moved, next := make([]bool, pools), make([]int, pools), pools
	for cell, inSet := range set {
		if !inSet && a.isOccupied(cell) {
			outside[p.pool[cell]] = true
		}
	}
	for cell, inSet := range set {
		if from := p.pool[cell]; inSet && outside[from] {
			if moved[from] == 0 {
				moved[from] = next
				next++
			}
			p.pool[cell] = moved[from]
		}
	}
	return next > pools
}

// splitOn splits the pools by the sets of cells that a fit overfills.
func (s *pooledSearch) splitOn(f *fit) {
	for i := range f.arms {
		a := &f.arms[i]
		s.flow.reset(a.roadMap, 64)
		for cell, target := range a.targets {
			s.flow.excess[cell].SetInt64(-int64(target * (1 + 1e-6) * (1 << unitBits)))
		}
		open := make([]bool, len(a.routes))
		for k, r := range a.routes {
			excess := &s.flow.excess[r.cell]
			excess.Add(excess, s.flow.flows[k].SetInt64(int64(f.shares[r.profile]*a.splits[k]*(1<<unitBits))))
			open[k] = a.splits[k] > 0
		}
		if !s.flow.settle(open) {
			s.pools[i].split(a.arm, s.flow.full)
		}
	}
}

func (s *pooledSearch) connect(f *fit) {
	for i := range s.pools {
		s.pools[i] = s.connected(f, i)
	}
}

// connected divides a sample's pools into the sets of cells between which a fit
// has people to move. If the fit is optimal, the routes that a profile uses cost
// the same beyond their cells' duals, and that gives the offsets.
func (s *pooledSearch) connected(f *fit, i int) pooling {
	a, old := &f.arms[i], s.pools[i].pool
	p, members := pooling{pool: make([]int, a.cells)}, make([][]int32, a.cells)
	for cell := range p.pool {
		p.pool[cell], members[cell] = cell, []int32{int32(cell)}
	}
	extras := s.separation.Extras[a.Z]
	if extras != nil {
		p.offsets = slices.Repeat([]*big.Rat{zero}, a.cells)
	}
	beyond := func(r route) *big.Rat {
		return minus(s.exactCost(extras, s.taking(s.person, f.profiles, a.Z, r)), p.offsets[r.cell])
	}
	join := func(kept, moved route) {
		if len(members[p.pool[kept.cell]]) < len(members[p.pool[moved.cell]]) {
			kept, moved = moved, kept
		}
		to, from := p.pool[kept.cell], p.pool[moved.cell]
		if extras != nil {
			shift := minus(beyond(moved), beyond(kept))
			for _, cell := range members[from] {
				p.offsets[cell] = plus(p.offsets[cell], shift)
			}
		}
		for _, cell := range members[from] {
			p.pool[cell] = to
		}
		members[to] = append(members[to], members[from]...)
	}
	const least = 1e-4 // of a cell, on a route that is not dying out
	used := func(k int) bool {
		r := a.routes[k]
		return f.shares[r.profile]*a.splits[k] > least*a.targets[r.cell]
	}
	for k, r := range a.routes {
		for other := int(a.first[r.profile]); other < k; other++ {
			if cell := a.routes[other].cell; p.pool[cell] != p.pool[r.cell] && old[cell] == old[r.cell] && used(k) && used(other) {
				join(a.routes[other], r)
			}
		}
	}
	// A cell that has a natural row to itself needs no pool of its own.
	largest := 0
	for _, pool := range p.pool {
		if len(members[pool]) > len(members[p.pool[largest]]) {
			largest = pool
		}
	}
	for cell, row := range s.naturalRows[i] {
		if extras == nil && row != everyoneRow && lp.Float(s.rhs[row]) == a.targets[cell] && len(members[p.pool[cell]]) == 1 && old[cell] == old[largest] {
			p.pool[cell] = p.pool[largest]
		}
	}
	return p
}

// everyoneRow is the row in which all types add up to 1.
const everyoneRow = 0

// addRows adds a row for each pool but the largest, which the others imply, and
// returns each cell's row, or everyoneRow if it has none.
func (p pooling) addRows(a *arm, rhs *[]*big.Rat) []int {
	rowOf, sizes := make([]int, len(p.pool)), make([]int, slices.Max(p.pool)+1)
	if len(sizes) == 1 {
		return rowOf
	}
	totals, rows := lp.Vector{Num: make([]big.Int, len(sizes)), Den: a.shares.Den}, make([]int, len(sizes))
	for cell, pool := range p.pool {
		sizes[pool] += a.shares.Num[cell].Sign()
		totals.Num[pool].Add(&totals.Num[pool], &a.shares.Num[cell])
	}
	largest := slices.Index(sizes, slices.Max(sizes))
	for pool, size := range sizes {
		if size > 0 && pool != largest {
			rows[pool], *rhs = len(*rhs), append(*rhs, totals.At(pool))
		}
	}
	for cell, pool := range p.pool {
		rowOf[cell] = rows[pool]
	}
	return rowOf
}
