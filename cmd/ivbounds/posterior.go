package main

import (
	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

func init() { register("posterior", newPosteriorCommand) }

func newPosteriorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "posterior [FILE]",
		Short: "Give the Bayesian posterior of an effect and of its bounds",
		Long: `Runs Chickering and Pearl's Gibbs sampler over response types, with a Dirichlet
prior. The data can fix the bounds; the position between them comes from the prior
at any sample size, so try more than one.`,
		Example: `  ivbounds example lipid | ivbounds posterior - --plot posterior.svg
  ivbounds posterior --counts 158,14,0,0,52,12,23,78 --prior 'Y(X=1) < Y(X=0): 0.2'`,
	}
	var options iv.PosteriorOptions
	addAskFlags(cmd, &options.Targets, &options.Queries, &options.Contrast, "ace")
	addAssumeFlag(cmd, &options.Assume)
	addMarginFlag(cmd, &options.Margin)
	cmd.Flags().StringArrayVar(&options.Prior, "prior", nil,
		"Dirichlet `WEIGHT` of each response type, or of some: 'Y(X=1) < Y(X=0): 0.1'; repeatable (default 1, or 16 in all if there are more types)")
	addShareFlag(cmd, &options.Level, "level", effect.DefaultLevel, "level of the credible intervals")
	cmd.Flags().IntVar(&options.Draws, "draws", infer.DefaultDraws, "`number` of draws to keep")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed for the random draws")
	data := addDataFlags(cmd)
	out := addOutputFlags(cmd, reportFormats...).withPlot().withPercent()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		loaded, err := data.load(cmd, args)
		if err != nil {
			return err
		}
		progress := startProgress("Sampling")
		options.Progress = progress.update
		result, err := iv.Posterior(cmd.Context(), loaded.Table, options)
		progress.stop()
		if err != nil {
			return err
		}
		return out.emit(result, func() *page.Document { return report.Posterior(result, out.style) })
	}
	return cmd
}
