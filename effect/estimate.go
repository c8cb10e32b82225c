package effect

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/table"
)

// estimatePrecision is the most bits in a denominator before an estimate with
// no certificate goes on in floating point.
const estimatePrecision = 2048

// estimate answers an identified query from its formulas.
func (q *inquiry) estimate(ctx context.Context, c *circuit) (*Answer, error) {
	precision := estimatePrecision
	if q.options.Certificate {
		precision = math.MaxInt
	}
	values, exact := c.enclose(observedShare, precision)
	r := values[len(values)-1].asRange()
	entry := Entry{Target: "query", Query: q.question.String(), Status: r.Status, Span: SpanOf(r)}
	if exact && r.Status != bounds.Undefined {
		entry.Exact = fractionsOf(r)
	}
	a := q.newAnswer()
	a.Identified, a.Formulas = true, c.equations()
	if r.Status == bounds.Outer {
		a.explainGaps(c, c.gaps(values))
	}
	switch {
	case q.options.Interval == NoInterval:
	case q.data.Participants == 0:
		a.note("no-interval", "Probabilities carry no sample size, so there is no interval.")
	default:
		entry.Interval = q.interval(ctx, c, entry)
		if q.options.Interval == infer.Likelihood && entry.Interval.Method == infer.Exact {
			a.note("exact-interval", "The interval is exact, because the likelihood method needs complete data, denominators clear of zero, and at most %d cells.", MaxProfileCells)
		}
	}
	a.Bounds = []Entry{entry}
	return a, ctx.Err()
}

func (c *circuit) equations() (equations []Equation) {
	for _, f := range c.formulas {
		if equation := (Equation{f.String(), f.LaTeX()}); !slices.Contains(equations, equation) {
			equations = append(equations, equation)
		}
	}
	return equations
}

func (a *Answer) explainGaps(c *circuit, gaps []*stratum) {
	missing, listed := false, map[string]bool{}
	for _, s := range gaps {
		if missing = missing || !s.complete(); !s.empty() || len(s.levels) == 0 {
			continue
		}
		parts := make([]string, len(s.levels))
		for i, column := range s.margin.given {
			parts[i] = c.data.Variables[column].Name + "=" + c.data.Variables[column].Levels[s.levels[i]]
		}
		if name := strings.Join(parts, ", "); !listed[name] {
			a.EmptyStrata, listed[name] = append(a.EmptyStrata, name), true
		}
	}
	const shown = 3
	switch n := len(a.EmptyStrata); {
	case n > shown:
		a.note(EmptyStratum, "The formula needs %d strata that are empty, such as %s. The bounds allow anything in them.", n, strings.Join(a.EmptyStrata[:shown], "; "))
	case n > 0:
		a.note(EmptyStratum, "The formula needs an empty stratum: nobody has %s. The bounds allow anything there.", strings.Join(a.EmptyStrata, "; or "))
	case !missing:
		a.note(EmptyStratum, "The formula divides by the probability of an empty stratum. The bounds allow any value for that quotient.")
	}
	if missing {
		a.note("missing-values", "Some values that the formula needs are missing. The bounds allow them to be anything.")
	}
}

// interval is the likelihood interval where simulation backs it or it is asked for, and otherwise the exact one.
func (q *inquiry) interval(ctx context.Context, c *circuit, estimate Entry) *Interval {
	level := q.options.Level
	exact := c.exactInterval(level)
	// An infinite end means that a denominator may vanish, where no local search is safe.
	// Nor is it if a formula divides by what an empty stratum leaves open.
	smooth := !math.IsInf(float64(exact.Upper-exact.Lower), 0) &&
		(estimate.Status == bounds.Sharp || estimate.Status == bounds.Outer && !slices.ContainsFunc(c.gates, func(g gate) bool { return g.op == opQuotient }))
	if q.options.Interval != infer.Exact && smooth {
		if p := c.profile(); p != nil {
			lower, upper := p.interval(ctx, level, c.stretch())
			return &Interval{infer.Likelihood, level, Span{min(Number(lower), estimate.Lower), max(Number(upper), estimate.Upper)}}
		}
	}
	return &Interval{infer.Exact, level, exact}
}

// stretch widens the likelihood's limit for small strata. One of n people shows
// only (n−1)/n of its variance, and the smallest strata weigh most in the error.
func (c *circuit) stretch() float64 {
	stretch := 1.0
	for _, m := range c.margins {
		var weight, shown float64
		for _, s := range m.strata {
			if n, _ := s.sureTotal.Float64(); n > 0 {
				weight, shown = weight+1/n, shown+1/(n+1)
			}
		}
		if shown > 0 {
			stretch = max(stretch, weight/shown)
		}
	}
	return stretch
}

// Formulas returns those that estimate a query, or nil if it is not identified.
// The variables give the levels: those of the data, or [Variables].
func Formulas(g *dag.Graph, variables []table.Variable, text string) ([]*dag.Formula, error) {
	question, _, err := ParseQuestion(g, variables, text, nil)
	if err != nil {
		return nil, err
	}
	c, err := compile(g, &table.Joint{Variables: variables}, question)
	if errors.Is(err, errNotIdentified) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return c.formulas, nil
}
