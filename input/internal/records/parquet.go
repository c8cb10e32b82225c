package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A parquetReader decodes only the columns in use, a batch of values at a time.
type parquetReader struct {
	columns []*parquetColumn
	rows    int64
	line    int
	row     Row
}

type parquetColumn struct {
	index  int
	format func(text []byte, v parquet.Value) []byte
	groups []parquet.RowGroup // not yet opened
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	batch  []parquet.Value // decoded and not yet used
	buffer [512]parquet.Value
	text   []byte
}

func badParquet(cause any) error {
	return fmt.Errorf("the Parquet file is truncated or damaged (%v): copy or export it again", cause)
}

// guardParquet turns the panics that damaged files cause in the library into errors.
func guardParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = badParquet(cause)
	}
}

func (f *File) openParquet(disk io.ReaderAt, size int64) (err error) {
	defer guardParquet(&err)
	file, err := parquet.OpenFile(disk, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return badParquet(err)
	}
	var leaves []parquet.LeafColumn
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		f.Header, leaves = append(f.Header, strings.Join(path, ".")), append(leaves, leaf)
	}
	r := &parquetReader{rows: file.NumRows(), row: make(Row, len(leaves))}
	f.Reader = r
	f.use = func(columns []int) error {
		for _, i := range columns {
			if leaves[i].MaxRepetitionLevel > 0 {
				return fmt.Errorf("column %q holds lists: it needs one value in each row", f.Header[i])
			}
			c := &parquetColumn{index: i, format: parquetFormat(leaves[i].Node.Type()), groups: file.RowGroups()}
			r.columns, f.cleanUp = append(r.columns, c), append(f.cleanUp, c.closePages)
		}
		return nil
	}
	return nil
}

func (r *parquetReader) Line() int { return r.line }

func (r *parquetReader) Next() (Row, error) {
	if int64(r.line) >= r.rows {
		return nil, io.EOF
	}
	r.line++
	for _, c := range r.columns {
		if len(c.batch) == 0 {
			if err := c.decode(); err != nil {
				return nil, err
			}
		}
		c.text = c.text[:0]
		if v := c.batch[0]; !v.IsNull() {
			c.text = c.format(c.text, v)
		}
		r.row[c.index], c.batch = c.text, c.batch[1:]
	}
	return r.row, nil
}

// decode refills the batch, moving on to the next page or row group as needed.
func (c *parquetColumn) decode() (err error) {
	defer guardParquet(&err)
	for len(c.batch) == 0 {
		switch {
		case c.values != nil:
			var n int
			n, err = c.values.ReadValues(c.buffer[:])
			if c.batch = c.buffer[:n]; err != nil || n == 0 {
				c.values = nil
			}
		case c.pages != nil:
			parquet.Release(c.page)
			if c.page, err = c.pages.ReadPage(); err == nil {
				c.values = c.page.Values()
			} else {
				c.closePages()
			}
		case len(c.groups) > 0:
			c.pages, c.groups = c.groups[0].ColumnChunks()[c.index].Pages(), c.groups[1:]
		default:
			return badParquet("a column ends early")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return badParquet(err)
		}
	}
	return nil
}

func (c *parquetColumn) closePages() {
	if c.pages != nil {
		c.pages.Close()
		c.pages = nil
	}
}

// parquetFormat chooses how a column's values are written as text.
func parquetFormat(t parquet.Type) func([]byte, parquet.Value) []byte {
	if t.LogicalType() == nil {
		return appendValue
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DecimalType:
		exponent := "e" + strconv.Itoa(-int(logical.Scale))
		return func(text []byte, v parquet.Value) []byte { return append(appendUnscaled(text, v), exponent...) }
	case *format.DateType:
		return func(text []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*24*60*60, 0).UTC().AppendFormat(text, time.DateOnly)
		}
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return func(text []byte, v parquet.Value) []byte { return strconv.AppendUint(text, uint64(v.Uint32()), 10) }
		}
	}
	return appendValue
}

func appendValue(text []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(text, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(text, v.Int64(), 10)
	case parquet.Float:
		return appendFloat(text, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(text, v.Double(), 64)
	case parquet.Int96:
		return append(text, v.String()...)
	}
	return append(text, bytes.TrimSpace(v.ByteArray())...)
}

// appendUnscaled writes a decimal's digits, stored as an integer or in two's complement bytes.
func appendUnscaled(text []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return appendValue(text, v)
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0]&0x80 != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n.Append(text, 10)
}
