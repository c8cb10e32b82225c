package response

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/query"
	"github.com/ivbounds/ivbounds/table"
)

// An individual turns statements about one person into terms.
type individual struct {
	*Space
	inputLevels []int // in the arm to which the person is assigned
	usedArm     bool
	steps       int // levels worked out so far in this arm
}

// inEachArm returns a term for a person assigned to each arm, or a single term
// if the arm makes no difference.
func (s *Space) inEachArm(compile func(*individual, world) (*term, error)) ([]*term, error) {
	person := &individual{Space: s, inputLevels: make([]int, s.model.inputs)}
	var terms []*term
	for arm := 0; arm < s.model.shape.Arms && (arm == 0 || person.usedArm); arm++ {
		s.model.setArm(person.inputLevels, arm)
		person.steps = 0
		t, err := compile(person, s.model.factual())
		if err != nil {
			return nil, err
		}
		if t.size > maxTermSize {
			return nil, errIntricate
		}
		terms = append(terms, t)
	}
	s.usesArms = s.usesArms || person.usedArm
	return terms, nil
}

func (p *individual) variable(name string) (int, error) {
	if v, ok := p.model.find(name); ok {
		return v, nil
	}
	return 0, fmt.Errorf("there is no variable %q; the names are %s", name, p.model.names())
}

// isLevel reports whether an expression stands for a level of variable v.
func (p *individual) isLevel(v int, e query.Expr) bool {
	levels := p.model.variables[v].Levels
	switch e := e.(type) {
	case query.Var:
		other, ok := p.model.find(e.Name)
		return !ok || other == v || slices.Equal(p.model.variables[other].Levels, levels)
	case query.Call:
		return e.Func == "ifelse" && len(e.Args) == 3 && p.isLevel(v, e.Args[1]) && p.isLevel(v, e.Args[2])
	}
	_, named := p.namedLevel(v, e)
	return named || (isEvent(e) && len(levels) == 2)
}

// asLevel reads an expression as a level of variable v.
func (p *individual) asLevel(v int, e query.Expr, w world) (*term, error) {
	if call, ok := e.(query.Call); ok && call.Func == "ifelse" {
		return p.ifelse(call, w, func(e query.Expr, w world) (*term, error) { return p.asLevel(v, e, w) })
	}
	if level, ok := p.namedLevel(v, e); ok {
		return p.integer(level), nil
	}
	if !p.isLevel(v, e) {
		variable := p.model.variables[v].Variable.Variable
		return nil, fmt.Errorf("%s is not a level of %s; its levels are %s", e, variable.Name, listLevels(variable))
	}
	if other, ok := e.(query.Var); ok {
		_, level, err := p.read(other, w)
		return level, err
	}
	return p.number(e, w)
}

func listLevels(v table.Variable) string {
	const most = 20
	if len(v.Levels) > most {
		return strings.Join(v.Levels[:most], ", ") + ", …"
	}
	return strings.Join(v.Levels, ", ")
}

// namedLevel finds the level that a constant names: by its label, or by its
// rank from 0 if the labels are words.
func (p *individual) namedLevel(v int, e query.Expr) (int, bool) {
	variable := p.model.variables[v]
	if label, ok := e.(query.Label); ok {
		if level, ok := p.labels(v).positions[label.Text]; ok {
			return level, true
		}
		return variable.Level(label.Text)
	}
	number, ok := query.Literal(e)
	if !ok {
		return 0, false
	}
	level, ok := p.labels(v).byValue[p.constant(number)]
	return level, ok
}

// labelTerms are a variable's labels, made ready for use.
type labelTerms struct {
	positions map[string]int
	values    []*term // the labels' values, or ranks if they are words
	byValue   map[*term]int
	scores    []*term
}

func (s *Space) labels(v int) *labelTerms {
	if s.labelTerms[v] == nil {
		variable := s.model.variables[v]
		l := &labelTerms{positions: make(map[string]int, len(variable.Levels)), byValue: map[*term]int{}}
		values, numeric := variable.Values()
		for level, score := range variable.Scores() {
			l.positions[variable.Levels[level]] = level
			l.scores = append(l.scores, s.constant(score))
			if numeric {
				score = values[level]
			}
			l.values = append(l.values, s.constant(score))
		}
		for level, value := range slices.Backward(l.values) {
			// The knots of a cut share their value, and a number names the one that is at it.
			if len(variable.Points) == 0 || strings.IndexAny(variable.Levels[level], "<>") != 0 {
				l.byValue[value] = level
			}
		}
		s.labelTerms[v] = l
	}
	return s.labelTerms[v]
}

func isComparison(op query.Op) bool {
	return slices.Contains([]query.Op{query.Equal, query.NotEqual, query.Less, query.LessEqual, query.Greater, query.GreaterEqual}, op)
}

func isEvent(e query.Expr) bool {
	switch e := e.(type) {
	case query.Unary:
		return e.Op == query.Not
	case query.Binary:
		return e.Op == query.And || e.Op == query.Or || isComparison(e.Op)
	}
	return false
}

// event returns a term that is 1 where e is true, and otherwise 0.
func (p *individual) event(e query.Expr, w world) (*term, error) {
	t, err := p.number(e, w)
	if err != nil || isEvent(e) {
		return t, err
	}
	return p.not(p.not(t)), nil
}

