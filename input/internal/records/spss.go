package records

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/klauspost/compress/zlib"
)

func (f *File) openSPSS(in io.Reader, options Options) error {
	c := newCursor(in, binary.LittleEndian)
	d := readSPSSDictionary(c)
	if c.err != nil {
		return c.err
	}
	variables, err := d.variables()
	if err != nil {
		return err
	}
	if len(variables) == 0 {
		return errEmpty
	}
	text := d.charset(options)
	var formats []cellFormat
	for _, v := range variables {
		describe := d.numberColumn
		if v.width > 0 {
			describe = d.stringColumn
		}
		column, format := describe(v, text)
		column.Label = text.label(v.label)
		f.Header, f.columns, formats = append(f.Header, text.label(v.name)), append(f.columns, column), append(formats, format)
	}
	rows, err := newSPSSRows(c, d)
	if err != nil {
		return err
	}
	f.beginFixed(formats, rows.next)
	return nil
}

// spssDates are the formats DATE, DATETIME, ADATE, JDATE, EDATE, SDATE and YMDHMS.
var spssDates = []int{20, 22, 23, 24, 38, 39, 41}

func (d *spssDictionary) numberColumn(v *spssVariable, text charset) (Column, cellFormat) {
	format := appendDouble
	if slices.Contains(spssDates, v.format) {
		format = timeSince(time.Date(1582, time.October, 14, 0, 0, 0, 0, time.UTC), time.Second)
	}
	var column Column
	var codes []float64
	for _, code := range v.missing {
		codes = append(codes, d.number(code))
	}
	low, high := math.Inf(1), math.Inf(-1)
	if v.missingIsRange {
		low, high, codes = codes[0], codes[1], codes[2:]
		if math.IsNaN(low) { // as ReadStat may write "lowest"
			low = math.Inf(-1)
		}
	}
	declared := func(value float64) bool { return value >= low && value <= high || slices.Contains(codes, value) }
	slices.SortStableFunc(v.labels, func(a, b spssLabel) int { return cmp.Compare(d.number(a.code), d.number(b.code)) })
	for _, l := range v.labels {
		if code := d.number(l.code); code != d.sysmis && !math.IsNaN(code) && !declared(code) {
			column.Levels = appendLevel(column.Levels, string(format(nil, code)), text.label(l.label))
		}
	}
	return column, func(text, record []byte) []byte {
		switch value := d.number(record[v.start:]); {
		case value == d.sysmis || math.IsNaN(value):
			return text
		case len(v.missing) > 0 && declared(value):
			return append(text, Declared...)
		default:
			return format(text, value)
		}
	}
}

func (d *spssDictionary) stringColumn(v *spssVariable, text charset) (Column, cellFormat) {
	var column Column
	var missing []string
	for _, code := range v.missing {
		missing = append(missing, text.label(code))
	}
	slices.SortStableFunc(v.labels, func(a, b spssLabel) int { return bytes.Compare(a.code, b.code) })
	for _, l := range v.labels {
		if code := text.label(l.code); code != "" && !slices.Contains(missing, code) {
			column.Levels = appendLevel(column.Levels, code, text.label(l.label))
		}
	}
	var joined []byte
	return column, func(cells, record []byte) []byte {
		field := record[v.start:][:v.width]
		if v.width > 255 { // a very long string has 255 bytes in each 256
			joined = joined[:0]
			for at := v.start; len(joined) < v.width; at += 256 {
				joined = append(joined, record[at:][:min(255, v.width-len(joined))]...)
			}
			field = joined
		}
		from := len(cells)
		cells = text.append(cells, field)
		if len(missing) > 0 && slices.Contains(missing, string(cells[from:])) {
			return append(cells[:from], Declared...)
		}
		return cells
	}
}

// The kinds of compression, then the bytecodes that are not small numbers.
const (
	spssUncompressed = 0
	spssBytecode     = 1
	spssZlib         = 2

	spssPadding = 0
	spssEnd     = 252
	spssLiteral = 253
	spssSpaces  = 254
	spssSysmis  = 255
)

// spssRows expands rows. In a compressed file, a block of eight bytecodes stands
// for eight slots, and is followed by those that no code can express.
type spssRows struct {
	in         *bufio.Reader
	compressed bool
	left       int64 // rows, or negative if unknown
	record     []byte
	meaning    [256][spssSlot]byte
	block      [spssSlot]byte
	taken      int    // codes of the block
	unread     []byte // the input in hand
}

