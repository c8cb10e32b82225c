package cholesky

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
)

// ridge is the share of each row's diagonal that is added to its pivot. Rows may be
// redundant, and this stands well above what rounding leaves in the pivot of one.
const ridge = 1e-14

// A Factor is the factorisation of a matrix of some pattern. It is not safe for concurrent use.
type Factor struct {
	*Pattern
	// panels has each front's columns of the triangular factor, row after row, with the diagonal inverted.
	panels [][]float64
	// By position:
	diagonal, ridges, solution []float64

	values, weights, gathered []float64
	spare                     [][]triangle // by the length of their capacity in bits
}

// NewFactor returns room for a factorisation.
func (p *Pattern) NewFactor() *Factor {
	n, size := len(p.order), 0
	f := &Factor{
		Pattern: p, panels: make([][]float64, len(p.fronts)), spare: make([][]triangle, 64),
		diagonal: make([]float64, n), ridges: make([]float64, n), solution: make([]float64, n), gathered: make([]float64, n),
	}
	for _, front := range p.fronts {
		size += front.panelSize()
	}
	store := make([]float64, size)
	for i, front := range p.fronts {
		f.panels[i], store = store[:front.panelSize()], store[front.panelSize():]
	}
	return f
}

func (f *front) panelSize() int {
	return f.pivots*(f.pivots+1)/2 + f.pivots*(len(f.positions)-f.pivots)
}

// Factorise takes the matrix that is a diagonal, by row, plus each vector's weight times
// its outer product. It must be positive semidefinite, even without its long vectors,
// and sizes has the order of magnitude of each row's diagonal in it.
func (f *Factor) Factorise(diagonal, sizes, values, weights []float64) {
	f.values, f.weights = values, weights
	// Long vectors magnify rounding by the square of their length.
	share := ridge * float64(max(1, f.longest*f.longest))
	for row, position := range f.position[:len(diagonal)] {
		f.diagonal[position], f.ridges[position] = diagonal[row], share*sizes[row]+math.SmallestNonzeroFloat32
	}
	for _, position := range f.position[len(diagonal):] {
		f.diagonal[position] = 1
	}
	for _, root := range f.roots {
		f.release(f.eliminate(root))
	}
}

func (f *Factor) borrow(n int) triangle {
	size := n * (n + 1) / 2
	spare := &f.spare[bits.Len(uint(size))]
	for i, t := range *spare {
		if cap(t) >= size {
			(*spare)[i], *spare = (*spare)[len(*spare)-1], (*spare)[:len(*spare)-1]
			clear(t[:size])
			return t[:size]
		}
	}
	return make(triangle, size)
}

func (f *Factor) release(t triangle) {
	spare := &f.spare[bits.Len(uint(cap(t)))]
	*spare = append(*spare, t)
}

// eliminate sets the panels of a tree of fronts, and returns the last one's matrix.
func (f *Factor) eliminate(i int32) triangle {
	front := &f.fronts[i]
	var t triangle // borrowed late, so that a chain of fronts holds only two
	for _, c := range front.children {
		update, child := f.eliminate(c), &f.fronts[c]
		if t == nil {
			t = f.borrow(len(front.positions))
		}
		for k, to := range child.inParent {
			into := t.row(int(to))
			for l, value := range update.row(child.pivots + k)[child.pivots:] {
				into[child.inParent[l]] += value
			}
		}
		f.release(update)
	}
	if t == nil {
		t = f.borrow(len(front.positions))
	}
	if len(f.long) > 0 && int(i) == len(f.fronts)-1 {
		floats.Scale(-1, t)
	}
	f.assemble(front, t)
	t.eliminate(len(front.positions), f.ridges[front.positions[0]:][:front.pivots])
	panel := f.panels[i]
	for k := range front.positions {
		panel = panel[copy(panel, t.row(k)[:min(k+1, front.pivots)]):]
	}
	return t
}

func (f *Factor) assemble(front *front, t triangle) {
	for k, position := range front.positions[:front.pivots] {
		t.row(k)[k] += f.diagonal[position]
	}
	for _, c := range front.couplings {
		t[c.at] += math.Sqrt(f.weights[c.vector]) * f.values[c.source]
	}
	rest := front.entries
	for _, v := range front.vectors {
		entries, weight := rest[:f.vectors[v].End-f.vectors[v].Start], f.weights[v]
		values := f.gathered[:len(entries)]
		for k, e := range entries {
			values[k] = f.values[e.source]
			into, scaled := t[e.local*(e.local+1)/2:], weight*values[k]
			for l, other := range entries[:k+1] {
				into[other.local] += scaled * values[l]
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

func (f *Factor) forward(x []float64) {
	for i, panel := range f.panels {
		front := &f.fronts[i]
		own := x[front.positions[0]:][:front.pivots]
		for k := range own {
			own[k], panel = (own[k]-dot(panel[:k], own))*panel[k], panel[k+1:]
		}
		for _, position := range front.positions[len(own):] {
			x[position] -= dot(own, panel)
			panel = panel[len(own):]
		}
	}
}

func (f *Factor) backward(x []float64) {
	for i := len(f.panels) - 1; i >= 0; i-- {
		front, panel := &f.fronts[i], f.panels[i]
		own := x[front.positions[0]:][:front.pivots]
		for k, position := range front.positions[len(own):] {
			subtract(own, x[position], panel[len(own)*(len(own)+1)/2+k*len(own):])
		}
		for k := len(own) - 1; k >= 0; k-- {
			row := triangle(panel).row(k)
			own[k] *= row[k]
			subtract(own[:k], own[k], row)
		}
	}
}
