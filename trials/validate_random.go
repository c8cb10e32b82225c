package trials

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A Family is a kind of random model, with the number that were tried.
type Family struct {
	Name   string `json:"name"`
	Models int    `json:"models"`
}

// A family makes valid random models, with assumptions that are true of them.
type family struct {
	name    string
	shapes  []table.Shape
	options RandomOptions
	assume  []string
	// limit, if set, names a share that is assumed to be at most its true value.
	limit string
}

var (
	binaryOnly   = []table.Shape{table.Binary}
	largerShapes = []table.Shape{
		{Arms: 3, Treatments: 2, Outcomes: 2}, {Arms: 2, Treatments: 3, Outcomes: 2}, {Arms: 2, Treatments: 2, Outcomes: 4},
		{Arms: 3, Treatments: 3, Outcomes: 2}, {Arms: 6, Treatments: 2, Outcomes: 2}, {Arms: 3, Treatments: 3, Outcomes: 3},
	}
	anyBinary = family{name: "binary", shapes: binaryOnly}
	noDefiers = family{name: "binary, no defiers", shapes: binaryOnly, options: RandomOptions{Monotone: true}, assume: []string{effect.Monotone}}
	// families are taken in turn, so one that is listed twice gets twice the models.
	families = []family{
		anyBinary, anyBinary, anyBinary, anyBinary, noDefiers, noDefiers,
		{name: "binary, monotone response", shapes: binaryOnly, options: RandomOptions{MonotoneResponse: true}, assume: []string{effect.MonotoneResponse}},
		{name: "binary, limited defiers", shapes: binaryOnly, limit: effect.DefierShare},
		{name: "binary, limited direct effect", shapes: binaryOnly, options: RandomOptions{Violation: DirectEffect}, limit: effect.DirectShare},
		{name: "larger shapes", shapes: largerShapes},
		{name: "larger shapes, no defiers", shapes: largerShapes, options: RandomOptions{Monotone: true}, assume: []string{effect.Monotone}},
	}
)

// The parts of a self-test that draw random numbers. Simulated trials use their sizes, which are smaller.
const (
	validPart uint64 = 1<<63 + iota
	spoiledPart
)

func randomAnatomy(random *rand.Rand, shapes []table.Shape, options RandomOptions) (anatomy, error) {
	trial, err := Random(random, shapes[random.IntN(len(shapes))], options)
	if err != nil {
		return anatomy{}, err
	}
	return trial.anatomy()
}

