package effect

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxProfileCells is the most combinations of a formula's variables for which
// an estimate gets the likelihood interval.
const MaxProfileCells = 1 << 13

// A profile finds the least and greatest value of a circuit over the joint
// distributions whose likelihood is near enough to the greatest.
type profile struct {
	*circuit
	// counts has the data by cell: each combination of the columns that the circuit uses.
	counts []float64
	total  float64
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

func (c *circuit) columns() []int {
	var columns []int
	for _, m := range c.margins {
		columns = append(append(columns, m.column), m.given...)
	}
	return slices.Compact(slices.Sorted(slices.Values(columns)))
}

// profile returns nil if the cells are too many, or if a value that is needed is missing.
func (c *circuit) profile() *profile {
	variables, columns := c.data.Variables, c.columns()
	cells := jointLevels(variables, columns)
	if cells > MaxProfileCells {
		return nil
	}
	position := func(columns, levels []int) (position int) {
		for _, column := range columns {
			position = position*len(variables[column].Levels) + levels[column]
		}
		return position
	}
	p := &profile{circuit: c, counts: make([]float64, int(cells)), start: map[*stratum]int{}, entries: make([][]entry, len(c.margins))}
	for _, row := range c.data.Rows {
		if slices.ContainsFunc(columns, func(column int) bool { return row.Levels[column] < 0 }) {
			return nil
		}
		n, _ := row.Weight.Float64()
		p.counts[position(columns, row.Levels)] += n
		p.total += n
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
			if s := m.byPosition[position(m.given, row)]; s != nil {
				p.entries[i] = append(p.entries[i], entry{int32(position(columns, row)), int32(p.start[s] + row[m.column]), int32(p.start[s] + len(s.sure) - 1)})
			}
		}
	}
	p.sumSlopes, p.runs = make([]float64, len(p.sums)), make([]int, len(c.gates))
	p.values, p.slopes = make([]float64, len(c.gates)), make([]float64, len(c.gates))
	for i, g := range c.gates {
		if p.runs[i] = p.start[g.stratum]; g.op == opConstant {
			p.values[i], _ = g.constant.Float64()
		}
	}
	return p
}

// value runs the circuit at a distribution with no empty cell.
func (p *profile) value(cells []float64) float64 {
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
		case opShare:
			if v[i] = p.open[p.runs[i]+g.level]; math.IsNaN(v[i]) {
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

func (p *profile) productWithout(args []int, skip int) float64 {
	product := 1.0
	for k, arg := range args {
		if k != skip {
			product *= p.values[arg]
		}
	}
	return product
}

func (p *profile) totalWeight(pairs []int) (total float64) {
	for k := 0; k < len(pairs); k += 2 {
		total += p.values[pairs[k]]
	}
	return total
}

// gradient finds the slope of the last value, times sign, in each cell, by the chain rule in reverse.
func (p *profile) gradient(cells []float64, sign float64) {
	v, d := p.values, p.slopes
	clear(d)
	clear(p.sumSlopes)
	d[len(d)-1] = sign
	for i := len(p.gates) - 1; i >= 0; i-- {
		switch g := &p.gates[i]; g.op {
		case opShare:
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
func (p *profile) fillOpen(steepest bool) {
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

// farthest sets cells to the distribution that maximises slopes · cells among
// those whose deviance is at most limit. Each occupied cell is proportional to
// count / (λ − slope), and an empty one gets mass only if its slope is λ.
func (p *profile) farthest(cells, slopes []float64, limit float64) {
	top, steepest := math.Inf(-1), floats.MaxIdx(slopes)
	for i, n := range p.counts {
		if n > 0 {
			top = max(top, slopes[i])
		}
	}
	// place fills the occupied cells for λ = top + gap, and returns their deviance.
	place := func(gap float64) (deviance float64) {
		var sum float64
		for i, n := range p.counts {
			if cells[i] = 0; n > 0 {
				excess := (top - slopes[i]) / gap
				cells[i], deviance = n/(1+excess), deviance+2*n*math.Log1p(excess)
				sum -= cells[i] * excess
			}
		}
		floats.Scale(1/floats.Sum(cells), cells)
		return deviance + 2*p.total*math.Log1p(sum/p.total)
	}
	if gap := slopes[steepest] - top; gap > 0 {
		if spare := limit - place(gap); spare > 0 {
			moved := -math.Expm1(-spare / (2 * p.total))
			floats.Scale(1-moved, cells)
			cells[steepest] = moved
			return
		}
	}
	// The deviance falls as the gap grows, so bisect on its logarithm.
	spread := max(top-floats.Min(slopes), math.SmallestNonzeroFloat64)
	low, high := -25.0, 25.0
	for range 32 {
		if middle := (low + high) / 2; place(spread*math.Exp(middle)) > limit {
			low = middle
		} else {
			high = middle
		}
	}
	place(spread * math.Exp(high))
}

// extreme maximises sign times the value by the Frank–Wolfe method: each step
// moves towards the distribution that would be best if the value were linear.
func (p *profile) extreme(ctx context.Context, sign, limit float64) float64 {
	const maxSteps, tolerance = 300, 1e-6
	n := len(p.counts)
	cells, slopes, target, trial := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	// A trace of everyone in every cell keeps each stratum occupied.
	trace := min(0.1, limit/(20*p.total))
	for i, count := range p.counts {
		cells[i] = (1-trace)*count/p.total + trace/float64(n)
	}
	along := func(step float64) float64 {
		for i := range trial {
			trial[i] = (1-step)*cells[i] + step*target[i]
		}
		return sign * p.value(trial)
	}
	p.fillOpen(false)
	p.value(cells)
	p.gradient(slopes, sign)
	p.fillOpen(true)
	first := sign * p.value(cells)
	best := first
	for range maxSteps {
		p.gradient(slopes, sign)
		p.farthest(target, slopes, limit)
		// A full step would empty cells, so the longest falls just short.
		step, reached := 0.99, along(0.99)
		for ; step > 1e-6; step /= 2 {
			shorter := along(step / 2)
			if reached > best && reached >= shorter {
				break
			}
			reached = shorter
		}
		gain := along(step) - best
		if gain > 0 {
			best += gain
			copy(cells, trial)
		}
		if !(gain > tolerance*(best-first)) || ctx.Err() != nil {
			break
		}
	}
	return sign * best
}

// interval holds the values whose deviance is within the chi-square quantile, times stretch.
func (p *profile) interval(ctx context.Context, level, stretch float64) (lower, upper float64) {
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	return p.extreme(ctx, -1, stretch*z*z), p.extreme(ctx, 1, stretch*z*z)
}
