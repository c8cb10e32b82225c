package polynomial

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/polynomial/internal/newton"
	"github.com/ivbounds/ivbounds/query"
)

// maxFitted is the most shares of response types that a fit, or a profile of the likelihood, may move together.
const maxFitted = 600

// ErrNoFit is returned when no population was found that meets the assumptions and could give the data.
var ErrNoFit = errors.New("no population that meets the assumptions was found to give all the data")

// An outcome is a kind of record that an arm can give. Its weight is zero if it gave none.
type outcome struct {
	record
	arm    int
	chance algebra.Poly // of it, and of being selected
}

// A likelihood is that of independent multinomial samples, one for each arm.
// Its variables are the cliques' shares, the auxiliary unknowns, and a slack for each inequality.
type likelihood struct {
	*system
	newton.Problem
	arms      []arm
	outcomes  []outcome
	selection []algebra.Poly // the chance of it in each arm
	// size is the number of participants, by which the log-likelihood is divided.
	size float64
}

// newLikelihood leaves out the outcomes that nobody has, unless asked for all.
func newLikelihood(p Problem, question query.Expr, all bool) (*likelihood, error) {
	m, err := newModel(p, nil)
	if err != nil {
		return nil, err
	}
	l := &likelihood{system: newSystem(m)}
	if err := l.state(question, p.Assumptions); err != nil {
		return nil, err
	}
	if l.arms, err = m.arms(p); err != nil {
		return nil, err
	}
	for i, a := range l.arms {
		if err := l.addOutcomes(i, all); err != nil {
			return nil, err
		}
		levels := slices.Clone(a.records[0].levels)
		for _, v := range a.recorded {
			levels[v] = none
		}
		selection, err := l.chanceOfRecord(a, levels)
		if err != nil {
			return nil, err
		}
		l.selection, l.size = append(l.selection, selection), l.size+a.total.Float()
	}
	if err := l.finish(); err != nil {
		return nil, err
	}
	l.addVariables()
	l.addLogs()
	if !p.counted() {
		l.size = 1e9 // which sets only the precision
	}
	return l, nil
}

// counted reports whether all the data are counts.
func (p Problem) counted() bool {
	return !slices.ContainsFunc(p.samples(), func(e Experiment) bool { return e.Data.Participants == 0 })
}

// addOutcomes gives each record its chance. Where kinds of record share a cell, unknowns say how it is divided.
func (l *likelihood) addOutcomes(i int, all bool) error {
	a := l.arms[i]
	groups, vary := partition(a.records, a.complete), without(a.recorded, a.complete)
	if all {
		groups, vary = [][]record{a.records}, a.recorded
	}
	for _, records := range groups {
		cells, overlaps, err := l.cellsOf(records, vary)
		if err != nil {
			return err
		}
		first := len(l.outcomes)
		for k, r := range records {
			chance := algebra.Poly{}
			if !overlaps[k] {
				if chance, err = l.chanceOfRecord(a, r.levels); err != nil {
					return err
				}
			}
			l.outcomes = append(l.outcomes, outcome{r, i, chance})
		}
		for _, c := range cells {
			if len(c.records) > 0 && overlaps[c.records[0]] {
				if err := l.divide(a, c, l.outcomes[first:]); err != nil {
					return err
				}
			}
		}
		if all {
			return l.addUnseen(i, cells)
		}
	}
	return nil
}

func (l *likelihood) divide(a arm, c cell, outcomes []outcome) error {
	chance, err := l.chanceOfRecord(a, c.levels)
	if err != nil || len(c.records) == 1 {
		outcomes[c.records[0]].chance.AddScaled(chance, exact.One)
		return err
	}
	total := algebra.Poly{}
	for _, k := range c.records {
		part := algebra.Variable(l.auxiliary(exact.Unit))
		outcomes[k].chance.AddScaled(chance.Times(part), exact.One)
		total.AddScaled(part, exact.One)
	}
	l.equate(total, algebra.Constant(exact.One))
	return nil
}

// addUnseen adds an outcome for the cells that no record covers. Cells that differ only
// in values that some record lacks are kept together, as the data would have kept them.
func (l *likelihood) addUnseen(i int, cells []cell) error {
	a := l.arms[i]
	var unseen []record
	for _, c := range cells {
		if len(c.records) == 0 {
			unseen = append(unseen, record{levels: c.levels})
		}
	}
	partial := without(a.recorded, a.complete)
	for _, group := range partition(unseen, a.complete) {
		if float64(len(group)) == count(l.levelCounts(partial)) && slices.ContainsFunc(a.records, func(r record) bool { return within(partial, unknownIn(r.levels, partial)) }) {
			group = group[:1]
			for _, v := range partial {
				group[0].levels[v] = none
			}
		}
		for _, r := range group {
			chance, err := l.chanceOfRecord(a, r.levels)
			if err != nil {
				return err
			}
			l.outcomes = append(l.outcomes, outcome{r, i, chance})
		}
	}
	return nil
}

func (l *likelihood) addVariable(interval exact.Interval) []int {
	if !interval.IsPoint() {
		l.Free = append(l.Free, len(l.Lo))
	}
	l.Lo, l.Hi = append(l.Lo, interval.Lo.Float()), append(l.Hi, interval.Hi.Float())
	return []int{len(l.Lo) - 1}
}

func (l *likelihood) addFeature(variables []int, coefficient float64) newton.Term {
	l.Features = append(l.Features, variables)
	return newton.Term{Coefficient: coefficient, Factors: []int{len(l.Features) - 1}}
}

