package lp

import (
	"context"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The variables that are fixed are whole units of 2^−unitBits. If the columns come to
// no more than mostInAll, no row's total overflows.
const unitBits, mostInAll = 50, 1 << 12

// An edge is a way to move within a face. It raises a variable, and keeps the choices'
// rows by their keys: the largest option of each.
type edge struct {
	variable, column int32
	// choice is −1 for the column itself, whose keys all rise. An option's key falls.
	choice int32
}

// A rounding is a face's point in whole units.
type rounding struct {
	*face
	units []int64
	keys  []int32 // of each choice, as a position among its options
	// optionVariable has the first variable of each choice.
	optionVariable []int32
}

// solve returns the exact solution, or nil if the guess was wrong.
func (f *face) solve(ctx context.Context) *CompositeSolution {
	r := &rounding{f, make([]int64, len(f.point)), make([]int32, len(f.choices)), make([]int32, len(f.choices))}
	basis, basic := r.span(ctx, r.round())
	solution := r.primal(ctx, basis, basic)
	if solution == nil {
		return nil
	}
	weights, cost := f.objective.Numerator, solution.Total(f.objective.Numerator)
	solution.Value = cost
	if f.objective.isRatio() {
		denominator := solution.Total(f.objective.Denominator)
		if denominator.Sign() <= 0 {
			return nil
		}
		solution.Value, cost = cost.Quo(cost, denominator), new(big.Rat)
		weights = f.objective.less(solution.Value)
	}
	costs := Combine(weights, f.program.amounts)
	solution.Duals = r.dual(ctx, basis, basic, costs)
	if solution.Duals.Dot(f.program.exactRHS).Cmp(cost) != 0 || !f.program.isDualFeasible(solution.Duals, costs) {
		return nil
	}
	if f.reserve != nil && f.reserve.Overvalues(solution.Duals, NewVector(weights)) {
		return nil
	}
	return solution
}

// round sets the units and the keys, and returns the face's edges. A key's units are set later.
func (r *rounding) round() (edges []edge) {
	for v, x := range r.point {
		r.units[v] = int64(x * (1 << unitBits))
	}
	v := int32(len(r.columns))
	for j := range int32(len(r.columns)) {
		if r.point[j] > 0 {
			edges = append(edges, edge{j, j, -1})
		}
		for g := r.firstChoice[j]; g < r.firstChoice[j+1]; g++ {
			options := r.point[v:][:r.choices[g].End-r.choices[g].Start]
			r.optionVariable[g], r.keys[g] = v, int32(floats.MaxIdx(options))
			for k, x := range options {
				if r.point[j] == 0 {
					r.units[v] = 0
				} else if x > 0 && int32(k) != r.keys[g] {
					edges = append(edges, edge{v, j, g})
				}
				v++
			}
		}
	}
	return edges
}

// moves calls visit with each variable that an edge changes, its entries, and the sign of the change.
func (r *rounding) moves(e edge, visit func(variable, firstEntry, endEntry int32, sign int)) {
	option := func(g, k int32, sign int) {
		visit(r.optionVariable[g]+k, r.choices[g].Start+k, r.choices[g].Start+k+1, sign)
	}
	if e.choice >= 0 {
		option(e.choice, e.variable-r.optionVariable[e.choice], 1)
		option(e.choice, r.keys[e.choice], -1)
		return
	}
	terms := r.termsOf(int(e.column))
	visit(e.variable, terms.Start, terms.End, 1)
	for g := r.firstChoice[e.column]; g < r.firstChoice[e.column+1]; g++ {
		option(g, r.keys[g], 1)
	}
}

// A term is an entry of an edge's column, with the position of its coefficient.
type term struct{ row, kind int32 }

func (r *rounding) appendTerms(terms []term, e edge) []term {
	r.moves(e, func(variable, first, end int32, sign int) {
		for k := first; k < end; k++ {
			kind := int32(1-sign) / 2
			if int(variable) < len(r.columns) {
				kind = r.kinds[k]
			}
			terms = append(terms, term{r.entryRows[k], kind})
		}
	})
	return terms
}

// span picks edges that are a basis for all of them, and completes it with artificial
// columns, for which it returns no edge. It prefers short edges of large variables.
func (r *rounding) span(ctx context.Context, edges []edge) (*exactBasis, []edge) {
	var ranked [128][]edge
	var terms []term
	uses := make([]int, r.rows)
	for _, e := range edges {
		terms = r.appendTerms(terms[:0], e)
		for _, t := range terms {
			uses[t.row]++
		}
		rank := 64 - bits.Len64(uint64(r.units[e.variable])) + 4*bits.Len(uint(len(terms)))
		ranked[rank] = append(ranked[rank], e)
	}
	residues := make([]uint64, len(r.program.exact.Num))
	for kind := range residues {
		residues[kind] = residue(&r.program.exact.Num[kind], new(big.Int))
	}
	var basic []edge
	var column []modEntry
	b, found := new(exactBasis), newEchelon(uses)
	for _, edges := range ranked {
		for _, e := range edges {
			if len(basic) == r.rows {
				break
			}
			terms, column = r.appendTerms(terms[:0], e), column[:0]
			isUnit := !slices.ContainsFunc(terms, func(t term) bool { return t.kind > minusOne })
			for _, t := range terms {
				value := residues[t.kind]
				if isUnit {
					value = smallResidue(int64(1 - 2*t.kind))
				}
				column = append(column, modEntry{int(t.row), value})
			}
			if found.add(column) {
				basic, b.columns = append(basic, e), append(b.columns, r.integerColumn(terms, isUnit))
				if ctx.Err() != nil {
					return b, nil
				}
			}
		}
	}
	for _, row := range found.complete() {
		b.columns = append(b.columns, r.integerColumn([]term{{int32(row), plusOne}}, true))
	}
	b.steps = found.steps
	return b, basic
}

var units = NewVector([]*big.Rat{plusOne: big.NewRat(1, 1), minusOne: big.NewRat(-1, 1)})

func (r *rounding) integerColumn(terms []term, isUnit bool) integerColumn {
	coefficients := r.program.exact
	if isUnit {
		coefficients = units
	}
	c := integerColumn{make([]int, len(terms)), Vector{make([]big.Int, len(terms)), coefficients.Den}}
	for k, t := range terms {
		c.rows[k], c.Num[k] = int(t.row), coefficients.Num[t.kind] // never modified, so the digits may be shared
	}
	return c
}

// primal fixes the variables that are not basic, and solves for those that are.
func (r *rounding) primal(ctx context.Context, basis *exactBasis, basic []edge) *CompositeSolution {
	if ctx.Err() != nil {
		return nil
	}
	for _, e := range basic {
		r.units[e.variable] = 0
	}
	whole, rest := make([]int64, r.rows), Vector{make([]big.Int, r.rows), r.program.exact.Den}
	var scratch big.Int
	for j, amount := range r.units[:len(r.columns)] {
		if r.point[j] == 0 {
			continue
		}
		for terms := r.termsOf(j); terms.Start < terms.End; terms.Start++ {
			if row, kind := r.entryRows[terms.Start], r.kinds[terms.Start]; kind <= minusOne {
				whole[row] += amount * int64(1-2*kind)
			} else {
				rest.Num[row].Add(&rest.Num[row], scratch.Mul(scratch.SetInt64(amount), &r.program.exact.Num[kind]))
			}
		}
		for g := r.firstChoice[j]; g < r.firstChoice[j+1]; g++ {
			rows := r.entryRows[r.choices[g].Start:r.choices[g].End]
			options, left := r.units[r.optionVariable[g]:][:len(rows)], amount
			options[r.keys[g]] = 0
			for _, taken := range options {
				left -= taken
			}
			options[r.keys[g]] = left
			for k, row := range rows {
				whole[row] += options[k]
			}
		}
	}
	perUnit, perRHS := new(big.Int).Mul(rest.Den, r.program.exactRHS.Den), new(big.Int).Lsh(rest.Den, unitBits)
	for row := range rest.Num {
		taken := &rest.Num[row]
		taken.Add(taken, scratch.Mul(scratch.SetInt64(whole[row]), rest.Den))
		taken.Sub(new(big.Int).Mul(&r.program.exactRHS.Num[row], perRHS), scratch.Mul(taken, r.program.exactRHS.Den))
	}
	x := basis.solve(ctx, Vector{rest.Num, perUnit}) // in units
	s := &CompositeSolution{Reserve: r.reserve, program: r.program, kinds: r.costKind, units: r.units, corrections: map[int32]*big.Int{}, denominator: x.Den}
	for i := range x.Num {
		if i >= len(basic) {
			if x.Num[i].Sign() != 0 {
				return nil
			}
			continue
		}
		r.moves(basic[i], func(variable, _, _ int32, sign int) { s.correct(variable, &x.Num[i], sign) })
	}
	for v, amount := range r.units {
		if amount < 0 && s.corrections[int32(v)] == nil {
			return nil
		}
	}
	for v := range s.corrections {
		if s.amount(v, &scratch).Sign() < 0 {
			return nil
		}
	}
	return s
}

// dual fixes the duals of the artificial columns' rows, and solves for the others.
func (r *rounding) dual(ctx context.Context, basis *exactBasis, basic []edge, costs Vector) Vector {
	const spareBits = 16 // by which the basis may magnify the rounding
	grid := math.Ilogb(r.room) - spareBits
	shift := max(0, slices.Max(r.program.rowShifts)-r.costShift-grid)
	rhs := Vector{make([]big.Int, r.rows), new(big.Int).Lsh(costs.Den, uint(shift))}
	for i := range rhs.Num {
		sum := &rhs.Num[i]
		if i >= len(basic) {
			row := basis.columns[i].rows[0]
			big.NewFloat(math.Round(math.Ldexp(r.duals[row], -grid))).Int(sum)
			sum.Lsh(sum.Mul(sum, costs.Den), uint(shift+grid+r.costShift-r.program.rowShifts[row]))
			continue
		}
		r.moves(basic[i], func(variable, _, _ int32, sign int) { addSigned(sum, &costs.Num[r.costKind[variable]], sign) })
		sum.Lsh(sum, uint(shift))
	}
	return basis.solveTransposed(ctx, rhs)
}

func addSigned(sum, n *big.Int, sign int) {
	if sign > 0 {
		sum.Add(sum, n)
	} else {
		sum.Sub(sum, n)
	}
}
