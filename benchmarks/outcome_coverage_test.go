package benchmarks

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

var outcomeTrials = flag.Int("outcome-trials", 0, "`number` of trials in each setting of the coverage study of measured and censored outcomes")

// An outcomeSetting is a population with a measurement or a time to an event, and how it is sampled.
type outcomeSetting struct {
	name string
	// kinds has the shares of compliers, never-takers and always-takers. The rest are defiers.
	kinds [3]float64
	// measure turns a standard normal score into a value from 0 to 100. Without it, the
	// outcome is a time with a horizon of 1.
	measure func(score float64) float64
	// The hazards of censoring and of switching, and the chance that a measurement is missing.
	censoring, switching, missing float64
	design                        string
	options                       iv.Options
}

func skewed(score float64) float64       { return min(100, 10*math.Exp(0.8*score)) }
func heaped(score float64) float64       { return min(100, max(0, 10*math.Round(5+1.5*score))) }
func zeroInflated(score float64) float64 { return min(100, max(0, 12*math.Expm1(score-0.3))) }

func outcomeSettings() []outcomeSetting {
	var settings []outcomeSetting
	twoSided := [3]float64{0.65, 0.2, 0.15}
	means, times := iv.Options{Targets: []iv.Target{iv.ACE, iv.Median}}, iv.Options{Targets: []iv.Target{iv.ACE, iv.RMST}}
	for _, c := range []struct {
		name  string
		kinds [3]float64
	}{{"full", [3]float64{1}}, {"one-sided", [3]float64{0.7, 0.3}}, {"two-sided", twoSided}, {"defiers", [3]float64{0.5, 0.15, 0.1}}, {"useless", [3]float64{0, 0.5, 0.5}}} {
		settings = append(settings,
			outcomeSetting{name: "skewed/" + c.name, kinds: c.kinds, measure: skewed, options: means},
			outcomeSetting{name: "heaped/" + c.name, kinds: c.kinds, measure: heaped, options: means},
			outcomeSetting{name: "zero-inflated/" + c.name, kinds: c.kinds, measure: zeroInflated, options: means},
			outcomeSetting{name: "censored-20/" + c.name, kinds: c.kinds, censoring: 0.3, options: times},
			outcomeSetting{name: "censored-60/" + c.name, kinds: c.kinds, censoring: 1.4, options: times})
	}
	for _, design := range []string{"clusters", "weights", "strata", "covariates"} {
		settings = append(settings,
			outcomeSetting{name: "skewed/" + design, kinds: twoSided, measure: skewed, design: design, options: means},
			outcomeSetting{name: "censored-20/" + design, kinds: twoSided, censoring: 0.3, design: design, options: times})
	}
	compliers := iv.Options{Targets: []iv.Target{iv.CACE}, Assume: []string{effect.Monotone}}
	missing := func(limit string) iv.Options {
		return iv.Options{Targets: []iv.Target{iv.ACE}, Assume: []string{"missing<=" + limit}}
	}
	for _, compliers := range []float64{0.04, 0.1, 0.2} { // so that a median's bounds come near the ends of the scale
		name, kinds := fmt.Sprint("weak-", compliers), [3]float64{compliers, (1 - compliers) / 2, (1 - compliers) / 2}
		settings = append(settings,
			outcomeSetting{name: "skewed/" + name, kinds: kinds, measure: skewed, options: means},
			outcomeSetting{name: "heaped/" + name, kinds: kinds, measure: heaped, options: means})
	}
	return append(settings,
		outcomeSetting{name: "skewed/compliers", kinds: twoSided, measure: skewed, options: compliers},
		outcomeSetting{name: "censored-20/compliers", kinds: twoSided, censoring: 0.3, options: compliers},
		outcomeSetting{name: "censored-20/any", kinds: twoSided, censoring: 0.3, options: iv.Options{Targets: times.Targets, Censoring: table.AnyCensoring}},
		outcomeSetting{name: "censored-20/switching", kinds: [3]float64{1}, censoring: 0.3, switching: 0.6, options: times},
		outcomeSetting{name: "censored-60/switching", kinds: [3]float64{1}, censoring: 1.6, switching: 0.6, options: times},
		outcomeSetting{name: "missing-0/full", kinds: [3]float64{1}, measure: skewed, missing: 0.4, options: missing("0")},
		outcomeSetting{name: "missing-0.1/two-sided", kinds: twoSided, measure: heaped, missing: 0.4, options: missing("0.1")})
}

