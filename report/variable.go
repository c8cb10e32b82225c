package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ivbounds/ivbounds/table"
)

// A variable is Z, X or Y, in the data's own words.
type variable struct {
	table.Variable
	// column is what it was read from, which may have been compared with a value or cut.
	column table.Column
}

func newVariable(v table.Variable, account table.Account, role table.Role) variable {
	column, _ := account.Column(role)
	return variable{v, column}
}

func (v variable) name() string { return cmp.Or(v.Label, v.Name) }

func (v variable) last() string { return v.Levels[len(v.Levels)-1] }

// level shows a level. Those that the reading numbered say what they stand for.
func (v variable) level(label string) string {
	cuts, i := v.column.Cuts, slices.Index(v.Levels, label)
	switch {
	case label != strconv.Itoa(i):
		return label
	case v.column.Rule != "" && i < 2:
		return [...]string{"no", "yes"}[i]
	case len(cuts) != len(v.Levels)-1 || len(cuts) == 0:
		return label
	}
	cut := func(i int) string { return table.Knot{Value: cuts[i]}.String() }
	switch i {
	case 0:
		return "<" + cut(0)
	case len(cuts):
		return "≥" + cut(i-1)
	}
	return cut(i-1) + " to <" + cut(i)
}

// is says that the variable has a level, as in "died=1" or "dose>=80".
func (v variable) is(label string) string {
	level := v.level(label)
	// R computes a comparison itself, and names the column after it.
	comparison := v.Label == "" && (v.column.Rule != "" || strings.ContainsAny(v.Name, "<>="))
	switch {
	case comparison && (level == "yes" || level == "TRUE"):
		return v.Name
	case comparison && (level == "no" || level == "FALSE"):
		return "not " + v.Name
	}
	if first, size := utf8.DecodeRuneInString(level); strings.ContainsRune("<>≤≥", first) && !strings.HasPrefix(level[size:], "=") && isNumber(level[size:]) {
		return v.related(string(first), level[size:])
	}
	return v.related("=", level)
}

func (v variable) related(relation, level string) string {
	if strings.Contains(v.name()+level, " ") {
		relation = " " + relation + " "
	}
	return v.name() + relation + level
}

func isNumber(text string) bool {
	_, ok := table.ParseNumber(text)
	return ok
}

// short is a level alone if it is a word that speaks for itself, such as "Placebo", and otherwise as [variable.is].
func (v variable) short(label string) string {
	first, _ := utf8.DecodeRuneInString(label)
	answer := slices.Contains([]string{"true", "false", "nein", "none"}, strings.ToLower(label))
	if unicode.IsLetter(first) && len(label) > len("yes") && !answer {
		return label
	}
	return v.is(label)
}

// versus shows two levels as "high vs low".
func (v variable) versus(pair []string) string { return v.level(pair[0]) + " vs " + v.level(pair[1]) }

// compared names the variable and two of its levels.
func (v variable) compared(pair []string) string {
	return fmt.Sprintf("%s (%s)", v.name(), v.versus(pair))
}

// unlessOnly follows a label with two levels, unless they are the only two, in their usual order.
func (v variable) unlessOnly(pair []string) string {
	if len(pair) != 2 || (len(v.Levels) == 2 && pair[0] == v.Levels[1]) {
		return ""
	}
	return ", " + v.versus(pair)
}
