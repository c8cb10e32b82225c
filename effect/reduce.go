package effect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/dag"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// maxRelaxedCells is the most combinations of the inputs and the block in a
// program that is relaxed already, and could be made smaller.
const maxRelaxedCells = 128

// A reduction is the nearest linear program to a diagram and a question.
type reduction struct {
	*linearSolver
	// spare are the variables that the question does not name, the least useful first.
	spare []string
	// covariates are the spare inputs that act on a later variable of the block.
	covariates []string
	// strata are those of the inputs that make separate populations.
	strata []string
	// unwieldy is set for a relaxed program past maxRelaxedCells.
	unwieldy bool
}

// asTrial returns the diagram's program if that is the instrument's, with or without
// strata, and loses nothing. Otherwise it returns nil.
func (s *Study) asTrial(question query.Expr) *linearSolver {
	const maxVariables, maxCells = 12, 4096
	measured := s.diagram.Observed()
	if len(measured) < 3 || len(measured) > maxVariables {
		return nil
	}
	// Naming the outcome brings in the whole trial, whatever the question is about.
	outcome := query.Var{Name: measured[len(measured)-1]}
	r, err := s.reduce(question, nil, nil, outcome)
	if err != nil || r.relaxed() || !r.program.Problem().Model.IsInstrument() || len(r.description.Inputs) == 0 || r.cells() > maxCells {
		return nil
	}
	return r.linearSolver
}

// solveWider answers by the nearest linear program. While the program is too large it
// stratifies by covariates, and then sets variables aside. Either can only widen the bounds.
func (s *Study) solveWider(ctx context.Context, question query.Expr) (solver, Entry, error) {
	var setAside, stratify []string
	for {
		r, err := s.reduce(question, setAside, stratify)
		if err == nil && (!r.unwieldy || len(r.spare) == 0) {
			var entry Entry
			if entry, err = r.bound(ctx, question); err == nil {
				return r.linearSolver, entry, nil
			}
		}
		switch {
		case err != nil && (!errors.Is(err, response.ErrTooLarge) || len(r.spare) == 0):
			return nil, Entry{}, err
		case len(except(r.covariates, r.strata)) > 0 && stratify == nil:
			stratify = r.covariates
		default:
			// An eighth at a time, so that a large diagram needs few attempts.
			setAside = append(setAside, r.spare[:(len(r.spare)+7)/8]...)
		}
	}
}

// reduce treats the variables in setAside as latent. A spare input that acts on the
// whole block makes separate populations, so it becomes a stratum at no loss; those
// in stratify do too, at the cost of the arrows that they lack. If the error is
// [response.ErrTooLarge], the result still says what can be spared.
func (s *Study) reduce(question query.Expr, setAside, stratify []string, alsoAbout ...query.Expr) (*reduction, error) {
	r := new(reduction)
	unused, err := s.unused(question)
	if err != nil {
		return r, err
	}
	exprs := append([]query.Expr{question}, s.assumed.exprs()...)
	split, err := s.diagram.Split(slices.Concat(exprs, alsoAbout), setAside)
	if err != nil {
		return r, err
	}
	added := r.sortInputs(split, query.Mentioned(exprs...), stratify)
	d := Program{Inputs: except(split.Inputs, r.strata), Block: split.Block, Strata: r.strata, SetAside: setAside}
	relaxed := append([]string{addedConfounding(split)}, unused...)

	// Whoever lacks an input may be in any arm. That leaves each arm's cells within
	// limits, but not the arms' shares, so what needs those gets no arms at all.
	incomplete := incompleteAmong(s.joint, split.Inputs)
	switch {
	case len(incomplete) == 0:
	case len(r.strata) == 0 && !slices.ContainsFunc(exprs, func(e query.Expr) bool { return needsShares(split, e, nil) }):
		relaxed = append(relaxed, "those who lack "+strings.Join(incomplete, ", ")+" were allowed to be in every arm")
	default:
		d.Inputs, d.Strata, d.Block = []string{}, nil, slices.Concat(split.Inputs, split.Block)
		added, r.covariates = nil, nil
		relaxed = append(relaxed, "some lack "+strings.Join(incomplete, ", ")+", so the inputs were allowed to share the block's latent cause")
	}
	model, err := modelOf(split, s.joint.Variables, d)
	if err != nil {
		return r, err
	}
	flat, err := flatten(model, d.Strata, s.joint)
	if err != nil {
		return r, err
	}
	if len(added) > 0 {
		relaxed = append(relaxed, "arrows were added to keep the program small ("+listEdges(added)+")")
	}
	if len(setAside) > 0 {
		relaxed = append(relaxed, "the data on "+strings.Join(setAside, ", ")+" were set aside to keep the program small")
	}
	if flat.coarsened {
		relaxed = append(relaxed, "those who lack any of "+flat.table.X.Name+" were taken to lack them all")
	}
	// In complete data the other variables say nothing more of the block. Beside
	// missing values they can, even by being independent of them.
	used := slices.Concat(split.Inputs, split.Block)
	others := except(s.diagram.Observed(), slices.Concat(used, setAside))
	if len(others) > 0 && len(incompleteAmong(s.joint, used)) > 0 {
		relaxed = append(relaxed, "the data on "+strings.Join(others, ", ")+" were not used, although they may tell of the missing values")
	}
	d.Relaxed = strings.Join(except(relaxed, []string{""}), "; ")
	r.unwieldy = d.Relaxed != "" && (!split.Shared || len(d.Block) > len(split.Block)) && model.Shape().Cells() > maxRelaxedCells

	t := flat.table
	problem := bounds.Problem{Table: t, Model: model, Assumptions: s.assumed.exprs()}
	if r.linearSolver, err = s.newLinear(problem, [3]string{t.Z.Name, t.X.Name, t.Y.Name}); err != nil {
		return r, err
	}
	r.description = d
	return r, nil
}

