package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/trials"
)

// ModelValidation words the result of [trials.ValidateModel].
func ModelValidation(result *trials.Validation) *page.Document {
	v, s := validation{result}, result.Models[0]
	m := modelStudy{s, newTrialWords(s.Population, Style{})}
	d := page.New("Validation on the model " + s.Name)
	scope := page.Textf("the %s trial of %s", s.Shape, s.Name)
	if len(s.Assumptions) > 0 {
		scope = page.Textf("%v, assuming %s", scope, assumptionList(s.Assumptions))
	}
	if len(s.Broken) > 0 {
		d.Add(m.breach())
	}
	if len(s.Broken) == 0 || !v.Passed {
		d.Add(v.verdict(scope)...)
	}
	d.Add(page.Heading("In an endless trial"), m.bounds())
	if legend := fittedLegend([]effect.Entry{s.Bounds[s.Followed].Entry}); legend != "" {
		d.Add(page.Paragraphf("%s", strings.TrimSpace(legend)))
	}
	d.Add(m.estimates(), m.forest())
	d.Add(page.Heading("In simulated trials"), m.trials(), page.Paragraphf("Each row has %v trials (seed %d), with the %v interval for %s. A figure after ± is a Monte Carlo standard error.",
		page.Count(s.Trials[0].Replicates), v.Seed, page.Given(v.Level).Percent(), m.subject(s.Bounds[s.Followed].Entry)))
	if s.Clustering.Size > 0 {
		d.Add(page.Notes{clusteringNote(s.Clustering)})
	}
	if s.Sampled {
		d.Add(page.Notes{standInNote()})
	}
	d.Add(v.records())
	return d
}

func standInNote() page.Text {
	return page.Textf("The model has continuous variables, so %v people drawn from it stand in for its population. "+
		"That leaves a standard error of up to 0.0005 in each probability.", page.Count(trials.StandInSize))
}

type modelStudy struct {
	trials.ModelStudy
	trialWords
}

// faultList completes "The model has …".
func faultList(broken []string) string {
	var faults []string
	for _, b := range broken {
		faults = append(faults, cmp.Or(brokenWords(b), "a population that breaks the assumption of "+assumptionWords(b)))
	}
	return andList(faults)
}

func (m modelStudy) breach() page.Block {
	consequence := "The checks cannot see this, though the bounds happen to hold the true values."
	switch {
	case !slices.ContainsFunc(m.Bounds, func(b trials.TrueBound) bool { return b.Lower.Exists() }):
		consequence = "No population of the assumed kind fits its table, so the check fails in a large enough trial."
	case slices.ContainsFunc(m.Bounds, func(b trials.TrueBound) bool { return !b.Holds }):
		consequence = "The checks cannot see this at any sample size, and some bounds miss the true value."
	}
	return page.Warningf("No guarantee applies: %s has %s. %s", m.Name, faultList(m.Broken), consequence)
}

func (m modelStudy) bounds() page.Table {
	t := page.Table{Columns: []string{"Quantity", "Truth", "Bounds", "Within"}}
	for _, b := range m.Bounds {
		within := map[bool]string{true: "yes", false: "NO"}[b.Holds]
		if !b.Truth.Exists() || !b.Lower.Exists() {
			within = ""
		}
		t.Add(m.label(b.Entry), page.Estimate(float64(b.Truth)), bare.boundsCell(b.Entry), within)
	}
	return t
}

func (m modelStudy) estimates() page.Block {
	if len(m.Estimates) == 0 {
		return nil
	}
	t := page.Table{Columns: []string{"Usual estimate", "Value", "Less the true average effect"}}
	for _, e := range m.Estimates {
		t.Add(m.estimateLabel(e.Estimate), page.Estimate(float64(e.Value)), page.Estimate(e.Error))
	}
	return t
}

func (m modelStudy) forest() page.Block {
	b := m.Bounds[m.Followed]
	f := chart.Forest{Axis: m.label(b.Entry), IntervalName: "median interval"}
	if b.Truth.Exists() {
		f.Marks = []chart.Mark{{At: float64(b.Truth), Label: "truth"}}
	}
	f.Rows = []chart.Row{{Label: "Endless trial", Value: bare.chartSpan(b.Span)}}
	for _, run := range slices.Backward(m.Trials) {
		f.Rows = append(f.Rows, chart.Row{Label: page.Textf("n = %v", page.Count(run.Participants)).Show(0), Interval: bare.chartSpan(run.Typical)})
	}
	if isDifference(b.Entry) {
		for _, e := range m.Estimates {
			f.Rows = append(f.Rows, chart.Row{Label: m.estimateLabel(e.Estimate), Value: pointAt(e.Value)})
		}
	}
	return page.Full{page.Figure{Caption: "Bounds, intervals and the usual estimates against the truth", Chart: f}}
}

func (m modelStudy) trials() page.Table {
	t := page.Table{Columns: []string{"Participants", "Interval", "Holds truth", "Holds lower", "Holds upper", "Mean width", "Model rejected"}}
	for _, run := range m.Trials {
		t.Add(page.Count(run.Participants), run.Method, simulatedShare(run.Truth), simulatedShare(run.Lower), simulatedShare(run.Upper),
			simulatedMean(run.Width), simulatedShare(&run.Rejected))
	}
	return t
}
