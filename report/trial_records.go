package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// entryColumns are the CSV columns that [appendEntryFields] fills.
var entryColumns = []string{"target", "treatment", "reference", "query", "status", "lower", "upper",
	"fitted_lower", "fitted_upper", "interval_lower", "interval_upper", "interval_method"}

// appendEntryFields leaves a field nil if it has no value.
func appendEntryFields(row []page.Text, e effect.Entry) []page.Text {
	var treatment, reference, written, method page.Text
	if len(e.Contrast) == 2 {
		treatment, reference = page.Words(e.Contrast[0]), page.Words(e.Contrast[1])
	} else if e.Treatment != "" {
		treatment = page.Words(e.Treatment)
	}
	if iv.Target(e.Target) == iv.Query {
		written = page.Words(e.Query)
	}
	var interval *bounds.Span
	if e.Interval != nil {
		interval, method = new(e.Interval.Span()), page.Words(e.Interval.Method)
	}
	row = append(row, page.Words(e.Target), treatment, reference, written, page.Words(e.Status))
	for _, s := range [...]*bounds.Span{&e.Span, fittedSpan(e), interval} {
		if s == nil {
			row = append(row, nil, nil)
		} else {
			lower, upper := spanText(*s).Ends()
			row = append(row, lower, upper)
		}
	}
	return append(row, method)
}

// records is the whole result as CSV, one row to a number or a range.
func (t trial) records() page.Data {
	columns := slices.Concat([]string{"section", "label"}, entryColumns, []string{"estimate", "p_value", "participants"})
	return page.Data{Columns: columns, More: func(yield func([]page.Text) bool) {
		wanted := true
		t.eachRecord(func(section, label string, e effect.Entry, more ...page.Text) {
			row := append(make([]page.Text, 0, len(columns)), page.Words(section), page.Words(label))
			wanted = wanted && yield(append(appendEntryFields(row, e), more...))
		})
	}}
}

func (t trial) eachRecord(add func(section, label string, e effect.Entry, more ...page.Text)) {
	addAll := func(section, label string, entries []effect.Entry) {
		for _, e := range entries {
			add(section, label, e)
		}
	}
	none := bounds.Span{Lower: bounds.Number(math.NaN()), Upper: bounds.Number(math.NaN())}
	for _, e := range t.Bounds {
		add("bounds", strings.Join(t.Assumptions, "; "), e, nil, nil, participantsField(t.Data.Participants))
	}
	addAll("any-censoring", strings.Join(t.Assumptions, "; "), t.besideCensoring())
	for _, e := range slices.Concat(t.Estimates, t.Uptake) {
		section, label := "estimates", ""
		if e.Arms != nil {
			label = fmt.Sprintf("Z=%s vs %s", e.Arms[0], e.Arms[1])
		}
		if e.Name == iv.Uptake {
			section = iv.Uptake
		} else if e.Target != "" {
			section += "-" + string(e.Target)
		}
		var p page.Text
		if e.PValue != nil {
			p = page.PValue(*e.PValue)
		}
		add(section, label, effect.Entry{Target: e.Name, Contrast: e.Contrast, Span: none, Interval: e.Interval}, page.Estimate(float64(e.Value)), p, participantsField(e.Participants))
	}
	for _, c := range t.Checks {
		add("checks", checkOutcome(c), effect.Entry{Target: c.Name, Span: none}, nil, page.PValue(float64(c.PValue)))
	}
	addAll("compliance", "", t.Compliance)
	for _, rung := range t.Ladder {
		addAll("ladder", rung.Name, rung.Bounds)
	}
	for _, s := range t.Strata {
		addAll("strata", s.Label, s.Bounds)
	}
	t.curveEntries(add)
	if first := t.Bounds[0]; first.Binding != nil {
		add("binding", "lower", effect.Entry{Target: string(iv.Query), Query: first.Binding.Lower, Span: none})
		add("binding", "upper", effect.Entry{Target: string(iv.Query), Query: first.Binding.Upper, Span: none})
	}
}

// participantsField is empty for probabilities.
func participantsField(n int64) page.Text {
	if n == 0 {
		return nil
	}
	return page.Count(n)
}
