package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

// An identification is the result for an effect or for a counterfactual.
type identification interface {
	Document() *page.Document
	LaTeXSource() string
}

func newIdentifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "identify MODEL [QUERY]",
		Short: "Derive the formula for an effect or a counterfactual, or show why there is none",
		Example: `  ivbounds graph identify front-door --x X --y Y
  ivbounds graph identify front-door 'E[Y(X=1) - Y(X=0) | X=1]'
  ivbounds graph identify markovian --x X,Z2 --format latex`,
		Args: cobra.RangeArgs(1, 2),
	}
	flags := addEffectFlags(cmd)
	cmd.Flags().StringArrayVar(&flags.given, "given", nil, "the effect within strata of these `VARIABLES`")
	out := addOutputFlags(cmd, append([]format{formatText, formatJSON, formatLaTeX}, fullFormats...)...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := readDiagram(cmd, args[0])
		if err != nil {
			return err
		}
		r, err := identify(g, flags, args[1:])
		if err != nil {
			return err
		}
		if out.format != formatLaTeX {
			return out.emit(r, r.Document)
		}
		return out.stream(func(w io.Writer) error {
			_, err := fmt.Fprintln(w, r.LaTeXSource())
			return err
		})
	}
	return cmd
}

// identify answers for a query if there is one, and otherwise for what the flags name.
func identify(g *dag.Graph, flags *effectFlags, queries []string) (identification, error) {
	if len(queries) > 0 {
		if flags.x != nil || flags.y != nil || flags.given != nil {
			return nil, usagef("a query says what to identify; leave out --x, --y and --given")
		}
		needed, err := g.ParseCounterfactuals(queries[0])
		if err != nil {
			return nil, err
		}
		return report.IdentifyCounterfactuals(g, queries[0], needed)
	}
	outcomes, given := splitVariables(g, flags.y...), splitVariables(g, flags.given...)
	isTerm := func(text string) bool {
		_, isName := g.Node(text)
		return !isName && strings.ContainsAny(text, "(=")
	}
	if !slices.ContainsFunc(slices.Concat(outcomes, given), isTerm) {
		effect, err := flags.effect(g)
		if err != nil {
			return nil, err
		}
		return report.IdentifyEffect(g, effect)
	}
	if flags.x != nil || !slices.ContainsFunc(outcomes, isTerm) {
		return nil, usagef("with values or counterfactuals, write a query after the diagram, as in 'E[Y(X=1) | Z=0]'")
	}
	var c dag.Counterfactual
	var err error
	if c.Of, err = parseTerms(g, outcomes); err != nil {
		return nil, err
	}
	if c.Given, err = parseTerms(g, given); err != nil {
		return nil, err
	}
	return report.IdentifyCounterfactuals(g, c.String(), []dag.Counterfactual{c})
}
