package dag_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
)

var scale = flag.Int("scale", 1, "multiply the number of random models by this")

// smallDiagram has the variables V0, V1… in causal order. If selective, one is selected.
func smallDiagram(r *rand.Rand, n int, selective bool) *dag.Graph {
	g := randomDiagram(r, n, 0.35+0.3*r.Float64(), 0.3*r.Float64(), 0)
	nodes := g.Nodes()
	slices.SortFunc(nodes, func(a, b dag.Node) int { return strings.Compare(a.Name, b.Name) })
	nodes[max(r.IntN(n), r.IntN(n))].Selected = selective
	return must(dag.New(nodes, g.Edges()))
}

// randomModel draws binary mechanisms for a diagram, with a latent cause for each bidirected edge.
func randomModel(r *rand.Rand, g *dag.Graph) *scm.Model {
	var text strings.Builder
	causes := map[string][]string{}
	for i, e := range g.Edges() {
		if e.Bidirected {
			u := fmt.Sprint("U", i)
			fmt.Fprintf(&text, "latent %s\n%[1]s ~ bernoulli(0.%d)\n", u, 3+r.IntN(5))
			causes[e.From] = append(causes[e.From], u)
			e.From = u
		}
		causes[e.To] = append(causes[e.To], e.From)
	}
	var chance func(causes []string) string
	chance = func(causes []string) string {
		if len(causes) == 0 {
			return fmt.Sprint("0.", 1+r.IntN(9))
		}
		return fmt.Sprintf("ifelse(%s=1, %s, %s)", causes[0], chance(causes[1:]), chance(causes[1:]))
	}
	for _, node := range g.Nodes() {
		fmt.Fprintf(&text, "%s ~ bernoulli(%s)\n", node.Name, chance(causes[node.Name]))
	}
	return must(scm.Parse("random.scm", []byte(text.String())))
}

// randomCounterfactual draws valued terms, some nested, at the levels 0 and 1.
func randomCounterfactual(r *rand.Rand, g *dag.Graph, nested bool) dag.Counterfactual {
	names := slices.Sorted(slices.Values(g.Observed()))
	variable := func(v, depth int) string {
		var settings []string
		for w := range v {
			switch u := r.Float64(); {
			case u < 0.3:
				settings = append(settings, fmt.Sprint(names[w], "=", r.IntN(2)))
			case u < 0.42 && nested && depth == 0 && w > 0:
				settings = append(settings, fmt.Sprintf("%s(%s=%d)", names[w], names[r.IntN(w)], r.IntN(2)))
			}
		}
		if settings == nil {
			return names[v]
		}
		return names[v] + "(" + strings.Join(settings, ",") + ")"
	}
	term := func(v, depth int) dag.Term { return must(g.ParseTerm(fmt.Sprint(variable(v, depth), "=", r.IntN(2)))) }
	c := dag.Counterfactual{Of: []dag.Term{term(max(r.IntN(len(names)), r.IntN(len(names))), 0)}}
	if r.IntN(3) == 0 {
		c.Of = append(c.Of, term(r.IntN(len(names)), 0))
	}
	for range r.IntN(4) {
		c.Given = append(c.Given, term(r.IntN(len(names)), 1))
	}
	if selected := g.Selected(); selected != nil && r.IntN(4) == 0 {
		c.Given = append(c.Given, must(g.ParseTerm(selected[0]+"=1")))
	}
	return c
}

// A sample is the exact law of the measured variables among those selected.
type sample struct {
	names    []string
	outcomes []scm.Outcome
}

func sampleOf(g *dag.Graph, model *scm.Model) sample {
	s := sample{names: slices.Concat(g.Observed(), g.Selected())}
	s.outcomes = slices.DeleteFunc(must(model.Distribution(scm.Names(s.names...)...)), func(o scm.Outcome) bool {
		return len(g.Selected()) > 0 && o.Values[len(s.names)-1].Sign() == 0
	})
	return s
}

// evaluate computes a formula at the given values of its arguments. Any other argument is an error.
func (s sample) evaluate(f *dag.Formula, arguments map[string]int) float64 {
	if f.Zero {
		return 0
	}
	levels := make([]int, len(f.Symbols))
	for i, symbol := range f.Symbols {
		level, ok := arguments[symbol.Variable]
		switch {
		case symbol.Constant != nil:
			level = must(strconv.Atoi(symbol.Constant.String()))
		case !ok:
			level = -1
		}
		levels[i] = level
	}
	mass := func(symbols []int) (total float64) {
		for _, o := range s.outcomes {
			if !slices.ContainsFunc(symbols, func(i int) bool {
				return int(o.Values[slices.Index(s.names, f.Symbols[i].Variable)].Num().Int64()) != levels[i]
			}) {
				p, _ := o.Probability.Float64()
				total += p
			}
		}
		return total
	}
	var product func(dag.Product) float64
	factor := func(f *dag.Factor) float64 {
		switch f.Kind {
		case dag.Conditional:
			return mass(f.Free) / mass(f.Given)
		case dag.Kernel:
			return product(f.Body)
		}
		outer, total := levels[f.Symbol], 0.0
		for level := range 2 {
			levels[f.Symbol] = level
			total += product(f.Body)
		}
		levels[f.Symbol] = outer
		return total
	}
	product = func(p dag.Product) float64 {
		value := 1.0
		for _, f := range p.Above {
			value *= factor(f)
		}
		for _, f := range p.Below {
			value /= factor(f)
		}
		return value
	}
	return product(f.Product)
}

func TestCounterfactualFormulasGiveTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	checked := map[string]int{}
	for i := range 300 * *scale {
		g := smallDiagram(r, 4+r.IntN(2), i%2 == 1)
		model := randomModel(r, g)
		data := sampleOf(g, model)
		for range 12 {
			c := randomCounterfactual(r, g, true)
			found, err := g.IdentifyCounterfactual(c)
			if err == nil && found.Formula == nil {
				continue
			}
			truth, undefined := model.Query(context.Background(), c.String(), scm.Options{})
			if errors.Is(undefined, scm.ErrImpossible) {
				continue
			}
			if err != nil || undefined != nil {
				t.Fatalf("%v: %v, %v in %v", c, err, undefined, g)
			}
			if got := data.evaluate(found.Formula, nil); !(math.Abs(got-truth.Value) < 1e-9) {
				t.Fatalf("%v is %v, want %v, in %v", found.Formula, got, truth.Value, g)
			}
			checked[fmt.Sprint("conditional ", len(c.Given) > 0, ", selected ", i%2 == 1)]++
			checkAtEveryValue(t, g, data, c, truth.Value)
		}
	}
	t.Log(checked)
	for kind, n := range checked {
		if n < 50 || len(checked) < 4 {
			t.Errorf("only %d formulas were checked with %s", n, kind)
		}
	}
}

// checkAtEveryValue checks the formula for the whole distribution, if there is one, at the terms' values.
func checkAtEveryValue(t *testing.T, g *dag.Graph, data sample, c dag.Counterfactual, truth float64) {
	t.Helper()
	arguments := map[string]int{}
	var variables []query.Var
	for _, term := range slices.Concat(c.Of, c.Given) {
		if _, repeated := arguments[term.Name]; repeated {
			return
		}
		arguments[term.Name] = must(strconv.Atoi(term.Value.String()))
		variables = append(variables, term.Var)
	}
	f := must(g.IdentifyTerms(variables[:len(c.Of)], variables[len(c.Of):], nil))
	if f == nil {
		return
	}
	for _, setting := range f.Do {
		arguments[setting.Name] = must(strconv.Atoi(setting.Value.String()))
	}
	if got := data.evaluate(f, arguments); !(math.Abs(got-truth) < 1e-9) {
		t.Fatalf("%v is %v at %v, want %v, in %v", f, got, arguments, truth, g)
	}
}

func TestFormulasAndSetsUnderSelectionGiveTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	formulas, sets := 0, 0
	for range 500 * *scale {
		g := smallDiagram(r, 6, true)
		model := randomModel(r, g)
		data := sampleOf(g, model)
		for range 4 {
			v := g.Observed()
			r.Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
			k := 1 + r.IntN(2)
			e := dag.Effect{Treatments: v[:k], Outcomes: v[k : k+1], Given: slices.Concat(v[k+1:k+1+r.IntN(3)], g.Selected()[:r.IntN(4)/3])}
			found := must(g.Identify(e))
			list := slices.Collect(must(g.Adjustment(dag.Effect{Treatments: e.Treatments, Outcomes: e.Outcomes})).Sets())
			if found.Formula == nil {
				if len(e.Given) == 0 && list != nil {
					t.Fatalf("%v has the sets %v but no formula in %v", e, list, g)
				}
				continue
			}
			ones := func(names []string) string { return strings.Join(append(slices.Clone(names), ""), "=1, ") }
			text := fmt.Sprintf("P(%s=1 | %sdo(%s))", v[k], ones(e.Given), strings.TrimSuffix(ones(e.Treatments), ", "))
			truth := must(model.Query(context.Background(), text, scm.Options{})).Value
			arguments := map[string]int{}
			for _, name := range slices.Concat(e.Treatments, e.Outcomes, e.Given) {
				arguments[name] = 1
			}
			if got := data.evaluate(found.Formula, arguments); !(math.Abs(got-truth) < 1e-9) {
				t.Fatalf("%v is %v, want %v, in %v", found.Formula, got, truth, g)
			}
			formulas++
			if len(e.Given) == 0 && list != nil {
				if got := adjusted(model, e, list[0], g.Selected()[0]); math.Abs(got-truth) > 1e-9 {
					t.Fatalf("%s adjusted for %v is %v, want %v, in %v", text, list[0], got, truth, g)
				}
				sets++
			}
		}
	}
	t.Log(formulas, "formulas and", sets, "sets")
	if formulas < 200 || sets < 30 {
		t.Error("too few were checked")
	}
}

// adjusted applies the adjustment formula among those selected, with the treatments and outcome at 1.
func adjusted(model *scm.Model, e dag.Effect, covariates []string, selected string) (total float64) {
	for _, ones := range subsets(covariates) {
		stratum := selected + "=1"
		for _, name := range covariates {
			stratum += fmt.Sprint(", ", name, "=", slices.Contains(ones, name))
		}
		text := fmt.Sprintf("P(%s=1 | %s=1, %s) * P(%[3]s | %s=1)", e.Outcomes[0], strings.Join(e.Treatments, "=1, "), stratum, selected)
		total += must(model.Query(context.Background(), text, scm.Options{})).Value
	}
	return total
}
