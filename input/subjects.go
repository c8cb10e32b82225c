package input

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
)

// subjects is the file with a row for each randomised participant. It is held in
// memory, and its columns follow those of the main file.
type subjects struct {
	*sheet
	id     *identifier
	index  map[string]int32 // by identity
	packed []byte           // every row's cells, each after its length
	starts []int            // of each row in packed
	lines  []int
	// shared lists the columns in use that both files have, and that must agree.
	shared []sharedColumn

	joined  records.Row
	current int // the subject whose cells are in joined
}

type sharedColumn struct{ main, joined int }

// bindSubjects joins the two headers. Of a column in both, that of the subjects
// is used, since it has everyone.
func (b *binder) bindSubjects(part) (err error) {
	if b.subjects == nil {
		return nil
	}
	own := newHeader(b.subjects.file.Header)
	names := identifierNames(b.options.ID, b.header, own)
	if names == nil {
		return option.Errorf("‹subjects› needs the participant's identifier in both files: name it with ‹id›")
	}
	if b.id, err = newIdentifier(b.header, names); err != nil {
		return err
	}
	if b.subjects.id, err = newIdentifier(own, names); err != nil {
		return b.subjects.at.wrap(err)
	}
	joined := slices.Concat(b.header.names, own.names)
	for i, name := range b.header.names {
		if twin := own.named(name); name != "" && twin != nil {
			joined[i] = ""
			b.subjects.shared = append(b.subjects.shared, sharedColumn{i, len(b.header.names) + twin[0]})
		}
	}
	for _, index := range b.subjects.id.columns {
		b.used = append(b.used, len(b.header.names)+index)
	}
	b.header = newHeader(joined)
	b.subjects.joined, b.subjects.current = make(records.Row, len(joined)), -1
	return nil
}

// use tells both files which of their columns are in use.
func (s *subjects) use(main *sheet, used []int) error {
	s.shared = slices.DeleteFunc(s.shared, func(c sharedColumn) bool { return !slices.Contains(used, c.joined) })
	width := len(main.file.Header)
	var first, second []int
	for _, index := range used {
		if index < width {
			first = append(first, index)
		} else {
			second = append(second, index-width)
		}
	}
	for _, c := range s.shared {
		first = append(first, c.main)
	}
	slices.Sort(first)
	return errors.Join(main.file.Use(slices.Compact(first)), s.file.Use(second))
}

func (s *subjects) load(ctx context.Context, checksum bool) error {
	s.index = make(map[string]int32)
	total, err := s.each(ctx, s.add)
	if err != nil {
		return err
	}
	if total != nil {
		s.Rows.Skipped++
	}
	return s.finish(checksum)
}

func (s *subjects) add(row records.Row) error {
	key := s.id.key(row, 0)
	if key == nil {
		return s.here().errorf("column %s is blank, so this participant cannot be matched: fill it in, or remove the row", quote(s.id.name))
	}
	if _, repeated := s.index[string(key)]; repeated {
		return s.here().errorf("%s %s has appeared before, but ‹subjects› needs one row for each participant: check that the two files are the right way round", s.id.name, quote(s.id.cell(row)))
	}
	s.Rows.Read++
	s.index[string(key)] = int32(len(s.starts))
	s.starts, s.lines = append(s.starts, len(s.packed)), append(s.lines, s.here().line)
	row = s.whole(row)
	for i := range s.file.Header {
		var cell []byte
		if i < len(row) {
			cell = row[i]
		}
		s.packed = append(binary.AppendUvarint(s.packed, uint64(len(cell))), cell...)
	}
	return nil
}

// join returns a row of the main file followed by a subject's cells. For one who
// is not listed, at -1, those are missing unless the main file has them too.
func (s *subjects) join(row records.Row, subject int) records.Row {
	width := len(s.joined) - len(s.file.Header)
	clear(s.joined[copy(s.joined[:width], row):width])
	own := s.joined[width:]
	switch {
	case subject < 0:
		for i := range own {
			own[i] = []byte(noRecord)
		}
		for _, c := range s.shared {
			s.joined[c.joined] = s.joined[c.main]
		}
	case subject != s.current:
		rest := s.packed[s.starts[subject]:]
		for i := range own {
			length, size := binary.Uvarint(rest)
			own[i], rest = rest[size:size+int(length)], rest[size+int(length):]
		}
		s.pinned = s.lines[subject]
	}
	s.current = subject
	return s.joined
}

// checkShared requires a joined row's two files to agree, where both have a value.
func (s *subjects) checkShared(row records.Row, main *sheet, h *header) error {
	for _, c := range s.shared {
		if ours, theirs := row[c.main], row[c.joined]; !sameValue(ours, theirs) && !isMissingWord(string(fold(nil, ours))) {
			return main.here().errorf("column %s has %s, but %s has %s for the same participant: correct one, or rename or remove one of the two columns",
				quote(h.names[c.joined]), quote(ours), s.Name, quote(theirs))
		}
	}
	return nil
}

// sameValue reports whether two cells differ at most in how they are written.
func sameValue[T string | []byte](a T, b []byte) bool {
	if string(a) == string(b) {
		return true
	}
	first, second := string(fold(nil, a)), string(fold(nil, b))
	if first == second || isMissingWord(first) && isMissingWord(second) {
		return true
	}
	x, errX := parseTyped(first)
	y, errY := parseTyped(second)
	return errX == nil && errY == nil && x == y
}
