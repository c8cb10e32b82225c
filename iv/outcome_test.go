package iv_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A patient has a treatment in each arm, and a value or a time under each treatment.
type patient struct {
	takes []int
	value []float64
}

// randomPatients have skewed, heaped values from 0 to 100, which a higher treatment never lowers if rising is set.
func randomPatients(random *rand.Rand, arms, treatments int, rising bool) []patient {
	patients := make([]patient, 41)
	for i := range patients {
		p := &patients[i]
		for z := range arms {
			if p.takes = append(p.takes, min(z, treatments-1)); random.IntN(3) == 0 {
				p.takes[z] = random.IntN(treatments)
			}
		}
		for range treatments {
			p.value = append(p.value, min(100, 2.5*math.Floor(15*random.ExpFloat64())))
		}
		if rising {
			slices.Sort(p.value)
		}
	}
	return patients
}

// everyArm puts every patient in every arm, so that the table is the population's.
func everyArm(patients []patient, record func(r *table.Records, p patient, z int)) *table.Records {
	r := new(table.Records)
	for _, p := range patients {
		for z, x := range p.takes {
			r.Z, r.X, r.Count = append(r.Z, int32(z)), append(r.X, int32(x)), append(r.Count, 20)
			record(r, p, z)
		}
	}
	return r
}

