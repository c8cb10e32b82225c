package infer

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer/internal/mcmc"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

const (
	posteriorACE     = "E[Y(X=1)] - E[Y(X=0)]"
	posteriorDefiers = "P(X(Z=0) > X(Z=1))"
)

func parseAll(t *testing.T, texts ...string) []query.Expr {
	t.Helper()
	var exprs []query.Expr
	for _, text := range texts {
		expr, err := query.Parse(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		exprs = append(exprs, expr)
	}
	return exprs
}

type cellCounts map[table.Cell]int64

func binaryCells(stratum int, counts ...int64) cellCounts {
	cells := make(cellCounts)
	for i, n := range counts {
		cells[table.Cell{Stratum: stratum, Z: i / 4, X: i / 2 % 2, Y: i % 2}] = n
	}
	return cells
}

func (c cellCounts) and(more cellCounts) cellCounts {
	for cell, n := range more {
		c[cell] = n
	}
	return c
}

func (c cellCounts) strata() int {
	strata := 1
	for cell := range c {
		strata = max(strata, cell.Stratum+1)
	}
	return strata
}

func (c cellCounts) program(t *testing.T, assume ...string) *bounds.Program {
	t.Helper()
	var strata table.Variable
	if c.strata() > 1 {
		strata = table.Numbered("S", c.strata())
	}
	data, err := table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), strata)
	if err != nil {
		t.Fatal(err)
	}
	for cell, n := range c {
		if err := data.Add(cell, n); err != nil {
			t.Fatal(err)
		}
	}
	program, err := bounds.New(bounds.Problem{Table: data, Assumptions: parseAll(t, assume...)})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func mustSample(t *testing.T, p *bounds.Program, options PosteriorOptions, questions ...string) *Posterior {
	t.Helper()
	result, err := SamplePosterior(context.Background(), p, parseAll(t, questions...), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A weighedCase is a small table whose posterior can be had by weighting prior draws.
type weighedCase struct {
	name   string
	cells  cellCounts
	weight float64
	assume []string
	// noDefiers removes types, and defiers, if positive, limits their share.
	noDefiers bool
	defiers   float64
	// helped, if positive, is the weight of the types whom treatment helps.
	helped float64
}

// weigh returns the mean of the effect, of its square and of the defiers' share, by
// importance sampling. Type j takes bit z of j in arm z, and has outcome bit 2+x under x.
func (w weighedCase) weigh(draws int) (moments [3]float64) {
	source := rand.NewPCG(7, 7)
	random := rand.New(source)
	sizes, everyone := make([]float64, w.cells.strata()), 0.0
	for cell, n := range w.cells {
		sizes[cell.Stratum] += float64(n)
		everyone += float64(n)
	}
	type entry struct {
		table.Cell
		n float64
	}
	var entries []entry
	var gapInArm [2]bool
	for cell, n := range w.cells {
		entries = append(entries, entry{cell, float64(n)})
		gapInArm[cell.Z] = gapInArm[cell.Z] || cell.Y == table.Missing
	}
	total := 0.0
	p := make([][8]float64, len(sizes))
	for range draws {
		effect, defiers := 0.0, 0.0
		for s := range sizes {
			var q [16]float64
			sum := 0.0
			for j := range q {
				alpha := w.weight
				if w.helped > 0 && j>>2 == 2 {
					alpha = w.helped
				}
				if !w.noDefiers || j&3 != 1 {
					q[j] = distuv.Gamma{Alpha: alpha, Beta: 1, Src: source}.Rand()
				}
				sum += q[j]
			}
			p[s] = [8]float64{}
			for j := range q {
				share := q[j] / sum
				effect += sizes[s] / everyone * share * float64(j>>3-j>>2&1)
				if j&3 == 1 {
					defiers += sizes[s] / everyone * share
				}
				for z := range 2 {
					x := j >> z & 1
					p[s][4*z+2*x+j>>(2+x)&1] += share
				}
			}
		}
		if w.defiers > 0 && defiers > w.defiers {
			continue
		}
		var unrecorded [8]float64
		for i := range unrecorded {
			if gapInArm[i/4] {
				unrecorded[i] = random.Float64()
			}
		}
		likelihood := 1.0
		for _, e := range entries {
			chance := 0.0
			for i := 4 * e.Z; i < 4*e.Z+4; i++ {
				if !e.Admits(i/2%2, i%2) {
					continue
				}
				if e.Y == table.Missing {
					chance += p[e.Stratum][i] * unrecorded[i]
				} else {
					chance += p[e.Stratum][i] * (1 - unrecorded[i])
				}
			}
			likelihood *= math.Pow(chance, e.n)
		}
		total += likelihood
		for i, v := range [3]float64{effect, effect * effect, defiers} {
			moments[i] += likelihood * v
		}
	}
	return [3]float64{moments[0] / total, moments[1] / total, moments[2] / total}
}

func TestPosteriorAgreesWithImportanceSampling(t *testing.T) {
	small := func() cellCounts { return binaryCells(0, 5, 1, 0, 1, 1, 0, 1, 4) }
	const gone, apart = table.Missing, table.Unmeasured
	for _, c := range []weighedCase{
		{name: "flat", cells: small(), weight: 1},
		{name: "sparse prior", cells: binaryCells(0, 3, 1, 0, 0, 1, 0, 0, 2), weight: 0.15},
		{name: "favouring help", cells: small(), weight: 0.5, helped: 3},
		{name: "outside the model", cells: binaryCells(0, 5, 0, 0, 1, 0, 5, 1, 0), weight: 1},
		{name: "monotone", cells: small(), weight: 1, assume: []string{"X(Z=0) <= X(Z=1)"}, noDefiers: true},
		{name: "a limit of zero", cells: small(), weight: 1, assume: []string{posteriorDefiers + " <= 0"}, noDefiers: true},
		{name: "a limit", cells: binaryCells(0, 1, 1, 1, 3, 3, 1, 1, 1), weight: 0.5, assume: []string{posteriorDefiers + " <= 0.15"}, defiers: 0.15},
		{name: "strata", cells: binaryCells(0, 3, 0, 0, 0, 1, 0, 0, 3).and(binaryCells(1, 0, 1, 0, 0, 0, 0, 2, 0)), weight: 0.5},
		{name: "strata under a sparse prior", cells: binaryCells(0, 2, 1, 0, 0, 1, 0, 0, 1).and(binaryCells(1, 0, 1, 0, 0, 0, 0, 1, 0)), weight: 0.15},
		{
			name: "strata under a limit", cells: binaryCells(0, 3, 0, 0, 0, 1, 0, 0, 3).and(binaryCells(1, 0, 0, 1, 0, 2, 0, 0, 0)),
			weight: 0.5, assume: []string{posteriorDefiers + " <= 0.2"}, defiers: 0.2,
		},
		{name: "missing outcomes", cells: binaryCells(0, 3, 0, 0, 1, 1, 0, 0, 2).and(cellCounts{{Z: 1, X: 0, Y: gone}: 1, {Z: 1, X: 1, Y: gone}: 3}), weight: 0.5},
		{name: "two samples", cells: cellCounts{
			{Z: 0, X: 0, Y: apart}: 4, {Z: 1, X: 1, Y: apart}: 3, {Z: 1, X: 0, Y: apart}: 1, {Z: 0, X: apart, Y: 0}: 3, {Z: 1, X: apart, Y: 1}: 4,
		}, weight: 0.5},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want := c.weigh(120_000)
			prior := Prior{Weight: c.weight}
			if c.helped > 0 {
				prior.Exceptions = []PriorException{{parseAll(t, "Y(X=1) > Y(X=0)")[0], c.helped}}
			}
			s, err := newSampler(context.Background(), c.cells.program(t, c.assume...), parseAll(t, posteriorACE, posteriorDefiers), PosteriorOptions{Prior: prior})
			if err != nil {
				t.Fatal(err)
			}
			// One kind of move could hide a fault in another, so each runs alone, or nearly: pivots keep the cells as they are.
			for name, move := range map[string]func(*mcmc.Chain){
				"augmentation": func(c *mcmc.Chain) { c.Augment() },
				"slice steps":  func(c *mcmc.Chain) { c.Slice(0) },
				"pivots": func(c *mcmc.Chain) {
					c.Augment()
					c.Pivot()
				},
			} {
				if name == "pivots" && c.weight == 1 {
					continue // their proposal is then flat
				}
				ch := mcmc.NewChain(s.Density, 1, 1)
				if err := ch.WarmUp(t.Context(), 1); err != nil {
					t.Fatal(err)
				}
				const draws = 25_000
				var got [3]float64
				for range draws {
					move(ch)
					population := ch.Population()
					effect := s.questions[0].at(population)
					for i, v := range [3]float64{effect, effect * effect, s.questions[1].at(population)} {
						got[i] += v / draws
					}
				}
				for i, tolerance := range [3]float64{0.025, 0.02, 0.012} {
					if math.Abs(got[i]-want[i]) > tolerance {
						t.Errorf("%s: moments %.4f, but importance sampling gives %.4f", name, got, want)
						break
					}
				}
			}
		})
	}
}

