package effect_test

import (
	"context"
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

var replicates = flag.Int("replicates", 3, "samples from each population in TestCoverage")

// TestCoverage draws samples from ten random populations of each design. The
// manual's figures are from -run Coverage -v -replicates 200.
func TestCoverage(t *testing.T) {
	const populations = 10
	var hits, samples float64
	for _, design := range []struct{ name, diagram, query string }{
		{"randomised", "X -> Y", ace},
		{"risk ratio", "C -> {X Y}; X -> Y", "E[Y(X=1)] / E[Y(X=0)]"},
		{"2 covariates", "{C D} -> {X Y}; X -> Y", ace},
		{"4 covariates", "{C D E F} -> {X Y}; X -> Y", ace},
		{"front door", "X -> M -> Y; X <-> Y", ace},
		{"napkin", "W -> R -> X -> Y; X <-> W <-> Y", ace},
		{"natural direct", "X -> M -> Y; X -> Y", "E[Y(X=1, M(X=0))] - E[Y(X=0)]"},
	} {
		for _, n := range []int{50, 300, 2000} {
			r, g := rand.New(rand.NewPCG(5, uint64(n))), diagram(design.diagram)
			worst, all, likelihood, covers := 1.0, 0.0, 0.0, 0.0
			for range populations {
				p := randomPopulation(r, g, false)
				truth, _ := p.truth(design.query).Float64()
				covered := 0.0
				for range *replicates {
					i := must(effect.Query(context.Background(), g, p.sample(r, n), design.query, effect.Options{})).Bounds[0].Interval
					hit := 0.0
					if float64(i.Lower) <= truth && truth <= float64(i.Upper) {
						hit = 1
					}
					if covered += hit; i.Method == infer.Likelihood {
						likelihood, covers = likelihood+1, covers+hit
					}
				}
				worst, all = min(worst, covered/float64(*replicates)), all+covered
			}
			total := float64(populations * *replicates)
			t.Logf("%-14s n=%-4d covers %.3f, worst population %.3f; likelihood in %.2f of samples, covering %.3f", design.name, n, all/total, worst, likelihood/total, covers/likelihood)
			hits, samples = hits+all, samples+total
		}
	}
	if coverage := hits / samples; coverage < 0.94 || coverage > 0.985 {
		t.Errorf("95%% intervals cover %v", coverage)
	}
}

// Twelve villages are randomised, and each has a risk of its own. The true ratio is 2.
func TestFormulaCoversInClusters(t *testing.T) {
	const trials, villages, size = 200, 12, 60
	r, covered, width := rand.New(rand.NewPCG(6, 1)), 0, 0.0
	for range trials {
		data := &table.Joint{Variables: []table.Variable{table.Numbered("X", 2), table.Numbered("Y", 2)}, Participants: villages * size,
			Design: table.Design{Cluster: "village", Clusters: villages}, Records: new(table.JointRecords)}
		for row := range 4 {
			data.Rows = append(data.Rows, table.JointRow{Levels: []int{row / 2, row % 2}, Weight: new(big.Rat)})
		}
		for village := range villages {
			risk := float64(1+village%2) * (0.1 + 0.2*r.Float64())
			for range size {
				row := 2 * (village % 2)
				if r.Float64() < risk {
					row++
				}
				data.Rows[row].Weight.Add(data.Rows[row].Weight, big.NewRat(1, 1))
				data.Records.Row, data.Records.Cluster = append(data.Records.Row, int32(row)), append(data.Records.Cluster, int32(village))
			}
		}
		i := must(effect.Query(t.Context(), diagram("X -> Y"), data, "E[Y(X=1)] / E[Y(X=0)]", effect.Options{})).Bounds[0].Interval
		if i.Contains(2) {
			covered++
		}
		width += math.Log(i.Upper/i.Lower) / trials
	}
	// A t interval on the villages' risks would be about 0.9 wide, in logarithms.
	if covered < 0.92*trials || width > 1.1 {
		t.Errorf("%d of %d intervals cover, and their mean width is %v", covered, trials, width)
	}
}
