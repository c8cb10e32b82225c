package input

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ivbounds/ivbounds/table"
)

// This file holds the guards against reading a file in the wrong layout.

// vetFoundCount checks a count column that was recognised only by its name.
func (b *binder) vetFoundCount() error {
	if rivals := b.header.candidates(need{names: namesProbability}); rivals != nil {
		return fmt.Errorf("either column %s or column %s could weight the rows: choose with ‹n› or ‹p›", quote(b.weight.name), quote(b.header.names[rivals[0]]))
	}
	if s := findSubjects(b.header); s != nil {
		return b.weight.errorf("looks like a count, but %s suggests a row for each participant: give ‹participants›, or else ‹n› %s", b.header.names[s.id], b.weight.name)
	}
	const convincing = 20
	if len(b.file.Preview) >= convincing && isRowNumber(b.file.Preview, b.weight.index) {
		return b.weight.errorf("numbers the rows, so it may not be a count: give ‹participants› if each row is one participant, or else ‹n› %s", b.weight.name)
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
	if s.Layout == table.CountRows && s.options.Count == "" && doubtful && rows >= convincing && rows > 2*cells && s.total > rows {
		return s.at.wrap(s.weight.errorf("could be a count, but the rows look like participants: give ‹participants› if each is one, or else ‹n› '%s'", s.weight.name))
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
			return s.at.errorf("every combination of values has the same number of rows, so this looks like a table of counts: name their column, as in ‹n› '%s' (‹p› for probabilities), or give ‹participants› if each row is one participant", name)
		}
	}
	if each == 1 {
		s.notes = append(s.notes, table.Note{Code: "one-row-each", Text: fmt.Sprintf("%s has no count column, so each row was read as one participant, though no two rows are alike.", s.Name)})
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

// checkNotEvents refuses a table of events and totals whose events column, such
// as "response", was taken for Y: it has one row for each Z and X.
func (t *trial) checkNotEvents() error {
	y := t.variables[placeY]
	if t.files[len(t.files)-1].Layout != table.CountRows || y.given != "" || y.closed || folded(y.name) == "y" {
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
	return seen.file.errorf("column %s has one value for each Z and X, so it may count events: give ‹events› %s if it does, or ‹y› %s if it is the outcome's level", quote(y.name), y.name, y.name)
}
