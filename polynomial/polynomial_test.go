package polynomial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

const ace = "E[Y(X=1)] - E[Y(X=0)]"

// counts reads binary data such as "XY 00:4 1-:2", where a dash is a missing value.
func counts(text string) *table.Joint {
	fields, data := strings.Fields(text), &table.Joint{}
	for _, name := range fields[0] {
		data.Variables = append(data.Variables, table.Numbered(string(name), 2))
	}
	for _, field := range fields[1:] {
		levels, count, _ := strings.Cut(field, ":")
		n, _ := strconv.ParseInt(count, 10, 64)
		row := table.JointRow{Weight: big.NewRat(n, 1)}
		for _, level := range levels {
			row.Levels = append(row.Levels, map[rune]int{'0': 0, '1': 1, '-': table.Missing}[level])
		}
		data.Rows, data.Participants = append(data.Rows, row), data.Participants+n
	}
	return data
}

func problem(t testing.TB, diagram, data string, assumptions ...string) Problem {
	t.Helper()
	g, err := dag.Parse("diagram", []byte("dag {"+diagram+"}"))
	if err != nil {
		t.Fatal(err)
	}
	p := Problem{Diagram: g, Data: counts(data)}
	for _, text := range assumptions {
		p.Assumptions = append(p.Assumptions, parse(t, "%s", text))
	}
	return p
}

func solved(t *testing.T, p Problem, text string) *Result {
	t.Helper()
	r, err := Solve(context.Background(), p, parse(t, "%s", text), Options{Certificate: true})
	if err != nil {
		t.Fatal(err)
	}
	proved, err := Verify(p, parse(t, "%s", text), stored(t, r.Certificate))
	if err != nil || fmt.Sprint(proved.Range) != fmt.Sprint(r.Range) {
		t.Fatalf("the certificate of %v gives %v, %v", r.Range, proved, err)
	}
	return r
}

func TestClosedForms(t *testing.T) {
	const survey, lipid = "XY 00:40 01:10 10:20 11:30", "ZXY 000:158 001:14 100:52 101:12 110:23 111:78"
	withExperiment := problem(t, "X -> Y; X <-> Y", "XY 00:972 01:28 10:998 11:2")
	withExperiment.Experiments = []Experiment{{[]string{"X"}, counts("XY 00:986 01:14 10:984 11:16")}}
	for _, c := range []struct {
		name         string
		problem      Problem
		query        string
		lower, upper float64
	}{
		{"Manski", problem(t, "X -> Y; X <-> Y", survey), ace, -0.3, 0.7},
		{"Balke and Pearl", problem(t, "Z -> X -> Y; X <-> Y", lipid), ace, 78.0/165 + 158.0/172 - 1, 1 - 23.0/165 - 14.0/172},
		{"Tian and Pearl", withExperiment, "P(Y(X=0)=0 | X=1, Y=1)", 1, 1},
		// Monotone selection caps the effect at the plain difference in means.
		{"Manski and Pepper", problem(t, "X -> Y; X <-> Y", survey, "E[Y(X=1) | X=1] >= E[Y(X=1) | X=0]", "E[Y(X=0) | X=1] >= E[Y(X=0) | X=0]"), ace, -0.3, 0.4},
		// Through a mediator, with effects a = 0.6 and b = 0.5, the least is ab. The most is
		// p·q + (p − a)(q − b), where p = 0.8 and q = 0.7 are the Fréchet limits of each link.
		{"a chain", problem(t, "X -> M -> Y", "XMY 000:56 001:24 010:4 011:16 100:14 101:6 110:16 111:64"), "P(Y(X=1) > Y(X=0))", 0.3, 0.6},
		// With Y missing not at random, those unseen may have any outcome.
		{"nonresponse", problem(t, "X -> Y; {X Y} -> R", "XYR 0-0:10 001:30 011:10 1-0:5 101:15 111:30"), ace, 0.6 - 0.4, 0.7 - 0.2},
		// The observed difference is the true one times sensitivity plus specificity less 1.
		{"a misclassified outcome", problem(t, "X -> Y -> S; Y [latent, levels=2]", "XS 00:70 01:30 10:40 11:60", "P(S(Y=0)=1) <= 0.1", "P(S(Y=1)=0) <= 0.2"), ace, 0.3, 0.3 / 0.7},
		// Selection on the outcome keeps the odds ratio, 6, which allows a difference of (√6 − 1)/(√6 + 1) at most.
		{"case-control", problem(t, "X -> Y -> S; S [selected]", survey), ace, 0, (math.Sqrt(6) - 1) / (math.Sqrt(6) + 1)},
		{"an odds ratio", problem(t, "X -> Y -> S; S [selected]", survey, "P(Y=1) = 0.1"), "P(Y(X=1)=1) / P(Y(X=1)=0) / (P(Y(X=0)=1) / P(Y(X=0)=0))", 6, 6},
		// A confounder that is at most 4 times as common in the exposed explains 3 of their 7 extra points at most.
		{"Cornfield", problem(t, "U -> {X Y}; X -> Y; U [latent, levels=2]", "XY 00:99 01:1 10:92 11:8", "P(U=1 | X=1) <= 4 * P(U=1 | X=0)", "P(U=0 | X=1) <= 4 * P(U=0 | X=0)"), "E[Y(X=1) - Y(X=0) | X=1]", 0.04, 0.08},
		{"a known condition", problem(t, "X -> Z -> Y; X -> Y; X <-> Z", "XZY 000:30 001:10 010:10 011:10 100:5 101:15 110:10 111:30"), "P(Y(X=0)=0 | Z(X=0)=0, X=1)", 0.75, 0.75},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := solved(t, c.problem, c.query)
			if r.Status != Sharp || math.Abs(lp.Float(r.Lower)-c.lower)+math.Abs(lp.Float(r.Upper)-c.upper) > 1e-6 {
				t.Errorf("got %s %s, want %v to %v", r.Status, decimals(r.Lower, r.InnerLower, r.InnerUpper, r.Upper), c.lower, c.upper)
			}
		})
	}
}

