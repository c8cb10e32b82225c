package bounds

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// A stratifiedForm is the form of types for many small strata. Those with the
// same cells and, person for person, the same costs differ only in their right-hand
// sides. So they share an [lp.Family], and most are solved without a pivot.
type stratifiedForm struct {
	program *Program
	types   []response.Type
	classes []*stratumClass
	classOf []int32 // for each part
}

// A stratumClass is the program that some strata share.
type stratumClass struct {
	columns *lp.Family
	// values has each quantity's value in each column, for a stratum that holds everyone.
	values []lp.Vector
}

// Past these sizes, or with fewer strata, bases seldom recur.
const maxStratumCells, maxStratumTypes, fewestStrata = 24, 256, 16

func (p *Program) hasManySmallStrata() bool {
	if len(p.strata) < fewestStrata || p.problem.MissingWithin != nil || !p.generatesColumns() || p.problem.Table.Shape().Cells() > maxStratumCells {
		return false
	}
	types := p.NumTypes()
	return types > 0 && types <= maxStratumTypes
}

// A stack holds many strata compactly.
type stack struct {
	strata []stackedStratum
	// counts has each stratum's cells in the order of its rows. It is nil unless the table is tallied.
	counts []int64
}

type stackedStratum struct {
	firstSample, firstCount int32
	// pattern is the position of the first stratum that has the same cells.
	pattern int32
}

func (p *Program) newStack() *stack {
	t, patterns := p.problem.Table, map[string]int32{}
	s := &stack{strata: make([]stackedStratum, 0, len(p.strata))}
	if t.Tallied() {
		s.counts = make([]int64, 0, len(p.strata)*t.Shape().Cells())
	}
	var key []byte
	for first := 0; first < len(p.samples); first = p.stratumEnd(first) {
		stratum := stackedStratum{int32(first), int32(len(s.counts)), int32(len(s.strata))}
		key = key[:0]
		for _, sample := range p.samples[first:p.stratumEnd(first)] {
			for _, cell := range inRowOrder(sample.Cells) {
				c := sample.Cells[cell]
				key = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(key, int64(c.Z)), int64(c.X)), int64(c.Y))
				if s.counts != nil {
					s.counts = append(s.counts, t.Count(c))
				}
			}
		}
		if pattern, known := patterns[string(key)]; known {
			stratum.pattern = pattern
		} else {
			patterns[string(key)] = stratum.pattern
		}
		s.strata = append(s.strata, stratum)
	}
	return s
}

// inRowOrder yields the row and the position of a sample's cells, as a [layout] has them: partial cells first.
func inRowOrder(cells []table.Cell) iter.Seq2[int, int] {
	return func(yield func(row, cell int) bool) {
		row := 0
		for _, partial := range [...]bool{true, false} {
			for cell, c := range cells {
				if c.Partial() != partial {
					continue
				}
				if !yield(row, cell) {
					return
				}
				row++
			}
		}
	}
}

// stratifiedForm returns nil if the strata are few or large.
func (p *Program) stratifiedForm(ctx context.Context, question response.Ratio) (form, error) {
	if p.stack == nil {
		return nil, nil
	}
	if p.stack.counts == nil {
		p.writeShares()
	}
	f := &stratifiedForm{program: p, classOf: make([]int32, len(p.strata))}
	for t := range p.space.Types() {
		f.types = append(f.types, slices.Clone(t))
	}
	type class struct {
		pattern    int32
		quantities [firstLimit + 1]response.Quantity
	}
	families, classes := map[int32]*lp.Family{}, map[class]int32{}
	for i, stratum := range p.strata {
		key := class{pattern: p.stack.strata[i].pattern}
		quantities := p.space.PerPerson(stratum, p.quantitiesInto(key.quantities[:], question, stratum))
		position, known := classes[key]
		if !known {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if families[key.pattern] == nil {
				families[key.pattern] = f.family(f.part(i))
			}
			position = int32(len(f.classes))
			classes[key], f.classes = position, append(f.classes, f.newClass(families[key.pattern], quantities))
		}
		f.classOf[i] = position
	}
	return f, nil
}

// part writes out the i-th stratum.
func (f *stratifiedForm) part(i int) *part {
	p, first := f.program, int(f.program.stack.strata[i].firstSample)
	return &part{strata: p.strata[i : i+1], samples: p.withShares(first, p.stratumEnd(first)), priced: p.parts[0].priced}
}

// tally returns the i-th stratum's samples and the counts of its rows, which are nil if the table has none.
func (f *stratifiedForm) tally(i int) (samples []lazySample, counts []int64) {
	p, strata := f.program, f.program.stack.strata
	if p.stack.counts == nil {
		return nil, nil
	}
	samples, counts = p.samples, p.stack.counts
	if i+1 < len(strata) {
		samples, counts = samples[:strata[i+1].firstSample], counts[:strata[i+1].firstCount]
	}
	return samples[strata[i].firstSample:], counts[strata[i].firstCount:]
}

