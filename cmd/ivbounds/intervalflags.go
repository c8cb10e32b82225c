package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
)

// addIntervalFlags adds --interval and --level.
func addIntervalFlags(cmd *cobra.Command, method *infer.Method, level *float64) {
	addChoiceFlag(cmd, method, "interval", "interval method, by default the shortest that holds its level",
		infer.Likelihood, infer.CrossFit, infer.Exact, effect.NoInterval)
	addShareFlag(cmd, level, "level", effect.DefaultLevel, "confidence level")
}

// addFoldSeedFlag adds --seed, for a command whose only random step is cross-fitting.
func addFoldSeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", infer.DefaultSeed, "seed for dealing participants into the folds of crossfit")
}

func addCertificateFlag(cmd *cobra.Command, certificate *bool) {
	cmd.Flags().BoolVar(certificate, "certificate", false, "put proofs in the JSON, for \"ivbounds verify\"")
}

// addShareFlag adds a flag whose value lies strictly between 0 and 1.
func addShareFlag(cmd *cobra.Command, target *float64, name string, value float64, usage string) {
	*target = value
	cmd.Flags().Var((*shareFlag)(target), name, usage)
}

type shareFlag float64

func (f *shareFlag) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }
func (*shareFlag) Type() string     { return "share" }

func (f *shareFlag) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value > 0 && value < 1) {
		return errors.New("give a number between 0 and 1, such as 0.95 for 95%")
	}
	*f = shareFlag(value)
	return nil
}
