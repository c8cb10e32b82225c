package dag

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxNesting is how deep the groups of dagitty text may nest.
const MaxNesting = 32

// Parse reads dagitty text, such as
//
//	dag { Z -> X -> Y; U -> {X Y}; U [latent]; Y [outcome, levels=3] }
//
// Attributes other than latent, exposure, outcome and levels are ignored.
// The file's name is used in errors.
func Parse(file string, text []byte) (*Graph, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	p := parser{lexer: lexer{file: file, rest: lineEnds(string(text)), line: 1}, index: map[string]int{}}
	p.next()
	p.diagram()
	if p.err != nil {
		return nil, p.err
	}
	g, err := New(p.nodes, p.edges)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return g, nil
}

func lineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

type parser struct {
	lexer
	nodes []Node
	index map[string]int
	edges []Edge
}

func (p *parser) accept(mark string) bool {
	if p.token.mark != mark {
		return false
	}
	p.next()
	return true
}

func (p *parser) diagram() {
	const form = "a diagram is written dag { X -> Y }"
	if p.token.isName && strings.EqualFold(p.token.name, "strict") {
		p.next()
	}
	if kind := p.next(); !strings.EqualFold(kind.name, "dag") {
		p.fail(kind.line, "expected dag, found %v; %s", kind, form)
	}
	if p.token.isName {
		p.next() // the diagram's title
	}
	if p.token.mark != "{" {
		p.fail(p.token.line, "expected '{', found %v; %s", p.token, form)
	}
	p.group(0)
	p.accept(";")
	if p.token.isName || p.token.mark != "" {
		p.fail(p.token.line, "found %v after the diagram's closing '}'; move it inside", p.token)
	}
	if len(p.nodes) == 0 {
		p.fail(p.token.line, "the diagram has no variables; %s", form)
	}
}

// group reads statements in braces, and returns the variables that they mention.
func (p *parser) group(depth int) []int {
	open := p.next()
	if depth > MaxNesting {
		p.fail(open.line, "groups nest more than %d deep, the limit", MaxNesting)
	}
	var members []int
	for p.err == nil && !p.accept("}") {
		switch {
		case p.accept(";") || p.accept(","):
		case !p.token.isName && p.token.mark == "":
			p.fail(open.line, "this '{' is never closed; add a '}'")
		default:
			members = append(members, p.statement(depth)...)
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}

func (p *parser) statement(depth int) []int {
	var left []int
	if p.token.isName {
		name := p.next()
		if p.accept("=") { // a drawing option, such as bb="0,0,1,1"
			p.value()
			return nil
		}
		left = p.variable(name)
	} else {
		left = p.operand(depth)
	}
	members, edge := left, false
	for p.token.mark == "->" || p.token.mark == "<-" || p.token.mark == "<->" {
		arrow := p.next()
		right := p.operand(depth)
		p.connect(left, arrow, right)
		left, members, edge = right, append(members, right...), true
	}
	for p.accept("[") {
		p.attributes(members, edge)
	}
	return members
}

func (p *parser) operand(depth int) []int {
	switch {
	case p.token.isName:
		return p.variable(p.next())
	case p.token.mark == "{":
		return p.group(depth + 1)
	}
	p.fail(p.token.line, "expected a variable, found %v", p.token)
	return nil
}

func (p *parser) variable(t token) []int {
	v, ok := p.index[t.name]
	switch {
	case ok:
	case t.name == "" || !utf8.ValidString(t.name) || strings.ContainsFunc(t.name, unicode.IsControl):
		p.fail(t.line, "%q cannot name a variable; use printable UTF-8 text", t.name)
		return nil
	case len(p.nodes) == MaxNodes:
		p.fail(t.line, "the diagram has more than %d variables, the limit", MaxNodes)
		return nil
	default:
		v = len(p.nodes)
		p.index[t.name] = v
		p.nodes = append(p.nodes, Node{Name: t.name})
	}
	return []int{v}
}

func (p *parser) connect(left []int, arrow token, right []int) {
	if len(p.edges)+len(left)*len(right) > MaxEdges {
		p.fail(arrow.line, "the diagram has more than %d edges, the limit", MaxEdges)
		return
	}
	if arrow.mark == "<-" {
		left, right = right, left
	}
	for _, from := range left {
		for _, to := range right {
			p.edges = append(p.edges, Edge{p.nodes[from].Name, p.nodes[to].Name, arrow.mark == "<->"})
		}
	}
}

func (p *parser) value() string {
	if !p.token.isName {
		p.fail(p.token.line, "expected a value after '=', found %v", p.token)
	}
	return p.next().name
}

func (p *parser) attributes(members []int, edge bool) {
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
		mark := p.mark(key, value)
		if mark == nil {
			continue
		}
		if edge {
			p.fail(key.line, "%s describes a variable, not an edge; write it in a statement of its own, such as U [%s]", key.name, key.name)
		}
		for _, v := range members {
			mark(&p.nodes[v])
		}
	}
}

// mark returns what an attribute does to a variable, or nil if it is ignored.
func (p *parser) mark(key token, value string) func(*Node) {
	var mark func(*Node)
	switch strings.ToLower(key.name) {
	case "latent", "l", "unobserved", "u":
		mark = func(n *Node) { n.Latent = true }
	case "exposure", "e", "source":
		mark = func(n *Node) { n.Exposure = true }
	case "outcome", "o", "target":
		mark = func(n *Node) { n.Outcome = true }
	case "levels":
		levels, err := strconv.Atoi(value)
		if err != nil || levels < 1 || levels > MaxLevels {
			p.fail(key.line, "levels must be a whole number from 1 to %d, as in Y [levels=3]", MaxLevels)
		}
		return func(n *Node) {
			if n.Levels != 0 && n.Levels != levels {
				p.fail(key.line, "%s is given both %d and %d levels; keep one", quote(n.Name), n.Levels, levels)
			}
			n.Levels = levels
		}
	default:
		return nil
	}
	if on, _ := strconv.ParseBool(value); value != "" && !on {
		p.fail(key.line, "%s takes no value; write [%s], or leave it out", key.name, key.name)
	}
	return mark
}
