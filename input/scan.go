package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

// A scanner streams one file's rows into a reading's tally.
type scanner struct {
	*reading
	table.File
	file *records.File
	at   position
	used []int
	// breakdowns are the unused columns that vary, as a table's site or sex does.
	breakdowns []int

	coders    []placedCoder
	filters   []*filter
	grouper   *coder
	subjects  *subjects
	weight    column // the count, probability or total
	events    column
	outcomes  []code // for no event and for an event
	outcomeAt int

	// path holds the row's code for each variable, then its mark as a total.
	path []code
	// A row that begins with "Total" is held back, to see whether it is the last.
	held     records.Row
	heldLine int
	sawTotal bool
	// secondHeader is the line on which the header last recurred.
	secondHeader int
}

type placedCoder struct {
	*coder
	place int // in the path
}

func (s *scanner) here() position {
	at := s.at
	if at.line == 0 {
		at.line = s.file.Line()
	}
	return at
}

func (s *scanner) scan(ctx context.Context) error {
	freeForm, width := s.file.FreeForm(), len(s.file.Header)
	for n := 1; ; n++ {
		row, err := s.file.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				return s.finish()
			}
			return s.here().wrap(err)
		}
		if n%(1<<14) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if len(row) != width || freeForm && s.mayNotBeData(row[0]) {
			if isData, err := s.inspect(row); err != nil {
				return err
			} else if !isData {
				continue
			}
		}
		if s.held != nil {
			if err := s.release(false); err != nil {
				return err
			}
		}
		if err := s.take(row, false); err != nil {
			return err
		}
	}
}

// mayNotBeData is a quick look at a row's first cell, which nearly all rows pass.
func (s *scanner) mayNotBeData(first []byte) bool {
	if len(first) == 0 || string(first) == s.file.Header[0] {
		return true
	}
	switch first[0] {
	case '#', '`', '*', '-', '=', '_', ':', '+', "†"[0]:
		return true
	case 'N', 'n', 'S', 's': // table.Note, Source
		return len(first) > 4 && (first[1]|0x20 == 'o' || isTotal(first))
	}
	return isTotal(first)
}

// inspect deals with a row that may be a decoration, a total or a fault.
func (s *scanner) inspect(row records.Row) (isData bool, err error) {
	header := s.file.Header
	switch {
	case row.IsDecoration():
		return false, nil
	case slices.EqualFunc(row, header, func(cell []byte, name string) bool { return string(cell) == name }):
		s.secondHeader = s.file.Line()
		fallthrough
	case isFootnote(row, len(header)), s.file.Format == records.Workbook && row[:min(len(row), len(header))].Filled() == 0: // or a remark beside the table
		s.Rows.Skipped++
		return false, nil
	case !s.sawTotal && isTotal(row[slices.IndexFunc(row, func(cell []byte) bool { return len(cell) > 0 })]):
		s.sawTotal, s.heldLine = true, s.file.Line()
		for _, cell := range row {
			s.held = append(s.held, bytes.Clone(cell))
		}
		return false, nil
	}
	return true, s.checkWidth(row)
}

func (s *scanner) checkWidth(row records.Row) error {
	header := s.file.Header
	switch {
	case len(row) < len(header) && slices.ContainsFunc(header[len(row):], func(name string) bool { return name != "" }):
		return s.here().errorf("the row has %s but the header has %d: complete it, or remove it if it is a note; if it is the last, the file may be truncated", plural(int64(len(row)), "field"), len(header))
	case len(row) > len(header) && row[len(header):].Filled() > 0 && s.file.Format == records.Text:
		return s.here().errorf("the row has %d fields but the header has %d: put quotes around any value that holds a %q", len(row), len(header), s.file.Separator)
	}
	return nil
}

// release tallies the row that was held back.
func (s *scanner) release(isLast bool) error {
	row := s.held
	s.held, s.at.line = nil, s.heldLine
	defer func() { s.at.line = 0 }()
	if isLast && (s.Layout != table.CountRows && s.Layout != table.EventRows || s.by != nil || len(s.filters) > 0 || len(row) != len(s.file.Header)) {
		s.Rows.Skipped++
		return nil
	}
	if err := s.checkWidth(row); err != nil {
		return err
	}
	return s.take(row, isLast)
}

// take tallies a row. A bad value ends the reading, or with groups just that group.
func (s *scanner) take(row records.Row, grandTotal bool) error {
	s.Rows.Read++
	if len(s.filters) > 0 {
		if keep, err := s.filter(row); err != nil {
			return s.here().wrap(err)
		} else if !keep {
			s.Rows.Filtered++
			return nil
		}
	}
	index := 0
	if s.grouper != nil {
		var err error
		if index, err = s.groupOf(row); err != nil {
			return s.here().wrap(err)
		} else if index < 0 {
			s.Rows.Read--
			s.Rows.Skipped++
			return nil
		}
	}
	g := &s.groups[index]
	if g.err == nil {
		err := s.tallyRow(row, index, grandTotal)
		if err == nil {
			return nil
		}
		if row.Filled() == 1 && len(row) > 1 && s.file.FreeForm() {
			err = fmt.Errorf("%w; if the row is a footnote, remove it or begin it with \"Note:\"", err)
		}
		g.err = s.here().wrap(err)
		if _, fatal := errors.AsType[fileFault](err); fatal || s.grouper == nil {
			return g.err
		}
	}
	s.Rows.Failed++
	return nil
}

