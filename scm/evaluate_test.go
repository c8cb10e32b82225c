package scm_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
)

// repeat writes a line for each i from 1 to n, in which %[1]d is i and %[2]d is i-1.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format, i, i-1)
	}
	return b.String()
}

func power(base *big.Rat, n int) *big.Rat {
	p := big.NewRat(1, 1)
	for range n {
		p.Mul(p, base)
	}
	return p
}

// Each of these has far too many units to list, so an exact answer shows that few values were held at once.
func TestLargeModelsStayExact(t *testing.T) {
	const root = "V0 ~ bernoulli(0.5)\n"
	chain := root + repeat(60, "V%[1]d ~ bernoulli(0.1 + 0.8*V%[2]d)\n")
	flips := root + repeat(60, "N%[1]d ~ bernoulli(0.1)\nV%[1]d = N%[1]d != V%[2]d\n")
	hidden := chain + repeat(60, "M%[1]d ~ bernoulli(0.25)\nS%[1]d = M%[1]d != V%[1]d\n")
	effect := power(big.NewRat(4, 5), 60).String()
	for _, c := range []struct{ model, query, want string }{
		{chain, "E[V60(V0=1)] - E[V60(V0=0)]", effect},
		{chain, "P(V60(V0=1) > V60(V0=0))", effect},
		{chain, "P(V60(V0=0)=0 | V60=1, V0=1) * P(V60=1 | V0=1)", effect},
		{chain, "E[V60(V0=1, V30(V0=0)) - V60(V0=0)]", "0"},
		{flips, "E[V60(V0=1) - V60(V0=0)]", effect},
		{hidden, "E[" + repeat(60, "S%[1]d + ") + "0]", "30"},
		{hidden, "P(V0=1 | " + repeat(60, "S%[1]d=1, ") + "1=1) + P(V0=1 | " + repeat(60, "S%[1]d=0, ") + "1=1)", "1"},
		{root + repeat(60, "A%[1]d ~ bernoulli(0.25 + V0/2)\n") + "T = 0" + repeat(60, " + A%[1]d"), "Var(T)", "236.25"},
		{chain + "U ~ normal(0, 1)\nY = V60*U", "P(V1=1)", "1/2"},
	} {
		wantExactly(t, ask(t, parse(t, c.model), "%s", c.query), c.want)
	}
}

func TestExactValues(t *testing.T) {
	const coins = "A ~ bernoulli(0.5)\nB ~ bernoulli(0.5)\n"
	for _, c := range []struct{ model, query, want string }{
		{coins, "E[1/A | A > 0]", "1"},
		{coins, "P(A != 0 && B/A = 1)", "1/4"},
		{coins, "E[max(A, B, 0.5, 0, -1) - min(A, B)]", "5/8"},
		{coins + "C = 0.1*A + 0.2*B == 0.3", "E[C]", "1/4"},
		{coins + "C = A - B - 1 - (A - 2) - -B", "E[C]", "1"},
		// The policy reads L after the first treatment has changed it.
		{coins + "L = A\nY = A + B", "E[Y | do(A=1, B=L)]", "2"},
	} {
		wantExactly(t, ask(t, parse(t, c.model), "%s", c.query), c.want)
	}
	a := ask(t, parse(t, coins+"Y ~ bernoulli(logistic(A))"), "E[Y]")
	if want := (0.5 + 1/(1+math.Exp(-1))) / 2; a.Method != scm.Enumeration || a.Exact != nil || math.Abs(a.Value-want) > 1e-15 {
		t.Errorf("got %+v, want %v and no fraction", a, want)
	}
}

func TestLinearGaussian(t *testing.T) {
	// X has variance 1, and Cov(U, V) = 0.24.
	const pearl = "C ~ normal(0, 1)\nZ ~ normal(0, 1)\nV ~ normal(0.48*C, 0.64)\nU ~ normal(1 + 0.5*C, 2)\nX = 0.6*Z + V\nY = 2*X + U"
	for _, c := range []struct{ model, query, want string }{
		{"X ~ normal(0, 1)\nY ~ normal(0.7*X, 3)", "Cov(X, Y)", "0.7"}, // 3.3
		{pearl, "Cov(X, Y)", "2.24"},                                   // 3.4
		{pearl, "Cov(Z, Y) / Cov(Z, X)", "2"},                          // 3.22
		{pearl, "E[Y(X=3) | X=1, Y=2.5]", "6.5"},                       // section 3.3
		{pearl, "Var(Y(X=3) | X=1, Y=2.5)", "0"},
		{pearl, "P(Y(X=3) = 6.5 | X=1, Y=2.5, U=0.5)", "1"},
		{pearl, "E[Y | X=1]", "3.24"},
		{pearl, "E[Y | do(X=1)]", "3"},
		{pearl, "Var(Y | X=1)", "4.1924"},
		{pearl, "E[Y | do(X=X/2 + Z), Z=1]", "3.6"},
		{pearl, "P(Y(X=1) > Y(X=0))", "1"},
		{pearl, "E[(X*X - Y*Z) / 2]", "-0.1"},
		{"V0 ~ normal(0, 1)\n" + repeat(500, "V%[1]d ~ normal(V%[2]d + 1, 1)\n"), "E[V500] + Var(V500)", "1001"},
	} {
		a := ask(t, parse(t, c.model), "%s", c.query)
		if wantExactly(t, a, c.want); a.Method != scm.ClosedForm {
			t.Errorf("%s: method %s", c.query, a.Method)
		}
	}
	m := parse(t, pearl)
	if a := ask(t, m, "P(X <= 1.959963984540054)"); a.Exact != nil || math.Abs(a.Value-0.975) > 1e-14 {
		t.Errorf("got %+v, want 0.975", a)
	}
	if _, err := m.Query(t.Context(), "E[Y | X=1, Y=2.5, U=1]", scm.Options{}); !errors.Is(err, scm.ErrImpossible) {
		t.Errorf("contradictory evidence gave %v", err)
	}
}

