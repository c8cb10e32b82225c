package bounds

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A Problem is data with what is assumed about them.
type Problem struct {
	Table *table.Table
	// Model is how the variables respond to one another. Nil means a plain trial,
	// with the names Z, X and Y.
	Model *response.Model
	// Assumptions are statements about everyone, or limits on the population.
	Assumptions []query.Expr
	// MissingWithin, if set, limits the total variation between the true and the imputed
	// outcomes in each stratum, arm and treatment of a table from [table.Table.Imputing].
	MissingWithin *big.Rat
	// Solver is nil for the default.
	Solver lp.Solver
	// Progress, if set, is told of further pivots or steps, perhaps from two goroutines at once.
	Progress func(pivots int)
}

// A Program answers questions about one problem. It reuses its work from one
// question to the next, and is not safe for concurrent use.
type Program struct {
	problem Problem
	space   *response.Space
	samples []table.Sample
	written []sample    // the same with their shares, only if needed: those of many strata would fill the memory
	arms    []lp.Vector // from armShares
	strata  []int       // those with data
	// Parts share no row, so each is solved alone: the strata, unless limits tie them in one.
	// If stack is set it has the strata instead, and there is one part with no samples.
	parts  []*part
	stack  stack
	region []Event
	// allowance is the excess that the last limit allows: zero, but for a [ratioSide].
	allowance *big.Rat
	// feasible is set once a solve has succeeded, and conflict once one has not.
	feasible bool
	conflict solution
	only     formChoice
}

// A sample is a multinomial with its cells' shares.
type sample struct {
	*table.Sample
	shares lp.Vector
}

type part struct {
	strata  []int
	samples []sample
	// priced is set if a limit ties the part to others, and has a price in place of a row.
	priced  bool
	layout  *layout     // made when first needed
	margins []margin    // those that are full, if the part is large enough to look
	starts  [2]lp.Basis // the last basis of each side, in the form of types
}

// New prepares a problem. An arm or a stratum with nobody in it says nothing.
func New(problem Problem) (*Program, error) { return newProgram(problem, nil) }

// Sibling is [New], but shares p's memory if the problem has the same table.
func (p *Program) Sibling(problem Problem) (*Program, error) {
	if problem.Table == p.problem.Table {
		return newProgram(problem, p)
	}
	return New(problem)
}

func newProgram(problem Problem, sibling *Program) (*Program, error) {
	if problem.Table == nil {
		return nil, errors.New("the problem has no table")
	}
	var err error
	if problem.Model == nil {
		if problem.Model, err = response.Instrument(problem.Table, false); err != nil {
			return nil, err
		}
	}
	if model, data := problem.Model.Shape(), problem.Table.Shape(); model != data {
		return nil, fmt.Errorf("the model is for a %v table, not a %v one", model, data)
	}
	p := &Program{problem: problem, allowance: zero}
	if sibling != nil {
		p.samples, p.written, p.arms, p.strata = sibling.samples, sibling.written, sibling.arms, sibling.strata
	} else if err := p.readTable(); err != nil {
		return nil, err
	}
	p.space = response.NewSpace(problem.Model, p.arms)
	for _, assumption := range problem.Assumptions {
		if err := p.space.Assume(assumption); err != nil {
			return nil, err
		}
	}
	priced := p.mayPrice() && p.prefersPrice()
	switch separate := len(p.space.Limits()) == 0 || priced; {
	case !separate || !p.hasManySmallStrata():
		p.parts = p.divide(separate)
	case sibling != nil && sibling.stack != nil:
		p.parts, p.stack = []*part{{}}, sibling.stack
	default:
		p.parts, p.stack = []*part{{}}, p.newStack()
	}
	for _, part := range p.parts {
		part.priced = priced
	}
	return p, nil
}

// Problem returns the program's problem, with its model filled in.
func (p *Program) Problem() Problem { return p.problem }

// UsesArms reports whether a question, an earlier one or an assumption may depend on the arms' shares.
func (p *Program) UsesArms(question query.Expr) bool {
	_, err := p.space.Question(question)
	return err != nil || p.space.UsesArms()
}

// readTable sets what depends on the table alone.
func (p *Program) readTable() error {
	t := p.problem.Table
	p.samples = t.Samples()
	if len(p.samples) == 0 {
		return errors.New("the table is empty")
	}
	p.strata = make([]int, 0, t.NumStrata())
	for first := 0; first < len(p.samples); first = p.stratumEnd(first) {
		p.strata = append(p.strata, p.samples[first].Stratum)
	}
	p.arms = p.armShares()
	return nil
}

func (p *Program) writeShares() { p.written = p.withShares(0, len(p.samples)) }

