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
	c, err := compile(g, data, q.question)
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

func newInquiry(g *dag.Graph, data *table.Joint, text string, options Options) (*inquiry, error) {
	if options.Level = cmp.Or(options.Level, DefaultLevel); !(options.Level > 0 && options.Level < 1) {
		return nil, fmt.Errorf("the confidence level must be between 0 and 1, not %v", options.Level)
	}
	if err := checkJoint(g, data); err != nil {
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

// A linearProgram is an inquiry made ready for the solver.
type linearProgram struct {
	*bounds.Program
	description Program
	flattening
}

func (q *inquiry) program(setAside []string) (*linearProgram, error) {
	linear, err := linearise(q.diagram, q.data.Variables, append([]query.Expr{q.question}, q.assumptions...), setAside)
	p := &linearProgram{description: Program{Inputs: linear.inputs, Block: linear.block, Relaxed: linear.Relaxed, SetAside: setAside}}
	if err != nil {
		return p, err
	}
	if p.flattening, err = flatten(linear.Model, q.data); err != nil {
		return p, err
	}
	if p.coarsened {
		p.description.Relaxed = joinClauses(p.description.Relaxed, "those who lack any of "+p.table.X.Name+" were taken to lack them all")
	}
	p.Program, err = bounds.New(bounds.Problem{Table: p.table, Model: linear.Model, Assumptions: q.assumptions, Solver: q.options.Solver})
	return p, err
}

// bound answers by linear programming. While the program is too large it sets
// aside variables that the query does not name, which can only widen the bounds.
func (q *inquiry) bound(ctx context.Context) (*Answer, error) {
	var setAside []string
	for {
		p, err := q.program(setAside)
		var answer *Answer
		if err == nil {
			answer, err = q.solve(ctx, p)
		}
		if !errors.Is(err, response.ErrTooLarge) {
			return answer, err
		}
		spare := q.spare(p.description)
		if len(spare) == 0 {
			return nil, err
		}
		// A quarter at a time, so that a large diagram needs few attempts.
		setAside = append(setAside, spare[:(len(spare)+3)/4]...)
	}
}

// spare lists a program's variables that the inquiry does not name, the least
// useful first: the block's, then covariates, then instruments.
func (q *inquiry) spare(p Program) []string {
	named := map[string]bool{}
	for _, e := range append([]query.Expr{q.question}, q.assumptions...) {
		for node := range query.Walk(e) {
			var names []string
			switch node := node.(type) {
			case query.Var:
				names = appendSet([]string{node.Name}, node.Do)
			case query.Expect:
				names = appendSet(nil, node.Do)
			}
			for _, name := range names {
				named[name] = true
			}
		}
	}
	var covariates, instruments []string
	for _, input := range slices.Backward(p.Inputs) {
		if slices.Contains(q.diagram.Parents(p.Block[len(p.Block)-1]), input) {
			covariates = append(covariates, input)
		} else {
			instruments = append(instruments, input)
		}
	}
	return slices.DeleteFunc(slices.Concat(p.Block, covariates, instruments), func(name string) bool { return named[name] })
}

func (q *inquiry) solve(ctx context.Context, p *linearProgram) (*Answer, error) {
	bounder := NewBounder(p.Program, q.options.EntryOptions)
	entry, err := bounder.Bound(ctx, q.question)
	if err != nil {
		return nil, err
	}
	if p.description.Relaxed != "" && entry.Status == bounds.Sharp {
		entry.Status = bounds.Outer
	}
	a := q.newAnswer()
	a.Bounds, a.Program = []Entry{entry}, &p.description
	if p.description.Relaxed != "" {
		a.note("relaxed", "The bounds are outer because %s.", p.description.Relaxed)
	}
	if p.excluded.Sign() > 0 {
		who := "A share of " + p.excluded.FloatString(4)
		if q.data.Participants > 0 {
			n := p.excluded.Num().Int64()
			a.Data.Excluded, a.Data.Participants, a.Data.Missing = n, a.Data.Participants-n, a.Data.Missing-n
			who = fmt.Sprintf("%d of the participants", n)
		}
		a.note("missing-input", "%s had to be left out, for lack of an input (%s). The bounds are for the rest.", who, p.table.Z.Name)
	}
	a.Notes = append(a.Notes, bounder.Notes()...)
	return a, nil
}

// maxSharpenedCells is the largest program that is tried for a query that has formulas.
const maxSharpenedCells = 1024

// sharpen tries linear programming on an identified query. It can use
// assumptions, test them, and make the most of what gaps in the data leave.
func (q *inquiry) sharpen(ctx context.Context, estimate *Answer) (*Answer, error) {
	assumed := len(q.assumptions) > 0
	p, err := q.program(nil)
	if err != nil && !errors.Is(err, response.ErrTooLarge) {
		return nil, err
	}
	if err == nil && p.excluded.Sign() == 0 && p.table.Shape().Cells() <= maxSharpenedCells {
		a, err := q.solve(ctx, p)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// The engine refuses some queries that a formula answers, such as an odds ratio.
		if err == nil && improves(a.Bounds[0], estimate.Bounds[0], assumed) {
			a.Identified, a.Formulas, a.EmptyStrata = true, estimate.Formulas, estimate.EmptyStrata
			for _, note := range estimate.Notes {
				if note.Code == "empty-stratum" || note.Code == "missing-values" {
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
