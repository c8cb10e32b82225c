package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/iv"
	"github.com/ivbounds/ivbounds/report/page"
)

// WriteFormulasR writes a derivation as a function in base R. Labels appear
// only in strings and comments.
func WriteFormulasR(w io.Writer, d *iv.Derivation) error {
	s := &script{w: w}
	names, samples := make([]string, len(d.Probabilities)), make([]string, len(d.Probabilities))
	s.linef("# Derived by ivbounds.")
	for _, line := range formulasPreamble(d) {
		s.linef("# %s", page.Printable(line))
	}
	s.linef("# Give derived_bounds a count or a probability for each of these, in order:")
	for i, p := range d.Probabilities {
		names[i], samples[i] = fmt.Sprintf("p[%d]", i+1), fmt.Sprint(p.Sample+1)
		s.linef("#   %s  %s", names[i], page.Printable(p.String()))
	}
	s.linef(`derived_bounds <- function(n) {
  if (!is.numeric(n) || length(dim(n)) > 1 || length(n) != %[1]d || !all(is.finite(n)) || any(n < 0))
    stop("n must be a plain vector of %[1]d counts or probabilities; for t <- table(z, x, y), use as.vector(aperm(t))")
  p <- as.numeric(n) / ave(as.numeric(n), c(%[2]s), FUN = sum)
  if (anyNA(p)) stop("every arm needs someone in it")
  tolerance <- 1e-13`, len(names), strings.Join(samples, ", "))
	vector := func(name string, formulas []bounds.Formula) {
		if len(formulas) == 0 {
			s.linef("  %s <- numeric(0)", name)
			return
		}
		s.linef("  %s <- c(", name)
		for _, f := range formulas[:len(formulas)-1] {
			s.linef("    %s,", f.Text(names))
		}
		s.linef("    %s)", formulas[len(formulas)-1].Text(names))
	}
	vector("inequalities", d.Inequalities)
	vector("equalities", d.Equalities)
	s.linef(`  fits <- all(inequalities >= -tolerance, abs(equalities) <= tolerance)
  row <- function(query, lower, upper, denominator = 1) {
    status <- if (!fits) "incompatible" else if (denominator <= tolerance) "undefined" else %q
    # Rounding alone can cross the ends of a range that is a single point.
    ends <- if (status == %[1]q) range(max(lower), min(upper)) / denominator else c(NA_real_, NA_real_)
    data.frame(query = query, status = status, lower = ends[1], upper = ends[2])
  }
  result <- NULL`, d.Status)
	for _, b := range d.Bounds {
		vector("lower", b.Lower)
		vector("upper", b.Upper)
		denominator := ""
		if b.Denominator != nil {
			denominator = ", " + b.Denominator.Text(names)
		}
		s.linef("  result <- rbind(result, row(%s, lower, upper%s))", page.RString(b.Query), denominator)
	}
	s.linef("  result\n}")
	return s.err
}
