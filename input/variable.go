package input

import (
	"math"
	"strconv"
	"strings"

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
	codeNumber          // a measurement, which is kept in the participant's record
	firstLabel          // labels follow, in order of appearance
)

func (c code) isMissing() bool { return c == codeMissing || c == codeBlank }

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

// A kind is the way in which a variable's cells become its labels.
type kind uint8

const (
	categorical kind = iota
	// Nominal labels, of strata, groups and clusters, are names: they need no
	// order, 007 is not 7, and a missing value is a label like any other.
	nominal
	eventStatus   // 1 is an event, and 0 is censoring
	censorStatus  // 0 is an event, and any other number is censoring
	armsTreatment // has no column: it is the treatment that the arm assigns
)

// A variable gathers the labels of Z, X, Y or the like, from one file or two.
type variable struct {
	need
	spec       Variable
	kind       kind
	optional   bool
	crossable  bool   // several columns may be given
	most       int    // distinct values among participants
	levelsFlag string // that declares the levels
	cutsFlag   string
	ends       *Range // of the scale, if it has any

	// from is the column, once found, or the first of several that are crossed.
	from  *column
	name  string
	parts []*variable // that are crossed
	test  *comparison
	// blankGiven is set if the user has said what the column's blanks mean.
	blankGiven bool

	labels []string // by code, from firstLabel
	codes  map[string]code
	closed bool              // labels is complete and in order
	first  map[code]position // of each label, unless they are nominal or listed
	stored map[string]string // by label: the code that a labelled file has for it

	// controlIsZero is set if the data bear out that a labelled file codes the control as 0.
	controlIsZero bool

	// What a comparison met.
	sawOperand, sawWord   bool
	sawFraction, sawLarge bool // between 0 and 1, and above 2
	values                examples
}

func newVariable(n need, spec Variable, most int, levelsFlag string) (*variable, error) {
	n.given = strings.TrimSpace(spec.Column)
	v := &variable{need: n, spec: spec, most: most, levelsFlag: levelsFlag, cutsFlag: option.Name(strings.ToLower(string(n.role)) + "-cuts")}
	v.first, v.stored = make(map[code]position), make(map[string]string)
	for i, cut := range spec.Cuts {
		if math.IsNaN(cut) || math.IsInf(cut, 0) || i > 0 && cut <= spec.Cuts[i-1] {
			return nil, option.Errorf("%s must be numbers in increasing order", v.cutsFlag)
		}
	}
	if len(spec.Levels) == 1 || len(spec.Levels) > maxLevels {
		return nil, option.Errorf("%s needs from 2 to %d levels, lowest first, separated by commas", levelsFlag, maxLevels)
	}
	return v, v.declare(spec.Levels)
}

func newNominal(role table.Role, flag, column string) *variable {
	n := need{role: role, flag: flag, given: strings.TrimSpace(column)}
	return &variable{need: n, kind: nominal, crossable: true, codes: make(map[string]code)}
}

// declare fixes the levels, if there are any.
func (v *variable) declare(levels []string) error {
	v.labels, v.codes, v.closed = nil, make(map[string]code), len(levels) > 0
	for _, level := range levels {
		label := typedLabel(level)
		if _, repeated := v.codes[folded(label)]; repeated || label == "" {
			return option.Errorf("%s lists %s: each level must be named, and named once", v.levelsFlag, list(levels))
		}
		v.add(folded(label), label)
	}
	return nil
}

// adoptLabels lets the listed levels be given by value label or by code.
func (v *variable) adoptLabels(labels *valueLabels) error {
	if labels.byCode == nil || labels.numeric || !v.listed() {
		return nil
	}
	levels := make([]string, len(v.labels))
	for i, level := range v.labels {
		stored := labels.code(level)
		levels[i] = labels.shown([]byte(stored))
		v.stored[levels[i]] = stored
	}
	return v.declare(levels)
}

// listed reports whether the user gave the levels.
func (v *variable) listed() bool { return len(v.spec.Levels) > 0 }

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

// codeOf returns what a labelled file stores for a label. Any other is its own code.
func (v *variable) codeOf(label string) string {
	if stored, ok := v.stored[label]; ok {
		return stored
	}
	return label
}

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

// An origin is a column that a variable is read from, with any comparison on it.
type origin struct {
	need
	test *comparison
}

// originsIn returns the columns to look for in a header. What the user gave is a
// list or a comparison unless a column has that very name.
func (v *variable) originsIn(h *header) ([]origin, error) {
	if v.kind == armsTreatment {
		return nil, nil
	}
	names := []string{v.given}
	if v.crossable {
		names = h.split(v.given)
	}
	origins := make([]origin, len(names))
	for i, name := range names {
		o := origin{need: v.need}
		o.given = name
		if name != "" && v.kind != nominal && v.flag != "" && !h.has(o.need) {
			var err error
			if o.test, err = parseComparison(v.flag, name); err != nil {
				return nil, err
			}
		}
		if o.test != nil {
			o.given = o.test.column
		}
		origins[i] = o
	}
	return origins, nil
}

// definition is the variable's name, with any comparison.
func (v *variable) definition() string {
	if v.test != nil {
		return v.name + v.test.op + v.test.operand
	}
	return v.name
}
