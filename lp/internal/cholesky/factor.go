package cholesky

import (
	"math"
	"math/bits"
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
	panels []triangle
	store  []float64
	// By position:
	diagonal, ridges, solution []float64

	values, weights, gathered []float64
	spare                     [][][]float64 // by the length of their capacity in bits
}

// NewFactor returns room for a factorisation. It takes over the memory of an old one, which may be nil.
func (p *Pattern) NewFactor(old *Factor) *Factor {
	n, size := len(p.order), 0
	f := &Factor{
		Pattern: p, panels: make([]triangle, len(p.fronts)), spare: make([][][]float64, 64),
		diagonal: make([]float64, n), ridges: make([]float64, n), solution: make([]float64, n), gathered: make([]float64, n),
	}
	for _, front := range p.fronts {
		size += front.panelSize()
	}
	if old != nil {
		f.store, f.spare = old.store, old.spare
	}
	f.store = slices.Grow(f.store[:0], size)[:size]
	store := f.store
	for i, front := range p.fronts {
		f.panels[i], store = triangle{len(front.positions), store[:front.panelSize()]}, store[front.panelSize():]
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
	for _, root := range f.roots {
		f.eliminate(root)
	}
}

// borrow returns zeros for a front. One that is all pivots is worked in its panel.
func (f *Factor) borrow(i int32) triangle {
	n := f.panels[i].n
	if n == f.fronts[i].pivots {
		clear(f.panels[i].entries)
		return f.panels[i]
	}
	size := n * n
	spare := &f.spare[bits.Len(uint(size))]
	for k, entries := range *spare {
		if cap(entries) >= size {
			*spare = slices.Delete(*spare, k, k+1)
			clear(entries[:size])
			return triangle{n, entries[:size]}
		}
	}
	return triangle{n, make([]float64, size)}
}

func (f *Factor) release(t triangle) {
	spare := &f.spare[bits.Len(uint(cap(t.entries)))]
	*spare = append(*spare, t.entries)
}

// eliminate sets the panels of a tree of fronts, and returns the last one's matrix.
func (f *Factor) eliminate(i int32) triangle {
	front := &f.fronts[i]
	var t triangle // borrowed late, so that a chain of fronts holds only two
	for _, c := range front.children {
		update, child := f.eliminate(c), &f.fronts[c]
		if t.n == 0 {
			t = f.borrow(i)
		}
		for k, to := range child.inParent {
			into, places := t.entries[t.n*int(to):], child.inParent[k:]
			for l, value := range update.row(child.pivots + k)[:len(places)] {
				into[places[l]] += value
			}
		}
		f.release(update)
	}
	if t.n == 0 {
		t = f.borrow(i)
	}
	if len(f.long) > 0 && int(i) == len(f.fronts)-1 {
		floats.Scale(-1, t.entries)
	}
	f.assemble(front, t)
	t.eliminate(f.ridges[front.positions[0]:][:front.pivots], f.gathered)
	copy(f.panels[i].entries, t.entries)
	return t
}

func (f *Factor) assemble(front *front, t triangle) {
	for k, position := range front.positions[:front.pivots] {
		t.row(k)[0] += f.diagonal[position]
	}
	for _, c := range front.couplings {
		t.entries[c.at] += math.Sqrt(f.weights[c.vector]) * f.values[c.source]
	}
	rest := front.entries
	for _, v := range front.vectors {
		entries, weight := rest[:f.vectors[v].End-f.vectors[v].Start], f.weights[v]
		values := f.gathered[:len(entries)]
		for k, e := range slices.Backward(entries) {
			values[k] = f.values[e.source]
			into, scaled, later := t.entries[t.n*int(e.local):], weight*values[k], values[k:]
			for l, other := range entries[k:] {
				into[other.local] += scaled * later[l]
			}
		}
		rest = rest[len(entries):]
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
