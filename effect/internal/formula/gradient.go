package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/infer"
)

// maxSmoothCells is the most combinations of a formula's variables for which it has a gradient.
const maxSmoothCells = 1 << 13

// A smooth is a circuit as a function of the joint distribution, in floating point.
type smooth struct {
	*Circuit
	// counts has the data by cell: each combination of the columns that the circuit uses.
	counts []float64
	used   []int
	// Each stratum has a run of sums, one for each level and then their total.
	// entries says, for each margin, which sums each cell adds to.
	start           map[*stratum]int
	entries         [][]entry
	sums, sumSlopes []float64
	// runs has the start of each share gate's run, and values and slopes have an entry for each gate.
	runs           []int
	values, slopes []float64
	// open holds the probabilities in the empty strata, which the search sets as
	// it likes, in the same runs as sums. It is NaN elsewhere.
	open []float64
}

type entry struct{ cell, part, whole int32 }

func (c *Circuit) columns() []int {
	var columns []int
	for _, m := range c.margins {
		columns = append(append(columns, m.column), m.given...)
	}
	return slices.Compact(slices.Sorted(slices.Values(columns)))
}

// Smooth returns the query as a differentiable function. It is nil if the cells are
// too many, if a value that is needed is missing, or if a formula divides by what
// an empty stratum leaves open.
func (c *Circuit) Smooth() infer.Smooth {
	divides := slices.ContainsFunc(c.gates, func(g gate) bool { return g.op == opQuotient })
	if divides && c.Estimate(false).Status != bounds.Sharp {
		return nil
	}
	variables, columns := c.data.Variables, c.columns()
	cells := jointLevels(variables, columns)
	if cells > maxSmoothCells {
		return nil
	}
	p := &smooth{Circuit: c, used: columns, counts: make([]float64, int(cells)), start: map[*stratum]int{}, entries: make([][]entry, len(c.margins))}
	for _, row := range c.data.Rows {
		if slices.ContainsFunc(columns, func(column int) bool { return row.Levels[column] < 0 }) {
			return nil
		}
		n, _ := row.Weight.Float64()
		p.counts[c.position(columns, row.Levels)] += n
	}
	for _, m := range c.margins {
		for _, s := range m.strata {
			p.start[s], p.sums = len(p.sums), append(p.sums, make([]float64, len(s.sure))...)
		}
	}
	p.open = make([]float64, len(p.sums))
	row := make([]int, len(variables))
	for levels := range combinations(variables, columns) {
		for i, column := range columns {
			row[column] = levels[i]
		}
		for i, m := range c.margins {
			if s := m.byPosition[c.position(m.given, row)]; s != nil {
				p.entries[i] = append(p.entries[i], entry{int32(c.position(columns, row)), int32(p.start[s] + row[m.column]), int32(p.start[s] + len(s.sure) - 1)})
			}
		}
	}
	p.sumSlopes, p.runs = make([]float64, len(p.sums)), make([]int, len(c.gates))
	p.values, p.slopes = make([]float64, len(c.gates)), make([]float64, len(c.gates))
	for i, g := range c.gates {
		p.runs[i] = p.start[g.stratum]
		if g.op == opConstant {
			p.values[i], _ = g.constant.Float64()
		}
	}
	return p
}

// Counts implements [infer.Smooth].
func (p *smooth) Counts() []float64 { return p.counts }

// Columns implements [infer.Smooth].
func (p *smooth) Columns() []int { return p.used }

// Cell implements [infer.Smooth].
func (p *smooth) Cell(levels []int) int { return p.position(p.used, levels) }

// position numbers the joint level of some columns, with the last running fastest.
func (c *Circuit) position(columns, levels []int) (position int) {
	for _, column := range columns {
		position = position*len(c.data.Variables[column].Levels) + levels[column]
	}
	return position
}

// SmallStrata implements [infer.Smooth]. A stratum of n people shows only (n−1)/n of
// its variance, and the smallest strata weigh most in the error.
func (p *smooth) SmallStrata(people float64) float64 {
	factor := 1.0
	for _, m := range p.margins {
		var weight, shown float64
		for _, s := range m.strata {
			n, _ := s.sureTotal.Float64()
			if n > 0 {
				weight += 1 / (n * people)
				shown += 1 / (n*people + 1)
			}
		}
		if shown > 0 {
			factor = max(factor, weight/shown)
		}
	}
	return factor
}

