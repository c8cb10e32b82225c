package trials

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"github.com/ivbounds/ivbounds/table"
)

// A Forecast is the population that a planned trial is expected to meet.
type Forecast struct {
	// Expected has the probabilities of its cells, arms' shares included.
	Expected *table.Table
	// Compliant has the same if everyone took the treatment of their arm: the
	// first in the first arm, and so on. It may be nil.
	Compliant *table.Table
	// Sampled is set if StandInSize people stand in for a continuous model's population.
	Sampled bool

	// model is nil unless the forecast is a trial's, whose truth is known.
	model *anatomy
}

// Rates describe a two-arm trial with a binary outcome and no defiers.
// All but the first three may be nil.
type Rates struct {
	// Compliance is the share of the treatment arm who take the treatment.
	Compliance *big.Rat
	// RiskUntreated and RiskTreated are P(Y=1) among compliers.
	RiskUntreated, RiskTreated *big.Rat
	// Contamination is the share of the control arm who take the treatment anyway.
	Contamination *big.Rat
	// RiskNeverTakers is P(Y=1) in those who refuse the treatment, by default
	// RiskUntreated. RiskAlwaysTakers is that in those who take it anyway, by default RiskTreated.
	RiskNeverTakers, RiskAlwaysTakers *big.Rat
	// Ratio is the treatment arm's size over the control arm's, by default 1.
	Ratio *big.Rat
}

func complement(share *big.Rat) *big.Rat { return new(big.Rat).Sub(big.NewRat(1, 1), share) }

func product(factors ...*big.Rat) *big.Rat {
	result := big.NewRat(1, 1)
	for _, f := range factors {
		result.Mul(result, f)
	}
	return result
}

func isShare(r *big.Rat) bool { return r != nil && r.Sign() >= 0 && complement(r).Sign() >= 0 }

// Forecast returns the population that the rates describe. With better
// compliance, those won over have the compliers' risks.
func (r Rates) Forecast() (Forecast, error) {
	r.Contamination, r.Ratio = cmp.Or(r.Contamination, new(big.Rat)), cmp.Or(r.Ratio, big.NewRat(1, 1))
	r.RiskNeverTakers, r.RiskAlwaysTakers = cmp.Or(r.RiskNeverTakers, r.RiskUntreated), cmp.Or(r.RiskAlwaysTakers, r.RiskTreated)
	for _, share := range []*big.Rat{r.Compliance, r.RiskUntreated, r.RiskTreated, r.Contamination, r.RiskNeverTakers, r.RiskAlwaysTakers} {
		if !isShare(share) {
			return Forecast{}, errors.New("compliance, contamination and the risks must each be from 0 to 1")
		}
	}
	if r.Compliance.Cmp(r.Contamination) < 0 {
		return Forecast{}, errors.New("contamination is above compliance, so more would be treated in the control arm than in the treatment arm")
	}
	if r.Ratio.Sign() <= 0 {
		return Forecast{}, errors.New("the allocation ratio must be above 0")
	}
	expected, err := r.table()
	if err != nil {
		return Forecast{}, err
	}
	r.Compliance, r.Contamination = big.NewRat(1, 1), new(big.Rat)
	compliant, err := r.table()
	return Forecast{Expected: expected, Compliant: compliant}, err
}

func (r Rates) table() (*table.Table, error) {
	compliers := new(big.Rat).Sub(r.Compliance, r.Contamination)
	cells := make([]*big.Rat, table.Binary.Cells())
	for i := range cells {
		cells[i] = new(big.Rat)
	}
	control := new(big.Rat).Add(big.NewRat(1, 1), r.Ratio)
	control.Inv(control)
	for z, arm := range [2]*big.Rat{control, complement(control)} {
		add := func(x int, share, risk *big.Rat) {
			for y, chance := range [2]*big.Rat{complement(risk), risk} {
				cell := cells[4*z+2*x+y]
				cell.Add(cell, product(arm, share, chance))
			}
		}
		add(0, complement(r.Compliance), r.RiskNeverTakers)
		add(1, r.Contamination, r.RiskAlwaysTakers)
		add(z, compliers, [2]*big.Rat{r.RiskUntreated, r.RiskTreated}[z])
	}
	return table.FromProbabilities(table.Binary, cells...)
}

// Forecast returns the trial's population. It has a compliant one too if there
// are as many arms as treatments.
func (t Trial) Forecast() (Forecast, error) {
	a, err := t.anatomy()
	if err != nil {
		return Forecast{}, err
	}
	f, shape := Forecast{Expected: a.population, Sampled: a.sampled, model: &a}, a.population.Shape()
	if shape.Arms != shape.Treatments {
		return f, nil
	}
	if f.Compliant, err = table.New(f.Expected.Z, f.Expected.X, f.Expected.Y, table.Variable{}); err != nil {
		return Forecast{}, err
	}
	for _, kind := range a.types {
		for z, weight := range kind.Arms {
			if err := f.Compliant.AddProbability(table.Cell{Z: z, X: z, Y: kind.Responds[z*shape.Treatments+z]}, weight); err != nil {
				return Forecast{}, err
			}
		}
	}
	return f, nil
}

// population returns the forecast with a share of its noncompliance removed,
// and then with a share of its outcomes lost at random.
func (f Forecast) population(removed, dropout *big.Rat) (*table.Table, error) {
	t, err := table.New(f.Expected.Z, f.Expected.X, f.Expected.Y, f.Expected.Strata)
	if err != nil {
		return nil, err
	}
	for c := range f.Expected.Cells() {
		weight := product(f.Expected.Weight(c), complement(removed))
		if removed.Sign() > 0 {
			weight.Add(weight, product(f.Compliant.Weight(c), removed))
		}
		lost := table.Cell{Stratum: c.Stratum, Z: c.Z, X: c.X, Y: table.Missing}
		if err := t.AddProbability(c, product(weight, complement(dropout))); err != nil {
			return nil, err
		}
		if dropout.Sign() > 0 {
			if err := t.AddProbability(lost, product(weight, dropout)); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

func (f Forecast) check() error {
	switch {
	case f.Expected == nil:
		return errors.New("the forecast has no table")
	case f.Expected.TwoSample() || f.Expected.Prevalence() != nil || f.Expected.NumStrata() > 1:
		return errors.New("a plan is for a plain trial: one sample, with no strata")
	case f.Compliant != nil && (f.Compliant.Shape() != f.Expected.Shape() || f.Expected.Shape().Arms != f.Expected.Shape().Treatments):
		return fmt.Errorf("a compliant table needs the shape of the expected one, %v, with an arm for each treatment", f.Expected.Shape())
	}
	return nil
}

// adherence returns the share of each arm who take the treatment of that arm.
func adherence(population *table.Table) []float64 {
	var shares []float64
	for _, arm := range population.Samples() {
		took := new(big.Rat)
		for _, c := range arm.Cells {
			if c.X == c.Z {
				took.Add(took, population.Weight(c))
			}
		}
		share, _ := took.Quo(took, arm.Total).Float64()
		shares = append(shares, share)
	}
	return shares
}
