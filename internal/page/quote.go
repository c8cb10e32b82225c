package page

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Printable replaces the characters that would move a terminal's cursor or
// reorder its text: white space becomes a space, and the rest are spelt out.
func Printable(s string) string {
	if !strings.ContainsFunc(s, isControl) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case !isControl(r):
			b.WriteRune(r)
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// PrintableLines is [Printable] for text whose line breaks are its own.
func PrintableLines(s string) string {
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 &&
		(r == unicode.ReplacementChar || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

var decimalNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
})

// SpreadsheetText returns a CSV field that a spreadsheet will not run as a
// formula, by putting an apostrophe before one that it would. Numbers,
// negative ones included, are left alone.
func SpreadsheetText(s string) string {
	s = Printable(s)
	start := strings.TrimSpace(s)
	if start == "" || !strings.ContainsAny(start[:1], "=+-@") || decimalNumber().MatchString(start) {
		return s
	}
	return "'" + s
}

var latexEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`,
		`_`, `\_`, `^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`,
		`<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`)
})

// LaTeXText escapes s for LaTeX's text mode. In a formula, put it in \text{}.
func LaTeXText(s string) string { return latexEscapes().Replace(Printable(s)) }

// RString returns s as an R string literal, in ASCII.
func RString(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == 0: // R strings cannot hold it
			b.WriteString(`\\x00`)
		case r < ' ' || r > '~':
			fmt.Fprintf(&b, `\U{%x}`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
