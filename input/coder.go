package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/input/internal/records"
	"github.com/ivbounds/ivbounds/option"
	"github.com/ivbounds/ivbounds/table"
)

// A coder turns one file's column, or several crossed, into a variable's codes.
type coder struct {
	*variable
	from *column
	memo
	bins         []code // of a computed variable
	participants bool
	crossed      []*coder
	joined       []byte // the crossed columns' labels

	// measures is set if the values need not be few, since records can keep them.
	measures bool
	byNumber map[float64]code
	number   float64 // for which codeNumber last stood

	last     []byte // a nominal column's previous cell
	lastCode code
}

func newCoder(v *variable, from *column, layout table.Layout) (c *coder, err error) {
	c = &coder{variable: v, from: from, participants: layout == table.ParticipantRows}
	switch {
	case v.test != nil && len(v.spec.Cuts) > 0:
		err = option.Errorf("%s is a comparison, so %s has nothing to cut", v.flag, v.cutsFlag)
	case v.test != nil, v.kind == eventStatus, v.kind == censorStatus:
		c.bins, err = v.numberLevels(2)
	case len(v.spec.Cuts) > 0:
		c.bins, err = v.numberLevels(len(v.spec.Cuts) + 1)
	default:
		err = v.adoptLabels(&from.labels)
	}
	return c, err
}

// columns lists the indices of the columns that c reads.
func (c *coder) columns() []int {
	if c.crossed == nil {
		return []int{c.from.index}
	}
	var indices []int
	for _, part := range c.crossed {
		indices = append(indices, part.from.index)
	}
	return indices
}

func (c *coder) code(row records.Row) (code, error) {
	if c.crossed != nil {
		return c.cross(row)
	}
	text := c.from.cell(row)
	if known, ok := c.get(text); ok {
		return known, nil
	}
	result, err := c.classify(text)
	if err == nil && result != codeNumber {
		c.put(text, result)
	}
	return result, err
}

// runCode is code for a column that has many values and tends to repeat each in a run.
func (c *coder) runCode(row records.Row) (_ code, err error) {
	if c.crossed != nil {
		return c.cross(row)
	}
	text := c.from.cell(row)
	if c.lastCode == 0 || string(text) != string(c.last) {
		c.last = append(c.last[:0], text...)
		c.lastCode, err = c.code(row)
	}
	return c.lastCode, err
}

// crossMark joins the labels of crossed columns.
const crossMark = " / "

// cross codes the combination of several columns. It is missing if any of them is.
func (c *coder) cross(row records.Row) (code, error) {
	c.joined = c.joined[:0]
	for i, part := range c.crossed {
		value, err := part.code(row)
		if err != nil || value < firstLabel {
			return value, err
		}
		if i > 0 {
			c.joined = append(c.joined, crossMark...)
		}
		c.joined = append(c.joined, part.label(value)...)
	}
	if known, ok := c.get(c.joined); ok {
		return known, nil
	}
	label := string(c.joined)
	result, err := c.level(folded(label), label)
	if err == nil {
		c.put(c.joined, result)
	}
	return result, err
}

func (c *coder) classify(text []byte) (code, error) {
	if c.kind == nominal {
		return c.nominate(text)
	}
	if len(text) == 0 {
		return codeBlank, nil
	}
	v, err := c.from.value(text)
	if err != nil {
		return 0, err
	}
	if v.kind == numberValue {
		c.from.observe(v.number)
	}
	isTotalRow := !c.participants && v.kind == wordValue && isTotal(text)
	if c.ends != nil && v.kind != missingValue && !isTotalRow {
		if err := c.checkEnds(v, text); err != nil {
			return 0, err
		}
	}
	switch {
	case isTotalRow && (c.ends != nil || c.bins != nil && (c.test == nil || c.test.ordering())):
		return codeTotal, nil
	case c.bins != nil:
		return c.compute(v, text)
	case c.measures && v.kind == numberValue && len(c.labels) == mostOutcomes:
		return c.measure(v.number), nil
	}
	key, label := c.spell(v, text)
	if _, known := c.codes[key]; !known && v.kind == missingValue {
		return codeMissing, nil
	}
	return c.level(key, label)
}

// spell returns a value's label, and the key by which it is matched.
func (c *coder) spell(v value, text []byte) (key, label string) {
	if word, ok := c.from.labels.word(text); ok {
		c.stored[word] = string(text)
		return folded(word), word
	}
	label = strings.TrimSpace(string(text))
	if v.key != nil {
		return string(v.key), label
	}
	if number, err := c.from.numbers.exact(c.from.labels.number(text)); err == nil {
		label = decimalLabel(number)
	} else if c.ends != nil { // a percentage
		label = formatNumber(v.number)
	}
	return folded(label), label
}

// level finds a label's code, or makes one.
func (c *coder) level(key, label string) (code, error) {
	if known, ok := c.codes[key]; ok {
		return known, nil
	}
	switch {
	case c.kind == nominal && len(c.labels) == maxGroups:
		return 0, fileFault{c.from.errorf("has more than the limit of %d values: split the file", maxGroups)}
	case c.kind == nominal:
		return c.add(key, label), nil
	case c.closed && !c.participants && isTotal([]byte(label)):
		return codeTotal, nil
	case c.closed:
		return 0, c.from.errorf("has %s, which is not among the levels %s: add it to %s, or give ‹na› to read it as missing", quote(label), list(c.labels), c.levelsFlag)
	case c.participants && len(c.labels) == c.most, len(c.labels) == maxLevels:
		return 0, fileFault{c.tooManyValues()}
	}
	added := c.add(key, label)
	c.first[added] = c.from.here()
	return added, nil
}

// A fileFault spoils the whole file, and not just the group of the row that showed it.
type fileFault struct{ error }

