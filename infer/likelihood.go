package infer

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/lp"
	"github.com/ivbounds/ivbounds/table"
)

// The size limits of the [Likelihood] method, which writes out every type.
const (
	// maxLikelihoodTypes is the most response types, over all strata.
	maxLikelihoodTypes = 20000
	// maxLikelihoodCells is the most cells in a stratum.
	maxLikelihoodCells = 128
)

// maxFitted is the most people whose likelihood floating point resolves. Larger
// tables are scaled down to it, which can only widen an interval.
const maxFitted = 1e13

func (a *Analysis) checkEnumerable() error {
	if a.table.Shape().Cells() > maxLikelihoodCells || a.program.NumTypes()*float64(a.table.NumStrata()) > maxLikelihoodTypes {
		return omitted(TooLarge, "the likelihood interval is limited to %d response types over all strata and %d cells in each; the exact interval has no such limit",
			maxLikelihoodTypes, maxLikelihoodCells)
	}
	return nil
}

// A likelihood is a program's multinomial likelihood, written for an [interior].
//
// The rows are each stratum's cells and its total, then the limits. The columns are
// the patterns, which are the sets of types that no row tells apart; then the moves
// and slacks of the program; and last the cells' probabilities.
type likelihood struct {
	matrix sparse
	rhs    []float64
	// counts has the people in each column, and start a share to search from.
	counts, start []float64

	patternOf []int32 // for each type
	patterns  int
	firstCell int // the column of cells[0]
	cells     []fittedCell
	samples   int
	strata    int

	best fit
	// shares and support describe the columns at the best fit.
	shares  []float64
	support []bool
	err     error
}

type fittedCell struct {
	table.Cell
	row        int
	sampleSize float64
}

// A fit is the maximum of a likelihood under some constraints.
type fit struct {
	// deviance is twice the log-likelihood ratio against the data's own proportions.
	deviance float64
	// constraints is how many dimensions the fit's face of the model lacks, among
	// the cells that it touches.
	constraints int
	// touchesEmpty is set if the fit puts people in a cell that has none.
	touchesEmpty bool
}

// bestFit returns the likelihood, maximised. If the caller has already written the
// program out, for any question, m saves doing so again.
func (a *Analysis) bestFit(ctx context.Context, m *bounds.Matrix) (*likelihood, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if a.likelihood == nil {
		if m == nil {
			var err error
			if m, err = a.program.Matrix(nil, maxLikelihoodTypes); err != nil {
				return nil, err
			}
		}
		l := a.newLikelihood(m)
		solver := newInterior(&l.matrix, l.rhs, l.counts)
		l.best, l.err = l.maximise(solver, l.start)
		l.shares, l.support = solver.x, solver.support
		a.likelihood = l
	}
	return a.likelihood, a.likelihood.err
}

func (a *Analysis) newLikelihood(m *bounds.Matrix) *likelihood {
	l := &likelihood{samples: len(a.samples)}
	sampleOf := a.sampleOfRows()
	rowOf, totalRow := make([]int, len(m.RHS)), make([]int, a.table.NumStrata())
	for i := range m.RHS {
		rowOf[i] = len(l.rhs)
		l.rhs = append(l.rhs, 0)
		if i < len(m.Cells) && (i+1 == len(m.Cells) || m.Cells[i+1].Stratum != m.Cells[i].Stratum) {
			totalRow[m.Cells[i].Stratum] = len(l.rhs)
			l.rhs = append(l.rhs, 1)
			l.strata++
		}
	}
	l.matrix = sparse{rows: len(l.rhs), starts: []int32{0}}
	l.addPatterns(m, rowOf)

	l.firstCell = l.matrix.columns()
	l.counts = make([]float64, l.firstCell, l.firstCell+len(m.Cells))
	l.start = slices.Repeat([]float64{float64(l.strata) / float64(max(l.strata, l.patterns))}, l.firstCell)
	people := a.peoplePerWeight()
	first := 0 // the first sample of the stratum, whose cells add up to its total
	for i, c := range m.Cells {
		s := a.samples[sampleOf[i]]
		if a.samples[first].Stratum != s.Stratum {
			first = sampleOf[i]
		}
		l.matrix.add(rowOf[i], -1)
		if sampleOf[i] == first {
			l.matrix.add(totalRow[c.Stratum], 1)
		}
		l.matrix.endColumn()
		share, size := lp.Float(m.RHS[i]), people*lp.Float(s.Total)
		l.cells = append(l.cells, fittedCell{c, rowOf[i], size})
		l.counts = append(l.counts, share*size)
		l.start = append(l.start, (share+1/float64(len(s.Cells)))/2)
	}
	return l
}

