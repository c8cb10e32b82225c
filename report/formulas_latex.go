package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ivbounds/ivbounds/bounds"
	"github.com/ivbounds/ivbounds/internal/plain"
	"github.com/ivbounds/ivbounds/iv"
)

const (
	latexLineWidth = 48 // characters of probabilities, as text writes them, that fit an article's line
	latexBlockRows = 40 // TeX holds a whole display in memory
)

// WriteFormulasLaTeX writes a derivation as a fragment for a document that loads amsmath.
func WriteFormulasLaTeX(w io.Writer, d *iv.Derivation) error {
	s := &script{w: w}
	names, perLine := make([]string, len(d.Probabilities)), latexLineWidth
	for i, p := range d.Probabilities {
		names[i], perLine = latexProbability(p), max(1, min(perLine, latexLineWidth/len(p.String())))
	}
	summands := func(f bounds.Formula) []string { return f.Summands(names, `\,`) }
	var rows []string
	addRow := func(label string, pieces []string) {
		for ; len(pieces) > 0; label = `&\quad` {
			n := min(perLine, len(pieces))
			if n == len(pieces)-1 && !strings.Contains(pieces[n], "P(") {
				n++ // a constant needs no line of its own
			}
			rows, pieces = append(rows, label+" "+strings.Join(pieces[:n], " ")), pieces[n:]
		}
	}
	display := func() {
		for block := range slices.Chunk(rows, latexBlockRows) {
			s.linef("\\begin{align*}\n%s\n\\end{align*}", strings.Join(block, " \\\\\n"))
		}
		rows = nil
	}
	s.linef(`%% Derived by ivbounds. Needs \usepackage{amsmath}.`)
	s.linef(`\begingroup\allowdisplaybreaks\raggedright\small`)
	s.linef("%s", plain.LaTeX(strings.Join(formulasPreamble(d), " ")))
	for _, b := range d.Bounds {
		over, where := "", ""
		if b.Denominator != nil {
			over, where = " / D", ` for $D > 0$`
		}
		s.linef("\n%s \\texttt{%s} are $\\max_i L_i%s$ and $\\min_i U_i%[3]s$%s, where", boundsHeading(d), plain.LaTeX(b.Query), over, where)
		for i, term := range b.Lower {
			addRow(fmt.Sprintf("L_{%d} &=", i+1), summands(term))
		}
		for i, term := range b.Upper {
			addRow(fmt.Sprintf("U_{%d} &=", i+1), summands(term))
		}
		if b.Denominator != nil {
			addRow("D &=", summands(*b.Denominator))
		}
		display()
	}
	s.linef("\n%s", implicationsHeading(d))
	eachImplication(d, func(left bounds.Formula, relation string, right bounds.Formula) {
		pieces := summands(right)
		pieces[0] = strings.Replace(relation, "<=", `\le`, 1) + " " + pieces[0]
		addRow("&", append(summands(left), pieces...))
	})
	display()
	s.linef(`\par\endgroup`)
	return s.err
}

func latexProbability(p iv.Probability) string {
	write := func(levels []iv.Level) string {
		parts := make([]string, len(levels))
		for i, l := range levels {
			parts[i] = `\textit{` + plain.LaTeX(l.Variable) + `}{=}\text{` + plain.LaTeX(l.Label) + `}`
		}
		return strings.Join(parts, ", ")
	}
	if len(p.Given) == 0 {
		return "P(" + write(p.Event) + ")"
	}
	return "P(" + write(p.Event) + ` \mid ` + write(p.Given) + ")"
}
