package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// written is a document's text, with each run of spaces and line breaks as one space.
func written(t *testing.T, d *page.Document, format report.Format) string {
	t.Helper()
	var out strings.Builder
	if err := report.Write(&out, d, format, report.Options{}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func analysis(t *testing.T, options iv.Options, style report.Style, counts ...int64) *page.Document {
	return report.Analysis(must(iv.Analyze(t.Context(), must(table.FromCounts(table.Binary, counts...)), options)), style)
}

func checkHas(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the report lacks %q:\n%s", phrase, text)
		}
	}
}

func TestEveryReportUsesTheLabels(t *testing.T) {
	flu := must(table.FromCounts(table.Binary, 1027, 99, 233, 30, 935, 84, 422, 31))
	flu.Z.Label, flu.X.Label, flu.Y.Label = "Letter", "Vaccinated", "Admitted"
	style := report.Style{Title: "Table 2", Percent: true}
	targets := []iv.Target{iv.ACE, iv.Mean, iv.RR, iv.ATT, iv.PN, iv.PS, iv.Increase}
	letterOrFlag := regexp.MustCompile(`\b[ZXY]\b[= ]| --[a-z]`)
	for name, d := range map[string]*page.Document{
		"analysis":    report.Analysis(must(iv.Analyze(t.Context(), flu, iv.Options{Targets: targets, Ladder: true})), style),
		"checks":      report.Checks(must(iv.Checks(t.Context(), flu, iv.Options{Assume: []string{"monotone"}})), style),
		"sensitivity": report.Sensitivity(must(iv.Sensitivity(t.Context(), flu, iv.SensitivityOptions{Over: "defiers", Points: 3})), style),
	} {
		for _, format := range []report.Format{report.Text, report.Markdown, report.SVG} {
			if format == report.SVG && name == "checks" {
				continue
			}
			text := written(t, d, format)
			checkHas(t, text, "Admitted")
			if format != report.SVG {
				checkHas(t, text, "Table 2", "Vaccinated")
			}
			// Cox and Shi's initial is the only X left.
			if found := letterOrFlag.FindString(strings.ReplaceAll(text, "Shi X", "")); found != "" {
				t.Errorf("the %s in %s has %q:\n%s", name, format, found, text)
			}
		}
	}
}

func TestComparisonsAndCutsSayWhatTheyMean(t *testing.T) {
	const file = "arm,dose,score,n\n0,0,10,30\n0,0,70,10\n1,40,10,8\n1,100,10,12\n1,100,70,20\n"
	options := input.Options{Z: input.Variable{Column: "arm"}, X: input.Variable{Column: "dose", Cuts: []float64{80}}, Y: input.Variable{Column: "score>50"}}
	data := must(input.Read(t.Context(), input.Stream("doses.csv", strings.NewReader(file)), options))
	text := written(t, report.Analysis(must(iv.Analyze(t.Context(), data.Table, iv.Options{})), report.Style{}), report.Markdown)
	checkHas(t, strings.ReplaceAll(text, `\`, ""), "dose (≥80 vs <80) on the probability that score>50", "P(dose≥80, not score>50 | arm=0)", "32/40 (80.0%)")
}

func TestTheIntervalDecidesTheConclusion(t *testing.T) {
	ace := iv.Options{Targets: []iv.Target{iv.ACE}}
	small := written(t, analysis(t, ace, report.Style{}, 4, 6, 0, 0, 1, 0, 6, 3), report.Text)
	checkHas(t, small, "do not show whether", "below zero, but that may be chance")
	large := written(t, analysis(t, ace, report.Style{}, 400, 600, 0, 0, 100, 0, 600, 300), report.Text)
	checkHas(t, large, "Y=1 is negative (95% interval")
}

// The risk without treatment is 14/172 = 0.081395, which would be 0.0813 if rounded down.
func TestAPointIsOneNumberInEveryFormat(t *testing.T) {
	mean := iv.Options{Targets: []iv.Target{iv.Mean}}
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML, report.RTF, report.CSV} {
		text := written(t, analysis(t, mean, report.Style{}, 158, 14, 0, 0, 52, 12, 23, 78), format)
		if !strings.Contains(text, "0.0814") || strings.Contains(text, "0.0813") {
			t.Errorf("in %s:\n%s", format, text)
		}
	}
	checkHas(t, written(t, analysis(t, mean, report.Style{Percent: true}, 158, 14, 0, 0, 52, 12, 23, 78), report.Text), "is 8.14%", " 46.41 ")
}

func TestAWeakInstrumentIsAWarning(t *testing.T) {
	for counts, want := range map[[8]int64]string{
		{40, 40, 10, 10, 36, 40, 12, 12}: "meaningless", // uptake 20% and 24%
		{40, 40, 10, 10, 32, 32, 18, 18}: "unstable",    // 20% and 36%: F is about 6.5
		{40, 40, 10, 10, 28, 28, 22, 22}: "",            // 20% and 44%: F is about 14
		{2, 2, 0, 0, 0, 0, 1, 3}:         "",            // everyone complies
	} {
		bundle := must(page.NewBundle(analysis(t, iv.Options{}, report.Style{}, counts[:]...), page.Options{}))
		if got := strings.Join(bundle.Warnings, ""); !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%v: got the warnings %q, want %q", counts, got, want)
		}
	}
}
