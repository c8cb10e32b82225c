package report_test

import (
	"context"
	"log"
	"os"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// A Word report, in words of your own.
func Example() {
	lipid, err := table.FromCounts(table.Binary, 158, 14, 0, 0, 52, 12, 23, 78)
	if err != nil {
		log.Fatal(err)
	}
	lipid.Z.Label, lipid.X.Label, lipid.Y.Label = "Arm", "Cholestyramine taken", "Cholesterol fell"
	result, err := iv.Analyze(context.Background(), lipid, iv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	style := report.Style{Title: "Table 14.2.1", Percent: true}
	file, err := os.Create("lipid.docx")
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Write(file, report.Analysis(result, style), report.DOCX, report.Options{}); err != nil {
		log.Fatal(err)
	}
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
}

// A document of your own is rounded and laid out like the others.
func ExampleWrite() {
	trials := page.Table{Columns: []string{"Trial", "Bounds"}, Footnotes: []page.Text{page.Words("Rounded outwards.")}}
	trials.Add("Lipid", page.Range(0.391332, 0.779211))
	trials.Add("Vitamin A", page.Range(-0.194623, 0.005394))
	if err := report.Write(os.Stdout, page.New("", trials), report.Text, report.Options{Digits: new(2)}); err != nil {
		log.Fatal(err)
	}
	// Output:
	//   Trial               Bounds
	//   ─────────  ───────────────
	//   Lipid         0.39 to 0.78
	//   Vitamin A  -0.20 to 0.0054
	//   Rounded outwards.
}
