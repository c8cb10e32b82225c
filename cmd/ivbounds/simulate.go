package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

func init() { register("simulate", newSimulateCommand) }

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate MODEL",
		Short: "Draw a trial from a model, as CSV that analyze reads",
		Long: `Draw a trial from a model, as CSV that analyze reads.

MODEL is a .scm file, or one of these built-in scenarios:

  ` + strings.Join(slices.Concat(trials.ScenarioNames(), trials.OutcomeScenarioNames()), "\n  ") + `

"ivbounds example NAME" prints a scenario's model, and "ivbounds query" gives its true effects.`,
		Example: `  ivbounds simulate one-sided --n 500 --seed 7 --output trial.csv
  ivbounds simulate rare-events --n 1000000000 --counts
  ivbounds simulate defiers --n 10 --columns Kind,Z,X,Y`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeModel,
	}
	var s trials.Simulation
	var counts bool
	cmd.Flags().Int64Var(&s.N, "n", 1000, "number of `participants`")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 1, "seed for the random draws")
	cmd.Flags().BoolVar(&counts, "counts", false, "write a table of counts, not a row for each participant")
	cmd.Flags().StringSliceVar(&s.Columns, "columns", nil, "`variables` to record, latent ones included (default: all that are not latent)")
	addClusteringFlags(cmd, &s.Clustering)
	cmd.Flags().StringVar(&s.Z, "z", "Z", "the model's assignment `VARIABLE`, which a cluster shares")
	out := addOutputFlags(cmd, formatCSV)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if s.N < 1 || s.N > table.MaxParticipants {
			return usagef("--n must be from 1 to %d", int64(table.MaxParticipants))
		}
		if s.Model, err = readModel(cmd, args[0]); err != nil {
			return err
		}
		scope := s.Model.Scope()
		for i, name := range s.Columns {
			var ok bool
			if s.Columns[i], ok = scope.Find(strings.TrimSpace(name)); !ok {
				return usagef("--columns: unknown name %q; the variables are %v", name, scope)
			}
			if slices.Contains(s.Columns[:i], s.Columns[i]) {
				return usagef("--columns: %s is listed twice", query.QuoteName(s.Columns[i]))
			}
		}
		progress := startProgress("Simulating")
		defer progress.stop()
		if out.path != "" || !isTerminal(os.Stdout) {
			s.Progress = progress.update
		}
		return out.stream(func(w io.Writer) error {
			if counts {
				return s.WriteCounts(cmd.Context(), w)
			}
			return s.WriteRows(cmd.Context(), w)
		})
	}
	return cmd
}
