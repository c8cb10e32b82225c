package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/trials"
)

func init() {
	register("validate", func() *cobra.Command { return newValidateCommand(trials.ValidateOptions{}) })
}

// newValidateCommand takes the options that have no flag.
func newValidateCommand(options trials.ValidateOptions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [MODEL]",
		Short: "Test the bounds, checks and intervals on simulated trials",
		Long: `With no arguments, a self-test: it analyses thousands of structural models whose
truth is known, and tries to break each guarantee. It exits with status 1 if one fails.

Given a MODEL (a .scm file, or a scenario of "ivbounds simulate"), it studies that
model: bounds and usual estimates against the truth, and coverage in simulated trials.`,
		Example: `  ivbounds validate --models 200 --replicates 50 --output validation.html
  ivbounds validate defiers --assume monotone --n 400 --replicates 200`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeModel,
	}
	cmd.Flags().BoolVar(&options.Full, "full", false, "run the whole coverage study and ten times the models, which takes minutes")
	cmd.Flags().IntVar(&options.Models, "models", 0, fmt.Sprintf("`number` of random models (default %d)", trials.DefaultModels))
	addStudyFlags(cmd, &options.Interval, &options.Level, &options.Replicates, &options.Seed)
	var trial trials.Trial
	addAskFlags(cmd, &options.Targets, &options.Queries, &options.Contrast, "all")
	addRoleFlags(cmd, &trial)
	addAssumeFlag(cmd, &options.Assume)
	cmd.Flags().Int64SliceVar(&options.Sizes, "n", nil, "total `sizes` of the model's trials (default 25, 100 and 1000 an arm)")
	addClusteringFlags(cmd, &options.Clustering)
	out := addOutputFlags(cmd, reportFormats...).withPlot()
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		progress := startProgress("Validating")
		options.Progress = progress.update
		result, words, err := runValidation(cmd, args, trial, options)
		progress.stop()
		if err != nil {
			return err
		}
		if err := out.emit(result, func() *page.Document { return words(result) }); err != nil || result.Passed {
			return err
		}
		return errors.New("a guarantee failed; the report says which")
	}
	return cmd
}

func runValidation(cmd *cobra.Command, args []string, trial trials.Trial, options trials.ValidateOptions) (
	result *trials.Validation, words func(*trials.Validation) *page.Document, err error,
) {
	if len(args) == 0 {
		if err = refuseFlags(cmd, "is for the study of one model; name a MODEL", "z", "x", "y", "target", "query", "contrast", "assume", "n", "interval", "cluster-size"); err == nil {
			result, err = trials.Validate(cmd.Context(), options)
		}
		return result, report.SelfTest, err
	}
	if err = refuseFlags(cmd, "is for the self-test; leave out the MODEL, or raise --replicates", "full", "models"); err != nil {
		return nil, nil, err
	}
	if _, noFile := os.Stat(args[0]); noFile != nil && slices.Contains(trials.OutcomeScenarioNames(), args[0]) {
		err = refuseFlags(cmd, "is for a model with a categorical outcome", "z", "x", "y", "target", "query", "contrast", "assume", "interval", "cluster-size")
		if err == nil {
			result, err = trials.ValidateOutcome(cmd.Context(), args[0], options)
		}
		return result, report.ModelValidation, err
	}
	if trial.Model, err = readModel(cmd, args[0]); err != nil {
		return nil, nil, err
	}
	name := args[0]
	if name == "-" {
		name = "standard input"
	}
	result, err = trials.ValidateModel(cmd.Context(), name, trial, options)
	return result, report.ModelValidation, err
}
