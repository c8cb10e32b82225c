package infer

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

const att = "E[Y(X=1) - Y(X=0) | X = 1]"

// population returns a table of many people of random types, with no defiers if ordered.
func (l layout) population(rng *rand.Rand, ordered bool) *table.Table {
	t := must(table.New(table.Numbered("Z", l.shape.Arms), table.Numbered("X", l.shape.Treatments),
		table.Numbered("Y", l.shape.Outcomes), table.Numbered("S", l.strata)))
	for stratum := range t.NumStrata() {
		for k := range 40 * l.shape.Cells() {
			takes, has := make([]int, l.shape.Arms), make([]int, l.shape.Treatments)
			for z := range takes {
				takes[z] = rng.IntN(l.shape.Treatments)
			}
			for x := range has {
				has[x] = rng.IntN(l.shape.Outcomes)
			}
			if ordered {
				slices.Sort(takes)
			}
			people := int64(1e9 * (1 + 1e4*rng.Float64()/float64((k+1)*(k+1))))
			for z, x := range takes[:len(takes)-stratum/2] { // the third stratum lacks an arm
				cells := []table.Cell{{Stratum: stratum, Z: z, X: x, Y: has[x]}}
				if l.missing && rng.IntN(8) == 0 {
					cells[0].Y = table.AtLeast(rng.IntN(1 + min(has[x], l.shape.Outcomes-2)))
				}
				if l.twoSample {
					cells = append(cells, cells[0])
					cells[0].X, cells[1].Y = table.Unmeasured, table.Unmeasured
				}
				for _, c := range cells {
					if err := t.Add(c, people*int64(1+z)); err != nil {
						panic(err)
					}
				}
			}
		}
	}
	return t
}

// With a trillion people the interval closes on the sharp bounds, which come from another solver.
func TestCrossFitShrinksToTheSharpBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 1))
	for _, l := range []layout{
		{shape: table.Binary}, {shape: table.Binary, missing: true}, {shape: table.Binary, twoSample: true}, {shape: table.Binary, strata: 3},
		{shape: table.Shape{Arms: 3, Treatments: 3, Outcomes: 2}}, {shape: table.Shape{Arms: 2, Treatments: 2, Outcomes: 7}, missing: true},
		{shape: table.Shape{Arms: 7, Treatments: 2, Outcomes: 2}},
		{shape: table.Shape{Arms: 4, Treatments: 3, Outcomes: 3}}, {shape: table.Shape{Arms: 3, Treatments: 4, Outcomes: 3}, missing: true},
	} {
		for _, assumed := range [][]string{nil, {monotone}, {"P(X(Z=0) > X(Z=1)) <= 0.02"}} {
			a := analyse(l.population(rng, assumed != nil), assumed...)
			for _, question := range []string{ace, rr, cace, att, "P(Y(X=1) > Y(X=0))", "E[Y | Z = 1] - E[Y(X=0)]"} {
				sharp := must(a.Bound(t.Context(), parse(question)))
				lower, upper := sharp.Floats()
				got := must(a.crossFitted(t.Context(), parse(question), 0.95, true))
				tolerance := 1e-3
				if l.strata > 0 && a.hasLimits() {
					tolerance = 0.3 // a limit's multiplier comes from the pooled table
				}
				if sharp.Status != bounds.Sharp || !near(got.limits().lower, lower, tolerance) || !near(got.limits().upper, upper, tolerance) ||
					got.limits().lower > lower+1e-5 || got.limits().upper < upper-1e-5 {
					t.Errorf("%+v, %v, %s: got %+v, want %v to %v", l, assumed, question, got, lower, upper)
				}
			}
		}
	}
}

// A clustered trial has clusters of unequal size and risk, a third of whose people would not comply.
type clusteredTrial struct {
	clusters, size int
	weighted       bool
}

func (c clusteredTrial) records(rng *rand.Rand) *table.Records {
	r := new(table.Records)
	for cluster := range int32(2 * c.clusters) {
		risk := 0.1 + 0.4*rng.Float64()
		for range c.size/2 + rng.IntN(c.size+1) {
			x := cluster % 2 * int32(min(1, rng.IntN(3)))
			r.Z, r.X, r.Cluster = append(r.Z, cluster%2), append(r.X, x), append(r.Cluster, cluster)
			r.Y = append(r.Y, int32(indicator(rng.Float64() < risk+0.3*float64(x))))
			if c.weighted {
				r.Weight = append(r.Weight, float64(1+rng.IntN(3)))
			}
		}
	}
	return r
}

