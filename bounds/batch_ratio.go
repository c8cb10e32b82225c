package bounds

import (
	"math"

	"github.com/ivbounds/ivbounds/query"
)

// A quotient bounds a ratio of two linear questions by way of their difference.
// If the least difference is the least numerator less the greatest denominator,
// one population attains both, and so it attains the least ratio too, provided
// that neither part can be negative. The greatest ratio follows likewise.
type quotient struct{ numerator, denominator, difference *Batch }

// newQuotient returns nil unless the question is a ratio whose parts reuse bases.
func newQuotient(problem Problem, question query.Expr) *quotient {
	ratio, ok := question.(query.Binary)
	if !ok || ratio.Op != query.Div {
		return nil
	}
	var parts [3]*Batch
	for i, part := range []query.Expr{ratio.Left, ratio.Right, query.Binary{Op: query.Sub, Left: ratio.Left, Right: ratio.Right}} {
		var err error
		if parts[i], err = NewBatch(problem, part); err != nil || parts[i].families[lowerSide] == nil {
			return nil
		}
	}
	return &quotient{parts[0], parts[1], parts[2]}
}

// reuse is [Batch.reuse] for the ratio.
func (q *quotient) reuse(counts []int64) (ends [2]fraction, status Status) {
	var parts [3][2]fraction
	common := int64(1)
	for i, b := range [3]*Batch{q.numerator, q.denominator, q.difference} {
		if parts[i], status = b.reuse(counts); status != Sharp {
			return ends, status
		}
		for _, end := range parts[i] {
			factor := end.den / gcd(common, end.den)
			if float64(common)*float64(factor) >= maxExact {
				return ends, ""
			}
			common *= factor
		}
	}
	var whole [3][2]int64 // over common
	for i, part := range parts {
		for side, end := range part {
			if math.Abs(float64(end.num))*float64(common/end.den) >= maxExact {
				return ends, ""
			}
			whole[i][side] = end.num * (common / end.den)
		}
	}
	for side := range ends {
		top, bottom := whole[0][side], whole[1][1-side]
		if top < 0 || bottom <= 0 || top-bottom != whole[2][side] {
			return ends, ""
		}
		ends[side] = fraction{top, bottom}
	}
	return ends, Sharp
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
