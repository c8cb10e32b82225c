package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"
)

const (
	// uncalculated stands for a formula whose value was never saved.
	uncalculated = "#UNCALCULATED!"
	// mergedPrefix and an area, such as A2:B9, stand for a cell that a merge hides.
	mergedPrefix = "#MERGED! "
)

// Unreadable says why a workbook's cell has no value that can be trusted, or
// returns nil. It matters only in a column that is analysed. The message follows
// the column's name.
func Unreadable(cell []byte) error {
	if string(cell) == uncalculated {
		return errors.New("has a formula whose value was never saved: open the workbook in a spreadsheet program, recalculate it and save it")
	}
	if area, found := bytes.CutPrefix(cell, []byte(mergedPrefix)); found {
		return fmt.Errorf("has the merged cells %s: unmerge them and fill in every cell", area)
	}
	return nil
}

// A sheetReader yields the stored values of a sheet's cells, whatever their
// display format. Its rows stay valid.
type sheetReader struct {
	book    *workbook
	name    string
	rows    *excelize.Rows
	line    int
	row     Row
	pending []merge // below the current row, from the top
	active  []merge
}

// A merge is an area that shows the value of its top left cell. Columns count from 0.
type merge struct {
	area                     string
	left, right, top, bottom int
	value                    []byte
}

func (b *workbook) openSheet(name string) (*sheetReader, error) {
	rows, err := b.Rows(name)
	if err != nil {
		return nil, badWorkbook(err)
	}
	s := &sheetReader{book: b, name: name, rows: rows}
	if b.merges > 0 {
		err = s.findMerges()
	}
	return s, err
}

func (s *sheetReader) findMerges() error {
	if s.book.size > maxInspected {
		return largeWorkbook(maxInspected)
	}
	areas, err := s.book.GetMergeCells(s.name, true)
	if err != nil {
		return badWorkbook(err)
	}
	for _, area := range areas {
		left, top, startErr := excelize.CellNameToCoordinates(area.GetStartAxis())
		right, bottom, endErr := excelize.CellNameToCoordinates(area.GetEndAxis())
		if err := errors.Join(startErr, endErr); err != nil {
			return badWorkbook(err)
		}
		s.pending = append(s.pending, merge{area: area[0], left: left - 1, right: right - 1, top: top, bottom: bottom})
	}
	slices.SortFunc(s.pending, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	// Otherwise each look-up searches every area.
	if err := s.book.UnmergeCell(s.name, "A1", "XFD1048576"); err != nil {
		return badWorkbook(err)
	}
	return nil
}

func (s *sheetReader) Line() int  { return s.line }
func (s *sheetReader) Whole() Row { return s.row }

func (s *sheetReader) Next() (_ Row, err error) {
	defer guard(&err, badWorkbook)
	if !s.rows.Next() {
		if s.line == 0 {
			return nil, io.EOF
		}
		return nil, badWorkbook("a sheet breaks off")
	}
	s.line++
	values, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, badWorkbook(err)
	}
	if len(values) == 1 && values[0] == endOfSheet {
		return nil, io.EOF
	}
	s.row = make(Row, len(values))
	for i, value := range values {
		if s.row[i], err = s.cell(i, strings.TrimSpace(value)); err != nil {
			return nil, err
		}
	}
	s.applyMerges()
	return s.row, nil
}

// cell writes a stored value as its type requires.
func (s *sheetReader) cell(column int, value string) ([]byte, error) {
	b := s.book
	number, notNumber := 0.0, strconv.ErrSyntax
	if strings.Contains(value, ".") {
		number, notNumber = strconv.ParseFloat(value, 64)
	}
	// Writers that cannot calculate save no value, or a zero.
	mayBeUncalculated := b.formulas && (value == "" || value == "0" && b.stale)
	mayBeBoolean := b.booleans && (value == "0" || value == "1")
	mayBeText := notNumber == nil && (b.formulaTexts || b.numerals[value])
	kind, formula := excelize.CellTypeNumber, ""
	if mayBeUncalculated || mayBeBoolean || mayBeText {
		var err error
		if kind, formula, err = s.lookUp(column, mayBeUncalculated); err != nil {
			return nil, err
		}
	}
	switch {
	// A formula may also have been calculated, and given an empty text.
	case formula != "" && (kind != excelize.CellTypeFormula || b.stale || b.bareFormulas):
		return []byte(uncalculated), nil
	case kind == excelize.CellTypeBool && value != "":
		return strconv.AppendBool(nil, value == "1"), nil
	case notNumber == nil && (kind == excelize.CellTypeNumber || kind == excelize.CellTypeUnset):
		// Excel shows and compares 15 digits, but stores 0.1+0.7 as 0.79999999999999993.
		return appendUnmarked(nil, number, 15), nil
	}
	return []byte(value), nil
}

func (s *sheetReader) lookUp(column int, withFormula bool) (kind excelize.CellType, formula string, err error) {
	if s.book.size > maxInspected {
		return 0, "", largeWorkbook(maxInspected)
	}
	name, err := excelize.CoordinatesToCellName(column+1, s.line)
	if err == nil {
		kind, err = s.book.GetCellType(s.name, name)
	}
	if err == nil && withFormula {
		formula, err = s.book.GetCellFormula(s.name, name)
	}
	if err != nil {
		return 0, "", badWorkbook(err)
	}
	return kind, formula, nil
}

// applyMerges fills the cells that merges hide. A word merged down one column
// holds for each row, and one merged along a row, such as a title or "Total",
// stands once. A merged number may be each row's value or their sum, so it is
// marked as unreadable.
func (s *sheetReader) applyMerges() {
	for len(s.pending) > 0 && s.pending[0].top <= s.line {
		m := s.pending[0]
		s.pending = s.pending[1:]
		if m.left < len(s.row) && len(s.row[m.left]) > 0 {
			m.value = s.row[m.left]
			s.active = append(s.active, m)
		}
	}
	s.active = slices.DeleteFunc(s.active, func(m merge) bool { return m.bottom < s.line })
	filled := s.row.Filled()
	for _, m := range s.active {
		isWord := bytes.ContainsFunc(m.value, func(r rune) bool { return r != 'e' && unicode.IsLetter(r) })
		isNote := filled == 0 || filled == 1 && m.top == s.line
		fill := []byte(mergedPrefix + m.area)
		switch {
		case isWord && (m.top == m.bottom || isNote && m.left < m.right):
			continue
		case isWord && m.left == m.right:
			fill = m.value
		}
		for len(s.row) <= m.right {
			s.row = append(s.row, nil)
		}
		for column := m.left; column <= m.right; column++ {
			if column > m.left || s.line > m.top {
				s.row[column] = fill
			}
		}
	}
}
