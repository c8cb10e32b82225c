package bounds

import (
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

type stratumReserve struct {
	*response.Reserve
	stratum int
	rowOf   []int // each cell
}

// An admission is the [lp.Reserve] of one search on a compact form. It keeps the profiles that have been given columns.
type admission struct {
	*compactForm
	writer   ruleWriter
	rosters  []roster
	admitted []admittedProfile
}

type roster struct {
	stratumReserve
	*response.Roster
	// numbers has the matrix's number for each of the roster's payouts.
	numbers []int32
}

type admittedProfile struct {
	*roster
	profile        response.Type
	column, option int
}

// openReserves starts with a sample of the profiles, in which outcomes are as common as in their fullest cells.
func (f *compactForm) openReserves(into *lp.Composite) lp.Reserve {
	const perRow = 0.75
	a := &admission{compactForm: f, writer: ruleWriter{Composite: into, firstLimit: f.layout.firstLimit}, rosters: make([]roster, len(f.reserves))}
	for i, r := range f.reserves {
		shares, occupied := make([]float64, len(r.rowOf)), 0
		for cell, row := range r.rowOf {
			switch {
			case row == noRow:
				continue
			case row < f.layout.firstLimit:
				shares[cell] = lp.Float(f.layout.rhs[row])
			}
			occupied++
		}
		a.rosters[i] = roster{r, r.NewRoster(), nil}
		a.write(&a.rosters[i], a.rosters[i].Sample(shares, int(perRow*float64(occupied))))
	}
	return a
}

func (a *admission) write(r *roster, profiles iter.Seq[response.Type]) {
	w, known := &a.writer, len(r.numbers)
	first := w.Payouts() - int32(known)
	number := func(payout int32) int32 {
		if int(payout) < known {
			return r.numbers[payout]
		}
		return first + payout
	}
	w.rowOf = r.rowOf
	var rule response.Rule
	for profile := range profiles {
		a.admitted = append(a.admitted, admittedProfile{r, profile, w.Columns(), w.Options()})
		r.Rule(profile, &rule)
		w.writeRule(&rule, 0, r.Payouts[rule.Payout][a.costed():], number)
	}
	amounts, column := make([]lp.Vector, a.costed()), make([]*big.Rat, len(r.Payouts)-known)
	for k := range amounts {
		for i, payout := range r.Payouts[known:] {
			column[i] = payout[k]
		}
		amounts[k] = lp.NewVector(column)
	}
	for payout := known; payout < len(r.Payouts); payout++ {
		r.numbers = append(r.numbers, first+int32(payout))
	}
	w.AddPayouts(amounts...)
}

// prices returns those of a roster's cells and quantities, at which a type's price is its reduced cost.
func prices[T any](a *admission, r *roster, duals, weights []T, negate func(T) T) []T {
	list := make([]T, len(r.rowOf), len(r.rowOf)+len(a.quantities))
	for cell, row := range r.rowOf {
		if row != noRow {
			list[cell] = negate(duals[row])
		}
	}
	list = append(list, weights[:a.costed()]...)
	for _, dual := range duals[a.layout.firstLimit:len(a.layout.rhs)] {
		list = append(list, negate(dual))
	}
	return list
}

func (a *admission) roundedPrices(r *roster, duals, weights []float64) []float64 {
	return prices(a, r, duals, weights, func(dual float64) float64 { return -dual })
}

func (a *admission) Admit(duals, weights []float64, threshold float64, n int) {
	for i := range a.rosters {
		r := &a.rosters[i]
		a.write(r, r.Cheaper(a.roundedPrices(r, duals, weights), threshold, 1+n/len(a.rosters)))
	}
}

func (a *admission) Least(duals, weights []float64) float64 {
	least := math.Inf(1)
	for i := range a.rosters {
		r := &a.rosters[i]
		least = min(least, r.Least(a.roundedPrices(r, duals, weights)))
	}
	return least
}

func (a *admission) Overvalues(duals, weights lp.Vector) bool {
	both := lp.Concat([]lp.Vector{duals, weights})
	negate := func(dual big.Int) big.Int { return *new(big.Int).Neg(&dual) }
	return slices.ContainsFunc(a.rosters, func(r roster) bool {
		list := prices(a, &r, both.Num[:len(duals.Num)], both.Num[len(duals.Num):], negate)
		t, price := r.Cheapest(lp.Vector{Num: list, Den: both.Den}, nil)
		return t != nil && price.Sign() < 0
	})
}

// groups returns the people in the admitted columns.
func (a *admission) groups(columns, options lp.Vector) (groups []Group) {
	shape := a.program.problem.Table.Shape()
	var rule response.Rule
	for _, p := range a.admitted {
		if columns.Num[p.column].Sign() == 0 {
			continue
		}
		p.Rule(p.profile, &rule)
		g, amounts := Group{p.stratum, columns.At(p.column), response.Mixture{Type: p.Whole(p.profile)}}, options.Num[p.option:]
		for _, choice := range rule.Choices {
			taking := make([]big.Int, shape.Treatments)
			for k, option := range choice {
				taking[shape.Cell(int(option.Cell)).X] = amounts[k]
			}
			g.divide(shape.Cell(int(choice[0].Cell)).Z, taking)
			amounts = amounts[len(choice):]
		}
		groups = append(groups, g)
	}
	return groups
}
