package bilinear

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// exactPoint returns an exactly feasible point about as good as x, or nil.
// It tries the very vertex first, and then points just inside it.
func (s *search) exactPoint(ctx context.Context, x []float64) ([]exact.Q, error) {
	const tight, furthest = 1e-11, 1e-4
	best, err := s.round(ctx, x, s.limitsAt(x, tight), s.box(), 2)
	if err != nil || best != nil && s.Objective.Value(best).Float() <= s.objective.value(x)+s.Gap/4 {
		return best, err
	}
	direction, held := s.inwards(x, s.limitsAt(x, 10*tight))
	rise, move := math.Abs(s.objective.value(direction)-s.objective.constant), 1e-12
	for _, j := range s.factors {
		move = max(move, math.Abs(direction[j]))
	}
	for _, loss := range [...]float64{s.Gap / 8, 1e-5} {
		near := floats.AddScaledTo(make([]float64, len(x)), x, min(loss/rise, furthest/move, 0.05), direction)
		point, err := s.round(ctx, near, held, s.box(), preferences)
		if err != nil || point != nil && (best == nil || s.Objective.Value(point).Cmp(s.Objective.Value(best)) < 0) {
			return point, err
		}
		if point != nil || s.spent() {
			break
		}
	}
	return best, nil
}

// Round returns an exactly feasible point within about reach of x, or nil if it finds none.
func (p *Program) Round(ctx context.Context, x []float64, reach float64) ([]exact.Q, error) {
	// The objective keeps at zero what is nearly so.
	nearest, held := *p, p.limitsAt(x, reach/16)
	nearest.Objective = Form{}
	for j, v := range p.Variables {
		if x[j] < v.Lo.Float()+reach {
			nearest.Objective.Terms = append(nearest.Objective.Terms, Term{j, exact.One})
		}
	}
	r := &relaxation{Program: &nearest, budget: budget{ctx: ctx, limit: math.MaxInt64}}
	b, grid := p.box(), math.Exp2(math.Ceil(math.Log2(reach)))
	for j := range b {
		middle := math.Round(x[j] / grid)
		b[j] = b[j].Meet(exact.Interval{Lo: exact.FromFloat((middle - 1) * grid), Hi: exact.FromFloat((middle + 1) * grid)})
	}
	return r.round(ctx, x, held, b, preferences)
}

// limitsAt lists the inequalities, of rows and of variables, that are tight at x.
func (p *Program) limitsAt(x []float64, tight float64) []Form {
	var limits []Form
	for j, v := range p.Variables {
		if v.Floor == 0 && x[j] < v.Lo.Float()+tight {
			limits = append(limits, Form{[]Term{{j, exact.One}}, v.Lo.Neg()})
		} else if x[j] > v.Hi.Float()-tight {
			limits = append(limits, Form{[]Term{{j, exact.Int(-1)}}, v.Hi})
		}
	}
	for _, row := range p.Rows {
		if !row.Equal && rounded(row).value(x) < tight {
			limits = append(limits, row.Form)
		}
	}
	return limits
}

// round turns a floating-point solution into an exact one in a box, or returns nil.
// It fixes factors until a linear program is left, while some limits are held tight.
func (r *relaxation) round(ctx context.Context, near []float64, held []Form, b box, attempts int) ([]exact.Q, error) {
	var tried []map[int]exact.Q
	for attempt := 0; attempt < attempts && (attempt == 0 || !r.spent()); attempt++ {
		values := r.fixFactors(near, held, attempt)
		if values == nil || slices.ContainsFunc(tried, func(other map[int]exact.Q) bool { return maps.Equal(values, other) }) {
			continue
		}
		tried = append(tried, values)
		fixed, rows := slices.Clone(b), r.linearRows()
		for j, value := range values {
			fixed[j] = fixed[j].Meet(exact.Point(value))
		}
		for k := range r.Products {
			rows = append(rows, labelledRow{Row{r.row(r.envelopeRow(k, 0), fixed, exact.Q{}).Form, true}, -1})
		}
		best, err := r.solveAboveFloors(ctx, rows, fixed, near, &r.budget)
		if best.point != nil || err != nil {
			return best.point, err
		}
	}
	return nil, nil
}

func (f Form) poly() algebra.Poly {
	p := algebra.Constant(f.Constant)
	for _, t := range f.Terms {
		p.AddTerm(algebra.Product(t.Variable), t.Coefficient)
	}
	return p
}

