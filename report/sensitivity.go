package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
)

// A sweep is a sensitivity analysis being worded.
type sweep struct {
	*iv.SensitivityResult
	trialWords
	sweepWords
}

// sweepWords name what is varied: in a title, in a sentence, and on an axis.
type sweepWords struct{ title, quantity, varied string }

func sweepWordsFor(over string) sweepWords {
	switch over {
	case effect.DefierShare:
		return sweepWords{"Sensitivity to defiers", "the share of defiers", "Defiers, at most"}
	case effect.DirectShare:
		return sweepWords{"Sensitivity to a direct effect of assignment", "the share on whom assignment acts directly", "Direct effect, at most"}
	case effect.MissingGap:
		return sweepWords{"Sensitivity to the missing outcomes", "the total variation between missing and recorded outcomes", "Missing outcomes differ, at most"}
	}
	return sweepWords{"Sensitivity to the prevalence", "the prevalence", "Prevalence"}
}

// Sensitivity words the result of [iv.Sensitivity].
func Sensitivity(result *iv.SensitivityResult, style Style) *page.Document {
	read := newTrial(&iv.Result{Result: effect.Result{Data: result.Data}, Table: result.Table, Outcomes: result.Table.OutcomeSummaries()}, style)
	s := sweep{result, read.trialWords, sweepWordsFor(result.Over)}
	d := style.document(s.title + ": the " + s.topic())
	if len(s.Assumptions) > 0 {
		d.Add(page.Paragraphf("Assumed throughout: %s.", assumptionList(s.Assumptions)))
	}
	if read.assumesIndependentCensoring() {
		d.Add(page.Paragraphf("Censoring is taken to be independent."))
	}
	d.Add(s.fit())
	records := page.Data{Columns: []string{"target", "query", "over", "at", "status", "lower", "upper", "interval_lower", "interval_upper"}}
	for _, c := range s.Curves() {
		if len(s.Further) > 0 {
			d.Add(page.Heading(s.label(curveEntry(c))))
		}
		if s.FitsFrom.Exists() {
			d.Add(s.intervalFinding(c))
			d.Add(s.finding(c)...)
		}
		if s.FitsFrom.Exists() || bandHeading(c) != "" {
			d.Add(s.grid(c))
		}
		d.Add(s.figure(c))
		for _, p := range c.Points {
			lower, upper := spanText(p.Span).Ends()
			row := []any{c.Target, c.Query, s.Over, page.Given(p.At), p.Status, lower, upper, page.Lower(math.NaN()), page.Upper(math.NaN())}
			if p.Interval != nil {
				row[7], row[8] = spanText(p.Interval.Span()).Ends()
			}
			(*page.Table)(&records).Add(row...)
		}
	}
	d.Add(page.Brief{page.Paragraphf("%v", read.source())})
	d.AddFull(page.Heading("Participants"), read.participants(true))
	d.Add(noteTexts(s.Notes), records)
	return d
}

func curveEntry(c iv.Curve) effect.Entry {
	return effect.Entry{Target: string(c.Target), Contrast: c.Contrast, Treatment: c.Treatment, Query: c.Query}
}

func (s sweep) fit() page.Block {
	from, to := page.Given(s.Stretches[0].From).Percent(), page.Given(s.Stretches[len(s.Stretches)-1].To).Percent()
	switch misfits := slices.ContainsFunc(s.Stretches, func(s iv.Stretch) bool { return s.Status == bounds.Incompatible }); {
	case !s.FitsFrom.Exists():
		return page.Warningf("No population fits the data with %s anywhere from %v to %v, so there are no bounds. "+
			"The checks name the inequality that fails, and say whether that could be chance.", s.quantity, from, to)
	case s.Over == iv.Prevalence && misfits:
		return page.Paragraphf("The data fit at some prevalences from %v to %v, and not at others.", from, to)
	case s.Over == iv.Prevalence:
		return page.Paragraphf("The data fit at every prevalence tried, from %v to %v.", from, to)
	case misfits:
		return page.Paragraphf("The data fit only if %s is at least %v.", s.quantity, page.Upper(float64(s.FitsFrom)).Percent())
	}
	return page.Paragraphf("The data fit even if %s is zero.", s.quantity)
}

func (s sweep) reference(c iv.Curve) page.Text {
	return s.unit(curveEntry(c)).referenceWords(&effect.Verdict{Against: float64(c.Against), Margin: c.Margin})
}

// bandHeading is "95% interval", or "" if the curve has no band.
func bandHeading(c iv.Curve) string {
	intervals := make([]*infer.Interval, len(c.Points))
	for i, p := range c.Points {
		intervals[i] = p.Interval
	}
	return intervalHeading(intervals...)
}

// intervalFinding says how far the conclusion holds once sampling error is allowed for.
func (s sweep) intervalFinding(c iv.Curve) page.Block {
	interval := bandHeading(c)
	if interval == "" || !c.Against.Exists() {
		return nil
	}
	opening, reference := fmt.Sprintf("The %s for %s", interval, s.subject(curveEntry(c))), s.reference(c)
	from, until := page.Upper(float64(c.IntervalHoldsFrom)).Percent(), page.Lower(float64(c.IntervalHoldsUntil)).Percent()
	switch {
	case c.IntervalSign == "" && s.Over == iv.Prevalence && s.table.Prevalence() != nil:
		return page.Answerf("%s includes %v at the stated prevalence.", opening, reference)
	case c.IntervalSign == "":
		return page.Answerf("%s includes %v wherever the model is not rejected.", opening, reference)
	case c.IntervalHoldsFrom > 0:
		return page.Answerf("%s is %s %v if %s is from %v to %v.", opening, c.IntervalSign, reference, s.quantity, from, until)
	case c.IntervalHoldsUntil == 1:
		return page.Answerf("%s is %s %v, whatever %s.", opening, c.IntervalSign, reference, s.quantity)
	}
	return page.Answerf("%s is %s %v as long as %s is at most %v.", opening, c.IntervalSign, reference, s.quantity, until)
}

