package input

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/table"
)

// checkRowsAreData refuses rows that pass for data but are totals or notes, or are
// not filled in. Totals that say what they are have been set aside already.
func (r *reading) checkRowsAreData() error {
	if r.isTrial {
		err := cmp.Or(r.checkFilledIn(), r.checkNotAsAbove(placeX, placeY), r.checkNotAsAbove(placeY, placeX), r.checkSubtotals(), r.checkArmsHaveData())
		if err != nil {
			return err
		}
	}
	if r.grouping == nil && r.groups[0].err != nil {
		return r.groups[0].err
	}
	for _, combo := range slices.Sorted(maps.Keys(r.faults)) {
		if r.dispositions[combo].analysed() {
			return r.faults[combo]
		}
	}
	return r.eachFile((*view).checkLabelledTotals)()
}

// checkLabelledTotals refuses a label, in any column and any language, whose counts
// are cell by cell the sums of those of other labels: of all, or of those just before it.
func (v *view) checkLabelledTotals() error {
	if len(v.profile.people) == 0 || v.profile.partial || v.options.Independent {
		return nil
	}
	others, outcome := v.keyColumns()
	used := slices.Concat(others, outcome)
	for _, index := range slices.Concat(v.unused(), used) {
		column := v.column(index)
		listed := slices.ContainsFunc(v.coders, func(c placedCoder) bool { return c.from.index == index && c.listed() })
		// Two centres may well have the same counts.
		pair := len(column.size) < 3 && !slices.ContainsFunc(column.labels, mayBeTotal)
		if listed || pair || column.distinct() {
			continue
		}
		b := v.newBreakdown(column)
		b.blanksAreData = v.isTrial && slices.Contains(used, index)
		for _, key := range [][]int{used, slices.Concat(used, v.categories())} {
			b.key = slices.DeleteFunc(slices.Clone(key), func(i int) bool { return i == index })
			if label := b.findTotal(); label >= 0 {
				return b.refusal(label)
			}
		}
	}
	return nil
}

// A breakdown is a table's rows by their label in one column.
type breakdown struct {
	*view
	by     *values
	rowsOf [][]int // by label
	before []int64 // the participants with earlier labels
	key    []int   // the columns that define a cell
	// blanksAreData is set for Z, X and Y, whose blanks [reading.checkSubtotals] judges.
	blanksAreData bool
}

func (v *view) newBreakdown(column *values) *breakdown {
	b := &breakdown{view: v, by: column, rowsOf: make([][]int, len(column.size)), before: make([]int64, len(column.size)+1)}
	for i, label := range column.class {
		b.rowsOf[label] = append(b.rowsOf[label], i)
		b.before[label+1] += v.participants(i)
	}
	for label := range column.size {
		b.before[label+1] += b.before[label]
	}
	return b
}

// findTotal returns the label of a total, or -1.
func (b *breakdown) findTotal() int {
	const longestRun = 50
	near := func(a, b int64, ratio float64) bool { return float64(max(a, b)) <= ratio*float64(min(a, b)) }
	n := len(b.rowsOf)
	for label := range n {
		own := b.before[label+1] - b.before[label]
		if own == 0 || b.blanksAreData && int32(label) == b.by.missing {
			continue
		}
		if near(own, b.before[n]-own, 2) && b.isTotal(label, 0, n) {
			return label
		}
		for from := max(label-longestRun, 0); from < label-1; from++ {
			if near(own, b.before[label]-b.before[from], 1.1) && b.isTotal(label, from, label) {
				return label
			}
		}
	}
	return -1
}

// isTotal reports whether a label's counts are the sums over the other labels in a range.
func (b *breakdown) isTotal(label, from, to int) bool {
	// A total may also be over columns that it leaves blank.
	key := slices.DeleteFunc(slices.Clone(b.key), func(index int) bool {
		column := b.column(index)
		return !slices.ContainsFunc(b.rowsOf[label], func(row int) bool { return column.class[row] != column.missing })
	})
	cells := make(map[uint64][2]int64) // claimed, and summed
	for other := from; other < max(to, label+1); other++ {
		side := 1
		if other == label {
			side = 0
		}
		for _, row := range b.rowsOf[other] {
			const mixer = 0x9e3779b97f4a7c15
			hash := uint64(b.row(row).group)
			for _, index := range key {
				hash = (hash+1)*mixer + uint64(b.column(index).class[row])
			}
			for level, n := range b.counts(row) {
				cell := cells[(hash+1)*mixer+uint64(level)]
				cell[side] += n
				cells[(hash+1)*mixer+uint64(level)] = cell
			}
		}
	}
	var evidence float64
	var slips, gap, claimed int64
	for _, cell := range cells {
		claimed, gap = claimed+cell[0], gap+max(cell[0]-cell[1], cell[1]-cell[0])
		if cell[0] != cell[1] {
			slips++
		} else { // two Poisson counts with mean n are equal about once in √(4πn)
			evidence += math.Log1p(4*math.Pi*float64(cell[0])) / 2
		}
	}
	switch worded := int32(label) == b.by.missing || mayBeTotal(b.by.labels[label]); {
	case worded && 10*gap <= claimed:
		return true
	case slips > 1:
		return false
	case slips == 1 && gap == 1 && label < to-1: // the first of three centres may be half of them all, rounded
		return false
	}
	const tries = 10 // labels, that beyondChance allows for
	return evidence >= beyondChance+math.Log(float64(len(b.rowsOf))/tries)
}

