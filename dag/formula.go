package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ivbounds/ivbounds/internal/plain"

	"github.com/ivbounds/ivbounds/query"
)

// MaxFormulaTerms is the most probabilities and sums in a formula that is written out.
const MaxFormulaTerms = 20_000

// A Formula gives a causal probability in terms of the joint distribution of
// the measured variables, among those selected.
type Formula struct {
	// Symbols are the values that the formula's factors refer to by position.
	// Those that are free in Product and not constants are its arguments: the
	// values of the outcomes, treatments and conditions.
	Symbols []Symbol
	Product Product
	// Do has the treatments' values, in a formula from [Graph.IdentifyTerms].
	Do []query.Setting
	// Zero is set, and Product is empty, for a counterfactual event that contradicts itself.
	Zero bool
	// of, do and given are the symbols on the left-hand side.
	of, do, given []int
	// selected are the variables that are 1 in every probability on the right, and givenSelected on the left.
	selected, givenSelected []string
	// counterfactual, if set, is the left-hand side, and of has a symbol for each of its terms that lacks a value.
	counterfactual *Counterfactual
}

// A Symbol is a value of a variable.
type Symbol struct {
	Variable string
	// Constant is the level that an intervention sets, or nil.
	Constant query.Expr
}

// A Product multiplies the factors Above and divides by those Below. The empty product is 1.
type Product struct{ Above, Below []*Factor }

// A Kind is a kind of [Factor].
type Kind int

// The kinds of factor.
const (
	Conditional Kind = iota // P(Symbol | Given)
	Sum                     // the sum of Body over the values of Symbol
	Kernel                  // Body, a quotient that is known to be a probability
)

// A Factor is a part of a formula. Equal factors are the same pointer, and none may be modified.
type Factor struct {
	Kind   Kind
	Symbol int
	Given  []int
	Body   Product
	// Free lists the symbols that the factor depends on, in ascending order.
	Free []int

	id, size int
	divides  bool
}

// Free returns the symbols that the product depends on, in ascending order.
func (p Product) Free() []int {
	var free []int
	for _, f := range slices.Concat(p.Above, p.Below) {
		free = append(free, f.Free...)
	}
	return merge(free)
}

func (p Product) size() int {
	size := 0
	for _, f := range slices.Concat(p.Above, p.Below) {
		size += f.size
	}
	return size
}

// Long reports whether the formula is past [MaxFormulaTerms], so that String
// and LaTeX give only its left-hand side.
func (f *Formula) Long() bool { return f.Product.size() > MaxFormulaTerms }

// String writes the equation, as in P(y | do(x)) = Σ_{z} P(z) P(y | z, x).
func (f *Formula) String() string { return f.write(plainText) }

// LaTeX writes the equation for LaTeX's mathematics mode, with amsmath.
func (f *Formula) LaTeX() string { return f.write(latex) }

// A notation holds the format strings of one way to write formulas.
type notation struct {
	name, text                          func(string) string
	bar, do, sum, group, quotient, dots string
	space                               string
}

var (
	plainText = notation{
		name: quote, text: func(s string) string { return s },
		bar: " | ", do: "do(%s)", sum: "Σ_{%s} %s", group: "[%s]", quotient: "[%s] / [%s]", dots: "…", space: " ",
	}
	latex = notation{
		name: latexName, text: latexText,
		bar: ` \mid `, do: `\mathrm{do}(%s)`, sum: `\sum_{%s} %s`, group: `\left[%s\right]`, quotient: `\frac{%s}{%s}`, dots: `\cdots`, space: `\, `,
	}
)

// latexName writes a letter and its number as x_{1}, and any other name as text.
func latexName(name string) string {
	switch stem := strings.TrimRight(name, "0123456789"); {
	case len(stem) != 1 || !unicode.IsLetter(rune(stem[0])):
		return latexText(name)
	case stem == name:
		return name
	default:
		return stem + "_{" + name[1:] + "}"
	}
}

func latexText(text string) string { return `\text{` + plain.LaTeX(text) + `}` }

type writer struct {
	notation
	f *Formula
	// names has the current spelling of each symbol; primes counts its enclosing uses.
	bare, names []string
	primes      []int
}

