package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/report/chart"
	"github.com/ivbounds/ivbounds/report/page"
	"github.com/ivbounds/ivbounds/table"
)

// A tally is a table summed over its strata, as it was read: before any reweighting.
type tally map[table.Cell]float64

func (t trial) tally() tally {
	sums := tally{}
	for c := range t.table.Cells() {
		weight := float64(t.table.Count(c))
		if !t.table.HasCounts() {
			weight, _ = t.table.Weight(c).Float64()
		}
		c.Stratum = 0
		sums[c] += weight
	}
	return sums
}

// sum adds up the cells that pass a test.
func (s tally) sum(test func(table.Cell) bool) (sum float64) {
	for c, weight := range s {
		if test(c) {
			sum += weight
		}
	}
	return sum
}

// shownLevels returns the positions and labels of a variable's levels, with
// "missing" after them if anyone lacks it.
func shownLevels(v table.Variable, anyMissing bool) (positions []int, labels []string) {
	for i := range v.Levels {
		positions = append(positions, i)
	}
	if anyMissing {
		return append(positions, table.Missing), append(slices.Clone(v.Levels), "missing")
	}
	return positions, v.Levels
}

func (t trial) amount(weight float64) page.Number {
	if t.table.HasCounts() {
		return page.Count(weight)
	}
	return page.Estimate(weight)
}

// data says where the table came from, and shows as much of it as there is room for.
func (t trial) data(full bool) []page.Block {
	rows, columns := 12, 9
	if full {
		rows, columns = 120, 14
	}
	sums, shape := t.tally(), t.table.Shape()
	var shown page.Table
	switch twoSample := t.table.TwoSample(); {
	case t.Outcomes != nil && len(t.Outcomes) <= rows:
		shown = t.outcomeTable()
	case t.table.Scale != nil:
		return []page.Block{page.Paragraphf("%s The %d arms are too many to show; the JSON describes each.", t.source(), shape.Arms)}
	case !full && !twoSample && shape.Arms <= rows && t.fitsAcross():
		shown = t.wideTable(sums)
	case !twoSample && shape.Arms*shape.Treatments <= rows && shape.Outcomes <= columns:
		shown = t.cellTable(sums)
	case shape.Arms <= rows && shape.Treatments <= columns:
		shown = t.armTable(sums, twoSample && shape.Treatments+shape.Outcomes <= columns)
	default:
		return []page.Block{page.Paragraphf("%s The %v table is too large to show; --format json has every cell.", t.source(), shape)}
	}
	if t.Data.Strata != nil {
		shown.Caption = fmt.Sprintf("Summed over %d strata. %s", len(t.Data.Strata.Levels), shown.Caption)
	}
	if full {
		return []page.Block{page.Paragraphf("%s", t.source()), shown}
	}
	shown.Caption = strings.TrimSpace(t.source() + " " + shown.Caption)
	return []page.Block{shown}
}

func (t trial) source() string {
	size := "Probabilities"
	if t.table.HasCounts() {
		size = counted(int(t.Data.Participants), "participant")
	}
	if t.table.TwoSample() {
		size += " in two samples"
	}
	if t.Data.Missing > 0 {
		size += fmt.Sprintf(", %d with X or Y missing", t.Data.Missing)
	}
	if t.Data.Excluded > 0 {
		size += fmt.Sprintf(", and %d more excluded", t.Data.Excluded)
	}
	parts := []string{size}
	for _, file := range t.account.Files {
		parts = append(parts, file.String())
	}
	return strings.Join(parts, ". ") + "."
}

// fitsAcross reports whether a column for each X and Y fits on a screen.
func (t trial) fitsAcross() bool {
	const room, overhead = 72, len("X=, Y=  ")
	x, y := t.table.X.Levels, t.table.Y.Levels
	return !t.table.HasMissing() && len(y)*len(strings.Join(x, ""))+len(x)*len(strings.Join(y, ""))+overhead*len(x)*len(y) <= room
}

