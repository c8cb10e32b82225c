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
		path := cohortFile(b, leadingNumber(b, size), columns)
		return sweepJob{append(strings.Fields(args), path), func(ctx context.Context) error {
			data, err := input.Read(ctx, input.Path(path), options)
			if err != nil {
				return err
			}
			return call(ctx, data.Table)
		}}
	}}
}

func designSweeps() []sweep {
	analyze := func(ctx context.Context, t *table.Table) error { return errorOf(iv.Analyze(ctx, t, iv.Options{})) }
	clusters := input.Options{FileOptions: input.FileOptions{Cluster: "centre"}}
	const timed = "analyze --time time --status died --horizon 365"
	survival := input.FollowUp{Time: "time", Status: "died", Horizon: 365}
	switching := survival
	switching.SwitchTime = "left"
	return []sweep{
		onCohort("clusters", "z,x,y,centre", "analyze --cluster centre", clusters, analyze),
		onCohort("weights", "z,x,y,w", "analyze --weight w", input.Options{FileOptions: input.FileOptions{Weight: "w"}}, analyze),
		onCohort("covariates", "z,x,y,age,sex", "analyze --adjust age,sex", input.Options{FileOptions: input.FileOptions{Adjust: []string{"age,sex"}}}, analyze),
		onCohort("strata", "z,x,y,site", "analyze --strata site", input.Options{Strata: "site"}, analyze),
		onCohort("measurement", "z,x,score", "analyze --y score --y-range 0,100",
			input.Options{Y: input.Variable{Column: "score"}, YRange: &input.Range{Highest: 100}}, analyze),
		onCohort("survival", "z,x,time,died", timed, input.Options{FollowUp: survival}, analyze),
		onCohort("switching", "z,time,died,left", timed+" --switch-time left", input.Options{FollowUp: switching}, analyze),
		onCohort("band", "z,x,y,centre", "sensitivity --over defiers --cluster centre", clusters, func(ctx context.Context, t *table.Table) error {
			return errorOf(iv.Sensitivity(ctx, t, iv.SensitivityOptions{Over: effect.DefierShare}))
		}),
		{"docx", [3]string{"2x2x2", "3x2x4", "4x2x8"}, func(b *testing.B, shape string) sweepJob {
			_, path := trialFile(b, shape)
			return onTable(path, []string{"analyze", "--output", tempFile(b, "report.docx", nil)}, func(ctx context.Context, t *table.Table) error {
				result, err := iv.Analyze(ctx, t, iv.Options{Ladder: true, Curves: true})
				if err != nil {
					return err
				}
				return report.Write(io.Discard, report.Analysis(result, report.Style{}), report.DOCX, report.Options{})
			})
		}},
		{"query-confounder", [3]string{"200-rows", "2000-rows", "20000-rows"}, confounderJob},
		{"posterior-strata", [3]string{"2-strata", "20-strata", "200-strata"}, func(b *testing.B, size string) sweepJob {
			path := strataFile(b, leadingNumber(b, size))
			return sweepJob{[]string{"posterior", "--strata", "s", path}, func(ctx context.Context) error {
				data, err := input.Read(ctx, input.Path(path), input.Options{Strata: "s"})
				if err != nil {
					return err
				}
				return errorOf(iv.Posterior(ctx, data.Table, iv.PosteriorOptions{Seed: 1}))
			}}
		}},
	}
}

// confounderJob needs a polynomial program, since its hidden cause has two levels.
func confounderJob(b *testing.B, size string) sweepJob {
	const diagram, question = "dag { u [latent, levels=2]; u -> x -> y; u -> y }", "E[y(x=1)] - E[y(x=0)]"
	path := cohortFile(b, leadingNumber(b, size), "x,y")
	return sweepJob{[]string{"query", tempFile(b, "hidden.dag", []byte(diagram)), question, "--data", path}, func(ctx context.Context) error {
		data, err := input.ReadJoint(ctx, input.Path(path), []input.JointVariable{{Name: "x"}, {Name: "y"}}, input.FileOptions{})
		if err != nil {
			return err
		}
		return errorOf(effect.Query(ctx, parseDiagram(b, diagram), data.Joint, question, effect.Options{}))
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
	}{{"none", 1000}, {"none", 100_000}, {"default", 1000}} {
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