func (b *breakdown) refusal(label int) error {
	name, text := b.by.name, b.by.labels[label]
	what := fmt.Sprintf("has %s", quote(text))
	if text == "" {
		what = "is blank"
	}
	return b.position(b.rowsOf[label][0]).errorf(
		"the rows where column %s %s have the counts of other rows added up, or very nearly, so they look like totals: leave them out, as with ‹where› %s, or give ‹independent› if they are other people",
		quote(name), what, shellWord(name+"!="+text))
}

// unfilled reports a blank that, in a printed table, would mean "as above".
func unfilled(column string) error {
	return fmt.Errorf("column %s is blank, which in a table of counts may mean \"as above\": fill in every row, or give ‹blank› %s if the value is missing", quote(column), shellWord(column+"=NA"))
}

// checkFilledIn refuses a table of counts whose arm or stratum is written only
// on its first row.
func (r *reading) checkFilledIn() error {
	for i, c := range r.combos {
		switch codes := r.codesOf(i); {
		case c.isTotal || r.files[c.file].Layout == table.ParticipantRows:
		case codes[placeZ] == codeBlank:
			return r.firstRow(c).wrap(unfilled(r.variables[placeZ].name))
		case len(codes) > placeStrata && r.variables[placeStrata].label(codes[placeStrata]) == blankLabel:
			return r.firstRow(c).wrap(unfilled(r.variables[placeStrata].name))
		}
	}
	return nil
}

// checkNotAsAbove refuses a table of counts in which one variable has blanks, and
// each of its labels is written once, beside the first level of the other.
func (r *reading) checkNotAsAbove(place, other int) error {
	blank := -1
	beside := make(map[code]bool)
	for i, c := range r.combos {
		switch codes := r.codesOf(i); {
		case c.isTotal || r.files[c.file].Layout == table.ParticipantRows || codes[other] < firstLabel:
		case codes[place] >= firstLabel:
			beside[codes[other]] = true
		case codes[place] == codeBlank && blank < 0:
			blank = i
		}
	}
	if blank < 0 || len(beside) != 1 || beside[r.codesOf(blank)[other]] {
		return nil
	}
	return r.firstRow(r.combos[blank]).wrap(unfilled(r.variables[place].name))
}

// checkSubtotals refuses rows that lack the same variables if each one's count is the
// sum over them. They are more likely subtotals, as SAS's PROC SUMMARY and SQL's
// ROLLUP write them, than people with values missing.
func (r *reading) checkSubtotals() error {
	var patterns []string
	claims := make(map[string][]claim)
	isClaim := make([]bool, len(r.combos))
	for i, c := range r.combos {
		if layout := r.files[c.file].Layout; c.isTotal || layout != table.CountRows && layout != table.EventRows {
			continue
		}
		over := make([]byte, len(r.variables))
		for place, value := range r.codesOf(i)[:placeStrata] {
			if (value == codeBlank || value == codeMissing) && !r.variables[place].blankGiven {
				over[place], isClaim[i] = '*', true
			}
		}
		if isClaim[i] {
			pattern := string(over)
			if claims[pattern] == nil {
				patterns = append(patterns, pattern)
			}
			claims[pattern] = append(claims[pattern], claim{combo: i, over: pattern})
		}
	}
	for _, pattern := range patterns {
		if r.allAddUp(claims[pattern], isClaim) {
			name := r.variables[strings.IndexByte(pattern, '*')].name
			return r.firstRow(r.combos[claims[pattern][0].combo]).errorf(
				"this row has no %s, and its count is the sum of the rows that have one, so it looks like a subtotal: remove any such rows, or give ‹blank› %s=NA if these participants' values are missing", name, name)
		}
	}
	return nil
}

// allAddUp reports whether the claims hold in every group, but for one slip, on too many participants for chance.
func (r *reading) allAddUp(claims []claim, isClaim []bool) bool {
	const convincing = 10
	var total, holding, slips int64
	for i := range r.groups {
		g := &r.groups[i]
		sums := r.summer(g, func(combo int) bool { return !r.combos[combo].isTotal && !isClaim[combo] })
		for _, c := range claims {
			switch n := g.count(c.combo); {
			case n == 0:
			case n == sums(c):
				total, holding = total+n, holding+1
			case slips > 0:
				return false
			default:
				slips++
			}
		}
	}
	return total >= convincing && (slips == 0 || holding >= 2 && total >= 5*convincing)
}

// checkArmsHaveData refuses an arm whose treatments are all blank. Such a label
// is a total or a footnote, or else its blanks mean "none".
func (r *reading) checkArmsHaveData() error {
	filled := make(map[code]bool)
	for i := range r.combos {
		if codes := r.codesOf(i); codes[placeX] != codeBlank && codes[placeX] != codeUnmeasured {
			filled[codes[placeZ]] = true
		}
	}
	z, x := r.variables[placeZ], r.variables[placeX]
	for i, c := range r.combos {
		// Other messages suit a column that is all blank, or a flag of Y and blanks.
		arm, took := r.codesOf(i)[placeZ], r.codesOf(i)[placeX]
		if arm >= firstLabel && took == codeBlank && !c.isTotal && !filled[arm] && len(filled) > 0 && !x.isFlag(x.labels) {
			return r.firstRow(c).errorf("column %s is blank in every row where %s is %s: remove such rows if they are totals or notes, or say what a blank means, as in ‹blank› %s=0 or ‹blank› %s=NA",
				quote(x.name), z.name, quote(z.label(arm)), x.name, x.name)
		}
	}
	return nil
}
