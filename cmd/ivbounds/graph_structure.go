package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/report"
)

// proseFormats are the formats of a result that has no table.
var proseFormats = append([]format{formatText, formatJSON}, fullFormats...)

func newSeparatedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "separated MODEL A B",
		Short: "Decide whether two sets of variables are d-separated",
		Long: `Decide whether the diagram makes A independent of B, and show an open path if not.
Each is a list with commas. A variable may be counterfactual, as in Y(X=1), and
a given one may have a value, as in X=1.`,
		Example: `  ivbounds graph separated chain Z Y --given X
  ivbounds graph separated noncompliance 'Y(X=1)' X --given Z`,
		Args: cobra.ExactArgs(3),
	}
	given := cmd.Flags().StringArray("given", nil, "condition on these `VARIABLES`")
	out := addOutputFlags(cmd, proseFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := readDiagram(cmd, args[0])
		if err != nil {
			return err
		}
		r := report.Separation{A: splitVariables(g, args[1]), B: splitVariables(g, args[2]), Given: splitVariables(g, *given...)}
		var terms [3][]dag.Term
		for i, list := range [][]string{r.A, r.B, r.Given} {
			if terms[i], err = parseTerms(g, list); err != nil {
				return err
			}
		}
		if r.Separation, err = g.SeparatedTerms(terms[0], terms[1], terms[2]); err != nil {
			return err
		}
		return out.emit(r, r.Document)
	}
	return cmd
}

func newImplicationsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "implications MODEL",
		Short:   "List the independencies that the diagram implies, and test them on data",
		Example: `  ivbounds graph implications markovian`,
		Args:    cobra.ExactArgs(1),
	}
	limitFlag := addLimitFlag(cmd, "independencies")
	joint := addJointFlags(cmd)
	var alpha float64
	addShareFlag(cmd, &alpha, "alpha", 0.05, "significance level, for all the tests together")
	out := addOutputFlags(cmd, reportFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		limit, err := limitFlag()
		if err != nil {
			return err
		}
		g, err := readDiagram(cmd, args[0])
		if err != nil {
			return err
		}
		list, complete, err := g.Implications(limit)
		if err != nil {
			return err
		}
		r := report.Implications{List: make([]report.Implication, len(list)), Complete: complete, Marks: report.MarksOf(g)}
		for i, claim := range list {
			r.List[i].Independence = claim
		}
		if joint.given() {
			data, notes, err := loadJoint(cmd, joint, args[0], g)
			if err != nil {
				return err
			}
			tests, err := dag.TestIndependencies(list, data.Joint, alpha)
			if err != nil {
				return err
			}
			r.AddTests(tests, alpha, data.Account, notes)
		}
		return out.emit(r, r.Document)
	}
	return cmd
}

func newCounterfactualsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "counterfactuals MODEL",
		Short:   "Write the diagram's assumptions in potential-outcome notation",
		Example: `  ivbounds graph counterfactuals noncompliance`,
		Args:    cobra.ExactArgs(1),
	}
	out := addOutputFlags(cmd, proseFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := readDiagram(cmd, args[0])
		if err != nil {
			return err
		}
		r := report.Restrictions{Marks: report.MarksOf(g)}
		if r.List, err = g.Restrictions(); err != nil {
			return err
		}
		return out.emit(r, r.Document)
	}
	return cmd
}

func newDrawCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "draw MODEL",
		Short: "Draw the diagram as DOT or SVG",
		Long: `Draw the diagram as DOT or SVG. The text format is dagitty's, which turns a
full model into its diagram.`,
		Example: `  ivbounds graph draw back-door --output diagram.svg`,
		Args:    cobra.ExactArgs(1),
	}
	out := addOutputFlags(cmd, formatDOT, formatSVG, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := readDiagram(cmd, args[0])
		if err != nil {
			return err
		}
		var drawing string
		switch out.format {
		case formatJSON:
			return out.emit(report.Drawing{Nodes: g.Nodes(), Edges: append([]dag.Edge{}, g.Edges()...)}, nil)
		case formatText:
			drawing = g.String()
		case formatDOT:
			drawing = g.DOT()
		default:
			if drawing, err = g.SVG(); err != nil {
				return err
			}
		}
		return out.stream(func(w io.Writer) error {
			_, err := io.WriteString(w, drawing)
			return err
		})
	}
	return cmd
}
