package bounds

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/table"
)

// An Event is a set of cells in one arm of one stratum, with a limit on its
// probability in that arm.
type Event struct {
	// Cells are about true values: a missing or unmeasured X or Y stands for every level.
	Cells  []table.Cell
	AtMost *big.Rat
}

// Within returns a program over the populations that keep within the events'
// limits, in place of those that reproduce the table. The table still gives the
// shares of arms and strata. This turns a confidence region for the cells into an
// interval for any question. The two programs must not be used concurrently.
func (p *Program) Within(events []Event) (*Program, error) {
	shape := p.problem.Table.Shape()
	for _, event := range events {
		if len(event.Cells) == 0 || event.AtMost == nil {
			return nil, fmt.Errorf("an event needs cells and a limit")
		}
		for _, c := range event.Cells {
			if c.Stratum != event.Cells[0].Stratum || c.Z != event.Cells[0].Z || c.Z < 0 || c.Z >= shape.Arms ||
				c.X >= shape.Treatments || c.Y >= shape.Outcomes {
				return nil, fmt.Errorf("an event's cell %+v is outside its arm", c)
			}
		}
	}
	region := append([]Event{}, events...)
	slices.SortStableFunc(region, func(a, b Event) int { return a.Cells[0].Stratum - b.Cells[0].Stratum })
	parts := p.divide(len(p.space.Limits()) == 0)
	return &Program{problem: p.problem, space: p.space, samples: p.samples, strata: p.strata, parts: parts, region: region, allowance: zero}, nil
}

func (l *layout) addRegion(shape table.Shape, strata []int, region []Event) {
	for i, stratum := range strata {
		addRow := func(cells []table.Cell, rhs *big.Rat, slack bool) {
			row := l.addRow(rhs, slack)
			for _, c := range cells {
				admitted(shape, c, func(cell int) {
					if rows := &l.rows[i][cell]; len(*rows) == 0 || (*rows)[len(*rows)-1] != row {
						*rows = append(*rows, row)
					}
				})
			}
		}
		addRow([]table.Cell{{X: table.Missing, Y: table.Missing}}, one, false) // everyone
		first, _ := slices.BinarySearchFunc(region, stratum, func(e Event, stratum int) int { return e.Cells[0].Stratum - stratum })
		for _, event := range region[first:] {
			if event.Cells[0].Stratum != stratum {
				break
			}
			if event.AtMost.Cmp(one) < 0 {
				addRow(event.Cells, event.AtMost, true)
			}
		}
	}
}
