package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// heldOutPValue tests the inequality that each fold violates most, on the other folds.
// Any inequality of the model can be chosen, so it finds any violation in a large enough trial.
func (a *Analysis) heldOutPValue(ctx context.Context) (float64, error) {
	s, err := a.design()
	if err != nil {
		return 0, err
	}
	flow, err := a.program.Covering(s.cells)
	if err != nil || flow.Empty() {
		return 0, err
	}
	x, err := a.dealt(ctx)
	if err != nil {
		return 0, err
	}
	x = a.affordable(x, flow, len(x.folds[0].classes))
	v := violationChooser{sampling: s, flow: flow, given: flow.NewScorer(false)}
	if flow.HasLimits() {
		v.limited = flow.NewScorer(true)
	}
	sum, err := x.lowerEnd(ctx, v.choose, weights{1, 0})
	const rounding = 1e-9
	if err != nil || sum.estimate <= 1+rounding {
		return 1, err
	}
	// The one more person that the estimate allows for may be among the last still followed.
	shift := sum.shift * s.greatestCensoringWeight()
	standardError := math.Sqrt(sum.standardError*sum.standardError + (shift-sum.shift)*(shift+sum.shift))
	t := distuv.StudentsT{Sigma: 1, Nu: min(sum.freedom, 1e5)}
	return t.CDF((1 + shift - sum.estimate) / max(standardError, rounding*rounding)), nil
}

func (s *sampling) greatestCensoringWeight() float64 {
	greatest, shape, strata := 1.0, s.table.Shape(), make([]int, len(s.strata))
	for i := range strata {
		strata[i] = i
	}
	for z := range shape.Arms {
		for x := range shape.Treatments {
			greatest = max(greatest, s.censoringWeight(strata, map[int]float64{z: 1}, table.Cell{X: x, Y: shape.Outcomes - 1}))
		}
	}
	return greatest
}

// A violationChooser picks inequalities by [bounds.Program.Covering].
type violationChooser struct {
	*sampling
	flow *bounds.Flow
	// limited finds the limits' multipliers, if there are limits, and given takes them as given.
	limited, given *bounds.Scorer
}

// choose tries the multipliers of the pooled table and those of the class that breaks the
// limits most, whose violation the other classes may hide.
func (v violationChooser) choose(f *fold, w weights) choice {
	o := bounds.Objective{Weights: w}
	if v.limited == nil {
		chosen, _ := v.withLimits(f, o)
		return chosen
	}
	pooled := v.limited.Solve(o, f.pooled, f.unconfounded, nil)
	if len(f.classes) == 1 {
		return choice{scores: [][]float64{pooled.Cells}}
	}
	worst, excess := pooled.Limits, 0.0
	for i, c := range f.classes {
		if c.leader != i {
			continue
		}
		own := v.limited.Solve(o, f.fit(i), v.masked(f.unconfounded, c.stratum), nil)
		if over := c.share * (floats.Dot(own.Cells, f.fit(i)) - 1); over > excess {
			worst, excess = own.Limits, over
		}
	}
	o.Limits = pooled.Limits
	chosen, value := v.withLimits(f, o)
	if o.Limits = worst; !slices.Equal(worst, pooled.Limits) {
		if other, otherValue := v.withLimits(f, o); otherValue > value {
			return other
		}
	}
	return chosen
}

// withLimits returns each class's inequality for an objective's multipliers, and their sum on the fold's own tables.
func (v violationChooser) withLimits(f *fold, o bounds.Objective) (chosen choice, value float64) {
	chosen.scores = make([][]float64, len(f.classes))
	var scoresOf scoring = func(class int) []float64 {
		c := &f.classes[class]
		if v.flow.UsesArms && len(f.classes) > 1 {
			o.Arms = c.arms
		}
		return v.given.Solve(o, f.fit(class), v.masked(f.unconfounded, c.stratum), nil).Cells
	}
	if !v.flow.UsesArms {
		scoresOf = scoresOf.led(f)
	}
	for i, c := range f.classes {
		scores := scoresOf(i)
		chosen.scores[i], value = scores, value+c.share*floats.Dot(scores, f.fit(i))
	}
	return chosen, value
}
