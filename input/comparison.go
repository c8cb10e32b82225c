package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A comparison tests a column against a constant, as in dose>=80.
type comparison struct {
	column, op, operand string
	key                 string // of the operand
	number              float64
	numeric             bool
	dated               bool // the operand is a date, such as 2024-01-31
}

func hasOperator(text string) bool { return strings.ContainsAny(text, "<>=!") }

// isDate recognises the start of an ISO 8601 date, whose texts sort as the dates do.
func isDate[T string | []byte](text T) bool {
	return len(text) >= len("2024-01-31") && text[4] == '-' && text[7] == '-' && leadingDigits([]byte(text[:4])) == 4
}

// parseComparison returns nil if text has no operator.
func parseComparison(flag, text string) (*comparison, error) {
	at := strings.IndexAny(text, "<>=!")
	if at < 0 {
		return nil, nil
	}
	rest := strings.TrimLeft(text[at:], "<>=!")
	op := text[at : len(text)-len(rest)]
	if strings.HasPrefix(op, "==") || strings.HasPrefix(op, "!=") { // the operand may be a label such as <65
		op, rest = op[:2], text[at+2:]
	}
	c := &comparison{column: unquote(text[:at]), op: op, operand: unquote(rest)}
	switch op {
	case "=":
		c.op = "=="
	case "<>":
		c.op = "!="
	case "==", "!=", "<", "<=", ">", ">=":
	default:
		c.column = ""
	}
	if c.column == "" {
		return nil, option.Errorf("%s %q is not a comparison: write a column, one of == != < <= > >=, and a value", flag, text)
	}
	err := c.setOperand(c.operand)
	if !c.numeric && !c.dated && (c.ordering() || !errors.Is(err, errNotNumber)) {
		return nil, option.Errorf("%s %q needs one number after %s, with no thousands separator, or a date such as 2024-01-31", flag, text, c.op)
	}
	return c, nil
}

// setOperand sets what cells are compared with, and says why it is no number.
func (c *comparison) setOperand(text string) (err error) {
	c.key = folded(text)
	c.number, err = parseTyped(text)
	c.numeric, c.dated = err == nil, isDate(text)
	return err
}

// on returns the comparison for a column, in which the operand may be a value label.
func (c *comparison) on(from *column) *comparison {
	if from.labels.byCode == nil {
		return c
	}
	coded := *c
	_ = coded.setOperand(from.labels.code(c.operand)) // a word is as good as a number
	return &coded
}

func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], "\"'`") {
		return strings.TrimSpace(text[1:last])
	}
	return text
}

func (c *comparison) String() string { return c.column + c.op + c.operand }

func (c *comparison) ordering() bool { return c.op != "==" && c.op != "!=" }

// equals reports whether a value is the operand.
func (c *comparison) equals(v value) bool {
	if v.kind == numberValue {
		return c.numeric && v.number == c.number
	}
	if c.dated { // a day takes in all its times
		return bytes.HasPrefix(v.key, []byte(c.key))
	}
	return string(v.key) == c.key
}

// holds tests a value that is not missing.
func (c *comparison) holds(v value, from *column, text []byte) (bool, error) {
	if !c.ordering() {
		return c.equals(v) == (c.op == "=="), nil
	}
	switch {
	case c.dated && !isDate(v.key):
		return false, from.errorf("has %s, but %v needs a date such as 2024-01-31: correct it, or give ‹na› to read it as missing", quote(text), c)
	case !c.dated && v.kind != numberValue:
		return false, from.needsNumber(text, c.String())
	case c.equals(v):
		return len(c.op) == 2, nil
	case c.dated:
		return (string(v.key) < c.key) == (c.op[0] == '<'), nil
	}
	return (v.number < c.number) == (c.op[0] == '<'), nil
}

// examples keeps the first few distinct values of a column, for messages.
type examples []string

const mostExamples = 12

func (e *examples) add(text string) {
	if len(*e) < mostExamples && text != "" && text != noRecord && !slices.ContainsFunc(*e, func(s string) bool { return strings.EqualFold(s, text) }) {
		*e = append(*e, text)
	}
}

// A filter is a comparison that rows must satisfy.
type filter struct {
	*comparison
	*column
	memo
	wantsMissing bool // the operand is itself a code for missing
	matched      bool // some row satisfied it
	found        bool // some row had the operand
	undecided    int64
	seen         examples
}

// A filter's verdicts.
const (
	fails code = iota
	passes
	undecided // a missing value cannot be ordered
)

func (f *filter) keeps(row records.Row) (bool, error) {
	text := f.cell(row)
	verdict, ok := f.get(text)
	if !ok {
		var err error
		if verdict, err = f.judge(text); err != nil {
			return false, err
		}
		f.put(text, verdict)
	}
	if verdict == undecided {
		f.undecided++
	}
	return verdict == passes, nil
}

func (f *filter) judge(text []byte) (code, error) {
	v, err := f.value(text)
	if err != nil {
		return fails, err
	}
	if len(f.seen) < mostExamples {
		f.seen.add(f.labels.shown(text))
	}
	if v.kind == numberValue {
		f.observe(v.number)
	}
	var holds bool
	switch {
	case v.kind != missingValue:
		f.found = f.found || f.equals(v)
		holds, err = f.holds(v, f.column, text)
	case f.ordering():
		return undecided, nil
	default:
		f.found = f.found || f.wantsMissing
		holds = f.wantsMissing == (f.op == "==")
	}
	if !holds {
		return fails, err
	}
	f.matched = true
	return passes, nil
}

// nothingKept explains why no row passed the filters.
func nothingKept(filters []*filter) error {
	for _, f := range filters {
		switch {
		case f.matched:
		case len(f.seen) == 0:
			return fmt.Errorf("‹where› '%v' matches no row: column %s is empty", f.comparison, quote(f.name))
		default:
			return fmt.Errorf("‹where› '%v' matches no row: column %s has values such as %s", f.comparison, quote(f.name), list(f.seen))
		}
	}
	return errors.New("no row matches every ‹where› at once: loosen one of them")
}

func (f *filter) notes() []table.Note {
	switch {
	case f.undecided > 0:
		return []table.Note{{Code: "filter-missing", Text: fmt.Sprintf("The filter '%v' left out %s where %s is missing.", f.comparison, plural(f.undecided, "row"), f.name)}}
	case f.op == "!=" && !f.found && !f.wantsMissing:
		return []table.Note{{Code: "filter-idle", Text: fmt.Sprintf("The filter '%v' left out nothing: %s has values such as %s.", f.comparison, f.name, list(f.seen))}}
	}
	return nil
}
