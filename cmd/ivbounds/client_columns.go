package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
)

// R writes a data frame as binary columns, because it takes longer to format a
// wide one as CSV than the analysis does. Integers are 32-bit, numbers are
// little-endian, and text ends with a NUL. The file holds the numbers of columns
// and of rows, and then for each column its name, its number of labels, and either
//
//   - the labels, and for each row the number of one of them, from 1; or
//   - if there are -1 labels, a float64 for each row.
//
// Any other label's number, and NaN, is a missing value.

var errBadColumns = errors.New("the data from R are incomplete; install the R package and the program from one release")

// A clientColumn holds a column's fields as CSV, or else its numbers.
type clientColumn struct {
	name   string
	labels []string
	values []byte
}

func (c *clientColumn) appendField(line []byte, row int) []byte {
	if c.labels != nil {
		if code := binary.LittleEndian.Uint32(c.values[4*row:]); code >= 1 && int(code) <= len(c.labels) {
			return append(line, c.labels[code-1]...)
		}
		return append(line, "NA"...)
	}
	const digits = 15 // as R prints them, so that 0.1+0.2 is the level 0.3
	switch v := math.Float64frombits(binary.LittleEndian.Uint64(c.values[8*row:])); {
	case math.IsNaN(v):
		return append(line, "NA"...)
	case v == math.Trunc(v) && math.Abs(v) <= 1<<53:
		return strconv.AppendInt(line, int64(v), 10)
	default:
		return strconv.AppendFloat(line, v, 'g', digits, 64)
	}
}

func readColumns(file *bytes.Buffer) (columns []clientColumn, rows int, err error) {
	count := func() int {
		var n int32
		if binary.Read(file, binary.LittleEndian, &n) != nil {
			err = errBadColumns
		}
		return int(n)
	}
	quotedText := func() string {
		text, _ := file.ReadString(0)
		return `"` + strings.ReplaceAll(strings.TrimSuffix(text, "\x00"), `"`, `""`) + `"`
	}
	width, rows := count(), count()
	for range width {
		column, size := clientColumn{name: quotedText()}, 8*rows
		labels := count()
		if labels >= 0 {
			column.labels, size = []string{}, 4*rows
		}
		for range min(labels, file.Len()) {
			column.labels = append(column.labels, quotedText())
		}
		if err != nil || size < 0 || size > file.Len() {
			return nil, 0, errBadColumns
		}
		column.values = file.Next(size)
		columns = append(columns, column)
	}
	return columns, rows, err
}

// columnsToCSV rewrites a file of columns as CSV, so that it is read by the same rules as any other data.
func columnsToCSV(source, target string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	columns, rows, err := readColumns(bytes.NewBuffer(content))
	if err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	var line []byte
	for row := -1; row < rows && len(columns) > 0; row++ {
		line = line[:0]
		for i := range columns {
			if row < 0 {
				line = append(line, columns[i].name...)
			} else {
				line = columns[i].appendField(line, row)
			}
			line = append(line, ',')
		}
		line[len(line)-1] = '\n'
		out.Write(line) //nolint:errcheck // Flush reports it
	}
	return errors.Join(out.Flush(), file.Close())
}
