package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// maxStrata is the most strata in a diagram's linear program.
const maxStrata = 1 << 14

// A flattening is a diagram's data as the table of a [response.Model].
type flattening struct {
	table *table.Table
	// coarsened is set if a row lacks only some of the variables that make up X.
	coarsened bool
}

func flatten(model *response.Model, strata []string, data *table.Joint) (flattening, error) {
	var block []table.Variable
	for _, v := range model.Block() {
		block = append(block, v.Variable)
	}
	covariates, err := variablesNamed(data.Variables, strata)
	if err != nil {
		return flattening{}, err
	}
	size := 1.0
	for _, v := range covariates {
		size *= float64(len(v.Levels))
	}
	if size > maxStrata || size*float64(model.Shape().Cells()) > table.MaxCells {
		return flattening{}, fmt.Errorf("%w: the covariates make %g strata; merge levels", response.ErrTooLarge, size)
	}
	var axes [4]axis
	for i, group := range [][]table.Variable{model.Inputs(), block[:len(block)-1], block[len(block)-1:], covariates} {
		if axes[i], err = newAxis(group, data); err != nil {
			return flattening{}, err
		}
	}
	if len(strata) == 0 {
		axes[3].Variable = table.Variable{}
	}
	f := flattening{}
	cells := make([][]table.Cell, len(data.Rows))
	for i, row := range data.Rows {
		cell := table.Cell{Stratum: axes[3].level(row), Z: axes[0].level(row), X: axes[1].level(row), Y: axes[2].level(row)}
		switch {
		case row.Weight.Sign() == 0 && data.Records == nil:
		case cell.Z == table.Missing:
			// Each arm may have them or not, and in either case they are somewhere in it.
			for _, z := range axes[0].admitted(row) {
				cells[i] = append(cells[i], table.Cell{Z: z, X: table.Missing, Y: table.Missing})
			}
		default:
			cells[i] = []table.Cell{cell}
			known := func(column int) bool { return row.Levels[column] != table.Missing }
			f.coarsened = f.coarsened || cell.X == table.Missing && slices.ContainsFunc(axes[1].columns, known)
		}
	}
	f.table, err = tabulate(axes, data, cells)
	return f, err
}

// tabulate puts each row of the data in its cells.
func tabulate(axes [4]axis, data *table.Joint, cells [][]table.Cell) (*table.Table, error) {
	z, x, y, strata := axes[0].Variable, axes[1].Variable, axes[2].Variable, axes[3].Variable
	// A report's weighted cells come back without the weights of their participants.
	if r := data.Records; r != nil && (r.Weight != nil || !data.Design.Weighted()) {
		return table.FromRecords(z, x, y, strata, data.Design, recordsIn(r, cells))
	}
	t, err := table.New(z, x, y, strata)
	if err != nil {
		return nil, err
	}
	for i, row := range data.Rows {
		for _, cell := range cells[i] {
			if data.Participants > 0 && !data.Design.Weighted() {
				err = t.Add(cell, row.Weight.Num().Int64())
			} else {
				err = t.AddProbability(cell, row.Weight)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

func recordsIn(joint *table.JointRecords, cells [][]table.Cell) *table.Records {
	var sources, stratum, z, x, y []int32
	for i, row := range joint.Row {
		for _, c := range cells[row] {
			sources = append(sources, int32(i))
			stratum, z = append(stratum, int32(c.Stratum)), append(z, int32(c.Z))
			x, y = append(x, int32(c.X)), append(y, int32(c.Y))
		}
	}
	records := (&table.Records{Units: joint.Units}).Subset(sources)
	records.Stratum, records.Z, records.X, records.Y = stratum, z, x, y
	return records
}

// An axis is the joint level of some columns, the last running fastest.
type axis struct {
	table.Variable
	columns, sizes []int
}

func newAxis(group []table.Variable, data *table.Joint) (axis, error) {
	a := axis{Variable: table.Variable{Levels: []string{"all"}, Unordered: true}}
	var names []string
	for i, v := range group {
		names, a.sizes = append(names, v.Name), append(a.sizes, len(v.Levels))
		if i == 0 {
			a.Variable = v
			continue
		}
		var labels []string
		for _, earlier := range a.Levels {
			for _, label := range v.Levels {
				labels = append(labels, earlier+","+label)
			}
		}
		a.Variable = table.Variable{Name: strings.Join(names, ","), Levels: labels, Unordered: true}
	}
	var err error
	a.columns, err = table.Columns(data.Variables, names)
	return a, err
}

func (a axis) level(row table.JointRow) int {
	level := 0
	for i, column := range a.columns {
		if row.Levels[column] == table.Missing {
			return table.Missing
		}
		level = level*a.sizes[i] + row.Levels[column]
	}
	return level
}

// admitted lists the joint levels that a row may have, given the values that it does not lack.
func (a axis) admitted(row table.JointRow) []int {
	joint := []int{0}
	for i, column := range a.columns {
		var longer []int
		for _, earlier := range joint {
			for level := range a.sizes[i] {
				if row.Levels[column] == table.Missing || row.Levels[column] == level {
					longer = append(longer, earlier*a.sizes[i]+level)
				}
			}
		}
		joint = longer
	}
	return joint
}