func (f *stratifiedForm) family(part *part) *lp.Family {
	l := f.program.newLayout(part, false)
	var columns []lp.Column
	for _, t := range f.types {
		columns = append(columns, l.column(f.program.problem.Model, 0, t, nil))
	}
	family, _ := lp.NewFamily(len(l.rhs), append(columns, l.auxiliary...)) // the entries are all 1 or −1
	return family
}

func (f *stratifiedForm) newClass(columns *lp.Family, quantities []response.Quantity) *stratumClass {
	c, values := &stratumClass{columns: columns}, make([]*big.Rat, columns.Len())
	for _, q := range quantities {
		for j, t := range f.types {
			values[j] = q.Exact(t)
		}
		c.values = append(c.values, lp.NewVector(values))
	}
	return c
}

func (*stratifiedForm) concurrent() bool { return true }
func (*stratifiedForm) exclusive() bool  { return false }

// costs returns a class's costs under an objective, measured from the least
// because a family needs them not to be negative, and that least.
func (c *stratumClass) costs(o objective, types int) (costs lp.Vector, least *big.Int) {
	weights := make([]*big.Rat, len(c.values))
	for k, values := range c.values {
		if o[k] != nil {
			weights[k] = new(big.Rat).SetFrac(o[k].Num(), new(big.Int).Mul(o[k].Denom(), values.Den))
		}
	}
	common := lp.NewVector(weights)
	costs, least = lp.Vector{Num: make([]big.Int, c.columns.Len()), Den: common.Den}, new(big.Int)
	var product big.Int
	for j := range types {
		for k, values := range c.values {
			costs.Num[j].Add(&costs.Num[j], product.Mul(&common.Num[k], &values.Num[j]))
		}
		if j == 0 || costs.Num[j].Cmp(least) < 0 {
			least.Set(&costs.Num[j])
		}
	}
	for j := range types {
		costs.Num[j].Sub(&costs.Num[j], least)
	}
	return costs, least
}

// A stratifiedSolution has each stratum's optimal basis.
type stratifiedSolution struct {
	*stratifiedForm
	objective objective
	vertices  []*lp.Vertex
	means     []*big.Rat
}

func (f *stratifiedForm) minimise(ctx context.Context, _ int, o objective, _ bool) (solution, error) {
	s := &stratifiedSolution{stratifiedForm: f, objective: o, vertices: make([]*lp.Vertex, len(f.classOf))}
	families := make([]*lp.Family, len(f.classes))
	var short []int64
	var long lp.Vector
	for i, class := range f.classOf {
		if families[class] == nil {
			costs, _ := f.classes[class].costs(o, len(f.types))
			families[class] = f.classes[class].columns.WithCosts(costs)
		}
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if short = f.appendShortShares(short[:0], i); len(short) > 0 {
			s.vertices[i] = families[class].FindShort(short)
		}
		if s.vertices[i] != nil {
			continue
		}
		part := f.part(i)
		part.commonShares(&long)
		vertex, farkas := families[class].Find(long.Num)
		switch {
		case farkas != nil:
			return f.solutionOf(part, &lp.Solution{Status: lp.Infeasible, Duals: *farkas}), nil
		case vertex == nil:
			return nil, fmt.Errorf("%w: a stratum's basis has numbers too long to hold", lp.ErrTooLarge)
		}
		s.vertices[i] = vertex
	}
	for k := range f.classes[0].values {
		s.means = append(s.means, s.sum(k))
	}
	return s, nil
}

// maxShort leaves room in an int64 for the rounding of a product that is checked as a float.
const maxShort = 1 << 62

// appendShortShares appends the i-th stratum's [part.commonShares], if they are machine integers.
func (f *stratifiedForm) appendShortShares(shares []int64, i int) []int64 {
	samples, counts := f.tally(i)
	common := int64(1)
	for _, s := range samples {
		if float64(common)*float64(s.Size) >= maxShort {
			return shares
		}
		common *= s.Size
	}
	for _, s := range samples {
		factor := common / s.Size
		for _, n := range counts[:len(s.Cells)] {
			shares = append(shares, n*factor)
		}
		counts = counts[len(s.Cells):]
	}
	return shares
}

// commonShares overwrites into with the shares of the part's cells, over the product of their samples' denominators.
func (part *part) commonShares(into *lp.Vector) {
	if into.Den == nil {
		into.Den = new(big.Int)
	}
	rows := 0
	for _, s := range part.samples {
		rows += len(s.Cells)
	}
	into.Num = zeros(into.Num, rows, 0)
	row := into.Num
	for i, s := range part.samples {
		into.Den.SetInt64(1)
		for j, other := range part.samples {
			if j != i {
				into.Den.Mul(into.Den, other.shares.Den)
			}
		}
		for k, cell := range inRowOrder(s.Cells) {
			row[k].Mul(&s.shares.Num[cell], into.Den)
		}
		row = row[len(s.Cells):]
	}
	into.Den.Mul(into.Den, part.samples[len(part.samples)-1].shares.Den)
}

// A slope gives a quantity's mean at one basis, where that is linear in the cells' shares.
type slope struct {
	lp.Vector
	short []int64
	// size is above its numerators and its denominator. Past maxShort, short means nothing.
	size float64
}

