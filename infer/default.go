package infer

import (
	"math"

	"github.com/ivbounds/ivbounds/table"
)

// The largest tables of the coverage study, which docs/intervals.md reports.
const (
	studiedCellsInStratum = 48
	studiedTypesInStratum = 729
	studiedCells          = 160
)

// DefaultMethod returns the method that [Default] stands for. It is [Likelihood] for
// the kinds of model and table on which the coverage study finds at least 93.5% for
// every target at a nominal 95%, and otherwise [Exact]. It depends on the sizes of
// the arms, but not on how their counts fall.
func (a *Analysis) DefaultMethod() Method {
	if a.studied() && a.populous() {
		return Likelihood
	}
	return Exact
}

// studied reports whether the coverage study has this kind of model and table.
func (a *Analysis) studied() bool {
	t, model := a.table, a.program.Problem().Model
	if a.hasLimits() {
		// The outcome may respond to the arm too, as it does with a limit on direct effects.
		block := model.Block()
		trial := model.IsInstrument() || (len(block) == 2 && len(block[0].Parents) == 1 && len(block[1].Parents) == 2)
		return trial && t.Shape() == table.Binary && t.NumStrata() == 1 && !t.TwoSample() && !t.HasMissing()
	}
	cells := t.Shape().Cells()
	return model.IsInstrument() && cells <= studiedCellsInStratum && cells*t.NumStrata() <= studiedCells &&
		a.program.NumTypes() <= studiedTypesInStratum
}

// populous reports whether each arm, of each sample, averages 2√C people to a cell,
// where C counts the whole table's cells. In thinner tables the deviance's bias, which
// grows as C over the people to a cell, matters beside its spread, which grows as √C.
func (a *Analysis) populous() bool {
	shape := a.table.Shape()
	cells := float64(shape.Cells() * a.table.NumStrata())
	type arm struct {
		z        int
		outcomes bool
	}
	sizes := map[arm]float64{}
	for _, s := range a.samples {
		sizes[arm{s.Z, s.Cells[0].Y != table.Unmeasured}] += float64(s.Size)
	}
	for _, size := range sizes {
		if size < 2*math.Sqrt(cells)*cells/float64(shape.Arms) {
			return false
		}
	}
	return true
}
