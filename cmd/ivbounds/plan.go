package main

import (
	"errors"
	"math/big"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

func init() { register("plan", newPlanCommand) }

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [MODEL]",
		Short: "Find the bounds, power and sample size of a planned trial",
		Long: `Finds the bounds that a trial can expect, and the sample size at which its interval
will determine the sign of the effect, or clear --margin. If no sample size will do,
it gives the compliance that would.

Describe the trial by --compliance, --risk-untreated and --risk-treated, or by a
MODEL: a .scm file, or a scenario of "ivbounds simulate".`,
		Example: `  ivbounds plan --compliance 90% --risk-untreated 0.3 --risk-treated 0.5
  ivbounds plan one-sided --margin 0.05 --n 500 --replicates 200 --plot power.svg`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeModel,
	}
	var rates trials.Rates
	var options trials.PlanOptions
	var trial trials.Trial
	addRateFlag(cmd, &rates.Compliance, "compliance", "`share` of the treatment arm who take the treatment")
	addRateFlag(cmd, &rates.Contamination, "contamination", "`share` of the control arm who take it anyway (default 0)")
	addRateFlag(cmd, &rates.RiskUntreated, "risk-untreated", "`share` of compliers with Y=1 if untreated")
	addRateFlag(cmd, &rates.RiskTreated, "risk-treated", "`share` of compliers with Y=1 if treated")
	addRateFlag(cmd, &rates.RiskNeverTakers, "risk-never-takers", "`share` with Y=1 of those who refuse treatment (default --risk-untreated)")
	addRateFlag(cmd, &rates.RiskAlwaysTakers, "risk-always-takers", "`share` with Y=1 of those who take it anyway (default --risk-treated)")
	cmd.Flags().Func("ratio", "allocation `TREATMENT:CONTROL`, such as 2:1 (default 1:1)", func(text string) (err error) {
		rates.Ratio, err = parseRatio(text)
		return err
	})
	addRateFlag(cmd, &options.Dropout, "dropout", "`share` whose outcome will be missing (default 0)")
	addClusteringFlags(cmd, &options.Clustering)
	var power *big.Rat
	addRateFlag(cmd, &power, "power", "wanted power, as a `share` (default 0.8)")
	cmd.Flags().Int64SliceVar(&options.Sizes, "n", nil, "also give the power at these total `sizes`")
	addMarginFlag(cmd, &options.Margin)
	addAskFlags(cmd, &options.Targets, &options.Queries, &options.Contrast, "ace")
	cmd.Flags().Lookup("target").Usage = "the quantity to plan for: ace, rr, att, cace or, with --margin, increase, decrease, pn, ps (default ace)"
	cmd.Flags().Lookup("query").Usage = "plan for any `EXPR`, against --margin"
	addAssumeFlag(cmd, &options.Assume)
	addStudyFlags(cmd, &options.Interval, &options.Level, &options.Replicates, &options.Seed)
	addRoleFlags(cmd, &trial)
	out := addOutputFlags(cmd, reportFormats...).withPlot()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		forecast, err := readForecast(cmd, args, rates, trial)
		if err != nil {
			return err
		}
		if power != nil {
			options.Power, _ = power.Float64()
			if options.Power == 0 {
				return usagef("--power must be above 0")
			}
		}
		progress := startProgress("Simulating trials")
		options.Progress = progress.update
		result, err := trials.Plan(cmd.Context(), forecast, options)
		progress.stop()
		if err != nil {
			return err
		}
		return out.emit(result, func() *page.Document { return report.Plan(result) })
	}
	return cmd
}

func readForecast(cmd *cobra.Command, args []string, rates trials.Rates, trial trials.Trial) (forecast trials.Forecast, err error) {
	if len(args) == 1 {
		err = refuseFlags(cmd, "describes the trial, and so does the MODEL; give one or the other",
			"compliance", "contamination", "risk-untreated", "risk-treated", "risk-never-takers", "risk-always-takers", "ratio")
		if err == nil {
			trial.Model, err = readModel(cmd, args[0])
		}
		if err != nil {
			return forecast, err
		}
		return trial.Forecast()
	}
	if err := refuseFlags(cmd, "names a variable of a MODEL, and there is none", "z", "x", "y"); err != nil {
		return forecast, err
	}
	if rates.Compliance == nil || rates.RiskUntreated == nil || rates.RiskTreated == nil {
		return forecast, usagef("describe the trial, as in --compliance 0.9 --risk-untreated 0.3 --risk-treated 0.5, or name a MODEL")
	}
	if forecast, err = rates.Forecast(); err != nil {
		return forecast, usageError{err}
	}
	return forecast, nil
}

// addRateFlag adds a flag for an exact share, which leaves *rate nil unless it is given.
func addRateFlag(cmd *cobra.Command, rate **big.Rat, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		value, ok := effect.ParseShare(text)
		if !ok {
			return errors.New("give a share from 0 to 1, such as 0.8 or 80%")
		}
		*rate = value
		return nil
	})
}

func parseRatio(text string) (*big.Rat, error) {
	first, second, isPair := strings.Cut(text, ":")
	if !isPair {
		second = "1"
	}
	treatment, ok := table.ParseNumber(first)
	control, alsoOK := table.ParseNumber(second)
	if !ok || !alsoOK || treatment.Sign() <= 0 || control.Sign() <= 0 {
		return nil, errors.New("give two positive numbers, such as 2:1")
	}
	return treatment.Quo(treatment, control), nil
}
