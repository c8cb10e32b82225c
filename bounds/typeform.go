package bounds

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A typeForm is the Balke–Pearl program itself: a column for each type in each
// stratum, generated on demand. It serves every model, design and question.
//
// A type's key is its stratum's position in the part, then the type. An
// auxiliary column's key is auxiliaryKey, then its position.
type typeForm struct {
	program *Program
	*part
	quantities [][]response.Quantity // for each stratum
	networks   []*response.Network
	auxiliary  *lp.Columns
	pricers    [2][]*response.Pricer
	// alone is set if nothing else can be running while a side is, unless the form is concurrent itself.
	alone bool
	types float64 // in each stratum, if the solver needs to know
}

const auxiliaryKey = -1

func (c *chooser) typeForm(ctx context.Context, part *part) (form, error) {
	f := &typeForm{program: c.Program, part: part, alone: len(part.strata) == len(c.strata) && !c.solving}
	if rows := len(c.layoutOf(part).rhs); rows > lp.MaxRows {
		return nil, fmt.Errorf("%w: this %v table needs %d rows, past the limit of %d: %s",
			lp.ErrTooLarge, c.problem.Table.Shape(), rows, lp.MaxRows, table.MergeAdvice)
	}
	for _, stratum := range part.strata {
		quantities := c.quantities(c.question, stratum)
		network, shared, err := c.space.NetworkIn(stratum, quantities...)
		if err != nil {
			return nil, err
		}
		steps := network.Size()
		if shared {
			steps /= 2 // for the pricers
		}
		if err := c.hold(steps, stratum); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.quantities, f.networks = append(f.quantities, quantities), append(f.networks, network)
	}
	if !c.generatesColumns() {
		f.types = c.space.Len()
	}
	f.auxiliary = lp.NewColumns(part.layout.auxiliary)
	return f, nil
}

func (p *Program) generatesColumns() bool {
	return p.problem.Solver == nil || p.problem.Solver == lp.Simplex{}
}

func (f *typeForm) concurrent() bool { return len(f.layout.rhs) > 24 && !f.exclusive() }

// exclusive is true of solvers that list the types, since the space is not shared.
func (f *typeForm) exclusive() bool {
	return len(f.layout.rhs) > maxRowsTwice || !f.program.generatesColumns()
}

func (f *typeForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	if f.pricers[side] == nil {
		for _, network := range f.networks {
			f.pricers[side] = append(f.pricers[side], network.NewPricer())
		}
	}
	source := f.source(o)
	source.pricers = f.pricers[side]
	start := f.starts[side]
	if start == nil && !f.concurrent() && f.alone {
		start = f.starts[1-side]
	}
	if !near && len(f.layout.cells) >= crashMinRows {
		start = source.crash(ctx)
	}
	solved, err := f.program.solve(ctx, f.layout.rhs, source, start)
	if err != nil {
		return nil, err
	}
	f.starts[side] = solved.Basis
	return typeSolution{f, solved}, nil
}

// costed is the number of quantities that an objective weights. The rest have rows.
func (part *part) costed() int {
	if part.priced {
		return firstLimit + 1
	}
	return firstLimit
}

// A typeSource is a typeForm's columns under one objective.
type typeSource struct {
	*typeForm
	objective objective
	weights   [len(objective{})]float64 // the objective, scaled for the search
	pricers   []*response.Pricer
	cells     []int
	prices    []float64
	key       lp.Key
}

func (f *typeForm) source(o objective) *typeSource {
	weights, _ := o.scaled(f.networks...)
	return &typeSource{typeForm: f, objective: o, weights: weights}
}

// column returns a type's column, without its cost.
func (l *layout) column(model *response.Model, stratum int, t response.Type, limits []response.Quantity) lp.Column {
	cells := model.Cells(make([]int, 0, model.Shape().Arms), t)
	c := lp.Column{Rows: l.appendRows(make([]int, 0, len(cells)), stratum, cells), Cost: zero}
	c.Values = slices.Repeat([]*big.Rat{one}, len(c.Rows))
	for k, limit := range limits {
		c.Append(l.firstLimit+k, limit.Exact(t))
	}
	return c
}

func (s *typeSource) Column(key lp.Key) lp.Column {
	if key[0] == auxiliaryKey {
		return s.auxiliary.Column(key[1:])
	}
	t, quantities := response.Type(key[1:]), s.quantities[key[0]]
	c := s.layout.column(s.program.problem.Model, int(key[0]), t, quantities[s.costed():])
	c.Cost = s.objective.ofAll(func(k int) *big.Rat { return quantities[k].Exact(t) })
	return c
}

