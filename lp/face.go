package lp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A face is a guess at all the optima: which variables are positive in some, with a
// rounded optimum in the middle of them. There, both x and the reduced costs have room
// to move. So most can be fixed at rounded values, and a basis solved for the rest.
// Unlike a crossover to a vertex, that takes no pivots.
type face struct {
	*path
	point, duals []float64 // a variable off the face is zero
	// room is the least reduced cost off the face.
	room float64
}

// face returns nil unless the predicted move ends much nearer to a face than to its edges.
func (p *path) face() *face {
	const near, clearance = 1e-2, 0.03
	if p.gap >= near {
		return nil
	}
	// On the face, x keeps most of its size and s vanishes. Off it, they change places.
	m, leastX, leastS, strayX, strayS := &p.step, 1.0, 1.0, 0.0, 0.0
	for v, x := range p.x {
		if endX, endS := x+m.x[v], p.s[v]+m.s[v]; endX > x/2 {
			leastX, strayS = min(leastX, endX), max(strayS, math.Abs(endS))
		} else {
			leastS, strayX = min(leastS, endS), max(strayX, math.Abs(endX))
		}
	}
	if !(strayX < clearance*leastX && strayS < clearance*leastS) {
		return nil
	}
	f := &face{p, make([]float64, len(p.x)), floats.AddTo(make([]float64, p.rows), p.y, m.y), leastS}
	for v, x := range p.x {
		if end := x + m.x[v]; end > x/2 {
			f.point[v] = end
		}
	}
	if !f.meetsRows(10*clearance*leastX) || !f.hasRatio(10*clearance*leastS) || !f.pricesOut(10*strayS+1e-11) {
		return nil
	}
	return f
}

func (f *face) meetsRows(tolerance float64) bool {
	copy(f.residual, f.rhs)
	f.subtractProduct(f.residual, f.point)
	return floats.Norm(f.residual, math.Inf(1)) < tolerance && floats.Sum(f.point[:len(f.columns)]) <= mostInAll
}

// hasRatio reports whether the costs are within a tolerance of those at the point's own ratio.
func (f *face) hasRatio(tolerance float64) bool {
	return !f.objective.isRatio() || math.Abs(f.ratioAt(f.point)-f.ratio)*floats.Norm(f.denominators, math.Inf(1)) < tolerance
}

// pricesOut reports whether the duals overvalue none of the waiting columns, allowing some error in each entry.
func (f *face) pricesOut(stray float64) bool {
	entries := float64(len(f.entryRows)) / float64(len(f.columns))
	return f.reserve == nil || f.reserve.Least(f.program.unscaled(f.duals), f.weightsNow()) >= -stray*(1+entries)
}
