package main

import (
	"errors"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

func init() { register("sensitivity", newSensitivityCommand) }

func newSensitivityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sensitivity [FILE] --over defiers|direct-effect|missing|prevalence",
		Short: "Follow the bounds as an assumption is relaxed, and find where the conclusion tips",
		Long: `Follows the sharp bounds as a growing share of people may be defiers, or may have
their outcome changed by assignment itself, and solves for the least share that
fits the data and the share at which the sign is lost, by the bounds and by their
confidence interval. It can instead let missing
outcomes go from missing at random to anything, or vary the prevalence behind
case-control data.`,
		Example: `  ivbounds example lipid | ivbounds sensitivity - --over direct-effect
  ivbounds example flu | ivbounds sensitivity - --over defiers --target cace --plot defiers.svg
  ivbounds example meleady | ivbounds sensitivity - --over prevalence --to 0.2`,
	}
	var options iv.SensitivityOptions
	addChoiceFlag(cmd, &options.Over, "over", "what to vary", effect.DefierShare, effect.DirectShare, effect.MissingGap, iv.Prevalence)
	addAskFlags(cmd, &options.Targets, &options.Queries, &options.Contrast, "ace")
	addAssumeFlag(cmd, &options.Assume)
	addMarginFlag(cmd, &options.Margin)
	addCensoringFlag(cmd, &options.Censoring)
	addIntervalFlags(cmd, &options.Interval, &options.Level)
	addFoldSeedFlag(cmd, &options.Seed)
	gridEnd := func(end **big.Rat) func(string) error {
		return func(text string) error {
			var ok bool
			if *end, ok = table.ParseNumber(text); !ok {
				return errors.New("give a share, such as 0.2")
			}
			return nil
		}
	}
	cmd.Flags().Func("from", "start the grid at this `SHARE` (default 0, or 0.01 for a prevalence)", gridEnd(&options.From))
	cmd.Flags().Func("to", "end the grid at this `SHARE` (default where the bounds stop widening, or 0.99)", gridEnd(&options.To))
	cmd.Flags().IntVar(&options.Points, "points", 0, "`number` of points on the grid (default about 100, or fewer if each is slow)")
	solver := addSolverFlag(cmd)
	data := addDataFlags(cmd)
	out := addOutputFlags(cmd, reportFormats...).withPlot().withPercent()
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Over == "" {
			return usagef("say what to vary: --over %s, %s, %s or %s", effect.DefierShare, effect.DirectShare, effect.MissingGap, iv.Prevalence)
		}
		if options.Solver, err = solver(); err != nil {
			return err
		}
		loaded, err := data.load(cmd, args)
		if err != nil {
			return err
		}
		progress := startProgress("Solving")
		options.Progress = progress.spin
		result, err := iv.Sensitivity(cmd.Context(), loaded.Table, options)
		progress.stop()
		if err != nil {
			return err
		}
		return out.emit(result, func() *page.Document { return report.Sensitivity(result, out.style) })
	}
	return cmd
}