func (f fileFault) Unwrap() error { return f.error }

func (c *coder) tooManyValues() error {
	remedy := fmt.Sprintf("cut it in two with %s '%s>=VALUE', bin it with %s, or", c.flag, c.name, c.cutsFlag)
	switch {
	case c.flag == "" || c.crossed != nil:
		remedy = "bin it first, or"
	case c.role == table.RoleY && c.ends == nil:
		remedy = "give the ends of its scale with ‹y-range›, " + remedy
	}
	return c.from.errorf("has more than %d different values, so it looks like a measurement: %s list its levels with %s", len(c.labels), remedy, c.levelsFlag)
}

func (c *coder) checkEnds(v value, text []byte) error {
	switch {
	case v.kind != numberValue:
		return c.from.needsNumber(text, "‹y-range›")
	case !c.ends.Observed && (v.number < c.ends.Lowest || v.number > c.ends.Highest):
		number := formatNumber(v.number)
		return c.from.errorf("has %s, outside the scale from %s to %s: give ‹na› %s if it is a code for a missing value, or correct it or ‹y-range›",
			number, formatNumber(c.ends.Lowest), formatNumber(c.ends.Highest), shellWord(c.name+"="+number))
	}
	return nil
}

// measure codes a number once the outcome has as many labels as it may.
func (c *coder) measure(number float64) code {
	if c.byNumber == nil {
		c.byNumber = make(map[float64]code)
		for i, label := range c.labels {
			value, _ := numberOf(c.codeOf(label))
			c.byNumber[value] = firstLabel + code(i)
		}
	}
	if known, ok := c.byNumber[number]; ok {
		return known
	}
	c.number = number
	return codeNumber
}

// compute codes a value by the variable's cuts or comparison, or as an event's status.
func (c *coder) compute(v value, text []byte) (code, error) {
	var holds bool
	var err error
	switch {
	case v.kind == missingValue:
		return codeMissing, nil
	case c.test != nil:
		holds, err = c.compare(v, text)
	case c.kind != categorical:
		holds, err = c.indicates(v, text)
	case v.kind != numberValue:
		return 0, c.from.needsNumber(text, c.cutsFlag)
	default:
		bin, onCut := slices.BinarySearch(c.spec.Cuts, v.number)
		if onCut {
			bin++
		}
		return c.bins[bin], nil
	}
	if holds != (c.kind == censorStatus) {
		return c.bins[1], err
	}
	return c.bins[0], err
}

func (c *coder) compare(v value, text []byte) (bool, error) {
	test := c.test.on(c.from)
	switch {
	case test.ordering():
		c.sawFraction, c.sawLarge = c.sawFraction || v.number > 0 && v.number < 1, c.sawLarge || v.number > 2
		if text[len(text)-1] == '%' && test.number > 0 && test.number < 1 && !strings.HasSuffix(test.operand, "%") {
			return false, fileFault{c.from.errorf("has percentages such as %s, so %v is unclear: write the threshold with a %% sign", text, test)}
		}
	case !c.participants && !c.listed() && !test.equals(v) && mayBeTotal(string(text)):
		return false, fileFault{c.from.errorf("has %s, which may be a total: remove such rows, or give %s 0,1 if it is a value like any other", quote(text), c.levelsFlag)}
	default:
		_, labelled := c.from.labels.word(text)
		c.sawOperand, c.sawWord = c.sawOperand || test.equals(v), c.sawWord || v.kind == wordValue || labelled
		if !test.equals(v) {
			c.values.add(c.from.labels.shown(text))
		}
	}
	return test.holds(v, c.from, text)
}

// indicates reads a status or a censoring flag that is given without a comparison.
func (c *coder) indicates(v value, text []byte) (bool, error) {
	shown := c.from.labels.shown(text)
	c.values.add(shown)
	if yes, ok := yesOrNo(shown); ok {
		return yes, nil
	}
	switch {
	case v.kind == numberValue && (v.number == 0 || v.number == 1 || c.kind == censorStatus):
		return v.number != 0, nil
	case c.kind == censorStatus:
		return false, c.from.errorf("has %s, but ‹censor› is 0 for an event and any other number for censoring: correct it, or write a comparison such as ‹status› '%s==VALUE'", quote(shown), c.name)
	}
	return false, c.from.errorf("has %s, which is neither an event (1) nor censoring (0): say which value is the event, as in ‹status› '%s==VALUE', or give ‹na› if it means missing", quote(shown), c.name)
}

// blankLabel names the stratum or group of rows that have none.
const blankLabel = "(blank)"

func (c *coder) nominate(text []byte) (code, error) {
	if len(text) == 0 || string(text) == noRecord {
		text = []byte(blankLabel)
	} else if c.from.labels.byCode != nil || len(text) > 3 && text[len(text)-2] == '-' {
		text = []byte(c.from.labels.shown(text))
	}
	text = withoutZeroFraction(text)
	c.from.key = fold(c.from.key[:0], text)
	if known, ok := c.codes[string(c.from.key)]; ok {
		return known, nil
	}
	if err := c.from.checkText(text); err != nil {
		return 0, fileFault{err}
	}
	if err := records.Unreadable(text); err != nil {
		return 0, fileFault{c.from.errorf("%w", err)}
	}
	key := string(c.from.key)
	if key == string(text) {
		return c.level(key, key)
	}
	return c.level(key, string(text))
}

// withoutZeroFraction reads a name such as 7.0, which passed through a float, as 7.
func withoutZeroFraction(text []byte) []byte {
	digits := leadingDigits(text)
	if digits > 0 && digits < len(text) && text[digits] == '.' && strings.Trim(string(text[digits+1:]), "0") == "" {
		return text[:digits]
	}
	return text
}
