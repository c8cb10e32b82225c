package input

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A code stands for a variable's value until its levels are put in order.
type code int32

const (
	codeMissing    code = iota
	codeBlank           // missing, from an empty cell
	codeTotal           // the word "Total" where it cannot be a level
	codeUnmeasured      // not in this sample
	firstLabel          // labels follow, in order of appearance
)

// Limits on a variable's distinct values.
const (
	// Past these, a column of participants' values is taken for a measurement.
	mostArms       = 100
	mostTreatments = 10
	mostOutcomes   = 30
	// No variable may have more.
	maxLevels = 10_000
	maxGroups = 10_000_000
)

// A variable gathers the labels of Z, X, Y or the like, from one file or two.
type variable struct {
	need
	spec Variable
	// nominal is set for strata and groups, whose labels are names: they need no
	// order, 007 is not 7, and a missing value is a label like any other.
	nominal    bool
	optional   bool
	most       int    // distinct values among participants
	levelsFlag string // that declares the levels

	name string // of the column, once found
	test *comparison
	// blankGiven is set if the user has said what the column's blanks mean.
	blankGiven bool
	labels     []string // by code, from firstLabel
	codes      map[string]code
	closed     bool // labels is complete and in order

	// What a comparison met.
	sawOperand, sawWord   bool
	sawFraction, sawLarge bool // between 0 and 1, and above 2
	values                examples
}

func newVariable(n need, spec Variable, most int, levelsFlag string) (*variable, error) {
	n.given = strings.TrimSpace(spec.Column)
	v := &variable{need: n, spec: spec, most: most, levelsFlag: levelsFlag, codes: make(map[string]code)}
	for i, cut := range spec.Cuts {
		if math.IsNaN(cut) || math.IsInf(cut, 0) || i > 0 && cut <= spec.Cuts[i-1] {
			return nil, option.Errorf("%s must be numbers in increasing order", v.cutsFlag())
		}
	}
	for _, level := range spec.Levels {
		label := typedLabel(level)
		if _, repeated := v.codes[folded(label)]; repeated || label == "" {
			return nil, option.Errorf("%s lists %s: each level must be named, and named once", levelsFlag, list(spec.Levels))
		}
		v.add(folded(label), label)
	}
	if v.closed = len(spec.Levels) > 0; len(spec.Levels) == 1 || len(spec.Levels) > maxLevels {
		return nil, option.Errorf("%s needs from 2 to %d levels, lowest first, separated by commas", levelsFlag, maxLevels)
	}
	return v, nil
}

func (v *variable) cutsFlag() string { return option.Name(strings.ToLower(string(v.role)) + "-cuts") }

func newNominal(role table.Role, flag, column string) *variable {
	return &variable{need: need{role: role, flag: flag, given: strings.TrimSpace(column)}, nominal: true, codes: make(map[string]code)}
}

// typedLabel is the form of a label from the options.
func typedLabel(text string) string {
	text = strings.TrimSpace(text)
	if number, ok := table.ParseNumber(text); ok {
		return decimalLabel(number)
	}
	return text
}

func (v *variable) add(key, label string) code {
	c := firstLabel + code(len(v.labels))
	v.codes[key], v.labels = c, appendDoubling(v.labels, label)
	return c
}

func (v *variable) label(c code) string { return v.labels[c-firstLabel] }

// numberLevels makes the levels 0 to n-1, for a variable that is computed.
// Declared levels may rename none of them, but may reorder them or add more.
func (v *variable) numberLevels(n int) ([]code, error) {
	codes := make([]code, n)
	for i := range codes {
		label := strconv.Itoa(i)
		c, ok := v.codes[label]
		if !ok && v.closed {
			return nil, option.Errorf("%s must include every level from 0 to %d, since %s is computed", v.levelsFlag, n-1, v.role)
		} else if !ok {
			c = v.add(label, label)
		}
		codes[i] = c
	}
	v.closed = true
	return codes, nil
}

// needIn returns the column to look for in a header. What the user gave is a
// comparison unless a column has that very name.
func (v *variable) needIn(h *header) (need, *comparison, error) {
	n := v.need
	if n.given == "" || v.nominal || n.flag == "" || h.has(n) {
		return n, nil, nil
	}
	test, err := parseComparison(n.flag, n.given)
	if test != nil {
		n.given = test.column
	}
	return n, test, err
}

func (v *variable) describe() table.Column {
	c := table.Column{Role: v.role, Name: v.name, Cuts: v.spec.Cuts}
	if v.test != nil {
		c.Rule = v.name + v.test.op + v.test.operand
	}
	return c
}

// A coder turns one file's column into a variable's codes.
type coder struct {
	*variable
	from column
	memo
	bins         []code // of a computed variable
	participants bool
	last         []byte // a nominal column's previous cell
	lastCode     code
}

func newCoder(v *variable, from column, layout table.Layout) (c *coder, err error) {
	c = &coder{variable: v, from: from, participants: layout == table.ParticipantRows}
	switch {
	case v.test != nil && len(v.spec.Cuts) > 0:
		err = option.Errorf("%s is a comparison, so %s has nothing to cut", v.flag, v.cutsFlag())
	case v.test != nil:
		c.bins, err = v.numberLevels(2)
	case len(v.spec.Cuts) > 0:
		c.bins, err = v.numberLevels(len(v.spec.Cuts) + 1)
	}
	return c, err
}

