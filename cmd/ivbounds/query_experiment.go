package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/table"
)

// loadSamples reads --data and each --experiment, with the same flags. Beside an
// experiment, a file needs only the columns that were set in it.
func (q *diagramQuery) loadSamples(cmd *cobra.Command, diagramPath string, g *dag.Graph) (*table.Joint, error) {
	samples, paths := []effect.Experiment{{}}, []string{q.path}
	for _, text := range q.experiments {
		names, path, _ := strings.Cut(text, "=")
		set := splitVariables(g, names)
		if path == "" || len(set) == 0 || slices.ContainsFunc(set, func(name string) bool { return !slices.Contains(g.Observed(), name) }) {
			return nil, usagef("--experiment %q must name the measured variables that were set, and then a file, as in X=trial.csv", text)
		}
		samples, paths = append(samples, effect.Experiment{Set: set}), append(paths, path)
	}
	for i, path := range paths {
		if path == "-" && (diagramPath == "-" || slices.Contains(paths[:i], "-")) {
			return nil, usagef("the diagram, --data and --experiment cannot share standard input; put all but one in files")
		}
		var variables []input.JointVariable
		for _, name := range g.Observed() {
			node, _ := g.Node(name)
			optional := len(paths) > 1 && !slices.Contains(samples[i].Set, name)
			variables = append(variables, input.JointVariable{Name: name, Size: node.Levels, Optional: optional})
		}
		// A column for a selected variable is read only to see that it agrees.
		for _, name := range g.Selected() {
			variables = append(variables, input.JointVariable{Name: name, Optional: true})
		}
		flags := *q.jointFlags
		flags.path = path
		data, err := flags.load(cmd, variables)
		if err != nil {
			return nil, err
		}
		samples[i].Data = data.Joint
	}
	q.options.Experiments = samples[1:]
	return samples[0].Data, nil
}
