package input

import (
	"bytes"
	"errors"
	"fmt"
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

// missingCodes recognises the values that mean "not recorded".
type missingCodes struct {
	words   []string
	numbers []float64
}

func newMissingCodes(extra []string) *missingCodes {
	m := new(missingCodes)
	for _, code := range extra {
		m.words = append(m.words, folded(code))
		if number, err := parseTyped(code); err == nil {
			m.numbers = append(m.numbers, number)
		}
	}
	return m
}

func (m *missingCodes) hasWord(key []byte) bool {
	switch string(key) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", ".", "._":
		return true
	}
	special := len(key) == 2 && key[0] == '.' && key[1] >= 'a' && key[1] <= 'z' // SAS's and Stata's .a to .z
	return special || len(m.words) > 0 && slices.Contains(m.words, string(key))
}

// A column reads the cells of one column of one file.
type column struct {
	index   int
	name    string
	blank   []byte // what an empty cell stands for
	missing *missingCodes
	numbers notation
	key     []byte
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
	number, err := c.numbers.float(text)
	switch {
	case err == nil && slices.Contains(c.missing.numbers, number):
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
		return value{key: c.key}, nil
	}
	if text[0] == '#' && isSpreadsheetError(string(text)) {
		return value{}, c.errorf("has the spreadsheet error %s: recalculate and save the sheet, or give ‹na› '%s' to read it as missing", text, text)
	}
	return value{kind: wordValue, key: c.key}, nil
}

func (c *column) checkText(text []byte) error {
	if !utf8.Valid(text) {
		return c.errorf("has %s, which is not UTF-8: name the file's encoding, such as ‹encoding› windows-1252", quote(text))
	}
	return nil
}

func isSpreadsheetError(text string) bool {
	switch text {
	case "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", records.Uncalculated:
		return true
	}
	return strings.HasPrefix(text, "####")
}

func (c *column) errorf(format string, args ...any) error {
	return fmt.Errorf("column %s %w", quote(c.name), fmt.Errorf(format, args...))
}

func (c *column) needsNumber(text []byte, purpose string) error {
	return c.errorf("has %s, but %s needs a number: correct it, or give ‹na› to read it as missing", quote(text), purpose)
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
