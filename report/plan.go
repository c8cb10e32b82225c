package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/trials"
)

// Plan words the result of [trials.Plan].
func Plan(result *trials.PlanResult) *page.Document {
	p := plan{result, newTrialWords(result.Population, Style{})}
	d := page.New("Plan for a trial with noncompliance")
	if len(p.Broken) > 0 {
		d.Add(page.Warningf("The model has %s, so the bounds may miss the true effect, and power may be the chance of a false finding.", faultList(p.Broken)))
	}
	d.Add(p.answer(), p.expectation())
	d.Add(page.Heading("By sample size"), p.sizes())
	if p.Attainable || p.ByCompliance == nil { // otherwise the curve is flat, and another figure says more
		d.AddFull(p.powerCurve())
	}
	if p.ByCompliance != nil {
		if p.Remedies != nil {
			d.Add(page.Heading("By compliance"), p.remedies())
		}
		d.AddFull(p.complianceBand())
	}
	d.AddFull(page.Heading("The expected population"), p.population())
	d.Add(p.notes(), p.records())
	return d
}

type plan struct {
	*trials.PlanResult
	trialWords
}

func (p plan) reference() page.Text {
	return bare.referenceWords(&effect.Verdict{Against: p.Against, Margin: p.Margin})
}

// aim completes "to show that the effect …".
func (p plan) aim() page.Text {
	if p.Side == "" {
		return page.Textf("differs from %v", p.reference())
	}
	return page.Textf("is %s %v", p.Side, p.reference())
}

// armSizes counts each arm's participants, or its clusters if they have a size.
func armSizes(arms []int64, clusterSize int64) string {
	words := make([]string, len(arms))
	for i, n := range arms {
		words[i] = page.Count(n / max(clusterSize, 1)).Show(0)
	}
	unit := ""
	if clusterSize > 0 {
		unit = fmt.Sprintf(" clusters of %d", clusterSize)
	}
	if slices.Min(arms) == slices.Max(arms) {
		return words[0] + unit + " an arm"
	}
	return "arms of " + andList(words) + unit
}

func (p plan) answer() page.Block {
	opening := ""
	if len(p.Assumptions) > 0 {
		opening = "assuming " + assumptionList(p.Assumptions) + ", "
	}
	aim, power := page.Textf("%s %v", p.subject(p.Bounds), p.aim()), page.Given(p.WantedPower).Percent()
	var parts []page.Text
	switch {
	case p.SampleSize != nil:
		parts = append(parts, page.Textf("%s %v participants (%s) give %v power to show that %v.",
			sentenceCase(opening+"about"), page.Count(p.SampleSize.Participants), armSizes(p.SampleSize.Arms, p.Clustering.Size), power, aim))
	case p.Attainable:
		parts = append(parts, page.Textf("%s of up to %v participants has %v power to show that %v.", sentenceCase(opening+"no trial"), page.Count(p.LargestSize), power, aim))
	default:
		parts = append(parts, page.Textf("%s will show that %v: even an endless trial leaves %v within its bounds.", sentenceCase(opening+"no sample size"), aim, p.reference()), p.remedy())
	}
	for _, size := range p.Sizes {
		if size.Asked && p.Attainable {
			parts = append(parts, page.Textf("With %v participants the power is %v.", page.Count(size.Participants), percentWords(size.Power.Value)))
		}
	}
	return page.Answerf("%v", page.Join(" ", slices.DeleteFunc(parts, func(t page.Text) bool { return t == nil })...))
}

func (p plan) remedy() page.Text {
	switch {
	case p.Threshold != nil:
		return page.Textf("It would take %s.", p.complianceWords(*p.Threshold))
	case p.Side == "" && p.ByCompliance != nil:
		return page.Words("Full compliance would not change that.")
	case p.ByCompliance != nil:
		return page.Words("With so many outcomes missing, even full compliance would not do.")
	case p.Side != "":
		return page.Words("It would take fewer missing outcomes.")
	}
	return nil
}

// compliancePlaces is the decimals that a percentage needs to show how far it is from 100.
func compliancePlaces(share float64) int {
	if share == 1 {
		return 1
	}
	return int(min(max(-math.Floor(math.Log10(1-share)+1e-9)-1, 1), 4))
}

