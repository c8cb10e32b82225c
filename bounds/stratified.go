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
	classes []stratumClass
	next    []int32 // the position of the next stratum in the same class, or past the end
}

// A stratumClass is the program that some strata share. If the question
// depends on the arms' sizes, there may be one for each stratum.
type stratumClass struct {
	columns     *lp.Family
	quantities  []response.Quantity // for a stratum that holds everyone
	first, last int                 // positions among the program's strata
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

// A stack locates each of many strata, and then the end of the last.
type stack []struct {
	firstSample int32
	// pattern is the position of the first stratum that has the same cells.
	pattern int32
}

func (p *Program) newStack() stack {
	s, patterns := make(stack, len(p.strata)+1), map[string]int32{}
	var key []byte
	for i := range p.strata {
		first := int(s[i].firstSample)
		end := p.stratumEnd(first)
		key = key[:0]
		for _, sample := range p.samples[first:end] {
			for _, c := range sample.Cells {
				key = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(key, int64(c.Z)), int64(c.X)), int64(c.Y))
			}
		}
		if _, known := patterns[string(key)]; !known {
			patterns[string(key)] = int32(i)
		}
		s[i].pattern, s[i+1].firstSample = patterns[string(key)], int32(end)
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
	if !p.problem.Table.Tallied() {
		p.writeShares()
	}
	f := &stratifiedForm{program: p}
	for t := range p.space.Types() {
		f.types = append(f.types, slices.Clone(t))
	}
	type class struct {
		pattern    int32
		quantities [firstLimit + 1]response.Quantity
	}
	families, classes := map[int32]*lp.Family{}, map[class]int32{}
	f.next = make([]int32, len(p.strata))
	for i, stratum := range p.strata {
		key := class{pattern: p.stack[i].pattern}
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
			classes[key], f.classes = position, append(f.classes, stratumClass{columns: families[key.pattern], quantities: slices.Clone(quantities), first: i, last: i})
		}
		last := &f.classes[position].last
		f.next[*last], f.next[i], *last = int32(i), math.MaxInt32, i
	}
	return f, nil
}

// part writes out the i-th stratum.
func (f *stratifiedForm) part(i int) *part {
	p := f.program
	samples := p.withShares(int(p.stack[i].firstSample), int(p.stack[i+1].firstSample))
	return &part{strata: p.strata[i : i+1], samples: samples, priced: p.parts[0].priced}
}

// A shortStratum is one stratum in machine integers. It is empty unless the table is tallied.
type shortStratum struct {
	samples []table.Sample
	counts  []int64 // of its rows
	shares  []int64 // as from [part.commonShares], or empty if they are too long
}

// maxShort leaves room in an int64 for the rounding of a product that is checked as a float.
const maxShort = 1 << 62

