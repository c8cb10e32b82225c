package table

import (
	"math/big"
	"slices"
	"sync"
	"unsafe"
	"weak"
)

// A Sample is one multinomial draw: an arm within a stratum, and in two-sample
// data within one of the two samples.
type Sample struct {
	Stratum, Z int
	// Cells are the sample's cells in the order of [Table.Cells].
	Cells []Cell
	// Size is the number of participants, or 0 for probabilities.
	Size int64
	// Total is the sum of the cells' weights. It is positive.
	Total *big.Rat
}

// measured says which of X and Y a sample records.
type measured struct{ x, y bool }

var (
	oneSample  = []measured{{true, true}}
	twoSamples = []measured{{x: true}, {y: true}}
)

func (t *Table) parts() []measured {
	if t.twoSample {
		return twoSamples
	}
	return oneSample
}

func (t *Table) appendCells(cells []Cell, stratum, z int, part measured) []Cell {
	xs, ys := len(t.X.Levels), len(t.Y.Levels)
	if t.compact && t.weights == nil { // every cell is complete
		for x := range xs {
			for y := range ys {
				cells = append(cells, Cell{stratum, z, x, y})
			}
		}
		return cells
	}
	add := func(x, y int) {
		c := Cell{stratum, z, x, y}
		// Someone may be counted in a cell that has no weight.
		if !c.Partial() || !t.Empty(c) || t.Count(c) > 0 {
			cells = append(cells, c)
		}
	}
	// The stand-ins come after the levels.
	addOutcomes := func(x int) {
		if !part.y {
			add(x, Unmeasured)
			return
		}
		for y := range ys {
			add(x, y)
		}
		for y := range max(1, ys-1) {
			add(x, AtLeast(y))
		}
		for y := 0; y < ys && t.recorded != nil; y++ {
			add(x, Imputed(y))
		}
	}
	if !part.x {
		addOutcomes(Unmeasured)
		return cells
	}
	for x := range xs {
		addOutcomes(x)
	}
	addOutcomes(Missing)
	return cells
}

// knownSamples are those of one table, and not of the copies that are made of it. They
// are several times its size, so it shares them only while some caller holds them.
type knownSamples struct {
	of     *Table
	lock   sync.Mutex
	first  weak.Pointer[Sample]
	length int
}

func (t *Table) forgetSamples() {
	if t.NumStrata() > 1 && (t.known == nil || t.known.of != t || t.known.length > 0) {
		t.known = &knownSamples{of: t}
	}
}

// Samples returns the table's multinomial samples by stratum and arm, leaving
// out those with nobody in them. They may be shared, and must not be modified.
func (t *Table) Samples() []Sample {
	known := t.known
	if known == nil || known.of != t || t.weights != nil {
		return t.listSamples()
	}
	known.lock.Lock()
	defer known.lock.Unlock()
	if first := known.first.Value(); first != nil {
		return unsafe.Slice(first, known.length)
	}
	samples := t.listSamples()
	if len(samples) > 0 {
		known.first, known.length = weak.Make(&samples[0]), len(samples)
	}
	return samples
}

func (t *Table) listSamples() []Sample {
	most := t.NumStrata() * len(t.Z.Levels) * len(t.parts())
	samples, totals := make([]Sample, 0, most), map[int64]*big.Rat{} // many samples have the same size
	cells := make([]Cell, 0, t.NumStrata()*t.Shape().Cells())
	var own []Cell
	for stratum := range t.NumStrata() {
		for z := range t.Z.Levels {
			for _, part := range t.parts() {
				s := Sample{Stratum: stratum, Z: z}
				if t.weights != nil {
					s.Total = new(big.Rat)
				}
				own = t.appendCells(own[:0], stratum, z, part)
				for _, c := range own {
					s.Size += t.Count(c)
					if t.weights != nil {
						s.Total.Add(s.Total, t.Weight(c))
					}
				}
				if t.weights == nil {
					if totals[s.Size] == nil {
						totals[s.Size] = new(big.Rat).SetInt64(s.Size)
					}
					s.Total = totals[s.Size]
				}
				if s.Total.Sign() == 0 {
					continue
				}
				cells = append(cells, own...)
				s.Cells = slices.Clip(cells[len(cells)-len(own):])
				samples = append(samples, s)
			}
		}
	}
	return slices.Clip(samples)
}
