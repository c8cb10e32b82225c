package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

func init() { register("analyze", newAnalyzeCommand) }

func newAnalyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "analyze [FILE]",
		Aliases: []string{"analyse"},
		Short:   "Bound a treatment's effect, beside the usual estimates and the checks",
		Long: `Bounds the effect of the treatment received, assuming only that assignment is
random and acts on the outcome through treatment alone. Data that contradict this
are reported as a finding, with exit status 0.`,
		Example: `  ivbounds example vitamin-a | ivbounds analyze -
  ivbounds analyze --counts 158,14,0,0,52,12,23,78 --target cace --assume monotone
  ivbounds example lipid | ivbounds analyze - --output report.html`,
	}
	var options iv.Options
	addAskFlags(cmd, &options.Targets, &options.Queries, &options.Contrast, "ace, mean; for a binary outcome rr and natural too, and for a time rr and rmst")
	addAssumeFlag(cmd, &options.Assume)
	addMarginFlag(cmd, &options.Margin)
	cmd.Flags().BoolVar(&options.Ladder, "ladder", false, "also show the bounds under each standard set of assumptions")
	cmd.Flags().BoolVar(&options.Curves, "curves", false, "also bound the survival curves or distribution functions (default in a plot or a full report)")
	addCensoringFlag(cmd, &options.Censoring)
	addIntervalFlags(cmd, &options.Interval, &options.Level)
	addCertificateFlag(cmd, &options.Certificate)
	addFoldSeedFlag(cmd, &options.Seed)
	solver := addSolverFlag(cmd)
	data := addDataFlags(cmd).withGroups()
	out := addOutputFlags(cmd, reportFormats...).withPlot().withPercent()
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Solver, err = solver(); err != nil {
			return err
		}
		if err := checkCertificateFormat(options, out); err != nil {
			return err
		}
		if data.grouped() {
			groups, err := data.loadGroups(cmd, args)
			if err != nil {
				return err
			}
			return analyzeGroups(cmd.Context(), groups, options, out)
		}
		loaded, err := data.load(cmd, args)
		if err != nil {
			return err
		}
		if options.Curves && loaded.Table.Scale == nil {
			return usagef("--curves is for a measurement or a time to an event, and this outcome has categories; leave it out")
		}
		// A report for the study file has the ladder, unless it would be slow.
		const maxLadderCells = 64
		if out.hasFooter() && !cmd.Flags().Changed("ladder") {
			options.Ladder = loaded.Table.Shape().Cells() <= maxLadderCells
		}
		if out.hasFigures() && !cmd.Flags().Changed("curves") {
			options.Curves = true
		}
		result, err := analyseTable(cmd.Context(), iv.Analyze, loaded, options)
		if err != nil {
			return err
		}
		return out.emit(result, func() *page.Document { return report.Analysis(result, out.style) })
	}
	return cmd
}

func checkCertificateFormat(options iv.Options, out *output) error {
	if options.Certificate && out.format != formatJSON {
		return usagef("--certificate puts its proofs in the JSON; add --format json, or --output REPORT.json")
	}
	return nil
}

// An analyser is [iv.Analyze] or [iv.Checks].
type analyser = func(context.Context, *table.Table, iv.Options) (*iv.Result, error)

func analyseTable(ctx context.Context, analyse analyser, data *input.Data, options iv.Options) (*iv.Result, error) {
	progress := startProgress("Solving")
	defer progress.stop()
	options.Progress = progress.spin
	return analyse(ctx, data.Table, options)
}

func analyzeGroups(ctx context.Context, groups *input.Groups, options iv.Options, out *output) error {
	if options.Ladder && out.format != formatJSON {
		return usagef("with --by, the ladder is only in the JSON; add --format json, or pick one group with --where")
	}
	if options.Curves && out.format != formatJSON {
		return usagef("with --by, the curves are only in the JSON; add --format json, or pick one group with --where")
	}
	var document *page.Document
	if out.format != formatJSON || out.plot != "" {
		tables, stop := groupTables(groups)
		summary, err := tables.Summarise(ctx, options)
		stop()
		if err != nil {
			return err
		}
		document = report.Groups(summary, groups, out.style, out.format == formatCSV && out.plot == "")
	}
	if out.format != formatJSON {
		return out.emitDocument(document)
	}
	return out.emitJSONLines(func() *page.Document { return document }, func(encoder *json.Encoder) error {
		return eachGroup(ctx, iv.Analyze, groups, options, func(i int, result *iv.Result, err error) error {
			return encodeGroup(encoder, groups, i, result, err)
		})
	})
}

// groupTables hands groups to package iv, with a progress bar that stop removes.
func groupTables(groups *input.Groups) (tables iv.Groups, stop func()) {
	progress := startProgress("Analysing groups")
	return iv.Groups{Len: groups.Len(), Progress: progress.update, Table: func(i int) (*table.Table, error) {
		data, err := groups.Data(i)
		if err != nil {
			return nil, err
		}
		return data.Table, nil
	}}, progress.stop
}

func eachGroup(ctx context.Context, analyse analyser, groups *input.Groups, options iv.Options, visit func(int, *iv.Result, error) error) error {
	tables, stop := groupTables(groups)
	defer stop()
	return tables.Each(ctx, analyse, options, visit)
}

// A failedGroup takes the place of a group's report among JSON lines.
type failedGroup struct {
	Schema int    `json:"schema"`
	Group  string `json:"group"`
	Error  string `json:"error"`
}

func encodeGroup(encoder *json.Encoder, groups *input.Groups, i int, result *iv.Result, failure error) error {
	if failure != nil {
		return encoder.Encode(failedGroup{effect.Schema, groups.Label(i), failure.Error()})
	}
	result.Group = new(groups.Label(i))
	return encoder.Encode(result)
}
