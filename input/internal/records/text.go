package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// separators are tried in order; a space stands for any run of spaces and tabs.
	separators = ",;\t| "
	// headSize is how much of a text file is searched for the header.
	headSize = 1 << 20
	// maxRecord is the longest row of a text file, and the longest cell of a sheet.
	maxRecord = 1 << 24
)

var errLongRecord = fmt.Errorf("the row is longer than the limit of %d MB: look for a quotation mark that is never closed", maxRecord>>20)

func decode(r io.Reader, options Options) io.Reader {
	var otherwise transform.Transformer = transform.Nop
	if options.Encoding != nil {
		otherwise = options.Encoding.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(otherwise))
}

func (f *File) openText(r io.Reader, options Options) error {
	r = decode(r, options)
	head, err := io.ReadAll(io.LimitReader(r, headSize))
	if err != nil {
		return readFailure(err)
	}
	if bytes.Count(head[:min(len(head), 64)], []byte{0}) > 2 {
		return errors.New("this is not a table in a known format; if it is UTF-16 text without a byte-order mark, give ‹encoding› utf-16le")
	}
	whole := len(head) < headSize
	glance := func(separator byte) *textReader {
		t := newTextReader(nil, separator)
		t.data, t.atEnd = head, whole
		return t
	}
	var best heading
	failure := errEmpty
	for _, separator := range []byte(separators) {
		if separator != separators[0] && bytes.IndexByte(head, separator) < 0 {
			continue
		}
		h, err := findHeading(glance(separator), options.Score)
		if err != nil {
			failure = fmt.Errorf("in the header, %w", err)
		}
		// Any prose splits at spaces, so they need evidence that another separator lacks.
		if separator == ' ' && best.fits && (!h.fits || h.score <= best.score) {
			continue
		}
		if h.names != nil && (best.names == nil || h.beats(best)) {
			best, f.Separator = h, separator
		}
	}
	if best.names == nil {
		if !whole {
			return fmt.Errorf("there is no header in the first %d MB", headSize>>20)
		}
		return failure
	}
	rows := glance(f.Separator)
	rows.source = r
	if err := f.begin(best, glance(f.Separator), rows); err != nil {
		return err
	}
	// Unquoted decimal commas add a field too, so with commas R's quotes must be there.
	if f.hasRowNames() && (f.Separator != ',' || bytes.Contains(head, []byte(`"`+f.Header[0]+`"`))) {
		f.Header = slices.Insert(f.Header, 0, "")
	}
	return nil
}

// A textReader splits delimited text. Unlike encoding/csv it takes any line
// ends, runs of spaces, and spaces around quotes, and it bounds a row's length.
type textReader struct {
	source  io.Reader // nil when data is all there is to look at
	data    []byte    // read but not yet split
	buffer  []byte
	atEnd   bool
	failure error // what ended the source early

	separator byte
	spaced    bool      // fields are separated by runs of blanks
	stop      [256]bool // bytes that end a field
	blank     [256]bool // bytes that pad a field

	row   Row
	line  int // where the last row began
	lines int // lines consumed
}

func newTextReader(source io.Reader, separator byte) *textReader {
	t := &textReader{source: source, separator: separator, spaced: separator == ' '}
	t.stop['\n'], t.stop['\r'], t.stop[separator] = true, true, true
	t.stop['\t'] = t.stop['\t'] || t.spaced
	t.blank[' '], t.blank['\t'] = true, separator != '\t'
	return t
}

func (t *textReader) Line() int  { return t.line }
func (t *textReader) Whole() Row { return t.row }

// errMore means that a row runs past the bytes in hand.
var errMore = errors.New("more text is needed")

func (t *textReader) Next() (Row, error) {
	t.line = t.lines + 1
	for {
		if len(t.data) == 0 && t.atEnd {
			return nil, io.EOF
		}
		err := t.split()
		if err == nil {
			return t.row, nil
		}
		if !errors.Is(err, errMore) {
			return nil, err
		}
		if err := t.fill(); err != nil {
			return nil, err
		}
	}
}

func (t *textReader) fill() error {
	switch {
	case t.source == nil:
		return io.EOF
	case t.failure != nil:
		return t.failure
	case len(t.data) >= maxRecord:
		return errLongRecord
	}
	if size := max(1<<16, 2*len(t.data)); len(t.buffer) < size {
		t.buffer = make([]byte, size)
	}
	n := copy(t.buffer, t.data)
	for n < len(t.buffer) && !t.atEnd && t.failure == nil {
		more, err := t.source.Read(t.buffer[n:])
		n += more
		if t.atEnd = errors.Is(err, io.EOF); err != nil && !t.atEnd {
			t.failure = readFailure(err)
		}
	}
	t.data = t.buffer[:n]
	return nil
}

