package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file holds the guards against reading a file in the wrong layout.

// vetFoundCount checks a count column that was recognised only by its name.
func (b *binder) vetFoundCount() error {
	if rivals := b.header.candidates(need{names: namesProbability}); rivals != nil {
		return fmt.Errorf("either column %s or column %s could weight the rows: choose with --n or --p", quote(b.weight.name), quote(b.header.names[rivals[0]]))
	}
	if s := findSubjects(b.header); s != nil {
		return b.weight.errorf("looks like a count, but %s suggests a row for each participant: give --participants, or else --n %s", b.header.names[s.id], b.weight.name)
	}
	const convincing = 20
	if len(b.file.Preview) >= convincing && isRowNumber(b.file.Preview, b.weight.index) {
		return b.weight.errorf("numbers the rows, so it may not be a count: give --participants if each row is one participant, or else --n %s", b.weight.name)
	}
	return nil
}

// vetRepeats looks again at a table in which cells recur, as they rightly do when
// it is broken down by a column that is not in use.
func (s *scanner) vetRepeats() error {
	var cells, rows int64
	for _, c := range s.combos {
		if c.file == len(s.files) && c.rows > 0 {
			cells, rows = cells+1, rows+c.rows
		}
	}
	if s.grouper != nil || rows == cells {
		return nil
	}
	var unused []string
	for i, name := range s.file.Header {
		if name != "" && !slices.Contains(s.used, i) {
			unused = append(unused, name)
		}
	}
	if s.secondHeader > 0 && unused == nil {
		s.at.line = s.secondHeader
		return s.at.errorf("a second table with the same cells starts here: keep one table, or remove this header to add them up")
	}
	const convincing = 20
	doubtful := newHeader([]string{s.weight.name}).has(need{names: namesDoubtfulCount}) || newHeader(unused).has(need{names: namesIdentifier})
	if s.Layout == CountRows && s.options.Count == "" && doubtful && rows >= convincing && rows > 2*cells && s.total > rows {
		return s.at.wrap(s.weight.errorf("could be a count, but the rows look like participants: give --participants if each is one, or else --n '%s'", s.weight.name))
	}
	return nil
}

// isRowNumber reports whether a column counts up in ones.
func isRowNumber(rows [][]string, column int) bool {
	previous := 0
	for i, row := range rows {
		if column >= len(row) {
			return false
		}
		n, err := strconv.Atoi(row[column])
		if err != nil || i > 0 && n != previous+1 {
			return false
		}
		previous = n
	}
	return true
}

// vetParticipants catches a table of counts whose count column went
// unrecognised: it has the same number of rows in every cell.
func (s *scanner) vetParticipants() error {
	var each int64
	cells := 0
	for _, g := range s.groups {
		for i, n := range g.counts {
			if n == 0 || s.combos[i].file != len(s.files) {
				continue
			}
			if each != 0 && n != each {
				return nil
			}
			each, cells = n, cells+1
		}
	}
	if cells < 4 || each > 1 && cells < 8 {
		return nil
	}
	for i, name := range s.file.Header {
		if !slices.Contains(s.used, i) && name != "" && s.looksLikeWeights(i) {
			return s.at.errorf("every combination of values has the same number of rows, so this looks like a table of counts: name their column, as in --n '%s' (--p for probabilities), or give --participants if each row is one participant", name)
		}
	}
	if each == 1 {
		s.notes = append(s.notes, Note{"one-row-each", fmt.Sprintf("%s has no count column, so each row was read as one participant, though no two rows are alike.", s.Name)})
	}
	return nil
}

func (s *scanner) looksLikeWeights(column int) bool {
	numbers := notation{separator: ','}
	distinct := make(map[string]bool)
	for _, row := range s.file.Preview {
		if column < len(row) {
			if n, err := numbers.float([]byte(row[column])); err != nil || n < 0 {
				return false
			}
			distinct[row[column]] = true
		}
	}
	return len(distinct) > 2 && !isRowNumber(s.file.Preview, column)
}

// checkFilledIn refuses a table of counts whose arm or stratum is written only
// on its first row.
func (t *trial) checkFilledIn() error {
	for _, c := range t.combos {
		switch {
		case c.isTotal || t.files[c.file].Layout == ParticipantRows:
		case c.codes[placeZ] == codeBlank:
			return c.first.wrap(unfilled(t.variables[placeZ].name))
		case len(c.codes) > placeStrata && t.variables[placeStrata].label(c.codes[placeStrata]) == blankLabel:
			return c.first.wrap(unfilled(t.variables[placeStrata].name))
		}
	}
	return nil
}

// checkNotAsAbove refuses a table of counts in which one variable has blanks, and
// each of its labels is written once, beside the first level of the other.
func (t *trial) checkNotAsAbove(place, other int) error {
	var blank *combo
	beside := make(map[code]bool)
	for i, c := range t.combos {
		switch {
		case c.isTotal || t.files[c.file].Layout == ParticipantRows || c.codes[other] < firstLabel:
		case c.codes[place] >= firstLabel:
			beside[c.codes[other]] = true
		case c.codes[place] == codeBlank && blank == nil:
			blank = &t.combos[i]
		}
	}
	if blank == nil || len(beside) != 1 || beside[blank.codes[other]] {
		return nil
	}
	return blank.first.wrap(unfilled(t.variables[place].name))
}

