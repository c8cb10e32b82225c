package iv

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// scanLimits follows a limit that no one program can: that on the missing outcomes, or any
// with covariates. The bounds only widen on the way, so bisection between 0 and 1 finds every change.
func (s *sweep) scanLimits(ctx context.Context) (err error) {
	if s.grid, err = evenGrid(cmp.Or(s.From, zero), cmp.Or(s.To, one), cmp.Or(s.Points, s.scanPoints())); err != nil {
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
		for _, at := range s.grid {
			p, err := s.probe(ctx, i, at)
			if err != nil {
				return err
			}
			c.Points = append(c.Points, p.point)
		}
	}
	s.findFitsFrom()
	return nil
}

// scanPoints is the default size of a scan's grid. Each point is solved from cold, or cross-fitted.
func (s *sweep) scanPoints() int {
	const manyCells = 256
	switch {
	case s.adjusted():
		return 11
	case s.NumStrata()*s.Shape().Cells() > manyCells:
		return 21
	}
	return 101
}

// findFitsFrom reads from the first curve's stretches where some population begins to fit.
func (s *sweep) findFitsFrom() {
	if fits, ok := first(s.curves[0].Stretches, func(s Stretch) bool { return s.Status != bounds.Incompatible }); ok {
		s.swept.FitsFrom = bounds.Number(fits.From)
	}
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

// A probe is what is found about one question at one value of what is varied. It holds no
// [bounds.Range], which would keep a whole program alive for each step of a bisection.
type probe struct {
	at    *big.Rat
	point Point
	found Finding
}

// studyAt returns the study at one prevalence, or one limit.
func (s *sweep) studyAt(at *big.Rat) (*effect.Study, error) {
	if s.Over != Prevalence {
		none, err := nobody(s.Table, s.Over)
		if err != nil {
			return nil, err
		}
		assumed := append(effect.Assumptions{none.WithLimit(at)}, s.assumed()...)
		// The band's studies are large, and worth keeping only for another question, or for an adjusted curve's estimates.
		reused := len(s.questions) > 1 || s.adjusted()
		if i, found := slices.BinarySearchFunc(s.grid, at, (*big.Rat).Cmp); reused && found && s.inBand(i) {
			return s.study.Assuming(assumed)
		}
		return s.study.WithTable(s.Table, assumed)
	}
	t, err := s.WithPrevalence(at)
	if err != nil {
		return nil, err
	}
	return s.study.WithTable(t, s.assumed())
}

func (s *sweep) probe(ctx context.Context, question int, at *big.Rat) (probe, error) {
	study, err := s.studyAt(at)
	if err != nil {
		return probe{}, err
	}
	r, err := s.rangeIn(ctx, study, s.questions[question].Expr)
	p := probe{at, pointOf(at, r), Finding{Status: r.Status}}
	switch against := s.against[question]; {
	case against == nil || r.Status != bounds.Sharp && r.Status != bounds.Estimate:
	case r.Lower != nil && r.Lower.Cmp(against) > 0:
		p.found.Side = effect.Above
	case r.Upper != nil && r.Upper.Cmp(against) < 0:
		p.found.Side = effect.Below
	default:
		p.found.Side = effect.Spans
	}
	return p, err
}

func (s *sweep) rangeIn(ctx context.Context, study *effect.Study, question query.Expr) (bounds.Range, error) {
	if !s.adjusted() {
		return study.Program().Bound(ctx, question)
	}
	entry, err := study.Bound(ctx, question)
	if err != nil {
		return bounds.Range{}, err
	}
	return entry.Range()
}

// bisect starts a stretch at each change that it finds between two probes.
func (s *sweep) bisect(ctx context.Context, question int, low, high probe) error {
	if low.found == high.found {
		return nil
	}
	// The relative width at which to stop, and the least value that it is relative to.
	tolerance, least := 1e-10, 1e-10
	if s.adjusted() {
		tolerance, least = 0.02, 0.05
	}
	middle := midpoint(low.at, high.at)
	at := lp.Float(middle)
	if lp.Float(high.at)-lp.Float(low.at) <= tolerance*max(at, least) {
		c := &s.curves[question]
		last := &c.Stretches[len(c.Stretches)-1]
		next := Stretch{at, last.To, high.found}
		last.To = at
		c.Stretches = append(c.Stretches, next)
		return nil
	}
	p, err := s.probe(ctx, question, middle)
	if err != nil {
		return err
	}
	if err := s.bisect(ctx, question, low, p); err != nil {
		return err
	}
	return s.bisect(ctx, question, p, high)
}

// pickSign reports the stretch around the stated prevalence, if it has a sign;
// or with none stated, the first that has.
func (c *Curve) pickSign(stated *big.Rat) {
	for _, s := range c.Stretches {
		if (s.Side == effect.Above || s.Side == effect.Below) && (stated == nil || (s.From <= lp.Float(stated) && lp.Float(stated) <= s.To)) {
			c.Sign, c.SignHoldsFrom, c.SignHoldsUntil = s.Side, bounds.Number(s.From), bounds.Number(s.To)
			return
		}
	}
}
