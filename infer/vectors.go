package infer

import (
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// Vectors give each record as a vector over a list of an arm's cells, whose
// entries add up to 1. The table is their weighted mean in each arm. The records
// of one call share a stratum and an arm. They are not called concurrently.
type vectors interface {
	// Tally adds weights[k] times the vector of records[k] to totals, for every k.
	Tally(records []int32, weights, totals []float64)
	// Score sets scores[k] to the product of dual with the vector of records[k].
	Score(records []int32, dual, scores []float64)
}

// newVectors returns the vectors of a table's records. The cells have only X and
// Y set, and serve for every stratum and arm: the complete ones in x, y order, and
// then each partial one that the table has anywhere.
func newVectors(t *table.Table, r *table.Records, cells []table.Cell) vectors {
	if t.Estimated() {
		return t.Vectors(cells)
	}
	return newIndicators(r, cells)
}

// Indicators are the vectors of a categorical outcome, which are 1 in the record's
// own cell. They hold that cell's position.
type indicators []int32

func newIndicators(r *table.Records, cells []table.Cell) indicators {
	// A value's position is found from its distance above the lowest stand-in.
	var lowestY, highestX, highestY int
	for _, c := range cells {
		lowestY, highestX, highestY = min(lowestY, c.Y), max(highestX, c.X), max(highestY, c.Y)
	}
	if r.Count != nil || r.Weight != nil {
		lowestY = min(lowestY, int(slices.Min(r.Y))) // an empty record may be in no listed cell
	}
	place := func(x, y int) int { return (x-table.Unmeasured)*(highestY+1-lowestY) + y - lowestY }
	positions := make([]int32, place(highestX, highestY)+1)
	for i, c := range cells {
		positions[place(c.X, c.Y)] = int32(i)
	}
	own := make(indicators, r.Len())
	for i := range own {
		own[i] = positions[place(int(r.X[i]), int(r.Y[i]))]
	}
	return own
}

func (own indicators) Tally(records []int32, weights, totals []float64) {
	for k, record := range records {
		totals[own[record]] += weights[k]
	}
}

func (own indicators) Score(records []int32, dual, scores []float64) {
	for k, record := range records {
		scores[k] = dual[own[record]]
	}
}
