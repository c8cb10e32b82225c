package iv_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/big"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

func swept(t *testing.T, data *table.Table, o iv.SensitivityOptions) *iv.SensitivityResult {
	t.Helper()
	r, err := iv.Sensitivity(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCurvesEqualSeparateAnalyses(t *testing.T) {
	for _, over := range []string{effect.DefierShare, effect.DirectShare} {
		for _, counts := range [][]int64{fluCounts, brokenCounts} {
			data := counted(t, table.Binary, counts)
			options := assuming(asking(iv.ACE, iv.RR, iv.ATT, iv.CACE, iv.PN), "P(Y(X=1) < Y(X=0)) <= 0.3")
			r := swept(t, data, iv.SensitivityOptions{Over: over, Ask: iv.Ask{Targets: options.Targets}, Assume: options.Assume, Points: 11, Interval: effect.NoInterval})
			for i := range r.Points {
				limit := fmt.Sprint(over, "<=", r.Points[i].At)
				alone := analyzed(t, data, assuming(options, options.Assume[0], limit))
				for k, c := range r.Curves() {
					if got, want := c.Points[i], alone.Bounds[k]; fmt.Sprint(got.Status, got.Span) != fmt.Sprint(want.Status, want.Span) {
						t.Errorf("%v, %s, %s: got %v, want %v %v", counts, c.Target, limit, got, want.Status, want.Span)
					}
				}
			}
		}
	}
}

func TestTippingPointsInClosedForm(t *testing.T) {
	// The fewest defiers are the amounts by which (3.27) fails, here in one cell.
	r := swept(t, counted(t, table.Binary, fluCounts), iv.SensitivityOptions{Over: effect.DefierShare})
	if want := new(big.Rat).Sub(big.NewRat(30, 1389), big.NewRat(31, 1472)); r.FitsFromExact.Cmp(want) != 0 || r.SignHoldsUntil.Exists() {
		t.Errorf("fits from %v and holds until %v, want %v and no value", r.FitsFromExact, r.SignHoldsUntil, want)
	}
	// With perfect compliance, each person affected directly explains one person's worth of the difference.
	for _, c := range []struct {
		counts []int64
		margin *big.Rat
		sign   effect.Side
		until  string
	}{
		{[]int64{70, 30, 0, 0, 0, 0, 40, 60}, nil, effect.Above, "3/10"},
		{[]int64{70, 30, 0, 0, 0, 0, 40, 60}, big.NewRat(1, 10), effect.Above, "1/5"},
		{[]int64{40, 60, 0, 0, 0, 0, 70, 30}, nil, effect.Below, "3/10"},
		{[]int64{70, 30, 0, 0, 0, 0, 40, 60}, big.NewRat(-9, 10), effect.Above, "1/1"},
		{[]int64{70, 30, 0, 0, 0, 0, 40, 60}, big.NewRat(3, 10), "", "<nil>"},
	} {
		r := swept(t, counted(t, table.Binary, c.counts), iv.SensitivityOptions{Over: effect.DirectShare, Margin: c.margin, Points: 2})
		if r.FitsFrom != 0 || r.Sign != c.sign || fmt.Sprint(r.SignHoldsUntilExact) != c.until {
			t.Errorf("%+v: from %v, %q until %v", c, r.FitsFrom, r.Sign, r.SignHoldsUntilExact)
		}
	}
}

func TestPrevalenceInClosedForm(t *testing.T) {
	// At prevalence p, with k = p/(1−p), the arms' risks are a = 3k/(3k+1) and b = k/(k+3).
	// Under perfect compliance the effect is b − a, which is −2/5 where 3k² − 10k + 3 = 0.
	data := counted(t, table.Binary, []int64{10, 30, 0, 0, 0, 0, 30, 10})
	r := swept(t, data, iv.SensitivityOptions{Over: iv.Prevalence, Margin: big.NewRat(-2, 5), Points: 2})
	root := func(sign float64) float64 {
		k := (10 + sign*math.Sqrt(100-36)) / 6
		return k / (1 + k)
	}
	want := []iv.Stretch{{From: 0.01, To: root(-1)}, {From: root(-1), To: root(1)}, {From: root(1), To: 0.99}}
	var got []iv.Stretch
	for _, s := range r.Stretches {
		if s.To-s.From > 1e-9 { // the effect equals the margin at a single point
			got = append(got, s)
		}
	}
	if len(got) != len(want) || len(r.Points) != 2 {
		t.Fatalf("got %+v", r.Curve)
	}
	for i, side := range []effect.Side{effect.Above, effect.Below, effect.Above} {
		if got[i].Side != side || math.Abs(got[i].From-want[i].From)+math.Abs(got[i].To-want[i].To) > 1e-9 {
			t.Errorf("stretch %d is %+v, want %s in %+v", i, got[i], side, want[i])
		}
	}

	// Without defiers, P(X=1, Y=1 | Z) must not fall: 10k/(20k+10) ≤ 15k/(20k+30) from k = 3/2.
	data = counted(t, table.Binary, []int64{10, 10, 0, 10, 0, 5, 30, 15})
	r = swept(t, data, iv.SensitivityOptions{Over: iv.Prevalence, Assume: []string{effect.Monotone}})
	if math.Abs(float64(r.FitsFrom)-0.6) > 1e-9 || r.Stretches[0].Status != bounds.Incompatible {
		t.Errorf("fits from %v, want 0.6: %+v", r.FitsFrom, r.Stretches)
	}
}

func TestSensitivityRefusals(t *testing.T) {
	for name, o := range map[string]iv.SensitivityOptions{
		"nothing varied":  {},
		"fixed as well":   {Over: effect.DefierShare, Assume: []string{effect.Monotone}},
		"limited as well": {Over: effect.DirectShare, Assume: []string{"direct-effect<=0.1"}},
		"not sharp":       {Over: effect.DefierShare, Ask: iv.Ask{Targets: []iv.Target{iv.Natural}}},
		"not linear":      {Over: effect.DefierShare, Ask: iv.Ask{Queries: []string{"E[Y(X=1)] * E[Y(X=0)]"}}},
		"one point":       {Over: effect.DefierShare, Points: 1},
		"backwards":       {Over: effect.DefierShare, From: big.NewRat(1, 2), To: big.NewRat(1, 4)},
		"not a share":     {Over: effect.DefierShare, To: big.NewRat(5, 1)},
		"no controls":     {Over: iv.Prevalence, To: big.NewRat(1, 1)},
	} {
		if _, err := iv.Sensitivity(t.Context(), counted(t, table.Binary, lipidCounts), o); !option.IsMistake(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func ExampleSensitivity() {
	lipid, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	r, err := iv.Sensitivity(context.Background(), lipid, iv.SensitivityOptions{Over: effect.DirectShare})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s zero until a share of %.3f\n", r.Sign, r.SignHoldsUntil)
	// Output: above zero until a share of 0.391
}

func TestTheBandIsTheIntervalOfSeparateAnalyses(t *testing.T) {
	data := counted(t, table.Binary, lipidCounts)
	r := swept(t, data, iv.SensitivityOptions{Over: effect.DirectShare, From: big.NewRat(1, 20), To: big.NewRat(1, 5), Points: 4})
	intervalAt := func(limit float64) *infer.Interval {
		return analyzed(t, data, iv.Options{Targets: []iv.Target{iv.ACE}, Assume: []string{fmt.Sprint("direct-effect<=", limit)}}).Bounds[0].Interval
	}
	for _, p := range r.Points {
		if want := intervalAt(p.At); *p.Interval != *want {
			t.Errorf("at %v the band is %v, want %v", p.At, p.Interval, want)
		}
	}
	// The interval tips past the end of the grid, and before the bounds do.
	until := float64(r.IntervalHoldsUntil)
	if r.IntervalSign != effect.Above || r.IntervalHoldsFrom != 0 || !(r.IntervalHoldsUntil < r.SignHoldsUntil) ||
		intervalAt(until).Lower <= 0 || intervalAt(until+0.01).Lower > 0 {
		t.Errorf("the interval is %s from %v until %v, and the bounds until %v", r.IntervalSign, r.IntervalHoldsFrom, until, r.SignHoldsUntil)
	}
}

func TestTheBandLeavesOutRejectedModels(t *testing.T) {
	r := swept(t, counted(t, table.Binary, brokenCounts), iv.SensitivityOptions{Over: effect.DirectShare, To: big.NewRat(1, 1), Points: 3})
	if r.Points[0].Interval != nil || r.Points[2].Interval == nil {
		t.Errorf("got the intervals %v and %v", r.Points[0].Interval, r.Points[2].Interval)
	}
}
