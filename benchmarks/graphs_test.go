package benchmarks

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/table"
)

func diagramNode(i int) string { return fmt.Sprint("V", i) }

// bandedDiagram gives each variable two of the eight before it as causes, and confounds some near pairs.
func bandedDiagram(b *testing.B, nodes, confounded int, seed uint64) *dag.Graph {
	b.Helper()
	random := rand.New(rand.NewPCG(seed, uint64(nodes)))
	var edges []dag.Edge
	for i := 1; i < nodes; i++ {
		for range 2 {
			edges = append(edges, dag.Edge{From: diagramNode(i - 1 - random.IntN(min(i, 8))), To: diagramNode(i)})
		}
	}
	for range confounded {
		i := random.IntN(nodes - 10)
		edges = append(edges, dag.Edge{From: diagramNode(i), To: diagramNode(i + 1 + random.IntN(9)), Bidirected: true})
	}
	g, err := dag.New([]dag.Node{{Name: "Apart"}}, edges)
	if err != nil {
		b.Fatal(err)
	}
	return g
}

func parseDiagram(b *testing.B, text string) *dag.Graph {
	b.Helper()
	g, err := dag.Parse("benchmark", []byte(text))
	if err != nil {
		b.Fatal(err)
	}
	return g
}

// searchDiagram returns a plain breadth-first search of a diagram's edges, the unit of linear work.
func searchDiagram(g *dag.Graph) func() error {
	index := map[string]int{}
	for i, node := range g.Nodes() {
		index[node.Name] = i
	}
	adjacent := make([][]int, len(index))
	for _, e := range g.Edges() {
		from, to := index[e.From], index[e.To]
		adjacent[from], adjacent[to] = append(adjacent[from], to), append(adjacent[to], from)
	}
	return func() error {
		seen, queue := make([]bool, len(adjacent)), []int{len(adjacent) - 1}
		for i := 0; i < len(queue); i++ {
			for _, v := range adjacent[queue[i]] {
				if !seen[v] {
					seen[v], queue = true, append(queue, v)
				}
			}
		}
		return nil
	}
}

// A separated pair makes the search visit all that it can. A level ratio means linear time.
func BenchmarkSeparated(b *testing.B) {
	for _, nodes := range []int{100, 1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			g := bandedDiagram(b, nodes, nodes/5, 1)
			compare(b, "x-plain-search", func() error {
				_, err := g.Separated([]string{diagramNode(nodes - 1)}, []string{"Apart"}, []string{diagramNode(nodes / 2)})
				return err
			}, searchDiagram(g))
		})
	}
}

func BenchmarkParseDiagram(b *testing.B) {
	for _, nodes := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			g := bandedDiagram(b, nodes, nodes/5, 1)
			text, list, edges := []byte(g.String()), g.Nodes(), g.Edges()
			compare(b, "x-building-it", func() error { _, err := dag.Parse("benchmark", text); return err },
				func() error { _, err := dag.New(list, edges); return err })
		})
	}
}

// With k back-door paths of three variables there are 3^k minimal sets. The
// ratio is the longest wait for any of the first thousand, in plain searches.
func BenchmarkAdjustmentDelay(b *testing.B) {
	for _, paths := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(3*paths+2), func(b *testing.B) {
			text := "dag { X -> Y"
			for i := range paths {
				text += fmt.Sprintf(" X <- a%d <- b%[1]d -> c%[1]d -> Y", i)
			}
			g := parseDiagram(b, text+" }")
			adjustment, err := g.Adjustment(dag.Effect{Treatments: []string{"X"}, Outcomes: []string{"Y"}})
			if err != nil {
				b.Fatal(err)
			}
			search := searchDiagram(g)
			// The least of each wait over the runs leaves out the machine's own pauses.
			waits, unit := make([]time.Duration, 1000), time.Hour
			for b.Loop() {
				i, last := 0, time.Now()
				for range adjustment.Sets() {
					if wait := time.Since(last); waits[i] == 0 || wait < waits[i] {
						waits[i] = wait
					}
					last = time.Now()
					_ = search()
					if unit, i, last = min(unit, time.Since(last)), i+1, time.Now(); i == len(waits) {
						break
					}
				}
			}
			b.ReportMetric(float64(slices.Max(waits))/float64(unit), "x-plain-search")
		})
	}
}

// Each operation identifies an effect of two treatments in each of twenty
// diagrams, and writes out its formula. The baseline only reads the diagrams.
func BenchmarkIdentify(b *testing.B) {
	const nodes, diagrams = 100, 20
	e := dag.Effect{Treatments: []string{diagramNode(nodes / 3), diagramNode(nodes / 2)}, Outcomes: []string{diagramNode(nodes - 1)}}
	for _, confounded := range []int{0, 20, 50} {
		b.Run(fmt.Sprint(confounded, "-confounded"), func(b *testing.B) {
			var texts []string
			for seed := range uint64(diagrams) {
				texts = append(texts, bandedDiagram(b, nodes, confounded, seed).String())
			}
			each := func(identify bool) func() error {
				return func() error {
					for _, text := range texts {
						if g := parseDiagram(b, text); identify {
							found, err := g.Identify(e)
							if err != nil {
								return err
							}
							if found.Formula != nil {
								_ = found.Formula.String()
							}
						}
					}
					return nil
				}
			}
			compare(b, "x-reading", each(true), each(false))
		})
	}
}

// The baseline is the average effect in a plain trial, through the same call.
func BenchmarkMediationBounds(b *testing.B) {
	data := &table.Joint{Variables: []table.Variable{table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2)}}
	for i, n := range []int64{40, 20, 15, 25, 15, 15, 20, 50} {
		data.Rows = append(data.Rows, table.JointRow{Levels: []int{i >> 2, i >> 1 & 1, i & 1}, Weight: big.NewRat(n, 1)})
		data.Participants += n
	}
	for name, options := range map[string]effect.Options{"bounds": {Interval: effect.NoInterval}, "with-interval": {}} {
		job := func(diagram, text string) func() error {
			return func() error {
				_, err := effect.Query(context.Background(), parseDiagram(b, diagram), data, text, options)
				return err
			}
		}
		b.Run(name, func(b *testing.B) {
			compare(b, "x-plain-trial", job("dag { Z -> X -> Y; Z -> Y; X <-> Y }", "E[Y(Z=1, X(Z=0))] - E[Y(Z=0)]"),
				job("dag { Z -> X -> Y; X <-> Y }", "E[Y(X=1)] - E[Y(X=0)]"))
		})
	}
}
