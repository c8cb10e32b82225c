package trials_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

func modelFrom(t *testing.T, text string) *scm.Model {
	t.Helper()
	m, err := scm.Parse("m.scm", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func trueValue(t *testing.T, trial trials.Trial, text string) *big.Rat {
	t.Helper()
	a, err := trial.Model.Query(t.Context(), text, scm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return a.Exact
}

func populationOf(t *testing.T, trial trials.Trial) *table.Table {
	t.Helper()
	p, err := trial.Population()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// inequalitySign compares with 1 the largest left side of Pearl's instrumental inequality.
func inequalitySign(p *table.Table) int {
	sign := -1
	for x := range p.X.Levels {
		sum := new(big.Rat)
		for y := range p.Y.Levels {
			most := new(big.Rat)
			for _, arm := range p.Samples() {
				w := p.Weight(table.Cell{Z: arm.Z, X: x, Y: y})
				if w.Quo(w, arm.Total).Cmp(most) > 0 {
					most = w
				}
			}
			sum.Add(sum, most)
		}
		sign = max(sign, sum.Cmp(big.NewRat(1, 1)))
	}
	return sign
}

func TestScenariosAreWhatTheySay(t *testing.T) {
	// Each value was worked out from the model file's equations.
	facts := map[string][2]string{
		"one-sided":             {"P(X=1 | Z=0) + E[Y(X=1) - Y(X=0)]", "0.3"},
		"two-sided":             {"P(X(Z=0)=1)", "0.15"},
		"defiers":               {"P(X(Z=1) < X(Z=0))", "0.2"},
		"weak-instrument":       {"E[X | Z=1] - E[X | Z=0]", "0.05"},
		"rare-events":           {"E[Y(X=0)]", "0.0056"},
		"multi-arm":             {"P(X=1 | Z=2)", "0.2"},
		"ordinal":               {"P(Y(X=1)=3)", "0.315"},
		"feedback":              {"E[X(Z=0, Y=0)] - E[X(Z=0)]", "0.15"},
		"direct-effect":         {"E[Y(X=0, Z=1) - Y(X=0, Z=0)]", "0.5"},
		"confounded-assignment": {"E[Y(X=0) | Z=1] - E[Y(X=0) | Z=0]", "0.49"},
	}
	scenarios, err := trials.Scenarios()
	if err != nil || len(scenarios) != len(facts) {
		t.Fatal(len(scenarios), err)
	}
	for _, s := range scenarios {
		want, _ := new(big.Rat).SetString(facts[s.Name][1])
		if got := trueValue(t, s.Trial, facts[s.Name][0]); got.Cmp(want) != 0 || s.About == "" {
			t.Errorf("%s (%s): %s = %v, want %v", s.Name, s.About, facts[s.Name][0], got, want)
		}
		if broken := inequalitySign(populationOf(t, s.Trial)) > 0; broken != (s.Violation != trials.NoViolation) {
			t.Errorf("%s: the inequality is broken: %v", s.Name, broken)
		}
	}
}

func TestRandomTrials(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, violation := range []trials.Violation{trials.NoViolation, trials.DirectEffect, trials.ConfoundedAssignment} {
		signs := map[int]int{}
		for i := range 200 {
			shape := table.Shape{Arms: 2 + i%2, Treatments: 2 + i%3/2, Outcomes: 2 + i%5/4}
			monotone := i%7 == 0
			trial, err := trials.Random(random, shape, trials.RandomOptions{Violation: violation, Monotone: monotone, MonotoneResponse: monotone})
			if err != nil {
				t.Fatal(err)
			}
			p := populationOf(t, trial)
			if signs[inequalitySign(p)]++; p.Shape() != shape {
				t.Fatalf("asked for %v, got %v", shape, p.Shape())
			}
			if monotone && trueValue(t, trial, "P(X(Z=1) < X(Z=0) || Y(X=1) < Y(X=0))").Sign() != 0 {
				t.Fatal("a monotone trial is not")
			}
		}
		if valid := violation == trials.NoViolation; valid != (signs[1] == 0) || signs[-1] == 0 || valid && signs[0] == 0 {
			t.Errorf("%q: tables inside, on and outside the boundary: %v", violation, signs)
		}
	}
}

func TestFromTypes(t *testing.T) {
	r := big.NewRat
	types := []trials.Type{
		{Weight: r(2, 7), Takes: []int{0, 1}, Responds: []int{0, 1}},
		{Weight: r(1, 7), Takes: []int{0, 0}, Responds: []int{1, 0}},
		{Weight: r(4, 7), Takes: []int{1, 1}, Responds: []int{0, 0, 0, 1}},
	}
	trial, err := trials.FromTypes(table.Binary, []*big.Rat{r(1, 1), r(2, 1)}, types)
	if err != nil {
		t.Fatal(err)
	}
	p := populationOf(t, trial)
	for i, want := range []int64{2, 1, 4, 0, 0, 2, 0, 12} {
		if got := p.Weight(table.Binary.Cell(i)); got.Cmp(r(want, 21)) != 0 {
			t.Errorf("cell %d has %v, want %d/21", i, got, want)
		}
	}
	for _, bad := range [][]trials.Type{
		nil, {{Takes: []int{0, 1}, Responds: []int{0, 1}}}, {{Weight: r(1, 1), Takes: []int{0, 2}, Responds: []int{0, 1}}},
		{{Weight: r(1, 1), Takes: []int{0, 1}, Responds: []int{0}}},
	} {
		if _, err := trials.FromTypes(table.Binary, nil, bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestPopulationKeepsOutcomesThatNobodyShows(t *testing.T) {
	m := modelFrom(t, "arm ~ bernoulli(0.5)\nU ~ bernoulli(0.5)\nx = arm*U\nscore = x*(5 - 2.5*U)")
	p := populationOf(t, trials.Trial{Model: m, Z: "Arm", Y: "score"})
	if got := fmt.Sprint(p.Z.Name, p.X.Levels, p.Y.Levels); got != "arm[0 1] [0 2.5 5]" {
		t.Error(got)
	}
	if _, err := (trials.Trial{Model: m}).Population(); err == nil || !strings.Contains(err.Error(), "no assignment called Z") {
		t.Error(err)
	}
}

// A cell's count is binomial. Its distribution function, with the steps filled
// in at random, is then uniform, which the Kolmogorov–Smirnov distance tests.
func TestCountsAreBinomial(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct{ n, first, others int64 }{{7, 3, 7}, {40, 1, 1}, {1000, 9, 1}, {100_000, 1, 999}, {1e12, 1, 1e12}, {1e15, 3, 7}} {
		population, _ := table.FromCounts(table.Binary, 0, c.others, 0, c.first, 0, 0, 0, 0)
		sampler, p := trials.NewSampler(population), float64(c.first)/float64(c.first+c.others)
		cdf := distuv.Binomial{N: float64(c.n), P: p}.CDF
		if mean := float64(c.n) * p; c.n == 1e12 {
			cdf = distuv.Poisson{Lambda: mean}.CDF
		} else if c.n > 1e12 {
			cdf = distuv.Normal{Mu: mean, Sigma: math.Sqrt(mean * (1 - p))}.CDF
		}
		const draws, bins = 20_000, 50
		var below [bins]float64
		for range draws {
			counts := sampler.Counts(nil, random, c.n)
			if counts[1]+counts[3] != c.n {
				t.Fatalf("drew %v of %d", counts, c.n)
			}
			low, high := cdf(float64(counts[3]-1)), cdf(float64(counts[3]))
			for b := int(bins * (low + random.Float64()*(high-low))); b < bins; b++ {
				below[b]++
			}
		}
		for b, count := range below {
			if distance := math.Abs(count/draws - float64(b+1)/bins); distance > 1.95/math.Sqrt(draws) {
				t.Errorf("n = %d, p = %v: the distance is %v", c.n, p, distance)
			}
		}
	}
}

func TestCountsOfAContinuousModelTabulateItsRows(t *testing.T) {
	s := trials.Simulation{Model: modelFrom(t, "latent U\nU ~ normal(0, 1)\nX = U > 0\nY = 0.1*X + 0.2*(U > 1)"), N: 1000, Seed: 5}
	var rows, counts bytes.Buffer
	if err := s.WriteRows(t.Context(), &rows); err != nil {
		t.Fatal(err)
	}
	want := "X,Y,n\n"
	for _, row := range []string{"0,0", "0,0.1", "0,0.3", "1,0", "1,0.1", "1,0.3"} {
		n := 0
		for line := range strings.Lines(rows.String()) {
			if line == row+"\n" {
				n++
			}
		}
		want += fmt.Sprintf("%s,%d\n", row, n)
	}
	if err := s.WriteCounts(t.Context(), &counts); err != nil || counts.String() != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, &counts, want)
	}
}

func TestALateFaultWritesNoRows(t *testing.T) {
	s := trials.Simulation{Model: modelFrom(t, "U ~ normal(0, 1)\nY ~ bernoulli(0.5 + U/8)"), N: 1_000_000}
	var rows bytes.Buffer
	if err := s.WriteRows(t.Context(), &rows); err == nil || rows.Len() > 0 {
		t.Errorf("wrote %d bytes, with error %v", rows.Len(), err)
	}
}

func TestRowsTakeConstantMemory(t *testing.T) {
	scenario, err := trials.ScenarioNamed("ordinal")
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := (trials.Simulation{Model: scenario.Model, N: 2_000_000}).WriteRows(t.Context(), io.Discard); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("12 MB of rows allocated %d bytes", used)
	}
}

func ExampleScenarioNamed() {
	scenario, err := trials.ScenarioNamed("one-sided")
	if err != nil {
		log.Fatal(err)
	}
	truth, err := scenario.Model.Query(context.Background(), "E[Y(X=1)] - E[Y(X=0)]", scm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	sample, err := scenario.Draw(500, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(truth.Exact, sample.Shape(), sample.Count(table.Cell{Z: 0, X: 1, Y: 1}))
	// Output: 3/10 2x2x2 0
}
