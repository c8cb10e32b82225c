package records

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// A cellFormat appends, as text, one column's value in a row of fixed width.
type cellFormat func(text, record []byte) []byte

// A fixedReader reads the formats whose rows have a fixed width: those of Stata, SPSS and SAS.
type fixedReader struct {
	next       func() (record []byte, err error)
	formats    []cellFormat
	used       []int
	line       int
	record     []byte
	row, whole Row
	text       []byte
}

func (f *File) beginFixed(formats []cellFormat, next func() ([]byte, error)) {
	r := &fixedReader{next: next, formats: formats, row: make(Row, len(formats)), whole: make(Row, len(formats))}
	f.Reader = r
	f.use = func(columns []int) error {
		r.used = columns
		return nil
	}
}

func (r *fixedReader) Line() int { return r.line }

func (r *fixedReader) Next() (Row, error) {
	r.line++
	record, err := r.next()
	if err != nil {
		return nil, err
	}
	r.record = record
	text := r.text[:0]
	for _, column := range r.used {
		from := len(text)
		text = r.formats[column](text, record)
		r.row[column] = text[from:]
	}
	r.text = text
	return r.row, nil
}

func (r *fixedReader) Whole() Row {
	for column, format := range r.formats {
		from := len(r.text)
		r.text = format(r.text, r.record)
		r.whole[column] = r.text[from:]
	}
	return r.whole
}

// A numberFormat appends a stored number as what it stands for: itself, or a date.
type numberFormat func(text []byte, value float64) []byte

func appendDouble(text []byte, value float64) []byte {
	if digit := byte(value); digit <= 9 && float64(digit) == value {
		return append(text, '0'+digit)
	}
	return appendFloat(text, value, 64)
}

// appendSingle writes the 0.8 that was typed, and not the 0.800000012 that stands for it.
func appendSingle(text []byte, value float64) []byte { return appendFloat(text, value, 32) }

// appendFloat writes the shortest decimal that reads back as value.
func appendFloat(text []byte, value float64, bits int) []byte {
	size := math.Abs(value)
	if size <= 1<<53 && float64(int64(value)) == value {
		return strconv.AppendInt(text, int64(value), 10)
	}
	// Most measurements have a few places, which are quicker to write as a whole number.
	const scale = 1e4
	scaled := uint64(size*scale + 0.5)
	if bits != 64 || size >= 1e9 || float64(scaled)/scale != size {
		return strconv.AppendFloat(text, value, 'g', -1, bits)
	}
	if value < 0 {
		text = append(text, '-')
	}
	text = append(strconv.AppendUint(text, scaled/scale, 10), '.')
	for rest := scaled % scale; rest > 0; rest = rest * 10 % scale {
		text = append(text, '0'+byte(rest*10/scale))
	}
	return text
}

const day = 24 * time.Hour

// timeSince is the format of numbers that count units from an epoch.
func timeSince(epoch time.Time, unit time.Duration) numberFormat {
	const longest = 1e15 // seconds; more would overflow
	return func(text []byte, value float64) []byte {
		if unit == day {
			value = math.Floor(value)
		}
		seconds := value * unit.Seconds()
		if math.IsNaN(seconds) || math.Abs(seconds) > longest {
			return appendDouble(text, value)
		}
		return appendTime(text, time.UnixMilli(epoch.UnixMilli()+int64(math.Round(1000*seconds))))
	}
}

// epoch1960 is where Stata and SAS count from.
var epoch1960 = time.Date(1960, time.January, 1, 0, 0, 0, 0, time.UTC)

func appendTime(text []byte, t time.Time) []byte {
	t = t.UTC()
	if t.Truncate(day).Equal(t) {
		return t.AppendFormat(text, time.DateOnly)
	}
	return t.AppendFormat(text, time.DateTime+".999999999")
}

// A charset turns a binary file's text into UTF-8.
type charset struct {
	// decoder is nil if text can only be UTF-8.
	decoder *encoding.Decoder
	// keepUTF8 leaves alone the text that is valid UTF-8.
	keepUTF8 bool
}

// unicodeCharset is for a file that says it is UTF-8. The user's encoding serves
// only for text that is not, as in a file that was never translated.
func unicodeCharset(options Options) charset {
	if options.Encoding == nil {
		return charset{keepUTF8: true}
	}
	return charset{options.Encoding.NewDecoder(), true}
}

// legacyCharset is for any other file. Its declared encoding is nil if it names none.
func legacyCharset(declared encoding.Encoding, options Options) charset {
	switch {
	case options.Encoding != nil:
		return charset{options.Encoding.NewDecoder(), declared == nil}
	case declared != nil:
		return charset{declared.NewDecoder(), false}
	}
	return charset{charmap.Windows1252.NewDecoder(), true}
}

// append adds a field's text, without its padding. Bytes that cannot be decoded
// are passed on, since they matter only in a column that is analysed.
func (c charset) append(text, field []byte) []byte {
	end, high := 0, byte(0)
	for i, b := range field {
		if b == 0 {
			break
		}
		if b != ' ' {
			end, high = i+1, high|b
		}
	}
	field = field[:end]
	if high < utf8.RuneSelf || c.keepUTF8 && utf8.Valid(field) {
		return append(text, bytes.TrimSpace(field)...)
	}
	if c.decoder == nil {
		return append(text, bytes.TrimSpace(withoutCutRune(field))...)
	}
	decoded, _, err := transform.Bytes(c.decoder, field)
	if err != nil {
		decoded = field
	}
	return append(text, bytes.TrimSpace(decoded)...)
}

// withoutCutRune drops the part of a character that is left when text in a
// script of several bytes to a character is cut to a column's width. After plain
// ASCII such a byte is more likely a letter in another encoding, so it stays.
func withoutCutRune(field []byte) []byte {
	last := len(field) - 1
	for last > 0 && !utf8.RuneStart(field[last]) {
		last--
	}
	before := field[:last]
	if !utf8.FullRune(field[last:]) && utf8.Valid(before) && utf8.RuneCount(before) < len(before) {
		return before
	}
	return field
}

// label reads a name or label, which must be fit to print.
func (c charset) label(field []byte) string {
	return strings.ToValidUTF8(string(c.append(nil, field)), "\ufffd")
}
