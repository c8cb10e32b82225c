package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/report"
)

func newAdjustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adjust MODEL",
		Short: "List the minimal sets of covariates to adjust for",
		Example: `  ivbounds graph adjust back-door --x X --y Y
  ivbounds graph adjust back-door --set Z3
  ivbounds graph adjust back-door --cost Z1=40,Z2=25,W1=10,W2=15`,
		Args: cobra.ExactArgs(1),
	}
	flags := addEffectFlags(cmd)
	cmd.Flags().StringArrayVar(&flags.given, "given", nil, "`VARIABLES` that are adjusted for in any case")
	proposed := cmd.Flags().StringArray("set", nil, "judge this set of `VARIABLES`; '' is the empty set")
	prices := cmd.Flags().StringArray("cost", nil, "find the cheapest set at these `NAME=COST,…`; a measured variable costs 1 by default")
	limitFlag := addLimitFlag(cmd, "sets")
	out := addOutputFlags(cmd, reportFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		limit, err := limitFlag()
		if err != nil {
			return err
		}
		g, effect, err := flags.read(cmd, args[0])
		if err != nil {
			return err
		}
		adjustment, err := g.Adjustment(effect)
		if err != nil {
			return err
		}
		r := report.Adjustment{Effect: effect, Marks: report.MarksOf(g)}
		r.Unblockable, r.SelectionPath, r.Forbidden = adjustment.Unblockable(), adjustment.SelectionPath(), adjustment.Forbidden()
		if cmd.Flags().Changed("set") {
			verdict, err := adjustment.Check(splitVariables(g, *proposed...))
			if err != nil {
				return err
			}
			r.Proposed = &verdict
		}
		if cmd.Flags().Changed("cost") {
			costs, err := parseCosts(splitVariables(g, *prices...))
			if err != nil {
				return err
			}
			if r.Cheapest, err = adjustment.Cheapest(costs); err != nil {
				return err
			}
		}
		r.Sets, r.Complete = adjustment.List(limit)
		return out.emit(r, r.Document)
	}
	return cmd
}

func parseCosts(prices []string) (map[string]float64, error) {
	costs := map[string]float64{}
	for _, price := range prices {
		at := strings.LastIndex(price, "=")
		cost, err := strconv.ParseFloat(strings.TrimSpace(price[at+1:]), 64)
		if at < 0 || err != nil {
			return nil, usagef("--cost %s: write a name and a number, as in --cost age=1,genotype=40", price)
		}
		name := strings.Trim(price[:at], " \"`")
		if _, repeated := costs[name]; repeated {
			return nil, usagef("--cost gives %s two costs; keep one", name)
		}
		costs[name] = cost
	}
	return costs, nil
}

func newInstrumentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "instruments MODEL",
		Short:   "List the valid instruments, with each set to condition on",
		Example: `  ivbounds graph instruments noncompliance --x X --y Y`,
		Args:    cobra.ExactArgs(1),
	}
	flags := addEffectFlags(cmd)
	cmd.Flags().StringArrayVar(&flags.given, "given", nil, "`VARIABLES` that are conditioned on in any case")
	limitFlag := addLimitFlag(cmd, "conditioning sets, beyond one for each instrument")
	out := addOutputFlags(cmd, reportFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		limit, err := limitFlag()
		if err != nil {
			return err
		}
		g, effect, err := flags.read(cmd, args[0])
		if err != nil {
			return err
		}
		if len(effect.Treatments) > 1 || len(effect.Outcomes) > 1 {
			return usagef("an instrument is for one treatment and one outcome; choose them with --x and --y")
		}
		found, err := g.InstrumentSets(effect, limit)
		if err != nil {
			return err
		}
		r := report.Instruments{Effect: effect, InstrumentSets: found, Marks: report.MarksOf(g)}
		return out.emit(r, r.Document)
	}
	return cmd
}
