package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// commands holds a constructor for each subcommand, by its name.
var commands = map[string]func() *cobra.Command{}

// register adds a subcommand. Each command's file calls it from init.
func register(name string, newCommand func() *cobra.Command) { commands[name] = newCommand }

// release is the version of a release build, set by the linker.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "development"
}

// newRoot makes only the subcommand that args begin with, if they do. All their flags
// together take as long to make as a small job takes to run.
func newRoot(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:   "ivbounds",
		Short: "Sharp bounds on treatment effects in trials with noncompliance",
		Long: `ivbounds turns a trial's table of assignment (Z), treatment received (X) and
outcome (Y) into sharp bounds on the treatment's effect, and tests the instrument.

Exit status: 0 a report was written; 1 bad input or a limit; 2 bad flags or
arguments; 3 a test of "check" rejected.`,
		Example: `  ivbounds example
  ivbounds example vitamin-a | ivbounds analyze -`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	timeout := root.PersistentFlags().Duration("timeout", 0, "give up after this long, such as 30s or 5m (default no limit)")
	named := len(args) > 0 && commands[args[0]] != nil
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		if !named || name == args[0] {
			root.AddCommand(commands[name]())
		}
	}
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		supervise(cmd, timeout)
	}
	return root
}

// runError is an error from a command that had started work. Any other comes
// from cobra's reading of the command line.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

// supervise gives cmd and its subcommands the behaviour that all commands share.
func supervise(cmd *cobra.Command, timeout *time.Duration) {
	for _, sub := range cmd.Commands() {
		supervise(sub, timeout)
	}
	work := cmd.RunE
	if work == nil {
		// Left alone, cobra answers a mistyped subcommand with help and success.
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		return
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w; the form is: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout < 0 {
			return usagef("--timeout must not be negative")
		}
		if *timeout > 0 {
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), *timeout,
				fmt.Errorf("gave up after %v; raise --timeout or ask a smaller question", *timeout))
			defer cancel()
			cmd.SetContext(ctx)
		}
		if err := prepareOutput(cmd, args); err != nil {
			return runError{err}
		}
		if err := untilCancelled(cmd.Context(), func() error { return work(cmd, args) }); err != nil {
			return runError{err}
		}
		return nil
	}
}

// untilCancelled runs work, but abandons it if it ignores the end of ctx, as a
// read from a silent pipe does.
func untilCancelled(ctx context.Context, work func() error) error {
	const grace = 300 * time.Millisecond
	done := make(chan error, 1)
	go func() { done <- work() }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(grace):
			err = ctx.Err()
		}
	}
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return context.Cause(ctx)
	}
	return errors.New("interrupted")
}
