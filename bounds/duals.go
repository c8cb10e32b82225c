package bounds

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// MaxFlowRows is the most rows that a [Flow] may have: about one for each cell of a stratum.
const MaxFlowRows = 1500

// maxFlowArcs is the most columns.
const maxFlowArcs = 200_000

// A Flow is a question's program for one stratum with any data, in floating point.
// Its columns are the arcs of the network of types. It serves methods that need
// the duals of many tables and no proof of optimality.
//
// Neither it nor its scorers are safe for concurrent use.
//
// Its tables list, arm by arm, the share of each of a fixed list of cells in its sample.
type Flow struct {
	// Ratio is set if the question has a denominator, and Signed if that may be negative.
	Ratio, Signed bool
	// UsesArms is set if the question or a limit depends on the arms' shares.
	UsesArms bool
	// Rescales is set if it multiplies or divides by one of them.
	Rescales bool
	// Magnitudes has the greatest size of any type's numerator and denominator.
	Magnitudes [2]float64
	// Merged has the treatments whose outcomes [Program.CoarseFlow] does not tell apart.
	Merged []int

	// covering is set if the cells may be overfilled, and coarse if some may be merged.
	covering, coarse bool
	// mergedAlike is set if the merged treatments are not told from one another either.
	mergedAlike bool
	// mergedInto has, for each position in a caller's tables, that in the program's own.
	mergedInto []int

	shape     table.Shape
	cells     []table.Cell
	arms      []float64 // each arm's share of the whole table
	limits    []response.Limit
	arcs      []response.Arc // their cells are positions in a table
	junctions int
	// An arc has this many values, or as many for each arm if UsesArms is set.
	quantities int
	// values has the first value of every arc, then the second, and so on.
	values []float64
	// interior is a table in the model, above zero in every cell that a type can reach.
	interior []float64
	// covered lists, for each partial cell of a table, the reachable cells that it stands for.
	covered [][]int
	// partial and unreachable list the positions that stand for some reachable cell, and for none.
	partial, unreachable []int
	// matrices has the program without the limits as rows, and with them. Each is made when first needed.
	matrices [2]flowMatrix
	// missingWithin is [Problem.MissingWithin], or negative if that is nil.
	missingWithin float64
	// rescaled[z] has each arc's values, at fixed weights for the arms, as they change
	// with arm z's share. It is nil unless the question multiplies or divides by a share.
	rescaled [][][]float64
}

// Flow prepares a question for tables with these cells in every arm. Their strata
// and arms are ignored, and they must include every cell that the design measures
// in full. The error wraps [lp.ErrTooLarge] past [MaxFlowRows].
func (p *Program) Flow(question query.Expr, cells []table.Cell) (*Flow, error) {
	return p.flow(question, cells, false)
}

func (p *Program) flow(question query.Expr, cells []table.Cell, coarse bool) (*Flow, error) {
	shape := p.problem.Table.Shape()
	tooLarge := func() error {
		return fmt.Errorf("%w: a %v table is past the limit of %d rows or %d columns: %s", lp.ErrTooLarge, shape, MaxFlowRows, maxFlowArcs, table.MergeAdvice)
	}
	if shape.Arms*len(cells) > MaxFlowRows {
		return nil, tooLarge()
	}
	totals := make([]*big.Rat, shape.Arms)
	for z := range totals {
		totals[z] = new(big.Rat)
	}
	for _, s := range p.samples {
		totals[s.Z].Add(totals[s.Z], s.Total)
	}
	f, err := p.compileFlow(question, totals, coarse)
	if err != nil {
		return nil, err
	}
	cells = f.mergeCells(cells)
	if shape.Arms*len(cells)+f.junctions > MaxFlowRows || len(f.arcs) > maxFlowArcs {
		return nil, tooLarge()
	}
	if f.UsesArms {
		if err := p.differentiate(f, question, totals); err != nil {
			return nil, err
		}
	}
	f.missingWithin = -1
	if within := p.problem.MissingWithin; within != nil {
		f.missingWithin = lp.Float(within)
	}
	f.layOut(cells)
	f.values = make([]float64, len(f.weigh(nil, Objective{}))*len(f.arcs))
	for j, arc := range f.arcs {
		for k, value := range arc.Values {
			f.values[k*len(f.arcs)+j] = value
		}
	}
	for k := range f.Magnitudes {
		var o Objective
		o.Weights[k] = 1
		least, greatest := f.Range(o)
		f.Magnitudes[k] = max(-least, greatest)
	}
	return f, nil
}

