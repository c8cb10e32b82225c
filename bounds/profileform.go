package bounds

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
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
	program *Program
	*part
	profiles []response.Profile
	arms     []arm // one for each sample
	rows     int
	starts   [2]lp.Basis
}

type arm struct {
	sample
	*roadMap
	rounded []rounded // the cells' shares
	costRow int       // or 0 if the arm adds no cost
}

// profileForm returns nil if the form does not apply, or the form of types promises to be quicker.
func (p *Program) profileForm(part *part, question response.Ratio) *profileForm {
	if p.region != nil || p.problem.MissingWithin != nil || len(p.space.Limits()) > 0 || p.problem.Table.TwoSample() || !p.generatesColumns() {
		return nil
	}
	occupied := 0
	for _, s := range part.samples {
		for i := range s.Cells {
			occupied += s.shares.Num[i].Sign()
		}
	}
	// Below this size the form of types is as quick, and warm-starts better.
	const smallest = 16
	if len(part.samples)*len(part.samples[0].Cells) <= smallest {
		return nil
	}
	// A long outcome scale has so many cuts that they converge slowly. That is
	// worth bearing only if the arms are about as many as its levels.
	const longScale = 12
	if shape := p.problem.Table.Shape(); shape.Outcomes >= longScale && 2*shape.Outcomes >= 3*shape.Arms {
		return nil
	}
	// The other form has a row for each occupied cell, and slows with every arm.
	most := occupied * max(2, len(part.samples)) / 2
	profiles, ok := p.space.Profiles(min(most, lp.MaxRows), p.quantities(question, part.strata[0])...)
	if !ok || len(profiles) == 0 {
		return nil
	}
	f := &profileForm{program: p, part: part, profiles: profiles, rows: len(profiles)}
	var plain *roadMap // shared by the arms that are free and complete
	for _, s := range part.samples {
		a := arm{sample: s, roadMap: plain, rounded: make([]rounded, len(s.Cells))}
		if isPlain := profiles[0].Type[s.Z] == response.Free && !slices.ContainsFunc(s.Cells, table.Cell.Partial); !isPlain {
			a.roadMap = f.roads(s)
		} else if plain == nil {
			plain = f.roads(s)
			a.roadMap = plain
		}
		for i := range a.rounded {
			a.rounded[i] = rounded(s.shares.Float(i))
		}
		if slices.ContainsFunc(a.routes, func(r route) bool { return f.extras(s, r) != nil }) {
			a.costRow, f.rows = f.rows, f.rows+1
		}
		f.arms = append(f.arms, a)
	}
	if f.rows > lp.MaxRows {
		return nil
	}
	return f
}

func (f *profileForm) roads(s sample) *roadMap {
	shape := f.program.problem.Table.Shape()
	inArm := shape.Treatments * shape.Outcomes
	recorded := make([][]int32, inArm)
	for i, c := range s.Cells {
		admitted(shape, c, func(cell int) { recorded[cell%inArm] = append(recorded[cell%inArm], int32(i)) })
	}
	roads := &roadMap{cells: len(s.Cells), first: []int32{0}}
	for i, profile := range f.profiles {
		for x, y := range profile.Type[shape.Arms:] {
			if taken := profile.Type[s.Z]; taken == response.Free || int(taken) == x {
				for _, cell := range recorded[x*shape.Outcomes+int(y)] {
					roads.routes = append(roads.routes, route{int32(i), int32(x), cell})
				}
			}
		}
		roads.first = append(roads.first, int32(len(roads.routes)))
	}
	return roads
}

// extras returns what a route adds to the numerator and denominator, or nil.
func (f *profileForm) extras(s sample, r route) []*big.Rat {
	extras := f.profiles[r.profile].Extras
	if extras == nil {
		return nil
	}
	return extras[s.Z*len(f.program.problem.Table.X.Levels)+int(r.treatment)]
}

func (f *profileForm) concurrent() bool { return f.rows*len(f.arms) > 100 && !f.exclusive() }
func (f *profileForm) exclusive() bool  { return f.rows > maxRowsTwice }

func (f *profileForm) minimise(ctx context.Context, side int, o objective, near bool) (solution, error) {
	source, rhs := f.source(o)
	if !near {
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

// flows calls visit with each route that the optimum uses in an arm, and its share of everyone.
func (s profileSolution) flows(i int, visit func(r route, share *big.Rat)) {
	var t transport[whole]
	s.transportExactly(&t, s.Duals, i)
	den := new(big.Int).Mul(s.Duals.Den, s.arms[i].shares.Den)
	for r, flow := range t.flows {
		if flow.value().Sign() != 0 {
			visit(t.routes[r], new(big.Rat).SetFrac(flow.n, den))
		}
	}
}

func (s profileSolution) mean(quantity int) *big.Rat {
	values := make([]*big.Rat, s.rows)
	for i, profile := range s.profiles {
		values[i] = profile.Values[quantity]
	}
	mean := s.Duals.Dot(lp.NewVector(values))
	mean.Neg(mean)
	for i, a := range s.arms {
		if a.costRow == 0 {
			continue
		}
		s.flows(i, func(r route, share *big.Rat) {
			if extras := s.extras(a.sample, r); extras != nil {
				mean.Add(mean, share.Mul(share, extras[quantity]))
			}
		})
	}
	return mean
}

func (s profileSolution) witness() *Population {
	shape := s.program.problem.Table.Shape()
	groups := make([]Group, len(s.profiles))
	for i, profile := range s.profiles {
		groups[i] = Group{s.strata[0], new(big.Rat).Neg(s.Duals.At(i)), response.Mixture{Type: slices.Clone(profile.Type)}}
	}
	w := new(Population)
	for i, a := range s.arms {
		splits := map[int32][]*big.Rat{}
		s.flows(i, func(r route, share *big.Rat) {
			if splits[r.profile] == nil {
				splits[r.profile] = slices.Repeat([]*big.Rat{zero}, shape.Treatments)
			}
			group, split := groups[r.profile], &splits[r.profile][r.treatment]
			*split = new(big.Rat).Add(*split, new(big.Rat).Quo(share, group.Share))
			if seen := a.Cells[r.cell]; seen.Partial() {
				truth := seen
				truth.X, truth.Y = int(r.treatment), int(group.Type[shape.Arms+int(r.treatment)])
				w.Unrecorded = append(w.Unrecorded, Move{truth, seen, share})
			}
		})
		for profile, split := range splits {
			group := &groups[profile]
			if only := slices.IndexFunc(split, func(share *big.Rat) bool { return share.Cmp(one) == 0 }); only >= 0 {
				group.Type[a.Z] = int32(only)
			} else {
				group.Splits = append(group.Splits, split)
			}
		}
	}
	for z, next := 0, 0; z < shape.Arms; z++ {
		if next < len(s.arms) && s.arms[next].Z == z {
			next++
			continue
		}
		for _, group := range groups { // nobody is in this arm, so any treatment will do
			group.Type[z] = max(0, group.Type[z])
		}
	}
	w.Groups = slices.DeleteFunc(groups, func(g Group) bool { return g.Share.Sign() == 0 })
	return w
}

func (s profileSolution) dual() *Dual {
	multipliers, unit := s.Point, s.unit
	if s.Status == lp.Unbounded {
		multipliers, unit = s.Ray, one
	}
	weights := make([][]big.Rat, len(s.arms))
	for i, a := range s.arms {
		weights[i] = make([]big.Rat, a.cells)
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
