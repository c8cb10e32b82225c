package benchmarks

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ivbounds/ivbounds/dag"
)

// populationFile writes exact counts from a random model of a diagram of binary variables. Each
// latent variable is binary, and each probability a number of eighths. A variable S copies
// its last parent in 7 of 8 if faithful is set; where it is 0, the variable lost is missing.
func populationFile(b *testing.B, g *dag.Graph, faithful bool, lost string) string {
	random := rand.New(rand.NewPCG(*trialSeed, 16))
	var names []string
	parents := map[string][]string{}
	for i, e := range g.Edges() {
		if e.Bidirected {
			cause := fmt.Sprint("cause ", i)
			names, parents[e.From], e.From = append(names, cause), append(parents[e.From], cause), cause
		}
		parents[e.To] = append(parents[e.To], e.From)
	}
	for _, node := range g.Nodes() {
		names = append(names, node.Name)
	}
	eighths, counts := map[string]int64{}, map[string]int64{}
	for world := range 1 << len(names) {
		level := func(name string) int64 { return int64(world >> slices.Index(names, name) & 1) }
		count := int64(1)
		for _, name := range names {
			key := name
			for _, parent := range parents[name] {
				key += fmt.Sprint(level(parent))
			}
			if eighths[key] == 0 {
				eighths[key] = 1 + random.Int64N(7)
			}
			if name == "S" && faithful {
				eighths[key] = 1 + 6*level(parents[name][0])
			}
			count *= []int64{8 - eighths[key], eighths[key]}[level(name)]
		}
		var row []string
		for _, name := range g.Observed() {
			row = append(row, fmt.Sprint(level(name)))
			if name == lost && level("S") == 0 {
				row[len(row)-1] = "NA"
			}
		}
		if len(g.Selected()) == 0 || level("S") == 1 {
			counts[strings.Join(row, ",")] += count
		}
	}
	text := []byte(strings.Join(g.Observed(), ",") + ",n\n")
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		text = fmt.Appendf(text, "%s,%d\n", row, counts[row])
	}
	return tempFile(b, "population.csv", text)
}

// BenchmarkAnyDiagram is the whole command without intervals. It should stay within 50 times an empty Go program.
func BenchmarkAnyDiagram(b *testing.B) {
	const (
		ace   = "E[Y(X=1)] - E[Y(X=0)]"
		helps = "P(Y(X=1) > Y(X=0))"
		both  = "E[Y(A=1, B=1)] - E[Y(A=0, B=0)]"
		trial = "Z -> X -> Y; X <-> Y; "
	)
	program := buildProgram(b, "../cmd/ivbounds")
	empty := buildProgram(b, tempFile(b, "empty.go", []byte("package main\n\nfunc main() {}\n")))
	for _, c := range []struct {
		name, diagram, query string
		// S measures the variable hidden, or marks where lost is present.
		hidden, lost, assume string
	}{
		{name: "mediator", diagram: trial + "X -> M -> Y", query: ace},
		{name: "recanting-witness", diagram: "X -> {L M Y}; L -> {M Y}; M -> Y", query: "E[Y(X=1, M(X=0))] - E[Y(X=0)]"},
		{name: "front-door-benefit", diagram: "X -> M -> Y; X <-> Y", query: helps},
		{name: "mediated-benefit", diagram: "X -> M -> Y; X -> Y", query: helps},
		{name: "two-periods", diagram: "Z -> A -> L -> B -> Y; W -> B; L -> Y; A <-> L; B <-> Y", query: both},
		{name: "chained-causes", diagram: "Z -> X -> Y; Z <-> X <-> Y", query: ace},
		{name: "factorial", diagram: "Z -> A -> Y; W -> B -> Y; A <-> Y <-> B", query: both},
		{name: "case-control", diagram: trial + "Y -> S; S [selected]", query: ace, assume: "P(Y=1) >= 0.1 && P(Y=1) <= 0.9"},
		{name: "nonresponse", diagram: "X -> Y; {X Y} -> S", query: ace, lost: "Y"},
		{name: "nonresponse-in-a-trial", diagram: trial + "{X Y} -> S", query: ace, lost: "Y"},
		{name: "misclassified-outcome", diagram: trial + "Y -> S", query: ace, hidden: "Y"},
		{name: "misreported-adherence", diagram: trial + "X -> S", query: ace, hidden: "X"},
		{name: "proxy-for-a-confounder", diagram: "C -> {S X Y}; X -> Y", query: ace, hidden: "C"},
	} {
		b.Run(c.name, func(b *testing.B) {
			if c.hidden != "" {
				c.diagram += fmt.Sprintf("; %s [latent, levels=2]", c.hidden)
				c.assume = fmt.Sprintf("P(S(%s=0)=1) <= 0.15 && P(S(%[1]s=1)=0) <= 0.2", c.hidden)
			}
			text := []byte("dag {" + c.diagram + "}")
			g, err := dag.Parse(c.name, text)
			if err != nil {
				b.Fatal(err)
			}
			args := []string{"query", tempFile(b, "study.dag", text), c.query, "--data", populationFile(b, g, c.hidden != "", c.lost), "--interval", "none", "--format", "json"}
			if c.assume != "" {
				args = append(args, "--assume", c.assume)
			}
			// A busy machine delays the longer process more, so processor time is given too.
			var cpu [2]time.Duration
			var output [2][]byte
			timed := func(i int, program string, args ...string) func() error {
				return func() (err error) {
					cmd := exec.Command(program, args...)
					if output[i], err = cmd.Output(); err == nil {
						cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
					}
					return err
				}
			}
			compare(b, "x-empty-program", timed(0, program, args...), timed(1, empty))
			b.ReportMetric(cpu[0].Seconds()/cpu[1].Seconds(), "x-empty-cpu")
			var report struct{ Bounds []struct{ Status string } }
			if err := json.Unmarshal(output[0], &report); err != nil || report.Bounds[0].Status != "sharp" {
				b.Errorf("got %v, %v", report, err)
			}
		})
	}
}
