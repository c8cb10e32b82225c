package benchmarks

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/table"
)

// cohortFile has a row for each participant of a trial, with the columns of one design.
func cohortFile(b *testing.B, people int, columns string) string {
	random, names := rand.New(rand.NewPCG(*trialSeed, uint64(people))), strings.Split(columns, ",")
	text := []byte(columns)
	for i := range people {
		centre := i / 25
		z, frailty, age := centre%2, random.NormFloat64(), 60+10*random.NormFloat64()
		x := z
		if random.Float64() < 0.2+0.05*frailty {
			x = 1 - z
		}
		risk := frailty + (age-60)/20 - 0.5*float64(x)
		event, censoring, leaves := 400*random.ExpFloat64()*math.Exp(-risk/2), 200+1000*random.Float64(), ""
		if x != z {
			leaves = fmt.Sprintf("%.2f", min(event, censoring)*random.Float64())
		}
		values := map[string]any{"z": z, "x": x, "y": bit(risk > random.NormFloat64()), "centre": centre,
			"w": math.Round(100+200*random.Float64()) / 100, "age": math.Round(age), "sex": random.IntN(2), "site": random.IntN(8),
			"score": math.Round(1000/(1+math.Exp(risk))) / 10, "time": math.Ceil(100*min(event, censoring)) / 100,
			"died": bit(event < censoring), "left": leaves}
		if values["seen"] = values["score"]; i%10 == 0 {
			values["seen"] = ""
		}
		for j, name := range names {
			text = fmt.Appendf(text, "%c%v", ",\n"[bit(j == 0)], values[name])
		}
	}
	return tempFile(b, "cohort.csv", append(text, '\n'))
}

func bit(holds bool) int { return int(oneIf(holds)) }

// onCohort is a sweep of one command on one design.
func onCohort(name, columns, args string, options input.Options, call func(context.Context, *table.Table) error) sweep {
	return sweep{name, [3]string{"200-rows", "2000-rows", "20000-rows"}, func(b *testing.B, size string) sweepJob {
		return onFile(cohortFile(b, leadingNumber(b, size), columns), strings.Fields(args), options, call)
	}}
}

func designSweeps() []sweep {
	clusters := input.Options{FileOptions: input.FileOptions{Cluster: "centre"}}
	const timed = "analyze --time time --status died --horizon 365"
	survival := input.FollowUp{Time: "time", Status: "died", Horizon: 365}
	switching := survival
	switching.SwitchTime = "left"
	adjusted := input.FileOptions{Adjust: []string{"age,sex"}}
	measured := func(column string, file input.FileOptions) input.Options {
		return input.Options{FileOptions: file, Y: input.Variable{Column: column}, YRange: &input.Range{Highest: 100}}
	}
	with := func(o iv.Options) func(context.Context, *table.Table) error {
		return func(ctx context.Context, t *table.Table) error { return errorOf(iv.Analyze(ctx, t, o)) }
	}
	analyze := with(iv.Options{})
	band := func(ctx context.Context, t *table.Table) error {
		return errorOf(iv.Sensitivity(ctx, t, iv.SensitivityOptions{Over: effect.DefierShare}))
	}
	return []sweep{
		onCohort("clusters", "z,x,y,centre", "analyze --cluster centre", clusters, analyze),
		onCohort("weights", "z,x,y,w", "analyze --weight w", input.Options{FileOptions: input.FileOptions{Weight: "w"}}, analyze),
		onCohort("covariates", "z,x,y,age,sex", "analyze --adjust age,sex", input.Options{FileOptions: adjusted}, analyze),
		onCohort("strata", "z,x,y,site", "analyze --strata site", input.Options{Strata: "site"}, analyze),
		onCohort("measurement", "z,x,score", "analyze --y score --y-range 0,100", measured("score", input.FileOptions{}), analyze),
		onCohort("missing", "z,x,seen", "analyze --y seen --y-range 0,100 --assume missing<=0.1",
			measured("seen", input.FileOptions{}), with(iv.Options{Assume: []string{"missing<=0.1"}})),
		onCohort("adjusted-curves", "z,x,score,age,sex", "analyze --y score --y-range 0,100 --adjust age,sex --curves",
			measured("score", adjusted), with(iv.Options{Curves: true})),
		onCohort("adjusted-median", "z,x,time,died,w,age,sex", timed+" --weight w --adjust age,sex --target median",
			input.Options{FileOptions: input.FileOptions{Weight: "w", Adjust: adjusted.Adjust}, FollowUp: survival}, with(iv.Options{Targets: []iv.Target{iv.Median}})),
		onCohort("adjusted-band", "z,x,score,age,sex", "sensitivity --over defiers --y score --y-range 0,100 --adjust age,sex", measured("score", adjusted), band),
		onCohort("survival", "z,x,time,died", timed, input.Options{FollowUp: survival}, analyze),
		onCohort("switching", "z,time,died,left", timed+" --switch-time left", input.Options{FollowUp: switching}, analyze),
		onCohort("band", "z,x,y,centre", "sensitivity --over defiers --cluster centre", clusters, band),
		{"clustered-arms", [3]string{"4x3x5", "12x3x3", "5x2x20"}, func(b *testing.B, shape string) sweepJob {
			return onFile(clusteredFile(b, shape), strings.Fields("analyze --cluster centre --y-range observed"),
				input.Options{FileOptions: clusters.FileOptions, YRange: &input.Range{Observed: true}}, analyze)
		}},
		reportSweep(report.DOCX),
		reportSweep(report.RTF),
		{"query-experiment", [3]string{"200-rows", "2000-rows", "20000-rows"}, experimentJob},
		{"query-confounder", [3]string{"200-rows", "2000-rows", "20000-rows"}, confounderJob},
		{"posterior-strata", [3]string{"2-strata", "20-strata", "200-strata"}, func(b *testing.B, size string) sweepJob {
			return onFile(strataFile(b, leadingNumber(b, size)), strings.Fields("posterior --strata s"), input.Options{Strata: "s"}, func(ctx context.Context, t *table.Table) error {
				return errorOf(iv.Posterior(ctx, t, iv.PosteriorOptions{Seed: 1}))
			})
		}},
	}
}

