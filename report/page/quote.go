package page

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/ivbounds/ivbounds/internal/plain"
)

// Printable spells out the control characters in s, so that it prints as one line of text.
func Printable(s string) string { return plain.Printable(s) }

// PrintableLines is [Printable] for text whose line breaks are its own.
func PrintableLines(s string) string {
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

var decimalNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
})

// spreadsheetText returns a CSV field that a spreadsheet will not run as a
// formula, by putting an apostrophe before one that it would. Numbers,
// negative ones included, are left alone.
func spreadsheetText(s string) string {
	s = Printable(s)
	start := strings.TrimSpace(s)
	if start == "" || !strings.ContainsAny(start[:1], "=+-@") || decimalNumber().MatchString(start) {
		return s
	}
	return "'" + s
}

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
