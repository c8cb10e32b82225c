package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/table"
)

func init() { register("derive", newDeriveCommand) }

// deriveFlags describe the trial for which to derive formulas.
type deriveFlags struct {
	iv.DeriveOptions
	shape  string
	levels [3][]string
}

func newDeriveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "derive [MODEL QUERY]",
		Short: "Write the bounds and the testable inequalities as formulas",
		Long: `Write the bounds as the greatest and least of linear formulas in a table's
probabilities, with the inequalities that the model implies. They hold for every
trial of one --shape, or for all data on the diagram MODEL.`,
		Example: `  ivbounds derive --shape 2x2x2
  ivbounds derive --assume monotone --target cace --format latex
  ivbounds derive --shape 3x2x2 --output bounds.R
  echo 'dag { X -> M -> Y; X -> Y; M <-> Y }' | ivbounds derive - 'E[Y(X=1, M=0)] - E[Y(X=0, M=0)]'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 0 && len(args) != 2 {
				return errors.New("give a MODEL and a QUERY in quotes, or neither and a --shape")
			}
			return nil
		},
	}
	var f deriveFlags
	cmd.Flags().StringVar(&f.shape, "shape", "2x2x2", "levels of Z, X and Y, as `QxKxM`")
	for i, name := range []string{"z", "x", "y"} {
		cmd.Flags().StringSliceVar(&f.levels[i], name+"-levels", nil, "`labels` of "+strings.ToUpper(name)+", lowest first (default 0, 1, …)")
	}
	cmd.Flags().BoolVar(&f.TwoSample, "two-sample", false, "X and Y are measured in separate samples")
	addAskFlags(cmd, &f.Targets, &f.Queries, &f.Contrast, "ace")
	cmd.Flags().StringArrayVar(&f.Assume, "assume", nil, "an `ASSUMPTION` about everyone, repeatable: monotone, monotone-response or 'Y(X=1) <= Y(X=0)'")
	completeFlag(cmd, "assume", effect.Monotone, effect.MonotoneResponse)
	out := addOutputFlags(cmd, formatText, formatLaTeX, formatR, formatJSON)
	_ = cmd.Flags().MarkHidden("digits") // formulas are exact; the flag was just added, so this cannot fail
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := f.derive(cmd, args)
		if errors.Is(err, bounds.ErrFormulasTooLarge) || errors.Is(err, bounds.ErrNoFormula) {
			instead := "analyze"
			if len(args) > 0 {
				instead = "query --data"
			}
			return fmt.Errorf("%w\nFor the bounds on your own data, use ivbounds %s", err, instead)
		} else if err != nil {
			return err
		}
		return out.stream(func(w io.Writer) error {
			switch out.format {
			case formatLaTeX:
				return report.WriteFormulasLaTeX(w, d)
			case formatR:
				return report.WriteFormulasR(w, d)
			case formatJSON: // on one line, since indenting would give each weight its own
				encoder := json.NewEncoder(w)
				encoder.SetEscapeHTML(false)
				return encoder.Encode(d)
			default:
				return report.WriteFormulas(w, d)
			}
		})
	}
	return cmd
}

func (f *deriveFlags) derive(cmd *cobra.Command, args []string) (*iv.Derivation, error) {
	if len(args) == 0 {
		if err := f.setLevels(cmd.Flags().Changed("shape")); err != nil {
			return nil, err
		}
		return iv.Derive(cmd.Context(), f.DeriveOptions)
	}
	trialOnly := []string{"shape", "z-levels", "x-levels", "y-levels", "two-sample", "target", "query", "contrast"}
	if i := slices.IndexFunc(trialOnly, cmd.Flags().Changed); i >= 0 {
		return nil, usagef("--%s is for a plain trial; with a MODEL, the diagram gives the levels and QUERY the question", trialOnly[i])
	}
	g, err := readDiagram(cmd, args[0])
	if err != nil {
		return nil, err
	}
	return iv.DeriveDiagram(cmd.Context(), g, args[1], f.Assume...)
}

func (f *deriveFlags) setLevels(shapeGiven bool) error {
	shape, err := table.ParseShape(f.shape)
	if err != nil {
		return usagef("--shape: %w", err)
	}
	sizes := []int{shape.Arms, shape.Treatments, shape.Outcomes}
	for i, v := range []*table.Variable{&f.Z, &f.X, &f.Y} {
		*v = table.Numbered("ZXY"[i:i+1], sizes[i])
		if labels := f.levels[i]; labels != nil {
			if shapeGiven && len(labels) != sizes[i] {
				return usagef("--%s-levels has %d labels, but --shape %v needs %d", strings.ToLower(v.Name), len(labels), shape, sizes[i])
			}
			v.Levels = labels
		}
	}
	return nil
}