// participant draws someone in an arm. Their frailty, which is partly their group's,
// sways their outcome and whether they switch.
func (s outcomeSetting) participant(random *rand.Rand, r *table.Records, z int32, group float64) {
	kind, u := 0, random.Float64()
	for ; kind < len(s.kinds) && u >= s.kinds[kind]; kind++ {
		u -= s.kinds[kind]
	}
	x := [...]int32{z, 0, 1, 1 - z}[kind]
	score := 0.3*group + 0.9*random.NormFloat64() + [...]float64{0.4 * float64(x), -0.5, 0.3, 1.5 - 3*float64(x)}[kind]
	r.Z, r.X = append(r.Z, z), append(r.X, x)
	if m := r.Measurement; m != nil {
		if m.Values = append(m.Values, s.measure(score)); random.Float64() < s.missing {
			m.Values[len(m.Values)-1] = math.NaN()
		}
		return
	}
	f, time := r.FollowUp, 1.2*math.Exp(score)
	switched, censored := math.Inf(1), random.ExpFloat64()/s.censoring
	if s.switching > 0 {
		if at := time * random.ExpFloat64() / s.switching; z == 0 && at < min(time, censored) {
			switched, time = at, at+2*(time-at)
		}
		f.Switch = append(f.Switch, switched)
	}
	f.Time, f.Event = append(f.Time, min(time, censored)), append(f.Event, time <= censored)
}

func (s outcomeSetting) draw(random *rand.Rand, perArm int) (*table.Table, error) {
	r := &table.Records{FollowUp: &table.FollowUp{Horizon: 1}}
	if s.measure != nil {
		r = &table.Records{Measurement: &table.Measurement{Highest: 100}}
	}
	const clusterSize, strataCount = 5, 3
	var design table.Design
	var strata table.Variable
	var groups []float64
	group := 0.0
	for i := range 2 * perArm {
		if s.design != "clusters" || i%clusterSize == 0 {
			group = random.NormFloat64()
		}
		s.participant(random, r, int32(i/perArm), group)
		switch groups = append(groups, group); s.design {
		case "clusters":
			design.Cluster, r.Cluster = "cluster", append(r.Cluster, int32(i/clusterSize))
		case "weights":
			design.Weight, r.Weight = "weight", append(r.Weight, math.Exp(group/2))
		case "strata":
			strata, r.Stratum = table.Numbered("stratum", strataCount), append(r.Stratum, int32(max(0, min(group+1.5, strataCount-1))))
		}
	}
	if s.design == "covariates" {
		r.Covariates = []table.Covariate{{Name: "group", Values: groups}}
	}
	return table.FromRecords(table.Numbered("Z", 2), table.Numbered("X", 2), table.Variable{Name: "Y"}, strata, design, r)
}

// BenchmarkOutcomeCoverage reports how often the default 95% interval holds the worse
// end of the population's bounds, which come from one trial of 400,000 an arm. Trials
// whose follow-up ends before the horizon are refused, and are drawn again.
//
//	go test ./benchmarks -run '^$' -bench OutcomeCoverage -benchtime 1x -outcome-trials 1000
func BenchmarkOutcomeCoverage(b *testing.B) {
	if *outcomeTrials == 0 {
		b.Skip("give -outcome-trials")
	}
	for i, s := range outcomeSettings() {
		var truth *iv.Result
		for _, perArm := range []int{50, 500} {
			b.Run(fmt.Sprintf("%s/%d", s.name, perArm), func(b *testing.B) {
				random := rand.New(rand.NewPCG(*trialSeed, uint64(1000*i+perArm)))
				if truth == nil {
					population := s
					population.options.Interval = effect.NoInterval
					population.design = strings.NewReplacer("covariates", "", "clusters", "").Replace(s.design)
					truth = population.analyse(b, random, 400_000)
				}
				s.reportCoverage(b, random, perArm, truth)
			})
		}
	}
}

func (s outcomeSetting) analyse(b *testing.B, random *rand.Rand, perArm int) *iv.Result {
	t, err := s.draw(random, perArm)
	for err != nil && strings.Contains(err.Error(), "past all follow-up") {
		t, err = s.draw(random, perArm)
	}
	dataMust(b, err)
	result, err := iv.Analyze(b.Context(), t, s.options)
	dataMust(b, err)
	return result
}

func (s outcomeSetting) reportCoverage(b *testing.B, random *rand.Rand, perArm int, truth *iv.Result) {
	held := map[string]*[2]int{}
	count := func(name string, end int, holds bool) {
		if held[name] = cmp.Or(held[name], new([2]int)); holds {
			held[name][end]++
		}
	}
	for range *outcomeTrials {
		result := s.analyse(b, random, perArm)
		for i, e := range result.Bounds {
			ends := *cmp.Or(truth.Bounds[i].Fitted, &truth.Bounds[i].Span)
			count(e.Target, 0, e.Interval != nil && e.Interval.Contains(float64(ends.Lower)))
			count(e.Target, 1, e.Interval != nil && e.Interval.Contains(float64(ends.Upper)))
		}
		for end := range 2 {
			itt := result.Estimates[0].Interval
			count(iv.ITT, end, itt != nil && itt.Contains(float64(truth.Estimates[0].Value)))
		}
	}
	for name, ends := range held {
		b.ReportMetric(100*float64(min(ends[0], ends[1]))/float64(*outcomeTrials), "%"+name)
	}
}