// A chain of four latent causes is Bell's experiment. No population gives a Popescu–Rohrlich
// box, although that meets every independence.
func TestBellsInequality(t *testing.T) {
	const diagram = "A <-> X; X <-> Y; Y <-> B"
	box := solved(t, problem(t, diagram, "ABXY 0000:1 0011:1 0100:1 0111:1 1000:1 1011:1 1101:1 1110:1"), "P(X=Y)")
	local := solved(t, problem(t, diagram, "ABXY 0000:1 0011:1 0100:1 0111:1 1000:1 1011:1 1100:1 1111:1"), "P(X=Y)")
	if box.Status != Incompatible || local.Status != Sharp {
		t.Errorf("got %s and %s", box.Status, local.Status)
	}
}

func TestStatuses(t *testing.T) {
	const broken = "ZXY 000:90 011:10 101:90 111:10"
	for _, c := range []struct {
		problem Problem
		query   string
		want    Status
	}{
		{problem(t, "Z -> X -> Y; X <-> Y", broken), ace, Incompatible},
		{problem(t, "Z -> X -> Y; X <-> Y", broken), "P(Y(X=0)=1 | X=1)", Incompatible},
		{problem(t, "X -> Y; X <-> Y", "XY 00:1 01:1"), "P(Y(X=0)=1 | X=1)", Undefined},
		{problem(t, "X -> Y; X <-> Y", "XY 00:1 11:1", "Y(X=1) >= Y(X=0)"), "E[X | Y(X=1) < Y(X=0)]", Undefined},
		{problem(t, "X -> Y; X <-> Y; W <-> X; W <-> Y", "WXY 000:4 001:6 010:3 011:2 100:1 101:5 110:5 111:3"), ace, Outer},
	} {
		if got := solved(t, c.problem, c.query); got.Status != c.want {
			t.Errorf("%s in %v: got %s, want %s", c.query, c.problem.Diagram, got.Status, c.want)
		}
	}
}

func proxyProblem(t testing.TB) Problem {
	return problem(t, "C -> {W X Y}; X -> Y; C [latent, levels=2]", "WXY 000:330 001:95 010:40 011:35 100:120 101:105 110:60 111:215",
		"P(W(C=0)=1) <= 0.2", "P(W(C=1)=0) <= 0.2")
}

func TestLessWorkGivesWiderBoundsAndTheSameEachTime(t *testing.T) {
	p, question := proxyProblem(t), parse(t, ace)
	full := solved(t, p, ace)
	var first *Result
	for range 2 {
		r, err := Solve(context.Background(), p, question, Options{Effort: 1e-4, Certificate: true})
		if err != nil || r.Status != Outer || !r.Stopped || !ordered(r.Lower, full.InnerLower, full.InnerUpper, r.Upper) {
			t.Fatalf("got %+v, %v", r, err)
		}
		if _, err := Verify(p, question, r.Certificate); err != nil || first != nil && fmt.Sprint(first.Range) != fmt.Sprint(r.Range) {
			t.Fatalf("got %v and then %v, %v", first, r.Range, err)
		}
		first = r
	}
	stopped, cancel := context.WithCancel(context.Background())
	defer cancel()
	if _, err := Solve(stopped, p, question, Options{Progress: func(float64) { cancel() }}); full.Status != Sharp || !errors.Is(err, context.Canceled) {
		t.Errorf("got %s, and %v when cancelled", full.Status, err)
	}
}

