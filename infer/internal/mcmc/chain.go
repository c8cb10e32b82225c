package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Chain is one run of the sampler. Each sweep is a step of Chickering and
// Pearl's data augmentation, which moves by about 1/√n, and then a round of
// slice steps, whose reach does not depend on n.
type Chain struct {
	*Density
	source rand.Source
	random *rand.Rand
	// value is the state. count is the data that it sees, which may be scaled down.
	value, count []float64
	participants float64

	proposal, people, shares []float64
	small                    []smallBlock // for each block; empty for one that is not small
	slicer
	pivoter
}

// tiniestShare keeps a Dirichlet draw with a small parameter from underflowing to zero.
const tiniestShare = 1e-150

// NewChain starts a chain, with one stream of a seed's random numbers.
func NewChain(d *Density, seed, stream uint64) *Chain {
	n := len(d.factors)
	c := &Chain{
		Density: d, source: rand.NewPCG(seed, stream),
		value: make([]float64, n), count: make([]float64, n), proposal: make([]float64, n), people: make([]float64, n),
		shares: make([]float64, len(d.Columns)),
	}
	c.random = rand.New(c.source)
	c.rate, c.scale = make([]float64, n), make([]float64, n)
	c.findSmallBlocks()
	copy(c.value, d.start)
	c.complete(c.value)
	return c
}

// scaleData lets the chain see a fraction of each count: 0 for the prior, 1 for the posterior.
func (c *Chain) scaleData(fraction float64) {
	c.participants = 0
	for j, f := range c.factors {
		c.count[j] = math.Round(f.count * fraction)
		c.participants += c.count[j]
	}
}

// warmUpSweeps is the length of each half of the warm-up. Separate strata pivot
// as well, and if they are small they need only sweepsPerVariable.
const warmUpSweeps, sweepsPerVariable = 300, 5

// WarmUp readies the chain for the prior (data = 0) or the posterior (data = 1). It brings in the
// data gradually: the posterior of a large trial is so narrow that the walk to it would be long.
func (c *Chain) WarmUp(ctx context.Context, data float64) error {
	c.scaleData(data)
	participants, half := 1.0, warmUpSweeps
	for _, b := range c.blocks {
		participants = max(participants, sumAt(c.count, b.variables))
	}
	if _, tied, _ := c.Size(); len(c.blocks) > 1 {
		half = min(half, sweepsPerVariable*tied)
	}
	for i := range 2 * half {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.scaleData(data * math.Pow(participants, min(float64(i)/float64(half)-1, 0)))
		c.Sweep()
	}
	return nil
}

// Sweep makes each kind of move once.
func (c *Chain) Sweep() {
	augmented := c.Augment()
	if c.participants == 0 && c.limits == nil {
		return // that was an independent draw
	}
	// Augmentation redraws any share that is too small to hold one participant.
	negligible := 0.0
	if c.limits == nil && augmented {
		negligible = 0.01 / (c.participants + 100)
	}
	c.Slice(negligible)
	c.Pivot()
}

// Augment imputes each participant's response type and draws a population given
// those types. A population that breaks a limit is refused, which is the
// Metropolis–Hastings rule for a truncated prior.
func (c *Chain) Augment() bool {
	if slices.ContainsFunc(c.limits, func(l limitRow) bool { return l.slack < 0 }) {
		return false
	}
	clear(c.people)
	for _, g := range c.partial {
		c.allocate(c.count[g.variable], g.from)
	}
	for _, cell := range c.cells {
		c.people[cell.kept] = c.count[cell.kept]
		n := c.count[cell.kept]
		for _, j := range cell.lost {
			n += c.people[j]
		}
		c.allocate(n, cell.classes)
	}
	for _, classes := range c.strata {
		c.drawShares(c.proposal, 1, classes)
	}
	if !c.complete(c.proposal) {
		return false
	}
	c.value, c.proposal = c.proposal, c.value
	return true
}

// complete fills in the other variables of a state from its classes' shares,
// drawing how each cell is recorded. It reports whether the limits hold.
func (c *Chain) complete(v []float64) bool {
	for _, limit := range c.limits {
		if limit.slack < 0 {
			continue
		}
		v[limit.slack] = 0
		for j, excess := range limit.excess {
			v[limit.slack] -= excess * v[j]
		}
		if v[limit.slack] <= 0 {
			return false
		}
	}
	for _, cell := range c.cells {
		v[cell.total] = sumAt(v, cell.classes)
		if cell.lost != nil {
			var parts [4]int // recorded in full, or lacking X, Y or both
			c.drawShares(v, v[cell.total], append(append(parts[:0], cell.kept), cell.lost...))
		}
	}
	for _, g := range c.partial {
		v[g.variable] = sumAt(v, g.from)
	}
	return true
}