func (s *typeSource) Approximate(key lp.Key, c *lp.FloatColumn) {
	if key[0] == auxiliaryKey {
		s.auxiliary.Approximate(key[1:], c)
		return
	}
	t, quantities := response.Type(key[1:]), s.quantities[key[0]]
	s.cells = s.program.problem.Model.Cells(s.cells[:0], t)
	c.Rows, c.Values = s.layout.appendRows(c.Rows[:0], int(key[0]), s.cells), c.Values[:0]
	for range c.Rows {
		c.Values = append(c.Values, 1)
	}
	for k, limit := range quantities[s.costed():] {
		c.Rows, c.Values = append(c.Rows, s.layout.firstLimit+k), append(c.Values, limit.Float(t))
	}
	c.Cost = 0
	for k, weight := range s.weights[:s.costed()] {
		if weight != 0 {
			c.Cost += weight * quantities[k].Float(t)
		}
	}
}

func (s *typeSource) Price(duals []float64, costWeight float64, offer func(lp.Key)) {
	l := s.layout
	s.auxiliary.Price(duals, costWeight, func(key lp.Key) { offer(append(s.key[:0], auxiliaryKey, key[0])) })
	for stratum, pricer := range s.pricers {
		s.prices = s.prices[:0]
		for cell, rows := range l.rows[stratum] {
			price := 0.0
			for _, row := range rows {
				price -= duals[row]
			}
			if l.banned[stratum][cell] {
				price = math.Inf(1)
			}
			s.prices = append(s.prices, price)
		}
		for _, weight := range s.weights[:s.costed()] {
			s.prices = append(s.prices, costWeight*weight)
		}
		for _, dual := range duals[l.firstLimit:] {
			s.prices = append(s.prices, -dual)
		}
		pricer.Below(s.prices, -lp.PriceTolerance, func(t response.Type) {
			s.key = append(append(s.key[:0], int32(stratum)), t...)
			offer(s.key)
		})
	}
}

func (s *typeSource) Improving(duals lp.Vector, costed bool) lp.Key {
	if key := s.auxiliary.Improving(duals, costed); key != nil {
		return lp.Key{auxiliaryKey, key[0]}
	}
	l, weights := s.layout, lp.NewVector(s.objective[:])
	minusDen := new(big.Int).Neg(weights.Den)
	for stratum, network := range s.networks {
		cells := len(l.rows[stratum])
		prices := lp.Vector{Num: make([]big.Int, cells+len(s.quantities[stratum])), Den: new(big.Int).Mul(duals.Den, weights.Den)}
		for cell, rows := range l.rows[stratum] {
			price := &prices.Num[cell]
			for _, row := range rows {
				price.Add(price, &duals.Num[row])
			}
			price.Mul(price, minusDen)
		}
		for k := range s.quantities[stratum] {
			if k >= s.costed() {
				prices.Num[cells+k].Mul(&duals.Num[l.firstLimit+k-s.costed()], minusDen)
			} else if costed {
				prices.Num[cells+k].Mul(&weights.Num[k], duals.Den)
			}
		}
		if t, price := network.Cheapest(prices, l.banned[stratum]); t != nil && price.Sign() < 0 {
			return append(lp.Key{int32(stratum)}, t...)
		}
	}
	return nil
}

func (s *typeSource) Len() float64 { return s.types*float64(len(s.strata)) + s.auxiliary.Len() }

func (s *typeSource) Keys() iter.Seq[lp.Key] {
	return func(yield func(lp.Key) bool) {
		for stratum, banned := range s.layout.banned {
			for t := range s.program.space.Types() {
				s.cells = s.program.problem.Model.Cells(s.cells[:0], t)
				if !slices.ContainsFunc(s.cells, func(cell int) bool { return banned[cell] }) && !yield(append(lp.Key{int32(stratum)}, t...)) {
					return
				}
			}
		}
		for key := range s.auxiliary.Keys() {
			if !yield(lp.Key{auxiliaryKey, key[0]}) {
				return
			}
		}
	}
}

type typeSolution struct {
	*typeForm
	*lp.Solution
}

func (s typeSolution) value() *big.Rat { return s.Value }

func (s typeSolution) mean(quantity int) *big.Rat {
	values := make([]*big.Rat, len(s.Point.Keys))
	for i, key := range s.Point.Keys {
		if key[0] != auxiliaryKey {
			values[i] = s.quantities[key[0]][quantity].Exact(response.Type(key[1:]))
		}
	}
	return s.Point.Weights.Dot(lp.NewVector(values))
}

func (s typeSolution) witness() *Population {
	w := new(Population)
	for i, key := range s.Point.Keys {
		share := s.Point.Weights.At(i)
		if key[0] != auxiliaryKey {
			w.Groups = append(w.Groups, Group{s.strata[key[0]], share, response.Mixture{Type: slices.Clone(response.Type(key[1:]))}})
		} else if int(key[1]) < len(s.layout.moves) {
			move := s.layout.moves[key[1]]
			w.Unrecorded = append(w.Unrecorded, Move{move.From, move.To, share})
		}
	}
	slices.SortFunc(w.Groups, compareGroups)
	return w
}

func (s typeSolution) dual() *Dual { return s.layout.dual(s.program.problem.Table, s.Duals) }
