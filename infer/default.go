package infer

import (
	"math"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/table"
)

// The largest tables on which the coverage study backs the likelihood interval.
const (
	studiedCells = 48
	studiedTypes = 729
)

// fewestCrossFitted is the smallest arm of a plain trial for which it backs cross-fitting.
const fewestCrossFitted = 20

// DefaultMethod returns the method that [Default] stands for: the shortest for which
// the coverage study finds at least 93.5% at a nominal 95%. That is [Likelihood] on
// small plain tables, and [CrossFit] on the others, unless a plain one is too thin or
// too large for it. It depends on the sizes of the arms, but not on how their counts fall.
func (a *Analysis) DefaultMethod() Method {
	shape := a.table.Shape()
	inArm := float64(shape.Treatments * shape.Outcomes)
	switch {
	case !a.table.Multinomial():
		return CrossFit
	// In thinner tables the deviance's bias, which grows as the cells over the people
	// to a cell, matters beside its spread, which grows as the square root of the cells.
	case a.isPlain() && a.studied() && a.smallestArm() >= 2*math.Sqrt(float64(shape.Cells()))*inArm:
		return Likelihood
	case shape.Cells() > bounds.MaxFlowRows, a.isPlain() && a.isTrial() && (a.smallestArm() < fewestCrossFitted || !crossFitsQuickly(shape)):
		return Exact
	}
	return CrossFit
}

// crossFitsQuickly reports whether a shape's hundreds of programs take no more than seconds.
// Their cost grows with the ways in which a person can respond to the arms.
func crossFitsQuickly(shape table.Shape) bool {
	const mostWays, fewCells = 27, 64
	return ways(shape) <= mostWays || shape.Treatments == 2 && shape.Cells() <= fewCells
}

// ways is the number of ways in which a person can respond to the arms.
func ways(shape table.Shape) float64 { return math.Pow(float64(shape.Treatments), float64(shape.Arms)) }

// isTrial reports whether the model is an instrument, perhaps with a limited direct effect.
func (a *Analysis) isTrial() bool {
	model := a.program.Problem().Model
	block := model.Block()
	return model.IsInstrument() || a.hasLimits() && len(block) == 2 && len(block[0].Parents) == 1 && len(block[1].Parents) == 2
}

// studied reports whether the study of the likelihood interval has this model and shape.
func (a *Analysis) studied() bool {
	t := a.table
	if a.hasLimits() {
		return a.isTrial() && t.Shape() == table.Binary && !t.TwoSample() && !t.HasMissing()
	}
	return a.isTrial() && t.Shape().Cells() <= studiedCells && a.program.NumTypes() <= studiedTypes
}

// smallestArm is the size of a plain table's smallest sample.
func (a *Analysis) smallestArm() float64 {
	smallest := a.samples[0].Size
	for _, s := range a.samples {
		smallest = min(smallest, s.Size)
	}
	return float64(smallest)
}
