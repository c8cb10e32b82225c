package dag_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
)

// These pin the wording. Package effect tests formulas by their values.
func TestFamiliarFormulas(t *testing.T) {
	for _, c := range []struct {
		g              *dag.Graph
		effect         dag.Effect
		formula, cases string
	}{
		{figure("chain"), effectOf("X", "Y", ""), "P(y | do(x)) = P(y | x)", "[{back-door []} {truncated-factorisation []}]"},
		{figure("chain"), effectOf("X", "Z", ""), "P(z | do(x)) = P(z)", "[{no-effect []}]"},
		{figure("markovian"), effectOf("X", "Y", ""), "P(y | do(x)) = Σ_{z1, z3} P(z1, z3) P(y | z1, z3, x)", "[{back-door [Z1 Z3]} {truncated-factorisation []}]"},
		{figure("markovian"), effectOf("X Z2", "Y", ""), "P(y | do(z2, x)) = Σ_{z3} P(z3 | z2) P(y | z2, z3, x)", "[{g-formula []}]"},
		{figure("markovian"), effectOf("X", "Y", "Z2"), "P(y | do(x), z2) = Σ_{z3} P(z3 | z2) P(y | z2, z3, x)", "[{back-door [Z3]} {truncated-factorisation []}]"},
		{figure("front-door"), effectOf("X", "Y", ""), "P(y | do(x)) = Σ_{w3} P(w3 | x) Σ_{x'} P(x') P(y | x', w3)", "[{front-door [W3]} {unconfounded-children []}]"},
		{figure("napkin"), effectOf("X", "Y", ""), "P(y | do(x)) = Σ_{r} P(r | x) [Σ_{w} P(w) P(x, y | w, r)] / [Σ_{w} P(w) P(x | w, r)]", "[]"},
	} {
		found := must(c.g.Identify(c.effect))
		if got := found.Formula.String(); got != c.formula || fmt.Sprint(found.Cases) != c.cases {
			t.Errorf("got %s by %v,\nwant %s by %s", got, found.Cases, c.formula, c.cases)
		}
	}
}

func TestLaTeXKeepsNamesAsText(t *testing.T) {
	e := dag.Effect{Treatments: []string{"X1"}, Outcomes: []string{`50% \up`}}
	got := must(parse(`bp_0 -> X1 -> "50% \up" <- bp_0`).Identify(e)).Formula.LaTeX()
	y := `\text{50\% \textbackslash{}up}`
	if want := `P(` + y + ` \mid \mathrm{do}(x_{1})) = \sum_{\text{bp\_0}} P(\text{bp\_0})\, P(` + y + ` \mid \text{bp\_0}, x_{1})`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEffectsThatAreNotIdentifiable(t *testing.T) {
	for _, c := range []struct {
		g                         *dag.Graph
		effect                    dag.Effect
		hedge, measure, randomise string
	}{
		{figure("noncompliance"), effectOf("X", "Y", ""), "[X Y]", "[[V] [V <-> U] [U]]", "[[X]]"},
		{parse("Z -> X -> Y; X <-> Z <-> Y"), effectOf("X", "Y", ""), "[Z X Y]", "[[Z <-> X] [Z <-> Y]]", "[[Z] [X]]"},
		{parse("X -> Y; {U V} -> {X Y}; {U V} [latent]"), effectOf("X", "Y", ""), "[X Y]", "[[U V]]", "[[X]]"},
		{parse("{A B} -> Y; A <-> Y <-> B"), effectOf("A B", "Y", ""), "[A B Y]", "[[A <-> Y B <-> Y]]", "[[A B]]"},
		// Identifiable on the whole, but not within strata of a confounded child.
		{parse("X -> {Y Z}; Y -> Z; X <-> Z"), effectOf("X", "Y", "Z"), "[X Z]", "[[X <-> Z]]", "[[X]]"},
	} {
		found, remedies := must(c.g.Identify(c.effect)), must(c.g.Remedies(c.effect))
		if got, want := fmt.Sprint(found.Obstruction.Variables, remedies.Measure, remedies.Randomise), c.hedge+" "+c.measure+" "+c.randomise; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// A hedge proves that no formula exists, so checking it shows that none was missed.
func TestObstructionsAreHedgesAndRemediesWork(t *testing.T) {
	hedges := 0
	forRandomDiagrams(t, 3000, func(g *dag.Graph, v []string, _ *rand.Rand) {
		e := dag.Effect{Treatments: v[:2], Outcomes: v[2:4]}
		o := must(g.Identify(e)).Obstruction
		if o == nil {
			return
		}
		hedges++
		for _, part := range [][]string{o.Variables, o.Core} {
			var arcs oracle
			for _, edge := range o.Edges {
				if edge.Bidirected && subset([]string{edge.From, edge.To}, part) {
					arcs = append(arcs, dag.Edge{From: edge.From, To: edge.To}, dag.Edge{From: edge.To, To: edge.From})
				}
			}
			if !subset(part, arcs.descendants(part[:1])) {
				t.Errorf("%v is not a district in %+v", part, o)
			}
		}
		for _, name := range o.Variables {
			if !meets(oracle(o.Edges).descendants([]string{name}), o.Core) {
				t.Errorf("%s does not lead to the core of %+v", name, o)
			}
		}
		for _, name := range o.Core {
			if !meets(oracle(g.Edges()).descendants([]string{name}, e.Treatments...), e.Outcomes) {
				t.Errorf("%s does not lead to an outcome in %+v", name, o)
			}
		}
		if !meets(o.Variables, e.Treatments) || meets(o.Core, e.Treatments) {
			t.Errorf("%+v is no hedge for %v", o, e)
		}
		for _, causes := range must(g.Remedies(e)).Measure {
			if must(measuring(g, causes).Identify(e)).Formula == nil {
				t.Errorf("measuring %v does not identify %v", causes, e)
			}
		}
	})
	if hedges < 200 {
		t.Errorf("only %d effects were not identifiable", hedges)
	}
}

func measuring(g *dag.Graph, causes []string) *dag.Graph {
	nodes, edges := g.Nodes(), g.Edges()
	for i := range nodes {
		nodes[i].Latent = nodes[i].Latent && !slices.Contains(causes, nodes[i].Name)
	}
	for i, e := range g.Edges() {
		if slices.Contains(causes, e.String()) {
			edges = append(edges, dag.Edge{From: e.String(), To: e.To})
			edges[i] = dag.Edge{From: e.String(), To: e.From}
		}
	}
	return must(dag.New(nodes, edges))
}

func TestQuestionsAreChecked(t *testing.T) {
	g := parse("Smoking -> Cancer <- U; U [latent]")
	for want, e := range map[string]dag.Effect{
		"no variable Smokin; it has Smoking, U, Cancer": effectOf("Smokin", "Cancer", ""),
		"case matters, so write Cancer":                 effectOf("Smoking", "cancer", ""),
		"Cancer has two roles":                          effectOf("Cancer", "Cancer", ""),
		"U is latent":                                   effectOf("Smoking", "Cancer", "U"),
		"needs an outcome":                              effectOf("Smoking", "", ""),
	} {
		if _, err := g.Identify(e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
