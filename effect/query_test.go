package effect_test

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

const (
	ace        = "E[Y(X=1)] - E[Y(X=0)]"
	instrument = "Z -> X -> Y; X <-> Y"
	adjusted   = "C -> {X Y}; X -> Y"
)

func ask(statements string, data *table.Joint, text string, assume ...string) *effect.Result {
	options := effect.Options{Assume: assume, Certificate: true}
	return must(effect.Query(context.Background(), diagram(statements), data, text, options))
}

func verify(r *effect.Result) error {
	_, err := effect.Verify(context.Background(), r)
	return err
}

func checkSpan(t *testing.T, what string, got bounds.Span, lower, upper, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got.Lower)-lower) <= tolerance && math.Abs(float64(got.Upper)-upper) <= tolerance) {
		t.Errorf("%s is %v, want %v to %v", what, got, lower, upper)
	}
}

func hasNote(a *effect.Result, code string) bool {
	return slices.ContainsFunc(a.Notes, func(n table.Note) bool { return n.Code == code })
}

func TestPublishedBounds(t *testing.T) {
	checkSpan(t, "the effect of Balke and Pearl", ask(instrument, lipid(), ace).Bounds[0].Span, 0.392, 0.780, 0.001)

	// Cai, Kuroki, Pearl and Tian's controlled direct effect: only those seen at X=0 are known.
	low, high := 12.0/165+158.0/172-1, 1-52.0/165-14.0/172
	a := ask(instrument+"; Z -> Y", lipid(), "E[Y(Z=1, X=0)] - E[Y(Z=0, X=0)]")
	checkSpan(t, "the controlled direct effect", a.Bounds[0].Span, low, high, 1e-12)
}

func TestOnlyASharedCauseMakesALinearProgram(t *testing.T) {
	data := counted("X M Y", 30, 10, 12, 25, 8, 14, 9, 40)
	shared := ask("X -> M -> Y; U -> {X M Y}; U [latent]", data, ace).Bounds[0]
	for _, c := range []struct {
		confounding string
		linear      bool
		status      bounds.Status
	}{
		{"U -> {X V}; V -> {M Y}; {U V} [latent]", true, bounds.Sharp},
		{"U -> {X M}; U <-> Y; U [latent]", true, bounds.Sharp},
		{"X <-> M <-> Y", false, bounds.Sharp},
		{"X <-> M <-> Y <-> X", false, bounds.Outer},
	} {
		a := ask("X -> M -> Y; "+c.confounding, data, ace)
		e := a.Bounds[0]
		if e.Status != c.status || (a.Program != nil) != c.linear || e.Lower < shared.Lower || e.Upper > shared.Upper || c.linear && e.Span != shared.Span {
			t.Errorf("with %s: got %s %v by %+v, and %v with one cause", c.confounding, e.Status, e.Span, a.Derivation, shared.Span)
		}
	}
}

func TestStrataGiveTheSameBoundsAsInputs(t *testing.T) {
	r, g := rand.New(rand.NewPCG(7, 7)), diagram(instrument+"; C -> {Z X Y}")
	for range 10 {
		p := randomPopulation(r, g, false)
		strata, inputs := checkTruth(t, g, p, ace), checkTruth(t, g, p, ace+" + 0 * E[C]")
		if len(strata.Program.Strata) != 1 || len(inputs.Program.Strata) != 0 || *strata.Bounds[0].Exact != *inputs.Bounds[0].Exact {
			t.Errorf("%v by %+v, but %v by %+v", strata.Bounds[0].Exact, strata.Program, inputs.Bounds[0].Exact, inputs.Program)
		}
	}
}

func TestALargeProgramIsMadeSmaller(t *testing.T) {
	g := diagram("Z -> X -> {A B C D E} -> Y; X <-> Y")
	a := checkTruth(t, g, randomPopulation(rand.New(rand.NewPCG(8, 8)), g, false), "P(Y(X=1) > Y(X=0))")
	if a.Bounds[0].Status != bounds.Outer || !strings.Contains(a.Program.Relaxed, "set aside") {
		t.Errorf("got %s by %+v", a.Bounds[0].Status, a.Program)
	}
}

func TestTooManyStrataAreRefusedBeforeTheyAreMade(t *testing.T) {
	g := diagram("{A B C D E F G H I J K L M N O P Q R} -> {X Y}; X -> Y")
	allocations := testing.AllocsPerRun(1, func() {
		if _, err := effect.Formulas(g, effect.Variables(g), ace); err == nil || !strings.Contains(err.Error(), "too many strata") {
			t.Errorf("got %v", err)
		}
	})
	if allocations > 50_000 {
		t.Errorf("the refusal took %v allocations", allocations)
	}
}

