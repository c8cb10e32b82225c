package trials

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
)

func TestQuickCoverage(t *testing.T) {
	study, err := Coverage(t.Context(), CoverageOptions{Seed: 3})
	if err != nil {
		t.Fatal(err)
	}
	// One row's 100 trials can show only a gross fault; together they show a small one.
	implausible := func(errorRate float64, trials int) bool {
		return distuv.Binomial{N: float64(trials), P: 1 - study.Threshold}.Survival(errorRate*float64(trials)-0.5) < 1e-4
	}
	var covered, trials float64
	for _, row := range study.Intervals {
		if implausible(1-row.Worst().Value, row.Replicates) {
			t.Errorf("too little coverage: %+v", row)
		}
		if row.Method == infer.Likelihood {
			covered += row.Worst().Value * float64(row.Replicates)
			trials += float64(row.Replicates)
		}
	}
	if !(covered/trials > 0.95 && covered/trials < 0.995) {
		t.Errorf("likelihood intervals covered in %v of %v trials", covered, trials)
	}
	rejections := 0.0
	for _, row := range study.Tests {
		if rejections += row.Rejected.Value; implausible(row.Rejected.Value, row.Replicates) {
			t.Errorf("too many rejections: %+v", row)
		}
	}
	if rejections == 0 {
		t.Error("no test ever rejected on the model's boundary")
	}
}

// The study must be able to find a fault, and the default must avoid this one.
func TestCoverageFindsThatThinTablesUndercover(t *testing.T) {
	plan := []coverageCase{{"strata", coverageStrata(20, covEqual), nil, []iv.Target{iv.ACE}, 60, []infer.Method{infer.Likelihood}}}
	study, err := runCoverage(t.Context(), CoverageOptions{Replicates: 30}, plan)
	if err != nil {
		t.Fatal(err)
	}
	byDefault, likelihood := study.Intervals[0], study.Intervals[1]
	if likelihood.Worst().Value > 0.9 || likelihood.Default || byDefault.Worst().Value < 0.93 || byDefault.Method != infer.CrossFit {
		t.Errorf("got %+v and %+v", likelihood, byDefault)
	}
}

func TestCoverageIsTheSameOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var studies []*CoverageStudy
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		study, err := Coverage(t.Context(), CoverageOptions{Replicates: 5})
		if err != nil {
			t.Fatal(err)
		}
		studies = append(studies, study)
	}
	if !reflect.DeepEqual(studies[0], studies[1]) {
		t.Error("the studies differ")
	}
}

// A run fails if a population breaks the assumptions under which it is analysed.
func TestEveryCoverageSettingRuns(t *testing.T) {
	var smallest []coverageCase
	for _, c := range coveragePlan(true) {
		if c.perArm == 25 || c.population.design != (coverageDesign{}) {
			smallest = append(smallest, c)
		}
	}
	if _, err := runCoverage(t.Context(), CoverageOptions{Replicates: 1}, smallest); err != nil {
		t.Error(err)
	}
	defiant := []coverageCase{{"assumptions", covSomeDefy, []string{effect.Monotone}, []iv.Target{iv.ACE}, 25, nil}}
	if _, err := runCoverage(t.Context(), CoverageOptions{Replicates: 1}, defiant); err == nil {
		t.Error("a population with defiers passed for one without")
	}
}

func TestCoverageStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Coverage(ctx, CoverageOptions{Full: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
