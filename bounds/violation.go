package bounds

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// An Inequality says that Σ weight · P(cell | its arm and stratum) is at most
// AtMost in every population that the model and assumptions allow. Its weights
// are positive integers.
type Inequality struct {
	Terms  []WeightedCell
	AtMost *big.Rat
	// Observed is the sum in the data.
	Observed *big.Rat
	// Certificate proves to [Program.Verify] that no population fits.
	Certificate *Certificate
}

// Violation returns a testable implication of the model that the data violate,
// made as short as a modest search can, or nil if some population fits.
func (p *Program) Violation(ctx context.Context) (*Inequality, error) {
	if p.region != nil {
		return nil, errors.New("a region has no data to violate an inequality")
	}
	if feasible, err := p.Feasible(ctx); feasible || err != nil {
		return nil, err
	}
	dual := p.conflict.dual()
	v, err := p.newViolation(dual)
	if err != nil {
		return nil, err
	}
	v.lift(dual)
	if err := v.shorten(ctx); err != nil {
		return nil, err
	}
	v.makeIntegers()
	inequality := &Inequality{Certificate: &Certificate{Incompatible: dual}}
	inequality.Observed, inequality.AtMost = v.sides()
	for _, part := range v.strata {
		for _, s := range part.samples {
			for _, c := range s.Cells {
				if weight := v.weights[c]; weight != nil {
					inequality.Terms = append(inequality.Terms, WeightedCell{c, new(big.Rat).Set(weight)})
				}
			}
		}
	}
	return inequality, nil
}

// A violation is an inequality being tidied. Any positive weights make a true
// inequality, since its right side is worked out afresh as the most that a type
// can score; the only question is whether the data still violate it.
type violation struct {
	*Program
	strata      []*part
	networks    []*response.Network
	weights     map[table.Cell]*big.Rat
	multipliers []*big.Rat
	missing     []WeightedCell
	work        int // edges searched so far
}

func (p *Program) newViolation(d *Dual) (*violation, error) {
	v := &violation{Program: p, multipliers: slices.Clone(d.Limits), missing: slices.Clone(d.Missing)}
	weighted := map[int]bool{}
	for _, term := range d.Cells {
		weighted[term.Stratum] = true
	}
	for _, part := range p.divide(true) {
		if len(d.Limits) == 0 && !weighted[part.strata[0]] {
			continue
		}
		network, _, err := p.space.NetworkIn(part.strata[0], p.quantities(response.Ratio{}, part.strata[0])...)
		if err != nil {
			return nil, err
		}
		v.strata, v.networks = append(v.strata, part), append(v.networks, network)
	}
	return v, nil
}

// sides returns the weighted sum in the data, and the most that a population can reach.
func (v *violation) sides() (observed, most *big.Rat) {
	observed, most = new(big.Rat), new(big.Rat)
	for i, part := range v.strata {
		credits, _ := v.credits(part.samples, v.missing, func(s sample, i int) *big.Rat {
			weight := v.weights[s.Cells[i]]
			if weight == nil {
				return zero
			}
			observed.Add(observed, new(big.Rat).Mul(weight, s.shares.At(i)))
			return weight
		})
		v.work += v.networks[i].Size() + 10*len(credits)
		t, least := v.networks[i].Cheapest(lp.NewVector(slices.Concat(credits, []*big.Rat{zero, zero}, v.multipliers)), nil)
		if t == nil { // the assumptions allow no type at all
			return observed, big.NewRat(-1, 1)
		}
		most.Sub(most, least)
	}
	return observed, most
}

func (v *violation) violated() bool {
	observed, most := v.sides()
	return observed.Cmp(most) > 0
}

// lift makes a dual inequality hold for the types in empty cells too, by
// raising a sample's other cells above those. Constants come off each sample.
func (v *violation) lift(d *Dual) {
	given := map[table.Cell]*big.Rat{}
	for _, term := range d.Cells {
		given[term.Cell] = term.Weight
	}
	for gap := new(big.Rat); ; gap.Add(gap, gap).Add(gap, one) {
		v.weights = map[table.Cell]*big.Rat{}
		for _, part := range v.strata {
			for _, s := range part.samples {
				v.liftSample(s, given, gap)
			}
		}
		if v.violated() {
			return
		}
	}
}

func (v *violation) liftSample(s sample, given map[table.Cell]*big.Rat, gap *big.Rat) {
	occupied := slices.DeleteFunc(slices.Clone(s.Cells), v.problem.Table.Empty)
	weights := make([]*big.Rat, len(occupied))
	for i, c := range occupied {
		if weights[i] = given[c]; weights[i] == nil {
			weights[i] = zero
		}
	}
	floor := slices.MinFunc(weights, (*big.Rat).Cmp)
	if len(occupied) < len(s.Cells) {
		floor = new(big.Rat).Sub(floor, gap)
	}
	for i, c := range occupied {
		if weights[i].Cmp(floor) > 0 {
			v.weights[c] = new(big.Rat).Sub(weights[i], floor)
		}
	}
}

// shorten drops whole samples, evens out the weights, and drops single terms,
// for as long as the data still violate the result and the search stays cheap.
func (v *violation) shorten(ctx context.Context) error {
	const budget = 1 << 22
	var groups, singles [][]table.Cell
	for _, part := range v.strata {
		for _, s := range part.samples {
			groups = append(groups, s.Cells)
			for i := range s.Cells {
				singles = append(singles, s.Cells[i:i+1])
			}
		}
	}
	try := func(cells []table.Cell, weight *big.Rat) {
		before := map[table.Cell]*big.Rat{}
		for _, c := range cells {
			if old := v.weights[c]; old != nil {
				before[c], v.weights[c] = old, weight
			}
		}
		if len(before) > 0 && (v.work > budget || !v.violated()) {
			for c, old := range before {
				v.weights[c] = old
			}
		}
	}
	for range 2 {
		for _, cells := range groups {
			try(cells, nil)
		}
		try(slices.Concat(groups...), one)
		for _, cells := range singles {
			if err := ctx.Err(); err != nil {
				return err
			}
			try(cells, nil)
		}
	}
	return nil
}

// makeIntegers scales the inequality to coprime integer weights.
func (v *violation) makeIntegers() {
	var weights []*big.Rat
	for _, weight := range v.weights {
		weights = append(weights, weight)
	}
	common, divisor := lp.NewVector(weights), new(big.Int)
	for i := range common.Num {
		divisor.GCD(nil, nil, divisor, &common.Num[i])
	}
	if divisor.Sign() == 0 {
		return
	}
	factor := new(big.Rat).SetFrac(common.Den, divisor)
	for c, weight := range v.weights {
		if weight != nil {
			v.weights[c] = new(big.Rat).Mul(weight, factor)
		}
	}
	for k, multiplier := range v.multipliers {
		v.multipliers[k] = new(big.Rat).Mul(multiplier, factor)
	}
	for k, multiplier := range v.missing {
		v.missing[k].Weight = new(big.Rat).Mul(multiplier.Weight, factor)
	}
}
