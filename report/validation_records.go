package report

import (
	"math"
	"strings"

	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/trials"
)

// A measureTable has one row for each figure of a validation, so that all its parts load as one table.
type measureTable struct{ page.Table }

// A measured is one setting, to which figures are added.
type measured struct {
	*measureTable
	part, setting, subject string
	participants           float64
	cases                  int
}

func (t *measureTable) of(part, setting, subject string, cases int) measured {
	return measured{t, part, setting, subject, math.NaN(), cases}
}

func (m measured) add(name string, value page.Number, standardError float64) {
	m.Add(m.part, m.setting, m.subject, page.Count(m.participants), page.Count(m.cases), name, value, page.Estimate(standardError))
}

func (m measured) exact(name string, value page.Number) { m.add(name, value, math.NaN()) }

func (m measured) simulated(name string, s *trials.Simulated) {
	if s != nil {
		m.add(name, page.Estimate(s.Value), s.Error)
	}
}

func (v validation) records() page.Data {
	t := &measureTable{page.Table{Columns: strings.Fields("part setting subject per_arm cases measure value mc_error")}}
	for _, g := range v.Guarantees {
		t.of("guarantee", "", g.Name, g.Cases).exact("failed", page.Count(g.Failed))
	}
	for _, s := range v.Models {
		t.addModel(s)
	}
	for _, d := range v.Detection {
		m := t.of("detection", "", d.Violation, d.Models)
		m.simulated("caught", &d.Caught)
		m.simulated("misled", &d.Misled)
		m.participants = trials.SelfTestPerArm
		m.simulated("rejected", &d.Rejected)
	}
	for _, r := range v.Checks {
		m := t.of("check", r.Design, r.Model, r.Replicates)
		m.participants = float64(r.PerArm)
		m.simulated("size", &r.Size)
		m.simulated("power", &r.Power)
	}
	for _, e := range v.Estimates {
		m := t.of("estimate", e.Family, e.Name, e.Models)
		m.exact("median_error", page.Estimate(e.Median))
		m.exact("p90_error", page.Estimate(e.High))
		m.simulated("wrong_sign", &e.WrongSign)
		m.simulated("outside_bounds", &e.Outside)
	}
	if v.Coverage != nil {
		t.addCoverage(v.Coverage)
	}
	return page.Data(t.Table)
}

func (t *measureTable) addModel(s trials.ModelStudy) {
	for _, b := range s.Bounds {
		m := t.of("model", s.Name, b.Target+": "+b.Query, 1)
		m.exact("truth", page.Estimate(float64(b.Truth)))
		m.exact("lower", page.Lower(float64(b.Lower)))
		m.exact("upper", page.Upper(float64(b.Upper)))
	}
	for _, e := range s.Estimates {
		m := t.of("model", s.Name, e.Name, 1)
		m.exact("value", page.Estimate(float64(e.Value)))
		m.exact("error", page.Estimate(e.Error))
	}
	for _, run := range s.Trials {
		m := t.of("trials", s.Name, s.Bounds[s.Followed].Target+" "+string(run.Method), run.Replicates)
		m.participants = float64(run.Participants) / float64(len(run.Arms))
		m.simulated("holds_truth", run.Truth)
		m.simulated("holds_lower", run.Lower)
		m.simulated("holds_upper", run.Upper)
		m.simulated("width", run.Width)
		m.simulated("rejected", &run.Rejected)
	}
}

func (t *measureTable) addCoverage(study *trials.CoverageStudy) {
	for _, row := range study.Intervals {
		m := t.of("coverage", settingWords(row.CoverageSetting), string(row.Target)+" "+string(row.Method), row.Replicates)
		m.participants = float64(row.PerArm)
		m.simulated("holds_lower", &row.Lower)
		m.simulated("holds_upper", &row.Upper)
		m.simulated("width", row.Width)
	}
	for _, row := range study.Tests {
		m := t.of("size", settingWords(row.CoverageSetting), row.Check, row.Replicates)
		m.participants = float64(row.PerArm)
		m.simulated("rejected", &row.Rejected)
	}
}
