package bilinear

import (
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

type floatTerm struct {
	variable    int
	coefficient float64
}

// A floatRow is a [Row], rounded.
type floatRow struct {
	terms    []floatTerm
	constant float64
	equal    bool
}

func rounded(row Row) floatRow {
	r := floatRow{constant: row.Constant.Float(), equal: row.Equal}
	for _, t := range row.Terms {
		r.terms = append(r.terms, floatTerm{t.Variable, t.Coefficient.Float()})
	}
	return r
}

func (r floatRow) value(x []float64) float64 {
	sum := r.constant
	for _, t := range r.terms {
		sum += t.coefficient * x[t.variable]
	}
	return sum
}

// A floatBox holds the exact box that a proof reaches. A smaller box only
// strengthens McCormick's rows, so duals that are good for this one are good for that.
type floatBox struct{ lo, hi []float64 }

func (b floatBox) clone() floatBox                { return floatBox{slices.Clone(b.lo), slices.Clone(b.hi)} }
func (b floatBox) width(j int) float64            { return b.hi[j] - b.lo[j] }
func (b floatBox) clamp(j int, x float64) float64 { return max(b.lo[j], min(x, b.hi[j])) }

// down and up move a rounded number past its error.
func down(x float64) float64 { return x - math.Abs(x)*0x1p-50 }
func up(x float64) float64   { return x + math.Abs(x)*0x1p-50 }

// A relaxation solves a program's linear relaxations in floating point.
type relaxation struct {
	*Program
	rows      []floatRow
	objective floatRow
	whole     floatBox
	factors   []int
	base      *tableau // with the linear rows alone
	budget

	// The relaxation at hand.
	current tableau
	over    floatBox
	cutoff  float64
	added   []bool
	slopes  []float64
	scratch []floatTerm
}

func newRelaxation(p *Program, b budget) *relaxation {
	r := &relaxation{Program: p, budget: b, objective: rounded(Row{Form: p.Objective}), cutoff: math.Inf(1)}
	r.added, r.slopes = make([]bool, p.cutoffRow()+1), make([]float64, len(p.Variables))
	for _, v := range p.Variables {
		r.whole.lo, r.whole.hi = append(r.whole.lo, down(v.Lo.Float())), append(r.whole.hi, up(v.Hi.Float()))
	}
	for _, product := range p.Products {
		r.factors = append(r.factors, product.A, product.B)
	}
	r.factors = slices.Compact(slices.Sorted(slices.Values(r.factors)))
	r.base = newTableau(r.whole.lo, r.whole.hi, &r.budget)
	for i, row := range p.Rows {
		r.rows = append(r.rows, rounded(row))
		r.base.add(i, r.rows[i])
	}
	r.base.minimise(r.objective.terms)
	return r
}

// floatRow returns a row of the relaxation at hand, which is valid until the next call.
func (r *relaxation) floatRow(i int) floatRow {
	if i < len(r.rows) {
		return r.rows[i]
	}
	if i == r.cutoffRow() {
		r.scratch = r.scratch[:0]
		for _, t := range r.objective.terms {
			r.scratch = append(r.scratch, floatTerm{t.variable, -t.coefficient})
		}
		return floatRow{terms: r.scratch, constant: r.cutoff - r.objective.constant}
	}
	product := r.Products[(i-len(r.rows))/4]
	highA, highB, sign := corner((i - len(r.rows)) % 4)
	a, b := r.over.lo[product.A], r.over.lo[product.B]
	if highA {
		a = r.over.hi[product.A]
	}
	if highB {
		b = r.over.hi[product.B]
	}
	return r.tangent(product, a, b, float64(sign))
}

// tangent is sign·(A − a)(B − b), with Z for A·B.
func (r *relaxation) tangent(product Product, a, b, sign float64) floatRow {
	r.scratch = append(r.scratch[:0], floatTerm{product.Z, sign}, floatTerm{product.A, -sign * b}, floatTerm{product.B, -sign * a})
	return floatRow{terms: r.scratch, constant: sign * a * b}
}

// load starts on a box, with the linear rows alone.
func (r *relaxation) load(b floatBox) {
	r.current.set(r.base)
	for j := range b.lo {
		r.current.limit(j, b.lo[j], b.hi[j])
	}
	r.over = b.clone()
	clear(r.added)
}

// point is the solution of the relaxation at hand.
func (r *relaxation) point() []float64 { return r.current.value[:len(r.Variables)] }

// minimise returns a proved lower bound on a form over the relaxation, which is
// +Inf if that is proved empty, and its duals. McCormick's rows join as they are violated.
func (r *relaxation) minimise(goal floatRow, withCutoff bool) (float64, []dual) {
	last := r.cutoffRow()
	if withCutoff && !math.IsInf(r.cutoff, 1) {
		last++
	}
	for {
		if !r.current.minimise(goal.terms) {
			duals := r.current.duals()
			if r.lagrangian(floatRow{}, duals) > 0 {
				return math.Inf(1), duals
			}
			return r.lagrangian(goal, nil), nil
		}
		rows := len(r.current.basic)
		for i := len(r.rows); i < last; i++ {
			if !r.added[i] && r.floatRow(i).value(r.point()) < -feasibilityTolerance {
				r.added[i] = true
				r.current.add(i, r.floatRow(i))
			}
		}
		r.work += int64(40 * (last - len(r.rows)))
		if rows == len(r.current.basic) || r.spent() {
			duals := r.current.duals()
			return r.lagrangian(goal, duals), duals
		}
	}
}

// lagrangian is [Program.lagrangian] in floating point, less the most that rounding can have added.
func (r *relaxation) lagrangian(goal floatRow, duals []dual) float64 {
	clear(r.slopes)
	least, magnitude := 0.0, 0.0
	include := func(row floatRow, weight float64) {
		least += weight * row.constant
		magnitude += math.Abs(weight * row.constant)
		for _, t := range row.terms {
			r.slopes[t.variable] += weight * t.coefficient
			magnitude += math.Abs(weight*t.coefficient) * max(-r.over.lo[t.variable], r.over.hi[t.variable])
		}
		r.work += int64(20 * len(row.terms))
	}
	include(goal, 1)
	for _, d := range duals {
		include(r.floatRow(d.row), -d.weight)
	}
	for j, slope := range r.slopes {
		least += min(slope*r.over.lo[j], slope*r.over.hi[j])
	}
	least -= magnitude * float64(len(duals)*2+len(r.slopes)+16) * 0x1p-52
	if math.IsNaN(least) || math.IsInf(least, 1) {
		return math.Inf(-1)
	}
	return least
}

// propagateFloats is [Program.propagate], rounded outwards.
func (r *relaxation) propagateFloats(b floatBox) bool {
	for _, p := range r.Products {
		w, x, y, z := b.lo[p.A]*b.lo[p.B], b.lo[p.A]*b.hi[p.B], b.hi[p.A]*b.lo[p.B], b.hi[p.A]*b.hi[p.B]
		b.lo[p.Z], b.hi[p.Z] = max(b.lo[p.Z], down(min(w, x, y, z))), min(b.hi[p.Z], up(max(w, x, y, z)))
	}
	for j := range b.lo {
		if b.lo[j] > b.hi[j] {
			return false
		}
	}
	return true
}

// residual is the largest error in a product at x.
func (r *relaxation) residual(x []float64) float64 {
	worst := 0.0
	for _, p := range r.Products {
		worst = max(worst, math.Abs(x[p.Z]-x[p.A]*x[p.B]))
	}
	return worst
}

func exactDuals(duals []dual) map[int]exact.Q {
	result := make(map[int]exact.Q, len(duals))
	for _, d := range duals {
		result[d.row] = exact.FromFloat(d.weight)
	}
	return result
}
