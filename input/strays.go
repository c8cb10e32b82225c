package input

import (
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/table"
)

// This file holds the guards against rows that pass for data but are not, or are not filled in.

// checkFilledIn refuses a table of counts whose arm or stratum is written only
// on its first row.
func (t *trial) checkFilledIn() error {
	for _, c := range t.combos {
		switch {
		case c.isTotal || t.files[c.file].Layout == table.ParticipantRows:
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
		case c.isTotal || t.files[c.file].Layout == table.ParticipantRows || c.codes[other] < firstLabel:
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
		if layout := t.files[c.file].Layout; c.isTotal || layout != table.CountRows && layout != table.EventRows {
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
				"this row has no %s, and its count is the sum of the rows that have one, so it looks like a subtotal: remove any such rows, or give ‹blank› %s=NA if these participants' values are missing", name, name)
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
			return c.first.errorf("column %s is blank in every row where %s is %s: remove such rows if they are totals or notes, or say what a blank means, as in ‹blank› %s=0 or ‹blank› %s=NA",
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
	return seen.first[i].errorf("column %s has %s in this row alone, among 0s and 1s: remove the row if it is a total, give ‹na› %s if that means missing, or list the levels with %s",
		quote(v.name), seen.labels[i], seen.labels[i], v.levelsFlag)
}
