package bounds

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/lp"
)

// A journey is a group's way through the arms under monotonicity, latest leg first.
type journey struct {
	row    int // of the cell entered, in the arm where that happened
	before *journey
}

type travellers struct {
	*journey
	share float64
}

// sweep is the crash for differenced rows. Under monotonicity nobody returns to
// a treatment, so between one arm and the next, whoever must leave a cell can
// fill any cell of a higher treatment. Following people through the arms in that
// way reaches a feasible basis whenever monotonicity alone allows one.
func (s *typeSource) sweep(ctx context.Context) lp.Basis {
	l, shape := s.layout, s.program.problem.Model.Shape()
	var basis lp.Basis
	for stratum, pricer := range s.pricers {
		first := stratum * shape.Cells()
		prices := make([]float64, shape.Cells(), shape.Cells()+len(s.quantities[stratum]))
		prices = append(prices, s.weights[:s.costed()]...)[:cap(prices)]
		for _, group := range followPeople(l.rhs[first:first+shape.Cells()], l.stride, shape.Outcomes) {
			for cell := range shape.Cells() {
				prices[cell] = math.Inf(1)
			}
			for leg, end := group.journey, shape.Arms; leg != nil; leg, end = leg.before, leg.row/l.stride {
				for cell := leg.row; cell/l.stride < end; cell += l.stride {
					prices[cell] = 0
				}
			}
			// The pricer fills in the outcomes that the group never shows.
			if t := pricer.Best(prices); t != nil {
				basis = append(basis, append(lp.Key{int32(stratum)}, t...))
			}
			if ctx.Err() != nil {
				return nil
			}
		}
	}
	return basis
}

// followPeople returns groups whose journeys add up to these changes from arm to arm.
func followPeople(changes []*big.Rat, inArm, outcomes int) []travellers {
	staying := make([][]travellers, inArm)
	moving := []travellers{{share: 1}}
	for first := 0; first < len(changes); first += outcomes { // one treatment in one arm
		if first > 0 && first%inArm == 0 {
			moving = nil // anyone still moving has nowhere to go
		}
		for row := first; row < first+outcomes; row++ {
			for _, group := range takeShare(&moving, lp.Float(changes[row])) {
				staying[row%inArm] = append(staying[row%inArm], travellers{&journey{row, group.journey}, group.share})
			}
		}
		for row := first; row < first+outcomes; row++ {
			moving = append(moving, takeShare(&staying[row%inArm], -lp.Float(changes[row]))...)
		}
	}
	return slices.Concat(staying...)
}

// takeShare removes groups, splitting at most one, that make up this share if there are enough.
func takeShare(from *[]travellers, share float64) (taken []travellers) {
	for share > exhausted && len(*from) > 0 {
		next := &(*from)[0]
		part := min(share, next.share)
		taken = append(taken, travellers{next.journey, part})
		if share, next.share = share-part, next.share-part; next.share <= exhausted {
			*from = (*from)[1:]
		}
	}
	return taken
}