func fromRecords(r *table.Records) *table.Table {
	var design table.Design
	var strata table.Variable
	if r.Cluster != nil {
		design.Cluster = "village"
	}
	if r.Weight != nil {
		design.Weight = "weight"
	}
	if r.Stratum != nil {
		strata = table.Numbered("S", int(slices.Max(r.Stratum))+1)
	}
	return must(table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), strata, design, r))
}

// With equal clusters, the robust interval is Welch's on the clusters' means, and with
// matched pairs it is the paired t interval. One worst-case person widens each a little.
func TestRobustIntervalMatchesTheTTests(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 1))
	const pairs, size = 400, 100
	r, means := new(table.Records), [2][]float64{}
	var differences []float64
	for pair := range int32(pairs) {
		shared := rng.IntN(40)
		for z := range int32(2) {
			events := int64(10 + shared + rng.IntN(20+20*int(z)))
			means[z] = append(means[z], float64(events)/size)
			r.Z, r.X, r.Y = append(r.Z, z, z), append(r.X, z, z), append(r.Y, 0, 1)
			r.Count, r.Cluster = append(r.Count, size-events, events), append(r.Cluster, 2*pair+z, 2*pair+z)
		}
		differences = append(differences, means[1][pair]-means[0][pair])
	}
	check := func(variance, freedom float64) {
		t.Helper()
		margin, mean := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975)*math.Sqrt(variance/pairs), stat.Mean(differences, nil)
		got := *must(analyse(fromRecords(r)).ITT(t.Context(), plain, 0.95)).Interval
		checkEnds(t, got, mean-1.01*margin, mean+1.01*margin, 0.01*margin)
	}
	check(stat.Variance(means[0], nil)+stat.Variance(means[1], nil), 2*pairs-2)
	for _, cluster := range r.Cluster {
		r.Stratum = append(r.Stratum, cluster/2)
	}
	check(stat.Variance(differences, nil), pairs-1)
}

func allIntervals(t *testing.T, data *table.Table, seed uint64) (all []Interval) {
	t.Helper()
	a := analyse(data)
	a.Seed = seed
	for _, question := range []string{ace, rr, att} {
		all = append(all, must(a.Interval(t.Context(), parse(question), CrossFit, 0.95)))
	}
	return append(all, *must(a.ITT(t.Context(), plain, 0.95)).Interval, *must(a.Wald(t.Context(), plain, 0.95)).Interval)
}

func TestRowsInAnyOrderOrAsCountsGiveOneAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 1))
	for _, design := range []struct{ clusters, weights, covariates bool }{{}, {true, false, false}, {false, true, true}, {true, true, true}} {
		r := clusteredTrial{8, 20, design.weights}.records(rng)
		for i := range r.Len() { // a useless instrument, so that the folds matter
			r.X[i] = int32(rng.IntN(2))
		}
		if !design.clusters {
			r.Cluster = nil
		}
		if design.covariates {
			r.Covariates = []table.Covariate{{Name: "age", Values: make([]float64, r.Len())}}
			for i := range r.Len() {
				r.Covariates[0].Values[i] = []float64{20, 30, 50, math.NaN()}[rng.IntN(3)+int(r.Y[i])]
			}
		}
		var once, twice []int32
		for i, row := range rng.Perm(r.Len()) {
			once, twice = append(once, int32(row)), append(twice, int32(i), int32(row))
		}
		counted := r.Subset(once)
		counted.Count = slices.Repeat([]int64{2}, r.Len())
		want := allIntervals(t, fromRecords(r.Subset(twice)), 1)
		if got := allIntervals(t, fromRecords(counted), 1); !slices.Equal(got, want) {
			t.Errorf("%+v: counts give %v, and rows %v", design, got, want)
		}
		if slices.Equal(allIntervals(t, fromRecords(counted), 2), want) {
			t.Errorf("%+v: the seed changes nothing", design)
		}
	}
}

func TestEquivalentQuestionsAndSeedsGiveOneInterval(t *testing.T) {
	data := fromRecords(clusteredTrial{12, 40, true}.records(rand.New(rand.NewPCG(14, 1))))
	want := allIntervals(t, data, 1)[0]
	for seed, question := range []string{"E[Y(X=1) - Y(X=0)]", "P(Y(X=0) = 0) - P(Y(X=1) = 0)", "P(Y(X=1) > Y(X=0)) - P(Y(X=1) < Y(X=0))"} {
		a := analyse(data)
		a.Seed = uint64(seed)
		checkEnds(t, must(a.Interval(t.Context(), parse(question), Default, 0.95)), want.Lower, want.Upper, 1e-9)
	}
}

