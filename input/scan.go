package input

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

// A scanner streams one file's rows into a reading's tally, and into a profile.
type scanner struct {
	*reading
	*sheet
	subjects *subjects // nil without a second file of them
	// header has the file's columns, then any of the subjects'.
	header *header
	others []int // the columns that are not analysed
	// breakdowns are the unused columns that vary, as a table's site or sex does.
	breakdowns []int
	profile    profile
	data       *view // the rows of the profile that are analysed

	coders  []placedCoder
	filters []*filter
	grouper *coder
	units   *units // nil unless some participants have entries

	id *identifier
	// once is set if a participant may be analysed only once in a group.
	once bool
	// expectsOne is set if participants are not followed, but must be if one recurs.
	expectsOne bool
	roster     *roster
	imputation *column // ADaM's DTYPE

	// size has the row's count, probability or total, if it has one.
	size *column
	across
	// people has the row's participants: with outcomes across columns, at each level.
	people []int64

	// path holds the row's code for each variable, then its mark as a total.
	path []code
}

type placedCoder struct {
	*coder
	place int // in the path
}

// across is an outcome whose levels are counted in separate columns.
type across struct {
	counted   []*column // the events, or a column for each level
	outcomes  []code    // the levels, then any for the rest of the total
	outcomeAt int
	// totalFound is set if the total was not named, so that it can only be checked.
	totalFound bool
}

func (s *scanner) scan(ctx context.Context) error {
	take := s.take
	if s.subjects != nil {
		if err := s.subjects.load(ctx, s.options.Checksum); err != nil {
			return err
		}
		for range s.subjects.starts {
			s.roster.people.add(0)
		}
	}
	if s.roster != nil {
		take = s.takeRecord
	}
	total, err := s.each(ctx, take)
	if err != nil {
		return err
	}
	if total != nil {
		if err := s.takeGrandTotal(total); err != nil {
			return err
		}
	}
	if err := s.finish(s.options.Checksum); err != nil {
		return err
	}
	switch s.Rows.Read {
	case s.Rows.Filtered:
		return s.at.wrap(nothingKept(s.filters))
	case s.Rows.Filtered + s.Rows.Failed:
		return s.groups[slices.IndexFunc(s.groups, func(g group) bool { return g.err != nil })].err
	}
	if s.roster != nil {
		if err := s.addUnrecorded(ctx); err != nil {
			return err
		}
	}
	for _, f := range s.filters {
		s.notes.Add(f.notes()...)
	}
	if n := s.Rows.Imputed; n > 0 {
		s.notes.Addf("imputed", "%s marks %s as imputed or derived, and they are analysed as if observed. A filter for a blank %[1]s reads them as missing.", s.imputation.name, plural(n, "analysed record"))
	}
	return nil
}

// takeGrandTotal tallies a table's last row, so that it can be checked.
func (s *scanner) takeGrandTotal(row records.Row) error {
	if s.Layout != table.CountRows && s.Layout != table.EventRows || s.grouper != nil || len(s.filters) > 0 || len(row) != len(s.file.Header) {
		s.Rows.Skipped++
		return nil
	}
	s.Rows.Read++
	for _, c := range s.coders {
		s.path[c.place] = codeTotal
	}
	if _, err := s.tallyTable(row, &s.groups[0]); err != nil {
		return s.here().wrap(err)
	}
	return nil
}

