package scm

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ivbounds/ivbounds/query"
)

// MaxFileSize is the most bytes in a model file.
const MaxFileSize = 8 << 20

// Parse reads a model file, which has one statement on each line, in any order:
//
//	latent Frail            # not measured
//	Frail ~ bernoulli(0.3)
//	Z ~ bernoulli(0.5)
//	X = Z && !Frail
//	Y ~ bernoulli(0.4 + 0.3*X - 0.2*Frail)
//
// The distributions are bernoulli(p), categorical(p0, p1, …), normal(mean, sd)
// and uniform(a, b). A mistake on a line is an [*Error] that cites filename.
func Parse(filename string, text []byte) (*Model, error) {
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("%s is past the limit of %d MB for a model file", filename, MaxFileSize>>20)
	}
	text, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filename, err)
	}

	// Names come first, since a statement may use one that is defined further on.
	var variables, latent []Variable
	var statements []statement
	number := 0
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		number++
		s, err := readStatement(line)
		if err != nil {
			return nil, &Error{filename, number, err}
		}
		for _, name := range s.names {
			if s.latent {
				latent = append(latent, Variable{Name: name, line: number})
			}
			if s.operator != "" {
				variables, statements = append(variables, Variable{Name: name, line: number}), append(statements, s)
			}
		}
	}
	if len(variables) == 0 {
		return nil, fmt.Errorf("%s defines no variables; write statements such as Z ~ bernoulli(0.5)", filename)
	}
	scope := scopeOf(variables)
	index := make(map[string]int, len(variables))
	for v, s := range statements[:min(len(statements), maxVariables)] {
		if variables[v].Mechanism, err = s.mechanism(scope); err != nil {
			return nil, &Error{filename, variables[v].line, err}
		}
	}
	for v, variable := range variables {
		index[variable.Name] = v
	}
	for _, l := range latent {
		v, ok := index[l.Name]
		if !ok {
			return nil, &Error{filename, l.line, fmt.Errorf("%s is marked latent but never defined; the variables are %v", l.Name, scope)}
		}
		variables[v].Latent = true
	}
	return build(filename, variables)
}

// A statement is a line whose right side has not been parsed yet.
type statement struct {
	line     string
	latent   bool
	names    []string
	operator string
	// right is the offset of the right side.
	right int
}

func readStatement(line string) (statement, error) {
	line, _, _ = strings.Cut(line, "#")
	s := statement{line: strings.TrimRightFunc(line, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })}
	if s.line == "" {
		return s, nil
	}
	end := len(s.line)
	for _, operator := range []string{"~", "=", "<-"} {
		if at := strings.Index(s.line[:end], operator); at >= 0 {
			end, s.operator, s.right = at, operator, at+len(operator)
		}
	}
	start := 0
	if words := strings.Fields(s.line[:end]); len(words) > 1 && strings.EqualFold(words[0], "latent") {
		s.latent, start = true, strings.Index(s.line, words[0])+len(words[0])
	}
	if !s.latent && s.operator == "" {
		return s, s.mistake(0, `expected a statement: "X ~ distribution(…)", "X = formula" or "latent X"`)
	}
	names, err := s.formulas(start, end, nil)
	for _, name := range names {
		if v, ok := name.(query.Var); ok {
			s.names = append(s.names, v.Name)
		}
	}
	valid := err == nil && len(s.names) == len(names)
	switch {
	case s.operator == "" && !valid:
		return s, s.mistake(start, "expected names, with commas between them, after latent")
	case s.operator != "" && (!valid || len(names) > 1):
		return s, s.mistake(start, fmt.Sprintf("expected one name before %q; a name has letters, digits, dots and underscores", s.operator))
	}
	return s, nil
}

// mistake points at the first character from offset on that is not a space.
func (s statement) mistake(offset int, cause string) error {
	return &query.Error{Text: s.line, Offset: len(s.line) - len(strings.TrimLeftFunc(s.line[offset:], unicode.IsSpace)), Cause: cause}
}

// formulas parses part of the line, and places any mistake in the whole of it.
func (s statement) formulas(start, end int, scope *query.Scope) ([]query.Expr, error) {
	formulas, err := query.ParseFormulas(s.line[start:end], scope)
	if e, ok := errors.AsType[*query.Error](err); ok {
		e.Text, e.Offset = s.line, e.Offset+start
	}
	return formulas, err
}

func (s statement) mechanism(scope *query.Scope) (Mechanism, error) {
	name, _, bracket := strings.Cut(s.line[s.right:], "(")
	var m Mechanism
	var form string
	arity := 2
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "bernoulli":
		m.family, form, arity = bernoulli, "bernoulli(p)", 1
	case "categorical":
		m.family, form = categorical, "categorical(p0, p1, …)"
	case "normal":
		m.family, form = normal, "normal(mean, sd)"
	case "uniform":
		m.family, form = uniform, "uniform(a, b)"
	}
	start, end := s.right+len(name)+1, len(s.line)-1
	drawn := bracket && form != ""
	switch {
	case s.operator != "~" && drawn:
		return m, s.mistake(s.right-len(s.operator), "a distribution follows ~, not "+s.operator)
	case s.operator != "~":
		m.family, form, arity = deterministic, "one formula; a decimal is written with a point", 1
		start, end = s.right, len(s.line)
	case !drawn:
		return m, s.mistake(s.right, "expected bernoulli(p), categorical(p0, p1, …), normal(mean, sd) or uniform(a, b); a formula follows =, not ~")
	case s.line[end] != ')':
		return m, s.mistake(len(s.line), `expected the line to end with the ")" of `+form)
	}
	formulas, err := s.formulas(start, end, scope)
	if err != nil {
		return m, err
	}
	if len(formulas) < arity || len(formulas) > arity && m.family != categorical {
		return m, s.mistake(s.right, "expected "+form)
	}
	for _, f := range formulas {
		m.terms = append(m.terms, Formula(f))
	}
	return m, nil
}
