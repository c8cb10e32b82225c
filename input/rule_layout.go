package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ivbounds/ivbounds/table"
)

// checkLayout refuses counts that were taken for people, and the reverse. What
// tells them apart is that a table lists each cell once, whereas people coincide.
func (v *view) checkLayout() error {
	switch {
	case v.Layout == table.ParticipantRows && !v.options.Participants && v.id == nil:
		return v.head().checkNotCounts()
	case v.Layout == table.CountRows && v.options.Count == "":
		if err := v.head().checkNotPeople(); err != nil {
			return err
		}
	}
	return v.checkNotEvents()
}

// checkFoundCount checks, before any row is read, a count column that was recognised only by its name.
func (b *binder) checkFoundCount() error {
	if rivals := b.header.candidates(need{names: namesProbability}); rivals != nil {
		return fmt.Errorf("either column %s or column %s could weight the rows: choose with ‹n› or ‹p›, or give ‹participants› if neither does", quote(b.size.name), quote(b.header.names[rivals[0]]))
	}
	if names := identifierNames("", b.header); names != nil {
		return b.size.errorf("looks like a count, but %s suggests a row for each participant: give ‹participants›, or else ‹n› %s", names[len(names)-1], shellWord(b.size.name))
	}
	return nil
}

// keyColumns lists the columns in use that would define the cells of a table.
// Those of the outcome, or of whatever varies fastest, come apart.
func (v *view) keyColumns() (others, outcome []int) {
	for _, c := range v.coders {
		if c.kind == nominal {
			others = append(others, c.columns()...)
		} else {
			others, outcome = append(others, outcome...), c.columns()
		}
	}
	if v.units != nil {
		others = append(others, v.units.baseline()...)
		if v.units.time != nil {
			outcome = append(outcome, v.units.time.index)
		}
	}
	if v.Layout == table.EventRows {
		return append(others, outcome...), nil
	}
	return others, outcome
}

// categories lists the unused columns whose values recur, as a table's site or
// sex does, those with the fewest values first.
func (v *view) categories() []int {
	const most = 0.75
	found := slices.DeleteFunc(v.unused(), func(i int) bool { return len(v.column(i).size) < 2 || v.column(i).repeated() < most })
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(len(v.column(a).size), len(v.column(b).size)) })
	return found
}

// isTable reports whether the rows, apart from one column, are the cells of a table:
// no two are alike, though among as many people some would be.
func (v *view) isTable(except int) bool {
	others, outcome := v.keyColumns()
	rest, outcomes := v.byColumns(others), v.byColumns(outcome)
	n := float64(len(v.rows))
	coincidences := n * (n - 1) / 2 * v.byGroup().coincidence()
	for _, index := range slices.Concat(others, outcome) {
		coincidences *= v.column(index).coincidence()
	}
	needed := min(n/6, 10)
	cells := rest.cross(outcomes)
	breakdown := v.by(1, func(sampledRow) int { return 0 })
	for _, index := range v.categories() {
		if cells.distinct() || coincidences*breakdown.coincidence() < needed {
			break
		}
		column := v.column(index).partition
		if finer := cells.cross(column); index != except && len(finer.size) > len(cells.size) {
			cells, rest, breakdown = finer, rest.cross(column), breakdown.cross(column)
		}
	}
	// Matched pairs and visits are distinct too, but without their outcomes.
	return cells.distinct() && !rest.distinct() && coincidences*breakdown.coincidence() >= needed
}

// checkNotCounts refuses a table whose column of counts was not recognised.
func (v *view) checkNotCounts() error {
	others, outcome := v.keyColumns()
	cells := v.byColumns(slices.Concat(others, outcome))
	if len(v.rows) < 4 || len(cells.size) < 2 {
		return nil
	}
	candidates := v.countCandidates()
	found := slices.IndexFunc(candidates, v.isTable)
	// The smallest tables, and any stacked without a label, just have each cell equally often.
	even := slices.Min(cells.size) == slices.Max(cells.size) && cells.distinct() == (len(cells.size) < 8)
	if found < 0 && even && len(candidates) > 0 && v.followUp.Time == "" {
		found = 0
	}
	if found >= 0 {
		name := v.header.names[candidates[found]]
		return v.at.errorf("the rows list each combination of values as a table does, so column %s looks like their counts: give ‹n› %s (‹p› for probabilities), or ‹participants› if each row is one participant",
			quote(name), shellWord(name))
	}
	if cells.distinct() && len(v.rows) <= 8 {
		v.notes.Addf("one-row-each", "%s has no count column, so each row was read as one participant, though no two rows are alike.", v.Name)
	}
	return nil
}

