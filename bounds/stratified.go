package bounds

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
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

// stratifiedForm returns nil if the strata are few or large.
func (p *Program) stratifiedForm(ctx context.Context, question response.Ratio) (form, error) {
	if len(p.parts) < fewestStrata || p.region != nil || p.problem.MissingWithin != nil || !p.generatesColumns() ||
		p.problem.Table.Shape().Cells() > maxStratumCells || p.NumTypes() > maxStratumTypes || p.NumTypes() == 0 {
		return nil, nil
	}
	f := &stratifiedForm{program: p, classOf: make([]int32, len(p.parts))}
	for t := range p.space.Types() {
		f.types = append(f.types, slices.Clone(t))
	}
	type class struct {
		columns    *lp.Family
		quantities [firstLimit + 1]response.Quantity
	}
	families, classes := map[string]*lp.Family{}, map[class]int32{}
	var cells []byte
	for i, part := range p.parts {
		cells = part.appendCells(cells[:0])
		key := class{columns: families[string(cells)]}
		if key.columns == nil {
			key.columns = f.family(part)
			families[string(cells)] = key.columns
		}
		quantities := p.space.PerPerson(part.strata[0], p.quantities(question, part.strata[0]))
		copy(key.quantities[:], quantities)
		if _, known := classes[key]; !known {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			classes[key], f.classes = int32(len(f.classes)), append(f.classes, f.newClass(key.columns, quantities))
		}
		f.classOf[i] = classes[key]
	}
	return f, nil
}

// appendCells appends a description of the part's rows.
func (part *part) appendCells(key []byte) []byte {
	for _, s := range part.samples {
		for _, c := range s.Cells {
			key = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(key, int64(c.Z)), int64(c.X)), int64(c.Y))
		}
	}
	return key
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
	var rhs lp.Vector
	for i, part := range f.program.parts {
		class := f.classOf[i]
		if families[class] == nil {
			costs, _ := f.classes[class].costs(o, len(f.types))
			families[class] = f.classes[class].columns.WithCosts(costs)
		}
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		part.commonShares(&rhs)
		vertex, farkas := families[class].Find(rhs.Num)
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

// inRowOrder yields the numerators of a sample's shares as a [layout] has them: those of partial cells first.
func (s *sample) inRowOrder(yield func(row int, share *big.Int) bool) {
	row := 0
	for _, partial := range [...]bool{true, false} {
		for cell, c := range s.Cells {
			if c.Partial() != partial {
				continue
			}
			if !yield(row, &s.shares.Num[cell]) {
				return
			}
			row++
		}
	}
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
		for k, share := range s.inRowOrder {
			row[k].Mul(share, into.Den)
		}
		row = row[len(s.Cells):]
	}
	into.Den.Mul(into.Den, part.samples[len(part.samples)-1].shares.Den)
}

// sum returns a quantity's mean over all the strata. At each basis it is linear
// in the cells' shares, and terms over the same denominator are added as integers.
func (s *stratifiedSolution) sum(quantity int) *big.Rat {
	slopes := map[*lp.Vertex]lp.Vector{}
	var sums lp.Sum
	var num, den, product big.Int
	for i, part := range s.program.parts {
		slope, known := slopes[s.vertices[i]]
		if !known {
			slope = s.vertices[i].Slopes(s.classes[s.classOf[i]].values[quantity])
			slopes[s.vertices[i]] = slope
		}
		whole, row := s.program.space.Share(part.strata[0]), slope.Num
		for _, sample := range part.samples {
			num.SetInt64(0)
			for k, share := range sample.inRowOrder {
				num.Add(&num, product.Mul(&row[k], share))
			}
			row = row[len(sample.Cells):]
			if num.Sign() != 0 {
				den.Mul(product.Mul(slope.Den, sample.shares.Den), whole.Denom())
				sums.Add(product.Mul(&num, whole.Num()), &den)
			}
		}
	}
	return sums.Total()
}

func (s *stratifiedSolution) value() *big.Rat {
	return s.objective.ofAll(func(k int) *big.Rat { return s.means[k] })
}

func (s *stratifiedSolution) mean(quantity int) *big.Rat { return s.means[quantity] }

// solutionOf reads a solution of one stratum as the form of types does.
func (f *stratifiedForm) solutionOf(of *part, solved *lp.Solution) typeSolution {
	alone := *of
	alone.layout = f.program.newLayout(of, false)
	return typeSolution{&typeForm{program: f.program, part: &alone}, solved}
}

func (s *stratifiedSolution) witness() *Population {
	all := make(separateSolutions, len(s.vertices))
	for i, part := range s.program.parts {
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
	for i, part := range s.program.parts {
		class := s.classOf[i]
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
