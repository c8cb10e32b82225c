package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// A density is a posterior written as a product of powers,
//
//	Π v_j^(prior_j − 1 + count_j),
//
// of positive variables tied together by linear equations. The variables are
// the shares of kinds of type, then the cells' probabilities and the limits' slacks.
// Treating them alike lets one kind of move serve every design.
type density struct {
	factors []factor
	// columns and weights give the matrix column and the prior of each type.
	columns []int
	weights []float64
	// kinds lists the types in each of the first factors. Types that neither the data
	// nor a limit can tell apart share one, and divide it as the prior says.
	kinds  [][]int
	strata [][]int // the kinds of each stratum
	cells  []trueCell
	gaps   []gap
	limits []limitRow
	blocks []*equationBlock
	// start is a population strictly inside the limits.
	start []float64
}

// A factor is one variable, with its entries in its block's equations.
type factor struct {
	prior, count float64
	rows         []int
	values       []float64
}

// A trueCell is a cell as it would be recorded if no value were missing.
type trueCell struct {
	cell  table.Cell
	kinds []int
	// total is the variable for its probability, and kept for the part of that
	// which is recorded in full. They are the same unless some is lost to gaps.
	total, kept int
	lost        []int
}

// A gap is a cell with a missing value, and the variables that feed it.
type gap struct {
	cell     table.Cell
	variable int
	from     []int
}

// A limitRow says that Σ excess·share + slack = 0. An equality's slack is -1.
type limitRow struct {
	excess []float64
	slack  int
}

// An equationBlock is a set of variables that shares no equation with the rest.
type equationBlock struct {
	variables []int
	rows      int
}

func (d *density) addVariable(b *equationBlock, prior, count float64) int {
	b.variables = append(b.variables, len(d.factors))
	d.factors = append(d.factors, factor{prior: prior, count: count})
	return len(d.factors) - 1
}

// enter gives variables a coefficient in the block's newest equation.
func (d *density) enter(b *equationBlock, value float64, variables ...int) {
	for _, j := range variables {
		f := &d.factors[j]
		f.rows, f.values = append(f.rows, b.rows-1), append(f.values, value)
	}
}

// defineSum adds the equation Σ parts = whole.
func (d *density) defineSum(b *equationBlock, whole int, parts ...int) {
	b.rows++
	d.enter(b, 1, parts...)
	d.enter(b, -1, whole)
}

// newDensity lays out a matrix. inside is from [insideLimits], and prior has
// the Dirichlet parameter of each type.
func newDensity(t *table.Table, m *bounds.Matrix, inside, prior []float64) (*density, error) {
	d := new(density)
	hasLimits := len(m.RHS) > len(m.Cells)
	blockOf := make(map[int]*equationBlock)
	members := make([][]int, len(m.Cells))
	kindOf := make(map[string]int)
	for j, stratum := range m.Strata {
		if inside[j] == 0 {
			continue
		}
		d.columns, d.weights = append(d.columns, j), append(d.weights, prior[j])
		key := columnKey(m.Columns[j])
		if v, seen := kindOf[key]; seen {
			d.kinds[v] = append(d.kinds[v], len(d.columns)-1)
			d.factors[v].prior += prior[j]
			d.start[v] += inside[j]
			continue
		}
		if blockOf[stratum] == nil {
			if d.blocks == nil || !hasLimits {
				d.blocks = append(d.blocks, new(equationBlock))
			}
			blockOf[stratum] = d.blocks[len(d.blocks)-1]
			blockOf[stratum].rows++
			d.strata = append(d.strata, nil)
		}
		v := d.addVariable(blockOf[stratum], prior[j], 0)
		d.enter(blockOf[stratum], 1, v)
		kindOf[key], d.kinds, d.start = v, append(d.kinds, []int{len(d.columns) - 1}), append(d.start, inside[j])
		d.strata[len(d.strata)-1] = append(d.strata[len(d.strata)-1], v)
		for _, row := range m.Columns[j].Rows {
			if row < len(m.Cells) {
				members[row] = append(members[row], v)
			}
		}
	}
	if err := d.addCells(t, m, members, blockOf); err != nil {
		return nil, err
	}
	for row := len(m.Cells); row < len(m.RHS); row++ {
		d.addLimit(m, inside, row)
	}
	return d, nil
}

func columnKey(c lp.Column) string { return fmt.Sprint(c.Rows, c.Values) }