// A mean within an arm has no error from that arm's share, though it is divided by it.
func TestErrorInTheArmsShares(t *testing.T) {
	a := analyse(binaryTable(4e5, 2e5, 0, 0, 0, 0, 1e5, 3e5))
	for question, deviation := range map[string]float64{
		"P(Z = 1)": math.Sqrt(0.4 * 0.6 / 1e6), "P(Y = 1)": math.Sqrt(0.25 / 1e6), "P(Y = 1 | Z = 1)": math.Sqrt(0.75 * 0.25 / 4e5),
	} {
		got := must(a.Interval(t.Context(), parse(question), CrossFit, 0.95))
		if margin := (got.Upper - got.Lower) / 2; !near(margin, 1.96*deviation, 0.02*deviation) {
			t.Errorf("%s: the margin is %v, want %v", question, margin, 1.96*deviation)
		}
	}
}

// The known prevalence leaves no error in the overall risk.
func TestCaseControlUsesThePrevalence(t *testing.T) {
	for k := int64(1); k <= 1e7; k *= 10 {
		a := analyse(must(binaryTable(40*k, 25*k, 6*k, 7*k, 25*k, 16*k, 29*k, 52*k).WithPrevalence(big.NewRat(1, 10))))
		checkEnds(t, must(a.Interval(t.Context(), parse("P(Y = 1)"), Default, 0.95)), 0.1, 0.1, 0.2/float64(k))
	}
}

// Age drives both the instrument and the outcome, and treatment does nothing.
func TestCovariatesRemoveConfounding(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 1))
	trial := func(strength float64) *Analysis {
		r := &table.Records{Units: table.Units{Covariates: []table.Covariate{{Name: "age"}}}}
		for range 3000 {
			age := rng.NormFloat64()
			z := int32(indicator(rng.Float64() < 1/(1+math.Exp(-strength*age))))
			r.Z, r.X, r.Y = append(r.Z, z), append(r.X, z), append(r.Y, int32(indicator(age+rng.NormFloat64() > 0)))
			r.Covariates[0].Values = append(r.Covariates[0].Values, 50+10*age)
		}
		return analyse(fromRecords(r))
	}
	a := trial(1)
	got, itt := must(a.Interval(t.Context(), parse(ace), Default, 0.95)), must(a.ITT(t.Context(), plain, 0.95))
	crude := must(a.AsTreated(t.Context(), plain, 0.95))
	if !got.Contains(0) || got.Upper-got.Lower > 0.1 || !itt.Interval.Contains(0) || crude.Interval.Lower < 0.15 {
		t.Errorf("got %+v, with an ITT of %+v and a crude difference of %+v", got, itt.Interval, crude.Interval)
	}
	if _, err := trial(20).Interval(t.Context(), parse(ace), Default, 0.95); !isDesignError(err) {
		t.Errorf("with no overlap, got %v", err)
	}
}

func isDesignError(err error) bool {
	_, ok := errors.AsType[*DesignError](err)
	return ok
}

func TestDesignsThatAreRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(16, 1))
	if _, err := analyse(fromRecords(clusteredTrial{1, 50, false}.records(rng))).Interval(t.Context(), parse(ace), Default, 0.95); !isDesignError(err) {
		t.Errorf("with one cluster an arm, got %v", err)
	}
	for _, method := range []Method{Likelihood, Exact} {
		_, err := analyse(fromRecords(clusteredTrial{5, 10, false}.records(rng))).Interval(t.Context(), parse(ace), method, 0.95)
		if err == nil || !strings.Contains(err.Error(), "cannot allow for clusters") {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

// Without defiers the natural bounds are sharp, so normal theory has a closed form: the
// interval passes each bound by 1.96 standard errors of a difference between two means.
func TestExcessIsNearNormalTheory(t *testing.T) {
	const trials, inArm = 6, 500
	rng := rand.New(rand.NewPCG(17, 1))
	for _, c := range []struct{ strata, levels int }{{1, 100}, {20, 2}, {100, 2}, {10, 13}, {5, 30}} {
		ratio := 0.0
		for range trials {
			data := must(table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", c.levels), table.Numbered("S", c.strata)))
			var scores [2][2][]float64 // by end and arm
			for i := range 2 * inArm {
				z, habit := i%2, rng.Float64()
				x := int(indicator(habit < 0.1 || z == 1 && habit < 0.8))
				y := int(float64(c.levels) * (0.6*rng.Float64() + 0.2*habit + 0.2*float64(x)))
				if err := data.Add(table.Cell{Stratum: i / 2 % c.strata, Z: z, X: x, Y: y}, 1); err != nil {
					t.Fatal(err)
				}
				for end := range scores {
					score := y
					if x != z {
						score = (c.levels - 1) * ((1 + end + z) % 2)
					}
					scores[end][z] = append(scores[end][z], float64(score))
				}
			}
			got := must(analyse(data).Interval(t.Context(), parse(ace), Default, 0.95))
			excess, theory := got.Upper-got.Lower, 0.0
			for end, arms := range scores {
				excess += float64(1-2*end) * (stat.Mean(arms[1], nil) - stat.Mean(arms[0], nil))
				theory += 1.96 * math.Sqrt((stat.Variance(arms[0], nil)+stat.Variance(arms[1], nil))/inArm)
			}
			ratio += excess / theory / trials
		}
		t.Logf("%+v: %.2f times normal theory", c, ratio)
		if ratio < 0.8 || ratio > 1.2 {
			t.Errorf("%+v: the excess is out of line", c)
		}
	}
}

// Whatever the records, an interval is in order and holds the bounds, or the design is refused.
func TestRaggedRecordsGiveOrderedIntervals(t *testing.T) {
	rng := rand.New(rand.NewPCG(18, 1))
	for round := range 200 {
		shape, n := table.Shape{Arms: 1 + rng.IntN(3), Treatments: 2 + rng.IntN(2), Outcomes: 2 + rng.IntN(2)}, 1+rng.IntN(1<<rng.IntN(7))
		r, design, strata := new(table.Records), table.Design{}, 1+rng.IntN(2)*rng.IntN(5)
		column := func(lowest, end int) (levels []int32) {
			end = lowest + 1 + rng.IntN(2*(end-lowest))%(end-lowest)
			for range n {
				levels = append(levels, int32(lowest+rng.IntN(end-lowest)))
			}
			return levels
		}
		numbers := func(choices ...float64) (values []float64) {
			for _, i := range column(0, len(choices)) {
				values = append(values, choices[i])
			}
			return values
		}
		r.Stratum, r.Z, r.X, r.Y = column(0, strata), column(0, shape.Arms), column(-rng.IntN(2), shape.Treatments), column(-rng.IntN(2), shape.Outcomes)
		if rng.IntN(2) == 0 {
			r.Cluster, design.Cluster = column(0, n), "village"
		}
		if rng.IntN(2) == 0 {
			r.Weight, design.Weight = numbers(1, 1e-9, 0, 1e9), "weight"
			r.Weight[0] = 1
		}
		if rng.IntN(4) == 0 {
			r.Covariates = []table.Covariate{{Name: "age", Values: numbers(math.NaN(), 3, -1e300, 1e300)}}
		}
		data := must(table.FromRecords(table.Numbered("Z", shape.Arms), table.Numbered("X", shape.Treatments), table.Numbered("Y", shape.Outcomes),
			table.Numbered("S", strata), design, r))
		a := analyse(data, []string{"Y(X=0) <= Y(X=1)", "P(Y(X=1) = 0) <= 0.5"}[:rng.IntN(3)]...)
		question := parse([]string{ace, rr, att}[rng.IntN(3)])
		got, err := a.Interval(t.Context(), question, CrossFit, 0.95)
		if isDesignError(err) {
			continue
		}
		lower, upper := must(a.Bound(t.Context(), question)).Floats()
		fits := !math.IsNaN(lower) && r.Covariates == nil
		if err != nil || got.Lower > got.Upper || math.IsNaN(got.Lower) != math.IsNaN(got.Upper) || fits && !(got.Lower <= lower && upper <= got.Upper) {
			t.Errorf("round %d, %v: got %+v and %v around %v to %v", round, question, got, err, lower, upper)
		}
		for _, estimate := range []func(context.Context, Contrast, float64) (*Estimate, error){a.ITT, a.AsTreated, a.Wald} {
			if e := must(estimate(t.Context(), Contrast{HighArm: shape.Arms - 1, High: 1}, 0.95)); e != nil && !e.Interval.Contains(e.Value) {
				t.Errorf("round %d: got %v in %+v", round, e.Value, e.Interval)
			}
		}
	}
}

// A file's strata and categories are numbered as they first appear, which must not matter.
func TestTheOrderOfLabelsChangesNothing(t *testing.T) {
	var answers [2][]Interval
	for flip := range int32(2) {
		rng := rand.New(rand.NewPCG(19, 1))
		r := clusteredTrial{9, 20, false}.records(rng)
		labels := []string{"north", "south"}
		labels[0], labels[flip] = labels[flip], labels[0]
		r.Covariates = []table.Covariate{{Name: "born", Levels: labels}}
		for _, cluster := range r.Cluster {
			r.Stratum = append(r.Stratum, cluster/2%2^flip)
			r.Covariates[0].Values = append(r.Covariates[0].Values, float64(rng.Int32N(2)^flip))
		}
		data := fromRecords(r)
		data.Strata.Levels = labels
		answers[flip] = allIntervals(t, data, 1)
	}
	for i, want := range answers[0] {
		checkEnds(t, answers[1][i], want.Lower, want.Upper, 1e-9)
	}
}
