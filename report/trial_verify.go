package report

import (
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report/page"
)

// Verification says what was confirmed in some reports, and how many more groups had only an error.
func Verification(v effect.Verified, reports, failedGroups int) *page.Document {
	d := page.New("Verified")
	d.Add(page.Answerf("%s and %s in %s are proved from the data, in exact arithmetic.",
		counted(v.Bounds, "range"), counted(v.Checks, "check"), counted(reports, "report")))
	var notes page.Notes
	if v.Estimates+v.Recomputed > 0 {
		notes = append(notes, page.Textf("Also recomputed: %s, and %d intervals, p-values or fitted bounds.", counted(v.Estimates, "point estimate"), v.Recomputed))
	}
	if v.Unconfirmed > 0 {
		notes = append(notes, page.Textf("Not recomputed: %d intervals, p-values or estimates, which need the participants' records or come from another release's methods. "+
			"To confirm them, run the analysis again.", v.Unconfirmed))
	}
	if failedGroups > 0 {
		notes = append(notes, page.Textf("Not verified: %s with an error in place of a result.", counted(failedGroups, "group")))
	}
	d.Add(notes)
	return d
}
