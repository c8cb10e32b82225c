package report

import (
	"fmt"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// Verification says what was confirmed in some reports, and how many more groups had only an error.
func Verification(v iv.Verified, reports, failedGroups int) *page.Document {
	d := page.New("Verified")
	d.Add(page.Answerf("%s and %s in %s are proved from the data, in exact arithmetic.",
		counted(v.Bounds, "range"), counted(v.Checks, "check"), counted(reports, "report")))
	var notes page.Notes
	if v.Estimates > 0 {
		notes = append(notes, page.Textf("Also recomputed: %s.", counted(v.Estimates, "point estimate")))
	}
	if failedGroups > 0 {
		notes = append(notes, page.Textf("Not verified: %s with an error in place of a result.", counted(failedGroups, "group")))
	}
	d.Add(append(notes, page.Words("Intervals, p-values and fitted bounds have no certificates. To confirm them, run the analysis again.")))
	return d
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
