package trials

import (
	"context"
	"encoding/json"
	"math"
	"math/big"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

func failedGuarantees(v *Validation) []string {
	var names []string
	for _, g := range v.Guarantees {
		if g.Failed > 0 {
			names = append(names, g.Name)
		}
	}
	return names
}

// validateExactly runs the parts of a self-test that need no simulated trials.
func validateExactly(t *testing.T, options ValidateOptions) *Validation {
	t.Helper()
	v, err := newValidator(options)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []func(context.Context) error{v.addRandomModels, v.addDetection} {
		if err := step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return v.finish()
}

func TestValidationFailsWhenTheAnalysisIsWrong(t *testing.T) {
	moveUpper := func(by *big.Rat) func(*iv.Result) {
		return func(r *iv.Result) {
			b := &r.Bounds[0]
			if ends, err := b.Range(); err == nil && ends.Upper != nil {
				upper := new(big.Rat).Add(ends.Upper, by)
				b.Upper, b.Exact = numberOf(upper), &bounds.Fractions{Lower: b.Exact.Lower, Upper: upper.RatString()}
			}
		}
	}
	for name, c := range map[string]struct {
		spoil func(*iv.Result)
		want  []string
	}{
		"nothing":                {func(*iv.Result) {}, nil},
		"a billionth too narrow": {moveUpper(big.NewRat(-1, 1e9)), []string{Containment, Attainment, Proof}},
		"a billionth too wide":   {moveUpper(big.NewRat(1, 1e9)), []string{Attainment, Proof}},
		"a false alarm":          {func(r *iv.Result) { r.Checks[0].Holds = false }, []string{Soundness}},
		// Both ends are then attained, so only the truth and the proof can tell.
		"the lower bound given twice": {func(r *iv.Result) {
			if b := &r.Bounds[0]; b.Lower.Exists() {
				b.Upper, b.Exact.Upper, b.Certificate.Upper = b.Lower, b.Exact.Lower, b.Certificate.Lower
			}
		}, []string{Containment, Proof}},
		// The effect does not depend on what people take, so only the table can tell.
		"a witness with other treatments": {func(r *iv.Result) {
			if proof := r.Bounds[0].Certificate.Lower; proof != nil && len(r.Assumptions) == 0 && r.Table.Shape() == table.Binary {
				group := &proof.Witness.Groups[0]
				if group.Type = slices.Clone(group.Type); group.Type[0] >= 0 {
					group.Type[0] ^= 1
				}
			}
		}, []string{Attainment, Proof}},
	} {
		t.Run(name, func(t *testing.T) {
			v := validateExactly(t, ValidateOptions{Models: 44, Analyze: func(ctx context.Context, data *table.Table, o iv.Options) (*iv.Result, error) {
				result, err := iv.Analyze(ctx, data, o)
				if err == nil {
					c.spoil(result)
				}
				return result, err
			}})
			if got := failedGuarantees(v); !slices.Equal(got, c.want) || v.Passed != (c.want == nil) || len(v.Guarantees) != 4 {
				t.Errorf("failed %v, want %v: %+v", got, c.want, v.Guarantees)
			}
		})
	}
}

func TestErrorRatesFailOnlyBeyondChance(t *testing.T) {
	for _, c := range []struct {
		rate   float64
		trials int
		passes bool
	}{{0, 100, true}, {0.12, 100, true}, {0.2, 100, false}, {0.065, 100_000, true}, {0.07, 100_000, false}} {
		v, err := newValidator(ValidateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		miss := Simulated{Value: 1 - c.rate}
		v.judgeCoverage(&CoverageStudy{
			Intervals: []CoverageRow{{Default: true, Replicates: c.trials, Lower: Simulated{Value: 1}, Upper: miss}},
			Tests:     []SizeRow{{Replicates: c.trials, Rejected: Simulated{Value: c.rate}}},
		})
		if got := failedGuarantees(v.finish()); (c.passes && got != nil) || (!c.passes && len(got) != 2) {
			t.Errorf("an error rate of %v in %d trials failed %v", c.rate, c.trials, got)
		}
	}
}

// sameOnAnyCores fails unless run gives the same JSON on one core and on three.
func sameOnAnyCores(t *testing.T, run func() any) {
	t.Helper()
	var texts [2]string
	for i, cores := range []int{1, 3} {
		before := runtime.GOMAXPROCS(cores)
		text, err := json.Marshal(run())
		if runtime.GOMAXPROCS(before); err != nil {
			t.Fatal(err)
		}
		texts[i] = string(text)
	}
	if texts[0] != texts[1] {
		t.Errorf("one core gives\n%s\nand three give\n%s", texts[0], texts[1])
	}
}

func TestValidationIsTheSameOnAnyCores(t *testing.T) {
	sameOnAnyCores(t, func() any { return validateExactly(t, ValidateOptions{Models: 33, Seed: 5}) })
}

func trialFrom(t *testing.T, text string) Trial {
	t.Helper()
	model, err := scm.Parse("test.scm", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Trial{Model: model}
}

func TestValidateModel(t *testing.T) {
	const frail = "latent U\nU ~ bernoulli(0.3)\n"
	for name, c := range map[string]struct {
		model  string
		assume []string
		broken []string
		truth  float64
		holds  bool
	}{
		"valid": {model: frail + "Z ~ bernoulli(0.5)\nX = Z && !U\nY ~ bernoulli(0.4 + 0.3*X - 0.2*U)", assume: []string{"monotone"}, truth: 0.3, holds: true},
		"doses and scores": {
			model: frail + "latent A, B\nA ~ bernoulli(0.4)\nZ = 1 + A\nX = 2.5 + 20*(Z == 2 && !U)\nB ~ bernoulli(0.2 + 0.02*X)\nY = 10*B + 1.5*U", truth: 4, holds: true,
		},
		"an outcome of 3 or 7": {model: frail + "latent B\nZ ~ bernoulli(0.5)\nX = Z && !U\nB ~ bernoulli(0.1 + 0.5*X)\nY = 3 + 4*B", truth: 0.5, holds: true},
		"a hidden direct effect": {
			model: "Z ~ bernoulli(0.5)\nX = Z\nY ~ bernoulli(0.2 + 0.1*X + 0.3*Z)", broken: []string{"direct-effect"}, truth: 0.1,
		},
		"a direct effect allowed for": {
			model: "Z ~ bernoulli(0.5)\nX = Z\nY ~ bernoulli(0.2 + 0.1*X + 0.3*Z)", assume: []string{"direct-effect<=0.4"}, truth: 0.1, holds: true,
		},
		"hidden confounding": {
			model: frail + "Z ~ bernoulli(0.2 + 0.6*U)\nX = Z\nY ~ bernoulli(0.1 + 0.7*U)", broken: []string{"confounded-assignment"},
		},
		"a false limit": {
			model: frail + "Z ~ bernoulli(0.5)\nX = Z != U\nY ~ bernoulli(0.5)", assume: []string{"defiers<=0.29"}, broken: []string{"defiers<=0.29"}, holds: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			v, err := ValidateModel(t.Context(), name, trialFrom(t, c.model), ValidateOptions{Assume: c.assume, Sizes: []int64{2000}, Replicates: 50})
			if err != nil {
				t.Fatal(err)
			}
			s := v.Models[0]
			ace, covered := s.Bounds[0], s.Trials[0].Truth.Value
			if !v.Passed || !slices.Equal(s.Broken, c.broken) || math.Abs(float64(ace.Truth)-c.truth) > 1e-12 || ace.Holds != c.holds {
				t.Errorf("guarantees %+v, broken %v, truth %v, held %v", v.Guarantees, s.Broken, ace.Truth, ace.Holds)
			}
			if (covered > 0.8) != c.holds {
				t.Errorf("intervals held the truth in %v of trials", covered)
			}
			if tested := slices.ContainsFunc(v.Guarantees, func(g Guarantee) bool { return g.Name == Attainment }); tested != (c.broken == nil) {
				t.Errorf("attainment tested: %v", tested)
			}
		})
	}
}

func TestContinuousModelHasAStandInPopulation(t *testing.T) {
	const model = "latent U\nU ~ uniform(0, 1)\nZ ~ bernoulli(0.25)\nX = Z && U > 0.3\nY ~ bernoulli(0.2*U + 0.6*U*X)"
	v, err := ValidateModel(t.Context(), "continuous", trialFrom(t, model), ValidateOptions{Sizes: []int64{400}, Replicates: 50})
	if err != nil {
		t.Fatal(err)
	}
	// The lower bound is ∫ 0.8u du over the compliers, less the untreated risk of 0.1.
	s := v.Models[0]
	if ace := s.Bounds[0]; !v.Passed || !s.Sampled || len(s.Broken) > 0 || s.Trials[0].Arms[1] != 100 ||
		math.Abs(float64(ace.Truth)-0.3) > 0.002 || math.Abs(float64(ace.Lower)-0.264) > 0.002 {
		t.Errorf("guarantees %+v, broken %v, arms %v, effect %+v", v.Guarantees, s.Broken, s.Trials[0].Arms, ace)
	}
	for want, text := range map[string]string{
		"cuts it":     "Z ~ bernoulli(0.5)\nX = Z\nY ~ normal(X, 1)",
		"Z by itself": "U ~ uniform(0, 1)\nZ ~ bernoulli(U)\nX = Z\nY ~ bernoulli(U)",
	} {
		if _, err := trialFrom(t, text).Forecast(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one about %q", err, want)
		}
	}
}