// addCells adds the likelihood. Each true cell splits between being recorded
// and each kind of gap by a flat Dirichlet of its own, which assumes nothing
// about why values are missing. In terms of the parts, that has density total^−gaps.
func (d *density) addCells(t *table.Table, m *bounds.Matrix, members [][]int, blockOf map[int]*equationBlock) error {
	leadsTo := make([][]int, len(m.Cells))
	for _, column := range m.Columns[len(m.Types):] {
		if isMove := len(column.Rows) == 2; isMove {
			leadsTo[column.Rows[0]] = append(leadsTo[column.Rows[0]], column.Rows[1])
		}
	}
	feeds := make([][]int, len(m.Cells))
	for row, cell := range m.Cells {
		if members[row] == nil {
			continue
		}
		b := blockOf[cell.Stratum]
		c := trueCell{cell: cell, kinds: members[row], kept: d.addVariable(b, 1, float64(t.Count(cell)))}
		c.total = c.kept
		if gaps := leadsTo[row]; gaps != nil {
			c.total = d.addVariable(b, float64(1-len(gaps)), 0)
			for _, to := range gaps {
				v := d.addVariable(b, 1, 0)
				c.lost, feeds[to] = append(c.lost, v), append(feeds[to], v)
			}
			d.defineSum(b, c.total, append([]int{c.kept}, c.lost...)...)
		}
		d.defineSum(b, c.total, c.kinds...)
		d.cells = append(d.cells, c)
	}
	for row, cell := range m.Cells {
		switch n := t.Count(cell); {
		case feeds[row] != nil:
			b := blockOf[cell.Stratum]
			g := gap{cell: cell, variable: d.addVariable(b, 1, float64(n)), from: feeds[row]}
			d.defineSum(b, g.variable, g.from...)
			d.gaps = append(d.gaps, g)
		case members[row] == nil && n > 0:
			return fmt.Errorf("there is no posterior: the assumptions leave nobody who could be seen with %s, and the data have %d; drop the assumption that forbids it",
				describeCell(t, cell), n)
		}
	}
	return nil
}

func describeCell(t *table.Table, c table.Cell) string {
	text := fmt.Sprintf("%s = %s", t.Z.Name, t.Z.Levels[c.Z])
	if c.X >= 0 {
		text += fmt.Sprintf(", %s = %s", t.X.Name, t.X.Levels[c.X])
	}
	if c.Y >= 0 {
		text += fmt.Sprintf(", %s = %s", t.Y.Name, t.Y.Levels[c.Y])
	}
	return text
}

func (d *density) addLimit(m *bounds.Matrix, inside []float64, row int) {
	limit := limitRow{excess: make([]float64, len(d.kinds)), slack: -1}
	largest := 0.0
	for v, kind := range d.kinds {
		j := d.columns[kind[0]]
		if k := slices.Index(m.Columns[j].Rows, row); k >= 0 {
			limit.excess[v] = lp.Float(m.Columns[j].Values[k])
			largest = max(largest, math.Abs(limit.excess[v]))
		}
	}
	if largest == 0 {
		return // the limit only removed types
	}
	b := d.blocks[0]
	b.rows++
	for v := range limit.excess {
		if limit.excess[v] /= largest; limit.excess[v] != 0 {
			d.enter(b, limit.excess[v], v)
		}
	}
	for j := len(m.Types); j < len(m.Columns); j++ {
		if m.Columns[j].Rows[0] == row && inside[j] > 0 {
			limit.slack = d.addVariable(b, 1, 0)
			d.enter(b, 1, limit.slack)
		}
	}
	d.limits = append(d.limits, limit)
}

// insideLimits returns a value for each type and slack of a matrix that keeps
// the assumed limits, whatever the data, and is positive wherever any such
// values can be. A limit such as P(…) <= 0 forces zeros, which the sampler must not touch.
func insideLimits(ctx context.Context, m *bounds.Matrix) ([]float64, error) {
	// Columns that the limits cannot tell apart form a group, and groups are few.
	limits := len(m.RHS) - len(m.Cells)
	rhs := slices.Repeat([]*big.Rat{new(big.Rat)}, limits)
	var columns []lp.Column
	var groups [][]int
	index := make(map[string]int)
	for j, full := range m.Columns {
		var column lp.Column
		for k, row := range full.Rows {
			if row >= len(m.Cells) {
				column.Append(row-len(m.Cells), full.Values[k])
			}
		}
		if j < len(m.Types) {
			if j == 0 || m.Strata[j] != m.Strata[j-1] {
				rhs = append(rhs, big.NewRat(1, 1))
			}
			column.Append(len(rhs)-1, big.NewRat(1, 1))
		} else if column.Rows == nil {
			continue
		}
		key := columnKey(column)
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			column.Cost = big.NewRat(-1, 1)
			columns, groups = append(columns, column), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], j)
	}

	// Each round maximises the groups that have not yet been positive.
	inside, rounds := make([]float64, len(m.Columns)), 0.0
	for {
		solution, err := lp.Solve(ctx, nil, lp.Problem{RHS: rhs, Source: lp.NewColumns(columns)}, nil)
		if err != nil {
			return nil, err
		}
		if solution.Status != lp.Optimal || len(m.Types) == 0 {
			return nil, errors.New("there is no posterior: no population satisfies all the assumptions at once")
		}
		if solution.Value.Sign() == 0 {
			break
		}
		rounds++
		for i, key := range solution.Point.Keys {
			columns[key[0]].Cost = new(big.Rat)
			for _, j := range groups[key[0]] {
				inside[j] += solution.Point.Weights.Float(i) / float64(len(groups[key[0]]))
			}
		}
	}
	for j := range inside {
		inside[j] /= rounds
	}
	return inside, nil
}
