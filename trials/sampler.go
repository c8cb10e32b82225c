package trials

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/table"
)

// A Sampler draws trials from a population. It is safe for concurrent use.
type Sampler struct {
	population *table.Table
	cells      []table.Cell
	shares     multinomial
}

// NewSampler returns a sampler that draws each participant from the table's
// cells in proportion to their weights, so the arms' sizes are random too.
func NewSampler(population *table.Table) *Sampler {
	s := &Sampler{population: population}
	var weights []*big.Rat
	for c := range population.Cells() {
		s.cells, weights = append(s.cells, c), append(weights, population.Weight(c))
	}
	s.shares = newMultinomial(weights)
	return s
}

// Counts draws n participants, and appends to counts the number in each of the
// population's cells, in the order of [table.Table.Cells].
func (s *Sampler) Counts(counts []int64, random *rand.Rand, n int64) []int64 {
	return s.shares.draw(counts, random, n)
}

// Draw returns the counts of n participants, with the population's labels.
func (s *Sampler) Draw(random *rand.Rand, n int64) (*table.Table, error) {
	if err := checkParticipants(n); err != nil {
		return nil, err
	}
	p := s.population
	t, err := table.New(p.Z, p.X, p.Y, p.Strata)
	if err != nil {
		return nil, err
	}
	for i, count := range s.Counts(nil, random, n) {
		if err := t.Add(s.cells[i], count); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func checkParticipants(n int64) error {
	if n < 1 || n > table.MaxParticipants {
		return fmt.Errorf("the number of participants must be from 1 to %d", int64(table.MaxParticipants))
	}
	return nil
}

// A multinomial holds each cell's probability given that no earlier cell is
// chosen. The last possible cell has exactly 1, so nobody lands in an impossible one.
type multinomial []float64

func newMultinomial(weights []*big.Rat) multinomial {
	m := make(multinomial, len(weights))
	// A big.Float has the range for any weight, and spares reducing fractions.
	var rest, weight big.Float
	rest.SetPrec(64)
	weight.SetPrec(64)
	for i, w := range slices.Backward(weights) {
		if w.Sign() > 0 {
			rest.Add(&rest, weight.SetRat(w))
			m[i], _ = weight.Quo(&weight, &rest).Float64()
		}
	}
	return m
}

func (m multinomial) draw(counts []int64, random *rand.Rand, n int64) []int64 {
	for _, p := range m {
		count := binomial(random, n, p)
		counts, n = append(counts, count), n-count
	}
	return counts
}

// binomial counts how many of n uniform numbers fall below p. The kth smallest
// of them has a beta distribution, and drawing it near p settles all on one
// side of it, which leaves about the square root of the expected count to go.
// Unlike rejection methods, this subtracts no large logarithms, so it stays
// accurate for any n.
func binomial(random *rand.Rand, n int64, p float64) int64 {
	switch expected := float64(n) * p; {
	case n <= 0 || p <= 0:
		return 0
	case p > 0.5:
		return n - binomial(random, n, 1-p)
	case expected > 16:
		k := int64(expected)
		kth := distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1), Src: random}.Rand()
		if kth < p {
			return k + binomial(random, n-k, (p-kth)/(1-kth))
		}
		return binomial(random, k-1, p/kth)
	}
	// Few are expected, so skip from one to the next by geometric gaps.
	rate, left := -math.Log1p(-p), float64(n)
	for count := int64(0); ; count++ {
		gap := math.Floor(random.ExpFloat64() / rate)
		if gap >= left {
			return count
		}
		left -= gap + 1
	}
}
