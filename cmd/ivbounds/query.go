package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/scm"
)

func init() { register("query", newQueryCommand) }

func newQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query MODEL QUERY",
		Short: "Answer a query from a full model, or from a diagram and data",
		Long: `Find the value of a probability, effect or counterfactual.

MODEL is a .scm file or a built-in model. Discrete and linear Gaussian models
are solved exactly. Anything else is estimated by Monte Carlo, with a standard error.

With --data, MODEL is a diagram (.dag), or a model of which only the diagram
is used. An identified query gets its estimate and formula, and any other gets bounds.`,
		Example: `  ivbounds query one-sided 'P(Y=1 | do(X=1)) - P(Y=1 | do(X=0))'
  ivbounds query two-sided 'P(Y(X=0)=0 | X=1, Y=1)'
  ivbounds query linear 'Cov(Z, Y) / Cov(Z, X)'
  ivbounds example lipid | ivbounds query mediation 'E[Y(Z=1, X(Z=0))] - E[Y(Z=0)]' --data -`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeModel,
	}
	withData := addDiagramQueryFlags(cmd)
	var options scm.Options
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed for Monte Carlo, or with --data for the folds of crossfit")
	cmd.Flags().Int64Var(&options.Draws, "draws", 0, "`number` of Monte Carlo draws (default 1000000, or fewer for a large model)")
	out := addOutputFlags(cmd, reportFormats...).withPercent()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if withData.given() {
			if cmd.Flags().Changed("draws") {
				return usagef("--draws applies to a full model, and not to an answer from --data")
			}
			withData.options.Seed = options.Seed
			return withData.run(cmd, args[0], args[1], out)
		}
		if err := withData.checkUnused(cmd, args[0]); err != nil {
			return err
		}
		if out.style.Percent {
			return usagef("--percent applies to an answer from --data; for a model, multiply the query by 100")
		}
		if cmd.Flags().Changed("draws") && (options.Draws < scm.MinDraws || options.Draws > scm.MaxDraws) {
			return usagef("--draws must be from %d to %d", scm.MinDraws, int64(scm.MaxDraws))
		}
		return queryModel(cmd, args[0], args[1], options, out)
	}
	return cmd
}

// queryModel reports the value of a query in a full model.
func queryModel(cmd *cobra.Command, path, text string, options scm.Options, out *output) error {
	model, err := readModel(cmd, path)
	if err != nil {
		return err
	}
	question, err := query.Parse(text, model.Scope())
	if err != nil {
		return fmt.Errorf("the query, %w", err)
	}
	var value report.ModelValue
	switch answer, err := model.Evaluate(cmd.Context(), question, options); {
	case errors.Is(err, scm.ErrUndefined):
		value = report.UndefinedModelValue(path, text, err)
	case err != nil:
		return err
	default:
		value = report.NewModelValue(path, text, answer)
	}
	return out.emit(value, value.Document)
}
