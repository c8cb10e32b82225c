package report_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/table"
)

func TestLongListsAreWrittenAsTheEncoderWouldWriteThem(t *testing.T) {
	strata := table.Numbered("S", table.MaxListedCells/8+1)
	strata.Levels[0] = "<\n  \"strata\": [\n    \"cells\": ["
	data, err := table.New(table.Numbered("Z", 2), table.Numbered("X", 2), table.Numbered("Y", 2), strata)
	if err != nil {
		t.Fatal(err)
	}
	for c := range data.Cells() {
		if err := data.Add(c, int64(10+c.Stratum%7+c.Z*c.X)); err != nil {
			t.Fatal(err)
		}
	}
	analysed, err := iv.Analyze(t.Context(), data, iv.Options{Interval: effect.NoInterval})
	if err != nil {
		t.Fatal(err)
	}
	checked, err := iv.Checks(t.Context(), data, iv.Options{Interval: effect.NoInterval})
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range []*iv.Result{analysed, checked} {
		var got, want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(result); err != nil {
			t.Fatal(err)
		}
		if err := report.WriteJSON(&got, result); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Errorf("with %d strata it wrote %d bytes in place of %d, and returned %v", len(result.Strata), got.Len(), want.Len(), err)
		}
	}
}
