package bounds

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// Verify checks that a certificate proves a claimed range for a question. It
// works in rational arithmetic, over all types, and solves no linear program.
// An outer range is checked as the sharp range of this program. The question may
// be nil for a claim of incompatibility.
func (p *Program) Verify(question query.Expr, claim Range, c *Certificate) error {
	if c == nil {
		return errors.New("there is no certificate")
	}
	if claim.Status == Incompatible {
		total, err := p.checkDual(response.Ratio{}, objective{zero, zero}, c.Incompatible)
		if err == nil && total.Sign() <= 0 {
			err = errors.New("the data satisfy the inequality that they are said to violate")
		}
		return err
	}
	if question == nil {
		return errors.New("there is no question")
	}
	ratio, err := p.space.Question(question)
	if err != nil {
		return err
	}
	if err := p.checkDenominator(ratio, c.Denominator); err != nil {
		return err
	}
	switch claim.Status {
	case Undefined:
		return p.checkUndefined(ratio, c.Undefined)
	case Sharp, Outer:
		if err := p.checkEnd(ratio, lowerSide, claim.Lower, c.Lower); err != nil {
			return fmt.Errorf("lower end: %w", err)
		}
		if err := p.checkEnd(ratio, upperSide, claim.Upper, c.Upper); err != nil {
			return fmt.Errorf("upper end: %w", err)
		}
		return nil
	}
	return fmt.Errorf("%q is not a status", claim.Status)
}

// checkDenominator confirms that no population that fits has a negative
// denominator, about which the proofs of the ends would say nothing.
func (p *Program) checkDenominator(ratio response.Ratio, d *Dual) error {
	if d == nil && ratio.Denominator.NonNegative() {
		return nil
	}
	total, err := p.checkDual(ratio, objective{zero, one}, d)
	if err == nil && total.Sign() < 0 {
		err = errors.New("the dual inequality lets it be negative")
	}
	if err != nil {
		return fmt.Errorf("the denominator: %w", err)
	}
	return nil
}

func (p *Program) checkUndefined(ratio response.Ratio, proof *Proof) error {
	if proof == nil || ratio.Denominator == nil {
		return errors.New("nothing shows the denominator to be zero")
	}
	_, d, err := p.checkWitness(ratio, proof.Witness)
	if err != nil {
		return err
	}
	total, err := p.checkDual(ratio, objective{zero, minusOne}, proof.Dual)
	if err == nil && (total.Sign() != 0 || d.Sign() != 0) {
		err = errors.New("the dual inequality does not hold the denominator to zero")
	}
	return err
}

func (p *Program) checkEnd(ratio response.Ratio, side int, value *big.Rat, proof *Proof) error {
	if proof == nil {
		return errors.New("it has no proof")
	}
	n, d, err := p.checkWitness(ratio, proof.Witness)
	if err != nil {
		return err
	}
	if d.Sign() <= 0 {
		return errors.New("the witness has no positive denominator")
	}
	sign := sideSigns[side]
	if value == nil {
		if n, d, err = p.checkWitness(ratio, proof.Vanishing); err == nil && (d.Sign() != 0 || n.Sign() != -sign.Sign()) {
			err = errors.New("no population makes it infinite")
		}
		return err
	}
	if attained := new(big.Rat).Quo(n, d); attained.Cmp(value) != 0 {
		return fmt.Errorf("the witness gives %s, not %s", attained.RatString(), value.RatString())
	}
	o, want := objective{sign, zero}, new(big.Rat).Mul(sign, value)
	if ratio.Denominator != nil {
		o[1], want = want.Neg(want), zero
	}
	total, err := p.checkDual(ratio, o, proof.Dual)
	if err == nil && total.Cmp(want) != 0 {
		err = errors.New("the dual inequality proves a different bound")
	}
	return err
}

// checkWitness confirms that a population fits the data and assumptions, and
// returns the question's numerator and denominator in it.
func (p *Program) checkWitness(ratio response.Ratio, w *Population) (n, d *big.Rat, err error) {
	if w == nil {
		return nil, nil, errors.New("a witness is missing")
	}
	t := p.problem.Table
	means := make([]big.Rat, firstLimit+len(p.space.Limits()))
	seen := make([][]big.Rat, t.NumStrata()) // each complete cell's probability in its arm
	for _, s := range p.samples {
		if seen[s.Stratum] == nil {
			seen[s.Stratum] = make([]big.Rat, t.Shape().Cells())
		}
	}
	var product big.Rat
	for _, g := range w.Groups {
		if g.Share == nil || g.Share.Sign() < 0 || g.Stratum < 0 || g.Stratum >= len(seen) || seen[g.Stratum] == nil {
			return nil, nil, errors.New("a group of the witness has no valid share of a stratum")
		}
		if err := p.space.Check(g.Mixture); err != nil {
			return nil, nil, fmt.Errorf("in the witness, %w", err)
		}
		for k, q := range p.quantities(ratio, g.Stratum) {
			means[k].Add(&means[k], product.Mul(g.Share, p.space.Mean(q, g.Mixture)))
		}
		cells := seen[g.Stratum]
		p.problem.Model.Spread(g.Mixture, func(cell int, share *big.Rat) { cells[cell].Add(&cells[cell], product.Mul(g.Share, share)) })
	}
	for k, limit := range p.space.Limits() {
		if sign := means[firstLimit+k].Sign(); sign > 0 || (sign < 0 && limit.Equality) {
			return nil, nil, errors.New("the witness breaks an assumed limit")
		}
	}
	if ratio.Denominator == nil {
		means[denominator].Set(one)
	}
	return &means[numerator], &means[denominator], p.checkRecorded(seen, w.Unrecorded)
}

