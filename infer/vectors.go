package infer

import "github.com/ivbounds/ivbounds/table"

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
func newVectors(t *table.Table, r *table.Records, cells []table.Cell) (vectors, error) {
	if t.Estimated() {
		return t.Vectors(cells), nil
	}
	return newIndicators(r, cells), nil
}

// Indicators are the vectors of a categorical outcome, which are 1 in the record's
// own cell. They hold that cell's position.
type indicators []int32

func newIndicators(r *table.Records, cells []table.Cell) indicators {
	positions := make(map[[2]int32]int32, len(cells))
	for i, c := range cells {
		positions[[2]int32{int32(c.X), int32(c.Y)}] = int32(i)
	}
	own := make(indicators, r.Len())
	for i := range own {
		own[i] = positions[[2]int32{r.X[i], r.Y[i]}]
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
