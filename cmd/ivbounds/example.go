package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

func init() { register("example", newExampleCommand) }

func newExampleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "example [NAME]",
		Short: "Print a built-in trial, model or diagram, or list them with their sources",
		Example: `  ivbounds example
  ivbounds example lipid --output lipid.csv`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				for _, e := range ivbounds.Examples() {
					names = append(names, cobra.CompletionWithDesc(e.Name, string(e.Kind)))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	out := addOutputFlags(cmd, formatText)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return out.emit(nil, func() *page.Document { return report.Examples(ivbounds.Examples()) })
		}
		example, err := ivbounds.FindExample(args[0])
		if err != nil {
			return usageError{err}
		}
		return out.stream(func(w io.Writer) error {
			_, err := io.WriteString(w, example.Text)
			return err
		})
	}
	return cmd
}
