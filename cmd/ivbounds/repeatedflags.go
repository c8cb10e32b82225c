package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeatedFlags refuses a flag that takes one value but was given two, of
// which the parser would silently keep the last.
func refuseRepeatedFlags(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing {
		return nil
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	first := make(map[string]string)
	return flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		switch flag.Value.(type) {
		case pflag.SliceValue, targetsFlag:
			return nil
		}
		earlier, repeated := first[flag.Name]
		if repeated && earlier != value {
			return usagef("--%s is given twice, as %q and as %q: keep one", flag.Name, earlier, value)
		}
		first[flag.Name] = value
		return nil
	})
}
