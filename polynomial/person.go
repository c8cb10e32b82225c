package polynomial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/polynomial/internal/algebra"
	"github.com/ivbounds/ivbounds/polynomial/internal/exact"
	"github.com/ivbounds/ivbounds/query"
)

// A person evaluates statements for one kind of person after another. A kind is
// the levels of just those responses that the evaluation reads. After a mistake
// in the statement, err is set and values mean nothing.
type person struct {
	*system
	kind   []literal
	places map[int]int // of the responses in kind
	steps  int
	err    error
}

// A submodel is the model with some variables set.
type submodel struct {
	settings map[int]setting
	levels   map[int]int // those worked out so far; none while that is under way
}

// A setting remembers the submodel that a counterfactual in its value starts from.
type setting struct {
	value query.Expr
	base  *submodel
}

// A world says where variables are read, by the rules of package scm. A plain one
// is read in the submodel, and one with settings adds them to base. The two differ
// only within a setting's value, where own reads the level that it would otherwise have.
type world struct {
	*submodel
	base *submodel
	own  int
}

func newWorld(settings map[int]setting) world {
	s := &submodel{settings, map[int]int{}}
	return world{s, s, none}
}

// mean returns the expectation of a function of one person, and the range of the function.
func (s *system) mean(f func(*person, world) exact.Q) (quantity, error) {
	p := &person{system: s, places: map[int]int{}}
	result := quantity{Poly: algebra.Poly{}}
	for first := true; first || p.nextKind(); first = false {
		p.steps = 0
		value := f(p, newWorld(nil))
		if p.err != nil {
			return result, p.err
		}
		if err := s.spend(1 + float64(p.steps/64)); err != nil {
			return result, err
		}
		if !value.IsZero() {
			result.AddTerm(s.probability(p.kind), value)
		}
		if first {
			result.span = exact.Point(value)
		}
		result.span = exact.Interval{Lo: exact.Min(result.span.Lo, value), Hi: exact.Max(result.span.Hi, value)}
	}
	return result, nil
}

// nextKind moves on to the next kind of person, and reports whether there is one.
func (p *person) nextKind() bool {
	for len(p.kind) > 0 {
		last := &p.kind[len(p.kind)-1]
		if last.level+1 < p.levelsOf(last.response) {
			last.level++
			return true
		}
		delete(p.places, last.response)
		p.kind = p.kind[:len(p.kind)-1]
	}
	return false
}

func (p *person) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *person) find(name string) int {
	v, ok := p.index[name]
	if !ok {
		p.fail("there is no variable %q with known levels", name)
	}
	return v
}

// intervene returns w with more variables set.
func (p *person) intervene(w world, settings []query.Setting) world {
	if len(settings) == 0 {
		return w
	}
	changed := newWorld(make(map[int]setting, len(settings)))
	for v, s := range w.base.settings {
		changed.settings[v] = s
	}
	for _, s := range settings {
		v := p.find(s.Name)
		changed.settings[v] = setting{s.Value, w.base}
		if !p.isLevel(v, s.Value) { // a mistake counts even where the setting has no effect
			p.asLevel(v, s.Value, w)
		}
	}
	return changed
}

// read returns a variable and the position of its level.
func (p *person) read(e query.Var, w world) (v, level int) {
	v, w = p.find(e.Name), p.intervene(w, e.Do)
	if v == w.own {
		return v, p.natural(v, w.submodel)
	}
	return v, p.level(v, w.submodel)
}

func (p *person) level(v int, s *submodel) int {
	level, known := s.levels[v]
	p.steps++
	switch {
	case level == none:
		p.fail("the settings make %s depend on itself; a policy cannot read its own effects", p.variables[v].Name)
	case p.steps > maxTerms:
		p.fail("%w", tooLarge("terms", maxTerms))
	}
	if known || p.err != nil {
		return max(level, 0)
	}
	s.levels[v] = none
	if set, ok := s.settings[v]; ok {
		level = p.asLevel(v, set.value, world{s, set.base, v})
	} else {
		level = p.natural(v, s)
	}
	s.levels[v] = level
	return level
}

// natural returns a variable's response to its inputs in a submodel.
func (p *person) natural(v int, s *submodel) int {
	inputs := make([]int, 0, 8)
	for _, parent := range p.variables[v].parents {
		inputs = append(inputs, p.level(parent, s))
	}
	for _, proxy := range p.variables[v].proxies {
		inputs = append(inputs, p.natural(proxy, s))
	}
	r := p.response(v, inputs)
	place, ok := p.places[r]
	if !ok {
		place = len(p.kind)
		p.places[r], p.kind = place, append(p.kind, literal{r, 0})
	}
	return p.kind[place].level
}

func constant(e query.Expr) (exact.Q, bool) {
	value, ok := query.Literal(e)
	if !ok {
		return exact.Q{}, false
	}
	return exact.FromRat(value), true
}

// namedLevel finds the level that a constant names: by its label, or by its rank from 0 if the labels are words.
func (v *variable) namedLevel(e query.Expr) (int, bool) {
	if label, ok := e.(query.Label); ok {
		return v.Level(label.Text)
	}
	number, ok := constant(e)
	if !ok {
		return 0, false
	}
	level := slices.IndexFunc(v.values, func(value exact.Q) bool { return value.Cmp(number) == 0 })
	return level, level >= 0
}

