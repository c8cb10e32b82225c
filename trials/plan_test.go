package trials

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

func percent(n int64) *big.Rat { return big.NewRat(n, 100) }

func mustPlan(t *testing.T, rates Rates, options PlanOptions) *PlanResult {
	t.Helper()
	forecast, err := rates.Forecast()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Plan(t.Context(), forecast, options)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// The trials here are drawn person by person, and judged by the verdict of a whole analysis.
func TestPlannedPowerIsThatOfAnalyze(t *testing.T) {
	const replicates = 600
	plan := mustPlan(t,
		Rates{Compliance: percent(90), Contamination: percent(5), RiskUntreated: percent(40), RiskTreated: percent(20), RiskNeverTakers: percent(60), Ratio: percent(200)},
		PlanOptions{Dropout: percent(2), Margin: percent(-2), Power: 0.7, Replicates: replicates})
	random, successes := rand.New(rand.NewPCG(11, 12)), 0.0
	for range replicates {
		data, err := table.FromCounts(table.Binary, make([]int64, 8)...)
		if err != nil {
			t.Fatal(err)
		}
		for person := range plan.SampleSize.Participants {
			c := table.Cell{Z: min(int(person%3), 1)}
			var risk float64
			switch kind := random.Float64(); {
			case kind < 0.1:
				c.X, risk = 0, 0.6
			case kind < 0.15:
				c.X, risk = 1, 0.2
			default:
				c.X, risk = c.Z, 0.4-0.2*float64(c.Z)
			}
			if random.Float64() < risk {
				c.Y = 1
			}
			if random.Float64() < 0.02 {
				c.Y = table.Missing
			}
			if err := data.Add(c, 1); err != nil {
				t.Fatal(err)
			}
		}
		result, err := iv.Analyze(t.Context(), data, iv.Options{Targets: []iv.Target{iv.ACE}, Margin: percent(-2)})
		if err != nil {
			t.Fatal(err)
		}
		if result.Bounds[0].Verdict.Interval == effect.Below && !result.Rejected() {
			successes++
		}
	}
	planned := plan.SampleSize.Power
	if got := successes / replicates; plan.Side != effect.Below || planned.Value < 0.7 || planned.Value > 0.76 || math.Abs(got-planned.Value) > 3*math.Sqrt2*planned.Error {
		t.Errorf("planned %+v %s with %d participants, but analyses succeed in %.3f", planned, plan.Side, plan.SampleSize.Participants, got)
	}
}

func TestPlanUnderPerfectComplianceIsTheTextbookSize(t *testing.T) {
	const zLevel, zPower = 1.959964, 0.841621
	want := 2 * math.Pow((zLevel*math.Sqrt(2*0.35*0.65)+zPower*math.Sqrt(0.3*0.7+0.4*0.6))/0.1, 2)
	plan := mustPlan(t, Rates{Compliance: percent(100), RiskUntreated: percent(30), RiskTreated: percent(40)}, PlanOptions{Replicates: 1000})
	if got := float64(plan.SampleSize.Participants); math.Abs(got/want-1) > 0.12 {
		t.Errorf("%v participants, want about %.0f", got, want)
	}
}

func TestPlanGivesTheComplianceThatWouldDo(t *testing.T) {
	// Without contamination the lower bound is compliance × 0.5 − 0.4.
	plan := mustPlan(t, Rates{Compliance: percent(60), RiskUntreated: percent(40), RiskTreated: percent(50)}, PlanOptions{Replicates: minReplicates})
	if plan.Attainable || plan.SampleSize != nil || plan.Side != effect.Above || math.Abs(plan.Threshold.Adherence[1]-0.8) > 1e-6 {
		t.Fatalf("attainable %v on side %q, threshold %+v; want 80%%", plan.Attainable, plan.Side, plan.Threshold)
	}
	if first, last := plan.Remedies[0], plan.Remedies[2]; last.Adherence[1] != 1 || first.SampleSize.Participants < 3*last.SampleSize.Participants {
		t.Errorf("a third of the clearance should need about nine times the participants: %+v, %+v", first.SampleSize, last.SampleSize)
	}
	for name, c := range map[string]struct{ treated, dropout int64 }{"no effect": {40, 0}, "heavy dropout": {50, 20}} {
		plan := mustPlan(t, Rates{Compliance: percent(90), RiskUntreated: percent(40), RiskTreated: percent(c.treated)}, PlanOptions{Dropout: percent(c.dropout), Replicates: minReplicates})
		if plan.Attainable || plan.Threshold != nil {
			t.Errorf("%s: no compliance should do, yet %+v", name, plan.Threshold)
		}
	}
}

func TestRatesAndModelGiveTheSameForecast(t *testing.T) {
	fromRates, err := Rates{Compliance: percent(80), Contamination: percent(10), RiskUntreated: percent(30), RiskTreated: percent(60), Ratio: percent(300)}.Forecast()
	if err != nil {
		t.Fatal(err)
	}
	fromModel, err := trialFrom(t, "latent K\nK ~ categorical(0.2, 0.7, 0.1)\nZ ~ bernoulli(0.75)\nX = K == 2 || (K == 1 && Z)\nY ~ bernoulli(0.3 + 0.3*X)").Forecast()
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range [][2]*table.Table{{fromRates.Expected, fromModel.Expected}, {fromRates.Compliant, fromModel.Compliant}} {
		for c := range pair[0].Cells() {
			if a, b := pair[0].Weight(c), pair[1].Weight(c); !sameNumber(a, b) {
				t.Errorf("cell %+v: %v from rates and %v from the model", c, a, b)
			}
		}
	}
}

// Equal arms are known sizes, unlike those of probabilities given within each arm.
func TestPlanForTheEffectOnTheTreated(t *testing.T) {
	plan := mustPlan(t, Rates{Compliance: percent(90), Contamination: percent(5), RiskUntreated: percent(10), RiskTreated: percent(60)},
		PlanOptions{Ask: iv.Ask{Targets: []iv.Target{iv.ATT}}, Replicates: minReplicates})
	if !(plan.Bounds.Lower < 0.5 && 0.5 < plan.Bounds.Upper) || plan.SampleSize == nil {
		t.Errorf("the effect is 0.5, but the bounds are %+v and the size is %v", plan.Bounds.Span, plan.SampleSize)
	}
}

func TestPlanIsTheSameOnAnyCores(t *testing.T) {
	sameOnAnyCores(t, func() any {
		return mustPlan(t, Rates{Compliance: percent(90), RiskUntreated: percent(10), RiskTreated: percent(50)}, PlanOptions{Replicates: minReplicates, Sizes: []int64{51}})
	})
}

func TestAllocateGivesEveryArmSomeone(t *testing.T) {
	arms := []table.Sample{{Total: percent(1)}, {Total: percent(98)}, {Total: percent(1)}}
	for n, want := range map[int64][]int64{3: {1, 1, 1}, 10: {1, 8, 1}, 1000: {10, 980, 10}} {
		if got := allocate(arms, n); !slices.Equal(got, want) {
			t.Errorf("%d participants: %v, want %v", n, got, want)
		}
	}
}