// requireLaw checks draws against a distribution at several points, allowing four standard errors.
func requireLaw(t *testing.T, draws Draws, cdf func(float64) float64) {
	t.Helper()
	sorted, mixing := draws.Sorted(), draws.Mixing()
	for _, p := range []float64{0.025, 0.25, 0.5, 0.75, 0.975} {
		got := cdf(stat.Quantile(p, stat.Empirical, sorted, nil))
		if math.Abs(got-p) > 4*math.Sqrt(p*(1-p)/min(mixing.Bulk, mixing.Tail)) {
			t.Errorf("the draws' %g point has probability %.4f below it", p, got)
		}
	}
}

func TestPosteriorUnderPerfectCompliance(t *testing.T) {
	// When one arm has all the data, its risk is a conjugate beta: two of the four
	// complier types have each outcome.
	p := binaryCells(0, 0, 0, 0, 0, 0, 0, 70, 30).program(t, "X(Z=0) = 0", "X(Z=1) = 1")
	got := mustSample(t, p, PosteriorOptions{}, "E[Y(X=1)]").Questions[0]
	requireLaw(t, got.Prior, distuv.Beta{Alpha: 2, Beta: 2}.CDF)
	for _, draws := range []Draws{got.Value, got.Lower, got.Upper} {
		requireLaw(t, draws, distuv.Beta{Alpha: 32, Beta: 72}.CDF)
	}
}