// number returns e's value, with each variable standing for its score.
func (p *individual) number(e query.Expr, w world) (*term, error) {
	switch e := e.(type) {
	case query.Number:
		return p.constant(e.Value), nil
	case query.Var:
		v, level, err := p.read(e, w)
		if err != nil {
			return nil, err
		}
		return p.pick(level, p.labels(v).scores), nil
	case query.Unary:
		operand, err := p.number(e.Operand, w)
		switch {
		case err != nil:
			return nil, err
		case e.Op == query.Not:
			return p.not(operand), nil
		}
		return p.mul(p.integer(-1), operand), nil
	case query.Binary:
		if isComparison(e.Op) {
			return p.comparison(e, w)
		}
		return p.binary(e, w)
	case query.Call:
		return p.call(e, w)
	case query.Label:
		return nil, fmt.Errorf("the label %s can only be compared with a variable, or given to one", e)
	}
	return nil, fmt.Errorf("%s is about the population, so it cannot stand in a statement about one person", e)
}

func (p *individual) both(e query.Binary, w world, compile func(query.Expr, world) (*term, error)) (left, right *term, err error) {
	if left, err = compile(e.Left, w); err == nil {
		right, err = compile(e.Right, w)
	}
	return left, right, err
}

func (p *individual) binary(e query.Binary, w world) (*term, error) {
	compile := p.number
	if isEvent(e) {
		compile = p.event
	}
	left, right, err := p.both(e, w, compile)
	if err != nil {
		return nil, err
	}
	switch e.Op {
	case query.Add:
		return p.add(left, right), nil
	case query.Sub:
		return p.add(left, p.mul(p.integer(-1), right)), nil
	case query.Or:
		return p.not(p.mul(p.not(left), p.not(right))), nil
	case query.Div:
		if !right.isConstant() || right == p.zero {
			return nil, fmt.Errorf("%s may divide by zero for some people; divide two expectations instead", e)
		}
		right = p.constant(new(big.Rat).Inv(right.value))
	}
	if left.bits+right.bits > maxTermBits {
		return nil, errLongNumbers
	}
	return p.given(left, right), nil
}

func (p *individual) call(e query.Call, w world) (*term, error) {
	if e.Func == "ifelse" {
		return p.ifelse(e, w, p.number)
	}
	if (e.Func != "min" && e.Func != "max") || len(e.Args) == 0 {
		return nil, fmt.Errorf("%s has no exact value to bound; the functions allowed here are ifelse, min and max", e)
	}
	args := make([]*term, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = p.number(arg, w); err != nil {
			return nil, err
		}
	}
	// Each choice uses its operands twice, so a chain of them would double at every step.
	return fold(args, nil, func(left, right *term) *term {
		choices := []*term{left, right}
		if e.Func == "min" {
			slices.Reverse(choices)
		}
		return p.pick(p.compare(opLessEqual, left, right), choices)
	}), nil
}

func (p *individual) ifelse(e query.Call, w world, branch func(query.Expr, world) (*term, error)) (*term, error) {
	if len(e.Args) != 3 {
		return nil, fmt.Errorf("%s needs a condition and two values", e)
	}
	condition, err := p.event(e.Args[0], w)
	if err != nil {
		return nil, err
	}
	then, otherwise, err := p.both(query.Binary{Left: e.Args[1], Right: e.Args[2]}, w, branch)
	if err != nil {
		return nil, err
	}
	return p.pick(condition, []*term{otherwise, then}), nil
}

func (p *individual) comparison(e query.Binary, w world) (*term, error) {
	left, right, err := p.comparands(e, w)
	if err != nil {
		return nil, err
	}
	switch e.Op {
	case query.Equal:
		return p.compare(opEqual, left, right), nil
	case query.NotEqual:
		return p.not(p.compare(opEqual, left, right)), nil
	case query.LessEqual:
		return p.compare(opLessEqual, left, right), nil
	case query.GreaterEqual:
		return p.compare(opLessEqual, right, left), nil
	case query.Less:
		return p.not(p.compare(opLessEqual, right, left)), nil
	}
	return p.not(p.compare(opLessEqual, left, right)), nil
}

// comparands returns the two sides of a comparison on one scale: positions in
// the order of levels if both are levels of one variable, and otherwise numbers.
func (p *individual) comparands(e query.Binary, w world) (left, right *term, err error) {
	variable, ok := e.Left.(query.Var)
	if !ok {
		if _, ok := e.Right.(query.Var); !ok {
			return p.both(e, w, p.number)
		}
		right, left, err = p.comparands(query.Binary{Op: e.Op, Left: e.Right, Right: e.Left}, w)
		return left, right, err
	}
	v, left, err := p.read(variable, w)
	if err != nil {
		return nil, nil, err
	}
	ordered := e.Op != query.Equal && e.Op != query.NotEqual
	if ordered && p.model.variables[v].Unordered {
		return nil, nil, fmt.Errorf("the levels of %s have no order to compare by; list them, lowest first", variable.Name)
	}
	_, isLabel := e.Right.(query.Label)
	cut, isNumber := query.Literal(e.Right)
	switch {
	case isLabel || (isNumber && !ordered) || p.isLevel(v, e.Right):
		right, err = p.asLevel(v, e.Right, w)
		return left, right, err
	case isNumber:
		return p.pick(left, p.labels(v).values), p.constant(cut), nil
	}
	right, err = p.number(e.Right, w)
	return p.pick(left, p.labels(v).scores), right, err
}
