package infer

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
)

// profileInterval searches outwards from each of the fitted bounds.
func (a *Analysis) profileInterval(ctx context.Context, question query.Expr, level float64) (lower, upper float64, err error) {
	if err := a.checkEnumerable(); err != nil {
		return 0, 0, err
	}
	m, err := a.program.Matrix(question, maxLikelihoodTypes)
	if err != nil {
		return 0, 0, err
	}
	l, err := a.bestFit(ctx, m)
	if err != nil {
		return 0, 0, err
	}
	fitted, err := a.Fitted(ctx, question)
	if err != nil {
		return 0, 0, err
	}
	least, most, err := a.wholeRangeOf(ctx, question, m)
	if err != nil {
		return 0, 0, err
	}
	// The upper end is the lower end of the negated question.
	from, to := [2]float64{most, -least}, [2]float64{least, -most}
	if fitted.Status == bounds.Sharp {
		from[0], from[1] = fitted.Floats()
		from[1] = -from[1]
	}
	values := l.values(m)
	var ends [2]float64
	find := func(side int) (err error) {
		if ends[side] = from[side]; from[side] > to[side] {
			p := l.newProfile(values, float64(1-2*side))
			s := search{ctx: ctx, at: p.atMost, from: from[side], to: to[side], level: level, maxFreedom: len(l.cells) - l.samples}
			ends[side], err = s.run(p.solver.people)
		}
		return err
	}
	var other errgroup.Group
	const worthSecondCore = 200
	if l.patterns > worthSecondCore {
		other.Go(func() error { return find(1) })
	} else if err := find(1); err != nil {
		return 0, 0, err
	}
	err = find(0)
	if otherErr := other.Wait(); err == nil {
		err = otherErr
	}
	return ends[0], 0 - ends[1], err
}

// wholeRangeOf is [Analysis.wholeRange], which a linear question's matrix may show without a solve.
func (a *Analysis) wholeRangeOf(ctx context.Context, question query.Expr, m *bounds.Matrix) (least, most float64, err error) {
	if m.Denominator != nil || len(m.RHS) > len(m.Cells) || a.table.NumStrata() > 1 || len(m.Types) == 0 {
		return a.wholeRange(ctx, question)
	}
	least, most = math.Inf(1), math.Inf(-1)
	for _, column := range m.Columns[:len(m.Types)] {
		cost := lp.Float(column.Cost)
		least, most = min(least, cost), max(most, cost)
	}
	return least, most, nil
}

// A typeValue is what the types of a pattern can add to a question.
type typeValue struct {
	pattern                int32
	numerator, denominator float64
}

// values lists the distinct values in each pattern. A linear question has a
// denominator that adds up to 1 over the strata.
func (l *likelihood) values(m *bounds.Matrix) []typeValue {
	values := make([]typeValue, len(l.patternOf))
	for j, pattern := range l.patternOf {
		values[j] = typeValue{pattern, lp.Float(m.Columns[j].Cost), 1 / float64(l.strata)}
		if m.Denominator != nil {
			values[j].denominator = lp.Float(m.Denominator[j])
		}
	}
	return slices.Compact(values)
}

// A profile maximises a likelihood with a question N/D held to at most t. That is
// one more row, N − tD + slack = 0. Outside the fitted bounds the row binds, so only
// the types of each pattern that add least to it can be in the fit.
type profile struct {
	*likelihood
	values []typeValue
	sign   float64
	solver *interior
	from   []float64
	least  []float64 // for each pattern
}

func (l *likelihood) newProfile(values []typeValue, sign float64) *profile {
	entries := len(l.matrix.index) + l.patterns + 1
	m := &sparse{rows: l.matrix.rows + 1, starts: make([]int32, 1, len(l.counts)+2), index: make([]int32, 0, entries), value: make([]float64, 0, entries)}
	for j := range l.matrix.columns() {
		rows, values := l.matrix.column(j)
		m.index, m.value = append(m.index, rows...), append(m.value, values...)
		if j < l.patterns {
			m.add(l.matrix.rows, 0)
		}
		m.endColumn()
	}
	m.add(l.matrix.rows, 1)
	m.endColumn()
	return &profile{
		likelihood: l, values: values, sign: sign, least: make([]float64, l.patterns),
		solver: newInterior(m, slices.Concat(l.rhs, []float64{0}), slices.Concat(l.counts, []float64{0})),
		from:   slices.Concat(l.start, []float64{0.1}),
	}
}

// A verdict is what a profile finds at one value of its question.
type verdict struct {
	// excess is how much the deviance is above its least.
	excess float64
	// freedom counts the constraints that bind, after Cox and Shi. There is one more
	// if the fit reaches into an empty cell, where the deviance is not near a square.
	freedom int
	// face is a hash of the fit's support.
	face uint64
}

func (p *profile) atMost(t float64) (verdict, error) {
	for j := range p.least {
		p.least[j] = math.Inf(1)
	}
	for _, v := range p.values {
		p.least[v.pattern] = min(p.least[v.pattern], p.sign*v.numerator-t*v.denominator)
	}
	scale := max(slices.Max(p.least), -slices.Min(p.least))
	if scale == 0 {
		return verdict{freedom: 1}, nil
	}
	m := p.solver.m
	for j, least := range p.least {
		m.value[m.starts[j+1]-1] = least / scale
	}
	f, err := p.maximise(p.solver, p.from)
	if f.touchesEmpty {
		f.constraints++
	}
	v := verdict{excess: max(0, f.deviance-p.best.deviance), freedom: max(1, f.constraints)}
	for j, supported := range p.solver.support {
		if supported {
			v.face = v.face*1000003 + uint64(j+1)
		}
	}
	return v, err
}
