package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

func init() { register("check", newCheckCommand) }

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Test the instrument and any assumptions, for pipelines",
		Long: `Tests whether any population could have given the data. The exit status is 3 if a
test of what is assumed rejects at --alpha, in any group. Where there is no
p-value, a violated inequality counts as a rejection. Monotonicity counts only
if it is assumed.`,
		Example: `  ivbounds example lipid | ivbounds check -
  ivbounds check --counts 1027,99,233,30,935,84,422,31 --assume monotone`,
	}
	var options iv.Options
	addAssumeFlag(cmd, &options.Assume)
	addShareFlag(cmd, &options.Alpha, "alpha", 0.05, "reject at this significance level")
	addChoiceFlag(cmd, &options.Interval, "interval", "none skips the p-values, which are otherwise the same",
		infer.Likelihood, infer.Exact, effect.NoInterval)
	addCertificateFlag(cmd, &options.Certificate)
	solver := addSolverFlag(cmd)
	data := addDataFlags(cmd).withGroups()
	out := addOutputFlags(cmd, reportFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Solver, err = solver(); err != nil {
			return err
		}
		if err := checkCertificateFormat(options, out); err != nil {
			return err
		}
		if data.grouped() {
			groups, err := data.loadGroups(cmd, args)
			if err != nil {
				return err
			}
			return checkGroups(cmd.Context(), groups, options, out)
		}
		loaded, err := data.load(cmd, args)
		if err != nil {
			return err
		}
		result, err := analyseTable(cmd.Context(), iv.Checks, loaded, options)
		if err != nil {
			return err
		}
		err = out.emit(result, func() *page.Document { return report.Checks(result, out.style) })
		return rejection(result.Rejected(), err)
	}
	return cmd
}

func checkGroups(ctx context.Context, groups *input.Groups, options iv.Options, out *output) error {
	rejected := false
	each := func(visit func(int, *iv.Result, error) error) error {
		return eachGroup(ctx, iv.Checks, groups, options, func(i int, result *iv.Result, err error) error {
			rejected = rejected || (err == nil && result.Rejected())
			return visit(i, result, err)
		})
	}
	if out.format == formatJSON {
		err := out.emitJSONLines(nil, func(encoder *json.Encoder) error {
			return each(func(i int, result *iv.Result, err error) error { return encodeGroup(encoder, groups, i, result, err) })
		})
		return rejection(rejected, err)
	}
	checks := report.NewGroupChecks(groups, out.style)
	err := each(func(i int, result *iv.Result, err error) error {
		checks.Add(i, result, err)
		return nil
	})
	if err != nil {
		return err
	}
	return rejection(rejected, out.emitDocument(checks.Document()))
}

// rejection is how the command ends, once it has tried to write its report.
func rejection(rejected bool, err error) error {
	if err == nil && rejected {
		return errRejected
	}
	return err
}
