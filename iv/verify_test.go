package iv_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
)

func verifyJSON(t *testing.T, report any) (effect.Verified, error) {
	text, err := json.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	var r iv.Result
	if err := json.Unmarshal(text, &r); err != nil {
		return effect.Verified{}, err
	}
	return iv.Verify(t.Context(), &r)
}

func certified(options iv.Options) iv.Options {
	options.Certificate, options.Ladder = true, true
	return options
}

func TestEveryReportVerifies(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(11, 12))
	assumptions := [][]string{nil, {effect.Monotone}, {"defiers<=0.05", effect.MonotoneResponse}, {"direct-effect<=0.1", effect.Monotone},
		{"P(Y(X=1) < Y(X=0)) <= 0.01"}, {"X <= Z"}, {"Y(X=1) < Y(X=1)"}}
	fits := 0
	for i := range 56 {
		shape := smallShapes[i%len(smallShapes)]
		_, data := inDesign(t, random, shape, traits{monotone: i%3 == 0, directEffect: i%3 == 1}, i)
		options := certified(assuming(asking(iv.ACE, iv.Mean, iv.RR, iv.CACE), assumptions[i%len(assumptions)]...))
		if i%2 == 0 {
			options.Targets, options.Queries = nil, []string{"E[Y(X=1) | Z=1]"}
		}
		r := analyzed(t, data, options)
		if v, err := verifyJSON(t, r); err != nil || v.Bounds < len(r.Bounds)+len(r.Ladder) || v.Checks != len(r.Checks) {
			t.Fatalf("report %d, assuming %v: %+v, %v", i, options.Assume, v, err)
		}
		fits += indicator(r.ModelCheck().Holds)
	}
	if fits < 10 || fits > 46 {
		t.Errorf("%d of the reports fit, which tests only one kind", fits)
	}
}

func TestProbabilitiesAndCaseControlVerify(t *testing.T) {
	caseControl, err := counted(t, table.Binary, fluCounts).WithPrevalence(big.NewRat(1, 20))
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range []*table.Table{caseControl, withinArms(t, 32, 4, 32, 32, 2, 67, 17, 14)} {
		if _, err := verifyJSON(t, analyzed(t, data, certified(iv.Options{}))); err != nil {
			t.Error(err)
		}
	}
}

func TestAReportWithoutCertificatesDoesNotVerify(t *testing.T) {
	if _, err := verifyJSON(t, analyzed(t, counted(t, table.Binary, lipidCounts), iv.Options{})); !errors.Is(err, effect.ErrNoCertificate) {
		t.Errorf("got the error %v", err)
	}
}

// Reports that earlier releases wrote must go on verifying. Add files; never rewrite one.
func TestStoredReportsVerify(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no stored reports")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if v, err := verifyJSON(t, json.RawMessage(text)); err != nil || v.Bounds == 0 {
			t.Errorf("%s: %+v, %v", path, v, err)
		}
	}
}

// altered returns a different value of the same kind.
func altered(value any) any {
	switch v := value.(type) {
	case bool:
		return !v
	case float64:
		return v + 1
	case string:
		if _, ok := new(big.Rat).SetString(v); ok {
			return v + "1"
		}
		if other := map[string]string{"sharp": "outer", "outer": "sharp", "incompatible": "undefined", "ace": "att", "monotone": "monotone-response"}[v]; other != "" {
			return other
		}
		return v + " + 1"
	}
	return 0.5
}

// alterEach changes each leaf of some JSON in turn, and calls visit with its path.
func alterEach(path string, node any, set func(any), visit func(path string)) {
	switch v := node.(type) {
	case map[string]any:
		for key, child := range v {
			alterEach(path+"."+key, child, func(value any) { v[key] = value }, visit)
		}
	case []any:
		for i, child := range v {
			alterEach(path+"."+strconv.Itoa(i), child, func(value any) { v[i] = value }, visit)
		}
	default:
		set(altered(node))
		visit(path)
		set(node)
	}
}

