package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// A script writes lines that must not be wrapped, and keeps the first error.
type script struct {
	w   io.Writer
	err error
}

func (s *script) linef(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.w, format+"\n", args...)
	}
}

// formulasPreamble says, in sentences of plain text, when the formulas hold.
func formulasPreamble(d *iv.Derivation) []string {
	lines := []string{"Nothing is assumed beyond the model."}
	if len(d.Assumptions) > 0 {
		lines[0] = "Assumed of everyone: " + strings.Join(d.Assumptions, "; ") + "."
	}
	if d.Relaxed != "" {
		lines = append(lines, "These are outer bounds, valid but perhaps wide: "+d.Relaxed+".")
	}
	return lines
}

// implicationsHeading introduces the inequalities and equalities.
func implicationsHeading(d *iv.Derivation) string {
	switch none := len(d.Inequalities)+len(d.Equalities) == 0; {
	case none && d.Relaxed != "":
		return "The relaxed model fits every table."
	case none:
		return "The model fits every table, so it cannot be tested."
	case d.Relaxed != "":
		return "The bounds apply, and the relaxed model fits, exactly when:"
	}
	return "The bounds apply, and the model fits, exactly when:"
}

func boundsHeading(d *iv.Derivation) string {
	if d.Status == bounds.Outer {
		return "Outer bounds on"
	}
	return "Sharp bounds on"
}

// eachImplication visits the inequalities, then the equalities, as two sides and a relation.
func eachImplication(d *iv.Derivation, visit func(left bounds.Formula, relation string, right bounds.Formula)) {
	for _, f := range d.Inequalities {
		minus, plus := f.Sides()
		visit(minus, "<=", plus)
	}
	for _, f := range d.Equalities {
		minus, plus := f.Sides()
		visit(plus, "=", minus)
	}
}

// WriteFormulas writes a derivation as text, with one term to a line.
func WriteFormulas(w io.Writer, d *iv.Derivation) error {
	s, names := &script{w: w}, d.Names()
	for i, name := range names {
		names[i] = page.Printable(name)
	}
	for _, line := range formulasPreamble(d) {
		s.linef("%s", page.Printable(line))
	}
	list := func(end, extreme string, terms []bounds.Formula) {
		if len(terms) == 1 {
			s.linef("\nThe %s bound is", end)
		} else {
			s.linef("\nThe %s bound is the %s of", end, extreme)
		}
		for i, term := range terms {
			s.linef("  %*d.  %s", len(fmt.Sprint(len(terms))), i+1, term.Text(names))
		}
	}
	for _, b := range d.Bounds {
		s.linef("\n%s %s", boundsHeading(d), page.Printable(b.Query))
		list("lower", "greatest", b.Lower)
		list("upper", "least", b.Upper)
		if b.Denominator != nil {
			s.linef("\nBoth are divided by this, and are undefined if it is zero:\n  %s", b.Denominator.Text(names))
		}
	}
	s.linef("\n%s", implicationsHeading(d))
	eachImplication(d, func(left bounds.Formula, relation string, right bounds.Formula) {
		s.linef("  %s %s %s", left.Text(names), relation, right.Text(names))
	})
	return s.err
}
