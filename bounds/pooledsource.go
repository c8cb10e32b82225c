package bounds

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A pooledSource is the columns of the program for one set of pools. A column's key
// is a type, and then the cell in which it is recorded in each sample.
type pooledSource struct {
	*pooledSearch
	rhs        []*big.Rat
	roundedRHS []float64
	// rowsOf has, for each cell of each sample, its natural row and its pool's, or everyoneRow for none.
	rowsOf [][][2]int

	prices []float64
	best   []int32 // the cell in which to record those in each complete cell
	gains  []float64
	counts []float64 // zero between uses
	key    lp.Key
}

func (s *pooledSearch) newSource() *pooledSource {
	source := &pooledSource{pooledSearch: s, rhs: slices.Clone(s.rhs), best: make([]int32, s.shape.Cells())}
	for i, p := range s.pools {
		rows := make([][2]int, len(p))
		for cell, row := range p.addRows(&s.arms[i], &source.rhs) {
			rows[cell] = [2]int{s.naturalRows[i][cell], row}
		}
		source.rowsOf = append(source.rowsOf, rows)
	}
	for _, b := range source.rhs {
		source.roundedRHS = append(source.roundedRHS, lp.Float(b))
	}
	source.counts = make([]float64, len(source.rhs))
	return source
}

func (s *pooledSource) Column(key lp.Key) lp.Column {
	var rounded lp.FloatColumn
	s.setEntries(key, &rounded)
	c := lp.Column{Rows: rounded.Rows, Values: slices.Repeat([]*big.Rat{one}, len(rounded.Rows))}
	for k, count := range rounded.Values {
		if count != 1 {
			c.Values[k] = big.NewRat(int64(count), 1)
		}
	}
	t := response.Type(key[:s.slots()])
	c.Cost = s.objective.of(s.quantities[numerator].Exact(t), s.quantities[denominator].Exact(t))
	return c
}

func (s *pooledSource) setEntries(key lp.Key, c *lp.FloatColumn) {
	c.Rows, c.Values, s.counts[everyoneRow] = append(c.Rows[:0], everyoneRow), c.Values[:0], 1
	for i, cell := range key[s.slots():] {
		for _, row := range s.rowsOf[i][cell] {
			if row == everyoneRow {
				continue
			}
			if s.counts[row] == 0 {
				c.Rows = append(c.Rows, row)
			}
			s.counts[row]++
		}
	}
	for _, row := range c.Rows {
		c.Values, s.counts[row] = append(c.Values, s.counts[row]), 0
	}
}

func (s *pooledSource) Approximate(key lp.Key, c *lp.FloatColumn) {
	s.setEntries(key, c)
	c.Cost = s.roundedCost(response.Type(key[:s.slots()]))
}

// cellDuals returns the dual of each of a sample's cells, apart from that of everyoneRow. The slice is reused.
func (s *pooledSource) cellDuals(i int, duals []float64) []float64 {
	s.gains = resize(s.gains, len(s.rowsOf[i]))
	for cell, rows := range s.rowsOf[i] {
		for _, row := range rows {
			if row != everyoneRow {
				s.gains[cell] += duals[row]
			}
		}
	}
	return s.gains
}

// typePrices returns the prices of complete cells and of quantities by which a
// type's price, less the dual of everyoneRow, is its reduced cost. The slice is reused.
func (s *pooledSource) typePrices(duals []float64, costWeight float64) []float64 {
	s.prices = resize(s.prices, s.shape.Cells())
	for i, a := range s.arms {
		gains, first := s.cellDuals(i, duals), a.Z*len(a.recorded)
		for complete, cells := range a.recorded {
			price := math.Inf(1)
			for _, cell := range cells {
				if -gains[cell] < price {
					price, s.best[first+complete] = -gains[cell], cell
				}
			}
			s.prices[first+complete] = price
		}
	}
	s.prices = append(s.prices, costWeight*s.weights[0], costWeight*s.weights[1])
	return s.prices
}

// keyOf records a type in its best cells. The slice is reused.
func (s *pooledSource) keyOf(t response.Type) lp.Key {
	s.key = append(s.key[:0], t...)
	for i := range s.arms {
		z := s.arms[i].Z
		x := int(t[z])
		s.key = append(s.key, s.best[(z*s.shape.Treatments+x)*s.shape.Outcomes+int(t[s.shape.Arms+x])])
	}
	return s.key
}

func (s *pooledSource) Price(duals []float64, costWeight float64, offer func(lp.Key)) {
	prices, threshold := s.typePrices(duals, costWeight), duals[everyoneRow]-lp.PriceTolerance
	s.pricer.Scatter(prices, threshold, 8+len(duals)/2, s.shape.Arms, s.random, func(t response.Type) { offer(s.keyOf(t)) })
}