func TestEveryAlterationIsCaught(t *testing.T) {
	t.Parallel()
	// What the data do not decide, and what a proof of the same claim can differ in:
	// a witness's unseen responses, and the weights that prove an incompatibility.
	unproved := regexp.MustCompile(`\.(notes|excluded|files|[zxy]\.name|type|incompatible)(\.|$)`)
	trial := func(counts []int64, options iv.Options) any {
		options.Certificate = true
		result := analyzed(t, counted(t, table.Binary, counts), options)
		result.Compliance = result.Compliance[:min(1, len(result.Compliance))]
		return result
	}
	diagram := func(text string, assume ...string) any {
		_, g, joint := randomTrial(t, rand.New(rand.NewPCG(1, 1)), table.Binary, 1)
		result, err := effect.Query(t.Context(), g, joint, text, effect.Options{Assume: assume, Certificate: true})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	for name, result := range map[string]any{
		"sharp":        trial(lipidCounts, iv.Options{Targets: []iv.Target{iv.ACE, iv.Natural}, Margin: big.NewRat(1, 2)}),
		"incompatible": trial(fluCounts, iv.Options{Targets: []iv.Target{iv.RR}, Assume: []string{effect.Monotone}}),
		"formula":      diagram("E[Y | X=1] - E[Y | X=0]"),
		"program":      diagram("E[Y(Z=1)]", effect.Monotone),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := json.Marshal(result)
			var report any
			if err := json.Unmarshal(text, &report); err != nil {
				t.Fatal(err)
			}
			if v, err := verifyJSON(t, report); err != nil || v.Recomputed == 0 || v.Unconfirmed > 0 {
				t.Fatal(v, err)
			}
			alterEach("", report, nil, func(path string) {
				if unproved.MatchString(path) {
					return
				}
				if _, err := verifyJSON(t, report); err == nil {
					t.Errorf("altering %s went unnoticed", path)
				}
			})
		})
	}
}

// A forger keeps the report consistent with itself, so only the proofs can object.
func TestConsistentForgeriesAreCaught(t *testing.T) {
	for name, forge := range map[string]func(r *iv.Result){
		"narrower bounds":      func(r *iv.Result) { r.Bounds[0].Lower, r.Bounds[0].Exact.Lower = -0.125, "-1/8" },
		"wider bounds":         func(r *iv.Result) { r.Bounds[0].Lower, r.Bounds[0].Exact.Lower = -1, "-1" },
		"a person moved":       func(r *iv.Result) { *r.Data.Cells[0].N--; *r.Data.Cells[1].N++ },
		"another target":       func(r *iv.Result) { r.Bounds[0].Target, r.Bounds[0].Query = "att", "E[Y(X=1) - Y(X=0) | X=1]" },
		"outcomes swapped":     func(r *iv.Result) { r.Data.Y.Levels = []string{"1", "0"} },
		"an assumption hidden": func(r *iv.Result) { r.Assumptions, r.Checks = nil, r.Checks[:2] },
		"a looser limit":       func(r *iv.Result) { r.Assumptions[0] = "defiers<=0.1" },
		"a check dropped":      func(r *iv.Result) { r.Checks = r.Checks[1:] },
		"a check passed": func(r *iv.Result) {
			r.Checks[1].Holds, r.Checks[1].Rejected, r.Checks[1].Violated, r.Checks[1].Certificate = true, false, nil, r.Checks[0].Certificate
		},
		"a p-value invented":     func(r *iv.Result) { r.Checks[1].PValue *= 0.9 },
		"an interval stretched":  func(r *iv.Result) { r.Bounds[0].Interval.Upper += 0.001 },
		"a fit invented":         func(r *iv.Result) { r.Ladder[2].Bounds[0].Fitted.Lower += 0.001 },
		"an old report's fit":    func(r *iv.Result) { r.Revision = 0; r.Ladder[2].Bounds[0].Fitted.Lower += 0.1 },
		"an old report's p of 2": func(r *iv.Result) { r.Revision = 0; r.Checks[0].PValue = 2 },
		"a rung renamed":         func(r *iv.Result) { r.Ladder[0].Name = iv.InstrumentAlone },
		"a witness's type":       func(r *iv.Result) { r.Bounds[0].Certificate.Lower.Witness.Groups[0].Type[0] ^= 1 },
	} {
		options := certified(iv.Options{Targets: []iv.Target{iv.ACE}, Assume: []string{"defiers<=0.005"}})
		r := analyzed(t, counted(t, table.Binary, fluCounts), options)
		if _, err := verifyJSON(t, r); err != nil {
			t.Fatal(err)
		}
		forge(r)
		if _, err := verifyJSON(t, r); err == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

func TestAnInequalityMustFollowFromTheModel(t *testing.T) {
	r := analyzed(t, counted(t, shapeOf(3, 2, 2), subtleCounts), certified(asking(iv.ACE)))
	if _, err := verifyJSON(t, r); err != nil {
		t.Fatal(err)
	}
	q := &r.Checks[0].Violated[0]
	q.AtMost, q.Margin = q.AtMost-0.5, q.Margin-0.5
	if _, err := verifyJSON(t, r); err == nil || !strings.Contains(err.Error(), "does not imply") {
		t.Errorf("got the error %v", err)
	}
}
