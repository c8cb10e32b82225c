package lp

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A workingSet is the columns on which a search works, with a start for it. An optimum
// needs few columns for each row, so the others wait until the duals ask for them.
type workingSet struct {
	*matrix
	// members has each column's position in the whole, ascending, or is nil if this is the whole.
	members []int32
	x       []float64
}

// sample returns the first working set, given variables that come near the right-hand side.
// It has every column that is not optional, and a sample of the others in proportion to their amounts.
func (c *Composite) sample(x []float64) workingSet {
	const perRow = 1.5
	wanted, count, total := perRow*float64(c.rows), 0.0, 0.0
	for j := range c.columns {
		if c.optional[j] {
			count, total = count+1, total+x[j]
		}
	}
	if count < 2*wanted {
		return workingSet{&c.matrix, nil, x}
	}
	const cover = 2 // columns in each row, if it has so many
	var members []int32
	reached, random := make([]int, c.rows), rand.New(rand.NewPCG(1, 2))
	order := random.Perm(len(c.columns))
	take := func(j int) {
		members = append(members, int32(j))
		for _, row := range c.rowsOf(j) {
			reached[row]++
		}
	}
	order = slices.DeleteFunc(order, func(j int) bool {
		chance := 1.0
		if c.optional[j] {
			chance = min(1, wanted*x[j]/total)
		}
		if random.Float64() >= chance {
			return false
		}
		take(j)
		c.scaleColumn(x, j, 1/chance)
		return true
	})
	for _, j := range order {
		if slices.ContainsFunc(c.rowsOf(j), func(row int32) bool { return reached[row] < cover }) {
			take(j)
		}
	}
	slices.Sort(members)
	set := workingSet{c.subset(members), members, nil}
	set.x = make([]float64, set.variables())
	for k, j := range members {
		set.copyColumn(set.x, k, &c.matrix, x, int(j))
	}
	return set
}

// sift returns the path on a wider working set if the duals ask for one, and otherwise p itself.
func (p *path) sift() *path {
	if p.members == nil {
		return p
	}
	const nearly, rounding = 0.01, 1e-10
	return p.widen(p.price(p.costs, p.y, nearly*floats.Dot(p.x, p.s)-rounding))
}

// mend is sift for a predicted move that runs away, as it does if no sum of the
// columns in the working set meets the rows. Its duals then show which are lacking.
func (p *path) mend() *path {
	const runaway, rounding = 1e3, 1e-6
	size := floats.Norm(p.step.y, math.Inf(1))
	if p.members == nil || size < runaway*(1+floats.Norm(p.y, math.Inf(1))) {
		return p
	}
	return p.widen(p.price(make([]float64, len(p.costs)), p.step.y, -rounding*size))
}

func (p *path) widen(wanted []wantedColumn) *path {
	if len(wanted) == 0 {
		return p
	}
	members := slices.Clone(p.members)
	for _, w := range wanted {
		members = append(members, w.column)
	}
	slices.Sort(members)
	m := p.whole.subset(members)
	m.plan(true, math.Inf(1))
	next := newPath(p.task, workingSet{m, members, make([]float64, m.variables())}, p.factor)
	copy(next.y, p.y)
	product, typical := floats.Dot(p.x, p.s)/float64(len(p.x)), floats.Sum(p.x[:len(p.columns)])/float64(len(p.columns))
	for k, j := range members {
		old, kept := slices.BinarySearch(p.members, j)
		if !kept {
			next.admit(k, product, typical)
			continue
		}
		m.copyColumn(next.x, k, p.matrix, p.x, old)
		m.copyColumn(next.s, k, p.matrix, p.s, old)
		m.copyColumn(next.dualGap, k, p.matrix, p.dualGap, old)
	}
	return next
}

type wantedColumn struct {
	column  int32
	reduced float64
}

// price returns the waiting columns whose reduced costs are furthest below a threshold.
func (p *path) price(costs, duals []float64, threshold float64) (wanted []wantedColumn) {
	members := p.members
	for j := range p.whole.columns {
		if len(members) > 0 && int(members[0]) == j {
			members = members[1:]
		} else if reduced := p.whole.reducedCost(j, costs, duals); reduced < threshold {
			wanted = append(wanted, wantedColumn{int32(j), reduced})
		}
	}
	slices.SortFunc(wanted, func(a, b wantedColumn) int { return cmp.Or(cmp.Compare(a.reduced, b.reduced), int(a.column-b.column)) })
	return wanted[:min(len(wanted), p.rows)]
}

// reducedCost is that of a column with its cheapest options.
func (m *matrix) reducedCost(j int, costs, duals []float64) float64 {
	reduced, terms := costs[m.costs[j]], m.termsOf(j)
	for k := terms.Start; k < terms.End; k++ {
		reduced -= m.values[k] * duals[m.entryRows[k]]
	}
	for _, choice := range m.choicesOf(j) {
		least, kinds := math.Inf(1), m.kinds[choice.Start:choice.End]
		for k, row := range m.entryRows[choice.Start:choice.End] {
			if option := costs[kinds[k]] - duals[row]; option < least {
				least = option
			}
		}
		reduced += least
	}
	return reduced
}

// admit puts a new column near the central path, where each x·s is some product. It gets
// as much as would make its reduced cost right but for the sign, up to a typical amount.
func (p *path) admit(j int, product, typical float64) {
	choices, reduced := p.choicesOf(j), p.reducedCost(j, p.costs, p.y)
	p.x[j] = min(typical, product*float64(1+len(choices))/math.Abs(reduced))
	p.s[j] = product / p.x[j]
	p.dualGap[j] = reduced - p.s[j]*float64(1+len(choices))
	x, s := p.optionsOf(p.x, j), p.optionsOf(p.s, j)
	for _, choice := range choices {
		own, total := s[:choice.End-choice.Start], 0.0
		for k := range own {
			at := choice.Start + int32(k)
			own[k] = p.costs[p.kinds[at]] - p.y[p.entryRows[at]]
		}
		least := slices.Min(own)
		for k := range own {
			own[k] += p.s[j] - least
			total += 1 / own[k]
		}
		for k := range own {
			x[k] = p.x[j] / (own[k] * total)
		}
		x, s = x[len(own):], s[len(own):]
	}
}
