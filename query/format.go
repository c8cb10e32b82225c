package query

import (
	"slices"
	"strconv"
	"strings"
)

// Levels of precedence, loosest first.
const (
	orLevel = iota + 1
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	prefixLevel
)

func (op Op) precedence() int {
	switch op {
	case Or:
		return orLevel
	case And:
		return andLevel
	case Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual:
		return comparisonLevel
	case Add, Sub:
		return sumLevel
	case Mul, Div:
		return productLevel
	}
	return 0
}

// String writes a decimal if the number has one, and otherwise a fraction.
func (n Number) String() string {
	digits, exact := n.Value.FloatPrec()
	if !exact {
		return n.Value.String()
	}
	text := n.Value.FloatString(digits)
	if len(text) <= maxDigits/4 {
		return text
	}
	// Written in full, a power of ten could be too long to read back.
	whole := strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")
	significant := strings.TrimRight(whole, "0")
	exponent := len(whole) - len(significant) - digits
	if max(exponent, -exponent) > maxExponent {
		return text
	}
	return strings.Repeat("-", strings.Count(text, "-")) + significant + "e" + strconv.Itoa(exponent)
}

// String writes the label in quotes.
func (l Label) String() string { return quote(l.Text, `"`) }

// String writes the variable with its settings.
func (v Var) String() string { return format(v) }

// String writes the operator and its operand.
func (u Unary) String() string { return format(u) }

// String writes the operation with only the brackets that it needs.
func (b Binary) String() string { return format(b) }

// String writes the function and its arguments.
func (c Call) String() string { return format(c) }

// String writes P(…) or E[…].
func (e Expect) String() string { return format(e) }

// String writes the setting as X=1 or M(X=0).
func (s Setting) String() string {
	var w writer
	w.setting(s)
	return w.String()
}

// QuoteName writes a variable's name, in backticks unless it is a plain word.
func QuoteName(name string) string {
	if name == "" || wordLength(name) < len(name) || numberLength(name) > 0 ||
		strings.EqualFold(name, "true") || strings.EqualFold(name, "false") {
		return quote(name, "`")
	}
	return name
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// keywords mean something else before a bracket.
var keywords = []string{"P", "Pr", "E", "Cov", "Var", "do", "ifelse", "min", "max", "logistic"}

type writer struct{ strings.Builder }

func format(e Expr) string {
	var w writer
	w.expr(e, orLevel)
	return w.String()
}

func level(e Expr) int {
	switch e := e.(type) {
	case Binary:
		return e.Op.precedence()
	case Number:
		if _, exact := e.Value.FloatPrec(); !exact {
			return productLevel
		}
	}
	return prefixLevel
}

// expr writes e, in brackets if it binds less tightly than lowest.
func (w *writer) expr(e Expr, lowest int) {
	if level(e) < lowest {
		w.WriteByte('(')
		defer w.WriteByte(')')
	}
	switch e := e.(type) {
	case Number, Label:
		w.WriteString(e.String())
	case Var:
		w.variable(e)
	case Unary:
		w.WriteString(string(e.Op))
		w.expr(e.Operand, prefixLevel)
	case Binary:
		w.binary(e)
	case Call:
		w.WriteString(e.Func)
		bracketed(w, e.Args, func(arg Expr) { w.expr(arg, orLevel) })
	case Expect:
		w.expect(e)
	}
}

func bracketed[T any](w *writer, items []T, write func(T)) {
	w.WriteByte('(')
	for i, item := range items {
		if i > 0 {
			w.WriteString(", ")
		}
		write(item)
	}
	w.WriteByte(')')
}

func (w *writer) variable(v Var) {
	if len(v.Do) > 0 && slices.Contains(keywords, v.Name) {
		w.WriteString(quote(v.Name, "`"))
	} else {
		w.WriteString(QuoteName(v.Name))
	}
	if len(v.Do) > 0 {
		bracketed(w, v.Do, w.setting)
	}
}

func (w *writer) setting(s Setting) {
	if v, ok := s.Value.(Var); ok && v.Name == s.Name && len(v.Do) > 0 {
		w.variable(v)
		return
	}
	w.WriteString(QuoteName(s.Name) + "=")
	w.expr(s.Value, sumLevel)
}

func (w *writer) binary(b Binary) {
	left, right := b.Op.precedence(), b.Op.precedence()+1
	if b.Op.IsComparison() {
		left = right
		if u, ok := b.Left.(Unary); ok && u.Op == Not {
			left = prefixLevel + 1
		}
	}
	w.expr(b.Left, left)
	if _, isVar := b.Left.(Var); (b.Op == Equal && isVar) || b.Op == Mul {
		w.WriteString(string(b.Op))
	} else {
		w.WriteString(" " + string(b.Op) + " ")
	}
	w.expr(b.Right, right)
}

// events writes a conjunction of events with commas.
func (w *writer) events(e Expr) {
	if b, ok := e.(Binary); ok && b.Op == And && IsEvent(b.Left) && IsEvent(b.Right) {
		w.events(b.Left)
		w.WriteString(", ")
		e = b.Right
	}
	w.expr(e, orLevel)
}

func (w *writer) expect(e Expect) {
	if e.Probability {
		w.WriteString("P(")
		w.events(e.Of)
		defer w.WriteByte(')')
	} else {
		w.WriteString("E[")
		w.expr(e.Of, orLevel)
		defer w.WriteByte(']')
	}
	separator := " | "
	if len(e.Do) > 0 {
		w.WriteString(" | do")
		bracketed(w, e.Do, w.setting)
		separator = ", "
	}
	if e.Given != nil {
		w.WriteString(separator)
		w.events(e.Given)
	}
}
