package iv_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

// adjustedTrial has a treatment for each arm, a covariate, and a measurement in whole numbers up to 59.
func adjustedTrial(t *testing.T, seed uint64, people, arms, strata int) *table.Table {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 5))
	r := &table.Records{Measurement: &table.Measurement{Highest: 59}, Units: table.Units{Covariates: []table.Covariate{{Name: "age"}}}}
	for i := range people {
		age, z := random.Float64(), int32(i%arms)
		r.Z, r.X, r.Stratum = append(r.Z, z), append(r.X, z*min(1, random.Int32N(6))), append(r.Stratum, int32(i/arms%strata))
		r.Covariates[0].Values = append(r.Covariates[0].Values, age)
		r.Measurement.Values = append(r.Measurement.Values, math.Floor(30*(age+random.Float64())))
	}
	data, err := table.FromRecords(table.Numbered("Z", arms), table.Numbered("X", arms), table.Variable{Name: "Y"}, table.Numbered("S", strata), table.Design{}, r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The curves have every value here, so inverting them gives what a search to the end would.
func TestAnEstimatedMedianErrsOnlyOutwards(t *testing.T) {
	early := 0
	for seed := range uint64(12) {
		options := iv.Options{Targets: []iv.Target{iv.Median}, Curves: true, Interval: effect.NoInterval}
		r, err := iv.Analyze(t.Context(), adjustedTrial(t, seed, 80, 2, 1), options)
		if err != nil {
			t.Fatal(err)
		}
		var least, greatest [2]float64
		for x, curve := range r.Curves {
			least[x] = curve.Points[slices.IndexFunc(curve.Points, func(p iv.OutcomePoint) bool { return p.Upper >= 0.5 })].At
			greatest[x] = curve.Points[slices.IndexFunc(curve.Points, func(p iv.OutcomePoint) bool { return p.Lower >= 0.5 })].At
		}
		got, want := r.Bounds[0].Span, bounds.Span{Lower: bounds.Number(least[1] - greatest[0]), Upper: bounds.Number(greatest[1] - least[0])}
		if got.Lower > want.Lower || got.Upper < want.Upper || got.Upper-got.Lower > want.Upper-want.Lower+6 {
			t.Errorf("seed %d: got %v, want %v or a little more", seed, got, want)
		}
		if got != want {
			early++
		}
	}
	if early == 0 {
		t.Error("no search ended early, so nothing was tested")
	}
}

func TestCurvesOfManyArmsHaveFewerPoints(t *testing.T) {
	for arms, want := range map[int]int{3: 30, 4: 20} {
		r, err := iv.Analyze(t.Context(), adjustedTrial(t, 1, 400, arms, 1), iv.Options{Targets: []iv.Target{iv.Mean}, Curves: true, Interval: effect.NoInterval})
		if err != nil {
			t.Fatal(err)
		}
		if got := len(r.Curves[0].Points); got != want {
			t.Errorf("%d arms: got %d points, want %d", arms, got, want)
		}
	}
}

// Thresholds share their predictions, and both they and the strata are answered on all cores.
func TestAFullReportIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		data    *table.Table
		options iv.Options
	}{
		{adjustedTrial(t, 1, 400, 2, 3), iv.Options{Targets: []iv.Target{iv.Median}, Curves: true, Ladder: true}},
		{adjustedTrial(t, 2, 300, 2, 2), iv.Options{Curves: true, Ladder: true, Assume: []string{"defiers<=0.1"}}},
		{manyStrata(t, 100), iv.Options{Assume: []string{"defiers<=0.3"}, Interval: effect.NoInterval, Ladder: true}},
		{manyStrata(t, 40), iv.Options{Targets: []iv.Target{iv.ATT}, Ladder: true}},
	} {
		var texts [2][]byte
		for i, cores := range []int{1, 4} {
			runtime.GOMAXPROCS(cores)
			r, err := iv.Analyze(t.Context(), c.data, c.options)
			if err != nil {
				t.Fatal(err)
			}
			if texts[i], err = json.Marshal(r); err != nil {
				t.Fatal(err)
			}
			if rung := r.Ladder[1].Bounds[0]; c.options.Assume == nil && !reflect.DeepEqual(rung.Interval, r.Bounds[0].Interval) {
				t.Errorf("%+v: the instrument's rung has %v, and the answer %v", c.options, rung.Interval, r.Bounds[0].Interval)
			}
		}
		if !bytes.Equal(texts[0], texts[1]) {
			t.Errorf("%+v: the reports differ", c.options)
		}
	}
}

// If half take each treatment in both arms, either median may be at either end of the scale.
func TestAMediansIntervalReachesTheEndsOfTheScale(t *testing.T) {
	const trials = 60
	random, held := rand.New(rand.NewPCG(3, 6)), 0
	for range trials {
		r := &table.Records{Measurement: &table.Measurement{Highest: 19}}
		for i := range int32(200) {
			r.Z, r.X = append(r.Z, i%2), append(r.X, random.Int32N(2))
			r.Measurement.Values = append(r.Measurement.Values, float64(random.IntN(20)))
		}
		data, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: "Y"}, table.Variable{}, table.Design{}, r)
		if err != nil {
			t.Fatal(err)
		}
		result, err := iv.Analyze(t.Context(), data, iv.Options{Targets: []iv.Target{iv.Median}})
		if err != nil {
			t.Fatal(err)
		}
		if result.Bounds[0].Interval.Contains(-19) {
			held++
		}
	}
	if held < 54 {
		t.Errorf("%d of %d intervals hold the lower bound", held, trials)
	}
}
