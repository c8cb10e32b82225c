package cholesky

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ridge is the share of each row's diagonal that is added to its pivot. Rows may be
// redundant, and this stands well above what rounding leaves in the pivot of one.
const ridge = 1e-14

// A Factor is the factorisation of a matrix of some pattern. It is not safe for concurrent use.
type Factor struct {
	*Pattern
	// panels has each front's rows of the triangular factor, with the diagonal inverted.
	panels []panel
	store  []float64
	// By position:
	diagonal, ridges, solution []float64
	local                      []int32 // its place in the front in hand

	values, weights, gathered []float64
	places                    []int32
}

// NewFactor returns room for a factorisation. It takes over the memory of an old one, which may be nil.
func (p *Pattern) NewFactor(old *Factor) *Factor {
	n := len(p.order)
	f := &Factor{
		Pattern: p, panels: make([]panel, len(p.fronts)), local: make([]int32, n), places: make([]int32, n),
		diagonal: make([]float64, n), ridges: make([]float64, n), solution: make([]float64, n), gathered: make([]float64, n),
	}
	if old != nil {
		f.store = old.store
	}
	size := 0
	for _, front := range p.fronts {
		size += front.panelSize()
	}
	f.store = slices.Grow(f.store[:0], size)[:size]
	store := f.store
	for i, front := range p.fronts {
		f.panels[i], store = panel{len(front.positions), front.pivots, store[:front.panelSize()]}, store[front.panelSize():]
	}
	return f
}

func (f *front) panelSize() int { return f.pivots * len(f.positions) }

// Factorise takes the matrix that is a diagonal, by row, plus each vector's weight times
// its outer product. It must be positive semidefinite, even without its long vectors,
// and sizes has the order of magnitude of each row's diagonal in it.
func (f *Factor) Factorise(diagonal, sizes, values, weights []float64) {
	f.values, f.weights = values, weights
	// Long vectors magnify rounding with their length.
	share := ridge * float64(max(1, 10*f.longest))
	for row, position := range f.position[:len(diagonal)] {
		f.diagonal[position], f.ridges[position] = diagonal[row], share*sizes[row]+math.SmallestNonzeroFloat32
	}
	for _, position := range f.position[len(diagonal):] {
		f.diagonal[position] = 1
	}
	for i, p := range f.panels {
		front := &f.fronts[i]
		for k, position := range front.positions {
			f.local[position] = int32(k)
		}
		clear(p.entries)
		for _, u := range front.updates {
			f.update(p, u)
		}
		if f.IsRough() && i == len(f.fronts)-1 {
			floats.Scale(-1, p.entries)
		}
		f.assemble(p, front)
		p.eliminate(f.ridges[front.positions[0]:])
	}
}

// update takes from the panel in hand what an earlier front accounts for.
func (f *Factor) update(p panel, u update) {
	earlier, positions := f.panels[u.front], f.fronts[u.front].positions[u.first:]
	places := f.places[:len(positions)]
	for k, position := range positions {
		places[k] = f.local[position]
	}
	for k := 0; k < len(places) && int(places[k]) < p.rows; k++ {
		row, rest := int(places[k]), places[k:]
		if int(rest[len(rest)-1]) == row+len(rest)-1 {
			earlier.subtractProducts(p.row(row), earlier.rows, int(u.first)+k)
		} else {
			earlier.scatterProducts(p.entries[row*p.n:], rest, int(u.first)+k, f.gathered)
		}
	}
}

// assemble adds the matrix's own rows to the panel in hand.
func (f *Factor) assemble(p panel, front *front) {
	for k, position := range front.positions[:front.pivots] {
		p.row(k)[0] += f.diagonal[position]
	}
	for _, c := range front.couplings {
		p.entries[c.at] += math.Sqrt(f.weights[c.vector]) * f.values[c.source]
	}
	for _, t := range front.tails {
		entries, weight := f.entries[t.start:t.end], f.weights[t.vector]
		values, places := f.gathered[:len(entries)], f.places[:len(entries)]
		for k := len(entries) - 1; k >= 0; k-- {
			values[k], places[k] = f.values[entries[k].source], f.local[entries[k].position]
			if int(places[k]) < p.rows {
				addScattered(p.entries[p.n*int(places[k]):], places[k:], weight*values[k], values[k:])
			}
		}
	}
}

func addScattered(into []float64, places []int32, multiple float64, values []float64) {
	for l, value := range values[:len(places)] {
		into[places[l]] += multiple * value
	}
}

// Solve overwrites a right-hand side with the solution.
func (f *Factor) Solve(rhs []float64) {
	x := f.solution
	last := x[len(rhs):]
	clear(last)
	for row, value := range rhs {
		x[f.position[row]] = value
	}
	f.forward(x)
	floats.Scale(-1, last)
	f.backward(x)
	for row := range rhs {
		rhs[row] = x[f.position[row]]
	}
}

// gather returns what a vector has at a front's positions. The slice is reused.
func (f *Factor) gather(x []float64, front *front) []float64 {
	own := f.gathered[:len(front.positions)]
	for k, position := range front.positions {
		own[k] = x[position]
	}
	return own
}

func (f *Factor) forward(x []float64) {
	for i, panel := range f.panels {
		front := &f.fronts[i]
		own := f.gather(x, front)
		for k := range front.pivots {
			row := panel.row(k)
			own[k] *= row[0]
			subtract(own[k+1:], own[k], row[1:])
		}
		for k, position := range front.positions {
			x[position] = own[k]
		}
	}
}

func (f *Factor) backward(x []float64) {
	for i, panel := range slices.Backward(f.panels) {
		front := &f.fronts[i]
		own := f.gather(x, front)
		for k := front.pivots - 1; k >= 0; k-- {
			row := panel.row(k)
			own[k] = (own[k] - dot(row[1:], own[k+1:])) * row[0]
		}
		copy(x[front.positions[0]:], own[:front.pivots])
	}
}