// fixFactors gives a value to a factor of each product, or returns nil. A factor that the
// linear equations so far determine takes that value, and makes its products linear too.
// When there is none, one that all the equations leave free is fixed close to near.
// Which that is matters, so each attempt prefers others.
func (r *relaxation) fixFactors(near []float64, held []Form, attempt int) map[int]exact.Q {
	var linear algebra.Echelon
	defer func() { r.work += 500 * int64(linear.Work) }()
	consistent := true
	equate := func(p algebra.Poly) {
		rest := linear.Add(p)
		consistent = consistent && (len(rest) == 0 || rest.Degree() > 0)
	}
	open, values := slices.Clone(r.Products), map[int]exact.Q{}
	if len(open) == 0 {
		return values
	}
	equations := slices.Clone(held)
	for _, row := range r.Rows {
		if row.Equal {
			equations = append(equations, row.Form)
		}
	}
	for _, f := range equations {
		equate(f.poly())
	}
	var tangents *rowSpace
	for consistent && len(open) > 0 && r.ctx.Err() == nil {
		count := len(open)
		open = slices.DeleteFunc(open, func(p Product) bool {
			for _, j := range [...]int{p.A, p.B} {
				rest := linear.Reduce(algebra.Variable(j))
				if rest.Degree() == 0 {
					values[j] = rest[""]
					equate(algebra.Variable(p.Z).Minus(algebra.Variable(p.A + p.B - j).Scaled(values[j])))
					return true
				}
			}
			return false
		})
		if len(open) < count {
			continue
		}
		if tangents == nil {
			tangents = r.tangentSpace(near, equations)
		}
		j := r.choose(open, tangents, attempt)
		tangents.add(floatRow{terms: []floatTerm{{j, 1}}})
		equate(algebra.Variable(j).Minus(algebra.Constant(exact.Near(near[j], 1e-15+min(2e-13, 1e-9*math.Abs(near[j]))))))
	}
	if !consistent || len(open) > 0 {
		return nil
	}
	return values
}

// preferences is how many ways choose has.
const preferences = 5

// choose picks a free factor. The first attempt takes the one in most products, and later
// ones keep to a group, or to the order of the variables.
func (r *relaxation) choose(open []Product, tangents *rowSpace, attempt int) int {
	uses := make([]int, len(r.Variables))
	var factors []int
	for _, p := range open {
		uses[p.A], uses[p.B], factors = uses[p.A]+1, uses[p.B]+1, append(factors, p.A, p.B)
	}
	preference := func(j int) int {
		group := r.Variables[j].Group
		if tangents.holds(j) {
			return math.MinInt32
		}
		if group < 0 {
			return math.MinInt32 + 1
		}
		return [preferences]int{uses[j], group, -group, j, -j}[attempt]
	}
	return slices.MaxFunc(factors, func(i, j int) int { return cmp.Compare(preference(i), preference(j)) })
}

// A rowSpace is the span of some rows, as an orthonormal basis.
type rowSpace struct {
	basis   [][]float64
	lengths []float64 // the square of each axis's projection on it
	work    *int64
}

// tangentSpace spans some equations and the products' tangents at x.
func (r *relaxation) tangentSpace(x []float64, equations []Form) *rowSpace {
	space := &rowSpace{lengths: make([]float64, len(x)), work: &r.work}
	for _, f := range equations {
		space.add(rounded(Row{Form: f}))
	}
	for _, p := range r.Products {
		space.add(r.tangent(p, x[p.A], x[p.B], 1))
	}
	return space
}

func (s *rowSpace) add(row floatRow) {
	v := make([]float64, len(s.lengths))
	for _, t := range row.terms {
		v[t.variable] += t.coefficient
	}
	length := floats.Norm(v, 2)
	for _, axis := range s.basis {
		floats.AddScaled(v, -floats.Dot(v, axis), axis)
	}
	*s.work += int64(2 * len(v) * len(s.basis))
	rest := floats.Norm(v, 2)
	if rest > 1e-6*length {
		floats.Scale(1/rest, v)
		s.basis = append(s.basis, v)
		for j, a := range v {
			s.lengths[j] += a * a
		}
	}
}

// holds reports whether the rows determine variable j.
func (s *rowSpace) holds(j int) bool { return s.lengths[j] > 1-1e-9 }

// solveAboveFloors minimises the objective over rows that are all that is left of the
// program, and keeps the variables that must be positive so.
func (p *Program) solveAboveFloors(ctx context.Context, rows []labelledRow, b box, near []float64, allowed *budget) (optimum, error) {
	b = slices.Clone(b)
	for j, v := range p.Variables {
		if v.Floor > 0 && b[j].Lo.IsZero() {
			b[j].Lo = exact.FromFloat(0x1p-40)
		}
	}
	if slices.ContainsFunc(b, exact.Interval.IsEmpty) {
		return optimum{}, nil
	}
	best, err := p.solveExactly(ctx, p.Objective, rows, b, near, allowed)
	if errors.Is(err, lp.ErrIterationLimit) || best.point != nil && !p.feasible(best.point) {
		return optimum{}, nil
	}
	return best, err
}
