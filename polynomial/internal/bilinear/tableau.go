package bilinear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	feasibilityTolerance = 2e-11
	optimalityTolerance  = 1e-11
	pivotTolerance       = 1e-9
	pivotOverhead        = 1000 // a pivot's fixed cost, in units of work
)

// A tableau is a small dense linear program with bounded variables, for the
// thousands of near copies that branching solves. Its variables are the
// program's n, and then one for each row's value. Each basic variable is a
// combination of the n others.
type tableau struct {
	n             int
	cells         []float64 // a row of n for each basic variable
	basic, free   []int     // the variable of each row and each column
	place         []int     // each variable's row, or the complement of its column
	value, lo, hi []float64
	reduced       []float64 // the cost of each column
	labels        []int     // the caller's number for each row that was added
	scales        []float64 // and what it was multiplied by
	stuck         int       // the variable that could not be made feasible
	stuckSign     float64   // and the way that it had to move, or 0
	budget        *budget
}

func newTableau(lo, hi []float64, b *budget) *tableau {
	t := &tableau{n: len(lo), reduced: make([]float64, len(lo)), budget: b}
	t.value, t.lo, t.hi = append(t.value, lo...), append(t.lo, lo...), append(t.hi, hi...)
	for j := range lo {
		t.free, t.place = append(t.free, j), append(t.place, ^j)
	}
	return t
}

// set makes t a copy of from, reusing its memory.
func (t *tableau) set(from *tableau) {
	t.n, t.budget = from.n, from.budget
	t.cells, t.reduced = append(t.cells[:0], from.cells...), append(t.reduced[:0], from.reduced...)
	t.basic, t.free, t.place = append(t.basic[:0], from.basic...), append(t.free[:0], from.free...), append(t.place[:0], from.place...)
	t.value, t.lo, t.hi = append(t.value[:0], from.value...), append(t.lo[:0], from.lo...), append(t.hi[:0], from.hi...)
	t.labels, t.scales = append(t.labels[:0], from.labels...), append(t.scales[:0], from.scales...)
	t.budget.work += int64(len(t.cells))
}

// widened returns a copy with more variables, each at least zero and in no row.
func (t *tableau) widened(more int) *tableau {
	w := &tableau{}
	w.set(t)
	w.n, w.cells, w.reduced = t.n+more, nil, make([]float64, t.n+more)
	for i := range t.basic {
		w.cells = append(append(w.cells, t.row(i)...), make([]float64, more)...)
	}
	for _, variables := range [][]int{w.basic, w.free} {
		for k := range variables {
			if variables[k] >= t.n {
				variables[k] += more
			}
		}
	}
	for j := t.n; j < w.n; j++ {
		w.free, w.place = append(w.free, j), slices.Insert(w.place, j, ^j)
		w.value, w.lo, w.hi = slices.Insert(w.value, j, 0), slices.Insert(w.lo, j, 0), slices.Insert(w.hi, j, math.Inf(1))
	}
	return w
}

func (t *tableau) row(i int) []float64 { return t.cells[i*t.n : (i+1)*t.n] }

// express adds c times variable j, in terms of the columns, to a row.
func (t *tableau) express(row []float64, j int, c float64) {
	if at := t.place[j]; at >= 0 {
		floats.AddScaled(row, c, t.row(at))
		t.budget.work += int64(t.n)
	} else {
		row[^at] += c
	}
}

// add appends a row.
func (t *tableau) add(label int, r floatRow) {
	largest := 0.0
	for _, term := range r.terms {
		largest = max(largest, math.Abs(term.coefficient))
	}
	scale := 1.0
	if largest > 0 {
		scale = 1 / largest
	}
	t.cells = append(t.cells, make([]float64, t.n)...)
	value := r.constant
	for _, term := range r.terms {
		t.express(t.row(len(t.basic)), term.variable, scale*term.coefficient)
		value += term.coefficient * t.value[term.variable]
	}
	hi := math.Inf(1)
	if r.equal {
		hi = 0
	}
	t.place, t.basic = append(t.place, len(t.basic)), append(t.basic, len(t.value))
	t.value, t.lo, t.hi = append(t.value, scale*value), append(t.lo, 0), append(t.hi, hi)
	t.labels, t.scales = append(t.labels, label), append(t.scales, scale)
}

// limit changes a variable's interval.
func (t *tableau) limit(j int, lo, hi float64) {
	target := lo
	if t.atUpper(j) {
		target = hi
	}
	t.lo[j], t.hi[j] = lo, hi
	if t.place[j] < 0 && target != t.value[j] {
		t.move(^t.place[j], target-t.value[j])
		t.value[j] = target
	}
}

func (t *tableau) atUpper(j int) bool { return t.value[j]-t.lo[j] > t.hi[j]-t.value[j] }

// direction is the way that a column's variable can move: 1, −1, or 0 if it is fixed.
func (t *tableau) direction(column int) float64 {
	j := t.free[column]
	switch {
	case t.lo[j] >= t.hi[j]:
		return 0
	case t.atUpper(j):
		return -1
	}
	return 1
}

func (t *tableau) move(column int, step float64) {
	t.value[t.free[column]] += step
	for i, j := range t.basic {
		t.value[j] += step * t.cells[i*t.n+column]
	}
}

