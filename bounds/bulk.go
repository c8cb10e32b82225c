package bounds

import (
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// unitBits is the precision of a bulk: it counts people in units of 2^−unitBits.
const unitBits = 44

// A bulk is most of a fit, in whole units. The rest, about 2^−restBits of
// everyone, is left for a linear program to place exactly. The zero value is nobody.
type bulk struct {
	restBits int
	profiles []response.Type
	shares   []int64   // of each profile
	flows    [][]int64 // along each of their routes in each sample
	totals   [][]int64 // in each cell of each sample
}

func (f *fit) bulk(part float64) bulk {
	b := bulk{restBits: max(0, -math.Ilogb(1-part)-1), flows: make([][]int64, len(f.arms)), totals: make([][]int64, len(f.arms))}
	var kept []int
	for profile, share := range f.shares {
		if units := int64(share * part * (1 << unitBits)); units > 0 {
			kept, b.profiles, b.shares = append(kept, profile), append(b.profiles, f.profiles[profile]), append(b.shares, units)
		}
	}
	for i := range f.arms {
		a := &f.arms[i]
		flows, totals := make([]int64, 0, len(a.routes)), make([]int64, a.cells)
		for j, profile := range kept {
			splits, first, left, largest := a.splitsOf(profile), len(flows), b.shares[j], 0
			for k, split := range splits {
				flow := max(0, min(int64(split*float64(b.shares[j])), left))
				flows, left = append(flows, flow), left-flow
				if split > splits[largest] {
					largest = k
				}
			}
			flows[first+largest] += left
			for k, flow := range flows[first:] {
				totals[a.routes[int(a.first[profile])+k].cell] += flow
			}
		}
		b.flows[i], b.totals[i] = flows, totals
	}
	return b
}

// remainder returns the right-hand side that a bulk leaves, times 2^restBits.
func (s *pooledSource) remainder(b bulk) []*big.Rat {
	if b.profiles == nil {
		return s.rhs
	}
	taken := make([]int64, len(s.rhs))
	for i, totals := range b.totals {
		for cell, units := range totals {
			for _, row := range s.rowsOf[i][cell] {
				taken[row] += units
			}
		}
	}
	taken[everyoneRow] = 0
	for _, units := range b.shares {
		taken[everyoneRow] += units
	}
	rhs := make([]*big.Rat, len(taken))
	var num, den, product big.Int
	for row, whole := range s.rhs {
		num.Sub(num.Lsh(whole.Num(), unitBits), product.Mul(product.SetInt64(taken[row]), whole.Denom()))
		rhs[row] = new(big.Rat).SetFrac(&num, den.Lsh(whole.Denom(), uint(unitBits-b.restBits)))
	}
	return rhs
}

// A pooledSolution is a bulk together with the program's optimum for the rest.
type pooledSolution struct {
	*pooledForm
	duals lp.Vector // of every cell
	least *big.Rat
	means [2]*big.Rat
	bulk  bulk
	rest  []lp.Key
	// The support has the bulk's profiles first.
	*support
	law  lp.Vector
	open [][]bool // the routes of each sample that an optimum may use
}

func (s *pooledSource) newSolution(b bulk, solved *lp.Solution) *pooledSolution {
	solution := &pooledSolution{pooledForm: s.pooledForm, duals: s.exactDuals(solved.Duals, solved.Status == lp.Optimal), bulk: b}
	if solved.Status != lp.Optimal {
		return solution
	}
	solution.least = solved.Duals.Dot(lp.NewVector(s.rhs))

	rest, profiles := solved.Point.Weights, slices.Clone(b.profiles)
	law := lp.Vector{Den: new(big.Int).Lsh(rest.Den, unitBits)}
	law.Num = zeros(nil, len(b.profiles)+len(rest.Num), law.Den.BitLen())
	var units big.Int
	for j, share := range b.shares {
		law.Num[j].Mul(units.SetInt64(share), rest.Den)
	}
	for k, key := range solved.Point.Keys {
		law.Num[len(profiles)].Lsh(&rest.Num[k], uint(unitBits-b.restBits))
		profiles = append(profiles, profileOf(response.Type(key[:s.slots()]), s.separation.Slots))
	}
	duals := make([]float64, len(s.rhs))
	for row := range duals {
		duals[row] = solved.Duals.Float(row) / s.scale
	}
	solution.support, solution.law, solution.rest = s.newSupport(profiles), law, solved.Point.Keys
	_, solution.open = s.cheapest(solution.support, duals, 1)
	return solution
}

// route sends the law to a sample's cells, and reports whether it fits. Amounts
// are in units of one over the two denominators.
func (s *pooledSolution) route(flow *balance, i int) bool {
	roads, shares, open := s.roads[i], s.arms[i].shares, s.open[i]
	flow.reset(roads, s.law.Den.BitLen()+shares.Den.BitLen())
	var unit, units, product big.Int
	unit.Mul(product.Rsh(s.law.Den, unitBits), shares.Den)
	if s.bulk.profiles != nil {
		for k, amount := range s.bulk.flows[i] {
			flow.flows[k].Mul(units.SetInt64(amount), &unit)
		}
		for cell, amount := range s.bulk.totals[i] {
			flow.excess[cell].Mul(units.SetInt64(amount), &unit)
		}
	}
	for cell := range flow.excess {
		flow.excess[cell].Sub(&flow.excess[cell], product.Mul(&shares.Num[cell], s.law.Den))
	}
	for j, key := range s.rest {
		profile := len(s.bulk.profiles) + j
		placed := route{int32(profile), key[s.arms[i].Z], key[s.shape.Arms+s.shape.Treatments+i]}
		k := int(roads.first[profile]) + slices.Index(roads.routes[roads.first[profile]:], placed)
		flow.excess[placed.cell].Add(&flow.excess[placed.cell], flow.flows[k].Mul(&s.law.Num[profile], shares.Den))
	}
	return flow.settle(open)
}

// check works out the solution's means, and reports whether it can be routed in
// every sample. Where it cannot, it splits the pools that hid that.
func (s *pooledSearch) check(solution *pooledSolution) (fits bool) {
	values := make([]*big.Rat, len(solution.profiles))
	for k := range solution.means {
		for j, t := range solution.profiles {
			values[j] = s.quantities[k].Exact(t)
		}
		solution.means[k] = solution.law.Dot(lp.NewVector(values))
	}
	fits = true
	for i := range s.arms {
		if !solution.route(&s.flow, i) {
			fits = false
			s.pools[i].split(&s.arms[i], s.flow.full)
		}
	}
	return fits
}

func (s *pooledSolution) value() *big.Rat            { return s.least }
func (s *pooledSolution) mean(quantity int) *big.Rat { return s.means[quantity] }

func (s *pooledSolution) dual() *Dual {
	d, at := new(Dual), 0
	for _, a := range s.arms {
		for cell, c := range a.Cells {
			if s.duals.Num[at].Sign() != 0 && a.isOccupied(cell) {
				d.Cells = append(d.Cells, WeightedCell{c, s.duals.At(at)})
			}
			at++
		}
	}
	return d
}

func (s *pooledSolution) witness() *Population {
	var flow balance
	return s.population(s.profiles, s.law, func(i int) (*roadMap, lp.Vector) {
		s.route(&flow, i)
		return s.roads[i], s.flows(&flow, i)
	})
}

// flows returns the share of everyone on each route of a sample that has been routed.
func (s *pooledSolution) flows(flow *balance, i int) lp.Vector {
	return lp.Vector{Num: flow.flows, Den: new(big.Int).Mul(s.law.Den, s.arms[i].shares.Den)}
}

// total adds up some numbers. Halving keeps most of the additions on small denominators.
func total(terms []*big.Rat) *big.Rat {
	switch len(terms) {
	case 0:
		return zero
	case 1:
		return terms[0]
	}
	return plus(total(terms[:len(terms)/2]), total(terms[len(terms)/2:]))
}
