package bilinear

import (
	"context"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
)

// meetExactly tries to prove that a point's value is the minimum itself, where
// floating point has left the last digits open. That works when the relaxation is
// exact once the box has the point on its faces, as it is for most reduced problems.
func (s *search) meetExactly(ctx context.Context, leaves []*node, point []exact.Q, value exact.Q) (bool, error) {
	const mostTied, mostProducts = 2, 24
	target := up(value.Float())
	tied := slices.DeleteFunc(slices.Clone(leaves), func(n *node) bool { return n.bound >= target })
	if target > s.cutoff || len(tied) > mostTied || len(s.Products) > mostProducts {
		return false, nil
	}
	proofs := make([][]Step, len(tied))
	for i, n := range tied {
		if n.bound < target-s.Gap {
			return false, nil
		}
		var err error
		if proofs[i], err = s.boundExactly(ctx, n, point, value); proofs[i] == nil {
			return false, err
		}
	}
	for i, n := range tied {
		n.exactSteps = proofs[i]
	}
	return true, nil
}

// boundExactly returns steps that show a case to have nothing below a value, or nil.
func (s *search) boundExactly(ctx context.Context, n *node, point []exact.Q, value exact.Q) ([]Step, error) {
	const touching, mostFaces = 1e-8, 6
	b := s.coarse(n.box)
	var faces []Step
	for _, j := range s.factors {
		if math.Abs(point[j].Float()-n.box.lo[j]) < touching && point[j].Cmp(b[j].Lo) > 0 {
			faces = append(faces, Step{Rule: Raise, Variable: j, Value: point[j]})
		}
		if math.Abs(point[j].Float()-n.box.hi[j]) < touching && point[j].Cmp(b[j].Hi) < 0 {
			faces = append(faces, Step{Rule: Lower, Variable: j, Value: point[j]})
		}
	}
	var steps []Step
	for attempt := 0; !slices.ContainsFunc(b, exact.Interval.IsEmpty); attempt++ {
		best, err := s.relaxExactly(ctx, s.Objective, b, nil, point)
		switch {
		case err != nil:
			return nil, err
		case best.point == nil:
			return append(steps, Step{Rule: Empty, Duals: best.duals}), nil
		case best.value.Cmp(value) >= 0:
			return append(steps, Step{Rule: Bound, Duals: best.duals}), nil
		case attempt > 0 || len(faces) == 0 || len(faces) > mostFaces:
			return nil, nil
		}
		for _, face := range faces {
			sign, limit := exact.One, &b[face.Variable].Lo
			if face.Rule == Lower {
				sign, limit = sign.Neg(), &b[face.Variable].Hi
			}
			furthest, err := s.relaxExactly(ctx, Form{Terms: []Term{{face.Variable, sign}}}, b, &value, point)
			if err != nil {
				return nil, err
			}
			if furthest.point != nil && furthest.point[face.Variable].Cmp(face.Value) == 0 {
				face.Duals, *limit = furthest.duals, face.Value
				steps = append(steps, face)
			}
		}
	}
	return nil, nil
}

// coarse returns a box with short ends that holds another, since short numbers keep exact programs quick.
func (s *search) coarse(within floatBox) box {
	const grid = 1 << 10
	b := s.box()
	for _, j := range s.factors {
		b[j] = b[j].Meet(exact.Interval{
			Lo: exact.FromFloat(math.Floor(within.lo[j]*grid) / grid), Hi: exact.FromFloat(math.Ceil(within.hi[j]*grid) / grid),
		})
	}
	return b
}

// relaxExactly minimises a form over the relaxation of a box, below a cutoff unless that is nil.
// If the minimum is expected at a point, only the rows that are tight there are needed to prove it.
func (s *search) relaxExactly(ctx context.Context, goal Form, b box, cutoff *exact.Q, expected []exact.Q) (optimum, error) {
	rows := s.linearRows()
	for i := len(rows); i < s.cutoffRow(); i++ {
		rows = append(rows, labelledRow{s.row(i, b, exact.Q{}), i})
	}
	if cutoff != nil {
		rows = append(rows, labelledRow{s.row(s.cutoffRow(), b, *cutoff), s.cutoffRow()})
	}
	var near []float64
	for _, value := range expected {
		near = append(near, value.Float())
	}
	rows = slices.DeleteFunc(rows, func(row labelledRow) bool { return near != nil && !row.Equal && rounded(row.Row).value(near) > 1e-9 })
	return s.solveExactly(ctx, goal, rows, b, near, &s.budget)
}

// closeRatio tries to close a case whose objective is a ratio, and whose relaxation at x makes
// that 0/0, which no splitting cures. It shows exactly that below the cutoff the denominator is zero.
func (s *search) closeRatio(n *node, x []float64) bool {
	const mostTries = 24
	if len(s.Objective.Terms) != 1 || math.IsInf(s.cutoff, 1) || s.ratioTries == mostTries {
		return false
	}
	ratio := s.Objective.Terms[0]
	for _, p := range s.Products {
		den := p.A + p.B - ratio.Variable
		if p.A != ratio.Variable && p.B != ratio.Variable || s.Variables[den].Floor == 0 || x[den] > 1e-9 {
			continue
		}
		s.ratioTries++
		bound := exact.Near(s.cutoff-s.Gap/20, s.Gap/40)
		at, b := bound.Quo(ratio.Coefficient), s.coarse(n.box)
		lesser := exact.Interval{Lo: b[ratio.Variable].Lo, Hi: at}
		if ratio.Coefficient.Sign() < 0 {
			lesser = exact.Interval{Lo: at, Hi: b[ratio.Variable].Hi}
		}
		b[ratio.Variable] = b[ratio.Variable].Meet(lesser)
		if slices.ContainsFunc(b, exact.Interval.IsEmpty) {
			return false
		}
		// An error here can only be the context's, which the search sees next.
		largest, _ := s.relaxExactly(s.ctx, Form{Terms: []Term{{den, exact.Int(-1)}}}, b, nil, nil)
		if largest.point == nil || !largest.value.IsZero() {
			return false
		}
		cases := [][]Step{{{Rule: Lower, Variable: den, Duals: largest.duals}, {Rule: Empty}}, {{Rule: Bound}}}
		if ratio.Coefficient.Sign() < 0 {
			slices.Reverse(cases)
		}
		n.bound, n.exactSteps = down(bound.Float()), slices.Concat([]Step{{Rule: Split, Variable: ratio.Variable, Value: at}}, cases[0], cases[1])
		return true
	}
	return false
}