// split takes one row from the front of t.data.
func (t *textReader) split() error {
	data, row, breaks := t.data, t.row[:0], 0
	for i := 0; ; i++ {
		for i < len(data) && t.blank[data[i]] {
			i++
		}
		start := i
		if i < len(data) && data[i] == '"' {
			field, end, err := t.quoted(i)
			if err != nil {
				return err
			}
			if end > i {
				breaks += countBreaks(field)
				row, i = append(row, bytes.TrimSpace(field)), end
			}
		}
		if i == start {
			for i < len(data) && !t.stop[data[i]] {
				i++
			}
			end := i
			for end > start && t.blank[data[end-1]] {
				end--
			}
			if end > start || !t.spaced {
				row = append(row, data[start:end])
			}
		}
		if i < len(data) && data[i] != '\n' && data[i] != '\r' {
			continue
		}
		if !t.atEnd && (i == len(data) || i+1 == len(data) && data[i] == '\r') {
			return errMore
		}
		if i+1 < len(data) && data[i] == '\r' && data[i+1] == '\n' {
			i++
		}
		if breaks > 0 && t.swallowsRows(data[:i], len(row)) {
			return fmt.Errorf("a quotation mark here joins this row and the next %d into one value: if it is a ditto mark, write out the value that it stands for; otherwise close it or remove it", breaks)
		}
		t.data, t.row = data[min(i+1, len(data)):], row
		t.lines += 1 + breaks
		return nil
	}
}

// quoted reads the field whose opening quote is at start, and returns where it
// ends. A field that merely begins with a quotation, as in `"high" dose`, ends
// at start: it is to be read as it stands.
func (t *textReader) quoted(start int) (field []byte, end int, err error) {
	data, escaped := t.data, false
	for end = start + 1; ; end++ {
		offset := bytes.IndexByte(data[end:], '"')
		if offset < 0 {
			if t.atEnd {
				return nil, 0, errors.New("a quotation mark is never closed: close it, or copy the file again if it is truncated")
			}
			return nil, 0, errMore
		}
		end += offset
		switch {
		case t.spaced && data[end-1] == '\\': // R's write.table
		case end+1 < len(data) && data[end+1] == '"':
			end++
		default:
			return t.closeQuote(start, end, escaped)
		}
		escaped = true
	}
}

func (t *textReader) closeQuote(start, closing int, escaped bool) (field []byte, end int, err error) {
	data := t.data
	field, end = data[start+1:closing], closing+1
	for end < len(data) && !t.stop[data[end]] && t.blank[data[end]] {
		end++
	}
	if end < len(data) && !t.stop[data[end]] {
		if countBreaks(field) > 0 {
			return nil, 0, errors.New("a quotation mark is not closed on its line: close it or remove it")
		}
		return nil, start, nil
	}
	if escaped {
		text := strings.ReplaceAll(string(field), `""`, `"`)
		if t.spaced {
			text = strings.ReplaceAll(text, `\"`, `"`)
		}
		field = []byte(text)
	}
	return field, end, nil
}

// swallowsRows reports whether a row on several lines is really several rows,
// joined by stray quotation marks. Lines of prose seldom have a field for each
// column, so it takes a ditto mark at each end, or else most of the lines.
func (t *textReader) swallowsRows(text []byte, width int) bool {
	lines := bytes.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if width < 2 || len(lines) < 2 {
		return false
	}
	fields := func(line []byte) [][]byte {
		if t.spaced {
			return bytes.Fields(line)
		}
		return bytes.Split(line, []byte{t.separator})
	}
	isDitto := func(field []byte) bool { return string(bytes.TrimSpace(field)) == `"` }
	first, last := fields(lines[0]), fields(lines[len(lines)-1])
	if len(first) < width || len(last) < width {
		return false
	}
	if slices.ContainsFunc(first, isDitto) && slices.ContainsFunc(last, isDitto) {
		return true
	}
	rows := 0
	for _, line := range lines[1:] {
		isProse := bytes.Contains(line, []byte{t.separator, ' '}) && len(lines) <= 3
		if len(fields(line)) == width && !isProse && !t.spaced {
			rows++
		}
	}
	return 2*rows > len(lines)-1
}

func countBreaks(text []byte) int {
	n := 0
	for i, c := range text {
		if c == '\n' || c == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			n++
		}
	}
	return n
}
