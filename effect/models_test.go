package effect_test

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func diagram(statements string) *dag.Graph {
	return must(dag.Parse("test", []byte("dag {"+statements+"}")))
}

func randomDiagram(r *rand.Rand, n, arcs int) *dag.Graph {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, " V%d", i)
		for j := range i {
			if r.Float64() < 0.25 || j == i-1 && r.Float64() < 0.7 {
				fmt.Fprintf(&text, " V%d -> V%d", j, i)
			}
		}
	}
	fmt.Fprintf(&text, " V%d [levels=%d]", r.IntN(n), 2+r.IntN(2))
	for k := range arcs {
		if v := r.Perm(n); r.IntN(5) == 0 {
			fmt.Fprintf(&text, " L%d [latent] L%[1]d -> {V%d V%d V%d}", k, v[0], v[1], v[2])
		} else {
			fmt.Fprintf(&text, " V%d <-> V%d", v[0], v[1])
		}
	}
	return diagram(text.String())
}

// A population is a full model of a diagram, with its exact distribution.
type population struct {
	model *scm.Model
	data  *table.Joint
}

// randomPopulation gives each variable a random distribution for each setting of
// its causes. With zeros, some levels are impossible.
func randomPopulation(r *rand.Rand, g *dag.Graph, zeros bool) population {
	levels, causes := map[string]int{}, map[string][]string{}
	var text strings.Builder
	for i, e := range g.Edges() {
		if e.Bidirected {
			hidden := fmt.Sprint("Hidden", i)
			fmt.Fprintf(&text, "latent %s\n%[1]s ~ bernoulli(0.%d)\n", hidden, 3+r.IntN(5))
			causes[e.From], e.From = append(causes[e.From], hidden), hidden
		}
		causes[e.To] = append(causes[e.To], e.From)
	}
	for _, node := range g.Nodes() {
		levels[node.Name] = node.Levels
	}
	var lookup func(causes []string, most int) string
	lookup = func(causes []string, most int) string {
		if len(causes) == 0 {
			if zeros && r.IntN(4) == 0 {
				return fmt.Sprint(r.IntN(2)*most, "/10")
			}
			return fmt.Sprint(1+r.IntN(most-1), "/10")
		}
		choice := lookup(causes[1:], most)
		for level := 1; level < max(2, levels[causes[0]]); level++ {
			choice = fmt.Sprintf("ifelse(%s == %d, %s, %s)", causes[0], level, lookup(causes[1:], most), choice)
		}
		return choice
	}
	for _, node := range g.Nodes() {
		if node.Latent {
			fmt.Fprintf(&text, "latent %s\n", node.Name)
		}
		if node.Levels == 3 {
			fmt.Fprintf(&text, "%s ~ categorical(%s, %s, 1 - %[2]s - %[3]s)\n", node.Name, lookup(causes[node.Name], 5), lookup(causes[node.Name], 5))
		} else {
			fmt.Fprintf(&text, "%s ~ bernoulli(%s)\n", node.Name, lookup(causes[node.Name], 10))
		}
	}
	p := population{must(scm.Parse("random", []byte(text.String()))), &table.Joint{Variables: effect.Variables(g)}}
	for _, outcome := range must(p.model.Distribution(scm.Names(g.Observed()...)...)) {
		row := table.JointRow{Weight: outcome.Probability}
		for _, value := range outcome.Values {
			row.Levels = append(row.Levels, int(value.Num().Int64()))
		}
		p.data.Rows = append(p.data.Rows, row)
	}
	return p
}

// truth is nil if the query has no value.
func (p population) truth(text string) *big.Rat {
	answer, _ := p.model.Evaluate(context.Background(), must(query.Parse(text, p.model.Scope())), scm.Options{})
	return answer.Exact
}

func (p population) sample(r *rand.Rand, n int) *table.Joint {
	cumulative, counts, total := make([]float64, len(p.data.Rows)), make([]int64, len(p.data.Rows)), 0.0
	for i, row := range p.data.Rows {
		weight, _ := row.Weight.Float64()
		total += weight
		cumulative[i] = total
	}
	for range n {
		i, _ := slices.BinarySearch(cumulative, total*r.Float64())
		counts[i]++
	}
	data := &table.Joint{Variables: p.data.Variables, Participants: int64(n)}
	for i, count := range counts {
		if count > 0 {
			data.Rows = append(data.Rows, table.JointRow{Levels: p.data.Rows[i].Levels, Weight: big.NewRat(count, 1)})
		}
	}
	return data
}

// counted makes data on binary variables from counts, the last variable running fastest.
func counted(names string, counts ...int64) *table.Joint {
	data := &table.Joint{}
	for name := range strings.FieldsSeq(names) {
		data.Variables = append(data.Variables, table.Numbered(name, 2))
	}
	for i, n := range counts {
		levels := make([]int, len(data.Variables))
		for k := range levels {
			levels[k] = i >> (len(levels) - 1 - k) & 1
		}
		addRow(data, n, levels...)
	}
	return data
}

func addRow(data *table.Joint, n int64, levels ...int) {
	data.Rows = append(data.Rows, table.JointRow{Levels: levels, Weight: big.NewRat(n, 1)})
	data.Participants += n
}

// lipid is the Lipid Research Clinics trial, as in Balke and Pearl (1997).
func lipid() *table.Joint { return counted("Z X Y", 158, 14, 0, 0, 52, 12, 23, 78) }
