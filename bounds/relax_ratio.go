package bounds

import (
	"context"
	"math/big"
	"slices"
	"sort"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
)

// A ratioSide is one end of a ratio's bounds under a limit on a share. Its curve
// is made of arcs of hyperbolas, along each of which the best population is a
// mixture of the two at the arc's ends. It is solved at some limits, and filled
// in between two of them wherever their proofs show that one arc joins them.
type ratioSide struct {
	program         *Program
	question, share query.Expr
	side            int
	// limited has the share's row last. Only its right-hand side changes between solves.
	limited *Program
	form    form
}

func newRatioSides(p *Program, question, share query.Expr) [2]relaxedSide {
	return [2]relaxedSide{
		&ratioSide{program: p, question: question, share: share, side: lowerSide},
		&ratioSide{program: p, question: question, share: share, side: upperSide},
	}
}

// A knot is the end at one limit, with the denominator of a population that
// attains it, and the price of the limit in its proof: for the lower end,
//
//	N − value · D + price · (share − limit) ≥ 0 in every population.
type knot struct {
	limit, value, denominator, price *big.Rat
}

// assuming returns the program with one more limit, and what is asked of it.
func (r *ratioSide) assuming(left query.Expr, op query.Op, right *big.Rat, asked query.Expr) (*Program, response.Ratio, error) {
	problem := r.program.problem
	problem.Assumptions = append(slices.Clone(problem.Assumptions), query.Binary{Op: op, Left: left, Right: query.Number{Value: right}})
	p, err := New(problem)
	if err != nil {
		return nil, response.Ratio{}, err
	}
	ratio, err := p.space.Question(asked)
	return p, ratio, err
}

// solve returns the knot at a limit, or nil if the ratio is undefined there. It
// starts from a knot that some population within the limit attains, if there is one.
func (r *ratioSide) solve(ctx context.Context, limit *big.Rat, attained *knot) (*knot, error) {
	if r.form == nil {
		p, ratio, err := r.assuming(r.share, query.LessEqual, zero, r.question)
		if err != nil {
			return nil, err
		}
		if r.form, err = p.formulate(ctx, ratio); err != nil {
			return nil, err
		}
		r.limited = p
	}
	r.limited.allowance = limit
	if whole := r.limited.parts[0]; !whole.priced {
		rhs := r.limited.layoutOf(whole).rhs
		rhs[len(rhs)-1] = limit
	}
	best, err := r.end(ctx, attained)
	if err != nil || best.proved == nil {
		return nil, err
	}
	prices := best.proved.dual().Limits
	k := &knot{limit: limit, value: best.value, price: prices[len(prices)-1]}
	if best.attained != nil {
		k.denominator = best.attained.mean(denominator)
	} else {
		k.denominator = attained.denominator
	}
	return k, nil
}

// end solves at the present limit. It has no proof if the ratio is undefined there.
func (r *ratioSide) end(ctx context.Context, attained *knot) (end, error) {
	if direct, ok := r.form.(ratioForm); ok {
		if best, err := direct.ratioEnd(ctx, r.side); err != nil || best.proved != nil {
			return best, err
		}
	}
	if attained != nil {
		return descend(ctx, r.form, r.side, end{value: attained.value})
	}
	largest, err := r.form.minimise(ctx, r.side, objective{zero, minusOne}, false)
	if err != nil || largest.value().Sign() == 0 {
		return end{}, err
	}
	return descend(ctx, r.form, r.side, end{value: over(largest.mean(numerator), largest.mean(denominator)), attained: largest})
}

// mix returns what the mixture of two knots' populations attains at a limit between theirs.
func mix(a, b *knot, limit *big.Rat) *knot {
	fromA, fromB := times(minus(b.limit, limit), a.denominator), times(minus(limit, a.limit), b.denominator)
	total := plus(fromA, fromB)
	value := over(plus(times(fromA, a.value), times(fromB, b.value)), total)
	return &knot{limit: limit, value: value, denominator: over(total, minus(b.limit, a.limit))}
}

// touches reports whether b's population meets the inequality of a's proof with
// equality. If each does the other's, so does every mixture of the populations
// meet every blend of the inequalities, which proves the arc between them.
func (r *ratioSide) touches(a, b *knot) bool {
	gain := times(sideSigns[r.side], times(minus(a.value, b.value), b.denominator))
	return gain.Cmp(times(a.price, minus(b.limit, a.limit))) == 0
}