// compileFlow reads the question for arms with these totals. If it depends on the
// arm, each arm becomes a stratum of its own, so that its part can be reweighted.
func (p *Program) compileFlow(question query.Expr, totals []*big.Rat, coarse bool) (*Flow, error) {
	shares := proportions(totals)
	space, ratio, err := p.compileIn([]lp.Vector{shares}, question)
	if err != nil {
		return nil, err
	}
	f := &Flow{shape: p.problem.Table.Shape(), UsesArms: space.UsesArms(), coarse: coarse}
	for z := range totals {
		f.arms = append(f.arms, shares.Float(z))
	}
	if f.UsesArms {
		apart := make([]lp.Vector, len(totals))
		for z := range apart {
			apart[z] = lp.Vector{Num: make([]big.Int, len(totals)), Den: shares.Den}
			apart[z].Num[z].Set(&shares.Num[z])
		}
		if space, ratio, err = p.compileIn(apart, question); err != nil {
			return nil, err
		}
	}
	f.Ratio, f.Signed = ratio.Denominator != nil, !ratio.Denominator.NonNegative()
	f.limits, f.quantities = space.Limits(), firstLimit+len(space.Limits())
	var quantities []response.Quantity
	for part := range ratio.Numerator {
		quantities = append(quantities, (&Program{space: space}).quantities(ratio, part)...)
	}
	var banned []bool
	if coarse {
		banned = f.mergeUnasked(space, quantities)
	}
	f.arcs, f.junctions, err = space.Arcs(banned, quantities...)
	return f, err
}

func (p *Program) compileIn(shares []lp.Vector, question query.Expr) (*response.Space, response.Ratio, error) {
	space := response.NewSpace(p.problem.Model, shares)
	for _, assumption := range p.problem.Assumptions {
		if err := space.Assume(assumption); err != nil {
			return nil, response.Ratio{}, err
		}
	}
	ratio, err := space.Question(question)
	return space, ratio, err
}

// differentiate finds how the question changes with the arms' shares beyond their
// part as weights. It does if it conditions on the arm, since the share that it
// then divides by is compiled as a constant.
func (p *Program) differentiate(f *Flow, question query.Expr, totals []*big.Rat) error {
	const parts, mostArms = 1 << 20, 64
	// change is each arc's rate of change, as each arm's total grows by a multiple of itself.
	change := func(growth func(z int) int64) (rates [][]float64, changed bool, err error) {
		moved := make([]*big.Rat, len(totals))
		for z, total := range totals {
			moved[z] = new(big.Rat).Mul(total, big.NewRat(parts+growth(z), parts))
		}
		other, err := p.compileFlow(question, moved, f.coarse)
		sameArc := func(a, b response.Arc) bool {
			return a.From == b.From && a.To == b.To && slices.Equal(a.Cells, b.Cells)
		}
		if err != nil || !slices.EqualFunc(f.arcs, other.arcs, sameArc) {
			return nil, false, err
		}
		for j, arc := range f.arcs {
			rate := make([]float64, f.quantities)
			for i, value := range other.arcs[j].Values {
				if z := i / f.quantities; f.arms[z] > 0 {
					step := value*f.arms[z]/other.arms[z] - arc.Values[i]
					rate[i%f.quantities] += step * parts
					changed = changed || math.Abs(step) > 1e-12*math.Abs(value)
				}
			}
			rates = append(rates, rate)
		}
		return rates, changed, nil
	}
	_, changed, err := change(func(z int) int64 { return int64(z * z) })
	f.Rescales = changed
	if !changed || len(totals) > mostArms {
		return err
	}
	f.rescaled = make([][][]float64, len(totals))
	for arm := range totals {
		alone := make([]int64, len(totals))
		alone[arm] = 1
		if f.rescaled[arm], _, err = change(func(z int) int64 { return alone[z] }); err != nil {
			return err
		}
	}
	return nil
}

