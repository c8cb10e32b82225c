package bounds

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A compactForm writes the types out as the rules of grammars, and solves that program
// by an interior-point method. Its rows are the layout's, and then the junctions.
// Its columns are each grammar's rules, then the auxiliary ones, and then relays.
type compactForm struct {
	program *Program
	*part
	grammars []stratumGrammar
	matrix   *lp.Composite
	// values has each costed quantity's amount in every payout. The first payout is nothing.
	values         []lp.Vector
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
	f := &compactForm{program: p, part: part, matrix: lp.NewComposite(len(l.rhs))}
	for _, row := range l.implied() {
		f.matrix.Implied(row)
	}
	payouts := make([][]lp.Vector, part.costed())
	for k := range payouts {
		payouts[k] = []lp.Vector{lp.NewVector([]*big.Rat{nil})}
	}
	w := ruleWriter{Composite: f.matrix, firstLimit: l.firstLimit, firstPayout: 1}
	for i, stratum := range part.strata {
		f.quantities = p.quantities(question, stratum)
		grammars := p.space.Grammars(response.Evidence{Banned: l.banned[i], Compulsory: p.compulsory(part)}, part.costed(), f.quantities...)
		if grammars == nil {
			return nil
		}
		w.rows, w.relayOf = l.rows[i], make([]int, len(l.rows[i]))
		for _, g := range grammars {
			f.grammars = append(f.grammars, stratumGrammar{g, stratum, w.Columns(), w.Variables() - w.Columns()})
			w.write(g, g.Payouts[part.costed():])
			for k := range payouts {
				payouts[k] = append(payouts[k], g.Payouts[k])
			}
		}
	}
	f.firstAuxiliary = w.Columns()
	for _, column := range slices.Concat(l.auxiliary, w.relays) {
		w.AddColumn(0, false)
		for k, row := range column.Rows {
			w.AddTerm(row, column.Values[k])
		}
	}
	if !f.matrix.Ready(l.rhs, mostStepWork) {
		return nil
	}
	for _, vectors := range payouts {
		f.values = append(f.values, lp.Concat(vectors))
	}
	return f
}

// A ruleWriter adds grammars to a matrix.
type ruleWriter struct {
	*lp.Composite
	firstLimit  int
	firstPayout int32
	rows        [][]int // of each cell in the present stratum
	// A cell that is not in exactly one row gets a row of its own, which a relay
	// column passes on to those. relayOf has that row, or 0.
	relayOf []int
	relays  []lp.Column
}

func (w *ruleWriter) rowOf(cell int32) int {
	rows := w.rows[cell]
	if len(rows) == 1 {
		return rows[0]
	}
	if w.relayOf[cell] == 0 {
		w.relayOf[cell] = w.AddRows(1)
		relay := lp.Column{Rows: slices.Clip(rows), Values: slices.Repeat([]*big.Rat{one}, len(rows))}
		relay.Append(w.relayOf[cell], minusOne)
		w.relays = append(w.relays, relay)
	}
	return w.relayOf[cell]
}

// write adds a grammar's rules, given what each payout adds to each limit.
func (w *ruleWriter) write(g *response.Grammar, limits []lp.Vector) {
	firstJunction, payouts := w.AddRows(g.Junctions), len(g.Payouts[0].Num)
	excesses := make([]*big.Rat, len(limits)*payouts)
	choices, cells := g.Size()
	w.Grow(g.Len(), choices, cells+g.Len()*(len(limits)+2))
	var rule response.Rule
	for i := range g.Len() {
		g.Rule(i, &rule)
		whole := rule.From == response.Terminal && rule.To == [2]int{response.Terminal, response.Terminal}
		w.AddColumn(w.firstPayout+rule.Payout, whole || len(rule.Choices) > 0)
		for _, cell := range rule.Cells {
			w.AddTo(w.rowOf(cell))
		}
		if rule.From != response.Terminal {
			w.TakeFrom(firstJunction + rule.From)
		}
		for _, to := range rule.To {
			if to != response.Terminal {
				w.AddTo(firstJunction + to)
			}
		}
		for k, limit := range limits {
			excess := &excesses[k*payouts+int(rule.Payout)]
			if *excess == nil {
				*excess = limit.At(int(rule.Payout))
			}
			w.AddTerm(w.firstLimit+k, *excess)
		}
		for _, options := range rule.Choices {
			w.AddChoice()
			for _, option := range options {
				w.AddOption(w.rowOf(option.Cell), w.firstPayout+option.Payout)
			}
		}
	}
	w.firstPayout += int32(payouts)
}

func (f *compactForm) concurrent() bool { return true }
func (f *compactForm) exclusive() bool  { return false }

func (f *compactForm) minimise(ctx context.Context, _ int, o objective, _ bool) (solution, error) {
	solved, err := f.matrix.Minimise(ctx, f.layout.rhs, lp.Objective{Numerator: lp.Combine(o[:], f.values)}, f.program.problem.Progress)
	if solved == nil {
		return nil, err
	}
	return compactSolution{f, solved, o, solved.Value}, nil
}

// ratioEnd returns an end with no proof if it must be found step by step.
func (f *compactForm) ratioEnd(ctx context.Context, side int) (end, error) {
	o := lp.Objective{Numerator: lp.Combine([]*big.Rat{sideSigns[side]}, []lp.Vector{f.values[numerator]}), Denominator: f.values[denominator]}
	solved, err := f.matrix.Minimise(ctx, f.layout.rhs, o, f.program.problem.Progress)
	if solved == nil {
		return end{}, err
	}
	if solved.Status != lp.Optimal {
		return end{proved: compactSolution{f, solved, objective{}, nil}}, nil
	}
	s := compactSolution{f, solved, objective{sideSigns[side], times(minusOne, solved.Value)}, zero}
	return end{times(sideSigns[side], solved.Value), s, s}, nil
}

type compactSolution struct {
	*compactForm
	*lp.CompositeSolution
	objective objective
	least     *big.Rat
}

func (s compactSolution) value() *big.Rat            { return s.least }
func (s compactSolution) mean(quantity int) *big.Rat { return s.Total(s.values[quantity]) }
func (s compactSolution) dual() *Dual {
	return s.program.widen(s.layout.dual(s.program.problem.Table, s.Duals), s.part, s.objective, s.quantities)
}

func (s compactSolution) witness() *Population {
	w, point := new(Population), s.Point()
	options := point.Num[s.matrix.Columns():]
	for _, g := range s.grammars {
		amounts := lp.Vector{Num: point.Num[g.firstColumn:], Den: point.Den}
		g.Population(amounts, options[g.firstOption:], func(share *big.Rat, group response.Mixture) {
			w.Groups = append(w.Groups, Group{g.stratum, share, group})
		})
	}
	for i, move := range s.layout.moves {
		if share := point.At(s.firstAuxiliary + i); share.Sign() != 0 {
			w.Unrecorded = append(w.Unrecorded, Move{move.From, move.To, share})
		}
	}
	slices.SortStableFunc(w.Groups, compareGroups)
	return w
}
