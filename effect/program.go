package effect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
)

// MaxRelaxedCells is the most combinations of the inputs and the block in a
// program that is relaxed already, and could be made smaller.
const MaxRelaxedCells = 128

// A linearProgram is an inquiry made ready for the solver.
type linearProgram struct {
	*bounds.Program
	description Program
	flattening
	// spare are the variables that the inquiry does not name, the least useful first.
	spare []string
	// covariates are the spare inputs that act on a later variable of the block.
	covariates []string
	// unwieldy is set for a relaxed program past MaxRelaxedCells.
	unwieldy bool
}

func (q *inquiry) exprs() []query.Expr { return append([]query.Expr{q.question}, q.assumptions...) }

// named lists the variables that the inquiry reads or sets.
func (q *inquiry) named() (names []string) {
	for _, e := range q.exprs() {
		for node := range query.Walk(e) {
			switch node := node.(type) {
			case query.Var:
				names = appendSet(append(names, node.Name), node.Do)
			case query.Expect:
				names = appendSet(names, node.Do)
			}
		}
	}
	return distinct(names)
}

// program treats the variables in setAside as latent. A spare input that acts
// on the whole block makes separate populations, so it becomes a stratum at no
// loss; those in stratify do too, at the cost of the arrows that they lack.
// If the error is [response.ErrTooLarge], the result still says what can be spared.
func (q *inquiry) program(setAside, stratify []string) (*linearProgram, error) {
	split, err := q.diagram.Split(q.exprs(), setAside)
	if err != nil {
		return nil, err
	}
	p, named := &linearProgram{description: Program{Block: split.Block, SetAside: setAside}}, q.named()
	d := &p.description
	var added []dag.Edge
	var instruments []string
	for _, input := range except(split.Inputs, named) {
		var lacking []dag.Edge
		for _, name := range split.Block {
			if !slices.Contains(split.Graph.Parents(name), input) {
				lacking = append(lacking, dag.Edge{From: input, To: name})
			}
		}
		if len(lacking) == 0 || slices.Contains(stratify, input) {
			d.Strata, added = append(d.Strata, input), append(added, lacking...)
		}
		if len(lacking) > 0 && len(lacking) == len(split.Block)-1 && lacking[0].To != split.Block[0] {
			instruments = append(instruments, input)
		} else {
			p.covariates = append(p.covariates, input)
		}
	}
	d.Inputs, p.spare = except(split.Inputs, d.Strata), slices.Concat(except(split.Block, named), p.covariates, instruments)
	model, err := modelOf(split, q.data.Variables, d.Strata)
	if err != nil {
		return p, err
	}
	if p.flattening, err = flatten(model, d.Strata, q.data); err != nil {
		return p, err
	}
	d.Relaxed, p.unwieldy = addedConfounding(split), !split.Shared && model.Shape().Cells() > MaxRelaxedCells
	if len(added) > 0 {
		d.Relaxed = joinClauses(d.Relaxed, "arrows were added to keep the program small ("+listEdges(added)+")")
	}
	if len(setAside) > 0 {
		d.Relaxed = joinClauses(d.Relaxed, "the data on "+strings.Join(setAside, ", ")+" were set aside to keep the program small")
	}
	if p.coarsened {
		d.Relaxed = joinClauses(d.Relaxed, "those who lack any of "+p.table.X.Name+" were taken to lack them all")
	}
	p.Program, err = bounds.New(bounds.Problem{Table: p.table, Model: model, Assumptions: q.assumptions, Solver: q.options.Solver, Progress: q.options.Progress})
	return p, err
}

// bound answers by linear programming. While the program is too large it
// stratifies by covariates, and then sets variables aside. Either can only widen the bounds.
func (q *inquiry) bound(ctx context.Context) (*Answer, error) {
	var setAside, stratify []string
	for {
		p, err := q.program(setAside, stratify)
		if err == nil && (!p.unwieldy || len(p.spare) == 0) {
			var answer *Answer
			if answer, err = q.solve(ctx, p); err == nil {
				return answer, nil
			}
		}
		switch {
		case err != nil && (!errors.Is(err, response.ErrTooLarge) || len(p.spare) == 0):
			return nil, err
		case len(except(p.covariates, p.description.Strata)) > 0:
			stratify = p.covariates
		default:
			// An eighth at a time, so that a large diagram needs few attempts.
			setAside = append(setAside, p.spare[:(len(p.spare)+7)/8]...)
		}
	}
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
	if entry.Status == bounds.Incompatible && q.data.Participants > 0 && q.options.Interval != NoInterval {
		test, err := bounder.Inference.Test(ctx)
		if err == nil {
			p.description.PValue = &test.PValue
		} else if err := bounder.Omit(err); err != nil {
			return nil, err
		}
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
		a.note("missing-input", "%s had to be left out, for lack of an input (%s). The bounds are for the rest.", who, strings.Join(slices.Concat(p.description.Inputs, p.description.Strata), ", "))
	}
	a.Notes = append(a.Notes, bounder.Notes()...)
	return a, nil
}
