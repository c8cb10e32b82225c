package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/trials"
)

// SelfTest words the result of [trials.Validate].
func SelfTest(result *trials.Validation) *page.Document {
	v := validation{result}
	d := page.New("Validation on simulated trials")
	random := 0
	for _, f := range v.Families {
		random += f.Models
	}
	d.Add(v.verdict(page.Textf("%v random structural models and %d scenarios (seed %d)", page.Count(random), len(v.Models), v.Seed))...)
	d.AddFull(v.methods()...)
	d.Add(page.Heading("Scenarios"))
	d.Add(v.scenarios()...)
	d.Add(page.Heading("What the checks catch"))
	d.Add(v.detection()...)
	d.AddFull(v.checkDetail())
	d.Add(page.Heading("How far the usual estimates are from the true effect"))
	d.Add(v.estimates()...)
	d.Add(page.Heading("Intervals and tests"))
	d.Add(v.coverage()...)
	d.Add(v.records())
	return d
}

type validation struct{ *trials.Validation }

// percentWords rounds a simulated share to the digits that it can bear.
func percentWords(share float64) page.Text { return page.Words(fmt.Sprintf("%.1f%%", 100*share)) }

// simulatedShare writes a share with its Monte Carlo standard error.
func simulatedShare(s *trials.Simulated) page.Text {
	if s == nil {
		return page.Estimate(math.NaN())
	}
	return page.Words(fmt.Sprintf("%.1f%% ±%.1f", 100*s.Value, 100*s.Error))
}

func simulatedMean(s *trials.Simulated) page.Number {
	if s == nil {
		return page.Estimate(math.NaN())
	}
	return page.Estimate(s.Value)
}

func (v validation) claim(name string) page.Text {
	allowed := v.AllowedErrorRate()
	switch name {
	case trials.Containment:
		return page.Words("The true value lies within the bounds")
	case trials.Attainment:
		return page.Words("A bound's witness, run as a model, gives the table and the bound")
	case trials.Proof:
		return page.Words("The certificate proves that no population passes the bounds")
	case trials.Soundness:
		return page.Words("A check holds in a population that satisfies it")
	case trials.TestPower:
		return page.Words(fmt.Sprintf("A test finds a gross violation in at least %.6g%% of trials", 100*trials.LeastPower))
	case trials.IntervalCoverage:
		return page.Words(fmt.Sprintf("A %.6g%% interval holds each bound in at least %.6g%% of trials", 100*v.Level, 100*(1-allowed)))
	}
	return page.Words(fmt.Sprintf("A %.6g%% test rejects a true model in at most %.6g%% of trials", 100*(1-v.Level), 100*allowed))
}

// verdict says whether the guarantees held, and lists them.
func (v validation) verdict(scope page.Text) []page.Block {
	t := page.Table{Columns: []string{"Guarantee", "Cases", "Failed"}}
	var failures page.List
	for _, g := range v.Guarantees {
		t.Add(v.claim(g.Name), page.Count(g.Cases), page.Count(g.Failed))
		for _, example := range g.Examples {
			failures = append(failures, page.Words(example))
		}
	}
	if v.Passed {
		return []page.Block{page.Answerf("Passed: every guarantee held in %v.", scope), t}
	}
	return []page.Block{page.Warningf("FAILED: a guarantee did not hold in %v. The first failures follow the table.", scope), t, failures}
}

func (v validation) methods() []page.Block {
	var kinds []string
	for _, f := range v.Families {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", f.Name, f.Models))
	}
	return []page.Block{
		page.Heading("How they were tested"),
		page.Paragraphf("Each model is a structural causal model, so its table and every true value are known exactly. " +
			"The table is analysed as a user's would be. The population that attains each bound is then turned into a new model, " +
			"and a counterfactual evaluator that knows nothing of linear programs must get the same table and the same bound from it, as exact fractions. " +
			"A scenario is asked for every named target, and a random model for the average effect and one other."),
		page.Paragraphf("The random models are mixtures of response types, half of them with so few types that they lie on the model's boundary. "+
			"Each is analysed under assumptions that are true of it: %s.", strings.Join(kinds, "; ")),
		page.Paragraphf("Coverage and size are estimated by simulation, so one fails only if an exact binomial test puts it past its limit. "+
			"Chance alone fails a whole validation at most once in %v runs. A figure after ± is a Monte Carlo standard error.", page.Count(1/trials.FalseAlarm)),
	}
}