// addVariables makes each unknown a feature, and adds the equations.
func (l *likelihood) addVariables() {
	// The equations keep a share below 1, so the barrier need not.
	for range l.numShares() {
		l.addVariable(exact.Interval{Hi: exact.Int(2)})
	}
	for id, u := range l.unknowns {
		if u.event != nil {
			l.Features = append(l.Features, l.sharesOf(id))
		} else {
			l.Features = append(l.Features, l.addVariable(u.Interval))
		}
	}
	for _, b := range l.balances() {
		right := newton.Term{Coefficient: -1}
		if b.right != nil {
			right = l.addFeature(b.right, -1)
		}
		l.Equations = append(l.Equations, newton.Poly{l.addFeature(b.left, 1), right})
	}
	for _, c := range l.constraints {
		span := c.Range(l.interval)
		var largest exact.Q
		for _, coefficient := range c.Poly {
			largest = exact.Max(largest, coefficient.Abs())
		}
		unit := exact.One.Quo(unitOf(exact.Point(largest)))
		equation := newton.Round(c.Scaled(unit))
		if !c.equal {
			equation = append(equation, l.addFeature(l.addVariable(exact.Interval{Hi: exact.Max(span.Hi, exact.Q{}).Mul(unit)}), -1))
		}
		l.Equations = append(l.Equations, equation)
	}
	l.Num, l.Den = newton.Round(l.question.num.Poly), newton.Round(l.question.den.Poly)
}

// addLogs writes the log of a product as a sum, so that districts can be fitted apart.
func (l *likelihood) addLogs() {
	weights := map[int]float64{}
	add := func(chance algebra.Poly, weight exact.Q) {
		switch {
		case weight.IsZero():
		case len(chance) == 1:
			for _, u := range chance.Monomials()[0].Factors() {
				weights[u] += weight.Float() / l.size
			}
		default:
			l.Logs = append(l.Logs, newton.Log{Poly: newton.Round(chance), Weight: weight.Float() / l.size})
		}
	}
	for _, o := range l.outcomes {
		add(o.chance, o.weight)
	}
	for i, a := range l.arms {
		add(l.selection[i], a.total.Neg())
	}
	for _, u := range slices.Sorted(maps.Keys(weights)) {
		l.Logs = append(l.Logs, newton.Log{Poly: newton.Round(algebra.Variable(u)), Weight: weights[u]})
	}
}

// precision is the last weight of the barrier, at which the deviance is right to about 0.001.
func (l *likelihood) precision(part *newton.Problem) float64 {
	return max(1e-14, min(1e-9, 1e-4/l.size/float64(1+len(part.Free))))
}

// lawOf returns a start with the shares of a crowd, each of whom draws a level for every response.
// Each clique has one more member spread evenly, which keeps the start off the boundary.
func (l *likelihood) lawOf(crowd int, draw func(levels []int)) []float64 {
	x := make([]float64, len(l.Lo))
	for j := range x {
		x[j] = (l.Lo[j] + l.Hi[j]) / 2
	}
	const even = 0.01
	for _, c := range l.cliques {
		for k := range c.shares() {
			x[c.first+k] = even / float64(c.shares())
			if crowd == 0 {
				x[c.first+k] /= even
			}
		}
	}
	levels := make([]int, len(l.responses))
	for range crowd {
		draw(levels)
		for _, c := range l.cliques {
			k := 0
			for i, r := range c.responses {
				k = k*c.sizes[i] + levels[r]
			}
			x[c.first+k] += (1 - even) / float64(crowd)
		}
	}
	return x
}

// settle gives a problem's auxiliary variables the values that suit the shares in x.
func settle(ctx context.Context, part newton.Problem, x []float64, isShare func(j int) bool) []float64 {
	part.Pull, part.Free = 0, slices.DeleteFunc(slices.Clone(part.Free), isShare)
	return part.Approach(ctx, x)
}

func (l *likelihood) isShare(j int) bool { return j < l.numShares() }

// maximise fits some parts, each from the centre and, if it may have several peaks, from other starts.
func (l *likelihood) maximise(ctx context.Context, parts []*newton.Problem) ([]float64, error) {
	const others, crowd, feasible = 3, 12, 1e-6
	if slices.ContainsFunc(parts, func(part *newton.Problem) bool { return len(part.Free) > maxFitted }) {
		return nil, tooLarge("shares to fit at once", maxFitted)
	}
	random := rand.New(rand.NewPCG(1, 16))
	x, starts := l.lawOf(0, nil), [][]float64{l.lawOf(0, nil)}
	for range others {
		starts = append(starts, l.lawOf(crowd, func(levels []int) {
			for r := range levels {
				levels[r] = random.IntN(l.levelsOf(r))
			}
		}))
	}
	for _, whole := range parts {
		part, origins := whole.Compact()
		least := math.Inf(1)
		for _, start := range starts {
			local := make([]float64, len(origins))
			for k, j := range origins {
				local[k] = start[j]
			}
			local = settle(ctx, *part, local, func(k int) bool { return l.isShare(origins[k]) })
			at := part.Minimise(ctx, local, 1e-3, l.precision(part))
			if part.Violation(at) < feasible && part.Loss(at) < least-1e-6/l.size {
				least = part.Loss(at)
				for k, j := range origins {
					x[j] = at.X[k]
				}
			}
			if part.Convex() {
				break
			}
		}
		if ctx.Err() != nil || math.IsInf(least, 1) {
			return nil, cmp.Or(ctx.Err(), ErrNoFit)
		}
	}
	return x, nil
}
