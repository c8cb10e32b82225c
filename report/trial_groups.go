package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/input"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// Groups words the bounds of many groups. With onlyCSV it leaves out what the other layouts need.
func Groups(summary *iv.Summary, groups *input.Groups, style Style, onlyCSV bool) *page.Document {
	d := style.document("Bounds in each group", groupRecords(summary, groups))
	if onlyCSV {
		return d
	}
	var w trialWords
	if summary.Like != nil {
		w = wordsWithAccount(summary.Like, groups.Account, style)
		d.Title = cmp.Or(style.Title, fmt.Sprintf("%s, by %s", sentenceCase(w.topic()), groupName(groups)))
	}
	var firsts []effect.Entry // each group's answer to the first question
	var labels []string
	var all []effect.Entry
	var failures page.List
	rows := page.Table{Columns: []string{groupName(groups), "", "", "Bounds", "", ""}}
	for i, group := range summary.Groups {
		if group.Err != nil {
			rows.Add(groups.Label(i), nil, nil, "error", nil, nil)
			failures = append(failures, page.Textf("%s: %v", groups.Label(i), group.Err))
			continue
		}
		firsts, labels, all = append(firsts, group.Bounds[0]), append(labels, groups.Label(i)), append(all, group.Bounds...)
		for j, e := range group.Bounds {
			var size, fit page.Text
			if j == 0 && group.Participants > 0 {
				size, rows.Columns[1] = page.Count(group.Participants), "n"
			}
			if j == 0 && group.Check != nil {
				fit, rows.Columns[5] = groupCheckWords(*group.Check), "Model check"
			}
			if j > 0 {
				rows.Columns[2] = "Quantity"
			}
			u := w.unit(e)
			rows.Add(groups.Label(i), size, u.labelled(w.label(e)), u.boundsCell(e), u.intervalCell(e.Interval), fit)
		}
	}
	if len(firsts) > 0 {
		rows.Columns[4], rows.Caption = intervalHeading(intervalsOf(all)...), w.caption()
		if rows.Columns[2] == "" {
			rows.Caption = w.axis(firsts[0])
		}
		d.Add(page.Answerf("%v%s", w.groupAnswer(summary, firsts), w.cutWords()))
		forest, caption := w.forestOf(firsts[0], summary.Margin), "By "+groupName(groups)
		for i, e := range firsts[:min(len(firsts), plottedRows)] {
			forest.Rows = append(forest.Rows, w.unit(e).chartRow(labels[i], e))
		}
		if len(firsts) > plottedRows {
			caption += fmt.Sprintf(", in the first %d groups", plottedRows)
		}
		d.AddFull(page.Figure{Caption: caption, Chart: forest})
	}
	rows.Footnotes = footnotes(fittedLegend(all), groupSource(groups))
	d.Add(withoutBlankColumns(rows))
	if failures != nil {
		d.Add(page.Heading("Groups with no result"), failures)
	}
	d.Add(noteTexts(groups.Notes, summary.Notes))
	return d
}

func groupSource(groups *input.Groups) string {
	return sentences(counted(groups.Len(), "group")+".", filesWords(groups.Files))
}

// groupName names the columns that define the groups.
func groupName(groups *input.Groups) string {
	var names []string
	for _, file := range groups.Files {
		for _, c := range file.Columns {
			if c.Role == table.RoleGroup && !slices.Contains(names, c.Definition()) {
				names = append(names, c.Definition())
			}
		}
	}
	return cmp.Or(andList(names), "group")
}