func tableOf(t *testing.T, patients []patient, r *table.Records) *table.Table {
	t.Helper()
	z, x := table.Numbered("arm", len(patients[0].takes)), table.Numbered("took", len(patients[0].value))
	data, err := table.FromRecords(z, x, table.Variable{Name: "value"}, table.Variable{}, table.Design{}, r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func measuredTable(t *testing.T, patients []patient, missing func(float64) bool) *table.Table {
	m := &table.Measurement{Highest: 100}
	r := everyArm(patients, func(_ *table.Records, p patient, z int) {
		if m.Values = append(m.Values, p.value[p.takes[z]]); missing != nil && missing(p.value[p.takes[z]]) {
			m.Values[len(m.Values)-1] = math.NaN()
		}
	})
	r.Measurement = m
	return tableOf(t, patients, r)
}

const horizon = 50

func followedTable(t *testing.T, patients []patient, censoring func(time float64) float64) *table.Table {
	f := &table.FollowUp{Horizon: horizon}
	r := everyArm(patients, func(_ *table.Records, p patient, z int) {
		time := p.value[p.takes[z]]
		end := censoring(time)
		f.Time, f.Event = append(f.Time, min(time, end)), append(f.Event, time <= end)
	})
	r.FollowUp = f
	return tableOf(t, patients, r)
}

func averageOver(patients []patient, of func(patient) float64) (average float64) {
	for _, p := range patients {
		average += of(p) / float64(len(patients))
	}
	return average
}

func medianUnder(patients []patient, x int) float64 {
	var values []float64
	for _, p := range patients {
		values = append(values, p.value[x])
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// provedResult analyses a table, and verifies the report as it would be stored.
func provedResult(t *testing.T, data *table.Table, options iv.Options) *iv.Result {
	t.Helper()
	options.Certificate, options.Interval = true, effect.NoInterval
	result, err := iv.Analyze(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := iv.Verify(t.Context(), stored(t, result)); err != nil {
		t.Fatal(err)
	}
	return result
}

func stored(t *testing.T, result *iv.Result) *iv.Result {
	t.Helper()
	text, err := json.Marshal(result)
	read := new(iv.Result)
	if err == nil {
		err = json.Unmarshal(text, read)
	}
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func expectWithin(t *testing.T, entries []effect.Entry, truths ...float64) {
	t.Helper()
	if len(entries) != len(truths) {
		t.Fatalf("there are %d entries, want %d", len(entries), len(truths))
	}
	for i, e := range entries {
		if e.Status != bounds.Outer || !(float64(e.Lower) <= truths[i]+1e-9 && truths[i]-1e-9 <= float64(e.Upper)) {
			t.Errorf("%s is %v, but its bounds are %s, %v to %v", e.Query, truths[i], e.Status, e.Lower, e.Upper)
		}
	}
}

func TestBoundsOnAMeasurementHoldTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 22))
	for round := range 7 {
		rising := round%3 == 0
		patients := randomPatients(random, 2+round%2, 2+round/6, rising)
		options := iv.Options{Targets: []iv.Target{iv.ACE, iv.Median}, Contrast: []string{"1", "0"}, Queries: []string{
			"P(Y(X=1) > 20) - P(Y(X=0) >= 10)", "P(value(X=1) = 5)", "E[min(Y(X=1), 30)]", "E[Y(X=1) - Y(X=0) | 20 < Y(X=0)]", "P(Y(X=0) < -3)"}}
		if rising {
			options.Assume = []string{effect.MonotoneResponse, "P(Y(X=1) < Y(X=0)) <= 0.1"}
		}
		var missing func(float64) bool
		if round%5 == 1 {
			missing = func(y float64) bool { return y > 70 }
		}
		of := func(f func(y []float64) float64) float64 {
			return averageOver(patients, func(p patient) float64 { return f(p.value) })
		}
		expectWithin(t, provedResult(t, measuredTable(t, patients, missing), options).Bounds,
			of(func(y []float64) float64 { return y[1] - y[0] }),
			medianUnder(patients, 1)-medianUnder(patients, 0),
			of(func(y []float64) float64 { return oneIf(y[1] > 20) - oneIf(y[0] >= 10) }),
			of(func(y []float64) float64 { return oneIf(y[1] == 5) }),
			of(func(y []float64) float64 { return min(y[1], 30) }),
			of(func(y []float64) float64 { return (y[1] - y[0]) * oneIf(y[0] > 20) })/of(func(y []float64) float64 { return oneIf(y[0] > 20) }),
			0)
	}
}

func TestFullComplianceIdentifiesEverything(t *testing.T) {
	patients := randomPatients(rand.New(rand.NewPCG(23, 24)), 2, 2, false)
	for i := range patients {
		patients[i].takes = []int{0, 1}
	}
	options := iv.Options{Targets: []iv.Target{iv.Median}, Queries: []string{"P(Y(X=1) <= 20)", "P(Y(X=1) < 20)"}, Curves: true}
	result := provedResult(t, measuredTable(t, patients, nil), options)
	upTo := func(x int, most float64) float64 {
		return averageOver(patients, func(p patient) float64 { return oneIf(p.value[x] <= most) })
	}
	expectPoint := func(what string, s bounds.Span, want float64) {
		if !(math.Abs(float64(s.Lower)-want) < 1e-9 && math.Abs(float64(s.Upper)-want) < 1e-9) {
			t.Errorf("%s is %v to %v, want %v", what, s.Lower, s.Upper, want)
		}
	}
	for i, want := range []float64{medianUnder(patients, 1) - medianUnder(patients, 0), upTo(1, 20), upTo(1, 19)} {
		expectPoint(result.Bounds[i].Query, result.Bounds[i].Span, want)
	}
	for x := range 2 {
		for _, p := range result.Curves[x].Points {
			expectPoint("the distribution function", p.Span, upTo(x, p.At))
		}
	}
}

func TestAnyCensoringHoldsWhereIndependentCensoringFails(t *testing.T) {
	random := rand.New(rand.NewPCG(25, 26))
	missed := 0
	for range 6 {
		patients := randomPatients(random, 2, 2, false)
		for i := range patients[:35] {
			patients[i].takes = []int{0, 1}
		}
		// Half drop out shortly before their event.
		data := followedTable(t, patients, func(time float64) float64 {
			if time < horizon && random.IntN(2) == 0 {
				return max(0, time-1)
			}
			return 80
		})
		result := provedResult(t, data, iv.Options{Queries: []string{"P(Y(X=1)=1)", "E[T(X=0)]", "P(T(X=1) > 20, Y(X=0)=0)"}})
		truths := []float64{
			averageOver(patients, func(p patient) float64 { return oneIf(p.value[1] > horizon) }),
			averageOver(patients, func(p patient) float64 { return min(p.value[0], horizon) }),
			averageOver(patients, func(p patient) float64 { return oneIf(p.value[1] > 20 && p.value[0] <= horizon) }),
		}
		expectWithin(t, result.AnyCensoring.Bounds, truths...)
		if float64(result.Bounds[0].Lower) > truths[0] {
			missed++
		}
	}
	if missed == 0 {
		t.Error("informative censoring never misled, so the test shows nothing")
	}
}

func TestSwitchingBoundsHoldTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(27, 28))
	for range 6 {
		patients := randomPatients(random, 2, 2, false)
		for i := range patients {
			patients[i].takes = []int{0, 1}
		}
		// Controls who are about to have the event switch, and then live longer.
		f := &table.FollowUp{Horizon: horizon}
		r := everyArm(patients, func(_ *table.Records, p patient, z int) {
			time, switched := p.value[z], math.Inf(1)
			if z == 0 && time > 0 && time < 40 && random.IntN(3) > 0 {
				time, switched = 3*time, time/2
			}
			f.Time, f.Event, f.Switch = append(f.Time, time), append(f.Event, true), append(f.Switch, switched)
		})
		r.FollowUp = f
		result := provedResult(t, tableOf(t, patients, r), iv.Options{Targets: []iv.Target{iv.ACE, iv.RMST, iv.Median}})
		expectWithin(t, result.Bounds,
			averageOver(patients, func(p patient) float64 { return oneIf(p.value[1] > horizon) - oneIf(p.value[0] > horizon) }),
			averageOver(patients, func(p patient) float64 { return min(p.value[1], horizon) - min(p.value[0], horizon) }),
			medianUnder(patients, 1)-medianUnder(patients, 0))
	}
}

func TestWhatKnotsCannotBoundIsRefused(t *testing.T) {
	patients := randomPatients(rand.New(rand.NewPCG(29, 30)), 2, 2, false)
	measured, followed := measuredTable(t, patients, nil), followedTable(t, patients, func(float64) float64 { return 80 })
	for _, c := range []struct {
		data    *table.Table
		options iv.Options
		want    string
	}{
		{measured, iv.Options{Queries: []string{"P(Y(X=1) > Y(X=0))"}}, "cannot be bounded"},
		{measured, iv.Options{Queries: []string{"P(Y(X=1) - Y(X=0) > 5)"}}, "cannot be bounded"},
		{measured, iv.Options{Queries: []string{"Var(Y(X=1))"}}, "cannot be bounded"},
		{measured, iv.Options{Queries: []string{"E[max(Y(X=1), Y(X=0))]"}}, "cannot be bounded"},
		{measured, iv.Options{Queries: []string{"E[ifelse(Y, 1, 0)]"}}, "cannot be bounded"},
		{measured, iv.Options{Assume: []string{"Y(X=1) > Y(X=0)"}}, "cannot be bounded"},
		{measured, iv.Options{Assume: []string{"!(Y(X=1) <= Y(X=0))"}}, "cannot be bounded"},
		{measured, iv.Options{Assume: []string{"P(Y(X=1) <= Y(X=0)) <= 0.5"}}, "cannot be bounded"},
		{measured, iv.Options{Targets: []iv.Target{iv.Increase}}, "y-cuts"},
		{measured, iv.Options{Targets: []iv.Target{iv.RMST}}, "time to an event"},
		{measured, iv.Options{Censoring: table.AnyCensoring}, "time to an event"},
		{followed, iv.Options{Queries: []string{"P(T(X=1) > 51)"}}, "past the horizon"},
		{followed, iv.Options{Assume: []string{"missing<=0.1"}}, "censoring"},
	} {
		if _, err := iv.Analyze(t.Context(), c.data, c.options); !option.IsMistake(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want a mistake about %q", c.options, err, c.want)
		}
	}
}

func TestVerifyRefusesAlteredKnots(t *testing.T) {
	random := rand.New(rand.NewPCG(31, 32))
	data := followedTable(t, randomPatients(random, 2, 2, false), func(float64) float64 { return 150 * random.Float64() })
	result := provedResult(t, data, iv.Options{})
	for name, alter := range map[string]func(*iv.Result){
		"a claim to be sharp":           func(r *iv.Result) { r.Bounds[0].Status = bounds.Sharp },
		"another horizon":               func(r *iv.Result) { r.Data.Design.Scale.Horizon = 60 },
		"another knot":                  func(r *iv.Result) { r.Data.Design.Scale.Knots[0].Value = 1 },
		"another weight":                func(r *iv.Result) { r.Data.Cells[0].Exact = big.NewRat(1, 7) },
		"bounds from the other program": func(r *iv.Result) { r.AnyCensoring.Bounds[0] = r.Bounds[0] },
	} {
		altered := stored(t, result)
		alter(altered)
		if _, err := iv.Verify(t.Context(), altered); err == nil {
			t.Errorf("a report with %s passes", name)
		}
	}
}

func TestMedianOfAShortScale(t *testing.T) {
	// The controls' median is 1. Of the treated, 20% are unseen, and the rest reach 30% at 2 and 50% at 3.
	data, err := table.FromCounts(table.Shape{Arms: 2, Treatments: 2, Outcomes: 5}, 30, 30, 20, 10, 10, 0, 0, 0, 0, 0, 5, 5, 5, 5, 0, 10, 10, 10, 20, 30)
	if err != nil {
		t.Fatal(err)
	}
	if e := provedResult(t, data, iv.Options{Targets: []iv.Target{iv.Median}}).Bounds[0]; e.Lower != 1 || e.Upper != 2 {
		t.Errorf("the bounds are %v to %v, want 1 to 2", e.Lower, e.Upper)
	}
}

func TestTippingPointOfMissingOutcomes(t *testing.T) {
	// Everyone complies. At random the effect is 0.6 − 0.5, and it falls by e times the missing shares, 0.2 and 0.3.
	data, err := table.FromCounts(table.Binary, 40, 40, 0, 0, 0, 0, 28, 42)
	for z, n := range []int64{20, 30} {
		if err == nil {
			err = data.Add(table.Cell{Z: z, X: z, Y: table.Missing}, n)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	result, err := iv.Sensitivity(t.Context(), data, iv.SensitivityOptions{Over: effect.MissingGap, Points: 3})
	if err != nil {
		t.Fatal(err)
	}
	first, last := result.Points[0], result.Points[2]
	if result.Sign != effect.Above || math.Abs(float64(result.SignHoldsUntil)-0.2) > 1e-8 || first.Lower != 0.1 || first.Upper != 0.1 || last.Lower != -0.18 || last.Upper != 0.32 {
		t.Errorf("the sign is %q until %v, between %+v and %+v", result.Sign, result.SignHoldsUntil, first, last)
	}
	if e := provedResult(t, data, iv.Options{Assume: []string{"missing<=20%"}}).Bounds[0]; e.Status != bounds.Sharp || e.Lower != 0 {
		t.Errorf("at the tipping point the bounds are %s, from %v", e.Status, e.Lower)
	}
}

// Each stratum is the trial above.
func TestALargeTableHasFewerPointsAndTheSameTippingPoint(t *testing.T) {
	const strata = 40
	data, err := table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), table.Numbered("S", strata))
	for stratum := range strata {
		for z, counts := range [][]int64{{40, 40, 20}, {28, 42, 30}} {
			for i, y := range []int{0, 1, table.Missing} {
				if err == nil {
					err = data.Add(table.Cell{Stratum: stratum, Z: z, X: z, Y: y}, counts[i])
				}
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	result := swept(t, data, iv.SensitivityOptions{Over: effect.MissingGap, Interval: effect.NoInterval})
	if p := result.Points[2]; len(result.Points) != 21 || p.At != 0.1 || p.Lower != 0.05 || math.Abs(float64(result.SignHoldsUntil)-0.2) > 1e-8 {
		t.Errorf("the sign holds until %v, and the third of %d points is %+v", result.SignHoldsUntil, len(result.Points), p)
	}
}

// The figures are from survfit in R's survival package, by arm, by treatment and by both.
func TestUsualEstimatesAreKaplanMeiers(t *testing.T) {
	f := &table.FollowUp{Horizon: 8}
	r := &table.Records{FollowUp: f}
	for i := range 60 {
		z := int32(i % 2)
		r.Z, r.X = append(r.Z, z), append(r.X, []int32{z, z, 0, z, 1, z, z}[i%7])
		f.Time, f.Event = append(f.Time, float64(1+i*i%11+2*int(r.X[i]))), append(f.Event, i%3 > 0)
	}
	result := provedResult(t, tableOf(t, []patient{{make([]int, 2), make([]float64, 2)}}, r), iv.Options{})
	want := []float64{-0.043322834328, -0.087727742867, -0.072897562776, -0.059076592266, 1.003531115171, 1.368451520688}
	if len(result.Estimates) != len(want) {
		t.Fatalf("there are %d estimates, want %d", len(result.Estimates), len(want))
	}
	for i, e := range result.Estimates {
		if math.Abs(float64(e.Value)-want[i]) > 1e-10 {
			t.Errorf("%s %s is %v, want %v", e.Name, e.Target, e.Value, want[i])
		}
	}
}

// One participant whom the assumptions rule out refutes them, whatever the outcome.
func TestAnImpossibleParticipantRejectsTheAssumptions(t *testing.T) {
	patients := randomPatients(rand.New(rand.NewPCG(4, 4)), 2, 2, false)
	lacking := func(value float64) bool { return value > 40 }
	for _, alwaysTakers := range []int{0, 1} {
		for i := range patients {
			patients[i].takes[0] = int(oneIf(i < alwaysTakers))
		}
		for _, c := range []struct {
			data   *table.Table
			assume []string
		}{
			{measuredTable(t, patients, lacking), nil},
			{measuredTable(t, patients, lacking), []string{"missing<=0.5"}},
			{followedTable(t, patients, func(float64) float64 { return 60 }), nil},
		} {
			result, err := iv.Checks(t.Context(), c.data, iv.Options{Assume: append(c.assume, "X(Z=0) = 0")})
			if err != nil {
				t.Fatal(err)
			}
			if result.Rejected() != (alwaysTakers > 0) {
				t.Errorf("%d always-takers, assuming %v: rejected is %v", alwaysTakers, c.assume, result.Rejected())
			}
		}
	}
}

func TestAFewSwitchersWithUnequalWeights(t *testing.T) {
	never := math.Inf(1)
	r := &table.Records{Z: []int32{0, 0, 0, 1, 1, 1}, X: []int32{0, 0, 0, 1, 1, 1}, Units: table.Units{Weight: []float64{1, 50, 1, 1, 1, 50}}, FollowUp: &table.FollowUp{
		Time: []float64{1, 2, 9, 1, 3, 9}, Event: []bool{false, true, false, false, true, false}, Switch: []float64{never, 1, never, never, never, never}, Horizon: 5}}
	data, err := table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: "Y"}, table.Variable{}, table.Design{Weight: "w"}, r)
	if err != nil {
		t.Fatal(err)
	}
	result, err := iv.Analyze(t.Context(), data, iv.Options{Targets: []iv.Target{iv.ACE}})
	if err != nil {
		t.Fatal(err)
	}
	itt, _ := result.Estimate(iv.ITT)
	if itt.Interval.Lower < -1 || itt.Interval.Upper != 1 {
		t.Errorf("a difference in chances has the interval %+v", itt.Interval)
	}
	if _, err := iv.Sensitivity(t.Context(), data, iv.SensitivityOptions{Over: effect.DefierShare}); !option.IsMistake(err) {
		t.Errorf("varying defiers gave %v", err)
	}
}
