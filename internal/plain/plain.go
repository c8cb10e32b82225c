// Package plain makes users' labels safe to print and breaks text into lines.
package plain

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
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

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && (r == unicode.ReplacementChar ||
		unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point))
}

// Wrap breaks s at spaces into lines no wider than width, as measure sees
// them. A word that is wider stays whole.
func Wrap[W int | float64](s string, width W, measure func(string) W) []string {
	if measure(s) <= width {
		return []string{s}
	}
	var lines []string
	var used W
	line, space := "", measure(" ")
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ' ' }) {
		switch size := measure(word); {
		case line == "":
			line, used = word, size
		case used+space+size <= width:
			line, used = line+" "+word, used+space+size
		default:
			lines = append(lines, line)
			line, used = word, size
		}
	}
	return append(lines, line)
}

// Fit is [Wrap] for a space with hard edges: it breaks words that are too wide.
func Fit[W int | float64](s string, width W, measure func(string) W) []string {
	var lines []string
	for _, line := range Wrap(s, width, measure) {
		var used W
		start := 0
		for i, r := range line {
			size := measure(string(r))
			if used += size; used > width && i > start {
				lines = append(lines, line[start:i])
				start, used = i, size
			}
		}
		lines = append(lines, line[start:])
	}
	return lines
}

// Columns is the number of terminal cells that s fills.
func Columns(s string) int { return displaywidth.String(s) }
