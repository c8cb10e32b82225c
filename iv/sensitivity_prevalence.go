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

const (
	prevalenceSteps     = 98    // the fewest in a scan
	prevalenceTolerance = 1e-10 // the relative width at which bisection stops
)

// A probe is what is found about one question at one value of what is varied.
type probe struct {
	at *big.Rat
	bounds.Range
	found Finding
}

func (s *sweep) overPrevalence(ctx context.Context) error {
	from, to, points := big.NewRat(1, 100), big.NewRat(99, 100), 99
	stated := s.Prevalence()
	if s.To != nil {
		points = cmp.Or(s.Points, 100)
		from = new(big.Rat).Quo(s.To, big.NewRat(int64(points), 1))
	} else if stated != nil && stated.Cmp(big.NewRat(1, 20)) < 0 { // a rare outcome would fall off that grid
		from, to, points = new(big.Rat).Mul(stated, big.NewRat(1, 10)), new(big.Rat).Mul(stated, big.NewRat(10, 1)), 100
	}
	points = cmp.Or(s.Points, points)
	between := (prevalenceSteps + points - 2) / (points - 1) // steps of the scan from one point to the next
	grid, err := evenGrid(cmp.Or(s.From, from), cmp.Or(s.To, to), (points-1)*between+1)
	if err != nil {
		return err
	}
	for i := range s.curves {
		c := &s.curves[i]
		var last probe
		for step, at := range grid {
			p, err := s.probe(ctx, i, at)
			if err != nil {
				return err
			}
			if step == 0 {
				c.Stretches = []Stretch{{lp.Float(at), lp.Float(grid[len(grid)-1]), p.found}}
			} else if err := s.bisect(ctx, i, last, p); err != nil {
				return err
			}
			last = p
			if step%between == 0 {
				c.Points = append(c.Points, pointOf(at, p.Range))
			}
		}
		c.pickSign(stated)
	}
	stretches := s.curves[0].Stretches
	if i := slices.IndexFunc(stretches, func(s Stretch) bool { return s.Status != bounds.Incompatible }); i >= 0 {
		s.swept.FitsFrom = bounds.Number(stretches[i].From)
	}
	s.note("prevalence-scan", "Prevalences were scanned in %d equal steps, and each change was narrowed by bisection to nine digits. "+
		"A stretch that lies wholly within one step can be missed.", len(grid)-1)
	return nil
}

// studyAt returns the study at one prevalence, or one limit on the missing outcomes.
func (s *sweep) studyAt(at *big.Rat) (*effect.Study, error) {
	if s.Over == effect.MissingGap {
		return s.missingWithin(at)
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
	r, err := study.Program().Bound(ctx, s.questions[question].Expr)
	p := probe{at, r, Finding{Status: r.Status}}
	switch against := s.against[question]; {
	case against == nil || r.Status != bounds.Sharp:
	case r.Lower != nil && r.Lower.Cmp(against) > 0:
		p.found.Side = effect.Above
	case r.Upper != nil && r.Upper.Cmp(against) < 0:
		p.found.Side = effect.Below
	default:
		p.found.Side = effect.Spans
	}
	return p, err
}

// bisect starts a stretch at each change that it finds between two probes.
func (s *sweep) bisect(ctx context.Context, question int, low, high probe) error {
	if low.found == high.found {
		return nil
	}
	middle := new(big.Rat).Add(low.at, high.at)
	middle.Quo(middle, big.NewRat(2, 1))
	if at := lp.Float(middle); lp.Float(high.at)-lp.Float(low.at) <= prevalenceTolerance*max(at, prevalenceTolerance) {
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