var errNotLinear = errors.New("no linear program holds this diagram and query")

// recordsAll reports whether the observational data have every measured variable, and all that a question and the assumptions name.
func (s *Study) recordsAll(question query.Expr) bool {
	named := query.Mentioned(append([]query.Expr{question}, s.assumed.exprs()...)...)
	_, err := table.Columns(s.joint.Variables, slices.Concat(named, s.diagram.Observed()))
	return err == nil
}

// unused lists, as clauses, what any linear program leaves out of the study. It fails if none is valid.
func (s *Study) unused(question query.Expr) (clauses []string, err error) {
	if !s.recordsAll(question) || len(s.diagram.Selected()) > 0 {
		return nil, errNotLinear
	}
	if len(s.options.Experiments) > 0 {
		clauses = append(clauses, "the experiments were not used")
	}
	return append(clauses, unusedLevels(s.diagram)), nil
}

// sortInputs finds the strata, covariates and spare variables. It returns the arrows
// that the strata are taken to have, and do not.
func (r *reduction) sortInputs(split dag.Split, named, stratify []string) (added []dag.Edge) {
	var instruments []string
	for _, input := range except(split.Inputs, named) {
		var lacking []dag.Edge
		for _, name := range split.Block {
			if !slices.Contains(split.Graph.Parents(name), input) {
				lacking = append(lacking, dag.Edge{From: input, To: name})
			}
		}
		if len(lacking) == 0 || slices.Contains(stratify, input) {
			r.strata = append(r.strata, input)
			added = append(added, lacking...)
		}
		if len(lacking) > 0 && len(lacking) == len(split.Block)-1 && lacking[0].To != split.Block[0] {
			instruments = append(instruments, input)
		} else {
			r.covariates = append(r.covariates, input)
		}
	}
	r.spare = slices.Concat(except(split.Block, named), r.covariates, instruments)
	return added
}

// incompleteAmong lists those of some variables that anyone lacks.
func incompleteAmong(data *table.Joint, names []string) []string {
	var incomplete []string
	for column, v := range data.Variables {
		lacks := func(row table.JointRow) bool { return row.Levels[column] == table.Missing && row.Weight.Sign() > 0 }
		if slices.Contains(names, v.Name) && slices.ContainsFunc(data.Rows, lacks) {
			incomplete = append(incomplete, v.Name)
		}
	}
	return incomplete
}

// needsShares reports whether e reads an input as it fell, and so depends on the
// arms' shares, when the variables in set are held by an intervention.
func needsShares(split dag.Split, e query.Expr, set []string) bool {
	inner := slices.Clip(set)
	for _, setting := range query.Settings(e) {
		if needsShares(split, setting.Value, set) {
			return true
		}
		inner = append(inner, setting.Name)
	}
	if e, ok := e.(query.Var); ok {
		return readsInput(split, e.Name, slices.Clone(inner))
	}
	return slices.ContainsFunc(query.Operands(e), func(part query.Expr) bool { return needsShares(split, part, inner) })
}

// readsInput reports whether a variable is an input, or has a path from one that avoids those seen.
func readsInput(split dag.Split, name string, seen []string) bool {
	for pending := []string{name}; len(pending) > 0; pending = pending[1:] {
		switch next := pending[0]; {
		case slices.Contains(seen, next):
		case slices.Contains(split.Inputs, next):
			return true
		default:
			seen = append(seen, next)
			pending = append(pending, split.Graph.Parents(next)...)
		}
	}
	return false
}
