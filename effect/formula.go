package effect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/effect/internal/formula"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// A formulaSolver answers one identified query from its formulas.
type formulaSolver struct {
	question string
	data     *table.Joint
	circuit  *formula.Circuit
	estimate formula.Estimate
	notes    *table.Notes
}

// identify sets the study's estimand, or fails with [formula.ErrNotIdentified].
func (s *Study) identify(question query.Expr) error {
	text := question.String()
	if s.estimand != nil && s.estimand.question == text {
		return nil
	}
	s.estimand = nil
	g, data := s.diagram, s.joint
	if s.table != nil {
		if s.table.Scale != nil {
			return errors.New("formulas need a categorical outcome")
		}
		var err error
		if g, data, err = asDiagram(s.table, s.assumed.AllowDirectEffect()); err != nil {
			return err
		}
	}
	// A formula cannot use covariates that are not in its diagram, but a linear program can.
	if s.table == nil && (!s.recordsAll(question) || len(data.Design.Covariates) > 0) {
		return formula.ErrNotIdentified
	}
	circuit, err := formula.Compile(g, data, question)
	if err != nil {
		return err
	}
	s.estimand = &formulaSolver{question: text, data: data, circuit: circuit, estimate: circuit.Estimate(s.options.Certificate), notes: s.notes}
	return nil
}

func (f *formulaSolver) bound(_ context.Context, question query.Expr) (Entry, error) {
	return newEntry(question, f.estimate.Range, f.estimate.Exact), nil
}

// fit is never needed: a formula takes the data as they are.
func (*formulaSolver) fit(context.Context, query.Expr) (*bounds.Span, error) { return nil, nil }

func (f *formulaSolver) interval(ctx context.Context, _ query.Expr, entry Entry, method infer.Method, level float64) (infer.Interval, error) {
	interval, err := infer.FormulaInterval(ctx, f.circuit, f.data, method, level)
	if err != nil {
		return interval, err
	}
	if method == infer.Likelihood && interval.Method == infer.Exact {
		f.notes.Addf("exact-interval", "The interval is exact, because the likelihood method needs complete data, denominators clear of zero, and a few thousand cells at most.")
	}
	return interval.Holding(entry.Span), nil
}

func (*formulaSolver) check(context.Context, string) (*Check, error) { return nil, nil }

func (*formulaSolver) proveCheck(Check) error { return errors.New("a formula has no such check") }

func (f *formulaSolver) describe(d *Derivation) {
	d.Identified, d.EmptyStrata, d.Formulas = true, f.estimate.EmptyStrata, nil
	for _, each := range f.circuit.Formulas() {
		equation := Equation{each.String(), each.LaTeX()}
		if !slices.Contains(d.Formulas, equation) {
			d.Formulas = append(d.Formulas, equation)
		}
	}
}

// noteGaps says why an identified query has no one value.
func (f *formulaSolver) noteGaps() {
	const shown = 3
	empty := f.estimate.EmptyStrata
	switch {
	case f.estimate.Status != bounds.Outer:
		return
	case len(empty) > shown:
		f.notes.Addf(EmptyStratum, "The formula needs %d strata that are empty, such as %s. The bounds allow anything in them.", len(empty), strings.Join(empty[:shown], "; "))
	case len(empty) > 0:
		f.notes.Addf(EmptyStratum, "The formula needs an empty stratum: nobody has %s. The bounds allow anything there.", strings.Join(empty, "; or "))
	case !f.estimate.Missing:
		f.notes.Addf(EmptyStratum, "The formula divides by the probability of an empty stratum. The bounds allow any value for that quotient.")
	}
	if f.estimate.Missing {
		f.notes.Addf("missing-values", "Some values that the formula needs are missing. The bounds allow them to be anything.")
	}
}

func (f *formulaSolver) prove(_ query.Expr, entry Entry) error {
	if entry.Exact == nil && entry.Status != bounds.Undefined {
		return ErrNoCertificate
	}
	claim, err := entry.Range()
	if err != nil {
		return err
	}
	if want := f.estimate.Range; !claim.Equal(want) {
		return fmt.Errorf("its formula gives %v to %v, with the status %s", want.Span().Lower, want.Span().Upper, want.Status)
	}
	return nil
}

// Formulas returns those that estimate a query, or nil if it is not identified.
// The variables give the levels: those of the data, or [Variables].
func Formulas(g *dag.Graph, variables []table.Variable, text string) ([]*dag.Formula, error) {
	words, err := diagramVocabulary(g, variables, text)
	if err != nil {
		return nil, err
	}
	circuit, err := formula.Compile(g, &table.Joint{Variables: variables}, words.question)
	if errors.Is(err, formula.ErrNotIdentified) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return circuit.Formulas(), nil
}

// asDiagram returns a trial as a diagram and a joint distribution, for the questions
// that have a formula and no linear program.
func asDiagram(t *table.Table, directEffect bool) (*dag.Graph, *table.Joint, error) {
	// Only cells of whole participants, with both X and Y measured, are a joint distribution.
	if t.TwoSample() || len(t.Covariates) > 0 || t.Scale != nil {
		return nil, nil, formula.ErrNotIdentified
	}
	text := "Z -> X -> Y; X <-> Y"
	if directEffect {
		text += "; Z -> Y"
	}
	data := &table.Joint{Variables: trialVocabulary(t).variables, Design: t.Design}
	if t.NumStrata() > 1 {
		text += "; S -> {Z X Y}"
		data.Variables = append(data.Variables, table.Numbered("S", t.NumStrata()))
	}
	if t.Prevalence() == nil {
		data.Participants = t.Participants()
	}
	rowOf := map[table.Cell]int32{}
	for c := range t.Cells() {
		if c.Censored() {
			return nil, nil, formula.ErrNotIdentified
		}
		rowOf[c] = int32(len(data.Rows))
		levels := []int{c.Z, c.X, c.Y, c.Stratum}
		data.Rows = append(data.Rows, table.JointRow{Levels: levels[:len(data.Variables)], Weight: t.Weight(c)})
	}
	if r := t.Records; r != nil {
		data.Records = &table.JointRecords{Row: make([]int32, r.Len()), Units: r.Units}
		for i := range r.Len() {
			data.Records.Row[i] = rowOf[r.Cell(i)]
		}
	}
	g, err := dag.Parse("the instrument diagram", []byte("dag {"+text+"}"))
	return g, data, err
}
