package records

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"strconv"
	"strings"
)

// frameSignature starts the file in which the R package hands over a data frame.
// R takes longer to format a wide one as CSV than the analysis does, and CSV has no labels.
//
// Integers are 32-bit, numbers are little-endian, text ends with a NUL, and a
// list of texts starts with its length. After the signature come the numbers
// of columns and of rows. Each column then has
//
//   - its name and its label, as a list;
//   - its value labels' codes, as a list, and then those labels;
//   - the list of its distinct texts, and for each row the number of one of them, from 1;
//     or, if that list is empty, a float64 for each row.
//
// A text number that is out of range, and NaN, is a missing value.
const frameSignature = "ivbounds R frame\x00"

func (f *File) openFrame(in *bufio.Reader) error {
	c := newCursor(in, binary.LittleEndian)
	c.expect(frameSignature)
	width, rows := c.int32(), c.int32()
	if width > maxColumns {
		return errManyColumns
	}
	var formats []cellFormat
	row := -1
	for range width {
		names, codes, labels, texts := c.texts(), c.texts(), c.texts(), c.texts()
		if len(names) != 2 || len(codes) != len(labels) {
			c.fail(damaged("a column has no name, or a code no label"))
			break
		}
		column := Column{Label: names[1]}
		for i, code := range codes {
			if number, err := strconv.ParseFloat(code, 64); err == nil && len(texts) == 0 {
				code = string(appendRNumber(nil, number))
			}
			column.Levels = appendLevel(column.Levels, code, labels[i])
		}
		f.Header, f.columns = append(f.Header, names[0]), append(f.columns, column)
		formats = append(formats, frameCells(c, texts, rows, &row))
	}
	if c.err == nil && len(formats) == 0 {
		return errEmpty
	}
	f.beginFixed(formats, func() ([]byte, error) {
		if row++; row >= rows {
			return nil, io.EOF
		}
		return nil, nil // the values are stored by column, and the formats hold them
	})
	return c.err
}

// frameCells reads a column's values, and returns what writes the one in the current row.
func frameCells(c *cursor, texts []string, rows int, row *int) cellFormat {
	if len(texts) == 0 {
		values := c.bytes(8 * rows)
		return func(text, _ []byte) []byte {
			return appendRNumber(text, math.Float64frombits(binary.LittleEndian.Uint64(values[8**row:])))
		}
	}
	values := c.bytes(4 * rows)
	return func(text, _ []byte) []byte {
		if number := int(int32(binary.LittleEndian.Uint32(values[4**row:]))); number >= 1 && number <= len(texts) {
			return append(text, texts[number-1]...)
		}
		return text
	}
}

// appendRNumber keeps the 15 digits that R prints, so that 0.1+0.2 is the level 0.3.
func appendRNumber(text []byte, value float64) []byte {
	switch {
	case math.IsNaN(value):
		return text
	case value == math.Trunc(value):
		return appendDouble(text, value)
	}
	return strconv.AppendFloat(text, value, 'g', 15, 64)
}

// texts reads a list of texts that end with NULs.
func (c *cursor) texts() (list []string) {
	for count := c.int32(); len(list) < count && c.err == nil; {
		text, err := c.in.ReadString(0)
		if err != nil {
			c.fail(cutShort(err))
		}
		c.offset += int64(len(text))
		list = append(list, strings.TrimSpace(strings.TrimSuffix(text, "\x00")))
	}
	return list
}
