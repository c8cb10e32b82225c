package table

import (
	"errors"
	"fmt"
	"math/big"
)

// A Design says how a table's numbers came about, and so what can be said of
// their sampling error.
type Design struct {
	// WithinArms marks probabilities that are given within each arm, and so say
	// nothing of the arms' sizes.
	WithinArms bool `json:"within_arms,omitempty"`
	// Cluster, Weight and Covariates name the columns that held the unit of
	// randomisation, the sampling weights and the baseline covariates, if any did.
	Cluster    string   `json:"cluster,omitempty"`
	Weight     string   `json:"weight,omitempty"`
	Covariates []string `json:"covariates,omitempty"`
	// Clusters is the number of clusters.
	Clusters int `json:"clusters,omitempty"`
	// Scale is set if the levels of Y are knots of a measurement or a time to an event.
	Scale *Scale `json:"scale,omitempty"`

	counted, twoSample bool
	// estimated is set if the cells' weights are not counts of people in cells.
	estimated  bool
	prevalence *big.Rat
}

// HasCounts reports whether the table holds counts and not probabilities.
func (d *Design) HasCounts() bool { return d.counted }

// TwoSample reports whether X and Y were measured in separate samples.
func (d *Design) TwoSample() bool { return d.twoSample }

// Prevalence is the population's share at the highest outcome level for
// case-control data, and otherwise nil.
func (d *Design) Prevalence() *big.Rat { return d.prevalence }

// Weighted reports whether the participants have sampling weights.
func (d *Design) Weighted() bool { return d.Weight != "" }

// Estimated reports whether participants are spread over several cells, as on knots
// or by imputation. [Table.Vectors] says how.
func (d *Design) Estimated() bool { return d.estimated }

// Tallied reports whether each cell's weight is its count.
func (d *Design) Tallied() bool {
	return d.counted && d.prevalence == nil && !d.Weighted() && !d.estimated
}

// Multinomial reports whether each [Sample] is a count of independent
// participants, so that the cells alone give the sampling error.
func (d *Design) Multinomial() bool {
	return d.Tallied() && d.Cluster == "" && len(d.Covariates) == 0
}

// WithPrevalence reads t as case-control data: it returns a table whose
// weights give the cases, those at the highest outcome level, this share of
// the population. The counts stay as they were.
func (t *Table) WithPrevalence(prevalence *big.Rat) (*Table, error) {
	one := big.NewRat(1, 1)
	if prevalence.Sign() <= 0 || prevalence.Cmp(one) >= 0 {
		return nil, fmt.Errorf("the prevalence %s must lie strictly between 0 and 1", prevalence.RatString())
	}
	if t.Scale != nil {
		return nil, errors.New("case-control data need a categorical outcome")
	}
	if t.Weighted() {
		return nil, errors.New("case-control data cannot have sampling weights too; fold the sampling of cases into the weights")
	}
	sampled := *t
	if t.counts != nil {
		sampled.weights = nil
	}
	isCase := func(c Cell) int {
		if c.Y == len(t.Y.Levels)-1 {
			return 1
		}
		return 0
	}
	var totals [2]big.Rat
	for c := range t.Cells() {
		if c.Y < 0 {
			return nil, errors.New("case-control data need every participant's outcome, since it decided who was sampled")
		}
		totals[isCase(c)].Add(&totals[isCase(c)], sampled.Weight(c))
	}
	if totals[0].Sign() == 0 || totals[1].Sign() == 0 {
		return nil, errors.New("case-control data need both cases and controls")
	}
	shares := [2]*big.Rat{new(big.Rat).Sub(one, prevalence), prevalence}
	weighted := *t
	weighted.prevalence, weighted.weights = prevalence, make([]*big.Rat, t.storage())
	for c := range t.Cells() {
		w := sampled.Weight(c)
		weighted.weights[t.index(c)] = w.Quo(w.Mul(w, shares[isCase(c)]), &totals[isCase(c)])
	}
	return &weighted, nil
}