// wideTable has one row for each arm.
func (t trial) wideTable(sums tally) page.Table {
	cells := page.Table{Columns: []string{"Z"}}
	for _, x := range t.table.X.Levels {
		for _, y := range t.table.Y.Levels {
			cells.Columns = append(cells.Columns, "X="+x+", Y="+y)
		}
	}
	cells.Columns = append(cells.Columns, "Total")
	for z, arm := range t.table.Z.Levels {
		row, total := []any{arm}, 0.0
		for x := range t.table.X.Levels {
			for y := range t.table.Y.Levels {
				weight := sums[table.Cell{Z: z, X: x, Y: y}]
				row, total = append(row, t.amount(weight)), total+weight
			}
		}
		cells.Add(append(row, t.amount(total))...)
	}
	return cells
}

func (t trial) cellTable(sums tally) page.Table {
	xs, xLabels := shownLevels(t.table.X, sums.sum(func(c table.Cell) bool { return c.X == table.Missing }) > 0)
	ys, yLabels := shownLevels(t.table.Y, sums.sum(func(c table.Cell) bool { return c.Y == table.Missing }) > 0)
	cells := page.Table{Columns: []string{"Z", "X"}}
	for _, label := range yLabels {
		cells.Columns = append(cells.Columns, "Y="+label)
	}
	cells.Columns = append(cells.Columns, "Total")
	for z, arm := range t.table.Z.Levels {
		for i, x := range xs {
			row, total := []any{arm, xLabels[i]}, 0.0
			for _, y := range ys {
				weight := sums[table.Cell{Z: z, X: x, Y: y}]
				row, total = append(row, t.amount(weight)), total+weight
			}
			cells.Add(append(row, t.amount(total))...)
		}
	}
	return cells
}

// uptakeByArm returns how many took each treatment in each arm, and the treatments' labels.
func (t trial) uptakeByArm(sums tally) (took [][]float64, labels []string) {
	xs, labels := shownLevels(t.table.X, sums.sum(func(c table.Cell) bool { return c.X == table.Missing }) > 0)
	ys, _ := shownLevels(t.table.Y, true)
	for z := range t.table.Z.Levels {
		took = append(took, make([]float64, len(xs)))
		for i, x := range xs {
			for _, y := range append(ys, table.Unmeasured) {
				took[z][i] += sums[table.Cell{Z: z, X: x, Y: y}]
			}
		}
	}
	return took, labels
}

// armTable shows the treatments in each arm, and the second sample's outcomes if asked.
func (t trial) armTable(sums tally, outcomes bool) page.Table {
	took, labels := t.uptakeByArm(sums)
	arms := page.Table{Caption: "Summed over Y; --format json has every cell.", Columns: []string{"Z"}}
	for _, label := range labels {
		arms.Columns = append(arms.Columns, "X="+label)
	}
	var ys []int
	if outcomes {
		arms.Caption = ""
		ys, labels = shownLevels(t.table.Y, sums.sum(func(c table.Cell) bool { return c.Y == table.Missing }) > 0)
		for _, label := range labels {
			arms.Columns = append(arms.Columns, "Y="+label)
		}
	}
	for z, arm := range t.table.Z.Levels {
		row := []any{arm}
		for _, weight := range took[z] {
			row = append(row, t.amount(weight))
		}
		for _, y := range ys {
			row = append(row, t.amount(sums[table.Cell{Z: z, X: table.Unmeasured, Y: y}]))
		}
		arms.Add(row...)
	}
	return arms
}

func (t trial) uptake() page.Block {
	const mostArms, mostTreatments = 30, 10
	if shape := t.table.Shape(); shape.Arms > mostArms || shape.Treatments > mostTreatments {
		return nil
	}
	took, labels := t.uptakeByArm(t.tally())
	bars := chart.Bars{Axis: "Share of the arm"}
	for _, label := range labels {
		bars.Parts = append(bars.Parts, "X="+label)
	}
	for z, arm := range t.table.Z.Levels {
		bars.Rows = append(bars.Rows, chart.Bar{Label: "Z=" + arm, Values: took[z]})
	}
	return page.Figure{Caption: "Treatment received in each arm, as sampled", Chart: bars}
}
