package records

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// A stataStringKey is the variable and row in which a long string first occurs.
type stataStringKey struct{ variable, row uint64 }

// readTail reads what follows the rows, and returns the sets of value labels by name.
func (s *stataFile) readTail(c *cursor) (map[string][]Level, error) {
	if s.tagged() {
		c.expect("</data><strls>")
		s.longStringsAt = c.offset
		s.eachLongString(c, func(_ stataStringKey, size int) { c.skip(size) })
		c.expect("</strls><value_labels>")
	}
	sets := make(map[string][]Level)
	for total := 0; c.err == nil && (c.accept("<lbl>") || !s.tagged() && c.offset < s.disk.Size()); {
		c.skip(4) // the table's length, which follows from its content
		name := s.charset.label(c.bytes(s.sizes().name))
		c.skip(3)
		sets[name] = s.readLabelSet(c)
		s.tag(c, "</lbl>")
		total += len(sets[name])
		if total > maxLabels {
			c.fail(errManyLabels)
		}
	}
	s.tag(c, "</value_labels>")
	return sets, c.err
}

func (s *stataFile) readLabelSet(c *cursor) []Level {
	count, size := c.int32(), c.int32()
	if count > maxLabels {
		c.fail(errManyLabels)
	}
	offsets, codes, text := c.bytes(4*count), c.bytes(4*count), c.bytes(size)
	if c.err != nil {
		return nil
	}
	type entry struct {
		code  int
		label []byte
	}
	var entries []entry
	missing, labelBytes := s.firstMissing(stataLong), 0
	for i := range count {
		offset, code := s.order.Uint32(offsets[4*i:]), int(int32(s.order.Uint32(codes[4*i:])))
		if int64(offset) > int64(len(text)) || labelBytes > len(text)+maxRecord {
			c.fail(damaged("a value label is out of place"))
			return nil
		}
		label, _, _ := bytes.Cut(text[offset:], []byte{0})
		labelBytes += len(label)
		if float64(code) < missing {
			entries = append(entries, entry{code, label})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.code, b.code) })
	var levels []Level
	for _, e := range entries {
		levels = appendLevel(levels, strconv.Itoa(e.code), s.charset.label(e.label))
	}
	return levels
}

// eachLongString calls read with the cursor at the start of each string, which read must pass.
func (s *stataFile) eachLongString(c *cursor, read func(key stataStringKey, size int)) {
	for c.accept("GSO") {
		key := stataStringKey{c.unsigned(4), c.unsigned(s.sizes().rowCount)}
		c.skip(1) // text or binary
		read(key, c.length(4))
	}
}

// longString returns the text that a row refers to.
func (s *stataFile) longString(reference []byte) []byte {
	if s.longStrings == nil {
		s.readLongStrings()
	}
	text, found := s.longStrings[s.key(reference)]
	if !found && s.failure == nil {
		s.failure = damaged("a long string is lost")
	}
	return text
}

func (s *stataFile) key(reference []byte) stataStringKey {
	return stataStringKey{unsigned(reference[:s.keySplit], s.order), unsigned(reference[s.keySplit:], s.order)}
}

func (s *stataFile) readLongStrings() {
	s.longStrings, s.keySplit = map[stataStringKey][]byte{{}: nil}, s.sizes().stringVariable
	c := s.from(s.longStringsAt)
	s.eachLongString(c, func(key stataStringKey, size int) {
		// ReadStat, and so R's haven, writes release 119 with the references of 118.
		if s.release == 119 && len(s.longStrings) == 1 && !s.refersToItself(key) {
			s.keySplit = stataReleases[118].stringVariable
		}
		s.longStrings[key] = c.bytes(size)
	})
	s.failure = c.err
}

// refersToItself reports whether the cell in which a string first occurs holds its key, as it must.
func (s *stataFile) refersToItself(key stataStringKey) bool {
	if key.variable-1 >= uint64(len(s.variables)) || key.row-1 >= s.rows {
		return false
	}
	reference := make([]byte, 8)
	_, err := s.disk.ReadAt(reference, s.dataAt+int64(key.row-1)*int64(s.width)+int64(s.variables[key.variable-1].start))
	return err == nil && s.key(reference) == key
}