// read overwrites t with the i-th stratum.
func (t *shortStratum) read(p *Program, i int) {
	data := p.problem.Table
	if !data.Tallied() {
		return
	}
	t.samples, t.shares = p.samples[p.stack[i].firstSample:p.stack[i+1].firstSample], t.shares[:0]
	var complete bool
	t.counts, complete = data.AppendCounts(t.counts[:0], p.strata[i])
	if !complete || len(t.samples) < len(data.Z.Levels) {
		t.counts = t.counts[:0]
		for _, s := range t.samples {
			for _, cell := range inRowOrder(s.Cells) {
				t.counts = append(t.counts, data.Count(s.Cells[cell]))
			}
		}
	}
	common := int64(1)
	for _, s := range t.samples {
		if float64(common)*float64(s.Size) >= maxShort {
			return
		}
		common *= s.Size
	}
	for _, s := range t.samples {
		factor := common / s.Size
		for _, n := range t.counts[len(t.shares):][:len(s.Cells)] {
			t.shares = append(t.shares, n*factor)
		}
	}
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

func (*stratifiedForm) concurrent() bool { return true }
func (*stratifiedForm) exclusive() bool  { return false }

// A pricedClass is a class under one objective.
type pricedClass struct {
	family *lp.Family
	// values has each quantity's value in each column.
	values []lp.Vector
	// The family's costs are measured from least, because they must not be negative.
	least  *big.Int
	slopes map[*lp.Vertex][]*slope
}

func (f *stratifiedForm) price(class stratumClass, o objective) *pricedClass {
	c := &pricedClass{least: new(big.Int), slopes: map[*lp.Vertex][]*slope{}}
	values := make([]*big.Rat, class.columns.Len())
	for _, q := range class.quantities {
		for j, t := range f.types {
			values[j] = q.Exact(t)
		}
		c.values = append(c.values, lp.NewVector(values))
	}
	costs := lp.Combine(o[:], c.values)
	for j := range f.types {
		if j == 0 || costs.Num[j].Cmp(c.least) < 0 {
			c.least.Set(&costs.Num[j])
		}
	}
	for j := range f.types {
		costs.Num[j].Sub(&costs.Num[j], c.least)
	}
	c.family = class.columns.WithCosts(costs)
	return c
}

// slopesAt returns each quantity's slope at a basis.
func (c *pricedClass) slopesAt(v *lp.Vertex) []*slope {
	slopes := c.slopes[v]
	if slopes == nil {
		for _, values := range c.values {
			slopes = append(slopes, newSlope(v.Slopes(values)))
		}
		c.slopes[v] = slopes
	}
	return slopes
}

// solve visits each stratum with its optimal basis, a class at a time so that only one's bases
// are held. If some strata are infeasible, it returns the solution of the first.
func (f *stratifiedForm) solve(ctx context.Context, o objective, visit func(i int, t *shortStratum, c *pricedClass, v *lp.Vertex)) (conflict solution, err error) {
	var short shortStratum
	var long lp.Vector
	end := len(f.program.strata)
	for _, class := range f.classes {
		if class.first >= end {
			break
		}
		c := f.price(class, o)
		for i := class.first; i < end; i = int(f.next[i]) {
			if i%256 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			short.read(f.program, i)
			if len(short.shares) > 0 {
				if vertex := c.family.FindShort(short.shares); vertex != nil {
					visit(i, &short, c, vertex)
					continue
				}
			}
			part := f.part(i)
			part.commonShares(&long)
			switch vertex, farkas := c.family.Find(long.Num); {
			case farkas != nil:
				conflict, end = f.solutionOf(part, &lp.Solution{Status: lp.Infeasible, Duals: *farkas}), i
			case vertex == nil:
				return nil, fmt.Errorf("%w: a stratum's basis has numbers too long to hold", lp.ErrTooLarge)
			default:
				visit(i, &short, c, vertex)
			}
		}
	}
	return conflict, nil
}

// A stratifiedSolution keeps only its means. For a certificate it finds the same bases again.
type stratifiedSolution struct {
	*stratifiedForm
	objective objective
	means     []*big.Rat
}

func (f *stratifiedForm) minimise(ctx context.Context, _ int, o objective, _ bool) (solution, error) {
	p := f.program
	sums := make([]struct{ ofPeople, ofShares lp.Sum }, len(f.classes[0].quantities))
	conflict, err := f.solve(ctx, o, func(i int, t *shortStratum, c *pricedClass, v *lp.Vertex) {
		for k, slope := range c.slopesAt(v) {
			if slope != nil && !slope.addShort(&sums[k].ofPeople, t) {
				slope.add(&sums[k].ofShares, f.part(i).samples, p.space.Share(p.strata[i]))
			}
		}
	})
	if conflict != nil || err != nil {
		return conflict, err
	}
	s, person := &stratifiedSolution{stratifiedForm: f, objective: o}, big.NewRat(1, max(1, p.problem.Table.Participants()))
	for k := range sums {
		s.means = append(s.means, plus(sums[k].ofShares.Total(), times(sums[k].ofPeople.Total(), person)))
	}
	return s, nil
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

// newSlope returns nil for a slope of zero.
func newSlope(v lp.Vector) *slope {
	if !slices.ContainsFunc(v.Num, func(n big.Int) bool { return n.Sign() != 0 }) {
		return nil
	}
	s, bits := &slope{Vector: v, short: make([]int64, len(v.Num))}, v.Den.BitLen()
	for row := range v.Num {
		s.short[row], bits = v.Num[row].Int64(), max(bits, v.Num[row].BitLen())
	}
	s.size = math.Ldexp(1, bits)
	return s
}

// addShort adds a stratum's mean times its participants, or reports that machine integers will not do.
func (s *slope) addShort(sum *lp.Sum, t *shortStratum) bool {
	var people int64
	for _, sample := range t.samples {
		people += sample.Size
	}
	if people == 0 || s.size*float64(people)*float64(people) >= maxShort {
		return false
	}
	row := 0
	for _, sample := range t.samples {
		var num int64
		for range sample.Cells {
			num += s.short[row] * t.counts[row]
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

func (s *stratifiedSolution) value() *big.Rat {
	return s.objective.ofAll(func(k int) *big.Rat { return s.means[k] })
}

func (s *stratifiedSolution) mean(quantity int) *big.Rat { return s.means[quantity] }

// solutionOf reads a solution of one stratum as the form of types does.
func (f *stratifiedForm) solutionOf(of *part, solved *lp.Solution) typeSolution {
	of.layout = f.program.newLayout(of, false)
	return typeSolution{&typeForm{program: f.program, part: of}, solved}
}

// separately writes a solution of each stratum from its optimal basis.
func (s *stratifiedSolution) separately(write func(*part, *pricedClass, *lp.Vertex) *lp.Solution) separateSolutions {
	all := make(separateSolutions, len(s.program.strata))
	_, _ = s.solve(context.Background(), s.objective, func(i int, _ *shortStratum, c *pricedClass, v *lp.Vertex) { // it has succeeded before
		part := s.part(i)
		all[i] = s.solutionOf(part, write(part, c, v))
	})
	return all
}

func (s *stratifiedSolution) witness() *Population {
	return s.separately(func(part *part, _ *pricedClass, v *lp.Vertex) *lp.Solution {
		var rhs lp.Vector
		part.commonShares(&rhs)
		point := v.Point(rhs)
		for k, key := range point.Keys {
			if j := int(key[0]); j < len(s.types) {
				point.Keys[k] = append(lp.Key{0}, s.types[j]...)
			} else {
				point.Keys[k] = lp.Key{auxiliaryKey, int32(j - len(s.types))}
			}
		}
		return &lp.Solution{Point: point}
	}).witness()
}

func (s *stratifiedSolution) dual() *Dual {
	return s.separately(func(part *part, c *pricedClass, v *lp.Vertex) *lp.Solution {
		// The first sample's cells carry the least cost, and the stratum's share scales them all.
		duals, det := v.Duals()
		least, whole := new(big.Int).Mul(c.least, big.NewInt(det)), s.program.space.Share(part.strata[0])
		for row := range duals.Num {
			if row < len(part.samples[0].Cells) {
				duals.Num[row].Add(&duals.Num[row], least)
			}
			duals.Num[row].Mul(&duals.Num[row], whole.Num())
		}
		duals.Den.Mul(duals.Den, whole.Denom())
		return &lp.Solution{Duals: duals}
	}).dual()
}