// checkRecorded confirms that the complete cells, less those who go unrecorded, give the table.
func (p *Program) checkRecorded(seen [][]big.Rat, moves []Move) error {
	recorded := map[table.Cell]*big.Rat{}
	for _, s := range p.samples {
		for _, c := range s.Cells {
			share := new(big.Rat)
			if recorded[c] = share; !c.Partial() {
				admitted(p.problem.Table.Shape(), c, func(cell int) { share.Add(share, &seen[c.Stratum][cell]) })
			}
		}
	}
	for _, m := range moves {
		from, to := recorded[m.From], recorded[m.To]
		if from == nil || to == nil || m.Share == nil || m.Share.Sign() < 0 || !m.To.Covers(m.From) {
			return errors.New("the witness puts missing values where they cannot be")
		}
		from.Sub(from, m.Share)
		to.Add(to, m.Share)
	}
	for _, s := range p.samples {
		for _, c := range s.Cells {
			want := p.problem.Table.Weight(c)
			if want.Quo(want, s.Total); recorded[c].Cmp(want) != 0 {
				return fmt.Errorf("the witness does not reproduce the table: it gives %s where the table has %s (arm %s)",
					recorded[c].RatString(), want.RatString(), p.problem.Table.Z.Levels[c.Z])
			}
		}
	}
	return p.checkMoves(moves)
}

// checkDual confirms a dual inequality for every type, and returns its total.
func (p *Program) checkDual(ratio response.Ratio, o objective, d *Dual) (*big.Rat, error) {
	if d == nil {
		return nil, errors.New("a dual inequality is missing")
	}
	limits := p.space.Limits()
	if len(d.Limits) != len(limits) {
		return nil, errors.New("the dual inequality needs one multiplier for each assumed limit")
	}
	for k, multiplier := range d.Limits {
		if multiplier == nil || (multiplier.Sign() < 0 && !limits[k].Equality) {
			return nil, errors.New("a limit's multiplier is negative")
		}
	}
	if slices.ContainsFunc(d.Missing, func(m WeightedCell) bool { return m.Weight == nil || m.Weight.Sign() < 0 }) {
		return nil, errors.New("a multiplier of the missing outcomes' limit is negative")
	}
	weights := map[table.Cell]*big.Rat{}
	for _, term := range d.Cells {
		if term.Weight == nil || weights[term.Cell] != nil {
			return nil, errors.New("the dual inequality gives a cell no weight, or two")
		}
		weights[term.Cell] = term.Weight
	}
	total, used := new(big.Rat), 0
	for _, part := range p.divide(true) {
		credits, banned := p.credits(part.samples, d.Missing, func(s sample, i int) *big.Rat {
			if s.shares.Num[i].Sign() == 0 {
				return nil
			}
			weight := weights[s.Cells[i]]
			if weight == nil {
				return zero
			}
			used++
			total.Add(total, new(big.Rat).Mul(weight, s.shares.At(i)))
			return weight
		})
		network, err := p.networkOf(part.strata[0], ratio, banned)
		if err != nil {
			return nil, err
		}
		if t, least := network.Cheapest(lp.NewVector(slices.Concat(credits, o[:firstLimit], d.Limits)), banned); t != nil && least.Sign() < 0 {
			return nil, fmt.Errorf("the dual inequality fails for the type %v", t)
		}
	}
	if used != len(weights) {
		return nil, errors.New("the dual inequality weights a cell that is empty, or not in the table")
	}
	return total, nil
}

// networkOf returns a stratum's network, which several share unless they need their banned cells to fit.
func (p *Program) networkOf(stratum int, ratio response.Ratio, banned []bool) (*response.Network, error) {
	if len(p.strata) == 1 || !p.space.IsSearchable() {
		return p.space.NetworkAvoiding(banned, p.quantities(ratio, stratum)...)
	}
	network, _, err := p.space.NetworkIn(stratum, p.quantities(ratio, stratum)...)
	return network, err
}

// credits prices each complete cell of a stratum at minus the greatest weight
// with which someone in it can be recorded, summed over its samples. A cell of
// nil weight cannot be recorded, and a complete cell with no way to be is banned.
func (p *Program) credits(samples []sample, missing []WeightedCell, weigh func(s sample, i int) *big.Rat) (prices []*big.Rat, banned []bool) {
	shape := p.problem.Table.Shape()
	prices, banned = slices.Repeat([]*big.Rat{zero}, shape.Cells()), make([]bool, shape.Cells())
	greatest := make([]*big.Rat, shape.Treatments*shape.Outcomes)
	for _, s := range samples {
		clear(greatest)
		first := s.Z * len(greatest)
		for i, c := range s.Cells {
			if weight := weigh(s, i); weight != nil {
				admitted(shape, c, func(cell int) {
					credit := p.penalised(weight, cell%shape.Outcomes, c, missing)
					if best := &greatest[cell-first]; *best == nil || credit.Cmp(*best) > 0 {
						*best = credit
					}
				})
			}
		}
		for i, weight := range greatest {
			if weight == nil {
				banned[first+i] = true
			} else if weight.Sign() != 0 {
				prices[first+i] = new(big.Rat).Sub(prices[first+i], weight)
			}
		}
	}
	return prices, banned
}
