package iv

import (
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// observed is a table with the totals that turn its cells into probabilities.
type observed struct {
	*table.Table
	samples []table.Sample
	totals  map[table.Cell]*big.Rat // by sampleOf
	// shares has each stratum's share of the whole.
	shares []*big.Rat
}

func observe(t *table.Table) *observed {
	o := &observed{Table: t, samples: t.Samples(), totals: map[table.Cell]*big.Rat{}}
	for range t.NumStrata() {
		o.shares = append(o.shares, new(big.Rat))
	}
	whole := new(big.Rat)
	for _, s := range o.samples {
		o.totals[sampleOf(s.Cells[0])] = s.Total
		o.shares[s.Stratum].Add(o.shares[s.Stratum], s.Total)
	}
	for _, share := range o.shares {
		whole.Add(whole, share)
	}
	for _, share := range o.shares {
		if share.Sign() > 0 {
			share.Quo(share, whole)
		}
	}
	return o
}

// sampleOf is the same for all cells of one sample.
func sampleOf(c table.Cell) table.Cell {
	if c.X != table.Unmeasured {
		c.X = 0
	}
	if c.Y != table.Unmeasured {
		c.Y = 0
	}
	return c
}

// probability returns a cell's share of its sample, which is 0 if that is empty.
func (o *observed) probability(c table.Cell) *big.Rat {
	weight := o.Weight(c)
	if weight.Sign() == 0 {
		return weight
	}
	return weight.Quo(weight, o.totals[sampleOf(c)])
}

// roughWeight is a cell's weight, rounded.
func (o *observed) roughWeight(c table.Cell) float64 {
	if o.HasCounts() && o.Prevalence() == nil {
		return float64(o.Count(c))
	}
	return lp.Float(o.Weight(c))
}

// plainBinary reports whether the table is eight cells and nothing else, with both arms used.
func (o *observed) plainBinary() bool {
	return o.Shape() == table.Binary && o.NumStrata() == 1 && len(o.samples) == 2 && !o.TwoSample() && !o.HasMissing()
}

// sizesUnknown reports whether the table gives probabilities within each arm,
// and so says nothing of the arms' sizes.
func (o *observed) sizesUnknown() bool {
	if o.HasCounts() || len(o.samples) < 2 {
		return false
	}
	for _, s := range o.samples {
		if total, _ := s.Total.Float64(); total < 0.9 || total > 1.1 {
			return false
		}
	}
	return true
}

// rebuilt returns a table with the same X, Y and strata, with each cell moved
// and its weight multiplied as change says.
func (o *observed) rebuilt(z table.Variable, change func(table.Cell) (table.Cell, int64)) (*table.Table, error) {
	t, err := table.New(z, o.X, o.Y, o.Strata)
	if err != nil {
		return nil, err
	}
	for c := range o.Cells() {
		to, factor := change(c)
		if o.HasCounts() {
			err = t.Add(to, factor*o.Count(c))
		} else {
			err = t.AddProbability(to, new(big.Rat).Mul(o.Weight(c), big.NewRat(factor, 1)))
		}
		if err != nil {
			return nil, err
		}
	}
	if o.Prevalence() != nil {
		return t.WithPrevalence(o.Prevalence())
	}
	return t, nil
}