// Favour implements [infer.Smooth].
func (p *smooth) Favour(cells []float64, sign float64) {
	p.fillOpen(false)
	p.Value(cells)
	p.Gradient(make([]float64, len(cells)), sign)
	p.fillOpen(true)
}

// Value runs the circuit at a distribution with no empty cell.
func (p *smooth) Value(cells []float64) float64 {
	clear(p.sums)
	for _, entries := range p.entries {
		for _, e := range entries {
			p.sums[e.part] += cells[e.cell]
			p.sums[e.whole] += cells[e.cell]
		}
	}
	v := p.values
	for i := range p.gates {
		switch g := &p.gates[i]; g.op {
		case opProbability:
			v[i] = p.open[p.runs[i]+g.level]
			if math.IsNaN(v[i]) {
				v[i] = p.sums[p.runs[i]+g.level] / p.sums[p.runs[i]+len(g.stratum.sure)-1]
			}
		case opAdd:
			v[i] = 0
			for _, arg := range g.args {
				v[i] += v[arg]
			}
		case opMultiply:
			v[i] = p.productWithout(g.args, -1)
		case opMix:
			v[i] = 0
			for k := 0; k < len(g.args); k += 2 {
				v[i] += v[g.args[k]] * v[g.args[k+1]]
			}
			v[i] /= p.totalWeight(g.args)
		case opQuotient, opDivide:
			v[i] = v[g.args[0]] / v[g.args[1]]
		case opClip:
			v[i] = min(max(v[g.args[0]], v[g.args[1]]), v[g.args[2]])
		}
	}
	return v[len(v)-1]
}

func (p *smooth) productWithout(args []int, skip int) float64 {
	product := 1.0
	for k, arg := range args {
		if k != skip {
			product *= p.values[arg]
		}
	}
	return product
}

func (p *smooth) totalWeight(pairs []int) (total float64) {
	for k := 0; k < len(pairs); k += 2 {
		total += p.values[pairs[k]]
	}
	return total
}

// Gradient finds the slope of the last value, times sign, in each cell, by the chain rule in reverse.
func (p *smooth) Gradient(cells []float64, sign float64) {
	v, d := p.values, p.slopes
	clear(d)
	clear(p.sumSlopes)
	d[len(d)-1] = sign
	for i := len(p.gates) - 1; i >= 0; i-- {
		switch g := &p.gates[i]; g.op {
		case opProbability:
			part, whole := p.runs[i]+g.level, p.runs[i]+len(g.stratum.sure)-1
			if !math.IsNaN(p.open[part]) {
				p.sumSlopes[part] += d[i]
				continue
			}
			p.sumSlopes[part] += d[i] / p.sums[whole]
			p.sumSlopes[whole] -= d[i] * v[i] / p.sums[whole]
		case opAdd:
			for _, arg := range g.args {
				d[arg] += d[i]
			}
		case opMultiply:
			for k, arg := range g.args {
				d[arg] += d[i] * p.productWithout(g.args, k)
			}
		case opMix:
			scale := d[i] / p.totalWeight(g.args)
			for k := 0; k < len(g.args); k += 2 {
				d[g.args[k]] += scale * (v[g.args[k+1]] - v[i])
				d[g.args[k+1]] += scale * v[g.args[k]]
			}
		case opQuotient, opDivide:
			d[g.args[0]] += d[i] / v[g.args[1]]
			d[g.args[1]] -= d[i] * v[i] / v[g.args[1]]
		case opClip:
			d[g.args[0]] += d[i]
		}
	}
	clear(cells)
	for _, entries := range p.entries {
		for _, e := range entries {
			if math.IsNaN(p.open[e.part]) {
				cells[e.cell] += p.sumSlopes[e.part] + p.sumSlopes[e.whole]
			}
		}
	}
}

// fillOpen spreads each empty stratum evenly over its levels or, if steepest is
// set, puts it all at the level with the greatest slope.
func (p *smooth) fillOpen(steepest bool) {
	for s, start := range p.start {
		levels := len(s.sure) - 1
		for level := range levels {
			p.open[start+level] = math.NaN()
			if s.empty() {
				p.open[start+level] = 1 / float64(levels)
			}
		}
		if steepest && s.empty() {
			clear(p.open[start : start+levels])
			p.open[start+floats.MaxIdx(p.sumSlopes[start:start+levels])] = 1
		}
	}
}
