package bilinear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// exactPoint returns an exactly feasible point about as good as x, or nil.
// It tries the very vertex first, and then points just inside it.
func (s *search) exactPoint(ctx context.Context, x []float64) ([]exact.Q, error) {
	var best []exact.Q
	var direction []float64
	for _, distance := range [...]float64{0, s.Gap / 8, 1e-5} {
		near, reach := x, 1e-7
		if distance > 0 {
			if direction == nil {
				direction = s.inwards(x)
			}
			length := max(floats.Norm(direction, math.Inf(1)), math.Abs(s.objective.value(direction)-s.objective.constant), distance)
			near, reach = floats.AddScaledTo(make([]float64, len(x)), x, distance/length, direction), max(distance*1e-4, 1e-13)
		}
		r := rounding{search: s, near: near, reach: reach, onVertex: distance == 0, attempts: 12}
		point, err := r.fix(ctx, s.box(), nil)
		if err != nil {
			return nil, err
		}
		if point != nil && (best == nil || s.Objective.Value(point).Cmp(s.Objective.Value(best)) < 0) {
			best = point
		}
		if best != nil && (distance > 0 || s.Objective.Value(best).Float() <= s.objective.value(x)+s.Gap/4) {
			break
		}
	}
	return best, nil
}

// Round returns an exactly feasible point within about reach of x, or nil if it finds none.
func (p *Program) Round(ctx context.Context, x []float64, reach float64) ([]exact.Q, error) {
	r := rounding{search: &search{relaxation: &relaxation{Program: p}}, near: x, reach: reach, attempts: 12}
	b := p.box()
	for j := range b {
		b[j] = b[j].Meet(around(x[j], reach))
	}
	return r.fix(ctx, b, nil)
}

// around returns an interval with short ends that holds x and lies within a few reaches of it.
func around(x, reach float64) exact.Interval {
	grid := math.Exp2(math.Ceil(math.Log2(reach)))
	middle := math.Round(x / grid)
	return exact.Interval{Lo: exact.FromFloat((middle - 1) * grid), Hi: exact.FromFloat((middle + 1) * grid)}
}

// A rounding turns a floating-point solution into an exact one. It fixes one group
// of factors after another, at values that satisfy all that is linear by then,
// until a linear program is left. Which order works depends on which groups the
// others determine, so several are tried.
type rounding struct {
	*search
	near     []float64
	reach    float64
	onVertex bool // keep the limits that are tight at near
	attempts int
}

// linearPart returns the rows that are linear over a box, and the groups that have factors of the other products.
func (r *rounding) linearPart(b box) (rows []labelledRow, groups map[int][]int) {
	rows, groups = r.linearRows(), map[int][]int{}
	for k, p := range r.Products {
		if b[p.A].IsPoint() || b[p.B].IsPoint() {
			rows = append(rows, labelledRow{Row{r.row(r.envelopeRow(k, 0), b, exact.Q{}).Form, true}, -1})
			continue
		}
		for _, j := range [...]int{p.A, p.B} {
			group := r.Variables[j].Group
			if group >= 0 && !slices.Contains(groups[group], j) {
				groups[group] = append(groups[group], j)
			}
		}
	}
	return rows, groups
}

func (r *rounding) fix(ctx context.Context, b box, order []int) ([]exact.Q, error) {
	if !r.propagate(b) {
		r.attempts--
		return nil, nil
	}
	rows, groups := r.linearPart(b)
	if len(groups) == 0 {
		r.attempts--
		best, err := r.solveAboveFloors(ctx, rows, b, &r.work)
		if best.point != nil {
			r.order = order
		}
		return best.point, err
	}
	values, err := r.project(ctx, rows, groups, b)
	if values == nil {
		r.attempts--
		return nil, err
	}
	for _, group := range r.choices(groups, len(order)) {
		fixed := slices.Clone(b)
		for _, j := range groups[group] {
			fixed[j] = exact.Point(values[j])
		}
		point, err := r.fix(ctx, fixed, append(slices.Clone(order), group))
		if point != nil || err != nil || r.attempts <= 0 {
			return point, err
		}
	}
	return nil, nil
}

// choices orders the groups: what worked last time, then those whose fixing leaves
// the fewest products, and then the smallest.
func (r *rounding) choices(groups map[int][]int, depth int) []int {
	var choices []int
	reach := map[int]int{}
	for group, members := range groups {
		choices = append(choices, group)
		for _, p := range r.Products {
			if slices.Contains(members, p.A) || slices.Contains(members, p.B) {
				reach[group]++
			}
		}
	}
	if depth < len(r.order) {
		reach[r.order[depth]] = len(r.Products) + 1
	}
	slices.SortFunc(choices, func(g, h int) int { return cmp.Or(reach[h]-reach[g], len(groups[g])-len(groups[h]), h-g) })
	return choices
}

// project returns a solution of some rows whose factors are close to near, or nil.
func (r *rounding) project(ctx context.Context, rows []labelledRow, groups map[int][]int, b box) ([]exact.Q, error) {
	const tight = 1e-10
	b = slices.Clone(b)
	if r.onVertex {
		rows = slices.Clone(rows)
		for i, row := range r.rows {
			rows[i].Equal = row.equal || row.value(r.near) < tight
		}
		for j, v := range r.Variables {
			if v.Floor == 0 && math.Abs(r.near[j]-b[j].Lo.Float()) < tight {
				b[j].Hi = b[j].Lo
			} else if math.Abs(r.near[j]-b[j].Hi.Float()) < tight {
				b[j].Lo = b[j].Hi
			}
		}
	}
	snapped := slices.Clone(b)
	for _, members := range groups {
		for _, j := range members {
			b[j] = b[j].Meet(around(r.near[j], r.reach))
			if r.Variables[j].Floor > 0 {
				b[j].Lo = exact.Max(b[j].Lo, exact.Near(r.Variables[j].Floor/2, 0))
			}
			snapped[j] = b[j]
			// A short fraction that is this close is most likely the value itself.
			simple := exact.Near(r.near[j], 1e-12)
			if r.onVertex && simple.Rat().Denom().BitLen() <= 17 && b[j].Holds(simple) {
				snapped[j] = exact.Point(simple)
			}
		}
	}
	if slices.ContainsFunc(b, exact.Interval.IsEmpty) {
		return nil, nil
	}
	found, err := r.solveExactly(ctx, Form{}, rows, snapped, &r.work)
	if found.point == nil && err == nil && !slices.Equal(b, snapped) {
		found, err = r.solveExactly(ctx, Form{}, rows, b, &r.work)
	}
	return found.point, err
}

// solveAboveFloors minimises the objective over rows that are all that is left of the
// program, and keeps the variables that must be positive so.
func (p *Program) solveAboveFloors(ctx context.Context, rows []labelledRow, b box, work *int64) (optimum, error) {
	b = slices.Clone(b)
	for j, v := range p.Variables {
		if v.Floor > 0 && b[j].Lo.IsZero() {
			b[j].Lo = exact.FromFloat(0x1p-40)
		}
	}
	if slices.ContainsFunc(b, exact.Interval.IsEmpty) {
		return optimum{}, nil
	}
	best, err := p.solveExactly(ctx, p.Objective, rows, b, work)
	if best.point != nil && !p.feasible(best.point) {
		return optimum{}, err
	}
	return best, err
}
