package infer

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

func risingUptake(arms int) (statements []string) {
	for z := 1; z < arms; z++ {
		statements = append(statements, fmt.Sprintf("X(Z=%d) <= X(Z=%d)", z-1, z))
	}
	return statements
}

// The engine finds the most that any type can score on each inequality, which must be exactly 1.
func TestScannedInequalitiesAreTheModels(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	for _, shape := range []table.Shape{table.Binary, {Arms: 2, Treatments: 3, Outcomes: 4}, {Arms: 2, Treatments: 2, Outcomes: 7}} {
		for _, assumed := range [][]string{nil, {monotone}} {
			data := layout{shape: shape, missing: true}.random(rng, 300)
			a := analyse(data, assumed...)
			for _, q := range newFamily(shape, assumed != nil) {
				var terms []bounds.WeightedCell
				for c := range data.Cells() {
					e := q.other
					if (c.Z == 1) == q.descending {
						e = q.one
					}
					if e.holds(shape, c) {
						terms = append(terms, bounds.WeightedCell{Cell: c, Weight: big.NewRat(1, 1)})
					}
				}
				if most := must(a.program.Greatest(terms)); most.RatString() != "1" {
					t.Errorf("%v, %v: %+v can reach %v", shape, assumed, q, most)
				}
			}
		}
	}
}

func TestScanIsNearFishersMidP(t *testing.T) {
	for _, c := range [][4]int64{{5, 100, 0, 100}, {12, 50, 2, 50}, {4, 20, 10, 2000}, {111, 1000, 15, 1000}, {60, 5000, 0, 400}} {
		s := must(analyse(binaryTable(c[1]-c[0], c[0], 0, 0, c[3]-c[2], c[2], 0, 0)).scanned())
		found := must(s.screen(t.Context(), newFamily(table.Binary, false)))
		got := math.Erfc(s.examine(found.worst[0])/math.Sqrt2) / 2
		want := (fisherGreater(c[0], c[1], c[2], c[3]) + fisherGreater(c[0]+1, c[1], c[2]-1, c[3])*math.Min(1, float64(c[2]))) / 2
		if !(got > want/1.5 && got < want*2.5) {
			t.Errorf("%v: got %g, want about %g", c, got, want)
		}
	}
}

// shaped fills a table from a rule for its counts.
func shaped(strata, arms, outcomes int, count func(c table.Cell) int64) *table.Table {
	t := must(table.New(table.Numbered("Z", arms), table.Numbered("X", 2), table.Numbered("Y", outcomes), table.Numbered("S", strata)))
	for _, c := range slices.Collect(t.Cells()) {
		if err := t.Add(c, count(c)); err != nil {
			panic(err)
		}
	}
	return t
}

func TestGrossViolationsAreFound(t *testing.T) {
	when := func(condition bool, n int64) int64 {
		if condition {
			return n
		}
		return 0
	}
	sparse := []int64{454, 258, 57, 15, 1, 15, 57, 143, 4, 51, 125, 111, 41, 176, 261, 231}
	for name, a := range map[string]*Analysis{
		"beside a sparse cell": analyse(must(table.FromCounts(table.Shape{Arms: 2, Treatments: 2, Outcomes: 4}, sparse...)), monotone),
		"at alternate outcomes": analyse(shaped(0, 2, 60, func(c table.Cell) int64 {
			return when(c.X == 0 && c.Y%2 == c.Z, 8) + when(c.X == 1, 1)
		})),
		"in one stratum of many": analyse(shaped(200, 2, 2, func(c table.Cell) int64 {
			return 3 + when(c.Stratum == 77 && c.X != c.Z, 30)
		}), monotone),
		"in every thin stratum": analyse(shaped(200, 2, 2, func(c table.Cell) int64 { return when(c.X != c.Z || c.Y == c.Stratum%2, 1) }), monotone),
		"across many thin arms": analyse(shaped(0, 200, 2, func(c table.Cell) int64 {
			return 1 + when((c.X == 1) == (c.Z < 100), 1)
		}), risingUptake(200)...),
		"only in three arms at once": analyse(shaped(0, 3, 3, func(c table.Cell) int64 {
			return when(c.X == 0 && c.Y == c.Z, 450) + when(c.X == 1 && c.Y > 0, 275)
		})),
		"in a rare cell of a huge trial": analyse(shaped(0, 2, 20, func(c table.Cell) int64 {
			return when(c.Y < 19, 1e7) + when(c.Y == 19 && c.X == 1 && c.Z == 0, 60)
		}), monotone),
		"where another stratum hides it": analyse(shaped(2, 2, 10, func(c table.Cell) int64 {
			return 2 + when((c.X == c.Z) == (c.Stratum == 0), 12)
		}), "P(X(Z=0) > X(Z=1)) <= 0.05"),
		"in a forbidden cell": analyse(shaped(0, 2, 20, func(c table.Cell) int64 { return when(c.X == c.Z || c.Y == 0, 1) }), "X(Z=0) = 0"),
	} {
		if got := must(a.Test(t.Context())); !(got.PValue < 1e-6) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestPValueIgnoresTheOrderOfRecords(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	r := &table.Records{Measurement: &table.Measurement{Highest: 1}}
	for i := range int32(600) {
		z, x, y := i%2, rng.Int32N(2), rng.Float64()
		if z == 0 && x == 1 && rng.IntN(2) == 0 {
			y = 0.4 + y/10
		}
		r.Z, r.X, r.Measurement.Values = append(r.Z, z), append(r.X, x), append(r.Measurement.Values, y)
		r.Cluster, r.Weight = append(r.Cluster, i%40), append(r.Weight, 1+rng.Float64())
	}
	rows := make([]int32, r.Len())
	for i, row := range rng.Perm(r.Len()) {
		rows[i] = int32(row)
	}
	var tests [2]Test
	for k, records := range []*table.Records{r, r.Subset(rows)} {
		data := must(table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: "Y"}, table.Variable{},
			table.Design{Cluster: "village", Weight: "weight"}, records))
		tests[k] = must(analyse(data, monotone).Test(t.Context()))
	}
	if p := tests[0].PValue; p != tests[1].PValue || !(p > 0 && p < 0.01) || tests[0].Worst == "" {
		t.Errorf("got %+v", tests)
	}
}
