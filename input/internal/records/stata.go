package records

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Stata file holds a header, lists that describe the variables, rows of fixed
// width, long strings and value labels, in that order. From release 117 each
// part stands between tags. Stata documents it under "help dta".
type stataFile struct {
	disk      *io.SectionReader
	order     binary.ByteOrder
	release   int
	charset   charset
	rows      uint64
	width     int // bytes in a row
	variables []stataVariable

	dataAt, longStringsAt int64
	keySplit              int                       // bytes of a long string's reference that give its variable
	longStrings           map[stataStringKey][]byte // read when first needed
	failure               error                     // met while formatting a cell
}

type stataVariable struct {
	kind                          int // one of the types below, or a string's width
	start                         int
	name, format, labelSet, label string
}

// The types of variable, as release 117 numbers them.
const (
	stataWidestString = 2045
	stataLongString   = 32768
	stataDouble       = 65526
	stataFloat        = 65527
	stataLong         = 65528
	stataInt          = 65529
	stataByte         = 65530
)

var stataWidths = map[int]int{stataLongString: 8, stataDouble: 8, stataFloat: 4, stataLong: 4, stataInt: 2, stataByte: 1}

// stataSizes are the widths in bytes of the fields that differ between releases.
type stataSizes struct{ columnCount, rowCount, name, format, label, stringVariable int }

var stataReleases = map[int]stataSizes{
	108: {2, 4, 9, 12, 81, 0},
	110: {2, 4, 33, 12, 81, 0},
	111: {2, 4, 33, 12, 81, 0},
	113: {2, 4, 33, 12, 81, 0},
	114: {2, 4, 33, 49, 81, 0},
	115: {2, 4, 33, 49, 81, 0},
	117: {2, 4, 33, 49, 81, 4},
	118: {2, 8, 129, 57, 321, 2},
	119: {4, 8, 129, 57, 321, 3},
}

func (s *stataFile) tagged() bool      { return s.release >= 117 }
func (s *stataFile) sizes() stataSizes { return stataReleases[s.release] }

// tag passes a tag, in the releases that have them.
func (s *stataFile) tag(c *cursor, text string) {
	if s.tagged() {
		c.expect(text)
	}
}

func (s *stataFile) from(offset int64) *cursor {
	c := newCursor(io.NewSectionReader(s.disk, offset, s.disk.Size()-offset), s.order)
	c.offset = offset
	return c
}

func (f *File) openStata(disk *io.SectionReader, options Options) error {
	s := &stataFile{disk: disk}
	c := s.from(0)
	s.readHeader(c, options)
	s.readVariables(c)
	s.skipCharacteristics(c)
	s.tag(c, "<data>")
	switch {
	case c.err != nil:
		return c.err
	case s.width == 0:
		return errEmpty
	case s.width > maxRecord:
		return errWideRow
	case s.rows > uint64(disk.Size()-c.offset)/uint64(s.width):
		return errTruncated
	}
	s.dataAt = c.offset
	size := int64(s.rows) * int64(s.width)
	labelSets, err := s.readTail(s.from(c.offset + size))
	if err != nil {
		return err
	}
	var formats []cellFormat
	for _, v := range s.variables {
		column := Column{Label: v.label}
		if v.kind >= stataDouble && stataTime(v.format) == nil {
			column.Levels = labelSets[v.labelSet]
		}
		f.Header, f.columns, formats = append(f.Header, v.name), append(f.columns, column), append(formats, s.cellFormat(v))
	}
	f.beginFixed(formats, s.records(io.NewSectionReader(disk, c.offset, size)))
	return nil
}

func (s *stataFile) readHeader(c *cursor, options Options) {
	bigEndian := false
	if c.accept("<stata_dta><header><release>") {
		s.release, _ = strconv.Atoi(string(c.bytes(3))) // 0 is refused below
		c.expect("</release><byteorder>")
		bigEndian = string(c.bytes(3)) == "MSF"
		c.expect("</byteorder><K>")
	} else {
		s.release = c.length(1)
		bigEndian = c.length(1) == 1
		c.skip(2)
	}
	if _, known := stataReleases[s.release]; !known {
		c.fail(fmt.Errorf("this Stata file has format %d, and only 108 to 119 are read: in Stata, save it again with saveold", s.release))
	}
	s.order, s.charset = binary.LittleEndian, legacyCharset(nil, options)
	if bigEndian {
		s.order = binary.BigEndian
	}
	if s.release >= 118 {
		s.charset = unicodeCharset(options)
	}
	c.order = s.order
	count := c.length(s.sizes().columnCount)
	if count < 0 || count > maxColumns {
		c.fail(errManyColumns)
		return
	}
	s.variables = make([]stataVariable, count)
	s.tag(c, "</K><N>")
	s.rows = c.unsigned(s.sizes().rowCount)
	if !s.tagged() {
		c.skip(81 + 18) // the data's label and date
		return
	}
	c.expect("</N><label>")
	if s.release == 117 {
		c.skip(c.length(1))
	} else {
		c.skip(c.length(2))
	}
	c.expect("</label><timestamp>")
	c.skip(c.length(1))
	c.expect("</timestamp></header><map>")
	c.skip(14 * 8) // offsets, which some writers get wrong
	c.expect("</map>")
}