// checkSubtotals refuses rows that lack the same variables if each one's count is the
// sum over them. They are more likely subtotals, as SAS's PROC SUMMARY and SQL's
// ROLLUP write them, than people with values missing.
func (t *trial) checkSubtotals() error {
	var patterns []string
	claims := make(map[string][]claim)
	isClaim := make([]bool, len(t.combos))
	for i, c := range t.combos {
		if layout := t.files[c.file].Layout; c.isTotal || layout != CountRows && layout != EventRows {
			continue
		}
		over := make([]byte, len(c.codes))
		for place, value := range c.codes[:placeStrata] {
			if (value == codeBlank || value == codeMissing) && !t.variables[place].blankGiven {
				over[place], isClaim[i] = '*', true
			}
		}
		if pattern := string(over); isClaim[i] {
			if claims[pattern] == nil {
				patterns = append(patterns, pattern)
			}
			claims[pattern] = append(claims[pattern], claim{combo: i, over: pattern})
		}
	}
	for _, pattern := range patterns {
		if t.allAddUp(claims[pattern], isClaim) {
			name := t.variables[strings.IndexByte(pattern, '*')].name
			return t.combos[claims[pattern][0].combo].first.errorf(
				"this row has no %s, and its count is the sum of the rows that have one, so it looks like a subtotal: remove any such rows, or give --blank %s=NA if these participants' values are missing", name, name)
		}
	}
	return nil
}

// allAddUp reports whether every claim holds in every group, on too many participants for chance.
func (t *trial) allAddUp(claims []claim, isClaim []bool) bool {
	const convincing = 10
	var total int64
	for i := range t.groups {
		g := &t.groups[i]
		sums := t.summer(g, func(combo int) bool { return !t.combos[combo].isTotal && !isClaim[combo] })
		for _, c := range claims {
			if n := g.count(c.combo); n > 0 && n != sums(c) {
				return false
			}
			total += g.count(c.combo)
		}
	}
	return total >= convincing
}

// checkArmsHaveData refuses an arm whose treatments are all blank. Such a label
// is a total or a footnote, or else its blanks mean "none".
func (t *trial) checkArmsHaveData() error {
	filled := make(map[code]bool)
	isBlank := func(c combo) bool { return c.codes[placeX] == codeBlank }
	for _, c := range t.combos {
		if !isBlank(c) && c.codes[placeX] != codeUnmeasured {
			filled[c.codes[placeZ]] = true
		}
	}
	z, x := t.variables[placeZ], t.variables[placeX]
	for _, c := range t.combos {
		// Other messages suit a column that is all blank, or a flag of Y and blanks.
		if arm := c.codes[placeZ]; arm >= firstLabel && isBlank(c) && !c.isTotal && !filled[arm] && len(filled) > 0 && !x.isFlag(x.labels) {
			return c.first.errorf("column %s is blank in every row where %s is %s: remove such rows if they are totals or notes, or say what a blank means, as in --blank %s=0 or --blank %s=NA",
				quote(x.name), z.name, quote(z.label(arm)), x.name, x.name)
		}
	}
	return nil
}

// lone returns a label that only one participant has, if every label that is not
// so is common, and lists those. It returns -1 otherwise.
func (s sighting) lone() (index int, common []string) {
	const often = 10
	index = slices.Index(s.rows, 1)
	for i, rows := range s.rows {
		if rows >= often {
			common = append(common, s.labels[i])
		} else if rows > 1 {
			return -1, nil
		}
	}
	if !s.participants || len(common) < 2 {
		return -1, nil
	}
	return index, common
}

// checkNoLoneArm refuses an arm of one participant, which would constrain the
// bounds as much as any other.
func (t *trial) checkNoLoneArm(seen sighting) error {
	z := t.variables[placeZ]
	if i, _ := seen.lone(); i >= 0 && !z.closed {
		return seen.first[i].errorf("column %s has %s in this row alone, so it may be a slip, a total or a note: correct or remove the row, or list the arms with %s",
			quote(z.name), quote(seen.labels[i]), z.levelsFlag)
	}
	return nil
}

// checkNoSums refuses a row that holds the sum or the mean of a column of 0s and 1s.
func (t *trial) checkNoSums(place int, seen sighting) error {
	v := t.variables[place]
	i, common := seen.lone()
	if slices.Sort(common); i < 0 || v.closed || !slices.Equal(common, []string{"0", "1"}) || seen.labels[i] == "2" {
		return nil
	}
	return seen.first[i].errorf("column %s has %s in this row alone, among 0s and 1s: remove the row if it is a total, give --na %s if that means missing, or list the levels with %s",
		quote(v.name), seen.labels[i], seen.labels[i], v.levelsFlag)
}

// checkNotEvents refuses a table of events and totals whose events column, such
// as "response", was taken for Y: it has one row for each Z and X.
func (t *trial) checkNotEvents() error {
	y := t.variables[placeY]
	if t.files[len(t.files)-1].Layout != CountRows || y.given != "" || y.closed || folded(y.name) == "y" {
		return nil
	}
	seen := t.sight(placeY)
	if _, numeric := ascending(seen.labels); !numeric || !slices.ContainsFunc(seen.labels, func(l string) bool { return l != "0" && l != "1" }) {
		return nil
	}
	for _, g := range t.groups {
		rows := make(map[string]bool)
		for i, n := range g.counts {
			if c := t.combos[i]; n > 0 && !c.isTotal && c.codes[placeY] != codeUnmeasured {
				key := fmt.Sprint(c.codes[:placeY], c.codes[placeY+1:])
				if rows[key] {
					return nil
				}
				rows[key] = true
			}
		}
	}
	return seen.file.errorf("column %s has one value for each Z and X, so it may count events: give --events %s if it does, or --y %s if it is the outcome's level", quote(y.name), y.name, y.name)
}