// complianceWords states a threshold, rounded so that passing the figure printed is enough.
func (p plan) complianceWords(c trials.Compliance) string {
	var parts []string
	for z, share := range slices.Backward(c.Adherence) {
		places := compliancePlaces(share)
		scale := math.Pow10(places)
		percent := math.Ceil(100*scale*(share-1.5e-6)) / scale // the threshold is found to 1e-6
		switch {
		case share == 1 && p.ByCompliance[0].Adherence[z] == 1:
		case len(c.Adherence) > 2:
			parts = append(parts, fmt.Sprintf("compliance above %.*f%% in arm Z=%s", places, percent, p.table.Z.Levels[z]))
		case z == 1:
			parts = append(parts, fmt.Sprintf("compliance above %.*f%%", places, percent))
		default:
			parts = append(parts, fmt.Sprintf("contamination below %.*f%%", places, 100-percent))
		}
	}
	return andList(parts)
}

func (p plan) expectation() page.Block {
	text := page.Textf("An endless trial would bound it %v", bare.spanWords(p.Bounds.Span))
	if p.Bounds.Lower == p.Bounds.Upper {
		text = page.Textf("An endless trial would give exactly %v", bare.spanWords(p.Bounds.Span))
	} else if width := float64(p.Bounds.Upper - p.Bounds.Lower); width < math.Inf(1) {
		text = page.Textf("An endless trial would give the bounds %v, of width %v", spanText(p.Bounds.Span), page.Estimate(width))
	}
	if at := slices.IndexFunc(p.Estimates, func(e iv.Estimate) bool { return e.Name == iv.ITT }); at >= 0 {
		text = page.Textf("%v, and an intention-to-treat difference of %v", text, page.Estimate(float64(p.Estimates[at].Value)))
	}
	return page.Paragraphf("%v.", text)
}

func (p plan) sizes() page.Table {
	t := page.Table{Columns: []string{"Participants", "Power", "Median " + page.Given(p.Level).Percent().Show(0) + " interval", "Mean width", "Method", "Trials"}}
	for _, s := range p.Sizes {
		t.Add(page.Count(s.Participants), simulatedShare(&s.Power), spanText(s.Typical), simulatedMean(s.Width), s.Method, page.Count(s.Replicates))
	}
	return t
}

func (p plan) powerCurve() page.Figure {
	curve := chart.Curve{Label: "power"}
	band := chart.Band{Label: "Monte Carlo error (2 SE)"}
	for _, s := range p.Sizes {
		curve.X, curve.Y = append(curve.X, float64(s.Participants)), append(curve.Y, s.Power.Value)
		band.Lower, band.Upper = append(band.Lower, max(s.Power.Value-2*s.Power.Error, 0)), append(band.Upper, min(s.Power.Value+2*s.Power.Error, 1))
	}
	band.X = curve.X
	lines := chart.Lines{
		XAxis: "participants", YAxis: "power", Curves: []chart.Curve{curve}, Bands: []chart.Band{band},
		YMarks: []chart.Mark{{At: p.WantedPower, Label: "wanted"}}, LogX: curve.X[len(curve.X)-1] > 20*curve.X[0],
	}
	if p.SampleSize != nil {
		lines.XMarks = []chart.Mark{{At: float64(p.SampleSize.Participants), Label: page.Count(p.SampleSize.Participants).Show(0)}}
	}
	return page.Figure{Caption: page.Textf("Power to show that the effect %v", p.aim()).Show(0), Chart: lines, Main: p.Attainable}
}

func (p plan) remedies() page.Table {
	t := page.Table{Columns: []string{"Compliance", "Contamination", "Bounds", "Participants, roughly"}}
	arms := len(p.Threshold.Adherence)
	if arms > 2 {
		t.Columns[0] = "Compliance in each arm"
	}
	if arms > 2 || p.ByCompliance[0].Adherence[0] == 1 {
		t.Columns[1] = ""
	}
	percent := func(share, adherence float64) page.Text {
		return page.Words(fmt.Sprintf("%.*f%%", compliancePlaces(adherence), 100*share))
	}
	for _, c := range slices.Concat(p.ByCompliance[:1], p.Remedies) {
		var shares []page.Text
		for _, share := range c.Adherence {
			shares = append(shares, percent(share, share))
		}
		if arms == 2 {
			shares = shares[1:]
		}
		size := page.Text(page.Words("none will do"))
		if c.SampleSize != nil {
			size = page.Count(c.SampleSize.Participants)
		}
		t.Add(page.Join(", ", shares...), percent(1-c.Adherence[0], c.Adherence[0]), spanText(c.Bounds), size)
	}
	return withoutBlankColumns(t)
}

