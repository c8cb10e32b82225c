package polynomial

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// A channel is a set of facts that pass through one small matrix k of probabilities:
//
//	Σ_y k(s|y)·M(y, r) = p(s, r),  for each s and r.
//
// Selection and nonresponse give a matrix of one entry, the chance of being seen.
// Misclassification gives a square one. If p has full rank then k has an inverse U, and
// M = U·p is linear in it. All that stays bilinear is U·k = I, however many r there are.
type channel struct {
	// entries has, for each y, the event's unknown if k has one entry, and otherwise the response.
	entries []int
	scale   int
	columns []*column
	byKey   map[string]*column
}

// A column is one r of a channel.
type column struct {
	cofactors []algebra.Poly  // M(·, r)
	shares    map[int]exact.Q // p(·, r)
	facts     []int
}

// invert inverts each mechanism that only stands between the question and the data,
// and reports whether there was one. Those that an assumption limits come first, and then the latest.
func (r *reduction) invert() bool {
	var districts []int
	for _, c := range r.linear {
		for _, m := range c.Monomials() {
			if !c.equal && m != "" && r.unknowns[m.At(0)].event != nil {
				districts = append(districts, r.unknowns[m.At(0)].group)
			}
		}
	}
	for _, v := range slices.Backward(r.order) {
		districts = append(districts, r.variables[v].district)
	}
	size, tried := len(r.unknowns), maps.Clone(r.asked)
	for _, district := range districts {
		if tried[district] || r.contradicted {
			continue
		}
		tried[district] = true
		group, replaced := len(r.variables)+len(r.unknowns), map[int]bool{}
		for _, c := range r.channels(district) {
			for _, col := range r.invertChannel(c, group) {
				for _, i := range col.facts {
					replaced[i] = true
				}
			}
		}
		var kept []fact
		for i, f := range r.facts {
			if !replaced[i] {
				kept = append(kept, f)
			}
		}
		r.facts = kept
	}
	return len(r.unknowns) > size
}

// channels sorts the facts by how a district enters them.
func (r *reduction) channels(district int) []*channel {
	var channels []*channel
	byKey := map[string]*channel{}
	for i, f := range r.facts {
		cofactors := r.cofactors(f.Poly, district)
		if cofactors == nil || f.Degree() < 2 {
			continue
		}
		events := slices.Collect(maps.Keys(cofactors))
		slices.SortFunc(events, func(a, b int) int { return r.unknowns[a].event[0].response - r.unknowns[b].event[0].response })
		entries, level, ok := r.entries(events)
		if !ok {
			continue
		}
		key := fmt.Sprint(entries, f.scale)
		if byKey[key] == nil {
			byKey[key] = &channel{entries: entries, scale: f.scale, byKey: map[string]*column{}}
			channels = append(channels, byKey[key])
		}
		c, first := byKey[key], cofactors[events[0]]
		unit := exact.One.Quo(first[first.Monomials()[0]])
		col, key := &column{shares: map[int]exact.Q{}}, ""
		for _, event := range events {
			cofactor := cofactors[event].Scaled(unit)
			col.cofactors, key = append(col.cofactors, cofactor), key+cofactor.Key()+"|"
		}
		if c.byKey[key] == nil {
			c.byKey[key], c.columns = col, append(c.columns, col)
		}
		col = c.byKey[key]
		if _, repeated := col.shares[level]; !repeated {
			col.shares[level], col.facts = f.share.Mul(unit), append(col.facts, i)
		}
	}
	return channels
}

// cofactors writes p as a sum over events of a district, each times a polynomial, or returns nil.
func (r *reduction) cofactors(p algebra.Poly, district int) map[int]algebra.Poly {
	cofactors := map[int]algebra.Poly{}
	for m, c := range p {
		at := slices.IndexFunc(m.Factors(), func(u int) bool { return r.unknowns[u].group == district })
		if at < 0 {
			return nil
		}
		if cofactors[m.At(at)] == nil {
			cofactors[m.At(at)] = algebra.Poly{}
		}
		cofactors[m.At(at)].AddTerm(m.Without(at), c)
	}
	return cofactors
}