func (s sweep) finding(c iv.Curve) []page.Block {
	subject, reference := s.subject(curveEntry(c)), s.reference(c)
	last := c.Stretches[len(c.Stretches)-1]
	var answer page.Paragraph
	switch {
	case s.Over == iv.Prevalence:
		return s.stretches(c, subject)
	case last.Status == bounds.Undefined:
		answer = page.Answerf("%s is undefined: its denominator is zero in every population that fits.", sentenceCase(subject))
	case !c.Against.Exists():
		answer = page.Paragraphf("These are the bounds on %s. Give a margin to find where they reach it.", subject)
	case c.Sign == "":
		answer = page.Answerf("The bounds on %s include %v as soon as the data fit, so there is no tipping point.", subject, reference)
	case last.Side == c.Sign:
		answer = page.Answerf("The sample's bounds on %s are %s %v, whatever %s.", subject, c.Sign, reference, s.quantity)
	default:
		answer = page.Answerf("The sample's bounds on %s are %s %v as long as %s is under %v.", subject, c.Sign, reference, s.quantity,
			page.Lower(float64(c.SignHoldsUntil)).Percent())
	}
	return []page.Block{answer}
}

func (s sweep) stretches(c iv.Curve, subject string) []page.Block {
	var list page.List
	for _, stretch := range c.Stretches {
		var found page.Text
		switch {
		case stretch.Status == bounds.Incompatible:
			found = page.Words("no population fits")
		case stretch.Status == bounds.Undefined:
			found = page.Words("it is undefined")
		case stretch.Side == "":
			found = page.Words("it has the bounds below")
		case stretch.Side == effect.Spans:
			found = page.Textf("its bounds include %v", s.reference(c))
		default:
			found = page.Textf("it is %s %v", stretch.Side, s.reference(c))
		}
		list = append(list, page.Textf("from %v to %v, %v", page.Estimate(stretch.From).Percent(), page.Estimate(stretch.To).Percent(), found))
	}
	return []page.Block{page.Answerf("For %s, at a prevalence", subject), list}
}

// grid shows about eleven of the points.
func (s sweep) grid(c iv.Curve) page.Table {
	e := curveEntry(c)
	u, every := s.unit(e), c.Stride()
	t := page.Table{Caption: s.axis(e), Columns: []string{s.varied, "Bounds", bandHeading(c)}}
	if every > 1 {
		t.Footnotes = footnotes("Some of the points; the CSV has them all.")
	}
	for i, p := range c.Points {
		if i%every == 0 || i == len(c.Points)-1 {
			t.Add(page.Estimate(p.At).Percent(), u.boundsCell(effect.Entry{Status: p.Status, Span: p.Span}), u.intervalCell(p.Interval))
		}
	}
	return withoutBlankColumns(t)
}

func (s sweep) figure(c iv.Curve) page.Figure {
	band, u := chart.Band{Label: "Sharp bounds"}, s.unit(curveEntry(c))
	if s.table.Scale != nil || len(s.table.Covariates) > 0 {
		band.Label = "Bounds"
	}
	for _, p := range c.Points {
		band.X = append(band.X, 100*p.At)
		band.Lower, band.Upper = append(band.Lower, u.plotted(float64(p.Lower))), append(band.Upper, u.plotted(float64(p.Upper)))
	}
	lines := chart.Lines{XAxis: s.varied + " (%)", YAxis: u.axis(s.label(curveEntry(c))), Bands: []chart.Band{band}}
	confidence := chart.Band{Label: bandHeading(c)}
	for _, p := range c.Points {
		if p.Interval != nil {
			confidence.X = append(confidence.X, 100*p.At)
			confidence.Lower, confidence.Upper = append(confidence.Lower, u.plotted(p.Interval.Lower)), append(confidence.Upper, u.plotted(p.Interval.Upper))
		}
	}
	if confidence.X != nil {
		lines.Bands = []chart.Band{confidence, band}
	}
	if until := 100 * float64(c.IntervalHoldsUntil); until > band.X[0] && until < band.X[len(band.X)-1] {
		lines.XMarks = append(lines.XMarks, chart.Mark{At: until, Label: "tipping point of the interval"})
	}
	if c.Margin {
		lines.YMarks = []chart.Mark{{At: u.plotted(float64(c.Against)), Label: "margin"}}
	} else if !math.IsNaN(float64(c.Against)) {
		lines.YMarks = []chart.Mark{{At: u.plotted(float64(c.Against))}}
	}
	for i, stretch := range c.Stretches[1:] {
		mark := chart.Mark{At: 100 * stretch.From, Label: "tipping point"}
		if c.Stretches[i].Status == bounds.Incompatible {
			mark.Label = "data fit from"
		} else if stretch.Status == bounds.Incompatible {
			mark.Label = "data fit until"
		}
		if mark.At >= band.X[0] && mark.At <= band.X[len(band.X)-1] {
			lines.XMarks = append(lines.XMarks, mark)
		}
	}
	return page.Figure{Caption: s.title + ": " + s.subject(curveEntry(c)), Chart: lines}
}
