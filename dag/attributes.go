package dag

import (
	"slices"
	"strconv"
	"strings"
)

// A mark is what an attribute does to a variable.
type mark func(*Node)

// A role is an attribute that takes no value.
type role struct {
	// spellings are dagitty's, with the usual one first.
	spellings []string
	// synonyms are what people write for it, and dagitty would ignore.
	synonyms []string
	mark     mark
}

var nodeRoles = []role{
	{[]string{"latent", "unobserved", "l", "u"}, []string{"hidden", "unmeasured", "unrecorded", "observed", "measured"}, func(n *Node) { n.Latent = true }},
	{[]string{"exposure", "source", "e"}, []string{"treatment"}, func(n *Node) { n.Exposure = true }},
	{[]string{"outcome", "target", "o"}, nil, func(n *Node) { n.Outcome = true }},
	{[]string{"adjusted", "a"}, []string{"adjust", "conditioned", "controlled"}, func(n *Node) { n.Adjusted = true }},
	{[]string{"selected", "s"}, []string{"select", "selection"}, func(n *Node) { n.Selected = true }},
}

func (p *parser) apply(marks []mark, variables []int) {
	for _, m := range marks {
		for _, v := range variables {
			m(&p.nodes[v])
		}
	}
}

// attributes reads a list up to its closing bracket, and returns the marks in it.
func (p *parser) attributes(edge bool) []mark {
	var marks []mark
	for p.err == nil && !p.accept("]") {
		if p.accept(",") || p.accept(";") {
			continue
		}
		key, value := p.next(), ""
		if !key.isName {
			p.fail(key.line, "expected an attribute or ']', found %v", key)
		}
		if p.accept("=") {
			value = p.value()
		}
		m := p.mark(key, value)
		switch {
		case m == nil:
			p.checkIgnorable(key, value, edge)
		case edge:
			p.fail(key.line, "%s describes a variable, not an edge; write it in a statement of its own, such as U [%s]", key.name, key.name)
		default:
			marks = append(marks, m)
		}
	}
	return marks
}

// mark returns what an attribute does to a variable, or nil if it is unknown.
func (p *parser) mark(key token, value string) mark {
	name := strings.ToLower(key.name)
	if name == "levels" {
		return p.levels(key.line, value)
	}
	on, _ := strconv.ParseBool(value)
	for _, r := range nodeRoles {
		switch {
		case !slices.Contains(r.spellings, name):
		case value == "" || on:
			return r.mark
		case len(name) > 1: // a single letter with a value is a coefficient, as in [a=0.5]
			p.fail(key.line, "%s takes no value; write [%s], or leave it out", key.name, key.name)
		}
	}
	return nil
}

func (p *parser) levels(line int, value string) mark {
	levels, err := strconv.Atoi(value)
	if err != nil || levels < 1 || levels > MaxLevels {
		p.fail(line, "levels must be a whole number from 1 to %d, as in Y [levels=3]", MaxLevels)
	}
	return func(n *Node) {
		if n.Levels != 0 && n.Levels != levels {
			p.fail(line, "%s is given both %d and %d levels; keep one", quote(n.Name), n.Levels, levels)
		}
		n.Levels = levels
	}
}

// checkIgnorable refuses an unknown attribute that may have been meant to change
// an answer. Positions, colours, coefficients and other annotations pass.
func (p *parser) checkIgnorable(key token, value string, edge bool) {
	name, value := strings.ToLower(key.name), strings.ToLower(value)
	// A number is the rest of an unquoted position, as in pos=1,2.
	if name == "pos" || strings.Trim(name, "0123456789.") == "" {
		return
	}
	meant := intendedAttribute(name)
	if slices.Contains([]string{"type", "kind", "role", "status"}, name) {
		meant = intendedAttribute(value)
	}
	isSwitch := slices.Contains([]string{"", "true", "false", "yes", "no"}, value)
	switch {
	case edge && (name == "bidirected" || name == "dir" && value != "forward"):
		p.fail(key.line, "the attribute %s does not set an edge's direction; write ->, <- or <->", key.name)
	case edge && value != "":
	case meant != "":
		p.fail(key.line, "unknown attribute %v; did you mean %s?", key, meant)
	case !edge && isSwitch && name != "label" && name != "fixedsize":
		p.fail(key.line, "unknown attribute %v; remove it, or write latent, exposure, outcome, adjusted, selected or levels=2", key)
	}
}

// intendedAttribute returns the attribute that a word is a synonym or a misspelling of, or "".
func intendedAttribute(word string) string {
	if oneSlipFrom(word, "levels") {
		return "levels"
	}
	for _, r := range nodeRoles {
		if slices.ContainsFunc(slices.Concat(r.spellings, r.synonyms), func(known string) bool { return len(known) > 1 && oneSlipFrom(word, known) }) {
			return r.spellings[0]
		}
	}
	return ""
}

// oneSlipFrom reports whether two words differ by at most one letter, or one swap of neighbours.
func oneSlipFrom(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return len(a) <= 1 && len(b) <= 1 || swapped
}