func (p plan) complianceBand() page.Figure {
	// The axis follows the arm that has the furthest to go.
	arm := slices.Index(p.ByCompliance[0].Adherence, slices.Min(p.ByCompliance[0].Adherence))
	band := chart.Band{Label: "bounds in an endless trial"}
	for _, c := range p.ByCompliance {
		band.X, band.Lower, band.Upper = append(band.X, 100*c.Adherence[arm]), append(band.Lower, float64(c.Bounds.Lower)), append(band.Upper, float64(c.Bounds.Upper))
	}
	lines := chart.Lines{
		XAxis: "compliance in arm " + p.z.short(p.z.Levels[arm]) + " (%)", YAxis: p.label(p.Bounds),
		Bands: []chart.Band{band}, YMarks: []chart.Mark{{At: p.Against}},
	}
	if p.Threshold != nil {
		lines.XMarks = []chart.Mark{{At: 100 * p.Threshold.Adherence[arm], Label: "needed"}}
	}
	return page.Figure{Caption: "The bounds as compliance improves", Chart: lines, Main: !p.Attainable}
}

func (p plan) population() page.Table {
	t := page.Table{Columns: []string{"Z", "X", "Y", "Share of the arm"}}
	for _, arm := range p.table.Samples() {
		total, _ := arm.Total.Float64()
		for _, c := range arm.Cells {
			label := func(levels []string, level int) string {
				if level < 0 {
					return "missing"
				}
				return levels[level]
			}
			if weight, _ := p.table.Weight(c).Float64(); weight > 0 {
				t.Add(p.table.Z.Levels[c.Z], label(p.table.X.Levels, c.X), label(p.table.Y.Levels, c.Y), page.Share(weight/total))
			}
		}
	}
	return t
}

func (p plan) notes() page.Notes {
	notes := page.Notes{page.Textf("Power is the share of simulated trials (seed %d) in which \"ivbounds analyze\" would put its interval wholly on that side, "+
		"and not reject the model. A figure after ± is a Monte Carlo standard error.", p.Seed)}
	if p.Sampled {
		notes = append(notes, standInNote())
	}
	if p.Dropout > 0 {
		notes = append(notes, page.Textf("%v of outcomes are lost at random, and the analysis assumes nothing of why.", page.Given(p.Dropout).Percent()))
	}
	return append(notes, clusteringNote(p.Clustering))
}

func (p plan) records() page.Data {
	t := page.Table{Columns: strings.Fields("role noncompliance_removed least_compliance bounds_lower bounds_upper participants power power_mc_error " +
		"median_lower median_upper mean_width rejected method trials")}
	add := func(role string, c trials.Compliance, s *trials.Power) {
		least := math.NaN()
		if c.Adherence != nil {
			least = slices.Min(c.Adherence)
		}
		row := []any{role, page.Estimate(c.Removed), page.Estimate(least), page.Lower(float64(c.Bounds.Lower)), page.Upper(float64(c.Bounds.Upper))}
		if s != nil {
			row = append(row, page.Count(s.Participants), page.Estimate(s.Power.Value), page.Estimate(s.Power.Error), page.Lower(float64(s.Typical.Lower)),
				page.Upper(float64(s.Typical.Upper)), simulatedMean(s.Width), page.Estimate(s.Rejected.Value), s.Method, page.Count(s.Replicates))
		}
		t.Add(row...)
	}
	expected := trials.Compliance{Bounds: p.Bounds.Span}
	if p.ByCompliance != nil {
		expected = p.ByCompliance[0]
	}
	for _, s := range p.Sizes {
		role := "size"
		if p.SampleSize != nil && s.Participants == p.SampleSize.Participants {
			role = "sample_size"
		}
		add(role, expected, &s)
	}
	if p.Threshold != nil {
		add("threshold", *p.Threshold, nil)
	}
	for _, c := range p.Remedies {
		add("remedy", c, c.SampleSize)
	}
	return page.Data(t)
}

func clusteringNote(c trials.Clustering) page.Text {
	if c.Size == 0 {
		return page.Words("Participants are randomised one by one; clusters would need more.")
	}
	return page.Textf("Clusters of %v are randomised whole, with an intraclass correlation of %v.", page.Count(c.Size), page.Given(c.Correlation))
}
