package effect

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// MaxStrata is the most strata in a diagram's linear program.
const MaxStrata = 1 << 14

// A flattening is a diagram's data as the table of a [response.Model].
type flattening struct {
	table *table.Table
	// excluded is the weight of the rows that lack an input.
	excluded *big.Rat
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
	if size > MaxStrata || size*float64(model.Shape().Cells()) > table.MaxCells {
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
	t, err := table.New(axes[0].Variable, axes[1].Variable, axes[2].Variable, axes[3].Variable)
	if err != nil {
		return flattening{}, err
	}
	f := flattening{table: t, excluded: new(big.Rat)}
	for _, row := range data.Rows {
		cell := table.Cell{Stratum: axes[3].level(row), Z: axes[0].level(row), X: axes[1].level(row), Y: axes[2].level(row)}
		switch {
		case row.Weight.Sign() == 0:
			continue
		case cell.Z == table.Missing || cell.Stratum == table.Missing:
			f.excluded.Add(f.excluded, row.Weight)
			continue
		case data.Participants > 0:
			err = t.Add(cell, row.Weight.Num().Int64())
		default:
			err = t.AddProbability(cell, row.Weight)
		}
		if err != nil {
			return flattening{}, err
		}
		if cell.X == table.Missing && slices.ContainsFunc(axes[1].columns, func(c int) bool { return row.Levels[c] != table.Missing }) {
			f.coarsened = true
		}
	}
	return f, nil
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
	a.columns, err = columnsOf(data.Variables, names)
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