// entries reads some events as one row of a channel's matrix, and returns that row's level.
func (r *reduction) entries(events []int) (entries []int, level int, ok bool) {
	if len(events) <= 1 {
		return events, 0, len(events) == 1
	}
	level = r.unknowns[events[0]].event[0].level
	for _, u := range events {
		event := r.unknowns[u].event
		if len(event) > 1 || event[0].level != level || r.levelsOf(event[0].response) != len(events) {
			return nil, 0, false
		}
		entries = append(entries, event[0].response)
	}
	return entries, level, true
}

// invertChannel adds a channel's inverse, if it has one that helps, and returns the columns that it replaces.
func (r *reduction) invertChannel(c *channel, group int) []*column {
	columns := slices.DeleteFunc(slices.Clone(c.columns), func(col *column) bool { return len(col.shares) < len(c.entries) })
	needed := slices.ContainsFunc(columns, func(col *column) bool {
		return slices.ContainsFunc(col.facts, func(i int) bool { return !r.facts[i].implied })
	})
	inverse := solveFor(columns, len(c.entries))
	if !needed || inverse == nil {
		return nil
	}
	add := func(value algebra.Poly) int { return r.add(unknown{Interval: value.Range(r.interval), group: group}) }
	one := scaled(exact.One, c.scale)
	if len(c.entries) == 1 {
		weight := add(inverse[0][0])
		r.unknowns[weight].floor = selectionFloor
		r.equate(algebra.Poly{algebra.Product(c.entries[0], weight): exact.One}, one)
		for _, col := range columns {
			r.facts = append(r.facts, fact{Poly: col.cofactors[0], share: col.shares[0], scale: weight})
		}
		return columns
	}
	// U(y, s) is u(y, 0) + u(y, s) for s > 0. Each entry of k is then in just one product
	// of a binary channel's equation, so that McCormick's rows state its limits exactly.
	sums := make([]algebra.Poly, len(c.entries))
	for y := range c.entries {
		u := []int{add(inverse[y][0])}
		for s := 1; s < len(c.entries); s++ {
			u = append(u, add(inverse[y][s].Minus(inverse[y][0])))
		}
		for _, col := range columns {
			product := algebra.Poly{}
			for s, share := range col.shares {
				product.AddTerm(algebra.Product(u[0]), share)
				if s > 0 {
					product.AddTerm(algebra.Product(u[s]), share)
				}
			}
			r.equate(col.cofactors[y], product)
		}
		for other, response := range c.entries {
			product := algebra.Variable(u[0])
			for s := 1; s < len(u); s++ {
				entry := r.eventIDs[string(eventKey(nil, []literal{{response, s}}))]
				product.AddTerm(algebra.Product(u[s], entry), exact.One)
			}
			r.constraints = append(r.constraints, constraint{Poly: product.Minus(one.Scaled(indicator(other == y))), equal: true, tightens: true})
		}
		for s := range sums {
			sums[s] = algebra.Variable(u[s]).Plus(sums[s])
		}
	}
	for s, sum := range sums {
		r.equate(sum, one.Scaled(indicator(s == 0)))
	}
	return columns
}

// solveFor returns U(y, s) in terms of the cofactors of the columns that determine it
// best, by Gauss–Jordan elimination. It is nil if the shares lack full rank.
func solveFor(columns []*column, size int) [][]algebra.Poly {
	rest := make([]column, len(columns))
	for i, col := range columns {
		rest[i] = column{cofactors: slices.Clone(col.cofactors), shares: maps.Clone(col.shares)}
	}
	for s := range size {
		if s == len(rest) {
			return nil
		}
		best := s
		for i := s; i < len(rest); i++ {
			if rest[i].shares[s].Abs().Cmp(rest[best].shares[s].Abs()) > 0 {
				best = i
			}
		}
		rest[s], rest[best] = rest[best], rest[s]
		pivot := rest[s]
		if pivot.shares[s].IsZero() {
			return nil
		}
		for i, other := range rest {
			if i == s || size == 1 {
				continue
			}
			factor := other.shares[s].Quo(pivot.shares[s])
			for k := range size {
				other.shares[k] = other.shares[k].Sub(factor.Mul(pivot.shares[k]))
				other.cofactors[k] = other.cofactors[k].Minus(pivot.cofactors[k].Scaled(factor))
			}
		}
	}
	inverse := make([][]algebra.Poly, size)
	for y := range inverse {
		for s := range size {
			inverse[y] = append(inverse[y], rest[s].cofactors[y].Scaled(exact.One.Quo(rest[s].shares[s])))
		}
	}
	return inverse
}
