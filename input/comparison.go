package input

import (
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
	var err error
	c.key = folded(c.operand)
	c.number, err = parseTyped(c.operand)
	if c.numeric = err == nil; !c.numeric && (c.ordering() || !errors.Is(err, errNotNumber)) {
		return nil, option.Errorf("%s %q needs one number after %s, with no thousands separator", flag, text, c.op)
	}
	return c, nil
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
	return string(v.key) == c.key
}

// holds tests a value that is not missing.
func (c *comparison) holds(v value, from *column, text []byte) (bool, error) {
	if !c.ordering() {
		return c.equals(v) == (c.op == "=="), nil
	}
	switch {
	case v.kind != numberValue:
		return false, from.needsNumber(text, c.String())
	case v.number == c.number:
		return len(c.op) == 2, nil
	}
	return (v.number < c.number) == (c.op[0] == '<'), nil
}

// examples keeps the first few distinct values of a column, for messages.
type examples []string

func (e *examples) add(text []byte) {
	const most = 12
	if len(*e) < most && len(text) > 0 && !slices.ContainsFunc(*e, func(s string) bool { return strings.EqualFold(s, string(text)) }) {
		*e = append(*e, string(text))
	}
}

// A filter is a comparison that rows must satisfy.
type filter struct {
	*comparison
	column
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
	f.seen.add(text)
	var holds bool
	switch {
	case v.kind != missingValue:
		f.found = f.found || f.equals(v)
		holds, err = f.holds(v, &f.column, text)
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
