package dag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A syntaxError reports text that is not a diagram.
type syntaxError struct {
	File    string
	Line    int
	Message string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// A token is a name, or else the punctuation in mark. At the end of the text it is neither.
type token struct {
	mark, name string
	isName     bool
	line       int
}

func (t token) isEnd() bool { return !t.isName && t.mark == "" }

func (t token) String() string {
	switch {
	case t.isName:
		return quote(t.name)
	case t.isEnd():
		return "the end of the file"
	}
	return "'" + t.mark + "'"
}

// A lexer reads one token ahead. After an error it reports the end of the text.
type lexer struct {
	file, rest string
	line       int
	token      token
	err        error
}

func (l *lexer) fail(line int, format string, args ...any) {
	if l.err == nil {
		l.err = &syntaxError{l.file, line, fmt.Sprintf(format, args...)}
	}
	l.rest, l.token = "", token{line: line}
}

func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	l.line += strings.Count(taken, "\n")
	return taken
}

func (l *lexer) skipBlanks() {
	for {
		l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, unicode.IsSpace)))
		if !strings.HasPrefix(l.rest, "#") && !strings.HasPrefix(l.rest, "//") {
			return
		}
		comment, _, _ := strings.Cut(l.rest, "\n")
		l.take(len(comment))
	}
}

// next returns the current token and reads the one after it.
func (l *lexer) next() token {
	current := l.token
	l.skipBlanks()
	l.token = token{line: l.line}
	if l.rest == "" {
		return current
	}
	for _, mark := range [...]string{"<->", "->", "<-", "{", "}", "[", "]", ";", ",", "="} {
		if strings.HasPrefix(l.rest, mark) {
			l.token.mark = l.take(len(mark))
			return current
		}
	}
	r, _ := utf8.DecodeRuneInString(l.rest)
	switch {
	case current.mark == "=" && r != '"':
		l.unquotedValue()
	case r == '"':
		l.quoted()
	case nameRune(r):
		l.bare()
	case r == '-' || r == '@' || r == '<' || r == '>' || r == '→' || r == '←' || r == '↔' || r == '–' || r == '—':
		l.fail(l.line, "%q does not start an edge of a causal diagram; write ->, <- or <->", r)
	case r == utf8.RuneError || r == 0:
		l.fail(l.line, "this is not UTF-8 text; save the diagram as UTF-8")
	default:
		l.fail(l.line, "unexpected %q; put a name that holds such characters in straight double quotes", r)
	}
	return current
}

// bare reads an unquoted name. A hyphen between two of its characters is part of it.
func (l *lexer) bare() {
	end := 0
	for i, r := range l.rest {
		if nameRune(r) {
			end = i + utf8.RuneLen(r)
		} else if r != '-' || i != end {
			break
		}
	}
	l.token.name, l.token.isName = l.take(end), true
}

// unquotedValue reads what follows an '=', which may have signs, as in beta=-1.5e+2.
func (l *lexer) unquotedValue() {
	end := len(l.rest) - len(strings.TrimLeftFunc(l.rest, func(r rune) bool { return nameRune(r) || r == '-' || r == '+' }))
	if end == 0 {
		l.fail(l.line, "expected a value after '='; put one that holds other characters than letters and digits in straight double quotes")
		return
	}
	l.token.name, l.token.isName = l.take(end), true
}

func (l *lexer) quoted() {
	var name strings.Builder
	for i := 1; i < len(l.rest) && l.rest[i] != '\n'; i++ {
		switch {
		case l.rest[i] == '"':
			l.take(i + 1)
			l.token.name, l.token.isName = name.String(), true
			return
		case strings.HasPrefix(l.rest[i:], `\"`), strings.HasPrefix(l.rest[i:], `\\`):
			i++
		}
		name.WriteByte(l.rest[i])
	}
	l.fail(l.line, "a quoted name is not closed on its line; add the closing \"")
}
