package iv

import (
	"cmp"
	"context"
	"math/big"

	"github.com/ivbounds/ivbounds/lp"
)

// prevalenceSteps is the fewest steps in a scan.
const prevalenceSteps = 98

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
	for step := 0; step < len(grid); step += between {
		s.grid = append(s.grid, grid[step])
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
				c.Points = append(c.Points, p.point)
			}
		}
		c.pickSign(stated)
	}
	s.findFitsFrom()
	s.note("prevalence-scan", "Prevalences were scanned in %d equal steps, and each change was narrowed by bisection to nine digits. "+
		"A stretch that lies wholly within one step can be missed.", len(grid)-1)
	return nil
}
