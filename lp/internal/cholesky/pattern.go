// Package cholesky solves the normal equations of an interior-point method. Their
// matrix is a diagonal plus weighted outer products v·vᵀ of sparse vectors, whose
// numbers change from step to step while their pattern does not.
//
// The factorisation is multifrontal (Duff and Reid 1983), in an order of minimum degree.
// A few long vectors would fill it. Each then gets a row of its own instead, and those
// are eliminated last: with them as the columns of V, the matrix is [H V; Vᵀ −I].
package cholesky

import (
	"cmp"
	"slices"
)

// A Span is a vector: the entries from Start up to End in the lists of rows and values.
// Spans may overlap, but no row appears twice in one.
type Span struct{ Start, End int32 }

// A Pattern is the plan of a factorisation. It is safe for concurrent use.
type Pattern struct {
	rows    []int32
	vectors []Span
	long    []int32 // the vectors that have a row, after the matrix's own
	// order has the rows as they are eliminated, and position is its inverse.
	order, position []int32
	fronts          []front // children come before their parent
	roots           []int32
	work            float64
	longest         int
}

// A front is a dense matrix in which some consecutive positions are eliminated.
type front struct {
	positions []int32 // ascending, so the pivots are first
	pivots    int
	children  []int32
	inParent  []int32 // where each position that is not a pivot is in the parent
	// vectors are those whose first row is a pivot, and entries has theirs in turn, each one's by position.
	vectors []int32
	entries []entry
	// couplings has the entries of long vectors in the pivots' rows.
	couplings []coupling
}

// A coupling is a place in a front's triangle, with its vector and its place in the list of values.
type coupling struct{ at, vector, source int32 }

// An entry is a place in a front, with its place in the list of values.
type entry struct{ local, source int32 }

// NewPattern plans for n rows, roughly if that is allowed and quicker. It keeps both lists.
// It returns nil if a factorisation would take more than mostWork multiplications.
func NewPattern(n int, rows []int32, vectors []Span, mayBeRough bool, mostWork float64) *Pattern {
	manyEntries := int32(8)
	for _, span := range vectors {
		manyEntries = max(manyEntries, (span.End-span.Start)/4)
	}
	var all, short, long []int32
	for v, span := range vectors {
		if all = append(all, int32(v)); mayBeRough && span.End-span.Start >= manyEntries {
			long = append(long, int32(v))
		} else {
			short = append(short, int32(v))
		}
	}
	g := newGraph(n + min(len(long), n))
	for _, v := range short {
		g.join(rows[vectors[v].Start:vectors[v].End])
	}
	var apart *Pattern
	if len(long) > 0 && len(long) <= n {
		apart = &Pattern{rows: rows, vectors: vectors, long: long}
		apart.plan(g.clone(), n, short)
	}
	for _, v := range long {
		g.join(rows[vectors[v].Start:vectors[v].End])
	}
	p := &Pattern{rows: rows, vectors: vectors}
	if p.plan(g, n, all); apart != nil && apart.work < p.work {
		p, all = apart, short
	}
	if p.work > mostWork {
		return nil
	}
	p.distribute(all)
	return p
}

// plan finds the fronts and the work, given the graph of the short vectors.
func (p *Pattern) plan(g *graph, n int, short []int32) {
	for k, v := range p.long {
		p.longest = max(p.longest, len(p.rowsOf(v)))
		for _, row := range p.rowsOf(v) {
			g.neighbours[row].add(int32(n + k))
		}
	}
	p.plant(amalgamate(g.eliminate(n, len(p.long)), n), n+len(p.long))
	const scattered = 4 // what a multiplication costs outside the dense loops
	for _, f := range p.fronts {
		size, rest := float64(len(f.positions)), float64(len(f.positions)-f.pivots)
		p.work += (size*size*size-rest*rest*rest)/6 + 2*scattered*size*size/2
	}
	for _, v := range short {
		length := float64(len(p.rowsOf(v)))
		p.work += scattered * length * length / 2
	}
}

