package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// fold appends the form in which names and labels are compared.
func fold[T string | []byte](key []byte, text T) []byte {
	from := len(key)
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf {
			return append(key[:from], strings.ToLower(norm.NFC.String(width.Fold.String(strings.TrimSpace(string(text)))))...)
		}
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		key = append(key, c)
	}
	return append(key[:from], bytes.TrimSpace(key[from:])...)
}

func folded(text string) string { return string(fold(nil, text)) }

// noRecord is the cell of a participant who has no record. Unlike an empty one,
// it is missing whatever blanks mean.
const noRecord = "\x00"

// isMissingWord recognises the folded texts that mean "not recorded" in any file.
func isMissingWord(key string) bool {
	switch key {
	case "", "na", "n/a", "#n/a", "<na>", "nan", ".", "._", noRecord:
		return true
	}
	return len(key) == 2 && key[0] == '.' && key[1] >= 'a' && key[1] <= 'z' // SAS's and Stata's .a to .z
}

// missingCodes are the further values that mean "not recorded" in one column.
type missingCodes struct {
	words   []string
	numbers []float64
	// met is set once one of them has occurred.
	met bool
}

func (m *missingCodes) add(code string) {
	m.words = append(m.words, folded(code))
	if number, err := parseTyped(code); err == nil {
		m.numbers = append(m.numbers, number)
	}
}

func (m *missingCodes) hasWord(key []byte) bool {
	return isMissingWord(string(key)) || len(m.words) > 0 && slices.Contains(m.words, string(key))
}

// A column reads the cells of one column of one file.
type column struct {
	index   int
	name    string
	label   string // describes the variable
	blank   []byte // what an empty cell stands for
	missing missingCodes
	numbers notation
	labels  valueLabels
	extent  extent
	// here is the place of the row being read, in the file that has this column.
	here func() position
	key  []byte
}

func (c *column) cell(row records.Row) []byte {
	if text := row[c.index]; len(text) > 0 {
		return text
	}
	return c.blank
}

type valueKind uint8

const (
	missingValue valueKind = iota
	numberValue
	wordValue
)

// A value is what a cell holds. Its key, set for words and for missing values
// that are not numbers, lasts until the column reads another.
type value struct {
	kind   valueKind
	number float64
	key    []byte
}

func (c *column) value(text []byte) (value, error) {
	number, err := c.numbers.float(c.labels.number(text))
	switch {
	case err == nil && slices.Contains(c.missing.numbers, number):
		c.missing.met = true
		return value{number: number}, nil
	case err == nil:
		return value{kind: numberValue, number: number}, nil
	case !errors.Is(err, errNotNumber):
		return value{}, c.errorf("%w", err)
	}
	if err := c.checkText(text); err != nil {
		return value{}, err
	}
	c.key = fold(c.key[:0], text)
	if c.missing.hasWord(c.key) {
		c.missing.met = c.missing.met || !isMissingWord(string(c.key))
		return value{key: c.key}, nil
	}
	if err := records.Unreadable(text); err != nil {
		return value{}, c.errorf("%w", err)
	}
	if text[0] == '#' && isSpreadsheetError(string(text)) {
		return value{}, c.errorf("has the spreadsheet error %s: recalculate and save the sheet, or give ‹na› '%s' to read it as missing", text, text)
	}
	return value{kind: wordValue, key: c.key}, nil
}

// number reads a cell that must be a number, and gives NaN for a missing one.
func (c *column) number(row records.Row, purpose string) (float64, error) {
	text := c.cell(row)
	v, err := c.value(text)
	switch {
	case err != nil:
		return 0, err
	case v.kind == wordValue:
		return 0, c.needsNumber(text, purpose)
	case v.kind == missingValue:
		return math.NaN(), nil
	}
	return v.number, nil
}

func (c *column) checkText(text []byte) error {
	if !utf8.Valid(text) {
		return c.errorf("has %s, which is not UTF-8: name the file's encoding, such as ‹encoding› windows-1252", quote(text))
	}
	return nil
}

func isSpreadsheetError(text string) bool {
	switch text {
	case "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!":
		return true
	}
	return strings.HasPrefix(text, "####")
}

// errorf reports a fault of the cell being read.
func (c *column) errorf(format string, args ...any) error {
	return c.here().errorf("column %s %w", quote(c.name), fmt.Errorf(format, args...))
}

func (c *column) needsNumber(text []byte, purpose string) error {
	return c.errorf("has %s, but %s needs a number: correct it, or give ‹na› to read it as missing", quote(text), purpose)
}

// valueLabels are what Stata and SPSS call a column's codes. The zero value has none.
type valueLabels struct {
	byCode map[string]string
	codes  map[string]string // by folded label
	// numeric is set if the labels are all numbers, as when R writes a factor.
	// They are then the values, and the codes mean nothing.
	numeric bool
}

func newValueLabels(levels []records.Level) valueLabels {
	uses := make(map[string]int)
	for _, level := range levels {
		uses[folded(level.Label)]++
	}
	var l valueLabels
	for _, level := range levels {
		key := folded(level.Label)
		if key == "" || uses[key] > 1 { // it would merge two codes
			continue
		}
		if l.byCode == nil {
			l = valueLabels{make(map[string]string), make(map[string]string), true}
		}
		_, isNumber := numberOf(key)
		l.byCode[level.Code], l.codes[key], l.numeric = strings.TrimSpace(level.Label), level.Code, l.numeric && isNumber
	}
	return l
}

// number returns the text in which to look for a cell's number.
func (l *valueLabels) number(text []byte) []byte {
	if l.numeric {
		if label, ok := l.byCode[string(text)]; ok {
			return []byte(label)
		}
	}
	return text
}

// word returns a cell's label, unless it has none or that is a number.
func (l *valueLabels) word(text []byte) (string, bool) {
	label, ok := l.byCode[string(text)]
	return label, ok && !l.numeric
}

// shown returns a cell as its file's own program would show it.
func (l *valueLabels) shown(text []byte) string {
	if label, ok := l.byCode[string(text)]; ok {
		return label
	}
	return records.Display(string(text))
}

// code turns a label that the user typed into what cells hold.
func (l *valueLabels) code(typed string) string {
	if code, ok := l.codes[folded(typed)]; ok && !l.numeric {
		return code
	}
	return typed
}

// A memo remembers what a column's commonest texts mean, so that most cells
// cost one look-up.
type memo struct {
	single [256]code // by the only byte, plus one
	longer map[string]code
	// varied is set, and longer dropped, once the texts prove too many to repeat often.
	varied bool
}

func (m *memo) get(text []byte) (code, bool) {
	if len(text) == 1 {
		c := m.single[text[0]]
		return c - 1, c != 0
	}
	c, ok := m.longer[string(text)]
	return c, ok
}

const memoSize = 1 << 12

func (m *memo) put(text []byte, c code) {
	switch {
	case len(text) == 1:
		m.single[text[0]] = c + 1
	case m.varied || len(text) > 1<<8:
	case m.longer == nil:
		m.longer = map[string]code{string(text): c}
	case len(m.longer) == memoSize:
		m.longer, m.varied = nil, true
	default:
		m.longer[string(text)] = c
	}
}
