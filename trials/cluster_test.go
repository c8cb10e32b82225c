package trials

import (
	"math"
	"math/big"
	"testing"
)

// momentsOf returns the share with the outcome, and the correlation between two members of a cluster.
func momentsOf(events []float64, size float64) (share, correlation float64) {
	var pairs float64
	for _, n := range events {
		share += n / size / float64(len(events))
		pairs += n * (n - 1) / (size * (size - 1)) / float64(len(events))
	}
	return share, (pairs - share*share) / (share * (1 - share))
}

func TestClustersHaveTheirCorrelation(t *testing.T) {
	scenario, err := ScenarioNamed("one-sided")
	if err != nil {
		t.Fatal(err)
	}
	population, err := scenario.Population()
	if err != nil {
		t.Fatal(err)
	}
	const size, clusters, controlRisk = 20, 6000, 0.34
	for _, want := range []float64{0, 0.05, 0.6} {
		clustering := Clustering{Size: size, Correlation: want}
		var simulated []float64
		simulation := Simulation{Model: scenario.Model, N: 2 * size * clusters, Seed: 3, Clustering: clustering}
		err := simulation.each(t.Context(), []string{"Z", "Y", ClusterColumn}, func(block [][]float64) error {
			var treated, events float64
			for i := range block[0] {
				treated, events = treated+block[0][i], events+block[1][i]
			}
			if treated == 0 {
				simulated = append(simulated, events)
			} else if treated != size {
				t.Fatalf("a cluster has the arms %v", block[0])
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		drawn, err := clustering.drawTable(stream(4), population, []int64{size * clusters, size})
		if err != nil {
			t.Fatal(err)
		}
		planned := make([]float64, clusters)
		for i, y := range drawn.Records.Y {
			if drawn.Records.Z[i] == 0 && y == 1 {
				planned[drawn.Records.Cluster[i]] += float64(drawn.Records.Count[i])
			}
		}
		for name, events := range map[string][]float64{"simulated": simulated, "planned": planned} {
			if share, got := momentsOf(events, size); math.Abs(share-controlRisk) > 0.02 || math.Abs(got-want) > 0.005+0.04*want {
				t.Errorf("%s: the risk is %v and the correlation %v, want %v and %v", name, share, got, controlRisk, want)
			}
		}
	}
}

// With full compliance, the size is near that of two proportions times the design effect.
func TestAClusteredPlanFollowsTheDesignEffect(t *testing.T) {
	forecast, err := Rates{Compliance: big.NewRat(1, 1), RiskUntreated: big.NewRat(3, 10), RiskTreated: big.NewRat(9, 20)}.Forecast()
	if err != nil {
		t.Fatal(err)
	}
	result, err := Plan(t.Context(), forecast, PlanOptions{Clustering: Clustering{Size: 20, Correlation: 0.1}, Replicates: 100})
	if err != nil {
		t.Fatal(err)
	}
	const textbook = 2 * 7.849 * (0.3*0.7 + 0.45*0.55) / (0.15 * 0.15) * (1 + 19*0.1)
	if n := result.SampleSize.Participants; n%20 != 0 || float64(n) < 0.85*textbook || float64(n) > 1.6*textbook {
		t.Errorf("got %d participants, and the textbook has %.0f", n, textbook)
	}
}

func TestOutcomeScenariosHoldTheirTruth(t *testing.T) {
	v, err := newValidator(ValidateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	// Closed forms: 20 less what the ends of the scale cut off; and P(Life > 12) under each treatment.
	for i, want := range []float64{19.9, 0.85*(12.0/20-12.0/40) + 0.15*(12.0/14-12.0/34), 0.3} {
		study, err := v.studyOutcome(t.Context(), outcomeScenarios[i], 20_000, []int64{400}, 20)
		if err != nil {
			t.Fatal(err)
		}
		if b := study.Bounds[0]; !b.Holds || math.Abs(float64(b.Truth)/want-1) > 0.04 || study.Trials[0].Truth.Value < 0.9 {
			t.Errorf("%s: the truth is %v, want %v; the bounds are %v, and intervals hold it in %v", study.Name, b.Truth, want, b.Span, study.Trials[0].Truth)
		}
	}
}
