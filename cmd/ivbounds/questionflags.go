package main

import (
	"errors"
	"math/big"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// addAskFlags adds --target, --query and --contrast. The help names the default targets.
func addAskFlags(cmd *cobra.Command, targets *[]iv.Target, queries, contrast *[]string, defaults string) {
	var names []string
	for _, target := range iv.Targets() {
		names = append(names, string(target))
	}
	cmd.Flags().Var(targetsFlag{choice[iv.Target]{new(iv.Target), names}, targets}, "target",
		"what to bound, repeatable: "+strings.Join(names, ", ")+" (default "+defaults+")")
	completeFlag(cmd, "target", names...)
	cmd.Flags().StringArrayVar(queries, "query", nil, "bound any `EXPR`, such as 'P(Y(X=1) > Y(X=0))'; repeatable")
	cmd.Flags().StringSliceVar(contrast, "contrast", nil, "compare the treatments `HI,LO` (default each with the lowest)")
}

// targetsFlag collects choices, given one at a time or with commas between them.
type targetsFlag struct {
	choice[iv.Target]
	chosen *[]iv.Target
}

func (f targetsFlag) Set(words string) error {
	for word := range strings.SplitSeq(words, ",") {
		if err := f.choice.Set(strings.TrimSpace(word)); err != nil {
			return err
		}
		*f.chosen = append(*f.chosen, *f.target)
	}
	return nil
}

// addAssumeFlag adds --assume.
func addAssumeFlag(cmd *cobra.Command, assume *[]string) {
	cmd.Flags().StringArrayVar(assume, "assume", nil, "an `ASSUMPTION`, repeatable: monotone, monotone-response, 'defiers<=0.05', "+
		"'direct-effect<=0.05', 'missing<=0.1', 'Y(X=1) <= Y(X=0)' or 'P(Y(X=1) < Y(X=0)) <= 0.01'")
	completeFlag(cmd, "assume", effect.Monotone, effect.MonotoneResponse, effect.DefierShare+"<=", effect.DirectShare+"<=", effect.MissingGap+"<=")
}

// addCensoringFlag adds --censoring, which leaves *censoring empty unless it is given.
func addCensoringFlag(cmd *cobra.Command, censoring *table.Censoring) {
	addChoiceFlag(cmd, censoring, "censoring", "what is assumed of censoring, by default that it is independent",
		table.IndependentCensoring, table.AnyCensoring)
}

// addMarginFlag adds --margin, which leaves *margin nil unless it is given.
func addMarginFlag(cmd *cobra.Command, margin **big.Rat) {
	cmd.Flags().Func("margin", "compare with this non-inferiority or relevance `MARGIN` in place of no effect", func(text string) error {
		value, ok := table.ParseNumber(text)
		if !ok {
			return errors.New("give a number, such as -0.1")
		}
		*margin = value
		return nil
	})
}

// addSolverFlag adds --solver, and returns what finds the chosen one.
func addSolverFlag(cmd *cobra.Command) func() (lp.Solver, error) {
	names := lp.SolverNames()
	name := names[0]
	addChoiceFlag(cmd, &name, "solver", "linear programming solver", names...)
	return func() (lp.Solver, error) { return lp.SolverNamed(name) }
}
