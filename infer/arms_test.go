package infer

import (
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/table"
)

// The p-values are those of R's prop.test(correct = FALSE) and fisher.test.
func TestITTPValueMatchesR(t *testing.T) {
	for _, c := range []struct {
		counts []int64
		method Method
		p      float64
	}{
		{lipid, ChiSquare, 2.98930473801e-20},
		{[]int64{1027, 99, 233, 30, 935, 84, 422, 31}, ChiSquare, 0.158090750674},
		{[]int64{11, 1, 0, 0, 0, 0, 5, 7}, FisherExact, 0.0271907389958},
		{[]int64{40, 0, 0, 0, 11, 1, 10, 3}, FisherExact, 0.0186842727165},
		{[]int64{40, 0, 0, 0, 11, 0, 10, 0}, FisherExact, 1},
	} {
		got := must(analyse(binaryTable(c.counts...)).ITT(t.Context(), plain, 0.95)).Test
		if got.Method != c.method || !near(got.PValue/c.p, 1, 1e-9) {
			t.Errorf("%v: got %+v, want %v by %s", c.counts, got, c.p, c.method)
		}
	}
}

// The p-value is that of R's prop.trend.test.
func TestTrendTestMatchesR(t *testing.T) {
	got := testArms([]float64{1, 2, 5}, [2][]float64{{10, 20, 30}, {20, 20, 15}})
	if !near(got.PValue, 0.00611953360634, 1e-12) {
		t.Errorf("got %+v", got)
	}
}

func TestClusteredPValueIsWhereTheIntervalReachesZero(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	r := &table.Records{}
	for village := range int32(20) {
		risk := 0.2 + 0.3*rng.Float64() + 0.1*float64(village%2)
		for range 40 {
			r.Z, r.X, r.Cluster = append(r.Z, village%2), append(r.X, village%2), append(r.Cluster, village)
			r.Y = append(r.Y, int32(indicator(rng.Float64() < risk)))
		}
	}
	a := analyse(fromRecords(r))
	test := must(a.ITT(t.Context(), plain, 0.95)).Test
	if got := must(a.ITT(t.Context(), plain, 1-test.PValue)).Interval; test.Method != Robust || !near(got.Lower, 0, 1e-5) {
		t.Errorf("with %+v, the interval is %+v", test, got)
	}
}

func TestUptakeCountsThoseWithNoOutcome(t *testing.T) {
	r := &table.Records{Z: []int32{0, 0, 1, 1, 1, 1}, X: []int32{0, 0, 1, 1, 0, table.Missing}, Y: []int32{0, 1, table.Missing, 1, 0, 1}}
	got := must(analyse(fromRecords(r)).Uptake(t.Context(), plain, 0.95))
	if !near(got.Value, 2.0/3, 1e-14) || got.Participants != 5 {
		t.Errorf("got %+v", got)
	}
}
