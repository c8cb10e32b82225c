package query

import (
	"math/big"
	"strconv"
	"strings"
)

// A word is a name whose neighbour will tell whether it is a variable or a
// label. None is left in a finished tree.
type word struct {
	Expr
	token
}

// variable returns the scope's name for t, or fails with the valid names and a hint.
func (p *parser) variable(t token, hint string) string {
	name, ok := p.scope.find(t.text, !p.formula)
	if !ok {
		if numberLength(t.text) > 0 && t.kind == wordToken {
			hint = "; a product needs *, as in 2*X"
		}
		p.fail(t.start, "unknown name %.80q; the variables are %v%s", t.text, p.scope, hint)
	}
	return name
}

// resolve reads a word that has no variable beside it.
func (p *parser) resolve(e Expr) Expr {
	w, ok := e.(word)
	if !ok {
		return e
	}
	if n, ok := p.truth(w); ok {
		return n
	}
	return Var{Name: p.variable(w.token, "")}
}

func (p *parser) truth(w word) (Expr, bool) {
	switch {
	case w.kind != wordToken || p.scope.declares(w.text):
	case strings.EqualFold(w.text, "true"):
		return Number{big.NewRat(1, 1)}, true
	case strings.EqualFold(w.text, "false"):
		return Number{new(big.Rat)}, true
	}
	return nil, false
}

// beside reads e, which is compared with or assigned to neighbour.
func (p *parser) beside(neighbour, e Expr) Expr {
	v, isVar := neighbour.(Var)
	w, isWord := e.(word)
	if !isVar || !isWord || w.kind == backtickToken {
		return p.resolve(e)
	}
	if p.scope == nil && w.kind == quotedToken {
		return Label{w.text}
	}
	if label, ok := p.scope.level(v.Name, w.text); ok {
		// With levels N and Y, Y=Y can only mean the label, but Y(X=1)=Y can mean either.
		name, _ := p.scope.find(w.text, false)
		if w.kind == wordToken && name != "" && (name != v.Name || len(v.Do) > 0) {
			p.fail(w.start, "%s is both a variable and a level of %s: write %q for the level, or `%s` for the variable",
				w.text, QuoteName(v.Name), w.text, w.text)
		}
		return Label{label}
	}
	if n, ok := p.truth(w); ok {
		return n
	}
	var labels []string
	for _, level := range p.scope.levels(v.Name) {
		labels = append(labels, strconv.Quote(level))
	}
	if labels == nil {
		return p.resolve(e)
	}
	return Var{Name: p.variable(w.token, ", and the levels of "+QuoteName(v.Name)+" are "+list(labels))}
}

// compare joins two sides, either of which may be a label of the other.
func (p *parser) compare(op Op, left, right Expr) Expr {
	if w, ok := left.(word); ok {
		_, named := p.scope.find(w.text, !p.formula)
		_, rightIsVar := right.(Var)
		if rightIsVar || !named {
			if other, ok := right.(word); ok && !p.scope.declares(other.text) {
				p.resolve(left) // blame the left side if neither is known
			}
			right = p.resolve(right)
			if w.kind == wordToken && p.scope.declares(w.text) {
				return Binary{op, p.resolve(left), right}
			}
			return Binary{op, p.beside(right, left), right}
		}
	}
	left = p.resolve(left)
	return Binary{op, left, p.beside(left, right)}
}
