package trials

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/effect"
)

// LeastPower is how often a check must find the gross violations of the self-test.
const LeastPower = 0.8

// A CheckRecord is how a check does in one design.
type CheckRecord struct {
	Design string `json:"design"`
	// Model is what is tested: the instrument, with any assumption.
	Model  string `json:"model"`
	PerArm int    `json:"per_arm"`
	// Replicates is the number of trials behind Size. Power has a quarter as many.
	Replicates int `json:"replicates"`
	// Size is how often it rejects a population on the model's boundary, and Power one that grossly violates it.
	Size  Simulated `json:"size"`
	Power Simulated `json:"power"`
}

// A checkedModel has a population that only just satisfies it, and one that is far from doing so.
type checkedModel struct {
	name            string
	assume          []string
	boundary, gross checkPopulation
}

// On each boundary the arms are as unlike as the model allows, at every outcome at once.
var (
	instrumentAlone = checkedModel{"instrument", nil, checkPopulation{uptake: 1}, checkPopulation{uptake: 0.9, compliers: 0.05, direct: 1.5}}
	monotoneUptake  = checkedModel{"no defiers", []string{effect.Monotone}, checkPopulation{uptake: 0.4, effect: 0.5},
		checkPopulation{uptake: 0.3, compliers: 0.05, effect: 0.5, direct: 2.5}}
	noHarm     = checkedModel{"monotone response", []string{effect.MonotoneResponse}, checkPopulation{uptake: 0.1, compliers: 0.8}, checkPopulation{uptake: 0.1, compliers: 0.8, effect: -1.5}}
	fewDefiers = checkedModel{"at most 10% defiers", []string{"defiers<=0.1"}, checkPopulation{uptake: 0.5, compliers: -0.1}, checkPopulation{uptake: 0.7, compliers: -0.5}}
)

type checkSetting struct {
	name   string
	model  checkedModel
	design checkDesign
}

// The quick self-test has the first few settings, and the full one all.
const quickCheckSettings = 7

var checkSettings = []checkSetting{
	{"8 outcomes", monotoneUptake, checkDesign{outcomes: 8, perArm: 60}},
	{"6 outcomes, 10% missing", monotoneUptake, checkDesign{outcomes: 6, missing: 0.1, perArm: 150}},
	{"6 clusters an arm", monotoneUptake, checkDesign{clusters: 6, correlation: 0.1, perArm: 300}},
	{"6 clusters an arm", fewDefiers, checkDesign{clusters: 6, correlation: 0.05, perArm: 300}},
	{"weights", monotoneUptake, checkDesign{weighted: true, perArm: 200}},
	{"measured", monotoneUptake, checkDesign{measured: true, perArm: 100}},
	{"censored", monotoneUptake, checkDesign{timed: true, perArm: 200}},
	{"100 outcomes", monotoneUptake, checkDesign{outcomes: 100, perArm: 150}},
	{"30 outcomes", instrumentAlone, checkDesign{outcomes: 30, perArm: 150}},
	{"4 arms, 3 treatments, 5 outcomes", monotoneUptake, checkDesign{arms: 4, treatments: 3, outcomes: 5, perArm: 100}},
	{"30 arms", monotoneUptake, checkDesign{arms: 30, perArm: 120}},
	{"50 strata", monotoneUptake, checkDesign{strata: 50, perArm: 200}},
	{"20 strata", fewDefiers, checkDesign{strata: 20, perArm: 200}},
	{"15 outcomes", noHarm, checkDesign{outcomes: 15, perArm: 100}},
	{"two samples, 20 outcomes", monotoneUptake, checkDesign{outcomes: 20, twoSamples: true, perArm: 300}},
	{"6 clusters an arm", instrumentAlone, checkDesign{clusters: 6, correlation: 0.1, perArm: 300}},
	{"10 clusters an arm, rare events", monotoneUptake, checkDesign{clusters: 10, correlation: 0.3, rarity: 1.7, perArm: 1000}},
	{"25 clusters an arm, 5 outcomes", noHarm, checkDesign{clusters: 25, correlation: 0.2, outcomes: 5, perArm: 500}},
	{"6 clusters against 24", monotoneUptake, checkDesign{clusters: 6, extra: 3, correlation: 0.1, perArm: 300}},
	{"8 clusters that span the arms", monotoneUptake, checkDesign{clusters: 4, spanning: true, correlation: 0.1, perArm: 200}},
	{"weights, rare events", instrumentAlone, checkDesign{weighted: true, rarity: 1.5, perArm: 200}},
	{"censored, 3 to 1", instrumentAlone, checkDesign{timed: true, extra: 2, perArm: 80}},
	{"10 pairs of clusters", monotoneUptake, checkDesign{clusters: 10, correlation: 0.1, paired: true, perArm: 500}},
	{"a covariate that decides the arm", monotoneUptake, checkDesign{confounded: true, perArm: 300}},
	{"case-control", monotoneUptake, checkDesign{caseControl: true, rarity: 2.3, perArm: 200}},
	{"measured", instrumentAlone, checkDesign{measured: true, perArm: 100}},
	{"measured, 12 clusters an arm", monotoneUptake, checkDesign{measured: true, clusters: 12, correlation: 0.1, perArm: 360}},
}