func TestPosteriorOfHugeTrialIsThePriorInsideTheBounds(t *testing.T) {
	// Half comply and half never take. The data leave open only the never-takers'
	// outcomes when treated: a uniform share of each of their two groups, 0.2 and 0.3.
	const scale = 1e12
	p := binaryCells(0, 5*scale, 5*scale, 0, 0, 2*scale, 3*scale, 1*scale, 4*scale).program(t)
	got := mustSample(t, p, PosteriorOptions{}, "E[Y(X=1)]")
	requireLaw(t, got.Questions[0].Value, func(v float64) float64 {
		ramp := func(x float64) float64 { return math.Pow(max(x, 0), 2) / (2 * 0.2 * 0.3) }
		return ramp(v-0.4) - ramp(v-0.6) - ramp(v-0.7) + ramp(v-0.9)
	})
	if lower, upper := got.Questions[0].Lower[0][0], got.Questions[0].Upper[0][0]; math.Abs(lower-0.4) > 1e-5 || math.Abs(upper-0.9) > 1e-5 {
		t.Errorf("bounds %v to %v, want 0.4 to 0.9", lower, upper)
	}
}

func TestPosteriorMixes(t *testing.T) {
	vitaminA := []int64{74, 11514, 0, 0, 34, 2385, 12, 9663}
	for name, c := range map[string]struct {
		counts []int64
		scale  int64
		assume []string
	}{
		"vitamin A":                {vitaminA, 1, nil},
		"vitamin A in millions":    {vitaminA, 1000, nil},
		"on the edge of the model": {[]int64{5, 1, 1, 3, 1, 5, 1, 3}, 1e6, nil},
		"outside the model":        {[]int64{6, 1, 1, 2, 1, 6, 1, 2}, 1e6, nil},
		"against a limit":          {[]int64{1, 1, 4, 4, 4, 4, 1, 1}, 1e6, []string{posteriorDefiers + " <= 0.05"}},
		"on an equality":           {vitaminA, 1, []string{"P(Y(X=1) < Y(X=0)) = 0.1"}},
	} {
		t.Run(name, func(t *testing.T) {
			counts := slices.Clone(c.counts)
			for i := range counts {
				counts[i] *= c.scale
			}
			got := mustSample(t, binaryCells(0, counts...).program(t, c.assume...), PosteriorOptions{Draws: MinDraws}, posteriorACE)
			if !got.Mixing.Good() || got.Thinning > 20 {
				t.Errorf("mixing %+v with thinning %d", got.Mixing, got.Thinning)
			}
		})
	}
}