func TestMonteCarloMatchesCalculus(t *testing.T) {
	const mixed = "X ~ bernoulli(0.5)\nU ~ normal(0, 1)\nY ~ normal(2*X + U, 1)\nW ~ uniform(0, 1 + X)\n"
	for _, c := range []struct {
		model, query string
		want         float64
	}{
		{mixed, "E[U | U > 0]", math.Sqrt(2 / math.Pi)},
		{mixed, "E[U*U*U*U]", 3},
		{mixed, "E[W(X=1)] / E[W(X=0)] + Var(W | X=0)", 2 + 1.0/12},
		{mixed, "E[U | X=1, Y=3]", 0.5},
		{mixed, "E[Y(X=0) + U | X=1, Y=3]", 1.5},
		{mixed, "P(X=1 | Y=2)", 1 / (1 + math.Exp(-1))},
		{mixed, "E[W(X=0) | W=0.6]", 0.6*2/3 + 0.3/3},
		{mixed + "S = 2*X - U/2", "E[S(X=0) + Y | X=1, S=3]", 1},
		{mixed + "S = 2*X - U/2", "P(X=1 | Y=2, S=1)", 1 / (1 + math.Exp(-6))},
		{mixed + "S = U + 1 + X + X - 1", "P(X=1 | S=2)", 1 / (1 + math.Exp(-2))},
		{mixed + "S = 2*W - X", "P(X=1 | S=1.5)", 1.0 / 3},
		{mixed + "S = X*U", "E[U*U + X | S=0]", 1},
		{mixed + "A ~ bernoulli(W/2)\nB ~ categorical(W/2, 1 - W/2)", "E[A + 2*B]", 0.375 + 2*0.625},
		{mixed + "C = 0.1*X + 0.2*(U > 0) - 0.3 == 0", "E[C]", 0.25},
		{mixed + "C = ifelse(X, (U > 0)/X, -1)", "E[C]", -0.25},
	} {
		a := ask(t, parse(t, c.model), "%s", c.query)
		if a.Method != scm.MonteCarlo || a.Exact != nil || a.StandardError > 0.03 || math.Abs(a.Value-c.want) > 4*a.StandardError {
			t.Errorf("%s: got %v ± %v by %s, want %v", c.query, a.Value, a.StandardError, a.Method, c.want)
		}
	}
}

func TestStandardErrorIsHonest(t *testing.T) {
	m := parse(t, "U ~ uniform(0, 1)\nX ~ bernoulli(U)\nY ~ bernoulli((U + X)/2)")
	const runs = 200
	squares := 0.0
	for seed := range uint64(runs) {
		a, err := m.Query(t.Context(), "E[Y(X=1)] / E[Y(X=0) | X=1]", scm.Options{Seed: seed, Draws: 2000})
		if err != nil {
			t.Fatal(err)
		}
		z := (a.Value - 2.25) / a.StandardError
		squares += z * z
	}
	if variance := squares / runs; variance < 0.75 || variance > 1.3 {
		t.Errorf("the standardised errors have variance %v", variance)
	}
}

