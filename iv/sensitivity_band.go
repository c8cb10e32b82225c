package iv

import (
	"context"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/effect"
	"github.com/ivbounds/ivbounds/infer"
	"github.com/ivbounds/ivbounds/lp"
)

// Stride is the step between the points of a curve that have an interval. The last point has one too.
func (c Curve) Stride() int { return stride(len(c.Points)) }

func stride(points int) int { return max(1, (points+8)/10) }

// inBand reports whether a point of the grid gets an interval.
func (s *sweep) inBand(point int) bool {
	return point%stride(len(s.grid)) == 0 || point == len(s.grid)-1
}

// A bandPoint is the interval at one value of what is varied.
type bandPoint struct {
	at *big.Rat
	// interval is nil if the data have none, or reject the model there.
	interval *infer.Interval
	// side is Above or Below if the interval lies wholly there.
	side effect.Side
}

// A bandSearch finds the intervals of one question.
type bandSearch struct {
	*sweep
	question int
	// passes is nil, or a limit at which no test rejects the model. A wider one needs no test.
	passes *big.Rat
}

// addBand gives about eleven of a curve's points an interval, and finds where that reaches no effect.
func (s *sweep) addBand(ctx context.Context, question int) error {
	c, search := &s.curves[question], &bandSearch{sweep: s, question: question}
	var band []bandPoint
	for i, at := range s.grid {
		if !s.inBand(i) {
			continue
		}
		p, err := search.at(ctx, at)
		if err != nil {
			return err
		}
		c.Points[i].Interval = p.interval
		band = append(band, p)
	}
	if s.against[question] == nil {
		return nil
	}
	// A share's tipping point may lie off the grid, and a prevalence's is the one beside that stated.
	further := []*big.Rat{zero, one}
	if s.Over == Prevalence {
		further = []*big.Rat{s.Prevalence()}
	}
	for _, at := range further {
		if at == nil {
			continue
		}
		i, found := slices.BinarySearchFunc(band, at, func(p bandPoint, at *big.Rat) int { return p.at.Cmp(at) })
		if found {
			continue
		}
		p, err := search.at(ctx, at)
		if err != nil {
			return err
		}
		band = slices.Insert(band, i, p)
	}
	return search.findIntervalTipping(ctx, band)
}

func (s *bandSearch) at(ctx context.Context, at *big.Rat) (bandPoint, error) {
	p := bandPoint{at: at}
	study, err := s.studyAt(at)
	if err != nil {
		return p, err
	}
	question := s.questions[s.question].Expr
	entry, err := study.Bound(ctx, question)
	if err != nil {
		return p, err
	}
	interval, err := study.Interval(ctx, question, entry)
	if err != nil || interval == nil || interval.Rejected() {
		return p, err
	}
	passed := s.passes != nil && s.passes.Cmp(at) <= 0
	if !passed && (entry.Status == bounds.Incompatible || entry.Status == bounds.Estimate) {
		pValue, err := study.PValue(ctx)
		if err != nil || pValue != nil && *pValue <= study.Options().Alpha {
			return p, err
		}
		if s.Over != Prevalence {
			s.passes = at
		}
	}
	p.interval = interval
	switch against := s.against[s.question]; {
	case against == nil:
	case p.interval.Lower > lp.Float(against):
		p.side = effect.Above
	case p.interval.Upper < lp.Float(against):
		p.side = effect.Below
	}
	return p, nil
}

// findIntervalTipping takes the run of points on one side that holds the stated prevalence,
// or else the first such run, and narrows down its two ends.
func (s *bandSearch) findIntervalTipping(ctx context.Context, band []bandPoint) error {
	stated := s.Prevalence()
	start := slices.IndexFunc(band, func(p bandPoint) bool {
		return p.side != "" && (s.Over != Prevalence || stated == nil || p.at.Cmp(stated) == 0)
	})
	if start < 0 {
		return nil
	}
	side := band[start].side
	var ends [2]bounds.Number
	for end, step := range [2]int{-1, 1} {
		inside := start
		exists := func(i int) bool { return i >= 0 && i < len(band) }
		for exists(inside+step) && band[inside+step].side == side {
			inside += step
		}
		last := band[inside].at
		if exists(inside + step) {
			var err error
			if last, err = s.lastOnSide(ctx, side, last, band[inside+step].at); err != nil {
				return err
			}
		}
		ends[end] = bounds.Rounded(last)
	}
	c := &s.curves[s.question]
	c.IntervalSign, c.IntervalHoldsFrom, c.IntervalHoldsUntil = side, ends[0], ends[1]
	return nil
}

// lastOnSide bisects between a value whose interval lies on a side and one whose interval
// does not. It errs towards the first, by under 1% of the gap.
func (s *bandSearch) lastOnSide(ctx context.Context, side effect.Side, inside, outside *big.Rat) (*big.Rat, error) {
	const halvings = 7
	for range halvings {
		p, err := s.at(ctx, midpoint(inside, outside))
		if err != nil {
			return nil, err
		}
		if p.side == side {
			inside = p.at
		} else {
			outside = p.at
		}
	}
	return inside, nil
}

func midpoint(a, b *big.Rat) *big.Rat {
	sum := new(big.Rat).Add(a, b)
	return sum.Quo(sum, big.NewRat(2, 1))
}
