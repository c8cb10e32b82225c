package bounds

import (
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// The first entry of a cut's key says what the rest are.
const (
	fixedColumn    = iota // a position among the fixed columns
	confinementCut        // an arm, then 1 for each of its cells in the set S, else 0
)

// Positions among the fixed columns. Each profile's slack follows.
// These alone make the program feasible.
const (
	totalAbove = iota // the two signs of the multiplier on Σπ = 1
	totalBelow
	firstSlack
)

// A cutSource is a profileForm's columns under one objective.
type cutSource struct {
	*profileForm
	objective objective
	// unit is the power of two in which costs are counted, to keep them near 1.
	unit   *big.Rat
	fixed  *lp.Columns
	search transport[rounded]
	proof  transport[whole]
	law    []rounded
	key    lp.Key
}

// source returns the columns and the right-hand side.
func (f *profileForm) source(o objective) (*cutSource, []*big.Rat) {
	s := &cutSource{profileForm: f, unit: f.unit(o), objective: o, law: make([]rounded, len(f.profiles))}
	if s.unit != one {
		o = objective{new(big.Rat).Quo(o[0], s.unit), new(big.Rat).Quo(o[1], s.unit)}
	}
	rhs := slices.Repeat([]*big.Rat{one}, len(f.profiles))
	fixed := []lp.Column{totalAbove: {Cost: minusOne}, totalBelow: {Cost: one}}
	for i, values := range f.values {
		rhs[i] = o.of(values[numerator], values[denominator])
		fixed[totalAbove].Append(i, one)
		fixed[totalBelow].Append(i, minusOne)
		fixed = append(fixed, lp.Column{Rows: []int{i}, Values: []*big.Rat{one}, Cost: zero})
	}
	s.fixed = lp.NewColumns(fixed)
	return s, rhs
}

func (f *profileForm) unit(o objective) *big.Rat {
	largest := 0.0
	for _, pair := range f.values {
		largest = max(largest, math.Abs(lp.Float(o[0])*lp.Float(pair[0])), math.Abs(lp.Float(o[1])*lp.Float(pair[1])))
	}
	if largest == 0 || (largest > 1.0/16 && largest < 16) || math.IsInf(2*largest, 0) {
		return one
	}
	return new(big.Rat).SetFloat64(math.Ldexp(1, math.Ilogb(largest)))
}

// start returns a feasible basis: no cut binds, and everyone has the cheapest profile.
func (s *cutSource) start(rhs []*big.Rat) lp.Basis {
	basis, costs := make(lp.Basis, len(rhs)), make([]float64, len(rhs))
	for row := range basis {
		basis[row], costs[row] = lp.Key{fixedColumn, int32(firstSlack + row)}, lp.Float(rhs[row])
	}
	least := slices.Min(costs)
	total := lp.Key{fixedColumn, totalAbove}
	if least < 0 {
		total[1] = totalBelow
	}
	// The dense column goes last, so that the others invert cheaply.
	return append(slices.Delete(basis, slices.Index(costs, least), slices.Index(costs, least)+1), total)
}

// appendConfined appends the profiles whose routes all end in a set of cells.
func (roads *roadMap) appendConfined(profiles []int, set []int32) []int {
	for profile := range len(roads.first) - 1 {
		if !slices.ContainsFunc(roads.routes[roads.first[profile]:roads.first[profile+1]], func(r route) bool { return set[r.cell] == 0 }) {
			profiles = append(profiles, profile)
		}
	}
	return profiles
}

func (s *cutSource) Column(key lp.Key) lp.Column {
	if key[0] == fixedColumn {
		return s.fixed.Column(key[1:])
	}
	shares, sum := s.arms[key[1]].shares, new(big.Int)
	for cell, inSet := range key[2:] {
		if inSet != 0 {
			sum.Add(sum, &shares.Num[cell])
		}
	}
	rows := s.roads[key[1]].appendConfined(nil, key[2:])
	return lp.Column{Rows: rows, Values: slices.Repeat([]*big.Rat{minusOne}, len(rows)), Cost: new(big.Rat).SetFrac(sum, shares.Den)}
}

func (s *cutSource) Approximate(key lp.Key, c *lp.FloatColumn) {
	if key[0] == fixedColumn {
		s.fixed.Approximate(key[1:], c)
		return
	}
	c.Rows, c.Values, c.Cost = s.roads[key[1]].appendConfined(c.Rows[:0], key[2:]), c.Values[:0], 0
	for range c.Rows {
		c.Values = append(c.Values, -1)
	}
	for cell, inSet := range key[2:] {
		c.Cost += float64(inSet) * s.arms[key[1]].targets[cell]
	}
}

// cut sends the supplies to an arm, and returns the key of the cut that is deepest for them, or nil if they fit.
func cut[T amount[T]](t *transport[T], arm int, supplies []T, key lp.Key) lp.Key {
	if t.send(supplies) {
		return nil
	}
	key = append(key[:0], confinementCut, int32(arm))
	for _, full := range t.full {
		if key = append(key, 0); full {
			key[len(key)-1] = 1
		}
	}
	return key
}

func (s *cutSource) Price(duals []float64, costWeight float64, offer func(lp.Key)) {
	isLaw := true
	s.fixed.Price(duals, costWeight, func(key lp.Key) {
		isLaw = false
		offer(lp.Key{fixedColumn, key[0]})
	})
	if !isLaw || costWeight != 1 {
		return
	}
	total := rounded(0)
	for profile := range s.law {
		s.law[profile] = rounded(max(0, -duals[profile]))
		total += s.law[profile]
	}
	if s.offerNatural(offer) {
		return
	}
	for i, roads := range s.roads {
		s.search.reset(roads)
		for cell, share := range s.arms[i].targets {
			s.search.room[cell] = rounded(share) * (total + 100*transportTolerance) // so that rounding alone overfills nothing
		}
		if key := cut(&s.search, i, s.law, s.key); key != nil {
			s.key = key
			offer(key)
		}
	}
}

// offerNatural offers the cuts of the natural bounds that the law breaks, and reports
// whether there are any. They need no transport, and are most of those that bind.
func (s *cutSource) offerNatural(offer func(lp.Key)) (broken bool) {
	margins := make([]rounded, len(s.fullest))
	for j, profile := range s.profiles {
		for x, y := range profile[s.shape.Arms:] {
			margins[x*s.shape.Outcomes+int(y)] += s.law[j]
		}
	}
	for complete, at := range s.fullest {
		if float64(margins[complete]) < at.share-10*lp.PriceTolerance {
			// Those without this outcome are confined to the other cells.
			s.key = append(s.key[:0], confinementCut, int32(at.sample))
			for range s.arms[at.sample].Cells {
				s.key = append(s.key, 1)
			}
			s.key[2+at.cell], broken = 0, true
			offer(s.key)
		}
	}
	return broken
}

// transportExactly sends the law in the duals to an arm. Amounts are in units
// of one over the two denominators.
func (s *cutSource) transportExactly(t *transport[whole], duals lp.Vector, i int) lp.Key {
	a := &s.arms[i]
	t.reset(s.roads[i])
	numbers, supplies := make([]big.Int, len(a.Cells)+len(s.profiles)), make([]whole, len(s.profiles))
	for cell := range len(a.Cells) {
		t.room[cell] = whole{numbers[cell].Mul(&a.shares.Num[cell], duals.Den)}
	}
	for profile := range supplies {
		if n := &numbers[len(a.Cells)+profile]; duals.Num[profile].Sign() != 0 {
			supplies[profile] = whole{n.Neg(n.Mul(&duals.Num[profile], a.shares.Den))}
		}
	}
	return cut(t, i, supplies, nil)
}

func (s *cutSource) Improving(duals lp.Vector, costed bool) lp.Key {
	if key := s.fixed.Improving(duals, costed); key != nil {
		return lp.Key{fixedColumn, key[0]}
	}
	// Without costs this is a search for feasibility, which the fixed columns always end.
	for i := 0; costed && i < len(s.roads); i++ {
		if key := s.transportExactly(&s.proof, duals, i); key != nil {
			return key
		}
	}
	return nil
}
