package lp

import (
	"math"
	"slices"
)

// spread returns positive variables that come near a right-hand side, by some rounds
// of the EM algorithm: each is multiplied by the mean of what its rows ask for.
func (m *matrix) spread(rhs []float64) []float64 {
	const rounds, mostChange = 6, 1e3
	x := slices.Repeat([]float64{1 / float64(len(m.columns))}, m.variables())
	for j := range m.columns {
		options := m.optionsOf(x, j)
		for _, choice := range m.choicesOf(j) {
			for k := range choice.End - choice.Start {
				options[k] /= float64(choice.End - choice.Start)
			}
			options = options[choice.End-choice.Start:]
		}
	}
	// For each row, these have what is added to it and what is taken from it, and the factor for each.
	totals, factors := make([][2]float64, m.rows), slices.Repeat([][2]float64{{1, 1}}, m.rows)
	for range 1 + rounds {
		for row, b := range rhs {
			totals[row] = [2]float64{max(0, -b) + nothing, max(0, b) + nothing}
		}
		for j := range m.columns {
			m.rescale(x, j, factors, totals)
		}
		for row, b := range rhs {
			factor := totals[row][1] / totals[row][0]
			if b == 0 { // then both sides move
				factor = math.Sqrt(factor)
			}
			factor = max(1/mostChange, min(factor, mostChange))
			factors[row] = [2]float64{factor, 1 / factor}
		}
	}
	return x
}

// nothing stands in for a total of zero.
const nothing = 1e-30

// rescale multiplies a column and its options by their rows' factors, and adds them to the totals.
func (m *matrix) rescale(x []float64, j int, factors, totals [][2]float64) {
	terms, choices, options := m.termsOf(j), m.choicesOf(j), m.optionsOf(x, j)
	sum, count, rest := nothing, nothing+float64(len(choices)), options
	side := func(k int32) uint64 { return math.Float64bits(m.values[k]) >> 63 }
	for k := terms.Start; k < terms.End; k++ {
		sum += math.Abs(m.values[k]) * factors[m.entryRows[k]][side(k)]
		count += math.Abs(m.values[k])
	}
	for _, choice := range choices {
		rows, total := m.entryRows[choice.Start:choice.End], 0.0
		for k, row := range rows {
			rest[k] *= factors[row][0]
			total += rest[k]
		}
		inverse := 1 / total
		for k := range rows {
			rest[k] *= inverse
		}
		sum, rest = sum+total/x[j], rest[len(rows):]
	}
	x[j] *= sum / count
	for k := terms.Start; k < terms.End; k++ {
		totals[m.entryRows[k]][side(k)] += math.Abs(m.values[k]) * x[j]
	}
	for k, row := range m.entryRows[terms.End:m.columns[j].End] {
		options[k] *= x[j]
		totals[row][0] += options[k]
	}
}
