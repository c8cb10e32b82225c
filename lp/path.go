package lp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ivbounds/ivbounds/lp/internal/cholesky"
)

// A path is the state of the predictor–corrector method (Mehrotra 1992), in floating point:
// variables x, duals y and reduced costs s. Each choice has a row too, that its options add up to
// its column. Those rows hold from the start, and only the matrix's own are factorised.
type path struct {
	*task
	// matrix has the program's columns, as far as the path has caught up.
	matrix
	costKind []int32

	rhs, y, primalGap []float64 // by row
	x, s, dualGap     []float64 // by variable
	gap               float64   // x·s
	step, other       move

	// The normal equations:
	factor               *cholesky.Factor
	scaling, targets     []float64 // x/s, and the change that a move aims for in each x·s
	entries, weights     []float64
	diagonal, sizes      []float64
	residual, inverseX   []float64
	resistances, lacking []float64 // by choice
}

// A move is a direction, with the multiples of it at which some x and some s reach zero.
type move struct {
	x, s, y      []float64
	primal, dual float64
}

func newPath(t *task) *path {
	p := &path{task: t, rhs: t.program.scaledRHS, matrix: newMatrix(t.program.rows)}
	for _, v := range []*[]float64{&p.y, &p.primalGap, &p.step.y, &p.other.y, &p.diagonal, &p.sizes, &p.residual} {
		*v = make([]float64, p.rows)
	}
	p.catchUp()
	return p
}

// catchUp takes in the columns that have been added to the program. Their variables are zero.
func (p *path) catchUp() {
	m := &p.program.matrix
	for _, v := range []*[]float64{&p.x, &p.s, &p.dualGap} {
		resize(v, m.variables())
		copy((*v)[len(m.columns):], (*v)[len(p.columns):p.variables()])
		clear((*v)[len(p.columns):len(m.columns)])
	}
	for _, v := range []*[]float64{&p.step.x, &p.step.s, &p.other.x, &p.other.s, &p.scaling, &p.targets, &p.inverseX} {
		resize(v, m.variables())
	}
	resize(&p.weights, len(m.columns)+len(m.choices))
	resize(&p.resistances, len(m.choices))
	resize(&p.lacking, len(m.choices))
	p.entries = append(p.entries, m.values[len(p.entries):]...)
	p.matrix, p.costKind, p.factor = *m, m.costKinds(), m.pattern.NewFactor(p.factor)
}

func resize(list *[]float64, n int) { *list = append(*list, make([]float64, n-len(*list))...) }

// start moves the variables well away from zero, and gives the smaller ones larger reduced costs.
func (p *path) start() {
	const grown, added, evened, reduced = 2, 0.7, 0.2, 0.7
	rough := p.program.near
	mean := floats.Sum(rough[:len(p.columns)]) / float64(len(p.columns))
	copy(p.x, rough)
	for j := range p.columns {
		p.x[j] = grown*rough[j] + added*mean
		options := p.optionsOf(p.x, j)
		for _, choice := range p.choicesOf(j) {
			own := options[:choice.End-choice.Start]
			for k := range own {
				own[k] = p.x[j] * ((1-evened)*own[k]/rough[j] + evened/float64(len(own)))
			}
			options = options[len(own):]
		}
	}
	for v, kind := range p.costKind {
		p.s[v] = reduced * math.Sqrt(mean/p.x[v])
		p.dualGap[v] = p.costs[kind] - p.s[v]
	}
}

func (p *path) measure() {
	p.gap = floats.Dot(p.x, p.s)
	copy(p.primalGap, p.rhs)
	p.subtractProduct(p.primalGap, p.x)
}

func (p *path) ratioAt(x []float64) float64 {
	numerator, denominator := 0.0, 0.0
	for v, kind := range p.costKind {
		numerator += p.numerators[kind] * x[v]
		denominator += p.denominators[kind] * x[v]
	}
	return numerator / denominator
}

// followRatio is a step of Dinkelbach's method, which need not wait for the search to end.
func (p *path) followRatio() {
	if !p.objective.isRatio() {
		return
	}
	ratio := p.ratioAt(p.x)
	for v, kind := range p.costKind {
		p.dualGap[v] -= (ratio - p.ratio) * p.denominators[kind]
	}
	p.ratio = ratio
	floats.AddScaledTo(p.costs, p.numerators, -ratio, p.denominators)
}

// predict aims straight at the optimum.
func (p *path) predict() {
	m := &p.step
	for v, x := range p.x {
		p.targets[v], m.x[v] = -x*p.s[v], -x-p.scaling[v]*p.dualGap[v]
	}
	clear(m.y)
	p.direct(m)
}

// correct bends the predicted move towards the central path, by as much as that fell short.
func (p *path) correct() {
	m, reached := &p.step, 0.0
	primal, dual := min(1, m.primal), min(1, m.dual)
	for v, x := range p.x {
		reached += (x + primal*m.x[v]) * (p.s[v] + dual*m.s[v])
	}
	left := min(1, reached/p.gap)
	centre := left * left * left * p.gap / float64(len(p.x))
	// The second-order term of a move that is cut very short would throw the search far off.
	trust := min(1, 2*math.Sqrt(primal*dual))
	for v, s := range p.s {
		change := centre - trust*m.x[v]*m.s[v]
		p.targets[v] += change
		m.x[v] += change / s
	}
	p.direct(m)
	const mostRounds = 4
	for round := 0; round < min(1+int(p.pattern.Work()/p.passWork()/2), mostRounds); round++ {
		if !p.recentre(centre) {
			return
		}
	}
}

// recentre lengthens the move by evening out the products that a longer one would leave
// (Gondzio 1996). It reports whether it could.
func (p *path) recentre(centre float64) bool {
	const longEnough, longer, spread = 0.9, 0.3, 10
	m := &p.step
	if min(m.primal, m.dual) > longEnough {
		return false
	}
	primal, dual := min(1, m.primal+longer), min(1, m.dual+longer)
	copy(p.other.x, m.x)
	copy(p.other.y, m.y)
	for v, x := range p.x {
		product := (x + primal*m.x[v]) * (p.s[v] + dual*m.s[v])
		if product < centre/spread || product > centre*spread {
			change := max(-centre*spread, max(centre/spread, min(product, centre*spread))-product)
			p.targets[v] += change
			p.other.x[v] += change / p.s[v]
		}
	}
	p.direct(&p.other)
	if min(1, p.other.primal)+min(1, p.other.dual) < min(1, m.primal)+min(1, m.dual)+longer/10 {
		return false
	}
	p.step, p.other = p.other, p.step
	return true
}

// advance takes the move, stopping the further short of zero the shorter it is.
func (p *path) advance() {
	const least, most = 0.95, 0.999
	m := &p.step
	share := max(least, min(most, m.primal, m.dual))
	primal, dual := min(1, share*m.primal), min(1, share*m.dual)
	floats.AddScaled(p.x, primal, m.x)
	floats.AddScaled(p.s, dual, m.s)
	floats.AddScaled(p.y, dual, m.y)
	floats.Scale(1-dual, p.dualGap)
}
