package query

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Limits on an expression.
const (
	// MaxLength is the most bytes in an expression.
	MaxLength = 100_000
	// maxNesting is the deepest that brackets and prefixes may nest.
	maxNesting = 500

	maxExponent = 999
	maxDigits   = 400
)

// Parse reads a query or an assumption. A name matches in any case if that
// leaves one reading; the tree has the scope's spelling of names and labels.
// A negated number, or a fraction of two integers, becomes one [Number].
// The error is an [*Error].
func Parse(text string, scope *Scope) (Expr, error) {
	p := parser{text: text, scope: scope}
	var e Expr
	if err := p.run(func() { e = p.expression() }); err != nil {
		return nil, err
	}
	return e, nil
}

// ParseFormulas reads the formulas of a model, separated by commas. They have
// no probabilities or counterfactuals, and their names must match in case.
// The error is an [*Error].
func ParseFormulas(text string, scope *Scope) ([]Expr, error) {
	p := parser{text: text, scope: scope, formula: true}
	var formulas []Expr
	if err := p.run(func() { formulas = p.expressions() }); err != nil {
		return nil, err
	}
	return formulas, nil
}

// A parser descends recursively, and unwinds from a mistake by a panic that run recovers.
type parser struct {
	text    string
	scope   *Scope
	formula bool

	next     token
	depth    int
	inExpect bool
}

func (p *parser) run(parse func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	if len(p.text) > MaxLength {
		p.fail(0, "the expression is past the limit of %d characters", MaxLength)
	}
	p.advance()
	parse()
	if p.at("|") {
		p.fail(p.next.start, `"|" means "given" and belongs inside P(…) or E[…]; for "or", write ||`)
	}
	if p.next.kind != endToken {
		p.expected("an operator or the end")
	}
	return nil
}

func (p *parser) fail(offset int, format string, args ...any) {
	panic(&Error{Text: p.text, Offset: offset, Cause: fmt.Sprintf(format, args...)})
}

func (p *parser) expected(what string) {
	if p.next.kind == endToken {
		p.fail(p.next.start, "expected %s, but the text ends", what)
	}
	p.fail(p.next.start, "expected %s, not %.40q", what, p.text[p.next.start:p.next.end])
}

func (p *parser) advance() token {
	t := p.next
	p.next = p.scan(t.end)
	return t
}

func (p *parser) at(symbol string) bool { return p.next.kind == symbolToken && p.next.text == symbol }

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected(strconv.Quote(symbol))
	}
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxNesting {
		p.fail(p.next.start, "the expression is nested past the limit of %d levels", maxNesting)
	}
}

// operator returns the next token as an operator; its precedence is 0 if it is none.
func (p *parser) operator() Op {
	switch {
	case p.next.kind == symbolToken:
		return Op(p.next.text)
	case p.next.kind == wordToken && strings.EqualFold(p.next.text, "and"):
		return And
	case p.next.kind == wordToken && strings.EqualFold(p.next.text, "or"):
		return Or
	}
	return ""
}

func (p *parser) expression() Expr { return p.resolve(p.binary(orLevel)) }

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

// binary reads operators of at least this precedence. The result may be a bare word.
func (p *parser) binary(lowest int) Expr {
	negated := p.at("!")
	left := p.unary()
	for compared := false; p.operator().precedence() >= lowest; negated = false {
		op := p.operator()
		at := p.advance().start
		right := p.binary(op.precedence() + 1)
		switch {
		case !op.IsComparison():
			left = combine(op, p.resolve(left), p.resolve(right))
		case compared:
			p.fail(at, "comparisons do not chain: write a < b && b < c")
		case negated:
			// C and R disagree on how far the ! reaches.
			p.fail(at, "a comparison after ! can be read two ways: write !(a %s b) or (!a) %s b", op, op)
		default:
			left = p.compare(op, left, right)
		}
		compared = op.IsComparison()
	}
	return left
}

