package dag_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(statements string) *dag.Graph {
	return must(dag.Parse("test", []byte("dag {"+statements+"}")))
}

func figure(name string) *dag.Graph {
	return must(dag.Parse(name, must(os.ReadFile("../testdata/diagrams/"+name+".dag"))))
}

func words(s string) []string { return strings.Fields(s) }

func effectOf(x, y, given string) dag.Effect {
	return dag.Effect{Treatments: words(x), Outcomes: words(y), Given: words(given)}
}

// randomDiagram has the nodes V0, V1… in causal order, though declared in another.
func randomDiagram(r *rand.Rand, n int, arrows, arcs, latent float64) *dag.Graph {
	var nodes []dag.Node
	var edges []dag.Edge
	for i := range n {
		nodes = append(nodes, dag.Node{Name: fmt.Sprint("V", i), Latent: r.Float64() < latent})
		for j := range i {
			if r.Float64() < arrows {
				edges = append(edges, dag.Edge{From: nodes[j].Name, To: nodes[i].Name})
			}
			if r.Float64() < arcs {
				edges = append(edges, dag.Edge{From: nodes[j].Name, To: nodes[i].Name, Bidirected: true})
			}
		}
	}
	r.Shuffle(n, func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return must(dag.New(nodes, edges))
}

// forRandomDiagrams gives each diagram with its measured variables, of which there are at least four, shuffled.
func forRandomDiagrams(t *testing.T, count int, test func(g *dag.Graph, observed []string, r *rand.Rand)) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	for range count {
		g := randomDiagram(r, 5+r.IntN(4), 0.2+0.3*r.Float64(), 0.15*r.Float64(), 0.15)
		observed := g.Observed()
		r.Shuffle(len(observed), func(i, j int) { observed[i], observed[j] = observed[j], observed[i] })
		if len(observed) >= 4 {
			if test(g, observed, r); t.Failed() {
				t.Fatalf("in %v", g)
			}
		}
	}
}

func subsets(names []string) [][]string {
	all := [][]string{{}}
	for _, name := range names {
		for _, s := range all {
			all = append(all, append(slices.Clone(s), name))
		}
	}
	return all
}

func subset(s, of []string) bool {
	return !slices.ContainsFunc(s, func(name string) bool { return !slices.Contains(of, name) })
}

// minimalSets returns the subsets that pass, and have no subset that does, in canonical form.
func minimalSets(names []string, pass func([]string) bool) []string {
	var minimal [][]string
	for _, s := range subsets(names) {
		if !slices.ContainsFunc(minimal, func(m []string) bool { return subset(m, s) }) && pass(s) {
			minimal = append(minimal, s)
		}
	}
	return canonical(minimal)
}

func canonical(sets [][]string) []string {
	var lines []string
	for _, s := range sets {
		lines = append(lines, strings.Join(slices.Sorted(slices.Values(s)), " "))
	}
	slices.Sort(lines)
	return lines
}

// An oracle answers by listing paths, straight from the definitions.
type oracle []dag.Edge

// descendants include the variables themselves, and do not pass into those avoided.
func (o oracle) descendants(of []string, avoided ...string) []string {
	found := slices.Clone(of)
	for i := 0; i < len(found); i++ {
		for _, e := range o {
			if !e.Bidirected && e.From == found[i] && !slices.Contains(found, e.To) && !slices.Contains(avoided, e.To) {
				found = append(found, e.To)
			}
		}
	}
	return found
}

// paths lists those from a member of from to a member of to that do not return to from.
func (o oracle) paths(from, to []string) []dag.Path {
	var found []dag.Path
	var extend func(p dag.Path)
	extend = func(p dag.Path) {
		last := p.Variables[len(p.Variables)-1]
		if slices.Contains(to, last) {
			found = append(found, p)
		}
		for _, e := range o {
			next, link := e.To, dag.Forward
			if e.To == last {
				next, link = e.From, dag.Backward
			} else if e.From != last {
				continue
			}
			if e.Bidirected {
				link = dag.Bidirected
			}
			if !slices.Contains(p.Variables, next) && !slices.Contains(from, next) {
				extend(dag.Path{Variables: append(slices.Clone(p.Variables), next), Links: append(slices.Clone(p.Links), link)})
			}
		}
	}
	for _, start := range from {
		extend(dag.Path{Variables: []string{start}})
	}
	return found
}

func (o oracle) open(p dag.Path, given []string) bool {
	for i := 1; i < len(p.Links); i++ {
		v := p.Variables[i]
		if strings.HasSuffix(string(p.Links[i-1]), ">") && strings.HasPrefix(string(p.Links[i]), "<") {
			if !slices.ContainsFunc(o.descendants([]string{v}), func(d string) bool { return slices.Contains(given, d) }) {
				return false
			}
		} else if slices.Contains(given, v) {
			return false
		}
	}
	return true
}

func (o oracle) blocks(paths []dag.Path, given []string) bool {
	return !slices.ContainsFunc(paths, func(p dag.Path) bool { return o.open(p, given) })
}

func directed(p dag.Path) bool {
	return !slices.ContainsFunc(p.Links, func(l dag.Link) bool { return l != dag.Forward })
}

func meets(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}