// Changing any number in a certificate must make it fail, or leave it proving nothing that is false.
func TestTamperedCertificatesProveNothingFalse(t *testing.T) {
	p := problem(t, "X -> Y -> S; X <-> Y; Y [latent, levels=2]", "XS 00:70 01:30 10:40 11:60", "P(S(Y=0)=1) <= 0.1", "P(S(Y=1)=0) <= 0.2")
	honest := solved(t, p, ace)
	text, _ := json.Marshal(honest.Certificate)
	numbers := regexp.MustCompile(`:"-?\d+(/\d+)?"`).FindAllIndex(text, -1)
	failed := 0
	for _, at := range numbers {
		value, _ := new(big.Rat).SetString(string(text[at[0]+2 : at[1]-1]))
		changed := fmt.Sprintf(`%s:"%s"%s`, text[:at[0]], value.Add(value, big.NewRat(1, 50)).RatString(), text[at[1]:])
		var c Certificate
		if err := json.Unmarshal([]byte(changed), &c); err != nil {
			t.Fatal(err)
		}
		r, err := Verify(p, parse(t, ace), &c)
		if err != nil {
			failed++
		} else if fmt.Sprint(r.Range) != fmt.Sprint(honest.Range) {
			t.Fatalf("a changed certificate proves %v", r.Range)
		}
	}
	if failed < len(numbers)/2 {
		t.Errorf("only %d of %d changes failed", failed, len(numbers))
	}
	for name, change := range map[string]func(*Certificate){
		"no proofs":       func(c *Certificate) { c.ends[0].Proofs = nil },
		"no steps":        func(c *Certificate) { c.ends[1].Proofs[0].Steps = nil },
		"claims no fit":   func(c *Certificate) { c.ends[0].Proofs[0].Bound = nil },
		"ends swapped":    func(c *Certificate) { c.ends[0].Proofs, c.ends[1].Proofs = c.ends[1].Proofs, c.ends[0].Proofs },
		"no question":     func(c *Certificate) { c.unasked = true },
		"other data":      func(c *Certificate) { c.fitted = p.shares() },
		"a cause dropped": func(c *Certificate) { c.ends[0].Witness.Dropped = []int{0} },
	} {
		c := stored(t, honest.Certificate)
		change(c)
		if _, err := Verify(p, parse(t, ace), c); err == nil {
			t.Errorf("%s: the certificate still passes", name)
		}
	}
	p.Data = counts("XS 00:71 01:30 10:40 11:60")
	if _, err := Verify(p, parse(t, ace), honest.Certificate); err == nil {
		t.Error("the certificate passes for other data")
	}
}

func TestFitOfIndependenceIsTheGTest(t *testing.T) {
	fit, err := BestFit(context.Background(), problem(t, "X; Y", "XY 00:30 01:10 10:20 11:40"))
	if err != nil {
		t.Fatal(err)
	}
	want := 2 * (30*math.Log(30.0/20) + 10*math.Log(10.0/20) + 20*math.Log(20.0/30) + 40*math.Log(40.0/30))
	r := solved(t, fit.Problem, "P(X=1, Y=1)")
	if math.Abs(fit.Deviance-want) > 1e-4 || fit.Freedom != 1 || r.Status != Sharp || math.Abs(lp.Float(r.Lower)-0.3) > 1e-6 {
		t.Errorf("got the deviance %v on %d, and %v; want %v on 1, and 0.3", fit.Deviance, fit.Freedom, r.Range, want)
	}
}

// Manski's lower bound is less one binomial share, so its profile is that of the share.
func TestProfileOfABinomial(t *testing.T) {
	const rise = 3.84
	p := problem(t, "X -> Y; X <-> Y", "XY 00:40 01:10 10:20 11:30")
	lower, upper, err := Profile(context.Background(), p, parse(t, ace), solved(t, p, ace), func(constraints int) float64 { return rise * float64(constraints) })
	deviance := func(share float64) float64 { return 2 * (30*math.Log(0.3/share) + 70*math.Log(0.7/(1-share))) }
	if err != nil || math.Abs(deviance(-lower)-rise) > 0.01 || math.Abs(deviance(1-upper)-rise) > 0.01 || lower > -0.3 || upper < 0.7 {
		t.Errorf("got %v to %v, %v, at the deviances %v and %v", lower, upper, err, deviance(-lower), deviance(1-upper))
	}
}

func TestRoundedSharesFit(t *testing.T) {
	p := problem(t, "X; Y", "XY 00:222 01:444 10:111 11:223")
	for _, c := range []struct {
		rounding float64
		want     Status
	}{{0, Incompatible}, {1e-5, Incompatible}, {1e-3, Sharp}} {
		p.Rounding = c.rounding
		if r := solved(t, p, "P(X=1, Y=1)"); r.Status != c.want || r.Rounded != (c.want == Sharp) {
			t.Errorf("with a rounding of %v, got %+v", c.rounding, r)
		}
	}
}

func TestOversizedProblemsAreRefused(t *testing.T) {
	var hidden []string
	for i := range 30 {
		hidden = append(hidden, fmt.Sprintf("H%d -> Y; H%[1]d [latent, levels=2]", i))
	}
	_, err := Solve(context.Background(), problem(t, strings.Join(hidden, "; "), "Y 0:1 1:1"), parse(t, "1"), Options{})
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// This study reduces to a degenerate linear program of nearly 3,000 rows, which takes many minutes to finish.
func TestALinearPartStopsAtTheWorkLimitToo(t *testing.T) {
	s := randomStudy(t, 2183)
	r, err := Solve(context.Background(), s.Problem, s.question, Options{Effort: 0.01})
	if err != nil || !r.Stopped || r.Products > 0 || !ordered(r.Lower, s.truth, r.Upper) {
		t.Errorf("got %+v, %v", r, err)
	}
}