// isLevel reports whether an expression stands for a level of variable v.
func (p *person) isLevel(v int, e query.Expr) bool {
	levels := p.variables[v].Levels
	switch e := e.(type) {
	case query.Var:
		return slices.Equal(p.variables[p.find(e.Name)].Levels, levels)
	case query.Call:
		return e.Func == "ifelse" && len(e.Args) == 3 && p.isLevel(v, e.Args[1]) && p.isLevel(v, e.Args[2])
	}
	_, named := p.variables[v].namedLevel(e)
	return named || query.IsEvent(e) && len(levels) == 2
}

// asLevel reads an expression as a level of variable v.
func (p *person) asLevel(v int, e query.Expr, w world) int {
	if level, ok := p.variables[v].namedLevel(e); ok {
		return level
	}
	if !p.isLevel(v, e) {
		levels := p.variables[v].Levels
		p.fail("%s is not a level of %s; its levels are %s", e, p.variables[v].Name, strings.Join(levels[:min(len(levels), 20)], ", "))
		return 0
	}
	switch e := e.(type) {
	case query.Call:
		return p.asLevel(v, p.chosen(e, w), w)
	case query.Var:
		_, level := p.read(e, w)
		if p.err != nil {
			return 0
		}
		return level
	}
	return p.number(e, w).Sign()
}

// chosen returns the branch that an ifelse takes.
func (p *person) chosen(e query.Call, w world) query.Expr {
	if p.holds(e.Args[0], w) {
		return e.Args[1]
	}
	return e.Args[2]
}

func (p *person) holds(e query.Expr, w world) bool { return !p.number(e, w).IsZero() }

func indicator(b bool) exact.Q {
	if b {
		return exact.One
	}
	return exact.Q{}
}

// number returns e's value, with each variable standing for its score.
func (p *person) number(e query.Expr, w world) exact.Q {
	switch e := e.(type) {
	case query.Number:
		return exact.FromRat(e.Value)
	case query.Var:
		v, level := p.read(e, w)
		return p.variables[v].scores[level]
	case query.Unary:
		if e.Op == query.Not {
			return indicator(!p.holds(e.Operand, w))
		}
		return p.number(e.Operand, w).Neg()
	case query.Binary:
		return p.binary(e, w)
	case query.Call:
		return p.call(e, w)
	case query.Label:
		p.fail("the label %s can only be compared with a variable, or given to one", e)
	default:
		p.fail("%s is about the population, so it cannot stand in a statement about one person", e)
	}
	return exact.Q{}
}

func (p *person) binary(e query.Binary, w world) exact.Q {
	switch {
	case e.Op.IsComparison():
		return indicator(satisfies(e.Op, p.compare(e, w)))
	case e.Op == query.And:
		return indicator(p.holds(e.Left, w) && p.holds(e.Right, w))
	case e.Op == query.Or:
		return indicator(p.holds(e.Left, w) || p.holds(e.Right, w))
	}
	left, right := p.number(e.Left, w), p.number(e.Right, w)
	switch {
	case e.Op == query.Add:
		return left.Add(right)
	case e.Op == query.Sub:
		return left.Sub(right)
	case e.Op == query.Mul:
		return left.Mul(right)
	case right.IsZero():
		p.fail("%s may divide by zero for some people; divide two expectations instead", e)
		return right
	}
	return left.Quo(right)
}

func satisfies(op query.Op, order int) bool {
	switch op {
	case query.Equal:
		return order == 0
	case query.NotEqual:
		return order != 0
	case query.Less:
		return order < 0
	case query.LessEqual:
		return order <= 0
	case query.Greater:
		return order > 0
	}
	return order >= 0
}

// compare returns the sign of a comparison's left side less its right. They are
// positions in the order of levels if both are levels of one variable, and otherwise numbers.
func (p *person) compare(e query.Binary, w world) int {
	named, ok := e.Left.(query.Var)
	if !ok {
		if _, ok := e.Right.(query.Var); ok {
			return -p.compare(query.Binary{Op: e.Op, Left: e.Right, Right: e.Left}, w)
		}
		return p.number(e.Left, w).Cmp(p.number(e.Right, w))
	}
	v, level := p.read(named, w)
	ordered := e.Op != query.Equal && e.Op != query.NotEqual
	if ordered && p.variables[v].Unordered {
		p.fail("the levels of %s have no order to compare by; list them, lowest first", named.Name)
	}
	_, isLabel := e.Right.(query.Label)
	cut, isNumber := constant(e.Right)
	switch {
	case isLabel || isNumber && !ordered || p.isLevel(v, e.Right):
		return level - p.asLevel(v, e.Right, w)
	case isNumber:
		return p.variables[v].values[level].Cmp(cut)
	}
	return p.variables[v].scores[level].Cmp(p.number(e.Right, w))
}

func (p *person) call(e query.Call, w world) exact.Q {
	if e.Func == "ifelse" && len(e.Args) == 3 {
		return p.number(p.chosen(e, w), w)
	}
	choose := exact.Min
	if e.Func == "max" {
		choose = exact.Max
	}
	if e.Func != "min" && e.Func != "max" || len(e.Args) == 0 {
		p.fail("%s has no exact value to bound; the functions allowed here are ifelse, min and max", e)
		return exact.Q{}
	}
	result := p.number(e.Args[0], w)
	for _, arg := range e.Args[1:] {
		result = choose(result, p.number(arg, w))
	}
	return result
}