func sumAt(v []float64, at []int) float64 {
	sum := 0.0
	for _, j := range at {
		sum += v[j]
	}
	return sum
}

// drawShares divides total among some variables by their Dirichlet posterior.
func (c *Chain) drawShares(v []float64, total float64, among []int) {
	for _, j := range among {
		v[j] = max(c.gamma(c.factors[j].prior+c.people[j]), tiniestShare)
	}
	scale := total / sumAt(v, among)
	for _, j := range among {
		v[j] *= scale
	}
}

// Population draws each type's share, given those of the classes. The slice is reused.
func (c *Chain) Population() []float64 {
	for v, class := range c.classes {
		if len(class) == 1 {
			c.shares[class[0]] = c.value[v]
			continue
		}
		for _, j := range class {
			c.shares[j] = max(c.gamma(c.Weights[j]), tiniestShare)
		}
		scale := c.value[v] / sumAt(c.shares, class)
		for _, j := range class {
			c.shares[j] *= scale
		}
	}
	return c.shares
}

// gamma draws from the gamma distribution. Below a shape of 1 it rejects from x^(shape−1) up
// to 1 and exp(−x) beyond (Ahrens and Dieter's algorithm GS), which mostly costs one exponential.
func (c *Chain) gamma(shape float64) float64 {
	if shape >= 1 {
		return distuv.Gamma{Alpha: shape, Beta: 1, Src: c.source}.Rand()
	}
	for {
		var x, penalty float64
		if c.random.Float64()*(math.E+shape) < math.E {
			x = math.Exp(-c.random.ExpFloat64() / shape)
			penalty = x
		} else {
			x = 1 + c.random.ExpFloat64()
			penalty = (1 - shape) * math.Log(x)
		}
		if c.random.ExpFloat64() >= penalty {
			return x
		}
	}
}

// allocate shares n people among some variables at random, in proportion to their
// values. Halving the list passes quickly over the many that get nobody.
func (c *Chain) allocate(n float64, among []int) {
	if n == 0 {
		return
	}
	if len(among) == 1 {
		c.people[among[0]] += n
		return
	}
	left, right := among[:len(among)/2], among[len(among)/2:]
	share := sumAt(c.value, left)
	k := c.binomial(n, share/(share+sumAt(c.value, right)))
	c.allocate(k, left)
	c.allocate(n-k, right)
}

// binomial draws the middle of n uniform numbers until few enough are left for
// gonum's sampler, whose log-gamma terms lose their digits in the billions.
func (c *Chain) binomial(n, p float64) float64 {
	const fewExpected = 30
	switch {
	case n*p < fewExpected && p <= 0.5:
		return c.binomialByInversion(n, p)
	case n*(1-p) < fewExpected:
		return n - c.binomialByInversion(n, 1-p)
	}
	below := 0.0
	for n > 1e9 {
		rank := math.Floor(n / 2)
		left := c.gamma(rank)
		if middle := left / (left + c.gamma(n+1-rank)); middle <= p {
			below, n, p = below+rank, n-rank, (p-middle)/(1-middle)
		} else {
			n, p = rank-1, p/middle
		}
	}
	return below + distuv.Binomial{N: n, P: p, Src: c.source}.Rand()
}

func (c *Chain) binomialByInversion(n, p float64) float64 {
	u := c.random.Float64()
	if u <= 1-n*p { // which is below the chance of none
		return 0
	}
	mass, odds := math.Exp(n*math.Log1p(-p)), p/(1-p)
	k := 0.0
	for ; u > mass && mass > 0 && k < n; k++ {
		u -= mass
		mass *= odds * (n - k) / (k + 1)
	}
	return k
}

// LogLikelihood is that of the state, less a constant that keeps it small.
func (c *Chain) LogLikelihood() float64 {
	sum := 0.0
	for j, n := range c.count {
		if n > 0 {
			sum += n * math.Log(c.value[j]*c.participants/n)
		}
	}
	return sum
}
