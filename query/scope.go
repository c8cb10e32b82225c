package query

import (
	"fmt"
	"slices"
	"strings"
)

// A Variable is a name that an expression may use.
type Variable struct {
	Name string
	// Aliases are other names for it, such as a column's. The tree holds Name.
	Aliases []string
	// Levels are the labels that a [Label] may have.
	Levels []string
}

// A Scope is the set of valid names. The nil Scope accepts any name as a
// variable, and any quoted text beside a variable as a label.
type Scope struct {
	variables []Variable
	index     map[string]int
}

// NewScope returns the scope of these variables. A name wins over an alias.
func NewScope(variables ...Variable) *Scope {
	s := &Scope{variables: variables, index: make(map[string]int, len(variables))}
	for i, v := range variables {
		for _, alias := range v.Aliases {
			s.index[alias] = i
		}
	}
	for i, v := range variables {
		s.index[v.Name] = i
	}
	return s
}

// Names returns a scope of variables without labels.
func Names(names ...string) *Scope {
	variables := make([]Variable, len(names))
	for i, name := range names {
		variables[i].Name = name
	}
	return NewScope(variables...)
}

// declares reports whether name is exactly a name or an alias.
func (s *Scope) declares(name string) bool {
	if s == nil {
		return false
	}
	_, ok := s.index[name]
	return ok
}

// Find returns the scope's spelling of a name or alias, as [Parse] would read it.
func (s *Scope) Find(name string) (string, bool) { return s.find(name, true) }

// find looks a name up. With anyCase, a sole match in another case will do.
func (s *Scope) find(name string, anyCase bool) (string, bool) {
	if s == nil {
		return name, true
	}
	if i, ok := s.index[name]; ok {
		return s.variables[i].Name, true
	}
	if !anyCase {
		return "", false
	}
	same := func(other string) bool { return strings.EqualFold(name, other) }
	var matches []string
	for _, v := range s.variables {
		if same(v.Name) || slices.ContainsFunc(v.Aliases, same) {
			matches = append(matches, v.Name)
		}
	}
	if len(matches) != 1 {
		return "", false
	}
	return matches[0], true
}

func (s *Scope) levels(name string) []string {
	if !s.declares(name) {
		return nil
	}
	return s.variables[s.index[name]].Levels
}

// level finds a variable's label, without regard to case or surrounding spaces.
func (s *Scope) level(name, label string) (string, bool) {
	levels := s.levels(name)
	if slices.Contains(levels, label) {
		return label, true
	}
	for _, level := range levels {
		if strings.EqualFold(level, strings.TrimSpace(label)) {
			return level, true
		}
	}
	return "", false
}

// String lists the valid names.
func (s *Scope) String() string {
	if s == nil {
		return "any"
	}
	names := make([]string, len(s.variables))
	for i, v := range s.variables {
		names[i] = QuoteName(v.Name)
		for _, alias := range v.Aliases {
			if alias != v.Name && s.index[alias] == i {
				names[i] += " (or " + QuoteName(alias) + ")"
			}
		}
	}
	return list(names)
}

// list joins items, cutting a long list short.
func list(items []string) string {
	const most = 40
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
