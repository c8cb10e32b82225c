// Package cholesky solves the normal equations of an interior-point method. Their
// matrix is a diagonal plus weighted outer products v·vᵀ of sparse vectors, whose
// numbers change from step to step while their pattern does not.
//
// The factorisation is supernodal and left-looking (Ng and Peyton 1993), in an order of minimum degree.
// A few long vectors would fill it. Each then gets a row of its own instead, and those
// are eliminated last: with them as the columns of V, the matrix is [H V; Vᵀ −I].
package cholesky

import (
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
	fronts          []front
	// entries has those of the short vectors, each one's by position.
	entries []entry
	work    float64
	longest int
}

// A front is some consecutive positions that are eliminated together, in a dense panel.
type front struct {
	positions []int32 // ascending, so the pivots are first
	pivots    int
	// These reach the pivots' rows.
	updates   []update
	tails     []tail
	couplings []coupling
}

// An update is the positions of an earlier front, from some first one on.
type update struct{ front, first int32 }

// A tail is the last entries of a short vector.
type tail struct{ vector, start, end int32 }

// A coupling is an entry of a long vector: its place in a panel, and in the list of values.
type coupling struct{ at, vector, source int32 }

// An entry has its place in the list of values.
type entry struct{ position, source int32 }

// NewPattern plans for n rows, roughly if that is allowed and quicker. It keeps both lists.
// It returns nil if a factorisation would take more than mostWork multiplications.
func NewPattern(n int, rows []int32, vectors []Span, mayBeRough bool, mostWork float64) *Pattern {
	manyEntries := int32(8)
	for _, span := range vectors {
		manyEntries = max(manyEntries, (span.End-span.Start)/4)
	}
	all := upTo(len(vectors))
	var short, long []int32
	for v, span := range vectors {
		if mayBeRough && span.End-span.Start >= manyEntries {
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

// Dense returns a pattern of one front for more vectors in the same rows, which needs no search
// for an order. It returns nil if that would add more than some work to each factorisation.
func (p *Pattern) Dense(rows []int32, vectors []Span, mostAdded float64) *Pattern {
	n := len(p.order) - len(p.long)
	dense := &Pattern{rows: rows, vectors: vectors}
	dense.plant([]*supernode{{pivots: upTo(n)}}, n)
	if dense.frontWork() > p.frontWork()+mostAdded {
		return nil
	}
	all := upTo(len(vectors))
	dense.measure(all)
	dense.distribute(all)
	return dense
}

func upTo(n int) []int32 {
	list := make([]int32, n)
	for i := range list {
		list[i] = int32(i)
	}
	return list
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
	p.measure(short)
}

// scattered is what a multiplication costs outside the dense loops.
const scattered = 4

func (p *Pattern) measure(short []int32) {
	p.work = p.frontWork()
	for _, v := range short {
		length := float64(len(p.rowsOf(v)))
		p.work += scattered * length * length / 2
	}
}

func (p *Pattern) frontWork() (work float64) {
	for _, f := range p.fronts {
		size, rest := float64(len(f.positions)), float64(len(f.positions)-f.pivots)
		work += (size*size*size-rest*rest*rest)/6 + scattered*size*size
	}
	return work
}

// Work is about the number of multiplications in a factorisation.
func (p *Pattern) Work() float64 { return p.work }

func (p *Pattern) rowsOf(vector int32) []int32 {
	return p.rows[p.vectors[vector].Start:p.vectors[vector].End]
}

// plant numbers the rows, front by front.
func (p *Pattern) plant(nodes []*supernode, n int) {
	p.order, p.position, p.fronts = make([]int32, 0, n), make([]int32, n), make([]front, len(nodes))
	for _, s := range nodes {
		for _, row := range s.pivots {
			p.position[row], p.order = int32(len(p.order)), append(p.order, row)
		}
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

// distribute tells each front what reaches its pivots' rows.
func (p *Pattern) distribute(short []int32) {
	frontOf := make([]int32, len(p.order))
	for i, f := range p.fronts {
		for _, position := range f.positions[:f.pivots] {
			frontOf[position] = int32(i)
		}
	}
	for i, f := range p.fronts {
		for k := f.pivots; k < len(f.positions); k++ {
			if later := frontOf[f.positions[k]]; later != frontOf[f.positions[k-1]] {
				p.fronts[later].updates = append(p.fronts[later].updates, update{int32(i), int32(k)})
			}
		}
	}
	for k, v := range p.long {
		for at, row := range p.rowsOf(v) {
			f := &p.fronts[frontOf[p.position[row]]]
			own, _ := slices.BinarySearch(f.positions, p.position[len(p.order)-len(p.long)+k])
			start := len(f.positions) * int(p.position[row]-f.positions[0])
			f.couplings = append(f.couplings, coupling{int32(start + own), v, p.vectors[v].Start + int32(at)})
		}
	}
	vectors, counts, total := p.sortEntries(short), make([]int, len(p.fronts)), 0
	eachTail := func(visit func(front int32, t tail)) {
		for _, t := range vectors {
			for last := int32(-1); t.start < t.end; t.start++ {
				if i := frontOf[p.entries[t.start].position]; i != last {
					last = i
					visit(i, t)
				}
			}
		}
	}
	eachTail(func(i int32, _ tail) { counts[i], total = counts[i]+1, total+1 })
	store := make([]tail, total)
	for i, count := range counts {
		p.fronts[i].tails, store = store[:0:count], store[count:]
	}
	eachTail(func(i int32, t tail) { p.fronts[i].tails = append(p.fronts[i].tails, t) })
}

// sortEntries sets the entries, and returns the vectors whole. They are in order
// of length, since the processor then foresees where each loop over one ends.
func (p *Pattern) sortEntries(short []int32) []tail {
	starts, total := make([]int, len(p.order)+2), 0
	for _, v := range short {
		starts[len(p.rowsOf(v))+1]++
		total += len(p.rowsOf(v))
	}
	for length := range len(starts) - 1 {
		starts[length+1] += starts[length]
	}
	vectors := make([]tail, len(short))
	for _, v := range short {
		vectors[starts[len(p.rowsOf(v))]].vector = v
		starts[len(p.rowsOf(v))]++
	}
	p.entries = make([]entry, 0, total)
	var keys []uint64
	for i, t := range vectors {
		keys = keys[:0]
		for k, row := range p.rowsOf(t.vector) {
			keys = append(keys, uint64(p.position[row])<<32|uint64(p.vectors[t.vector].Start+int32(k)))
		}
		slices.Sort(keys)
		for _, key := range keys {
			p.entries = append(p.entries, entry{int32(key >> 32), int32(key)})
		}
		vectors[i].start, vectors[i].end = int32(len(p.entries)-len(keys)), int32(len(p.entries))
	}
	return vectors
}

// IsRough reports whether a solution may be right to only a few digits, because of long vectors.
func (p *Pattern) IsRough() bool { return len(p.long) > 0 }