func (c *coder) code(row records.Row) (code, error) {
	text := c.from.cell(row)
	if known, ok := c.get(text); ok {
		return known, nil
	}
	result, err := c.classify(text)
	if err == nil {
		c.put(text, result)
	}
	return result, err
}

// groupCode is code for a column that has many values and tends to repeat each in a run.
func (c *coder) groupCode(row records.Row) (_ code, err error) {
	if text := c.from.cell(row); c.lastCode == 0 || string(text) != string(c.last) {
		c.last = append(c.last[:0], text...)
		c.lastCode, err = c.code(row)
	}
	return c.lastCode, err
}

func (c *coder) classify(text []byte) (code, error) {
	if c.nominal {
		return c.nominate(text)
	}
	if len(text) == 0 {
		return codeBlank, nil
	}
	v, err := c.from.value(text)
	if err != nil {
		return 0, err
	}
	if c.bins != nil {
		return c.compute(v, text)
	}
	key, label := string(v.key), strings.TrimSpace(string(text))
	if v.key == nil {
		if number, err := c.from.numbers.exact(text); err == nil {
			label = decimalLabel(number)
		}
		key = folded(label)
	}
	if known, ok := c.codes[key]; ok {
		return known, nil
	}
	switch {
	case v.kind == missingValue:
		return codeMissing, nil
	case c.closed && !c.participants && isTotal(text):
		return codeTotal, nil
	case c.closed:
		return 0, c.from.errorf("has %s, which is not among the levels %s: add it to %s, or give ‹na› to read it as missing", quote(text), list(c.labels), c.levelsFlag)
	case c.participants && len(c.labels) == c.most, len(c.labels) == maxLevels:
		return 0, fileFault{c.measurement()}
	}
	return c.add(key, label), nil
}

// A fileFault spoils the whole file, and not just the group of the row that showed it.
type fileFault struct{ error }

func (c *coder) measurement() error {
	remedy := fmt.Sprintf("cut it in two with %s '%s>=VALUE', bin it with %s, or", c.flag, c.name, c.cutsFlag())
	if c.flag == "" {
		remedy = "bin it first, or"
	}
	return c.from.errorf("has more than %d different values, so it looks like a measurement: %s list its levels with %s", len(c.labels), remedy, c.levelsFlag)
}

func (c *coder) compute(v value, text []byte) (code, error) {
	switch {
	case v.kind == missingValue:
		return codeMissing, nil
	case !c.participants && v.kind == wordValue && isTotal(text) && (c.test == nil || c.test.ordering()):
		return codeTotal, nil
	case c.test == nil && v.kind != numberValue:
		return 0, c.from.needsNumber(text, c.cutsFlag())
	case c.test == nil:
		bin, onCut := slices.BinarySearch(c.spec.Cuts, v.number)
		if onCut {
			bin++
		}
		return c.bins[bin], nil
	}
	switch {
	case c.test.ordering():
		c.sawFraction, c.sawLarge = c.sawFraction || v.number > 0 && v.number < 1, c.sawLarge || v.number > 2
		if text[len(text)-1] == '%' && c.test.number > 0 && c.test.number < 1 && !strings.HasSuffix(c.test.operand, "%") {
			return 0, fileFault{c.from.errorf("has percentages such as %s, so %v is unclear: write the threshold with a %% sign", text, c.test)}
		}
	case !c.participants && len(c.spec.Levels) == 0 && !c.test.equals(v) && mayBeTotal(string(text)):
		return 0, fileFault{c.from.errorf("has %s, which may be a total: remove such rows, or give %s 0,1 if it is a value like any other", quote(text), c.levelsFlag)}
	default:
		c.values.add(text)
		c.sawOperand, c.sawWord = c.sawOperand || c.test.equals(v), c.sawWord || v.kind == wordValue
	}
	holds, err := c.test.holds(v, &c.from, text)
	if holds {
		return c.bins[1], err
	}
	return c.bins[0], err
}

// blankLabel names the stratum or group of rows that have none.
const blankLabel = "(blank)"

func (c *coder) nominate(text []byte) (code, error) {
	if len(text) == 0 {
		text = []byte(blankLabel)
	}
	if digits := leadingDigits(text); digits > 0 && digits < len(text) && text[digits] == '.' && strings.Trim(string(text[digits+1:]), "0") == "" {
		text = text[:digits]
	}
	c.from.key = fold(c.from.key[:0], text)
	if known, ok := c.codes[string(c.from.key)]; ok {
		return known, nil
	}
	if err := c.from.checkText(text); err != nil {
		return 0, fileFault{err}
	}
	if len(c.labels) == maxGroups {
		return 0, fileFault{c.from.errorf("has more than the limit of %d values: split the file", maxGroups)}
	}
	key := string(c.from.key)
	if key == string(text) {
		return c.add(key, key), nil
	}
	return c.add(key, string(text)), nil
}
