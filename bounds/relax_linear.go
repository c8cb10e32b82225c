package bounds

import (
	"context"
	"math/big"
	"slices"
	"sort"
)

// A frontier is one end of a linear question's bounds under a limit on a share.
// Populations fill a convex polygon in the plane of share and value, and the end
// runs along its edge, so a few corners give the whole curve.
//
// Corners are found as they are needed (Eisner and Severance): the population
// that is farthest beyond the chord between two known ones is another, and if
// there is none the chord is an edge. Only the objective changes between solves.
type frontier struct {
	form    form
	side    int
	corners []corner // by rising share, and so by widening value
}

type corner struct {
	share, value *big.Rat
	// slope and intercept give the edge to the next corner, once it is known to be one.
	slope, intercept *big.Rat
}

func cornerOf(s solution) corner { return corner{share: s.mean(denominator), value: s.mean(numerator)} }

func newFrontier(ctx context.Context, f form, side int, leastShare solution) (*frontier, error) {
	widest, err := f.minimise(ctx, side, objective{sideSigns[side], zero}, false)
	if err != nil {
		return nil, err
	}
	return &frontier{f, side, []corner{cornerOf(leastShare), cornerOf(widest)}}, nil
}

func (f *frontier) widest() *big.Rat { return new(big.Rat).Set(f.corners[len(f.corners)-1].value) }

// edge returns the last corner that is not past some point, after making sure
// that the frontier goes straight from it to the next. Its slope is nil if there
// is no next, or if the next has the same share. The first corner must not be past.
func (f *frontier) edge(ctx context.Context, past func(corner) bool) (corner, error) {
	for {
		next := sort.Search(len(f.corners), func(i int) bool { return past(f.corners[i]) })
		from := &f.corners[next-1]
		if next == len(f.corners) || from.slope != nil || from.share.Cmp(f.corners[next].share) == 0 {
			return *from, nil
		}
		to := f.corners[next]
		slope := over(minus(to.value, from.value), minus(to.share, from.share))
		intercept := minus(from.value, times(slope, from.share))
		if slope.Sign() != 0 { // a level chord is at the widest value already
			s, err := f.form.minimise(ctx, f.side, objective{sideSigns[f.side], times(sideSigns[1-f.side], slope)}, true)
			if err != nil {
				return corner{}, err
			}
			if s.value().Cmp(times(sideSigns[f.side], intercept)) < 0 {
				f.corners = slices.Insert(f.corners, next, cornerOf(s))
				continue
			}
		}
		from.slope, from.intercept = slope, intercept
	}
}

func (f *frontier) at(ctx context.Context, limits []*big.Rat) ([]*big.Rat, error) {
	values := make([]*big.Rat, len(limits))
	for i, limit := range limits {
		from, err := f.edge(ctx, func(c corner) bool { return c.share.Cmp(limit) > 0 })
		switch {
		case err != nil:
			return nil, err
		case from.slope == nil || from.slope.Sign() == 0:
			values[i] = new(big.Rat).Set(from.value)
		default:
			values[i] = times(from.slope, limit)
			values[i].Add(values[i], from.intercept)
		}
	}
	return values, nil
}

func (f *frontier) reach(ctx context.Context, value *big.Rat) (*big.Rat, error) {
	reached := func(c corner) bool { return c.value.Cmp(value)*sideSigns[f.side].Sign() <= 0 }
	from, err := f.corners[0], error(nil)
	if !reached(from) {
		from, err = f.edge(ctx, reached)
	}
	switch {
	case err != nil:
		return nil, err
	case from.slope == nil || reached(from):
		return new(big.Rat).Set(from.share), nil
	}
	return over(minus(value, from.intercept), from.slope), nil
}
