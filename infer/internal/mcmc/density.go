// Package mcmc samples the posterior of a population of response types, by Markov
// chains whose steps do not shrink as the trial grows.
package mcmc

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

// A Density is a posterior written as a product of powers,
//
//	Π v_j^(prior_j − 1 + count_j),
//
// of positive variables tied together by linear equations. The variables are
// the shares of classes of types, then the cells' probabilities and the limits' slacks.
// Treating them alike lets one kind of move serve every design.
type Density struct {
	factors []factor
	// Columns and Weights give the matrix column and the prior of each type.
	Columns []int
	Weights []float64
	// classes lists the types in each of the first factors. Types that neither the data
	// nor a limit can tell apart share one, and divide it as the prior says.
	classes [][]int
	strata  [][]int // the classes of each stratum
	cells   []trueCell
	partial []partialCell
	limits  []limitRow
	blocks  []*equationBlock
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
	cell    table.Cell
	classes []int
	// total is the variable for its probability, and kept for the part of that
	// which is recorded in full. They are the same unless some is lost to partial cells.
	total, kept int
	lost        []int
}

// A partialCell has a missing value, and lists the variables that feed it.
type partialCell struct {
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
	// classes are those of the variables that are classes of types.
	classes []int
}

func (d *Density) addVariable(b *equationBlock, prior, count float64) int {
	b.variables = append(b.variables, len(d.factors))
	d.factors = append(d.factors, factor{prior: prior, count: count})
	return len(d.factors) - 1
}

// enter gives variables a coefficient in the block's newest equation.
func (d *Density) enter(b *equationBlock, value float64, variables ...int) {
	for _, j := range variables {
		f := &d.factors[j]
		f.rows, f.values = append(f.rows, b.rows-1), append(f.values, value)
	}
}

// defineSum adds the equation Σ parts = whole.
func (d *Density) defineSum(b *equationBlock, whole int, parts ...int) {
	b.rows++
	d.enter(b, 1, parts...)
	d.enter(b, -1, whole)
}

// NewDensity lays out a matrix. inside is from [Interior], and prior has
// the Dirichlet parameter of each type.
func NewDensity(t *table.Table, m *bounds.Matrix, inside, prior []float64) (*Density, error) {
	d := new(Density)
	hasLimits := len(m.RHS) > len(m.Cells)
	blockOf := make(map[int]*equationBlock)
	members := make([][]int, len(m.Cells))
	classOf := make(map[string]int)
	for j, stratum := range m.Strata {
		if inside[j] == 0 {
			continue
		}
		d.Columns, d.Weights = append(d.Columns, j), append(d.Weights, prior[j])
		key := columnKey(m.Columns[j])
		if v, seen := classOf[key]; seen {
			d.classes[v] = append(d.classes[v], len(d.Columns)-1)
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
		blockOf[stratum].classes = append(blockOf[stratum].classes, v)
		classOf[key], d.classes, d.start = v, append(d.classes, []int{len(d.Columns) - 1}), append(d.start, inside[j])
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

// Size returns the number of variables, and the most variables and equations in any set that is tied together.
func (d *Density) Size() (variables, tiedVariables, tiedEquations int) {
	for _, b := range d.blocks {
		tiedVariables, tiedEquations = max(tiedVariables, len(b.variables)), max(tiedEquations, b.rows)
	}
	return len(d.factors), tiedVariables, tiedEquations
}

func columnKey(c lp.Column) string { return fmt.Sprint(c.Rows, c.Values) }

// addCells adds the likelihood. Each true cell splits between being recorded
// and each partial cell by a flat Dirichlet of its own, which assumes nothing
// about why values are missing. In terms of the parts, that has density total^−(partial cells).
func (d *Density) addCells(t *table.Table, m *bounds.Matrix, members [][]int, blockOf map[int]*equationBlock) error {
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
		c := trueCell{cell: cell, classes: members[row], kept: d.addVariable(b, 1, float64(t.Count(cell)))}
		c.total = c.kept
		partial := leadsTo[row]
		if partial != nil {
			c.total = d.addVariable(b, float64(1-len(partial)), 0)
			for _, to := range partial {
				v := d.addVariable(b, 1, 0)
				c.lost, feeds[to] = append(c.lost, v), append(feeds[to], v)
			}
			d.defineSum(b, c.total, append([]int{c.kept}, c.lost...)...)
		}
		d.defineSum(b, c.total, c.classes...)
		d.cells = append(d.cells, c)
	}
	for row, cell := range m.Cells {
		switch n := t.Count(cell); {
		case feeds[row] != nil:
			b := blockOf[cell.Stratum]
			g := partialCell{cell: cell, variable: d.addVariable(b, 1, float64(n)), from: feeds[row]}
			d.defineSum(b, g.variable, g.from...)
			d.partial = append(d.partial, g)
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

func (d *Density) addLimit(m *bounds.Matrix, inside []float64, row int) {
	limit := limitRow{excess: make([]float64, len(d.classes)), slack: -1}
	largest := 0.0
	for v, class := range d.classes {
		j := d.Columns[class[0]]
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

// Interior returns a value for each type and slack of a matrix that keeps
// the assumed limits, whatever the data, and is positive wherever any such
// values can be. A limit such as P(…) <= 0 forces zeros, which the sampler must not touch.
func Interior(ctx context.Context, m *bounds.Matrix) ([]float64, error) {
	limits := len(m.RHS) - len(m.Cells)
	if limits == 0 && len(m.Types) > 0 {
		strata := len(slices.Compact(slices.Clone(m.Strata)))
		return slices.Repeat([]float64{float64(strata) / float64(len(m.Types))}, len(m.Columns)), nil
	}
	// Columns that the limits cannot tell apart form a group, and groups are few.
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
