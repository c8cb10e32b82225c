package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ivbounds/ivbounds/table"
)

// A scale is a variable's levels in order, and the way to them from its codes.
type scale struct {
	table.Variable
	level []int // by code
}

func (v *variable) scale(levels []string, unordered bool) scale {
	s := scale{table.Variable{Name: v.name, Levels: levels, Unordered: unordered}, make([]int, int(firstLabel)+len(v.labels))}
	if v.test != nil {
		s.Name = v.describe().Rule
	}
	s.level[codeMissing], s.level[codeBlank], s.level[codeUnmeasured] = table.Missing, table.Missing, table.Unmeasured
	for i, label := range levels {
		if c, ok := v.codes[folded(label)]; ok {
			s.level[c] = i
		}
	}
	return s
}

// A sighting is what the rows that are data showed of one variable.
type sighting struct {
	labels []string
	first  []position // of each label
	rows   []int64    // with each label
	blanks bool
	file   position
	// participants is set if rows stand for one participant each.
	participants bool
}

func (s sighting) firstOf(label string) position { return s.first[slices.Index(s.labels, label)] }

var plainPairs = [][2]string{{"0", "1"}, {"no", "yes"}, {"false", "true"}, {"N", "Y"}}

func isControl(label string) bool {
	return folded(label) == "control" || folded(label) == "placebo"
}

func numberOf(label string) (float64, bool) {
	exact, ok := table.ParseNumber(label)
	if !ok {
		return 0, false
	}
	number, _ := exact.Float64()
	return number, true
}

// ascending sorts labels by value, if all are numbers.
func ascending(labels []string) ([]string, bool) {
	numbers := make(map[string]float64, len(labels))
	for _, label := range labels {
		var ok bool
		if numbers[label], ok = numberOf(label); !ok {
			return labels, false
		}
	}
	return slices.SortedStableFunc(slices.Values(labels), func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) }), true
}

// plainOrder puts labels in the order that everyone would give them, completing
// a familiar pair of which only one was seen. If there is no such order it
// sorts them, only so that the order of the rows does not matter.
func plainOrder(labels []string) (levels []string, plain bool) {
	for _, pair := range plainPairs {
		matched := 0
		for _, label := range labels {
			if i := slices.IndexFunc(pair[:], func(word string) bool { return folded(word) == folded(label) }); i >= 0 {
				pair[i], matched = label, matched+1
			}
		}
		if matched == len(labels) {
			return pair[:], true
		}
	}
	if levels, ok := ascending(labels); ok {
		return levels, true
	}
	levels = slices.SortedFunc(slices.Values(labels), func(a, b string) int { return cmp.Compare(folded(a), folded(b)) })
	if len(levels) == 2 && isControl(levels[0]) != isControl(levels[1]) {
		if isControl(levels[1]) {
			slices.Reverse(levels)
		}
		return levels, true
	}
	return levels, false
}

func isOneTwo(levels []string) bool { return slices.Equal(levels, []string{"1", "2"}) }

// isFlag reports whether Y is the column's only value, given the variable's labels.
func (v *variable) isFlag(labels []string) bool {
	if v.test != nil {
		labels = v.values
	}
	return len(labels) == 1 && strings.EqualFold(labels[0], "Y")
}

// vet looks for signs that a variable's values do not mean what they seem to.
func (v *variable) vet(seen sighting) error {
	switch {
	case seen.blanks && v.isFlag(seen.labels):
		return seen.file.errorf("column %s has only Y and blanks: give ‹blank› %s=N if a blank means no, or ‹blank› %s=NA if it means not recorded", quote(v.name), v.name, v.name)
	case len(seen.labels) == 0:
		return seen.file.errorf("column %s has no values in the rows analysed: choose another column, or say what blanks mean with ‹blank›", quote(v.name))
	case len(v.spec.Levels) > 0:
		return nil
	case v.test != nil && !v.test.ordering() && !v.sawOperand && (v.sawWord || !v.test.numeric):
		// No events is ordinary, but a misspelt label looks just the same.
		if levels, plain := plainOrder(append(slices.Clone(v.values), v.test.operand)); !plain || isControl(levels[0]) {
			return seen.file.errorf("column %s never has the value %s; it has %s: correct %s, or give %s 0,1 if nobody has that value",
				quote(v.name), quote(v.test.operand), list(v.values), v.flag, v.levelsFlag)
		}
	case v.sawFraction && !v.sawLarge && v.test.number >= 10:
		return seen.file.errorf("column %s seems to hold proportions, even if a sheet shows them as percentages: compare it with %v in place of %s, or give %s 0,1 if the threshold is right",
			quote(v.name), v.test.number/100, v.test.operand, v.levelsFlag)
	case !v.closed:
		if label, ok := strayCode(seen.labels, seen.participants); ok {
			return seen.firstOf(label).errorf("column %s has %s, which looks like a code for a missing value: give ‹na› %s if it is, or list the levels with %s", quote(v.name), label, label, v.levelsFlag)
		}
	}
	return nil
}

