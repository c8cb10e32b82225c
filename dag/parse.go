package dag

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxNesting is how deep the groups of dagitty text may nest.
const maxNesting = 32

// Parse reads dagitty text, such as
//
//	dag { Z -> X -> Y; U -> {X Y}; U [latent]; Y [outcome, levels=3] }
//
// The words dag { } may be left out. The attributes are those of a [Node].
// Others are ignored, unless they look like a mistake for one of those.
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

const diagramForm = "a diagram is written dag { X -> Y }"

func (p *parser) diagram() {
	if p.header() {
		p.group(0)
		p.accept(";")
		if !p.token.isEnd() {
			p.fail(p.token.line, "found %v after the diagram's closing '}'; move it inside", p.token)
		}
	} else {
		p.statements(0)
		if !p.token.isEnd() {
			p.fail(p.token.line, "this '}' closes nothing; remove it")
		}
		// Almost any text reads as a list of names, so only an edge shows that it is a diagram.
		if len(p.edges) == 0 {
			p.fail(1, "found no edge; %s", diagramForm)
		}
	}
	if len(p.nodes) == 0 {
		p.fail(p.token.line, "the diagram has no variables; %s", diagramForm)
	}
}

// header reads "strict dag Title" up to its brace, and reports whether the text has one.
func (p *parser) header() bool {
	ahead := p.lexer
	if strings.EqualFold(ahead.token.name, "strict") {
		ahead.next()
	}
	kind := ahead.next()
	if !kind.isName {
		return false
	}
	isDAG := strings.EqualFold(kind.name, "dag")
	if ahead.token.isName && (isDAG || ahead.token.line == kind.line) {
		ahead.next() // the title
		if isDAG && ahead.token.mark != "{" {
			p.fail(kind.line, "expected '{' after dag; %s", diagramForm)
		}
	}
	if ahead.token.mark != "{" {
		return false
	}
	p.lexer = ahead
	if !isDAG {
		p.fail(kind.line, "expected dag, found %v; %s", kind, diagramForm)
	}
	return true
}

// group reads statements in braces, and returns the variables that they mention.
func (p *parser) group(depth int) []int {
	open := p.next()
	if depth > maxNesting {
		p.fail(open.line, "groups nest more than %d deep, the limit", maxNesting)
	}
	members := p.statements(depth)
	if !p.accept("}") {
		p.fail(open.line, "this '{' is never closed; add a '}'")
	}
	return members
}

// statements reads up to a closing brace or the end, and returns the variables mentioned.
func (p *parser) statements(depth int) []int {
	var members []int
	for !p.token.isEnd() && p.token.mark != "}" {
		if p.accept(";") || p.accept(",") {
			continue
		}
		list := []statement{p.statement(depth)}
		for p.accept(",") && (p.token.isName || p.token.mark == "{") {
			list = append(list, p.statement(depth))
		}
		p.joinList(list)
		for _, s := range list {
			for _, operand := range s.operands {
				members = append(members, operand...)
			}
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}

// A statement is operands joined by arrows, and then attributes.
type statement struct {
	line     int
	operands [][]int
	arrows   []token
	// attributed is set if it has any attribute, and marks are those that matter.
	attributed bool
	marks      []mark
}

func (s statement) isEdge() bool { return len(s.arrows) > 0 }
func (s statement) isBare() bool { return !s.isEdge() && !s.attributed }

func (p *parser) statement(depth int) statement {
	s := statement{line: p.token.line}
	if p.token.isName {
		name := p.next()
		if p.accept("=") { // a drawing option, such as bb="0,0,1,1"
			p.value()
			s.attributed = true
			return s
		}
		s.operands = [][]int{p.variable(name)}
	} else {
		s.operands = [][]int{p.operand(depth)}
	}
	for p.token.mark == "->" || p.token.mark == "<-" || p.token.mark == "<->" {
		arrow := p.next()
		right := p.operand(depth)
		p.connect(s.operands[len(s.arrows)], arrow, right)
		s.arrows = append(s.arrows, arrow)
		s.operands = append(s.operands, right)
	}
	for p.accept("[") {
		s.attributed = true
		s.marks = append(s.marks, p.attributes(s.isEdge())...)
	}
	p.apply(s.marks, s.operands[0])
	return s
}

// joinList reads the commas among some statements. They separate whole
// statements, as in A -> B, C -> D. But names that stand alone beside one
// statement belong to it, as in Graphviz: C -> X, Y and U, V [latent].
func (p *parser) joinList(list []statement) {
	if len(list) == 1 {
		return
	}
	var whole []int
	for i, s := range list {
		if !s.isBare() {
			whole = append(whole, i)
		}
	}
	for k, i := range whole {
		s := list[i]
		start, end := 0, len(list)
		if k > 0 {
			start = whole[k-1] + 1
		}
		if k+1 < len(whole) {
			end = whole[k+1]
		}
		before, after := firstOperands(list[start:i]), firstOperands(list[i+1:end])
		if !s.isEdge() {
			if len(list) == i+1 && len(whole) == 1 {
				p.apply(s.marks, before)
			}
			continue
		}
		// A name that the edge repeats was only being declared, as in X, Y, X -> Y.
		if overlap(before, slices.Concat(s.operands...)) {
			before = nil
		}
		if overlap(after, slices.Concat(s.operands...)) {
			after = nil
		}
		if len(whole) > 1 && len(before)+len(after) > 0 {
			p.fail(s.line, "these commas could separate names or statements; put names in braces and ';' between statements, as in C -> {X Y}; X -> Y")
		}
		last := len(s.arrows) - 1
		p.connect(before, s.arrows[0], s.operands[1])
		p.connect(s.operands[last], s.arrows[last], after)
		if last == 0 {
			p.connect(before, s.arrows[0], after)
		}
	}
}

func firstOperands(list []statement) []int {
	var names []int
	for _, s := range list {
		names = append(names, s.operands[0]...)
	}
	return names
}

func overlap(a, b []int) bool {
	return len(a) > 0 && len(merge(a, b)) < len(merge(a))+len(merge(b))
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
	case len(p.nodes) == maxNodes:
		p.fail(t.line, "the diagram has more than %d variables, the limit", maxNodes)
		return nil
	default:
		v = len(p.nodes)
		p.index[t.name] = v
		p.nodes = append(p.nodes, Node{Name: t.name})
	}
	return []int{v}
}

func (p *parser) connect(left []int, arrow token, right []int) {
	if len(p.edges)+len(left)*len(right) > maxEdges {
		p.fail(arrow.line, "the diagram has more than %d edges, the limit", maxEdges)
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