// pivot moves a column until a row's variable reaches target, and swaps the two.
func (t *tableau) pivot(row, column int, target float64) {
	leaving, entering, pivotRow := t.basic[row], t.free[column], t.row(row)
	inverse := 1 / pivotRow[column]
	t.move(column, (target-t.value[leaving])*inverse)
	t.value[leaving] = target
	floats.Scale(-inverse, pivotRow)
	pivotRow[column] = inverse
	substitute := func(other []float64) {
		factor := other[column]
		other[column] = 0
		if math.Abs(factor) > 1e-14 {
			floats.AddScaled(other, factor, pivotRow)
			t.budget.work += int64(t.n)
		}
	}
	for i := range t.basic {
		if i != row {
			substitute(t.row(i))
		}
	}
	substitute(t.reduced)
	t.basic[row], t.free[column], t.place[entering], t.place[leaving] = entering, leaving, row, ^column
	t.budget.work += int64(pivotOverhead + 20*(t.n+len(t.basic)))
}

func (t *tableau) price(cost []floatTerm) {
	clear(t.reduced)
	for _, term := range cost {
		t.express(t.reduced, term.variable, term.coefficient)
	}
}

// minimise reports whether the program is feasible. Either way the columns'
// costs then give the duals. It stops short if it makes no headway, or the budget is spent.
func (t *tableau) minimise(cost []floatTerm) bool {
	t.stuckSign = 0
	t.price(cost)
	// Any costs of the right sign lead the dual method to a feasible point, and unequal ones prevent cycling.
	for column, d := range t.reduced {
		direction := t.direction(column)
		if direction != 0 {
			t.reduced[column] = direction * (max(0, direction*d) + 1e-7*(1+float64(column*7919%101)/101))
		}
	}
	limit := 50 + 5*(t.n+len(t.basic))
	for range limit {
		row, target := t.mostInfeasible()
		if row < 0 || t.budget.spent() {
			break
		}
		sign := math.Copysign(1, target-t.value[t.basic[row]])
		column := t.dualRatioTest(row, sign)
		if column < 0 {
			floats.ScaleTo(t.reduced, -sign, t.row(row))
			t.stuck, t.stuckSign = t.basic[row], sign
			return false
		}
		t.pivot(row, column, target)
	}
	t.price(cost)
	for step := range limit {
		if t.budget.spent() || !t.improve(step) {
			break
		}
	}
	return true
}

func (t *tableau) mostInfeasible() (row int, target float64) {
	row = -1
	best := 0.0
	for i, j := range t.basic {
		if t.value[j] >= t.lo[j]-feasibilityTolerance && t.value[j] <= t.hi[j]+feasibilityTolerance {
			continue
		}
		nearest := max(t.lo[j], min(t.value[j], t.hi[j]))
		excess := t.value[j] - nearest
		score := excess * excess / (1 + floats.Dot(t.row(i), t.row(i)))
		t.budget.work += int64(t.n)
		if score > best {
			row, target, best = i, nearest, score
		}
	}
	return row, target
}

// dualRatioTest is Harris's: of the columns that nearly tie, it takes the largest pivot.
func (t *tableau) dualRatioTest(row int, sign float64) int {
	reach := math.Inf(1)
	for column, a := range t.row(row) {
		if math.Abs(a) > pivotTolerance && sign*a*t.direction(column) > 0 {
			reach = min(reach, (math.Abs(t.reduced[column])+1e-9)/math.Abs(a))
		}
	}
	best, largest := -1, pivotTolerance
	for column, a := range t.row(row) {
		size := math.Abs(a)
		if size > largest && math.Abs(t.reduced[column]) <= reach*size && sign*a*t.direction(column) > 0 {
			best, largest = column, size
		}
	}
	return best
}

// improve makes one step of the primal method, and reports whether there was one to make.
func (t *tableau) improve(step int) bool {
	column, best := -1, 0.0
	for k, d := range t.reduced {
		if math.Abs(d) <= optimalityTolerance {
			continue
		}
		// Weights that change with each step break cycles.
		gain := -d * t.direction(k) * float64(8+(k*31+step*step*17)%7)
		if gain > best {
			column, best = k, gain
		}
	}
	if column < 0 {
		return false
	}
	entering, direction := t.free[column], t.direction(column)
	room := func(i int) (distance, rate, target float64) {
		j := t.basic[i]
		rate = direction * t.cells[i*t.n+column]
		if rate > 0 {
			return t.hi[j] - t.value[j], rate, t.hi[j]
		}
		return t.value[j] - t.lo[j], -rate, t.lo[j]
	}
	reach := math.Inf(1)
	for i := range t.basic {
		distance, rate, _ := room(i)
		if rate > pivotTolerance {
			reach = min(reach, (max(0, distance)+feasibilityTolerance/4)/rate)
		}
	}
	width := t.hi[entering] - t.lo[entering]
	if width <= reach {
		if math.IsInf(width, 1) {
			return false
		}
		t.move(column, direction*width)
		return true
	}
	row, largest, stop := -1, pivotTolerance, 0.0
	for i := range t.basic {
		distance, rate, target := room(i)
		if rate > largest && distance <= reach*rate {
			row, largest, stop = i, rate, target
		}
	}
	if row >= 0 {
		t.pivot(row, column, stop)
	}
	return row >= 0
}

// A dual multiplies a row.
type dual struct {
	row    int
	weight float64
}

// duals returns the multipliers of the rows after minimise.
func (t *tableau) duals() []dual {
	var duals []dual
	take := func(j int, weight float64) {
		if j >= t.n && (weight > 1e-14 || weight < -1e-14 && t.hi[j] == 0) {
			duals = append(duals, dual{t.labels[j-t.n], weight * t.scales[j-t.n]})
		}
	}
	for column, j := range t.free {
		take(j, t.reduced[column])
	}
	take(t.stuck, t.stuckSign)
	return duals
}
