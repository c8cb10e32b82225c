// Package polytope finds the lower convex envelope of points with small integer
// coordinates, exactly. The envelope is the value of a linear program as a
// function of its right-hand side, and its pieces are the vertices of the dual.
//
// The search walks from piece to piece. The points that touch a piece are few,
// so the double description method (Motzkin, Raiffa, Thompson and Thrall) soon
// lists the walls around them, and turning the piece about each wall gives its
// neighbour. Of pieces that are alike under a symmetry, only one is walked from.
package polytope

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
)

var (
	// ErrTooLarge is returned when an envelope is past its [Limits].
	ErrTooLarge = errors.New("the envelope has too many pieces")
	// ErrOverflow is returned when a number passes [MaxEntry].
	ErrOverflow = errors.New("a coefficient is too large")
)

// An Envelope describes everything on or above the convex hull of some points.
// Each vector is a linear function of a point (1, x, height). Nothing in it is
// redundant, but each function is unique only up to adding equalities.
type Envelope struct {
	// Equalities are zero, and Facets not negative, exactly where x is in the
	// hull. Neither involves the height.
	Equalities, Facets []Vector
	// Pieces have a positive last entry, and are not negative exactly on or
	// above the envelope.
	Pieces []Vector
}

// Limits bound an enumeration.
type Limits struct {
	// Functions is the most pieces and facets.
	Functions int
	// Work is the most steps, each of a few machine instructions.
	Work int64
}

// Lower returns the lower envelope of points of the form (1, x, height), of which
// there must be at least one. Symmetries are permutations of the coordinates
// that are worth trying; those that do not map the points to themselves are ignored.
func Lower(ctx context.Context, points []Vector, symmetries [][]int, limits Limits) (*Envelope, error) {
	w := &walk{meter: meter{workLeft: limits.Work}, length: len(points[0]), seen: map[string]bool{}}
	points = lowest(points)
	for _, v := range points {
		w.points = append(w.points, w.sparse(v))
	}
	w.keepSymmetries(points, symmetries)
	span := w.span(w.points)
	w.Equalities, w.own = span.equalities, span.own
	w.record(w.firstPiece(points), &w.Pieces)
	for ; len(w.waiting) > 0; w.waiting = w.waiting[1:] {
		if err := w.visit(ctx, w.waiting[0]); err != nil {
			return nil, err
		}
		if len(w.seen) > limits.Functions {
			return nil, ErrTooLarge
		}
	}
	return &w.Envelope, w.proceed(ctx)
}

// lowest sorts the points, and of those that differ only in height keeps the lowest.
// Sorted points also keep the double description small as it grows.
func lowest(points []Vector) []Vector {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(points), slices.Compare), func(u, v Vector) bool {
		return slices.Equal(u[:len(u)-1], v[:len(v)-1])
	})
}

type walk struct {
	meter
	Envelope
	length     int
	points     []point
	symmetries [][]int
	// own has, for each equality, a coordinate in which it is positive and the others are zero.
	own     []int
	seen    map[string]bool
	waiting []Vector
	key     []byte
}

func permuted(v Vector, permutation []int) Vector {
	image := make(Vector, len(v))
	for from, to := range permutation {
		image[to] = v[from]
	}
	return image
}

func (w *walk) keepSymmetries(sorted []Vector, candidates [][]int) {
	for _, permutation := range candidates {
		if !slices.ContainsFunc(sorted, func(v Vector) bool {
			_, found := slices.BinarySearchFunc(sorted, permuted(v, permutation), slices.Compare)
			return !found
		}) {
			w.symmetries = append(w.symmetries, permutation)
		}
	}
}

// span returns a cone with the same equalities as that of these points, and few facets.
func (w *walk) span(points []point) *cone {
	c := newCone(&w.meter, w.length-1, w.length, w.length)
	for _, p := range points {
		c.raise(c.rank, p)
	}
	return c
}

// touching returns a function's value at every point, and the points where that is zero.
func (w *walk) touching(f Vector) (values []int64, on []point) {
	values = make([]int64, len(w.points))
	for i, p := range w.points {
		if values[i] = w.value(f, p); values[i] == 0 {
			on = append(on, p)
		}
	}
	return values, on
}

// firstPiece starts level with the lowest point, and tilts until it cannot.
func (w *walk) firstPiece(points []Vector) Vector {
	last := w.length - 1
	piece := make(Vector, w.length)
	piece[0], piece[last] = -points[0][last], 1
	for _, v := range points {
		piece[0] = max(piece[0], -v[last])
	}
	for !w.overflow {
		values, on := w.touching(piece)
		var tilted Vector
		for _, hinge := range w.span(on).equalities {
			if tilted = w.turn(piece, values, hinge); tilted == nil {
				hinge.negate()
				tilted = w.turn(piece, values, hinge)
			}
			if tilted != nil {
				break
			}
		}
		if tilted == nil {
			break
		}
		piece = tilted
	}
	return piece
}

// turn adds to a piece, which has these values at the points, as much of wall as
// leaves no point below it. It returns nil if no point is beyond the wall.
func (w *walk) turn(piece Vector, values []int64, wall Vector) Vector {
	var rise, run int64
	for i, p := range w.points {
		if beyond := -w.value(wall, p); beyond > 0 && (run == 0 || values[i]*run < rise*beyond) {
			rise, run = values[i], beyond
		}
	}
	w.workLeft -= int64(len(w.points) * len(w.points[0]))
	if run == 0 {
		return nil
	}
	return w.blend(piece, wall, rise, -run)
}

// visit records what lies beyond each wall of a piece: another piece, or the end of the hull.
func (w *walk) visit(ctx context.Context, piece Vector) error {
	values, on := w.touching(piece)
	c := newCone(&w.meter, w.length-1, w.length, len(on))
	for i, p := range on {
		if err := c.add(ctx, i, p); err != nil {
			return err
		}
	}
	for _, wall := range c.facets {
		if err := w.proceed(ctx); err != nil {
			return err
		}
		if next := w.turn(piece, values, wall); next != nil {
			w.record(next, &w.Pieces)
		} else if c.rank > 1 { // a single point has no sides
			w.record(wall, &w.Facets)
		}
	}
	return nil
}

// record adds a function to a list unless it is known, with all its mirror images.
func (w *walk) record(f Vector, list *[]Vector) {
	if !w.isNew(f) {
		return
	}
	if list == &w.Pieces {
		w.waiting = append(w.waiting, f)
	}
	next := len(*list)
	for *list = append(*list, f); next < len(*list); next++ {
		for _, permutation := range w.symmetries {
			if image := permuted((*list)[next], permutation); w.isNew(image) {
				*list = append(*list, image)
			}
		}
	}
}

// isNew writes a function in a standard form, with nothing in the equalities'
// own coordinates and no common factor, and reports whether that is its first time.
func (w *walk) isNew(f Vector) bool {
	f.Reduce()
	for i, e := range w.Equalities {
		if at := w.own[i]; f[at] != 0 {
			f = w.blend(e, f, e[at], f[at])
		}
	}
	w.key = w.key[:0]
	for _, x := range f {
		w.key = binary.AppendVarint(w.key, x)
	}
	w.workLeft -= int64(16 * len(f))
	if w.seen[string(w.key)] {
		return false
	}
	w.seen[string(w.key)] = true
	return true
}
