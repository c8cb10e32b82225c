package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

// diagramQuery holds the flags of "query" that come with --data.
type diagramQuery struct {
	*jointFlags
	options     effect.Options
	solver      func() (lp.Solver, error)
	experiments []string
	names       []string
}

// addDiagramQueryFlags must be called before cmd has any other flag.
func addDiagramQueryFlags(cmd *cobra.Command) *diagramQuery {
	q := &diagramQuery{jointFlags: addJointFlags(cmd), solver: addSolverFlag(cmd)}
	q.addSampling(cmd)
	addIntervalFlags(cmd, &q.options.Interval, &q.options.Level)
	addCertificateFlag(cmd, &q.options.Certificate)
	cmd.Flags().StringArrayVar(&q.options.Assume, "assume", nil,
		"an `ASSUMPTION`, repeatable: monotone, monotone-response, 'defiers<=0.05', 'Y(X=1) <= Y(X=0)' or 'P(Y(X=1) < Y(X=0)) <= 0.01'")
	cmd.Flags().StringArrayVar(&q.experiments, "experiment", nil, "further data in which a variable was set at random, as `X=FILE` (repeatable)")
	cmd.Flags().Float64Var(&q.options.Effort, "effort", 1, "`times` the usual work to spend on a hard diagram")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { q.names = append(q.names, flag.Name) })
	return q
}

// checkUnused refuses what needs --data when there is none.
func (q *diagramQuery) checkUnused(cmd *cobra.Command, path string) error {
	if extension(path) == "dag" {
		return usagef(`a diagram gives no value without --data; for the formula alone, use "ivbounds graph identify"`)
	}
	for _, name := range q.names {
		if cmd.Flags().Changed(name) {
			return usagef("--%s needs --data, with a file to read", name)
		}
	}
	return nil
}

// run reports the estimate or the bounds of a query from a diagram and data.
func (q *diagramQuery) run(cmd *cobra.Command, path, text string, out *output) error {
	g, err := readDiagram(cmd, path)
	if err != nil {
		return err
	}
	if q.options.Solver, err = q.solver(); err != nil {
		return err
	}
	data, err := q.loadSamples(cmd, path, g)
	if err != nil {
		return err
	}
	progress := startProgress("Solving")
	q.options.Progress = progress.spin
	answer, err := effect.Query(cmd.Context(), g, data, text, q.options)
	progress.stop()
	if err != nil {
		return err
	}
	return out.emit(answer, func() *page.Document { return report.Query(answer, out.style) })
}