func TestAnEmptyStratumIsReported(t *testing.T) {
	// Nobody with C=1 is treated, so their share, 0.4, may do anything.
	a := ask(adjusted, counted("C X Y", 20, 10, 15, 15, 30, 10, 0, 0), "E[Y(X=1)]")
	checkSpan(t, "the mean", a.Bounds[0].Span, 0.3, 0.7, 1e-12)
	if !a.Identified || !slices.Equal(a.EmptyStrata, []string{"C=1, X=1"}) || !hasNote(a, effect.EmptyStratum) {
		t.Errorf("got %+v", a)
	}
	if i := a.Bounds[0].Interval; i.Method != infer.Likelihood || i.Lower > 0.23 || i.Lower < 0.15 || i.Upper < 0.77 || i.Upper > 0.85 {
		t.Errorf("the interval is %+v, but each end has a standard error near 0.06", i)
	}
	// Nobody has C=1 at all, so the formula does not need them.
	a = ask(adjusted, counted("C X Y", 20, 10, 15, 15, 0, 0, 0, 0), "E[Y(X=1)]")
	if checkSpan(t, "the mean", a.Bounds[0].Span, 0.5, 0.5, 0); len(a.EmptyStrata) > 0 {
		t.Errorf("got %v", a.EmptyStrata)
	}
}

func TestMissingValuesStayIn(t *testing.T) {
	data := counted("X Y", 30, 10, 20, 20)
	addRow(data, 10, 1, table.Missing)
	addRow(data, 5, table.Missing, 0)
	a := ask("X -> Y", data, "E[Y(X=1)]")
	checkSpan(t, "the mean", a.Bounds[0].Span, 20.0/55, 30.0/50, 1e-12)
	if d := a.Data; d.Participants != 95 || d.Missing != 15 || d.Excluded != 0 || !hasNote(a, "missing-values") {
		t.Errorf("got %+v", a)
	}

	// Those who lack an input may be in either arm, so the bounds hold whichever it is.
	for _, text := range []string{ace, "E[Y(X=1) - Y(X=0) | X=1]"} {
		data = lipid()
		addRow(data, 3, table.Missing, 1, 1)
		a = ask(instrument, data, text)
		got := a.Bounds[0]
		if got.Status != bounds.Sharp || a.Data.Excluded != 0 || a.Data.Participants != 340 || verify(a) != nil {
			t.Errorf("%s: got %+v", text, a)
		}
		for inFirst := range int64(4) {
			whole := ask(instrument, counted("Z X Y", 158, 14, 0, inFirst, 52, 12, 23, 81-inFirst), text).Bounds[0]
			if got.Lower > whole.Lower || got.Upper < whole.Upper {
				t.Errorf("%s: %v does not hold %v", text, got.Span, whole.Span)
			}
		}
		if text == ace && got.Upper-got.Lower > 0.45 {
			t.Errorf("three people cost the instrument: %v", got.Span)
		}
	}
}

// S is independent of Y given W and A, so Y is missing at random and the effect is exactly 0.36.
func TestAnUnusedVariableMayTellOfMissingValues(t *testing.T) {
	data := counted("A W S Y", 240, 60, 0, 0, 20, 30, 0, 0, 90, 60, 0, 0, 30, 120, 0, 0)
	for i, n := range []int64{100, 50, 50, 150} {
		addRow(data, n, i/2, i%2, 1, table.Missing)
	}
	e := ask("A -> W -> S; A -> Y; W <-> Y", data, "E[Y(A=1)] - E[Y(A=0)]").Bounds[0]
	if e.Status != bounds.Sharp || e.Lower != 0.36 || e.Upper != 0.36 {
		t.Errorf("got %s bounds of %v", e.Status, e.Span)
	}
}

func TestAZeroDenominatorIsUndefined(t *testing.T) {
	e := ask("X -> Y", counted("X Y", 30, 0, 20, 20), "E[Y(X=1)] / E[Y(X=0)]").Bounds[0]
	if e.Status != bounds.Undefined || e.Lower.Exists() || !(e.Interval.Lower > 1) || !math.IsInf(float64(e.Interval.Upper), 1) {
		t.Errorf("got %+v with %+v", e, e.Interval)
	}
}

func TestAssumptions(t *testing.T) {
	data := counted("Z X Y", 40, 20, 15, 25, 15, 15, 20, 50)
	same := func(named, written string) {
		t.Helper()
		got, want := ask(instrument, data, "P(Y(X=1) > Y(X=0))", named).Bounds[0], ask(instrument, data, "P(Y(X=1) > Y(X=0))", written).Bounds[0]
		if *got.Exact != *want.Exact || *got.Exact == *ask(instrument, data, "P(Y(X=1) > Y(X=0))").Bounds[0].Exact {
			t.Errorf("%s gives %v, and %s gives %v", named, got.Exact, written, want.Exact)
		}
	}
	same("monotone", "X(Z=1) >= X(Z=0)")
	same("defiers<=1%", "P(X(Z=1) < X(Z=0)) <= 0.01")
	same("monotone-response", "Y(X=1) >= Y(X=0)")

	// An identified query needs no assumption, but the data can still contradict one.
	a := ask("X -> Y", counted("X Y", 10, 30, 30, 10), ace, "monotone-response")
	if a.Bounds[0].Status != bounds.Incompatible || *a.Program.PValue > 0.001 || verify(a) != nil {
		t.Errorf("got %+v", a)
	}
}