func (r *ratioSide) at(ctx context.Context, limits []*big.Rat) ([]*big.Rat, error) {
	for ; len(limits) > 0; limits = limits[1:] {
		first, err := r.solve(ctx, limits[0], nil)
		if err != nil {
			return nil, err
		}
		if first == nil {
			continue
		}
		values := make([]*big.Rat, len(limits))
		if first.value == nil {
			return values, nil
		}
		last, err := r.solve(ctx, limits[len(limits)-1], first)
		if err != nil {
			return nil, err
		}
		values[0], values[len(values)-1] = first.value, last.value
		return values, r.fill(ctx, first, last, limits, values)
	}
	return nil, nil
}

// fill sets the values between the first and last, which are those of a and b.
func (r *ratioSide) fill(ctx context.Context, a, b *knot, limits, values []*big.Rat) error {
	if len(limits) <= 2 || a.value == nil {
		return nil
	}
	if b.value != nil && (a.value.Cmp(b.value) == 0 || r.touches(a, b) && r.touches(b, a)) {
		fillArc(a, b, limits, values)
		return nil
	}
	middle, start := len(limits)/2, a
	if b.value != nil {
		middle = splitPoint(a, b, limits)
		start = mix(a, b, limits[middle])
	}
	k, err := r.solve(ctx, limits[middle], start)
	if err != nil {
		return err
	}
	values[middle] = k.value
	if err := r.fill(ctx, a, k, limits[:middle+1], values[:middle+1]); err != nil {
		return err
	}
	return r.fill(ctx, k, b, limits[middle:], values[middle:])
}

// fillArc is [mix] at many limits, in integers with one reduction for each.
func fillArc(a, b *knot, limits, values []*big.Rat) {
	if a.value.Cmp(b.value) == 0 {
		for i := range values {
			values[i] = new(big.Rat).Set(a.value)
		}
		return
	}
	numeratorA, numeratorB := times(a.value, a.denominator), times(b.value, b.denominator)
	// The value is (c₀ + c₁ · limit) / (c₂ + c₃ · limit).
	c := lp.NewVector([]*big.Rat{
		minus(times(numeratorA, b.limit), times(numeratorB, a.limit)), minus(numeratorB, numeratorA),
		minus(times(a.denominator, b.limit), times(b.denominator, a.limit)), minus(b.denominator, a.denominator),
	}).Num
	var above, below, term big.Int
	for i, limit := range limits {
		above.Add(above.Mul(&c[0], limit.Denom()), term.Mul(&c[1], limit.Num()))
		below.Add(below.Mul(&c[2], limit.Denom()), term.Mul(&c[3], limit.Num()))
		values[i] = new(big.Rat).SetFrac(&above, &below)
	}
}

// splitPoint guesses where the arcs of two knots meet, from their tangents.
func splitPoint(a, b *knot, limits []*big.Rat) int {
	steepA, steepB := lp.Float(a.price)/lp.Float(a.denominator), lp.Float(b.price)/lp.Float(b.denominator)
	from, width, change := lp.Float(a.limit), lp.Float(b.limit)-lp.Float(a.limit), lp.Float(b.value)-lp.Float(a.value)
	meet := (max(change, -change) - steepB*width) / (steepA - steepB)
	if !(meet > 0 && meet < width) {
		return len(limits) / 2
	}
	return 1 + sort.Search(len(limits)-3, func(i int) bool { return lp.Float(limits[i+1]) >= from+meet })
}

// reach finds the least share among the populations with N − value · D on the
// far side of zero. One with D = 0 does not attain the value, but mixtures of it
// with ever less of a population that does come as close as we like in share.
func (r *ratioSide) reach(ctx context.Context, value *big.Rat) (*big.Rat, error) {
	p, share, err := r.assuming(r.question, [...]query.Op{query.LessEqual, query.GreaterEqual}[r.side], value, r.share)
	if err != nil {
		return nil, err
	}
	f, err := p.formulate(ctx, response.Ratio{Numerator: unwanted(share.Numerator)})
	if err != nil {
		return nil, err
	}
	least, err := f.minimise(ctx, lowerSide, objective{one, zero}, false)
	if err != nil {
		return nil, err
	}
	return new(big.Rat).Set(least.value()), nil
}
