package lp

import (
	"errors"
	"math/big"
)

// Check confirms the proof in a [Solution], in rational arithmetic and without
// any solver.
func Check(p Problem, s *Solution) error {
	if s.Status != Unbounded {
		if len(s.Duals.Num) != len(p.RHS) {
			return errors.New("the duals do not have one entry for each row")
		}
		if p.Source.Improving(s.Duals, s.Status == Optimal) != nil {
			return errors.New("a column violates the dual inequality")
		}
		bound := s.Duals.Dot(NewVector(p.RHS))
		if s.Status == Infeasible {
			if bound.Sign() <= 0 {
				return errors.New("the right-hand side satisfies the dual inequality")
			}
			return nil
		}
		if bound.Cmp(s.Value) != 0 {
			return errors.New("the duals do not prove the value")
		}
	}
	cost, ok := s.Point.reaches(p.Source, p.RHS)
	if !ok {
		return errors.New("the point is not feasible")
	}
	if s.Status == Optimal {
		if cost.Cmp(s.Value) != 0 {
			return errors.New("the point does not attain the value")
		}
		return nil
	}
	origin := make([]*big.Rat, len(p.RHS))
	for i := range origin {
		origin[i] = new(big.Rat)
	}
	if cost, ok := s.Ray.reaches(p.Source, origin); !ok || cost.Sign() >= 0 {
		return errors.New("the ray does not lower the cost without end")
	}
	return nil
}

// reaches returns the combination's cost, and whether it is non-negative and adds up to rhs.
func (c Combination) reaches(source Source, rhs []*big.Rat) (*big.Rat, bool) {
	sums := make([]big.Rat, len(rhs))
	var cost, product big.Rat
	for j, key := range c.Keys {
		weight, column := c.Weights.At(j), source.Column(key)
		if weight.Sign() < 0 {
			return nil, false
		}
		cost.Add(&cost, product.Mul(weight, column.Cost))
		for k, row := range column.Rows {
			sums[row].Add(&sums[row], product.Mul(weight, column.Values[k]))
		}
	}
	for i, b := range rhs {
		if sums[i].Cmp(b) != 0 {
			return nil, false
		}
	}
	return &cost, true
}
