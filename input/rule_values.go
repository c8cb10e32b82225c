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

// checkValues refuses values that do not mean what they seem to: codes for
// "missing" among numbers or labels, slips, and blanks that mean "no".
func (r *reading) checkValues() error {
	if err := r.eachFile((*view).checkCodes)(); err != nil {
		return err
	}
	for place, v := range r.variables {
		if v.kind == nominal || v.name == "" {
			continue
		}
		seen := r.observe(place)
		if err := cmp.Or(v.checkBlanks(seen), v.checkComparison(seen), r.checkMerged(v, seen), v.checkNoSums(seen)); err != nil {
			return err
		}
		if v.test != nil && len(seen.labels) == 1 {
			r.notes.Addf("constant-comparison", "%s (%s) is %s in every row where it is known.", v.role, v.definition(), seen.labels[0])
		}
	}
	if u := r.files[0].units; u != nil {
		for _, c := range u.covariates {
			if err := c.check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// An extent is the range of a column's numbers, apart from those that look like codes.
type extent struct {
	low, high float64
	known     bool
	suspects  []suspect
}

type suspect struct {
	number float64
	first  position
}

func (c *column) observe(number float64) {
	e := &c.extent
	switch {
	case e.known && number >= e.low && number <= e.high:
	case slices.ContainsFunc(e.suspects, func(s suspect) bool { return s.number == number }):
	case looksLikeCode(number):
		e.suspects = append(e.suspects, suspect{number, c.here()})
	case e.known:
		e.low, e.high = min(e.low, number), max(e.high, number)
	default:
		e.low, e.high, e.known = number, number, true
	}
}

// looksLikeCode reports whether a number has the form that codes for "missing"
// take everywhere: −1 to −9, or the likes of 9, 88, 98, 777, 999, 99.9 and their negatives.
func looksLikeCode(number float64) bool {
	size := math.Abs(number)
	if size < 10 && size == math.Trunc(size) {
		return number < 0 || number >= 7
	}
	if size < 9 || size > 1e12 {
		return false
	}
	digits := formatNumber(size)
	last := digits[len(digits)-1]
	if strings.Contains(digits, ".") {
		return strings.Trim(digits, "9.") == ""
	}
	repeated := strings.Trim(digits, string(last)) == "" && (last >= '7' || last >= '5' && len(digits) > 2)
	return repeated || last >= '6' && strings.Trim(digits[:len(digits)-1], "9") == ""
}

// stray returns a suspect that stands apart from the other numbers: by as much as
// they span, or by less if it is common.
func (e *extent) stray(common func(float64) bool) (suspect, bool) {
	low, high := e.low, e.high
	distance := func(s suspect) float64 { return max(s.number-high, low-s.number) }
	slices.SortFunc(e.suspects, func(a, b suspect) int { return cmp.Compare(distance(a), distance(b)) })
	negatives := 0
	for _, s := range e.suspects {
		if s.number < 0 {
			negatives++
		}
	}
	for _, s := range e.suspects {
		gap, span := distance(s), high-low
		switch {
		case !e.known || gap <= 0:
		case s.number < 0 && low >= 0 && (s.number <= -7 || span > 0 && gap >= 2 && negatives <= 2 || negatives == 1 && high >= 10):
			return s, true
		case s.number < 0 && s.number > -7: // ordinary among other negative numbers
		case s.number > 0 && s.number < 9 && gap < 2*span && !common(s.number): // the tail of a count
		case span > 0 && gap >= 3 && (gap >= span || 5*gap > span && common(s.number)):
			return s, true
		}
		low, high = min(low, s.number), max(high, s.number)
	}
	return suspect{}, false
}

// checkCodes refuses a number such as 999, far from a column's others, that would be analysed or would pass a filter.
func (v *view) checkCodes() error {
	var columns []*column
	for _, c := range v.coders {
		parts := c.crossed
		if parts == nil {
			parts = []*coder{c.coder}
		}
		for _, part := range parts {
			declared := c.listed() && c.bins == nil || c.ends != nil && !c.ends.Observed
			if !declared && (part.kind == categorical || part.test != nil) {
				columns = append(columns, part.from)
			}
		}
	}
	for _, f := range v.filters {
		if f.ordering() {
			columns = append(columns, f.column)
		}
	}
	if v.units != nil && v.units.time != nil {
		columns = append(columns, v.units.time)
	}
	for _, c := range columns {
		c.extent.suspects = slices.DeleteFunc(c.extent.suspects, func(s suspect) bool { return v.accountsFor(c, s.number) })
		s, found := c.extent.stray(func(number float64) bool { return v.isCommon(c.index, number) })
		if !found && (v.units == nil || c != v.units.time) { // times heap at the end of follow-up
			s, found = v.spike(c)
		}
		if !found {
			continue
		}
		number, hint := formatNumber(s.number), ""
		if v.isTrial && c == v.variables[placeY].from && !v.variables[placeY].closed {
			hint = "; a scale's ends go in ‹y-range›, or its levels in ‹y-levels›"
		}
		return s.first.errorf("column %s has %s, far from its other values, which looks like a code for a missing value: give ‹na› %s if it is (‹na› %[2]s is for every column), or ‹not-na› %[2]s if it is real%[4]s",
			quote(c.name), number, shellWord(c.name+"="+number), hint)
	}
	return nil
}

// spike returns a column's highest number, whatever its form, if several people
// share it and it lies far beyond all the others.
func (v *view) spike(c *column) (suspect, bool) {
	const varied, far = 10, 4
	column := v.column(c.index)
	numbers := column.numbers()
	sorted := slices.DeleteFunc(slices.Clone(numbers), func(x float64) bool { return math.IsNaN(x) || slices.Contains(c.missing.numbers, x) })
	slices.Sort(sorted)
	if len(sorted) <= varied {
		return suspect{}, false
	}
	top, next := sorted[len(sorted)-1], sorted[len(sorted)-2]
	class := int32(slices.Index(numbers, top))
	if top-next < far*(next-min(sorted[0], 0)) || 2*int(column.size[class]) > len(v.rows) || !v.isCommon(c.index, top) || v.accountsFor(c, top) {
		return suspect{}, false
	}
	return suspect{top, v.position(slices.Index(column.class, class))}, true
}

// accountsFor reports whether the options say what a number in a column is, or leave it out.
func (v *view) accountsFor(c *column, number float64) bool {
	for _, f := range v.filters {
		if f.index != c.index || f.dated {
			continue
		}
		if passes, _ := f.holds(value{kind: numberValue, number: number}, c, nil); !passes || f.numeric && f.comparison.number == number {
			return true
		}
	}
	for _, coder := range v.coders {
		if coder.from == c && coder.test != nil && coder.test.numeric && coder.test.number == number {
			return true
		}
	}
	return slices.Contains(v.options.NotNA, number)
}

// isCommon reports whether three or more participants in the profile have a number in a column.
func (v *view) isCommon(index int, number float64) bool {
	column := v.column(index)
	var people int64
	matches := make([]bool, len(column.labels))
	for class, label := range column.labels {
		parsed, err := parseTyped(label)
		matches[class] = err == nil && parsed == number
	}
	for i, class := range column.class {
		if matches[class] {
			people += v.participants(i)
		}
	}
	return people >= 3
}

// isFlag reports whether Y is the column's only value, given the variable's labels.
func (v *variable) isFlag(labels []string) bool {
	if v.test != nil || v.kind != categorical {
		labels = v.values
		if v.sawOperand {
			labels = append(slices.Clone(labels), v.test.operand)
		}
	}
	return len(labels) == 1 && strings.EqualFold(labels[0], "Y")
}

func (v *variable) checkBlanks(seen observed) error {
	switch {
	case seen.blanks && v.isFlag(seen.labels):
		return seen.file.errorf("column %s has only Y and blanks: give ‹blank› %s=N if a blank means no, or ‹blank› %s=NA if it means not recorded", quote(v.name), v.name, v.name)
	case len(seen.labels) == 0 && !seen.measured:
		return seen.file.errorf("column %s has no values in the rows analysed: choose another column, or say what blanks mean with ‹blank›", quote(v.name))
	}
	return nil
}

// checkComparison refuses a comparison with a label that is not there, or on the wrong scale.
func (v *variable) checkComparison(seen observed) error {
	switch {
	case v.test == nil || v.listed():
	case !v.test.ordering() && !v.sawOperand && (v.sawWord || !v.test.numeric):
		// No events is ordinary, but a misspelt label looks just the same.
		levels, plain := plainOrder(append(slices.Clone(v.values), v.test.operand))
		if !plain || isControl(levels[0]) {
			return seen.file.errorf("column %s never has the value %s; it has %s: correct %s, or give %s 0,1 if nobody has that value",
				quote(v.name), quote(v.test.operand), list(v.values), v.flag, v.levelsFlag)
		}
	case v.sawFraction && !v.sawLarge && v.test.number >= 10:
		return seen.file.errorf("column %s seems to hold proportions, even if a sheet shows them as percentages: compare it with %v in place of %s, or give %s 0,1 if the threshold is right",
			quote(v.name), v.test.number/100, v.test.operand, v.levelsFlag)
	}
	return nil
}

// checkMerged refuses a comparison such as status==Died that puts a few labels
// together on its other side, since one of them so often means "unknown", or is
// another spelling of the first. Many labels are a list of categories.
func (r *reading) checkMerged(v *variable, seen observed) error {
	const few = 5
	others := slices.Sorted(slices.Values(v.values))
	if v.test == nil || len(others) < 2 || !v.sawWord {
		return nil
	}
	r.notes.Addf("merged-labels", "%s (%s) treats these values alike: %s.", v.role, v.definition(), list(others))
	doubtful := func(label string) bool { return meansUnknown(label) || sameMeaning(label, v.test.operand) }
	switch {
	case v.listed():
		return nil
	case slices.ContainsFunc(others, doubtful):
	case len(others) > few, v.from.missing.met, r.areTreatments(v, others):
		return nil
	}
	return seen.file.errorf("%s puts the values %s of column %s together: give ‹na› for any that means missing, correct any that means %s, or give %s 0,1 if they belong together",
		v.definition(), list(others), quote(v.name), quote(v.test.operand), v.levelsFlag)
}

// areTreatments reports whether the labels of Z or X are plainly treatments: those
// set against a control, those of the arms, or doses of one drug.
func (r *reading) areTreatments(v *variable, labels []string) bool {
	if !r.isTrial || v != r.variables[placeZ] && v != r.variables[placeX] {
		return false
	}
	z := r.variables[placeZ]
	drug, _, _ := strings.Cut(folded(labels[0]), " ")
	isDose := func(label string) bool { return strings.HasPrefix(folded(label), drug+" ") }
	isArm := func(label string) bool {
		return slices.ContainsFunc(slices.Concat(z.labels, z.values), func(arm string) bool { return folded(arm) == folded(label) })
	}
	return all(labels, isDose) || all(labels, isArm) && (v != z || isControl(v.test.operand) || slices.ContainsFunc(labels, isControl))
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// meansUnknown recognises the commonest labels that are no value. The rules do not rest on it.
func meansUnknown(label string) bool {
	switch skeleton(label) {
	case "screenfailure", "scrnfail", "notassigned", "notassgn", "notrandomised", "notrandomized", "unknown", "unk", "missing", "null", "?", "-", "–":
		return true
	}
	return false
}

// sameMeaning reports whether two labels differ only in their spelling.
func sameMeaning(a, b string) bool {
	first, knownFirst := yesOrNo(a)
	second, knownSecond := yesOrNo(b)
	return skeleton(a) == skeleton(b) || knownFirst && knownSecond && first == second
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

// checkArmLabels catches labels that would pass for further arms, since Z needs no order.
func (v *variable) checkArmLabels(seen observed) error {
	for i, label := range seen.labels {
		if meansUnknown(label) {
			return seen.first[i].errorf("column %s has %s, which does not look like a randomised arm: give ‹na› %s to exclude those rows, or list the arms with %s",
				quote(v.name), quote(label), quote(label), v.levelsFlag)
		}
	}
	if a, b, found := lookAlikes(seen.labels); found {
		return seen.firstOf(b).errorf("column %s has both %s and %s: correct the spelling, or list the arms with %s if they differ", quote(v.name), quote(a), quote(b), v.levelsFlag)
	}
	for _, part := range v.parts {
		own := observed{labels: part.labels}
		for i := range part.labels {
			own.first = append(own.first, part.first[firstLabel+code(i)])
		}
		if err := part.checkArmLabels(own); err != nil {
			return err
		}
	}
	return nil
}

// lone returns a label that only one participant has, if every label that is not
// so is common, and lists those. It returns -1 otherwise.
func (o observed) lone() (index int, common []string) {
	const often = 10
	index = slices.Index(o.rows, 1)
	for i, rows := range o.rows {
		if rows >= often {
			common = append(common, o.labels[i])
		} else if rows > 1 {
			return -1, nil
		}
	}
	if !o.participants || len(common) < 2 {
		return -1, nil
	}
	return index, common
}

// checkNoLoneArm refuses an arm of one participant, which would constrain the
// bounds as much as any other.
func (v *variable) checkNoLoneArm(seen observed) error {
	if i, _ := seen.lone(); i >= 0 && !v.closed {
		return seen.first[i].errorf("column %s has %s in this row alone, so it may be a slip, a total or a note: correct or remove the row, or list the arms with %s",
			quote(v.name), quote(seen.labels[i]), v.levelsFlag)
	}
	return nil
}

// checkNoSums refuses a row that holds the sum or the mean of a column of 0s and 1s.
func (v *variable) checkNoSums(seen observed) error {
	i, common := seen.lone()
	slices.Sort(common)
	if i < 0 || v.closed || v.ends != nil || v.role == table.RoleZ || !slices.Equal(common, []string{"0", "1"}) || seen.labels[i] == "2" {
		return nil
	}
	if _, isNumber := numberOf(seen.labels[i]); !isNumber {
		return nil
	}
	return seen.first[i].errorf("column %s has %s in this row alone, among 0s and 1s: remove the row if it is a total, give ‹na› %s if that means missing, or list the levels with %s",
		quote(v.name), seen.labels[i], shellWord(v.name+"="+seen.labels[i]), v.levelsFlag)
}

// checkStrata refuses strata that mostly hold one arm, as the values of a measurement do.
// They compare nobody, and what they leave of the trial is no fair sample of it.
func (t *trial) checkStrata(g *group) error {
	const several = -1
	arm := make(map[int]int)
	people := make(map[int]int64)
	_ = t.analysed(g, func(combo int) error {
		c := t.cells[combo]
		if first, known := arm[c.Stratum]; known && first != c.Z {
			c.Z = several
		}
		arm[c.Stratum] = c.Z
		people[c.Stratum] += max(g.count(combo), 1)
		return nil
	})
	var lacking, inLacking, everyone int64
	for stratum, n := range people {
		everyone += n
		if arm[stratum] != several {
			lacking, inLacking = lacking+1, inLacking+n
		}
	}
	if 2*inLacking <= everyone && (2*lacking <= int64(len(people)) || 5*inLacking <= everyone) {
		return nil
	}
	return t.files[0].at.wrap(fmt.Errorf("%d of the %d strata of %s have only one arm, so they compare nobody: give ‹strata› the few groups within which Z was randomised, and ‹adjust› a measurement such as age",
		lacking, len(people), quote(t.strata.Name)))
}
