package bounds

import (
	"slices"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/response"
	"github.com/ivbounds/ivbounds/table"
)

// CoarseFlow is [Program.Flow], but it gives one score to all the outcomes of a treatment in an arm
// if neither the question nor an assumption is about them. With many treatments, that program
// is far smaller. Its scores are as valid, and as good on a table in which those outcomes
// say nothing of who takes the treatment. It lists such treatments in [Flow.Merged].
func (p *Program) CoarseFlow(question query.Expr, cells []table.Cell) (*Flow, error) {
	// An outcome whose treatment is unknown might be one of those.
	separable := !slices.ContainsFunc(cells, func(c table.Cell) bool { return c.X < 0 && c.Y != table.Missing })
	return p.flow(question, cells, separable)
}

// mergeUnasked sets the treatments to merge, and returns the cells that no type need then be in.
func (f *Flow) mergeUnasked(space *response.Space, quantities []response.Quantity) (banned []bool) {
	f.Merged, f.mergedAlike = space.Unasked(quantities...)
	if f.Merged == nil {
		return nil
	}
	banned = make([]bool, f.shape.Cells())
	for i := range banned {
		banned[i] = f.standIn(f.shape.Cell(i)) != f.shape.Cell(i)
	}
	return banned
}

// standIn returns the cell whose score another takes. Any type costs at least as much as the one that is in its cells' stand-ins.
func (f *Flow) standIn(c table.Cell) table.Cell {
	if !slices.Contains(f.Merged, c.X) {
		return c
	}
	c.Y = 0
	if f.mergedAlike {
		c.X = f.Merged[0]
	}
	return c
}

// mergeCells returns the cells that are left of a list, and notes where each position of its tables goes.
func (f *Flow) mergeCells(cells []table.Cell) (left []table.Cell) {
	places := make([]int, len(cells))
	for i, c := range cells {
		c = f.standIn(c)
		places[i] = slices.Index(left, c)
		if places[i] < 0 {
			places[i], left = len(left), append(left, c)
		}
	}
	for z := range f.shape.Arms {
		for _, place := range places {
			f.mergedInto = append(f.mergedInto, z*len(left)+place)
		}
	}
	return left
}

// merge returns a table on the program's own cells. It may use the memory of an older one.
func (f *Flow) merge(into, shares []float64) []float64 {
	into = slices.Grow(into[:0], len(f.interior))[:len(f.interior)]
	clear(into)
	for position, share := range shares {
		into[f.mergedInto[position]] += share
	}
	return into
}

// unmerge returns the scores of a table's cells, given those of the program's own.
func (f *Flow) unmerge(own []float64) []float64 {
	scores := make([]float64, len(f.mergedInto))
	for position, place := range f.mergedInto {
		scores[position] = own[place]
	}
	return scores
}
