package input

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/table"
)

// A scale is a variable's levels in order, and the way to them from its codes.
type scale struct {
	table.Variable
	level []int // by code
}

func (v *variable) scale(levels []string, unordered bool) scale {
	s := scale{table.Variable{Name: v.definition(), Levels: levels, Unordered: unordered}, make([]int, int(firstLabel)+len(v.labels))}
	if v.from != nil && v.test == nil && v.parts == nil && v.spec.Cuts == nil {
		s.Label = v.from.label
	}
	s.Label = cmp.Or(v.spec.Label, s.Label)
	s.level[codeMissing], s.level[codeBlank], s.level[codeUnmeasured] = table.Missing, table.Missing, table.Unmeasured
	for i, label := range levels {
		if c, ok := v.codes[folded(label)]; ok {
			s.level[c] = i
		}
	}
	if slices.ContainsFunc(levels, func(label string) bool { return v.codeOf(label) != label }) {
		s.Codes = v.codesOf(levels)
		s.Points = points(s.Codes)
	}
	return s
}

func (v *variable) codesOf(labels []string) []string {
	codes := make([]string, len(labels))
	for i, label := range labels {
		codes[i] = v.codeOf(label)
	}
	return codes
}

// points lets a labelled scale keep its numbers, if they run in its order.
func points(codes []string) []*big.Rat {
	values, numeric := table.Variable{Levels: codes}.Values()
	if len(codes) == 2 || !numeric || !slices.IsSortedFunc(values, (*big.Rat).Cmp) {
		return nil
	}
	return values
}

// plainPairs are the ways of writing no and yes.
var plainPairs = [][2]string{
	{"0", "1"}, {"no", "yes"}, {"false", "true"}, {"N", "Y"},
	{"nein", "ja"}, {"nee", "ja"}, {"nej", "ja"}, {"non", "oui"}, {"no", "sí"}, {"no", "sì"}, {"no", "si"}, {"não", "sim"}, {"nie", "tak"}, {"нет", "да"},
}

func yesOrNo(label string) (yes, known bool) {
	key := folded(label)
	for _, pair := range plainPairs {
		if strings.EqualFold(key, pair[0]) || strings.EqualFold(key, pair[1]) {
			return strings.EqualFold(key, pair[1]), true
		}
	}
	return false, false
}

func isControl(label string) bool {
	switch strings.TrimSuffix(strings.TrimSuffix(folded(label), " group"), " arm") {
	case "control", "placebo", "sham", "usual care", "kontrolle", "kontrollgruppe", "contrôle", "témoin", "controle", "controllo":
		return true
	}
	return false
}

// negates reports whether one label denies another, as "Not treated" and "Untreated" do "Treated".
func negates(label, other string) bool {
	word, _, _ := strings.Cut(strings.ReplaceAll(folded(label), "-", " "), " ")
	return slices.Contains([]string{"no", "not", "non", "none", "never", "did", "refused", "declined", "without", "nicht", "kein", "keine", "ohne", "sans", "sin"}, word) ||
		folded(label) == "un"+folded(other)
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
func ascending(labels []string) ([]string, bool) { return ascendingBy(labels, strings.Clone) }

func ascendingBy(labels []string, code func(string) string) ([]string, bool) {
	numbers := make(map[string]float64, len(labels))
	for _, label := range labels {
		var ok bool
		if numbers[label], ok = numberOf(code(label)); !ok {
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
		for _, label := range labels[:min(len(labels), len(pair))] {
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

// order is plainOrder, or failing that the order of a labelled file's codes. But
// the codes of two arms or treatments do not say by themselves which is the control.
func (v *variable) order(labels []string) (levels []string, plain bool) {
	if len(v.stored) > 0 && len(labels) == 1 && len(v.from.labels.byCode) == 2 {
		labels = nil
		for stored, label := range v.from.labels.byCode {
			v.stored[label], labels = stored, append(labels, label)
		}
	}
	levels, plain = plainOrder(labels)
	if plain || len(v.stored) == 0 {
		return levels, plain
	}
	if len(levels) == 2 && negates(levels[0], levels[1]) != negates(levels[1], levels[0]) {
		if negates(levels[1], levels[0]) {
			slices.Reverse(levels)
		}
		return levels, true
	}
	levels, numeric := ascendingBy(levels, v.codeOf)
	isTreatment := v.role == table.RoleZ || v.role == table.RoleX
	return levels, numeric && (len(levels) > 2 || (!isTreatment || v.controlIsZero) && !isOneTwo(v.codesOf(levels)))
}

func isOneTwo(levels []string) bool { return slices.Equal(levels, []string{"1", "2"}) }

// ordered is the scale of X or Y, whose order sets the sign of every effect.
func (v *variable) ordered(seen observed) (scale, error) {
	if v.closed {
		return v.scale(v.labels, false), nil
	}
	levels, plain := v.order(seen.labels)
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
func (v *variable) strayWord(seen observed) error {
	isNumber := func(label string) bool { _, ok := numberOf(v.codeOf(label)); return ok }
	i := slices.IndexFunc(seen.labels, func(label string) bool { return !isNumber(label) && !isControl(label) })
	if i < 0 || !slices.ContainsFunc(seen.labels, isNumber) {
		return nil
	}
	return seen.first[i].errorf("column %s has %s among numbers (its values are %s): correct it, give ‹na› to read it as missing, or list the levels, lowest first, with %s",
		quote(v.name), quote(seen.labels[i]), list(seen.labels), v.levelsFlag)
}

// arms is the scale of Z, which follows X's where it can and may have no order.
// Arms 1 and 2 have none, since either may be the control.
func (v *variable) arms(seen observed, x scale) (scale, error) {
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
		return v.scale(shared, false), v.checkNoLoneArm(seen)
	}
	if err := v.checkArmLabels(seen); err != nil {
		return scale{}, err
	}
	levels, plain := v.order(seen.labels)
	if len(levels) == 1 {
		return scale{}, seen.file.errorf("column %s has only the arm %s: the bounds need at least two arms", quote(v.name), quote(levels[0]))
	}
	if !plain {
		if err := v.strayWord(seen); err != nil {
			return scale{}, err
		}
	}
	return v.scale(levels, !plain || isOneTwo(levels)), v.checkNoLoneArm(seen)
}
