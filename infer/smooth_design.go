package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/table"
)

// designedCutOffs rescales a search's weights to people, and returns the deviance at each
// confidence limit under clusters or weights. It is the one that gives the margin which the
// design gives the linearised formula, in the manner of Rao and Scott. The limits then keep
// the likelihood's shape, which matters for ratios and near the ends of a range.
func designedCutOffs(search *smoothSearch, data *table.Joint, level float64) (cutOffs [2]float64, err error) {
	t, err := asOneOutcome(search.Smooth, data)
	if err != nil {
		return cutOffs, err
	}
	s, err := newSampling(t, nil)
	if err != nil {
		return cutOffs, err
	}
	people := 1 / sumOfSquares(s.people, s.weight)
	small := search.SmallStrata(people / search.total)
	search.counts, search.total = floats.ScaleTo(slices.Clone(search.counts), people/search.total, search.counts), people
	shares, slopes := floats.ScaleTo(make([]float64, len(search.counts)), 1/people, search.counts), make([]float64, len(search.counts))
	floats.AddConst(1e-12/float64(len(shares)), shares)
	for side, sign := range [2]float64{1, -1} {
		search.Favour(shares, -sign)
		search.Value(shares)
		search.Gradient(slopes, sign)
		floats.AddConst(-floats.Dot(shares, slopes), slopes)
		margin := -s.linearised(0, func(c table.Cell) float64 { return slopes[max(0, c.Y)] }).limit(0, level)
		// With few events, it is their absence and not their variance that sets a likelihood's margin.
		variance := max(sumOfSquares(shares, slopes), -slices.Min(slopes)*margin/2)
		cutOffs[side] = small * math.Pow(normalQuantile(level), 2)
		if margin > 0 {
			cutOffs[side] = small * people * margin * margin / variance
		}
	}
	return cutOffs, nil
}

func sumOfSquares(weights, values []float64) (sum float64) {
	for i, weight := range weights {
		sum += weight * values[i] * values[i]
	}
	return sum
}

// asOneOutcome returns some records as a table whose outcome is their cell in a formula.
// Its arms are the levels of a variable that whole clusters share, as they do the arm of
// a cluster-randomised trial, since it is the clusters at each level that count.
func asOneOutcome(f Smooth, data *table.Joint) (*table.Table, error) {
	records := data.Records
	r := &table.Records{Z: make([]int32, len(records.Row)), X: make([]int32, len(records.Row)), Y: make([]int32, len(records.Row)), Units: records.Units}
	cells := make([]int32, len(data.Rows))
	for i, row := range data.Rows {
		cells[i] = int32(f.Cell(row.Levels))
	}
	arm, column := table.Numbered("all", 1), sharedColumn(f.Columns(), data)
	for i, row := range records.Row {
		r.Y[i] = cells[row]
		if column >= 0 {
			arm, r.Z[i] = data.Variables[column], int32(data.Rows[row].Levels[column])
		}
	}
	return table.FromRecords(arm, table.Numbered("X", 1), table.Numbered("Y", len(f.Counts())), table.Variable{}, data.Design, r)
}

// sharedColumn returns the variable, of a few levels, that whole clusters share and
// that has the fewest of them at some level. It is negative if there is none.
func sharedColumn(columns []int, data *table.Joint) int {
	const fewLevels = 4
	chosen, fewest, clusters := -1, math.MaxInt, data.Records.Cluster
	for _, column := range columns {
		levels := len(data.Variables[column].Levels)
		if clusters == nil || levels > fewLevels {
			continue
		}
		levelOf, counts, shared := map[int32]int{}, make([]int, levels), true
		for i := 0; i < len(clusters) && shared; i++ {
			level := data.Rows[data.Records.Row[i]].Levels[column]
			known, seen := levelOf[clusters[i]]
			if !seen {
				known, levelOf[clusters[i]] = level, level
				counts[level]++
			}
			shared = known == level
		}
		counts = slices.DeleteFunc(counts, func(count int) bool { return count == 0 })
		if shared && slices.Min(counts) < fewest {
			chosen, fewest = column, slices.Min(counts)
		}
	}
	return chosen
}
