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
	parts   separateForms
	side    int
	corners []corner // by rising share, and so by widening value
}

// A placing is where a population lies in the plane.
type placing struct{ share, value *big.Rat }

func placingOf(s solution) placing { return placing{s.mean(denominator), s.mean(numerator)} }

type corner struct {
	placing
	// parts has the placings that add up to it.
	parts []placing
	// slope and intercept give the edge to the next corner, once it is known to be one.
	slope, intercept *big.Rat
}

func cornerOf(parts []placing) corner {
	shares, values := make([]*big.Rat, len(parts)), make([]*big.Rat, len(parts))
	for i, p := range parts {
		shares[i], values[i] = p.share, p.value
	}
	return corner{placing: placing{total(shares), total(values)}, parts: parts}
}

func newFrontier(ctx context.Context, f form, side int, leastShare solution) (*frontier, error) {
	widest, err := f.minimise(ctx, side, objective{sideSigns[side], zero}, false)
	if err != nil {
		return nil, err
	}
	parts, separate := f.(separateForms)
	if !separate {
		parts, leastShare, widest = separateForms{f}, separateSolutions{leastShare}, separateSolutions{widest}
	}
	ends := make([]corner, 2)
	for i, whole := range []solution{leastShare, widest} {
		var placings []placing
		for _, s := range whole.(separateSolutions) {
			placings = append(placings, placingOf(s))
		}
		ends[i] = cornerOf(placings)
	}
	return &frontier{parts, side, ends}, nil
}

// farthest returns the population that is farthest beyond the chord between two corners.
// A part that is placed alike in both is best so at every slope between, and needs no solve.
func (f *frontier) farthest(ctx context.Context, from, to corner, slope *big.Rat) (corner, error) {
	placings, o := slices.Clone(from.parts), objective{sideSigns[f.side], times(sideSigns[1-f.side], slope)}
	for i, other := range to.parts {
		if placings[i].share.Cmp(other.share) == 0 && placings[i].value.Cmp(other.value) == 0 {
			continue
		}
		s, err := f.parts[i].minimise(ctx, f.side, o, true)
		if err != nil {
			return corner{}, err
		}
		placings[i] = placingOf(s)
	}
	return cornerOf(placings), nil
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
			found, err := f.farthest(ctx, *from, to, slope)
			if err != nil {
				return corner{}, err
			}
			if minus(found.value, times(slope, found.share)).Cmp(intercept) == -sideSigns[f.side].Sign() {
				f.corners = slices.Insert(f.corners, next, found)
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
