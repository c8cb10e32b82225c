package iv

import (
	"cmp"
	"context"
	"math/big"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// overMissing goes from missing at random to nothing assumed. The bounds only widen
// on the way, so bisection between those two ends finds every change.
func (s *sweep) overMissing(ctx context.Context) error {
	grid, err := evenGrid(cmp.Or(s.From, zero), cmp.Or(s.To, one), cmp.Or(s.Points, 101))
	if err != nil {
		return err
	}
	for i := range s.curves {
		c := &s.curves[i]
		var ends [2]probe
		for end, at := range []*big.Rat{zero, one} {
			if ends[end], err = s.probe(ctx, i, at); err != nil {
				return err
			}
		}
		c.Stretches = []Stretch{{0, 1, ends[0].found}}
		if err := s.bisect(ctx, i, ends[0], ends[1]); err != nil {
			return err
		}
		c.pickSign(nil)
		for _, at := range grid {
			p, err := s.probe(ctx, i, at)
			if err != nil {
				return err
			}
			c.Points = append(c.Points, pointOf(at, p.Range))
		}
	}
	if fits, ok := first(s.curves[0].Stretches, func(s Stretch) bool { return s.Status != bounds.Incompatible }); ok {
		s.swept.FitsFrom = bounds.Number(fits.From)
	}
	return nil
}

// missingWithin returns the study in which the missing outcomes are within some total variation of the rest.
func (s *sweep) missingWithin(limit *big.Rat) (*effect.Study, error) {
	assumed := append(effect.Assumptions{effect.Assumption{Name: effect.MissingGap}.WithLimit(limit)}, s.assumed()...)
	return s.study.WithTable(s.Table, assumed)
}

// canVaryMissing reports why a table has no missing outcomes to make an assumption about.
func canVaryMissing(t *table.Table) error {
	if t.Scale.Timed() {
		return option.Errorf("‹over› %s is for a categorical or measured outcome; for a time to an event, analyze shows the bounds with and without independent censoring", effect.MissingGap)
	}
	imputed, err := t.Imputing()
	switch {
	case err != nil:
		return option.Errorf("‹over› %s: %w", effect.MissingGap, err)
	case imputed == t:
		return option.Errorf("‹over› %s has nothing to vary: no outcome is missing in an arm and treatment that has others recorded", effect.MissingGap)
	}
	return nil
}

// markOuter gives a curve on knots the status that its bounds have for the outcome itself.
func (c *Curve) markOuter() {
	mark := func(status *bounds.Status) {
		if *status == bounds.Sharp {
			*status = bounds.Outer
		}
	}
	for i := range c.Points {
		mark(&c.Points[i].Status)
	}
	for i := range c.Stretches {
		mark(&c.Stretches[i].Status)
	}
}
