package input

import (
	"cmp"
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
		if err := cmp.Or(v.checkBlanks(seen), v.checkComparison(seen), v.checkCensorCodes(seen), r.checkMerged(v, seen), v.checkNoSums(seen)); err != nil {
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

// checkCensorCodes refuses a censoring flag that varies but is never 0, as when it is coded 1 and 2.
func (v *variable) checkCensorCodes(seen observed) error {
	if v.kind != censorStatus || v.test != nil || len(v.values) < 2 || slices.Contains(seen.labels, "1") {
		return nil
	}
	return seen.file.errorf("column %s has %s but never 0, which ‹censor› reads as an event: say which value is the event, as in ‹status› '%s==VALUE', or give ‹censor› %s if nobody had one",
		quote(v.name), list(slices.Sorted(slices.Values(v.values))), v.name, shellWord(v.name+">0"))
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
