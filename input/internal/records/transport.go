package records

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"golang.org/x/text/encoding"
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
	namestrLongName = 88
)

var errBadTransport = errors.New("the SAS transport file has a damaged header: export it again")

type transportVariable struct {
	numeric    bool
	start, end int
}

type transportReader struct {
	in        *bufio.Reader
	decoder   *encoding.Decoder
	variables []transportVariable
	used      []int
	width     int // bytes in a row
	line      int
	row       Row
	digits    []byte
}

func (f *File) openTransport(in io.Reader, options Options) error {
	t := new(transportReader)
	if options.Encoding != nil {
		t.decoder = options.Encoding.NewDecoder()
	}
	member, err := seekCard(in, "MEMB")
	if err != nil {
		return err
	}
	list, err := seekCard(in, "NAM")
	if err != nil {
		return err
	}
	size, _ := strconv.Atoi(string(member[74:78]))
	count, _ := strconv.Atoi(string(list[53:58]))
	if (size != 140 && size != 136) || count <= 0 {
		return errBadTransport
	}
	namestrs := make([]byte, (size*count+cardSize-1)/cardSize*cardSize)
	if _, err := io.ReadFull(in, namestrs); err != nil {
		return errTruncated
	}
	for i := range count {
		namestr := namestrs[i*size:]
		kind, length := binary.BigEndian.Uint16(namestr[namestrType:]), int(binary.BigEndian.Uint16(namestr[namestrLength:]))
		numeric := kind == 1
		if length == 0 || numeric && (length < 2 || length > 8) || !numeric && kind != 2 || t.width+length > maxRecord {
			return errBadTransport
		}
		name := t.text(namestr[namestrName:][:8])
		if long := t.text(namestr[namestrLongName:][:32]); len(long) > 0 && isCard(list, "NAMSTV8") {
			name = long
		}
		f.Header = append(f.Header, string(name))
		t.variables = append(t.variables, transportVariable{numeric, t.width, t.width + length})
		t.width += length
	}
	if _, err := seekCard(in, "OBS"); err != nil {
		return err
	}
	t.in, t.row = bufio.NewReaderSize(in, t.width+1<<16), make(Row, count)
	f.Reader = t
	f.use = func(columns []int) error {
		t.used = columns
		return nil
	}
	return nil
}

func isCard(card []byte, kind string) bool {
	return bytes.HasPrefix(card, []byte(cardPrefix)) && bytes.HasPrefix(card[len(cardPrefix):], []byte(kind))
}

// seekCard reads up to and including the next header card of a kind.
func seekCard(in io.Reader, kind string) ([]byte, error) {
	card := make([]byte, cardSize)
	for !isCard(card, kind) {
		if _, err := io.ReadFull(in, card); err != nil {
			return nil, errTruncated
		}
	}
	return card, nil
}

func (t *transportReader) Line() int { return t.line }

func (t *transportReader) Next() (Row, error) {
	offset := t.line * t.width
	t.line++
	data, err := t.in.Peek(t.width + 2*cardSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readFailure(err)
	}
	padding := (cardSize - offset%cardSize) % cardSize
	switch {
	case len(data) == padding && len(bytes.TrimLeft(data, " ")) == 0:
		return nil, io.EOF
	case len(data) < t.width || err != nil && (offset+len(data))%cardSize != 0:
		return nil, errTruncated
	case len(data) > padding && isCard(data[padding:], "MEMB"):
		return nil, errors.New("the transport file holds more than one dataset: export the one to analyse by itself")
	}
	t.digits = t.digits[:0]
	for _, column := range t.used {
		v := t.variables[column]
		if field := data[v.start:v.end]; v.numeric {
			from := len(t.digits)
			t.digits = appendIBM(t.digits, field)
			t.row[column] = t.digits[from:]
		} else {
			t.row[column] = t.text(field)
		}
	}
	if _, err := t.in.Discard(t.width); err != nil {
		return nil, fmt.Errorf("skipping a row: %w", err)
	}
	return t.row, nil
}

func (t *transportReader) text(field []byte) []byte {
	if t.decoder != nil {
		if decoded, err := t.decoder.Bytes(field); err == nil {
			field = decoded
		}
	}
	return bytes.Trim(field, " \x00")
}

// appendIBM writes an IBM hexadecimal float: a sign, a power of 16 in excess
// 64, and a 56-bit fraction. With no fraction, the first byte tells a missing
// value (., ._ or .A to .Z) from zero.
func appendIBM(text, field []byte) []byte {
	var padded [8]byte
	copy(padded[:], field)
	first, fraction := padded[0], binary.BigEndian.Uint64(padded[:])&(1<<56-1)
	if fraction == 0 && (first == '.' || first == '_' || first >= 'A' && first <= 'Z') {
		return text
	}
	value := math.Ldexp(float64(fraction), 4*(int(first&0x7f)-64)-56)
	if first&0x80 != 0 {
		value = -value
	}
	return appendFloat(text, value, 64)
}

// appendFloat writes the shortest decimal that reads back as value.
func appendFloat(text []byte, value float64, bits int) []byte {
	if math.Abs(value) <= 1<<53 && value == math.Trunc(value) {
		return strconv.AppendInt(text, int64(value), 10)
	}
	return strconv.AppendFloat(text, value, 'g', -1, bits)
}
