package response

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ivbounds/ivbounds/query"
)

// maxTermSize limits a statement about one person. Parts that are used twice,
// and nested, make its size exponential in its length.
const maxTermSize = 1 << 22

var errIntricate = fmt.Errorf("%w: written out in full, the expression is past the limit of %d operations; nest it less deeply",
	ErrTooLarge, maxTermSize)

// maxTermBits limits the numbers that a long product makes. It is about 5,000 digits.
const maxTermBits = 1 << 14

var errLongNumbers = errors.New("the expression multiplies out to numbers past the limit of about 5,000 digits")

// A submodel is the model with some variables set.
type submodel struct {
	settings []setting // for each variable
	levels   []*term   // those worked out so far
	busy     []bool    // those being worked out
}

// A setting remembers the submodel that a counterfactual in its value starts from.
type setting struct {
	value query.Expr // nil if the variable is not set
	base  *submodel
}

// A world says where an expression's variables are read, by the same rules as
// in package scm. A plain one is read in the submodel, and one with settings adds
// them to base. The two differ only within a setting's value, where the variable
// being set, own, reads the level that it would otherwise have had.
type world struct {
	*submodel
	base *submodel
	own  int
}

func newWorld(settings []setting) world {
	s := &submodel{settings, make([]*term, len(settings)), make([]bool, len(settings))}
	return world{s, s, none}
}

func (m *Model) factual() world { return newWorld(make([]setting, len(m.variables))) }

// intervene returns w with more variables set.
func (p *individual) intervene(w world, settings []query.Setting) (world, error) {
	if len(settings) == 0 {
		return w, nil
	}
	changed, set := newWorld(slices.Clone(w.base.settings)), make([]int, len(settings))
	for i, s := range settings {
		var err error
		if set[i], err = p.variable(s.Name); err != nil {
			return world{}, err
		}
		changed.settings[set[i]] = setting{s.Value, w.base}
	}
	for _, v := range set { // a mistake counts even where the setting has no effect
		if _, err := p.level(v, changed.submodel); err != nil {
			return world{}, err
		}
	}
	return changed, nil
}

// read returns a variable and the position of its level.
func (p *individual) read(e query.Var, w world) (v int, level *term, err error) {
	if v, err = p.variable(e.Name); err != nil {
		return 0, nil, err
	}
	if w, err = p.intervene(w, e.Do); err != nil {
		return 0, nil, err
	}
	if v == w.own {
		level, err = p.natural(v, w.submodel)
	} else {
		level, err = p.level(v, w.submodel)
	}
	return v, level, err
}

// level returns the position of a variable's level in a submodel.
func (p *individual) level(v int, s *submodel) (level *term, err error) {
	switch p.steps++; {
	case s.levels[v] != nil:
		return s.levels[v], nil
	case s.busy[v]:
		return nil, fmt.Errorf("the settings make %s depend on itself; a policy cannot read its own effects", p.model.variables[v].Name)
	case p.steps > maxTermSize:
		return nil, errIntricate
	}
	s.busy[v] = true
	if set := s.settings[v]; set.value != nil {
		level, err = p.asLevel(v, set.value, world{s, set.base, v})
	} else {
		level, err = p.natural(v, s)
	}
	s.levels[v] = level
	return level, err
}

// natural returns a variable's response to its parents in a submodel.
func (p *individual) natural(v int, s *submodel) (*term, error) {
	if v < p.model.inputs {
		p.usedArm = true
		return p.integer(p.inputLevels[v]), nil
	}
	variable := p.model.variables[v]
	parents := make([]*term, len(variable.parents))
	for i, parent := range variable.parents {
		var err error
		if parents[i], err = p.level(parent, s); err != nil {
			return nil, err
		}
	}
	var respond func(i, setting int) *term
	respond = func(i, setting int) *term {
		if i == len(parents) {
			return p.slot(variable.firstSlot + setting)
		}
		n := len(p.model.variables[variable.parents[i]].Levels)
		if parents[i].isConstant() {
			return respond(i+1, setting*n+int(parents[i].rounded))
		}
		entries := make([]*term, n)
		for level := range entries {
			entries[level] = respond(i+1, setting*n+level)
		}
		return p.pick(parents[i], entries)
	}
	return respond(0, 0), nil
}
