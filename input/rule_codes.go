package input

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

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