// examineRandom asks about the average effect and one other target of a random model.
func (v *validator) examineRandom(ctx context.Context, i int) (*examination, error) {
	f, random := families[i%len(families)], stream(v.Seed, validPart, uint64(i))
	a, err := randomAnatomy(random, f.shapes, f.options)
	if err != nil {
		return nil, err
	}
	options := iv.Options{Assume: f.assume}
	if f.limit != "" {
		share := new(big.Rat)
		for _, t := range a.types {
			if (f.limit == effect.DefierShare && t.defies()) || (f.limit == effect.DirectShare && t.direct(a.population.Shape())) {
				share.Add(share, t.Weight)
			}
		}
		options.Assume = []string{f.limit + "<=" + share.RatString()}
	}
	others := everyTarget(a.population, options.Assume)[1:]
	options.Targets, options.Contrast = []iv.Target{iv.ACE, others[random.IntN(len(others))]}, widestContrast(a.population, nil)
	name := fmt.Sprintf("random model %d (%s)", i+1, f.name)
	e, err := v.examine(ctx, name, a, options)
	if err == nil && len(e.broken) > 0 {
		err = fmt.Errorf("it was made to be valid, but breaks %v", e.broken)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return e, nil
}

// An EstimateRecord is how far one of the usual estimates, in an endless trial,
// lies from the true average effect over a family of random models.
type EstimateRecord struct {
	Name   string `json:"name"`
	Family string `json:"family"`
	// Models counts those in which the estimate exists.
	Models int `json:"models"`
	// Median and High are the 50th and 90th centiles of the absolute error.
	Median float64 `json:"median_error"`
	High   float64 `json:"p90_error"`
	// WrongSign is how often it has the opposite sign to the truth, and Outside how often it is outside the bounds.
	WrongSign Simulated `json:"wrong_sign"`
	Outside   Simulated `json:"outside_bounds"`
}

// A verdict is what is kept of one random model's examination.
type verdict struct {
	ledger              ledger
	truth, lower, upper float64
	estimates           []iv.Estimate
}

func (v *validator) addRandomModels(ctx context.Context) error {
	verdicts, err := gather(ctx, v.meter, v.Models, func(ctx context.Context, i int) (verdict, error) {
		e, err := v.examineRandom(ctx, i)
		if err != nil {
			return verdict{}, err
		}
		ace := e.result.Bounds[0]
		return verdict{e.ledger, lp.Float(e.values[0]), float64(ace.Lower), float64(ace.Upper), e.result.Estimates}, nil
	})
	if err != nil {
		return err
	}
	byFamily := make(map[string][]verdict)
	for i, one := range verdicts {
		v.ledger.add(one.ledger)
		name := families[i%len(families)].name
		byFamily[name] = append(byFamily[name], one)
	}
	for _, f := range families {
		v.result.Families = append(v.result.Families, Family{f.name, len(byFamily[f.name])})
	}
	v.result.Families = slices.Compact(v.result.Families)
	for _, f := range []family{noDefiers, anyBinary} {
		for _, name := range []string{iv.ITT, iv.AsTreated, iv.PerProtocol, iv.Wald} {
			if record := estimateRecord(name, f.name, byFamily[f.name]); record.Models > 0 {
				v.result.Estimates = append(v.result.Estimates, record)
			}
		}
	}
	return nil
}

func estimateRecord(name, family string, verdicts []verdict) EstimateRecord {
	const rounding = 1e-9
	var distances []float64
	var wrongSign, outside int
	for _, one := range verdicts {
		at := slices.IndexFunc(one.estimates, func(e iv.Estimate) bool { return e.Name == name })
		if at < 0 {
			continue
		}
		value := float64(one.estimates[at].Value)
		distances = append(distances, math.Abs(value-one.truth))
		if value*one.truth < 0 && math.Abs(value) > rounding {
			wrongSign++
		}
		if value < one.lower-rounding || value > one.upper+rounding {
			outside++
		}
	}
	n := len(distances)
	return EstimateRecord{name, family, n, quantileOf(distances, 0.5), quantileOf(distances, 0.9), simulatedShare(wrongSign, n), simulatedShare(outside, n)}
}

// A Detection is how often the checks catch one violation in random binary models.
type Detection struct {
	// Violation is a [Violation], or "defiers" when they are assumed away.
	Violation string `json:"violation"`
	Models    int    `json:"models"`
	// Caught is how often the check fails in an endless trial, and Rejected how
	// often it rejects in a trial with SelfTestPerArm participants an arm, on average.
	Caught   Simulated `json:"caught"`
	Rejected Simulated `json:"rejected"`
	// Misled is how often the check holds in an endless trial and yet the bounds miss the average effect.
	Misled Simulated `json:"misled"`
}

type spoiler struct {
	name    string
	options RandomOptions
	assume  []string
}

var spoilers = []spoiler{
	{name: string(DirectEffect), options: RandomOptions{Violation: DirectEffect}},
	{name: string(ConfoundedAssignment), options: RandomOptions{Violation: ConfoundedAssignment}},
	{name: effect.DefierShare, assume: []string{effect.Monotone}},
}

func (v *validator) spoiledModels() int { return max(v.Models/8, 1) }

func (v *validator) addDetection(ctx context.Context) error {
	for k, s := range spoilers {
		outcomes, err := gather(ctx, v.meter, v.spoiledModels(), func(ctx context.Context, i int) ([3]bool, error) {
			return v.detect(ctx, s, stream(v.Seed, spoiledPart+uint64(k), uint64(i)))
		})
		if err != nil {
			return fmt.Errorf("a random model with %s: %w", s.name, err)
		}
		share := func(which int) Simulated { return shareOf(outcomes, func(o [3]bool) bool { return o[which] }) }
		v.result.Detection = append(v.result.Detection, Detection{s.name, len(outcomes), share(0), share(1), share(2)})
	}
	return nil
}

// detect draws models until one has the violation, and returns a [Detection]'s three outcomes for it.
func (v *validator) detect(ctx context.Context, s spoiler, random *rand.Rand) (outcome [3]bool, err error) {
	var a anatomy
	for spoiled := false; !spoiled; {
		if a, err = randomAnatomy(random, binaryOnly, s.options); err != nil {
			return outcome, err
		}
		spoiled = len(a.violations) > 0 || (s.assume != nil && a.hasDefiers())
	}
	options := iv.Options{Targets: []iv.Target{iv.ACE}, Assume: s.assume}
	e, err := v.examine(ctx, s.name, a, options)
	if err != nil {
		return outcome, err
	}
	sample, err := NewSampler(a.population).Draw(random, 2*SelfTestPerArm)
	if err != nil {
		return outcome, err
	}
	options.Level = v.Level
	checks, err := iv.Checks(ctx, sample, options)
	if err != nil {
		return outcome, err
	}
	passes := e.result.ModelCheck().Holds
	return [3]bool{!passes, checks.Rejected(), passes && !e.holds(0)}, nil
}
