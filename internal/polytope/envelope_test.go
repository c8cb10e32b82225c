package polytope_test

import (
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ivbounds/ivbounds/internal/polytope"
	"github.com/ivbounds/ivbounds/lp"
)

var generous = polytope.Limits{Functions: 1 << 20, Work: 1 << 40}

// cube returns the corners of a cube in five dimensions, at the heights given.
func cube(height func(x []int64) int64) []polytope.Vector {
	const dimension = 5
	var points []polytope.Vector
	for corner := range 1 << dimension {
		p := polytope.Vector{1}
		for i := range dimension {
			p = append(p, int64(corner>>i&1))
		}
		points = append(points, append(p, height(p[1:])))
	}
	return points
}

func swaps(dimension int) [][]int {
	var all [][]int
	for i := 1; i < dimension; i++ {
		swap := make([]int, dimension+2)
		for j := range swap {
			swap[j] = j
		}
		swap[i], swap[i+1] = i+1, i
		all = append(all, swap)
	}
	return all
}

// concave is strictly concave in the number of ones. Its envelope over a cube is
// its Lovász extension, which has a piece for each order of the coordinates.
func concave(x []int64) (height int64) {
	for _, v := range x {
		height += v
	}
	return -height * height
}

func TestPiecesOfACube(t *testing.T) {
	for _, symmetries := range [][][]int{nil, swaps(5)} {
		e, err := polytope.Lower(t.Context(), cube(concave), symmetries, generous)
		if err != nil || len(e.Pieces) != 120 || len(e.Facets) != 10 || len(e.Equalities) != 0 {
			t.Errorf("with %d symmetries: got %+v, %v", len(symmetries), e, err)
		}
	}
}

func dot(f, p polytope.Vector) (sum int64) {
	for i := range p {
		sum += f[i] * p[i]
	}
	return sum
}

// lowestAt solves for the envelope's height above x, which is nil outside the hull.
func lowestAt(t *testing.T, points []polytope.Vector, x polytope.Vector) *big.Rat {
	var p lp.Problem
	columns := make([]lp.Column, len(points))
	for j, point := range points {
		columns[j].Cost = big.NewRat(point[len(x)], 1)
		for i := range x {
			columns[j].Append(i, big.NewRat(point[i], 1))
		}
	}
	for _, v := range x {
		p.RHS = append(p.RHS, big.NewRat(v, 1))
	}
	p.Source = lp.NewColumns(columns)
	s, err := lp.Solve(t.Context(), nil, p, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s.Value
}

func rank(t *testing.T, points []polytope.Vector) int {
	independent, err := polytope.Independent(points)
	if err != nil {
		t.Fatal(err)
	}
	return len(independent)
}

func TestEnvelopeEqualsLinearProgram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		dimension := 1 + random.IntN(5)
		points := make([]polytope.Vector, 1+random.IntN(25))
		for j := range points {
			points[j] = polytope.Vector{1}
			for range dimension + 1 {
				points[j] = append(points[j], random.Int64N(3)-1)
			}
		}
		e, err := polytope.Lower(t.Context(), points, swaps(dimension), generous)
		if err != nil {
			t.Fatal(err)
		}
		for _, piece := range e.Pieces { // each touches enough points to be needed
			on := slices.DeleteFunc(slices.Clone(points), func(p polytope.Vector) bool { return dot(piece, p) != 0 })
			if rank(t, on) != dimension+1-len(e.Equalities) {
				t.Fatalf("trial %d: the piece %v is redundant", trial, piece)
			}
		}
		for range 10 {
			x := make(polytope.Vector, dimension+1)
			for range 1 + random.IntN(6) {
				for i, v := range points[random.IntN(len(points))][:len(x)] {
					x[i] += v
				}
			}
			x[1+random.IntN(dimension)] += random.Int64N(2)
			var got *big.Rat
			if !slices.ContainsFunc(e.Facets, func(f polytope.Vector) bool { return dot(f, x) < 0 }) &&
				!slices.ContainsFunc(e.Equalities, func(f polytope.Vector) bool { return dot(f, x) != 0 }) {
				for _, piece := range e.Pieces {
					if height := big.NewRat(-dot(piece, x), piece[len(x)]); got == nil || height.Cmp(got) > 0 {
						got = height
					}
				}
			}
			if want := lowestAt(t, points, x); (got == nil) != (want == nil) || got != nil && got.Cmp(want) != 0 {
				t.Fatalf("trial %d, at %v: got %v, want %v", trial, x, got, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	huge := []polytope.Vector{{1, 0, 0}, {1, 1 << 30, 1}, {1, 1, -1 << 30}}
	for _, c := range []struct {
		ctx    context.Context
		points []polytope.Vector
		limits polytope.Limits
		want   error
	}{
		{t.Context(), cube(concave), polytope.Limits{Functions: 100, Work: 1 << 40}, polytope.ErrTooLarge},
		{t.Context(), cube(concave), polytope.Limits{Functions: 1000, Work: 1000}, polytope.ErrTooLarge},
		{t.Context(), huge, generous, polytope.ErrOverflow},
		{cancelled, cube(concave), generous, context.Canceled},
	} {
		if _, err := polytope.Lower(c.ctx, c.points, nil, c.limits); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}
