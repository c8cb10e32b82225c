package main

import (
	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/trials"
)

// addRoleFlags adds --z, --x and --y, which name a model's variables. It comes after [addAskFlags].
func addRoleFlags(cmd *cobra.Command, trial *trials.Trial) {
	cmd.Flags().Lookup("contrast").Usage = "compare the treatments `HI,LO` (default the last with the first)"
	cmd.Flags().StringVar(&trial.Z, "z", "Z", "the model's assignment `VARIABLE`")
	cmd.Flags().StringVar(&trial.X, "x", "X", "the model's treatment `VARIABLE`")
	cmd.Flags().StringVar(&trial.Y, "y", "Y", "the model's outcome `VARIABLE`")
}

// addStudyFlags adds the flags of a command that simulates trials and gives each an interval.
func addStudyFlags(cmd *cobra.Command, method *infer.Method, level *float64, replicates *int, seed *uint64) {
	addChoiceFlag(cmd, method, "interval", "interval method, by default the one that analyze would choose", infer.Likelihood, infer.CrossFit, infer.Exact)
	addShareFlag(cmd, level, "level", effect.DefaultLevel, "confidence level")
	cmd.Flags().IntVar(replicates, "replicates", 0, "`number` of trials to simulate in each setting (default: enough for a quick answer)")
	cmd.Flags().Uint64Var(seed, "seed", 1, "seed for the random draws")
}

// addClusteringFlags adds the flags of a simulated cluster-randomised trial.
func addClusteringFlags(cmd *cobra.Command, clustering *trials.Clustering) {
	cmd.Flags().Int64Var(&clustering.Size, "cluster-size", 0, "randomise clusters of this many `participants`")
	cmd.Flags().Float64Var(&clustering.Correlation, "icc", 0, "intraclass `correlation` within those clusters, such as 0.05")
	cmd.MarkFlagsRequiredTogether("cluster-size", "icc")
}

// refuseFlags reports the first of these flags that was given.
func refuseFlags(cmd *cobra.Command, reason string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return usagef("--%s %s", name, reason)
		}
	}
	return nil
}