// strayCode finds a conventional code for "missing" far from a column's other numbers.
func strayCode(labels []string, participants bool) (string, bool) {
	var suspects []string
	others, low, high := 0, math.Inf(1), math.Inf(-1)
	for _, label := range labels {
		number, ok := numberOf(label)
		if !ok {
			return "", false
		}
		switch math.Abs(number) {
		case 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99999:
			suspects = append(suspects, label)
			continue
		case 7, 8, 9:
			if participants || len(labels) == 3 { // a table may skip levels of a longer scale
				suspects = append(suspects, label)
				continue
			}
		}
		others, low, high = others+1, min(low, number), max(high, number)
	}
	for _, label := range suspects {
		number, _ := numberOf(label)
		if others > 1 && math.Abs(number) > 3*max(high, -low) || others > 0 && number < 0 && low >= 0 {
			return label, true
		}
	}
	return "", false
}

// ordered is the scale of X or Y, whose order sets the sign of every effect.
func (v *variable) ordered(seen sighting) (scale, error) {
	if v.closed {
		return v.scale(v.labels, false), nil
	}
	levels, plain := plainOrder(seen.labels)
	switch {
	case len(levels) == 1:
		return scale{}, seen.file.errorf("column %s has only the value %s: list all its levels, lowest first, with %s", quote(v.name), quote(levels[0]), v.levelsFlag)
	case isOneTwo(levels):
		return scale{}, seen.file.errorf("column %s is coded 1 and 2, and either could mean yes: give %s 1,2 if 2 does, or %s 2,1 if 1 does", quote(v.name), v.levelsFlag, v.levelsFlag)
	case !plain:
		if err := v.strayWord(seen); err != nil {
			return scale{}, err
		}
		return scale{}, seen.file.errorf("column %s has the labels %s, in no plain order, and the order sets the sign of the effect: list them, lowest first, with %s (or give ‹na› for any that means missing)",
			quote(v.name), list(levels), v.levelsFlag)
	}
	return v.scale(levels, false), nil
}

// strayWord reports a word among numbers.
func (v *variable) strayWord(seen sighting) error {
	isNumber := func(label string) bool { _, ok := numberOf(label); return ok }
	i := slices.IndexFunc(seen.labels, func(label string) bool { return !isNumber(label) && !isControl(label) })
	if i < 0 || !slices.ContainsFunc(seen.labels, isNumber) {
		return nil
	}
	return seen.first[i].errorf("column %s has %s among numbers (its values are %s): correct it, give ‹na› to read it as missing, or list the levels, lowest first, with %s",
		quote(v.name), quote(seen.labels[i]), list(seen.labels), v.levelsFlag)
}

// arms is the scale of Z, which follows X's where it can and may have no order.
func (v *variable) arms(seen sighting, x scale) (scale, error) {
	if v.closed {
		return v.scale(v.labels, false), nil
	}
	var shared []string
	for _, level := range x.Levels {
		if c, ok := v.codes[folded(level)]; ok && slices.Contains(seen.labels, v.label(c)) {
			shared = append(shared, v.label(c))
		}
	}
	if len(shared) == len(seen.labels) && len(shared) > 1 {
		return v.scale(shared, false), nil
	}
	if err := v.vetArms(seen); err != nil {
		return scale{}, err
	}
	levels, plain := plainOrder(seen.labels)
	if len(levels) == 1 {
		return scale{}, seen.file.errorf("column %s has only the arm %s: the bounds need at least two arms", quote(v.name), quote(levels[0]))
	}
	if !plain {
		if err := v.strayWord(seen); err != nil {
			return scale{}, err
		}
	}
	return v.scale(levels, !plain), nil
}

// vetArms catches labels that would pass for further arms, since Z needs no order.
func (v *variable) vetArms(seen sighting) error {
	for i, label := range seen.labels {
		switch skeleton(label) {
		case "screenfailure", "scrnfail", "notassigned", "notassgn", "notrandomised", "notrandomized", "unknown", "missing", "null", "?", "-", "–":
			return seen.first[i].errorf("column %s has %s, which does not look like a randomised arm: give ‹na› %s to exclude those rows, or list the arms with %s",
				quote(v.name), quote(label), quote(label), v.levelsFlag)
		}
	}
	if a, b, found := lookAlikes(seen.labels); found {
		return seen.firstOf(b).errorf("column %s has both %s and %s: correct the spelling, or list the arms with %s if they differ", quote(v.name), quote(a), quote(b), v.levelsFlag)
	}
	return nil
}

// skeleton is a label without the marks that slip in as people type.
func skeleton(label string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) || !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, folded(label)), ".,;:*")
}

func lookAlikes(labels []string) (a, b string, found bool) {
	first := make(map[string]string, len(labels))
	for _, label := range labels {
		key := skeleton(label)
		if other, ok := first[key]; ok {
			return other, label, true
		}
		first[key] = label
	}
	return "", "", false
}

// notes tells how a comparison divided a column, where that could surprise.
func (v *variable) notes(seen sighting) []table.Note {
	if v.test == nil {
		return nil
	}
	rule := v.describe().Rule
	if len(seen.labels) == 1 {
		return []table.Note{{Code: "constant-comparison", Text: fmt.Sprintf("%s (%s) is %s in every row where it is known.", v.role, rule, seen.labels[0])}}
	}
	others := slices.DeleteFunc(slices.Clone(v.values), func(text string) bool { return folded(text) == v.test.key })
	if len(others) < 2 || !v.sawWord {
		return nil
	}
	slices.Sort(others)
	return []table.Note{{Code: "merged-labels", Text: fmt.Sprintf("%s (%s) treats these values alike: %s.", v.role, rule, list(others))}}
}
