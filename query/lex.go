package query

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken      tokenKind = iota
	symbolToken             // an operator or punctuation, in its plain spelling
	numberToken             // a decimal number
	wordToken               // a bare name or label
	quotedToken             // a label or a name, in quotes
	backtickToken           // a name in backticks
)

type token struct {
	kind       tokenKind
	text       string
	start, end int
}

func (t token) isName() bool { return t.kind >= wordToken }

// symbols pairs each spelling with the plain one, longest first. The
// typographic ones arrive when a formula is pasted from a paper.
var symbols = [...][2]string{
	{"==", "="}, {"!=", "!="}, {"<>", "!="}, {"<=", "<="}, {">=", ">="}, {"&&", "&&"}, {"||", "||"},
	{"(", "("}, {")", ")"}, {",", ","}, {"=", "="}, {"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"},
	{"<", "<"}, {">", ">"}, {"!", "!"}, {"|", "|"}, {"[", "["}, {"]", "]"}, {"&", "&&"},
	{"≤", "<="}, {"≥", ">="}, {"≠", "!="}, {"−", "-"}, {"–", "-"}, {"×", "*"}, {"∣", "|"},
}

func closingQuote(open rune) (string, bool) {
	switch open {
	case '"', '\'', '`':
		return string(open), true
	case '“':
		return "”", true
	case '‘':
		return "’", true
	}
	return "", false
}

func inWord(r rune) bool {
	return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

func wordLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, inWord)) }

// numberLength measures the decimal number that starts text, if one does.
func numberLength(text string) int {
	skipDigits := func(i int) int {
		for i < len(text) && '0' <= text[i] && text[i] <= '9' {
			i++
		}
		return i
	}
	n := skipDigits(0)
	if n < len(text) && text[n] == '.' {
		n = skipDigits(n + 1)
	}
	if n == 0 || text[:n] == "." {
		return 0
	}
	if n+1 < len(text) && (text[n] == 'e' || text[n] == 'E') {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if end := skipDigits(digits); end > digits {
			return end
		}
	}
	return n
}

// scan reads the token at or after offset.
func (p *parser) scan(offset int) token {
	rest := strings.TrimLeftFunc(p.text[offset:], unicode.IsSpace)
	start := len(p.text) - len(rest)
	if rest == "" {
		return token{endToken, "", start, start}
	}
	// A label such as 10mg starts like a number.
	number, word := numberLength(rest), wordLength(rest)
	switch {
	case number > 0 && number >= word:
		return token{numberToken, rest[:number], start, start + number}
	case word > 0:
		return token{wordToken, rest[:word], start, start + word}
	}
	for _, s := range symbols {
		if strings.HasPrefix(rest, s[0]) {
			return token{symbolToken, s[1], start, start + len(s[0])}
		}
	}
	first, size := utf8.DecodeRuneInString(rest)
	quote, ok := closingQuote(first)
	if !ok {
		p.fail(start, "%q has no meaning here; the operators are + - * / = != < <= > >= && || !", first)
	}
	kind := quotedToken
	if first == '`' {
		kind = backtickToken
	}
	// A doubled quote stands for itself.
	for at := size; ; at += len(quote) {
		n := strings.Index(rest[at:], quote)
		if n < 0 {
			p.fail(start, "this quote is never closed")
		}
		at += n + len(quote)
		if !strings.HasPrefix(rest[at:], quote) {
			return token{kind, strings.ReplaceAll(rest[size:at-len(quote)], quote+quote, quote), start, start + at}
		}
	}
}
