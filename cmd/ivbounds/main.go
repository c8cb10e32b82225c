// Command ivbounds bounds the causal effect of a treatment in a trial with
// noncompliance, tests the instrument, and answers questions about causal models.
//
// Run "ivbounds help" for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/report/page"
)

// Exit statuses.
const (
	exitOK       = 0
	exitFailure  = 1 // bad input, a limit, a failed write or a certificate that does not verify
	exitUsage    = 2 // bad flags or arguments
	exitRejected = 3 // a check rejected the model
)

// errRejected ends a command with exitRejected, after its report has said why.
var errRejected = errors.New("a check rejected the model")

// usageError is a mistake on the command line, as opposed to one in a file.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error that ends the command with exitUsage.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// spellFlags writes the options that a library's message names as flags.
func spellFlags(message string) string {
	return option.Spell(message, func(name string) string { return "--" + name })
}

func main() {
	if err := enterCall(); err != nil {
		fmt.Fprintln(os.Stderr, "ivbounds:", err)
		os.Exit(exitFailure)
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	status := run(ctx, os.Args[1:])
	stop()
	os.Exit(status)
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string) int {
	root := newRoot(args...)
	root.SetArgs(args)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return refuseRepeatedFlags(cmd, args) }
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errRejected):
		return exitRejected
	case errors.Is(err, syscall.EPIPE): // the reader, such as head, has all it wants
		return exitFailure
	}
	fmt.Fprintln(os.Stderr, "ivbounds:", page.PrintableLines(spellFlags(err.Error())))
	if errors.As(err, new(runError)) && !option.IsMistake(err) && !errors.As(err, new(usageError)) {
		return exitFailure
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}
