package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ivbounds/ivbounds/table"
)

// A need is a column to find in a header.
type need struct {
	role table.Role
	flag string // that names the column, if there is one
	// given is the name that the user gave. Otherwise names are tried: the
	// first by itself, then the rest as its synonyms.
	given string
	names string
}

// Usual names, separated by commas, as simplify writes them.
const (
	namesZ = "z,arm,assigned,assignment,assigned arm,assigned treatment,treatment assigned,allocated,allocation," +
		"randomised,randomized,randomisation,randomization,instrument,offered,encouraged,encouragement,group"
	namesX           = "x,received,treatment,treated,treatment received,received treatment,actual treatment,taken,took,exposure,exposed"
	namesY           = "y,outcome,response,event,result"
	namesCount       = "n,count,counts,freq,frequency,participants,patients,subjects,total"
	namesProbability = "p,prob,probability,proportion"
	namesEvents      = "events"
	namesTotal       = "total,n,participants,patients,subjects"
	// These names of counts also suit a participant's number or score.
	namesDoubtfulCount = "total,participants,patients,subjects"
)

// simplify lets "Treatment_received" and Stata's "_freq" match the usual names.
func simplify(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '_' || r == '.' || r == '-' || r == '\n' {
			return ' '
		}
		return r
	}, folded(name)))
}

// A header is a row of column names, some of them already spoken for.
type header struct {
	names   []string
	simple  []string
	claimed []bool
}

func newHeader(names []string) *header {
	h := &header{names: names, simple: make([]string, len(names)), claimed: make([]bool, len(names))}
	for i, name := range names {
		h.simple[i] = simplify(name)
	}
	return h
}

func (h *header) where(match func(i int) bool) []int {
	var found []int
	for i := range h.names {
		if match(i) {
			found = append(found, i)
		}
	}
	return found
}

// named lists the columns with a name. Case matters only to tell two apart.
func (h *header) named(name string) []int {
	if exact := h.where(func(i int) bool { return h.names[i] == name }); exact != nil {
		return exact
	}
	simple, key := simplify(name), folded(name)
	return h.where(func(i int) bool { return h.simple[i] == simple && folded(h.names[i]) == key })
}

// split returns the names in a list of columns. A name that holds commas stays
// whole, as does a comparison with such a value.
func (h *header) split(given string) []string {
	pieces := strings.Split(given, ",")
	var names []string
	for from := 0; from < len(pieces); {
		to := len(pieces)
		for to > from+1 && h.named(strings.TrimSpace(strings.Join(pieces[from:to], ","))) == nil {
			to--
		}
		name := strings.TrimSpace(strings.Join(pieces[from:to], ","))
		last := len(names) - 1
		switch {
		case last >= 0 && hasOperator(names[last]) && !hasOperator(name) && h.named(name) == nil:
			names[last] += "," + strings.Join(pieces[from:to], ",")
		case name != "" || given == "":
			names = append(names, name)
		}
		from = to
	}
	if names == nil {
		return []string{given}
	}
	return names
}

// candidates lists the columns that could meet a need.
func (h *header) candidates(n need) []int {
	if n.given != "" {
		return h.named(n.given)
	}
	first, synonyms, _ := strings.Cut(n.names, ",")
	if found := h.where(func(i int) bool { return !h.claimed[i] && h.simple[i] == first }); found != nil {
		return found
	}
	return h.where(func(i int) bool {
		for synonym := range strings.SplitSeq(synonyms, ",") {
			if synonym == h.simple[i] {
				return !h.claimed[i] && synonym != ""
			}
		}
		return false
	})
}

func (h *header) has(n need) bool { return len(h.candidates(n)) > 0 }

// find returns the one column that meets a need.
func (h *header) find(n need) (int, error) {
	found := h.candidates(n)
	if len(found) == 1 {
		return found[0], nil
	}
	var rivals []string
	for _, i := range found {
		rivals = append(rivals, h.names[i])
	}
	switch {
	case len(found) == 0:
		return 0, h.absent(n)
	case n.given != "" || len(slices.Compact(slices.Clone(rivals))) == 1:
		return 0, fmt.Errorf("columns %d and %d are both named %s: rename one", found[0]+1, found[1]+1, quote(rivals[0]))
	}
	return 0, fmt.Errorf("more than one column could be %s (%s): choose with %s", n.role, list(rivals), n.flag)
}

func (h *header) absent(n need) error {
	problem := fmt.Sprintf("there is no column for %s: name it with %s", n.role, n.flag)
	switch taken := newHeader(h.names).candidates(n); {
	case taken != nil:
		return fmt.Errorf("column %s is already in use, which leaves none for %s: name one with %s", quote(h.names[taken[0]]), n.role, n.flag)
	case n.given == "" && n.role == table.RoleY:
		problem += ", or give ‹events› and ‹total›, ‹y-columns› or ‹time›"
	case n.given == "":
	case n.flag == "":
		problem = fmt.Sprintf("there is no column for the variable %s", quote(n.given))
	default:
		problem = fmt.Sprintf("there is no column %s for %s", quote(n.given), n.flag)
	}
	names := slices.DeleteFunc(slices.Clone(h.names), func(name string) bool { return name == "" })
	switch {
	case !slices.ContainsFunc(names, func(name string) bool { _, err := parseTyped(name); return err != nil }):
		return fmt.Errorf("the first row has only numbers (%s): add a header, such as z,x,y,n", list(names))
	case !utf8.ValidString(strings.Join(names, " ")):
		problem += " (the header is not UTF-8, so it may need ‹encoding›)"
	}
	// Of a wide file's columns, show first those that begin most like the name sought.
	sought := simplify(n.given)
	slices.SortStableFunc(names, func(a, b string) int { return sharedPrefix(simplify(b), sought) - sharedPrefix(simplify(a), sought) })
	return fmt.Errorf("%s; the columns are %s", problem, list(names))
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