func (s *stataFile) readVariables(c *cursor) {
	list := func(name string, read func(v *stataVariable)) {
		s.tag(c, "<"+name+">")
		for i := range s.variables {
			read(&s.variables[i])
		}
		s.tag(c, "</"+name+">")
	}
	sizes := s.sizes()
	list("variable_types", func(v *stataVariable) {
		v.kind, v.start = s.readType(c), s.width
		width, isNumber := stataWidths[v.kind]
		if !isNumber {
			width = v.kind
		}
		if width <= 0 || width > stataWidestString {
			c.fail(damaged("a variable has an unknown type"))
		}
		s.width += width
	})
	list("varnames", func(v *stataVariable) { v.name = s.charset.label(c.bytes(sizes.name)) })
	s.tag(c, "<sortlist>")
	c.skip((len(s.variables) + 1) * sizes.columnCount)
	s.tag(c, "</sortlist>")
	list("formats", func(v *stataVariable) { v.format = s.charset.label(c.bytes(sizes.format)) })
	list("value_label_names", func(v *stataVariable) { v.labelSet = s.charset.label(c.bytes(sizes.name)) })
	list("variable_labels", func(v *stataVariable) { v.label = s.charset.label(c.bytes(sizes.label)) })
}

func (s *stataFile) readType(c *cursor) int {
	if s.tagged() {
		return c.length(2)
	}
	code := c.length(1)
	numbers, firstString := "\xff\xfe\xfd\xfc\xfb", 0 // from double to byte
	if s.release < 111 {
		numbers, firstString = "dflib", 0x7f
	}
	if i := strings.IndexByte(numbers, byte(code)); i >= 0 {
		return stataDouble + i
	}
	return code - firstString
}

func (s *stataFile) skipCharacteristics(c *cursor) {
	if s.tagged() {
		c.expect("<characteristics>")
		for c.accept("<ch>") {
			c.skip(c.length(4))
			c.expect("</ch>")
		}
		c.expect("</characteristics>")
		return
	}
	lengthSize := 4
	if s.release < 110 {
		lengthSize = 2
	}
	for more := true; more; {
		more = c.length(1) != 0
		c.skip(c.length(lengthSize))
	}
}

// records yields the rows, and any fault that formatting the last one met.
func (s *stataFile) records(data io.Reader) func() ([]byte, error) {
	in := bufio.NewReaderSize(data, s.width+1<<16)
	left := s.rows
	return func() ([]byte, error) {
		if s.failure != nil {
			return nil, s.failure
		}
		if left == 0 {
			return nil, io.EOF
		}
		left--
		record, err := in.Peek(s.width)
		if err != nil {
			return nil, cutShort(err)
		}
		_, err = in.Discard(s.width)
		return record, err
	}
}

// stataTime returns the format of a date or time, or nil.
func stataTime(format string) numberFormat {
	format = strings.TrimLeft(format, "%-")
	switch {
	case strings.HasPrefix(format, "td"), strings.HasPrefix(format, "d"):
		return timeSince(epoch1960, day)
	case strings.HasPrefix(format, "tc"), strings.HasPrefix(format, "tC"):
		return timeSince(epoch1960, time.Millisecond)
	}
	return nil
}

// firstMissing is the number that stands for "." in a type. Those above it are .a to .z.
func (s *stataFile) firstMissing(kind int) float64 {
	switch kind {
	case stataDouble:
		return 0x1p1023
	case stataFloat:
		return 0x1p127
	}
	largest := math.Ldexp(1, 8*stataWidths[kind]-1) - 1
	if s.release < 113 {
		return largest
	}
	return largest - 26
}

func (s *stataFile) cellFormat(v stataVariable) cellFormat {
	kind, start, order := v.kind, v.start, s.order
	switch {
	case kind == stataLongString:
		return func(text, record []byte) []byte { return s.charset.append(text, s.longString(record[start:][:8])) }
	case kind <= stataWidestString:
		return func(text, record []byte) []byte { return s.charset.append(text, record[start:][:kind]) }
	}
	missing, format := s.firstMissing(kind), stataTime(v.format)
	if format == nil && kind == stataFloat {
		format = appendSingle
	} else if format == nil {
		format = appendDouble
	}
	return func(text, record []byte) []byte {
		var value float64
		switch field := record[start:]; kind {
		case stataByte:
			value = float64(int8(field[0]))
		case stataInt:
			value = float64(int16(order.Uint16(field)))
		case stataLong:
			value = float64(int32(order.Uint32(field)))
		case stataFloat:
			value = float64(math.Float32frombits(order.Uint32(field)))
		default:
			value = math.Float64frombits(order.Uint64(field))
		}
		switch {
		case value < missing:
			return format(text, value)
		case value > missing:
			return append(text, Declared...)
		}
		return text
	}
}