// filter applies every filter, so that each learns its column's values. A bad
// value matters only in a row that the other filters keep.
func (s *scanner) filter(row records.Row) (bool, error) {
	var failure error
	keep := true
	for _, f := range s.filters {
		passes, err := f.keeps(row)
		if err != nil {
			failure = err
		} else {
			keep = keep && passes
		}
	}
	if !keep {
		return false, nil
	}
	return true, failure
}

// groupOf returns the index of a row's group, or -1 for a total over groups.
func (s *scanner) groupOf(row records.Row) (int, error) {
	if text := s.grouper.from.cell(row); s.Layout != table.ParticipantRows && (len(text) == 0 || isTotal(text)) {
		if !slices.ContainsFunc(s.coders, func(c placedCoder) bool { return len(row[c.from.index]) > 0 && !isTotal(row[c.from.index]) }) {
			return -1, nil
		} else if len(text) == 0 {
			return 0, unfilled(s.grouper.name)
		}
	}
	c, err := s.grouper.groupCode(row)
	if err != nil {
		return 0, err
	}
	index := int(c - firstLabel)
	if index == len(s.groups) {
		s.groups = appendDoubling(s.groups, group{})
	}
	return index, nil
}

// unfilled reports a blank that, in a printed table, would mean "as above".
func unfilled(column string) error {
	return fmt.Errorf("column %s is blank, which in a table of counts may mean \"as above\": fill in every row, or give ‹blank› %s=NA if the value is missing", quote(column), column)
}

func (s *scanner) tallyRow(row records.Row, index int, grandTotal bool) (err error) {
	for _, c := range s.coders {
		if grandTotal {
			s.path[c.place] = codeTotal
		} else if s.path[c.place], err = c.code(row); err != nil {
			return err
		}
	}
	g := &s.groups[index]
	if s.Layout == table.ParticipantRows {
		if s.subjects != nil && s.subjects.repeats(row, index) {
			id := s.subjects.id
			return fmt.Errorf("%s %s has appeared before, so the file has several rows for one participant: keep one row each with ‹where›, such as ‹where› 'AVISIT==Week 24'", s.file.Header[id], quote(row[id]))
		}
		return s.count(g, 1, 1)
	}
	s.path[len(s.variables)] = s.totalMark(row)
	switch s.Layout {
	case table.ProbabilityRows:
		return s.tallyProbability(row, g)
	case table.EventRows:
		return s.tallyEvents(row, g)
	}
	n, err := s.weight.count(s.weight.cell(row))
	if err != nil {
		return err
	}
	return s.count(g, n, 1)
}

// totalMark looks for words that mark a total, outside the columns that select the row.
func (s *scanner) totalMark(row records.Row) code {
	for i, cell := range row {
		if isTotal(cell) && (s.grouper == nil || i != s.grouper.from.index) &&
			!slices.ContainsFunc(s.filters, func(f *filter) bool { return f.index == i && f.op == "==" }) {
			return markTotal
		}
	}
	if slices.ContainsFunc(s.breakdowns, func(i int) bool { return i < len(row) && mayBeTotal(string(row[i])) }) {
		return markMaybe
	}
	return markNone
}

func (s *scanner) tallyEvents(row records.Row, g *group) error {
	events, err := s.events.count(s.events.cell(row))
	if err != nil {
		return err
	}
	total, err := s.weight.count(s.weight.cell(row))
	if err != nil {
		return err
	}
	if events > total {
		return fmt.Errorf("there are %d events out of a total of %d: check the row, and that ‹events› and ‹total› are the right way round", events, total)
	}
	s.path[s.outcomeAt] = s.outcomes[0]
	if err := s.count(g, total-events, 1); err != nil {
		return err
	}
	s.path[s.outcomeAt] = s.outcomes[1]
	return s.count(g, events, 0)
}

func (s *scanner) tallyProbability(row records.Row, g *group) error {
	p, places, err := s.weight.probability(s.weight.cell(row))
	if err != nil {
		if s.path[len(s.variables)] != markTotal {
			return err
		}
		s.Rows.Read-- // a total over arms exceeds 1
		s.Rows.Skipped++
		return nil
	}
	s.places = max(s.places, places)
	combo, err := s.combo(1)
	if err != nil {
		return err
	}
	return s.addProbability(g, combo, p)
}

func (s *scanner) count(g *group, participants, rows int64) error {
	combo, err := s.combo(rows)
	if err != nil {
		return err
	}
	return s.addCount(g, combo, participants)
}

// combo finds or makes the combination in s.path, and credits it with rows.
func (s *scanner) combo(rows int64) (index int, err error) {
	if index = s.find(s.path); index < 0 {
		n := len(s.variables)
		index, err = s.insert(s.path, combo{codes: slices.Clone(s.path[:n]), mark: s.path[n], file: len(s.files), first: s.here()})
		if err != nil {
			return 0, err
		}
	}
	s.combos[index].rows += rows
	return index, nil
}

func (s *scanner) finish() error {
	if s.held != nil {
		if err := s.release(true); err != nil {
			return err
		}
	}
	switch {
	case s.Rows.Read == 0:
		return s.at.errorf("there is a header but no rows of data")
	case s.Rows.Read == s.Rows.Filtered:
		return s.at.wrap(nothingKept(s.filters))
	case s.Rows.Read == s.Rows.Filtered+s.Rows.Failed:
		return s.groups[slices.IndexFunc(s.groups, func(g group) bool { return g.err != nil })].err
	case s.Layout == table.ParticipantRows && !s.options.Participants && s.subjects == nil:
		return s.vetParticipants()
	case s.Layout != table.ParticipantRows:
		return s.vetRepeats()
	}
	return nil
}
