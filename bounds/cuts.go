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
	costCut               // an arm, then the tree of its cells' potentials
)

// Positions among the fixed columns. Each profile's slack follows, and then
// each arm's cost cut with no potentials. These alone make the program feasible.
const (
	totalAbove = iota // the two signs of the multiplier on Σπ = 1
	totalBelow
	firstSlack
)

// A cutSource is a profileForm's columns under one objective.
type cutSource struct {
	*profileForm
	// unit is the power of two in which costs are counted, to keep them near 1.
	unit   *big.Rat
	costs  []routeCosts // for each arm; empty if it adds no cost
	fixed  *lp.Columns
	search transport[rounded]
	proof  transport[whole]
	law    []rounded
	key    lp.Key
}

type routeCosts struct {
	rounded []rounded
	exact   []whole
	den     *big.Int // of exact
}

// source returns the columns and the right-hand side.
func (f *profileForm) source(o objective) (*cutSource, []*big.Rat) {
	s := &cutSource{profileForm: f, unit: f.unit(o), costs: make([]routeCosts, len(f.routed)), law: make([]rounded, len(f.profiles))}
	if s.unit != one {
		o = objective{new(big.Rat).Quo(o[0], s.unit), new(big.Rat).Quo(o[1], s.unit)}
	}
	rhs := slices.Repeat([]*big.Rat{one}, f.rows)
	fixed := []lp.Column{totalAbove: {Cost: minusOne}, totalBelow: {Cost: one}}
	for i, values := range f.values {
		rhs[i] = o.of(values[numerator], values[denominator])
		fixed[totalAbove].Append(i, one)
		fixed[totalBelow].Append(i, minusOne)
		fixed = append(fixed, lp.Column{Rows: []int{i}, Values: []*big.Rat{one}, Cost: zero})
	}
	for i, a := range f.routed {
		if a.costRow > 0 {
			s.costs[i] = a.costs(o)
			fixed = append(fixed, s.Column(append(lp.Key{costCut, int32(i)}, slices.Repeat([]int32{noRoute}, 2*a.cells)...)))
		}
	}
	s.fixed = lp.NewColumns(fixed)
	return s, rhs
}

func (f *profileForm) unit(o objective) *big.Rat {
	largest := 0.0
	measure := func(pairs [][2]*big.Rat) {
		for _, pair := range pairs {
			largest = max(largest, math.Abs(lp.Float(o[0])*lp.Float(pair[0])), math.Abs(lp.Float(o[1])*lp.Float(pair[1])))
		}
	}
	measure(f.values)
	for _, a := range f.routed {
		measure(a.extras)
	}
	if largest == 0 || (largest > 1.0/16 && largest < 16) || math.IsInf(2*largest, 0) {
		return one
	}
	return new(big.Rat).SetFloat64(math.Ldexp(1, math.Ilogb(largest)))
}

func (a routedArm) costs(o objective) routeCosts {
	terms := make([]*big.Rat, len(a.extras))
	for k, extras := range a.extras {
		terms[k] = o.of(extras[numerator], extras[denominator])
	}
	values := lp.NewVector(terms)
	costs := routeCosts{make([]rounded, len(terms)), make([]whole, len(terms)), values.Den}
	for k := range terms {
		costs.rounded[k], costs.exact[k] = rounded(values.Float(k)), whole{&values.Num[k]}
	}
	return costs
}

// start returns a feasible basis: no cut binds, and everyone has the cheapest profile.
func (s *cutSource) start(rhs []*big.Rat) lp.Basis {
	basis, costs := make(lp.Basis, s.rows), make([]float64, len(s.profiles))
	var column lp.FloatColumn
	for row := range basis {
		basis[row] = lp.Key{fixedColumn, int32(firstSlack + row)}
		if row < len(costs) {
			costs[row] = lp.Float(rhs[row])
			continue
		}
		s.Approximate(basis[row], &column)
		for k, profile := range column.Rows[:len(column.Rows)-1] {
			costs[profile] -= column.Values[k]
		}
	}
	least := slices.Min(costs)
	total := lp.Key{fixedColumn, totalAbove}
	if least < 0 {
		total[1] = totalBelow
	}
	// The dense column goes last, so that the others invert cheaply.
	return append(slices.Delete(basis, slices.Index(costs, least), slices.Index(costs, least)+1), total)
}