func estimateOf(s trials.ModelStudy, name string) page.Number {
	if at := slices.IndexFunc(s.Estimates, func(e trials.TrueEstimate) bool { return e.Name == name }); at >= 0 {
		return page.Estimate(float64(s.Estimates[at].Value))
	}
	return page.Estimate(math.NaN())
}

func pointAt(value bounds.Number) *chart.Span {
	return bare.chartSpan(bounds.Span{Lower: value, Upper: value})
}

func (v validation) scenarios() []page.Block {
	t := page.Table{Columns: []string{"Scenario", "Truth", "Bounds", "ITT", "As treated", "Per protocol", "Wald"}}
	trialsOf := page.Table{
		Caption: fmt.Sprintf("The same scenarios in trials with %d an arm", trials.SelfTestPerArm),
		Columns: []string{"Scenario", "Shape", "Interval holds the truth", "Mean width", "Instrument rejected"},
	}
	forest := chart.Forest{Axis: "average effect", PointName: "true effect", IntervalName: "bounds", Marks: []chart.Mark{{At: 0}}}
	var entries []effect.Entry
	for _, s := range v.Models {
		name, ace, run := s.Name, s.Bounds[s.Followed], s.Trials[0]
		entries = append(entries, ace.Entry)
		if len(s.Broken) > 0 {
			name += " *"
		}
		t.Add(name, page.Estimate(float64(ace.Truth)), bare.boundsCell(ace.Entry),
			estimateOf(s, iv.ITT), estimateOf(s, iv.AsTreated), estimateOf(s, iv.PerProtocol), estimateOf(s, iv.Wald))
		trialsOf.Add(name, s.Shape, simulatedShare(run.Truth), simulatedMean(run.Width), simulatedShare(&run.Rejected))
		if scale := s.Population.Scale; scale == nil || scale.Timed() { // a measurement's units would squash the rest
			forest.Rows = append(forest.Rows, chart.Row{Label: name, Value: pointAt(ace.Truth), Interval: bare.chartSpan(ace.Span)})
		}
	}
	return []page.Block{
		t, page.Paragraphf("The average effect in an endless trial. * Assignment is not an instrument here, so no guarantee applies.%s", fittedLegend(entries)),
		page.Full{page.Figure{Caption: "The true effect and its bounds in each scenario (* not an instrument)", Chart: forest}, trialsOf},
	}
}

func brokenWords(broken string) string {
	switch broken {
	case string(trials.DirectEffect):
		return "a direct effect of assignment"
	case string(trials.ConfoundedAssignment):
		return "confounded assignment"
	case effect.DefierShare:
		return "defiers, if assumed away"
	}
	return ""
}

func (v validation) detection() []page.Block {
	t := page.Table{Columns: []string{"Violation", "Models", "Caught, endless", fmt.Sprintf("Caught, n = %d", 2*trials.SelfTestPerArm), "Missed, bounds wrong"}}
	for _, d := range v.Detection {
		t.Add(sentenceCase(brokenWords(d.Violation)), page.Count(d.Models), simulatedShare(&d.Caught), simulatedShare(&d.Rejected), simulatedShare(&d.Misled))
	}
	return []page.Block{t, page.Paragraphf("Some violations leave no trace in the table, so a check that holds does not show that the model is true.")}
}

func (v validation) checkDetail() page.Table {
	t := page.Table{Columns: []string{"Model", "Trial", "In each arm", "Trials", "Rejected on the boundary", "Gross violation found"}}
	for _, r := range v.Checks {
		t.Add(sentenceCase(r.Model), r.Design, page.Count(r.PerArm), page.Count(r.Replicates), simulatedShare(&r.Size), simulatedShare(&r.Power))
	}
	return t
}