func (f *Formula) write(n notation) string {
	w := &writer{notation: n, f: f, primes: make([]int, len(f.Symbols))}
	var variables []string
	for _, s := range f.Symbols {
		if s.Constant == nil {
			variables = append(variables, s.Variable)
		}
	}
	for _, value := range valueNames(variables) {
		w.bare = append(w.bare, n.name(value))
	}
	for _, s := range f.Symbols[len(variables):] {
		w.bare = append(w.bare, n.name(s.Variable)+"="+n.text(s.Constant.String()))
	}
	w.names = slices.Clone(w.bare)
	for _, s := range slices.Concat(f.of, f.do, f.given) {
		w.primes[s] = 1
	}
	if f.Zero {
		return w.left() + " = 0"
	}
	if f.Long() {
		return w.left() + " = " + n.dots
	}
	return w.left() + " = " + w.product(f.Product)
}

func (w *writer) list(symbols []int) string {
	return joinMapped(symbols, ", ", func(s int) string { return w.names[s] })
}

func (w *writer) probability(of string, conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" })
	if len(conditions) > 0 {
		of += w.bar + strings.Join(conditions, ", ")
	}
	return "P(" + of + ")"
}

func (w *writer) left() string {
	f := w.f
	if c := f.counterfactual; c != nil {
		var events []string
		symbols := f.of
		for _, t := range slices.Concat(c.Of, c.Given) {
			event := w.text(t.String())
			if t.Value == nil {
				event += "=" + w.names[symbols[0]]
				symbols = symbols[1:]
			}
			events = append(events, event)
		}
		return w.probability(strings.Join(events[:len(c.Of)], ", "), events[len(c.Of):]...)
	}
	do := ""
	if len(f.do) > 0 {
		do = fmt.Sprintf(w.do, w.list(f.do))
	}
	return w.probability(w.list(f.of), do, w.list(f.given), w.ones(f.givenSelected))
}

// ones writes that some variables are 1.
func (w *writer) ones(variables []string) string {
	return joinMapped(variables, ", ", func(name string) string { return w.name(name) + "=1" })
}

func (w *writer) product(p Product) string {
	if len(p.Below) > 0 {
		return fmt.Sprintf(w.quotient, w.factors(p.Above), w.factors(p.Below))
	}
	return w.factors(p.Above)
}

// factors writes the probabilities in causal order, and then the rest.
func (w *writer) factors(factors []*Factor) string {
	factors = slices.SortedStableFunc(slices.Values(factors), func(f, g *Factor) int {
		return cmp.Or(cmp.Compare(f.Kind, g.Kind), cmp.Compare(f.Symbol, g.Symbol))
	})
	var parts []string
	for len(factors) > 0 {
		f := factors[0]
		factors = factors[1:]
		switch {
		case f.Kind == Conditional:
			// P(a | c) P(b | a, c) is P(a, b | c).
			heads := []int{f.Symbol}
			for last := f; len(factors) > 0 && factors[0].Kind == Conditional && slices.Equal(factors[0].Given, last.Free); {
				last, factors = factors[0], factors[1:]
				heads = append(heads, last.Symbol)
			}
			parts = append(parts, w.probability(w.list(heads), w.list(f.Given), w.ones(w.f.selected)))
		case f.Kind == Kernel && (len(f.Body.Below) > 0 || len(factors) == 0):
			parts = append(parts, w.product(f.Body))
		case f.Kind == Kernel:
			parts = append(parts, fmt.Sprintf(w.group, w.product(f.Body)))
		case len(factors) > 0:
			parts = append(parts, fmt.Sprintf(w.group, w.sumOf(f)))
		default:
			parts = append(parts, w.sumOf(f))
		}
	}
	return cmp.Or(strings.Join(parts, w.space), "1")
}

// sumOf writes a sum, under one sign with those that it alone encloses.
func (w *writer) sumOf(f *Factor) string {
	var over []int
	body := alone(f)
	for f != nil {
		s := f.Symbol
		outer := w.names[s]
		w.names[s] = w.bare[s] + strings.Repeat("'", w.primes[s])
		w.primes[s]++
		defer func() { w.names[s] = outer; w.primes[s]-- }()
		rest := slices.DeleteFunc(slices.Clone(body.Above), func(other *Factor) bool { return other == f })
		over, body = append(over, s), Product{append(rest, f.Body.Above...), f.Body.Below}
		f = onlySum(body)
		if f != nil && w.primes[f.Symbol] > 0 {
			break
		}
	}
	return fmt.Sprintf(w.sum, w.list(over), w.product(body))
}

// onlySum returns the one factor of p that is not a probability, if it is a sum.
func onlySum(p Product) *Factor {
	others := slices.DeleteFunc(slices.Clone(p.Above), func(f *Factor) bool { return f.Kind == Conditional })
	if len(p.Below) == 0 && len(others) == 1 && others[0].Kind == Sum {
		return others[0]
	}
	return nil
}