func newSlope(v lp.Vector) *slope {
	s, bits := &slope{Vector: v, short: make([]int64, len(v.Num))}, v.Den.BitLen()
	for row := range v.Num {
		s.short[row], bits = v.Num[row].Int64(), max(bits, v.Num[row].BitLen())
	}
	s.size = math.Ldexp(1, bits)
	return s
}

// addShort adds a stratum's mean times its participants, or reports that machine integers will not do.
func (s *slope) addShort(sum *lp.Sum, samples []lazySample, counts []int64) bool {
	var people int64
	for _, sample := range samples {
		people += sample.Size
	}
	if people == 0 || s.size*float64(people)*float64(people) >= maxShort {
		return false
	}
	row := 0
	for _, sample := range samples {
		var num int64
		for range sample.Cells {
			num += s.short[row] * counts[row]
			row++
		}
		if num != 0 {
			sum.AddShort(num*people, s.Den.Int64()*sample.Size)
		}
	}
	return true
}

// add adds a stratum's mean times its share.
func (s *slope) add(sum *lp.Sum, samples []sample, share *big.Rat) {
	var num, den, product big.Int
	rows := s.Num
	for _, sample := range samples {
		num.SetInt64(0)
		for k, cell := range inRowOrder(sample.Cells) {
			num.Add(&num, product.Mul(&rows[k], &sample.shares.Num[cell]))
		}
		rows = rows[len(sample.Cells):]
		if num.Sign() != 0 {
			den.Mul(product.Mul(s.Den, sample.shares.Den), share.Denom())
			sum.Add(product.Mul(&num, share.Num()), &den)
		}
	}
}

// sum returns a quantity's mean over all the strata.
func (s *stratifiedSolution) sum(quantity int) *big.Rat {
	if !slices.ContainsFunc(s.classes, func(c *stratumClass) bool { return c.reads(quantity) }) {
		return zero
	}
	p, slopes := s.program, map[*lp.Vertex]*slope{}
	var ofPeople, ofShares lp.Sum
	for i, vertex := range s.vertices {
		slope := slopes[vertex]
		if slope == nil {
			slope = newSlope(vertex.Slopes(s.classes[s.classOf[i]].values[quantity]))
			slopes[vertex] = slope
		}
		if samples, counts := s.tally(i); !slope.addShort(&ofPeople, samples, counts) {
			slope.add(&ofShares, s.part(i).samples, p.space.Share(p.strata[i]))
		}
	}
	return plus(ofShares.Total(), times(ofPeople.Total(), big.NewRat(1, max(1, p.problem.Table.Participants()))))
}

// reads reports whether a quantity is other than zero for some type.
func (c *stratumClass) reads(quantity int) bool {
	return slices.ContainsFunc(c.values[quantity].Num, func(n big.Int) bool { return n.Sign() != 0 })
}

func (s *stratifiedSolution) value() *big.Rat {
	return s.objective.ofAll(func(k int) *big.Rat { return s.means[k] })
}

func (s *stratifiedSolution) mean(quantity int) *big.Rat { return s.means[quantity] }

// solutionOf reads a solution of one stratum as the form of types does.
func (f *stratifiedForm) solutionOf(of *part, solved *lp.Solution) typeSolution {
	of.layout = f.program.newLayout(of, false)
	return typeSolution{&typeForm{program: f.program, part: of}, solved}
}

func (s *stratifiedSolution) witness() *Population {
	all := make(separateSolutions, len(s.vertices))
	for i := range all {
		part := s.part(i)
		var rhs lp.Vector
		part.commonShares(&rhs)
		point := s.vertices[i].Point(rhs)
		for k, key := range point.Keys {
			if j := int(key[0]); j < len(s.types) {
				point.Keys[k] = append(lp.Key{0}, s.types[j]...)
			} else {
				point.Keys[k] = lp.Key{auxiliaryKey, int32(j - len(s.types))}
			}
		}
		all[i] = s.solutionOf(part, &lp.Solution{Point: point})
	}
	return all.witness()
}

func (s *stratifiedSolution) dual() *Dual {
	all, leasts := make(separateSolutions, len(s.vertices)), make([]*big.Int, len(s.classes))
	var least big.Int
	for i, class := range s.classOf {
		part := s.part(i)
		if leasts[class] == nil {
			_, leasts[class] = s.classes[class].costs(s.objective, len(s.types))
		}
		// The first sample's cells carry the least cost, and the stratum's share scales them all.
		duals, det := s.vertices[i].Duals()
		least.Mul(leasts[class], big.NewInt(det))
		whole := s.program.space.Share(part.strata[0])
		for row := range duals.Num {
			if row < len(part.samples[0].Cells) {
				duals.Num[row].Add(&duals.Num[row], &least)
			}
			duals.Num[row].Mul(&duals.Num[row], whole.Num())
		}
		duals.Den.Mul(duals.Den, whole.Denom())
		all[i] = s.solutionOf(part, &lp.Solution{Duals: duals})
	}
	return all.dual()
}
