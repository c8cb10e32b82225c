package report

import (
	"math"
	"strconv"

	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/scm"
)

// ModelValue is the value of a query in a full model, in the JSON shape of an analysis.
type ModelValue struct {
	Schema int          `json:"schema"`
	Model  string       `json:"model"`
	Bounds []modelEntry `json:"bounds"`
	Notes  []modelNote  `json:"notes"`
}

type modelEntry struct {
	Target string `json:"target"`
	Query  string `json:"query"`
	// Status is sharp for an exact value, estimate after Monte Carlo, or undefined.
	Status     string           `json:"status"`
	Lower      *float64         `json:"lower"`
	Upper      *float64         `json:"upper"`
	Exact      *modelFractions  `json:"exact,omitempty"`
	Method     scm.Method       `json:"method,omitempty"`
	MonteCarlo *modelMonteCarlo `json:"monte_carlo,omitempty"`
}

type modelFractions struct {
	Lower string `json:"lower"`
	Upper string `json:"upper"`
}

type modelMonteCarlo struct {
	StandardError float64 `json:"standard_error"`
	Draws         int64   `json:"draws"`
	Seed          uint64  `json:"seed"`
}

type modelNote struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// NewModelValue describes the answer to a query, as it was typed, in the named model.
func NewModelValue(model, query string, a scm.Answer) ModelValue {
	entry := modelEntry{Target: "query", Query: query, Status: "sharp", Lower: &a.Value, Upper: &a.Value, Method: a.Method}
	notes := []modelNote{}
	if a.Exact != nil {
		entry.Exact = &modelFractions{a.Exact.RatString(), a.Exact.RatString()}
	}
	if a.Method == scm.MonteCarlo {
		entry.Status, entry.MonteCarlo = "estimate", &modelMonteCarlo{a.StandardError, a.Draws, a.Seed}
		if a.StandardError == 0 {
			notes = append(notes, modelNote{"no-variation", "Every draw gave the same value. " +
				"The standard error of zero does not allow for units too rare to have been drawn."})
		}
	}
	return ModelValue{1, model, []modelEntry{entry}, notes}
}

// UndefinedModelValue describes a query that has no value, for the reason in err.
func UndefinedModelValue(model, query string, err error) ModelValue {
	entry := modelEntry{Target: "query", Query: query, Status: "undefined"}
	return ModelValue{1, model, []modelEntry{entry}, []modelNote{{"undefined", "In this model, " + err.Error() + "."}}}
}

// Document words the value.
func (v ModelValue) Document() *page.Document {
	entry := v.Bounds[0]
	d := page.New("A query in the model " + v.Model)
	var value, standardError page.Text
	if entry.Lower != nil {
		value = page.Estimate(*entry.Lower)
	}
	switch mc := entry.MonteCarlo; {
	case value == nil:
		d.Add(page.Answerf("%s is undefined.", entry.Query))
	case mc != nil:
		standardError = page.Upper(mc.StandardError)
		d.Add(page.Answerf("%s is about %v, with a standard error of %v.", entry.Query, value, standardError),
			page.Paragraphf("This is a Monte Carlo estimate from %v draws, with seed %s. More draws narrow it.",
				page.Count(mc.Draws), strconv.FormatUint(mc.Seed, 10)))
	default:
		d.Add(page.Answerf("%s = %v", entry.Query, value), entry.exactness())
	}
	var notes page.Notes
	for _, note := range v.Notes {
		notes = append(notes, page.Words(note.Text))
	}
	data := page.Table{Columns: []string{"query", "status", "value", "standard_error", "method"}}
	data.Add(entry.Query, entry.Status, value, standardError, string(entry.Method))
	d.Add(notes, page.Data(data))
	return d
}

func (e modelEntry) exactness() page.Paragraph {
	how := "by summing over every combination of values that matters"
	if e.Method == scm.ClosedForm {
		how = "in closed form for a linear Gaussian model"
	}
	const readable, tiny = 40, 1e-3
	switch {
	case e.Exact != nil && len(e.Exact.Lower) <= readable:
		return page.Paragraphf("Exactly %s, found %s.", e.Exact.Lower, how)
	case *e.Lower != 0 && math.Abs(*e.Lower) < tiny:
		return page.Paragraphf("That is %.4g, found %s, with no sampling error.", *e.Lower, how)
	}
	return page.Paragraphf("Found %s, with no sampling error.", how)
}
