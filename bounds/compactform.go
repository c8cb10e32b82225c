package bounds

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A compactForm writes the types out as the rules of grammars, and solves that program
// by an interior-point method. Its rows are the layout's, and then the junctions and relays.
// Its columns are each grammar's rules, the auxiliary ones, the relays, and any from reserves.
type compactForm struct {
	program *Program
	*part
	grammars       []stratumGrammar
	reserves       []stratumReserve
	matrix         *lp.Composite
	firstAuxiliary int
	quantities     []response.Quantity // of the last stratum
}

type stratumGrammar struct {
	*response.Grammar
	stratum int
	// Where its columns and options start:
	firstColumn, firstOption int
}

// mostStepWork is the most multiplications in a step of the search: about a second's work.
const mostStepWork = 5e9

// compactForm returns nil if the program would be too large.
func (p *Program) compactForm(part *part, question response.Ratio) *compactForm {
	l := part.layout
	f := &compactForm{program: p, part: part, matrix: lp.NewComposite(len(l.rhs), part.costed())}
	for _, row := range l.implied() {
		f.matrix.Implied(row)
	}
	w := ruleWriter{Composite: f.matrix, firstLimit: l.firstLimit}
	for i, stratum := range part.strata {
		f.quantities = p.quantities(question, stratum)
		grammars, reserves := p.space.Grammars(response.Evidence{Banned: l.banned[i], Compulsory: p.compulsory(part)}, part.costed(), f.quantities...)
		if grammars == nil && reserves == nil {
			return nil
		}
		w.rowOf = w.placeCells(l.rows[i], l.banned[i])
		for _, g := range grammars {
			f.grammars = append(f.grammars, stratumGrammar{g, stratum, w.Columns(), w.Options()})
			w.writeGrammar(g, part.costed())
		}
		for _, r := range reserves {
			f.reserves = append(f.reserves, stratumReserve{r, stratum, w.rowOf})
		}
	}
	f.firstAuxiliary = w.Columns()
	for _, column := range slices.Concat(l.auxiliary, w.relays) {
		w.AddColumn(0)
		for k, row := range column.Rows {
			w.AddTerm(row, column.Values[k])
		}
	}
	if f.reserves != nil {
		f.matrix.SetReserve(f.openReserves)
	}
	if !f.matrix.Ready(l.rhs, mostStepWork) {
		return nil
	}
	return f
}

// size is the number of variables, and of steps in the searches for more.
func (f *compactForm) size() int {
	size := f.matrix.Columns() + f.matrix.Options()
	for _, r := range f.reserves {
		size += r.Size()
	}
	return size
}

func (f *compactForm) concurrent() bool { return true }
func (f *compactForm) exclusive() bool  { return false }

func (f *compactForm) solve(ctx context.Context, o lp.Objective) (*lp.CompositeSolution, error) {
	last := len(f.layout.rhs) - 1
	f.matrix.SetRHS(last, f.layout.rhs[last])
	return f.matrix.Minimise(ctx, o, f.program.problem.Progress)
}

func (f *compactForm) minimise(ctx context.Context, _ int, o objective, _ bool) (solution, error) {
	solved, err := f.solve(ctx, lp.Objective{Numerator: o[:f.costed()]})
	if solved == nil {
		return nil, err
	}
	return compactSolution{f, solved, o, solved.Value}, nil
}

// ratioEnd returns an end with no proof if it must be found step by step.
func (f *compactForm) ratioEnd(ctx context.Context, side int) (end, error) {
	o := lp.Objective{Numerator: f.weighing(numerator, sideSigns[side]), Denominator: f.weighing(denominator, one)}
	solved, err := f.solve(ctx, o)
	if solved == nil {
		return end{}, err
	}
	if solved.Status != lp.Optimal {
		return end{proved: compactSolution{f, solved, objective{}, nil}}, nil
	}
	s := compactSolution{f, solved, objective{sideSigns[side], times(minusOne, solved.Value)}, zero}
	return end{times(sideSigns[side], solved.Value), s, s}, nil
}

// weighing returns weights for one costed quantity alone.
func (f *compactForm) weighing(quantity int, weight *big.Rat) []*big.Rat {
	weights := make([]*big.Rat, f.costed())
	weights[quantity] = weight
	return weights
}

type compactSolution struct {
	*compactForm
	*lp.CompositeSolution
	objective objective
	least     *big.Rat
}

func (s compactSolution) value() *big.Rat            { return s.least }
func (s compactSolution) mean(quantity int) *big.Rat { return s.Total(s.weighing(quantity, one)) }
func (s compactSolution) dual() *Dual {
	return s.program.widen(s.layout.dual(s.program.problem.Table, s.Duals), s.part, s.objective, s.quantities)
}

func (s compactSolution) witness() *Population {
	w := new(Population)
	point, options := s.Point()
	for _, g := range s.grammars {
		amounts := lp.Vector{Num: point.Num[g.firstColumn:], Den: point.Den}
		g.Population(amounts, options.Num[g.firstOption:], func(share *big.Rat, group response.Mixture) {
			w.Groups = append(w.Groups, Group{g.stratum, share, group})
		})
	}
	if admitted, ok := s.Reserve.(*admission); ok {
		w.Groups = append(w.Groups, admitted.groups(point, options)...)
	}
	for i, move := range s.layout.moves {
		if share := point.At(s.firstAuxiliary + i); share.Sign() != 0 {
			w.Unrecorded = append(w.Unrecorded, Move{move.From, move.To, share})
		}
	}
	slices.SortStableFunc(w.Groups, compareGroups)
	return w
}
