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
// a set S of cells. If the question depends on who takes what in an arm, further
// cuts bound that arm's cost θ from below (Benders decomposition).
//
// Cuts are generated as the columns of the dual program. It has a row for each
// profile, whose dual is −π, and one for each arm with a cost, whose dual is −θ.
type profileForm struct {
	*trial
	profiles []response.Type
	// values has the numerator and denominator of each profile.
	values [][2]*big.Rat
	routed []routedArm // one for each sample
	rows   int
	starts [2]lp.Basis
}

type routedArm struct {
	*arm
	*roadMap
	// extras has what each route adds to the numerator and denominator, and
	// costRow the arm's row. Both are zero if the arm adds no cost.
	extras  [][2]*big.Rat
	costRow int
}

// profileForm returns nil if the profiles are more than most, or than the occupied cells.
func (t *trial) profileForm(most int) *profileForm {
	profiles, _ := t.separation.Profiles(min(most, t.occupied), t.banned)
	if profiles == nil || (t.hasRouteCosts() && len(profiles)+len(t.arms) > lp.MaxRows) {
		return nil
	}
	f := &profileForm{trial: t, profiles: profiles, rows: len(profiles)}
	valuesOf := func(quantities []response.Quantity, person response.Type) [2]*big.Rat {
		return [2]*big.Rat{quantities[numerator].Exact(person), quantities[denominator].Exact(person)}
	}
	for _, profile := range profiles {
		f.values = append(f.values, valuesOf(t.separation.Common, profile))
	}
	person := t.newPerson()
	for i, roads := range t.roadMaps(profiles) {
		a := routedArm{arm: &t.arms[i], roadMap: roads}
		if extras := t.separation.Extras[a.Z]; extras != nil {
			a.costRow, f.rows = f.rows, f.rows+1
			for _, r := range roads.routes {
				a.extras = append(a.extras, valuesOf(extras, t.taking(person, profiles, a.Z, r)))
			}
		}
		f.routed = append(f.routed, a)
	}
	return f
}

func (f *profileForm) concurrent() bool { return f.rows*len(f.arms) > 100 && !f.exclusive() }
func (f *profileForm) exclusive() bool  { return f.rows > maxRowsTwice }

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
	column := func(pairs [][2]*big.Rat) lp.Vector {
		values := make([]*big.Rat, len(pairs))
		for k, pair := range pairs {
			values[k] = pair[quantity]
		}
		return lp.NewVector(values)
	}
	terms := []*big.Rat{s.law().Dot(column(s.values))}
	for i, a := range s.routed {
		if a.extras != nil {
			terms = append(terms, s.flows(i).Dot(column(a.extras)))
		}
	}
	return total(terms)
}

func (s profileSolution) witness() *Population {
	return s.population(s.profiles, s.law(), func(i int) (*roadMap, lp.Vector) { return s.routed[i].roadMap, s.flows(i) })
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
			cut := s.cellWeights(key)
			for cell := range cut.Num {
				weight := &weights[key[1]][cell]
				weight.Add(weight, new(big.Rat).Mul(multiplier, cut.At(cell)))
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
	return d
}
