package bounds

import (
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A Formula is (Constant + Σ weight · P(cell | its arm)) / Divisor, with one of
// Weights for each cell of its [Formulas]. Divisor is positive.
type Formula struct {
	Constant int64   `json:"constant"`
	Weights  []int64 `json:"weights"`
	Divisor  int64   `json:"divisor"`
}

// Formulas are the bounds on a question for every table of one design.
type Formulas struct {
	Cells []table.Cell
	// The bounds are the greatest of Lower and the least of Upper. Each term is
	// the only one that binds on some table. The shortest come first.
	Lower, Upper []Formula
	// Denominator, if not nil, divides both bounds. Where it is zero, the
	// question is undefined.
	Denominator *Formula
	// Some population fits a table exactly when no inequality is negative and
	// every equality is zero. That probabilities are not negative, and sum to 1
	// in each arm, goes without saying.
	Inequalities, Equalities []Formula
}

// An Evaluation is the value of some [Formulas] on a table.
type Evaluation struct {
	// Range has no certificate.
	Range
	// LowerTerm and UpperTerm are the positions of the first terms that bind, if
	// the range is sharp.
	LowerTerm, UpperTerm int
}

// Evaluate applies the formulas to a table of their design, with someone in
// every arm and no missing values.
func (f *Formulas) Evaluate(t *table.Table) (Evaluation, error) {
	var cells []table.Cell
	var shares []*big.Rat
	for _, s := range t.Samples() {
		v := cellShares(t, s)
		for i, c := range s.Cells {
			cells, shares = append(cells, c), append(shares, v.At(i))
		}
	}
	if !slices.Equal(cells, f.Cells) {
		return Evaluation{}, errors.New("the formulas are for a table of another shape or design, with someone in every arm and no missing values")
	}
	p := lp.NewVector(shares)
	if slices.ContainsFunc(f.Inequalities, func(g Formula) bool { return g.at(p).Sign() < 0 }) ||
		slices.ContainsFunc(f.Equalities, func(g Formula) bool { return g.at(p).Sign() != 0 }) {
		return Evaluation{Range: Range{Status: Incompatible}}, nil
	}
	e := Evaluation{Range: Range{Status: Sharp}}
	e.LowerTerm, e.Lower = extreme(f.Lower, p, 1)
	e.UpperTerm, e.Upper = extreme(f.Upper, p, -1)
	if f.Denominator != nil {
		d := f.Denominator.at(p)
		if d.Sign() == 0 {
			return Evaluation{Range: Range{Status: Undefined}}, nil
		}
		e.Lower.Quo(e.Lower, d)
		e.Upper.Quo(e.Upper, d)
	}
	return e, nil
}

// extreme returns the first term with the greatest value, or the least if sign is −1.
func extreme(terms []Formula, p lp.Vector, sign int) (at int, best *big.Rat) {
	for i, term := range terms {
		if value := term.at(p); i == 0 || value.Cmp(best) == sign {
			at, best = i, value
		}
	}
	return at, best
}

func (f Formula) at(p lp.Vector) *big.Rat {
	var sum, term big.Int
	sum.Mul(term.SetInt64(f.Constant), p.Den)
	for i, weight := range f.Weights {
		if weight != 0 {
			sum.Add(&sum, term.Mul(term.SetInt64(weight), &p.Num[i]))
		}
	}
	return new(big.Rat).SetFrac(&sum, term.Mul(term.SetInt64(f.Divisor), p.Den))
}

// Sides splits a formula into what it subtracts and what it adds, so that
// f ≥ 0 can be written minus ≤ plus.
func (f Formula) Sides() (minus, plus Formula) {
	minus = Formula{max(-f.Constant, 0), make([]int64, len(f.Weights)), f.Divisor}
	plus = Formula{max(f.Constant, 0), make([]int64, len(f.Weights)), f.Divisor}
	for i, weight := range f.Weights {
		minus.Weights[i], plus.Weights[i] = max(-weight, 0), max(weight, 0)
	}
	return minus, plus
}

// Text writes the formula, given a name for each cell's probability.
func (f Formula) Text(names []string) string { return strings.Join(f.Summands(names, "*"), " ") }

// Summands writes the formula in pieces, between which a line may be broken.
// What is added comes first. The times sign follows a coefficient.
func (f Formula) Summands(names []string, times string) []string {
	var pieces []string
	write := func(weight int64, name string) {
		sign := "+ "
		switch {
		case weight == 0:
			return
		case weight > 0 && pieces == nil:
			sign = ""
		case weight < 0 && pieces == nil:
			sign = "-"
		case weight < 0:
			sign = "- "
		}
		switch size := strconv.FormatInt(max(weight, -weight), 10); {
		case name == "":
			name = size
		case size != "1":
			name = size + times + name
		}
		pieces = append(pieces, sign+name)
	}
	write(max(f.Constant, 0), "")
	for i, weight := range f.Weights {
		write(max(weight, 0), names[i])
	}
	for i, weight := range f.Weights {
		write(min(weight, 0), names[i])
	}
	write(min(f.Constant, 0), "")
	if pieces == nil {
		return []string{"0"}
	}
	if f.Divisor != 1 {
		pieces[0] = "(" + pieces[0]
		pieces[len(pieces)-1] += ")/" + strconv.FormatInt(f.Divisor, 10)
	}
	return pieces
}