// groupAnswer counts the groups on each side of no effect, or of the margin.
func (w trialWords) groupAnswer(summary *iv.Summary, firsts []effect.Entry) page.Text {
	subject, against := sentenceCase(assuming(summary.Assumptions)+w.subject(firsts[0])), &effect.Verdict{Against: math.NaN()}
	if null := iv.Target(firsts[0].Target).Null(); summary.Margin != nil {
		against = &effect.Verdict{Against: *summary.Margin, Margin: true}
	} else if null != nil {
		against.Against, _ = null.Float64()
	}
	var above, below, unfitted, excluding int
	for _, e := range firsts {
		if i := e.Interval; i != nil && (float64(i.Lower) > against.Against || float64(i.Upper) < against.Against) {
			excluding++
		}
		switch {
		case e.Status == bounds.Incompatible:
			unfitted++
		case float64(e.Lower) > against.Against:
			above++
		case float64(e.Upper) < against.Against:
			below++
		}
	}
	answer := page.Textf("%s is bounded in each group.", subject)
	if !math.IsNaN(against.Against) {
		reference := w.unit(firsts[0]).referenceWords(against)
		answer = page.Textf("%s has bounds above %v in %s, below it in %d, and on neither side in %d.",
			subject, reference, counted(above, "group"), below, len(firsts)-above-below-unfitted)
		if heading := intervalHeading(intervalsOf(firsts)...); heading != "" {
			answer = page.Textf("%s has a %s that excludes %v in %d of %s, with no adjustment for their number. "+
				"Its bounds are above %[3]v in %[6]d, and below in %[7]d.", subject, heading, reference, excluding, counted(len(firsts), "group"), above, below)
		}
	}
	if unfitted > 0 {
		return page.Textf("%v No population fits %s exactly.", answer, counted(unfitted, "group"))
	}
	return answer
}

func groupCheckWords(c effect.Check) page.Text {
	if c.Holds && !c.Rejected || !c.PValue.Exists() {
		return page.Words(checkFinding(c))
	}
	return page.Textf("%s, %v", checkFinding(c), checkPValue(c))
}

func groupRecords(summary *iv.Summary, groups *input.Groups) page.Data {
	columns := slices.Concat([]string{"group", "participants"}, entryColumns, []string{"p_value", "error"})
	return page.Data{Columns: columns, More: func(yield func([]page.Text) bool) {
		for i, group := range summary.Groups {
			label := page.Text(page.Words(groups.Label(i)))
			if group.Err != nil {
				row := make([]page.Text, len(columns))
				row[0], row[len(row)-1] = label, page.Words(group.Err.Error())
				if !yield(row) {
					return
				}
			}
			for _, e := range group.Bounds {
				row := appendEntryFields(append(make([]page.Text, 0, len(columns)), label, page.Count(group.Participants)), e)
				if group.Check != nil {
					row = append(row, page.PValue(float64(group.Check.PValue)))
				}
				if !yield(row) {
					return
				}
			}
		}
	}}
}

// GroupChecks collects the checks of many groups, one at a time.
type GroupChecks struct {
	groups        *input.Groups
	rows, records page.Table
	failures      page.List
	notes         []table.Note
	rejected      int
	style         Style
}

// NewGroupChecks starts the report on some groups.
func NewGroupChecks(groups *input.Groups, style Style) *GroupChecks {
	return &GroupChecks{groups: groups, style: style,
		rows:    page.Table{Columns: []string{groupName(groups), "Check", "Result"}, Footnotes: footnotes(groupSource(groups))},
		records: page.Table{Columns: slices.Concat([]string{"group"}, checkColumns, []string{"error"})}}
}

// Add words group i's result of [iv.Checks], or its error.
func (g *GroupChecks) Add(i int, result *iv.Result, err error) {
	label := g.groups.Label(i)
	if err != nil {
		g.rows.Add(label, nil, "error")
		g.records.Add(slices.Concat([]any{label}, make([]any, len(checkColumns)), []any{err})...)
		g.failures = append(g.failures, page.Textf("%s: %v", label, err))
		return
	}
	if result.Rejected() {
		g.rejected++
	}
	for _, c := range result.Checks {
		g.rows.Add(label, checkTitle(c), groupCheckWords(c))
		g.records.Add(append([]any{label}, checkFields(c)...)...)
	}
	for _, note := range result.Notes {
		if !slices.Contains(g.notes, note) {
			g.notes = append(g.notes, note)
		}
	}
}

// Document returns the report on the groups added.
func (g *GroupChecks) Document() *page.Document {
	d := g.style.document("Checks of the instrument, by " + groupName(g.groups))
	if checked := counted(g.groups.Len()-len(g.failures), "group"); g.rejected > 0 {
		d.Add(page.Warningf("The data reject what is assumed in %d of %s. The p-values are not adjusted for the number of groups.", g.rejected, checked))
	} else {
		d.Add(page.Answerf("No check rejects what is assumed, in %s. That does not validate it: an invalid instrument can pass.", checked))
	}
	d.Add(g.rows)
	if g.failures != nil {
		d.Add(page.Heading("Groups with no result"), g.failures)
	}
	d.Add(noteTexts(g.groups.Notes, g.notes), page.Data(g.records))
	return d
}
