package iv_test

import (
	"fmt"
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

func everyTarget(shape table.Shape) iv.Options {
	return asking(slices.DeleteFunc(iv.Targets(), func(t iv.Target) bool {
		return t == iv.RMST || t == iv.Median || shape.Outcomes > 2 && (t == iv.PN || t == iv.PS)
	})...)
}

// inDesign records a society in one of four ways, chosen by a number.
func inDesign(t *testing.T, random *rand.Rand, shape table.Shape, traits traits, design int) (society, *table.Table) {
	strata, record := table.Variable{}, inFull
	switch design % 4 {
	case 1:
		traits.strata, strata = 2, table.Numbered("site", 2)
	case 2:
		record = func(c table.Cell) []table.Cell {
			if random.IntN(5) == 0 {
				c.X = table.Missing
			}
			if random.IntN(5) == 0 {
				c.Y = table.Missing
			}
			return inFull(c)
		}
	case 3:
		record = func(c table.Cell) []table.Cell {
			return []table.Cell{{Z: c.Z, X: c.X, Y: table.Unmeasured}, {Z: c.Z, X: table.Unmeasured, Y: c.Y}}
		}
	}
	s := randomSociety(random, shape, traits)
	return s, s.table(t, strata, record)
}

var smallShapes = []table.Shape{table.Binary, shapeOf(3, 2, 2), shapeOf(2, 3, 2), shapeOf(2, 2, 3), table.Binary}

func TestTruthLiesWithinEveryBound(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 160 {
		shape := smallShapes[i%len(smallShapes)]
		traits := traits{monotone: random.IntN(2) == 0, monotoneResponse: random.IntN(3) == 0, directEffect: shape == table.Binary && random.IntN(2) == 0}
		s, data := inDesign(t, random, shape, traits, i)
		options := everyTarget(shape)
		defiers := s.mean(func(p person, _ int) int { return indicator(!slices.IsSorted(p.takes)) }, nil)
		if options.Assume = []string{"defiers<=" + defiers.RatString()}; traits.monotone {
			options.Assume = []string{effect.Monotone}
		}
		if traits.monotoneResponse {
			options.Assume = append(options.Assume, effect.MonotoneResponse)
		}
		if traits.directEffect {
			affected := s.mean(func(p person, _ int) int { return indicator(!slices.Equal(p.has[0], p.has[1])) }, nil)
			options.Assume = append(options.Assume, "direct-effect<="+affected.RatString())
			options.Targets = slices.DeleteFunc(options.Targets, func(t iv.Target) bool { return t == iv.Natural })
		}
		r := analyzed(t, data, options)
		if !r.ModelCheck().Holds || r.Rejected() {
			t.Fatalf("society %d fails the check of %v", i, options.Assume)
		}
		for _, c := range r.Checks {
			if c.Holds && len(c.Violated) > 0 {
				t.Fatalf("society %d fits, yet violates %s", i, c.Violated[0].Text)
			}
		}
		for _, b := range r.Bounds {
			if truth := s.truth(b); truth != nil && !holds(t, b, truth) {
				t.Fatalf("society %d, assuming %v: %s is %v, outside %s %v", i, options.Assume, b.Query, truth, b.Status, b.Span)
			}
		}
	}
}

func TestAssumptionsNestTheBounds(t *testing.T) {
	t.Parallel()
	// Each list assumes more than the one before.
	chain := [][]string{{"direct-effect<=0.3"}, {"direct-effect<=0.05"}, nil, {"defiers<=0.1"}, {effect.Monotone},
		{effect.Monotone, "P(Y(X=1) < Y(X=0)) <= 0.1"}, {effect.Monotone, effect.MonotoneResponse}}
	random := rand.New(rand.NewPCG(5, 6))
	narrowed := make([]int, len(chain))
	for i := range 48 {
		shape := []table.Shape{table.Binary, table.Binary, shapeOf(2, 2, 3)}[i%3]
		_, data := inDesign(t, random, shape, traits{monotone: true, monotoneResponse: true}, i)
		options := everyTarget(shape)
		options.Targets = slices.DeleteFunc(options.Targets, func(t iv.Target) bool { return t == iv.Natural })
		var wider []effect.Entry
		for step, assume := range chain {
			narrower := analyzed(t, data, assuming(options, assume...)).Bounds
			for j, w := range wider {
				n := narrower[j]
				if n.Status == bounds.Incompatible || (n.Status == bounds.Sharp && !(w.Lower <= n.Lower && n.Upper <= w.Upper)) {
					t.Fatalf("table %d: %s is %v assuming %v, but %v with less", i, n.Target, n.Span, assume, w.Span)
				}
				narrowed[step] += indicator(n.Lower > w.Lower || n.Upper < w.Upper)
			}
			wider = narrower
		}
	}
	if slices.Contains(narrowed[1:], 0) {
		t.Errorf("some assumption never narrowed a bound: %v", narrowed)
	}
}

func TestNoDirectEffectIsTheInstrument(t *testing.T) {
	data, options := counted(t, table.Binary, fluCounts), asking(iv.ACE, iv.RR, iv.ATT, iv.PN)
	plain := analyzed(t, data, options).Bounds
	for i, b := range analyzed(t, data, assuming(options, "direct-effect<=0")).Bounds {
		if *b.Exact != *plain[i].Exact {
			t.Errorf("%s is %v, want %v", b.Target, b.Exact, plain[i].Exact)
		}
	}
}

// Tian and Pearl (2000) bound the probability of necessity from an experiment and a survey.
func TestProbabilitiesOfCausation(t *testing.T) {
	data := counted(t, shapeOf(3, 2, 2), []int64{700, 300, 0, 0, 0, 0, 400, 600, 350, 150, 150, 350})
	options := iv.Options{Queries: []string{"P(Y(X=0)=0 | Z=2, X=1, Y=1)"}, Interval: effect.NoInterval}
	// max(0, (P(y) − P(y under x′)) / P(x, y)) and min(1, (P(y′ under x′) − P(x′, y′)) / P(x, y))
	if got, want := *analyzed(t, data, options).Bounds[0].Exact, (bounds.Fractions{Lower: "4/7", Upper: "1"}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestConflictsNameTheLeastRelaxation(t *testing.T) {
	for _, c := range []struct {
		counts []int64
		assume []string
		blamed []string
	}{
		{fluCounts, []string{effect.Monotone}, []string{effect.Monotone}},
		{fluCounts, []string{"P(Y(X=1)=1) <= 0.9", "defiers <= 0.01%"}, []string{"defiers<=0.0001"}},
		{fluCounts, []string{effect.Monotone, "P(Y(X=0)=1) >= 0.9"}, []string{effect.Monotone, "P(Y(X=0)=1) >= 0.9"}},                       // each fails alone
		{lipidCounts, []string{"E[Y(X=1)] <= 0.6", "E[Y(X=1) - Y(X=0)] >= 0.7"}, []string{"E[Y(X=1)] <= 0.6", "E[Y(X=1) - Y(X=0)] >= 0.7"}}, // only together
		{lipidCounts, []string{"Y(X=1) <= Y(X=0)"}, []string{"Y(X=1) <= Y(X=0)"}},
		{lipidCounts, []string{"0.9 <= P(Y(X=1)=1)"}, []string{"0.9 <= P(Y(X=1) = 1)"}},
		{brokenCounts, nil, []string{iv.Exclusion}},
		{brokenCounts, []string{"direct-effect<=0.1"}, []string{"direct-effect<=0.1"}},
	} {
		data := counted(t, table.Binary, c.counts)
		var blamed []string
		for _, conflict := range analyzed(t, data, assuming(asking(iv.ACE), c.assume...)).Conflicts {
			blamed = append(blamed, strings.ReplaceAll(conflict.Assumption, " ", ""))
			fits := func(assumption string) bool {
				return analyzed(t, data, assuming(asking(iv.ACE), append(slices.Clone(conflict.Keeping), assumption)...)).ModelCheck().Holds
			}
			cut := strings.LastIndex(conflict.Relaxation, "=") + 1
			limit, _ := new(big.Rat).SetString(strings.TrimSpace(conflict.Relaxation[cut:]))
			step := map[byte]*big.Rat{'<': big.NewRat(998, 1000), '>': big.NewRat(1002, 1000)}[conflict.Relaxation[cut-2]]
			if tighter := conflict.Relaxation[:cut] + limit.Mul(limit, step).RatString(); !fits(conflict.Relaxation) || fits(tighter) {
				t.Errorf("%v: %s is not the least relaxation", c.assume, conflict.Relaxation)
			}
		}
		if got, want := strings.Join(blamed, ";"), strings.ReplaceAll(strings.Join(c.blamed, ";"), " ", ""); got != want {
			t.Errorf("%v: blamed %s, want %s", c.assume, got, want)
		}
	}
}

func TestThreeArmsNeedMoreThanTheInstrumentalInequality(t *testing.T) {
	c := analyzed(t, counted(t, shapeOf(3, 2, 2), subtleCounts), asking(iv.ACE)).Checks[0]
	if c.Holds || len(c.Violated) != 1 || !(c.Violated[0].Observed > c.Violated[0].AtMost) {
		t.Errorf("holds is %v, with violations %v", c.Holds, c.Violated)
	}
	if len(c.Inequalities) != 2 || c.Inequalities[0].Margin < 0 || c.Inequalities[1].Margin < 0 {
		t.Errorf("(3.25) should hold for both treatments: %v", c.Inequalities)
	}
}

func TestAnOrdinalOutcomeGetsTheShortInequality(t *testing.T) {
	data := counted(t, shapeOf(2, 2, 3), []int64{30, 30, 10, 10, 10, 10, 10, 10, 20, 20, 20, 20})
	violated := analyzed(t, data, asking(iv.ACE)).Checks[1].Violated
	if want := "P(X=0, Y=2 | Z=1) - P(X=0, Y=2 | Z=0) <= 0"; len(violated) != 1 || violated[0].Text != want || violated[0].Margin != -0.1 {
		t.Errorf("got %v, want %s", violated, want)
	}
}

func TestOnlyWhatIsAssumedIsRejected(t *testing.T) {
	defiant := []int64{10, 10, 400, 400, 400, 400, 10, 10}
	for _, c := range []struct {
		counts   []int64
		options  iv.Options
		rejected bool
	}{
		{lipidCounts, iv.Options{}, false},
		{brokenCounts, iv.Options{}, true},
		{brokenCounts, iv.Options{Assume: []string{"direct-effect<=0.9"}}, false},
		{defiant, iv.Options{}, false},
		{defiant, iv.Options{Assume: []string{effect.Monotone}}, true},
		{defiant, iv.Options{Assume: []string{"defiers<=0.1"}}, true},
		{fluCounts, iv.Options{Assume: []string{effect.Monotone}}, false},
		{fluCounts, iv.Options{Assume: []string{effect.Monotone}, Interval: effect.NoInterval}, true},
	} {
		r, err := iv.Checks(t.Context(), counted(t, table.Binary, c.counts), c.options)
		if err != nil || r.Rejected() != c.rejected {
			t.Errorf("%v assuming %v: error %v, or rejected is not %v", c.counts, c.options.Assume, err, c.rejected)
		}
	}
}

func TestVerdicts(t *testing.T) {
	// With perfect compliance the effect is exactly 1/10, which no float64 is.
	exact := []int64{8, 2, 0, 0, 0, 0, 7, 3}
	for _, c := range []struct {
		counts []int64
		margin *big.Rat
		want   effect.Side
	}{
		{lipidCounts, nil, effect.Above}, {vitaminCounts, nil, effect.Spans},
		{vitaminCounts, big.NewRat(-1, 5), effect.Above}, {vitaminCounts, big.NewRat(1, 100), effect.Below},
		{exact, big.NewRat(1, 10), effect.Equal},
	} {
		options := asking(iv.ACE, iv.RR, iv.Mean)
		options.Margin = c.margin
		b := analyzed(t, counted(t, table.Binary, c.counts), options).Bounds
		if v := b[0].Verdict; v.Bounds != c.want || v.Margin != (c.margin != nil) {
			t.Errorf("%v against %v: got %+v, want %s", c.counts, c.margin, v, c.want)
		}
		if b[1].Verdict.Margin || b[1].Verdict.Against != 1 || b[2].Verdict != nil {
			t.Errorf("the margin of a difference reached a ratio or a mean")
		}
	}
}

func TestLadder(t *testing.T) {
	data, options := counted(t, table.Binary, lipidCounts), asking(iv.ACE)
	options.Ladder, options.Assume = true, []string{"defiers<=0.5"}
	ladder := analyzed(t, data, options).Ladder
	// With nothing assumed, each person's other outcome may be anything: the width is 1.
	if got, want := *ladder[0].Bounds[0].Exact, (bounds.Fractions{Lower: "-49/337", Upper: "288/337"}); got != want {
		t.Errorf("with no instrument: got %v, want %v", got, want)
	}
	for i, assume := range [][]string{nil, {effect.Monotone}, {effect.MonotoneResponse}, {effect.Monotone, effect.MonotoneResponse}} {
		if want := analyzed(t, data, assuming(asking(iv.ACE), assume...)).Bounds[0].Exact; *ladder[i+1].Bounds[0].Exact != *want {
			t.Errorf("%s: got %v, want %v", ladder[i+1].Name, ladder[i+1].Bounds[0].Exact, want)
		}
	}
}

func TestStrataAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	s := randomSociety(random, table.Binary, traits{strata: 2})
	data := s.table(t, table.Numbered("site", 2), inFull)
	r := analyzed(t, data, asking(iv.ACE))
	var lower, upper bounds.Number
	for _, stratum := range r.Strata {
		lower += stratum.Share * stratum.Bounds[0].Lower
		upper += stratum.Share * stratum.Bounds[0].Upper
	}
	if b := r.Bounds[0]; len(r.Strata) != 2 || math.Abs(float64(lower-b.Lower))+math.Abs(float64(upper-b.Upper)) > 1e-12 {
		t.Errorf("the strata give %v to %v, and the whole %v", lower, upper, b.Span)
	}
	if got := analyzed(t, data, assuming(asking(iv.ACE), "defiers<=0.9")).Strata[0].Bounds[0].Status; got != bounds.Outer {
		t.Errorf("under a limit on the whole population, a stratum's bounds are %s", got)
	}
}

func withinArms(t *testing.T, hundredths ...int64) *table.Table {
	var shares []*big.Rat
	for _, n := range hundredths {
		shares = append(shares, big.NewRat(n, 100))
	}
	data, err := table.FromProbabilities(table.Binary, shares...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestProbabilitiesWithinArmsGiveNoArmSizes(t *testing.T) {
	twoSided := withinArms(t, 32, 4, 32, 32, 2, 67, 17, 14)
	if _, err := iv.Analyze(t.Context(), twoSided, asking(iv.ATT)); err == nil || !strings.Contains(err.Error(), "sizes of the arms") {
		t.Errorf("att: got the error %v", err)
	}
	r := analyzed(t, twoSided, iv.Options{Queries: []string{"P(Y(X=0)=0 | Z=1, X=1, Y=1)"}})
	if b := r.Bounds[0]; math.Abs(float64(b.Lower)-0.93) > 0.005 || b.Upper != 1 || b.Interval != nil { // Pearl's PeptAid example
		t.Errorf("got %v, with the interval %v", b.Span, b.Interval)
	}
	if slices.ContainsFunc(r.Estimates, func(e iv.Estimate) bool { return e.Name == iv.AsTreated }) {
		t.Error("as-treated pools arms of unknown size")
	}
	// Only one arm is treated, so its size does not matter.
	analyzed(t, withinArms(t, 90, 10, 0, 0, 30, 10, 20, 40), asking(iv.ATT))
}

func TestUnorderedArms(t *testing.T) {
	data := counted(t, table.Binary, lipidCounts)
	data.Z = table.Variable{Name: "judge", Levels: []string{"Ash", "Birch"}, Unordered: true}
	r := analyzed(t, data, iv.Options{Ladder: true})
	if len(r.Checks) != 1 || len(r.Estimates) != 1 || r.Compliance != nil || len(r.Ladder) != 3 || r.Bounds[0].Exact.Lower != "1851/4730" {
		t.Errorf("got %d checks, %d estimates, %d shares and %d rungs", len(r.Checks), len(r.Estimates), len(r.Compliance), len(r.Ladder))
	}
	for _, options := range []iv.Options{asking(iv.CACE), {Assume: []string{effect.Monotone}}, {Assume: []string{"defiers<=0.1"}}} {
		if _, err := iv.Analyze(t.Context(), data, options); !strings.Contains(fmt.Sprint(err), "‹z-levels›") {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestReversedContrastNegatesEveryDifference(t *testing.T) {
	data, options := counted(t, table.Binary, lipidCounts), asking(iv.ACE, iv.Natural)
	forward := analyzed(t, data, options)
	options.Contrast = []string{"0", "1"}
	backward := analyzed(t, data, options)
	for i, b := range backward.Bounds {
		if f := forward.Bounds[i]; b.Lower != -f.Upper || b.Upper != -f.Lower {
			t.Errorf("%s: %v against %v", b.Target, b.Span, f.Span)
		}
	}
	for i, e := range backward.Estimates {
		if f := forward.Estimates[i]; math.Abs(float64(e.Value+f.Value)) > 1e-12 {
			t.Errorf("%s: %v against %v", e.Name, e.Value, f.Value)
		}
	}
}

func TestMistakesInOptions(t *testing.T) {
	data := counted(t, shapeOf(2, 2, 3), []int64{1, 2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1})
	query := func(text string) iv.Options { return iv.Options{Queries: []string{text}} }
	for want, options := range map[string]iv.Options{
		`no target "ate"`:            asking("ate"),
		"needs a binary outcome":     asking(iv.PN),
		`"2" is not a treatment`:     {Contrast: []string{"2", "0"}},
		"with itself":                {Contrast: []string{"1", "1.0"}},
		"two treatments":             {Contrast: []string{"1"}},
		"neither linear":             query("E[Y(X=1)] * E[Y(X=0)]"),
		"about one person":           query("Y(X=1)"),
		"named assumptions are":      {Assume: []string{"monotonic"}},
		"a share from 0 to 1":        {Assume: []string{"defiers<=5"}},
		"not an assumption":          {Assume: []string{"P(Y=1)"}},
		"‹level›":                    {Level: 95},
		"leave out ‹target› natural": assuming(asking(iv.Natural), "direct-effect<=0.1"),
		"lies from -2 to 2":          {Margin: big.NewRat(-10, 1)},
		"lies from 0 to 2":           {Targets: []iv.Target{iv.Mean}, Margin: big.NewRat(50, 1)},
		"a ratio is above zero":      {Targets: []iv.Target{iv.RR}, Margin: big.NewRat(-1, 10)},
	} {
		if _, err := iv.Analyze(t.Context(), data, options); !option.IsMistake(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one about %q", err, want)
		}
	}
}
