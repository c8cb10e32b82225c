package response

import (
	"cmp"
	"slices"
)

// An Arc is a run of a network's edges. A population is a flow along the arcs.
type Arc struct {
	// From and To are junctions, or [Terminal] for the root and the sink.
	From, To int
	// Cells are those that the arc names, in order, numbered as in [Model.Cells].
	Cells []int32
	// Values has what the arc pays of each quantity, rounded. It must not be modified.
	Values []float64
}

// Arcs writes a network of some quantities with few nodes, for a linear program that
// has a row for each junction. Every arc into a junction comes before any out of it.
// It leaves out the types that would be in a banned cell, if there are any.
func (s *Space) Arcs(banned []bool, quantities ...Quantity) (arcs []Arc, junctions int, err error) {
	// Taking a trial by treatments spares the program from pairing up their outcomes,
	// which is worth a somewhat larger network.
	others, monotone := s.besideMonotone()
	if budget := min(4*s.sizeByArms(), MaxEdges); s.model.IsInstrument() && s.sizeByTreatments(monotone) < budget {
		if b := s.buildByTreatments(Evidence{Banned: banned}, quantities, others, monotone, int(2*budget)); !b.exhausted() {
			arcs, junctions = b.finish().leanestArcs(s.model.shape.Cells())
			return arcs, junctions, nil
		}
	}
	n, err := s.NetworkAvoiding(banned, quantities...)
	if err != nil {
		return nil, 0, err
	}
	arcs, junctions = n.leanestArcs(s.model.shape.Cells())
	return arcs, junctions, nil
}

// Unasked lists the treatments of a trial whose outcomes neither some quantities nor the assumptions
// are about, but for exclusion. Making those outcomes the lowest leaves any type allowed, and no worse.
// If nothing is about the treatment taken either, they are alike, and any one can stand for them all.
func (s *Space) Unasked(quantities ...Quantity) (treatments []int, alike bool) {
	if !s.model.isTrial() {
		return nil, false
	}
	read := map[int32]bool{}
	for _, part := range s.subspaces(quantities) {
		for _, statement := range part.statements {
			statement.addSlots(read)
		}
		for _, q := range part.quantities {
			q.term.addSlots(read)
		}
	}
	shape := s.model.shape
	asked, alike := make([]bool, shape.Treatments), true
	for slot := range read {
		if int(slot) < shape.Arms {
			alike = false
		} else {
			asked[(int(slot)-shape.Arms)%shape.Treatments] = true
		}
	}
	for x := range asked {
		if !asked[x] {
			treatments = append(treatments, x)
		}
	}
	return treatments, alike
}

// SimplexWork is about the cost of solving a program of some rows and arcs. The
// pivots grow with the rows, and each costs about as much for a row as for five arcs.
func SimplexWork(rows, arcs int) float64 { return float64(rows) * float64(5*rows+arcs) }

// leanestArcs trades junctions for arcs if the junctions are most of the work.
func (n *Network) leanestArcs(cells int) (arcs []Arc, junctions int) {
	arcs, junctions = n.arcs(8)
	if junctions <= cells || len(arcs) > 20*junctions {
		return arcs, junctions
	}
	if more, fewer := n.arcs(32); SimplexWork(cells+fewer, len(more)) < SimplexWork(cells+junctions, len(arcs)) {
		return more, fewer
	}
	return arcs, junctions
}

// arcs bypasses a node if that adds few arcs, so a small network becomes a list of its types.
func (n *Network) arcs(fewArcs int) (arcs []Arc, junctions int) {
	root := len(n.starts) - 2
	start := Arc{From: Terminal, Values: make([]float64, n.quantities)}
	arriving := make([][]Arc, root+1)
	arriving[root] = []Arc{start}
	for node := root; node > sink; node-- {
		in, out := distinct(arriving[node]), n.edges[n.starts[node]:n.starts[node+1]]
		if len(in)*len(out) > len(in)+len(out)+fewArcs {
			arcs = appendEnded(arcs, in, junctions)
			start.From = junctions
			in = []Arc{start}
			junctions++
		}
		for _, e := range out {
			for _, arc := range in {
				arriving[e.to] = append(arriving[e.to], n.extend(arc, n.labels[e.label]))
			}
		}
		arriving[node] = nil
	}
	if root == sink {
		return nil, 0
	}
	return appendEnded(arcs, distinct(arriving[sink]), Terminal), junctions
}

func (n *Network) extend(arc Arc, l label) Arc {
	if l.cell != none {
		at, _ := slices.BinarySearch(arc.Cells, l.cell)
		arc.Cells = slices.Insert(slices.Clip(arc.Cells), at, l.cell)
	}
	if l.payout != 0 {
		arc.Values = slices.Clone(arc.Values)
		for k := range arc.Values {
			arc.Values[k] += n.roundedPayouts[int(l.payout)*n.quantities+k]
		}
	}
	return arc
}

// distinct drops the arcs into a node that repeat another.
func distinct(arcs []Arc) []Arc {
	compare := func(a, b Arc) int {
		return cmp.Or(a.From-b.From, slices.Compare(a.Cells, b.Cells), slices.Compare(a.Values, b.Values))
	}
	slices.SortFunc(arcs, compare)
	return slices.CompactFunc(arcs, func(a, b Arc) bool { return compare(a, b) == 0 })
}

func appendEnded(arcs, more []Arc, to int) []Arc {
	for _, arc := range more {
		arc.To = to
		arcs = append(arcs, arc)
	}
	return arcs
}
