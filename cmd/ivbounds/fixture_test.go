package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// mainWithFixture is the program with one more command, through which
// output.txtar tests what all commands share, failures included.
func mainWithFixture() {
	register("emit", newFixtureCommand)
	main()
}

func newFixtureCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "emit [FILE]", Args: cobra.MaximumNArgs(1)}
	out := addOutputFlags(cmd, reportFormats...).withPlot()
	var mishap string
	addChoiceFlag(cmd, &mishap, "mishap", "what goes wrong", "fail", "hang", "reject")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := io.Copy(io.Discard, cmd.InOrStdin()); err != nil {
			return err
		}
		switch mishap {
		case "reject":
			return errRejected
		case "fail", "hang":
			return out.stream(func(w io.Writer) error {
				_, err := io.WriteString(w, strings.Repeat("half", 1<<16))
				if mishap == "hang" {
					select {}
				}
				return errors.Join(err, errors.New("it broke"))
			})
		}
		span := chart.Span{Lower: -0.194623, Upper: 0.005394}
		return out.emit(span, func() *page.Document {
			table := page.Table{Columns: []string{"Bounds"}}
			table.Add(page.Range(span.Lower, span.Upper))
			return page.New("Fixture", table, page.Figure{Chart: chart.Forest{Rows: []chart.Row{{Value: &span}}}})
		})
	}
	return cmd
}
