package trials

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/scm"
)

// fullGrid is the most combinations of levels for which empty ones are listed too.
const fullGrid = 4096

// A Count is the number of participants with one combination of values.
type Count struct {
	Values []float64
	N      int64
}

// Counts tabulates a sample, in ascending order of the columns' values. A small
// table lists its empty cells, so that no level is lost.
//
// For a discrete model it draws from the exact distribution, in time that does
// not grow with N; the sample then differs from the one that WriteRows draws.
func (s Simulation) Counts(ctx context.Context) ([]Count, error) {
	columns, err := s.columns()
	if err != nil {
		return nil, err
	}
	cells := cellCounts{index: map[string]*Count{}}
	var outcomes []scm.Outcome
	if !s.Clustering.clustered() {
		outcomes, err = s.Model.Distribution(scm.Names(columns...)...)
	}
	switch {
	case s.Clustering.clustered(), errors.Is(err, scm.ErrContinuous) || errors.Is(err, scm.ErrTooLarge):
		err = s.tabulate(ctx, columns, &cells)
	case err == nil:
		weights := make([]*big.Rat, len(outcomes))
		for i, o := range outcomes {
			weights[i] = o.Probability
		}
		for i, n := range newMultinomial(weights).draw(nil, stream(s.Seed), s.N) {
			if n > 0 || len(outcomes) <= fullGrid {
				cells.add(floatValues(outcomes[i].Values), n)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if !s.Clustering.clustered() {
		cells.fill(s.Model, columns)
	}
	counts := make([]Count, 0, len(cells.index))
	for count := range maps.Values(cells.index) {
		counts = append(counts, *count)
	}
	slices.SortFunc(counts, func(a, b Count) int { return slices.Compare(a.Values, b.Values) })
	return counts, nil
}

// tabulate counts the participants one by one.
func (s Simulation) tabulate(ctx context.Context, columns []string, cells *cellCounts) error {
	values, checked := make([]float64, len(columns)), false
	return s.each(ctx, columns, func(block [][]float64) error {
		for j := 0; j < len(columns) && !checked; j++ {
			// No variable worth tabulating differs for everyone in a block.
			if sorted := slices.Sorted(slices.Values(block[j])); len(sorted) > 100 && len(slices.Compact(sorted)) == len(block[j]) {
				return fmt.Errorf("%s is continuous, so it cannot be counted: leave it out, or cut it in the model, as in High = %[1]s > 0", columns[j])
			}
		}
		checked = true
		for i := range block[0] {
			for j, column := range block {
				values[j] = column[i]
			}
			cells.add(values, 1)
		}
		if len(cells.index) > scm.MaxOutcomes {
			return fmt.Errorf("the table is past the limit of %d rows: record fewer variables, or write a row for each participant", scm.MaxOutcomes)
		}
		return nil
	})
}

func floatValues(values []*big.Rat) []float64 {
	floats := make([]float64, len(values))
	for i, value := range values {
		floats[i], _ = value.Float64()
	}
	return floats
}

type cellCounts struct {
	index map[string]*Count
	key   []byte
}

func (c *cellCounts) add(values []float64, n int64) {
	c.key = c.key[:0]
	for _, x := range values {
		c.key = binary.LittleEndian.AppendUint64(c.key, math.Float64bits(asWritten(x)))
	}
	count := c.index[string(c.key)]
	if count == nil {
		count = new(Count)
		for _, x := range values {
			count.Values = append(count.Values, asWritten(x))
		}
		c.index[string(c.key)] = count
	}
	count.N += n
}

// asWritten rounds x as appendValue does.
func asWritten(x float64) float64 {
	if n := int64(x); float64(n) == x {
		return float64(n)
	}
	rounded, _ := strconv.ParseFloat(string(appendValue(nil, x)), 64)
	return rounded
}

// fill adds the empty combinations of levels, if there are few enough.
func (c *cellCounts) fill(m *scm.Model, columns []string) {
	grid := [][]float64{nil}
	for j, name := range columns {
		levels := floatValues(m.Levels(name))
		for _, count := range c.index {
			levels = append(levels, count.Values[j])
		}
		slices.Sort(levels)
		if levels = slices.Compact(levels); len(grid)*len(levels) > fullGrid {
			return
		}
		var longer [][]float64
		for _, start := range grid {
			for _, level := range levels {
				longer = append(longer, append(slices.Clone(start), level))
			}
		}
		grid = longer
	}
	for _, values := range grid {
		c.add(values, 0)
	}
}

// WriteCounts writes [Simulation.Counts] as CSV, with the counts in a last column n.
func (s Simulation) WriteCounts(ctx context.Context, w io.Writer) error {
	columns, err := s.columns()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, "n") }); i >= 0 {
		return fmt.Errorf("the variable %s would be taken for the column of counts: rename it or leave it out", columns[i])
	}
	counts, err := s.Counts(ctx)
	if err != nil {
		return err
	}
	out, err := startCSV(w, append(slices.Clone(columns), "n"))
	if err != nil {
		return err
	}
	for _, count := range counts {
		text := out.AvailableBuffer()
		for _, x := range count.Values {
			text = append(appendValue(text, x), ',')
		}
		if _, err := out.Write(append(strconv.AppendInt(text, count.N, 10), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}
