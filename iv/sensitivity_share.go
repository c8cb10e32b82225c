package iv

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
)

func (s *sweep) overShare(ctx context.Context) error {
	none, err := nobody(s.Table, s.Over)
	if err != nil {
		return err
	}
	share, _ := none.Quantity()
	relaxations := make([]*bounds.Relaxation, len(s.questions))
	from := cmp.Or(s.From, zero)
	settled := from
	for i, q := range s.questions {
		if relaxations[i], err = s.study.Program().Relax(ctx, q.Expr, share); err != nil {
			return err
		}
		if err := s.curves[i].findTipping(ctx, relaxations[i], s.against[i]); err != nil {
			return err
		}
		if s.To == nil {
			if settled, err = settlesBy(ctx, relaxations[i], settled); err != nil {
				return err
			}
		}
	}
	if least := relaxations[0].Least; least != nil {
		s.swept.FitsFrom, s.swept.FitsFromExact = bounds.Rounded(least), least
	}
	grid, err := evenGrid(from, cmp.Or(s.To, roundShareUp(settled)), cmp.Or(s.Points, 101))
	if err != nil {
		return err
	}
	s.grid = grid
	for i, r := range relaxations {
		ranges, err := r.At(ctx, grid)
		if err != nil {
			return err
		}
		for j, at := range grid {
			s.curves[i].Points = append(s.curves[i].Points, pointOf(at, ranges[j]))
		}
	}
	return nil
}

func (c *Curve) findTipping(ctx context.Context, r *bounds.Relaxation, against *big.Rat) error {
	last := Stretch{0, 1, Finding{Status: r.Widest.Status}}
	endStretch := func(at *big.Rat, found Finding) {
		if to := lp.Float(at); to > last.From {
			c.Stretches, last.From = append(c.Stretches, Stretch{last.From, to, found}), to
		}
	}
	if r.Least != nil {
		endStretch(r.Least, Finding{Status: bounds.Incompatible})
	}
	if against != nil && last.Status == bounds.Sharp {
		last.Side = effect.Spans
		for _, side := range []effect.Side{effect.Above, effect.Below} {
			reaches := r.LowerReaches
			if side == effect.Below {
				reaches = r.UpperReaches
			}
			until, err := reaches(ctx, against)
			switch {
			case err != nil:
				return err
			case until == nil:
				last.Side, until = side, big.NewRat(1, 1)
			case until.Cmp(r.Least) > 0:
				endStretch(until, Finding{bounds.Sharp, side})
			default:
				continue
			}
			c.Sign, c.SignHoldsUntilExact = side, until
			c.SignHoldsFrom, c.SignHoldsUntil = bounds.Rounded(r.Least), bounds.Rounded(until)
			break
		}
	}
	c.Stretches = append(c.Stretches, last)
	return nil
}

// settlesBy returns the limit past which the bounds widen no more, or atLeast if that is greater.
func settlesBy(ctx context.Context, r *bounds.Relaxation, atLeast *big.Rat) (*big.Rat, error) {
	limits := []*big.Rat{atLeast, cmp.Or(r.Least, zero)}
	if w := r.Widest; w.Status == bounds.Sharp {
		// For a grid to show, an end that goes to infinity has settled once it is this large.
		const far = 1000
		lower, err := r.LowerReaches(ctx, cmp.Or(w.Lower, big.NewRat(-far, 1)))
		if err != nil {
			return nil, err
		}
		upper, err := r.UpperReaches(ctx, cmp.Or(w.Upper, big.NewRat(far, 1)))
		if err != nil {
			return nil, err
		}
		limits = append(limits, lower, upper)
	}
	return slices.MaxFunc(limits, (*big.Rat).Cmp), nil
}

// roundShareUp returns a round share that is above this one, or else 1.
func roundShareUp(share *big.Rat) *big.Rat {
	for _, percent := range []int64{5, 10, 20, 30, 40, 50, 60, 80} {
		if round := big.NewRat(percent, 100); round.Cmp(share) > 0 {
			return round
		}
	}
	return one
}