func combine(op Op, left, right Expr) Expr {
	a, aIsNumber := left.(Number)
	b, bIsNumber := right.(Number)
	if op == Div && aIsNumber && bIsNumber && a.Value.IsInt() && b.Value.IsInt() && b.Value.Sign() != 0 {
		return Number{new(big.Rat).Quo(a.Value, b.Value)}
	}
	return Binary{op, left, right}
}

func (p *parser) unary() Expr {
	p.descend()
	defer func() { p.depth-- }()
	switch {
	case p.accept("!"):
		return Unary{Not, p.resolve(p.unary())}
	case p.accept("+"):
		return p.resolve(p.unary())
	case p.accept("-"):
		operand := p.resolve(p.unary())
		if n, ok := operand.(Number); ok {
			return Number{new(big.Rat).Neg(n.Value)}
		}
		return Unary{Sub, operand}
	case p.accept("("):
		e := p.expression()
		p.expect(")")
		return e
	case p.next.kind == numberToken:
		return p.number(p.advance())
	case !p.next.isName():
		p.expected(`a number, a name or "("`)
	}
	name := p.advance()
	if p.at("(") || p.at("[") {
		return p.application(name)
	}
	return word{token: name}
}

func (p *parser) number(t token) Expr {
	if n, err := strconv.ParseInt(t.text, 10, 64); err == nil {
		return Number{new(big.Rat).SetInt64(n)}
	}
	digits, exponent, scaled := strings.Cut(strings.ToLower(t.text), "e")
	power, err := strconv.Atoi(exponent)
	if len(digits) > maxDigits || (scaled && (err != nil || power > maxExponent || power < -maxExponent)) {
		p.fail(t.start, "this number is past the limit of %d digits and an exponent of %d", maxDigits, maxExponent)
	}
	value, _ := new(big.Rat).SetString(t.text)
	return Number{value}
}

// application reads what follows a name and a bracket. A variable may be
// called P or E: within P(…) or E[…], round brackets then give its settings.
func (p *parser) application(name token) Expr {
	declared := p.scope.declares(name.text)
	if name.kind == wordToken {
		switch name.text {
		case "ifelse", "min", "max", "logistic":
			return p.call(name)
		case "P", "Pr", "E", "Cov", "Var":
			if !p.formula && (!declared || !p.inExpect || p.at("[")) {
				return p.expectation(name)
			}
		case "do":
			if !p.formula && !declared {
				p.fail(name.start, "do(…) belongs after the bar, as in P(Y=1 | do(X=1))")
			}
		}
	}
	if p.formula {
		p.fail(name.start, "%.40q is not a function; the functions are ifelse, min, max and logistic", name.text)
	}
	return Var{p.variable(name, "; a probability is P(…) and a mean is E[…]"), p.settings(nil)}
}

func (p *parser) call(name token) Expr {
	p.expect("(")
	args := p.expressions()
	p.expect(")")
	switch {
	case name.text == "ifelse" && len(args) != 3:
		p.fail(name.start, "ifelse takes a condition and two values, not %d arguments", len(args))
	case name.text == "logistic" && len(args) != 1:
		p.fail(name.start, "logistic takes one argument, not %d", len(args))
	case name.text != "logistic" && len(args) < 2:
		p.fail(name.start, "%s takes two or more arguments", name.text)
	}
	return Call{name.text, args}
}

// settings reads (X=1, M(X=0)) and adds it to list.
func (p *parser) settings(list []Setting) []Setting {
	p.descend()
	defer func() { p.depth-- }()
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if !p.next.isName() {
			p.expected("a setting such as X=1")
		}
		at := p.next.start
		name := p.variable(p.advance(), "")
		if slices.ContainsFunc(list, func(s Setting) bool { return s.Name == name }) {
			p.fail(at, "%s is set twice", QuoteName(name))
		}
		switch {
		case p.at("("):
			list = append(list, Setting{name, Var{name, p.settings(nil)}})
		case p.accept("="):
			list = append(list, Setting{name, p.beside(Var{Name: name}, p.binary(orLevel))})
		default:
			p.expected(fmt.Sprintf("a value, as in %s=1", QuoteName(name)))
		}
	}
	p.expect(")")
	return list
}
