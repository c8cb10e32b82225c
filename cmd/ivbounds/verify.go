package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
)

func init() { register("verify", newVerifyCommand) }

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify REPORT.json",
		Short: "Recheck a report's certificates in exact arithmetic, with no solver",
		Long: `Rechecks the JSON that analyze, check or "query --data" wrote with --certificate.
It rebuilds the problem from the report's own table, assumptions and questions.
Intervals, p-values and fitted bounds have no certificates, and are computed again.
The exit status is 1 if anything is not confirmed.`,
		Example: `  ivbounds example lipid | ivbounds analyze - --certificate --format json | ivbounds verify -`,
		Args:    cobra.ExactArgs(1),
	}
	out := addOutputFlags(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, source := "standard input", cmd.InOrStdin()
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			name, source = args[0], file
		}
		// PowerShell's redirection writes UTF-16 with a byte-order mark.
		v, err := verifyReports(cmd.Context(), transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return out.emit(v, func() *page.Document { return report.Verification(v.Verified, v.Reports, v.FailedGroups) })
	}
	return cmd
}

// A verification totals what was confirmed in a file of reports.
type verification struct {
	Schema  int  `json:"schema"`
	Proved  bool `json:"verified"`
	Reports int  `json:"reports"`
	// FailedGroups counts the lines that hold an error in place of a result.
	FailedGroups int `json:"failed_groups"`
	effect.Verified
}

func verifyReports(ctx context.Context, source io.Reader) (verification, error) {
	total := verification{Schema: effect.Schema, Proved: true}
	for decoder := json.NewDecoder(source); ; {
		var text json.RawMessage
		switch err := decoder.Decode(&text); {
		case errors.Is(err, io.EOF) && total.Reports > 0:
			return total, nil
		case errors.Is(err, io.EOF):
			return total, errors.New("it holds no report to verify")
		case err != nil:
			return total, fmt.Errorf("it is not whole JSON (%w); write it with --certificate --format json", err)
		}
		if err := total.add(ctx, text); err != nil {
			return total, err
		}
	}
}

func (v *verification) add(ctx context.Context, text json.RawMessage) error {
	var kind struct {
		Group, Error                  *string
		Data, Diagram, Bounds, Checks *struct{ json.RawMessage }
	}
	if err := json.Unmarshal(text, &kind); err != nil {
		return fmt.Errorf("it is not a report: %w", err)
	}
	switch {
	case kind.Error != nil && kind.Bounds == nil && kind.Checks == nil:
		v.FailedGroups++
		return nil
	case kind.Data == nil || kind.Checks == nil && kind.Diagram == nil:
		return errors.New(`it is not a report of analyze, check or "query --data"`)
	}
	var result iv.Result
	var proved effect.Verified
	err := json.Unmarshal(text, &result)
	if err == nil {
		proved, err = iv.Verify(ctx, &result)
	}
	if err != nil && kind.Group != nil {
		return fmt.Errorf("group %s is not verified: %w", *kind.Group, err)
	} else if err != nil {
		return fmt.Errorf("not verified: %w", err)
	}
	v.Reports++
	v.Bounds += proved.Bounds
	v.Checks += proved.Checks
	v.Estimates += proved.Estimates
	v.Recomputed += proved.Recomputed
	v.Unconfirmed += proved.Unconfirmed
	return nil
}
