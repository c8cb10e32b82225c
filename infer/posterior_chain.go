package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A chain is one run of the sampler. Each sweep is a step of Chickering and
// Pearl's data augmentation, which moves by about 1/√n, and then a round of
// slides, whose reach does not depend on n.
type chain struct {
	*density
	source rand.Source
	random *rand.Rand
	// value is the state. count is the data that it sees, which may be scaled down.
	value, count []float64
	participants float64

	proposal, people, shares []float64
	slider
}

// tiniestShare keeps a Dirichlet draw with a small parameter from underflowing to zero.
const tiniestShare = 1e-150

func newChain(d *density, seed, stream uint64) *chain {
	n := len(d.factors)
	c := &chain{
		density: d, source: rand.NewPCG(seed, stream),
		value: make([]float64, n), count: make([]float64, n), proposal: make([]float64, n), people: make([]float64, n),
		shares: make([]float64, len(d.columns)),
	}
	c.random = rand.New(c.source)
	copy(c.value, d.start)
	c.complete(c.value)
	return c
}

// scaleData lets the chain see a fraction of each count: 0 for the prior, 1 for the posterior.
func (c *chain) scaleData(fraction float64) {
	c.participants = 0
	for j, f := range c.factors {
		c.count[j] = math.Round(f.count * fraction)
		c.participants += c.count[j]
	}
}

func (c *chain) sweep() {
	augmented := c.augment()
	if c.participants == 0 && c.limits == nil {
		return // that was an independent draw
	}
	// Augmentation redraws any share that is too small to hold one participant.
	negligible := 0.0
	if c.limits == nil && augmented {
		negligible = 0.01 / (c.participants + 100)
	}
	for _, b := range c.blocks {
		c.slideBlock(b, negligible)
	}
}

// augment deals each participant a response type and draws a population given
// those types. A population that breaks a limit is refused, which is the
// Metropolis–Hastings rule for a truncated prior.
func (c *chain) augment() bool {
	if slices.ContainsFunc(c.limits, func(l limitRow) bool { return l.slack < 0 }) {
		return false
	}
	clear(c.people)
	for _, g := range c.gaps {
		c.deal(c.count[g.variable], g.from)
	}
	for _, cell := range c.cells {
		c.people[cell.kept] = c.count[cell.kept]
		n := c.count[cell.kept]
		for _, j := range cell.lost {
			n += c.people[j]
		}
		c.deal(n, cell.kinds)
	}
	for _, kinds := range c.strata {
		c.drawShares(c.proposal, 1, kinds)
	}
	if !c.complete(c.proposal) {
		return false
	}
	c.value, c.proposal = c.proposal, c.value
	return true
}

// complete fills in the other variables of a state from its kinds' shares,
// drawing how each cell is recorded. It reports whether the limits hold.
func (c *chain) complete(v []float64) bool {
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
		v[cell.total] = sumAt(v, cell.kinds)
		if cell.lost != nil {
			var parts [4]int // recorded in full, or lacking X, Y or both
			c.drawShares(v, v[cell.total], append(append(parts[:0], cell.kept), cell.lost...))
		}
	}
	for _, g := range c.gaps {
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
func (c *chain) drawShares(v []float64, total float64, among []int) {
	for _, j := range among {
		v[j] = max(c.gamma(c.factors[j].prior+c.people[j]), tiniestShare)
	}
	scale := total / sumAt(v, among)
	for _, j := range among {
		v[j] *= scale
	}
}

// population draws each type's share, given those of the kinds. The slice is reused.
func (c *chain) population() []float64 {
	for v, kind := range c.kinds {
		for _, j := range kind {
			if c.shares[j] = 1; len(kind) > 1 {
				c.shares[j] = max(c.gamma(c.weights[j]), tiniestShare)
			}
		}
		scale := c.value[v] / sumAt(c.shares, kind)
		for _, j := range kind {
			c.shares[j] *= scale
		}
	}
	return c.shares
}

func (c *chain) gamma(shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: c.source}.Rand()
}

// deal shares n people among some variables at random, in proportion to their
// values. Halving the list passes quickly over the many that get nobody.
func (c *chain) deal(n float64, among []int) {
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
	c.deal(k, left)
	c.deal(n-k, right)
}

// binomial draws the middle of n uniform numbers until few enough are left for
// gonum's sampler, whose log-gamma terms lose their digits in the billions.
func (c *chain) binomial(n, p float64) float64 {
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

// logLikelihood is that of the state, less a constant that keeps it small.
func (c *chain) logLikelihood() float64 {
	sum := 0.0
	for j, n := range c.count {
		if n > 0 {
			sum += n * math.Log(c.value[j]*c.participants/n)
		}
	}
	return sum
}
