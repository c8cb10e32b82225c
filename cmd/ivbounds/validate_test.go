package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/table"
	"github.com/ivbounds/ivbounds/trials"
)

func TestValidateFailsOnAWrongBound(t *testing.T) {
	cmd := newValidateCommand(trials.ValidateOptions{Analyze: func(ctx context.Context, data *table.Table, options iv.Options) (*iv.Result, error) {
		result, err := iv.Analyze(ctx, data, options)
		if err == nil {
			result.Bounds[0].Upper, result.Bounds[0].Exact = 0.25, &bounds.Fractions{Lower: "3/20", Upper: "1/4"}
		}
		return result, err
	}})
	var report strings.Builder
	cmd.SetOut(&report)
	cmd.SetErr(io.Discard)
	cmd.SetArgs([]string{"one-sided", "--n", "100", "--replicates", "50"})
	if err := cmd.ExecuteContext(t.Context()); err == nil || err.Error() != "a guarantee failed; the report says which" {
		t.Errorf("got error %v", err)
	}
	for _, want := range []string{"FAILED", "is truly 3/10", "gives 9/20, not 1/4"} {
		if !strings.Contains(strings.Join(strings.Fields(report.String()), " "), want) {
			t.Errorf("the report lacks %q:\n%s", want, report.String())
		}
	}
}