// Work is about the number of multiplications in a factorisation.
func (p *Pattern) Work() float64 { return p.work }

func (p *Pattern) rowsOf(vector int32) []int32 {
	return p.rows[p.vectors[vector].Start:p.vectors[vector].End]
}

// plant numbers the rows so that each front's pivots follow those of its children.
func (p *Pattern) plant(roots []*supernode, n int) {
	p.position = make([]int32, n)
	var nodes []*supernode
	var visit func(s *supernode) int32
	visit = func(s *supernode) int32 {
		var f front
		for _, child := range s.children {
			f.children = append(f.children, visit(child))
		}
		for _, row := range s.pivots {
			p.position[row], p.order = int32(len(p.order)), append(p.order, row)
		}
		p.fronts, nodes = append(p.fronts, f), append(nodes, s)
		return int32(len(p.fronts) - 1)
	}
	for _, root := range roots {
		p.roots = append(p.roots, visit(root))
	}
	for i, s := range nodes {
		f := &p.fronts[i]
		f.positions, f.pivots = slices.Concat(s.pivots, s.border), len(s.pivots)
		for k, row := range f.positions {
			f.positions[k] = p.position[row]
		}
		slices.Sort(f.positions[f.pivots:])
	}
}

// distribute gives each vector to the front of its first row, which has all its others.
func (p *Pattern) distribute(short []int32) {
	frontOf, local := make([]int32, len(p.order)), make([]int32, len(p.order))
	for i, f := range p.fronts {
		for _, position := range f.positions[:f.pivots] {
			frontOf[position] = int32(i)
		}
	}
	homes, vectors, entries, total := make([]int32, len(short)), make([]int, len(p.fronts)), make([]int, len(p.fronts)), 0
	for k, v := range short {
		rows, first := p.rowsOf(v), int32(len(p.order)-1)
		for _, row := range rows {
			first = min(first, p.position[row])
		}
		homes[k] = frontOf[first]
		vectors[homes[k]]++
		entries[homes[k]] += len(rows)
		total += len(rows)
	}
	vectorStore, entryStore := make([]int32, len(short)), make([]entry, total)
	for i := range p.fronts {
		p.fronts[i].vectors, vectorStore = vectorStore[:0:vectors[i]], vectorStore[vectors[i]:]
		p.fronts[i].entries, entryStore = entryStore[:0:entries[i]], entryStore[entries[i]:]
	}
	for k, v := range short {
		p.fronts[homes[k]].vectors = append(p.fronts[homes[k]].vectors, v)
	}
	for k, v := range p.long {
		for at, row := range p.rowsOf(v) {
			f := &p.fronts[frontOf[p.position[row]]]
			own, _ := slices.BinarySearch(f.positions, p.position[len(p.order)-len(p.long)+k])
			start := len(f.positions) * int(p.position[row]-f.positions[0])
			f.couplings = append(f.couplings, coupling{int32(start + own), v, p.vectors[v].Start + int32(at)})
		}
	}
	for i := range p.fronts {
		f := &p.fronts[i]
		for k, position := range f.positions {
			local[position] = int32(k)
		}
		for _, v := range f.vectors {
			first := len(f.entries)
			for k, row := range p.rowsOf(v) {
				f.entries = append(f.entries, entry{local[p.position[row]], p.vectors[v].Start + int32(k)})
			}
			slices.SortFunc(f.entries[first:], func(a, b entry) int { return cmp.Compare(a.local, b.local) })
		}
		for _, c := range f.children {
			child := &p.fronts[c]
			child.inParent = slices.Clone(child.positions[child.pivots:])
			for k, position := range child.inParent {
				child.inParent[k] = local[position]
			}
		}
	}
}

// IsRough reports whether a solution may be right to only a few digits, because of long vectors.
func (p *Pattern) IsRough() bool { return len(p.long) > 0 }
