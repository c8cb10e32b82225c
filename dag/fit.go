package dag

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/ivbounds/ivbounds/table"
)

// gapTolerance is the largest gap that probabilities may show and still count
// as independent. It allows for their being rounded to six decimals.
const gapTolerance = 1e-5

// A Test compares an independence with data.
type Test struct {
	// Gap is the largest difference between P(a, b, given) and what independence would make it.
	Gap float64 `json:"gap"`
	// Participants counts those who have all the variables. It is 0 for probabilities.
	Participants int64 `json:"participants,omitempty"`
	// Statistic is Pearson's, summed over the strata, with DF degrees of freedom.
	// With none, no stratum has variation in both variables, and the data say nothing.
	Statistic float64 `json:"statistic,omitempty"`
	DF        int     `json:"df"`
	// PValue is nil for probabilities. Adjusted is Holm's correction for all the tests.
	PValue   *float64 `json:"p_value"`
	Adjusted *float64 `json:"adjusted_p_value"`
	// Rejected is set if Adjusted is at most alpha or, for probabilities, if Gap passes gapTolerance.
	Rejected bool `json:"rejected"`
}

// TestIndependencies tests each independence against data, with a family-wise
// error rate of alpha. The statistic is referred to the gamma distribution with
// its exact mean and variance given each stratum's margins (Haldane), since
// the chi-square distribution misleads when strata are small. Data with clusters,
// weights or covariates are refused.
func TestIndependencies(list []Independence, data *table.Joint, alpha float64) ([]Test, error) {
	if !(alpha > 0 && alpha < 1) {
		return nil, fmt.Errorf("the significance level must be between 0 and 1, not %g", alpha)
	}
	if d := data.Design; d.Cluster != "" || d.Weighted() || len(d.Covariates) > 0 {
		return nil, errors.New("the tests of independence need a simple sample, and cannot allow for clusters, weights or covariates")
	}
	weights := make([]float64, len(data.Rows))
	for i, row := range data.Rows {
		weights[i], _ = row.Weight.Float64()
	}
	tests := make([]Test, len(list))
	for i, claim := range list {
		var columns []int
		for _, name := range append([]string{claim.A, claim.B}, claim.Given...) {
			column := slices.IndexFunc(data.Variables, func(v table.Variable) bool { return v.Name == name })
			if column < 0 {
				return nil, fmt.Errorf("the data have no column for %s; add one, or mark it latent in the diagram", name)
			}
			columns = append(columns, column)
		}
		tests[i] = testStrata(stratify(data, weights, columns), data.Participants > 0)
	}
	if data.Participants > 0 {
		holm(tests, alpha)
	}
	return tests, nil
}

// A crossTable is one stratum's weights, with its margins.
type crossTable struct {
	cells         map[[2]int]float64
	rows, columns []float64
	total         float64
}

// stratify crosses the first two columns within each level of the rest.
func stratify(data *table.Joint, weights []float64, columns []int) []*crossTable {
	var strata []*crossTable
	index := map[string]*crossTable{}
	var key []byte
	for i, row := range data.Rows {
		if weights[i] == 0 || slices.ContainsFunc(columns, func(c int) bool { return row.Levels[c] == table.Missing }) {
			continue
		}
		key = key[:0]
		for _, c := range columns[2:] {
			key = binary.AppendUvarint(key, uint64(row.Levels[c]))
		}
		t := index[string(key)]
		if t == nil {
			t = &crossTable{
				cells: map[[2]int]float64{},
				rows:  make([]float64, len(data.Variables[columns[0]].Levels)), columns: make([]float64, len(data.Variables[columns[1]].Levels)),
			}
			index[string(key)], strata = t, append(strata, t)
		}
		a, b := row.Levels[columns[0]], row.Levels[columns[1]]
		t.cells[[2]int{a, b}] += weights[i]
		t.rows[a] += weights[i]
		t.columns[b] += weights[i]
		t.total += weights[i]
	}
	return strata
}

func testStrata(strata []*crossTable, counts bool) Test {
	var test Test
	var total, statistic, mean, variance float64
	for _, t := range strata {
		total += t.total
		rows, columns := occupied(t.rows), occupied(t.columns)
		df := (len(rows) - 1) * (len(columns) - 1)
		if df == 0 {
			continue
		}
		for _, a := range rows {
			for _, b := range columns {
				expected := t.rows[a] * t.columns[b] / t.total
				gap := t.cells[[2]int{a, b}] - expected
				test.Gap = max(test.Gap, math.Abs(gap))
				statistic += gap * gap / expected
			}
		}
		test.DF += df
		mean += float64(df) * t.total / (t.total - 1)
		variance += t.variance()
	}
	if total > 0 {
		test.Gap /= total
	}
	if !counts {
		test.Rejected = test.Gap > gapTolerance
		return test
	}
	p := 1.0
	if variance > 1e-9 {
		p = mathext.GammaIncRegComp(mean*mean/variance, statistic*mean/variance)
	}
	test.Participants, test.Statistic, test.PValue = int64(total), statistic, &p
	return test
}

func occupied(margin []float64) []int {
	var levels []int
	for level, weight := range margin {
		if weight > 0 {
			levels = append(levels, level)
		}
	}
	return levels
}

// variance is that of Pearson's statistic over all tables with these margins.
func (t *crossTable) variance() float64 {
	n := t.total
	if n <= 2 {
		return 0
	}
	moments := func(margin []float64) (spread, unevenness float64) {
		var k, reciprocals float64
		for _, level := range occupied(margin) {
			k, reciprocals = k+1, reciprocals+1/margin[level]
		}
		return (k - 1) * (n - k) / (n - 1), (n*reciprocals - k*k) / (n - 2)
	}
	s1, u1 := moments(t.rows)
	s2, u2 := moments(t.columns)
	variance := n * n / (n - 1) * u1 * u2
	if n > 3 {
		variance += 2 * n / (n - 3) * (s1 - u1) * (s2 - u2)
	}
	return variance
}

func holm(tests []Test, alpha float64) {
	order := make([]*Test, len(tests))
	for i := range tests {
		order[i] = &tests[i]
	}
	slices.SortStableFunc(order, func(s, t *Test) int { return cmp.Compare(*s.PValue, *t.PValue) })
	floor := 0.0
	for i, t := range order {
		floor = max(floor, min(1, float64(len(order)-i)**t.PValue))
		t.Adjusted, t.Rejected = new(floor), floor <= alpha
	}
}