func newSPSSRows(c *cursor, d *spssDictionary) (*spssRows, error) {
	r := &spssRows{in: c.in, compressed: d.compression != spssUncompressed, left: d.rows, taken: spssSlot, record: make([]byte, spssSlot*len(d.slots))}
	for code := range r.meaning {
		d.order.PutUint64(r.meaning[code][:], math.Float64bits(float64(code)-d.bias))
	}
	copy(r.meaning[spssSpaces][:], "        ")
	d.order.PutUint64(r.meaning[spssSysmis][:], math.Float64bits(d.sysmis))
	switch d.compression {
	case spssUncompressed, spssBytecode:
	case spssZlib:
		c.skip(8) // this header's own offset
		trailer := int64(c.unsigned(8))
		c.skip(8)
		blocks := &io.LimitedReader{R: c.in, N: trailer - c.offset}
		r.in = bufio.NewReaderSize(&zlibBlocks{in: bufio.NewReader(blocks), limit: blocks}, 1<<16)
	default:
		c.fail(damaged("its compression is unknown"))
	}
	return r, c.err
}

func (r *spssRows) next() ([]byte, error) {
	if r.left == 0 {
		return nil, r.finish()
	}
	if size := len(r.record); !r.compressed && len(r.unread) >= size {
		record := r.unread[:size]
		r.unread, r.left = r.unread[size:], r.left-1
		return record, nil
	}
	for at := 0; at < len(r.record); at += spssSlot {
		if r.taken < spssSlot && standsAlone(r.block[r.taken]) { // most slots, and nothing can fail
			*(*[spssSlot]byte)(r.record[at:]) = r.meaning[r.block[r.taken]]
			r.taken++
			continue
		}
		slot, err := r.slot()
		if errors.Is(err, io.EOF) && at == 0 && r.left < 0 {
			return nil, io.EOF
		} else if err != nil {
			return nil, cutShort(err)
		}
		*(*[spssSlot]byte)(r.record[at:]) = *slot
	}
	r.left--
	return r.record, nil
}

func standsAlone(code byte) bool {
	return code != spssPadding && code != spssEnd && code != spssLiteral
}

// finish reads on past the last row, where a compressed stream has its checksum.
func (r *spssRows) finish() error {
	if _, err := io.Copy(io.Discard, r.in); err != nil {
		return readFailure(err)
	}
	return io.EOF
}

func (r *spssRows) slot() (*[spssSlot]byte, error) {
	for r.compressed {
		if r.taken == spssSlot {
			block, err := r.literal()
			if err != nil {
				return nil, err
			}
			r.block, r.taken = *block, 0
		}
		code := r.block[r.taken]
		r.taken++
		switch code {
		case spssPadding:
		case spssEnd:
			return nil, io.EOF
		case spssLiteral:
			slot, err := r.literal()
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return slot, err
		default:
			return &r.meaning[code], nil
		}
	}
	return r.literal()
}

// literal returns the input's next eight bytes.
func (r *spssRows) literal() (*[spssSlot]byte, error) {
	if len(r.unread) == 0 {
		if part, err := r.in.Peek(spssSlot); errors.Is(err, io.EOF) && len(part) > 0 {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		// Neither call can fail within the buffer.
		r.unread, _ = r.in.Peek(r.in.Buffered() / spssSlot * spssSlot)
		_, _ = r.in.Discard(len(r.unread))
	}
	slot := (*[spssSlot]byte)(r.unread)
	r.unread = r.unread[spssSlot:]
	return slot, nil
}

// zlibBlocks joins the zlib streams that lie end to end in a .zsav file.
type zlibBlocks struct {
	in    *bufio.Reader
	limit *io.LimitedReader // under in
	block io.Reader
}

func (z *zlibBlocks) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if z.block == nil {
			if z.in.Buffered() == 0 && z.limit.N <= 0 {
				return 0, io.EOF
			}
			if z.block, err = zlib.NewReader(z.in); err != nil {
				z.block = nil
				return 0, err
			}
		}
		n, err = z.block.Read(p)
		if errors.Is(err, io.EOF) {
			z.block, err = nil, nil
		}
	}
	return n, err
}
