package effect_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
)

var proved = effect.Options{Certificate: true, Interval: effect.NoInterval, Effort: 0.02}

// checkTruth answers a query from a population's distribution, and checks exactly that the answer holds the truth.
func checkTruth(t *testing.T, g *dag.Graph, p population, text string) *effect.Result {
	t.Helper()
	a, err := effect.Query(context.Background(), g, p.data, text, proved)
	if err != nil {
		t.Fatalf("%s in %v: %v", text, g, err)
	}
	r, truth := must(a.Bounds[0].Range()), p.truth(text)
	if truth != nil && (r.Status != bounds.Sharp && r.Status != bounds.Outer || r.Lower != nil && r.Lower.Cmp(truth) > 0 || r.Upper != nil && r.Upper.Cmp(truth) < 0) {
		t.Fatalf("%s is %v, but the answer is %s %v to %v by %v %v in %v", text, truth, r.Status, r.Lower, r.Upper, a.Formulas, a.Program, g)
	}
	if err := verify(a); err != nil {
		t.Fatalf("%s in %v: %v", text, g, err)
	}
	return a
}

func isPoint(a *effect.Result) bool { return a.Bounds[0].Lower == a.Bounds[0].Upper }

// randomQuery fills a pattern's A, B, C and D with variables in causal order, and G with any other.
func randomQuery(r *rand.Rand, n int, pattern string) string {
	v := r.Perm(n)
	var pairs []string
	letters := slices.DeleteFunc(strings.Split("ABCD", ""), func(l string) bool { return !strings.Contains(pattern, l) })
	slices.Sort(v[:len(letters)])
	for i, letter := range letters {
		pairs = append(pairs, letter, fmt.Sprint("V", v[i]))
	}
	return strings.NewReplacer(append(pairs, "G", fmt.Sprint("V", v[n-1]))...).Replace(pattern)
}

func TestFormulasEqualTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var general, quotients, counterfactual int
	for range 150 {
		n := 5 + r.IntN(3)
		g := randomDiagram(r, n, 2+r.IntN(3))
		p := randomPopulation(r, g, false)
		for _, pattern := range []string{
			"E[D | do(A=1)]", "P(D=1, C=0 | do(B=1))", "E[D(A=0, B=1)]", "P(D=1 | do(B=1), G=0)",
			"E[D(B=1) | B=0]", "E[D(A=1, B(A=0))]", "P(C(A=1)=1, D(B=0)=1)", "P(D(B=1)=1 | G=1 || A=0)",
		} {
			text := randomQuery(r, n, pattern)
			formulas := must(effect.Formulas(g, p.data.Variables, text))
			if formulas == nil {
				continue
			}
			if a := checkTruth(t, g, p, text); !isPoint(a) || a.Program != nil {
				t.Fatalf("%s is identified, but the answer is %+v", text, a)
			}
			left, right, _ := strings.Cut(formulas[0].String(), " = ")
			general += min(1, strings.Count(right, "'"))
			quotients += min(1, strings.Count(right, "/"))
			counterfactual += min(1, strings.Count(left, "="))
		}
	}
	t.Log(general, quotients, counterfactual)
	if general < 20 || quotients < 20 || counterfactual < 20 {
		t.Errorf("too few hard cases: %d with primes, %d quotients, %d counterfactuals", general, quotients, counterfactual)
	}
}

func TestBoundsHoldTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	statuses := map[bounds.Status]int{}
	for i := range 30 {
		n := 4
		g := randomDiagram(r, n, 1+r.IntN(3))
		p := randomPopulation(r, g, i%2 == 0)
		for _, pattern := range []string{"E[D(B=1) - D(B=0)]", "P(D(B=1) > D(B=0))", "E[D(A=1, B(A=0))]", "P(D(B=0)=0 | B=1, G=1)", "E[D(A=1)] / E[D(A=0)]"} {
			if a := checkTruth(t, g, p, randomQuery(r, n, pattern)); !isPoint(a) {
				statuses[a.Bounds[0].Status]++
			}
		}
	}
	t.Log(statuses)
	if statuses[bounds.Sharp] < 40 {
		t.Errorf("too few cases: %v", statuses)
	}
}

// With empty strata a formula gives a range, which must still hold the truth.
func TestFormulasWithEmptyStrataHoldTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	open := 0
	for i := range 150 {
		g := diagram([]string{"W -> R -> X -> Y; X <-> W <-> Y", "X -> M -> Y; X <-> Y", "{C D} -> {X Y}; X -> Y", "X -> A -> B -> Y; X <-> B; A <-> Y"}[i%4])
		if !isPoint(checkTruth(t, g, randomPopulation(r, g, true), "E[Y(X=1)] - E[Y(X=0)]")) {
			open++
		}
	}
	if open < 20 {
		t.Errorf("only %d populations had an empty stratum that mattered", open)
	}
}

func TestFiguresOfPearl2003(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, c := range []struct {
		name, query string
		point       bool
	}{
		{"chain", "P(Y=1 | do(X=1))", true},
		{"markovian", "P(Y=1 | do(X=1))", true},
		{"markovian", "P(Y=1 | do(X=1, Z2=0))", true},
		{"back-door", "E[Y(X=1) - Y(X=0)]", true},
		{"front-door", "E[Y(X=1) - Y(X=0)]", true},
		{"front-door", "E[Y(X=1) - Y(X=0) | X=1]", true},
		{"noncompliance", "E[Y(X=1) - Y(X=0)]", false},
	} {
		g := must(dag.Parse(c.name, must(os.ReadFile("../testdata/diagrams/"+c.name+".dag"))))
		if a := checkTruth(t, g, randomPopulation(r, g, false), c.query); isPoint(a) != c.point || a.Bounds[0].Status != bounds.Sharp {
			t.Errorf("%s in %s: got %+v", c.query, c.name, a.Bounds[0])
		}
	}
}

// A plain variable in a setting is read with the other settings in force.
func TestPoliciesHoldTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	for _, statements := range []string{"A -> B -> C -> D; {A B} -> D", "A -> B -> D; A -> C -> D", "A -> B -> D; C -> D; C <-> D", "A -> B -> C -> D; B <-> D"} {
		g := diagram(statements)
		p := randomPopulation(r, g, false)
		for _, text := range []string{"E[D(A=1, B=B)]", "E[D(A=1, C=B)]", "E[D(A=0) | do(C=B)]"} {
			checkTruth(t, g, p, text)
		}
	}
}
