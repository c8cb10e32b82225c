package effect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Options are the choices of [Query]. The zero value assumes nothing and gives a 95% interval.
type Options struct {
	EntryOptions
	// Assume lists assumptions, as [ParseQuestion] reads them.
	Assume []string
	// Solver is nil for the default.
	Solver lp.Solver
	// Progress, if set, is told of further pivots, perhaps from two goroutines at once.
	Progress func(pivots int)
}

// An inquiry is one query on one diagram and its data.
type inquiry struct {
	diagram     *dag.Graph
	data        *table.Joint
	question    query.Expr
	assumptions []query.Expr
	options     Options
}

// Query answers a query, such as "E[Y(X=1)] - E[Y(X=0)]", from a diagram and the
// joint distribution of its measured variables. The data are one random sample,
// and nothing is assumed of their missing values.
func Query(ctx context.Context, g *dag.Graph, data *table.Joint, text string, options Options) (*Answer, error) {
	q, err := newInquiry(g, data, text, options)
	if err != nil {
		return nil, err
	}
	answer, err := q.answer(ctx)
	if err != nil {
		return nil, err
	}
	q.testDiagram(answer)
	return answer, nil
}

func (q *inquiry) answer(ctx context.Context) (*Answer, error) {
	c, err := compile(q.diagram, q.data, q.question)
	if errors.Is(err, errNotIdentified) {
		return q.bound(ctx)
	} else if err != nil {
		return nil, err
	}
	estimate, err := q.estimate(ctx, c)
	if err != nil {
		return nil, err
	}
	if estimate.Bounds[0].Status != bounds.Outer && len(q.assumptions) == 0 {
		return estimate, nil
	}
	return q.sharpen(ctx, estimate)
}

// testDiagram notes if counts reject an independence that the diagram implies.
// Larger diagrams are left to [dag.TestIndependencies].
func (q *inquiry) testDiagram(a *Answer) {
	const maxVariables, maxTests = 30, 50
	if q.data.Participants == 0 || q.options.Interval == NoInterval || len(q.data.Variables) > maxVariables {
		return
	}
	claims, _, err := q.diagram.Implications(maxTests)
	if err != nil {
		return
	}
	tests, _ := dag.TestIndependencies(claims, q.data, 1-q.options.Level) // the columns and the level are checked
	if i := slices.IndexFunc(tests, func(t dag.Test) bool { return t.Rejected }); i >= 0 {
		a.note(DiagramRejected, "The data cast doubt on the diagram: they reject %v, which it implies (Holm's p = %.2g).", claims[i], *tests[i].Adjusted)
	}
}

func newInquiry(g *dag.Graph, data *table.Joint, text string, options Options) (*inquiry, error) {
	options.Level = cmp.Or(options.Level, DefaultLevel)
	if err := cmp.Or(infer.CheckLevel(options.Level), checkJoint(g, data)); err != nil {
		return nil, err
	}
	q := &inquiry{diagram: g, data: data, options: options}
	var err error
	q.question, q.assumptions, err = ParseQuestion(g, data.Variables, text, options.Assume)
	return q, err
}

// checkJoint guards against data that were put together by hand.
func checkJoint(g *dag.Graph, data *table.Joint) error {
	if _, err := columnsOf(data.Variables, g.Observed()); err != nil {
		return err
	}
	if slices.ContainsFunc(data.Variables, func(v table.Variable) bool { return len(v.Levels) == 0 }) {
		return errors.New("a variable of the data has no levels")
	}
	total := new(big.Rat)
	for i, row := range data.Rows {
		valid := len(row.Levels) == len(data.Variables) && row.Weight != nil && row.Weight.Sign() >= 0 && (data.Participants == 0 || row.Weight.IsInt())
		for k := 0; valid && k < len(row.Levels); k++ {
			valid = row.Levels[k] >= table.Missing && row.Levels[k] < len(data.Variables[k].Levels)
		}
		if !valid {
			return fmt.Errorf("row %d of the data needs a level for each variable, and a count or probability that is not negative", i+1)
		}
		accumulate(total, row.Weight)
	}
	switch {
	case total.Sign() == 0:
		return errors.New("the data are empty")
	case data.Participants != 0 && (data.Participants > table.MaxParticipants || total.Cmp(new(big.Rat).SetInt64(data.Participants)) != 0):
		return fmt.Errorf("the counts add up to %s, which must be the number of participants and at most 2^53", total.RatString())
	}
	return nil
}

func (q *inquiry) newAnswer() *Answer {
	return &Answer{
		Schema: Schema, Diagram: q.diagram.String(), Assumptions: append([]string{}, q.options.Assume...), Notes: []Note{},
		Data: describe(q.data, q.options.Certificate || len(q.data.Rows) <= MaxListedCells),
	}
}

func (a *Answer) note(code, format string, args ...any) {
	a.Notes = append(a.Notes, Note{code, fmt.Sprintf(format, args...)})
}

// maxSharpenedCells is the largest program that is tried for a query that has formulas.
const maxSharpenedCells = 1024

// sharpen tries linear programming on an identified query. It can use
// assumptions, test them, and make the most of what gaps in the data leave.
func (q *inquiry) sharpen(ctx context.Context, estimate *Answer) (*Answer, error) {
	assumed := len(q.assumptions) > 0
	p, err := q.program(nil, nil)
	if err != nil && !errors.Is(err, response.ErrTooLarge) {
		return nil, err
	}
	if err == nil && p.excluded.Sign() == 0 && !p.unwieldy && p.table.NumStrata()*p.table.Shape().Cells() <= maxSharpenedCells {
		a, err := q.solve(ctx, p)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// The engine refuses some queries that a formula answers, such as an odds ratio.
		if err == nil && improves(a.Bounds[0], estimate.Bounds[0], assumed) {
			a.Identified, a.Formulas, a.EmptyStrata = true, estimate.Formulas, estimate.EmptyStrata
			if i := estimate.Bounds[0].Interval; !assumed && i != nil && i.Method == infer.Likelihood {
				// The program's own interval would be the exact one, which is wide with many strata.
				a.Bounds[0].Interval = &Interval{i.Method, i.Level, Span{min(i.Lower, a.Bounds[0].Lower), max(i.Upper, a.Bounds[0].Upper)}}
			}
			for _, note := range estimate.Notes {
				if note.Code == EmptyStratum || note.Code == "missing-values" {
					a.Notes = append(a.Notes, note)
				}
			}
			return a, nil
		}
	}
	if assumed {
		estimate.note("assumptions-unused", "The answer comes from the formula alone. It does not use the assumptions, and does not test them.")
	}
	return estimate, nil
}

func improves(bound, estimate Entry, assumed bool) bool {
	switch bound.Status {
	case bounds.Incompatible:
		return assumed
	case bounds.Sharp:
		return estimate.Status == bounds.Outer
	}
	return bound.Upper-bound.Lower < estimate.Upper-estimate.Lower
}
