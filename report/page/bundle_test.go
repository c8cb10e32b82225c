package page

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/report/chart"
)

func TestBundleKeepsEveryDigitAndPutsTheMainFigureFirst(t *testing.T) {
	data := Table{Columns: []string{"arm", "bounds"}}
	data.Add("007", Range(1.0/3, math.Inf(1)))
	data.Add("=A1", math.NaN())
	d := sample()
	d.Add(Data(data), Warningf("Doubt."), Figure{Caption: "other", Chart: chart.Forest{}}, Figure{Caption: "main", Chart: chart.Bars{}, Main: true})
	b, err := NewBundle(d, Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := []bundleColumn{{"arm", false, "007\n=A1\n"}, {"bounds lower", true, "0.3333333333333333\n\n"}, {"bounds upper", true, "+Inf\n\n"}}
	if !slices.Equal(b.Table, want) || !slices.Equal(b.Warnings, []string{"Doubt."}) {
		t.Errorf("got the table %+v and the warnings %q", b.Table, b.Warnings)
	}
	if strings.Contains(b.Brief, "Methods") || !strings.Contains(b.Full, "Methods") {
		t.Errorf("the brief report is\n%s\nand the full one\n%s", b.Brief, b.Full)
	}
	var drawing struct{ Texts []struct{ Words string } }
	if err := json.Unmarshal([]byte(b.Figures[0].Drawing), &drawing); err != nil || drawing.Texts[0].Words != "main" {
		t.Errorf("the first figure has %v, error %v", drawing.Texts, err)
	}
}
