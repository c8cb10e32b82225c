package bounds

import (
	"context"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
)

// A profileForm has the law π of the profiles, in the simplest case the joint
// law of the potential outcomes, as its only unknown, however many arms there
// are. A law fits an arm if the profiles can be transported to the arm's cells.
// Each way in which that can fail is a cut, π(profiles confined to S) ≤ P(S) for
// a set S of cells.
//
// Cuts are generated as the columns of the dual program. It has a row for each
// profile, whose dual is −π.
type profileForm struct {
	*trial
	profiles []response.Type
	// values has the numerator and denominator of each profile.
	values [][2]*big.Rat
	roads  []*roadMap // one for each sample
	starts [2]lp.Basis
}

// profileForm returns nil if the profiles are more than most, or than the occupied cells.
func (t *trial) profileForm(most int) *profileForm {
	if most == 0 {
		return nil
	}
	profiles := t.separation.Profiles(min(most, t.occupied), response.Evidence{Banned: t.banned, Compulsory: t.program.compulsory(t.part)})
	if profiles == nil {
		return nil
	}
	f := &profileForm{trial: t, profiles: profiles, roads: t.roadMaps(profiles)}
	for _, profile := range profiles {
		f.values = append(f.values, [2]*big.Rat{t.quantities[numerator].Exact(profile), t.quantities[denominator].Exact(profile)})
	}
	return f
}

func (f *profileForm) concurrent() bool { return len(f.profiles)*len(f.arms) > 100 }
func (f *profileForm) exclusive() bool  { return false }

func (f *profileForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	source, rhs := f.source(o)
	if !near || f.starts[side] == nil {
		f.starts[side] = source.start(rhs)
	}
	solved, err := f.program.solve(ctx, rhs, source, f.starts[side])
	if err != nil {
		return nil, err
	}
	f.starts[side] = solved.Basis
	return profileSolution{source, solved}, nil
}

// A profileSolution reads the dual program's solution. If that is unbounded,
// no population fits.
type profileSolution struct {
	*cutSource
	*lp.Solution
}

func (s profileSolution) value() *big.Rat {
	if s.Status != lp.Optimal {
		return nil
	}
	value := new(big.Rat).Mul(s.Value, s.unit)
	return value.Neg(value)
}

func (s profileSolution) law() lp.Vector {
	law := lp.Vector{Num: make([]big.Int, len(s.profiles)), Den: s.Duals.Den}
	for j := range law.Num {
		law.Num[j].Neg(&s.Duals.Num[j])
	}
	return law
}

// flows returns the share of everyone on each route of a sample.
func (s profileSolution) flows(i int) lp.Vector {
	var t transport[whole]
	s.transportExactly(&t, s.Duals, i)
	flows := lp.Vector{Num: make([]big.Int, len(t.flows)), Den: new(big.Int).Mul(s.Duals.Den, s.arms[i].shares.Den)}
	for k, flow := range t.flows {
		flows.Num[k].Set(flow.value())
	}
	return flows
}

func (s profileSolution) mean(quantity int) *big.Rat {
	values := make([]*big.Rat, len(s.values))
	for j, pair := range s.values {
		values[j] = pair[quantity]
	}
	return s.law().Dot(lp.NewVector(values))
}

func (s profileSolution) witness() *Population {
	return s.population(s.profiles, s.law(), func(i int) (*roadMap, lp.Vector) { return s.roads[i], s.flows(i) })
}

func (s profileSolution) dual() *Dual {
	multipliers, unit := s.Point, s.unit
	if s.Status == lp.Unbounded {
		multipliers, unit = s.Ray, one
	}
	weights := make([][]big.Rat, len(s.arms))
	for i, a := range s.arms {
		weights[i] = make([]big.Rat, len(a.Cells))
	}
	for j, key := range multipliers.Keys {
		multiplier := multipliers.Weights.At(j)
		multiplier.Mul(multiplier, unit)
		if key[0] != fixedColumn {
			for cell, inSet := range key[2:] {
				if weight := &weights[key[1]][cell]; inSet != 0 {
					weight.Sub(weight, multiplier)
				}
			}
		} else if key[1] < firstSlack { // a constant, which any one arm's cells can carry
			multiplier.Mul(multiplier, sideSigns[key[1]-totalAbove])
			for cell := range weights[0] {
				weights[0][cell].Add(&weights[0][cell], multiplier)
			}
		}
	}
	d := new(Dual)
	for i, a := range s.arms {
		for cell, c := range a.Cells {
			if weight := &weights[i][cell]; weight.Sign() != 0 && a.shares.Num[cell].Sign() != 0 {
				d.Cells = append(d.Cells, WeightedCell{c, weight})
			}
		}
	}
	return s.program.widen(d, s.part, s.objective, s.quantities)
}