// withShares returns some of the samples, from first up to but not including end.
func (p *Program) withShares(first, end int) []sample {
	if p.written != nil {
		return p.written[first:end]
	}
	samples := make([]sample, end-first)
	for i := range samples {
		s := &p.samples[first+i]
		samples[i] = sample{s, cellShares(p.problem.Table, *s)}
	}
	return samples
}

// stratumEnd returns the position after the last sample of the stratum that starts at first.
func (p *Program) stratumEnd(first int) int {
	end := first + 1
	for end < len(p.samples) && p.samples[end].Stratum == p.samples[first].Stratum {
		end++
	}
	return end
}

func cellShares(t *table.Table, s table.Sample) lp.Vector {
	if t.Tallied() {
		numbers, words := make([]big.Int, len(s.Cells)), make([]big.Word, len(s.Cells))
		for i := range numbers {
			numbers[i].SetBits(words[i : i : i+1])
		}
		for i, c := range s.Cells {
			numbers[i].SetInt64(t.Count(c))
		}
		return lp.Vector{Num: numbers, Den: s.Total.Num()}
	}
	weights := make([]*big.Rat, len(s.Cells))
	for i, c := range s.Cells {
		weights[i] = t.Weight(c)
	}
	return proportions(weights)
}

func proportions(weights []*big.Rat) lp.Vector {
	v := lp.NewVector(weights)
	v.Den.SetInt64(0)
	for i := range v.Num {
		v.Den.Add(v.Den, &v.Num[i])
	}
	return v
}

// armShares returns, for each stratum, each arm's share of the whole table.
func (p *Program) armShares() []lp.Vector {
	arms := p.problem.Table.Shape().Arms
	totals := make([]*big.Rat, p.problem.Table.NumStrata()*arms)
	for _, s := range p.samples {
		if total := &totals[s.Stratum*arms+s.Z]; *total == nil {
			*total = s.Total
		} else {
			*total = new(big.Rat).Add(*total, s.Total)
		}
	}
	var all lp.Vector
	if t := p.problem.Table; t.Tallied() {
		all = lp.Vector{Num: make([]big.Int, len(totals)), Den: big.NewInt(t.Participants())}
		for i, total := range totals {
			if total != nil {
				all.Num[i].SetBits(total.Num().Bits())
			}
		}
	} else {
		all = proportions(totals)
	}
	shares := make([]lp.Vector, p.problem.Table.NumStrata())
	for i := range shares {
		shares[i] = lp.Vector{Num: all.Num[i*arms : (i+1)*arms], Den: all.Den}
	}
	return shares
}

// divide groups the strata that have data into one part each, or all into one.
func (p *Program) divide(separately bool) []*part {
	p.writeShares()
	if !separately {
		return []*part{{strata: p.strata, samples: p.written}}
	}
	parts, own, first := make([]*part, len(p.strata)), make([]part, len(p.strata)), 0
	for i := range p.strata {
		end := p.stratumEnd(first)
		own[i] = part{strata: p.strata[i : i+1], samples: p.written[first:end]}
		parts[i], first = &own[i], end
	}
	return parts
}

// Positions in the list of a stratum's quantities.
const (
	numerator = iota
	denominator
	firstLimit
)

// quantities returns what a program needs to know of a type in one stratum.
func (p *Program) quantities(question response.Ratio, stratum int) []response.Quantity {
	return p.quantitiesInto(make([]response.Quantity, 0, firstLimit+len(p.space.Limits())), question, stratum)
}

func (p *Program) quantitiesInto(quantities []response.Quantity, question response.Ratio, stratum int) []response.Quantity {
	quantities = append(quantities[:0], p.space.Zero(), p.space.Zero())
	for i, linear := range []response.Linear{question.Numerator, question.Denominator} {
		if linear != nil {
			quantities[i] = linear[stratum]
		}
	}
	for _, limit := range p.space.Limits() {
		excess := limit.Excess[stratum]
		if !limit.Equality {
			excess = excess.Unwanted()
		}
		quantities = append(quantities, excess)
	}
	return quantities
}

// admitted calls visit with each complete cell, numbered in z, x, y order,
// in which someone recorded in c may truly be.
func admitted(shape table.Shape, c table.Cell, visit func(cell int)) {
	fromX, toX := c.Treatments(shape)
	fromY, toY := c.Outcomes(shape)
	for x := fromX; x < toX; x++ {
		for y := fromY; y < toY; y++ {
			visit((c.Z*shape.Treatments+x)*shape.Outcomes + y)
		}
	}
}

// Shared constants, never modified.
var zero, one, minusOne = new(big.Rat), big.NewRat(1, 1), big.NewRat(-1, 1)