// countCandidates lists the likeliest columns of counts: they have varied numbers,
// none negative, that do not just number the rows. Whole numbers come first.
func (v *view) countCandidates() []int {
	const most = 5
	var whole, others []int
	for _, index := range v.unused() {
		c := v.column(index)
		if c.name == "" || len(c.size) <= 2 || c.numbersRows() || c.missing >= 0 && 3*int(c.size[c.missing]) > len(c.class) {
			continue
		}
		switch numbers := c.numbers(); {
		case numbers == nil || slices.ContainsFunc(numbers, func(n float64) bool { return n < 0 }):
		case slices.ContainsFunc(numbers, func(n float64) bool { return n > math.Floor(n) }):
			others = append(others, index)
		default:
			whole = append(whole, index)
		}
	}
	// A table's counts follow its labels, and any percentages follow them.
	afterOutcome := func(index int) bool { return index > v.coders[len(v.coders)-1].from.index }
	whole = slices.Concat(slices.DeleteFunc(slices.Clone(whole), func(i int) bool { return !afterOutcome(i) }), slices.DeleteFunc(whole, afterOutcome))
	candidates := slices.Concat(whole, others)
	return candidates[:min(len(candidates), most)]
}

// numbersRows reports whether a column counts up in ones.
func (c *values) numbersRows() bool {
	first, err := strconv.Atoi(c.labels[0])
	if err != nil || !c.distinct() {
		return false
	}
	for i, label := range c.labels {
		if n, err := strconv.Atoi(label); err != nil || n != first+i {
			return false
		}
	}
	return true
}

// checkNotPeople refuses participants' rows in which a column such as the N of a
// tumour's stage has the name of a count.
func (v *view) checkNotPeople() error {
	const convincing = 20
	n, count := len(v.rows), v.column(v.size.index)
	refusal := func() error {
		return v.at.errorf("column %s has the name of a count, but the rows look like participants: give ‹participants› if each is one, or else ‹n› %s", quote(count.name), shellWord(count.name))
	}
	if n >= convincing && count.numbersRows() {
		return refusal()
	}
	levels := v.byGroup().cross(v.by(len(v.combos), func(row sampledRow) int { return int(row.combo) }))
	if levels.distinct() || slices.Equal(count.labels, []string{"1"}) || v.isTable(-1) {
		return nil
	}
	others, outcome := v.keyColumns()
	alike := !v.byColumns(slices.Concat(others, outcome, v.categories())).distinct()
	identified := slices.ContainsFunc(v.unused(), func(i int) bool { return v.column(i).distinct() && v.column(i).isLabel() })
	fewest, most := int64(math.MaxInt64), int64(0)
	for i := range n {
		fewest, most = min(fewest, v.participants(i)), max(most, v.participants(i))
	}
	doubtful := newHeader([]string{count.name}).has(need{names: namesDoubtfulCount})
	switch {
	case n < convincing || n <= 2*len(levels.size):
		if alike && identified && most < 10 {
			return refusal()
		}
	case len(v.unused()) == 0 && alike && !doubtful && most >= 10: // tables, stacked
	case alike, identified, doubtful, fewest == 0: // a sparse table lists no empty cells
		return refusal()
	}
	return nil
}

// checkNotEvents refuses a table whose Y holds events, rates or means: it has one
// row for each Z and X, and not one for each level of the outcome.
func (v *view) checkNotEvents() error {
	if !v.isTrial || v.Layout != table.CountRows && v.Layout != table.ProbabilityRows || v.path[placeY] == codeUnmeasured {
		return nil
	}
	y := v.variables[placeY]
	if y.closed || len(v.rows) < 2 {
		return nil
	}
	seen := v.observe(placeY).labels
	if _, numeric := ascending(seen); !numeric || !slices.ContainsFunc(seen, func(label string) bool { return label != "0" && label != "1" }) {
		return nil
	}
	others, outcome := v.keyColumns()
	outcomes := v.column(outcome[0])
	cells := v.byColumns(others)
	// Enough covariates tell any rows apart. Those of a table also fill much of its grid.
	const sparsest = 8
	grid := len(cells.size)
	for _, index := range v.categories() {
		column := v.column(index).partition
		restatesY := outcomes.repeated() > 0.5 && len(outcomes.cross(column).size) == len(outcomes.size)
		if finer := cells.cross(column); !restatesY && len(finer.size) > len(cells.size) {
			cells, grid = finer, min(grid*len(column.size), math.MaxInt32)
		}
	}
	if !cells.distinct() || grid > sparsest*len(v.rows) && v.options.Count != "" {
		return nil
	}
	return v.at.errorf("column %s has one value for each Z and X, so it holds events, rates or means and not the outcome's levels: give ‹events› %s if it counts events, turn rates into counts, or list the levels with ‹y-levels› if that is what they are",
		quote(y.name), shellWord(y.name))
}