// rejections returns how often the check of a setting rejects a population.
func (s checkSetting) rejections(ctx context.Context, p checkPopulation, alpha float64, replicates int, seed, piece uint64) (Simulated, error) {
	const checksPart = 1 << 50
	rejected, err := gather(ctx, new(meter), replicates, func(ctx context.Context, i int) (bool, error) {
		t, err := s.design.draw(stream(seed, checksPart+piece, uint64(i)), p)
		if err != nil {
			return false, err
		}
		study, err := effect.NewTrial(t, effect.Options{Assume: s.model.assume})
		if err != nil {
			return false, err
		}
		test, err := study.Inference().Test(ctx)
		return test.PValue <= alpha, err
	})
	return shareOf(rejected, func(r bool) bool { return r }), err
}

// checkPlan returns the settings to study, and the trials in each.
func (v *validator) checkPlan() (settings []checkSetting, replicates int) {
	if v.Full {
		return checkSettings, cmp.Or(v.Replicates, 1000)
	}
	return checkSettings[:quickCheckSettings], cmp.Or(v.Replicates, 100)
}

func (v *validator) checkSteps() int {
	settings, replicates := v.checkPlan()
	return len(settings) * replicates
}

// addChecks measures the size and the power of the checks, in each kind of table and design.
func (v *validator) addChecks(ctx context.Context) error {
	settings, replicates := v.checkPlan()
	grossTrials := replicates / 4
	for k, s := range settings {
		r := CheckRecord{Design: s.name, Model: s.model.name, PerArm: s.design.perArm, Replicates: replicates}
		setting := fmt.Sprintf("%s, %s, %d an arm", r.Model, r.Design, r.PerArm)
		var err error
		if r.Size, err = s.rejections(ctx, s.model.boundary, 1-v.Level, replicates, v.Seed, uint64(2*k)); err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		// Power is promised at the usual level, whatever the level of the rest.
		if r.Power, err = s.rejections(ctx, s.model.gross, 1-effect.DefaultLevel, grossTrials, v.Seed, uint64(2*k+1)); err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		v.rates = append(v.rates, errorRate{TestSize, setting, r.Size.Value, replicates})
		found := r.Power.Value * float64(grossTrials)
		chance := distuv.Binomial{N: float64(grossTrials), P: LeastPower}.CDF(found + 0.5)
		v.ledger.record(TestPower, chance > FalseAlarm/float64(len(settings)), "%s: found in only %.0f of %d trials", setting, found, grossTrials)
		v.result.Checks = append(v.result.Checks, r)
		v.meter.advance(replicates)
	}
	return nil
}
