// Package recordstest writes small Stata, SPSS and SAS files for tests. It
// shares no code with the readers.
package recordstest

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// A Column is a variable and its values.
type Column struct {
	Name, Label string
	// Format is a Stata or SAS format's name. For SPSS, any makes the column a date.
	Format string
	// Values are all strings, or else numbers, Tags and nil for a missing number.
	// A number is a float64; for Stata, it may be a float32, int32, int16 or int8.
	Values []any
	// Levels alternates codes and value labels.
	Levels []any
	// Missing and MissingRange are SPSS's declared missing values.
	Missing, MissingRange []any
}

// A Tag is a special missing value, from 'a' to 'z'.
type Tag byte

// Columns turns rows into columns.
func Columns(names []string, rows [][]any) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
		for _, row := range rows {
			columns[i].Values = append(columns[i].Values, row[i])
		}
	}
	return columns
}

// width is that of the longest string, or 0 in a column of numbers.
func (c Column) width() (width int) {
	for _, value := range c.Values {
		if text, ok := value.(string); ok {
			width = max(width, len(text), 1)
		}
	}
	return width
}

type writer struct {
	bytes.Buffer
	order binary.ByteOrder
}

func newWriter(bigEndian bool) *writer {
	if bigEndian {
		return &writer{order: binary.BigEndian}
	}
	return &writer{order: binary.LittleEndian}
}

func (w *writer) blank() *writer { return &writer{order: w.order} }

// put writes strings as they are, an int as four bytes, and anything else at its own size.
func (w *writer) put(values ...any) *writer {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			value = []byte(v)
		case int:
			value = int32(v)
		}
		if err := binary.Write(w, w.order, value); err != nil {
			panic(err)
		}
	}
	return w
}

// sized writes an integer in a number of bytes.
func (w *writer) sized(n, size int) *writer {
	whole := w.blank().put(int64(n)).Bytes()
	if w.order == binary.BigEndian {
		return w.put(whole[8-size:])
	}
	return w.put(whole[:size])
}

func (w *writer) padTo(multiple int, with string) {
	w.put(strings.Repeat(with, (multiple-w.Len()%multiple)%multiple))
}

func spaced(text string, width int) string { return (text + strings.Repeat(" ", width))[:width] }
func zeroed(text string, width int) string { return (text + strings.Repeat("\x00", width))[:width] }
func zeros(n int) string                   { return zeroed("", n) }