func TestIntervalsOfOneProportion(t *testing.T) {
	interval := func(method infer.Method, events, n int64) bounds.Span {
		options := effect.Options{Interval: method}
		return must(effect.Query(context.Background(), diagram("X -> Y"), counted("X Y", 7, 9, n-events, events), "E[Y(X=1)]", options)).Bounds[0].Interval.Span()
	}
	checkSpan(t, "Clopper–Pearson", interval(infer.Exact, 12, 40),
		distuv.Beta{Alpha: 12, Beta: 29}.Quantile(0.025), distuv.Beta{Alpha: 13, Beta: 28}.Quantile(0.975), 1e-9)

	const quantile = 3.841458820694124 * 41 / 40
	likelihood := interval(infer.Likelihood, 12, 40)
	for _, p := range []float64{float64(likelihood.Lower), float64(likelihood.Upper)} {
		if deviance := 2 * (12*math.Log(0.3/p) + 28*math.Log(0.7/(1-p))); math.Abs(deviance-quantile) > 0.005 {
			t.Errorf("the deviance at %v is %v", p, deviance)
		}
	}
	checkSpan(t, "with no events", interval(infer.Likelihood, 0, 40), 0, -math.Expm1(-quantile/80), 1e-4)
}

func TestARejectedIndependenceIsNoted(t *testing.T) {
	if !hasNote(ask("Z -> X -> Y", counted("Z X Y", 90, 10, 50, 50, 10, 90, 50, 50), ace), effect.DiagramRejected) ||
		hasNote(ask("Z -> X -> Y", counted("Z X Y", 90, 10, 50, 50, 45, 5, 80, 80), ace), effect.DiagramRejected) {
		t.Error("the note does not follow the data")
	}
}

func TestMistakes(t *testing.T) {
	words := lipid()
	words.Variables[2] = table.Variable{Name: "Y", Levels: []string{"alive", "dead"}, Unordered: true}
	for _, c := range []struct {
		statements    string
		data          *table.Joint
		query, assume string
		want          string
	}{
		{instrument, lipid(), "E[Y(X=2)]", "", "2 is not a level of X"},
		{"Z -> X -> Y", lipid(), "E[Y(X=2)]", "", "2 is not a level of X"},
		{"Z -> X -> Y", lipid(), "E[Z(X=2) | Y=1]", "", "2 is not a level of X"},
		{instrument + "; U [latent]", lipid(), "E[Y | U=1]", "", "U is latent"},
		{instrument + "; W", lipid(), ace, "", "no column for W"},
		{instrument, lipid(), "Y(X=1)", "", "about one person"},
		{instrument, lipid(), "max(E[Y(X=1)], E[Y(X=0)])", "", "cannot be bounded"},
		{instrument, lipid(), ace, "direct-effect<=0.1", "draw the arrow"},
		{"X -> Y; X <-> Y", lipid(), ace, "monotone", "no instrument acts on X"},
		{instrument, words, ace, "", "‹levels› Y=alive,dead"},
		{"Z -> X -> Y", words, "P(Y(X=1)=1)", "", "no plain order"},
		{instrument, counted("Z X Y"), ace, "", "empty"},
	} {
		options := effect.Options{Assume: strings.Fields(c.assume)}
		if _, err := effect.Query(context.Background(), diagram(c.statements), c.data, c.query, options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %s: got error %v, want %q", c.query, c.statements, err, c.want)
		}
	}
	if got := ask(instrument, words, `P(Y(X=1)="dead") - P(Y(X=0)="dead")`).Bounds[0].Exact.Lower; got != "1851/4730" {
		t.Errorf("by label, the lower bound is %s", got)
	}
}

func TestVerifyCatchesAlterations(t *testing.T) {
	for statements, edits := range map[string][][2]string{
		instrument:                   {{`"n":14`, `"n":15`}, {`"n":158`, `"n":157`}, {"1851/4730", "1852/4730"}, {`X \u003c-\u003e Y`, `X \u003c-\u003e Y Z -\u003e Y`}, {"X=1", "X=0"}},
		"Z -> X -> Y":                {{`"n":14`, `"n":13`}, {`"sharp"`, `"outer"`}, {"P(y | x)", "P(y)"}, {`X -\u003e Y`, `X -\u003e Y X \u003c-\u003e Y`}, {`["0","0","0"]`, `["0","0","2"]`}},
		"Z -> X -> Y; Z <-> X <-> Y": {{`"sharp"`, `"outer"`}, {`"n":14`, `"n":15`}},
	} {
		text := string(must(json.Marshal(ask(statements, lipid(), ace))))
		verifyText := func(text string) error {
			var a effect.Result
			if err := json.Unmarshal([]byte(text), &a); err != nil {
				t.Fatal(err)
			}
			return verify(&a)
		}
		if err := verifyText(text); err != nil {
			t.Errorf("%s: %v", statements, err)
		}
		for _, edit := range edits {
			if verifyText(strings.Replace(text, edit[0], edit[1], 1)) == nil {
				t.Errorf("%s: %s can become %s", statements, edit[0], edit[1])
			}
		}
	}
}