// take tallies a row of a file whose participants are not followed.
func (s *scanner) take(row records.Row) error {
	s.Rows.Read++
	if s.expectsOne && s.id.repeats(row, 0) {
		return errLongFile
	}
	if len(s.filters) > 0 {
		if failed, err := s.filter(row); err != nil || failed != 0 {
			return err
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
	repeated := s.once && !s.expectsOne && s.id.repeats(row, index)
	return s.admit(row, index, repeated)
}

// admit tallies a row that is kept. A bad value ends the reading, or with groups just that group.
func (s *scanner) admit(row records.Row, index int, repeated bool) error {
	g := &s.groups[index]
	if g.err == nil {
		err := s.tallyRow(row, index, repeated, 1)
		if err == nil {
			return nil
		}
		if row.Filled() == 1 && len(row) > 1 && s.file.FreeForm() {
			err = fmt.Errorf("%w; if the row is a footnote, remove it or begin it with \"Note:\"", err)
		}
		if err := s.fail(g, err); err != nil {
			return err
		}
	}
	s.Rows.Failed++
	return nil
}

// fail gives a group its error, and returns that if the whole reading must end.
func (s *scanner) fail(g *group, err error) error {
	g.err = s.here().wrap(err)
	if _, fatal := errors.AsType[fileFault](err); fatal || s.grouper == nil {
		return g.err
	}
	return nil
}

// A filterSet has a bit for each filter. Any past the 63rd share the last.
type filterSet uint64

func filterBit(i int) filterSet { return 1 << min(i, 63) }

// filter returns the filters that a row fails, and accounts for it if there are any.
// It applies them all, so that each learns its column's values. A bad value
// matters only in a row that the other filters keep.
func (s *scanner) filter(row records.Row) (failed filterSet, err error) {
	for i, f := range s.filters {
		passes, fault := f.keeps(row)
		if fault != nil {
			err = fault
		} else if !passes {
			failed |= filterBit(i)
		}
	}
	if failed == 0 {
		return 0, err
	}
	s.Rows.Filtered++
	if s.id == nil && s.Layout == table.ParticipantRows && s.profile.due() {
		s.profile.add(s.whole(row), sampledRow{line: s.here().line, combo: -1, failed: failed}, nil)
	}
	return failed, nil
}

// groupOf returns the index of a row's group, or -1 for a total over groups.
func (s *scanner) groupOf(row records.Row) (int, error) {
	text := s.grouper.from.cell(row)
	if s.Layout != table.ParticipantRows && (len(text) == 0 || isTotal(text)) {
		if !slices.ContainsFunc(s.coders, func(c placedCoder) bool { return len(row[c.from.index]) > 0 && !isTotal(row[c.from.index]) }) {
			return -1, nil
		} else if len(text) == 0 {
			return 0, unfilled(s.grouper.from.name)
		}
	}
	c, err := s.grouper.runCode(row)
	if err != nil {
		return 0, err
	}
	index := int(c - firstLabel)
	if index == len(s.groups) {
		s.groups = appendDoubling(s.groups, group{})
	}
	return index, nil
}

// tallyRow tallies a row, which stands for one of the file's rows or for none.
func (s *scanner) tallyRow(row records.Row, index int, repeated bool, rows int64) (err error) {
	for _, c := range s.coders {
		if s.path[c.place], err = c.code(row); err != nil {
			return err
		}
	}
	if repeated {
		return fmt.Errorf("%s %s has appeared before, so the file has several rows for one participant: keep one row each with ‹where›, such as ‹where› 'AVISIT==Week 24', or remove any that were copied twice",
			s.id.name, quote(s.id.cell(row)))
	}
	var combo int
	if s.Layout == table.ParticipantRows {
		combo, err = s.count(row, &s.groups[index], 1, rows)
	} else {
		combo, err = s.tallyTable(row, &s.groups[index])
	}
	if err != nil || combo < 0 {
		return err
	}
	if s.imputation != nil && !s.imputation.missing.hasWord(fold(nil, row[s.imputation.index])) && s.dispose(s.codesOf(combo)).analysed() {
		s.Rows.Imputed += rows
	}
	if s.profile.due() {
		if s.subjects == nil {
			row = s.whole(row)
		} else {
			row = append(slices.Clone(s.whole(row)[:len(s.file.Header)]), row[len(s.file.Header):]...)
		}
		s.profile.add(row, sampledRow{line: s.here().line, group: int32(index), combo: int32(combo)}, s.people)
	}
	return nil
}

// tallyTable tallies a row of counts or a probability. It returns the first
// combination that the row falls in, or -1 if it is no data.
func (s *scanner) tallyTable(row records.Row, g *group) (combo int, err error) {
	s.path[len(s.variables)] = s.totalMark(row)
	switch s.Layout {
	case table.ProbabilityRows:
		return s.tallyProbability(row, g)
	case table.EventRows:
		return s.tallyAcross(row, g)
	}
	if s.people[0], err = s.size.count(s.size.cell(row)); err != nil {
		return 0, err
	}
	return s.count(row, g, s.people[0], 1)
}

// totalMark looks for words that mark a total, outside the columns that select the row.
func (s *scanner) totalMark(row records.Row) code {
	for i, cell := range row {
		if isTotal(cell) && (s.grouper == nil || !slices.Contains(s.grouper.columns(), i)) &&
			!slices.ContainsFunc(s.filters, func(f *filter) bool { return f.index == i && f.op == "==" }) {
			return markTotal
		}
	}
	if slices.ContainsFunc(s.breakdowns, func(i int) bool { return i < len(row) && mayBeTotal(string(row[i])) }) {
		return markMaybe
	}
	return markNone
}

func (s *scanner) tallyAcross(row records.Row, g *group) (first int, err error) {
	var sum int64
	for i, c := range s.counted {
		if s.people[i], err = c.count(c.cell(row)); err != nil {
			return 0, err
		}
		sum = min(sum+s.people[i], 2*table.MaxParticipants)
	}
	if s.size != nil {
		total, err := s.size.count(s.size.cell(row))
		switch {
		case err != nil:
			return 0, err
		case sum > total && len(s.counted) == 1:
			return 0, fmt.Errorf("there are %d events out of a total of %d: check the row, and that ‹events› and ‹total› are the right way round", sum, total)
		case sum > total, sum < total && s.totalFound:
			return 0, s.size.errorf("has %d, but the outcome's columns add up to %d: check the row and ‹y-columns›, or give ‹total› %s if the rest lack the outcome", total, sum, shellWord(s.size.name))
		}
		s.people[len(s.counted)] = total - sum
	}
	rows := int64(1)
	for i, n := range s.people {
		s.path[s.outcomeAt] = s.outcomes[i]
		combo, err := s.count(row, g, n, rows)
		if err != nil {
			return 0, err
		}
		if i == 0 {
			first, rows = combo, 0
		}
	}
	return first, nil
}

func (s *scanner) tallyProbability(row records.Row, g *group) (int, error) {
	p, places, err := s.size.probability(s.size.cell(row))
	exceedsOne := err == nil && p.Cmp(big.NewRat(1, 1)) > 0
	if (err != nil || exceedsOne) && s.path[len(s.variables)] == markTotal { // as a total over arms does
		s.Rows.Read--
		s.Rows.Skipped++
		return -1, nil
	} else if err != nil {
		return 0, err
	}
	s.places, s.percents = max(s.places, places), s.percents || exceedsOne
	combo, err := s.combo(1)
	if err != nil {
		return 0, err
	}
	return combo, s.addProbability(g, combo, p)
}

// count puts some participants in the combination in s.path, and returns that.
func (s *scanner) count(row records.Row, g *group, participants, rows int64) (int, error) {
	var fault error
	hasEntry := s.units != nil && participants > 0 && s.units.keeps(s.path)
	if hasEntry {
		hasEntry, fault = s.units.read(row, s.path)
		if fault != nil && s.path[len(s.variables)] == markNone {
			return 0, fault
		}
	}
	combo, err := s.combo(rows)
	switch {
	case err != nil:
		return 0, err
	case fault != nil:
		s.faults[combo] = fault
	case hasEntry:
		s.units.enter(g, combo, participants)
	}
	return combo, s.addCount(g, combo, participants)
}

// combo finds or makes the combination in s.path, and credits it with rows.
func (s *scanner) combo(rows int64) (index int, err error) {
	codes, mark := s.path[:len(s.variables)], s.path[len(s.variables)]
	index = s.find(mark, codes)
	if index < 0 {
		index, err = s.insert(codes, combo{mark: mark, file: uint8(len(s.files)), line: s.here().line})
		if err != nil {
			return 0, err
		}
	}
	s.combos[index].rows += rows
	return index, nil
}
