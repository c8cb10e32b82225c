package report

import (
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// Analysis words the result of [iv.Analyze].
func Analysis(result *iv.Result, style Style) *page.Document {
	t := newTrial(result, style)
	d := style.document(fmt.Sprintf("%s, with %s as the instrument", sentenceCase(t.topic()), t.z.name()))
	warnings, notes := t.notes()
	d.Add(t.answers()...)
	d.Add(warnings...)
	d.Add(page.Brief{t.participants(false), t.results(false), t.forest(false), slices.Concat(t.checks(), t.compliance(), page.List(notes))})
	d.AddFull(page.Heading("Participants"), t.participants(true), t.uptakeFigure(), listOf(t.compliance()))
	d.AddFull(page.Heading("Results"), t.results(true), t.forest(true))
	d.Add(t.curves()...)
	d.Add(t.strata()...)
	d.AddFull(t.estimands()...)
	d.AddFull(page.Heading("Checks"), t.checks(), t.inequalities())
	d.Add(t.ladder()...)
	if len(notes) > 0 {
		d.AddFull(page.Heading("Notes"), page.List(notes))
	}
	d.AddFull(t.methods()...)
	d.Add(t.records())
	return d
}

// A trial is a result being worded.
type trial struct {
	*iv.Result
	trialWords
}

func newTrial(result *iv.Result, style Style) trial {
	return trial{result, newTrialWords(result.Table, style)}
}

// notes sets apart those that a reader must not miss, and leaves out the one that the table's legend gives.
func (t trial) notes() (warnings []page.Block, others page.Notes) {
	var remarks table.Notes
	for _, note := range t.Notes {
		switch note.Code {
		case iv.WeakInstrument:
			warnings = append(warnings, page.Warningf("%s", note.Text))
		case "independent-participants":
		default:
			remarks = append(remarks, note)
		}
	}
	return warnings, noteTexts(remarks)
}