// layOut turns the arcs' cells into positions in a table with these cells.
func (f *Flow) layOut(cells []table.Cell) {
	f.cells = cells
	recorded := make([][]int32, f.shape.Cells())
	for z := range f.shape.Arms {
		for i, c := range cells {
			c.Z = z
			if !c.Partial() {
				admitted(f.shape, c, func(cell int) { recorded[cell] = append(recorded[cell], int32(z*len(cells)+i)) })
			}
		}
	}
	ways := make([]float64, f.junctions+1) // out of the root, and each junction
	for j, arc := range f.arcs {
		positions := make([]int32, 0, len(arc.Cells))
		for _, cell := range arc.Cells {
			positions = append(positions, recorded[cell]...)
		}
		f.arcs[j].Cells = positions
		ways[arc.From+1]++
	}
	f.interior = make([]float64, f.shape.Arms*len(cells))
	arrived := make([]float64, f.junctions+1)
	arrived[0] = 1
	for _, arc := range f.arcs {
		flow := arrived[arc.From+1] / ways[arc.From+1]
		if arc.To != response.Terminal {
			arrived[arc.To+1] += flow
		}
		for _, cell := range arc.Cells {
			f.interior[cell] += flow
		}
	}
	f.covered = make([][]int, len(f.interior))
	for position := range f.interior {
		first, partial := position-position%len(cells), cells[position%len(cells)]
		for i := 0; i < len(cells) && partial.Partial(); i++ {
			if partial.Covers(cells[i]) && f.interior[first+i] > 0 {
				f.covered[position] = append(f.covered[position], first+i)
			}
		}
		switch {
		case f.covered[position] != nil:
			f.partial = append(f.partial, position)
		case f.interior[position] == 0:
			f.unreachable = append(f.unreachable, position)
		}
	}
}

// Work is about the cost of finding one table's scores. A unit takes a few nanoseconds.
func (f *Flow) Work() float64 { return response.SimplexWork(len(f.interior)+f.junctions, len(f.arcs)) }

// Empty reports whether the assumptions leave no type at all.
func (f *Flow) Empty() bool { return len(f.arcs) == 0 }

// HasLimits reports whether anything is assumed of the population as a whole.
func (f *Flow) HasLimits() bool { return len(f.limits) > 0 }

// An Objective is a combination of a question's parts, to be bounded from below.
type Objective struct {
	// Weights are those of the numerator and the denominator.
	Weights [2]float64
	// Limits has a multiplier for the excess over each limit, or is nil for zeros.
	Limits []float64
	// Arms has the arms' shares, or is nil for those of the whole table.
	Arms []float64
}

// weigh appends the weight of each of an arc's values.
func (f *Flow) weigh(weights []float64, o Objective) []float64 {
	parts := 1
	if f.UsesArms {
		parts = f.shape.Arms
	}
	for z := range parts {
		first := len(weights)
		weights = append(append(weights, o.Weights[:]...), o.Limits...)
		weights = append(weights, make([]float64, first+f.quantities-len(weights))...)
		if f.UsesArms && o.Arms != nil && f.arms[z] > 0 {
			floats.Scale(o.Arms[z]/f.arms[z], weights[first:])
		}
	}
	return weights
}

// price sets costs to each arc's cost, for some weights of its values.
func (f *Flow) price(costs, weights []float64) {
	costs = costs[:len(f.arcs)]
	clear(costs)
	for k, weight := range weights {
		if weight != 0 {
			floats.AddScaled(costs, weight, f.values[k*len(costs):][:len(costs)])
		}
	}
}

// cheapest returns the least, over all types, of the cost less the scores of the
// type's cells. It sets distances to that least on the way to each junction.
func (f *Flow) cheapest(costs, scores, distances []float64) float64 {
	least := math.Inf(1)
	for i := range distances {
		distances[i] = least
	}
	for j, arc := range f.arcs {
		cost := costs[j]
		if arc.From != response.Terminal {
			cost += distances[arc.From]
		}
		for _, cell := range arc.Cells {
			cost -= scores[cell]
		}
		if arc.To == response.Terminal {
			least = min(least, cost)
		} else {
			distances[arc.To] = min(distances[arc.To], cost)
		}
	}
	return least
}

// Range returns the least and greatest value of an objective among the types.
func (f *Flow) Range(o Objective) (least, greatest float64) {
	costs, scores, distances := make([]float64, len(f.arcs)), make([]float64, len(f.interior)), make([]float64, f.junctions)
	f.price(costs, f.weigh(nil, o))
	least = f.cheapest(costs, scores, distances)
	floats.Scale(-1, costs)
	return least, 0 - f.cheapest(costs, scores, distances)
}
