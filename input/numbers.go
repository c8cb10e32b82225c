package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/table"
)

var errNotNumber = errors.New("not a number")

// A notation reads one column's numbers. Nearly every number shows its own
// decimal mark; only the likes of 1,234 and 1.234 depend on their neighbours.
type notation struct {
	mark      byte // the decimal mark, or 0 until a value shows it
	fixed     bool // by the user or the format
	relied    bool // an ambiguous value has been read with mark
	whole     bool // the column holds counts
	separator byte // of a text file
	buffer    []byte
}

func newNotation(f *records.File, column int, decimal byte, whole bool) notation {
	switch {
	case !f.FreeForm():
		return notation{mark: '.', fixed: true}
	case decimal != 0:
		// A sheet's numeric cells have a point whatever its text cells have.
		return notation{mark: decimal, fixed: f.Format == records.Text}
	}
	n := notation{whole: whole, separator: f.Separator}
	for _, row := range f.Preview {
		if column < len(row) && n.mark == 0 {
			n.mark = n.evidence([]byte(row[column]))
		}
	}
	return n
}

// evidence returns the decimal mark that a value proves, or 0.
func (n *notation) evidence(text []byte) byte {
	if !bytes.ContainsAny(text, ".,") {
		return 0
	}
	point, comma := n.read(text, '.'), n.read(text, ',')
	switch {
	case point && !comma:
		return '.'
	case comma && !point:
		return ','
	case !point || !n.whole || bytes.HasSuffix(text, []byte("000")):
		return 0
	case bytes.IndexByte(text, ',') >= 0: // a count has no fraction, so this marks thousands
		return '.'
	case n.separator != ',' && n.separator != 0:
		return ','
	}
	return 0
}

// custom is the decimal mark that an ambiguous value has in this kind of file,
// or 0 if such files differ.
func (n *notation) custom(text []byte) byte {
	hasPoint := bytes.IndexByte(text, '.') >= 0
	if n.separator == ',' || hasPoint && (n.separator == 0 || n.separator != ';' && !n.whole) {
		return '.'
	}
	return 0
}

// plain rewrites a number with a decimal point and no grouping. The result is
// valid until the next call.
func (n *notation) plain(text []byte) ([]byte, error) {
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		text = width.Fold.Bytes(text) // East Asian keyboards type full-width digits
	}
	if n.mark != 0 && n.read(text, n.mark) {
		n.relied = n.relied || len(text) > 4 && (text[len(text)-4] == '.' || text[len(text)-4] == ',')
		return n.buffer, nil
	}
	if n.fixed || !n.read(text, '.') && !n.read(text, ',') {
		return nil, errNotNumber
	}
	if !bytes.ContainsAny(text, ".,") {
		return n.buffer, nil
	}
	mark := n.evidence(text)
	if mark == 0 {
		mark, n.relied = n.custom(text), true
	}
	if mark == 0 || n.relied && n.mark != 0 {
		return nil, fmt.Errorf("has %s, and it is unclear which mark is for decimals and which for thousands: give ‹decimal› point or ‹decimal› comma", quote(text))
	}
	n.mark = mark
	n.read(text, mark)
	return n.buffer, nil
}

// read fills the buffer with text's plain form, if it is a number with this decimal mark.
func (n *notation) read(text []byte, mark byte) bool {
	out := n.buffer[:0]
	if len(text) > 0 && (text[0] < '0' || text[0] > '9') {
		if r, size := utf8.DecodeRune(text); r == '-' || r == '−' {
			out, text = append(out, '-'), text[size:]
		} else if r == '+' {
			text = text[size:]
		}
	}
	digits := leadingDigits(text)
	canGroup := digits > 0 && digits <= 3 && text[0] != '0'
	out, text = append(out, text[:digits]...), text[digits:]
	for last := 3; canGroup; {
		r, size := utf8.DecodeRune(text)
		group := leadingDigits(text[size:])
		if !isGroupMark(r) || r == rune(mark) || group != 3 && group != 2 { // Indian grouping has twos
			if last != 3 {
				return false
			}
			break
		}
		out, text, last = append(out, text[size:size+group]...), text[size+group:], group
	}
	if len(text) > 0 && text[0] == mark {
		fraction := leadingDigits(text[1:])
		out, text, digits = append(append(out, '.'), text[1:1+fraction]...), text[1+fraction:], digits+fraction
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		from := 1
		if text[1] == '-' || text[1] == '+' {
			from++
		}
		if size := leadingDigits(text[from:]); size > 0 && size <= 3 {
			out, text = append(out, text[:from+size]...), text[from+size:]
		}
	}
	// pandas reads a zero in a SAS transport file as 16^-65, and the files that it writes keep it.
	if len(out) > 10 && string(out[:6]) == "5.3976" && bytes.HasSuffix(out, []byte("-79")) {
		out = append(out[:0], '0')
	}
	n.buffer = out
	const mostDigits = 400
	return digits > 0 && len(text) == 0 && len(out) <= mostDigits
}

func isGroupMark(r rune) bool {
	switch r {
	case ',', '.', ' ', '\'', '’', '\u00a0', '\u2009', '\u202f':
		return true
	}
	return false
}

func leadingDigits(text []byte) int {
	for i, c := range text {
		if c < '0' || c > '9' {
			return i
		}
	}
	return len(text)
}

// float reads a measurement. A percentage is the number before its sign.
func (n *notation) float(text []byte) (float64, error) {
	if value, ok := n.shortFloat(text); ok {
		return value, nil
	}
	if last := len(text) - 1; last > 0 && text[last] == '%' {
		text = bytes.TrimSpace(text[:last])
	}
	plain, err := n.plain(text)
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return 0, errNotNumber
	}
	return value, nil
}

// shortFloat is float for the commonest form: a few digits, perhaps with the
// known mark. One division of two exact numbers rounds as strconv does.
func (n *notation) shortFloat(text []byte) (float64, bool) {
	const exactDigits = 15
	if len(text) == 0 || len(text) > exactDigits {
		return 0, false
	}
	mantissa, places := int64(0), 0
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9':
			mantissa = 10*mantissa + int64(c-'0')
		case c == n.mark && c != 0 && places == 0 && i+1 < len(text):
			places = len(text) - i - 1
		default:
			return 0, false
		}
	}
	n.relied = n.relied || places == 3
	return float64(mantissa) / math.Pow10(places), true
}

func (n *notation) exact(text []byte) (*big.Rat, error) {
	plain, err := n.plain(text)
	if err != nil {
		return nil, err
	}
	value, ok := table.ParseNumber(string(plain))
	if !ok {
		return nil, errNotNumber
	}
	return value, nil
}

// decimalLabel writes a decimal number in its shortest form, so that 1.0 and 1 agree.
func decimalLabel(value *big.Rat) string {
	places, _ := value.FloatPrec()
	return value.FloatString(places)
}

// parseTyped reads a number from the options, with either decimal mark.
func parseTyped(text string) (float64, error) {
	n := notation{separator: '\t'}
	return n.float([]byte(text))
}