func (v validation) estimates() []page.Block {
	t := page.Table{Columns: []string{"Random models", "Estimate", "Median error", "90th centile", "Wrong sign", "Outside bounds"}}
	for _, e := range v.Estimates {
		t.Add(e.Family, trialLabels[e.Name], page.Estimate(e.Median), page.Estimate(e.High), simulatedShare(&e.WrongSign), simulatedShare(&e.Outside))
	}
	return []page.Block{t, page.Paragraphf("These errors remain in an endless trial. Intention to treat and the Wald ratio aim at other effects, " +
		"and are judged here as stand-ins for the average effect.")}
}

func (v validation) coverage() []page.Block {
	return []page.Block{
		v.coverageSummary(), page.Paragraphf("Coverage is that of the end of the true bounds which the interval holds less often. " +
			"The lowest of many simulated figures falls below its true value by chance. Where the likelihood interval is not the default, it makes no promise."),
		v.sizeSummary(), page.Full{v.coverageDetail(), v.sizeDetail()},
	}
}

func (v validation) coverageSummary() page.Table {
	t := page.Table{Columns: []string{"Trials", "Interval", "Settings", "Median coverage", "Lowest", "Median width, ace"}}
	var keys [][2]string
	groups := make(map[[2]string][]trials.CoverageRow)
	for _, row := range v.Coverage.Intervals {
		key := [2]string{row.Group, studiedMethod(row)}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], row)
	}
	first := slices.Clone(keys)
	position := func(key [2]string) int {
		return slices.IndexFunc(first, func(k [2]string) bool { return k[0] == key[0] })
	}
	slices.SortStableFunc(keys, func(a, b [2]string) int { return position(a) - position(b) })
	for _, key := range keys {
		rows := groups[key]
		slices.SortStableFunc(rows, func(a, b trials.CoverageRow) int { return cmp.Compare(a.Worst().Value, b.Worst().Value) })
		var widths []float64
		for _, row := range rows {
			if row.Target == iv.ACE && row.Width != nil {
				widths = append(widths, row.Width.Value)
			}
		}
		width := math.NaN()
		if slices.Sort(widths); widths != nil {
			width = widths[len(widths)/2]
		}
		t.Add(key[0], key[1], page.Count(len(rows)), percentWords(rows[len(rows)/2].Worst().Value), simulatedShare(new(rows[0].Worst())), page.Estimate(width))
	}
	return t
}

func (v validation) sizeSummary() page.Table {
	t := page.Table{Columns: []string{"Test, with its model only just true", "Settings", "Median rejected", "Highest"}}
	for _, check := range []string{effect.InstrumentCheck, effect.MonotonicityCheck} {
		rows := slices.DeleteFunc(slices.Clone(v.Coverage.Tests), func(row trials.SizeRow) bool { return row.Check != check })
		slices.SortStableFunc(rows, func(a, b trials.SizeRow) int { return cmp.Compare(b.Rejected.Value, a.Rejected.Value) })
		if len(rows) > 0 {
			t.Add(check, page.Count(len(rows)), percentWords(rows[len(rows)/2].Rejected.Value), simulatedShare(&rows[0].Rejected))
		}
	}
	return t
}

func studiedMethod(row trials.CoverageRow) string {
	if row.Default {
		return string(row.Method) + " (default)"
	}
	return string(row.Method)
}

func settingWords(s trials.CoverageSetting) string {
	return strings.Join(append([]string{s.Population, s.Shape}, s.Assume...), "; ")
}

func (v validation) coverageDetail() page.Table {
	t := page.Table{
		Caption: "Coverage and width in each setting",
		Columns: []string{"Population", "An arm", "Target", "Interval", "Trials", "Holds lower", "Holds upper", "Mean width"},
	}
	for _, row := range v.Coverage.Intervals {
		t.Add(settingWords(row.CoverageSetting), page.Count(row.PerArm), row.Target, studiedMethod(row), page.Count(row.Replicates),
			simulatedShare(&row.Lower), simulatedShare(&row.Upper), simulatedMean(row.Width))
	}
	return t
}

func (v validation) sizeDetail() page.Table {
	t := page.Table{Caption: "Test size in each setting", Columns: []string{"Population", "An arm", "Check", "Trials", "Rejected"}}
	for _, row := range v.Coverage.Tests {
		t.Add(settingWords(row.CoverageSetting), page.Count(row.PerArm), row.Check, page.Count(row.Replicates), simulatedShare(&row.Rejected))
	}
	return t
}