func TestQueriesWithoutAValue(t *testing.T) {
	m := parse(t, "Z ~ bernoulli(0.5)\nX = Z\nY ~ bernoulli(0.2 + 0.5*X)\nU ~ uniform(0, 1)\nW ~ bernoulli(1.1*U)")
	for text, want := range map[string]string{
		"P(Y=1 | Z=0, X=1)":     "the evidence Z=0 && X=1 is impossible",
		"E[Y] / E[X(Z=0)]":      "divides by zero",
		"E[Y/X]":                "divides by zero",
		"E[U/X]":                "divides by zero",
		"E[Y(X=2)]":             "m.scm, line 3: Y has the probability 1.2, outside [0, 1], when X=2",
		"E[W]":                  "m.scm, line 5: W has the probability 1.0",
		"Y(X=1) >= Y(X=0)":      "put it inside P(…)",
		"E[Y | do(X=Y)]":        "the cycle Y -> X -> Y arises from the settings",
		"E[Y | U*U = 0.5]":      "impossible or rare",
		"E[U] <= 0.5":           "cannot settle",
		"E[Y] / P(U > 1)":       "cannot tell from zero",
		"E[Y] * 1e300 * 1e300":  "too large",
		"E[Y | U = 2, Z = 1]":   "impossible or rare",
		"E[ifelse(1/X, U, 0.)]": "divides by zero",
	} {
		if _, err := m.Query(t.Context(), text, scm.Options{Draws: 10_000}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestFeedback(t *testing.T) {
	// Dose rises with assignment and falls with response. Solved by hand, it is Z + B.
	const causes = "Z ~ bernoulli(0.5)\nB ~ bernoulli(0.25)\n"
	for _, loop := range []string{
		"X = max(0, min(2, 2*(Z + B) - Y))\nY = X",
		"Y = X\nX = max(0, min(2, 2*(Z + B) - Y))",
		"X ~ categorical(2*(Z+B) - Y <= 0, 2*(Z+B) - Y == 1, 2*(Z+B) - Y >= 2)\nY = X",
	} {
		m := parse(t, causes+loop)
		wantExactly(t, ask(t, m, "P(X = Z + B, Y = X)"), "1")
		wantExactly(t, ask(t, m, "E[X(Y=0)]"), "5/4")
		wantExactly(t, ask(t, m, "E[Y(X=2) - Y(Z=0) | X=1]"), "7/4")
		for block, err := range m.Sample(100, 1, scm.Names("Z", "B", "Y")...) {
			for i := range 100 {
				if err != nil || block[0][i]+block[1][i] != block[2][i] {
					t.Fatalf("%s: drew %v, %v", loop, block, err)
				}
			}
		}
		var cycle *dag.CycleError
		if _, err := m.Diagram(); !errors.As(err, &cycle) {
			t.Errorf("the diagram gave %v", err)
		}
	}
	m := parse(t, "U ~ uniform(0, 1)\nX = Y && U < 0.01\nY = X")
	if _, err := m.Query(t.Context(), "E[Y]", scm.Options{}); err == nil || !strings.Contains(err.Error(), "X -> Y -> X has 2 equilibria") {
		t.Errorf("got %v", err)
	}
}

func TestGoMechanisms(t *testing.T) {
	third := scm.Const(big.NewRat(1, 3))
	variables := []scm.Variable{
		{Name: "U", Latent: true, Mechanism: scm.Categorical(third, third, third)},
		{Name: "X", Levels: 5, Mechanism: scm.Equals(scm.Func(func(v ...float64) float64 { return v[0] * v[0] }, "U"))},
		{Name: "Y", Mechanism: scm.Bernoulli(scm.Func(func(v ...float64) float64 { return (v[0] + v[1]) / 10 }, "X", "U"))},
	}
	m, err := scm.New(variables...)
	if err != nil {
		t.Fatal(err)
	}
	wantExactly(t, ask(t, m, "E[Y]"), "4/15")
	wantExactly(t, ask(t, m, "E[Y(X=3)]"), "2/5")
	variables[1].Levels = 4
	if _, err := scm.New(variables...); err == nil || !strings.Contains(err.Error(), "X is 4, which is not one of its levels") {
		t.Errorf("got %v", err)
	}
	for _, bad := range []scm.Mechanism{
		{}, scm.Equals(scm.Term{}), scm.Equals(scm.Const(nil)), scm.Equals(scm.Func(func(...float64) float64 { return 0 }, "Nobody")),
		scm.Equals(scm.Formula(query.Call{Func: "ifelse"})), scm.Equals(scm.Formula(query.Label{Text: "yes"})),
	} {
		if _, err := scm.New(scm.Variable{Name: "A", Mechanism: bad}); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestDiagram(t *testing.T) {
	m := parse(t, "latent U\nU ~ normal(0, 1)\nK ~ categorical(0.2, 0.3, 0.5)\nZ = (K==0) + (K==1)\nX = Z + U > 0\nY = 10*K")
	g, err := m.Diagram()
	if err != nil {
		t.Fatal(err)
	}
	want := []dag.Node{{Name: "U", Latent: true}, {Name: "K", Levels: 3}, {Name: "Z", Levels: 2}, {Name: "X", Levels: 2}, {Name: "Y"}}
	if !slices.Equal(g.Nodes(), want) || fmt.Sprint(g.Edges()) != "[U -> X K -> Z K -> Y Z -> X]" {
		t.Errorf("got %v", g)
	}
}

func TestSeedFixesTheUnits(t *testing.T) {
	last := func(text string, n int64, seed uint64, names ...string) (values []float64) {
		for block, err := range parse(t, text).Sample(n, seed, scm.Names(names...)...) {
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, block[len(block)-1]...)
		}
		return values
	}
	want := last("A ~ normal(0, 1)\nB ~ normal(A, 1)", 300, 1, "B")
	if got := last("B ~ normal(A, 1)\nC ~ uniform(0, 1)\nA ~ normal(0, 1)", 600, 1, "C", "B"); !slices.Equal(got[:300], want) {
		t.Error("the order of statements, other variables or n changed the units")
	}
	if got := last("A ~ normal(0, 1)\nB ~ normal(A, 1)", 300, 2, "B"); slices.Contains(got, want[0]) {
		t.Error("two seeds share a unit")
	}
}
