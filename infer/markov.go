package infer

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A markovFit fits a table as if nothing were confounded: each variable depends on
// its parents alone, so a trial's cells are P(x|z)P(y|x). Such a table is well inside
// the model, and its optimal scores are those of the natural bounds.
type markovFit struct {
	*sampling
	factors []conditional
}

// A conditional is one variable's distribution given its parents, as a list with its level fastest.
type conditional struct {
	levels, length int
	// entry has each position's place in the list, or is negative if the cell lacks the variable.
	entry []int
}

// newMarkovFit leaves out a lone input's direct effect on the outcome, which a trial limits.
func newMarkovFit(s *sampling, model *response.Model) *markovFit {
	variables, block := model.Inputs(), model.Block()
	inputs := len(variables)
	for _, v := range block {
		variables = append(variables, v.Variable)
	}
	// In a joint level the last variable runs fastest.
	strides := slices.Repeat([]int{1}, len(variables))
	for i := len(variables) - 2; i >= 0; i-- {
		strides[i] = strides[i+1] * len(variables[i+1].Levels)
	}
	shape, m := model.Shape(), &markovFit{sampling: s}
	for k, v := range block {
		isOutcome := k == len(block)-1
		var read []int
		for _, name := range v.Parents {
			parent := slices.IndexFunc(variables, func(v table.Variable) bool { return v.Name == name })
			if !isOutcome || !s.table.TwoSample() && (parent >= inputs || inputs > 1 || len(block) != 2) {
				read = append(read, parent)
			}
		}
		f := conditional{levels: len(v.Levels), entry: slices.Repeat([]int{-1}, s.size())}
		for position := range f.entry {
			c := s.cells[position%len(s.cells)]
			if c.Partial() || (isOutcome && c.Y < 0) || (!isOutcome && c.X < 0) {
				continue
			}
			joint, entry := (position/len(s.cells)*shape.Treatments+max(0, c.X))*shape.Outcomes+max(0, c.Y), 0
			for _, i := range append(read, inputs+k) {
				entry = entry*len(variables[i].Levels) + joint/strides[i]%len(variables[i].Levels)
			}
			f.entry[position], f.length = entry, max(f.length, entry+1)
		}
		m.factors = append(m.factors, f)
	}
	return m
}

// fit returns the fit to some counts. Partial cells keep about their own shares.
func (m *markovFit) fit(counts []float64) []float64 {
	fit := slices.Repeat([]float64{1}, len(counts))
	for _, f := range m.factors {
		chances := slices.Repeat([]float64{1 / float64(f.levels)}, f.length)
		for position, entry := range f.entry {
			if entry >= 0 {
				chances[entry] += counts[position]
			}
		}
		for given := range slices.Chunk(chances, f.levels) {
			rescale(given, 1)
		}
		for position, entry := range f.entry {
			if entry >= 0 {
				fit[position] *= chances[entry]
			}
		}
	}
	for _, cells := range m.samples {
		first := cells.from % len(m.cells)
		m.fitPartial(within(fit, cells), within(counts, cells), m.cells[first:][:cells.to-cells.from])
	}
	return fit
}

// fitPartial makes room in one sample's fit for its partial cells, which come last.
// Imputed outcomes follow the fit's own, as any limit on them allows.
func (m *markovFit) fitPartial(fit, counts []float64, cells []table.Cell) {
	full := slices.IndexFunc(cells, table.Cell.Partial)
	if full < 0 {
		return
	}
	shape := m.table.Shape()
	imputed := make([]float64, shape.Treatments)
	for i := full; i < len(cells); i++ {
		fit[i] = counts[i] + 0.01
		if _, ok := cells[i].ImputedY(); ok {
			imputed[cells[i].X] += fit[i]
		}
	}
	for i := full; i < len(cells); i++ {
		if y, ok := cells[i].ImputedY(); ok {
			outcomes := fit[cells[i].X*shape.Outcomes:][:shape.Outcomes]
			fit[i] = imputed[cells[i].X] * outcomes[y] / floats.Sum(outcomes)
		}
	}
	floats.Scale(floats.Sum(counts[:full])+1, fit[:full])
	rescale(fit, 1)
}