func TestPosteriorOfStrataMixesUnderASparsePrior(t *testing.T) {
	t.Parallel()
	cells := cellCounts{}
	for stratum := range 4 {
		cells.and(binaryCells(stratum, 40, 35, 12, 13+int64(stratum), 11, 14, 30, 45))
	}
	got := mustSample(t, cells.program(t), PosteriorOptions{Prior: Prior{Weight: 1.0 / 16}}, posteriorACE)
	if !got.Mixing.Good() || got.Thinning > stratumThinning {
		t.Errorf("mixing %+v with thinning %d", got.Mixing, got.Thinning)
	}
}

// A question that names the arm is bounded in a program of all the strata, and any other stratum by stratum.
func TestPosteriorBoundsAreTheSameByEitherRoute(t *testing.T) {
	t.Parallel()
	cells := binaryCells(0, 158, 14, 0, 0, 52, 12, 23, 78).and(binaryCells(1, 9, 3, 2, 1, 2, 2, 4, 7))
	var ends [2][]float64
	for i, question := range []string{posteriorACE, posteriorACE + " + 0*P(Z=1)"} {
		got := mustSample(t, cells.program(t), PosteriorOptions{Draws: MinDraws}, question).Questions[0]
		ends[i] = slices.Concat(slices.Concat(got.Lower...), slices.Concat(got.Upper...))
	}
	if len(ends[0]) == 0 || !floats.EqualApprox(ends[0], ends[1], 1e-12) {
		t.Error("the bounds differ")
	}
}

func TestPosteriorIsTheSameOnAnyCores(t *testing.T) {
	run := func(cores int, seed uint64) *Posterior {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		cells := binaryCells(0, 158, 14, 0, 0, 52, 12, 23, 78).and(binaryCells(1, 9, 3, 2, 1, 2, 2, 4, 7))
		return mustSample(t, cells.program(t), PosteriorOptions{Draws: MinDraws, Seed: seed}, posteriorACE)
	}
	if one := run(1, 1); !reflect.DeepEqual(one, run(3, 1)) || reflect.DeepEqual(one, run(3, 2)) {
		t.Error("the draws should depend on the seed and on nothing else")
	}
}

func TestPosteriorRefusals(t *testing.T) {
	lipid := binaryCells(0, 158, 14, 0, 0, 52, 12, 23, 78)
	from := func(data *table.Table, err error) *bounds.Program {
		if err != nil {
			t.Fatal(err)
		}
		p, err := bounds.New(bounds.Problem{Table: data})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	for want, p := range map[string]*bounds.Program{
		"no sample size":              from(table.FromProbabilities(table.Binary, slices.Repeat([]*big.Rat{big.NewRat(1, 4)}, 8)...)),
		"case-control":                from(lipid.program(t).Problem().Table.WithPrevalence(big.NewRat(1, 10))),
		"too many response types":     from(table.FromCounts(table.Shape{Arms: 4, Treatments: 4, Outcomes: 4}, slices.Repeat([]int64{1}, 64)...)),
		"Z = 1, X = 0, Y = 0":         lipid.program(t, "X(Z=1) = 1"),
		"all the assumptions at once": lipid.program(t, posteriorDefiers+" <= 0.1", posteriorDefiers+" >= 0.2"),
	} {
		if _, err := SamplePosterior(context.Background(), p, parseAll(t, posteriorACE), PosteriorOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one about %q", err, want)
		}
	}
}

func TestMixingOfKnownSeries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	series := func(correlation, shift float64) Draws {
		draws := make(Draws, 4)
		for i := range draws {
			v := random.NormFloat64()
			for range 10_000 {
				v = correlation*v + math.Sqrt(1-correlation*correlation)*random.NormFloat64()
				draws[i] = append(draws[i], v+shift*float64(i/3))
			}
		}
		return draws
	}
	for _, correlation := range []float64{0, 0.5, 0.9} {
		got, want := series(correlation, 0).Mixing(), 40_000*(1-correlation)/(1+correlation)
		if !got.Good() || math.Abs(got.Bulk/want-1) > 0.15 {
			t.Errorf("autocorrelation %v: %+v, want an effective size of %.0f", correlation, got, want)
		}
	}
	if got := series(0, 1).Mixing(); got.RHat < 1.08 || got.Good() {
		t.Errorf("one chain is a standard deviation away, yet %+v", got)
	}
}