// sampleOfRows returns the position of the sample that each row of a matrix is about.
func (a *Analysis) sampleOfRows() []int {
	var sampleOf []int
	for i, s := range a.samples {
		sampleOf = append(sampleOf, slices.Repeat([]int{i}, len(s.Cells))...)
	}
	return sampleOf
}

// addPatterns adds the program's columns, with equal types merged.
func (l *likelihood) addPatterns(m *bounds.Matrix, rowOf []int) {
	seen := make(map[string]int32, len(m.Types))
	var key []byte
	var order []int
	for j, column := range m.Columns {
		order = order[:0]
		for k := range column.Rows {
			order = append(order, k)
		}
		slices.SortFunc(order, func(a, b int) int { return column.Rows[a] - column.Rows[b] })
		if j < len(m.Types) {
			key = key[:0]
			for _, k := range order {
				key = binary.AppendUvarint(key, uint64(column.Rows[k]))
				if column.Rows[k] >= len(m.Cells) {
					key = binary.AppendUvarint(key, math.Float64bits(lp.Float(column.Values[k])))
				}
			}
			if pattern, ok := seen[string(key)]; ok {
				l.patternOf = append(l.patternOf, pattern)
				continue
			}
			seen[string(key)], l.patternOf = int32(l.patterns), append(l.patternOf, int32(l.patterns))
			l.patterns++
		}
		for _, k := range order {
			l.matrix.add(rowOf[column.Rows[k]], lp.Float(column.Values[k]))
		}
		l.matrix.endColumn()
	}
}

// maximise runs a solver whose first columns are the likelihood's.
func (l *likelihood) maximise(p *interior, start []float64) (fit, error) {
	if err := p.solve(start); err != nil {
		return fit{}, err
	}
	var f fit
	for i, c := range l.cells {
		j := l.firstCell + i
		f.deviance += 2 * deviance(l.counts[j], c.sampleSize*p.x[j])
		f.touchesEmpty = f.touchesEmpty || (p.support[j] && l.counts[j] == 0)
	}
	// The cells' columns add to the rank of the support one for each sample, and one
	// for each further equation that the rest of the support imposes on them.
	const dependent = 1e-9
	for j, supported := range p.support {
		p.d[j] = 0
		if supported {
			p.d[j] = 1
		}
	}
	f.constraints = p.normal.factor(p.m, p.d, dependent) - l.samples
	clear(p.d[l.firstCell : l.firstCell+len(l.cells)])
	f.constraints -= p.normal.factor(p.m, p.d, dependent)
	return f, nil
}

// sparse reports whether the best fit is too thin for the chi-square distribution,
// by Cochran's rule: among the cells that it touches, one expects less than 1
// person, or a fifth expect fewer than 5.
func (l *likelihood) sparse() bool {
	touched, small := 0, 0
	for i, c := range l.cells {
		if j := l.firstCell + i; l.support[j] {
			expected := c.sampleSize * l.shares[j]
			if expected < 1 {
				return true
			}
			if touched++; expected < 5 {
				small++
			}
		}
	}
	return 5*small > touched
}

// cellParts returns the best fit's probability of each cell with someone in it, as
// parts of a whole. The data do not say how the other cells share the rest.
func (l *likelihood) cellParts(whole int64) map[table.Cell]int64 {
	stratumOf := make([]int, l.matrix.rows) // for the rows of cells, from 1
	for _, c := range l.cells {
		stratumOf[c.row] = c.Stratum + 1
	}
	// Each stratum's largest pattern takes up the rounding, so that its parts add up.
	parts := make([]int64, l.firstCell)
	largest, total := map[int]int{}, map[int]int64{}
	for j := range parts {
		if l.support[j] {
			parts[j] = int64(l.shares[j] * float64(whole))
		}
		if j < l.patterns {
			rows, _ := l.matrix.column(j)
			stratum := stratumOf[rows[0]]
			if k, ok := largest[stratum]; !ok || parts[j] > parts[k] {
				largest[stratum] = j
			}
			total[stratum] += parts[j]
		}
	}
	for stratum, j := range largest {
		parts[j] += whole - total[stratum]
	}
	byRow := make([]int64, l.matrix.rows)
	for j, part := range parts {
		rows, values := l.matrix.column(j)
		for k, row := range rows {
			if stratumOf[row] > 0 {
				byRow[row] += part * int64(values[k])
			}
		}
	}
	byCell := map[table.Cell]int64{}
	for i, c := range l.cells {
		if l.counts[l.firstCell+i] > 0 {
			byCell[c.Cell] = max(0, byRow[c.row])
		}
	}
	return byCell
}