func reportSweep(format report.Format) sweep {
	return sweep{string(format), [3]string{"2x2x2", "3x2x4", "4x2x8"}, func(b *testing.B, shape string) sweepJob {
		_, path := trialFile(b, shape)
		return onTable(path, []string{"analyze", "--output", tempFile(b, "report."+string(format), nil)}, func(ctx context.Context, t *table.Table) error {
			result, err := iv.Analyze(ctx, t, iv.Options{Ladder: true, Curves: true})
			if err != nil {
				return err
			}
			return report.Write(io.Discard, report.Analysis(result, report.Style{}), format, report.Options{})
		})
	}}
}

// clusteredFile has 60 centres of 80 people, drawn from a dense table.
func clusteredFile(b *testing.B, shape string) string {
	t, _ := trialFile(b, shape)
	arms, random, text := t.Samples(), rand.New(rand.NewPCG(*trialSeed, 1)), []byte("centre,z,x,y\n")
	for i := range 60 * 80 {
		arm := arms[i/80%len(arms)]
		place := random.Int64N(arm.Size)
		for _, c := range arm.Cells {
			if place -= t.Count(c); place < 0 {
				text = fmt.Appendf(text, "%d,%d,%d,%d\n", i/80, c.Z, c.X, c.Y)
				break
			}
		}
	}
	return tempFile(b, "centres.csv", text)
}

// experimentJob bounds the probability of necessity from a survey and an experiment.
func experimentJob(b *testing.B, size string) sweepJob {
	const diagram, question = "dag { x -> y; x <-> y }", "P(y(x=1)=0 | x=0, y=1)"
	people := leadingNumber(b, size)
	survey, experiment := cohortFile(b, people, "x,y"), cohortFile(b, people/2, "x,y")
	return sweepJob{[]string{"query", tempFile(b, "bow.dag", []byte(diagram)), question, "--data", survey, "--experiment", "x=" + experiment}, func(ctx context.Context) error {
		options := effect.Options{Experiments: []effect.Experiment{{Set: []string{"x"}, Data: readJoint(b, experiment, "x", "y")}}}
		return errorOf(effect.Query(ctx, parseDiagram(b, diagram), readJoint(b, survey, "x", "y"), question, options))
	}}
}

// confounderJob needs a polynomial program, since its hidden cause has two levels.
func confounderJob(b *testing.B, size string) sweepJob {
	const diagram, question = "dag { u [latent, levels=2]; u -> x -> y; u -> y }", "E[y(x=1)] - E[y(x=0)]"
	path := cohortFile(b, leadingNumber(b, size), "x,y")
	return sweepJob{[]string{"query", tempFile(b, "hidden.dag", []byte(diagram)), question, "--data", path}, func(ctx context.Context) error {
		return errorOf(effect.Query(ctx, parseDiagram(b, diagram), readJoint(b, path, "x", "y"), question, effect.Options{}))
	}}
}

// strataFile has binary strata of about 100 people an arm, each drawn from a population of its own.
func strataFile(b *testing.B, strata int) string {
	random, text := rand.New(rand.NewPCG(*trialSeed, uint64(strata))), []byte("s,z,x,y,n\n")
	for stratum := range strata {
		complies, risk := 0.6+0.3*random.Float64(), 0.2+0.4*random.Float64()
		var counts [8]int
		for range 200 {
			z := random.IntN(2)
			x := z ^ bit(random.Float64() > complies)
			counts[4*z+2*x+bit(random.Float64() < risk+0.15*float64(x))]++
		}
		for cell, n := range counts {
			text = fmt.Appendf(text, "s%d,%d,%d,%d,%d\n", stratum, cell/4, cell/2%2, cell%2, n)
		}
	}
	return tempFile(b, "strata.csv", text)
}

// BenchmarkStrata sets strata beside the same tables as groups, with no limit on those.
func BenchmarkStrata(b *testing.B) {
	program := buildProgram(b, "../cmd/ivbounds")
	for _, c := range []struct {
		interval string
		strata   int
	}{{"none", 1000}, {"none", 100_000}, {"default", 1000}, {"default", 10_000}} {
		for _, assume := range []string{"", "--assume defiers<=0.3"} {
			b.Run(fmt.Sprintf("%d-strata/interval=%s/limit=%t", c.strata, c.interval, assume != ""), func(b *testing.B) {
				common := "analyze --format csv " + strataFile(b, c.strata)
				if c.interval == "none" {
					common += " --interval none"
				}
				compare(b, "x-groups", command(program, strings.Fields(common+" --strata s "+assume)...), command(program, strings.Fields(common+" --by s")...))
			})
		}
	}
}
