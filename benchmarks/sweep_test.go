package benchmarks

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/scm"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

// A sweepJob is a command with the library call that does its work.
type sweepJob struct {
	args    []string
	library func(context.Context) error
}

// A sweep makes a job at a small size, a usual one, and one ten times larger.
type sweep struct {
	name  string
	sizes [3]string
	job   func(b *testing.B, size string) sweepJob
}

// BenchmarkSweep times every command, and gives the ratio to its library call.
func BenchmarkSweep(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	for _, s := range slices.Concat(trialSweeps(), designSweeps(), modelSweeps()) {
		for _, size := range s.sizes {
			b.Run(s.name+"/"+size, func(b *testing.B) {
				job := s.job(b, size)
				compare(b, "x-library", command(program, job.args...), func() error { return job.library(b.Context()) })
			})
		}
	}
}

func must[T any](b *testing.B, value T, err error) T {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// leadingNumber reads a size such as "1000-rows".
func leadingNumber(b *testing.B, size string) (n int) {
	b.Helper()
	_, err := fmt.Sscanf(size, "%d", &n)
	return must(b, n, err)
}

// onTable is a job on a trial's file. The library call reads the file too.
func onTable(path string, args []string, call func(context.Context, *table.Table) error) sweepJob {
	return onFile(path, args, input.Options{}, call)
}

// onFile is onTable for a file that takes options to read.
func onFile(path string, args []string, options input.Options, call func(context.Context, *table.Table) error) sweepJob {
	return sweepJob{append(args, path), func(ctx context.Context) error {
		data, err := input.Read(ctx, input.Path(path), options)
		if err != nil {
			return err
		}
		return call(ctx, data.Table)
	}}
}

func readJoint(b *testing.B, path string, names ...string) *table.Joint {
	variables := make([]input.JointVariable, len(names))
	for i, name := range names {
		variables[i].Name = name
	}
	data, err := input.ReadJoint(b.Context(), input.Path(path), variables, input.FileOptions{})
	return must(b, data, err).Joint
}

func trialSweeps() []sweep {
	onShapes := func(args string, sizes [3]string, call func(context.Context, *table.Table) error) sweep {
		return sweep{strings.Fields(args)[0], sizes, func(b *testing.B, shape string) sweepJob {
			_, path := trialFile(b, shape)
			return onTable(path, strings.Fields(args), call)
		}}
	}
	analyze := func(ctx context.Context, t *table.Table) error { return errorOf(iv.Analyze(ctx, t, iv.Options{})) }
	shapes := [3]string{"2x2x2", "3x2x4", "6x4x10"}
	return []sweep{
		onShapes("analyze", shapes, analyze),
		{"analyze", [3]string{"1000-rows", "100000-rows", "1000000-rows"}, func(b *testing.B, size string) sweepJob {
			var rows strings.Builder
			err := trials.Simulation{Model: twoSided(b), N: int64(leadingNumber(b, size))}.WriteRows(b.Context(), &rows)
			return onTable(tempFile(b, "rows.csv", []byte(must(b, rows.String(), err))), []string{"analyze"}, analyze)
		}},
		onShapes("check", shapes, func(ctx context.Context, t *table.Table) error { return errorOf(iv.Checks(ctx, t, iv.Options{})) }),
		onShapes("sensitivity --over defiers", shapes, func(ctx context.Context, t *table.Table) error {
			return errorOf(iv.Sensitivity(ctx, t, iv.SensitivityOptions{Over: effect.DefierShare}))
		}),
		onShapes("posterior", [3]string{"2x2x2", "3x2x3", "3x3x3"}, func(ctx context.Context, t *table.Table) error {
			return errorOf(iv.Posterior(ctx, t, iv.PosteriorOptions{Seed: 1}))
		}),
		{"verify", shapes, verifyJob},
		{"derive", [3]string{"2x2x2", "3x3x2", "3x3x3"}, func(b *testing.B, size string) sweepJob {
			t, _ := trialFile(b, size)
			return sweepJob{[]string{"derive", "--shape", size, "--contrast", "1,0"}, func(ctx context.Context) error {
				return errorOf(iv.Derive(ctx, iv.DeriveOptions{Z: t.Z, X: t.X, Y: t.Y, Ask: iv.Ask{Contrast: []string{"1", "0"}}}))
			}}
		}},
		{"plan", [3]string{"100-trials", "1000-trials", "10000-trials"}, planJob("", trials.Clustering{})},
		{"plan-clusters", [3]string{"50-trials", "500-trials", "5000-trials"}, planJob(clusterFlags, clustering)},
		{"validate-clusters", [3]string{"50-trials", "500-trials", "5000-trials"}, func(b *testing.B, size string) sweepJob {
			options := trials.ValidateOptions{Clustering: clustering, Replicates: leadingNumber(b, size), Seed: 1}
			return sweepJob{strings.Fields(fmt.Sprint("validate two-sided --replicates ", options.Replicates, clusterFlags)), func(ctx context.Context) error {
				return errorOf(trials.ValidateModel(ctx, "two-sided", trials.Trial{Model: twoSided(b)}, options))
			}}
		}},
		{"validate", [3]string{"200-models", "2000-models", "20000-models"}, func(b *testing.B, size string) sweepJob {
			n := leadingNumber(b, size)
			return sweepJob{[]string{"validate", "--models", fmt.Sprint(n)}, func(ctx context.Context) error {
				return errorOf(trials.Validate(ctx, trials.ValidateOptions{Models: n, Seed: 1}))
			}}
		}},
	}
}

func verifyJob(b *testing.B, shape string) sweepJob {
	t, _ := trialFile(b, shape)
	result, err := iv.Analyze(b.Context(), t, iv.Options{Interval: effect.NoInterval, Certificate: true})
	text, err := json.Marshal(must(b, result, err))
	return sweepJob{[]string{"verify", tempFile(b, "report.json", must(b, text, err))}, func(ctx context.Context) error {
		var stored iv.Result
		if err := json.Unmarshal(text, &stored); err != nil {
			return err
		}
		return errorOf(iv.Verify(ctx, &stored))
	}}
}

// The simulated cluster trials, as the command and the library are told of them.
const clusterFlags = " --cluster-size 20 --icc 0.05"

var clustering = trials.Clustering{Size: 20, Correlation: 0.05}

func planJob(flags string, clustering trials.Clustering) func(*testing.B, string) sweepJob {
	return func(b *testing.B, size string) sweepJob {
		n := leadingNumber(b, size)
		args := strings.Fields(fmt.Sprint("plan --compliance 0.85 --risk-untreated 0.2 --risk-treated 0.45 --replicates ", n, flags))
		return sweepJob{args, func(ctx context.Context) error {
			forecast, err := trials.Rates{Compliance: big.NewRat(85, 100), RiskUntreated: big.NewRat(1, 5), RiskTreated: big.NewRat(45, 100)}.Forecast()
			if err != nil {
				return err
			}
			return errorOf(trials.Plan(ctx, forecast, trials.PlanOptions{Clustering: clustering, Replicates: n, Seed: 1}))
		}}
	}
}

func twoSided(b *testing.B) *scm.Model {
	scenario, err := trials.ScenarioNamed("two-sided")
	return must(b, scenario, err).Model
}

func simulateSweep(name, flags string, clustering trials.Clustering) sweep {
	return sweep{name, [3]string{"1000-rows", "100000-rows", "1000000-rows"}, func(b *testing.B, size string) sweepJob {
		simulation := trials.Simulation{Model: twoSided(b), N: int64(leadingNumber(b, size)), Seed: 1, Clustering: clustering}
		return sweepJob{strings.Fields(fmt.Sprint("simulate two-sided --n ", simulation.N, flags)), func(ctx context.Context) error {
			return simulation.WriteRows(ctx, io.Discard)
		}}
	}}
}

func modelSweeps() []sweep {
	return append(graphSweeps(),
		simulateSweep("simulate", "", trials.Clustering{}),
		simulateSweep("simulate-clusters", clusterFlags, clustering),
		sweep{"query-model", [3]string{"5-variables", "30-variables", "300-variables"}, func(b *testing.B, size string) sweepJob {
			text, question := chainModel(leadingNumber(b, size))
			return sweepJob{[]string{"query", tempFile(b, "chain.scm", []byte(text)), question}, func(ctx context.Context) error {
				return errorOf(parseModel(b, text).Query(ctx, question, scm.Options{}))
			}}
		}},
		sweep{"query-data", [3]string{"2x2x2", "3x2x4", "6x4x10"}, func(b *testing.B, shape string) sweepJob {
			const diagram, question = "dag { z -> x -> y; x <-> y }", "E[y(x=1)] - E[y(x=0)]"
			_, path := trialFile(b, shape)
			return sweepJob{[]string{"query", tempFile(b, "trial.dag", []byte(diagram)), question, "--data", path}, func(ctx context.Context) error {
				return errorOf(effect.Query(ctx, parseDiagram(b, diagram), readJoint(b, path, "z", "x", "y"), question, effect.Options{}))
			}}
		}})
}

func listAdjustments(g *dag.Graph, x, y string) error {
	adjustment, err := g.Adjustment(dag.Effect{Treatments: []string{x}, Outcomes: []string{y}})
	if err == nil {
		adjustment.List(1000)
	}
	return err
}

func graphSweeps() []sweep {
	var sweeps []sweep
	for _, c := range []struct {
		name, args string
		call       func(g *dag.Graph, x, y string) error
	}{
		{"separated", "X Y", func(g *dag.Graph, x, y string) error { return errorOf(g.Separated([]string{x}, []string{y}, nil)) }},
		{"implications", "", func(g *dag.Graph, _, _ string) error {
			_, _, err := g.Implications(1000)
			return err
		}},
		{"adjust", "--x X --y Y", listAdjustments},
		{"instruments", "--x X --y Y", func(g *dag.Graph, x, y string) error { return errorOf(g.Instruments(x, y)) }},
		{"identify", "--x X --y Y", func(g *dag.Graph, x, y string) error {
			return errorOf(g.Identify(dag.Effect{Treatments: []string{x}, Outcomes: []string{y}}))
		}},
		{"counterfactuals", "", func(g *dag.Graph, _, _ string) error { return errorOf(g.Restrictions()) }},
		{"draw", "--format svg", func(g *dag.Graph, _, _ string) error { return errorOf(g.SVG()) }},
	} {
		sweeps = append(sweeps, sweep{"graph-" + c.name, [3]string{"12-nodes", "30-nodes", "300-nodes"}, func(b *testing.B, size string) sweepJob {
			n := leadingNumber(b, size)
			x, y := diagramNode(n/2), diagramNode(n-1)
			path := tempFile(b, "banded.dag", []byte(bandedDiagram(b, n, n/10, 1).String()))
			args := append([]string{"graph", c.name, path}, strings.Fields(strings.NewReplacer("X", x, "Y", y).Replace(c.args))...)
			return sweepJob{args, func(context.Context) error {
				text, err := os.ReadFile(path)
				return c.call(parseDiagram(b, string(must(b, text, err))), x, y)
			}}
		}})
	}
	return sweeps
}