// confined reports whether all of a profile's routes end in the set.
func (roads *roadMap) confined(profile int, set []int32) bool {
	for _, r := range roads.routes[roads.first[profile]:roads.first[profile+1]] {
		if set[r.cell] == 0 {
			return false
		}
	}
	return true
}

// cellWeights returns a cut's potential in each of its arm's cells.
func (s *cutSource) cellWeights(key lp.Key) lp.Vector {
	a, costs := s.routed[key[1]], s.costs[key[1]]
	weights := lp.Vector{Num: make([]big.Int, a.cells), Den: one.Num()}
	if key[0] == confinementCut {
		for cell, inSet := range key[2:] {
			weights.Num[cell].SetInt64(-int64(inSet))
		}
		return weights
	}
	for cell, potential := range potentials(a.roadMap, costs.exact, key[2:]) {
		weights.Num[cell].Set(potential.value())
	}
	weights.Den = costs.den
	return weights
}

func (s *cutSource) Column(key lp.Key) lp.Column {
	if key[0] == fixedColumn {
		return s.fixed.Column(key[1:])
	}
	a, costs := s.routed[key[1]], s.costs[key[1]]
	c := lp.Column{Cost: s.cellWeights(key).Dot(a.shares)}
	c.Cost.Neg(c.Cost)
	if key[0] == confinementCut {
		for profile := range s.profiles {
			if a.confined(profile, key[2:]) {
				c.Append(profile, minusOne)
			}
		}
		return c
	}
	values, minusDen := potentials(a.roadMap, costs.exact, key[2:]), new(big.Int).Neg(costs.den)
	for profile := range s.profiles {
		if m := margin(a.roadMap, costs.exact, values, profile).value(); m.Sign() != 0 {
			c.Append(profile, new(big.Rat).SetFrac(m, minusDen))
		}
	}
	c.Append(a.costRow, one)
	return c
}

func (s *cutSource) Approximate(key lp.Key, c *lp.FloatColumn) {
	if key[0] == fixedColumn {
		s.fixed.Approximate(key[1:], c)
		return
	}
	a, costs := &s.routed[key[1]], s.costs[key[1]].rounded
	c.Rows, c.Values, c.Cost = c.Rows[:0], c.Values[:0], 0
	if key[0] == confinementCut {
		for cell, inSet := range key[2:] {
			c.Cost += float64(inSet) * a.targets[cell]
		}
		for profile := range s.profiles {
			if a.confined(profile, key[2:]) {
				c.Rows, c.Values = append(c.Rows, profile), append(c.Values, -1)
			}
		}
		return
	}
	values := potentials(a.roadMap, costs, key[2:])
	for cell, potential := range values {
		c.Cost -= float64(potential) * a.targets[cell]
	}
	for profile := range s.profiles {
		if m := margin(a.roadMap, costs, values, profile); m != 0 {
			c.Rows, c.Values = append(c.Rows, profile), append(c.Values, -float64(m))
		}
	}
	c.Rows, c.Values = append(c.Rows, a.costRow), append(c.Values, 1)
}

// cut sends the supplies to an arm, and returns the key of the cut that is
// deepest for them, or nil if they fit at no cost.
func cut[T amount[T]](t *transport[T], arm int, supplies []T, key lp.Key) lp.Key {
	if !t.send(supplies) {
		key = append(key[:0], confinementCut, int32(arm))
		for _, full := range t.full {
			if key = append(key, 0); full {
				key[len(key)-1] = 1
			}
		}
		return key
	}
	if t.costs == nil {
		return nil
	}
	key = append(key[:0], costCut, int32(arm))
	for _, h := range t.tree() {
		key = append(key, h.from, h.to)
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
	for i := range s.routed {
		a := &s.routed[i]
		s.search.reset(a.roadMap, s.costs[i].rounded)
		for cell, share := range a.targets {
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
	a := &s.routed[i]
	t.reset(a.roadMap, s.costs[i].exact)
	numbers, supplies := make([]big.Int, a.cells+len(s.profiles)), make([]whole, len(s.profiles))
	for cell := range a.cells {
		t.room[cell] = whole{numbers[cell].Mul(&a.shares.Num[cell], duals.Den)}
	}
	for profile := range supplies {
		if n := &numbers[a.cells+profile]; duals.Num[profile].Sign() != 0 {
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
	for i := 0; costed && i < len(s.routed); i++ {
		if key := s.transportExactly(&s.proof, duals, i); key != nil && duals.Exceeds(s.Column(key), true) {
			return key
		}
	}
	return nil
}