// exactDuals returns the dual of every cell, sample after sample, and then the
// weights of the quantities. The first sample's cells carry the dual of everyoneRow.
func (s *pooledSource) exactDuals(duals lp.Vector, costed bool) lp.Vector {
	var terms []*big.Rat
	for _, rowOf := range s.rowsOf {
		terms = append(terms, make([]*big.Rat, len(rowOf))...)
	}
	if terms = append(terms, nil, nil); costed {
		copy(terms[len(terms)-2:], s.objective[:firstLimit])
	}
	all, at := lp.NewVector(terms), 0
	scaled := make([]big.Int, len(duals.Num))
	for row := range scaled {
		scaled[row].Mul(&duals.Num[row], all.Den)
	}
	for k := range all.Num {
		all.Num[k].Mul(&all.Num[k], duals.Den)
	}
	for i, rowsOf := range s.rowsOf {
		for _, rows := range rowsOf {
			for _, row := range rows {
				if row != everyoneRow {
					all.Num[at].Add(&all.Num[at], &scaled[row])
				}
			}
			if i == 0 {
				all.Num[at].Add(&all.Num[at], &scaled[everyoneRow])
			}
			at++
		}
	}
	all.Den.Mul(all.Den, duals.Den)
	return all
}

func (s *pooledSource) Improving(duals lp.Vector, costed bool) lp.Key {
	all := s.exactDuals(duals, costed)
	prices, gains := lp.Vector{Num: make([]big.Int, s.shape.Cells()), Den: all.Den}, all.Num
	for _, a := range s.arms {
		for complete, cells := range a.recorded {
			if at := a.Z*len(a.recorded) + complete; len(cells) > 0 {
				s.best[at] = slices.MaxFunc(cells, func(c, d int32) int { return gains[c].Cmp(&gains[d]) })
				prices.Num[at].Neg(&gains[s.best[at]])
			}
		}
		gains = gains[len(a.Cells):]
	}
	prices.Num = append(prices.Num, gains...)
	if t, price := s.network.Cheapest(prices, s.banned); t != nil && price.Sign() < 0 {
		return slices.Clone(s.keyOf(t))
	}
	return nil
}

// tieTolerance is how far apart two rounded reduced costs may be and count as equal.
const tieTolerance = 1e-9

// cheapest reports which of a support's profiles have no reduced cost, and
// which routes in each sample are the cheapest of their profile.
func (s *pooledSource) cheapest(u *support, duals []float64, costWeight float64) (profiles []bool, routes [][]bool) {
	reduced := make([]float64, len(u.profiles))
	for i, roads := range u.roads {
		gains := s.cellDuals(i, duals)
		open := make([]bool, len(roads.routes))
		for profile := range reduced {
			most, first, end := math.Inf(-1), roads.first[profile], roads.first[profile+1]
			for _, r := range roads.routes[first:end] {
				most = max(most, gains[r.cell])
			}
			for k := first; k < end; k++ {
				open[k] = gains[roads.routes[k].cell] >= most-tieTolerance
			}
			reduced[profile] -= most
		}
		routes = append(routes, open)
	}
	for profile, cost := range u.costs {
		profiles = append(profiles, costWeight*cost+reduced[profile]-duals[everyoneRow] <= tieTolerance)
	}
	return profiles, routes
}

// crash builds a starting basis as that of the form of types does: it gives the
// type that serves the fullest rows as many people as they have left, and repeats.
func (s *pooledSource) crash(ctx context.Context) lp.Basis {
	const urgency = 10 // beside costs near 1
	left, duals := slices.Clone(s.roundedRHS), make([]float64, len(s.rhs))
	basis := make(lp.Basis, len(s.rhs))
	var column lp.FloatColumn
	for basis[everyoneRow] == nil && ctx.Err() == nil {
		fullest := exhausted
		for _, share := range left[1:] {
			fullest = max(fullest, share)
		}
		for row, share := range left {
			if duals[row] = urgency * (1 + share/fullest); share < exhausted {
				duals[row] = math.Inf(-1)
			}
		}
		t := s.pricer.Best(s.typePrices(duals, 1))
		if t == nil {
			break
		}
		key := slices.Clone(s.keyOf(t))
		s.setEntries(key, &column)
		emptiest, share := everyoneRow, left[everyoneRow]
		for k, row := range column.Rows {
			if left[row] < share*column.Values[k] {
				emptiest, share = row, left[row]/column.Values[k]
			}
		}
		for k, row := range column.Rows {
			left[row] -= share * column.Values[k]
		}
		basis[emptiest], left[emptiest] = key, 0
	}
	return basis
}
