package records

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// A parquetReader decodes a column only when it is looked at, a batch of values at a time.
type parquetReader struct {
	all, used  []*parquetColumn
	rows, line int64
	row, whole Row
}

type parquetColumn struct {
	index   int
	format  func(text []byte, v parquet.Value) []byte
	groups  []parquet.RowGroup // not yet opened
	pages   parquet.Pages
	page    parquet.Page
	values  parquet.ValueReader
	batch   []parquet.Value // decoded and not yet passed
	line    int64           // of the last value passed
	buffer  []parquet.Value
	text    []byte
	failure error
}

func badParquet(cause any) error {
	return fmt.Errorf("the Parquet file is truncated or damaged (%v): copy or export it again", cause)
}

func (f *File) openParquet(disk *io.SectionReader) (err error) {
	defer guard(&err, badParquet)
	file, err := parquet.OpenFile(disk, disk.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return badParquet(err)
	}
	halves := halfFloats(file)
	r := &parquetReader{rows: file.NumRows()}
	for i, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		name := strings.Join(path, ".")
		c := &parquetColumn{index: i, format: parquetFormat(leaf.Node.Type(), halves[i]), groups: file.RowGroups()}
		if leaf.MaxRepetitionLevel > 0 {
			c.failure = fmt.Errorf("column %q holds lists: it needs one value in each row", name)
		}
		f.Header, r.all, f.cleanUp = append(f.Header, name), append(r.all, c), append(f.cleanUp, c.closePages)
	}
	r.row, r.whole = make(Row, len(r.all)), make(Row, len(r.all))
	f.Reader = r
	f.use = func(columns []int) error {
		for _, i := range columns {
			if r.all[i].failure != nil {
				return r.all[i].failure
			}
			r.used = append(r.used, r.all[i])
		}
		return nil
	}
	return nil
}

func (r *parquetReader) Line() int { return int(r.line) }

func (r *parquetReader) Next() (Row, error) {
	if r.line >= r.rows {
		return nil, io.EOF
	}
	r.line++
	for _, c := range r.used {
		r.row[c.index] = c.cell(r.line)
		if c.failure != nil {
			return nil, c.failure
		}
	}
	return r.row, nil
}

func (r *parquetReader) Whole() Row {
	for i, c := range r.all {
		r.whole[i] = c.cell(r.line)
	}
	return r.whole
}

// cell moves on to a row and returns its value, or nothing after a failure.
func (c *parquetColumn) cell(line int64) []byte {
	for c.line < line && c.failure == nil {
		if len(c.batch) == 0 {
			c.text, c.failure = c.text[:0], c.decode()
			continue
		}
		step := min(line-c.line, int64(len(c.batch)))
		v := &c.batch[step-1]
		c.line, c.batch, c.text = c.line+step, c.batch[step:], c.text[:0]
		if c.line == line && !v.IsNull() {
			c.text = c.format(c.text, *v)
		}
	}
	return c.text
}

// decode refills the batch, moving on to the next page or row group as needed.
func (c *parquetColumn) decode() (err error) {
	defer guard(&err, badParquet)
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, 256)
	}
	for len(c.batch) == 0 {
		switch {
		case c.values != nil:
			var n int
			n, err = c.values.ReadValues(c.buffer)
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
