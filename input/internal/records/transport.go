package records

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strconv"
)

// A SAS transport file is a run of 80-byte cards: headers, a "namestr" that
// describes each variable, then fixed-width rows packed end to end and padded
// with blanks. This reader takes versions 5 and 8.
const (
	cardSize   = 80
	cardPrefix = "HEADER RECORD*******"

	// Offsets in a namestr.
	namestrType     = 0
	namestrLength   = 4
	namestrName     = 8
	namestrLabel    = 16
	namestrFormat   = 56
	namestrLongName = 88
)

var errBadTransport = errors.New("the SAS transport file has a damaged header: export it again")

func (f *File) openTransport(in io.Reader, options Options) error {
	c := newCursor(in, binary.BigEndian)
	member, list := seekCard(c, "MEMB"), seekCard(c, "NAM")
	if c.err != nil {
		return c.err
	}
	size, _ := strconv.Atoi(string(member[74:78]))
	count, _ := strconv.Atoi(string(list[53:58]))
	if (size != 140 && size != 136) || count <= 0 {
		return errBadTransport
	}
	// The format names no encoding, so only UTF-8 is assumed.
	text := unicodeCharset(options)
	rows := new(transportRows)
	var formats []cellFormat
	for range count {
		namestr := c.bytes(size)
		if c.err != nil {
			return c.err
		}
		kind, length := binary.BigEndian.Uint16(namestr[namestrType:]), int(binary.BigEndian.Uint16(namestr[namestrLength:]))
		numeric, start := kind == 1, rows.width
		rows.width += length
		if length == 0 || numeric && (length < 2 || length > 8) || !numeric && kind != 2 || rows.width > maxRecord {
			return errBadTransport
		}
		name := text.label(namestr[namestrName:][:8])
		if long := text.label(namestr[namestrLongName:][:32]); long != "" && isCard(list, "NAMSTV8") {
			name = long
		}
		format := func(cells, record []byte) []byte { return text.append(cells, record[start:][:length]) }
		if numeric {
			number := sasNumberFormat(text.label(namestr[namestrFormat:][:8]))
			format = func(cells, record []byte) []byte { return appendIBM(cells, record[start:][:length], number) }
			rows.hasNumbers = true
		}
		f.Header, formats = append(f.Header, name), append(formats, format)
		f.columns = append(f.columns, Column{Label: text.label(namestr[namestrLabel:][:40])})
	}
	c.skip(toNextCard(c.offset))
	f.readLongLabels(c, text)
	seekCard(c, "OBS")
	rows.in = bufio.NewReaderSize(c.in, rows.width+1<<16)
	f.beginFixed(formats, rows.next)
	return c.err
}

// readLongLabels reads version 8's labels of more than 40 characters.
func (f *File) readLongLabels(c *cursor, text charset) {
	if !c.accept(cardPrefix + "LABELV") {
		return
	}
	card := c.bytes(cardSize - len(cardPrefix+"LABELV"))
	if c.err != nil {
		return
	}
	// Writers place the count of labels differently, so the next card ends them.
	for range f.columns {
		next, _ := c.in.Peek(toNextCard(c.offset) + cardSize) // a short read is no card
		if isCard(bytes.TrimLeft(next, " \x00"), "OBS") {
			break
		}
		index, nameSize, labelSize, formatSize := c.length(2)-1, c.length(2), c.length(2), 0
		if card[0] == '9' {
			formatSize = c.length(2) + c.length(2)
		}
		c.skip(nameSize)
		label := text.label(c.bytes(labelSize))
		c.skip(formatSize)
		if index >= 0 && index < len(f.columns) && label != "" {
			f.columns[index].Label = label
		}
	}
	c.skip(toNextCard(c.offset))
}

func toNextCard(offset int64) int { return int((cardSize - offset%cardSize) % cardSize) }

func isCard(card []byte, kind string) bool {
	return bytes.HasPrefix(card, []byte(cardPrefix)) && bytes.HasPrefix(card[len(cardPrefix):], []byte(kind))
}

// seekCard reads up to and including the next header card of a kind.
func seekCard(c *cursor, kind string) (card []byte) {
	for c.err == nil && !isCard(card, kind) {
		card = c.bytes(cardSize)
	}
	return card
}

// transportRows yields rows. The format does not count them, so blanks at the end are padding.
type transportRows struct {
	in         *bufio.Reader
	width      int
	hasNumbers bool
	offset     int64
	blanks     int // blank rows passed, which are rows only if another follows
}

func (t *transportRows) next() ([]byte, error) {
	for {
		data, err := t.in.Peek(t.width + 2*cardSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, readFailure(err)
		}
		spaces := 0
		for spaces < len(data) && data[spaces] == ' ' {
			spaces++
		}
		switch {
		case err != nil && toNextCard(t.offset+int64(len(data))) != 0:
			return nil, errTruncated
		case err != nil && spaces == len(data):
			return nil, io.EOF
		case len(data) < t.width:
			return nil, errTruncated
		case toNextCard(t.offset+int64(spaces)) == 0 && isCard(data[spaces:], "MEMB"):
			return nil, errors.New("the transport file holds more than one dataset: export the one to analyse by itself")
		case spaces < t.width && t.blanks > 0:
			t.blanks--
			return bytes.Repeat([]byte(" "), t.width), nil
		}
		t.offset += int64(t.width)
		if _, err := t.in.Discard(t.width); err != nil || spaces < t.width {
			return data, err
		}
		if !t.hasNumbers { // a number is never blank, even when it is missing
			t.blanks++
		}
	}
}

// appendIBM writes an IBM hexadecimal float: a sign, a power of 16 in excess
// 64, and a 56-bit fraction. With no fraction, the first byte tells a missing
// value (., ._ or .A to .Z) from zero.
func appendIBM(text, field []byte, format numberFormat) []byte {
	var padded [8]byte
	copy(padded[:], field)
	first, fraction := padded[0], binary.BigEndian.Uint64(padded[:])&(1<<56-1)
	switch {
	case fraction == 0 && first == '.':
		return text
	case fraction == 0 && (first == '_' || first >= 'A' && first <= 'Z'):
		return append(text, Declared...)
	}
	value := math.Ldexp(float64(fraction), 4*(int(first&0x7f)-64)-56)
	if first&0x80 != 0 {
		value = -value
	}
	return format(text, value)
}
