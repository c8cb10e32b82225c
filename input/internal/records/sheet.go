package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Uncalculated stands for a formula whose value was never saved.
const Uncalculated = "#UNCALCULATED!"

const maxSheetColumns = 1 << 14

// A sheetReader yields the stored values of a sheet's cells, whatever their display format.
type sheetReader struct {
	tags       *tagReader
	shared     [][]byte
	width      int // rows are padded to this
	used       []int
	headerLine int
	line       int
	row        Row
	text       []byte
}

func (s *sheetReader) Line() int { return s.line }

func (s *sheetReader) Next() (Row, error) {
	s.row, s.text = s.row[:0], s.text[:0]
	for {
		err := s.tags.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, io.EOF
		case err != nil:
		case s.tags.opens("c"):
			err = s.cell()
		case s.tags.opens("row"):
			s.line++
			if line, err := strconv.Atoi(string(s.tags.attribute("r"))); err == nil {
				s.line = line
			}
		case s.tags.closes("row"):
			for len(s.row) < s.width {
				s.row = append(s.row, nil)
			}
			return s.row, nil
		case s.tags.opens("mergeCell"):
			if err := s.checkMerge(s.tags.attribute("ref")); err != nil {
				return nil, err
			}
		}
		if err != nil {
			return nil, badWorkbook(err)
		}
	}
}

func (s *sheetReader) cell() (err error) {
	column, _ := splitReference(s.tags.attribute("r"))
	if column < 0 {
		column = len(s.row)
	}
	if column >= maxSheetColumns || column < len(s.row) || len(s.text) > maxRecord {
		return errors.New("a cell is out of place")
	}
	kind := byte('n')
	if t := s.tags.attribute("t"); len(t) == 1 {
		kind = t[0]
	} else if len(t) > 1 {
		kind = 't' // text, inline or from a formula
	}
	var has children
	from := len(s.text)
	if s.text, has, err = s.tags.content(s.text, "c"); err != nil {
		return err
	}
	value := s.text[from:]
	switch {
	case len(value) == 0:
		if has.formula && (kind != 't' || !has.value) {
			value = []byte(Uncalculated)
		}
	case kind == 's':
		i, err := strconv.Atoi(string(value))
		if err != nil || i < 0 || i >= len(s.shared) {
			return errors.New("a cell's text is lost")
		}
		value = s.shared[i]
	case kind == 'b':
		value = strconv.AppendBool(nil, value[0] == '1')
	case kind == 'n' && bytes.IndexByte(value, '.') >= 0:
		// Excel shows and compares 15 digits, but stores 0.1+0.7 as 0.79999999999999993.
		if number, err := strconv.ParseFloat(string(value), 64); err == nil {
			value = appendUnmarked(nil, number, 15)
		}
	}
	if value = bytes.TrimSpace(value); len(value) > 0 {
		for len(s.row) < column {
			s.row = append(s.row, nil)
		}
		s.row = append(s.row, value)
	} else if len(s.row) == column {
		s.row = append(s.row, nil)
	}
	return nil
}

// checkMerge refuses data merged down a used column, where every row but the
// first would read as missing.
func (s *sheetReader) checkMerge(area []byte) error {
	first, last, _ := bytes.Cut(area, []byte(":"))
	left, top := splitReference(first)
	right, bottom := splitReference(last)
	if left == right && bottom > top && top > s.headerLine && slices.Contains(s.used, left) {
		s.line = top
		return fmt.Errorf("cells %s are merged: unmerge them and fill in every row", area)
	}
	return nil
}

// splitReference reads "B7" as column 1 and row 7. A missing column is -1.
func splitReference(reference []byte) (column, row int) {
	for _, c := range reference[:min(len(reference), 12)] {
		if c >= 'A' && c <= 'Z' {
			column = column*26 + int(c-'A') + 1
		} else if c >= '0' && c <= '9' {
			row = row*10 + int(c-'0')
		}
	}
	return column - 1, row
}
